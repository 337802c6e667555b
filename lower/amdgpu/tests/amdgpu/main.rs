//! The back end's output, run on the emulator and read by LLVM's tools.

mod generate;
mod harness;
mod interpret;
mod operations;
mod random;
