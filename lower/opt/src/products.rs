//! Makes the most of 64-bit products. Needs dead code removed.
//!
//! - A 32-bit product or sum is taken from the low half of a 64-bit one that is computed anyway. The
//!   simplifier computes low halves from low halves, in the hope that the whole goes unused. Hashes and
//!   random numbers use both.
//! - Two words that are added to a product are first added to each other. Alone, a word needs a move to
//!   become the pair of registers that a multiply-add takes.

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, Inst, Op, Region, Stmt, Type, Value};

use crate::dead::remove_dead;
use crate::edit::append;

/// What the low half of a factor is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Low {
    Bits(u32),
    Of(Value),
}

pub fn reuse_wide_products(func: &mut Function) {
    let is_wide = |inst: &Inst| matches!(inst.op, Op::Mul) && func.ty(inst.result()) == Type::I64;
    if !func.insts.values().any(is_wide) {
        return;
    }
    if region(func, func.body, &mut Map::default()) {
        remove_dead(func);
    }
    if func.insts.values().any(|inst| limb(func, inst).is_some()) {
        add_words_first(func);
    }
}

fn is_word(func: &Function, value: Value) -> bool {
    func.def(value).is_some_and(|inst| match inst.op {
        Op::ShrU => func.as_const(inst.args[1]).is_some_and(|by| by % 64 >= 32),
        op => op == Op::ZExt,
    })
}

/// The parts of `x + (y + product)`, where `x` and `y` are words: that inner sum, the words, the product.
fn limb(func: &Function, inst: &Inst) -> Option<(Value, [Value; 2], Value)> {
    let word_and_rest = |args: &[Value]| {
        let at = args.iter().position(|&arg| is_word(func, arg))?;
        Some((args[at], args[1 - at]))
    };
    let (x, inner) = word_and_rest(Some(&inst.args).filter(|_| inst.op == Op::Add)?)?;
    let (y, product) = word_and_rest(func.args_of(inner, Op::Add)?)?;
    func.args_of(product, Op::Mul)
        .map(|_| (inner, [x, y], product))
}

fn add_words_first(func: &mut Function) {
    let uses = func.use_counts();
    for &region in &func.regions_under(func.body) {
        let mut stmts = Vec::new();
        for &stmt in &std::mem::take(&mut func.regions[region].stmts) {
            if let Stmt::Inst(id) = stmt
                && let Some((inner, words, product)) = limb(func, &func.insts[id])
                && uses[inner] == 1
            {
                let sum = append(
                    func,
                    &mut stmts,
                    Op::Add,
                    &words,
                    Type::I64,
                    func.insts[id].loc,
                );
                func.insts[id].args = [sum, product].into();
            }
            stmts.push(stmt);
        }
        func.regions[region].stmts = stmts;
    }
    remove_dead(func);
}

fn low(func: &Function, value: Value) -> Low {
    match (func.values[value].def, func.def(value)) {
        (Def::Const(bits), _) => Low::Bits(bits as u32),
        (_, Some(inst)) if matches!(inst.op, Op::ZExt | Op::SExt | Op::Trunc) => {
            low(func, inst.args[0])
        }
        _ => Low::Of(value),
    }
}

/// The low halves of the operands, in order. Constant factors are gathered, as the simplifier gathers
/// them in 32 bits but cannot across an extension.
fn low_operands(func: &Function, inst: &Inst) -> [Low; 2] {
    let [a, b] = [0, 1].map_each(|n| low(func, inst.args[n]));
    if let (Op::Mul, Low::Of(value), Low::Bits(outer)) = (inst.op, a, b)
        && let Some((x, inner)) = func.with_const(value, Op::Mul)
    {
        return [Low::Bits(outer.wrapping_mul(inner as u32)), low(func, x)];
    }
    [a.min(b), a.max(b)]
}

/// `wide` has the 64-bit results in scope. Says whether any was used.
fn region(func: &mut Function, own: Region, wide: &mut Map<(Op, [Low; 2]), Value>) -> bool {
    let (mut added, mut changed) = (Vec::new(), false);
    for at in 0..func.regions[own].stmts.len() {
        match func.regions[own].stmts[at] {
            Stmt::Inst(id) if matches!(func.insts[id].op, Op::Mul | Op::Add) => {
                let inst = &func.insts[id];
                let (key, result) = ((inst.op, low_operands(func, inst)), inst.result());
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
