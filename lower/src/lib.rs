//! Compiles isowave kernels to PTX and AMD machine code from a build script: see [`Build`].
//!
//! The features `ptx`, `gfx1100`, `gfx942` and `gfx1201`, all on by default, choose the targets.

#[cfg(feature = "build")]
mod build;
mod compile;
#[doc(hidden)]
pub mod expand;
mod host;
#[doc(hidden)]
pub mod pipeline;
mod source;

#[cfg(feature = "build")]
pub use build::{Build, Error};
#[cfg(feature = "build")]
#[doc(hidden)]
pub use build::{inspect, occupancy};
