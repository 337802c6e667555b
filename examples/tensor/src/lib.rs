//! Kernels for the matrix units, which the examples and the benchmarks share.

pub mod attention;
pub mod gemm;
mod matrix;

pub use matrix::Matrix;
