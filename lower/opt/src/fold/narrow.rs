//! Conversions between widths, and 64-bit arithmetic that is done in 32 bits where ranges allow.

use isowave_ir::lean::*;
use isowave_ir::{Imm, Op, Type, Value};

use super::Folder;
use crate::range::{Range, Signed};

impl Folder<'_> {
    pub(super) fn conversion(&mut self, op: Op, a: Value, to: Type) -> Option<Value> {
        let (ty, range) = (self.ty(a), self.range(a));
        match op {
            Op::Not => self.unary(a, Op::Not),
            Op::Bitcast => self.bitcast(a, to),
            Op::SExt8 | Op::UToF | Op::SToF
                if let Some(choice) = self.for_each_choice(op, &[a], to) =>
            {
                Some(choice)
            }
            Op::SExt8 | Op::SExt16 => {
                let bits = if op == Op::SExt8 { 8 } else { 16 };
                if self.signed(a).is_within(Signed::with_bits(bits)) {
                    return Some(a);
                }
                if let Some((whole, by)) = self.with_const(a, Op::ShrU)
                    && by == (32 - bits).into()
                {
                    return Some(self.op_with(Op::ShrS, whole, by));
                }
                let x = self.low_part(a, bits);
                (x != a).then(|| self.op(op, &[x]))
            }
            Op::SExt if range.is_non_negative(ty) => Some(self.op(Op::ZExt, &[a])),
            Op::HalfToF => {
                let half = self.low_part(a, 16);
                (half != a).then(|| self.op(op, &[half]))
            }
            Op::Trunc => self.truncated(a),
            Op::High => self.binary(a, Op::Pair).map(|(_, high)| high),
            Op::UToF | Op::SToF if ty == Type::I64 && range.fits_u32() => {
                let narrow = self.op(Op::Trunc, &[a]);
                Some(self.pure(Op::UToF, &Imm::None, &[narrow], to))
            }
            Op::UToF => self.whole_part(a, to),
            Op::SToF => self.narrow_to_float(a, to),
            Op::Popcnt | Op::Ctz
                if ty == Type::I64 && range.fits_u32() && (op == Op::Popcnt || range.min > 0) =>
            {
                let narrow = self.op(Op::Trunc, &[a]);
                Some(self.op(op, &[narrow]))
            }
            _ => None,
        }
    }

    /// The low half of a value, computed from the low halves of its operands.
    fn truncated(&mut self, value: Value) -> Option<Value> {
        let inst = self.func.def(value)?;
        let (op, args) = (inst.op, inst.args.clone());
        match op {
            Op::ZExt | Op::SExt | Op::Pair => Some(args[0]),
            Op::ShrU | Op::ShrS if self.is_late() && self.func.as_const(args[1]) == Some(32) => {
                Some(self.op(Op::High, &args[..1]))
            }
            // As in the step of a pointer that goes down, counted in elements.
            Op::ShrU
                if let Some(by @ ..32) = self.func.as_const(args[1])
                    && let Some((own, factor)) = self.with_const(args[0], Op::Mul)
                    && u64::from(factor.trailing_zeros()) >= by =>
            {
                let low = self.op(Op::Trunc, &[own]);
                Some(self.op_with(Op::Mul, low, factor >> by))
            }
            // Then the whole is computed anyway.
            _ if self.at_hand(Op::High, &[value], Type::I32).is_some() => None,
            Op::FToU if self.is_narrow(value) => Some(self.short_cast(args[0])),
            _ if self.is_late() && self.is_compared(value) => None,
            Op::Param => None,
            _ if self.comes_from_narrow(value, 5)
                || self.is_late()
                    && self.func.is_literal(*args.last()?)
                    && self.keeps_low_half(op, &args) =>
            {
                let args = args.iter().map_few(|&arg| self.low_half(arg));
                Some(self.op(op, &args))
            }
            _ => None,
        }
    }

    /// The value in 32 bits, if it has 64.
    pub(super) fn low_half(&mut self, value: Value) -> Value {
        match self.ty(value) {
            Type::I64 => self.op(Op::Trunc, &[value]),
            _ => value,
        }
    }

    /// Whether the low half of the result depends only on the low halves of the operands.
    pub(super) fn keeps_low_half(&self, op: Op, args: &[Value]) -> bool {
        match op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Not | Op::Select => true,
            Op::Shl => self.range(args[1]).max < 32,
            _ => false,
        }
    }

    fn comes_from_narrow(&self, value: Value, depth: u32) -> bool {
        if self.ty(value) != Type::I64 || self.func.is_literal(value) {
            return true;
        }
        self.func.def(value).is_some_and(|inst| {
            matches!(inst.op, Op::ZExt | Op::SExt | Op::Param)
                || depth > 0
                    && self.keeps_low_half(inst.op, &inst.args)
                    && inst
                        .args
                        .iter()
                        .all(|&arg| self.comes_from_narrow(arg, depth - 1))
        })
    }

    /// A binary operation whose result is in `range`, done in 32 bits.
    pub(super) fn narrowed(&mut self, op: Op, a: Value, b: Value, range: Range) -> Option<Value> {
        if self.ty(a) != Type::I64 || !self.is_late() {
            return None;
        }
        if op == Op::MinU {
            self.learn_sign(a);
            self.learn_sign(b);
        }
        if op == Op::MinU
            && let Some(low) = self.capped(a, b).or_else(|| self.capped(b, a))
        {
            return Some(self.op(Op::ZExt, &[low]));
        }
        // A saturating difference, in the form whose range shows.
        if let (Op::Sub, Some((x, y))) = (op, self.binary(a, Op::MaxU))
            && let Some((own, _)) = [(x, y), (y, x)].each().find(|pair| pair.1 == b)
            && self.is_narrow(own)
            && !self.is_narrow(b)
        {
            let least = self.op(Op::MinU, &[own, b]);
            return Some(self.op(op, &[own, least]));
        }
        if !range.fits_u32() && matches!(op, Op::Mul | Op::Shl) {
            return self.widening_product(op, a, b);
        }
        if !range.fits_u32() {
            return (op == Op::Add)
                .then(|| self.regrouped(a, b).or_else(|| self.regrouped(b, a)))?;
        }
        let narrow = match op {
            Op::ShrU => self.range(a).fits_u32() && self.range(b).max < 32,
            Op::DivU | Op::RemU | Op::MinU | Op::MaxU => {
                self.range(a).fits_u32() && self.range(b).fits_u32()
            }
            _ => self.keeps_low_half(op, &[a, b]),
        };
        narrow.then(|| {
            let [a, b] = [a, b].map_each(|arg| self.low_half(arg));
            let result = self.op(op, &[a, b]);
            self.op(Op::ZExt, &[result])
        })
    }

    /// `wide.min(cap)` in the 32 bits that the cap has, where `wide` is cast from a float, or is the
    /// other half of a `clamp` from zero.
    fn capped(&mut self, wide: Value, cap: Value) -> Option<Value> {
        if !self.is_narrow(cap) {
            return None;
        }
        if let Some(float) = self.unary(wide, Op::FToU) {
            return Some(self.capped_cast(float, cap));
        }
        let (signed, 0) = self.with_const(wide, Op::MaxS)? else {
            return None;
        };
        if let Some(float) = self.unary(signed, Op::FToS) {
            return Some(self.capped_cast(float, cap));
        }
        let (high, zero) = (self.op(Op::High, &[signed]), self.constant(Type::I32, 0));
        let is_negative = self.op(Op::LtS, &[high, zero]);
        let least = self.op(Op::MinU, &[signed, cap]);
        let low = self.op(Op::Trunc, &[least]);
        Some(self.op(Op::Select, &[is_negative, zero, low]))
    }

    /// A divisor of 32 bits that acts on `dividend` as the wide `divisor` does, unless the dividend is
    /// `u32::MAX`.
    fn capped_divisor(&mut self, dividend: Value, divisor: Value) -> Option<Value> {
        (self.is_late() && self.is_narrow(dividend) && !self.is_narrow(divisor))
            .then(|| self.op_with(Op::MinU, divisor, u32::MAX.into()))
    }

    pub(super) fn narrow_quotient(&mut self, a: Value, b: Value) -> Option<Value> {
        let divisor = self.capped_divisor(a, b)?;
        let quotient = self.op(Op::DivU, &[a, divisor]);
        let zero = self.constant(Type::I64, 0);
        Some(self.unless_less(a, b, quotient, zero))
    }

    pub(super) fn narrow_remainder(&mut self, a: Value, b: Value) -> Option<Value> {
        let divisor = self.capped_divisor(a, b)?;
        let rest = self.op(Op::RemU, &[a, divisor]);
        Some(self.unless_less(a, b, rest, a))
    }

    /// `usual`, or else `other` where `a` is `u32::MAX` and less than `b`.
    fn unless_less(&mut self, a: Value, b: Value, usual: Value, other: Value) -> Value {
        if self.range(a).max < u32::MAX.into() {
            return usual;
        }
        let is_less = self.op(Op::LtU, &[a, b]);
        let [other, usual] = [other, usual].map_each(|wide| self.low_half(wide));
        let chosen = self.op(Op::Select, &[is_less, other, usual]);
        self.op(Op::ZExt, &[chosen])
    }

    /// The middle of a range that has 32 bits, computed so that no part of it takes more.
    pub(super) fn narrow_midpoint(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        // `start + (end - start) / 2` is so already.
        if op != Op::ShrU || !self.is_late() || self.ty(a) != Type::I64 {
            return None;
        }
        let (start, end) = (self.midpoint(op, a, b)).filter(|ends| self.is_narrow(ends.1))?;
        let [start, end] = [start, end].map_each(|wide| self.low_half(wide));
        let span = self.op(Op::Sub, &[end, start]);
        let half = self.op_with(Op::ShrU, span, 1);
        let middle = self.op(Op::Add, &[start, half]);
        Some(self.op(Op::ZExt, &[middle]))
    }

    /// Shows the back ends that the factors of a product or a shift have 32 bits, where only the facts
    /// here say so.
    fn widening_product(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let mut args = [a, b];
        let factors = &mut args[..if op == Op::Mul { 2 } else { 1 }];
        let shows =
            |&value: &Value| self.func.is_literal(value) || self.unary(value, Op::ZExt).is_some();
        if !factors.iter().all(|&factor| self.is_narrow(factor)) || factors.iter().all(shows) {
            return None;
        }
        for factor in factors {
            let low = self.op(Op::Trunc, &[*factor]);
            *factor = self.op(Op::ZExt, &[low]);
        }
        Some(self.op(op, &args))
    }

    /// `(wide + x) + y` as `wide + (x + y)`, where that sum takes 32 bits.
    fn regrouped(&mut self, sum: Value, y: Value) -> Option<Value> {
        let (a, b) = self.binary(sum, Op::Add)?;
        let (wide, x) = if self.range(a).fits_u32() {
            (b, a)
        } else {
            (a, b)
        };
        let alike = self.is_invariant(sum) == self.is_invariant(y)
            && !self.func.is_literal(x)
            && !self.func.is_literal(y);
        (alike && self.range(x).adds_exactly(self.range(y), Type::I32)).then(|| {
            let narrow = self.op(Op::Add, &[x, y]);
            self.op(Op::Add, &[wide, narrow])
        })
    }

    /// `i + step < bound` as `i < bound.saturating_sub(step)`, where only the sum needs 64 bits and
    /// the subtraction can leave the loop.
    pub(super) fn narrow_loop_test(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (sum, bound) = match op {
            Op::LtU => (a, b),
            Op::LeU => (b, a),
            _ => return None,
        };
        let (x, y) = self.binary(sum, Op::Add).filter(|_| self.is_late())?;
        let (counter, step) = if self.is_invariant(x) { (y, x) } else { (x, y) };
        let fits = [counter, step, bound]
            .each()
            .all(|value| self.is_narrow(value));
        (fits && self.is_invariant(step) && self.is_invariant(bound)).then(|| {
            let larger = self.op(Op::MaxU, &[bound, step]);
            let [larger, step, counter] =
                [larger, step, counter].map_each(|wide| self.low_half(wide));
            let limit = self.op(Op::Sub, &[larger, step]);
            self.op(
                op,
                &if op == Op::LtU {
                    [counter, limit]
                } else {
                    [limit, counter]
                },
            )
        })
    }

    /// `i * 2 < bound` as `i < bound.div_ceil(2)`, where only the product needs 64 bits and the
    /// division can leave the loop.
    pub(super) fn narrow_doubling_test(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let is_first = self.is_invariant(b);
        let (product, bound) = if is_first { (a, b) } else { (b, a) };
        let (counter, by @ 1..32) = self.with_const(product, Op::Shl)? else {
            return None;
        };
        let fits = self.is_narrow(counter) && self.is_narrow(bound) && !self.is_narrow(product);
        (matches!(op, Op::LtU | Op::LeU) && self.is_late() && fits && self.is_invariant(bound))
            .then(|| {
                let rounds_up = is_first == (op == Op::LtU);
                let raised = self.op_with(Op::Add, bound, u64::from(rounds_up) * ((1 << by) - 1));
                let limit = self.op_with(Op::ShrU, raised, by);
                let [counter, limit] = [counter, limit].map_each(|wide| self.low_half(wide));
                self.op(
                    op,
                    &if is_first {
                        [counter, limit]
                    } else {
                        [limit, counter]
                    },
                )
            })
    }

    /// `x - c < bound`, the test for both edges of a tile at once, where `x` and the bound have 32
    /// bits. The low half of a negative difference is at least `2^32 - c`, and that of any other is
    /// less, so with the bound capped there the low halves compare as the whole values do.
    pub(super) fn narrow_edge_test(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (difference, bound) = match op {
            Op::LtU => (a, b),
            Op::LeU => (b, a),
            _ => return None,
        };
        let (x, negated) = self.with_const(difference, Op::Add)?;
        let cap = (1u64 << 32).checked_sub(negated.wrapping_neg())?;
        (self.is_late() && negated != 0 && self.is_narrow(x) && self.is_narrow(bound)).then(|| {
            let [low, bound] = [difference, bound].map_each(|wide| self.low_half(wide));
            let bound = self.op_with(Op::MinU, bound, cap);
            let args = if op == Op::LtU {
                [low, bound]
            } else {
                [bound, low]
            };
            self.op(op, &args)
        })
    }

    /// Whether a 64-bit operand is better used through its low half.
    pub(super) fn is_narrow(&self, value: Value) -> bool {
        self.ty(value) == Type::I64
            && self.range(value).fits_u32()
            && (self.is_late()
                || self.func.is_literal(value)
                || self.unary(value, Op::ZExt).is_some())
    }
}
