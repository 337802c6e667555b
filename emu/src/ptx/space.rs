//! The state spaces as one warp sees them, and the checks on every address.
//!
//! Shared, local, constant and parameter addresses start at [`SPACE_BASE`], not at zero. Each of
//! those spaces also appears in a window of the generic space. The top byte of a shared address is zero
//! for the block's own memory, and else one more than the rank of a block in the cluster.

use super::code::Copied;
use super::registers::{Mask, active_lanes};
use super::types::Space;
use crate::buffer::Buffer;
use crate::check::BLOCK_SPAN;
use crate::{Error, ErrorKind, IMAGE_BASE, Result, View};
use isowave_lean::*;

pub const SPACE_BASE: u64 = 1 << 16;
pub const MODULE_GLOBALS: u64 = IMAGE_BASE + (1 << 40);
const WINDOWS: [Space; 4] = [Space::Shared, Space::Local, Space::Const, Space::Param];

/// What to add to an address in `space` to make it generic.
pub fn window(space: Space) -> u64 {
    let space = if space == Space::Cluster {
        Space::Shared
    } else {
        space
    };
    let index = WINDOWS.iter().position(|&windowed| windowed == space);
    index.map_or(0, |index| IMAGE_BASE + ((index as u64) << 32))
}

/// The space that a generic address points into.
#[inline]
pub fn space_of(address: u64) -> Space {
    let index = address.wrapping_sub(IMAGE_BASE) >> 32;
    *WINDOWS.get(index as usize).unwrap_or(&Space::Global)
}

/// Moves 16-byte pieces about within rows of `width` bytes, as tensor maps and `wgmma` do.
pub fn swizzled(address: usize, width: usize) -> usize {
    address ^ (address >> 7 & (width / 16).saturating_sub(1)) << 4
}

/// A place in a cluster's shared memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spot(u32);

impl Spot {
    pub fn new(rank: usize, offset: usize) -> Self {
        Self((rank * BLOCK_SPAN as usize + offset) as u32)
    }

    pub fn rank(self) -> usize {
        (self.0 / BLOCK_SPAN) as usize
    }

    pub fn offset(self) -> usize {
        (self.0 % BLOCK_SPAN) as usize
    }
}

impl From<Spot> for u64 {
    fn from(spot: Spot) -> u64 {
        spot.0.into()
    }
}

pub struct Spaces<'a> {
    pub global: &'a View,
    pub shared: &'a Buffer,
    /// Every block's shared memory, and the places of this block and warp.
    pub cluster: &'a [Buffer],
    pub rank: usize,
    pub warp_in_block: usize,
    pub constants: &'a Buffer,
    pub params: &'a Buffer,
    /// The lanes' frames, one after another, each padded to 16 bytes.
    pub local: &'a Buffer,
    pub local_size: usize,
}

/// A range of addresses with storage behind it.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub space: Space,
    pub buffer: &'a Buffer,
    pub base: u64,
    pub size: usize,
    /// The bytes from one lane's storage to the next's; zero unless the space is local.
    pub lane_stride: usize,
}

impl Region<'_> {
    /// The offset in the buffer of a lane's access, if it is aligned and inside.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn offset(&self, lane: usize, address: u64, size: usize) -> Option<usize> {
        let offset = address.wrapping_sub(self.base);
        let inside = size <= self.size && offset <= (self.size - size) as u64;
        if inside && offset as usize & (size - 1) == 0 {
            Some(offset as usize + lane * self.lane_stride)
        } else {
            None
        }
    }
}

impl<'a> Spaces<'a> {
    pub fn copy_local(&self, copies: &[Copied], mask: Mask) {
        let stride = self.local_size.next_multiple_of(16);
        for &Copied { from, to, size } in copies {
            let step = if (from | to | size) % 4 == 0 { 4 } else { 1 };
            active_lanes!(lane in mask => {
                for at in (lane * stride..).step_by(step).take(size / step) {
                    self.local.store(to + at, step, self.local.load(from + at, step));
                }
            });
        }
    }

    /// Where an address points, if into shared memory. It may lie past the end.
    pub fn spot(&self, space: Space, address: u64) -> Option<Spot> {
        let origin = match space {
            Space::Shared | Space::Cluster => SPACE_BASE,
            Space::Generic => SPACE_BASE + window(Space::Shared),
            _ => return None,
        };
        let spot = Spot(address.checked_sub(origin)?.try_into().ok()?);
        match spot.rank().checked_sub(1) {
            None => Some(Spot::new(self.rank, spot.offset())),
            Some(rank) if rank < self.cluster.len() && space != Space::Shared => {
                Some(Spot::new(rank, spot.offset()))
            }
            Some(_) => None,
        }
    }

    /// The region that holds a valid access, or the error that describes a bad one.
    #[inline]
    pub fn region(
        &self,
        space: Space,
        address: u64,
        size: usize,
        write: bool,
    ) -> Result<Region<'a>> {
        let spot = self.spot(space, address);
        let (space, window) = match space {
            Space::Generic => (space_of(address), window(space_of(address))),
            _ => (space, 0),
        };
        let buffer = match space {
            Space::Generic | Space::Global => self.global.locate(address, size, write)?.0,
            Space::Shared | Space::Cluster => {
                spot.map_or(self.shared, |spot| &self.cluster[spot.rank()])
            }
            Space::Local => self.local,
            Space::Const => self.constants,
            Space::Param => self.params,
        };
        let (len, lane_stride) = match space {
            Space::Local => (self.local_size, self.local_size.next_multiple_of(16)),
            _ => (buffer.size(), 0),
        };
        let region = Region {
            space,
            buffer,
            base: spot.map_or(buffer.base() + window, |spot| {
                address - spot.offset() as u64
            }),
            size: len,
            lane_stride,
        };
        if region.offset(0, address, size).is_some() && (buffer.is_writable() || !write) {
            Ok(region)
        } else {
            Err(fault(&region, address, size, write))
        }
    }
}

#[cold]
fn fault(region: &Region<'_>, address: u64, size: usize, write: bool) -> Error {
    let verb = if write { "write" } else { "read" };
    let space = format!("{:?}", region.space).to_lowercase();
    let (kind, reason) = if write && !region.buffer.is_writable() {
        (ErrorKind::WildAddress, "is in read-only memory".to_owned())
    } else if !address.is_multiple_of(size as u64) {
        (ErrorKind::MisalignedAddress, "is misaligned".to_owned())
    } else {
        let (offset, len) = (address.wrapping_sub(region.base) as i64, region.size);
        (
            ErrorKind::WildAddress,
            format!("is at offset {offset} of {len} bytes"),
        )
    };
    Error::new(
        kind,
        format!("a {space} {verb} of {size} bytes at {address:#x} {reason}"),
    )
}
