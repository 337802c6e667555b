//! The encodings that do two operations at once: VOP3P and VOPD.

use super::vector::{DEST, Fields};
use super::{Decoded, Decoder, FIRST_VGPR, ZERO, refuse_if, unsupported};
use crate::amdgpu::family::Generation::Gfx12;
use crate::amdgpu::instruction::{Operand, Operation};
use crate::amdgpu::ops::Type;
use crate::amdgpu::{bit, bits};
use isowave_lean::*;

impl Decoder<'_> {
    pub(super) fn packed(&mut self, word: u32) -> Decoded {
        let second = self.next_word()?;
        let name = self.name("v_", self.family.opcodes.vop3p, bits(word, 22, 16))?;
        if name.starts_with("wmma") || name.starts_with("mfma") {
            return self.matrix(name, word, second);
        }
        let fields = Fields {
            high: bits(word, 13, 11),
            ..Fields::long(word, second)
        };
        let upper_selects = bits(second, 28, 27) | bits(word, 14, 14) << 2;
        if let Some(operation) = self.moves(name, fields)? {
            return Ok(operation);
        }
        if let Some(kind) = name.strip_prefix("fma_mix") {
            let mixed = upper_selects | u32::from(kind != "_f32") << DEST;
            let high = fields.high & mixed | u32::from(kind == "hi_f16") << DEST;
            let fields = Fields {
                mixed,
                high,
                ..fields
            };
            return self.named("fma_f32", fields).map(Operation::Vector);
        }
        if name.starts_with("dot4") {
            // In the `iu8` form, the bits that would negate say which factors are signed.
            let name = match (name, fields.neg) {
                _ if (fields.high, upper_selects, fields.abs) != (0, 7, 0) => {
                    return Err(unsupported());
                }
                ("dot4_i32_iu8", 3) => "dot4_i32_i8",
                ("dot4_i32_iu8", 0) => "dot4_u32_u8",
                (_, 0) => name,
                _ => return Err(unsupported()),
            };
            return self
                .named(name, Fields { neg: 0, ..fields })
                .map(Operation::Vector);
        }
        let name = match name
            .strip_prefix("pk_")
            .and_then(|name| name.split_once('_'))
        {
            Some((stem @ ("add" | "sub"), ty @ ("i16" | "u16"))) => format!("{stem}_nc_{ty}"),
            Some((stem, rest)) => format!("{stem}_{rest}"),
            None => return Err(unsupported()),
        };
        let mut lower = Fields { abs: 0, ..fields };
        let mut upper = Fields {
            neg: fields.abs,
            high: upper_selects | 1 << DEST,
            ..lower
        };
        if name == "mov_b32" {
            (upper.sources[0], upper.high) = (fields.sources[1], fields.high >> 1 | 1 << DEST);
        }
        if name.ends_with("32") {
            let count = 2 + usize::from(name == "fma_f32");
            for &code in &fields.sources[..count] {
                self.operand(code, Type::U64)?;
            }
            self.write_vgprs(fields.dest, 2)?;
            (lower, upper) = (whole_words(lower), whole_words(upper));
        }
        Ok(Operation::Dual(Box::new([
            self.named(&name, lower)?,
            self.named(&name, upper)?,
        ])))
    }

    pub(super) fn dual(&mut self, word: u32) -> Decoded {
        let second = self.next_word()?;
        let y_name = self.name("v_dual_", self.family.opcodes.vopd, bits(word, 21, 17))?;
        let x_name = self.name("v_dual_", self.family.opcodes.vopd, bits(word, 25, 22))?;
        let x_dest = bits(second, 31, 24);
        let y_dest = bits(second, 23, 17) << 1 | !x_dest & 1;
        let x = Fields::short(x_dest, bits(word, 8, 0), bits(word, 16, 9));
        let y = Fields::short(y_dest, bits(second, 8, 0), bits(second, 16, 9));
        let pair = [self.named(x_name, x)?, self.named(y_name, y)?];
        // RDNA 4 reads the second of two moves through another port.
        let has_own_port = self.generation == Gfx12 && [x_name, y_name] == ["mov_b32"; 2];
        for (slot, (x, y)) in pair[0].sources.iter().beside(&pair[1].sources).enumerate() {
            if let (Operand::Vector(x), Operand::Vector(y)) = (x.operand, y.operand) {
                let banks = if slot == 2 { 2 } else { 4 };
                let conflict = x % banks == y % banks && !has_own_port;
                refuse_if(conflict, "two sources in one register bank")?;
            }
        }
        self.check_scalar_reads(&[&*pair[0].sources, &*pair[1].sources].concat(), 2)?;
        Ok(Operation::Dual(Box::new(pair)))
    }
}

/// Where the elements have 32 bits, the high one is the next register.
fn whole_words(mut fields: Fields) -> Fields {
    const MINUS_ONE: u32 = 193;
    for (index, code) in (0..).beside(&mut fields.sources) {
        *code = match *code {
            code if !bit(fields.high, index) => code,
            code @ (..ZERO | FIRST_VGPR..) => code + 1,
            // An inline constant fills only the low word, and an integer's sign the high one.
            MINUS_ONE..=208 => MINUS_ONE,
            _ => ZERO,
        };
    }
    Fields {
        dest: fields.dest + u32::from(bit(fields.high, DEST)),
        high: 0,
        ..fields
    }
}
