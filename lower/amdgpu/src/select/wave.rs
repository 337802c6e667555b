//! Operations across the lanes of a wave. A lane that is read must be active.

use super::{Selector, Val};
use crate::isa::{Dpp, Lanes, Op::*};
use crate::mir::{File, Inst, Operand, imm};
use isowave_ir::{self as ir, Op};

impl Selector<'_> {
    fn lane(&mut self) -> Operand {
        self.run32(v_mbcnt_lo_u32_b32, [imm(u32::MAX), imm(0)])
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
                active.srcs[0] = a.bits().map_or(active.srcs[0], Operand::Const);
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
            (op, None) => {
                let mut read = self.build(v_readfirstlane_b32, &[a]);
                read.trusts_sources = op != Op::First;
                self.finish(read)
            }
            (op, Some(b)) => self
                .shuffle(if among { Op::Shuffle } else { op }, a.low, b.low)
                .into(),
        }
    }

    fn shuffle(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let last = self.chip.wave_size - 1;
        let source = match (op, b.constant().map(|bits| bits as u32 & last)) {
            (Op::Shuffle, Some(lane)) => return self.run32(v_readlane_b32, [a, imm(lane)]),
            (Op::Shuffle, _) if !b.is_vector() => return self.run32(v_readlane_b32, [a, b]),
            (Op::Shuffle, _) => b,
            (_, Some(0)) => return a,
            (Op::ShuffleXor, Some(mask @ ..16)) => {
                let result = self.program.new_tuple(File::Vector, 1).into();
                self.push(Inst {
                    dpp: Some(Dpp::new(Lanes::Xor(mask as u8))),
                    ..Inst::new(v_mov_b32, &[result], &[a])
                });
                return result;
            }
            (Op::ShuffleXor, Some(mask @ ..32)) => {
                // A nibble for each lane of a row names a lane of the other row.
                let flip = mask % 16 * 0x1111_1111;
                return self.run32(
                    v_permlanex16_b32,
                    [a, imm(0x7654_3210 ^ flip), imm(0xfedc_ba98 ^ flip)],
                );
            }
            (Op::ShuffleXor, _) => {
                let lane = self.lane();
                self.binary(Op::Xor, lane, b)
            }
            _ => {
                let lane = self.lane();
                let moved = self.binary(
                    if op == Op::ShuffleUp {
                        Op::Sub
                    } else {
                        Op::Add
                    },
                    lane,
                    b,
                );
                let inside = self.run(v_cmp_le_u32, &[moved.into(), Val::word(last)]);
                self.choose(inside, moved.into(), lane.into()).low
            }
        };
        // The permute takes its byte address modulo the wave.
        let address = self.binary(Op::Shl, source, imm(2));
        self.run32(ds_bpermute_b32, [address, a])
    }
}
