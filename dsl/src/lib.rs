//! GPU kernels written as ordinary Rust functions.
