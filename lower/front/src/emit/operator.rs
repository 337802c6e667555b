//! Unary and binary operators, with Rust's meaning as in a release build.

use isowave_ir::lean::*;
use isowave_ir::{Op, Type, Value};

use super::place::Place;
use super::{Emit, Flow, Values};
use crate::compiler::ill_typed;
use crate::syntax::{BinOp, UnOp};
use crate::tree::Node;
use crate::types::{Head, Int, Ty};

/// The library's own sums and quotients stay exact under `fast_math`.
fn may_relax(op: BinOp, left: &Node) -> bool {
    left.pos.0.is_some() || op == BinOp::Mul
}

impl Emit<'_, '_> {
    /// Brings an 8- or 16-bit result back into its type's range.
    pub(super) fn wrap(&mut self, value: Value, int: Int) -> Value {
        match (int.bits, int.signed) {
            (8, true) => self.op(Op::SExt8, &[value]),
            (16, true) => self.op(Op::SExt16, &[value]),
            (8 | 16, false) => {
                let mask = self.b.i32(int.mask() as u32);
                self.op(Op::And, &[value, mask])
            }
            _ => value,
        }
    }

    pub(super) fn unary(&mut self, op: UnOp, operand: &Node) -> Flow<Values> {
        let (value, ty) = (self.expr(operand)?, self.ty(operand));
        Ok(match (op, self.head(ty)) {
            (UnOp::Neg, Head::Float(_)) => [self.op(Op::FNeg, &value)].into(),
            (UnOp::Neg, Head::Int(int)) => {
                let zero = self.integer(0, int);
                self.arithmetic(BinOp::Sub, ty, zero, value)?
            }
            (UnOp::Not, Head::Bool) => [self.op(Op::Not, &value)].into(),
            (UnOp::Not, Head::Int(int)) if int.bits < 32 => {
                let ones = self.integer(u128::MAX, int);
                [self.op(Op::Xor, &[value[0], ones[0]])].into()
            }
            (UnOp::Not, Head::Int(_)) => value.iter().map_few(|&v| self.op(Op::Not, &[v])),
            _ => {
                let (of_trait, method) = op.names();
                self.call_library(&format!("{of_trait}::{method}"), &[ty], vec![value])?
            }
        })
    }

    pub(super) fn binary(&mut self, op: BinOp, left: &Node, right: &Node) -> Flow<Values> {
        let types = [self.ty(left), self.ty(right)];
        let scalar = |ty| ty == Ty::NEVER || self.cx.types.head(ty).is_scalar();
        if types.each().all(scalar) {
            let operands = [self.expr(left)?, self.expr(right)?];
            return self.on_scalars(op, types, operands, may_relax(op, left));
        }
        let mut args = Vec::new();
        for &operand in &[left, right] {
            args.push(if op.compares() {
                let place = self.place(operand, false)?;
                self.borrow(&place, operand.ty)?
            } else {
                self.expr(operand)?
            });
        }
        let (of_trait, method) = op.names();
        self.call_library(&format!("{of_trait}::{method}"), &types, args)
    }

    fn on_scalars(
        &mut self,
        op: BinOp,
        types: [Ty; 2],
        operands: [Values; 2],
        may_relax: bool,
    ) -> Flow<Values> {
        if may_relax && let Some(value) = self.relaxed(op, types[0], &operands[0], &operands[1]) {
            return Ok([value].into());
        }
        self.primitive(op, types, operands)
    }

    /// What `fast_math` makes of an operator.
    fn relaxed(&mut self, op: BinOp, ty: Ty, left: &[Value], right: &[Value]) -> Option<Value> {
        let (&[a], &[b]) = (left, right) else {
            return None;
        };
        if !self.frame.fast_math || !self.head(ty).is_float() || self.b.ty(a) != self.b.ty(b) {
            return None;
        }
        let (op, b) = match (op, self.known(b)) {
            (BinOp::Add, _) => (Op::LooseAdd, b),
            (BinOp::Sub, _) => (Op::LooseAdd, self.op(Op::FNeg, &[b])),
            (BinOp::Mul, _) => (Op::LooseMul, b),
            (BinOp::Div, Some(bits)) if ty == Ty::F32 => (
                Op::LooseMul,
                self.b.f32(f32::from_bits(bits as u32).recip()),
            ),
            (BinOp::Div, None) if ty == Ty::F32 => (Op::LooseMul, self.op(Op::Recip, &[b])),
            _ => return None,
        };
        Some(self.op(op, &[a, b]))
    }

