//! The macros of isowave. Use them through the `isowave` crate.
#![warn(missing_docs)]

use isowave_lower::expand;
use proc_macro::TokenStream;

/// Compiles a function for the GPU, and puts a launcher in its place.
///
/// `#[kernel] fn saxpy(…)` gives `saxpy::launch(&device, grid, …)` and `saxpy::KERNEL`. The kernel
/// can use its own items, those marked [`#[device]`](macro@device), and the built-in ones.
///
/// | Option | Meaning |
/// |---|---|
/// | `block = 256`, `block = (16, 16)` | The block size: known to the optimiser, checked at launch |
/// | `min_blocks = 2` | Uses few enough registers for that many blocks on one multiprocessor |
/// | `cluster = 2` | Blocks run in clusters of that many. It needs `targets(sm_90a)` |
/// | `targets(ptx, gfx1100)` | Compiles only for these. Launching on another is an error |
/// | `unchecked` | Removes this body's index checks. The function and its `launch` are `unsafe` |
/// | `fast_math` | Allows contraction, reassociation and approximations in this body |
/// | `deny(bounds_checks)` | Makes each index check that the optimiser leaves an error |
/// | `instantiate(<f32>, <u32>)` | Compiles a generic kernel, for `NAME::launch::<f32>` |
///
/// | Parameter | `launch` takes |
/// |---|---|
/// | `T` | `T` |
/// | `&[T]`, `&[T; N]`, `&T` | `&DeviceBuffer<T>` |
/// | `&mut [T]`, `&mut [T; N]`, `&mut T` | `&mut DeviceBuffer<T>` |
/// | `&[AtomicU32]` and its kin | `&mut DeviceBuffer<u32>` |
/// | `#[shared] s: &mut [T]` | `Shared::len(n)` |
/// | `Sampler2D<T>`, `ImageMut2D<T>` and their kin | A sampler, or `&mut` an image |
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand::kernel(arguments.into(), item.into()).into()
}

/// Lets kernels in any module or crate use an item, which stays ordinary Rust for the host.
///
/// It goes on a `fn`, `const`, `struct`, `enum`, `type`, `trait` or inline `mod`, above any
/// `#[derive]`. The items of a `#[device] mod` need no attribute, and an `impl` must be in the one
/// that holds its type or its trait. On a function it takes `unchecked` and `fast_math`, as
/// [`#[kernel]`](macro@kernel) does.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand::device(arguments.into(), item.into()).into()
}

/// Compiles generic kernels for more arguments: `instantiate!(reduce<Vec3, Sum>, scan<Vec3>);`.
///
/// If the kernel is from another crate, at least one argument must be a type of this crate.
#[proc_macro]
pub fn instantiate(input: TokenStream) -> TokenStream {
    expand::instantiate(input.into()).into()
}

/// Implements `DeviceCopy` for a `#[repr(C)]` struct whose fields all have it.
#[proc_macro_derive(DeviceCopy)]
pub fn device_copy(item: TokenStream) -> TokenStream {
    expand::device_copy(item.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn link(input: TokenStream) -> TokenStream {
    expand::link(input.into()).into()
}
