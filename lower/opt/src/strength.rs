//! Strength reduction: an index or address that is linear in a loop's counters becomes a parameter of
//! the loop, and grows by addition, where that saves a product, a sum or a counter.
//!
//! Needs invariants hoisted. Wrapping arithmetic is a ring, so no range has to be proved. But a 32-bit
//! index that is widened is linear only while it does not wrap. That is tested before the loop, and
//! serves only a loop's batches, so that the rounds that are left can take over if it does.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Function, Inst, Label, Loc, Op, Region, Stmt, Type, Value};

use crate::batch::{Batch, Limit, Shortcut};
use crate::edit::{Replacements, append, insert_before};
use crate::rewrite::Shortcuts;
use crate::shape::{self, Loop};

/// Each new parameter holds registers for the whole loop.
const MAX_NEW_PARAMS: usize = 8;

pub fn reduce_strength(func: &mut Function) -> Shortcuts {
    let (mut replacements, mut shortcuts) = (Replacements::default(), Shortcuts::default());
    for (home, label) in shape::loops(func) {
        if let Some(plan) = Plan::of(func, label, &mut replacements)
            && let Some(shortcut) = plan.apply(func, home, label, &mut replacements)
        {
            shortcuts.insert(label, shortcut);
        }
    }
    replacements.apply(func, func.body);
    shortcuts
}

/// What is known of a value that is linear in a loop's counters.
#[derive(Clone, Copy, Default)]
struct Linear {
    /// A costly product is part of it.
    costly: bool,
    /// It is so only in batches: while no 32-bit part wraps, and no counter meets its cap.
    widened: bool,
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
    loc: Loc,
    /// What goes before the loop.
    before: Vec<Stmt>,
}

/// Finds the values of a loop that are linear in its counters, and what else reads them.
struct Scan<'a> {
    func: &'a Function,
    inside: &'a Set<Value>,
    is_batched: bool,
    may_widen: bool,
    linear: Map<Value, Linear>,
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
                && let Some(linear) = self.linearity(&func.insts[inst])
            {
                self.linear.insert(func.insts[inst].result(), linear);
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

    fn linearity(&self, inst: &Inst) -> Option<Linear> {
        let (func, a) = (self.func, *inst.args.first()?);
        let x = self.linear.get(&a).copied();
        let b = match (inst.op, &*inst.args) {
            (Op::Add | Op::Sub | Op::PtrAdd | Op::Shl | Op::Mul, &[_, b]) => b,
            // The range of a bare counter usually shows that it does not wrap.
            (Op::ZExt, _) if func.def(a).is_none() => return None,
            (Op::ZExt | Op::SExt, _) if self.may_widen && x.is_some() => {
                return Some(Linear {
                    costly: true,
                    widened: true,
                });
            }
            (Op::Trunc, _) if self.may_widen => return x,
            _ => return None,
        };
        let y = self.linear.get(&b).copied();
        let usable = |arg, known: Option<Linear>| known.is_some() || !self.inside.contains(&arg);
        let is_product = match (inst.op, x, y) {
            _ if !usable(a, x) || !usable(b, y) || x.or(y).is_none() => return None,
            (Op::Add | Op::Sub | Op::PtrAdd, ..) | (Op::Shl, _, None) => false,
            (Op::Mul, _, None) => !func.is_literal(b),
            (Op::Mul, None, _) => true,
            _ => return None,
        };
        let (x, y) = (x.unwrap_or_default(), y.unwrap_or_default());
        Some(Linear {
            costly: is_product | x.costly | y.costly,
            widened: x.widened | y.widened,
        })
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
            let gains = match self.linear[&value] {
                Linear { widened: true, .. } => !func.ty(value).is_int(),
                Linear { costly, .. } => {
                    freed == 2 || always && freed == 1 || costly && (always || self.is_batched)
                }
            };
            let is_new = chosen.len() <= MAX_NEW_PARAMS && !chosen.contains(&value);
            if gains && func.ty(value).bits() == 64 && is_new {
                chosen.push(value);
            }
        }
        chosen
    }
}