    pub(super) fn compound(&mut self, op: BinOp, target: &Node, value: &Node) -> Flow<Values> {
        let types = [self.ty(target), self.ty(value)];
        // rustc takes the right side first only where it sees scalars, and so not in generic code.
        let head = |ty| self.cx.types.head(ty);
        let (place, operand) = if head(target.ty).is_scalar() && head(value.ty).is_scalar() {
            let operand = self.expr(value)?;
            (self.place(target, true)?, operand)
        } else {
            (self.place(target, true)?, self.expr(value)?)
        };
        if !types.iter().all(|&ty| self.head(ty).is_scalar()) {
            let (of_trait, method) = op.names();
            let args = vec![self.borrow(&place, types[0])?, operand];
            return self.call_library(&format!("{of_trait}Assign::{method}_assign"), &types, args);
        }
        let old = self.read_as(&place, types[0])?;
        let new = self.on_scalars(op, types, [old, operand], may_relax(op, target))?;
        self.write_to(&place, &new, types[0])?;
        Ok(Few::None)
    }

    /// An operator trait's method, on scalars or references to them.
    pub(super) fn operator_method(
        &mut self,
        (op, assigns): (BinOp, bool),
        types: &[Ty],
        args: Vec<Values>,
    ) -> Flow<Values> {
        let left = match assigns {
            true => self.cx.types.reference(true, types[0]),
            false => types[0],
        };
        let (place, left) = self.peel(Place::Values(args[0].clone()), left)?;
        let (other, right) = self.peel(Place::Values(args[1].clone()), types[1])?;
        let operands = [self.read_as(&place, left)?, self.read_as(&other, right)?];
        let result = self.on_scalars(op, [left, right], operands, true)?;
        if assigns {
            self.write_to(&place, &result, left)?;
            return Ok(Few::None);
        }
        Ok(result)
    }

    pub(super) fn primitive(
        &mut self,
        op: BinOp,
        [ty, other]: [Ty; 2],
        [a, b]: [Values; 2],
    ) -> Flow<Values> {
        match (self.head(ty), self.head(other)) {
            (Head::Int(int), Head::Int(_)) if op.shifts() => self.shift(op, int, a, b[0]),
            (left, right) if left != right => self.no_operator(op, ty, other),
            _ if op.compares() => Ok([self.compare(op, ty, &a, &b)?].into()),
            _ => self.arithmetic(op, ty, a, b),
        }
    }

    fn no_operator<T>(&self, op: BinOp, left: Ty, right: Ty) -> Flow<T> {
        let (left, right) = (self.cx.show(left), self.cx.show(right));
        Ok(ill_typed(format!(
            "cannot `{}` `{left}` and `{right}`",
            op.names().1
        ))?)
    }

    fn shift(&mut self, op: BinOp, int: Int, value: Values, mut amount: Value) -> Flow<Values> {
        if self.b.ty(amount) == Type::I64 {
            amount = self.op(Op::Trunc, &[amount]);
        }
        if !matches!(int.bits, 32 | 64) {
            let mask = self.b.i32(u32::from(int.bits) - 1);
            amount = self.op(Op::And, &[amount, mask]);
        }
        let shift = match op {
            BinOp::Shl => Op::Shl,
            _ if int.signed => Op::ShrS,
            _ => Op::ShrU,
        };
        if int.bits == 128 {
            return self.wide(shift, vec![value, [amount].into()]);
        }
        let shifted = self.op(shift, &[value[0], amount]);
        Ok([match op {
            BinOp::Shl => self.wrap(shifted, int),
            _ => shifted,
        }]
        .into())
    }

    /// A 128-bit operation, which the library does on pairs of halves.
    fn wide(&mut self, op: Op, args: Vec<Values>) -> Flow<Values> {
        self.call_library(&format!("wide::{}", op.name()), &[], args)
    }

