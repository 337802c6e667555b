//! The decoder of all three families.
//!
//! It records every register that an instruction names, for the checks on waits and on the
//! register count. What it does not know, it turns into [`Operation::Invalid`].

mod buffer;
mod control;
mod extension;
mod image;
mod matrix;
mod memory;
mod moves;
mod paired;
mod scalar;
mod vector;

use super::family::Generation::{self, *};
use super::family::{Chip, Family};
use super::instruction::{Instruction, Operand, Operation};
use super::opcodes::{self, Table};
use super::ops::{F16, Float, Type};
use super::registers::{EXEC, FIRST_AGPR, M0, NULL, RegisterSet, TTMP, VCC, Vgpr};
use super::{PRIVATE_APERTURE, SHARED_APERTURE, bits};

/// The error is the reason for a refusal.
type Decoded<T = Operation> = Result<T, String>;

/// Operand codes.
const ZERO: u32 = 128;
const LITERAL: u32 = 255;
const FIRST_VGPR: u32 = 256;
/// Stands for a destination that the instruction does not have.
const NOWHERE: u32 = u32::MAX;

pub fn decode(words: &[u32], address: u32, chip: &'static Chip) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    let (mut at, mut indexing) = (0, 0);
    while at < words.len() {
        let mut decoder = Decoder {
            chip,
            family: chip.family,
            generation: chip.family.generation,
            words: &words[at..],
            taken: 1,
            literal: None,
            indexing,
            instruction: Instruction::new(Operation::Nothing, address + 4 * at as u32),
        };
        let word = words[at];
        let operation = decoder.any(word).unwrap_or_else(|reason| {
            Operation::Invalid(format!("instruction {word:#010x} {reason}").into())
        });
        (at, indexing) = (at + decoder.taken, decoder.indexing);
        let instruction = decoder.instruction;
        instructions.push(Instruction {
            operation,
            uses: instruction.registers().sketch(),
            fills: instruction.writes.sketch(),
            ..instruction
        });
    }
    instructions
}

struct Decoder<'a> {
    chip: &'static Chip,
    family: &'static Family,
    generation: Generation,
    words: &'a [u32],
    taken: usize,
    literal: Option<u32>,
    /// The operands that an earlier `s_set_gpr_idx_on` has made relative to M0.
    indexing: u32,
    instruction: Instruction,
}

fn unknown() -> String {
    "is unknown".to_owned()
}

fn unsupported() -> String {
    "is not supported".to_owned()
}

fn refuse_if(condition: bool, what: &str) -> Decoded<()> {
    match condition {
        true => Err(format!("has {what}, which is not supported")),
        false => Ok(()),
    }
}

