//! The parts of the library that rustc cannot run: maths, reductions and scans.

mod collectives;
mod costs;
mod maths;
