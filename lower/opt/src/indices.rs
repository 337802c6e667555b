//! What the index of a check is made from, which says whether a batch of rounds can do without it.

use isowave_ir::lean::*;
use isowave_ir::{Def, Exit, Function, Inst, Op, Value};

use crate::shape::body;

/// How far an index is searched for a load.
const DEPTH: usize = 7;
const TERMS: usize = 4;
const SUMS: usize = 3;

/// How an index is made from a counter: first by sums, and then by terms.
#[derive(Clone, Copy, Default)]
pub struct Index {
    /// Sums and differences with fixed numbers, the last first. However they wrap, they make another counter.
    pub sums: [Option<Value>; SUMS],
    /// Whether that one falls.
    pub falls: bool,
    /// Operations, the last first, each with its fixed operand. None gives less for a greater number, and if one wraps,
    /// the index is only the smaller for it. [Casts](is_cast) have no such operand.
    pub terms: [Option<(Op, Value)>; TERMS + SUMS],
}

impl Index {
    /// Also gives what it is made from, which it takes to rise. Its terms are constants, unless `any_fixed`.
    pub fn of(
        func: &Function,
        varies: &dyn Fn(Value) -> bool,
        value: Value,
        any_fixed: bool,
    ) -> (Value, Index) {
        let (mut rest, mut index) = (unwidened(func, value), Index::default());
        // The operation, its moving and its fixed operand, and whether the fixed one is the first.
        let parts = |value| match *func.def(value).filter(|_| varies(value))?.args {
            [a, b] if varies(a) != varies(b) => {
                let (moving, fixed) = if varies(a) { (a, b) } else { (b, a) };
                (any_fixed || func.is_literal(fixed)).then_some((
                    func.def(value)?.op,
                    moving,
                    fixed,
                    fixed == a,
                ))
            }
            _ => None,
        };
        for at in 0..TERMS {
            let (mut counter, mut summed) = (rest, index);
            for sum in &mut summed.sums {
                if let Some((op @ (Op::Add | Op::Sub), moving, _, is_second)) = parts(counter) {
                    (*sum, counter) = (Some(counter), moving);
                    summed.falls ^= op == Op::Sub && is_second;
                }
            }
            if func.def(counter).is_none() {
                return (counter, summed);
            }
            if let Some(cast) = func.def(rest).filter(|inst| is_cast(inst.op)) {
                (index.terms[at], rest) = (Some((cast.op, cast.args[0])), cast.args[0]);
                continue;
            }
            let Some((op, moving, fixed, is_second)) = parts(rest) else {
                break;
            };
            let rises = match (op, func.as_const(fixed)) {
                (Op::Add | Op::Mul, _) => !is_negative(func, fixed),
                (Op::Shl | Op::ShrU, Some(bits)) => !is_second && bits < 32,
                _ => false,
            };
            if !rises {
                break;
            }
            (index.terms[at], rest) = (Some((op, fixed)), unwidened(func, moving));
        }
        (rest, index)
    }

    /// Whether nothing is done to the counter.
    pub fn is_counter(&self) -> bool {
        self.is_plain() && self.terms.iter().all(Option::is_none)
    }

    /// Whether it has only terms, of a counter that rises. Then the counter itself can be tested.
    pub fn is_plain(&self) -> bool {
        self.sums[0].is_none() && !self.falls
    }

    /// Makes terms of the sums, if they only add.
    pub fn add_to_bound(&mut self, func: &Function, mut counter: Value) -> Option<()> {
        let mut terms = self.terms;
        for at in (0..SUMS).rev() {
            if let Some(sum) = self.sums[at] {
                let args = func.args_of(sum, Op::Add)?;
                let fixed = args[usize::from(args[0] == counter)];
                if is_negative(func, fixed) {
                    return None;
                }
                (terms[TERMS + at], counter) = (Some((Op::Add, fixed)), sum);
            }
        }
        (self.terms, self.sums) = (terms, [None; SUMS]);
        Some(())
    }
}

/// `trunc` makes no number greater, and `sext` changes none below 2^31.
pub fn is_cast(op: Op) -> bool {
    matches!(op, Op::SExt | Op::Trunc)
}

fn is_negative(func: &Function, constant: Value) -> bool {
    (func.as_const(constant)).is_some_and(|bits| func.ty(constant).signed(bits) < 0)
}

pub fn unwidened(func: &Function, value: Value) -> Value {
    func.args_of(value, Op::ZExt).map_or(value, |args| args[0])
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
    finds_load(func, index, counts, DEPTH)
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
        FToU | FToS => true,
        Load => counts(value),
        op => {
            op.is_pure()
                && depth > 0
                && (inst.args.iter()).any(|&arg| finds_load(func, arg, counts, depth - 1))
        }
    })
}
