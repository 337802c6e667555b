//! The cases, one file for each subject.
#![allow(
    clippy::style,
    clippy::complexity,
    clippy::eq_op,
    clippy::erasing_op,
    clippy::modulo_one,
    clippy::mut_range_bound,
    clippy::never_loop,
    clippy::reversed_empty_ranges,
    reason = "the cases spell things awkwardly on purpose"
)]

mod approximations;
mod arrays;
mod atomics;
mod branches;
mod floats;
mod harness;
mod integers;
mod items;
mod language;
mod launches;
mod library;
mod loops;
mod matrix;
mod memory;
mod panics;
mod pitfalls;
mod pressure;
mod ranges;
mod shared;
mod unrolling;
mod waves;
