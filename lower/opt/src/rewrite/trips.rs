//! Finds how often a loop runs, and what unrolling it would cost, by running it on its constants.

use isowave_ir::lean::*;
use isowave_ir::{
    Exit, Function, Inst, Kind, Label, Op, Region, RegionData, Space, Stmt, Table, Type, Unroll,
    Value, eval,
};

use crate::range::Range;
use crate::shape::Loop;

/// The most instructions that a loop may unroll to when the optimiser chooses.
const SMALL: u32 = 384;
/// The same when unrolling may turn a local array into registers.
const FREES_ARRAY: u32 = 2_048;
/// The same under `#[unroll]`. A longer loop stays rolled.
const REQUESTED: u32 = 65_536;
/// Loops that nest deeper are taken to stay rolled.
const MAX_DEPTH: u32 = 4;

/// The greatest bound that a loop is unrolled up to when the bound is not constant.
pub const MAX_BOUND: u64 = 64;

type Outside<'a> = &'a dyn Fn(Value) -> Option<Range>;

/// What a run has learnt of each value. It serves many runs, so that none pays for the whole function.
#[derive(Default)]
pub struct Known {
    run: u32,
    values: Table<Value, Fact>,
}

#[derive(Clone, Copy, Default)]
struct Fact {
    run: u32,
    /// That of the outermost loop whose round may have decided the constant.
    depth: u32,
    constant: Option<u64>,
}

/// The depth of a constant that is the same in all rounds.
const FIXED: u32 = u32::MAX;

/// How many times a loop's head is reached, if that is constant and the loop should be unrolled.
/// Where that may free an array, it is enough that there is a most. `outside` gives the ranges of the
/// values defined before the loop.
pub fn rounds(func: &Function, label: Label, outside: Outside, known: &mut Known) -> Option<u32> {
    if let Some(rounds) = plainly_short(func, label, outside) {
        return Some(rounds);
    }
    known.values.grow(func.values.len(), Fact::default());
    let mut run = Run {
        func,
        outside,
        known,
        open: Vec::new(),
        depth: 1,
        steered: FIXED,
        steady: Map::default(),
        cost: 0,
        work: 0,
        array: false,
        is_longest: false,
    };
    loop {
        run.known.run += 1;
        let rounds = run.looped(label);
        if rounds.is_some() || !run.array || std::mem::replace(&mut run.is_longest, true) {
            return rounds;
        }
        run.steady.clear();
    }
}

/// The same without a run, for a counted loop that is within its limit even if nothing folds.
fn plainly_short(func: &Function, label: Label, outside: Outside) -> Option<u32> {
    let limit = match func.constructs[label].kind {
        Kind::Loop {
            unroll: Unroll::Full,
            ..
        } => REQUESTED,
        Kind::Loop {
            unroll: Unroll::Auto,
            ..
        } => SMALL,
        _ => return None,
    };
    let shape = Loop::of(func, label)?;
    let counter = shape.counter(shape.test()?)?;
    // Below 2^30, it does not matter whether they are signed, and no step wraps.
    let small = |value| {
        func.as_const(value)
            .or_else(|| outside(value)?.constant())
            .filter(|&n| n < 1 << 30)
    };
    let span = small(counter.bound)?.saturating_sub(small(shape.inits[counter.param])?);
    let (rounds, mut size) = (span.div_ceil(counter.step) + 1, 0);
    func.walk(shape.body, &mut |stmt| {
        size += match stmt {
            Stmt::Construct(inner) if func.constructs[inner].is_loop() => limit.into(),
            _ => 1u64,
        }
    });
    (rounds.saturating_mul(size) <= limit.into()).then_some(rounds as u32)
}

struct Run<'a> {
    func: &'a Function,
    outside: Outside<'a>,
    known: &'a mut Known,
    open: Vec<Open>,
    /// How deep in loops the run is.
    depth: u32,
    /// The least depth among the constants that have steered control, or gone with a jump.
    steered: u32,
    /// The cost and the work of the inner loops that run alike each time.
    steady: Map<Label, (u32, u32)>,
    /// Instructions that would remain.
    cost: u32,
    /// Instructions looked at, which is bounded too.
    work: u32,
    /// A local array is indexed by something that has become constant.
    array: bool,
    /// Bounds are taken to be at their greatest, and tests to be decided by their known halves.
    is_longest: bool,
}

