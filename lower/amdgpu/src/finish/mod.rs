//! The passes over physical registers, from allocated code to machine words.

pub mod assemble;
mod branches;
pub mod clauses;
pub mod delays;
pub mod dual;
mod flow;
pub mod hazards;
pub mod masks;
pub mod panics;
pub mod shrink;
pub mod waits;