    pub(super) fn compare(&mut self, op: BinOp, ty: Ty, a: &[Value], b: &[Value]) -> Flow<Value> {
        let head = self.head(ty);
        let column = match head {
            Head::Float(_) => 2,
            Head::Int(int) => usize::from(int.signed),
            Head::Bool | Head::Char => 0,
            _ => return self.no_operator(op, ty, ty),
        };
        let (row, a, b) = match op {
            BinOp::Eq => ([Op::Eq, Op::Eq, Op::FEq], a, b),
            BinOp::Ne => ([Op::Ne, Op::Ne, Op::FNe], a, b),
            BinOp::Lt => ([Op::LtU, Op::LtS, Op::FLt], a, b),
            BinOp::Gt => ([Op::LtU, Op::LtS, Op::FLt], b, a),
            BinOp::Le => ([Op::LeU, Op::LeS, Op::FLe], a, b),
            _ => ([Op::LeU, Op::LeS, Op::FLe], b, a),
        };
        if a.len() == 2 {
            return Ok(self.wide(row[column], vec![a.into(), b.into()])?[0]);
        }
        if head == Head::Bool && matches!(op, BinOp::Eq | BinOp::Ne) {
            let differ = self.op(Op::Xor, &[a[0], b[0]]);
            return Ok(if op == BinOp::Ne {
                differ
            } else {
                self.op(Op::Not, &[differ])
            });
        }
        let operands = [self.as_number(a[0]), self.as_number(b[0])];
        Ok(self.op(row[column], &operands))
    }

    fn arithmetic(&mut self, op: BinOp, ty: Ty, a: Values, b: Values) -> Flow<Values> {
        let head = self.head(ty);
        let signed = matches!(head, Head::Int(int) if int.signed);
        let code = match (op, head) {
            (BinOp::Add, Head::Float(_)) => Op::FAdd,
            (BinOp::Sub, Head::Float(_)) => Op::FSub,
            (BinOp::Mul, Head::Float(_)) => Op::FMul,
            (BinOp::Div, Head::Float(_)) => Op::FDiv,
            (BinOp::Rem, Head::Float(_)) => {
                return self.call_library("soft::rem", &[ty], vec![a, b]);
            }
            (BinOp::BitAnd, Head::Int(_) | Head::Bool) => Op::And,
            (BinOp::BitOr, Head::Int(_) | Head::Bool) => Op::Or,
            (BinOp::BitXor, Head::Int(_) | Head::Bool) => Op::Xor,
            (BinOp::Add, Head::Int(_)) => Op::Add,
            (BinOp::Sub, Head::Int(_)) => Op::Sub,
            (BinOp::Mul, Head::Int(_)) => Op::Mul,
            (BinOp::Div, Head::Int(_)) if signed => Op::DivS,
            (BinOp::Div, Head::Int(_)) => Op::DivU,
            (BinOp::Rem, Head::Int(_)) if signed => Op::RemS,
            (BinOp::Rem, Head::Int(_)) => Op::RemU,
            _ => return self.no_operator(op, ty, ty),
        };
        let int = match head {
            Head::Int(int) if !matches!(code, Op::And | Op::Or | Op::Xor) => int,
            _ => {
                return Ok((0..a.len()).map_few(|i| self.op(code, &[a[i], b[i]])));
            }
        };
        let divides = matches!(op, BinOp::Div | BinOp::Rem);
        if divides {
            self.check_division(op, ty, int, &a, &b)?;
        }
        if int.bits == 128 {
            return self.wide(code, vec![a, b]);
        }
        let result = self.op(code, &[a[0], b[0]]);
        Ok([if divides {
            result
        } else {
            self.wrap(result, int)
        }]
        .into())
    }

    fn check_division(
        &mut self,
        op: BinOp,
        ty: Ty,
        int: Int,
        a: &[Value],
        b: &[Value],
    ) -> Flow<()> {
        let [by_zero, overflow] = match op {
            BinOp::Div => [
                "attempt to divide by zero",
                "attempt to divide with overflow",
            ],
            _ => [
                "attempt to calculate the remainder with a divisor of zero",
                "attempt to calculate the remainder with overflow",
            ],
        };
        let differs = |this: &mut Self, value: &[Value], bits| {
            let constant = this.integer(bits, int);
            this.compare(BinOp::Ne, ty, value, &constant)
        };
        let nonzero = differs(self, b, 0)?;
        self.check(nonzero, by_zero, &[]);
        if int.signed {
            let safe = [
                differs(self, b, u128::MAX)?,
                differs(self, a, 1 << (int.bits - 1))?,
            ];
            let safe = self.op(Op::Or, &safe);
            self.check(safe, overflow, &[]);
        }
        Ok(())
    }
}
