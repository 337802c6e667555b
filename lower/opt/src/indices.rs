//! What the index of a check is made from, which says whether a batch of rounds can do without it.

use isowave_ir::lean::*;
use isowave_ir::{Def, Exit, Function, Inst, Op, Value};

use crate::shape::{Loop, body};

/// How far an index is followed.
const DEPTH: usize = 3;
/// The same for its terms.
const TERMS: usize = 5;

/// Operations, the last first, that make an index from a counter, each with its fixed operand. If one
/// wraps, the index is only the smaller for it. `sext` has no such operand, and changes nothing below 2^31.
pub type Terms = [Option<(Op, Value)>; TERMS];

pub fn unwidened(func: &Function, value: Value) -> Value {
    func.args_of(value, Op::ZExt).map_or(value, |args| args[0])
}

/// The value that an index rises with, and how: by constants only, unless `any_fixed`.
pub fn terms(func: &Function, shape: &Loop, index: Value, any_fixed: bool) -> (Value, Terms) {
    let (mut rest, mut terms) = (unwidened(func, index), Terms::default());
    for term in &mut terms {
        if let Some(&[narrow]) = func.args_of(rest, Op::SExt) {
            (*term, rest) = (Some((Op::SExt, narrow)), narrow);
            continue;
        }
        let Some((op, &[a, b])) = func.def(rest).map(|inst| (inst.op, &*inst.args)) else {
            break;
        };
        let (moving, fixed) = if shape.varies(a) { (a, b) } else { (b, a) };
        let rises = match (op, func.as_const(fixed)) {
            (Op::Add | Op::Mul, Some(bits)) => func.ty(fixed).signed(bits) > 0,
            (Op::Shl, Some(bits)) => fixed == b && bits < 32,
            (Op::Add | Op::Mul, None) => any_fixed && !shape.varies(fixed),
            _ => false,
        };
        if !rises {
            break;
        }
        (*term, rest) = (Some((op, fixed)), unwidened(func, moving));
    }
    (rest, terms)
}

/// Whether a value is a constant or one of the kernel's parameters, of any width.
pub fn is_given(func: &Function, value: Value) -> bool {
    func.def(value)
        .map_or(func.is_literal(value), |inst| match inst.op {
            Op::ZExt | Op::Trunc => is_given(func, inst.args[0]),
            op => op == Op::Param,
        })
}

/// Whether a cast float, or the result of a load that `counts`, is a part of this index.
pub fn is_loaded(func: &Function, index: Value, counts: &dyn Fn(Value) -> bool) -> bool {
    finds_load(func, index, counts, DEPTH + 1)
}

/// Whether this is the check of such an index.
pub fn is_gather(func: &Function, inst: &Inst) -> bool {
    let sides = (inst.op == Op::Assert).then(|| func.args_of(inst.args[0], Op::LtU));
    sides
        .flatten()
        .is_some_and(|sides| is_loaded(func, sides[0], &|_| true))
}

fn finds_load(func: &Function, value: Value, counts: &dyn Fn(Value) -> bool, depth: usize) -> bool {
    use Op::*;
    // The state of an automaton is what the round before has loaded.
    if let Def::LoopParam(label, at) = func.values[value].def
        && let Exit::Continue(to, next) = &func.regions[body(func, label)].exit
        && *to == label
    {
        let next = unwidened(func, next[at as usize]);
        return func.args_of(next, Load).is_some() && counts(next);
    }
    func.def(value).is_some_and(|inst| match inst.op {
        ZExt | SExt | Add | Mul | Shl | And | Xor | ShrU if depth > 0 => {
            (inst.args.iter()).any(|&arg| finds_load(func, arg, counts, depth - 1))
        }
        op => op == FToU || op == Load && counts(value),
    })
}
