//! What kernels call, declared so that rustc can check them.
//!
//! The compiler knows these items by name and never reads their bodies, which are for the host.

mod align;
pub mod approx;
mod atomic;
pub mod block;
pub mod buffer;
mod erf;
pub mod hopper;
pub mod matrix;
#[cfg(feature = "half")]
pub mod packed;
pub mod pipeline;
pub mod ptx;
pub mod sampler;
mod scope;
pub mod target;
pub mod wave;

use crate::Dim3;
pub use align::Align16;
pub use atomic::{AtomicF32, AtomicF64};
pub use erf::erf;
pub use scope::{Scope, Scoped};

#[track_caller]
fn gpu_only(name: &str) -> ! {
    panic!("`{name}` only works in a kernel on a device, but the host called it")
}

/// Initialises a `#[shared]` variable in the copy of a function that rustc sees.
#[track_caller]
pub fn shared<T>() -> T {
    gpu_only("#[shared]")
}

/// Declares functions that have no meaning on the host.
macro_rules! gpu_functions {
    ($prefix:literal $(
        $(#[$attribute:meta])*
        fn $name:ident $([$($generics:tt)*])? ($($param:ident: $ty:ty),*) $(-> $result:ty)?;
    )+) => {$(
        $(#[$attribute])*
        ///
        /// # Panics
        ///
        /// On the host.
        #[track_caller]
        #[inline]
        pub fn $name $(<$($generics)*>)? ($($param: $ty),*) $(-> $result)? {
            $(let _ = $param;)*
            $crate::gpu::gpu_only(concat!($prefix, stringify!($name)))
        }
    )+};
}
use gpu_functions;

/// The same for the inside of an `impl`. A receiver goes in braces before the parameters.
macro_rules! gpu_methods {
    ($prefix:literal $(
        $(#[$attribute:meta])*
        fn $name:ident $([$($generics:tt)*])? $({$($this:tt)*})? ($($param:ident: $ty:ty),*) $(-> $result:ty)?;
    )+) => {$(
        $(#[$attribute])*
        #[track_caller]
        #[inline]
        pub fn $name $(<$($generics)*>)? ($($($this)*,)? $($param: $ty),*) $(-> $result)? {
            $(let _ = $param;)*
            $crate::gpu::gpu_only(concat!($prefix, stringify!($name)))
        }
    )+};
}
use gpu_methods;

gpu_functions! { ""
    /// This thread's position in its block.
    fn thread_idx() -> Dim3;
    /// This block's position in the grid.
    fn block_idx() -> Dim3;
    /// The size of a block, in threads.
    fn block_dim() -> Dim3;
    /// The size of the grid, in blocks.
    fn grid_dim() -> Dim3;
    /// This thread's position in the grid: `block_idx() * block_dim() + thread_idx()`, which is
    /// below 2^32 on each axis.
    fn global_idx() -> Dim3;
    /// Waits for every thread of the block that has not left the kernel, and orders their accesses
    /// to shared and global memory.
    fn sync_threads();
    /// As [`sync_threads`], but orders shared memory only.
    fn sync_shared();
}
