//! Which loops run a batch of rounds at a time.

use isowave_ir::lean::*;
use isowave_ir::{
    Divergence, Exit, Flags, Function, Imm, Kind, Label, Op, Order, Site, Stmt, Type, Uniformity,
    Unroll, Value,
};

use crate::fold::Hints;
use crate::indices::is_loaded;
use crate::limit::{Limit, find_limits};
use crate::memory::alias::bytes_of;
use crate::shape::{self, Loop, guard, may_part};

/// How many rounds at a time a short loop runs, and the most statements that it may have.
const AUTO_FACTOR: u32 = 4;
const SHORT: usize = 24;
/// The same for one that loads from global memory.
const MEDIUM: usize = 64;
/// One that loads, with no branch or check, first runs the longest of these batches that has at most so many statements, to have
/// more loads in flight.
const LONG_FACTORS: [u32; 2] = [16, 8];
const LONG: usize = 192;
/// A division or a root counts as so many statements.
const SLOW_SIZE: usize = 12;
/// A round that loads so many bytes keeps the memory busy by itself.
const BUSY_BYTES: u32 = 16;
/// The most limits of a batch, with those that are checks.
const MAX_TESTS: usize = 8;

pub struct Batch {
    /// The rounds in a batch, for each of the loops that run in turn.
    pub factors: Few<u32>,
    pub limits: Vec<Limit>,
    /// The tests that pass while those do, and what each then gives.
    pub tests: Vec<(Value, bool)>,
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
        divergence: &mut Option<Divergence>,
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
        let (mut limits, mut guards, mut checks) = (Vec::new(), 0, round.checks.len());
        let (shape, stmts) = (Loop::of(func, label), &func.regions[body].stmts);
        let mut is_counted = shape.is_some();
        for &stmt in stmts {
            if let Some((shape, (cond, _))) = shape.as_ref().zip(guard(func, stmt)) {
                is_counted &= find_limits(func, shape, (cond, false), 4, &mut limits);
                guards += 1;
            }
        }
        let mut tests = limits.iter().map_vec(|limit| limit.test);
        // An inclusive range also ends just before it would step past its bound.
        if let [loose, tight] = *limits
            && (loose.inclusive, loose.param, loose.bound, loose.signed)
                == (true, tight.param, tight.bound, tight.signed)
        {
            limits.remove(0);
        }
        let may_vote = round.has_whole_wave
            && round.is_plain
            && !round.has_barrier
            && may_part(func, label, Uniformity::Wave, divergence);
        let (ends, mut fixed_checks, mut lasting) = (limits.len(), 0, 0);
        // Those that neither stop the loads of later rounds, nor limit the batches.
        let mut harmless = 0;
        for check in &round.checks {
            let Some(shape) = &shape else { break };
            let varies = |value| round.defined.contains(&value) || shape.params.contains(&value);
            // One that most launches do without is worth less code.
            let lasts = !hints.proved.contains(&check.site);
            if !varies(check.cond) && !check.is_nested {
                fixed_checks += 1;
            } else if (!round.is_convergent || may_vote && lasts)
                && (!check.is_nested || lasts && round.is_plain)
                && limits.len() < MAX_TESTS
                && let Some(limit) =
                    Limit::of_check(func, shape, &varies, check.cond, lasts, &limits[..ends])
                && (may_vote
                    || limit.is_shared(func)
                    || may_part(func, label, Uniformity::Lane, divergence))
            {
                tests.push(limit.test);
                limits.push(limit);
                (checks, lasting) = (checks - 1, lasting + usize::from(lasts));
            } else {
                let sides = func.args_of(check.cond, Op::LtU);
                let is_own = |load| round.defined.contains(&load);
                harmless += usize::from(
                    check.is_nested && lasts && round.loads_first
                        || sides.is_some_and(|sides| is_loaded(func, sides[0], &is_own)),
                );
            }
        }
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
            && checks <= fixed_checks + harmless;
        let has_branches = round.constructs.len() > guards;
        // The launch's test is likely to take the other limits, and long batches cost compile time.
        let is_straight = !has_branches && round.checks.len() == fixed_checks + lasting;
        let leaves = |exit: &Exit| {
            exit.target()
                .is_none_or(|to| !round.constructs.contains(&to))
        };
        let loads_ahead = gains
            && factor <= AUTO_FACTOR
            && (has_branches || checks > 0 || round.is_heavy)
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
            limits,
            is_convergent: round.is_convergent,
            may_vote,
            loads_ahead,
        })
    }
}

