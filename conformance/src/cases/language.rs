//! Ordinary Rust beyond numbers and arrays.

mod closures;
mod enums;
mod generics;
mod halves;
mod iterators;
mod layout;
mod macros;
mod methods;
mod structs;
mod wide;
