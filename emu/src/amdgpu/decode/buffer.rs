//! The encodings that go through a buffer's descriptor: MUBUF, MTBUF and RDNA 4's VBUFFER.

use super::memory::{CacheBits, register_file};
use super::{Decoded, Decoder, LITERAL, refuse_if};
use crate::amdgpu::family::Generation::*;
use crate::amdgpu::instruction::{Action, BufferAccess, Formatting, Operation, Part, Space};
use crate::amdgpu::{bit, bits};

/// The fields, wherever a family keeps them.
struct Fields {
    opcode: u32,
    /// A typed instruction's format.
    format: Option<u32>,
    address: u32,
    has_index: bool,
    has_offset: bool,
    data: u32,
    descriptor: u32,
    scalar_offset: u32,
    offset: u32,
    cache: CacheBits,
    /// Whether it reports residency or loads into the LDS.
    is_exotic: bool,
}

impl Decoder<'_> {
    fn buffer_fields(&mut self, word: u32) -> Decoded<Fields> {
        let second = self.next_word()?;
        let typed = bit(word, 27);
        let gfx11 = Fields {
            opcode: bits(
                word,
                if typed { 18 } else { 25 },
                if typed { 15 } else { 18 },
            ),
            format: typed.then_some(bits(word, 25, 19)),
            address: bits(second, 7, 0),
            has_index: bit(second, 23),
            has_offset: bit(second, 22),
            data: bits(second, 15, 8),
            descriptor: 4 * bits(second, 20, 16),
            scalar_offset: bits(second, 31, 24),
            offset: bits(word, 11, 0),
            cache: CacheBits::gfx11(bit(word, 14)),
            is_exotic: bit(second, 21),
        };
        Ok(match self.generation {
            Gfx9 => {
                let sc1 = if typed {
                    bit(second, 21)
                } else {
                    bit(word, 15)
                };
                // The descriptor has the numeric format below the data format.
                let format = bits(word, 22, 19) << 3 | bits(word, 25, 23);
                Fields {
                    format: typed.then_some(format),
                    has_index: bit(word, 13),
                    has_offset: bit(word, 12),
                    data: gfx11.data + register_file(bit(second, 23)),
                    cache: CacheBits::gfx9(bit(word, 14), sc1),
                    is_exotic: !typed && bit(word, 16),
                    ..gfx11
                }
            }
            Gfx11 => gfx11,
            Gfx12 => {
                let third = self.next_word()?;
                Fields {
                    opcode: bits(word, 20, 14),
                    format: bit(word, 21).then_some(bits(second, 29, 23)),
                    address: bits(third, 7, 0),
                    has_index: bit(second, 31),
                    has_offset: bit(second, 30),
                    data: bits(second, 7, 0),
                    descriptor: bits(second, 17, 9),
                    scalar_offset: bits(word, 6, 0),
                    offset: bits(third, 31, 8),
                    cache: CacheBits::gfx12(second),
                    is_exotic: bit(word, 22),
                }
            }
        })
    }

    pub(super) fn buffer(&mut self, word: u32) -> Decoded {
        let fields = self.buffer_fields(word)?;
        let prefix = fields.format.map_or("buffer_", |_| "tbuffer_");
        let name = self.name(prefix, self.family.opcodes.mubuf, fields.opcode)?;
        if let Some(operation) = self.cache_control(name) {
            return Ok(operation);
        }
        refuse_if(
            fields.is_exotic,
            "a report of residency or a load to the LDS",
        )?;
        refuse_if(bit(fields.offset, 23), "a negative offset")?;
        refuse_if(fields.scalar_offset == LITERAL, "a literal")?;
        let (part, signed) = (Part::WHOLE, false);
        let (action, formatting) = match name.split_once("_format_") {
            Some((verb, channels)) => {
                let action = match verb {
                    "load" => Action::Load { signed, part },
                    _ => Action::Store { part },
                };
                let formatting = fields
                    .format
                    .map_or(Formatting::Described, Formatting::Typed);
                ((action, 4 * channels.len() as u8), formatting)
            }
            None => (self.action(name)?, Formatting::Raw),
        };
        let parts = u32::from(fields.has_index) + u32::from(fields.has_offset);
        let address = self.read_vgprs(fields.address, parts)?;
        Ok(Operation::Buffer(Box::new(BufferAccess {
            transfer: self.transfer(name, action, Space::Global, [fields.data; 2], fields.cache)?,
            descriptor: self.scalar_tuple(fields.descriptor, 4)?,
            index: fields.has_index.then_some(address),
            vector_offset: (fields.has_offset).then_some(address + u16::from(fields.has_index)),
            scalar_offset: self.uniform(fields.scalar_offset)?,
            offset: fields.offset,
            formatting,
        })))
    }
}
