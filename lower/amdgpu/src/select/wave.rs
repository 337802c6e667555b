//! Operations across the lanes of a wave. A lane that is read must be active.

use super::emit::Derived;
use super::{Selector, Val};
use crate::isa::Op::*;
use crate::mir::{Operand, imm};
use isowave_ir::{self as ir, Op, Type};

impl Selector<'_> {
    fn lane(&mut self) -> Operand {
        self.cached(Derived::Lane, |this| {
            let low = this.run(v_mbcnt_lo_u32_b32, &[Val::word(u32::MAX), Val::word(0)]);
            match this.chip.wave_size {
                32 => low,
                _ => this.run(v_mbcnt_hi_u32_b32, &[Val::word(u32::MAX), low]),
            }
        })
        .low
    }

    pub(super) fn wave(&mut self, inst: &ir::Inst) -> Val {
        // The lanes that such an operation is among are the active ones.
        let among = matches!(inst.op, Op::ShuffleAmong | Op::BallotAmong);
        let arg = |n: usize| {
            inst.args
                .get(n + usize::from(among))
                .map(|&arg| self.val(arg))
        };
        let (a, b) = (
            arg(0).unwrap_or(Val::constant(u64::MAX, self.chip.mask_size())),
            arg(1),
        );
        match (inst.op, b) {
            (Op::LaneId, _) => self.lane().into(),
            (Op::Ballot | Op::BallotAmong | Op::ActiveMask, _) => {
                let mut active = self.build(ballot, &[a]);
                active.srcs[0] =
                    (a.bits().and_then(Operand::of_constant)).unwrap_or(active.srcs[0]);
                let active = self.finish(active);
                if active.size() == 2 {
                    active
                } else {
                    Val {
                        high: imm(0),
                        ..active
                    }
                }
            }
            // Every lane has the same.
            _ if !a.is_vector() => a,
            (op, None) => match self.end_of_reduction(inst.args[0]) {
                Some(total) => total.into(),
                // Lanes that combined NaNs in different orders have different ones.
                None if op == Op::First || self.func.ty(inst.args[0]) == Type::F32 => {
                    self.run(v_readfirstlane_b32, &[a])
                }
                None => self.vouched(a.low).into(),
            },
            (_, Some(b)) if among => self.shuffle(Op::Shuffle, a.low, b.low).into(),
            (op, Some(b)) => {
                let fixed = self.fixed_shuffle(inst);
                fixed
                    .unwrap_or_else(|| self.shuffle(op, a.low, b.low))
                    .into()
            }
        }
    }

    /// Any shuffle at all, through the crossbar of shared memory.
    fn shuffle(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        if op == Op::Shuffle && !b.is_vector() {
            let lane = b
                .constant()
                .map_or(b, |lane| imm(lane as u32 % self.chip.wave_size));
            return self.run32(v_readlane_b32, [a, lane]);
        }
        // The permute takes its byte address modulo the wave.
        let address = self.cached(Derived::Permute(op, b), |this| {
            let source = this.source_lane(op, b);
            this.binary(Op::Shl, source, imm(2)).into()
        });
        self.run32(ds_bpermute_b32, [address.low, a])
    }

    fn source_lane(&mut self, op: Op, b: Operand) -> Operand {
        match op {
            Op::Shuffle => b,
            Op::ShuffleXor => {
                let lane = if self.lanes.follow_threads() {
                    self.inputs.thread_ids()
                } else {
                    self.lane()
                };
                self.binary(Op::Xor, lane, b)
            }
            // A difference that wraps is the greater.
            Op::ShuffleUp => {
                let lane = self.lane();
                let moved = self.binary(Op::Sub, lane, b);
                self.binary(Op::MinU, moved, lane)
            }
            _ => {
                let lane = self.lane();
                let moved = self.binary(Op::Add, lane, b);
                let inside = self.run(
                    v_cmp_lt_u32,
                    &[moved.into(), Val::word(self.chip.wave_size)],
                );
                self.choose(inside, moved.into(), lane.into()).low
            }
        }
    }
}
