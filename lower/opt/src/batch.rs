//! Which loops run a batch of rounds at a time.

mod checks;
mod limit;
mod round;

use isowave_ir::lean::*;
use isowave_ir::{Exit, Function, Kind, Label, Op, Uniformity, Unroll, Value};

use crate::fold::Hints;
use crate::shape::{Loop, Parting, guard};
use checks::Checks;
pub use limit::{Limit, find_limits};
use round::Round;

/// How many rounds at a time a short loop runs, and the most statements that it may have.
const AUTO_FACTOR: u32 = 4;
const SHORT: usize = 36;
/// The same for one that loads from global memory.
const MEDIUM: usize = 64;
/// One that loads, with no branch or check, first runs the longest of these batches that has at most so many statements, to have
/// more loads in flight.
const LONG_FACTORS: [u32; 2] = [16, 8];
const LONG: usize = 192;
/// A round that loads so many bytes keeps the memory busy by itself.
const BUSY_BYTES: u32 = 16;

pub struct Batch {
    /// The rounds in a batch, for each of the loops that run in turn.
    pub factors: Few<u32>,
    pub limits: Vec<Limit>,
    /// The tests that pass while those do, and what each then gives.
    pub tests: Vec<(Value, bool)>,
    /// The conditions of other checks that follow from the counters. A batch runs only if they hold in all its rounds.
    pub trials: Vec<Value>,
    /// Threads must run the rounds together.
    pub is_convergent: bool,
    /// Only those of a wave must, which can agree by a vote on whether a batch is left.
    pub may_vote: bool,
    /// The rounds have checks or branches, but no branch can end the batch.
    pub loads_ahead: bool,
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
    pub fn of(
        func: &Function,
        label: Label,
        hints: &Hints,
        parting: &mut Parting,
    ) -> Option<Batch> {
        let Kind::Loop { unroll, body, .. } = func.constructs[label].kind else {
            return None;
        };
        let factor = match unroll {
            Unroll::By(factor @ 2..) => factor,
            Unroll::Auto if func.regions[body].stmts.len() <= MEDIUM => AUTO_FACTOR,
            _ => return None,
        };
        let round = Round::of(func, label, hints);
        let (mut limits, mut guards) = (Vec::new(), 0);
        let (shape, stmts) = (Loop::of(func, label), &func.regions[body].stmts);
        let mut is_counted = shape.is_some();
        let params = func.constructs[label].params();
        let varies = |value| round.defined.contains(&value) || params.contains(&value);
        for &stmt in stmts {
            if let Some((shape, (cond, _))) = shape.as_ref().zip(guard(func, stmt)) {
                is_counted &= find_limits(func, shape, &varies, (cond, false), 4, &mut limits);
                guards += 1;
            }
        }
        let mut tests = limits.iter().map_vec(|limit| limit.test);
        // An inclusive range also ends just before it would step past its bound.
        if let [loose, tight] = *limits
            && tight.index.is_counter()
            && (loose.inclusive, loose.param, loose.bound, loose.signed)
                == (true, tight.param, tight.bound, tight.signed)
        {
            limits.remove(0);
        }
        let may_vote = round.has_whole_wave
            && round.is_plain
            && !round.has_barrier
            && parting.is_unseen(func, label, Uniformity::Wave);
        let mut may_differ = || match round.is_convergent {
            true => may_vote,
            false => parting.is_allowed(func, label),
        };
        let mut checks = Checks::default();
        if let Some(shape) = &shape {
            checks = Checks::of(func, shape, &round, &limits, hints, factor, &mut may_differ);
        }
        tests.push_all(checks.limits.iter().map(|limit| limit.test));
        limits.extend_from_slice(&checks.limits);
        let staying = round.checks.len() - checks.limits.len() - checks.trials.len();
        let lasting = limits.iter().such_that(|limit| limit.lasts).count();
        // A grid may be so large that few rounds are left to each thread.
        let is_brief = (limits.iter()).any(|limit| spans_grid(func, limit.step, 4));
        let stays_together = |limit: &Limit| {
            (shape.as_ref()).is_some_and(|shape| limit.is_met_together(func, func, shape.inits))
        };
        // Only loads in flight together make up for those, and for work that batches make no cheaper.
        let is_worthwhile = !(is_brief || round.is_heavy)
            || (1..BUSY_BYTES).contains(&round.global_bytes)
                && (!round.is_convergent || may_vote || limits.iter().all(stays_together));
        // Then its loads share an address and are in flight together, and its test costs little. With
        // another way out in each round, or another check, neither would be so.
        let gains = round.is_plain
            && is_worthwhile
            && round.size
                <= if round.global_bytes > 0 {
                    MEDIUM
                } else {
                    SHORT
                }
            && is_counted
            && !limits.is_empty()
            && staying <= checks.fixed + checks.harmless;
        let has_branches = round.constructs.len() > guards;
        // The launch's test is likely to take the other limits, and long batches cost compile time.
        let is_straight = !has_branches && round.checks.len() == checks.fixed + lasting;
        let leaves = |exit: &Exit| {
            exit.target()
                .is_none_or(|to| !round.constructs.contains(&to))
        };
        let loads_ahead = gains
            && factor <= AUTO_FACTOR
            && (has_branches || staying > 0 || round.is_heavy)
            && func.count_exits(body, &leaves) as usize == guards + 1;
        let is_long = |&&long: &&u32| {
            unroll == Unroll::Auto
                && round.loads
                && is_straight
                && !(round.is_convergent || round.is_heavy || is_brief)
                && long as usize * round.size <= LONG
        };
        let factors = match LONG_FACTORS.iter().find(is_long) {
            Some(&long) => Few::Two([long, factor]),
            None => Few::One([factor]),
        };
        (gains || unroll != Unroll::Auto).then_some(Batch {
            factors,
            tests,
            trials: checks.trials,
            limits,
            is_convergent: round.is_convergent,
            may_vote,
            loads_ahead,
        })
    }
}

/// Each counter's place among the parameters, and its next value.
pub fn counters(shape: &Loop, limits: &[Limit]) -> Vec<(usize, Value)> {
    let counts = |&at: &usize| {
        shape.step(at).is_some_and(|step| !shape.varies(step))
            || limits.iter().any(|limit| limit.param == at)
    };
    ((0..shape.params.len()).such_that(counts)).map_vec(|at| (at, shape.next[at]))
}

/// The parameters that are none of these counters.
pub fn uncounted(shape: &Loop, counters: &[(usize, Value)]) -> Set<Value> {
    let is_other = |&at: &usize| counters.iter().all(|counter| counter.0 != at);
    let others = (0..shape.params.len()).such_that(is_other);
    others.map(|at| shape.params[at]).collect()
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
