//! The distance from one address to the next.

use isowave_ir::lean::*;
use isowave_ir::{Function, Loc, Op, Stmt, Type, Value};

use crate::edit::append;
use crate::sum::Terms;

/// As a [`Sum`](crate::sum::Sum) without its constant.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Step {
    pub terms: Terms,
    pub unit: Option<u32>,
}

impl Step {
    /// The operations that it takes, beside the scaling that comes with its addition.
    pub fn cost(&self) -> usize {
        let factors = (self.terms.iter()).sum_of(|term| term.0.iter().flat().count());
        let scalings = match (&*self.terms, self.unit) {
            ([(_, 1..)], None) => 0,
            (terms, _) => terms
                .iter()
                .such_that(|term| term.1.unsigned_abs() != 1)
                .count(),
        };
        factors.saturating_sub(1) + scalings
    }

    /// Appends what gives its bytes.
    pub fn write(&self, func: &mut Function, stmts: &mut Vec<Stmt>, loc: Loc) -> Value {
        let ty = self.unit.map_or(Type::I64, |_| Type::I32);
        let mut writer = Writer { func, stmts, loc };
        // A lone sign goes with the scaling.
        let sign = match (&*self.terms, self.unit) {
            ([(_, ..0)], Some(_)) => -1,
            _ => 1,
        };
        let mut sum = None;
        for (factors, times) in &self.terms {
            let mut product = None;
            for &factor in factors.iter().flat() {
                let factor = match writer.func.ty(factor) == ty {
                    true => factor,
                    false => writer.op(Op::Trunc, &[factor], ty),
                };
                product = Some(writer.join(Op::Mul, product, factor));
            }
            let term = writer.scale(product.expect("a term has a factor"), times * sign);
            sum = Some(writer.join(Op::Add, sum, term));
        }
        let sum = sum.expect("a step has a term");
        self.unit.map_or(sum, |bytes| {
            let wide = writer.op(Op::SExt, &[sum], Type::I64);
            writer.scale(wide, i64::from(bytes) * sign)
        })
    }
}

struct Writer<'a> {
    func: &'a mut Function,
    stmts: &'a mut Vec<Stmt>,
    loc: Loc,
}

impl Writer<'_> {
    fn op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        append(self.func, self.stmts, op, args, ty, self.loc)
    }

    fn join(&mut self, op: Op, before: Option<Value>, next: Value) -> Value {
        before.map_or(next, |before| {
            self.op(op, &[before, next], self.func.ty(before))
        })
    }

    fn scale(&mut self, value: Value, times: i64) -> Value {
        let (op, ty, by) = match times {
            1 => return value,
            2.. if times.count_ones() == 1 => (Op::Shl, Type::I32, times.ilog2().into()),
            _ => (Op::Mul, self.func.ty(value), times as u64),
        };
        let by = self.func.constant(ty, by);
        self.join(op, Some(value), by)
    }
}
