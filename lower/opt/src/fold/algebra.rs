//! Rules for integer arithmetic and for floats. Constants are on the right where they can be.

use isowave_ir::lean::*;
use isowave_ir::{Def, Op, Type, Value, eval};

use super::Folder;
use super::casts::number;
use crate::range::Range;

impl Folder<'_> {
    pub(super) fn arithmetic(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let is_carried = |value| matches!(self.func.values[value].def, Def::LoopParam(..));
        let unsigned = match op {
            Op::DivS => Some(Op::DivU),
            Op::RemS => Some(Op::RemU),
            // The loop passes must still know the cap of a signed `step_by`.
            Op::MinS if self.is_late() || ![a, b].each().any(is_carried) => Some(Op::MinU),
            Op::MaxS => Some(Op::MaxU),
            Op::ShrS => Some(Op::ShrU),
            _ => None,
        };
        if let Some(unsigned) = unsigned
            && self.range(a).is_non_negative(ty)
            && (op == Op::ShrS || self.range(b).is_non_negative(ty))
        {
            return Some(self.op(unsigned, &[a, b]));
        }
        if unsigned.is_some()
            && let Some(simpler) = self.with_signs(op, a, b)
        {
            return Some(simpler);
        }
        if let Some(middle) = self.narrow_midpoint(op, a, b) {
            return Some(middle);
        }
        if let Some(bits) = self.func.as_const(b)
            && let Some(value) = self.arithmetic_with(op, a, bits)
        {
            return Some(value);
        }
        match op {
            Op::Sub | Op::Xor if a == b => Some(self.constant(ty, 0)),
            Op::And | Op::Or | Op::MinS | Op::MaxS if a == b => Some(a),
            Op::Add if let Some(whole) = self.restored(a, b).or(self.restored(b, a)) => Some(whole),
            Op::Add => (self.beside_known_sum(a, b)).or_else(|| self.beside_known_sum(b, a)),
            Op::Sub if let Some((op, by)) = self.rounded(b, a).filter(|_| !self.is_late()) => {
                Some(self.op(op, &[a, by]))
            }
            Op::Sub if let Some(choice) = self.for_each_choice(op, &[a, b], ty) => Some(choice),
            Op::Sub if let Some(nearby) = self.beside_known_difference(a, b) => Some(nearby),
            Op::Sub
                if let Some((x, y)) = self.binary(b, Op::And)
                    && (x == a || y == a) =>
            {
                let rest = self.op(Op::Not, &[if x == a { y } else { x }]);
                Some(self.op(Op::And, &[a, rest]))
            }
            Op::Sub if let Some(difference) = self.without_common_part(a, b) => Some(difference),
            Op::Sub => match self.binary(a, Op::Add)? {
                (x, y) if y == b => Some(x),
                (x, y) if x == b => Some(y),
                _ => None,
            },
            Op::Or
                if let Some(((x, m), (y, n))) = self.masked(a).zip(self.masked(b))
                    && x == y =>
            {
                Some(self.op_with(Op::And, x, m | n))
            }
            Op::Or if let Some(word) = self.by_word(a, b).or_else(|| self.by_word(b, a)) => {
                Some(word)
            }
            Op::Or | Op::Xor => self.rotation(a, b).or_else(|| self.rotation(b, a)),
            Op::MinU | Op::MaxU if self.is_below(a, b, false) => {
                Some(if op == Op::MinU { a } else { b })
            }
            Op::MinU | Op::MaxU if self.is_below(b, a, false) => {
                Some(if op == Op::MinU { b } else { a })
            }
            Op::RemU if self.is_below(a, b, true) => Some(a),
            Op::Mul if let Some(by) = self.power_of_two(b) => Some(self.op(Op::Shl, &[a, by])),
            Op::Mul if let Some(by) = self.power_of_two(a) => Some(self.op(Op::Shl, &[b, by])),
            Op::DivU if let Some(by) = self.power_of_two(b) => Some(self.op(Op::ShrU, &[a, by])),
            Op::RemU if self.power_of_two(b).is_some() => {
                let mask = self.op_with(Op::Sub, b, 1);
                Some(self.op(Op::And, &[a, mask]))
            }
            Op::RemU if let Some(rest) = self.wrapped_once(a, b) => Some(rest),
            Op::RemU if let Some(rest) = self.remainder_of_sum(a, b) => Some(rest),
            Op::DivU if let Some(quotient) = self.narrow_quotient(a, b) => Some(quotient),
            Op::DivU if let Some(quotient) = self.divide_small(a, b) => Some(quotient),
            Op::RemU if let Some(rest) = self.narrow_remainder(a, b) => Some(rest),
            Op::RemU if self.is_narrow(a) && self.is_narrow(b) => None,
            // The quotient is usually wanted too, and is nearly all of the work.
            Op::RemU | Op::RemS if self.is_late() => {
                let quotient = self.op(if op == Op::RemU { Op::DivU } else { Op::DivS }, &[a, b]);
                let whole = self.op(Op::Mul, &[quotient, b]);
                Some(self.op(Op::Sub, &[a, whole]))
            }
            Op::Shl | Op::ShrU | Op::ShrS | Op::RotR => {
                let (amount, mask) = self.with_const(b, Op::And)?;
                (!mask & u64::from(ty.bits() - 1) == 0).then(|| self.op(op, &[a, amount]))
            }
            Op::Pair => {
                let whole = self.unary(a, Op::Trunc)?;
                (self.unary(b, Op::High) == Some(whole)).then_some(whole)
            }
            _ => None,
        }
    }

    /// A range's length has 32 bits if its end does. `None` while a later walk may learn that.
    pub(super) fn extent(&mut self, end: Value, start: Value) -> Option<Value> {
        let length = self.op(Op::Sub, &[end, start]);
        if self.is_plain()
            || self.binary(length, Op::Sub) != Some((end, start))
            || self.is_below(start, end, false)
        {
            return Some(length);
        }
        if !self.range(end).fits_u32() {
            return self.is_late().then_some(length);
        }
        let ends = [end, start].map_each(|wide| self.op(Op::Trunc, &[wide]));
        let length = self.op(Op::Sub, &ends);
        Some(self.op(Op::ZExt, &[length]))
    }

    /// The `n` of `1 << n`.
    fn power_of_two(&mut self, value: Value) -> Option<Value> {
        let own = self.unextended(value);
        let (one, by) = self.binary(own, Op::Shl).filter(|_| self.is_late())?;
        (self.func.as_const(one) == Some(1)).then(|| match own == value {
            true => by,
            false => self.op_with(Op::And, by, 31),
        })
    }

    /// A value that is some bits of another, left in place or put back there: that one, and its mask.
    fn masked(&self, value: Value) -> Option<(Value, u64)> {
        self.with_const(value, Op::And).or_else(|| {
            let (field, up) = self.with_const(value, Op::Shl)?;
            let (shifted, mask) = self.with_const(field, Op::And)?;
            let (whole, down) = self.with_const(shifted, Op::ShrU)?;
            (up == down && up < self.ty(value).bits().into()).then(|| (whole, mask << up))
        })
    }

    /// A value with the same low `bits`, without the extension or the mask that would set the rest.
    pub(super) fn low_part(&mut self, value: Value, bits: u32) -> Value {
        let Some(inst) = self.func.def(value).filter(|_| self.is_late()) else {
            return self.unmasked(value, bits);
        };
        let (op, args) = (inst.op, inst.args.clone());
        // A product keeps its masks, since AMD multiplies short numbers sooner.
        if matches!(op, Op::Add | Op::Sub | Op::Xor | Op::Or) {
            let bare = Few::mapping(&args, |arg| self.unmasked(arg, bits));
            if bare != args {
                return self.op(op, &bare);
            }
        }
        self.unmasked(value, bits)
    }

    pub(super) fn unmasked(&self, value: Value, bits: u32) -> Value {
        let keeps = |mask: u64| mask.trailing_ones() >= bits;
        match self.func.def(value).map(|inst| (inst.op, &*inst.args)) {
            Some((Op::SExt8, &[x])) if bits <= 8 => x,
            Some((Op::SExt16, &[x])) if bits <= 16 => x,
            Some((Op::And, &[x, mask])) if self.func.as_const(mask).is_some_and(keeps) => x,
            _ => value,
        }
    }

    /// The `x` of which `part` is `x - rest`, or the remainder beside the multiple `rest`.
    fn restored(&self, part: Value, rest: Value) -> Option<Value> {
        if let Some((x, y)) = self.binary(part, Op::Sub) {
            return (y == rest).then_some(x);
        }
        let (x, divisor) = self.binary(part, Op::RemU)?;
        (self.rounded(rest, x)? == (Op::RemU, divisor)).then_some(x)
    }

    /// For `x / d * d`, the operation that gives what it lacks of `x`, and `d`.
    fn rounded(&self, product: Value, x: Value) -> Option<(Op, Value)> {
        let (a, b) = self.binary(product, Op::Mul)?;
        let of = |quotient, divisor| {
            let inst = self
                .func
                .def(quotient)
                .filter(|inst| *inst.args == [x, divisor])?;
            match inst.op {
                Op::DivU => Some((Op::RemU, divisor)),
                Op::DivS => Some((Op::RemS, divisor)),
                _ => None,
            }
        };
        of(a, b).or(of(b, a))
    }

    /// The length of a range such as `start + i..start + j` or `i * n..(i + 1) * n`.
    fn without_common_part(&mut self, end: Value, start: Value) -> Option<Value> {
        let inst = self.func.def(end)?;
        let (op @ (Op::Add | Op::Mul | Op::Shl), &[a, b]) = (inst.op, &*inst.args) else {
            return None;
        };
        let (x, y, common) = match self.binary(start, op)? {
            (c, d) if d == b => (a, c, b),
            _ if op == Op::Shl => return None,
            (c, d) if c == b => (a, d, b),
            (c, d) if d == a => (b, c, a),
            (c, d) if c == a => (b, d, a),
            _ => return None,
        };
        if op == Op::Add {
            return Some(self.op(Op::Sub, &[x, y]));
        }
        let (_, count) = self.binary(x, Op::Add).filter(|sum| sum.0 == y)?;
        Some(self.op(op, &[count, common]))
    }

    /// `x + (y + c)` as `x + y` plus a constant, if that sum is at hand, as in an unrolled loop.
    fn beside_known_sum(&mut self, x: Value, more: Value) -> Option<Value> {
        let (y, c) = self.with_const(more, Op::Add).filter(|_| self.is_late())?;
        let sum = |args: [Value; 2]| self.at_hand(Op::Add, &args, self.ty(x));
        let known = sum([x, y]).or_else(|| sum([y, x]))?;
        Some(self.op_with(Op::Add, known, c))
    }

    /// `(x + c) - (y + d)` as `x - y` plus a constant, if that difference is at hand.
    fn beside_known_difference(&mut self, a: Value, b: Value) -> Option<Value> {
        let [(x, c), (y, d)] = [a, b].map_each(|v| self.with_const(v, Op::Add).unwrap_or((v, 0)));
        if (x, y) == (a, b) {
            return None;
        }
        let known = self.at_hand(Op::Sub, &[x, y], self.ty(a))?;
        Some(self.op_with(Op::Add, known, c.wrapping_sub(d)))
    }

    fn arithmetic_with(&mut self, op: Op, a: Value, c: u64) -> Option<Value> {
        let ty = self.ty(a);
        let width = u64::from(ty.bits());
        Some(match op {
            Op::Add | Op::Or | Op::Xor | Op::Shl | Op::ShrU | Op::ShrS | Op::RotR if c == 0 => a,
            Op::Pair if c == 0 => self.op(Op::ZExt, &[a]),
            Op::DivS if c == 1 => a,
            Op::Sub => self.op_with(Op::Add, a, c.wrapping_neg()),
            Op::Mul if c.is_power_of_two() => self.op_with(Op::Shl, a, c.ilog2().into()),
            Op::DivU if c.is_power_of_two() => self.op_with(Op::ShrU, a, c.ilog2().into()),
            Op::RemU if c.is_power_of_two() => self.op_with(Op::And, a, c - 1),
            Op::DivU if c != 0 && self.is_late() => self.divide_unsigned(a, c),
            Op::DivS if c != 0 && self.is_late() => self.divide_signed(a, ty.signed(c)),
            Op::Xor if c == ty.mask() => self.op(Op::Not, &[a]),
            Op::And if self.range(a).ones() & !c == 0 => a,
            Op::Shl | Op::ShrU | Op::ShrS | Op::RotR if c >= width => {
                self.op_with(op, a, c % width)
            }
            Op::And | Op::ShrU if let Some(parts) = self.by_parts(op, a, c) => parts,
            Op::Shl | Op::ShrU | Op::ShrS => return self.shift_by(op, a, c),
            Op::Mul if let Some((x, by)) = self.with_const(a, Op::Shl) => {
                self.op_with(Op::Mul, x, c << (by % width))
            }
            Op::And
                if let Some((x, high)) = self.with_const(a, Op::Add)
                    && high.trailing_zeros() >= u64::BITS - c.leading_zeros() =>
            {
                self.op_with(op, x, c)
            }
            Op::And
                if let low = self.low_part(a, u64::BITS - c.leading_zeros())
                    && low != a =>
            {
                self.op_with(op, low, c)
            }
            Op::Add
            | Op::Mul
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::MinU
            | Op::MaxU
            | Op::MinS
            | Op::MaxS => {
                let (x, inner) = self.with_const(a, op)?;
                self.op_with(op, x, eval(op, ty, ty, &[inner, c])?)
            }
            _ => return None,
        })
    }

    /// Masks or shifts each part of a sum that has no carry there, if that is no more work. The rounds of
    /// a batch then share `j / 8`, and each knows its `j % 4`.
    fn by_parts(&mut self, op: Op, sum: Value, c: u64) -> Option<Value> {
        let (x, added) = self.with_const(sum, Op::Add).filter(|_| self.is_late())?;
        let (ty, range) = (self.ty(x), self.range(x));
        let is_apart = added & range.ones() == 0;
        let (rest, by) = match op {
            Op::And if range.trailing_zeros() > c.checked_ilog2()? => {
                return Some(self.constant(ty, added & c));
            }
            Op::And if is_apart => (added & c, self.constant(ty, c)),
            Op::ShrU
                if is_apart
                    || added >> c << c == added
                        && range.adds_exactly(Range::exactly(added), ty) =>
            {
                (added >> c, self.constant(Type::I32, c))
            }
            _ => return None,
        };
        let part = match rest {
            0 => self.op(op, &[x, by]),
            _ => self.at_hand(op, &[x, by], ty)?,
        };
        Some(self.op_with(Op::Add, part, rest))
    }

    fn shift_by(&mut self, op: Op, a: Value, by: u64) -> Option<Value> {
        let ty = self.ty(a);
        let width = u64::from(ty.bits());
        if let Some((x, inner)) = self
            .with_const(a, op)
            .filter(|(_, inner)| inner + by < width)
        {
            return Some(self.op_with(op, x, inner + by));
        }
        match op {
            Op::Shl if let Some((x, factor)) = self.with_const(a, Op::Mul) => {
                Some(self.op_with(Op::Mul, x, factor << by))
            }
            Op::Shl => {
                let (x, _) = self
                    .with_const(a, Op::ShrU)
                    .or(self.with_const(a, Op::ShrS))
                    .filter(|&(_, inner)| inner == by)?;
                Some(self.op_with(Op::And, x, ty.mask() << by))
            }
            // The top of a byte or a half is a field of the word, which AMD takes out in one step.
            Op::ShrU
                if let Some((x, mask @ (0xff | 0xffff))) = self.with_const(a, Op::And)
                    && self.is_late()
                    && ty == Type::I32 =>
            {
                let shifted = self.op_with(op, x, by);
                Some(self.op_with(Op::And, shifted, mask >> by))
            }
            Op::ShrU => {
                let (x, _) = self
                    .with_const(a, Op::Shl)
                    .filter(|&(_, inner)| inner == by)?;
                Some(self.op_with(Op::And, x, ty.mask() >> by))
            }
            _ => None,
        }
    }

    fn rotation(&mut self, right: Value, left: Value) -> Option<Value> {
        let ((x, down), (y, up)) = (
            self.with_const(right, Op::ShrU)?,
            self.with_const(left, Op::Shl)?,
        );
        if x != y || down + up != self.ty(x).bits().into() || down * up == 0 {
            return None;
        }
        if self.ty(x) == Type::I32 {
            return Some(self.op_with(Op::RotR, x, down));
        }
        // Each half is the low half of a shift, which is one instruction.
        self.is_late().then(|| {
            let halves = [self.op(Op::High, &[x]), self.op(Op::Trunc, &[x])];
            let mut wholes = [x, self.op(Op::Pair, &halves)];
            wholes.rotate_left(down as usize / 32);
            let halves = wholes.map_each(|whole| {
                let shifted = self.op_with(Op::ShrU, whole, down % 32);
                self.op(Op::Trunc, &[shifted])
            });
            self.op(Op::Pair, &halves)
        })
    }

    /// Only rules that keep every bit of every result, NaN payloads and approximations aside.
    pub(super) fn float(&mut self, op: Op, args: &[Value], to: Type) -> Option<Value> {
        let (a, ty) = (args[0], self.ty(args[0]));
        let constant = args.get(1).and_then(|&b| self.func.as_const(b));
        match (op, constant.map(|bits| number(ty, bits))) {
            (Op::FMul | Op::LooseMul | Op::FDiv, Some(1.0)) => Some(a),
            (Op::FMul, Some(-1.0)) => Some(self.op(Op::FNeg, &[a])),
            (Op::FAdd | Op::LooseAdd, Some(zero @ 0.0)) if zero.is_sign_negative() => Some(a),
            (Op::FSub, Some(zero @ 0.0)) if zero.is_sign_positive() => Some(a),
            (Op::FDiv, Some(divisor)) => {
                let power_of_two =
                    divisor.to_bits() << 12 == 0 && (1e-30..1e30).contains(&divisor.abs());
                let inverse = if ty == Type::F32 {
                    (divisor.recip() as f32).to_bits().into()
                } else {
                    divisor.recip().to_bits()
                };
                if power_of_two {
                    return Some(self.op_with(Op::FMul, a, inverse));
                }
                let is_whole = self
                    .unary(a, Op::UToF)
                    .or(self.unary(a, Op::SToF))
                    .is_some();
                (is_whole && (1e-9..1e9).contains(&divisor.abs()))
                    .then(|| self.moderate_quotient(a, args[1], inverse))
            }
            (Op::Recip, _) => (self.unary(a, Op::Root)).map(|x| self.op(Op::Rsqrt, &[x])),
            (Op::FNeg, _) => self.unary(a, Op::FNeg),
            (Op::FAbs, _) => {
                let x = self.unary(a, Op::FNeg).or(self.unary(a, Op::FAbs))?;
                Some(self.op(Op::FAbs, &[x]))
            }
            (Op::Bitcast, _) => self.bitcast(a, to),
            (Op::FToHalf | Op::FToBrain, _) => self.in_halves(op, a),
            (Op::FToU | Op::FToS, _) => self.cast(op, a, to),
            _ => None,
        }
    }

    /// `a / b` from the rounded `1 / b`, where nothing overflows or is subnormal: Brisebarre, Muller and Raina,
    /// "Accelerating Correctly Rounded Floating-Point Division when the Divisor Is Known in Advance".
    fn moderate_quotient(&mut self, a: Value, b: Value, inverse: u64) -> Value {
        let inverse = self.constant(self.ty(a), inverse);
        let (guess, negated) = (self.op(Op::FMul, &[a, inverse]), self.op(Op::FNeg, &[b]));
        let rest = self.op(Op::Fma, &[guess, negated, a]);
        self.op(Op::Fma, &[rest, inverse, guess])
    }

    pub(super) fn bitcast(&mut self, value: Value, to: Type) -> Option<Value> {
        if self.ty(value) == to {
            return Some(value);
        }
        self.unary(value, Op::Bitcast)
            .filter(|&inner| self.ty(inner) == to)
    }
}
