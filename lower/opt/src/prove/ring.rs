//! Recognises a loop's parameter that goes round a ring, as the index of a circular buffer or of a
//! hash table's probes does.

use isowave_ir::{Function, Op, Value};
use isowave_precondition::{Binary, Id};

use super::program::Program;

/// A parameter that is below the limit, or at most that unless `strict`, is so in the next round too.
pub struct Ring {
    pub limit: Value,
    strict: bool,
    /// One that is past the limit is back within it after a round, too.
    recovers: bool,
}

impl Ring {
    /// The caller must see to it that the limit is the same in every round.
    pub fn of(func: &Function, param: Value, next: Value) -> Option<Ring> {
        let minus_one = func.ty(param).mask();
        let is_zero = |value| func.as_const(value) == Some(0);
        let moves = |sum, step| func.with_const(sum, Op::Add) == Some((param, step));
        let ring = |limit, strict, recovers| {
            Some(Ring {
                limit,
                strict,
                recovers,
            })
        };
        // Any other remainder is likely to be that of a generator, whose modulus is large.
        if let Some(&[sum, size]) = func.args_of(next, Op::RemU) {
            return ring(size, true, true).filter(|_| moves(sum, 1));
        }
        if let Some(&[a, b]) = func.args_of(next, Op::And) {
            let steps = |sum| (func.args_of(sum, Op::Add)).is_some_and(|sum| sum.contains(&param));
            let mask = (steps(a).then_some(b)).or(steps(b).then_some(a))?;
            return ring(mask, false, true);
        }
        // The folder writes `if p == 0 { n - 1 } else { p - 1 }` with one subtraction.
        let fall = (func.with_const(next, Op::Add)).filter(|sum| sum.1 == minus_one);
        let &[cond, yes, no] = func.args_of(fall.map_or(next, |sum| sum.0), Op::Select)? else {
            return None;
        };
        // The parameter starts again where `end` equals `tested`, or is at most that.
        let test = func.def(cond)?;
        let (is_equality, [end, tested], again, on) = match (test.op, &*test.args) {
            (Op::Eq | Op::LeU, &[a, b]) => (test.op == Op::Eq, [a, b], yes, no),
            (Op::Ne | Op::LtU, &[a, b]) => (test.op == Op::Ne, [b, a], no, yes),
            _ => return None,
        };
        let (end, tested) = match is_equality && (end == param || end == on) {
            true => (tested, end),
            false => (end, tested),
        };
        let turns_at_zero = is_equality && tested == param && is_zero(end);
        match fall {
            Some(_) if turns_at_zero && on == param => ring(again, true, false),
            None if turns_at_zero && moves(on, minus_one) => ring(again, false, false),
            None if is_zero(again) && moves(on, 1) => {
                ring(end, tested == on, !is_equality).filter(|_| tested == on || tested == param)
            }
            _ => None,
        }
    }

    /// Covers the parameter in every round, given the unsigned bounds of its first value and of the limit.
    pub fn bound(&self, program: &mut Program, first: Id, limit: Id, bits: u8) -> Id {
        let past = program.offset(limit, (!self.strict).into());
        let mut outside = first;
        if !self.recovers {
            let (top, starts_past) = (program.top(bits), program.binary(Binary::Span, past, first));
            outside = program.binary(Binary::Given, top, starts_past);
        }
        let within = program.up_to(past, -1);
        let either = program.binary(Binary::Join, within, outside);
        program.up_to(either, 0)
    }
}
