//! Atomics, fences and barriers. They only say what they order: `finish` adds each chip's waits
//! and cache operations.

use super::{Selector, Val};
use crate::isa::{Access, Op::*};
use crate::mir::{Inst, Operand};
use isowave_ir::{self as ir, Op};

/// `access` with the order and the scope of `inst`.
fn ordered(access: Access, inst: &ir::Inst) -> Access {
    inst.mem().map_or(access, |mem| Access {
        order: mem.order,
        scope: mem.scope,
        ..access
    })
}

impl Selector<'_> {
    pub(super) fn synchronise(&mut self, inst: &ir::Inst) -> Option<Val> {
        let op = match inst.op {
            Op::Barrier => barrier,
            Op::BarrierShared => barrier_shared,
            _ => fence,
        };
        self.push(Inst {
            access: ordered(Access::PLAIN, inst),
            ..Inst::bare(op)
        });
        None
    }

    pub(super) fn atomic(&mut self, inst: &ir::Inst) -> Option<Val> {
        match inst.op {
            Op::AtomicStore => self.store(inst),
            Op::AtomicLoad => {
                let dwords = self.load(inst);
                Some(Val {
                    low: dwords[0],
                    high: dwords.get(1).copied().unwrap_or(Operand::Null),
                })
            }
            _ => self.update(inst),
        }
    }
}
