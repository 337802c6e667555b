//! Finds the 64-bit numbers that hardly any launch makes large, and that cost instructions if they may be:
//! those that are compared, divided or made floats, and the ends and steps of loops.

use isowave_ir::lean::*;
use isowave_ir::{Function, Inst, InstId, Label, Op, Type, Value};
use isowave_precondition::{Binary, Id};

use super::bounds::Bounds;
use super::ring::Ring;
use super::{ROUNDS, WIDE_COST, is_at_most};
use crate::fold::Ranges;
use crate::shape;

/// How much longer a division or a conversion is in 64 bits.
const LONG_COST: u64 = 10;
/// How far into the logic of a loop's test its comparisons are looked for.
const TEST_DEPTH: u32 = 4;

pub struct Sizes<'r> {
    ranges: &'r Ranges,
    /// The conditions of checks, which have tests of their own.
    checks: Set<Value>,
    /// The conditions that end loops, and their parts.
    tests: Set<Value>,
    /// The loop parameters that those keep small only if they start so: counters that go down, and the ends of a search.
    ends: Set<Value>,
    /// Each loop parameter's first and next value.
    courses: Map<Value, (Value, Value)>,
    /// The next values of those that such a condition has tested, where they are plain sums, and the
    /// sums and caps of `step_by`.
    steps: Set<Value>,
    /// The capped counters to which `step_by` adds.
    capped: Set<Value>,
    pub params: Set<Value>,
    /// Other operands of instructions: how each is extended from 32 bits, and what must be below 2^32 for that.
    pub operands: Map<(InstId, usize), (Op, Id)>,
    /// The same for the first values of `ends` and `rings`.
    pub starts: Map<Value, Id>,
    /// The indices of rings. Each is in `starts`, with a bound that covers its next values too.
    pub rings: Set<Value>,
    /// An estimate of the instructions that their high halves take.
    pub cost: u64,
}

fn given_reached(bounds: &mut Bounds, bound: Id) -> Id {
    let reached = bounds.reached();
    bounds.program.binary(Binary::Given, bound, reached)
}

impl<'r> Sizes<'r> {
    pub fn new(func: &Function, ranges: &'r Ranges) -> Self {
        let mut sizes = Self {
            ranges,
            checks: Set::default(),
            tests: Set::default(),
            ends: Set::default(),
            courses: Map::default(),
            steps: Set::default(),
            capped: Set::default(),
            params: Set::default(),
            operands: Map::default(),
            starts: Map::default(),
            rings: Set::default(),
            cost: 0,
        };
        func.walk_insts(func.body, |inst| {
            if inst.op == Op::Assert {
                sizes.checks.insert(inst.args[0]);
            }
        });
        for &(_, label) in &shape::loops(func) {
            let Some(shape) = shape::Loop::of(func, label) else {
                continue;
            };
            for (at, &param) in shape.params.iter().enumerate() {
                (sizes.courses).insert(param, (shape.inits[at], shape.next[at]));
                if let Some((kept, _)) = shape.floored(at, false) {
                    sizes.capped.insert(kept);
                    sizes.ends.insert(param);
                }
                if let Some((capped, _)) = shape.capped(at, false)
                    && let Some(parts) = func.args_of(capped, Op::MinU)
                {
                    sizes.capped.insert(capped);
                    sizes.steps.extend([parts[0], parts[1], shape.next[at]]);
                }
            }
            let stmts = func.regions[shape.body].stmts.iter();
            for (cond, _) in stmts.map_some(|&stmt| shape::guard(func, stmt)) {
                sizes.add_test(func, cond, TEST_DEPTH);
            }
        }
        sizes
    }

