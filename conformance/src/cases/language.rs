//! Ordinary Rust beyond numbers and arrays.

mod closures;
mod generics;
mod layout;
mod macros;
mod structs;
mod wide;
