//! What matrix units multiply.

use crate::DeviceCopy;

/// A type that some target's matrix unit multiplies.
pub trait Element: DeviceCopy + private::Sealed {
    /// What its products are summed in.
    type Sum: Copy;
    /// The columns of a [`Fragment`](super::Fragment), which fill 32 bytes.
    const DEPTH: usize = 32 / size_of::<Self>();
}

/// `f16` and `bf16`.
pub trait HalfElement: Element<Sum = f32> {}

mod private {
    pub trait Sealed {}
}

/// An `f32` of whose fraction only the first 10 bits are sure to be used.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct Tf32(pub f32);

/// The bits of an 8-bit float with 4 exponent bits: the Open Compute Project's, or with `FNUZ` the
/// kind that gfx942 has.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct E4m3<const FNUZ: bool = false>(pub u8);

/// As [`E4m3`], with 5 exponent bits.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct E5m2<const FNUZ: bool = false>(pub u8);

macro_rules! elements {
    ($($ty:ty => $sum:ty),+) => {$(
        impl private::Sealed for $ty {}

        impl Element for $ty {
            type Sum = $sum;
        }
    )+};
}

elements!(i8 => i32, Tf32 => f32);
elements!(E4m3 => f32, E4m3<true> => f32, E5m2 => f32, E5m2<true> => f32);
#[cfg(feature = "half")]
elements!(half::f16 => f32, half::bf16 => f32);
#[cfg(feature = "half")]
impl HalfElement for half::f16 {}
#[cfg(feature = "half")]
impl HalfElement for half::bf16 {}
