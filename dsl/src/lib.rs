//! GPU kernels written as ordinary Rust functions.
//!
//! `#[kernel]` compiles a function to PTX and AMD machine code during `cargo build`, and gives it
//! a typed launcher. [`Device`] runs it on a CUDA or HIP card, or else on an emulator.
//!
//! ```
//! use isowave::prelude::*;
//!
//! #[kernel]
//! fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
//!     let i = global_idx().x;
//!     if i < y.len() {
//!         y[i] += a * x[i];
//!     }
//! }
//!
//! fn main() -> isowave::Result<()> {
//!     let device = Device::best()?;
//!     let x = device.upload(&[1.0f32; 1000])?;
//!     let mut y = device.upload(&[2.0f32; 1000])?;
//!     saxpy::launch(&device, Grid::cover(1000), 2.0, &x, &mut y)?;
//!     assert_eq!(y.to_vec()?, [4.0; 1000]);
//!     Ok(())
//! }
//! ```
#![warn(missing_docs)]

mod argument;
#[doc(hidden)]
mod confirm;
mod copy;
mod device;
mod device_buffer;
mod driver;
mod error;
mod format;
mod gpu;
mod graph;
mod grid;
mod image;
mod instance;
#[cfg(feature = "cudarc")]
mod interop;
mod kernel;
mod launch;
#[cfg(feature = "manifest")]
pub mod manifest;
mod parameter;
mod pinned;
mod raw;
mod session;
mod stream;
mod tensor_map;
mod tuner;
mod view;

pub use argument::{BufferArg, BufferArgMut};
pub use copy::DeviceCopy;
pub use device::{Device, Properties};
pub use device_buffer::DeviceBuffer;
pub use error::{Error, ErrorKind, Panic, Result};
#[cfg(feature = "half")]
pub use gpu::packed;
pub use gpu::sampler::{
    Channels, ImageMut1D, ImageMut2D, ImageMut3D, PerLane, Sampler1D, Sampler2D, Sampler3D,
};
pub use gpu::{
    Align16, AtomicF32, AtomicF64, Scope, Scoped, approx, block, block_dim, block_idx, buffer, erf,
    global_idx, grid_dim, sync_shared, sync_threads, thread_idx, wave,
};
pub use gpu::{hopper, matrix, pipeline, ptx, target};
pub use graph::Graph;
pub use grid::{Dim3, Extent, Grid};
pub use image::{
    AddressMode, Filter, Image, Image1D, Image2D, Image3D, ImageArg, SamplerBuffer, SamplerRef,
    Texel,
};
pub use instance::Instance;
#[cfg(feature = "macros")]
pub use isowave_macros::{DeviceCopy, device, instantiate, kernel};
pub use kernel::{Kernel, Target, kernels};
pub use launch::Shared;
pub use pinned::PinnedBuffer;
pub use stream::{Event, Queue, Stream};
pub use tensor_map::TensorMapBuffer;
pub use tuner::Tuner;
pub use view::{BufferView, BufferViewMut};

/// What most programs need: `use isowave::prelude::*;`.
pub mod prelude {
    pub use crate::{
        AddressMode, Filter, ImageMut1D, ImageMut2D, ImageMut3D, Sampler1D, Sampler2D, Sampler3D,
    };
    pub use crate::{
        Align16, AtomicF32, AtomicF64, Device, DeviceBuffer, DeviceCopy, Grid, Scope, Shared,
        Target, approx, block, block_dim, block_idx, buffer, erf, global_idx, grid_dim,
        sync_shared, sync_threads, thread_idx, wave,
    };
    #[cfg(feature = "macros")]
    pub use isowave_macros::{device, kernel};
}

/// For generated code and the project's own tools. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::__launch_checked as launch_checked;
    pub use crate::__unsafe_impl as unsafe_impl;
    pub use crate::__with_half as with_half;
    pub use crate::confirm::*;
    pub use crate::copy::ByValue;
    pub use crate::format::ValueType;
    pub use crate::gpu::shared;
    pub use crate::instance::constant;
    pub use crate::kernel::{
        Coarse, Descriptor, Level, Param, ParamKind, Proved, Registration, Site,
    };
    pub use crate::launch::{Arg, launch};
    pub use crate::parameter::Parameter;
    pub use crate::raw::{
        Foreign, Stats, address, coarsen, ignore_proofs, open_emulator, take_executed,
    };
    #[cfg(feature = "half")]
    pub use half;
    pub use inventory;
    #[cfg(feature = "macros")]
    pub use isowave_macros::link;
    pub use std;
}

mod sealed {
    pub trait Sealed {}

    impl<T: Sealed + ?Sized> Sealed for &T {}
    impl<T: Sealed + ?Sized> Sealed for &mut T {}
    impl<T: Sealed + ?Sized> Sealed for std::sync::Arc<T> {}
}
