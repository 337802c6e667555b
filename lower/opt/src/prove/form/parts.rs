//! Takes sums apart: into a quotient and a remainder, into factors, or into the sides of a difference.

use isowave_ir::lean::*;
use isowave_ir::{Op, Value};

use super::{Atom, Form, Forms};
use crate::range::Range;

/// A quotient or a remainder, by a number that does not vary.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Division {
    pub dividend: Value,
    /// In 64 bits, unless it is signed.
    pub divisor: Form,
    pub is_signed: bool,
    pub is_remainder: bool,
}

impl Forms<'_> {
    pub fn division(&mut self, value: Value) -> Option<Division> {
        let (func, ty) = (self.func, self.func.ty(value));
        let inst = func.def(value).filter(|_| ty.is_int())?;
        let divisor = match (inst.op, func.as_const(*inst.args.last()?)) {
            (Op::DivU | Op::RemU, _) => self.whole(inst.args[1]),
            (Op::DivS | Op::RemS, _) => self.of(inst.args[1]),
            (Op::ShrU, Some(by)) => Form::number(64, 1 << (by % u64::from(ty.bits()))),
            (Op::And, Some(mask)) if mask.wrapping_add(1).is_power_of_two() => {
                Form::number(64, mask + 1)
            }
            _ => return None,
        };
        self.is_fixed(&divisor).then(|| Division {
            dividend: inst.args[0],
            divisor,
            is_signed: matches!(inst.op, Op::DivS | Op::RemS),
            is_remainder: matches!(inst.op, Op::RemU | Op::RemS | Op::And),
        })
    }

    /// The dividend of a quotient or a remainder, and the sum of those two that equals it.
    pub fn undivided(&mut self, part: Value) -> Option<(Value, Form)> {
        let mut other = self.division(part)?;
        other.is_remainder ^= true;
        let known = self.divisions.get(&other);
        let atoms = [
            Atom::Value(part),
            known.map_or(Atom::Counterpart(part), |&own| Atom::Value(own)),
        ];
        let [quotient, remainder] = [!other.is_remainder, other.is_remainder]
            .map_each(|at| Form::atom(other.divisor.bits, atoms[usize::from(at)]));
        Some((
            other.dividend,
            self.product([quotient, other.divisor])?.plus(&remainder, 1),
        ))
    }

    /// The `a` and `b` of a sum that is `a.saturating_sub(b)`.
    pub fn saturating_difference(&mut self, form: &Form) -> Option<[Form; 2]> {
        for &(atom, _) in &form.terms {
            let Atom::Value(value) = atom else { continue };
            let Some(inst) =
                (self.func.def(value)).filter(|inst| matches!(inst.op, Op::MinU | Op::MaxU))
            else {
                continue;
            };
            let own = Form::atom(form.bits, atom);
            for first in 0..2 {
                let [a, b] = [first, 1 - first].map_each(|at| self.as_wide_as(form, inst.args[at]));
                let (high, low) = if inst.op == Op::MaxU {
                    (&own, &b)
                } else {
                    (&a, &own)
                };
                if a.bits == form.bits && high.plus(low, u64::MAX) == *form {
                    return Some([a, b]);
                }
            }
        }
        None
    }

    /// How many low bits of a sum are always zero, up to eight.
    pub fn trailing_zeros(&self, form: &Form) -> u32 {
        let mut zeros = form.constant.trailing_zeros().min(8);
        for &(atom, times) in &form.terms {
            let own = match atom {
                Atom::Value(value) => {
                    Range::anywhere(self.func, self.block, value, 3).trailing_zeros()
                }
                Atom::Product(at) => self.products[at]
                    .iter()
                    .gather(0, |sum, factor| sum + self.trailing_zeros(factor)),
                _ => 0,
            };
            zeros = zeros.min(times.trailing_zeros() + own);
        }
        zeros
    }

    /// A sum without a constant as a count times a fixed step that is no power of two.
    pub fn factors(&self, form: &Form) -> Option<[Form; 2]> {
        if let [(Atom::Product(at), 1)] = *form.terms {
            let factors = &self.products[at];
            return (self.is_fixed(&factors[1]) && factors[0].bits == form.bits)
                .then(|| factors.clone());
        }
        let step = form.terms.iter().map(|term| term.1).least();
        let step = step.filter(|&step| form.signed(step) > 0)?;
        let mut count = form.clone();
        count.terms.iter_mut().for_each(|term| term.1 /= step);
        (!step.is_power_of_two() && count.times(step) == *form)
            .then(|| [count, Form::number(form.bits, step)])
    }

    /// The same sum with two products that have one fixed factor made one, so that `y * n + k * n` shows `y + k`.
    pub fn factored(&mut self, form: &Form) -> Option<Form> {
        let factors = |&(atom, _): &(Atom, u64)| match atom {
            Atom::Product(at) if self.varies(atom) => Some(&self.products[at])
                .filter(|own| own[0].bits == form.bits && self.is_fixed(&own[1])),
            _ => None,
        };
        for (at, first) in form.terms.iter().enumerate() {
            let Some([x, shared]) = factors(first) else {
                continue;
            };
            let is_alike =
                |other: &&(Atom, u64)| factors(other).is_some_and(|own| own[1] == *shared);
            let Some(second) = form.terms[at + 1..].iter().find(is_alike) else {
                continue;
            };
            let both = [
                x.times(first.1).plus(&factors(second)?[0], second.1),
                shared.clone(),
            ];
            let mut rest = form.clone();
            rest.terms.keep(|term| term != first && term != second);
            return Some(rest.plus(&self.product(both)?, 1));
        }
        None
    }

    /// How many times a sum has all the terms of another that vary, if it does.
    pub fn multiple(&self, form: &Form, key: &Form) -> Option<u64> {
        let varying = key.terms.iter().such_that(|term| self.varies(term.0));
        let &(first, times) = varying.clone().next().filter(|_| key.bits >= form.bits)?;
        let ratio = form
            .signed(form.factor(first))
            .checked_div(form.signed(times))? as u64;
        let cancels = |&(atom, times): &(Atom, u64)| {
            form.signed(times.wrapping_mul(ratio)) == form.signed(form.factor(atom))
        };
        (ratio != 0 && varying.all(cancels)).then_some(ratio)
    }
}
