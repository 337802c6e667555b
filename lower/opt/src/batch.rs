//! Which loops run a batch of rounds at a time, and the counters that tell whether so many are left.

use isowave_ir::lean::*;
use isowave_ir::{Def, Flags, Function, Kind, Label, Op, Stmt, Type, Unroll, Value};

use crate::shape::{self, Loop, STEPS, guard};

/// How many rounds at a time a short loop runs, and the most statements that it may have.
const AUTO_FACTOR: u32 = 4;
const SHORT: usize = 24;
/// One that loads first runs the longest of these batches that has at most so many statements, to have
/// more loads in flight.
const LONG_FACTORS: [u32; 2] = [16, 8];
const LONG: usize = 192;
/// A loop's further tests stay in each round.
const MAX_LIMITS: usize = 3;

pub struct Batch {
    /// The rounds in a batch, for each of the loops that run in turn.
    pub factors: Few<u32>,
    pub limits: Vec<Limit>,
    /// The tests that pass while those do, and what each then gives.
    pub tests: Vec<(Value, bool)>,
    /// Threads must run the rounds together.
    pub is_convergent: bool,
}

/// A test that lets a loop go on while a counter, which moves evenly, is short of a fixed bound.
#[derive(Clone, Copy)]
pub struct Limit {
    /// The comparison, and what it then gives.
    pub test: (Value, bool),
    pub param: usize,
    pub step: Value,
    /// The step's size, if it is constant. If not, the counter is unsigned and rises, and the bound
    /// does not pass.
    pub size: Option<u64>,
    pub bound: Value,
    pub signed: bool,
    pub falls: bool,
    /// The bound itself passes too.
    pub inclusive: bool,
    /// The capped counter, to which `step_by` adds so as not to wrap.
    pub capped: Option<Value>,
}

pub type Shortcuts = Map<Label, Shortcut>;

/// What is right in a loop's batches, but perhaps not in the rounds that are left.
pub struct Shortcut {
    /// Those of the batch that it was made for.
    pub tests: Vec<(Value, bool)>,
    /// Without this, no batch may run.
    pub applies: Value,
    /// Values of the loop, and the parameters that stand for them.
    pub params: Vec<(Value, Value)>,
}

impl Batch {
    pub fn of(func: &Function, label: Label) -> Option<Batch> {
        let Kind::Loop { unroll, body, .. } = func.constructs[label].kind else {
            return None;
        };
        let factor = match unroll {
            Unroll::By(factor @ 2..) => factor,
            Unroll::Auto if func.regions[body].stmts.len() <= SHORT => AUTO_FACTOR,
            _ => return None,
        };
        let (mut size, mut is_plain, mut is_convergent, mut loads) = (0, true, false, false);
        func.walk(body, &mut |stmt| match stmt {
            Stmt::Construct(inner) => {
                size += 1;
                is_plain &= !func.constructs[inner].is_loop()
            }
            Stmt::Inst(inst) => {
                let op = func.insts[inst].op;
                size += 1;
                is_plain &=
                    matches!(op, Op::Load | Op::Store) || op.is_pure() && !op.is(Flags::SLOW);
                loads |= op == Op::Load;
                is_convergent |= shape::is_convergent(op);
            }
        });
        let mut limits = Vec::new();
        let mut is_counted = false;
        if let Some(shape) = Loop::of(func, label) {
            is_counted = true;
            for &stmt in &func.regions[body].stmts {
                if let Some((cond, _)) = guard(func, stmt) {
                    is_counted &= find_limits(func, &shape, (cond, false), 2, &mut limits);
                }
            }
        }
        // Then its loads share an address and are in flight together, and its test costs little. With
        // a check or another way out in each round, neither would be so.
        let gains = is_plain && size <= SHORT && is_counted && !limits.is_empty();
        let tests = limits.iter().map(|limit| limit.test).collect_vec();
        // An inclusive range also ends just before it would step past its bound.
        if let [loose, tight] = *limits
            && (loose.inclusive, loose.param, loose.bound, loose.signed)
                == (true, tight.param, tight.bound, tight.signed)
        {
            limits.remove(0);
        }
        let is_long =
            |&&long: &&u32| unroll == Unroll::Auto && loads && long as usize * size <= LONG;
        let factors = match LONG_FACTORS.iter().find(is_long) {
            Some(&long) => Few::Two([long, factor]),
            None => Few::One([factor]),
        };
        (gains || unroll != Unroll::Auto).then_some(Batch {
            factors,
            tests,
            limits,
            is_convergent,
        })
    }
}

