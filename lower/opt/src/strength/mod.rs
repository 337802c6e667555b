//! Strength reduction: an index or address that is linear in a loop's counters becomes a parameter of
//! the loop, and grows by addition, where that saves a product, a sum or a counter.
//!
//! Needs invariants hoisted. Wrapping arithmetic is a ring, so no range has to be proved. But a 32-bit
//! index that is widened is linear only while it does not wrap. That is tested before the loop, and
//! serves only a loop's batches, so that the rounds that are left can take over if it does.

mod scan;
mod short;

use isowave_ir::lean::*;
use isowave_ir::{Exit, Function, Label, Loc, Module, ObjectData, Op, Region, Stmt, Type, Value};

use crate::batch::{Batch, Limit, Shortcut, Shortcuts};
use crate::edit::{Replacements, append, precede_loops};
use crate::fold::Hints;
use crate::shape::{Loop, Parting};
use scan::{Linear, MAX_NEW_PARAMS, Scan};

pub fn reduce_strength(module: &mut Module, hints: &Hints) -> Shortcuts {
    let (func, objects) = (&mut module.functions[module.entry], &module.objects);
    let shortens = module.kernel.isa.is_nvidia() && objects.values().any(ObjectData::is_short);
    let (mut replacements, mut shortcuts) = (Replacements::default(), Shortcuts::default());
    let mut parting = Parting::default();
    precede_loops(func, &mut |func, label| {
        let Some(mut plan) = Plan::of(func, label, hints, &mut replacements, &mut parting) else {
            return Vec::new();
        };
        let is_widened = |value: &Value| plan.linear[value].widened;
        if plan.chosen.iter().any(is_widened) && !parting.is_allowed(func, label) {
            plan.chosen.keep(|value| !is_widened(value));
        }
        if shortens {
            plan.short_steps = short::short_steps(func, objects, plan.body);
        }
        if let Some(shortcut) = plan.apply(func, label, &mut replacements) {
            shortcuts.insert(label, shortcut);
        }
        plan.before
    });
    replacements.apply(func, func.body);
    shortcuts
}

struct Plan {
    body: Region,
    /// Each counter's first value and step.
    counters: Map<Value, (Value, Value)>,
    linear: Map<Value, Linear>,
    chosen: Vec<Value>,
    tests: Vec<(Value, bool)>,
    /// A limit of the batches with a constant step, and its counter's first value.
    limit: Option<(Limit, Value)>,
    /// The widenings that were taken to be linear: the opcode, the first result and the step.
    widenings: Vec<(Op, Value, Value)>,
    /// A counter is subtracted in some chosen value.
    subtracts: bool,
    short_steps: Map<Value, u32>,
    loc: Loc,
    /// What goes before the loop.
    before: Vec<Stmt>,
}

