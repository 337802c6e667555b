//! Writes the steps that bound a value over all the threads and rounds that get to a point.
//!
//! Every answer is sound whichever way a sum is taken apart, and running out of fuel gives "any
//! value", so the choices and limits here decide only how tight the bounds are.

use std::ops;

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, Imm, Inst, Label, Module, Op, Stmt, Table, Value, Width};
use isowave_precondition::{Binary, Id, Input, Step};

use super::form::{Atom, Form, Forms, MAX_DEPTH};
use super::program::Program;
use super::ring::Ring;
use crate::range::Range;
use crate::shape::{Loop, guard, mirror};

/// How many sums one check may bound.
const FUEL: u32 = 300;
/// How many of the newest facts about an atom are looked at.
const FACTS_TRIED: usize = 6;
/// How many of the innermost branches are asked whether any thread takes them.
const BRANCHES_ASKED: usize = 3;

/// The first side is below the second, or at most that, as unsigned numbers.
#[derive(Clone)]
pub struct Relation {
    pub sides: [Form; 2],
    pub strict: bool,
}

impl Relation {
    /// What follows for the distance from `low` up to `high`, less one if they are strictly in order.
    fn of_gap(low: &Form, high: &Form, strict: bool) -> Relation {
        let gap = high
            .plus(low, u64::MAX)
            .offset(u64::from(strict).wrapping_neg());
        let sides = [gap, high.clone()];
        Relation { sides, strict }
    }
}

/// A relation that holds at the point in hand.
struct Assumed {
    relation: Relation,
    /// The unsigned bounds of its sides, from the relations before it alone, once asked for.
    ends: [Option<Id>; 2],
    /// The sums to look for in an index, which equal the sides, and which are being bounded now.
    keys: [Form; 2],
    busy: [bool; 2],
}

pub struct Bounds<'m> {
    module: &'m Module,
    func: &'m Function,
    wave_size: u32,
    pub program: Program<'m>,
    pub forms: Forms<'m>,
    /// The values that the walk has passed. On entering a loop, those are invariant in it.
    passed: Table<Value, bool>,
    assumed: Vec<Assumed>,
    /// The relations that are not in force for the bound being written.
    hidden: Vec<ops::Range<usize>>,
    /// Each relation's sides, under the first atom of their keys that varies.
    facts: Map<Atom, Vec<(usize, usize)>>,
    /// The bounds of loops' rounds and of their parameters that shrink or go round a ring.
    of_loops: Map<Atom, Id>,
    /// Those of the atoms that do not vary, which no relation narrows, in each width.
    of_fixed: Map<(Atom, u8), Id>,
    /// For a loop's tests, the loop and how many rounds can pass.
    tests: Map<Stmt, Few<(Label, Id)>>,
    fuel: u32,
}

impl<'m> Bounds<'m> {
    pub fn new(module: &'m Module, wave_size: u32) -> Self {
        Self {
            module,
            func: module.entry(),
            wave_size,
            program: Program::new(&module.kernel),
            forms: Forms::new(module),
            passed: Table::filled(module.entry().values.len(), false),
            assumed: Vec::new(),
            hidden: Vec::new(),
            facts: Map::default(),
            of_loops: Map::default(),
            of_fixed: Map::default(),
            tests: Map::default(),
            fuel: 0,
        }
    }

    pub fn refuel(&mut self) {
        self.fuel = if self.program.is_full() { 1 } else { FUEL };
    }

    pub fn define(&mut self, inst: &Inst) {
        self.forms.define(inst);
        for at in 0..inst.results.len() {
            self.passed[inst.results.get(at)] = true;
        }
    }

    pub fn define_all(&mut self, values: &[Value]) {
        for &value in values {
            self.passed[value] = true;
        }
    }

    pub fn is_fixed(&self, form: &Form) -> bool {
        self.forms.is_fixed(form)
    }

