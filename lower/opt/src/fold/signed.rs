//! Rules for integers that may be negative, of which an unsigned [`Range`] says nothing.
//!
//! Their bounds are worked out from their definitions when a signed operation asks.

use isowave_ir::lean::*;
use isowave_ir::{Imm, Op, Type, Value, Width};

use super::Folder;
use crate::range::{Range, Signed};
use crate::shape::mirror;

/// How many definitions are followed.
const DEPTH: u32 = 4;

impl Folder<'_> {
    pub(super) fn signed(&self, value: Value) -> Signed {
        self.signed_within(value, DEPTH)
    }

    fn signed_within(&self, value: Value, depth: u32) -> Signed {
        let ty = self.ty(value);
        if let Some(signed) = self.range(value).signed(ty) {
            return signed;
        }
        let Some(inst) = self.func.def(value).filter(|_| depth > 0) else {
            return Signed::of(ty);
        };
        let of = |arg| self.signed_within(arg, depth - 1);
        match (inst.op, &*inst.args, inst.mem().map(|mem| mem.width)) {
            (.., Some(Width::I8)) | (Op::SExt8, ..) => Signed::with_bits(8),
            (.., Some(Width::I16)) | (Op::SExt16, ..) => Signed::with_bits(16),
            (Op::SExt, &[a], _) => of(a),
            (Op::Not | Op::Trunc, &[a], _) => Signed::after(inst.op, ty, of(a), Signed::of(ty)),
            (Op::Select, &[_, a, b], _) => of(a).join(of(b)),
            (op, &[a, b], _) if Signed::follows(op) => Signed::after(op, ty, of(a), of(b)),
            _ => Signed::of(ty),
        }
    }

    /// The range of an operation's result, where only the signed bounds of its operands give one.
    pub(super) fn range_by_signs(&self, op: Op, ty: Type, a: Value, b: Value) -> Option<Range> {
        let is_bounded = |inst: &isowave_ir::Inst| matches!(inst.op, Op::MinS | Op::RemS);
        match op {
            Op::MinS | Op::MaxS => {}
            Op::Add if self.func.def(a).is_some_and(is_bounded) => {}
            _ => return None,
        }
        let (x, y) = (self.signed(a), self.signed(b));
        let mut result = Signed::after(op, ty, x, y);
        // One of a number and its mirror image is not negative.
        if op == Op::MaxS
            && let Some(gap) = mirror(&self.func, a, b)
            && (gap != 0 || x.min > Signed::of(ty).min)
        {
            result.min = result.min.max(0);
        }
        result.range()
    }

    /// Notes that a value is not negative, if what has been learnt of its operands says so.
    pub(super) fn learn_sign(&mut self, value: Value) {
        if let Some(range) = self.signed(value).range() {
            self.restrict(value, range);
        }
    }

    /// A signed operation on two integers, of which one may be negative.
    pub(super) fn with_signs(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (x, y) = (self.signed(a), self.signed(b));
        match op {
            Op::MinS | Op::MaxS if x.max <= y.min => {
                return Some(if op == Op::MinS { a } else { b });
            }
            Op::MinS | Op::MaxS if y.max <= x.min => {
                return Some(if op == Op::MinS { b } else { a });
            }
            Op::LtS | Op::LeS => {
                let strict = i128::from(op == Op::LtS);
                let (always, never) = (x.max + strict <= y.min, x.min + strict > y.max);
                if always || never {
                    return Some(self.constant(Type::Bool, always.into()));
                }
            }
            _ => {}
        }
        if self.ty(a) != Type::I64 || !self.is_late() {
            return None;
        }
        if x.fits_i32() && y.fits_i32() {
            return self.in_32_bits(op, a, b, x, y);
        }
        self.of_difference(op, a, b)
    }

    fn in_32_bits(&mut self, op: Op, a: Value, b: Value, x: Signed, y: Signed) -> Option<Value> {
        let args = match op {
            Op::ShrS if (0..32).contains(&y.min) && y.max < 32 => [self.low_half(a), b],
            Op::ShrS => return None,
            Op::DivS | Op::RemS if x.min == i32::MIN.into() && (y.min..=y.max).contains(&-1) => {
                return None;
            }
            _ => [self.low_half(a), self.low_half(b)],
        };
        let result = self.op(op, &args);
        Some(match op {
            Op::LtS | Op::LeS => result,
            _ => self.op(Op::SExt, &[result]),
        })
    }

    /// `x as f32` from 32 bits.
    pub(super) fn narrow_to_float(&mut self, value: Value, to: Type) -> Option<Value> {
        (self.ty(value) == Type::I64 && self.signed(value).fits_i32()).then(|| {
            let low = self.op(Op::Trunc, &[value]);
            self.pure(Op::SToF, &Imm::None, &[low], to)
        })
    }

    /// The two unsigned numbers of 32 bits that a value is the difference of, which takes 33.
    fn difference(&mut self, value: Value) -> Option<[Value; 2]> {
        let (a, b) = match self.with_const(value, Op::Add) {
            Some((a, negated)) => (a, self.constant(Type::I64, negated.wrapping_neg())),
            None => self.binary(value, Op::Sub)?,
        };
        (self.is_narrow(a) && self.is_narrow(b)).then_some([a, b])
    }

    /// Whether `value` is such a difference, and compares with `other` as its low half does. That half is
    /// large where the difference is negative.
    pub(super) fn compares_by_low_half(&mut self, value: Value, other: Value) -> bool {
        self.is_late()
            && self.is_narrow(other)
            && self.difference(value).is_some_and(|[a, b]| {
                self.range(other).max + self.range(b).max < (1 << 32) + self.range(a).min
            })
    }

    /// The sign of such a difference, its positive part and its size.
    fn of_difference(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let zeros = [a, b].map_each(|value| self.func.as_const(value) == Some(0));
        let [x, y] = self.difference(if zeros[0] { b } else { a })?;
        let unsigned = if op == Op::LtS { Op::LtU } else { Op::LeU };
        let lower = match (op, zeros) {
            (Op::LtS | Op::LeS, [_, true]) => return Some(self.op(unsigned, &[x, y])),
            (Op::LtS | Op::LeS, [true, _]) => return Some(self.op(unsigned, &[y, x])),
            (Op::MaxS, [_, true]) => y,
            (Op::MaxS, _) if self.difference(b) == Some([y, x]) => self.op(Op::MinU, &[x, y]),
            _ => return None,
        };
        let upper = self.op(Op::MaxU, &[x, y]);
        let [upper, lower] = [upper, lower].map_each(|wide| self.low_half(wide));
        let rest = self.op(Op::Sub, &[upper, lower]);
        Some(self.op(Op::ZExt, &[rest]))
    }
}
