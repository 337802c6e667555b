//! The vector ALU's encodings: VOP1, VOP2, VOPC, VOP3, VOP3P and VOPD, with DPP.
//!
//! Each is unpacked into [`Fields`], and the operation's types then say how to read those.

use super::{
    Decoded, Decoder, FIRST_VGPR, LITERAL, opcodes, refuse_if, shuffle, unknown, unsupported,
};
use crate::amdgpu::instruction::{
    Dest, EXEC, Lanes, M0, Operand, Operation, Part, Pattern, Shuffle, Source, VCC, Vector,
};
use crate::amdgpu::ops::{self, Type, VectorOp};
use crate::amdgpu::{bit, bits};

const DPP8: u32 = 233;
const DPP8_FETCH_INACTIVE: u32 = 234;
const DPP16: u32 = 250;
/// Where the short encodings' opcodes lie among VOP3's; comparisons come first.
const VOP2_BASE: u32 = 256;
const VOP1_BASE: u32 = 384;
const VOP3_BASE: u32 = 512;
/// The bit of `Fields::high` that belongs to the destination.
const DEST: u32 = 3;

#[derive(Clone, Copy, Default)]
struct Fields {
    sources: [u32; 3],
    dest: u32,
    flags: u32,
    /// A bit for each source.
    abs: u32,
    neg: u32,
    /// A bit for each 16-bit operand in the high half of its register.
    high: u32,
    /// A bit for each f32 operand that is held as an f16.
    mixed: u32,
    clamp: bool,
    /// In the 32-bit encodings, the top bit of a 16-bit operand's register picks the half.
    short: bool,
}

impl Fields {
    fn short(dest: u32, first: u32, second_vgpr: u32) -> Self {
        Self {
            sources: [first, FIRST_VGPR + second_vgpr, VCC.into()],
            dest,
            flags: VCC.into(),
            short: true,
            ..Self::default()
        }
    }

