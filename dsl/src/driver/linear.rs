//! Images that lie row by row in an ordinary allocation, as they do on every AMD device.
//!
//! An image's id is its address, and a handle is the address of its descriptors. HIP's own texture
//! objects are not used: they lack mip levels on Linux, and do not exist on CDNA3.

use isowave_lean::*;

use super::amd::{rdna, software};
use super::image::{Access, Images, Layout, Storage};
use super::{DEFAULT_STREAM, Driver};
use crate::{Result, Target};
use std::sync::Arc;

pub(super) struct Linear {
    pub driver: Arc<dyn Driver>,
    pub target: Target,
}

/// Where a level lies in its image, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Placement {
    pub offset: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

/// The levels in order, with no padding. One past the last level gives the image's size.
pub(super) fn packed(layout: &Layout, level: u32) -> Placement {
    let before = (0..level).sum_of(|level| layout.level_texels(level));
    let [width, height, _] = layout.level_size(level);
    let texel = layout.texel_bytes();
    Placement {
        offset: before * texel,
        row_pitch: width * texel,
        slice_pitch: width * height * texel,
    }
}

/// One level on the device, to be copied a slice at a time.
struct Slices {
    first: u64,
    placement: Placement,
    row: usize,
    rows: usize,
}

impl Slices {
    fn addresses(&self) -> impl Iterator<Item = u64> {
        (self.first..).step_by(self.placement.slice_pitch)
    }

    fn padded(&self) -> Vec<u8> {
        vec![0; self.placement.row_pitch * self.rows]
    }
}

impl Linear {
    fn generation(&self) -> Option<&'static rdna::Generation> {
        match self.target {
            Target::Ptx | Target::Gfx942 => None,
            Target::Gfx1100 => Some(&rdna::GFX11),
            Target::Gfx1201 => Some(&rdna::GFX12),
        }
    }

    fn slices(&self, Storage { id, layout }: &Storage, level: u32) -> Slices {
        let placement = match self.generation() {
            Some(generation) => generation.placement(layout, level),
            None => packed(layout, level),
        };
        let [width, rows, _] = layout.level_size(level);
        Slices {
            first: id + placement.offset as u64,
            placement,
            row: width * layout.texel_bytes(),
            rows,
        }
    }
}

impl Images for Linear {
    fn create_image(&self, layout: &Layout) -> Result<u64> {
        self.driver.allocate(match self.generation() {
            Some(_) => rdna::bytes(layout),
            None => packed(layout, layout.levels).offset,
        })
    }

    fn destroy_image(&self, image: &Storage) -> Result<()> {
        self.driver.free(image.id)
    }

    fn write_level(&self, image: &Storage, level: u32, texels: &[u8]) -> Result<()> {
        let slices = self.slices(image, level);
        let (mut padded, row) = (slices.padded(), slices.row);
        for (address, slice) in slices.addresses().beside(texels.chunks(row * slices.rows)) {
            let rooms = padded.chunks_mut(slices.placement.row_pitch);
            for (room, texels) in rooms.beside(slice.chunks(row)) {
                room[..row].copy_from_slice(texels);
            }
            self.driver.write(DEFAULT_STREAM, address, &padded)?;
        }
        Ok(())
    }

    fn read_level(&self, image: &Storage, level: u32, texels: &mut [u8]) -> Result<()> {
        let slices = self.slices(image, level);
        let (mut padded, row) = (slices.padded(), slices.row);
        for (address, slice) in (slices.addresses()).beside(texels.chunks_mut(row * slices.rows)) {
            self.driver.read(DEFAULT_STREAM, address, &mut padded)?;
            let rooms = padded.chunks(slices.placement.row_pitch);
            for (room, texels) in rooms.beside(slice.chunks_mut(row)) {
                texels.copy_from_slice(&room[..row]);
            }
        }
        Ok(())
    }

    fn create_handle(&self, image: &Storage, access: Access) -> Result<u64> {
        let words = match self.generation() {
            Some(generation) => generation.descriptors(image, access).to_vec(),
            None => software::record(image, access),
        };
        let bytes = bytemuck::cast_slice(&words);
        let address = self.driver.allocate(bytes.len())?;
        let written = self.driver.write(DEFAULT_STREAM, address, bytes);
        if written.is_err() {
            self.driver.free(address)?;
        }
        written.map(|()| address)
    }

    fn destroy_handle(&self, handle: u64, _: Access) -> Result<()> {
        self.driver.free(handle)
    }
}
