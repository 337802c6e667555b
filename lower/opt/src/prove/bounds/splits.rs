//! Bounds a number by its parts. Where `i % width` is tested, `i` is also `i / width * width + i % width`.

use isowave_ir::lean::*;
use isowave_ir::{Op, Value};
use isowave_precondition::{Binary, Id, Step};

use super::Bounds;
use crate::prove::form::{Atom, Form};

/// How many of the newest splits are looked for in a sum.
const TRIED: usize = 6;
/// How often a quotient may have been divided again.
const DEPTH: u32 = 3;

pub(super) struct Split {
    /// The number, in the width of `parts` and in its own.
    keys: [Form; 2],
    /// A sum that equals it.
    parts: Form,
    /// How many relations were in force when it was made.
    pub mark: usize,
    is_busy: bool,
}

impl Bounds<'_> {
    /// Splits the dividends of the quotients and remainders in a side of a relation, and theirs in turn.
    pub(super) fn split_tested(&mut self, side: &Form) {
        self.split_dividends(side, DEPTH);
    }

    /// Splits so that what an index subtracts may cancel, as in `i - i % width` and `i - i.max(radius)`.
    pub fn split_subtracted(&mut self, index: &Form) {
        let mut subtracted = index.clone();
        subtracted
            .terms
            .retain(|term| index.signed(term.1) < 0 && self.forms.varies(term.0));
        self.split_dividends(&subtracted, 1);
        for &(atom, _) in &subtracted.terms {
            if let Atom::Value(value) = atom
                && let Some(&[a, b]) =
                    (self.func.args_of(value, Op::MinU)).or(self.func.args_of(value, Op::MaxU))
            {
                let both = self.forms.whole(a).plus(&self.forms.whole(b), 1);
                self.split(
                    value,
                    both.plus(&Form::atom(64, Atom::Counterpart(value)), u64::MAX),
                );
            }
        }
    }

    fn split_dividends(&mut self, sum: &Form, depth: u32) {
        for &(atom, _) in sum.terms.iter().such_that(|_| depth > 0) {
            if let Atom::Value(part) = atom
                && self.forms.varies(atom)
                && let Some((dividend, parts)) = self.forms.undivided(part)
                && let Some(whole) = self.split(dividend, parts)
            {
                self.split_dividends(&whole, depth - 1);
            }
        }
    }

    /// Gives the number as a sum, unless it has been split so already.
    fn split(&mut self, number: Value, parts: Form) -> Option<Form> {
        if (self.splits.iter().rev().take(TRIED)).any(|known| known.parts == parts) {
            return None;
        }
        let own = self.forms.of(number);
        let whole = match parts.bits {
            64 => self.forms.whole(number),
            _ => own.clone(),
        };
        self.splits.push(Split {
            keys: [whole.clone(), own],
            parts,
            mark: self.mark(),
            is_busy: false,
        });
        Some(whole)
    }

    /// Covers a sum that has a number in it which is split.
    pub(super) fn by_splits(&mut self, form: &Form) -> Option<Id> {
        let mut others = Vec::new();
        for at in (0..self.splits.len()).rev().take(TRIED) {
            let split = &mut self.splits[at];
            if !split.is_busy
                && !self
                    .hidden
                    .iter()
                    .any(|h| h.contains(&split.mark.wrapping_sub(1)))
                && let Some((key, times)) =
                    (split.keys.iter()).find_map(|key| Some((key, self.forms.multiple(form, key)?)))
            {
                others.push((
                    at,
                    form.plus(key, times.wrapping_neg())
                        .plus(&split.parts, times),
                ));
                split.is_busy = true;
            }
        }
        let mut met = (!others.is_empty()).then(|| self.of(form))?;
        for (_, other) in &others {
            let parted = self.of(other);
            met = self.program.step(Step::Meet(form.bits, met, parted));
        }
        for &(at, _) in &others {
            self.splits[at].is_busy = false;
        }
        Some(met)
    }

    pub(super) fn of_counterpart(&mut self, part: Value) -> Option<Id> {
        let Some(own) = self.forms.division(part) else {
            let inst = self.func.def(part)?;
            let [a, b] = [0, 1].map_each(|at| self.unsigned_value(inst.args[at]));
            let op = if inst.op == Op::MaxU {
                Binary::Min
            } else {
                Binary::Max
            };
            return Some(self.program.binary(op, a, b));
        };
        let [dividend, divisor] =
            [self.forms.of(own.dividend), own.divisor].map_each(|form| match own.is_signed {
                true => self.signed(&form),
                false => self.unsigned(&form),
            });
        let op = if own.is_remainder {
            Binary::Div
        } else {
            Binary::Rem
        };
        Some(self.program.binary(op, dividend, divisor))
    }
}
