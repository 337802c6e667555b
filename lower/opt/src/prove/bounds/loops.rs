//! Bounds of a loop's rounds, and of the variables that follow them.

use isowave_ir::lean::*;
use isowave_ir::{Def, Exit, Inst, Kind, Label, Op, Stmt, Value};
use isowave_precondition::{Binary, Id, Step};

use super::{Bounds, Relation};
use crate::prove::form::{Atom, Form};
use crate::prove::ring::Ring;
use crate::shape::{Loop, Test, body, guard, other_operand};

/// Through how many sums and constructs a variable is followed round its loop.
const TALLY_DEPTH: u32 = 12;
/// How many jumps each of those constructs may have.
const MAX_SOURCES: usize = 16;

/// A loop's test, if no other value is computed before it.
fn first_test(shape: &Loop) -> Option<Test> {
    shape.test().filter(|test| test.at <= 1)
}

impl Bounds<'_> {
    /// Gives the loop's counters their forms, and bounds its rounds by the tests that each must pass.
    /// It may add relations, to be forgotten after the loop.
    pub fn enter_loop(&mut self, label: Label) {
        let func = self.func;
        if let Some(shape) = Loop::of(func, label) {
            self.refuel();
            for at in 0..shape.params.len() {
                self.loop_param(label, &shape, at);
            }
            let (mut tests, mut owners) = (Vec::new(), Vec::new());
            for &stmt in &func.regions[shape.body].stmts {
                if let Some((cond, _)) = guard(func, stmt).filter(|_| tests.len() < 4) {
                    self.relations((cond, false), false, &mut tests);
                    owners.resize(tests.len(), stmt);
                }
            }
            let (mut most, mut held) = (None, Vec::new());
            let floor_test = first_test(&shape).filter(|&test| shape.run_down(test).is_some());
            let floor_test = floor_test.map(|test| func.regions[shape.body].stmts[test.at]);
            for (Relation { sides, strict, .. }, owner) in tests.into_iter().beside(owners) {
                let [low, high] = sides;
                let mut ways = vec![[high.complement(), low.complement()]];
                if strict && low == low.times(0) {
                    // Not being zero is the same for a number and its negation.
                    ways.push([high.times(u64::MAX).complement(), low.complement()]);
                    // What goes down by one, and ends the loop at zero, never wraps.
                    let first = high.plus(&Form::atom(high.bits, Atom::Rounds(label)), 1);
                    if first
                        .terms
                        .iter()
                        .all(|term| self.is_invariant(label, term.0))
                    {
                        held.push(Relation::new([high.clone(), first], false));
                    }
                }
                ways.push([low, high]);
                for [counter, limit] in ways {
                    let wraps = floor_test != Some(owner);
                    if let Some(rounds) = self.rounds(label, [&counter, &limit], strict, wraps) {
                        self.tests.entry(owner).or_default().push((label, rounds));
                        let least = |other| self.program.binary(Binary::Min, rounds, other);
                        most = Some(most.map_or(rounds, least));
                    }
                }
            }
            self.assume_all(held);
            let leaves = |exit: &Exit| exit.target().is_none_or(|to| to.0 <= label.0);
            let stmts = func.regions[shape.body].stmts.iter();
            let counted = stmts
                .such_that(|stmt| self.tests.contains_key(*stmt))
                .count();
            // One more jump goes round.
            let is_counted = func.count_exits(shape.body, &leaves) as usize == counted + 1;
            (self.most_rounds).extend(most.filter(|_| is_counted).map(|most| (label, most)));
            self.of_loops
                .extend(most.map(|most| (Atom::Rounds(label), most)));
        }
        self.define_all(func.constructs[label].params());
    }

    /// Whether a loop that the walk has entered ends only by its counters.
    pub fn is_counted(&self, label: Label) -> bool {
        self.most_rounds.contains_key(&label)
    }

    /// Notes that a guard has been passed. If it tests a loop's counter, this round is one of those that
    /// it lets finish, which also keeps a counter with a long step a whole step short of its limit.
    pub fn pass(&mut self, guard: Stmt) {
        for &(label, passing) in &self.tests.remove(&guard).unwrap_or_default() {
            let (earlier, atom) = (self.program.up_to(passing, -1), Atom::Rounds(label));
            let least = (self.program).binary(Binary::Min, earlier, self.of_loops[&atom]);
            self.of_loops.insert(atom, least);
        }
    }

    fn loop_param(&mut self, label: Label, shape: &Loop, at: usize) {
        let (func, param) = (self.func, shape.params[at]);
        if !func.ty(param).is_int() {
            return;
        }
        let is_invariant = |&step: &Value| self.passed[step] || func.as_const(step).is_some();
        let shrinks = |next: &Inst| matches!(next.op, Op::ShrU | Op::DivU) && next.args[0] == param;
        let difference = func.args_of(shape.next[at], Op::Sub);
        let taken = difference.filter(|parts| parts[0] == param);
        // The counter of `step_by` saturates, either way, and that of `skip` is held to its bound, only where the test
        // at the top then ends the loop.
        let test = first_test(shape);
        let tested = (test.and_then(|test| shape.tested(test))).filter(|tested| tested.0 == at);
        let floored = (test.and_then(|test| shape.run_down(test))).filter(|down| down.0 == at);
        let capped = tested.and_then(|(_, _, signed)| shape.capped(at, signed));
        let first = match tested {
            Some((_, bound, false)) => other_operand(func, shape.inits[at], Op::MinU, bound),
            _ => None,
        };
        let step = shape
            .step(at)
            .or(taken.map(|parts| parts[1]))
            .or(capped.map(|(_, step)| step))
            .or(floored.map(|(_, step)| step));
        if let Some(step) = step.filter(is_invariant) {
            let step = self.forms.of(step);
            let rounds = Form::atom(step.bits, Atom::Rounds(label));
            if let Some(travel) = self.forms.product([rounds, step]) {
                let form = self
                    .forms
                    .of(first.unwrap_or(shape.inits[at]))
                    .plus(&travel, if difference.is_some() { u64::MAX } else { 1 });
                self.forms.set(param, form);
            }
        } else if func.def(shape.next[at]).is_some_and(shrinks) {
            let first = self.unsigned_value(shape.inits[at]);
            let bound = self.program.up_to(first, 0);
            self.of_loops.insert(Atom::Value(param), bound);
        } else if let Some(ring) = Ring::of(func, param, shape.next[at])
            && is_invariant(&ring.limit)
        {
            let [first, limit] = [shape.inits[at], ring.limit].map_each(|v| self.unsigned_value(v));
            let bound = ring.bound(&mut self.program, first, limit, func.ty(param).bits() as u8);
            self.of_loops.insert(Atom::Value(param), bound);
        }
    }

    fn is_invariant(&self, label: Label, atom: Atom) -> bool {
        match atom {
            Atom::Value(value) | Atom::Counterpart(value) => self.passed[value],
            Atom::Rounds(other) => other != label,
            Atom::Product(at) => (self.forms.products[at].iter().flat_each(|form| &form.terms))
                .all(|term| self.is_invariant(label, term.0)),
        }
    }

    /// If `counter` grows evenly, how many rounds can finish with it below `limit`, or at most that.
    /// Unless it `wraps`, it stops at the greatest number.
    fn rounds(
        &mut self,
        label: Label,
        [counter, limit]: [&Form; 2],
        strict: bool,
        wraps: bool,
    ) -> Option<Id> {
        let (bits, rounds) = (counter.bits, Atom::Rounds(label));
        let mut moving = counter
            .terms
            .iter()
            .such_that(|term| !self.is_invariant(label, term.0));
        let (&(atom, times), None) = (moving.next()?, moving.next()) else {
            return None;
        };
        let step = match atom {
            _ if counter.signed(times) < 0 => return None,
            Atom::Product(at) => {
                let [x, step] = &self.forms.products[at];
                let even = (x.terms.as_slice(), x.constant) == (&[(rounds, 1)], 0)
                    && step
                        .terms
                        .iter()
                        .all(|term| self.is_invariant(label, term.0));
                even.then(|| Form::number(bits, 0).plus(step, times))?
            }
            _ => (atom == rounds).then(|| Form::number(bits, times))?,
        };
        let start = counter.plus(&Form::atom(bits, atom), times.wrapping_neg());
        let [start, limit, step] = [&start, limit, &step].map_each(|form| self.unsigned(form));
        let last = self.program.up_to(limit, -i64::from(strict));
        let bits = bits + u8::from(!wraps);
        Some(self.program.step(Step::Rounds(bits, start, last, step)))
    }

    /// Covers a variable that only has fixed numbers added to it, though in inner loops.
    pub(super) fn of_tally(&mut self, param: Value) -> Option<Id> {
        let Def::LoopParam(label, _) = self.func.values[param].def else {
            return None;
        };
        let (first, travel) = self.travel(
            param,
            *self.of_loops.get(&Atom::Rounds(label))?,
            TALLY_DEPTH,
        )?;
        let first = self.forms.of(first);
        let first = self.of(&first);
        Some(self.program.binary(Binary::Add, first, travel))
    }

    /// A loop parameter's first value, and what so many rounds add to it.
    fn travel(&mut self, param: Value, rounds: Id, depth: u32) -> Option<(Value, Id)> {
        let Def::LoopParam(label, at) = self.func.values[param].def else {
            return None;
        };
        // Only a loop that goes round from its bottom has its rounds counted.
        let next = self.func.regions[body(self.func, label)].exit.args();
        let each = self.advance(param, next[at as usize], depth)?;
        Some((
            self.func.constructs[label].args()[at as usize],
            self.program.binary(Binary::Mul, rounds, each),
        ))
    }

    /// Covers what has been added to `param` within its round to give `value`.
    fn advance(&mut self, param: Value, value: Value, depth: u32) -> Option<Id> {
        if value == param {
            return Some(self.program.constant(0));
        }
        let (func, depth) = (self.func, depth.checked_sub(1).filter(|_| self.fuel > 1)?);
        self.fuel -= 1;
        let mut sources = Vec::new();
        let (before, added) = match func.values[value].def {
            // Labels rise inwards.
            Def::LoopParam(inner, _) if matches!(func.values[param].def, Def::LoopParam(own, _) if own.0 < inner.0) => {
                self.travel(value, *self.most_rounds.get(&inner)?, depth)?
            }
            _ if let Some(parts) = func.args_of(value, Op::Add) => {
                let forms = [0, 1].map_each(|at| self.forms.of(parts[at]));
                let fixed = forms.iter().position(|form| self.is_fixed(form))?;
                (parts[1 - fixed], self.of(&forms[fixed]))
            }
            Def::Result(..) | Def::Inst(_) => {
                let jumps = self.jumps.get_or_insert_with(|| func.jumps());
                if matches!(func.values[value].def, Def::Result(label, _) if jumps[label].len() > MAX_SOURCES)
                {
                    return None;
                }
                func.each_source(jumps, value, &mut |source| sources.push(source));
                // A tally of data seldom comes near its greatest, and its buffer may rely on that.
                let may_differ = match func.values[value].def {
                    Def::Result(label, _)
                        if let Kind::If { cond, .. } = func.constructs[label].kind =>
                    {
                        self.is_fixed_value(cond)
                    }
                    Def::Result(label, _) => self.is_counted(label),
                    _ => false,
                };
                let mut all = self.advance(param, sources.pop()?, depth)?;
                for &source in &sources {
                    let other = self.advance(param, source, depth)?;
                    if other != all {
                        may_differ.then_some(())?;
                        all = self.program.binary(Binary::Join, all, other);
                    }
                }
                return Some(all);
            }
            _ => return None,
        };
        let before = self.advance(param, before, depth)?;
        Some(self.program.binary(Binary::Add, before, added))
    }
}
