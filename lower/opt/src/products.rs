//! Takes a 32-bit product from the low half of a 64-bit one that is computed anyway.
//!
//! The simplifier computes low halves from low halves, in the hope that the whole goes unused. Hashes
//! and random numbers use both. Needs dead code removed, and may leave some.

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, Inst, Op, Region, Stmt, Type, Value};

use crate::dead::remove_dead;

/// What the low half of a factor is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Low {
    Bits(u32),
    Of(Value),
}

pub fn reuse_wide_products(func: &mut Function) {
    let is_wide = |inst: &Inst| matches!(inst.op, Op::Mul) && func.ty(inst.result()) == Type::I64;
    if func.insts.values().any(is_wide) && region(func, func.body, &mut Map::default()) {
        remove_dead(func);
    }
}

fn low(func: &Function, value: Value) -> Low {
    match (func.values[value].def, func.def(value)) {
        (Def::Const(bits), _) => Low::Bits(bits as u32),
        (_, Some(inst)) if matches!(inst.op, Op::ZExt | Op::SExt | Op::Trunc) => {
            Low::Of(inst.args[0])
        }
        _ => Low::Of(value),
    }
}

/// `wide` has the 64-bit products in scope. Says whether any was used.
fn region(func: &mut Function, own: Region, wide: &mut Map<[Low; 2], Value>) -> bool {
    let (mut added, mut changed) = (Vec::new(), false);
    for at in 0..func.regions[own].stmts.len() {
        match func.regions[own].stmts[at] {
            Stmt::Inst(id) if matches!(func.insts[id].op, Op::Mul) => {
                let [a, b] = [0, 1].map_each(|n| low(func, func.insts[id].args[n]));
                let (key, result) = ([a.min(b), a.max(b)], func.insts[id].result());
                match (func.ty(result), wide.get(&key)) {
                    (Type::I32, Some(&whole)) => {
                        (func.insts[id].op, func.insts[id].args) = (Op::Trunc, [whole].into());
                        changed = true;
                    }
                    (Type::I64, None) => {
                        wide.insert(key, result);
                        added.push(key);
                    }
                    _ => {}
                }
            }
            Stmt::Inst(_) => {}
            Stmt::Construct(label) => {
                for inner in func.constructs[label].regions() {
                    changed |= region(func, inner, wide);
                }
            }
        }
    }
    for key in added.iter() {
        wide.remove(key);
    }
    changed
}
