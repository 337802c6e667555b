//! A stand-in for the CUDA driver library, backed by the emulator.
