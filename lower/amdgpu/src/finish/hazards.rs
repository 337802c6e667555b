//! Separates the instructions that gfx11 does not interlock in wave32; docs/amdgpu.md lists them.

use super::flow::{self, Flow};
use crate::isa::{Flags, Format, Op};
use crate::mir::{Inst, Operand, Program, Reg};

/// `s_waitcnt_depctr` with `va_vdst(0)`: waits until every vector ALU result is written.
const VECTOR_RESULTS_WRITTEN: i32 = 0x0f9f;
/// A transcendental's result is safe to read after this many vector ALU instructions,
const SAFE_AFTER_VALU: u8 = 6;
/// or after this many other transcendentals.
const SAFE_AFTER_TRANSCENDENTALS: u8 = 2;

#[derive(Clone, Copy, PartialEq)]
struct Fresh {
    result: Reg,
    valu: u8,
    transcendentals: u8,
}

#[derive(Clone, Default)]
struct Hazards {
    fresh: Vec<Fresh>,
    /// The last vector ALU instruction was a `v_cmpx`.
    after_cmpx: bool,
}

impl Flow for Hazards {
    fn join(&mut self, other: &Hazards) -> bool {
        let before = (self.fresh.len(), self.after_cmpx);
        for fresh in &other.fresh {
            if !self.fresh.contains(fresh) {
                self.fresh.push(*fresh);
            }
        }
        self.after_cmpx |= other.after_cmpx;
        before != (self.fresh.len(), self.after_cmpx)
    }

    fn step(&mut self, inst: &Inst, before: &mut Vec<Inst>) {
        if !inst.op.is_valu() {
            // The hardware holds these back until all vector results are written.
            if inst.op.is_vmem() || inst.op.row().format == Format::Ds {
                self.fresh.clear();
            }
            return;
        }
        let swapped = inst.written().filter(|_| inst.op == Op::v_swap_b32);
        let is_fresh = |reg: Reg| self.fresh.iter().any(|fresh| fresh.result.overlaps(reg));
        if !self.fresh.is_empty() && inst.read().chain(swapped).any(is_fresh) {
            before.push(Inst::bare(Op::s_waitcnt_depctr).with_imm(VECTOR_RESULTS_WRITTEN));
            self.fresh.clear();
        }
        if self.after_cmpx && inst.op == Op::v_permlanex16_b32 {
            before.push(Inst::new(Op::v_mov_b32, &inst.srcs[..1], &inst.srcs[..1]));
        }
        self.after_cmpx = inst.defs[0] == Operand::Exec;
        let transcendental = inst.op.has(Flags::TRANSCENDENTAL);
        self.fresh.retain_mut(|fresh| {
            fresh.valu += 1;
            fresh.transcendentals += u8::from(transcendental);
            fresh.valu < SAFE_AFTER_VALU && fresh.transcendentals < SAFE_AFTER_TRANSCENDENTALS
        });
        if transcendental {
            let fresh = |result| Fresh {
                result,
                valu: 0,
                transcendentals: 0,
            };
            self.fresh.extend(inst.written().map(fresh));
        }
    }
}

pub fn insert(program: &mut Program) {
    flow::run::<Hazards>(program);
}