struct Open {
    label: Label,
    /// The arguments that all breaks, and all continues, agree on; `None` before the first.
    end: Option<Few<Option<u64>>>,
    head: Option<Few<Option<u64>>>,
    /// A branch that could have left this construct was decided in this round.
    tested: bool,
}

impl Run<'_> {
    /// The value's constant, and its depth.
    #[inline]
    fn look_up(&self, value: Value) -> Option<(u64, u32)> {
        let fact = &self.known.values[value];
        if fact.run == self.known.run {
            return Some((fact.constant?, fact.depth));
        }
        let constant = self
            .func
            .as_const(value)
            .or_else(|| (self.outside)(value)?.constant());
        Some((constant?, FIXED))
    }

    /// The constant of a value that control flow uses.
    fn get(&mut self, value: Value) -> Option<u64> {
        let (constant, depth) = self.look_up(value)?;
        self.steered = self.steered.min(depth);
        Some(constant)
    }

    fn set(&mut self, values: &[Value], constants: &[Option<u64>]) {
        for (i, &value) in values.iter().enumerate() {
            self.known.values[value] = Fact {
                run: self.known.run,
                depth: self.depth,
                constant: constants.get(i).copied().flatten(),
            };
        }
    }

    fn looped(&mut self, label: Label) -> Option<u32> {
        let Kind::Loop {
            params,
            inits,
            body,
            unroll,
        } = &self.func.constructs[label].kind
        else {
            return None;
        };
        let mut state = inits.iter().map_few(|&init| self.get(init));
        let (cost, work) = (self.cost, self.work);
        for round in 1.. {
            self.set(params, &state);
            let Open { head, tested, .. } = self.enter(label, [*body]);
            let limit = match *unroll {
                Unroll::By(factor) if round > factor + 1 || factor == 1 && head.is_some() => {
                    return None;
                }
                Unroll::Full | Unroll::By(_) => REQUESTED,
                Unroll::Auto if self.array => FREES_ARRAY,
                Unroll::Auto => SMALL,
            };
            match head {
                _ if round > 1 && (self.cost - cost > limit || self.work - work > 8 * limit) => {
                    break;
                }
                None => return Some(round),
                Some(next) if tested && next != state => state = next,
                Some(_) => break,
            }
        }
        None
    }

    fn enter(&mut self, label: Label, regions: impl IntoIterator<Item = Region>) -> Open {
        self.open.push(Open {
            label,
            end: None,
            head: None,
            tested: false,
        });
        for region in regions {
            self.region(region);
        }
        self.open.pop().expect("pushed above")
    }

    fn region(&mut self, region: Region) {
        let region = &self.func.regions[region];
        for &stmt in &region.stmts {
            self.work += 1;
            match stmt {
                Stmt::Inst(inst) => self.inst(&self.func.insts[inst]),
                Stmt::Construct(label) if self.construct(label) => {}
                Stmt::Construct(_) => return,
            }
        }
        let target = region.exit.target();
        let Some(at) = self
            .open
            .iter()
            .rposition(|open| Some(open.label) == target)
        else {
            return;
        };
        let args = region.exit.args().iter().map_few(|&arg| self.get(arg));
        let join = match region.exit {
            Exit::Continue(..) => &mut self.open[at].head,
            _ => &mut self.open[at].end,
        };
        match join {
            None => *join = Some(args),
            Some(agreed) => (agreed.iter_mut().zip(&args))
                .for_each(|(agreed, &arg)| *agreed = arg.filter(|_| *agreed == arg)),
        }
    }

    /// Whether anything gets past the construct.
    fn construct(&mut self, label: Label) -> bool {
        let construct = &self.func.constructs[label];
        let end = match construct.kind {
            Kind::If {
                cond,
                then,
                otherwise,
            } if let Some(truth) = self.get(cond) => {
                let (taken, skipped) = if truth == 0 {
                    (otherwise, then)
                } else {
                    (then, otherwise)
                };
                self.note_exits(label, skipped);
                self.enter(label, [taken]).end
            }
            Kind::Loop { body, .. } => {
                self.inner_loop(label, body);
                Some(Few::None)
            }
            _ => {
                self.cost += 1;
                self.enter(label, construct.regions()).end
            }
        };
        end.map(|constants| self.set(&construct.results, &constants))
            .is_some()
    }

    /// Only its cost is learnt, unrolled or not: what it computes is taken as unknown.
    fn inner_loop(&mut self, label: Label, body: Region) {
        if let Some(&(cost, work)) = self.steady.get(&label) {
            (self.cost, self.work) = (self.cost + cost, self.work + work);
            return;
        }
        let (func, cost, work) = (self.func, self.cost, self.work);
        let before = std::mem::replace(&mut self.steered, FIXED);
        self.depth += 1;
        let is_counted = self.depth <= MAX_DEPTH && self.looped(label).is_some();
        if !is_counted {
            self.set(func.constructs[label].params(), &[]);
            self.cost = cost + SMALL / 2;
            self.enter(label, [body]);
        }
        let leaves = |exit: &Exit| match exit.target() {
            Some(target) => self.open.iter().any(|open| open.label == target),
            None => matches!(exit, Exit::Return(_)),
        };
        if is_counted && self.steered >= self.depth && func.count_exits(body, &leaves) == 0 {
            self.steady
                .insert(label, (self.cost - cost, self.work - work));
        }
        self.depth -= 1;
        self.steered = self.steered.min(before);
    }

    /// Marks the constructs that a region, which a constant has ruled out, would have left.
    fn note_exits(&mut self, owner: Label, skipped: Region) {
        let RegionData { stmts, exit } = &self.func.regions[skipped];
        if exit.target() == Some(owner) && stmts.iter().all(|stmt| matches!(stmt, Stmt::Inst(_))) {
            return;
        }
        let mut inside = Set::default();
        for &region in &self.func.regions_under(skipped) {
            let RegionData { stmts, exit } = &self.func.regions[region];
            for &stmt in stmts {
                if let Stmt::Construct(label) = stmt {
                    inside.insert(label);
                }
            }
            if exit
                .target()
                .is_some_and(|to| to == owner || inside.contains(&to))
            {
                continue;
            }
            let at = self
                .open
                .iter()
                .position(|open| Some(open.label) == exit.target());
            let first = match (exit, at) {
                (Exit::Continue(..), Some(at)) => at + 1,
                (_, Some(at)) => at,
                (Exit::Unreachable, _) => continue,
                _ => 0,
            };
            for open in self.open[first..].iter_mut() {
                open.tested = true;
            }
        }
    }

    /// What a test with one known operand gives in the longest run.
    fn at_longest(&self, inst: &Inst) -> Option<u64> {
        let &[a, b] = &*inst.args else { return None };
        let ty = self.func.ty(a);
        let known = [a, b].map_each(|arg| Some(self.look_up(arg)?.0));
        let most = |value| Some((self.outside)(value)?.max).filter(|&max| max <= MAX_BOUND);
        let operands = match (inst.op, known) {
            (Op::And | Op::Or, [a, b]) if ty == Type::Bool => return a.or(b),
            (Op::LtU | Op::LeU, [Some(a), None]) => [a, most(b)?],
            (Op::LtU | Op::LeU, [None, Some(b)]) => [most(a)?, b],
            _ => return None,
        };
        eval(inst.op, ty, Type::Bool, &operands)
    }

    fn inst(&mut self, inst: &Inst) {
        let func = self.func;
        let (mut args, mut all, mut depth) = ([0; 3], 0, FIXED);
        let operands = &*inst.args;
        while all < operands.len()
            && let Some(known) = self.look_up(operands[all])
        {
            (args[all % 3], depth) = (known.0, depth.min(known.1));
            all += 1;
        }
        let decided = all == operands.len();
        let constant = match decided && all > 0 && inst.op.is_pure() {
            true => eval(inst.op, func.ty(operands[0]), func.ty(inst.result()), &args),
            false if self.is_longest => self.at_longest(inst),
            false => None,
        };
        let offset = inst.op == Op::PtrAdd && self.look_up(operands[1]).is_some();
        self.array |= offset && func.ty(operands[0]).space() == Some(Space::Private);
        let free = constant.is_some() || offset || inst.op == Op::Assert && decided;
        self.cost += u32::from(!free);
        for i in 0..inst.results.len() {
            self.known.values[inst.results.get(i)] = Fact {
                run: self.known.run,
                depth,
                constant,
            };
        }
    }
}