impl Plan {
    /// Also replaces each counter that counts just as an earlier one does.
    fn of(func: &Function, label: Label, replacements: &mut Replacements) -> Option<Plan> {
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
        let mut counters: Map<_, _> = (0..shape.params.len()).filter_map(counter).collect();
        let mut firsts = Map::default();
        for &(param, course) in counters.iter() {
            let first = *firsts.entry(course).or_insert(param);
            if first != param {
                replacements.set(param, first);
            }
        }
        let mut linear: Map<_, _> = (counters
            .iter()
            .map(|&(param, _)| (param, Linear::default())))
        .collect();
        let batch = Batch::of(func, label).filter(|batch| !batch.is_convergent);
        let (limits, tests) = batch
            .map(|batch| (batch.limits, batch.tests))
            .unwrap_or_default();
        for limit in limits.iter().filter(|limit| limit.capped.is_some()) {
            let param = shape.params[limit.param];
            counters.insert(param, (shape.inits[limit.param], limit.step));
            linear.insert(
                param,
                Linear {
                    costly: false,
                    widened: true,
                },
            );
        }
        if counters.is_empty() {
            return None;
        }
        let limit = limits.iter().find(|limit| limit.size.is_some()).copied();
        let mut scan = Scan {
            func,
            is_batched: !limits.is_empty(),
            may_widen: limit.is_some(),
            inside: &inside,
            linear,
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
                limit: limit.map(|limit| (limit, shape.inits[limit.param])),
                tests,
                widenings: Vec::new(),
                loc: func.constructs[label].loc,
                before: Vec::new(),
            })
    }

    fn apply(
        mut self,
        func: &mut Function,
        home: Region,
        label: Label,
        replacements: &mut Replacements,
    ) -> Option<Shortcut> {
        let (mut bottom, mut params) = (Vec::new(), Vec::new());
        for value in std::mem::take(&mut self.chosen) {
            let (start, step) = self.start_and_step(func, value);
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
        let shortcut = (!params.is_empty()).then(|| Shortcut {
            applies: (self.none_wraps(func)).unwrap_or_else(|| func.constant(Type::Bool, 1)),
            tests: std::mem::take(&mut self.tests),
            params,
        });
        insert_before(func, home, Stmt::Construct(label), self.before);
        shortcut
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
            self.widenings.push((op, start, step));
            (start, step)
        };
        self.counters.insert(value, known);
        known
    }

    /// Whether each widened index would still fit 32 bits when the counter reaches its bound. Then it
    /// does in all rounds before. `None` if there is no such index.
    fn none_wraps(&mut self, func: &mut Function) -> Option<Value> {
        let (limit, first) = self.limit.filter(|_| !self.widenings.is_empty())?;
        let (ty, size) = (func.ty(first), limit.size?);
        let mut ends = [limit.bound, first];
        ends.rotate_left(limit.falls.into());
        let distance = self.op(func, Op::Sub, &ends);
        let mut rounds = self.op_with(func, Op::DivU, distance, size);
        let are_few = self.op_with(func, Op::LeU, rounds, i32::MAX as u64);
        // The counter must not step over the end of its type, and start again.
        let reach = self.op_with(func, Op::Xor, limit.bound, limit.flip(ty));
        let most = ty.mask() - (size - u64::from(!limit.inclusive));
        let ends = self.op_with(func, Op::LeU, reach, most);
        let mut fits = self.op(func, Op::And, &[are_few, ends]);
        if ty == Type::I64 {
            rounds = self.op(func, Op::Trunc, &[rounds]);
        }
        rounds = self.op(func, Op::SExt, &[rounds]);
        for (op, start, step) in std::mem::take(&mut self.widenings) {
            let moved = self.op(func, Op::Mul, &[rounds, step]);
            let last = self.op(func, Op::Add, &[start, moved]);
            let biased = self.op_with(func, Op::Add, last, u64::from(op == Op::SExt) << 31);
            let within = self.op_with(func, Op::LeU, biased, u32::MAX.into());
            fits = self.op(func, Op::And, &[fits, within]);
        }
        Some(fits)
    }
}
