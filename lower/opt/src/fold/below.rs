//! Decides whether one unsigned number is below another. It searches on demand, from the lesser through
//! its definition and the bounds that hold, as in "ABCD: Eliminating Array Bounds Checks on Demand".

use isowave_ir::lean::*;
use isowave_ir::{Def, Op, Value};

use super::Folder;

/// How many steps the search may chain.
const SEARCH_DEPTH: u32 = 3;

/// As much of a distance as the search counts on. Sums of such stay far from wrapping.
fn capped(distance: u64) -> i64 {
    distance.min(1 << 32) as i64
}

impl Folder<'_> {
    /// Whether `a < b`, or `a <= b` unless `strict`, is known here.
    pub fn is_below(&self, a: Value, b: Value, strict: bool) -> bool {
        self.is_short_of(a, strict.into(), b, SEARCH_DEPTH)
    }

    /// Whether the second pair is in order, if the first is.
    pub fn keeps_order(&mut self, before: [Value; 2], after: [Value; 2]) -> bool {
        let mark = self.enter();
        self.assume_below(before[0], before[1], false);
        let is_kept = self.is_below(after[0], after[1], false);
        self.take_back(mark);
        is_kept
    }

    /// The order is that of the numbers, whatever their width.
    pub(super) fn unextended(&self, value: Value) -> Value {
        self.unary(value, Op::ZExt).unwrap_or(value)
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
        match self.search(start, 1, end, depth) {
            true => Some((start, end)),
            false => (op == Op::ShrU && self.search(end, 1, start, depth)).then_some((end, start)),
        }
    }

    /// The `x`, and the least `y`, of an operation that is `x.saturating_sub(y)`.
    fn saturated(&self, op: Op, larger: Value, other: Value) -> Option<(Value, u64)> {
        let (x, y) = self.binary(larger, Op::MaxU)?;
        if op == Op::Sub {
            let whole = (y == other).then_some(x).or((x == other).then_some(y));
            return Some((whole?, self.range(other).min));
        }
        let taken = self.func.as_const(y)?;
        let sum = taken.wrapping_add(self.func.as_const(other)?);
        (sum & self.ty(y).mask() == 0).then_some((x, taken))
    }

    /// Whether `a + gap <= b`, as whole numbers.
    fn is_short_of(&self, a: Value, gap: i64, b: Value, depth: u32) -> bool {
        if self.search(a, gap, b, depth) {
            return true;
        }
        let b = self.unextended(b);
        if let Def::LoopParam(..) = self.func.values[b].def {
            let floor = self.facts.floors.get(&b);
            return floor.is_some_and(|&floor| self.is_short_of(a, gap, floor, depth));
        }
        let Some((rest, bits)) = self.with_const(b, Op::Add) else {
            return false;
        };
        // A difference that wraps is only the greater for it.
        let (ty, step) = (self.ty(rest), self.ty(rest).signed(bits));
        step.unsigned_abs() <= u32::MAX.into()
            && (step < 0 || self.range(rest).max <= ty.mask() - bits)
            && self.search(a, gap - step, rest, depth)
    }

    fn search(&self, a: Value, gap: i64, b: Value, depth: u32) -> bool {
        let (high, low) = (self.range(a).max, self.range(b).min);
        let (a, b) = (self.unextended(a), self.unextended(b));
        if high as i128 + gap as i128 <= low as i128 || a == b && gap <= 0 {
            return true;
        }
        if gap <= 0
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
            && gap <= capped(added.min)
        {
            return true;
        }
        if depth == 0 || self.func.is_literal(a) {
            return false;
        }
        let via = |limit: Value, gap: i64| self.search(limit, gap, b, depth - 1);
        if (self.facts.bounds(a)).any(|(limit, less)| via(limit, gap - less)) {
            return true;
        }
        match self.func.values[a].def {
            // A step to an older value is free, since those cannot lead round in a circle.
            Def::LoopParam(..) => (self.facts.ceilings.get(&a))
                .is_some_and(|&limit| self.search(limit, gap, b, depth - u32::from(limit >= a))),
            Def::Result(..) => (self.facts.sources.get(&a))
                .is_some_and(|sources| sources.iter().all(|&source| via(source, gap))),
            Def::Inst(id) => match (self.func.insts[id].op, &*self.func.insts[id].args) {
                (Op::Trunc, &[whole]) => via(whole, gap),
                (op @ (Op::Sub | Op::Add), &[x, y])
                    if let Some((whole, least)) = self.saturated(op, x, y) =>
                {
                    let taken = if self.range(a).min > 0 { least } else { 0 };
                    via(whole, gap - capped(taken))
                }
                (op, &[.., x, y]) => self.search_operands(op, [x, y], gap, b, depth),
                _ => false,
            },
            _ => false,
        }
    }

    /// The same for the result of an operation, by its last two operands. A sum or a product that wraps
    /// is only the less for it.
    fn search_operands(&self, op: Op, [x, y]: [Value; 2], gap: i64, b: Value, depth: u32) -> bool {
        let via = |limit: Value, gap: i64| self.search(limit, gap, b, depth - 1);
        match op {
            Op::Select => via(x, gap) && via(y, gap),
            _ if let Some((_, end)) = self.midpoint_within(op, x, y, depth - 1)
                && via(end, gap - 1) =>
            {
                true
            }
            Op::MinU | Op::And => via(x, gap) || via(y, gap),
            Op::ShrU if self.range(x).min > 0 && matches!(self.func.as_const(y), Some(1..32)) => {
                via(x, gap - 1)
            }
            Op::ShrU | Op::DivU => via(x, gap),
            Op::RemU => via(y, gap - 1) || via(x, gap),
            Op::Sub => {
                via(x, gap - capped(self.range(y).min)) && self.is_short_of(y, 0, x, depth - 1)
            }
            Op::Add if let Some(bits) = self.func.as_const(y) => {
                let step = self.ty(x).signed(bits);
                let is_known = match step < 0 {
                    true => step.unsigned_abs() <= self.range(x).min,
                    false => step <= u32::MAX.into(),
                };
                is_known && self.search(x, gap + step.max(-capped(u64::MAX)), b, depth)
            }
            Op::Add => [(x, y), (y, x)].each().any(|(start, within)| {
                let room = self.room_after(start, depth - 1);
                room.is_some_and(|(room, less, whole)| {
                    self.is_short_of(within, gap - less, room, depth - 1) && via(whole, 0)
                })
            }),
            Op::Mul | Op::Shl if let Some(whole) = self.divided(op, x, y) => {
                let size = match op {
                    Op::Mul => self.range(y).min,
                    _ => 1 << (self.range(y).min % u64::from(self.ty(x).bits())),
                };
                via(whole, gap - capped(size))
            }
            _ => false,
        }
    }

    /// The `n` of `x < n / y` for a product, or of `x < n >> y` for a shift by a constant.
    fn divided(&self, op: Op, x: Value, y: Value) -> Option<Value> {
        let inverse = match op {
            Op::Shl => self.func.as_const(y).map(|_| Op::ShrU)?,
            _ => Op::DivU,
        };
        self.facts
            .bounds(self.unextended(x))
            .find_map(|(limit, less)| {
                let (whole, by) = self.binary(self.unextended(limit), inverse)?;
                (by == y && less > 0 && self.ty(whole) == self.ty(x)).then_some(whole)
            })
    }

    /// A length, a margin and a whole, such that `start + length + margin <= whole`.
    fn room_after(&self, start: Value, depth: u32) -> Option<(Value, i64, Value)> {
        if let Some((x, y)) = self.binary(start, Op::Mul) {
            let row = |(row, pitch)| Some((pitch, 0, self.divided(Op::Mul, row, pitch)?));
            return row((x, y)).or_else(|| row((y, x)));
        }
        self.facts
            .bounds(self.unextended(start))
            .find_map(|(limit, less)| {
                let (whole, length) = self.binary(self.unextended(limit), Op::Sub)?;
                (self.is_short_of(length, 0, whole, depth)).then_some((length, less, whole))
            })
    }
}
