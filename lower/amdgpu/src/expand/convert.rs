//! Conversions between floats and 64-bit integers, correctly rounded and saturating.

use super::Writer;
use isowave_ir::lean::*;
use isowave_ir::{Op, Type, Value};

const TWO_32: f64 = 4_294_967_296.0;

impl Writer<'_> {
    /// `high * 2^32 + low`, where `convert_high` converts the upper half. In `f64` only the sum rounds.
    pub(super) fn join_halves(&mut self, a: Value, ty: Type, convert_high: Op) -> Value {
        let (low, high) = self.halves(a);
        let (low, high) = (
            self.convert(Op::UToF, &[low], ty),
            self.convert(convert_high, &[high], ty),
        );
        let scale = self.float(ty, TWO_32);
        self.op(Op::Fma, &[high, scale, low])
    }

    /// The whole part of a float: 0 for a NaN or a negative one, and right from 2^64 on if `saturates`.
    pub(super) fn split_halves(&mut self, a: Value, saturates: bool) -> Value {
        let ty = self.func.ty(a);
        let (down, up) = (self.float(ty, 1.0 / TWO_32), self.float(ty, -TWO_32));
        let scaled = self.op(Op::FMul, &[a, down]);
        let high = self.op(Op::FTrunc, &[scaled]);
        let mut taken = high;
        if saturates {
            // The upper half of the greatest float below 2^64. Any greater one leaves too much.
            let most = self.float(ty, TWO_32 - if ty == Type::F32 { 256.0 } else { 1.0 });
            taken = self.op(Op::FMin, &[high, most]);
        }
        let low = self.op(Op::Fma, &[taken, up, a]);
        let halves = [low, high].map_each(|half| self.convert(Op::FToU, &[half], Type::I32));
        self.op(Op::Pair, &halves)
    }

    pub(super) fn long_to_float(&mut self, a: Value, ty: Type, signed: bool) -> Value {
        if ty == Type::F64 {
            return self.join_halves(a, ty, if signed { Op::SToF } else { Op::UToF });
        }
        let sign = signed.then(|| self.sign(a));
        let magnitude = sign.map_or(a, |sign| self.negate_if(a, sign));
        // The top 32 significant bits, the lowest of them sticky, round as the whole does.
        let high = self.op(Op::High, &[magnitude]);
        let zeros = self.op(Op::Clz, &[high]);
        let normal = self.op(Op::Shl, &[magnitude, zeros]);
        let (rest, top) = self.halves(normal);
        let sticky = self.with(Op::MinU, rest, 1);
        let top = self.op(Op::Or, &[top, sticky]);
        let rounded = self.convert(Op::UToF, &[top], Type::F32);
        let bias = self.func.constant(Type::I32, 127 + 32);
        let exponent = self.op(Op::Sub, &[bias, zeros]);
        let mut scale = self.shift(Op::Shl, exponent, 23);
        if let Some(sign) = sign {
            let sign = self.op(Op::High, &[sign]);
            let bit = self.with(Op::And, sign, 1 << 31);
            scale = self.op(Op::Or, &[scale, bit]);
        }
        let scale = self.convert(Op::Bitcast, &[scale], Type::F32);
        self.op(Op::FMul, &[rounded, scale])
    }

    pub(super) fn float_to_signed(&mut self, a: Value) -> Value {
        let size = self.op(Op::FAbs, &[a]);
        let magnitude = self.split_halves(size, true);
        let zero = self.float(self.func.ty(a), 0.0);
        let negative = self.op(Op::FLt, &[a, zero]);
        let [ones, none, most] =
            [u64::MAX, 0, i64::MAX as u64].map_each(|bits| self.func.constant(Type::I64, bits));
        let sign = self.op(Op::Select, &[negative, ones, none]);
        let limit = self.op(Op::Sub, &[most, sign]);
        let clamped = self.op(Op::MinU, &[magnitude, limit]);
        self.negate_if(clamped, sign)
    }
}
