//! Integer division, and the upper half of a 64-bit product.

use super::Writer;
use isowave_ir::lean::*;
use isowave_ir::{Op, Type, Value};

/// Just under 2^32 and 2^64, so that a reciprocal that is an ulp too large still gives a low estimate.
const BELOW_2_32: u64 = 0x4f7f_fffe;
const BELOW_2_64: u64 = 0x5f7f_fffc;

impl Writer<'_> {
    pub(super) fn divide_signed(&mut self, a: Value, b: Value, remainder: bool) -> Value {
        let (sign_a, sign_b) = (self.sign(a), self.sign(b));
        let (a, b) = (self.negate_if(a, sign_a), self.negate_if(b, sign_b));
        let magnitude = self.divide_unsigned(a, b, remainder);
        let sign = if remainder {
            sign_a
        } else {
            self.op(Op::Xor, &[sign_a, sign_b])
        };
        self.negate_if(magnitude, sign)
    }

    pub(super) fn divide_unsigned(&mut self, a: Value, b: Value, remainder: bool) -> Value {
        if let Some(divisor @ 1..) = self.func.as_const(b) {
            let quotient = self.divide_by_constant(a, divisor);
            if !remainder {
                return quotient;
            }
            let product = self.op(Op::Mul, &[quotient, b]);
            return self.op(Op::Sub, &[a, product]);
        }
        if self.func.ty(a) == Type::I32 {
            return self.divide_by_reciprocal(a, b, remainder);
        }
        // Most 64-bit divisions are of indices that fit 32 bits, which is five times as quick.
        let ((a_low, a_high), (b_low, b_high)) = (self.halves(a), self.halves(b));
        let high = self.op(Op::Or, &[a_high, b_high]);
        let narrow = self.with(Op::Eq, high, 0);
        self.branch(narrow, |this, narrow| {
            if !narrow {
                return this.divide_by_reciprocal(a, b, remainder);
            }
            let result = this.divide_by_reciprocal(a_low, b_low, remainder);
            this.op(Op::ZExt, &[result])
        })
    }

    /// Granlund and Montgomery, "Division by Invariant Integers using Multiplication".
    fn divide_by_constant(&mut self, a: Value, divisor: u64) -> Value {
        let (width, log) = (self.func.ty(a).bits(), divisor.ilog2());
        if divisor.is_power_of_two() {
            return self.shift(Op::ShrU, a, log);
        }
        let (divisor, scale) = (u128::from(divisor), 1u128 << (width + log));
        let magic = scale.div_ceil(divisor);
        if magic * divisor - scale <= 1 << log {
            let high = self.with(Op::MulHiU, a, magic as u64);
            return self.shift(Op::ShrU, high, log);
        }
        let magic = (((2 << log) - divisor) << width) / divisor + 1;
        let high = self.with(Op::MulHiU, a, magic as u64);
        let rest = self.op(Op::Sub, &[a, high]);
        let half = self.shift(Op::ShrU, rest, 1);
        let sum = self.op(Op::Add, &[half, high]);
        self.shift(Op::ShrU, sum, log)
    }

    /// An estimate from below of `2^width / b`.
    fn reciprocal(&mut self, b: Value) -> Value {
        if self.func.ty(b) == Type::I32 {
            let float = self.convert(Op::UToF, &[b], Type::F32);
            let inverse = self.op(Op::Recip, &[float]);
            let scaled = self.with(Op::FMul, inverse, BELOW_2_32);
            return self.convert(Op::FToU, &[scaled], Type::I32);
        }
        let float = self.join_halves(b, Type::F32, Op::UToF);
        let inverse = self.op(Op::Recip, &[float]);
        let scaled = self.with(Op::FMul, inverse, BELOW_2_64);
        self.split_halves(scaled, false)
    }

    /// Rodeheffer, "Software Integer Division": Newton's method on the reciprocal leaves the
    /// quotient at most two short.
    fn divide_by_reciprocal(&mut self, a: Value, b: Value, remainder: bool) -> Value {
        let ty = self.func.ty(a);
        let zero = self.func.constant(ty, 0);
        let (minus_b, mut inverse) = (self.op(Op::Sub, &[zero, b]), self.reciprocal(b));
        for _ in 0..ty.bits() / 32 {
            let error = self.op(Op::Mul, &[minus_b, inverse]);
            let step = self.op(Op::MulHiU, &[inverse, error]);
            inverse = self.op(Op::Add, &[inverse, step]);
        }
        let mut quotient = self.op(Op::MulHiU, &[a, inverse]);
        let product = self.op(Op::Mul, &[quotient, b]);
        let mut rest = self.op(Op::Sub, &[a, product]);
        for _ in 0..2 {
            let short = self.op(Op::LeU, &[b, rest]);
            let (more, less) = (
                self.with(Op::Add, quotient, 1),
                self.op(Op::Sub, &[rest, b]),
            );
            quotient = self.op(Op::Select, &[short, more, quotient]);
            rest = self.op(Op::Select, &[short, less, rest]);
        }
        if remainder { rest } else { quotient }
    }

    /// Both halves of the 128-bit product.
    pub(super) fn multiply(&mut self, a: Value, b: Value, signed: bool) -> (Value, Value) {
        let widened = |this: &mut Self, value: Value| {
            let (low, high) = this.halves(value);
            (this.op(Op::ZExt, &[low]), this.op(Op::ZExt, &[high]))
        };
        let multiply_add = |this: &mut Self, x: Value, y: Value, addend: Value| {
            let product = this.op(Op::Mul, &[x, y]);
            this.op(Op::Add, &[product, addend])
        };
        let ((a0, a1), (b0, b1)) = (widened(self, a), widened(self, b));
        let lowest = self.op(Op::Mul, &[a0, b0]);
        let (_, carry) = widened(self, lowest);
        let first = multiply_add(self, a1, b0, carry);
        let (first_low, first_high) = widened(self, first);
        let second = multiply_add(self, a0, b1, first_low);
        let (_, second_high) = widened(self, second);
        let top = multiply_add(self, a1, b1, first_high);
        let mut high = self.op(Op::Add, &[top, second_high]);
        for (x, y) in [(a, b), (b, a)].each().such_that(|_| signed) {
            let sign = self.sign(x);
            let excess = self.op(Op::And, &[sign, y]);
            high = self.op(Op::Sub, &[high, excess]);
        }
        let words = [lowest, second].map_each(|part| self.op(Op::Trunc, &[part]));
        (self.op(Op::Pair, &words), high)
    }
}
