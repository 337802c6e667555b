//! Rules for integer comparisons. Deciding them from the facts is what removes bounds checks.

use isowave_ir::lean::*;
use isowave_ir::{Op, Type, Value};

use super::Folder;
use crate::range::Range;
use crate::shape::other_operand;

/// How far back an index's range is worked out again.
const DEPTH: u32 = 5;

/// The integer comparison that is true when this one is false, with the operands swapped.
pub fn opposite(op: Op) -> Option<Op> {
    Some(match op {
        Op::Eq => Op::Ne,
        Op::Ne => Op::Eq,
        Op::LtU => Op::LeU,
        Op::LeU => Op::LtU,
        Op::LtS => Op::LeS,
        Op::LeS => Op::LtS,
        _ => return None,
    })
}

impl Folder<'_> {
    /// The constant that an integer comparison is known to give here.
    pub(super) fn decided(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let contrary = opposite(op)?;
        let (a, b, ty) = (args[0], args[1], self.ty(args[0]));
        let swapped = if matches!(op, Op::Eq | Op::Ne) {
            [a, b]
        } else {
            [b, a]
        };
        let other = self.at_hand(contrary, &swapped, Type::Bool);
        let truth = match op {
            _ if a == b => matches!(op, Op::Eq | Op::LeU | Op::LeS),
            _ if let Some(bit) = other.and_then(|other| self.range(other).constant()) => bit == 0,
            Op::LeU | Op::LeS if self.is_a_step_within(contrary, a, b) => true,
            Op::LtU | Op::LtS if self.is_a_step_within(op, b, a) => false,
            Op::LtU | Op::LeU if self.is_below(a, b, op == Op::LtU) => true,
            Op::LtU | Op::LeU if self.is_below(b, a, op == Op::LeU) => false,
            Op::LtU
                if (self.func.as_const(b))
                    .is_some_and(|len| self.range_here(a, DEPTH).max < len) =>
            {
                true
            }
            Op::Eq | Op::Ne
                if ty.is_int() && (self.is_below(a, b, true) || self.is_below(b, a, true)) =>
            {
                op == Op::Ne
            }
            _ => return None,
        };
        Some(self.constant(Type::Bool, truth.into()))
    }

    /// A range is from where its value was computed, which may be before a branch that bounds an operand.
    fn range_here(&self, value: Value, depth: u32) -> Range {
        let own = self.range(value);
        let inst = self.func.def(value).filter(|_| depth > 0);
        let (op, x, y) = match inst.map(|inst| (inst.op, &*inst.args)) {
            Some((Op::ZExt, &[x])) => return own.meet(self.range_here(x, depth - 1)),
            Some((op @ (Op::Add | Op::Mul | Op::Shl), &[x, y])) if self.func.is_literal(y) => {
                (op, x, y)
            }
            _ => return own,
        };
        own.meet(Range::after(
            op,
            self.ty(value),
            self.range_here(x, depth - 1),
            self.range(y),
        ))
    }

    /// Whether `next` is one more than a number that is known to be `less` than `limit`.
    fn is_a_step_within(&self, less: Op, next: Value, limit: Value) -> bool {
        let Some((value, 1)) = self.with_const(next, Op::Add) else {
            return false;
        };
        let truth = |op, args: [Value; 2]| self.known(self.at_hand(op, &args, Type::Bool)?);
        truth(less, [value, limit]) == Some(1)
            || opposite(less).and_then(|op| truth(op, [limit, value])) == Some(0)
    }

    pub(super) fn compare(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        if let Some(constant) = self.decided(op, &[a, b]) {
            return Some(constant);
        }
        let ty = self.ty(a);
        if matches!(op, Op::LtS | Op::LeS)
            && self.range(a).is_non_negative(ty)
            && self.range(b).is_non_negative(ty)
        {
            return Some(self.op(if op == Op::LtS { Op::LtU } else { Op::LeU }, &[a, b]));
        }
        if matches!(op, Op::LtS | Op::LeS)
            && let Some(simpler) = self.with_signs(op, a, b)
        {
            return Some(simpler);
        }
        // As where an iterator has skipped ahead, but not past its end.
        match op {
            Op::LtU if let Some(x) = other_operand(&self.func, a, Op::MinU, b) => {
                return Some(self.op(op, &[x, b]));
            }
            Op::LeU if let Some(x) = other_operand(&self.func, b, Op::MinU, a) => {
                return Some(self.op(op, &[a, x]));
            }
            _ => {}
        }
        let is_unsigned = !matches!(op, Op::LtS | Op::LeS);
        if self.is_narrow(a) && self.is_narrow(b)
            || is_unsigned && (self.compares_by_low_half(a, b) || self.compares_by_low_half(b, a))
        {
            let args = [a, b].map_each(|wide| self.low_half(wide));
            return Some(self.op(op, &args));
        }
        if let Some(narrow) = (self.narrow_loop_test(op, a, b))
            .or_else(|| self.narrow_doubling_test(op, a, b))
            .or_else(|| self.narrow_edge_test(op, a, b))
            .or_else(|| self.narrow_cast_test(op, a, b))
        {
            return Some(narrow);
        }
        let is_extended = |wide| self.unary(wide, Op::SExt).is_some();
        let fits = |wide| is_extended(wide) || self.is_late() && self.range(wide).max < 1 << 31;
        if (is_extended(a) || is_extended(b)) && fits(a) && fits(b) {
            let args = [a, b].map_each(|wide| self.low_half(wide));
            return Some(self.op(op, &args));
        }
        if op == Op::LtU && self.func.as_const(a) == Some(0) {
            return Some(self.op(Op::Ne, &[b, a]));
        }
        if let Some(logic) = self.for_each_choice(op, &[a, b], Type::Bool) {
            return Some(logic);
        }
        let constant = self.func.as_const(b)?;
        if op == Op::LeU && constant == 0 {
            return Some(self.op(Op::Eq, &[a, b]));
        }
        if let (Op::Eq | Op::Ne, Some((x, by @ 1..32))) = (op, self.with_const(a, Op::Shl))
            && self.range(x).max <= ty.mask() >> by
            && constant.trailing_zeros() >= by as u32
        {
            return Some(self.op_with(op, x, constant >> by));
        }
        // Whether a power of two divides a number does not depend on the number's sign.
        if let (Op::Eq | Op::Ne, 0, Some((x, divisor))) =
            (op, constant, self.with_const(a, Op::RemS))
            && divisor.is_power_of_two()
        {
            let low = self.op_with(Op::And, x, divisor - 1);
            return Some(self.op(op, &[low, b]));
        }
        None
    }
}
