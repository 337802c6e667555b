//! Strength reduction: an index or address that multiplies a loop's counter by something not constant
//! becomes a parameter of the loop, and grows by addition.
//!
//! Needs invariants hoisted. Wrapping arithmetic is a ring, so no range has to be proved.

use isowave_ir::{Exit, Function, Label, Loc, Op, Region, Stmt, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edit::{Replacements, append, insert_before};
use crate::shape::{self, Loop};

/// Each new parameter holds registers for the whole loop.
const MAX_NEW_PARAMS: usize = 8;

pub fn reduce_strength(func: &mut Function) {
    let mut replacements = Replacements::new(func);
    for (home, label) in shape::loops(func) {
        if let Some(plan) = Plan::of(func, label) {
            plan.apply(func, home, label, &mut replacements);
        }
    }
    replacements.apply(func, func.body);
}

struct Plan {
    body: Region,
    /// Each counter's first value and step.
    counters: FxHashMap<Value, (Value, Value)>,
    /// The values that are linear in the counters, and whether a costly product is part of each.
    linear: FxHashMap<Value, bool>,
    chosen: Vec<Value>,
}

impl Plan {
    fn of(func: &Function, label: Label) -> Option<Plan> {
        let shape = Loop::of(func, label)?;
        let mut inside: FxHashSet<Value> = shape.params.iter().copied().collect();
        func.walk(shape.body, &mut |stmt| match stmt {
            Stmt::Inst(inst) => inside.extend(func.insts[inst].results.iter()),
            Stmt::Construct(inner) => inside.extend(
                func.constructs[inner]
                    .params()
                    .iter()
                    .chain(&func.constructs[inner].results),
            ),
        });
        let counter = |i| {
            Some((
                shape.params[i],
                (
                    shape.inits[i],
                    shape.step(i).filter(|step| !inside.contains(step))?,
                ),
            ))
        };
        let counters: FxHashMap<_, _> = (0..shape.params.len()).filter_map(counter).collect();
        let mut linear: FxHashMap<Value, bool> =
            counters.keys().map(|&param| (param, false)).collect();
        let mut chosen = Vec::new();
        // Only what every round computes is worth a parameter.
        for &stmt in &func.regions[shape.body].stmts {
            if let Stmt::Inst(inst) = stmt
                && let inst = &func.insts[inst]
                && let &[a, b] = inst.args.as_slice()
            {
                let [x, y] = [a, b].map(|arg| linear.get(&arg).copied());
                let usable = |arg, known: Option<bool>| known.is_some() || !inside.contains(&arg);
                let costly = match (inst.op, x, y) {
                    _ if !usable(a, x) || !usable(b, y) || x.or(y).is_none() => None,
                    (Op::Add | Op::Sub | Op::PtrAdd, ..) => {
                        Some(x == Some(true) || y == Some(true))
                    }
                    (Op::Shl, Some(costly), None) => Some(costly),
                    (Op::Mul, Some(costly), None) => Some(costly || !func.is_literal(b)),
                    (Op::Mul, None, Some(_)) => Some(true),
                    _ => None,
                };
                if let Some(costly) = costly {
                    linear.insert(inst.result(), costly);
                    continue;
                }
            }
            let mut choose = |stmt| {
                for arg in func.args(stmt) {
                    // A 32-bit multiply-add costs what the addition would.
                    if linear.get(arg) == Some(&true)
                        && func.ty(*arg).bits() == 64
                        && !chosen.contains(arg)
                    {
                        chosen.push(*arg);
                    }
                }
            };
            choose(stmt);
        }
        (1..=MAX_NEW_PARAMS)
            .contains(&chosen.len())
            .then_some(Plan {
                body: shape.body,
                counters,
                linear,
                chosen,
            })
    }

    fn apply(
        mut self,
        func: &mut Function,
        home: Region,
        label: Label,
        replacements: &mut Replacements,
    ) {
        let (mut before, mut bottom) = (Vec::new(), Vec::new());
        let loc = func.constructs[label].loc;
        for value in std::mem::take(&mut self.chosen) {
            let (start, step) = self.start_and_step(func, &mut before, value, loc);
            let (param, ty) = (func.add_loop_param(label, start), func.ty(value));
            let next = append(
                func,
                &mut bottom,
                if ty.is_int() { Op::Add } else { Op::PtrAdd },
                &[param, step],
                ty,
                loc,
            );
            if let Exit::Continue(_, args) = &mut func.regions[self.body].exit {
                args.push(next);
            }
            replacements.set(value, param);
        }
        func.regions[self.body].stmts.append(&mut bottom);
        insert_before(func, home, Stmt::Construct(label), before);
    }

    /// Computes, before the loop, a value in the first round and what each round adds to it.
    fn start_and_step(
        &mut self,
        func: &mut Function,
        before: &mut Vec<Stmt>,
        value: Value,
        loc: Loc,
    ) -> (Value, Value) {
        let ty = func.ty(value);
        let step_type = if ty.bits() == 64 {
            Type::I64
        } else {
            Type::I32
        };
        if let Some(&known) = self.counters.get(&value) {
            return known;
        }
        let Some(inst) = func.def(value).filter(|_| self.linear.contains_key(&value)) else {
            return (value, func.constant(step_type, 0));
        };
        let (op, a, b) = (inst.op, inst.args[0], inst.args[1]);
        let [(a0, da), (b0, db)] = [a, b].map(|arg| self.start_and_step(func, before, arg, loc));
        let start = append(func, before, op, &[a0, b0], ty, loc);
        let (op, args) = match op {
            Op::Mul | Op::Shl if self.linear.contains_key(&a) => (op, [da, b]),
            Op::Mul => (op, [a, db]),
            Op::PtrAdd => (Op::Add, [da, db]),
            _ => (op, [da, db]),
        };
        let known = (start, append(func, before, op, &args, step_type, loc));
        self.counters.insert(value, known);
        known
    }
}
