//! The MIMG encoding, and the image and sampler descriptors that it reads.

use super::{Decoded, Decoder, opcodes, refuse_if};
use crate::amdgpu::instruction::{ImageAccess, ImageView, Operation};
use crate::amdgpu::{bit, bits};
use crate::image::{Channel, Filter, Image, Sampler, Wrap};

impl Decoder<'_> {
    pub(super) fn image(&mut self, word: u32) -> Decoded {
        let second = self.next_word()?;
        let first = bits(second, 7, 0);
        let addresses = if bit(word, 0) {
            let [b, c, d, _] = self.next_word()?.to_le_bytes().map(u32::from);
            [first, b, c, d]
        } else {
            [0, 1, 2, 3].map(|index| first + index)
        };
        let name = self.name("image_", opcodes::MIMG, bits(word, 25, 18))?;
        let (stores, channels) = (name == "store", bits(word, 11, 8));
        let dimensions = bits(word, 4, 2) + 1;
        refuse_if(dimensions > 3, "a cube, an array or multisampling")?;
        refuse_if(
            bits(word, 17, 15) != 0,
            "a short descriptor or 16-bit values",
        )?;
        refuse_if(bits(second, 22, 21) != 0, "a report of residency")?;
        refuse_if(bit(word, 7) && !stores, "unnormalised coordinates")?;
        refuse_if(
            channels == 0 || stores && channels != 15,
            "this mask of channels",
        )?;
        let count = dimensions as usize + usize::from(name == "sample_l");
        let addresses = addresses[..count]
            .iter()
            .map(|&register| self.read_vgprs(register, 1));
        Ok(Operation::Image(Box::new(ImageAccess {
            addresses: addresses.collect::<Decoded<_>>()?,
            dimensions,
            channels,
            data: self.vgprs(bits(second, 15, 8), channels.count_ones(), stores)?,
            image: self.descriptor(bits(second, 20, 16), 8)?,
            sampler: (!stores)
                .then(|| self.descriptor(bits(second, 30, 26), 4))
                .transpose()?,
            read_image: image,
            read_sampler: sampler,
        })))
    }

    fn descriptor(&mut self, field: u32, words: u32) -> Decoded<u8> {
        refuse_if(4 * field + words > 104, "a descriptor in special registers")?;
        self.sgprs(4 * field, words, true)
    }
}

fn image(words: &[u32]) -> Result<ImageView, &'static str> {
    let (channel, channels) = match bits(words[1], 27, 20) {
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
    let last_level = bits(words[1], 19, 16);
    let selects = [0, 1, 2, 3].map(|index| words[3] >> (3 * index) & 7);
    let kind = bits(words[3], 31, 28);
    if !(8..=10).contains(&kind) {
        return Err("type");
    } else if bits(words[3], 24, 20) != 0 {
        return Err("tiling");
    } else if bits(words[3], 15, 12) != 0 || bits(words[3], 19, 16) != last_level {
        return Err("range of levels");
    } else if selects.iter().any(|select| matches!(select, 2 | 3)) {
        return Err("choice of channels");
    }
    let last_x = bits(words[2], 11, 0) << 2 | bits(words[1], 31, 30);
    let image = Image {
        address: u64::from(bits(words[1], 7, 0)) << 40 | u64::from(words[0]) << 8,
        size: [last_x, bits(words[2], 27, 14), bits(words[4], 13, 0)].map(|last| last + 1),
        dimensions: kind - 7,
        levels: last_level + 1,
        channel,
        channels,
    };
    Ok(ImageView { image, selects })
}

fn sampler(words: &[u32]) -> Result<Sampler, &'static str> {
    let wrap = |axis: u32| match words[0] >> (3 * axis) & 7 {
        0 => Ok(Wrap::Repeat),
        1 => Ok(Wrap::Mirror),
        2 => Ok(Wrap::Clamp),
        6 => Ok(Wrap::Border),
        _ => Err("addressing mode"),
    };
    // Magnification, minification and depth, and whether a coordinate is truncated.
    let filters = [21, 23, 25].map(|high| bits(words[2], high, high - 1));
    let filter = match (filters, bit(words[0], 27)) {
        ([0, 0, 1], true) => Filter::Nearest,
        ([1, 1, 2], false) => Filter::Linear,
        _ => return Err("filter"),
    };
    let (mip_filter, max_lod) = match (bits(words[2], 27, 26), bits(words[1], 23, 12)) {
        (0, _) => (Filter::Nearest, 0),
        (1, max_lod) => (Filter::Nearest, max_lod),
        (2, max_lod) => (Filter::Linear, max_lod),
        _ => return Err("filter between levels"),
    };
    if bits(words[0], 15, 9) != 0 {
        return Err("anisotropy, comparison or unnormalised coordinates");
    } else if bits(words[1], 11, 0) != 0 || bits(words[2], 19, 0) != 0 {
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
