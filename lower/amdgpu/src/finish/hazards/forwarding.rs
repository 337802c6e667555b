//! The vector results that RDNA does not interlock in wave32.

use crate::finish::flow::{Flow, unite};
use crate::isa::{Flags, Format, Op};
use crate::mir::{Inst, Reg};
use crate::target::{Chip, Hazard};
use isowave_ir::lean::*;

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
pub struct Forwarding {
    fresh: Vec<Fresh>,
    /// The last vector ALU instruction was a `v_cmpx`.
    after_cmpx: bool,
    /// The last one was a matrix product with this result.
    products: Vec<(Op, Reg)>,
}

impl Flow for Forwarding {
    fn join(&mut self, other: &Forwarding) -> bool {
        let after_cmpx = other.after_cmpx && !std::mem::replace(&mut self.after_cmpx, true);
        unite(&mut self.fresh, &other.fresh)
            | unite(&mut self.products, &other.products)
            | after_cmpx
    }

    fn step(&mut self, inst: &Inst, chip: &Chip, before: &mut Vec<Inst>) {
        if !inst.op.is_valu() {
            // The hardware holds these back until all vector results are written.
            if inst.op.is_vmem() && !inst.srcs.is_empty() || inst.op.row().format == Format::Ds {
                self.fresh.clear();
            }
            return;
        }
        // These read the old value of their result.
        let moves_lanes =
            inst.dpp().is_some() || inst.op.has(Flags::CROSS_LANE) && !inst.op.has(Flags::MATRIX);
        let old = inst
            .written()
            .such_that(|_| moves_lanes || inst.op == Op::v_swap_b32);
        let is_fresh = |reg: Reg| self.fresh.iter().any(|fresh| fresh.result.overlaps(reg));
        if !self.fresh.is_empty() && inst.read().followed_by(old).any(is_fresh) {
            before.push(Inst::bare(Op::s_waitcnt_depctr).with_imm(VECTOR_RESULTS_WRITTEN));
            self.fresh.clear();
        }
        if self.after_cmpx && matches!(inst.op, Op::v_permlane16_b32 | Op::v_permlanex16_b32) {
            before.push(Inst::new(Op::v_mov_b32, &inst.srcs[..1], &inst.srcs[..1]));
        }
        if inst.op.has(Flags::MATRIX) {
            // Only an addend is forwarded, and only between products of one kind.
            let is_stale = |&(op, result): &(Op, Reg)| {
                let factors = if op == inst.op { 2 } else { 3 };
                inst.read().take(factors).any(|src| src.overlaps(result))
            };
            before.push_some(
                self.products
                    .iter()
                    .any(is_stale)
                    .then(|| Inst::bare(Op::v_nop)),
            );
            self.products = inst.written().map_vec(|result| (inst.op, result));
        } else {
            self.products.clear();
        }
        self.after_cmpx = inst.compares_into_exec();
        let transcendental = inst.op.has(Flags::TRANSCENDENTAL);
        self.fresh.retain_mut(|fresh| {
            fresh.valu += 1;
            fresh.transcendentals += u8::from(transcendental);
            fresh.valu < SAFE_AFTER_VALU && fresh.transcendentals < SAFE_AFTER_TRANSCENDENTALS
        });
        if transcendental && chip.suffers(Hazard::TranscendentalUse) {
            let fresh = |result| Fresh {
                result,
                valu: 0,
                transcendentals: 0,
            };
            self.fresh.push_all(inst.written().map(fresh));
        }
    }
}
