//! The encodings that take addresses: SMEM, DS, and FLAT with its global and scratch forms.

use super::{Decoded, Decoder, ZERO, extension, refuse_if, unknown, unsupported};
use crate::amdgpu::family::Generation::*;
use crate::amdgpu::instruction::{
    Access, Action, Lanes, Operation, Part, Route, ScalarLoad, Scope, Space, Transfer,
};
use crate::amdgpu::ops::{self, Type};
use crate::amdgpu::registers::{FIRST_AGPR, VCC};
use crate::amdgpu::waits::Counter;
use crate::amdgpu::{bit, bits, signed_bits};
use isowave_lean::*;

fn takes_two_values(name: &str) -> bool {
    name.contains("cmps") || name.starts_with("mskor")
}

/// What to add to the numbers of data registers, given CDNA's bit for accumulation registers.
pub fn register_file(accumulates: bool) -> u32 {
    u32::from(accumulates) * u32::from(FIRST_AGPR)
}

/// What a vector memory instruction's cache bits say.
#[derive(Clone, Copy)]
pub struct CacheBits {
    scope: Scope,
    /// Whether an atomic returns the old value.
    returns: bool,
}

impl CacheBits {
    pub fn gfx9(sc0: bool, sc1: bool) -> Self {
        let scope = match (sc0, sc1) {
            (false, false) => Scope::Unit,
            (true, false) => Scope::Block,
            (_, true) => Scope::Device,
        };
        let returns = sc0;
        Self { scope, returns }
    }

    pub fn gfx11(glc: bool) -> Self {
        Self::gfx9(glc, glc)
    }

    pub fn gfx12(second_word: u32) -> Self {
        let scopes = [Scope::Unit, Scope::Block, Scope::Device, Scope::Device];
        Self {
            scope: scopes[bits(second_word, 19, 18) as usize],
            returns: bit(second_word, 20),
        }
    }
}

/// The fields of FLAT, wherever a family keeps them.
struct Flat {
    opcode: u32,
    segment: u32,
    address: u32,
    base: Option<u32>,
    /// Whether a scratch access uses `address`.
    has_address: bool,
    offset: i32,
    data: u32,
    dest: u32,
    cache: CacheBits,
}

