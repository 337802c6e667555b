//! Sums and differences that stop at the end of their range, as the library writes them.

use super::{Selector, Val};
use crate::isa::{self, Op::*};
use crate::mir::{Operand, imm};
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Op, Type, Value};

impl Selector<'_> {
    /// The unsigned `saturating_add`, `saturating_sub` and `abs_diff`.
    pub(super) fn of_extremes(&mut self, inst: &ir::Inst) -> Option<Operand> {
        let func = self.func;
        let beside = |pair: Value, op: Op, is_known: &dyn Fn(Value) -> bool| {
            let args = func.args_of(pair, op).filter(|_| self.uses[pair] == 1)?;
            (0..2).find(|&at| is_known(args[at])).map(|at| args[1 - at])
        };
        let (first, second) = (inst.args[0], inst.args[1]);
        let (op, x, y) = match inst.op {
            Op::Add => [(first, second), (second, first)]
                .each()
                .find_map(|(capped, y)| {
                    let x = beside(capped, Op::MinU, &|room| {
                        func.args_of(room, Op::Not) == Some(&[y])
                    })?;
                    Some((v_add_nc_u32, x, y))
                })?,
            Op::Sub if let Some(x) = beside(first, Op::MaxU, &|y| y == second) => {
                (v_sub_nc_u32, x, second)
            }
            Op::Sub => {
                let args = func.args_of(first, Op::MaxU)?;
                func.args_of(second, Op::MinU)
                    .filter(|&same| same == args)?;
                let [x, y] = [args[0], args[1]].map_each(|arg| self.val(arg).low);
                return Some(self.run32(v_sad_u32, [x, y, imm(0)]));
            }
            _ => return None,
        };
        Some(self.saturate(op, x, y).low)
    }

    /// The signed ones, from the operands of their last choice.
    pub(super) fn end_or_sum(&mut self, overflows: Value, end: Value, sum: Value) -> Option<Val> {
        let func = self.func;
        let (&[is_negative, if_so, if_not], plain) =
            (func.args_of(end, Op::Select)?, func.def(sum)?)
        else {
            return None;
        };
        let (y, 0) = func.with_const(is_negative, Op::LtS)? else {
            return None;
        };
        let (min, max) = (Some(1 << 31), Some((1 << 31) - 1));
        let ends = [if_so, if_not].map_each(|end| func.as_const(end));
        let (op, x, order) = match (plain.op, &*plain.args) {
            (Op::Add, &[x, z] | &[z, x]) if z == y && ends == [min, max] => {
                (v_add_nc_i32, x, [sum, x])
            }
            (Op::Sub, &[x, z]) if z == y && ends == [max, min] => (v_sub_nc_i32, x, [x, sum]),
            _ => return None,
        };
        let sides = func.args_of(overflows, Op::Xor)?;
        let is_order = |&side: &Value| func.args_of(side, Op::LtS) == Some(&order);
        let is_whole = sides.contains(&is_negative) && sides.iter().any(is_order);
        (is_whole && func.ty(sum) == Type::I32 && self.val(sum).is_vector())
            .then(|| self.saturate(op, x, y))
    }

    fn saturate(&mut self, op: isa::Op, x: Value, y: Value) -> Val {
        let mut inst = self.build_modified(op, &[self.val(x), self.val(y)], true);
        inst.clamp = true;
        self.finish(inst)
    }
}
