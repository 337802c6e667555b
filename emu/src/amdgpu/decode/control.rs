//! The SOPP encoding: branches, waits and barriers.

use super::{Decoded, Decoder, refuse_if, unsupported};
use crate::amdgpu::bits;
use crate::amdgpu::family::Generation::*;
use crate::amdgpu::instruction::{Barrier, Condition, Counts, Operation};
use crate::amdgpu::ops::Type;
use crate::amdgpu::registers::{EXEC, VCC};
use crate::amdgpu::waits::Counter::{self, *};

const MESSAGE_DEALLOCATE_VGPRS: u32 = 3;

impl Decoder<'_> {
    pub(super) fn program_control(&mut self, opcode: u32, immediate: u32) -> Decoded {
        let offset = 4 + 4 * i32::from(immediate as i16);
        let target = self.instruction.address.wrapping_add_signed(offset) as usize;
        let name = self.name("s_", self.family.opcodes.sopp, opcode)?;
        if let Some(counts) = self.counts(name, immediate) {
            return Ok(Operation::Wait(counts));
        }
        if name.starts_with("cbranch_vcc") {
            self.operand(VCC.into(), Type::Mask)?;
        }
        Ok(match name {
            "nop" => Operation::Filler(1 + immediate as u8 % 16),
            "delay_alu" => Operation::Filler(0),
            "clause"
            | "waitcnt_depctr"
            | "wait_expcnt"
            | "wait_bvhcnt"
            | "set_inst_prefetch_distance"
            | "setprio"
            | "wakeup"
            | "icache_inv" => Operation::Nothing,
            "sendmsg" if immediate == MESSAGE_DEALLOCATE_VGPRS && self.generation != Gfx9 => {
                Operation::Nothing
            }
            "round_mode" if immediate == 0 => Operation::Nothing,
            "denorm_mode" if immediate == 0xf => Operation::Nothing,
            "set_gpr_idx_off" => {
                self.indexing = 0;
                Operation::Nothing
            }
            "sleep" => Operation::Sleep,
            "barrier" => Operation::Barrier(Barrier::Both),
            "barrier_wait" => {
                refuse_if(immediate != 0xffff, "a named barrier")?;
                Operation::Barrier(Barrier::Wait)
            }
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

    fn counts(&self, name: &str, field: u32) -> Option<Counts> {
        let any = Counts::ANY;
        Some(match (name, self.generation) {
            ("waitcnt", Gfx9) => {
                let loads = bits(field, 15, 14) << 4 | bits(field, 3, 0);
                any.and(Load, loads, 63).and(Local, field >> 8, 15)
            }
            ("waitcnt", Gfx11) => any.and(Load, field >> 10, 63).and(Local, field >> 4, 63),
            // RDNA 4 ignores the operand of the old wait.
            ("waitcnt" | "wait_idle", _) => Counts([0; Counter::COUNT]),
            ("wait_loadcnt", _) => any.and(Load, field, 63),
            ("wait_storecnt", _) => any.and(Store, field, 63),
            ("wait_samplecnt", _) => any.and(Sample, field, 63),
            ("wait_dscnt", _) => any.and(Local, field, 63),
            ("wait_kmcnt", _) => any.and(Scalar, field, 31),
            ("wait_loadcnt_dscnt", _) => any.and(Load, field >> 8, 63).and(Local, field, 63),
            ("wait_storecnt_dscnt", _) => any.and(Store, field >> 8, 63).and(Local, field, 63),
            _ => return None,
        })
    }
}