    fn long(word: u32, second: u32) -> Self {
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

    /// The register and the part of it that operand `index` names.
    fn place(&self, index: u32, code: u32, ty: Type) -> (u32, Part) {
        match ty.is_half() {
            true if self.short && code >= FIRST_VGPR => (code & !128, Part::half(bit(code, 7))),
            true => (code, Part::half(bit(self.high, index))),
            false => (code, Part::Whole),
        }
    }
}

impl Decoder<'_> {
    pub(super) fn short_vector(&mut self, word: u32) -> Decoded {
        let fields = Fields::short(bits(word, 24, 17), bits(word, 8, 0), bits(word, 16, 9));
        let opcode = match bits(word, 30, 25) {
            0x3f if bit(word, 16) => return Err(unknown()),
            0x3f => VOP1_BASE + bits(word, 15, 9),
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
        let shuffle = self.dpp(&mut fields)?.map(Box::new);
        let name = match opcode {
            ..VOP2_BASE => {
                let compare = self.compare(opcode, fields)?;
                return Ok(Operation::Vector(Vector { shuffle, ..compare }));
            }
            VOP2_BASE..VOP1_BASE => self.name("v_", opcodes::VOP2, opcode - VOP2_BASE)?,
            VOP1_BASE..VOP3_BASE => self.name("v_", opcodes::VOP1, opcode - VOP1_BASE)?,
            VOP3_BASE.. => self.name("v_", opcodes::VOP3, opcode)?,
        };
        if let Some(operation) = self.moves(name, fields)? {
            refuse_if(shuffle.is_some(), "DPP")?;
            return Ok(operation);
        }
        let vector = self.named(name, fields)?;
        let wide = vector.sources.iter().any(|source| source.ty.is_wide());
        refuse_if(wide && shuffle.is_some(), "DPP")?;
        Ok(Operation::Vector(Vector { shuffle, ..vector }))
    }

    fn dpp(&mut self, fields: &mut Fields) -> Decoded<Option<Shuffle>> {
        let kind = fields.sources[0];
        if !matches!(kind, DPP8 | DPP8_FETCH_INACTIVE | DPP16) {
            return Ok(None);
        }
        let word = self.next_word()?;
        fields.sources[0] = FIRST_VGPR + bits(word, 7, 0);
        if kind != DPP16 {
            return Ok(Some(shuffle::dpp8(word, kind == DPP8_FETCH_INACTIVE)));
        }
        if fields.short {
            fields.neg = bits(word, 20, 20) | bits(word, 22, 22) << 1;
            fields.abs = bits(word, 21, 21) | bits(word, 23, 23) << 1;
        }
        shuffle::dpp16(word).map(Some)
    }

    fn compare(&mut self, opcode: u32, mut fields: Fields) -> Decoded<Vector> {
        let writes_exec = bit(opcode, 7);
        self.instruction.name = ["v_", if writes_exec { "cmpx" } else { "cmp" }];
        let floats = ["f16", "f32", "f64"];
        let integers = ["i16", "u16", "i32", "u32", "i64", "u64"];
        let op = match opcode as usize % 128 {
            code @ 0..48 => ops::compare(floats[code / 16], opcode % 16),
            48 | 55 | 56 | 63 => None,
            code @ 48..96 => ops::compare(integers[code / 8 - 6], opcode % 8),
            code @ 125.. => ops::class(floats[code - 125]),
            _ => None,
        };
        if writes_exec {
            fields.flags = EXEC.into();
        } else if !fields.short {
            fields.flags = fields.dest;
        }
        self.operands(op.ok_or_else(unknown)?, fields)
    }

    /// The instructions that are not a function of each lane's own values.
    fn moves(&mut self, name: &str, fields: Fields) -> Decoded<Option<Operation>> {
        let [first, second, third] = fields.sources;
        let vgpr = |code: u32| code.checked_sub(FIRST_VGPR).ok_or("needs a vector source");
        Ok(Some(match name {
            "nop" => Operation::Nothing,
            "readfirstlane_b32" | "readlane_b32" => Operation::Lanes(Lanes::Read {
                dest: self.write_sgprs(fields.dest, 1)?,
                source: self.read_vgprs(vgpr(first)?, 1)?,
                lane: (name == "readlane_b32")
                    .then(|| self.uniform(second))
                    .transpose()?,
            }),
            "writelane_b32" => Operation::Lanes(Lanes::Write {
                dest: self.write_vgprs(fields.dest, 1)?,
                value: self.uniform(first)?,
                lane: self.uniform(second)?,
            }),
            "movrels_b32" | "movreld_b32" => {
                self.uniform(M0.into())?;
                Operation::Lanes(Lanes::Relative {
                    dest: Operand::Vector(self.write_vgprs(fields.dest, 1)?),
                    source: self.operand(first, Type::B32)?,
                    index_source: name == "movrels_b32",
                })
            }
            "swap_b32" | "swap_b16" => {
                let name = name.replace("swap", "mov");
                let back = Fields::short(vgpr(first)?, FIRST_VGPR + fields.dest, 0);
                Operation::Dual(Box::new([
                    self.named(&name, fields)?,
                    self.named(&name, back)?,
                ]))
            }
            "permlane16_b32" | "permlanex16_b32" => {
                vgpr(first)?;
                let shuffle = Shuffle {
                    pattern: Pattern::Rows {
                        selectors: [self.uniform(second)?, self.uniform(third)?],
                        cross: name == "permlanex16_b32",
                    },
                    fetch_inactive: bit(fields.high, 0),
                    zero_missing: bit(fields.high, 1),
                    written_lanes: u32::MAX,
                };
                let copy = self.named("mov_b32", Fields { high: 0, ..fields })?;
                Operation::Vector(Vector {
                    shuffle: Some(Box::new(shuffle)),
                    ..copy
                })
            }
            _ => return Ok(None),
        }))
    }

    fn uniform(&mut self, code: u32) -> Decoded<Operand> {
        refuse_if(code >= FIRST_VGPR, "a vector register for a scalar")?;
        self.operand(code, Type::B32)
    }

    fn named(&mut self, name: &str, mut fields: Fields) -> Decoded<Vector> {
        let [first, second, _] = fields.sources;
        let (stem, ty) = name.split_once('_').unwrap_or_default();
        match stem {
            "fmac" => {
                fields.sources[2] = FIRST_VGPR + fields.dest;
                fields.high = fields.high & !4 | u32::from(bit(fields.high, DEST)) << 2;
            }
            "fmamk" if fields.short => fields.sources = [first, LITERAL, second],
            "fmaak" if fields.short => fields.sources[2] = LITERAL,
            "fmamk" | "fmaak" => return Err(unknown()),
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
        let vector = self.operands(op, fields)?;
        let wide_shift = name.ends_with("rev_b64") || name == "ashrrev_i64";
        self.check_scalar_reads(&vector.sources, if wide_shift { 1 } else { 2 })?;
        Ok(vector)
    }

    /// A vector instruction can read only so many scalar values.
    fn check_scalar_reads(&self, sources: &[Source], limit: usize) -> Decoded<()> {
        let register = |source: &Source| match source.operand {
            Operand::Scalar(register) | Operand::ScalarPair(register) => Some(1u128 << register),
            _ => None,
        };
        let registers = sources
            .iter()
            .filter_map(register)
            .fold(0, |all, one| all | one);
        let count = registers.count_ones() as usize + usize::from(self.literal.is_some());
        refuse_if(count > limit, "too many scalar operands")
    }

    fn operands(&mut self, op: VectorOp, fields: Fields) -> Decoded<Vector> {
        let held_as = |index, ty| {
            if bit(fields.mixed, index) {
                Type::Mixed
            } else {
                ty
            }
        };
        let mut sources = Vec::new();
        for (index, &ty) in (0..).zip(op.sources) {
            let ty = held_as(index, ty);
            // The only fourth source is the VCC of `v_div_fmas`.
            let code = fields.sources.get(index as usize).copied();
            let (code, part) = fields.place(index, code.unwrap_or(VCC.into()), ty);
            let (abs, neg) = (bit(fields.abs, index), bit(fields.neg, index));
            refuse_if(
                (abs || neg) && !ty.is_float(),
                "a sign modifier on an integer",
            )?;
            refuse_if(
                bit(fields.high, index) && !ty.is_half(),
                "op_sel on a whole register",
            )?;
            let operand = self.operand(code, ty)?;
            sources.push(Source {
                operand,
                ty,
                part,
                abs,
                neg,
            });
        }
        let dest = op.result.map(|ty| {
            let ty = held_as(DEST, ty);
            refuse_if(
                bit(fields.high, DEST) && !ty.is_half(),
                "op_sel on a whole register",
            )?;
            let (code, part) = fields.place(DEST, FIRST_VGPR + fields.dest, ty);
            let register = self.write_vgprs(code - FIRST_VGPR, 1 + u32::from(ty.is_wide()))?;
            Decoded::Ok(Dest {
                register,
                ty,
                part,
                clamp: fields.clamp,
            })
        });
        let dest = dest.transpose()?;
        let flags = op.has_flag.then(|| self.write_sgprs(fields.flags, 1));
        Ok(Vector {
            op,
            sources: sources.into(),
            dest,
            flags: flags.transpose()?,
            shuffle: None,
        })
    }

    pub(super) fn packed(&mut self, word: u32) -> Decoded {
        let second = self.next_word()?;
        let name = self.name("v_", opcodes::VOP3P, bits(word, 22, 16))?;
        let fields = Fields {
            high: bits(word, 13, 11),
            ..Fields::long(word, second)
        };
        let upper_selects = bits(second, 28, 27) | bits(word, 14, 14) << 2;
        if let Some(kind) = name.strip_prefix("fma_mix") {
            let mixed = upper_selects | u32::from(kind != "_f32") << DEST;
            let high = fields.high & mixed | u32::from(kind == "hi_f16") << DEST;
            return self
                .named(
                    "fma_f32",
                    Fields {
                        mixed,
                        high,
                        ..fields
                    },
                )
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
        let lower = Fields { abs: 0, ..fields };
        let upper = Fields {
            neg: fields.abs,
            high: upper_selects | 1 << DEST,
            ..lower
        };
        Ok(Operation::Dual(Box::new([
            self.named(&name, lower)?,
            self.named(&name, upper)?,
        ])))
    }

    pub(super) fn dual(&mut self, word: u32) -> Decoded {
        let second = self.next_word()?;
        let y_name = self.name("v_dual_", opcodes::VOPD, bits(word, 21, 17))?;
        let x_name = self.name("v_dual_", opcodes::VOPD, bits(word, 25, 22))?;
        let x_dest = bits(second, 31, 24);
        let y_dest = bits(second, 23, 17) << 1 | !x_dest & 1;
        let x = Fields::short(x_dest, bits(word, 8, 0), bits(word, 16, 9));
        let y = Fields::short(y_dest, bits(second, 8, 0), bits(second, 16, 9));
        let pair = [self.named(x_name, x)?, self.named(y_name, y)?];
        for (slot, (x, y)) in pair[0].sources.iter().zip(&pair[1].sources).enumerate() {
            if let (Operand::Vector(x), Operand::Vector(y)) = (x.operand, y.operand) {
                let banks = if slot == 2 { 2 } else { 4 };
                refuse_if(x % banks == y % banks, "two sources in one register bank")?;
            }
        }
        self.check_scalar_reads(&[&*pair[0].sources, &*pair[1].sources].concat(), 2)?;
        Ok(Operation::Dual(Box::new(pair)))
    }
}
