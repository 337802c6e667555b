//! Division by a constant, as a multiplication: Granlund and Montgomery, "Division by Invariant
//! Integers using Multiplication". The dividend's range often allows the short form. A small
//! dividend needs no constant for that, only a float's reciprocal.

use isowave_ir::lean::*;
use isowave_ir::{Imm, Op, Type, Value};

use super::Folder;

/// `(x + 0.5) / y` is at least `0.5 / y` from a whole number. A reciprocal that is an ulp off and one more
/// rounding move it by under `2^-22` of itself, which is half of that for dividends below this.
const SMALL: u64 = 1 << 20;

/// The least shift, from `least` on, with a multiplier `m` such that `x * m >> shift` is
/// `x / divisor` for all `x` up to `max`. The divisor is no power of two.
fn multiplier(divisor: u64, max: u64, least: u32) -> Option<(u128, u32)> {
    let divisor = u128::from(divisor);
    (least..128).find_map(|shift| {
        let error = divisor - (1 << shift) % divisor;
        (error * u128::from(max) < 1 << shift).then(|| ((1 << shift) / divisor + 1, shift))
    })
}

impl Folder<'_> {
    pub(super) fn divide_unsigned(&mut self, x: Value, divisor: u64) -> Value {
        let (ty, max) = (self.ty(x), self.range(x).max);
        let width = ty.bits();
        if ty == Type::I64 && max.max(divisor) <= u32::MAX.into() {
            let narrow = self.op(Op::Trunc, &[x]);
            let quotient = self.op_with(Op::DivU, narrow, divisor);
            return self.op(Op::ZExt, &[quotient]);
        }
        let fits = |value: u128| value <= ty.mask().into();
        if let Some((m, shift)) = multiplier(divisor, max, 0)
            && shift < width
            && fits(m * u128::from(max))
        {
            let product = self.op_with(Op::Mul, x, m as u64);
            return self.op_with(Op::ShrU, product, shift.into());
        }
        if let Some((m, shift)) = multiplier(divisor, max, width).filter(|&(m, _)| fits(m)) {
            let high = self.op_with(Op::MulHiU, x, m as u64);
            return self.op_with(Op::ShrU, high, (shift - width).into());
        }
        if let zeros @ 1.. = divisor.trailing_zeros() {
            let shorter = self.op_with(Op::ShrU, x, zeros.into());
            return self.divide_unsigned(shorter, divisor >> zeros);
        }
        // The multiplier is one bit too long, so its top bit becomes an addition.
        let log = divisor.ilog2() + 1;
        let m = (((1u128 << log) - u128::from(divisor)) << width) / u128::from(divisor) + 1;
        let high = self.op_with(Op::MulHiU, x, m as u64);
        let rest = self.op(Op::Sub, &[x, high]);
        let half = self.op_with(Op::ShrU, rest, 1);
        let sum = self.op(Op::Add, &[half, high]);
        self.op_with(Op::ShrU, sum, (log - 1).into())
    }

    pub(super) fn divide_small(&mut self, x: Value, y: Value) -> Option<Value> {
        if !self.is_late()
            || self.ty(x) != Type::I32
            || self.range(x).max >= SMALL
            || self.func.is_literal(y)
        {
            return None;
        }
        let [x, y] = [x, y].map_each(|whole| self.pure(Op::UToF, &Imm::None, &[whole], Type::F32));
        let inverse = self.op(Op::Recip, &[y]);
        let half = self.op_with(Op::FMul, inverse, 0.5f32.to_bits().into());
        let quotient = self.op(Op::Fma, &[x, inverse, half]);
        Some(self.pure(Op::FToU, &Imm::None, &[quotient], Type::I32))
    }

    pub(super) fn divide_signed(&mut self, x: Value, divisor: i64) -> Value {
        let (ty, size) = (self.ty(x), divisor.unsigned_abs());
        let (width, log) = (ty.bits(), size.ilog2());
        let quotient = if size.is_power_of_two() {
            let spread = if size == 2 { Op::ShrU } else { Op::ShrS };
            let sign = self.op_with(spread, x, (width - 1).into());
            let bias = self.op_with(Op::And, sign, size - 1);
            let biased = self.op(Op::Add, &[x, bias]);
            self.op_with(Op::ShrS, biased, log.into())
        } else {
            // The least number is one further from zero, but being negative it may take the error too.
            let (m, shift) = multiplier(size, ty.mask() >> 1, width)
                .expect("the width plus the logarithm serves");
            let mut high = self.op_with(Op::MulHiS, x, m as u64);
            if m >> (width - 1) != 0 {
                high = self.op(Op::Add, &[high, x]);
            }
            let floor = self.op_with(Op::ShrS, high, (shift - width).into());
            let is_negative = self.op_with(Op::ShrU, high, (width - 1).into());
            self.op(Op::Add, &[floor, is_negative])
        };
        let zero = self.constant(ty, 0);
        if divisor < 0 {
            self.op(Op::Sub, &[zero, quotient])
        } else {
            quotient
        }
    }
}
