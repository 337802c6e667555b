//! The image encodings: MIMG, and RDNA 4's VIMAGE and VSAMPLE.

use super::{Decoded, Decoder, refuse_if, unknown};
use crate::amdgpu::family::Generation::Gfx12;
use crate::amdgpu::instruction::{ImageAccess, Operation};
use crate::amdgpu::{bit, bits, opcodes};
use isowave_lean::*;

/// The fields, wherever a family keeps them.
struct Fields {
    opcode: u32,
    dimensions: u32,
    channels: u32,
    addresses: [u32; 4],
    data: u32,
    image: u32,
    sampler: u32,
    /// Whether the descriptor, the addresses or the data are half their usual size.
    is_short: bool,
    reports_residency: bool,
    is_unnormalised: bool,
}

impl Decoder<'_> {
    fn image_fields(&mut self, word: u32) -> Decoded<Fields> {
        let second = self.next_word()?;
        if self.generation == Gfx12 {
            let (opcode, samples) = (bits(word, 21, 14), bit(word, 29));
            let fields = Fields {
                opcode,
                dimensions: bits(word, 2, 0) + 1,
                channels: bits(word, 25, 22),
                addresses: self.next_word()?.to_le_bytes().map_each(u32::from),
                data: bits(second, 7, 0),
                image: bits(second, 17, 9),
                sampler: bits(second, 31, 23),
                is_short: bits(word, 6, 4) != 0,
                reports_residency: match samples {
                    true => bit(word, 3) || bit(second, 8),
                    false => bit(second, 23),
                },
                is_unnormalised: bit(word, 13),
            };
            let is_known = samples == (opcode > 24);
            return is_known.then_some(fields).ok_or_else(unknown);
        }
        let first = bits(second, 7, 0);
        let addresses = if bit(word, 0) {
            let [b, c, d, _] = self.next_word()?.to_le_bytes().map_each(u32::from);
            [first, b, c, d]
        } else {
            [0, 1, 2, 3].map_each(|index| first + index)
        };
        Ok(Fields {
            opcode: bits(word, 25, 18),
            dimensions: bits(word, 4, 2) + 1,
            channels: bits(word, 11, 8),
            addresses,
            data: bits(second, 15, 8),
            image: 4 * bits(second, 20, 16),
            sampler: 4 * bits(second, 30, 26),
            is_short: bits(word, 17, 15) != 0,
            reports_residency: bits(second, 22, 21) != 0,
            is_unnormalised: bit(word, 7),
        })
    }

    pub(super) fn image(&mut self, word: u32) -> Decoded {
        let fields = self.image_fields(word)?;
        let name = self.name("image_", opcodes::IMAGE, fields.opcode)?;
        let (stores, channels) = (name == "store", fields.channels);
        refuse_if(fields.dimensions > 3, "a cube, an array or multisampling")?;
        refuse_if(fields.is_short, "a short descriptor or 16-bit values")?;
        refuse_if(fields.reports_residency, "a report of residency")?;
        refuse_if(
            fields.is_unnormalised && !stores,
            "unnormalised coordinates",
        )?;
        refuse_if(
            channels == 0 || stores && channels != 15,
            "this mask of channels",
        )?;
        let count = fields.dimensions as usize + usize::from(name == "sample_l");
        let addresses = fields.addresses[..count]
            .iter()
            .map(|&register| self.read_vgprs(register, 1));
        Ok(Operation::Image(Box::new(ImageAccess {
            addresses: addresses.try_collect_vec()?,
            dimensions: fields.dimensions,
            channels,
            data: self.vgprs(fields.data, channels.count_ones(), stores)?,
            image: self.scalar_tuple(fields.image, 8)?,
            sampler: (!stores)
                .then(|| self.scalar_tuple(fields.sampler, 4))
                .transpose()?,
        })))
    }
}
