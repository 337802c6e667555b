//! The back end's output, run on the emulator and read by LLVM's tools.

mod buffers;
mod calls;
mod clang;
mod floats;
mod generate;
mod harness;
mod hazards;
mod images;
mod interpret;
mod kernels;
mod lines;
mod operations;
mod patterns;
mod random;
mod waves;
