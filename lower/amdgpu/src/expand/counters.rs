//! Lets one lane count for its whole wave, where all add the same constant to the same cell. The memory
//! would take the lanes one after another. NVIDIA's assembler does the same by itself.

use super::Writer;
use isowave_ir::{Divergence, Function, Inst, Module, Op, Order, Type, Value};

fn is_count(func: &Function, inst: &Inst) -> bool {
    inst.op == Op::AtomicAdd
        && inst.mem().is_some_and(|mem| mem.order == Order::Relaxed)
        && matches!(func.ty(inst.args[0]), Type::GLOBAL | Type::SHARED)
        && func.is_literal(inst.args[1])
}

/// Whether there may be any. A fence would give each lane's own addition something to publish.
pub(super) fn may_apply(module: &Module) -> bool {
    let mut found = false;
    for func in module.functions.values() {
        func.walk_insts(func.body, |inst| found |= is_count(func, inst));
    }
    found && !module.contains(|op| op == Op::Fence)
}

pub(super) fn combine(func: &mut Function) {
    let (divergence, uses) = (Divergence::of(func), func.use_counts());
    let is_common = |func: &Function, inst: &Inst| {
        is_count(func, inst) && !divergence.is_divergent(inst.args[0])
    };
    let is_unread =
        |func: &Function, inst: &Inst| is_common(func, inst) && uses[inst.result()] == 0;
    super::rewrite(func, &is_unread, |writer, inst| writer.count(inst, false));
    super::rewrite(func, &is_common, |writer, inst| writer.count(inst, true));
}

impl Writer<'_> {
    fn count(&mut self, inst: &Inst, is_read: bool) -> Option<Value> {
        let (step, ty) = (inst.args[1], self.func.ty(inst.result()));
        let lanes = self.convert(Op::ActiveMask, &[], Type::I64);
        let lane = self.convert(Op::LaneId, &[], Type::I32);
        let (leader, all) = (self.op(Op::Ctz, &[lanes]), self.op(Op::Popcnt, &[lanes]));
        let (leads, zero) = (self.op(Op::Eq, &[lane, leader]), self.func.constant(ty, 0));
        let old = self.branch(leads, |this, leads| {
            let sum = leads.then(|| this.steps(all, step));
            let old =
                sum.and_then(|sum| this.place(inst.op, inst.imm, vec![inst.args[0], sum], &[ty]));
            old.filter(|_| is_read).unwrap_or(zero)
        });
        if !is_read {
            return Some(zero);
        }
        let shared = |this: &mut Self, word| {
            this.convert(Op::ShuffleAmong, &[lanes, word, leader], Type::I32)
        };
        let first = if ty == Type::I64 {
            let (low, high) = self.halves(old);
            let both = [shared(self, low), shared(self, high)];
            self.op(Op::Pair, &both)
        } else {
            shared(self, old)
        };
        let later = self.op(Op::ShrU, &[lanes, lane]);
        let later = self.op(Op::Popcnt, &[later]);
        let earlier = self.op(Op::Sub, &[all, later]);
        let offset = self.steps(earlier, step);
        Some(self.op(Op::Add, &[first, offset]))
    }

    fn steps(&mut self, mut count: Value, step: Value) -> Value {
        if self.func.ty(step) == Type::I64 {
            count = self.op(Op::ZExt, &[count]);
        }
        self.op(Op::Mul, &[count, step])
    }
}
