//! What holds at the point being written: each value's range, and which values are below which.
//!
//! Branches and checks add facts, and leaving their region takes them back.

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, Op, Table, Type, Value};

use super::Folder;
use crate::range::Range;

/// An unsigned upper bound on a value.
#[derive(Clone, Copy)]
struct Bound {
    limit: Value,
    /// How far that is above the value, at least.
    gap: u32,
    /// The same value's previous bound, by its place in the log.
    earlier: Option<u32>,
}

enum Change {
    Range(Value, Option<Range>),
    Bound(Value, Bound),
}

/// For how many values at a time the tables grow.
const STRIDE: usize = 64;

/// What a walk found of each integer that it made.
pub type Ranges = Table<Value, Option<Range>>;

/// Whether a walk found that a value is at most `most`.
pub fn is_at_most(func: &Function, ranges: &Ranges, value: Value, most: u32) -> bool {
    let known = ranges.get(value).and_then(|range| Some((*range)?.max));
    (func.as_const(value).or(known)).is_some_and(|known| known <= most.into())
}

#[derive(Default)]
pub struct Facts {
    ranges: Ranges,
    newest_bound: Table<Value, Option<u32>>,
    log: Vec<Change>,
    /// What some parameters of loops never go above, and never below.
    pub ceilings: Map<Value, Value>,
    pub floors: Map<Value, Value>,
    /// All that some results of constructs may be.
    pub sources: Map<Value, Few<Value>>,
}

impl Facts {
    pub fn with_room_for(values: usize) -> Self {
        let mut facts = Self::default();
        facts.ranges.reserve(values + STRIDE);
        facts.newest_bound.reserve(values + STRIDE);
        facts
    }

    /// Sets a range that holds wherever the value is visible.
    pub fn define(&mut self, value: Value, range: Range) {
        self.reach(value);
        self.ranges[value] = Some(range);
    }

    #[inline]
    fn constant(&self, value: Value) -> Option<u64> {
        match (value.0 as usize) < self.ranges.len() {
            true if let Some(range) = &self.ranges[value] => range.constant(),
            _ => None,
        }
    }

    #[inline]
    fn reach(&mut self, value: Value) {
        if value.0 as usize >= self.ranges.len() {
            let len = value.0 as usize + STRIDE;
            self.ranges.grow(len, None);
            self.newest_bound.grow(len, None);
        }
    }

    pub fn len(&self) -> usize {
        self.log.len()
    }

    pub fn truncate(&mut self, len: usize) {
        while self.log.len() > len {
            match self.log.pop() {
                Some(Change::Range(value, before)) => self.ranges[value] = before,
                Some(Change::Bound(value, bound)) => self.newest_bound[value] = bound.earlier,
                None => {}
            }
        }
    }

    fn add_bound(&mut self, value: Value, limit: Value, gap: u32) {
        self.reach(value);
        let earlier = self.newest_bound[value].replace(self.log.len() as u32);
        self.log.push(Change::Bound(
            value,
            Bound {
                limit,
                gap,
                earlier,
            },
        ));
    }

    /// The newest few bounds on a value, each with its gap.
    pub fn bounds(&self, value: Value) -> impl Iterator<Item = (Value, i64)> {
        let at = |index: Option<u32>| match self.log[index? as usize] {
            Change::Bound(_, bound) => Some(bound),
            Change::Range(..) => None,
        };
        let newest = self.newest_bound.get(value).copied().flatten();
        let all = std::iter::successors(at(newest), move |bound| at(bound.earlier));
        all.take(6).map(|bound| (bound.limit, bound.gap.into()))
    }
}

