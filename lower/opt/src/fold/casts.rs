//! Rules for casts of floats to integers. Such a cast keeps the order of numbers and gives 0 for a
//! NaN, so what limits the float can limit the integer instead, and often has nothing left to do.

use isowave_ir::lean::*;
use isowave_ir::{Imm, Op, Type, Value, eval};

use super::Folder;

/// How many operations may lie between a clamp and the cast.
const STEPS: u32 = 3;

impl Folder<'_> {
    pub(super) fn cast(&mut self, op: Op, float: Value, to: Type) -> Option<Value> {
        let floored = self.unary(float, Op::Floor).filter(|_| op == Op::FToU);
        if let Some(whole) = self.unary(float, Op::FTrunc).or(floored) {
            return Some(self.pure(op, &Imm::None, &[whole], to));
        }
        let (free, limit, is_upper) = self.without_limit(float, STEPS)?;
        let limit = eval(op, self.ty(float), to, &[limit])?;
        let (bound, keeps_zero) = match (op, is_upper) {
            (Op::FToU, true) => (Op::MinU, true),
            (Op::FToU, false) => (Op::MaxU, limit == 0),
            (_, true) => (Op::MinS, to.signed(limit) >= 0),
            (_, false) => (Op::MaxS, to.signed(limit) <= 0),
        };
        keeps_zero.then(|| {
            let whole = self.pure(op, &Imm::None, &[free], to);
            self.op_with(bound, whole, limit)
        })
    }

    /// If a value is one side of a `clamp`, and then steps that keep the order of numbers and make no
    /// NaN: those steps without the clamp, the same steps on its limit, and whether that is the upper.
    fn without_limit(&mut self, value: Value, steps: u32) -> Option<(Value, u64, bool)> {
        let (inst, ty) = (self.func.def(value)?, self.ty(value));
        let (op, mut args) = (inst.op, inst.args.clone());
        if let (Op::Select, &[test, limit, free]) = (op, &*args) {
            let compared = self.func.args_of(test, Op::FLt)?;
            let is_upper = compared == [limit, free];
            let bits = self.func.as_const(limit)?;
            return (is_upper || compared == [free, limit]).then_some((free, bits, is_upper));
        }
        let mut bits = [0; 3];
        for at in 1..args.len() {
            let is_finite = |&bits: &u64| number(ty, bits).is_finite();
            *bits.get_mut(at)? = self.func.as_const(args[at]).filter(is_finite)?;
        }
        let keeps_order = match op {
            Op::FMul | Op::Fma => number(ty, bits[1]) > 0.0,
            Op::FAdd | Op::FSub | Op::Floor | Op::Ceil | Op::RoundEven => true,
            _ => false,
        };
        if !keeps_order {
            return None;
        }
        let is_upper;
        (args[0], bits[0], is_upper) = self.without_limit(args[0], steps.checked_sub(1)?)?;
        Some((self.op(op, &args), eval(op, ty, ty, &bits)?, is_upper))
    }

    /// `float as usize as f32`, without the integer. Its greatest value rounds to 2^64.
    pub(super) fn whole_part(&mut self, whole: Value, to: Type) -> Option<Value> {
        let float = self.unary(whole, Op::FToU).filter(|_| self.is_late())?;
        let most = eval(Op::UToF, Type::I64, to, &[u64::MAX])?;
        (self.ty(whole) == Type::I64 && self.ty(float) == to).then(|| {
            let positive = self.op_with(Op::FMax, float, 0);
            let within = self.op_with(Op::FMin, positive, most);
            self.op(Op::FTrunc, &[within])
        })
    }

    /// The low half of `(float as usize).min(cap)`. The cap has 32 bits, so a cast that saturates at 32
    /// serves.
    pub(super) fn capped_cast(&mut self, float: Value, cap: Value) -> Value {
        let short = self.short_cast(float);
        let cap = self.op(Op::Trunc, &[cap]);
        self.op(Op::MinU, &[short, cap])
    }

    pub(super) fn short_cast(&mut self, float: Value) -> Value {
        self.pure(Op::FToU, &Imm::None, &[float], Type::I32)
    }

    /// `(float as usize) < bound` or its opposite, in the 32 bits that the bound has.
    pub(super) fn narrow_cast_test(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (mut sides, at) = ([a, b], [Op::LtU, Op::LeU].each().position(|own| own == op)?);
        let float = self.unary(sides[at], Op::FToU)?;
        (self.is_late() && self.is_narrow(sides[1 - at])).then(|| {
            sides[at] = self.short_cast(float);
            sides[1 - at] = self.low_half(sides[1 - at]);
            self.op(op, &sides)
        })
    }

    /// The cast to 64 bits of the same float as this cast to 32. They are equal below `u32::MAX`.
    pub(super) fn wide_cast(&self, short: Value) -> Option<Value> {
        let float = (self.unary(short, Op::FToU)).filter(|_| self.ty(short) == Type::I32)?;
        self.at_hand(Op::FToU, &[float], Type::I64)
    }
}

pub(super) fn number(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}
