//! The vector ALU's encodings VOP1, VOP2, VOPC and VOP3.
//!
//! Each is unpacked into [`Fields`], and the operation's types then say how to read those.

use super::{Decoded, Decoder, FIRST_VGPR, LITERAL, refuse_if, unknown, unsupported};
use crate::amdgpu::family::Generation::Gfx9;
use crate::amdgpu::instruction::{Adder, Dest, Feed, Operand, Operation, Part, Source, Vector};
use crate::amdgpu::ops::{self, Type, VectorOp};
use crate::amdgpu::registers::{EXEC, VCC};
use crate::amdgpu::{bit, bits};
use isowave_lean::*;

/// Where VOP2's opcodes lie among VOP3's; comparisons come first.
const VOP2_BASE: u32 = 256;
/// The index of the destination among the operands.
pub const DEST: u32 = 3;

#[derive(Clone, Copy, Default)]
pub struct Fields {
    pub sources: [u32; 3],
    pub dest: u32,
    pub flags: u32,
    /// A bit for each source.
    pub abs: u32,
    pub neg: u32,
    /// A bit for each 16-bit operand in the high half of its register.
    pub high: u32,
    /// A bit for each f32 operand that is held as an f16.
    pub mixed: u32,
    /// What SDWA selects of each operand.
    pub selected: [Option<Part>; 4],
    pub clamp: bool,
    /// Whether a 16-bit result clears the other half of its register.
    pub clears_half: bool,
    pub short: bool,
}

impl Fields {
    pub fn short(dest: u32, first: u32, second_vgpr: u32) -> Self {
        Self {
            sources: [first, FIRST_VGPR + second_vgpr, VCC.into()],
            dest,
            flags: VCC.into(),
            short: true,
            ..Self::default()
        }
    }

    pub fn long(word: u32, second: u32) -> Self {
        Self {
            sources: [
                bits(second, 8, 0),
                bits(second, 17, 9),
                bits(second, 26, 18),
            ],
            dest: bits(word, 7, 0),
            flags: bits(word, 14, 8),
            abs: bits(word, 10, 8),
            neg: bits(second, 31, 29),
            high: bits(word, 14, 11),
            clamp: bit(word, 15),
            ..Self::default()
        }
    }
}

fn adder(vector: &Vector) -> Option<Adder> {
    let (row, other) = match [vector.sources[0].operand, vector.sources[1].operand] {
        [Operand::Vector(row), other] | [other, Operand::Vector(row)] => (row, other),
        _ => return None,
    };
    let carry_in = match vector.sources.get(2).map(|source| source.operand) {
        Some(Operand::Scalar(register)) => Some(register),
        Some(_) => return None,
        None => None,
    };
    Some(Adder {
        row,
        other,
        carry_in,
        dest: vector.dest?.register,
        carry_out: vector.flags?,
    })
}

