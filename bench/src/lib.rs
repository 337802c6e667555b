//! The C++ baselines, their Rust twins and the hardware check.
