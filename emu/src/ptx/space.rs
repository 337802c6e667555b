//! The state spaces as one warp sees them, and the checks on every address.
//!
//! Shared, local, constant and parameter addresses start at [`SPACE_BASE`], not at zero. Each of
//! those spaces also appears in a window of the generic space.

use super::code::Copied;
use super::registers::{Mask, active_lanes};
use super::types::Space;
use crate::buffer::Buffer;
use crate::{Error, ErrorKind, IMAGE_BASE, Result, View};

pub const SPACE_BASE: u64 = 1 << 16;
pub const MODULE_GLOBALS: u64 = IMAGE_BASE + (1 << 40);
const WINDOWS: [Space; 4] = [Space::Shared, Space::Local, Space::Const, Space::Param];

/// What to add to an address in `space` to make it generic.
pub fn window(space: Space) -> u64 {
    let index = WINDOWS.iter().position(|&windowed| windowed == space);
    index.map_or(0, |index| IMAGE_BASE + ((index as u64) << 32))
}

/// The space that a generic address points into.
#[inline]
pub fn space_of(address: u64) -> Space {
    let index = address.wrapping_sub(IMAGE_BASE) >> 32;
    *WINDOWS.get(index as usize).unwrap_or(&Space::Global)
}

pub struct Spaces<'a> {
    pub global: &'a View,
    pub shared: &'a Buffer,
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
    #[inline(always)]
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

    /// The region that holds a valid access, or the error that describes a bad one.
    #[inline]
    pub fn region(
        &self,
        space: Space,
        address: u64,
        size: usize,
        write: bool,
    ) -> Result<Region<'a>> {
        let (space, window) = match space {
            Space::Generic => (space_of(address), window(space_of(address))),
            _ => (space, 0),
        };
        let buffer = match space {
            Space::Generic | Space::Global => self.global.locate(address, size, write)?.0,
            Space::Shared => self.shared,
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
            base: buffer.base() + window,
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