impl Decoder<'_> {
    pub(super) fn short_vector(&mut self, word: u32) -> Decoded {
        let fields = Fields::short(bits(word, 24, 17), bits(word, 8, 0), bits(word, 16, 9));
        let opcode = match bits(word, 30, 25) {
            0x3f if bit(word, 16) => return Err(unknown()),
            0x3f => self.family.vop1_base + bits(word, 15, 9),
            0x3e => bits(word, 24, 17),
            opcode => VOP2_BASE + opcode,
        };
        self.vector(opcode, fields)
    }

    pub(super) fn long_vector(&mut self, word: u32) -> Decoded {
        let second = self.next_word()?;
        // The hardware ignores it while denormals are kept.
        refuse_if(bits(second, 28, 27) != 0, "an output modifier")?;
        self.vector(bits(word, 25, 16), Fields::long(word, second))
    }

    fn vector(&mut self, opcode: u32, mut fields: Fields) -> Decoded {
        let is_compare = opcode < VOP2_BASE;
        let shuffle = self.extension(&mut fields, is_compare)?;
        let (opcodes, family) = (&self.family.opcodes, self.family);
        let vector = if is_compare {
            self.compare(opcode, fields)?
        } else {
            let name = match opcode {
                _ if opcode >= family.vop3_base => self.name("v_", opcodes.vop3, opcode)?,
                _ if opcode < family.vop1_base => {
                    self.name("v_", opcodes.vop2, opcode - VOP2_BASE)?
                }
                _ => self.name("v_", opcodes.vop1, opcode - family.vop1_base)?,
            };
            if self.generation == Gfx9 {
                let is_legacy = self.instruction.name[1].contains("legacy");
                fields.clears_half = opcode < family.vop3_base || is_legacy;
                let selects = fields.clears_half && !name.contains("_co_");
                refuse_if(selects && fields.high != 0, "op_sel")?;
            }
            if let Some(operation) = self.moves(name, fields)? {
                refuse_if(shuffle.is_some(), "DPP")?;
                return Ok(operation);
            }
            self.named(name, fields)?
        };
        let wide = vector.sources.iter().any(|source| source.ty.is_wide());
        refuse_if(wide && shuffle.is_some(), "DPP")?;
        Ok(Operation::Vector(match shuffle {
            Some(shuffle) => vector.shuffled(shuffle),
            None => vector,
        }))
    }

    fn compare(&mut self, opcode: u32, mut fields: Fields) -> Decoded<Vector> {
        let floats = ["f16", "f32", "f64"];
        let integers = ["i16", "u16", "i32", "u32", "i64", "u64"];
        let (op, writes_exec) = match (self.generation, opcode as usize) {
            (Gfx9, code @ 16..22) => (ops::class(floats[(code / 2 - 7) % 3]), bit(opcode, 0)),
            (Gfx9, code @ 32..128) => {
                let op = ops::compare(floats[code / 32 - 1], opcode % 16);
                (op, bit(opcode, 4))
            }
            (Gfx9, code @ 160..) => {
                let op = ops::compare(integers[code / 32 * 2 - 10 + code / 8 % 2], opcode % 8);
                (op, bit(opcode, 4))
            }
            (Gfx9, _) => (None, false),
            (_, code) => {
                let op = match code % 128 {
                    code @ 0..48 => ops::compare(floats[code / 16], opcode % 16),
                    48 | 55 | 56 | 63 => None,
                    code @ 48..96 => ops::compare(integers[code / 8 - 6], opcode % 8),
                    code @ 125.. => ops::class(floats[code - 125]),
                    _ => None,
                };
                (op, bit(opcode, 7))
            }
        };
        self.instruction.name = ["v_", if writes_exec { "cmpx" } else { "cmp" }];
        if writes_exec && self.generation != Gfx9 {
            fields.flags = EXEC.into();
        } else if !fields.short {
            fields.flags = fields.dest;
        }
        let vector = self.operands(op.ok_or_else(unknown)?, fields)?;
        self.check_scalar_reads(&vector.sources, self.family.scalar_reads)?;
        Ok(Vector {
            flags_to_exec: writes_exec && self.generation == Gfx9,
            ..vector
        })
    }

    pub(super) fn named(&mut self, name: &str, mut fields: Fields) -> Decoded<Vector> {
        let [first, second, _] = fields.sources;
        let is_plain_sum = name.starts_with("add_co_") && !fields.clamp;
        let (stem, ty) = name.split_once('_').unwrap_or_default();
        match stem {
            "fmac" | "dot4c" => {
                fields.sources[2] = FIRST_VGPR + fields.dest;
                fields.high = fields.high & !4 | u32::from(bit(fields.high, DEST)) << 2;
            }
            "fmamk" if fields.short => fields.sources = [first, LITERAL, second],
            "fmaak" if fields.short => fields.sources[2] = LITERAL,
            "fmamk" | "fmaak" => return Err(unknown()),
            "mbcnt" => fields.sources[2] = super::ZERO,
            _ => {}
        }
        let op = match stem {
            "fmac" | "fmamk" | "fmaak" => ops::vector(&format!("fma_{ty}")),
            _ => ops::vector(name),
        };
        let mut op = op.ok_or_else(unsupported)?;
        if fields.clamp && !op.result.is_some_and(Type::is_float) {
            op = ops::saturating(name).ok_or("has a clamp, which is not supported")?;
            fields.clamp = false;
        }
        if op.has_flag && !fields.short {
            // These bits hold the scalar destination.
            (fields.abs, fields.high) = (0, 0);
        }
        let mut vector = self.operands(op, fields)?;
        if stem == "mbcnt" {
            let below = Operand::LanesBelow(ty.starts_with("hi").into());
            vector.sources[2] = Source::new(below, Type::B32, Part::WHOLE, false, false);
        }
        if let Some(count) = vector.sources.get(usize::from(!stem.ends_with("rev")))
            && let Feed::Constant(count) = count.feed
            && let Some(op) = ops::shift_by(name, count)
        {
            vector.op = op;
        }
        if is_plain_sum && self.family.halves == 1 {
            vector.adder = adder(&vector);
        }
        let wide_shift = name.ends_with("rev_b64") || name == "ashrrev_i64";
        let limit = self.family.scalar_reads;
        self.check_scalar_reads(&vector.sources, if wide_shift { 1 } else { limit })?;
        Ok(vector)
    }

    /// A vector instruction can read only so many scalar values.
    pub(super) fn check_scalar_reads(&self, sources: &[Source], limit: usize) -> Decoded<()> {
        let register = |source: &Source| match source.operand {
            Operand::Scalar(register) | Operand::ScalarPair(register) => Some(1u128 << register),
            _ => None,
        };
        let registers = sources
            .iter()
            .map_some(register)
            .gather(0, |all, one| all | one);
        let count = registers.count_ones() as usize + usize::from(self.literal.is_some());
        refuse_if(count > limit, "too many scalar operands")
    }

    /// The type of operand `index` as it is held, its register, and the part of that.
    fn place(
        &self,
        fields: &Fields,
        index: u32,
        code: u32,
        ty: Type,
    ) -> Decoded<(Type, u32, Part)> {
        let ty = if bit(fields.mixed, index) {
            Type::Mixed
        } else {
            ty
        };
        let high = bit(fields.high, index);
        refuse_if(high && !ty.is_half(), "op_sel on a whole register")?;
        let keep = !fields.clears_half;
        // In RDNA's 32-bit encodings, the top bit of a 16-bit operand's register picks the half.
        let picks_half = fields.short && code >= FIRST_VGPR && self.generation != Gfx9;
        let selected = fields.selected[index as usize].filter(|_| ty != Type::Mask);
        refuse_if(selected.is_some() && ty.is_wide(), "SDWA")?;
        Ok(match selected {
            Some(part) => (ty, code, part),
            None if !ty.is_half() => (ty, code, Part::WHOLE),
            None if picks_half => (ty, code & !128, Part::half(bit(code, 7), keep)),
            None => (ty, code, Part::half(high, keep)),
        })
    }

    fn source(&mut self, fields: &Fields, index: u32, ty: Type) -> Decoded<Source> {
        let (ty, code, part) = match fields.sources.get(index as usize) {
            Some(&code) => self.place(fields, index, code, ty)?,
            // The only fourth source is the VCC of `v_div_fmas`.
            None => (ty, VCC.into(), Part::WHOLE),
        };
        let (abs, neg) = (bit(fields.abs, index), bit(fields.neg, index));
        refuse_if(
            (abs || neg) && !ty.is_float(),
            "a sign modifier on an integer",
        )?;
        Ok(Source::new(self.operand(code, ty)?, ty, part, abs, neg))
    }

    fn operands(&mut self, op: VectorOp, fields: Fields) -> Decoded<Vector> {
        let sources = (0..).beside(op.sources);
        let sources = sources
            .try_map_vec(|(index, &ty)| self.source(&fields, index, ty))?
            .into();
        let dest = op.result.map(|ty| {
            let (ty, code, part) = self.place(&fields, DEST, FIRST_VGPR + fields.dest, ty)?;
            Decoded::Ok(Dest {
                register: self.write_vgprs(code - FIRST_VGPR, 1 + u32::from(ty.is_wide()))?,
                ty,
                part,
                clamp: fields.clamp,
            })
        });
        let dest = dest.transpose()?;
        let words = self.mask_words();
        let flags = op.has_flag.then(|| self.write_sgprs(fields.flags, words));
        Ok(Vector {
            op,
            sources,
            dest,
            flags: flags.transpose()?,
            flags_to_exec: false,
            shuffle: None,
            adder: None,
        })
    }
}
