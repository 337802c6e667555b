//! The relations that the branches on the way to a point give, and the bounds that follow from them.

use std::ops;

use isowave_ir::lean::*;
use isowave_ir::{Inst, Op, Value};
use isowave_precondition::{Binary, Id, Step};

use super::{Bounds, splits};
use crate::prove::form::{Atom, Form, MAX_DEPTH};
use crate::shape::short_circuit;

/// How many of the newest facts about an atom are looked at.
const FACTS_TRIED: usize = 8;

/// How many of the innermost branches are asked whether any thread takes them.
const BRANCHES_ASKED: usize = 3;

/// The first side is below the second, or at most that, as unsigned numbers.
#[derive(Clone)]
pub struct Relation {
    pub sides: [Form; 2],
    pub strict: bool,
    /// It holds only if the sum of these two does not wrap.
    pub proviso: Option<Box<[Form; 2]>>,
}

impl Relation {
    pub fn new(sides: [Form; 2], strict: bool) -> Relation {
        let proviso = None;
        Relation {
            sides,
            strict,
            proviso,
        }
    }

    /// What follows for the distance from `low` up to `high`, less one if they are strictly in order.
    fn of_gap(low: &Form, high: &Form, strict: bool) -> Relation {
        let gap = high
            .plus(low, u64::MAX)
            .offset(u64::from(strict).wrapping_neg());
        Relation::new([gap, high.clone()], strict)
    }
}

/// A relation that holds at the point in hand.
pub(super) struct Assumed {
    relation: Relation,
    /// The unsigned bounds of its sides, from the relations before it alone, once asked for.
    ends: [Option<Id>; 2],
    /// The sums to look for in an index, which equal the sides, and which are being bounded now.
    keys: [Form; 2],
    busy: [bool; 2],
    /// The constant of a 32-bit side that its key leaves out, since with it that might wrap.
    omitted: [u32; 2],
}