impl Folder<'_> {
    pub fn take_ranges(&mut self) -> Ranges {
        self.facts.truncate(0);
        std::mem::take(&mut self.facts.ranges)
    }

    pub fn range(&self, value: Value) -> Range {
        let data = self.func.values[value];
        if let Def::Const(bits) = data.def {
            return Range::exactly(bits);
        }
        let known = (value.0 as usize) < self.facts.ranges.len();
        let Some(range) = (if known {
            self.facts.ranges[value]
        } else {
            None
        }) else {
            return Range::of(data.ty);
        };
        match self.unary(value, Op::ZExt) {
            Some(narrow) => range.meet(self.range(narrow)),
            None => range,
        }
    }

    /// The constant that the value is, or is known to equal here.
    #[inline(always)]
    pub(super) fn known(&self, value: Value) -> Option<u64> {
        let data = &self.func.values[value];
        match (&data.def, data.ty) {
            (Def::Const(bits), _) => Some(*bits),
            (_, Type::Bool | Type::I32 | Type::I64) => self.facts.constant(value),
            _ => None,
        }
    }

    /// The value, or the constant that it is known to equal here.
    pub fn refined(&mut self, value: Value) -> Value {
        match self.facts.constant(value) {
            Some(bits) => self.constant(self.ty(value), bits),
            None => value,
        }
    }

    /// Narrows a value's range for the rest of the region.
    pub fn restrict(&mut self, value: Value, range: Range) {
        if !matches!(self.ty(value), Type::Bool | Type::I32 | Type::I64)
            || self.func.is_literal(value)
        {
            return;
        }
        let before = self.range(value);
        let after = before.meet(range);
        if after != before {
            self.facts.reach(value);
            self.facts.log.push(Change::Range(
                value,
                self.facts.ranges[value].replace(after),
            ));
            if let Some(narrow) = self.unary(value, Op::ZExt) {
                self.restrict(narrow, after);
            } else if let (0..0xffff_ffff, Some(wide)) = (after.max, self.wide_cast(value)) {
                self.restrict(wide, after);
            } else if let (0, Some((whole, mask))) = (after.max, self.with_const(value, Op::And)) {
                self.restrict(whole, Range::ANY.with_zeros(mask));
            } else if let Some((rest, added)) = self.with_const(value, Op::Add) {
                let range = Range::after(Op::Sub, self.ty(value), after, Range::exactly(added));
                self.restrict(rest, range);
            } else if let (1.., Some((whole, by @ ..32))) =
                (after.min, self.with_const(value, Op::ShrU))
            {
                self.restrict(whole, Range::between(1 << by, u64::MAX));
            }
        }
    }

    /// Notes that `cond` has this truth for the rest of the region.
    pub fn assume(&mut self, cond: Value, truth: bool) {
        if self.is_plain() || self.range(cond).constant().is_some() {
            return;
        }
        self.restrict(cond, Range::exactly(truth.into()));
        let Some(inst) = self.func.def(cond) else {
            return;
        };
        let (a, b) = (
            inst.args[0],
            *inst.args.last().expect("a condition has operands"),
        );
        match (inst.op, truth) {
            (Op::Not, _) => self.assume(a, !truth),
            (Op::And, true) | (Op::Or, false) => {
                self.assume(a, truth);
                self.assume(b, truth);
            }
            (Op::LtU | Op::LeU, true) => self.assume_below(a, b, inst.op == Op::LtU),
            (Op::LtU | Op::LeU, false) => self.assume_below(b, a, inst.op == Op::LeU),
            (Op::LtS | Op::LeS, true) => self.assume_below_signed(a, b, inst.op == Op::LtS),
            (Op::LtS | Op::LeS, false) => self.assume_below_signed(b, a, inst.op == Op::LeS),
            (Op::Eq, true) | (Op::Ne, false) if self.ty(a).is_int() => {
                self.assume_below(a, b, false);
                self.assume_below(b, a, false);
            }
            (Op::Eq, false) | (Op::Ne, true) if self.ty(a).is_int() => {
                let (range, other) = (self.range(a), self.func.as_const(b));
                if other == Some(range.min) {
                    self.restrict(a, Range::between(range.min.saturating_add(1), u64::MAX));
                } else if other == Some(range.max) {
                    self.restrict(a, Range::between(0, range.max.saturating_sub(1)));
                }
                // As for a counter that has not reached the end of an inclusive range.
                let is_at_most = |&(low, high): &(Value, Value)| {
                    let bounds = self.facts.bounds(self.unextended(low));
                    bounds.any(|(limit, _)| limit == high)
                };
                if let Some((low, high)) = [(a, b), (b, a)].each().find(is_at_most) {
                    self.assume_below(low, high, true);
                }
            }
            _ => {}
        }
    }

    pub(super) fn assume_below(&mut self, a: Value, limit: Value, strict: bool) {
        let gap = u64::from(strict);
        self.restrict(
            a,
            Range::between(0, self.range(limit).max.saturating_sub(gap)),
        );
        self.restrict(
            limit,
            Range::between(self.range(a).min.saturating_add(gap), u64::MAX),
        );
        if self.func.is_literal(a) || self.func.is_literal(limit) {
            return;
        }
        let a = self.unextended(a);
        self.facts.add_bound(a, limit, strict.into());
        if let Some((rest, step @ ..0x1_0000)) = self.with_const(a, Op::Add)
            && (self.range(rest)).adds_exactly(Range::exactly(step), self.ty(a))
        {
            let gap = (gap + step) as u32;
            self.facts.add_bound(self.unextended(rest), limit, gap);
        }
    }

    fn assume_below_signed(&mut self, a: Value, limit: Value, strict: bool) {
        let ty = self.ty(a);
        if self.range(a).is_non_negative(ty) {
            self.restrict(limit, Range::between(0, ty.mask() >> 1));
            self.assume_below(a, limit, strict);
        }
    }

    /// Whether a check or a branch on the way here has compared the value with another.
    pub fn is_compared(&self, value: Value) -> bool {
        self.facts.bounds(value).next().is_some()
    }

    /// Notes that a loop's parameter is at most `limit` in every round.
    pub fn set_ceiling(&mut self, param: Value, limit: Value) {
        self.facts.ceilings.insert(param, limit);
    }

    pub fn set_floor(&mut self, param: Value, limit: Value) {
        self.facts.floors.insert(param, limit);
    }
}