    fn add_test(&mut self, func: &Function, cond: Value, depth: u32) {
        self.tests.insert(cond);
        let Some(inst) = func.def(cond).filter(|_| depth > 0) else {
            return;
        };
        for &part in inst.args.iter() {
            match inst.op {
                Op::Not | Op::And | Op::Or => self.add_test(func, part, depth - 1),
                Op::Eq | Op::Ne | Op::LtU | Op::LeU if self.falls(func, part) => {
                    self.ends.insert(part);
                }
                Op::LtU | Op::LeU | Op::Sub
                    if inst.args.iter().all(|end| self.courses.contains_key(end)) =>
                {
                    self.ends.insert(part);
                }
                // As in `end - start > 1` and `start + 1 < end`.
                Op::LtU | Op::LeU
                    if let Some(&[own, more]) = func.args_of(part, Op::Add)
                        && func.is_literal(more)
                        && self.courses.contains_key(&own) =>
                {
                    self.ends.extend(inst.args.iter().copied());
                }
                Op::LtU | Op::LeU => self.add_test(func, part, depth - 1),
                _ => {}
            }
        }
    }

    /// Takes each loop after `bounds` has, and before its instructions.
    pub fn enter(&mut self, func: &Function, bounds: &mut Bounds, label: Label, weight: u64) {
        let construct = &func.constructs[label];
        for (&param, &first) in construct.params().iter().beside(construct.args()) {
            if self.ends.contains(&param)
                && func.ty(param) == Type::I64
                && func.args_of(first, Op::Param).is_none()
                && !is_at_most(func, self.ranges, first, u32::MAX)
                && !bounds.program.is_half_full()
                && let Some(bound) = bounds.in_32_bits(first, false)
            {
                self.starts.insert(param, given_reached(bounds, bound));
                self.cost += weight * WIDE_COST;
            }
            if let Some(&(_, next)) = self.courses.get(&param)
                && func.ty(param) == Type::I64
                && Ring::of(func, param, next).is_some()
                && !bounds.program.is_half_full()
                && let Some(bound) = bounds.in_32_bits(param, false)
            {
                self.starts.insert(param, given_reached(bounds, bound));
                self.rings.insert(param);
                self.cost += weight * WIDE_COST;
            }
        }
    }

    /// Takes each instruction in turn, with how often it is thought to run.
    pub fn note(&mut self, func: &Function, bounds: &mut Bounds, id: InstId, weight: u64) {
        use Op::*;
        let inst = &func.insts[id];
        if !inst.op.is_pure()
            || inst
                .args
                .first()
                .is_none_or(|&first| func.ty(first) != Type::I64)
            || bounds.program.is_half_full()
            || self.checks.contains(&inst.result())
        {
            return;
        }
        let (extension, cost) = match inst.op {
            // As in `seed == 0`, which says nothing of its size.
            _ if inst.args.iter().any(|&arg| func.is_literal(arg))
                && bounds.is_fixed_value(inst.result()) =>
            {
                return;
            }
            // A loop then steps a pointer by one widening multiply-add, which is signed if it goes down.
            Mul if inst.args.iter().any(|&factor| self.falls(func, factor)) => (SExt, WIDE_COST),
            Mul if weight > 1 && inst.args.iter().any(|factor| self.params.contains(factor)) => {
                return self.cost += weight;
            }
            Add | Not if self.steps.contains(&inst.result()) => (ZExt, 1),
            Eq | Ne | LtU | LeU | MinU | MaxU => (ZExt, 1),
            // A subslice's length is likely to end a loop.
            Extent => (ZExt, ROUNDS * WIDE_COST),
            DivU | RemU | UToF => (ZExt, LONG_COST),
            LtS | LeS | MinS | MaxS if !self.tests.contains(&inst.result()) => (SExt, 1),
            DivS | RemS | SToF => (SExt, LONG_COST),
            _ => return,
        };
        let mut saved = self.shorten(func, bounds, id, extension, cost);
        // As in `x.wrapping_sub(radius) < width`. Extending signs keeps the unsigned order too.
        if saved.is_none()
            && matches!(inst.op, LtU | LeU)
            && !self.tests.contains(&inst.result())
            && !inst
                .args
                .iter()
                .any(|&side| self.suits_the_folder(func, side))
        {
            saved = self.shorten(func, bounds, id, SExt, cost);
        }
        self.cost += weight * saved.unwrap_or(0);
    }