impl Plan {
    /// Also replaces each counter that counts just as an earlier one does.
    fn of(
        func: &Function,
        label: Label,
        hints: &Hints,
        replacements: &mut Replacements,
        parting: &mut Parting,
    ) -> Option<Plan> {
        let shape = Loop::of(func, label)?;
        let mut inside: Set<Value> = shape.params.iter().copied().collect();
        func.walk(shape.body, &mut |stmt| match stmt {
            Stmt::Inst(inst) => inside.extend(func.insts[inst].results.iter()),
            Stmt::Construct(inner) => inside.extend(
                func.constructs[inner]
                    .params()
                    .iter()
                    .followed_by(&func.constructs[inner].results)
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
        let mut counters: Map<_, _> = (0..shape.params.len()).map_some(counter).collect();
        let mut firsts = Map::default();
        for (&param, &course) in counters.iter() {
            let first = *firsts.entry(course).or_insert(param);
            if first != param {
                replacements.set(param, first);
            }
        }
        let mut linear: Map<_, _> = (counters
            .iter()
            .map(|(&param, _)| (param, Linear::default())))
        .collect();
        let batch = Batch::of(func, label, hints, parting).filter(|batch| !batch.is_convergent);
        let (limits, tests) = batch
            .map(|batch| (batch.limits, batch.tests))
            .unwrap_or_default();
        for limit in &limits {
            let param = shape.params[limit.param];
            counters.insert(param, (shape.inits[limit.param], limit.step));
            linear.insert(
                param,
                Linear {
                    widened: limit.capped.is_some(),
                    // Below a constant bound, AMD's accesses are likely to share one 32-bit offset.
                    strided: limit.size.is_none() && !func.is_literal(limit.bound),
                    ..Linear::default()
                },
            );
        }
        if counters.is_empty() {
            return None;
        }
        let is_end =
            |limit: &&Limit| limit.size.is_some() && !limit.lasts && limit.index.is_counter();
        let limit = limits.iter().find(is_end).copied();
        let mut scan = Scan {
            func,
            is_batched: !limits.is_empty(),
            may_widen: limit.is_some(),
            exact: shape.never_wraps(hints),
            inside: &inside,
            linear,
            order: Vec::new(),
            used: Vec::new(),
            indices: Vec::new(),
            has_loops: false,
        };
        scan.region(shape.body, true);
        for (param, &next) in shape.params.iter().beside(shape.next) {
            if !counters.contains_key(param) {
                scan.read(next, false);
            }
        }
        let (mut chosen, linear) = (scan.choose(), scan.linear);
        // As a counter of its own, a falling index would have a step that the batches take to be huge.
        for limit in limits.iter().such_that(|limit| limit.index.falls) {
            let test = func.def(limit.test.0);
            chosen.keep(|&value| test.is_none_or(|test| test.args[0] != value));
        }
        (1..=MAX_NEW_PARAMS)
            .contains(&chosen.len())
            .then_some(Plan {
                body: shape.body,
                counters,
                linear,
                chosen,
                limit: limit.map(|limit| (limit, shape.inits[limit.param])),
                tests,
                widenings: Vec::new(),
                subtracts: false,
                short_steps: Map::default(),
                loc: func.constructs[label].loc,
                before: Vec::new(),
            })
    }

    fn apply(
        &mut self,
        func: &mut Function,
        label: Label,
        replacements: &mut Replacements,
    ) -> Option<Shortcut> {
        let (mut bottom, mut params) = (Vec::new(), Vec::new());
        for &value in &std::mem::take(&mut self.chosen) {
            let (start, mut step) = self.start_and_step(func, value);
            if let Some(&unit) = self.short_steps.get(&value)
                && let Linear {
                    costly: true,
                    widened: false,
                    ..
                } = self.linear[&value]
            {
                let by = func.constant(Type::I32, unit.ilog2().into());
                let elements = self.op(func, Op::ShrU, &[step, by]);
                let low = self.op(func, Op::Trunc, &[elements]);
                let elements = self.op(func, Op::SExt, &[low]);
                step = self.op(func, Op::Shl, &[elements, by]);
            }
            let (param, ty) = (func.add_loop_param(label, start), func.ty(value));
            let op = if ty.is_int() { Op::Add } else { Op::PtrAdd };
            let next = append(func, &mut bottom, op, &[param, step], ty, self.loc);
            if let Exit::Continue(_, args) = &mut func.regions[self.body].exit {
                args.push(next);
            }
            match self.linear[&value].widened {
                true => params.push((value, param)),
                false => replacements.set(value, param),
            }
        }
        func.regions[self.body].stmts.append(&mut bottom);
        (!params.is_empty()).then(|| Shortcut {
            applies: (self.none_wraps(func)).unwrap_or_else(|| func.constant(Type::Bool, 1)),
            tests: std::mem::take(&mut self.tests),
            params,
        })
    }

    /// Writes an instruction before the loop.
    fn op(&mut self, func: &mut Function, op: Op, args: &[Value]) -> Value {
        let ty = op
            .result_type(|i| func.ty(args[i]))
            .expect("the operands settle the type");
        append(func, &mut self.before, op, args, ty, self.loc)
    }

    fn op_with(&mut self, func: &mut Function, op: Op, value: Value, bits: u64) -> Value {
        let constant = func.constant(func.ty(value), bits);
        self.op(func, op, &[value, constant])
    }

    /// Computes a value in the first round and what each round adds to it.
    fn start_and_step(&mut self, func: &mut Function, value: Value) -> (Value, Value) {
        if let Some(&known) = self.counters.get(&value) {
            return known;
        }
        let Some(inst) = func.def(value).filter(|_| self.linear.contains_key(&value)) else {
            let is_wide = func.ty(value).bits() == 64;
            return (
                value,
                func.constant(if is_wide { Type::I64 } else { Type::I32 }, 0),
            );
        };
        let (op, a, b) = (inst.op, inst.args[0], inst.args.get(1).copied());
        let (a0, da) = self.start_and_step(func, a);
        let known = if let Some(b) = b {
            self.subtracts |= op == Op::Sub && self.linear.contains_key(&b);
            let (b0, db) = self.start_and_step(func, b);
            let (stepping, args) = match op {
                Op::Mul | Op::Shl if self.linear.contains_key(&a) => (op, [da, b]),
                Op::Mul => (op, [a, db]),
                Op::PtrAdd => (Op::Add, [da, db]),
                _ => (op, [da, db]),
            };
            (self.op(func, op, &[a0, b0]), self.op(func, stepping, &args))
        } else if op == Op::Trunc {
            (self.op(func, op, &[a0]), self.op(func, op, &[da]))
        } else {
            let (start, step) = (self.op(func, op, &[a0]), self.op(func, Op::SExt, &[da]));
            (self.widenings).push_some(self.linear[&value].widened.then_some((op, start, step)));
            (start, step)
        };
        self.counters.insert(value, known);
        known
    }

    /// Whether each widened index still fits 32 bits in the last round. Then it does in all
    /// rounds before. `None` if there is no such index.
    fn none_wraps(&mut self, func: &mut Function) -> Option<Value> {
        let (limit, first) = self.limit.filter(|_| !self.widenings.is_empty())?;
        let (ty, size) = (func.ty(first), limit.size?);
        let mut ends = [limit.bound, first];
        ends.rotate_left(limit.falls.into());
        let distance = self.op(func, Op::Sub, &ends);
        // An index that falls is likely to end at zero, so the round that is not run must not count.
        let spare = !limit.inclusive && (limit.falls || self.subtracts);
        let distance = self.op_with(func, Op::Sub, distance, spare.into());
        let mut rounds = self.op_with(func, Op::DivU, distance, size);
        let mut fits = self.op_with(func, Op::LeU, rounds, i32::MAX as u64);
        if limit.capped.is_none() {
            // The counter must not step over the end of its type, and start again.
            let reach = self.op_with(func, Op::Xor, limit.bound, limit.flip(ty));
            let most = ty.mask() - (size - u64::from(!limit.inclusive));
            let ends = self.op_with(func, Op::LeU, reach, most);
            fits = self.op(func, Op::And, &[fits, ends]);
        }
        if ty == Type::I64 {
            rounds = self.op(func, Op::Trunc, &[rounds]);
        }
        rounds = self.op(func, Op::SExt, &[rounds]);
        for &(op, start, step) in &std::mem::take(&mut self.widenings) {
            let moved = self.op(func, Op::Mul, &[rounds, step]);
            let last = self.op(func, Op::Add, &[start, moved]);
            let biased = self.op_with(func, Op::Add, last, u64::from(op == Op::SExt) << 31);
            let within = self.op_with(func, Op::LeU, biased, u32::MAX.into());
            fits = self.op(func, Op::And, &[fits, within]);
        }
        Some(fits)
    }
}
