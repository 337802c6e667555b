//! The scalar encodings: SOP1, SOP2, SOPK, SOPC and SOPP.

use super::{Decoded, Decoder, opcodes, refuse_if, unsupported};
use crate::amdgpu::instruction::{
    Condition, Counts, EXEC, ExecUpdate, Lanes, M0, NULL, Operand, Operation, Scalar, VCC,
};
use crate::amdgpu::ops::{self, Type};
use crate::amdgpu::{CODE_BASE, bits};

/// The source field of the constant zero.
const ZERO: u32 = 128;
const MESSAGE_DEALLOCATE_VGPRS: u32 = 3;

impl Decoder<'_> {
    pub(super) fn scalar(&mut self, word: u32) -> Decoded {
        let (dest, a, b) = (bits(word, 22, 16), bits(word, 7, 0), bits(word, 15, 8));
        match bits(word, 29, 23) {
            0x7f => self.program_control(dest, bits(word, 15, 0)),
            0x7e => {
                let name = self.name("s_", opcodes::SOPC, dest)?;
                self.scalar_op(name, NULL.into(), [a, b])
                    .map(Operation::Scalar)
            }
            0x7d => self.one_source(b, dest, a),
            opcode @ 0x60.. => self.with_immediate(opcode - 0x60, dest, word as u16),
            opcode => {
                let name = self.name("s_", opcodes::SOP2, opcode)?;
                self.scalar_op(name, dest, [a, b]).map(Operation::Scalar)
            }
        }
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

    fn one_source(&mut self, opcode: u32, dest: u32, source: u32) -> Decoded {
        let name = self.name("s_", opcodes::SOP1, opcode)?;
        for (suffix, exec) in [
            ("saveexec_b32", ExecUpdate::Save),
            ("wrexec_b32", ExecUpdate::Copy),
        ] {
            if let Some(stem) = name.strip_suffix(suffix) {
                let op = self.scalar_op(&format!("{stem}b32"), dest, [source, EXEC.into()])?;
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
                let link = if name == "setpc_b64" {
                    NULL.into()
                } else {
                    dest
                };
                let target = self.operand(source, Type::U64)?;
                return Ok(Operation::Jump {
                    target,
                    link: self.write_sgprs(link, 2)?,
                });
            }
            "movrels_b32" | "movreld_b32" => {
                self.operand(M0.into(), Type::B32)?;
                return Ok(Operation::Lanes(Lanes::Relative {
                    dest: Operand::Scalar(self.write_sgprs(dest, 1)?),
                    source: self.operand(source, Type::B32)?,
                    index_source: name == "movrels_b32",
                }));
            }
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
        let name = self.name("s_", opcodes::SOPK, opcode)?;
        if let Some(counter) = name.strip_prefix("waitcnt_") {
            refuse_if(register != NULL.into(), "a count in a register")?;
            let count = immediate as u8 & 63;
            return Ok(Operation::Wait(match counter {
                "vscnt" => Counts {
                    stores: count,
                    ..Counts::ANY
                },
                "vmcnt" => Counts {
                    loads: count,
                    ..Counts::ANY
                },
                "lgkmcnt" => Counts {
                    local: count,
                    ..Counts::ANY
                },
                _ => Counts::ANY,
            }));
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
                (self.scalar_op(&name, NULL.into(), [register, ZERO])?, 1)
            }
        };
        op.sources[slot] = Operand::Constant(match name.ends_with("u32") {
            true => immediate.into(),
            false => (immediate as i16 as u32).into(),
        });
        Ok(Operation::Scalar(op))
    }

    fn program_control(&mut self, opcode: u32, immediate: u32) -> Decoded {
        let offset = 4 + 4 * i32::from(immediate as i16);
        let target = self.instruction.address.wrapping_add_signed(offset) as usize;
        let name = self.name("s_", opcodes::SOPP, opcode)?;
        if name.starts_with("cbranch_vcc") {
            self.operand(VCC.into(), Type::Mask)?;
        }
        Ok(match name {
            "nop" | "delay_alu" => Operation::Filler,
            "clause"
            | "waitcnt_depctr"
            | "set_inst_prefetch_distance"
            | "setprio"
            | "wakeup"
            | "icache_inv" => Operation::Nothing,
            "sendmsg" if immediate == MESSAGE_DEALLOCATE_VGPRS => Operation::Nothing,
            "round_mode" if immediate == 0 => Operation::Nothing,
            "denorm_mode" if immediate == 0xf => Operation::Nothing,
            "sleep" => Operation::Sleep,
            "waitcnt" => Operation::Wait(Counts {
                loads: bits(immediate, 15, 10) as u8,
                local: bits(immediate, 9, 4) as u8,
                ..Counts::ANY
            }),
            "wait_idle" => Operation::Wait(Counts {
                loads: 0,
                stores: 0,
                local: 0,
            }),
            "barrier" => Operation::Barrier,
            "endpgm" => Operation::End,
            "trap" | "sethalt" => Operation::Trap,
            "code_end" => return Err("is padding, and must not be reached".to_owned()),
            "branch" => Operation::Branch(Condition::Always, target),
            "cbranch_scc0" => Operation::Branch(Condition::Scc(false), target),
            "cbranch_scc1" => Operation::Branch(Condition::Scc(true), target),
            "cbranch_vccz" => Operation::Branch(Condition::Mask(VCC, false), target),
            "cbranch_vccnz" => Operation::Branch(Condition::Mask(VCC, true), target),
            "cbranch_execz" => Operation::Branch(Condition::Mask(EXEC, false), target),
            "cbranch_execnz" => Operation::Branch(Condition::Mask(EXEC, true), target),
            _ => return Err(unsupported()),
        })
    }
}