impl Decoder<'_> {
    fn any(&mut self, word: u32) -> Decoded {
        let operation = match (self.generation, bits(word, 31, 26)) {
            (_, 0b00_0000..=0b01_1111) => self.short_vector(word),
            (_, 0b10_0000..=0b10_1111) => self.scalar(word),
            (_, 0b11_0110) => self.local(word),
            (Gfx9, 0b11_0000) | (Gfx11 | Gfx12, 0b11_1101) => self.scalar_memory(word),
            (Gfx9, 0b11_0100) if bits(word, 25, 23) == 7 => self.packed(word),
            (Gfx11 | Gfx12, 0b11_0011) if bits(word, 25, 24) == 0 => self.packed(word),
            (Gfx9, 0b11_0100) | (Gfx11 | Gfx12, 0b11_0101) => self.long_vector(word),
            (Gfx11 | Gfx12, 0b11_0010) => self.dual(word),
            (Gfx9 | Gfx11, 0b11_0111) | (Gfx12, 0b11_1011) => self.flat(word),
            (Gfx9 | Gfx11, 0b11_1000 | 0b11_1010) | (Gfx12, 0b11_0001) => self.buffer(word),
            (Gfx11, 0b11_1100) | (Gfx12, 0b11_0100 | 0b11_1001) => self.image(word),
            _ => Err(unknown()),
        }?;
        // The mode is followed through the text, which is right only in a straight run of moves.
        let unmodelled = matches!(
            operation,
            Operation::Vector(_)
                | Operation::Dual(_)
                | Operation::Branch(..)
                | Operation::Jump { .. }
        );
        refuse_if(self.indexing != 0 && unmodelled, "indexed registers")?;
        Ok(operation)
    }

    fn next_word(&mut self) -> Decoded<u32> {
        let word = *self.words.get(self.taken).ok_or("is cut short")?;
        self.taken += 1;
        Ok(word)
    }

    /// Notes the mnemonic, and returns RDNA 3's name for what it does.
    fn name(&mut self, prefix: &'static str, table: Table, opcode: u32) -> Decoded<&'static str> {
        let (mnemonic, name) = opcodes::names(table, opcode).ok_or_else(unknown)?;
        self.instruction.name = [prefix, mnemonic];
        Ok(name)
    }

    fn note(&mut self, registers: RegisterSet, read: bool) {
        if read {
            self.instruction.reads |= registers;
        } else {
            self.instruction.writes |= registers;
        }
    }

    fn vgprs(&mut self, first: u32, count: u32, read: bool) -> Decoded<Vgpr> {
        let limit = u32::from(FIRST_AGPR);
        let is_past = first % limit + count > limit || first >= limit && self.generation != Gfx9;
        refuse_if(is_past, "a register past v255")?;
        refuse_if(
            self.generation == Gfx9 && count > 1 && first % 2 == 1,
            "a misaligned vector register",
        )?;
        self.note(RegisterSet::vectors(first as usize, count as usize), read);
        Ok(first as Vgpr)
    }

    fn read_vgprs(&mut self, first: u32, count: u32) -> Decoded<Vgpr> {
        self.vgprs(first, count, true)
    }

    fn write_vgprs(&mut self, first: u32, count: u32) -> Decoded<Vgpr> {
        self.vgprs(first, count, false)
    }

    fn sgprs(&mut self, code: u32, count: u32, read: bool) -> Decoded<u8> {
        if code == NOWHERE || Some(code) == self.family.null {
            return Ok(NULL);
        }
        let within = |first: u8, end: u8| code >= first.into() && code + count <= end.into();
        let holds_block_index = read && self.generation == Gfx12 && within(TTMP + 7, TTMP + 10);
        let first = match code {
            _ if code == self.family.m0 && count == 1 => M0,
            _ if code + count <= self.family.sgprs || holds_block_index => code as u8,
            _ if within(VCC, VCC + 2) || within(EXEC, EXEC + 2) => code as u8,
            _ => return Err("has a trap or reserved register, which is not supported".to_owned()),
        };
        refuse_if(
            !u32::from(first).is_multiple_of(count.next_power_of_two().min(4)),
            "a misaligned scalar register",
        )?;
        self.note(RegisterSet::scalars(first.into(), count as usize), read);
        Ok(first)
    }

    fn write_sgprs(&mut self, code: u32, count: u32) -> Decoded<u8> {
        self.sgprs(code, count, false)
    }

    /// The first register of a descriptor or an address, which is among the numbered ones or VCC.
    fn scalar_tuple(&mut self, code: u32, count: u32) -> Decoded<u8> {
        refuse_if(code > VCC.into(), "a special register for an address")?;
        self.sgprs(code, count, true)
    }

    /// The scalar registers that a lane mask takes.
    fn mask_words(&self) -> u32 {
        self.family.halves as u32
    }

    /// Decodes a nine-bit source field for an operand of type `ty`.
    fn operand(&mut self, code: u32, ty: Type) -> Decoded<Operand> {
        const FLOATS: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, INVERSE_TAU];
        // One unit below the nearest f64.
        const INVERSE_TAU: f64 = f64::from_bits(0x3fc4_5f30_6dc9_c882);
        let wide = ty.is_wide() || ty == Type::Mask && self.mask_words() == 2;
        let value = match code {
            FIRST_VGPR.. => {
                refuse_if(ty == Type::Mask, "a lane mask in a vector register")?;
                let first = self.read_vgprs(code - FIRST_VGPR, 1 + u32::from(wide))?;
                return Ok(Operand::Vector(first));
            }
            _ if Some(code) == self.family.null => 0,
            0..ZERO if wide => return self.sgprs(code, 2, true).map(Operand::ScalarPair),
            0..ZERO => return self.sgprs(code, 1, true).map(Operand::Scalar),
            ZERO..=192 => u64::from(code - ZERO),
            193..=208 => u64::from(code - 192).wrapping_neg(),
            235 => SHARED_APERTURE,
            236 => SHARED_APERTURE + u64::from(u32::MAX),
            237 => PRIVATE_APERTURE,
            238 => PRIVATE_APERTURE + u64::from(u32::MAX),
            240..=248 => match FLOATS[code as usize - 240] {
                value if wide => value.to_bits(),
                value if matches!(ty, Type::F16 | Type::Mixed) => F16::narrow(value).0.into(),
                value => (value as f32).to_bits().into(),
            },
            253 => return Ok(Operand::Scc),
            LITERAL => {
                let literal = match self.literal {
                    Some(literal) => literal,
                    None => {
                        let is_long = self.generation == Gfx9 && self.taken > 1;
                        refuse_if(is_long, "a literal after a second word")?;
                        self.next_word()?
                    }
                };
                self.literal = Some(literal);
                match ty {
                    Type::F64 => u64::from(literal) << 32,
                    Type::I64 => literal as i32 as u64,
                    _ => literal.into(),
                }
            }
            _ => return Err(format!("has the unknown operand {code}")),
        };
        Ok(Operand::Constant(if wide {
            value
        } else {
            value & 0xffff_ffff
        }))
    }

    fn uniform(&mut self, code: u32) -> Decoded<Operand> {
        refuse_if(code >= FIRST_VGPR, "a vector register for a scalar")?;
        self.operand(code, Type::B32)
    }
}
