//! Which loops run a batch of rounds at a time, and the counters that tell whether so many are left.

use isowave_ir::lean::*;
use isowave_ir::{
    Divergence, Exit, Flags, Function, Imm, Inst, Kind, Label, Op, Order, Site, Stmt, Type, Unroll,
    Value,
};

use crate::indices::{Terms, is_given, is_loaded, terms};
use crate::memory::alias::bytes_of;
use crate::shape::{self, Loop, STEPS, guard, is_shared_by_block, may_part};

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
/// A loop's further tests stay in each round.
const MAX_LIMITS: usize = 4;
/// The same, with its checks.
const MAX_TESTS: usize = 8;

pub struct Batch {
    /// The rounds in a batch, for each of the loops that run in turn.
    pub factors: Few<u32>,
    pub limits: Vec<Limit>,
    /// The tests that pass while those do, and what each then gives.
    pub tests: Vec<(Value, bool)>,
    /// Threads must run the rounds together.
    pub is_convergent: bool,
    /// The rounds have checks or branches, but no branch can end the batch.
    pub loads_ahead: bool,
}

/// A test that lets a loop go on while a counter, which moves evenly, is short of a fixed bound.
#[derive(Clone, Copy)]
pub struct Limit {
    /// The comparison, and what it then gives.
    pub test: (Value, bool),
    pub param: usize,
    pub step: Value,
    /// The step's size, if it is constant. If not, the counter rises, and the bound does not pass.
    pub size: Option<u64>,
    /// It may be wider than the counter.
    pub bound: Value,
    /// What makes the index that is compared from the counter.
    pub terms: Terms,
    pub signed: bool,
    pub falls: bool,
    /// The bound itself passes too.
    pub inclusive: bool,
    /// The capped counter, to which `step_by` adds so as not to wrap.
    pub capped: Option<Value>,
    /// It is a check that no launch does without. If its counter falls, it must start within the
    /// bound, by one more if `inclusive`, and then only keep from passing zero.
    pub lasts: bool,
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
    /// The checks that are `proved` at launch are worth less code.
    pub fn of(
        func: &Function,
        label: Label,
        proved: &Set<Site>,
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
        let round = Round::of(func, label);
        let (mut limits, mut guards, mut checks) = (Vec::new(), 0, round.checks);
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
        let (mut fixed_checks, ends) = (0, limits.len());
        for &stmt in stmts {
            let (Some(shape), Some((cond, site))) = (&shape, checked(func, stmt)) else {
                continue;
            };
            if !shape.varies(cond) {
                fixed_checks += 1;
            } else if !round.is_convergent
                && limits.len() < MAX_TESTS
                && let Some(limit) =
                    Limit::of_check(func, shape, cond, !proved.contains(&site), &limits[..ends])
                && (limit.is_shared(func) || may_part(func, label, divergence))
            {
                tests.push(limit.test);
                limits.push(limit);
                checks -= 1;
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
                && (!round.is_convergent || limits.iter().all(stays_together));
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
            && checks <= fixed_checks + round.loaded_checks;
        let has_branches = round.constructs.len() > guards;
        // The launch's test is likely to take the other limits, and long batches cost compile time.
        let lasting = limits.iter().such_that(|limit| limit.lasts).count();
        let is_straight = !has_branches && round.checks == fixed_checks + lasting;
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
    loads: bool,
    global_bytes: u32,
    checks: usize,
    /// Those of them that are of an index that it loads.
    loaded_checks: usize,
}

impl Round {
    fn of(func: &Function, label: Label) -> Round {
        let mut round = Round {
            is_plain: true,
            ..Round::default()
        };
        let (mut loaded, mut indices) = (Set::default(), Vec::new());
        func.walk(shape::body(func, label), &mut |stmt| {
            round.size += 1;
            let inst = match stmt {
                Stmt::Inst(inst) => &func.insts[inst],
                Stmt::Construct(inner) => {
                    round.is_plain &= !func.constructs[inner].is_loop();
                    return round.constructs.push(inner);
                }
            };
            round.is_convergent |= shape::is_convergent(inst.op);
            match inst.op {
                Op::Load => {
                    round.loads = true;
                    loaded.extend(inst.results.iter());
                    if let Some((pointer, start, end)) = bytes_of(func, inst)
                        && func.ty(pointer) == Type::GLOBAL
                    {
                        round.global_bytes += (end - start) as u32;
                    }
                }
                Op::Assert => {
                    round.checks += 1;
                    indices.push_all(func.args_of(inst.args[0], Op::LtU).map(|sides| sides[0]));
                }
                op if op == Op::Store || op.is(Flags::BARRIER) || op.is_cheap() => {}
                op if op.is_pure() => {
                    // Each division of 64-bit integers is long, and has a branch.
                    round.is_plain &= inst.results.iter().all(|own| func.ty(own) != Type::I64);
                    (round.is_heavy, round.size) = (true, round.size + SLOW_SIZE);
                }
                op => {
                    let is_relaxed = inst.mem().is_some_and(|mem| mem.order == Order::Relaxed);
                    round.is_plain &=
                        op.is(Flags::WHOLE_WAVE) || op.is(Flags::ATOMIC) && is_relaxed;
                    round.is_heavy = true;
                }
            }
        });
        for &index in &indices {
            round.loaded_checks +=
                usize::from(is_loaded(func, index, &|own| loaded.contains(&own)));
        }
        round
    }
}

/// The condition and the site of an `assert`.
fn checked(func: &Function, stmt: Stmt) -> Option<(Value, Site)> {
    let Stmt::Inst(id) = stmt else { return None };
    match func.insts[id] {
        Inst {
            op: Op::Assert,
            imm: Imm::Site(site),
            ..
        } => Some((func.insts[id].args[0], site)),
        _ => None,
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

    /// Whether a whole block meets it in the same round. `inits` are the loop's first values, in `entered`.
    pub fn is_met_together(&self, func: &Function, entered: &Function, inits: &[Value]) -> bool {
        self.size.is_some()
            && is_shared_by_block(func, self.bound, 4)
            && is_shared_by_block(entered, inits[self.param], 4)
    }

    /// Whether all threads have the same bound and terms, so that it parts none that the loop would not.
    fn is_shared(&self, func: &Function) -> bool {
        let is_shared = |(op, fixed)| op == Op::SExt || is_given(func, fixed);
        is_given(func, self.bound) && self.terms.iter().all(|term| term.is_none_or(is_shared))
    }

    /// A check of an index that rises with a counter.
    fn of_check(
        func: &Function,
        shape: &Loop,
        cond: Value,
        lasts: bool,
        ends: &[Limit],
    ) -> Option<Limit> {
        let &[index, bound] = func.args_of(cond, Op::LtU)? else {
            return None;
        };
        let (mut counter, terms) = terms(func, shape, index, lasts);
        // As in a reversed range, whose counter is one more than its item.
        let above =
            (func.with_const(counter, Op::Add)).filter(|sum| sum.1 == func.ty(counter).mask());
        counter = above.map_or(counter, |sum| sum.0);
        let param = shape.params.iter().position(|&param| param == counter)?;
        let own = match ends.iter().find(|limit| limit.param == param) {
            Some(&own) => own,
            None if lasts => Limit::of_counter(func, shape, param, false, bound)?,
            None => return None,
        };
        let suits = match own.falls {
            true => lasts,
            false => above.is_none() && (lasts || is_given(func, bound)),
        };
        (suits && !shape.varies(bound)).then_some(Limit {
            test: (cond, true),
            bound,
            terms,
            // A negative counter is then past it, and left to the rounds that have their checks.
            signed: false,
            inclusive: above.is_some(),
            lasts,
            ..own
        })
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
        let own = Limit::of_counter(func, shape, param, signed, bound)?;
        // Whether the loop goes on while the counter is the lesser.
        let is_less = (bound == b) == test.1;
        let inclusive = match (compare.op, test.1) {
            (Op::Ne, true) | (Op::Eq, false) => false,
            (Op::LtU | Op::LtS, _) if is_less != own.falls => !test.1,
            (Op::LeU | Op::LeS, _) if is_less != own.falls => test.1,
            _ => return None,
        };
        (own.size.is_some() || !inclusive).then_some(Limit {
            test,
            inclusive,
            ..own
        })
    }

    /// All of a limit but its test, if the parameter moves evenly and the bound is fixed.
    fn of_counter(
        func: &Function,
        shape: &Loop,
        param: usize,
        signed: bool,
        bound: Value,
    ) -> Option<Limit> {
        let (ty, capped) = (func.ty(shape.params[param]), shape.capped(param, signed));
        let step = capped.map(|(_, step)| step).or_else(|| shape.step(param))?;
        let bits = func.as_const(step).map(|bits| ty.signed(bits));
        let size = bits.map(i64::unsigned_abs);
        let is_even = size.map_or_else(|| !shape.varies(step), |size| STEPS.contains(&size));
        (ty.is_int() && is_even && !shape.varies(bound)).then_some(Limit {
            test: (bound, true),
            param,
            step,
            size,
            bound,
            terms: Terms::default(),
            signed,
            falls: bits.is_some_and(|bits| bits < 0),
            inclusive: false,
            capped: capped.map(|(capped, _)| capped),
            lasts: false,
        })
    }
}