    pub fn is_fixed_value(&self, value: Value) -> bool {
        !self.forms.varies(Atom::Value(value))
    }

    /// Whether a sum has a term that varies, with this sign.
    pub fn moves(&self, form: &Form, is_negative: bool) -> bool {
        let has_sign = |times| (form.signed(times) < 0) == is_negative;
        (form.terms.iter()).any(|&(atom, times)| self.forms.varies(atom) && has_sign(times))
    }

    pub fn vary_together(&self, a: &Form, b: &Form) -> bool {
        (a.terms.iter()).any(|&(atom, _)| self.forms.varies(atom) && b.factor(atom) != 0)
    }

    /// Relations that together mean the same as a comparison of integers having this truth.
    pub fn comparison(&mut self, inst: &Inst, truth: bool) -> Option<Vec<Relation>> {
        use Op::{Eq, LeS, LeU, LtS, LtU, Ne};
        if !matches!(inst.op, Eq | Ne | LtU | LeU | LtS | LeS)
            || !self.func.ty(inst.args[0]).is_int()
        {
            return None;
        }
        let mut sides = [0, 1].map_each(|at| self.forms.of(inst.args[at]));
        if matches!(inst.op, LtS | LeS) {
            sides = sides.map_each(|side| side.biased());
        }
        let relation = |sides, strict| Relation { sides, strict };
        let [a, b] = sides;
        Some(match (inst.op, truth) {
            (Eq, true) | (Ne, false) => vec![
                relation([a.clone(), b.clone()], false),
                relation([b, a], false),
            ],
            (Eq | Ne, _) => vec![relation([a.times(0), a.plus(&b, u64::MAX)], true)],
            (_, true) => vec![relation([a, b], matches!(inst.op, LtU | LtS))],
            (_, false) => vec![relation([b, a], matches!(inst.op, LeU | LeS))],
        })
    }

    /// Adds the tests that follow from a condition having this truth, each with its own.
    fn consequences(&self, cond: Value, truth: bool, depth: u32, all: &mut Vec<(Inst, bool)>) {
        let Some(inst) = self.func.def(cond).filter(|_| depth > 0) else {
            return;
        };
        match (inst.op, truth) {
            (Op::Not, _) => return self.consequences(inst.args[0], !truth, depth - 1, all),
            (Op::And, true) | (Op::Or, false) => {
                for &part in &inst.args {
                    self.consequences(part, truth, depth - 1, all);
                }
                return;
            }
            (Op::LtU | Op::LeU, _) => {
                let greater = usize::from(truth);
                for &end in self
                    .func
                    .args_of(inst.args[greater], Op::MinU)
                    .unwrap_or(&[])
                {
                    let mut each = inst.clone();
                    each.args[greater] = end;
                    all.push((each, truth));
                }
            }
            _ => {}
        }
        all.push((inst.clone(), truth));
    }

    /// Adds the relations that follow from a condition having this truth. `with_gaps` adds that the
    /// difference of two sides that both vary does not wrap, as `x[i - j]` needs to know.
    fn relations(&mut self, cond: (Value, bool), with_gaps: bool, all: &mut Vec<Relation>) {
        let mut tests = Vec::new();
        self.consequences(cond.0, cond.1, 6, &mut tests);
        for &(ref inst, truth) in &tests {
            let mut relations = self.comparison(inst, truth).unwrap_or_default();
            if let [Relation { sides, strict }] = &*relations
                && with_gaps
                && !matches!(inst.op, Op::Eq | Op::Ne)
                && !sides.iter().any(|side| self.is_fixed(side))
            {
                all.push(Relation::of_gap(&sides[0], &sides[1], *strict));
                if sides[0].bits == 32 && matches!(inst.op, Op::LtU | Op::LeU) {
                    let [low, high] = [!truth, truth]
                        .map_each(|at| self.forms.extended(inst.args[usize::from(at)], MAX_DEPTH));
                    all.push(Relation::of_gap(&low, &high, *strict));
                }
            }
            all.append(&mut relations);
        }
    }

