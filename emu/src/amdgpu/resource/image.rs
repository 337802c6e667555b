//! The descriptors of linear images, and of samplers. An error names the field at fault.

use crate::amdgpu::family::Generation::{self, Gfx12};
use crate::amdgpu::{bit, bits};
use crate::image::{Channel, Filter, Image, Layout, Sampler, Wrap};
use isowave_lean::*;

pub struct ImageView {
    pub image: Image,
    pub layout: Layout,
    /// Where each channel of a result comes from.
    pub selects: [u32; 4],
}

/// A word, and the highest and lowest bits there.
type Field = (usize, u32, u32);

/// What moved between the families.
struct Fields {
    format: Field,
    max_mip: Field,
    base_level: Field,
    last_level: Field,
    width_high: Field,
    height: Field,
    layout: Layout,
}

const RDNA3: Fields = Fields {
    format: (1, 27, 20),
    max_mip: (1, 19, 16),
    base_level: (3, 15, 12),
    last_level: (3, 19, 16),
    width_high: (2, 11, 0),
    height: (2, 27, 14),
    layout: Layout::Pitched,
};

const RDNA4: Fields = Fields {
    format: (1, 24, 17),
    max_mip: (1, 16, 12),
    base_level: (1, 29, 25),
    last_level: (3, 19, 15),
    width_high: (2, 13, 0),
    height: (2, 29, 14),
    layout: Layout::NarrowPitched,
};

pub fn image(words: &[u32], generation: Generation) -> Result<ImageView, &'static str> {
    let fields = if generation == Gfx12 { &RDNA4 } else { &RDNA3 };
    let field = |(word, high, low): Field| bits(words[word], high, low);
    let (channel, channels) = match field(fields.format) {
        1 => (Channel::Unorm8, 1),
        14 => (Channel::Unorm8, 2),
        42 => (Channel::Unorm8, 4),
        13 => (Channel::F16, 1),
        29 => (Channel::F16, 2),
        57 => (Channel::F16, 4),
        22 => (Channel::F32, 1),
        50 => (Channel::F32, 2),
        63 => (Channel::F32, 4),
        _ => return Err("format"),
    };
    let last_level = field(fields.max_mip);
    let selects = [0, 1, 2, 3].map_each(|index| words[3] >> (3 * index) & 7);
    let kind = bits(words[3], 31, 28);
    if !(8..=10).contains(&kind) {
        return Err("type");
    } else if bits(words[3], 24, 20) != 0 {
        return Err("tiling");
    } else if field(fields.base_level) != 0 || field(fields.last_level) != last_level {
        return Err("range of levels");
    } else if selects.iter().any(|select| matches!(select, 2 | 3)) {
        return Err("choice of channels");
    }
    let last_x = field(fields.width_high) << 2 | bits(words[1], 31, 30);
    let image = Image {
        address: u64::from(bits(words[1], 7, 0)) << 40 | u64::from(words[0]) << 8,
        size: [last_x, field(fields.height), bits(words[4], 13, 0)].map_each(|last| last + 1),
        dimensions: kind - 7,
        levels: last_level + 1,
        channel,
        channels,
    };
    Ok(ImageView {
        image,
        layout: fields.layout,
        selects,
    })
}

pub fn sampler(words: &[u32], generation: Generation) -> Result<Sampler, &'static str> {
    let lod_bits = if generation == Gfx12 { 13 } else { 12 };
    let min_lod = bits(words[1], lod_bits - 1, 0);
    let max_lod = bits(words[1], 2 * lod_bits - 1, lod_bits);
    let wrap = |axis: u32| match words[0] >> (3 * axis) & 7 {
        0 => Ok(Wrap::Repeat),
        1 => Ok(Wrap::Mirror),
        2 => Ok(Wrap::Clamp),
        6 => Ok(Wrap::Border),
        _ => Err("addressing mode"),
    };
    // Magnification, minification and depth, and whether a coordinate is truncated.
    let filters = [21, 23, 25].map_each(|high| bits(words[2], high, high - 1));
    let filter = match (filters, bit(words[0], 27)) {
        ([0, 0, 1], true) => Filter::Nearest,
        ([1, 1, 2], false) => Filter::Linear,
        _ => return Err("filter"),
    };
    let (mip_filter, max_lod) = match (bits(words[2], 27, 26), max_lod) {
        (0, _) => (Filter::Nearest, 0),
        (1, max_lod) => (Filter::Nearest, max_lod),
        (2, max_lod) => (Filter::Linear, max_lod),
        _ => return Err("filter between levels"),
    };
    if bits(words[0], 15, 9) != 0 {
        return Err("anisotropy, comparison or unnormalised coordinates");
    } else if min_lod != 0 || bits(words[2], 19, 0) != 0 {
        return Err("least level or bias");
    }
    Ok(Sampler {
        filter,
        mip_filter,
        wrap: [wrap(0)?, wrap(1)?, wrap(2)?],
        border: match bits(words[3], 31, 30) {
            0 => [0.0; 4],
            1 => [0.0, 0.0, 0.0, 1.0],
            2 => [1.0; 4],
            _ => return Err("border colour"),
        },
        max_lod: max_lod as f32 / 256.0,
    })
}
