//! Rules for conditions and selects.

use isowave_ir::lean::*;
use isowave_ir::{Op, Type, Value};

use super::Folder;
use super::compare::opposite;
use crate::spans::{outside, span, union};

/// A GPU has few registers for `bool`s.
const MAX_FLAGS: usize = 32;

impl Folder<'_> {
    pub(super) fn logic(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        match *args {
            [cond, a, b] => self.select(cond, a, b, ty),
            [a] => self.negation(a),
            [a, b] => match (op, self.func.as_const(b)) {
                (Op::And, Some(1)) | (Op::Or | Op::Xor, Some(0)) => Some(a),
                (Op::And | Op::Or, Some(_)) => Some(b),
                (Op::Xor, Some(_)) => Some(self.op(Op::Not, &[a])),
                (Op::And | Op::Or, _) if a == b => Some(a),
                (Op::And | Op::Or, _) if let Some(one) = self.one_comparison(op, a, b) => Some(one),
                (Op::And | Op::Or, _) if self.is_late() => (self.both_edges(op, a, b))
                    .or_else(|| self.one_span(op, a, b))
                    .or_else(|| self.fixed_together(op, a, b)),
                _ => None,
            },
            _ => None,
        }
    }

    /// Hints that a parameter or a result is a flag, if all that it is given are.
    pub fn note_flag(&mut self, value: Value, given: &[Value]) {
        if self.hints.flags.len() < MAX_FLAGS && given.iter().all(|&source| self.is_flag(source)) {
            self.hints.flags.insert(value);
        }
    }

    /// Whether a number is 0, 1 or `condition as u32`, so that it takes nothing to make a `bool` of it.
    fn is_flag(&self, value: Value) -> bool {
        let is_bit = |&value: &Value| matches!(self.func.as_const(value), Some(0 | 1));
        let choice = self.func.args_of(value, Op::Select);
        self.ty(value) == Type::I32
            && (is_bit(&value)
                || choice.is_some_and(|args| args[1..].iter().all(is_bit))
                || self.hints.flags.contains(&value))
    }

    /// `(p && x) && q` as `x && (p && q)`, where a loop leaves `p` and `q` alone.
    fn fixed_together(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let parted = |x, y| match (self.is_invariant(x), self.is_invariant(y)) {
            (true, false) => Some((x, y)),
            (false, true) => Some((y, x)),
            _ => None,
        };
        let (q, chain) = parted(a, b)?;
        let (x, y) = self.binary(chain, op)?;
        let (p, own) = parted(x, y)?;
        let fixed = self.op(op, &[p, q]);
        Some(self.op(op, &[own, fixed]))
    }

    /// `0 <= x && x < n`, or its opposite, as one unsigned comparison, also at the end of a chain.
    fn both_edges(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        if let Some(both) = self.edges(op, a, b).or_else(|| self.edges(op, b, a)) {
            return Some(both);
        }
        let (before, last) = self.binary(a, op)?;
        let both = self.edges(op, last, b)?;
        Some(self.op(op, &[before, both]))
    }

    fn edges(&mut self, op: Op, low: Value, high: Value) -> Option<Value> {
        // Each as the comparison that holds inside.
        let inside = |test: Value| {
            let inst = self.func.def(test)?;
            let contrary = opposite(inst.op)?;
            Some(match op {
                Op::And => (inst.op, inst.args[0], inst.args[1]),
                _ => (contrary, inst.args[1], inst.args[0]),
            })
        };
        let ((Op::LeS, zero, x), (less, y, bound)) = (inside(low)?, inside(high)?) else {
            return None;
        };
        let bound = match less {
            _ if x != y || self.func.as_const(zero) != Some(0) => return None,
            Op::LtS => self.op_with(Op::MaxS, bound, 0),
            Op::LtU => self.op_with(Op::MinU, bound, (self.ty(x).mask() >> 1) + 1),
            _ => return None,
        };
        Some(match op {
            Op::And => self.op(Op::LtU, &[x, bound]),
            _ => self.op(Op::LeU, &[bound, x]),
        })
    }

    /// Two tests of one number against constants as one, such as `x - 10 < 5` for `10 <= x && x < 15`.
    fn one_span(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let ((x, first), (y, second)) = (span(&self.func, a)?, span(&self.func, b)?);
        let [start, end] = match op {
            _ if x != y => return None,
            Op::Or => union(first, second)?,
            _ => outside(union(outside(first), outside(second))?),
        };
        let moved = self.op_with(Op::Sub, x, start.into());
        Some(self.op_with(Op::LtU, moved, end.wrapping_sub(start).into()))
    }

    fn negation(&mut self, value: Value) -> Option<Value> {
        let inst = self.func.def(value)?;
        let (op, a, b) = (inst.op, *inst.args.first()?, *inst.args.last()?);
        match op {
            Op::Not => Some(a),
            Op::FEq => Some(self.op(Op::FNe, &[a, b])),
            Op::FNe => Some(self.op(Op::FEq, &[a, b])),
            _ => Some(self.op(opposite(op)?, &[b, a])),
        }
    }

    fn select(&mut self, cond: Value, a: Value, b: Value, ty: Type) -> Option<Value> {
        match self.func.as_const(cond) {
            Some(0) => return Some(b),
            Some(_) => return Some(a),
            None if a == b || self.func.is_undef(b) => return Some(a),
            None if self.func.is_undef(a) => return Some(b),
            None => {}
        }
        if let Some(plain) = self.unary(cond, Op::Not) {
            return Some(self.op(Op::Select, &[plain, b, a]));
        }
        let arm = |value, side: usize| {
            self.func
                .args_of(value, Op::Select)
                .filter(|args| args[0] == cond)
                .map_or(value, |args| args[side])
        };
        if (arm(a, 1), arm(b, 2)) != (a, b) {
            return Some(self.op(Op::Select, &[cond, arm(a, 1), arm(b, 2)]));
        }
        if ty == Type::Bool {
            let (op, negated, other) = match (self.func.as_const(a), self.func.as_const(b)) {
                (_, Some(0)) => (Op::And, false, a),
                (Some(1), _) => (Op::Or, false, b),
                (Some(_), _) => (Op::And, true, b),
                (_, Some(_)) => (Op::Or, true, a),
                _ => return None,
            };
            let cond = if negated {
                self.op(Op::Not, &[cond])
            } else {
                cond
            };
            return Some(self.op(op, &[cond, other]));
        }
        if let Some(test) = self.func.def(cond)
            && (test.args == [a, b] || test.args == [b, a])
        {
            let smaller = test.args[0] == a;
            match test.op {
                Op::LtU | Op::LeU => {
                    return Some(self.op(if smaller { Op::MinU } else { Op::MaxU }, &[a, b]));
                }
                Op::LtS | Op::LeS => {
                    return Some(self.op(if smaller { Op::MinS } else { Op::MaxS }, &[a, b]));
                }
                _ => {}
            }
        }
        if let Some(one) = (self.one_select(cond, a, b)).or_else(|| self.same_bit(cond, a, b)) {
            return Some(one);
        }
        if self.is_late() && ty.is_float() {
            return self.sum_or_difference(cond, [a, b], ty);
        }
        (self.is_late() && self.is_narrow(a) && self.is_narrow(b)).then(|| {
            let [a, b] = [a, b].map_each(|wide| self.op(Op::Trunc, &[wide]));
            let narrow = self.op(Op::Select, &[cond, a, b]);
            self.op(Op::ZExt, &[narrow])
        })
    }

    /// A number that is 0 or 1, made from a test of another such.
    fn same_bit(&mut self, cond: Value, a: Value, b: Value) -> Option<Value> {
        let arms = [self.func.as_const(a)?, self.func.as_const(b)?];
        let (bit, keeps) = match (self.with_const(cond, Op::Ne), self.with_const(cond, Op::Eq)) {
            (Some((bit, 0)), _) => (bit, arms == [1, 0]),
            (_, Some((bit, 0))) => (bit, arms == [0, 1]),
            _ => return None,
        };
        let fits = matches!(arms, [0, 1] | [1, 0]) && self.ty(bit) == self.ty(a);
        (fits && self.is_late() && self.range(bit).max <= 1)
            .then(|| self.op_with(Op::Xor, bit, (!keeps).into()))
    }

    /// A choice of a choice that has only two outcomes. Several such share the joint condition.
    fn one_select(&mut self, cond: Value, a: Value, b: Value) -> Option<Value> {
        let (is_first, common, inner) =
            [(true, b, a), (false, a, b)]
                .each()
                .find_map(|(is_first, common, arm)| {
                    let inner = self
                        .func
                        .args_of(arm, Op::Select)
                        .filter(|_| self.is_late())?;
                    (inner[1..].contains(&common))
                        .then(|| (is_first, common, [inner[0], inner[1], inner[2]]))
                })?;
        let is_yes = inner[2] == common;
        let tests = [(cond, is_first), (inner[0], is_yes)].map_each(|(test, holds)| match holds {
            true => test,
            false => self.op(Op::Not, &[test]),
        });
        let (both, other) = (self.op(Op::And, &tests), inner[2 - usize::from(is_yes)]);
        Some(self.op(Op::Select, &[both, other, common]))
    }

    /// A choice between `x + y` and `x - y` adds `y` times a sign, which butterflies share.
    fn sum_or_difference(&mut self, cond: Value, arms: [Value; 2], ty: Type) -> Option<Value> {
        let (sum, (x, y)) =
            (0..2).find_map(|sum| Some((sum, self.binary(arms[1 - sum], Op::FSub)?)))?;
        self.binary(arms[sum], Op::FAdd)
            .filter(|&terms| terms == (x, y) || terms == (y, x))?;
        let one = if ty == Type::F32 {
            1f32.to_bits().into()
        } else {
            1f64.to_bits()
        };
        let [yes, no] = [sum, 1 - sum]
            .map_each(|negative| self.constant(ty, one | (negative as u64) << (ty.bits() - 1)));
        let sign = self.op(Op::Select, &[cond, yes, no]);
        Some(self.op(Op::Fma, &[y, sign, x]))
    }
}