impl Bounds<'_> {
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
        let relation = Relation::new;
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
        if let Some(parts) = short_circuit(self.func, cond, truth).filter(|_| depth > 0) {
            for &(part, truth) in &parts {
                self.consequences(part, truth, depth - 1, all);
            }
        }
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
            (Op::LtU | Op::LeU | Op::LtS | Op::LeS, _) => {
                let (greater, is_signed) =
                    (usize::from(truth), matches!(inst.op, Op::LtS | Op::LeS));
                let [min, max] = if is_signed {
                    [Op::MinS, Op::MaxS]
                } else {
                    [Op::MinU, Op::MaxU]
                };
                for &(side, op) in &[(greater, min), (1 - greater, max)] {
                    for &end in self.func.args_of(inst.args[side], op).unwrap_or(&[]) {
                        let mut each = inst.clone();
                        each.args[side] = end;
                        all.push((each, truth));
                    }
                }
            }
            _ => {}
        }
        all.push((inst.clone(), truth));
    }

    /// Adds the relations that follow from a condition having this truth. `with_gaps` adds that the
    /// difference of two sides that both vary does not wrap, as `x[i - j]` needs to know.
    pub(super) fn relations(
        &mut self,
        cond: (Value, bool),
        with_gaps: bool,
        all: &mut Vec<Relation>,
    ) {
        let mut tests = Vec::new();
        self.consequences(cond.0, cond.1, 6, &mut tests);
        for &(ref inst, truth) in &tests {
            let mut relations = self.comparison(inst, truth).unwrap_or_default();
            if let [Relation { sides, strict, .. }] = &*relations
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
                // `k < end - start` is for the sake of `x[start + k]`.
                let mut start = sides[1].subtracted();
                start.terms.keep(|term| self.forms.varies(term.0));
                if !start.terms.is_empty() {
                    all.push(Relation {
                        sides: [0, 1].map_each(|side| sides[side].plus(&start, 1)),
                        strict: *strict,
                        proviso: Some(Box::new([sides[1].clone(), start])),
                    });
                }
            }
            // What is above anything has not saturated.
            if let [
                Relation {
                    sides: [low, high],
                    strict: true,
                    ..
                },
            ] = &*relations
                && with_gaps
                && matches!(inst.op, Op::LtU | Op::LeU)
                && let Some([a, b]) = self.forms.saturating_difference(high)
            {
                all.push(Relation::new([low.plus(&b, 1), a], true));
            }
            all.append(&mut relations);
        }
    }

    fn first_varying(&self, form: &Form) -> Option<Atom> {
        let atoms = form.terms.iter().map(|term| term.0);
        atoms.find(|&atom| self.forms.varies(atom))
    }

    /// A side in the shape in which indices are likely to contain it, and the constant that this omits.
    fn key(&mut self, side: &Form) -> (Form, u32) {
        let narrow = match (side.terms.as_slice(), side.constant) {
            (&[(Atom::Value(value), 1)], 0) if self.func.ty(value).bits() == 32 => {
                self.forms.of(value)
            }
            _ if side.bits == 32 => side.clone(),
            _ => return (side.clone(), 0),
        };
        // In 64 bits, the bounds must be those of the 32-bit number itself, which they are.
        match self.forms.widened(&narrow) {
            Some(wide) => (wide, 0),
            None if let Some(wide) = self.forms.widened(&narrow.without_constant()) => {
                (wide, narrow.constant as u32)
            }
            None => (narrow, 0),
        }
    }

    pub fn assume(&mut self, cond: Value, truth: bool) {
        let mut relations = Vec::new();
        self.relations((cond, truth), true, &mut relations);
        self.assume_all(relations);
    }

    pub(super) fn assume_all(&mut self, relations: Vec<Relation>) {
        for relation in relations {
            let [low, high] = [0, 1].map_each(|side| self.key(&relation.sides[side]));
            let (keys, omitted) = ([low.0, high.0], [low.1, high.1]);
            for (side, key) in keys.iter().enumerate() {
                if let Some(atom) = self.first_varying(key) {
                    (self.facts.entry(atom).or_default()).push((self.assumed.len(), side));
                }
            }
            self.assumed.push(Assumed {
                relation,
                ends: [None; 2],
                keys: keys.clone(),
                busy: [false; 2],
                omitted,
            });
            for key in &keys {
                self.split_dividends(key, splits::DEPTH);
            }
        }
    }

    pub fn mark(&self) -> usize {
        self.assumed.len()
    }

    pub fn forget(&mut self, mark: usize) {
        (self.splits).truncate(self.splits.partition_point(|split| split.mark <= mark));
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
        let Assumed {
            relation,
            keys,
            omitted,
            ..
        } = &self.assumed[at];
        // A key that is narrower than its side is the same number, and no wider interval says anything of it.
        let bits = if omitted[side] > 0 {
            32
        } else {
            relation.sides[side].bits.min(keys[side].bits)
        };
        let gap = i64::from(relation.strict);
        let (width, proviso) = (relation.sides[0].bits, relation.proviso.clone());
        let (other, top) = (self.end(at, 1 - side), self.program.top(bits));
        let allowed = if side == 0 {
            self.program.up_to(other, -gap)
        } else {
            let least = self.program.offset(other, gap);
            self.program.binary(Binary::Span, least, top)
        };
        let Some(terms) = proviso else {
            return allowed;
        };
        self.hidden.push(at..self.assumed.len());
        let [a, b] = [0, 1].map_each(|term| self.unsigned(&terms[term]));
        self.hidden.pop();
        let program = &mut self.program;
        let (sum, most) = (program.binary(Binary::Add, a, b), program.top(width));
        let (past, all) = (program.offset(most, 1), program.up_to(top, 0));
        let wraps = program.binary(Binary::Span, past, sum);
        let otherwise = program.binary(Binary::Given, all, wraps);
        program.binary(Binary::Join, allowed, otherwise)
    }

    /// Empty if no thread can meet these relations.
    pub(super) fn meets(&mut self, relations: ops::Range<usize>) -> Id {
        let mut met = self.program.constant(0);
        for at in relations {
            if self.assumed[at].relation.proviso.is_some() {
                continue;
            }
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

    /// Covers a sum that has a side of a relation in it.
    pub(super) fn by_tested_part(&mut self, form: &Form) -> Option<Id> {
        let (at, side, times) = self.tested_part(form)?;
        let (mut key, mut allowed) = (self.assumed[at].keys[side].clone(), self.allowed(at, side));
        let is_stretched = key.bits < form.bits;
        if is_stretched {
            key = self.forms.stretched(&key)?;
        }
        self.assumed[at].busy[side] = true;
        let untested = self.of(&key);
        self.assumed[at].busy[side] = false;
        if is_stretched {
            // The relation says nothing of a sum that is beyond 32 bits.
            let program = &mut self.program;
            let (whole, past) = (program.unsigned(untested, 64), program.constant(1 << 32));
            let beyond = program.binary(Binary::Span, past, whole);
            allowed = program.binary(Binary::Join, allowed, beyond);
        }
        let mut part = match self.assumed[at].omitted[side] {
            0 => self.program.step(Step::Meet(key.bits, untested, allowed)),
            constant => {
                let allowed = self.program.offset(allowed, -i64::from(constant));
                let met = self.program.step(Step::Meet(32, untested, allowed));
                self.program.unsigned(met, 32)
            }
        };
        if side == 0 {
            part = self.rounded_down(&key, part);
            self.rests_on_data |= !self.program.is_known(allowed) && self.is_otherwise_open(&key);
        }
        let rest = self.of(&form.plus(&key, times.wrapping_neg()));
        Some(self.multiply_add(part, form.signed(times), rest))
    }

    /// Narrows the bound of a sum that goes in steps: `3 * i` below `3 * n` is a whole step short of it.
    fn rounded_down(&mut self, key: &Form, bound: Id) -> Id {
        let (multiple, constant, bits) = (key.without_constant(), key.signed_constant(), key.bits);
        let (zeros, factors) = (
            self.forms.trailing_zeros(&multiple),
            self.forms.factors(&multiple),
        );
        if zeros == 0 && factors.is_none() {
            return bound;
        }
        let factors = factors.map(|factors| factors.map_each(|form| self.unsigned(&form)));
        let program = &mut self.program;
        let value = program.offset(bound, constant.wrapping_neg());
        let value = program.unsigned(value, bits);
        let rounded = match factors {
            // Only a power of two divides it even if it wraps.
            Some([count, step]) => {
                let (whole, long) = (
                    program.binary(Binary::Mul, count, step),
                    program.constant(1 << bits.min(62)),
                );
                let wraps = program.binary(Binary::Span, long, whole);
                let steps = program.binary(Binary::Div, value, step);
                let (rounded, wrapped) = (
                    program.binary(Binary::Mul, steps, step),
                    program.step(Step::Binary(Binary::Given, value, wraps)),
                );
                program.binary(Binary::Join, rounded, wrapped)
            }
            None => {
                let mask = program.constant(-1 << zeros);
                let mask = program.unsigned(mask, bits);
                program.binary(Binary::And, value, mask)
            }
        };
        let rounded = program.offset(rounded, constant);
        program.step(Step::Meet(bits, bound, rounded))
    }

    /// Whether a sum varies only with the thread, and no test holds it below a size.
    fn is_otherwise_open(&self, key: &Form) -> bool {
        let facts = self
            .first_varying(key)
            .and_then(|atom| self.facts.get(&atom));
        self.forms.is_of_indices(key)
            && !(facts.into_iter().flatten().rev().take(FACTS_TRIED))
                .any(|&(at, side)| side == 0 && self.is_fixed(&self.assumed[at].relation.sides[1]))
    }

    /// The largest side of a relation in force, all of whose varying terms the sum has, so many times.
    fn tested_part(&self, form: &Form) -> Option<(usize, usize, u64)> {
        let mut best = None;
        for (atom, _) in &form.terms {
            let facts = self.facts.get(atom).into_iter().flatten().rev();
            for &(at, side) in facts.take(FACTS_TRIED) {
                let (key, busy) = (&self.assumed[at].keys[side], self.assumed[at].busy[side]);
                let is_narrow = key.bits < form.bits && side == 0;
                let stretched = is_narrow.then(|| self.forms.stretched(key)).flatten();
                let key = stretched.as_ref().unwrap_or(key);
                if !busy
                    && !self.hidden.iter().any(|h| h.contains(&at))
                    && let Some(times) = self.forms.multiple(form, key)
                {
                    best = best.max(Some((self.forms.varying_terms(key), at, side, times)));
                }
            }
        }
        best.map(|(_, at, side, times)| (at, side, times))
    }
}
