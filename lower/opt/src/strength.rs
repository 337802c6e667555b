//! Strength reduction: an index or address that is linear in a loop's counters becomes a parameter of
//! the loop, and grows by addition, where that saves a product, a sum or a counter.
//!
//! Needs invariants hoisted. Wrapping arithmetic is a ring, so no range has to be proved.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Function, Inst, Label, Loc, Op, Region, Stmt, Type, Value};

use crate::edit::{Replacements, append, insert_before};
use crate::shape::{self, Loop};

/// Each new parameter holds registers for the whole loop.
const MAX_NEW_PARAMS: usize = 8;

pub fn reduce_strength(func: &mut Function) {
    let mut replacements = Replacements::default();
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
    counters: Map<Value, (Value, Value)>,
    /// The values that are linear in the counters, and whether a costly product is part of each.
    linear: Map<Value, bool>,
    chosen: Vec<Value>,
}

/// Finds the values of a loop that are linear in its counters, and what else reads them.
struct Scan<'a> {
    func: &'a Function,
    inside: &'a Set<Value>,
    linear: Map<Value, bool>,
    /// The linear values but for the counters, each after its operands.
    order: Vec<Value>,
    /// Each use by something that is not linear, and whether every round gets there.
    used: Vec<(Value, bool)>,
}

impl Scan<'_> {
    fn read(&mut self, value: Value, always: bool) {
        if self.linear.contains_key(&value) {
            self.used.push((value, always));
        }
    }

    fn region(&mut self, region: Region, always: bool) {
        let func = self.func;
        for &stmt in &func.regions[region].stmts {
            if let Stmt::Inst(inst) = stmt
                && let Some(costly) = self.is_costly(&func.insts[inst])
            {
                self.linear.insert(func.insts[inst].result(), costly);
                self.order.push(func.insts[inst].result());
                continue;
            }
            func.args(stmt)
                .iter()
                .for_each(|&arg| self.read(arg, always));
            if let Stmt::Construct(label) = stmt {
                for inner in func.constructs[label].regions() {
                    self.region(inner, false);
                    let exit = func.regions[inner].exit.args();
                    exit.iter().for_each(|&arg| self.read(arg, false));
                }
            }
        }
    }

    /// `None` unless the instruction is linear.
    fn is_costly(&self, inst: &Inst) -> Option<bool> {
        let (Op::Add | Op::Sub | Op::PtrAdd | Op::Shl | Op::Mul, &[a, b]) = (inst.op, &*inst.args)
        else {
            return None;
        };
        let [x, y] = [a, b].map_each(|arg| self.linear.get(&arg).copied());
        let usable = |arg, known: Option<bool>| known.is_some() || !self.inside.contains(&arg);
        match (inst.op, x, y) {
            _ if !usable(a, x) || !usable(b, y) || x.or(y).is_none() => None,
            (Op::Add | Op::Sub | Op::PtrAdd, ..) => Some(x == Some(true) || y == Some(true)),
            (Op::Shl, Some(costly), None) => Some(costly),
            (Op::Mul, Some(costly), None) => Some(costly || !self.func.is_literal(b)),
            (Op::Mul, None, Some(_)) => Some(true),
            _ => None,
        }
    }

    /// The values that are worth a parameter. A 32-bit multiply-add costs what the addition would, so
    /// those are 64 bits wide: products that every round computes, and addresses that are all that a
    /// counter or a sum is kept for.
    fn choose(&self) -> Vec<Value> {
        let func = self.func;
        let operands = |value| func.def(value).map_or(&[][..], |inst| &inst.args);
        let numbers = self.used.iter().map(|used| used.0);
        let mut wanted: Set<Value> = numbers.filter(|&v| func.ty(v).is_int()).collect();
        for value in self.order.iter().rev() {
            if wanted.contains(value) {
                wanted.extend(operands(*value).iter().copied());
            }
        }
        // What carrying a value would make needless: 2 for a counter, 1 for a sum with an invariant.
        let mut frees: Map<Value, u8> = Map::default();
        for &value in &self.order {
            let of_operand = |arg: &Value| match frees.get(arg) {
                Some(&freed) => freed,
                None if self.linear.contains_key(arg) && func.ty(*arg).is_int() => {
                    2 * u8::from(!wanted.contains(arg))
                }
                None => u8::from(func.args_of(value, Op::Add).is_some() && !func.is_literal(*arg)),
            };
            let freed = operands(value).iter().map(of_operand).max().unwrap_or(0);
            frees.insert(value, if wanted.contains(&value) { 0 } else { freed });
        }
        let mut chosen = Vec::new();
        for &(value, always) in &self.used {
            let freed = frees.get(&value).copied().unwrap_or(0);
            let gains = freed == 2 || always && (freed == 1 || self.linear[&value]);
            let is_new = chosen.len() <= MAX_NEW_PARAMS && !chosen.contains(&value);
            if gains && func.ty(value).bits() == 64 && is_new {
                chosen.push(value);
            }
        }
        chosen
    }
}

impl Plan {
    fn of(func: &Function, label: Label) -> Option<Plan> {
        let shape = Loop::of(func, label)?;
        let mut inside: Set<Value> = shape.params.iter().copied().collect();
        func.walk(shape.body, &mut |stmt| match stmt {
            Stmt::Inst(inst) => inside.extend(func.insts[inst].results.iter()),
            Stmt::Construct(inner) => inside.extend(
                func.constructs[inner]
                    .params()
                    .iter()
                    .chain(&func.constructs[inner].results)
                    .copied(),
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
        let counters: Map<_, _> = (0..shape.params.len()).filter_map(counter).collect();
        if counters.is_empty() {
            return None;
        }
        let mut scan = Scan {
            func,
            inside: &inside,
            linear: counters.iter().map(|&(param, _)| (param, false)).collect(),
            order: Vec::new(),
            used: Vec::new(),
        };
        scan.region(shape.body, true);
        for (param, &next) in shape.params.iter().zip(shape.next) {
            if !counters.contains_key(param) {
                scan.read(next, false);
            }
        }
        let (chosen, linear) = (scan.choose(), scan.linear);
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
        let [(a0, da), (b0, db)] =
            [a, b].map_each(|arg| self.start_and_step(func, before, arg, loc));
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
