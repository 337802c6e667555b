//! Images as kernels see them. Only a launch makes these values, so they always name a live image.

use super::gpu_only;
use std::fmt;
use std::marker::PhantomData;

/// What a kernel receives for a sampler or a writable image. docs/abi.md gives the layout.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Handle {
    pub(crate) main: u64,
    pub(crate) nearest: u64,
    pub(crate) size: [u32; 3],
    pub(crate) levels: u32,
}

/// A texel as a kernel sees it: `f32`, `[f32; 2]` or `[f32; 4]`. The trait is sealed.
pub trait Channels: Copy + crate::sealed::Sealed {}

impl Channels for f32 {}
impl Channels for [f32; 2] {}
impl Channels for [f32; 4] {}

/// A sampler that may differ between the lanes of a wave, from [`Sampler2D::per_lane`] and its kin.
///
/// On AMD each use loops over the distinct samplers in the wave.
#[derive(Clone, Copy, Debug)]
pub struct PerLane<S>(S);

macro_rules! handle_type {
    ($(#[$attribute:meta])* $name:ident, $($size:ident $axis:literal),+) => {
        $(#[$attribute])*
        #[repr(C)]
        pub struct $name<T>(Handle, PhantomData<T>);

        impl<T> Copy for $name<T> {}
        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }

        impl<T: Channels> $name<T> {$(
            #[doc = concat!("The ", stringify!($size), " of level 0, in texels.")]
            pub fn $size(self) -> usize {
                self.0.size[$axis] as usize
            }
        )+}
    };
}

macro_rules! reads {
    ($($u:ident $x:ident),+) => {
        /// Filters level 0 at coordinates that run from 0 to 1 across the image.
        pub fn sample(self, $($u: f32),+) -> T {
            self.sample_lod($($u,)+ 0.0)
        }

        /// As [`sample`](Self::sample), at a level of detail, which is clamped to the levels there
        /// are. A linear filter blends the two levels around it.
        pub fn sample_lod(self, $($u: f32,)+ lod: f32) -> T {
            let _ = ($($u,)+ lod);
            gpu_only("sample")
        }

        /// One texel of level 0, unfiltered. It panics outside the image.
        pub fn load(self, $($x: usize),+) -> T {
            self.load_level($($x,)+ 0)
        }

        /// As [`load`](Self::load), from any level.
        pub fn load_level(self, $($x: usize,)+ level: usize) -> T {
            let _ = ($($x,)+ level);
            gpu_only("load")
        }
    };
}

macro_rules! images {
    ($sampler:ident, $writable:ident: $($size:ident $axis:literal $u:ident $x:ident),+) => {
        handle_type! {
            /// A kernel's view of an image, together with a filter and an addressing mode.
            ///
            /// `T` is `f32`, `[f32; 2]` or `[f32; 4]`, whatever the image's format. The active
            /// lanes of a wave must agree on the sampler that they read, or use
            /// [`per_lane`](Self::per_lane). The host passes [`Image::sampler`](crate::Image::sampler).
            $sampler, $($size $axis),+
        }

        impl<T: Channels> $sampler<T> {
            reads!($($u $x),+);

            /// The number of mip levels.
            pub fn levels(self) -> usize {
                self.0.levels as usize
            }

            /// The same sampler, for where each lane chooses its own.
            pub fn per_lane(self) -> PerLane<Self> {
                PerLane(self)
            }
        }

        impl<T: Channels> PerLane<$sampler<T>> {
            reads!($($u $x),+);
        }

        handle_type! {
            /// Level 0 of an image, for a kernel to write. The host passes `&mut image`.
            $writable, $($size $axis),+
        }

        impl<T: Channels> $writable<T> {
            /// Converts `value` to the image's format and stores it. It panics outside the image.
            pub fn store(self, $($x: usize,)+ value: T) {
                let _ = ($($x,)+ value);
                gpu_only("store")
            }
        }
    };
}

images!(Sampler1D, ImageMut1D: width 0 u x);
images!(Sampler2D, ImageMut2D: width 0 u x, height 1 v y);
images!(Sampler3D, ImageMut3D: width 0 u x, height 1 v y, depth 2 w z);
