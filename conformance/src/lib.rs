//! Kernels with known results, run on every device.
