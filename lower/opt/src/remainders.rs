//! Makes a remainder of a quotient that serves nothing else.
//!
//! The simplifier takes every remainder from its quotient, in the hope that both are wanted.

use isowave_ir::lean::*;
use isowave_ir::{Function, Inst, Op, Stmt, Table, Value};

use crate::dead::remove_dead;

pub fn restore_remainders(func: &mut Function) {
    if !(func.insts.values()).any(|inst| matches!(inst.op, Op::DivU | Op::DivS)) {
        return;
    }
    let (uses, mut found) = (func.use_counts(), Vec::new());
    func.walk(func.body, &mut |stmt| {
        if let Stmt::Inst(id) = stmt
            && let Some(remainder) = remainder(func, &uses, &func.insts[id])
        {
            found.push((id, remainder));
        }
    });
    for &(id, (op, operands)) in &found {
        (func.insts[id].op, func.insts[id].args) = (op, Few::Two(operands));
    }
    if !found.is_empty() {
        remove_dead(func);
    }
}

/// `x - x / y * y` as `x % y`.
fn remainder(func: &Function, uses: &Table<Value, u32>, inst: &Inst) -> Option<(Op, [Value; 2])> {
    let (Op::Sub, &[x, whole]) = (inst.op, &*inst.args) else {
        return None;
    };
    let factors = func.args_of(whole, Op::Mul).filter(|_| uses[whole] == 1)?;
    (0..2).find_map(|at| {
        let (quotient, y) = (factors[at], factors[1 - at]);
        let division = func
            .def(quotient)
            .filter(|division| division.args == [x, y])?;
        match division.op {
            _ if uses[quotient] > 1 => None,
            Op::DivU => Some((Op::RemU, [x, y])),
            Op::DivS => Some((Op::RemS, [x, y])),
            _ => None,
        }
    })
}