impl Decoder<'_> {
    /// What a mnemonic such as `load_d16_hi_i8` or `add_rtn_u64` does, and to how many bytes.
    pub(super) fn action(&self, name: &str) -> Decoded<(Action, u8)> {
        let words = || name.split('_').filter(|&word| word != "atomic");
        let parsed = || {
            let ty = words().rfind(|word| word.starts_with(['b', 'u', 'i', 'f']))?;
            let size = u8::try_from(ty[1..].parse::<u32>().ok()? / 8).ok()?;
            let part = match name.contains("d16") {
                true => Part::half(name.contains("d16_hi"), self.family.half_loads_merge),
                false => Part::WHOLE,
            };
            let signed = ty.starts_with('i');
            let action = match words().next()? {
                "load" => Action::Load { signed, part },
                "store" => Action::Store { part },
                stem => Action::Atomic(ops::atomic(stem, ty)?),
            };
            Some((action, size))
        };
        parsed().ok_or_else(unsupported)
    }

    /// The registers of a FLAT or buffer instruction, whose atomics have both values in a row.
    pub(super) fn transfer(
        &mut self,
        name: &str,
        (action, size): (Action, u8),
        space: Space,
        [data, dest]: [u32; 2],
        cache: CacheBits,
    ) -> Decoded<Transfer> {
        let words = u32::from(size).div_ceil(4);
        let (data_words, returns) = match action {
            Action::Load { .. } => (0, true),
            Action::Store { .. } => (words, false),
            Action::Atomic(_) if space == Space::Scratch => return Err(unknown()),
            Action::Atomic(_) => (words << u32::from(takes_two_values(name)), cache.returns),
        };
        let data = self.read_vgprs(data, data_words)?;
        Ok(Transfer {
            space,
            action,
            size,
            scope: cache.scope,
            data: [data, data + data_words.saturating_sub(words) as u16],
            dest: returns.then(|| self.write_vgprs(dest, words)).transpose()?,
        })
    }

    /// The operation, if the name is that of a cache control.
    pub(super) fn cache_control(&self, name: &str) -> Option<Operation> {
        Some(Operation::Cache(match name {
            "gl0_inv" | "gl1_inv" => None,
            "inv" => Some(Counter::Load),
            "wb" | "wbinv" | "wbl2" => Some(self.family.stores),
            _ => return None,
        }))
    }

    pub(super) fn scalar_memory(&mut self, word: u32) -> Decoded {
        let second = self.next_word()?;
        let (register, short) = (bits(second, 31, 25), signed_bits(second, 20, 0));
        let (opcode, index, offset) = match self.generation {
            Gfx9 => match (bit(word, 14), bit(word, 17)) {
                (true, immediate) => (bits(word, 25, 18), register, short * i32::from(immediate)),
                (false, true) => (bits(word, 25, 18), ZERO, short),
                (false, false) => (bits(word, 25, 18), bits(second, 6, 0), 0),
            },
            Gfx11 => (bits(word, 25, 18), register, short),
            Gfx12 => (bits(word, 18, 13), register, signed_bits(second, 23, 0)),
        };
        let name = self.name("s_", self.family.opcodes.smem, opcode)?;
        if name.starts_with("dcache") || name == "gl1_inv" || name.contains("prefetch") {
            return Ok(Operation::Nothing);
        }
        let from_buffer = name.starts_with("buffer_");
        let (Action::Load { signed, .. }, size) =
            self.action(name.trim_start_matches("buffer_"))?
        else {
            return Err(unsupported());
        };
        let dest = bits(word, 12, 6);
        refuse_if(
            dest > u32::from(VCC) + 1,
            "a special register as its destination",
        )?;
        refuse_if(from_buffer && offset < 0, "a negative offset")?;
        Ok(Operation::ScalarLoad(ScalarLoad {
            base: self.scalar_tuple(2 * bits(word, 5, 0), 2 << u32::from(from_buffer))?,
            from_buffer,
            index: self.operand(index, Type::B32)?,
            offset,
            dest: self.write_sgprs(dest, u32::from(size).div_ceil(4))?,
            size,
            signed,
        }))
    }

    pub(super) fn local(&mut self, word: u32) -> Decoded {
        let second = self.next_word()?;
        let (fields, file) = match self.generation {
            Gfx9 => (word << 1, register_file(bit(word, 25))),
            _ => (word, 0),
        };
        let name = self.name("ds_", self.family.opcodes.ds, bits(fields, 25, 18))?;
        refuse_if(bit(fields, 17), "the global data share")?;
        let address = bits(second, 7, 0);
        let [_, data, other_data, dest] =
            second.to_le_bytes().map_each(|code| file + u32::from(code));
        let offset = bits(word, 15, 0);
        if name == "swizzle_b32" || name.contains("permute") {
            let address = self.read_vgprs(address, 1)?;
            let (data, route) = match name {
                "swizzle_b32" => (address, Route::Swizzle(extension::swizzle(offset)?)),
                "permute_b32" => (
                    self.read_vgprs(data, 1)?,
                    Route::Scatter { address, offset },
                ),
                _ => (self.read_vgprs(data, 1)?, Route::Gather { address, offset }),
            };
            return Ok(Operation::Lanes(Lanes::Permute {
                dest: self.write_vgprs(dest, 1)?,
                data,
                route,
                fetch_inactive: name == "bpermute_fi_b32",
            }));
        }
        let (action, size) = self.action(name)?;
        let words = u32::from(size).div_ceil(4);
        let paired = name.contains("2addr");
        let stride = u32::from(size) * if name.contains("stride64") { 64 } else { 1 };
        let loads = matches!(action, Action::Load { .. });
        let reads_both = !loads && paired || takes_two_values(name);
        let data = [data, if reads_both { other_data } else { data }];
        let [data, other_data] =
            data.map_each(|first| self.read_vgprs(first, words * u32::from(!loads)));
        let returns = loads || name.contains("rtn");
        let dest = returns.then(|| self.write_vgprs(dest, words << u32::from(paired)));
        let first_offset = if paired {
            offset % 256 * stride
        } else {
            offset
        };
        Ok(Operation::Memory(Access {
            transfer: Transfer {
                space: Space::Local,
                action,
                size,
                scope: Scope::Unit,
                data: [data?, other_data?],
                dest: dest.transpose()?,
            },
            vector_address: Some(self.read_vgprs(address, 1)?),
            scalar_address: None,
            offset: first_offset as i32,
            second_offset: paired.then_some((offset / 256 * stride) as i32),
        }))
    }

    fn flat_fields(&mut self, word: u32) -> Decoded<Flat> {
        let second = self.next_word()?;
        let base = |code: u32| (Some(code) != self.family.null).then_some(code);
        let gfx11 = Flat {
            opcode: bits(word, 24, 18),
            segment: bits(word, 17, 16),
            address: bits(second, 7, 0),
            base: base(bits(second, 22, 16)),
            has_address: bit(second, 23),
            offset: signed_bits(word, 12, 0),
            data: bits(second, 15, 8),
            dest: bits(second, 31, 24),
            cache: CacheBits::gfx11(bit(word, 14)),
        };
        Ok(match self.generation {
            Gfx9 => {
                let (segment, file) = (bits(word, 15, 14), register_file(bit(second, 23)));
                Flat {
                    segment,
                    base: gfx11.base.filter(|&code| code != 0x7f && segment != 0),
                    has_address: bit(word, 13),
                    data: file + gfx11.data,
                    dest: file + gfx11.dest,
                    cache: CacheBits::gfx9(bit(word, 16), bit(word, 25)),
                    ..gfx11
                }
            }
            Gfx11 => gfx11,
            Gfx12 => {
                let (base, third) = (base(bits(word, 6, 0)), self.next_word()?);
                Flat {
                    opcode: bits(word, 21, 14),
                    segment: bits(word, 25, 24),
                    address: bits(third, 7, 0),
                    base,
                    has_address: bit(second, 17),
                    offset: signed_bits(third, 31, 8),
                    data: bits(second, 30, 23),
                    dest: bits(second, 7, 0),
                    cache: CacheBits::gfx12(second),
                }
            }
        })
    }

    pub(super) fn flat(&mut self, word: u32) -> Decoded {
        let flat = self.flat_fields(word)?;
        let (space, prefix) = match flat.segment {
            0 => (Space::Flat, "flat_"),
            1 => (Space::Scratch, "scratch_"),
            2 => (Space::Global, "global_"),
            _ => return Err(unknown()),
        };
        let name = self.name(prefix, self.family.opcodes.flat, flat.opcode)?;
        if let Some(operation) = self.cache_control(name) {
            return Ok(operation);
        }
        if space == Space::Flat {
            refuse_if(flat.base.is_some(), "a scalar base")?;
            let is_unsigned = self.generation < Gfx12;
            refuse_if(is_unsigned && flat.offset < 0, "a negative offset")?;
        }
        let (address_words, base_type) = match space {
            Space::Scratch => (u32::from(flat.has_address), Type::B32),
            _ => (if flat.base.is_some() { 1 } else { 2 }, Type::U64),
        };
        let address = self.read_vgprs(flat.address, address_words)?;
        let registers = [flat.data, flat.dest];
        Ok(Operation::Memory(Access {
            transfer: self.transfer(name, self.action(name)?, space, registers, flat.cache)?,
            vector_address: (address_words > 0).then_some(address),
            scalar_address: (flat.base.map(|base| self.operand(base, base_type))).transpose()?,
            offset: flat.offset,
            second_offset: None,
        }))
    }
}