/// What the body of a loop has in it.
#[derive(Default)]
struct Round {
    size: usize,
    constructs: Vec<Label>,
    /// It has only branches, checks, barriers, quick arithmetic and plain accesses,
    is_plain: bool,
    /// and perhaps divisions, roots, relaxed atomics and operations of the whole wave.
    is_heavy: bool,
    is_convergent: bool,
    /// Outside its branches.
    has_whole_wave: bool,
    has_barrier: bool,
    loads: bool,
    global_bytes: u32,
    /// It loads from global memory outside its branches.
    loads_first: bool,
    checks: Vec<Check>,
    defined: Set<Value>,
}

struct Check {
    cond: Value,
    site: Site,
    /// It is in a branch.
    is_nested: bool,
}

impl Round {
    fn of(func: &Function, label: Label, hints: &Hints) -> Round {
        let mut round = Round {
            is_plain: true,
            ..Round::default()
        };
        let body = shape::body(func, label);
        let mut outer = func.regions[body].stmts.iter().peekable();
        func.walk(body, &mut |stmt| {
            let is_nested = outer.next_if_eq(&&stmt).is_none();
            round.size += 1;
            let inst = match stmt {
                Stmt::Inst(inst) => &func.insts[inst],
                Stmt::Construct(inner) => {
                    round.is_plain &= !func.constructs[inner].is_loop();
                    (round.defined).extend(func.constructs[inner].results.iter().copied());
                    return round.constructs.push(inner);
                }
            };
            round.defined.extend(inst.results.iter());
            round.is_convergent |= shape::is_convergent(inst.op);
            round.has_whole_wave |= inst.op.is(Flags::WHOLE_WAVE) && !is_nested;
            round.has_barrier |= inst.op.is(Flags::BARRIER);
            match inst.op {
                Op::Load => {
                    round.loads = true;
                    if let Some((pointer, start, end)) = bytes_of(func, inst)
                        && func.ty(pointer) == Type::GLOBAL
                    {
                        round.global_bytes += (end - start) as u32;
                        round.loads_first |= !is_nested;
                    }
                }
                Op::Assert if let Imm::Site(site) = inst.imm => round.checks.push(Check {
                    cond: inst.args[0],
                    site,
                    is_nested,
                }),
                // It becomes a product.
                Op::DivU | Op::RemU | Op::DivS | Op::RemS if func.is_literal(inst.args[1]) => {
                    round.size += 2
                }
                Op::Store | Op::Uniform => {}
                op if op.is(Flags::BARRIER) || op.is_cheap() => {}
                op if op.is_pure() => {
                    // Each division of 64-bit integers is long, and has a branch.
                    round.is_plain &= inst.args.iter().all(|&arg| {
                        func.ty(arg) != Type::I64
                            || func.args_of(arg, Op::ZExt).is_some()
                            || hints.range(arg).fits_u32()
                    });
                    (round.is_heavy, round.size) = (true, round.size + SLOW_SIZE);
                }
                op => {
                    let is_relaxed = inst.mem().is_some_and(|mem| mem.order == Order::Relaxed);
                    // As NVIDIA's reductions and scans are, unlike its matrix products.
                    let is_small = op == Op::PtxValue && inst.args.len() <= 2;
                    round.is_plain &=
                        op.is(Flags::WHOLE_WAVE) || is_small || op.is(Flags::ATOMIC) && is_relaxed;
                    round.is_heavy = true;
                }
            }
        });
        round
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
