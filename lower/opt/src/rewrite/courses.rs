//! The ranges of a loop's parameters over all its rounds, as seen from the bottom of the loop.

use isowave_ir::{Def, Op, Type, Value};

use crate::fold::Folder;
use crate::range::Range;

/// How many sums and choices may lie between a tally and its next value.
const TALLY_DEPTH: u32 = 4;
/// How many parameters may pass their values round.
const MAX_TURNS: usize = 4;

pub struct Courses<'a> {
    params: &'a [Value],
    firsts: &'a [Range],
    next: &'a [Value],
    /// Found when it is first needed.
    most_rounds: Option<u64>,
}

impl<'a> Courses<'a> {
    pub fn new(params: &'a [Value], firsts: &'a [Range], next: &'a [Value]) -> Self {
        Self {
            params,
            firsts,
            next,
            most_rounds: None,
        }
    }

    pub fn range(&mut self, out: &Folder, at: usize) -> Range {
        let (param, first, next) = (self.params[at], self.firsts[at], self.next[at]);
        let ty = out.ty(param);
        if !ty.is_int() {
            return Range::ANY;
        }
        let mut range = first.join(out.range(next));
        if let Some(turns) = self
            .passed_round(out, at)
            .or_else(|| toggled(out, param, first, next))
        {
            range = range.meet(turns);
        }
        if out.is_below(next, param, false) {
            range.max = first.max;
        }
        if let Some(&[a, b]) = out.func.args_of(next, Op::Add)
            && (a == param || b == param)
        {
            let step = out.range(if a == param { b } else { a });
            if out.range(param).adds_exactly(step, ty) {
                range.min = first.min;
            }
            range = range.with_trailing_zeros(first.trailing_zeros().min(step.trailing_zeros()));
        }
        // No test bounds a tally, such as that of `enumerate` or `count`, but the number of rounds does.
        if ty == Type::I64
            && first.fits_u32()
            && !range.fits_u32()
            && let Some(rise) = greatest_rise(out, param, next, TALLY_DEPTH)
        {
            let rounds = self.most_rounds.unwrap_or_else(|| self.count_rounds(out));
            self.most_rounds = Some(rounds);
            let most = rise.saturating_mul(rounds).saturating_add(first.max);
            range = range.meet(Range::between(0, most));
        }
        range
    }

    /// The range of a parameter that only changes places with others.
    fn passed_round(&self, out: &Folder, at: usize) -> Option<Range> {
        let (mut range, mut place) = (self.firsts[at], at);
        for _ in 0..MAX_TURNS {
            let Def::LoopParam(_, from) = out.func.values[self.next[place]].def else {
                return None;
            };
            (self.params.get(from as usize) == Some(&self.next[place])).then_some(())?;
            place = from as usize;
            if place == at {
                return Some(range);
            }
            range = range.join(self.firsts[place]);
        }
        None
    }

    /// The bottom is reached at most once for each value of a parameter that always rises or falls.
    fn count_rounds(&self, out: &Folder) -> u64 {
        let mut most = u64::MAX;
        for at in 0..self.params.len() {
            let (param, first, next) = (self.params[at], self.firsts[at], self.next[at]);
            let span = match out.ty(param).is_int() {
                true if out.is_below(param, next, true) => [first.min, out.range(param).max],
                true if out.is_below(next, param, true) => [out.range(param).min, first.max],
                _ => continue,
            };
            most = most.min(span[1].saturating_sub(span[0]).saturating_add(1));
        }
        most
    }
}

/// The range of a parameter that goes to and fro, as that of a double buffer does by `^ 1` or by `1 -`.
fn toggled(out: &Folder, param: Value, first: Range, next: Value) -> Option<Range> {
    let inst = (out.func.def(next)).filter(|inst| matches!(inst.op, Op::Xor | Op::Sub))?;
    let after = |before: Range| {
        let of = |at: usize| match inst.args[at] {
            own if own == param => before,
            other => out.range(other),
        };
        before.join(Range::after(inst.op, out.ty(param), of(0), of(1)))
    };
    Some(after(first)).filter(|&range| after(range) == range)
}

/// The most that a round adds to a parameter, if it only adds.
fn greatest_rise(out: &Folder, param: Value, next: Value, depth: u32) -> Option<u64> {
    if next == param {
        return Some(0);
    }
    let inst = out.func.def(next).filter(|_| depth > 0)?;
    let of = |value| greatest_rise(out, param, value, depth - 1);
    let with = |own, added| of(own)?.checked_add(out.range(added).max);
    match (inst.op, &*inst.args) {
        (Op::Add, &[a, b]) => with(a, b).or_else(|| with(b, a)),
        (Op::Select, &[_, a, b]) => Some(of(a)?.max(of(b)?)),
        _ => None,
    }
}
