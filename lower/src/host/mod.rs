//! The Rust that we write into the user's program. The attributes and `Build` share all of it.

pub mod checked;
pub mod context;
pub mod derive;
pub mod descriptor;
pub mod facts;
pub mod launcher;
pub mod members;
pub mod scope;
