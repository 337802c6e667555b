//! `isowave` under another name, for the snippets that must be refused.
//!
//! The tests give those to rustc themselves. A target folder may hold many builds of `isowave`, and
//! any build of this crate leads rustc to one with the right features.

pub use isowave::*;
