//! What `launch` takes for a parameter whose spelling does not say, since it may be an alias.

use crate::copy::ByValue;
use crate::launch::Arg;
use crate::{ImageArg, ImageMut1D, ImageMut2D, ImageMut3D};
use crate::{Sampler1D, Sampler2D, Sampler3D, SamplerRef};

/// A type that a kernel takes other than by reference.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    note = "use a number, an array, or a `#[repr(C)]` struct with `#[derive(Clone, Copy, DeviceCopy)]`"
)]
#[doc(hidden)]
pub trait Parameter {
    /// What the host passes: the value itself, a sampler, or an image.
    type Argument<'a>;

    fn pass<'a>(argument: &'a Self::Argument<'_>) -> Arg<'a>;
}

#[diagnostic::do_not_recommend]
impl<T: ByValue> Parameter for T {
    type Argument<'a> = T;

    #[inline]
    fn pass<'a>(argument: &'a Self::Argument<'_>) -> Arg<'a> {
        Arg::value(argument)
    }
}

macro_rules! images {
    ($($sampler:ident $writable:ident)*) => {$(
        impl<T: 'static> Parameter for $sampler<T> {
            type Argument<'a> = SamplerRef<'a, Self>;

            #[inline]
            fn pass<'a>(argument: &'a SamplerRef<'_, Self>) -> Arg<'a> {
                Arg::sampler(argument)
            }
        }

        impl<T: 'static> Parameter for $writable<T> {
            type Argument<'a> = &'a mut dyn ImageArg<Self>;

            #[inline]
            fn pass<'a>(argument: &'a Self::Argument<'_>) -> Arg<'a> {
                Arg::image(&**argument)
            }
        }
    )*};
}

images!(Sampler1D ImageMut1D Sampler2D ImageMut2D Sampler3D ImageMut3D);
