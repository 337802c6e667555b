//! Tests of the emulators through their public interface.

mod amdgpu;
mod memory;
mod ptx;