    fn first_varying(&self, form: &Form) -> Option<Atom> {
        let atoms = form.terms.iter().map(|term| term.0);
        atoms.find(|&atom| self.forms.varies(atom))
    }

    /// A side in the shape in which indices are likely to contain it.
    fn key(&mut self, side: &Form) -> Form {
        let narrow = match (side.terms.as_slice(), side.constant) {
            (&[(Atom::Value(value), 1)], 0) if self.func.ty(value).bits() == 32 => {
                self.forms.of(value)
            }
            _ if side.bits == 32 => side.clone(),
            _ => return side.clone(),
        };
        // In 64 bits, the bounds must be those of the 32-bit number itself, which they are.
        self.forms.widened(&narrow).unwrap_or(narrow)
    }

    pub fn assume(&mut self, cond: Value, truth: bool) {
        let mut relations = Vec::new();
        self.relations((cond, truth), true, &mut relations);
        for relation in relations {
            let keys = [0, 1].map_each(|side| self.key(&relation.sides[side]));
            for (side, key) in keys.iter().enumerate() {
                if let Some(atom) = self.first_varying(key) {
                    (self.facts.entry(atom).or_default()).push((self.assumed.len(), side));
                }
            }
            self.assumed.push(Assumed {
                relation,
                ends: [None; 2],
                keys,
                busy: [false; 2],
            });
        }
    }

    pub fn mark(&self) -> usize {
        self.assumed.len()
    }

    pub fn forget(&mut self, mark: usize) {
        for assumed in self.assumed.split_off(mark) {
            for key in &assumed.keys {
                if let Some(atom) = self.first_varying(key) {
                    let facts = self.facts.entry(atom).or_default();
                    facts.truncate(facts.partition_point(|fact| fact.0 < mark));
                }
            }
        }
    }

    fn end(&mut self, at: usize, side: usize) -> Id {
        if let Some(known) = self.assumed[at].ends[side] {
            return known;
        }
        self.hidden.push(at..self.assumed.len());
        let end = self.unsigned(&self.assumed[at].relation.sides[side].clone());
        self.hidden.pop();
        *self.assumed[at].ends[side].insert(end)
    }

    /// What a relation allows one of its sides to be.
    fn allowed(&mut self, at: usize, side: usize) -> Id {
        let Relation { sides, strict } = &self.assumed[at].relation;
        let (bits, gap) = (sides[0].bits, i64::from(*strict));
        let other = self.end(at, 1 - side);
        if side == 0 {
            return self.program.up_to(other, -gap);
        }
        let (least, top) = (self.program.offset(other, gap), self.program.top(bits));
        self.program.binary(Binary::Span, least, top)
    }

    /// Empty if no thread can meet these relations.
    fn meets(&mut self, relations: ops::Range<usize>) -> Id {
        let mut met = self.program.constant(0);
        for at in relations {
            let [low, high] = [0, 1].map_each(|side| self.end(at, side));
            let low = self
                .program
                .offset(low, self.assumed[at].relation.strict.into());
            let between = self.program.binary(Binary::Span, low, high);
            met = self.program.binary(Binary::Given, between, met);
        }
        met
    }

    /// Empty if no thread gets to the point in hand.
    pub fn reached(&mut self) -> Id {
        self.meets(self.mark().saturating_sub(BRANCHES_ASKED)..self.mark())
    }

