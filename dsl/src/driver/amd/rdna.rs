//! Images as RDNA hardware wants them: the linear layout, and the descriptors.

use crate::driver::image::{Access, Channel, Layout, Storage};
use crate::driver::linear::Placement;
use crate::{AddressMode, Filter};

/// A level is given room as if its rows were aligned to this.
const ROOM_ALIGNMENT: usize = 256;
const SELECT_ZERO: u32 = 0;
const SELECT_ONE: u32 = 1;
const SELECT_X: u32 = 4;
const TYPE_1D: u32 = 8;

/// What differs between generations: the alignment of rows, and the lowest bit of some fields.
pub(in crate::driver) struct Generation {
    row_alignment: usize,
    max_mip: u32,
    format: u32,
    last_level: u32,
    max_lod: u32,
}

pub(in crate::driver) const GFX11: Generation = Generation {
    row_alignment: 256,
    max_mip: 16,
    format: 20,
    last_level: 16,
    max_lod: 12,
};

pub(in crate::driver) const GFX12: Generation = Generation {
    row_alignment: 128,
    max_mip: 12,
    format: 17,
    last_level: 15,
    max_lod: 13,
};

/// The bytes in a row of a level, and its rows. Both round the level's size up.
fn extent(layout: &Layout, level: u32) -> (usize, usize) {
    let side = |axis: usize| layout.size[axis].div_ceil(1 << level) as usize;
    (side(0) * layout.texel_bytes(), side(1))
}

/// The bytes that the levels from `first` on take in each slice, where the smallest lies first.
fn slice_bytes(layout: &Layout, first: u32) -> usize {
    let extents = (first..layout.levels).map(|level| extent(layout, level));
    let rooms = extents.map(|(row, rows)| row.next_multiple_of(ROOM_ALIGNMENT) * rows);
    rooms.sum()
}

pub(in crate::driver) fn bytes(layout: &Layout) -> usize {
    slice_bytes(layout, 0) * layout.size[2] as usize
}

impl Generation {
    pub fn placement(&self, layout: &Layout, level: u32) -> Placement {
        Placement {
            offset: slice_bytes(layout, level + 1),
            row_pitch: extent(layout, level).0.next_multiple_of(self.row_alignment),
            slice_pitch: slice_bytes(layout, 0),
        }
    }

    /// What a handle points at, as in HIP: the image descriptor, and 48 bytes on, the sampler's.
    pub fn descriptors(&self, image: &Storage, access: Access) -> [u32; 16] {
        let mut words = [0; 16];
        words[..5].copy_from_slice(&self.image_words(image));
        if let Access::Sample(filter, mode) = access {
            words[12..15].copy_from_slice(&self.sampler_words(filter, mode, image.layout.levels));
        }
        words
    }

    fn image_words(&self, &Storage { id, layout }: &Storage) -> [u32; 5] {
        let formats = match layout.channel {
            Channel::Unorm8 => [1, 14, 42],
            Channel::F16 => [13, 29, 57],
            Channel::F32 => [22, 50, 63],
        };
        let format = formats[layout.channels.ilog2() as usize];
        let selects = (0..4).map(|channel| match channel {
            _ if channel < u32::from(layout.channels) => (SELECT_X + channel) << (3 * channel),
            3 => SELECT_ONE << 9,
            _ => SELECT_ZERO,
        });
        let [width, height, depth] = layout.size;
        let (last_x, last_y, last_z) = (width - 1, height - 1, depth - 1);
        let last_level = layout.levels - 1;
        let kind = TYPE_1D + u32::from(layout.dimensions) - 1;
        [
            (id >> 8) as u32,
            (id >> 40) as u32 | last_level << self.max_mip | format << self.format | last_x << 30,
            last_x >> 2 | last_y << 14,
            selects.sum::<u32>() | last_level << self.last_level | kind << 28,
            last_z,
        ]
    }

    fn sampler_words(&self, filter: Filter, mode: AddressMode, levels: u32) -> [u32; 3] {
        let clamp = match mode {
            AddressMode::Repeat => 0,
            AddressMode::Mirror => 1,
            AddressMode::Clamp => 2,
            AddressMode::Border => 6,
        };
        // Without truncation, a nearest sample rounds its coordinate to 1/256 of a texel first.
        let (truncate, across, between) = match filter {
            Filter::Nearest => (1, 0, 1),
            Filter::Linear => (0, 1, 2),
        };
        let max_lod = (levels - 1) << 8;
        [
            clamp | clamp << 3 | clamp << 6 | truncate << 27,
            max_lod << self.max_lod,
            across << 20 | across << 22 | between << 24 | between << 26,
        ]
    }
}

#[cfg(test)]
mod tests;
