//! The decoder of RDNA 3 in wave32.
//!
//! It records every register that an instruction names, for the checks on waits and on the
//! register count. What it does not know, it turns into [`Operation::Invalid`].

mod image;
mod memory;
mod opcodes;
mod scalar;
mod shuffle;
mod vector;

use super::instruction::{EXEC, Instruction, M0, NULL, Operand, Operation, RegisterSet, VCC};
use super::ops::{F16, Float, Type};
use super::{PRIVATE_APERTURE, SHARED_APERTURE, bits};

/// The error is the reason for a refusal.
type Decoded<T = Operation> = Result<T, String>;

const LITERAL: u32 = 255;
const FIRST_VGPR: u32 = 256;

pub fn decode(words: &[u32], address: u32) -> (Instruction, usize) {
    let mut decoder = Decoder {
        words,
        taken: 1,
        literal: None,
        instruction: Instruction::new(Operation::Nothing, address),
    };
    let word = words[0];
    let operation = match bits(word, 31, 26) {
        0b00_0000..=0b01_1111 => decoder.short_vector(word),
        0b10_0000..=0b10_1111 => decoder.scalar(word),
        0b11_0010 => decoder.dual(word),
        0b11_0011 if bits(word, 25, 24) == 0 => decoder.packed(word),
        0b11_0101 => decoder.long_vector(word),
        0b11_0110 => decoder.local(word),
        0b11_0111 => decoder.flat(word),
        0b11_1000 => decoder.buffer(word),
        0b11_1100 => decoder.image(word),
        0b11_1101 => decoder.scalar_memory(word),
        _ => Err(unknown()),
    };
    let mut instruction = decoder.instruction;
    instruction.operation = operation.unwrap_or_else(|reason| {
        instruction.uses = RegisterSet::default();
        Operation::Invalid(format!("instruction {word:#010x} {reason}").into())
    });
    (instruction, decoder.taken)
}

struct Decoder<'a> {
    words: &'a [u32],
    taken: usize,
    literal: Option<u32>,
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
    fn next_word(&mut self) -> Decoded<u32> {
        let word = *self.words.get(self.taken).ok_or("is cut short")?;
        self.taken += 1;
        Ok(word)
    }

    fn name(
        &mut self,
        prefix: &'static str,
        table: opcodes::Table,
        opcode: u32,
    ) -> Decoded<&'static str> {
        let name = opcodes::name(table, opcode).ok_or_else(unknown)?;
        self.instruction.name = [prefix, name];
        Ok(name)
    }

    fn note(&mut self, registers: RegisterSet, read: bool) {
        self.instruction.uses |= registers;
        if read {
            self.instruction.reads |= registers;
        } else {
            self.instruction.writes |= registers;
        }
    }

    fn vgprs(&mut self, first: u32, count: u32, read: bool) -> Decoded<u8> {
        refuse_if(first + count > 256, "a register past v255")?;
        self.note(RegisterSet::vectors(first as usize, count as usize), read);
        Ok(first as u8)
    }

    fn read_vgprs(&mut self, first: u32, count: u32) -> Decoded<u8> {
        self.vgprs(first, count, true)
    }

    fn write_vgprs(&mut self, first: u32, count: u32) -> Decoded<u8> {
        self.vgprs(first, count, false)
    }

    fn sgprs(&mut self, first: u32, count: u32, read: bool) -> Decoded<u8> {
        if first == NULL.into() {
            return Ok(NULL);
        }
        let special = first >= M0.into() && first + count <= u32::from(EXEC) + 2;
        refuse_if(
            first + count > u32::from(VCC) + 2 && !special,
            "a trap register",
        )?;
        refuse_if(
            !first.is_multiple_of(count.min(4)),
            "a misaligned scalar register",
        )?;
        self.note(RegisterSet::scalars(first as usize, count as usize), read);
        Ok(first as u8)
    }

    fn write_sgprs(&mut self, first: u32, count: u32) -> Decoded<u8> {
        self.sgprs(first, count, false)
    }

    /// Decodes a nine-bit source field for an operand of type `ty`.
    fn operand(&mut self, code: u32, ty: Type) -> Decoded<Operand> {
        const FLOATS: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, INVERSE_TAU];
        // One unit below the nearest f64.
        const INVERSE_TAU: f64 = f64::from_bits(0x3fc4_5f30_6dc9_c882);
        let wide = ty.is_wide();
        let value = match code {
            FIRST_VGPR.. => {
                refuse_if(ty == Type::Mask, "a lane mask in a vector register")?;
                let first = self.read_vgprs(code - FIRST_VGPR, 1 + u32::from(wide))?;
                return Ok(Operand::Vector(first));
            }
            _ if code == NULL.into() => 0,
            0..128 if wide => return self.sgprs(code, 2, true).map(Operand::ScalarPair),
            0..128 => return self.sgprs(code, 1, true).map(Operand::Scalar),
            128..=192 => u64::from(code - 128),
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
                    None => self.next_word()?,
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
}
