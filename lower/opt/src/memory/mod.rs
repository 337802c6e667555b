//! The passes that move and remove memory accesses. All need spaces inferred and offsets folded.

pub mod alias;
pub mod alignment;
pub mod dead_stores;
pub mod describe;
mod follow;
pub mod forward;
mod join;
pub mod lift;
pub mod merge;
mod origins;
pub mod pitches;
pub mod relay;
pub mod sink;
