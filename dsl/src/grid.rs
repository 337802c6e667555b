//! Launch shapes and their limits.
//!
//! The limits are the same on every device, so a launch that an emulator accepts fits any card.

use crate::Result;
use crate::error::fail;
use crate::sealed::Sealed;
use std::fmt;

const MAX_BLOCK_THREADS: usize = 1024;
const MAX_BLOCK_DEPTH: usize = 64;
const MAX_BLOCKS: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];
const MAX_AXIS_THREADS: u64 = u32::MAX as u64;

/// A position or a size along three axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Dim3 {
    /// The axis along which consecutive threads lie.
    pub x: usize,
    /// The second axis.
    pub y: usize,
    /// The third axis.
    pub z: usize,
}

impl Dim3 {
    pub(crate) fn from_axes(axes: [u32; 3]) -> Self {
        let [x, y, z] = widen(axes);
        Self { x, y, z }
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}

/// A size in one, two or three dimensions: a `usize`, or a tuple of two or three. The trait is
/// sealed.
pub trait Extent: Sealed + Copy {
    #[doc(hidden)]
    const DIMENSIONS: u8;
    #[doc(hidden)]
    type Sampler<T>;
    #[doc(hidden)]
    type ImageMut<T>;

    /// The block that [`Grid::cover`] uses for a kernel that states none.
    #[doc(hidden)]
    const BLOCK: [usize; 3];

    #[doc(hidden)]
    fn axes(self) -> [usize; 3];
}

impl Sealed for usize {}
impl Extent for usize {
    const DIMENSIONS: u8 = 1;
    type Sampler<T> = crate::Sampler1D<T>;
    type ImageMut<T> = crate::ImageMut1D<T>;
    const BLOCK: [usize; 3] = [256, 1, 1];

    #[inline]
    fn axes(self) -> [usize; 3] {
        [self, 1, 1]
    }
}

impl Sealed for (usize, usize) {}
impl Extent for (usize, usize) {
    const DIMENSIONS: u8 = 2;
    type Sampler<T> = crate::Sampler2D<T>;
    type ImageMut<T> = crate::ImageMut2D<T>;
    const BLOCK: [usize; 3] = [16, 16, 1];

    #[inline]
    fn axes(self) -> [usize; 3] {
        [self.0, self.1, 1]
    }
}

impl Sealed for (usize, usize, usize) {}
impl Extent for (usize, usize, usize) {
    const DIMENSIONS: u8 = 3;
    type Sampler<T> = crate::Sampler3D<T>;
    type ImageMut<T> = crate::ImageMut3D<T>;
    const BLOCK: [usize; 3] = [8, 8, 4];

    #[inline]
    fn axes(self) -> [usize; 3] {
        self.into()
    }
}

/// The threads of a launch: a grid of equal blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid(Request);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Request {
    Cover {
        size: [usize; 3],
        fallback: [usize; 3],
    },
    Exact {
        blocks: [usize; 3],
        threads: [usize; 3],
    },
}

/// A grid within the limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
}

impl Grid {
    /// At least one thread for each point of `size`, in whole blocks, so the kernel must ignore
    /// the threads past the edge. The block is the kernel's own, else 256, 16x16 or 8x8x4.
    pub fn cover<E: Extent>(size: E) -> Self {
        Self(Request::Cover {
            size: size.axes(),
            fallback: E::BLOCK,
        })
    }

    /// Exactly `blocks` blocks of `threads` threads each.
    pub fn new(blocks: impl Extent, threads: impl Extent) -> Self {
        Self(Request::Exact {
            blocks: blocks.axes(),
            threads: threads.axes(),
        })
    }

    /// Checks the grid for a kernel that states the block `stated`, and needs blocks to be a
    /// multiple of `wave` threads, a power of two. An empty grid gives `None`.
    #[inline]
    pub(crate) fn resolve(&self, stated: Option<[u32; 3]>, wave: usize) -> Result<Option<Shape>> {
        let stated = stated.map(widen);
        let (blocks, threads) = match self.0 {
            Request::Exact { blocks, threads } => (blocks, threads),
            Request::Cover { size, fallback } => {
                let threads = stated.unwrap_or(fallback);
                let cover = |axis: usize| match size[axis] {
                    0 => 0,
                    size => divide(size - 1, threads[axis].max(1)) + 1,
                };
                ([cover(0), cover(1), cover(2)], threads)
            }
        };
        check_block(threads, stated, wave)?;
        if matches!(blocks, [0, _, _] | [_, 0, _] | [_, _, 0]) {
            return Ok(None);
        }
        check_axis('x', blocks[0], threads[0], MAX_BLOCKS[0])?;
        check_axis('y', blocks[1], threads[1], MAX_BLOCKS[1])?;
        check_axis('z', blocks[2], threads[2], MAX_BLOCKS[2])?;
        let narrow = |[x, y, z]: [usize; 3]| [x as u32, y as u32, z as u32];
        Ok(Some(Shape {
            blocks: narrow(blocks),
            threads: narrow(threads),
        }))
    }
}

#[inline]
fn widen([x, y, z]: [u32; 3]) -> [usize; 3] {
    [x as usize, y as usize, z as usize]
}

/// A launch divides several times, nearly always by a power of two.
#[inline]
pub(crate) fn divide(number: usize, divisor: usize) -> usize {
    match divisor.is_power_of_two() {
        true => number >> divisor.trailing_zeros(),
        false => number / divisor,
    }
}

#[inline]
fn check_axis(name: char, blocks: usize, threads: usize, limit: usize) -> Result<()> {
    if blocks > limit {
        fail!(
            GridSize,
            "the grid has {blocks} blocks along {name}, and the limit is {limit}"
        );
    }
    let total = blocks as u64 * threads as u64;
    if total > MAX_AXIS_THREADS {
        fail!(
            GridSize,
            "the grid has {total} threads along {name}, and the limit is {MAX_AXIS_THREADS}"
        );
    }
    Ok(())
}

#[inline]
fn check_block(threads: [usize; 3], stated: Option<[usize; 3]>, wave: usize) -> Result<()> {
    let block = Size(threads);
    if let Some(stated) = stated
        && stated != threads
    {
        fail!(
            BlockSize,
            "the kernel states a block of {} threads, but the grid's blocks have {block}",
            Size(stated)
        );
    }
    let total = (threads[0].saturating_mul(threads[1])).saturating_mul(threads[2]);
    if !(1..=MAX_BLOCK_THREADS).contains(&total) {
        fail!(
            BlockSize,
            "a block has 1 to {MAX_BLOCK_THREADS} threads, but the grid's blocks have {block}"
        );
    }
    if threads[2] > MAX_BLOCK_DEPTH {
        fail!(
            BlockSize,
            "a block has at most {MAX_BLOCK_DEPTH} threads along z, but the grid's blocks have {block}"
        );
    }
    if total & (wave - 1) != 0 {
        fail!(
            BlockSize,
            "the kernel uses wave operations, so a block must be whole waves of {wave} threads, \
             but the grid's blocks have {block}"
        );
    }
    Ok(())
}

/// Prints as `256` or `16x16`.
struct Size([usize; 3]);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 1, 1] => write!(f, "{x}"),
            [x, y, 1] => write!(f, "{x}x{y}"),
            [x, y, z] => write!(f, "{x}x{y}x{z}"),
        }
    }
}