/// Adds the limits among the parts of a condition for going on. Says whether it has no other parts.
fn find_limits(
    func: &Function,
    shape: &Loop,
    (cond, truth): (Value, bool),
    depth: u32,
    limits: &mut Vec<Limit>,
) -> bool {
    let Some(inst) = func.def(cond) else {
        return false;
    };
    let mut find = |at: usize, truth| {
        depth > 0 && find_limits(func, shape, (inst.args[at], truth), depth - 1, limits)
    };
    match (inst.op, truth) {
        (Op::Not, _) => find(0, !truth),
        (Op::And, true) | (Op::Or, false) => find(0, truth) & find(1, truth),
        _ if limits.len() < MAX_LIMITS
            && let Some(limit) = Limit::of(func, shape, (cond, truth)) =>
        {
            limits.push(limit);
            true
        }
        _ => false,
    }
}

fn spans_grid(func: &Function, value: Value, depth: u32) -> bool {
    func.def(value).is_some_and(|inst| {
        inst.op == Op::GridDim
            || depth > 0
                && inst
                    .args
                    .iter()
                    .any(|&arg| spans_grid(func, arg, depth - 1))
    })
}

impl Limit {
    /// With these bits flipped, counters of every kind rise from zero.
    pub fn flip(&self, ty: Type) -> u64 {
        let least = if self.signed { (ty.mask() >> 1) + 1 } else { 0 };
        if self.falls {
            !least & ty.mask()
        } else {
            least
        }
    }

    fn of(func: &Function, shape: &Loop, test: (Value, bool)) -> Option<Limit> {
        let compare = func.def(test.0)?;
        let (signed, &[a, b]) = (matches!(compare.op, Op::LtS | Op::LeS), &*compare.args) else {
            return None;
        };
        let position = |value| shape.params.iter().position(|&param| param == value);
        let (param, bound) = match position(a) {
            Some(param) => (param, b),
            None => (position(b)?, a),
        };
        let (ty, capped) = (func.ty(bound), shape.capped(param, signed));
        let step = capped.map(|(_, step)| step).or_else(|| shape.step(param))?;
        let bits = func.as_const(step).map(|bits| ty.signed(bits));
        let (falls, size) = (
            bits.is_some_and(|bits| bits < 0),
            bits.map(i64::unsigned_abs),
        );
        // Whether the loop goes on while the counter is the lesser.
        let is_less = (bound == b) == test.1;
        let inclusive = match (compare.op, test.1) {
            (Op::Ne, true) | (Op::Eq, false) => false,
            (Op::LtU | Op::LtS, _) if is_less != falls => !test.1,
            (Op::LeU | Op::LeS, _) if is_less != falls => test.1,
            _ => return None,
        };
        let stmts = &func.regions[shape.body].stmts;
        let varies = |value| match func.values[value].def {
            Def::Inst(inst) => stmts.contains(&Stmt::Inst(inst)),
            Def::Result(label, _) => stmts.contains(&Stmt::Construct(label)),
            _ => position(value).is_some(),
        };
        let is_even = match size {
            Some(size) => STEPS.contains(&size),
            // A grid is mostly so large that few rounds are left to each thread.
            None => !signed && !inclusive && !varies(step) && !spans_grid(func, step, 4),
        };
        (ty.is_int() && is_even && !varies(bound)).then_some(Limit {
            test,
            param,
            step,
            size,
            bound,
            signed,
            falls,
            inclusive,
            capped: capped.map(|(capped, _)| capped),
        })
    }
}