    /// Whether a side of a comparison is best left as it is: a counter, or a constant away from 32 bits.
    fn suits_the_folder(&self, func: &Function, side: Value) -> bool {
        self.courses.contains_key(&side)
            || func.args_of(side, Op::Add).is_some_and(|parts| {
                func.is_literal(parts[1]) && is_at_most(func, self.ranges, parts[0], u32::MAX)
            })
    }

    /// Gives what the instruction saves, if its operands are likely to be small.
    fn shorten(
        &mut self,
        func: &Function,
        bounds: &mut Bounds,
        id: InstId,
        extension: Op,
        mut cost: u64,
    ) -> Option<u64> {
        let (inst, mut found) = (&func.insts[id], Few::None);
        let is_param = |value| extension == Op::ZExt && func.args_of(value, Op::Param).is_some();
        let is_masked = |value| func.args_of(value, Op::And).is_some();
        for (at, &(mut value)) in inst.args.iter().enumerate() {
            // The loop passes must still know a counter when they see it. It is small if its ends are.
            if inst.op == Op::Mul && self.falls(func, value)
                || inst.op == Op::Add && self.capped.contains(&value)
            {
                continue;
            }
            if let Some(start) = self.start_of(func, inst, value) {
                (value, cost) = (start, WIDE_COST);
                if !is_param(value) {
                    continue;
                }
            }
            let signed = extension == Op::SExt;
            if is_at_most(func, self.ranges, value, u32::MAX >> u32::from(signed))
                || signed && (func.is_literal(value) || func.args_of(value, extension).is_some())
            {
                continue;
            }
            match bounds.in_32_bits(value, signed) {
                Some(bound) => found.push((at, value, bound)),
                // Beside a small number, a float is cast in 32 bits. A masked one is data, such as a hash.
                None if inst.op == Op::MinU && !is_masked(inst.args[1 - at]) => cost = WIDE_COST,
                None => return None,
            }
        }
        for &(at, value, bound) in &found {
            if is_param(value) {
                self.params.insert(value);
            } else {
                let bound = given_reached(bounds, bound);
                self.operands.insert((id, at), (extension, bound));
                cost += 1;
            }
        }
        Some(if found.is_empty() { 0 } else { cost })
    }

    /// Whether a value goes down by a constant in each round of a loop.
    fn falls(&self, func: &Function, value: Value) -> bool {
        self.direction(func, value, 3) == Some(true)
    }

    /// The same for a counter after sums, differences and widening. `None` for other values.
    fn direction(&self, func: &Function, value: Value, depth: u32) -> Option<bool> {
        if let Some(&(_, next)) = self.courses.get(&value) {
            let (_, step) = (func.with_const(next, Op::Add))
                .filter(|sum| sum.0 == value || self.capped.contains(&sum.0))?;
            return Some(func.ty(value).signed(step) < 0);
        }
        let inst = func.def(value).filter(|_| depth > 0)?;
        let of = |at: usize| self.direction(func, inst.args[at], depth - 1);
        match inst.op {
            Op::ZExt => of(0),
            Op::Add if func.is_literal(inst.args[1]) => of(0),
            Op::Sub => of(1).map(|falls| !falls),
            _ => None,
        }
    }

    /// The first value of the counter that an instruction compares, caps or steps, if the operand is that.
    fn start_of(&mut self, func: &Function, inst: &Inst, operand: Value) -> Option<Value> {
        let is_test = self.tests.contains(&inst.result());
        let stepped = (func.args_of(operand, Op::Add)).filter(|_| is_test);
        let counts = matches!(
            inst.op,
            Op::Eq | Op::Ne | Op::LtU | Op::LeU | Op::MinU | Op::Add
        ) || self.capped.contains(&inst.result());
        for &part in stepped.unwrap_or(&[operand]).iter().such_that(|_| counts) {
            if let Some(&(first, next)) = self.courses.get(&part) {
                let adds = (func.args_of(next, Op::Add)).is_some_and(|parts| parts.contains(&part));
                self.steps.extend((is_test && adds).then_some(next));
                return Some(first);
            }
        }
        None
    }
}
