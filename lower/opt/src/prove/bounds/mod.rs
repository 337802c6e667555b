//! Writes the steps that bound a value over all the threads and rounds that get to a point.
//!
//! Every answer is sound whichever way a sum is taken apart, and running out of fuel gives "any
//! value", so the choices and limits here decide only how tight the bounds are.

mod facts;
mod loops;
mod results;
mod splits;

use std::ops;

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, Inst, Jumps, Label, Module, Stmt, Table, Value};
use isowave_precondition::{Binary, Id, Step};

use super::form::{Atom, Form, Forms};
use super::program::Program;
use facts::Assumed;
pub use facts::Relation;
use splits::Split;

/// How many sums one check may bound.
const FUEL: u32 = 600;

pub struct Bounds<'m> {
    module: &'m Module,
    func: &'m Function,
    wave_size: u32,
    pub program: Program<'m>,
    pub forms: Forms<'m>,
    /// The values that the walk has passed. On entering a loop, those are invariant in it.
    passed: Table<Value, bool>,
    assumed: Vec<Assumed>,
    splits: Vec<Split>,
    /// The values that are being replaced by parts which cancel.
    cancelling: Vec<Value>,
    /// The relations that are not in force for the bound being written.
    hidden: Vec<ops::Range<usize>>,
    /// Each relation's sides, under the first atom of their keys that varies.
    facts: Map<Atom, Vec<(usize, usize)>>,
    /// The bounds of loops' rounds and of their parameters that shrink or go round a ring.
    of_loops: Map<Atom, Id>,
    /// How many rounds can finish, in each loop so far that ends only by its counters.
    most_rounds: Map<Label, Id>,
    /// Made when it is first needed.
    jumps: Option<Jumps>,
    /// Those of the atoms that do not vary, which no relation narrows, in each width.
    of_fixed: Map<(Atom, u8), Id>,
    /// For a loop's tests, the loop and how many rounds can pass.
    tests: Map<Stmt, Few<(Label, Id)>>,
    /// Some bound has come from the launch's shape where the kernel relies on a number that it loads,
    /// as in `if i < *count`.
    pub rests_on_data: bool,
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
            splits: Vec::new(),
            cancelling: Vec::new(),
            hidden: Vec::new(),
            facts: Map::default(),
            of_loops: Map::default(),
            most_rounds: Map::default(),
            jumps: None,
            of_fixed: Map::default(),
            tests: Map::default(),
            rests_on_data: false,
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
        let may_be_negative = !signed && self.moves(&form, true);
        let is_likely = self.program.is_likely_short(bound)
            && (!may_be_negative || self.program.is_short_for_tiny(bound));
        (is_steady && is_likely).then_some(bound)
    }

    fn signed_value(&mut self, value: Value) -> Id {
        let form = self.forms.of(value);
        self.signed(&form)
    }

    fn signed(&mut self, form: &Form) -> Id {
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
        if let Some(bound) = (self.by_cancelling(form))
            .or_else(|| self.by_splits(form))
            .or_else(|| self.by_tested_part(form))
        {
            return bound;
        }
        if let Some(factored) = self.forms.factored(form) {
            return self.of(&factored);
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

    /// Covers the atom modulo `2^bits`.
    fn of_atom(&mut self, atom: Atom, bits: u8) -> Id {
        let bound = match atom {
            _ if let Some(&known) = self.of_loops.get(&atom) => Some(known),
            Atom::Rounds(_) => None,
            Atom::Counterpart(part) => self.of_counterpart(part),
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
                    Def::LoopParam(..) => self.of_tally(value),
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
}
