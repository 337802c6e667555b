//! The scalar ALU's encodings: SOP1, SOP2, SOPK and SOPC.

use super::{Decoded, Decoder, LITERAL, NOWHERE, ZERO, refuse_if, unknown, unsupported};
use crate::amdgpu::instruction::{
    Barrier, Counts, ExecUpdate, Lanes, Operand, Operation, Part, Scalar, Source, Vector,
};
use crate::amdgpu::ops::{self, Type, VectorOp};
use crate::amdgpu::registers::EXEC;
use crate::amdgpu::waits::Counter;
use crate::amdgpu::{CODE_BASE, bits};
use isowave_lean::*;

/// The operand code of -1, which names the block's own barrier.
const BLOCK_BARRIER: u32 = 193;

fn is_float(name: &str) -> bool {
    name.contains("_f32") || name.contains("_f16")
}

impl Decoder<'_> {
    pub(super) fn scalar(&mut self, word: u32) -> Decoded {
        let (dest, a, b) = (bits(word, 22, 16), bits(word, 7, 0), bits(word, 15, 8));
        match bits(word, 29, 23) {
            0x7f => self.program_control(dest, bits(word, 15, 0)),
            0x7e => self.comparison(dest, a, b),
            0x7d => self.one_source(b, dest, a),
            opcode @ 0x60.. => self.with_immediate(opcode - 0x60, dest, word as u16),
            opcode => match self.name("s_", self.family.opcodes.sop2, opcode)? {
                name if is_float(name) => self.named_float(name, dest, [a, b]),
                name => self.scalar_op(name, dest, [a, b]).map(Operation::Scalar),
            },
        }
    }

    fn comparison(&mut self, opcode: u32, a: u32, b: u32) -> Decoded {
        let op = match self.name("s_", self.family.opcodes.sopc, opcode)? {
            name if is_float(name) => {
                let op = ops::compare(&name[name.len() - 3..], opcode % 16);
                return self.scalar_float(op.ok_or_else(unknown)?, None, [a, b, ZERO], false);
            }
            name @ "set_gpr_idx_on" => {
                refuse_if(b & !0b1001 != 0, "an index on a second or third source")?;
                self.indexing = b;
                self.scalar_op(name, self.family.m0, [a, ZERO + b])?
            }
            name => self.scalar_op(name, NOWHERE, [a, b])?,
        };
        Ok(Operation::Scalar(op))
    }

    fn scalar_op(&mut self, name: &str, dest: u32, [a, b]: [u32; 2]) -> Decoded<Scalar> {
        let op = ops::scalar(name).ok_or_else(unsupported)?;
        Ok(Scalar {
            run: op.run,
            sources: [
                self.operand(a, op.sources[0])?,
                self.operand(b, op.sources[1])?,
            ],
            dest: self.write_sgprs(dest, 1 + u32::from(op.wide))?,
            wide: op.wide,
            exec: ExecUpdate::None,
        })
    }

    /// These compute what their vector namesakes do.
    pub(super) fn named_float(&mut self, name: &str, dest: u32, [a, b]: [u32; 2]) -> Decoded {
        let (stem, ty) = name.split_once('_').unwrap_or_default();
        let (name, codes) = match stem {
            "fmac" => (format!("fma_{ty}"), [a, b, dest]),
            "fmaak" => (format!("fma_{ty}"), [a, b, LITERAL]),
            "fmamk" => (format!("fma_{ty}"), [a, LITERAL, b]),
            _ => (name.replace("cvt_hi", "cvt"), [a, b, ZERO]),
        };
        let op = ops::vector(&name).ok_or_else(unsupported)?;
        self.scalar_float(op, Some(dest), codes, ty.starts_with("hi_"))
    }

    fn scalar_float(
        &mut self,
        op: VectorOp,
        dest: Option<u32>,
        codes: [u32; 3],
        high: bool,
    ) -> Decoded {
        if !self.chip.scalar_floats {
            return Err(format!("is not one of {}", self.chip.name));
        }
        let part = if high {
            Part::half(true, false)
        } else {
            Part::WHOLE
        };
        let source =
            |(&ty, code)| Decoded::Ok(Source::new(self.operand(code, ty)?, ty, part, false, false));
        let sources = op.sources.iter().beside(codes.each()).map(source);
        let vector = Vector {
            sources: sources.try_collect_vec()?.into(),
            op,
            dest: None,
            flags: None,
            flags_to_exec: false,
            shuffle: None,
            adder: None,
        };
        let dest = dest.map(|dest| self.write_sgprs(dest, 1)).transpose()?;
        Ok(Operation::ScalarFloat(Box::new(vector), dest))
    }

    fn one_source(&mut self, opcode: u32, dest: u32, source: u32) -> Decoded {
        let name = self.name("s_", self.family.opcodes.sop1, opcode)?;
        for &(infix, exec) in &[
            ("saveexec_", ExecUpdate::Save),
            ("wrexec_", ExecUpdate::Copy),
        ] {
            if name.contains(infix) {
                let op = self.scalar_op(&name.replace(infix, ""), dest, [source, EXEC.into()])?;
                let words = 1 + u32::from(op.wide);
                refuse_if(words != self.mask_words(), "a mask of another wave size")?;
                self.write_sgprs(EXEC.into(), words)?;
                return Ok(Operation::Scalar(Scalar { exec, ..op }));
            }
        }
        Ok(Operation::Scalar(match name {
            "cmov_b32" => self.scalar_op("cselect_b32", dest, [source, dest])?,
            "cmov_b64" => self.scalar_op("cselect_b64", dest, [source, dest])?,
            "getpc_b64" => Scalar {
                sources: [self.after(0); 2],
                ..self.scalar_op("mov_b64", dest, [ZERO; 2])?
            },
            "setpc_b64" | "swappc_b64" => {
                let link = if name == "setpc_b64" { NOWHERE } else { dest };
                let target = self.operand(source, Type::U64)?;
                return Ok(Operation::Jump {
                    target,
                    link: self.write_sgprs(link, 2)?,
                });
            }
            "movrels_b32" | "movreld_b32" => {
                self.uniform(self.family.m0)?;
                return Ok(Operation::Lanes(Lanes::Relative {
                    dest: Operand::Scalar(self.write_sgprs(dest, 1)?),
                    source: self.uniform(source)?,
                    index_dest: name == "movreld_b32",
                    index_source: name == "movrels_b32",
                    mask: u32::MAX,
                }));
            }
            "barrier_signal" => {
                refuse_if(source != BLOCK_BARRIER, "a named barrier")?;
                return Ok(Operation::Barrier(Barrier::Signal));
            }
            "sleep_var" => return Ok(Operation::Sleep),
            _ if is_float(name) => return self.named_float(name, dest, [source, ZERO]),
            _ if name.starts_with("bitset") => self.scalar_op(name, dest, [dest, source])?,
            _ => self.scalar_op(name, dest, [source, ZERO])?,
        }))
    }

    /// The device address `words` past this one-word instruction's end.
    fn after(&self, words: i16) -> Operand {
        let address = CODE_BASE + u64::from(self.instruction.address) + 4;
        Operand::Constant(address.wrapping_add_signed(4 * i64::from(words)))
    }

    fn with_immediate(&mut self, opcode: u32, register: u32, immediate: u16) -> Decoded {
        let name = self.name("s_", self.family.opcodes.sopk, opcode)?;
        if let Some(counter) = name.strip_prefix("waitcnt_") {
            refuse_if(Some(register) != self.family.null, "a count in a register")?;
            let counter = match counter {
                "vscnt" => Counter::Store,
                "vmcnt" => Counter::Load,
                "lgkmcnt" => Counter::Local,
                _ => return Ok(Operation::Nothing),
            };
            let counts = Counts::ANY.and(counter, immediate.into(), 63);
            return Ok(Operation::Wait(counts));
        }
        let (mut op, slot) = match name {
            "version" => return Ok(Operation::Nothing),
            "call_b64" => {
                let target = self.after(immediate as i16);
                return Ok(Operation::Jump {
                    target,
                    link: self.write_sgprs(register, 2)?,
                });
            }
            "movk_i32" => (self.scalar_op("mov_b32", register, [ZERO; 2])?, 0),
            "cmovk_i32" => (
                self.scalar_op("cselect_b32", register, [ZERO, register])?,
                0,
            ),
            "addk_i32" => (self.scalar_op("add_i32", register, [register, ZERO])?, 1),
            "mulk_i32" => (self.scalar_op("mul_i32", register, [register, ZERO])?, 1),
            _ => {
                let name = name.replace("cmpk", "cmp");
                (self.scalar_op(&name, NOWHERE, [register, ZERO])?, 1)
            }
        };
        op.sources[slot] = Operand::Constant(match name.ends_with("u32") {
            true => immediate.into(),
            false => (immediate as i16 as u32).into(),
        });
        Ok(Operation::Scalar(op))
    }
}