    /// Gives the loop's counters their forms, and bounds its rounds by the tests that each must pass.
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
            let mut most = None;
            for (Relation { sides, strict }, owner) in tests.into_iter().beside(owners) {
                let [low, high] = sides;
                let mut ways = vec![[high.complement(), low.complement()]];
                if strict && low == low.times(0) {
                    // Not being zero is the same for a number and its negation.
                    ways.push([high.times(u64::MAX).complement(), low.complement()]);
                }
                ways.push([low, high]);
                for [counter, limit] in ways {
                    if let Some(rounds) = self.rounds(label, &counter, &limit, strict) {
                        self.tests.entry(owner).or_default().push((label, rounds));
                        let least = |other| self.program.binary(Binary::Min, rounds, other);
                        most = Some(most.map_or(rounds, least));
                    }
                }
            }
            self.of_loops
                .extend(most.map(|most| (Atom::Rounds(label), most)));
        }
        self.define_all(func.constructs[label].params());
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
        if let Some(step) = shape.step(at).filter(is_invariant) {
            let step = self.forms.of(step);
            let rounds = Form::atom(step.bits, Atom::Rounds(label));
            if let Some(travel) = self.forms.product([rounds, step]) {
                let form = self.forms.of(shape.inits[at]).plus(&travel, 1);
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
            Atom::Value(value) => self.passed[value],
            Atom::Rounds(other) => other != label,
            Atom::Product(at) => (self.forms.products[at].iter().flat_each(|form| &form.terms))
                .all(|term| self.is_invariant(label, term.0)),
        }
    }

    /// If `counter` grows evenly, how many rounds can finish with it below `limit`, or at most that.
    fn rounds(&mut self, label: Label, counter: &Form, limit: &Form, strict: bool) -> Option<Id> {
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
        Some(self.program.step(Step::Rounds(bits, start, last, step)))
    }

    pub fn unsigned(&mut self, form: &Form) -> Id {
        let bound = self.of(form);
        self.program.unsigned(bound, form.bits)
    }

    pub fn unsigned_value(&mut self, value: Value) -> Id {
        let form = self.forms.of(value);
        self.unsigned(&form)
    }

    /// What must be below 2^32 for a value to be its low half extended, if real launches are likely to keep
    /// it so. An unsigned difference of two variables may be exact in the made-up launches by chance, so it does not count.
    pub fn in_32_bits(&mut self, value: Value, signed: bool) -> Option<Id> {
        self.refuel();
        let form = self.forms.of(value).offset(u64::from(signed) << 31);
        let is_steady = signed || !(self.moves(&form, false) && self.moves(&form, true));
        let bound = self.unsigned(&form);
        (is_steady && self.program.is_likely_short(bound)).then_some(bound)
    }

    fn signed_value(&mut self, value: Value) -> Id {
        let form = self.forms.of(value);
        let biased = self.unsigned(&form.biased());
        self.program.offset(biased, i64::MIN >> (64 - form.bits))
    }

    /// An interval that covers the sum.
    pub fn of(&mut self, form: &Form) -> Id {
        if form.terms.is_empty() {
            return self.program.constant(form.signed_constant());
        }
        let Some(fuel) = self.fuel.checked_sub(1) else {
            return self.program.step(Step::Any);
        };
        self.fuel = fuel;
        if let Some((at, side, times)) = self.tested_part(form) {
            let (key, allowed) = (self.assumed[at].keys[side].clone(), self.allowed(at, side));
            self.assumed[at].busy[side] = true;
            let untested = self.of(&key);
            self.assumed[at].busy[side] = false;
            let part = self.program.step(Step::Meet(key.bits, untested, allowed));
            let rest = self.of(&form.plus(&key, times.wrapping_neg()));
            return self.multiply_add(part, form.signed(times), rest);
        }
        let mut sum = self.program.constant(0);
        for &(atom, times) in &form.terms {
            let known = self.of_fixed.get(&(atom, form.bits)).copied();
            let part = known.unwrap_or_else(|| self.of_atom(atom, form.bits));
            if self.fuel > 0 && !self.forms.varies(atom) {
                self.of_fixed.insert((atom, form.bits), part);
            }
            sum = self.multiply_add(part, form.signed(times), sum);
        }
        self.program.offset(sum, form.signed_constant())
    }

    fn multiply_add(&mut self, part: Id, times: i64, rest: Id) -> Id {
        let times = self.program.constant(times);
        let product = self.program.binary(Binary::Mul, part, times);
        self.program.binary(Binary::Add, rest, product)
    }

    /// The largest side of a relation in force, all of whose varying terms the sum has, so many times.
    fn tested_part(&self, form: &Form) -> Option<(usize, usize, u64)> {
        let mut best = None;
        for &(atom, times) in &form.terms {
            let facts = self.facts.get(&atom).into_iter().flatten().rev();
            for &(at, side) in facts.take(FACTS_TRIED) {
                let (key, busy) = (&self.assumed[at].keys[side], self.assumed[at].busy[side]);
                if busy || key.bits < form.bits || self.hidden.iter().any(|h| h.contains(&at)) {
                    continue;
                }
                let Some(ratio) = form
                    .signed(times)
                    .checked_div(form.signed(key.factor(atom)))
                else {
                    continue;
                };
                let varying = key.terms.iter().such_that(|term| self.forms.varies(term.0));
                let rank = Some((varying.clone().count(), at, side, ratio as u64));
                let cancels = |&(atom, times): &(Atom, u64)| {
                    form.signed(times.wrapping_mul(ratio as u64)) == form.signed(form.factor(atom))
                };
                if ratio != 0 && rank > best && varying.all(cancels) {
                    best = rank;
                }
            }
        }
        best.map(|(_, at, side, times)| (at, side, times))
    }

    /// Covers the atom modulo `2^bits`.
    fn of_atom(&mut self, atom: Atom, bits: u8) -> Id {
        let bound = match atom {
            _ if let Some(&known) = self.of_loops.get(&atom) => Some(known),
            Atom::Rounds(_) => None,
            Atom::Product(at) => {
                let [x, y] = self.forms.products[at].clone();
                let [x, y] = match self.forms.is_fixed(&y) {
                    true => [self.of(&x), self.of(&y)],
                    false => [self.unsigned(&x), self.unsigned(&y)],
                };
                Some(self.program.binary(Binary::Mul, x, y))
            }
            Atom::Value(value) => {
                let form = self.forms.of(value);
                let bound = match self.func.values[value].def {
                    _ if form != Form::atom(form.bits, atom) => Some(self.of(&form)),
                    Def::Inst(inst) => self.of_result(&self.func.insts[inst], form.bits),
                    _ => None,
                };
                let bound = bound.unwrap_or_else(|| self.program.step(Step::Any));
                Some(match form.bits < bits {
                    true => self.program.unsigned(bound, form.bits),
                    false => bound,
                })
            }
        };
        bound.unwrap_or_else(|| self.program.step(Step::Any))
    }

    fn input(&mut self, input: Input) -> Id {
        match (input, self.module.kernel.block) {
            (Input::Threads(axis), Some(block)) => {
                self.program.constant(block[usize::from(axis)].into())
            }
            _ => self.program.step(Step::Input(input)),
        }
    }

    /// Covers the result, of so many bits, of an operation that is not linear.
    fn of_result(&mut self, inst: &Inst, bits: u8) -> Option<Id> {
        let (op, signed) = match (inst.op, inst.imm) {
            (Op::Param, Imm::Mem(mem)) if !matches!(mem.width, Width::I8 | Width::I16) => {
                let (index, piece) = self.module.kernel.piece_at(mem.offset as u32)?;
                let offset = mem.offset as u32 - piece.offset;
                let bytes = mem.width.bytes(self.func.ty(inst.result()));
                let input = Input::Param {
                    piece: index.try_into().ok()?,
                    offset: offset.try_into().ok()?,
                    bytes: bytes as u8,
                };
                return (offset + bytes <= piece.size).then(|| self.input(input));
            }
            (Op::GridDim, Imm::Axis(axis)) => return Some(self.input(Input::Blocks(axis))),
            (Op::BlockDim, Imm::Axis(axis)) => return Some(self.input(Input::Threads(axis))),
            (Op::BlockId | Op::ThreadId | Op::LaneId, imm) => {
                let count = match (inst.op, imm) {
                    (Op::BlockId, Imm::Axis(axis)) => self.input(Input::Blocks(axis)),
                    (_, Imm::Axis(axis)) => self.input(Input::Threads(axis)),
                    _ => self.program.constant(self.wave_size.into()),
                };
                return Some(self.program.up_to(count, -1));
            }
            (Op::SExt, _) => return Some(self.signed_value(inst.args[0])),
            (Op::Select, _) => {
                let [a, b] = [(1, true), (2, false)].map_each(|(arm, truth)| {
                    let (mark, form) = (self.mark(), self.forms.of(inst.args[arm]));
                    self.assume(inst.args[0], truth);
                    let (bound, chosen) = (self.of(&form), self.meets(mark..self.mark()));
                    self.forget(mark);
                    self.program.binary(Binary::Given, bound, chosen)
                });
                return Some(self.program.binary(Binary::Join, a, b));
            }
            (Op::Shl | Op::ShrU, _) => {
                let [value, amount] = [0, 1].map_each(|at| self.unsigned_value(inst.args[at]));
                let width = self.program.constant(bits.into());
                let power = self.program.binary(Binary::Power, amount, width);
                let op = if inst.op == Op::Shl {
                    Binary::Mul
                } else {
                    Binary::Div
                };
                return Some(self.program.binary(op, value, power));
            }
            (Op::ShrS, _) => {
                let amount = self.func.as_const(inst.args[1])? % u64::from(bits);
                let biased = self.forms.of(inst.args[0]).biased();
                let power = self.program.constant(Some(1 << amount).filter(|&p| p > 0)?);
                let biased = self.unsigned(&biased);
                let quotient = self.program.binary(Binary::Div, biased, power);
                return Some(
                    self.program
                        .offset(quotient, i64::MIN >> (64 - bits) >> amount),
                );
            }
            // The size of the least number is exact here, and equals it modulo the width.
            (Op::MaxS, _) if let Some(gap) = mirror(self.func, inst.args[0], inst.args[1]) => {
                let (own, gap) = (self.signed_value(inst.args[0]), self.program.constant(gap));
                let (image, zero) = (self.multiply_add(own, -1, gap), self.program.constant(0));
                let greater = self.program.binary(Binary::Max, own, image);
                return Some(self.program.binary(Binary::Max, greater, zero));
            }
            // A loaded byte may be a label with few values, but one that is scrambled needs a whole table.
            (Op::Xor, _)
                if (inst.args.iter()).any(|&arg| self.func.args_of(arg, Op::Load).is_some())
                    && let most @ ..=0xffff =
                        Range::anywhere(self.func, None, inst.result(), 2).max =>
            {
                let most = self.program.constant(most as i64);
                return Some(self.program.up_to(most, 0));
            }
            (Op::DivU | Op::DivS, _) => (Binary::Div, inst.op == Op::DivS),
            (Op::RemU | Op::RemS, _) => (Binary::Rem, inst.op == Op::RemS),
            (Op::MinU | Op::MinS, _) => (Binary::Min, inst.op == Op::MinS),
            (Op::MaxU | Op::MaxS, _) => (Binary::Max, inst.op == Op::MaxS),
            (Op::And, _) => (Binary::And, false),
            (Op::Or, _) => (Binary::Or, false),
            (Op::Xor, _) => (Binary::Xor, false),
            _ => return None,
        };
        let [a, b] = [0, 1].map_each(|at| match signed {
            true => self.signed_value(inst.args[at]),
            false => self.unsigned_value(inst.args[at]),
        });
        Some(self.program.binary(op, a, b))
    }
}
