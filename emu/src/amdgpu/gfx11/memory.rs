//! The memory encodings: SMEM, DS, FLAT with its global and scratch forms, and cache controls.

use super::{Decoded, Decoder, opcodes, refuse_if, shuffle, unknown, unsupported};
use crate::amdgpu::instruction::{
    Access, Action, Lanes, NULL, Operation, Part, Route, ScalarLoad, Space,
};
use crate::amdgpu::ops::{self, Type};
use crate::amdgpu::{bit, bits};

/// What a mnemonic such as `load_d16_hi_i8` or `add_rtn_u64` does, and to how many bytes.
fn action(name: &str) -> Option<(Action, u8)> {
    let words = || name.split('_').filter(|&word| word != "atomic");
    let stem = words().next()?;
    let ty = words().rfind(|word| word.starts_with(['b', 'u', 'i', 'f']))?;
    let size = ty[1..].parse::<u8>().ok()? / 8;
    let part = match name.contains("d16") {
        true => Part::half(name.contains("d16_hi")),
        false => Part::Whole,
    };
    let action = match stem {
        _ if name.contains("addtid") => return None,
        "load" => Action::Load {
            signed: ty.starts_with('i'),
            part,
        },
        "store" => Action::Store { part },
        _ => Action::Atomic(ops::atomic(stem, ty)?),
    };
    Some((action, size))
}

fn takes_two_values(name: &str) -> bool {
    name.contains("cmps") || name.starts_with("mskor")
}

impl Decoder<'_> {
    pub(super) fn scalar_memory(&mut self, word: u32) -> Decoded {
        let second = self.next_word()?;
        let opcode = bits(word, 25, 18);
        match self.name("s_", opcodes::SMEM, opcode)? {
            "gl1_inv" | "dcache_inv" => return Ok(Operation::Nothing),
            name if name.starts_with("load") => {}
            _ => return Err(unsupported()),
        }
        refuse_if(
            bits(word, 12, 6) >= NULL.into(),
            "a special register as its destination",
        )?;
        Ok(Operation::ScalarLoad(ScalarLoad {
            base: self.operand(2 * bits(word, 5, 0), Type::U64)?,
            index: self.operand(bits(second, 31, 25), Type::B32)?,
            offset: (second << 11) as i32 >> 11,
            dest: self.write_sgprs(bits(word, 12, 6), 1 << opcode)?,
            words: 1 << opcode,
        }))
    }

    pub(super) fn buffer(&mut self, word: u32) -> Decoded {
        self.next_word()?;
        self.name("buffer_", opcodes::MUBUF, bits(word, 25, 18))?;
        Ok(Operation::Nothing)
    }

    pub(super) fn local(&mut self, word: u32) -> Decoded {
        let second = self.next_word()?;
        let name = self.name("ds_", opcodes::DS, bits(word, 25, 18))?;
        refuse_if(bit(word, 17), "the global data share")?;
        let [address, data, other_data, dest] = second.to_le_bytes().map(u32::from);
        let offset = bits(word, 15, 0);
        if let "swizzle_b32" | "permute_b32" | "bpermute_b32" = name {
            let address = self.read_vgprs(address, 1)?;
            let (data, route) = match name {
                "swizzle_b32" => (address, Route::Swizzle(shuffle::swizzle(offset)?)),
                "permute_b32" => (
                    self.read_vgprs(data, 1)?,
                    Route::Scatter { address, offset },
                ),
                _ => (self.read_vgprs(data, 1)?, Route::Gather { address, offset }),
            };
            let dest = self.write_vgprs(dest, 1)?;
            return Ok(Operation::Lanes(Lanes::Permute { dest, data, route }));
        }
        let (action, size) = action(name).ok_or_else(unsupported)?;
        let words = u32::from(size).div_ceil(4);
        let paired = name.contains("2addr");
        let stride = u32::from(size) * if name.contains("stride64") { 64 } else { 1 };
        let loads = matches!(action, Action::Load { .. });
        let reads_both = !loads && paired || takes_two_values(name);
        let returns = loads || name.contains("rtn");
        let dest = returns.then(|| self.write_vgprs(dest, words << u32::from(paired)));
        Ok(Operation::Memory(Access {
            space: Space::Local,
            vector_address: Some(self.read_vgprs(address, 1)?),
            scalar_address: None,
            offset: if paired {
                offset % 256 * stride
            } else {
                offset
            } as i32,
            second_offset: paired.then_some((offset / 256 * stride) as i32),
            action,
            size,
            data: [
                self.read_vgprs(data, if loads { 0 } else { words })?,
                self.read_vgprs(
                    if reads_both { other_data } else { data },
                    words * u32::from(!loads),
                )?,
            ],
            dest: dest.transpose()?,
            coherent: false,
        }))
    }

    pub(super) fn flat(&mut self, word: u32) -> Decoded {
        let second = self.next_word()?;
        let (space, prefix) = match bits(word, 17, 16) {
            0 => (Space::Flat, "flat_"),
            1 => (Space::Scratch, "scratch_"),
            2 => (Space::Global, "global_"),
            _ => return Err(unknown()),
        };
        let name = self.name(prefix, opcodes::FLAT, bits(word, 24, 18))?;
        let (action, size) = action(name).ok_or_else(unsupported)?;
        let words = u32::from(size).div_ceil(4);
        let [address, data, _, dest] = second.to_le_bytes().map(u32::from);
        let (base, offset) = (bits(second, 22, 16), (word << 19) as i32 >> 19);
        let has_base = base != NULL.into();
        refuse_if(space == Space::Flat && has_base, "a scalar base")?;
        refuse_if(space == Space::Flat && offset < 0, "a negative offset")?;
        let (address_words, base_type) = match space {
            Space::Scratch => (u32::from(bit(second, 23)), Type::B32),
            _ => (if has_base { 1 } else { 2 }, Type::U64),
        };
        let coherent = bit(word, 14);
        let (data_words, returns) = match action {
            Action::Load { .. } => (0, true),
            Action::Store { .. } => (words, false),
            Action::Atomic(_) if space == Space::Scratch => return Err(unknown()),
            Action::Atomic(_) => (words << u32::from(takes_two_values(name)), coherent),
        };
        let address = self.read_vgprs(address, address_words)?;
        let data = self.read_vgprs(data, data_words)?;
        let other_data = if data_words > words {
            data + words as u8
        } else {
            data
        };
        Ok(Operation::Memory(Access {
            space,
            vector_address: (address_words > 0).then_some(address),
            scalar_address: has_base
                .then(|| self.operand(base, base_type))
                .transpose()?,
            offset,
            second_offset: None,
            action,
            size,
            data: [data, other_data],
            dest: returns.then(|| self.write_vgprs(dest, words)).transpose()?,
            coherent,
        }))
    }
}
