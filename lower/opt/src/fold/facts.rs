//! What holds at the point being written: each value's range, and which values are below which.
//!
//! Branches and checks add facts, and leaving their region takes them back. The order between
//! values is searched on demand, as in "ABCD: Eliminating Array Bounds Checks on Demand".

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, Op, Table, Type, Value};

use super::Folder;
use crate::range::Range;

/// An unsigned upper bound on a value.
#[derive(Clone, Copy)]
struct Bound {
    limit: Value,
    strict: bool,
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

    /// The newest few bounds on a value.
    fn bounds(&self, value: Value) -> impl Iterator<Item = Bound> {
        let at = |index: Option<u32>| match self.log[index? as usize] {
            Change::Bound(_, bound) => Some(bound),
            Change::Range(..) => None,
        };
        let newest = self.newest_bound.get(value).copied().flatten();
        std::iter::successors(at(newest), move |bound| at(bound.earlier)).take(6)
    }
}

/// How many steps the search for an order between two values may chain.
const SEARCH_DEPTH: u32 = 3;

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
            }
            _ => {}
        }
    }

    fn assume_below(&mut self, a: Value, limit: Value, strict: bool) {
        let gap = u64::from(strict);
        self.restrict(
            a,
            Range::between(0, self.range(limit).max.saturating_sub(gap)),
        );
        self.restrict(
            limit,
            Range::between(self.range(a).min.saturating_add(gap), u64::MAX),
        );
        if !self.func.is_literal(a) && !self.func.is_literal(limit) {
            let a = self.unextended(a);
            self.facts.reach(a);
            let earlier = self.facts.newest_bound[a].replace(self.facts.log.len() as u32);
            self.facts.log.push(Change::Bound(
                a,
                Bound {
                    limit,
                    strict,
                    earlier,
                },
            ));
        }
    }

    fn assume_below_signed(&mut self, a: Value, limit: Value, strict: bool) {
        let ty = self.ty(a);
        if self.range(a).is_non_negative(ty) {
            self.restrict(limit, Range::between(0, ty.mask() >> 1));
            self.assume_below(a, limit, strict);
        }
    }

    /// The ends of a range that is not empty, if this operation gives its middle as a search would.
    pub(super) fn midpoint(&self, op: Op, a: Value, b: Value) -> Option<(Value, Value)> {
        self.midpoint_within(op, a, b, 1)
    }

    fn midpoint_within(&self, op: Op, a: Value, b: Value, depth: u32) -> Option<(Value, Value)> {
        let (start, end) = match op {
            Op::Add => {
                let (span, 1) = self.with_const(self.unextended(b), Op::ShrU)? else {
                    return None;
                };
                let (end, start) = self.binary(span, Op::Sub)?;
                (self.unextended(start) == self.unextended(a)).then_some((start, end))?
            }
            Op::ShrU if self.func.as_const(b) == Some(1) => self.binary(a, Op::Add)?,
            _ => return None,
        };
        match self.search(start, end, true, depth) {
            true => Some((start, end)),
            false => {
                (op == Op::ShrU && self.search(end, start, true, depth)).then_some((end, start))
            }
        }
    }

    /// Whether a check or a branch on the way here has compared the value with another.
    pub(super) fn is_compared(&self, value: Value) -> bool {
        self.facts.bounds(value).next().is_some()
    }

    /// The order is that of the numbers, whatever their width.
    pub(super) fn unextended(&self, value: Value) -> Value {
        self.unary(value, Op::ZExt).unwrap_or(value)
    }

    /// Whether `a < b`, or `a <= b` unless `strict`, is known here. Unsigned.
    pub fn is_below(&self, a: Value, b: Value, strict: bool) -> bool {
        self.search(a, b, strict, SEARCH_DEPTH)
    }

    /// The `x` of an operation that is `x.saturating_sub(y)`.
    fn saturated(&self, op: Op, larger: Value, other: Value) -> Option<Value> {
        let (x, y) = self.binary(larger, Op::MaxU)?;
        if op == Op::Sub {
            return (y == other).then_some(x).or((x == other).then_some(y));
        }
        let sum = (self.func.as_const(y)?).wrapping_add(self.func.as_const(other)?);
        (sum & self.ty(y).mask() == 0).then_some(x)
    }

    fn search(&self, a: Value, b: Value, strict: bool, depth: u32) -> bool {
        let (high, low) = (self.range(a).max, self.range(b).min);
        let (a, b) = (self.unextended(a), self.unextended(b));
        if high < low || !strict && (high == low || a == b) {
            return true;
        }
        if !strict
            && let Some((x, y)) = self.binary(b, Op::MaxU)
            && (self.unextended(x) == a || self.unextended(y) == a)
        {
            return true;
        }
        if let Some((x, y)) = self.binary(b, Op::Add)
            && let Some(added) = [(x, y), (y, x)]
                .each()
                .find_map(|(own, added)| (self.unextended(own) == a).then(|| self.range(added)))
            && self.range(a).adds_exactly(added, self.ty(b))
            && (!strict || added.min > 0)
        {
            return true;
        }
        if depth == 0 || self.func.is_literal(a) {
            return false;
        }
        let via = |limit: Value, strict: bool| self.search(limit, b, strict, depth - 1);
        if self
            .facts
            .bounds(a)
            .any(|bound| via(bound.limit, strict && !bound.strict))
        {
            return true;
        }
        let Some(&isowave_ir::Inst { op, ref args, .. }) = self.func.def(a) else {
            return false;
        };
        let [.., x, y] = **args else {
            return false;
        };
        match op {
            Op::Select => via(x, strict) && via(y, strict),
            _ if let Some((_, end)) = self.midpoint_within(op, x, y, depth - 1) => via(end, false),
            Op::MinU | Op::And => via(x, strict) || via(y, strict),
            Op::ShrU | Op::DivU => via(x, strict),
            Op::RemU => via(y, false) || via(x, strict),
            Op::Sub | Op::Add if let Some(whole) = self.saturated(op, x, y) => via(whole, strict),
            Op::Sub => self.search(y, x, false, depth - 1) && via(x, strict),
            Op::Add => match self.func.as_const(y) {
                Some(0) | None => false,
                Some(1) => !strict && via(x, true),
                Some(bits) => {
                    bits.wrapping_neg() & self.ty(x).mask() <= self.range(x).min && via(x, false)
                }
            },
            _ => false,
        }
    }
}
