//! Fuses the sums and products of `fast_math` code, and makes ordinary ones of the rest.
//!
//! Needs calls inlined and locals promoted, so that a product is seen across operators' methods. It runs
//! before a kernel's two binaries part, so both round alike.

use isowave_ir::lean::*;
use isowave_ir::{Function, Inst, InstId, Op, Stmt, Value};

use crate::dead::remove_dead;
use crate::edit::{Additions, append, insert_around};

pub fn contract(func: &mut Function) {
    let is_loose = |inst: &Inst| matches!(inst.op, Op::LooseAdd | Op::LooseMul);
    if !func.insts.values().any(is_loose) {
        return;
    }
    let mut loose = Vec::new();
    func.walk(func.body, &mut |stmt| match stmt {
        Stmt::Inst(id) if is_loose(&func.insts[id]) => loose.push(id),
        _ => {}
    });
    let mut negations = Additions::default();
    // Backwards, a product is still loose when its sums come.
    for &id in loose.iter().rev() {
        let op = func.insts[id].op;
        func.insts[id].op = match op {
            Op::LooseMul => Op::FMul,
            _ if fuse(func, id, &mut negations) => Op::Fma,
            _ => Op::FAdd,
        };
    }
    insert_around(func, negations, Additions::default());
    remove_dead(func);
}

/// Gives a sum the operands of a multiply-add, if one of its terms is a product.
fn fuse(func: &mut Function, sum: InstId, negations: &mut Additions) -> bool {
    for at in 0..2 {
        let (term, other) = (func.insts[sum].args[at], func.insts[sum].args[1 - at]);
        let negated = func.args_of(term, Op::FNeg).map(|args| args[0]);
        let Some(&[mut a, b]) = func.args_of(negated.unwrap_or(term), Op::LooseMul) else {
            continue;
        };
        if negated.is_some() {
            a = negate(func, a, sum, negations);
        }
        func.insts[sum].args = Few::Three([a, b, other]);
        return true;
    }
    false
}

fn negate(func: &mut Function, value: Value, user: InstId, negations: &mut Additions) -> Value {
    let stmts = negations.entry(Stmt::Inst(user)).or_default();
    let (ty, loc) = (func.ty(value), func.insts[user].loc);
    append(func, stmts, Op::FNeg, &[value], ty, loc)
}
