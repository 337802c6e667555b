//! Rules for conditions and selects.

use isowave_ir::lean::*;
use isowave_ir::{Op, Type, Value};

use super::Folder;
use super::compare::opposite;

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
                _ => None,
            },
            _ => None,
        }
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
        (self.is_late() && self.is_narrow(a) && self.is_narrow(b)).then(|| {
            let [a, b] = [a, b].map_each(|wide| self.op(Op::Trunc, &[wide]));
            let narrow = self.op(Op::Select, &[cond, a, b]);
            self.op(Op::ZExt, &[narrow])
        })
    }
}
