//! Bounds a number by its parts. Where `i % width` is tested, `i` is also `i / width * width + i % width`.

use isowave_ir::lean::*;
use isowave_ir::{Op, Value};
use isowave_precondition::{Binary, Id, Step};

use super::Bounds;
use crate::prove::form::{Atom, Form};

/// How many of the newest splits are looked for in a sum.
const TRIED: usize = 6;
/// How often a quotient may have been divided again.
pub const DEPTH: u32 = 3;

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
    /// Covers a sum in which most of a remainder, a minimum or a maximum cancels, as in `i - i % width` and
    /// `(start + 4).min(n) - start`.
    pub(super) fn by_cancelling(&mut self, form: &Form) -> Option<Id> {
        let count = self.forms.varying_terms(form);
        for &(atom, times) in form.terms.iter().such_that(|_| count > 1) {
            let Atom::Value(value) = atom else { continue };
            let Some(zero) = self.equation(value).filter(|zero| zero.bits >= form.bits) else {
                continue;
            };
            let other = form.plus(&zero, times.wrapping_neg());
            if self.forms.varying_terms(&other) < count && !self.cancelling.contains(&value) {
                self.cancelling.push(value);
                let [whole, parted] = [form, &other].map_each(|form| self.of(form));
                self.cancelling.pop();
                return Some(self.program.step(Step::Meet(form.bits, whole, parted)));
            }
        }
        None
    }

    /// A sum that is zero, and has such a value in it once.
    fn equation(&mut self, value: Value) -> Option<Form> {
        let inst = self
            .func
            .def(value)
            .filter(|_| !self.is_fixed_value(value))?;
        if matches!(inst.op, Op::MinU | Op::MaxU) {
            let both = Form::atom(64, Atom::Value(value))
                .plus(&Form::atom(64, Atom::Counterpart(value)), 1);
            let [a, b] = [0, 1].map_each(|at| self.forms.whole(inst.args[at]));
            return Some(both.plus(&a.plus(&b, 1), u64::MAX));
        }
        if !matches!(inst.op, Op::RemU | Op::RemS | Op::And) {
            return None;
        }
        let (dividend, parts) = self.forms.undivided(value)?;
        let dividend = self.forms.as_wide_as(&parts, dividend);
        Some(parts.plus(&dividend, u64::MAX))
    }

    /// Splits the dividends of the quotients and remainders in a side of a relation, and theirs in turn.
    pub(super) fn split_dividends(&mut self, sum: &Form, depth: u32) {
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
        let (own, whole) = (self.forms.of(number), self.forms.as_wide_as(&parts, number));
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
