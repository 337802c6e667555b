//! Tests whether several checks all pass, with fewer comparisons than they have.

use isowave_ir::lean::*;
use isowave_ir::{Op, Type, Value};

use super::Folder;
use super::address::{MAX_OFFSET, SEARCH_DEPTH};

/// The instructions that must be saved. A comparison and its branch are two, and a `max` takes one back.
const LEAST_SAVED: u32 = 2;
/// With how many of those before it a test is compared.
const NEAR: usize = 8;
/// How far two indices are compared part by part.
const DEPTH: u32 = 4;

/// That `index + reach` is below `limit`, or at most that, where the sum does not wrap. Both have 64 bits.
#[derive(Clone, Copy)]
struct Test {
    op: Op,
    index: Value,
    reach: u64,
    limit: Value,
}

/// The condition of a check, and the operation that gave it before it was simplified, with two operands.
pub type Condition = (Value, Option<(Op, [Value; 2])>);

impl Folder<'_> {
    /// What is true exactly if one of these is false. `None` if it would save too little.
    pub fn any_fails(&mut self, conds: &[Condition]) -> Option<Value> {
        let (mut tests, mut fails) = (Vec::new(), self.constant(Type::Bool, 0));
        for &(cond, origin) in conds {
            let origin = origin.filter(|_| self.known(cond).is_none());
            match origin.and_then(|(op, sides)| self.as_test(op, sides, &tests)) {
                Some(test) => tests.push(test),
                None => fails = self.or_not(fails, cond),
            }
        }
        let mut saved = 0;
        for may_compute in [false, true].each() {
            let mut at = 1;
            while at < tests.len() {
                let joined = (at.saturating_sub(NEAR)..at).find_map(|earlier| {
                    let both = self.joined(tests[earlier], tests[at], &tests, may_compute);
                    Some((earlier, both?))
                });
                match joined {
                    Some((earlier, both)) => {
                        // The least of two lengths is found before the loop.
                        let limits = [tests[earlier].limit, tests[at].limit];
                        let is_hoisted = limits[0] != limits[1]
                            && limits.each().all(|limit| self.is_invariant(limit));
                        tests[earlier] = both;
                        tests.remove(at);
                        at = earlier.max(1);
                        saved += 2 - u32::from(may_compute && !is_hoisted);
                    }
                    None => at += 1,
                }
            }
        }
        if saved < LEAST_SAVED {
            return None;
        }
        for test in &tests {
            let reach = self.constant(Type::I64, test.reach);
            let limit = self.saturating_sub(test.limit, reach);
            let holds = self.op(test.op, &[test.index, limit]);
            fails = self.or_not(fails, holds);
        }
        Some(fails)
    }

    fn or_not(&mut self, fails: Value, holds: Value) -> Value {
        let other = self.op(Op::Not, &[holds]);
        self.op(Op::Or, &[fails, other])
    }

    fn as_test(&mut self, op: Op, [a, b]: [Value; 2], earlier: &[Test]) -> Option<Test> {
        let (op, sides) = match op {
            Op::LtU | Op::LeU => (op, [a, b]),
            Op::Ne if self.func.as_const(b) == Some(0) => (Op::LtU, [b, a]),
            _ => return None,
        };
        let [mut index, mut limit] = sides.map_each(|side| match self.ty(side) {
            Type::I32 => self.op(Op::ZExt, &[side]),
            _ => side,
        });
        // In `x[start..][..count]`, the second check is of `start + count`.
        if let Some((whole, start)) = self.binary(limit, Op::Sub)
            && earlier
                .iter()
                .any(|test| (test.index, test.limit) == (start, whole))
            && self.range(start).adds_exactly(self.range(index), Type::I64)
        {
            (index, limit) = (self.op(Op::Add, &[start, index]), whole);
        }
        (self.ty(index) == Type::I64).then_some(Test {
            op,
            index,
            reach: 0,
            limit,
        })
    }

    /// One test for two, which may rely on the others among `all`.
    fn joined(&mut self, a: Test, b: Test, all: &[Test], may_compute: bool) -> Option<Test> {
        if a.op != b.op {
            let is_implied = a.op == Op::LeU && a.limit == b.limit;
            return (is_implied && self.is_below(a.index, b.index, false)).then_some(b);
        }
        if a.limit != b.limit {
            let is_cheap = self.is_narrow(a.limit) && self.is_narrow(b.limit);
            return (may_compute && is_cheap && (a.index, a.reach) == (b.index, b.reach)).then(
                || {
                    let limit = self.op(Op::MinU, &[a.limit, b.limit]);
                    Test { limit, ..a }
                },
            );
        }
        if a.reach == b.reach {
            // As the start of a subslice is, by its end.
            let covers = |test: &Test| (test.index, test.limit) == (a.index, b.index);
            if b.index != b.limit && all.iter().any(covers) {
                return Some(b);
            }
            if let Some(index) = self.greater(a.index, b.index, may_compute, DEPTH) {
                return Some(Test { index, ..a });
            }
        }
        // Neighbours, which may wrap. If the first is below such a limit, none does.
        let [(x, from), (y, to)] = [a, b].map_each(|t| self.split_constant(t.index, SEARCH_DEPTH));
        let gap = to.wrapping_sub(from) as i64;
        let (first, last) = if gap < 0 { (b, a) } else { (a, b) };
        let reach = first
            .reach
            .max(gap.unsigned_abs().saturating_add(last.reach));
        let has_room = reach <= MAX_OFFSET as u64 && self.range(a.limit).max < 1 << 63;
        (x == y && a.op == Op::LtU && has_room).then_some(Test { reach, ..first })
    }

    /// The greater of two numbers, if it is known or takes only a `max` of 32 bits.
    fn greater(&mut self, a: Value, b: Value, may_compute: bool, depth: u32) -> Option<Value> {
        if self.is_below(a, b, false) {
            return Some(b);
        }
        if self.is_below(b, a, false) {
            return Some(a);
        }
        let [(x, few), (y, many)] = [a, b].map_each(|value| self.as_multiple(value));
        if x == y {
            return Some(if few < many { b } else { a });
        }
        if may_compute && self.ty(a) == Type::I32 {
            return Some(self.op(Op::MaxU, &[a, b]));
        }
        let (first, second) = (self.func.def(a)?, self.func.def(b)?);
        let (op, depth) = (first.op, depth.checked_sub(1)?);
        let keeps_order = op == Op::SExt
            || self.rises_exactly(a) && self.rises_exactly(b)
            || self
                .signed_factor(a)
                .is_some_and(|own| self.signed_factor(b) == Some(own));
        if op != second.op || !keeps_order {
            return None;
        }
        let (mut args, mut others) = (first.args.clone(), second.args.clone());
        if op != Op::Shl && others.last() == args.first() {
            others.reverse();
        }
        let at = usize::from(args[0] == others[0]);
        if args[at + 1..] != others[at + 1..] {
            return None;
        }
        args[at] = self.greater(args[at], others[at], may_compute, depth)?;
        Some(self.op(op, &args))
    }

    /// A number, and the constant by which the value is that many times it, without wrapping.
    fn as_multiple(&self, value: Value) -> (Value, u64) {
        let scaled = self
            .func
            .with_factor(value)
            .filter(|_| self.rises_exactly(value));
        let (number, factor) = scaled.unwrap_or((value, 1));
        (self.unextended(number), factor)
    }

    /// The small constant by which a value is a multiple of a signed number. As unsigned numbers, such
    /// multiples are in the order of the numbers themselves.
    fn signed_factor(&self, value: Value) -> Option<u64> {
        let (x, factor) = self.func.with_factor(value)?;
        self.unary(x, Op::SExt)
            .map(|_| factor)
            .filter(|&factor| factor < 1 << 31)
    }

    /// Whether a value is made by an operation that rises with each operand, and does not wrap here.
    fn rises_exactly(&self, value: Value) -> bool {
        self.func.def(value).is_some_and(|inst| {
            let most = |at: usize| u128::from(self.range(inst.args[at]).max);
            let result = match inst.op {
                Op::ZExt => most(0),
                Op::Add => most(0) + most(1),
                Op::Mul => most(0) * most(1),
                Op::Shl if most(1) < 32 => most(0) << most(1),
                _ => u128::MAX,
            };
            result <= self.ty(value).mask().into()
        })
    }
}
