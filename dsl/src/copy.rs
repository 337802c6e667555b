//! The types that can cross between host and device.
#![allow(unsafe_code)]

use crate::matrix::{E4m3, E5m2, Tf32, Tile};

/// A type that can be a buffer element, a kernel parameter, or live in shared memory.
///
/// For a struct, write `#[repr(C)]` and `#[derive(Clone, Copy, DeviceCopy)]`.
///
/// # Safety
///
/// Every bit pattern must be a valid value, and the layout must be fixed. Padding is allowed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to or from a device",
    note = "use a number, an array, or a `#[repr(C)]` struct with `#[derive(Clone, Copy, DeviceCopy)]`"
)]
pub unsafe trait DeviceCopy: Copy + Send + Sync + 'static {
    /// A checksum of the offsets of its fields, to compare with the kernel compiler's.
    #[doc(hidden)]
    const __OFFSETS: Option<u64> = None;
}

macro_rules! numbers {
    ($($number:ty),+) => {$(
        // SAFETY: every bit pattern is a number.
        unsafe impl DeviceCopy for $number {
            const __OFFSETS: Option<u64> = Some(0);
        }
    )+};
}

numbers!(u8, u16, u32, u64, u128, usize, f32);
numbers!(i8, i16, i32, i64, i128, isize, f64);
#[cfg(feature = "half")]
numbers!(half::f16, half::bf16);

numbers!(
    Tf32,
    E4m3,
    E4m3<true>,
    E5m2,
    E5m2<true>,
    crate::hopper::Barrier
);
#[cfg(feature = "half")]
numbers!(
    crate::packed::Pair<half::f16>,
    crate::packed::Pair<half::bf16>
);

// SAFETY: it is a `#[repr(C)]` struct of an array and padding.
unsafe impl<T: DeviceCopy, const R: usize, const C: usize> DeviceCopy for Tile<T, R, C> {
    const __OFFSETS: Option<u64> = T::__OFFSETS;
}

#[cfg(feature = "glam")]
mod vectors {
    use glam::*;

    macro_rules! vectors {
        ($($vector:ty)+) => {$(
            // SAFETY: it is numbers in a fixed order, and perhaps padding.
            unsafe impl super::DeviceCopy for $vector {}
        )+};
    }

    vectors!(Vec2 Vec3 Vec3A Vec4 Quat Mat2 Mat3 Mat3A Mat4 Affine2 Affine3A);
    vectors!(DVec2 DVec3 DVec4 DQuat DMat2 DMat3 DMat4 DAffine2 DAffine3);
    vectors!(IVec2 IVec3 IVec4 UVec2 UVec3 UVec4);
}

// SAFETY: an array is its elements and nothing else.
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {
    const __OFFSETS: Option<u64> = T::__OFFSETS;
}
// SAFETY: it is a `#[repr(C)]` struct of a `T` and padding.
unsafe impl<T: DeviceCopy> DeviceCopy for crate::Align16<T> {
    const __OFFSETS: Option<u64> = T::__OFFSETS;
}
// SAFETY: it has no bits.
unsafe impl DeviceCopy for () {
    const __OFFSETS: Option<u64> = Some(0);
}
// SAFETY: it has no bits.
unsafe impl<T: Send + Sync + 'static> DeviceCopy for std::marker::PhantomData<T> {
    const __OFFSETS: Option<u64> = Some(0);
}

/// A type that a kernel can take by value. That copy goes one way, so `bool` and `char` are safe.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    note = "use a number, an array, or a `#[repr(C)]` struct with `#[derive(Clone, Copy, DeviceCopy)]`"
)]
pub trait ByValue: Copy {}

impl<T: DeviceCopy> ByValue for T {}
impl ByValue for bool {}
impl ByValue for char {}
