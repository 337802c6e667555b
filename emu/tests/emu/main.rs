//! Tests of the emulators through their public interface.

mod memory;
mod ptx;
