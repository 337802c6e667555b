//! Finds how often a loop runs, and what unrolling it would cost, by running it on its constants.

use isowave_ir::lean::*;
use isowave_ir::{
    Exit, Function, Inst, Kind, Label, Op, Region, RegionData, Space, Stmt, Table, Unroll, Value,
    eval,
};

/// The most instructions that a loop may unroll to when the optimiser chooses.
const SMALL: u32 = 256;
/// The same when unrolling may turn a local array into registers.
const FREES_ARRAY: u32 = 2_048;
/// The same under `#[unroll]`. A longer loop stays rolled.
const REQUESTED: u32 = 65_536;

/// What a run has learnt of each value. It serves many runs, so that none pays for the whole function.
#[derive(Default)]
pub struct Known {
    run: u32,
    values: Table<Value, (u32, Option<u64>)>,
}

/// How many times a loop's head is reached, if that is constant and the loop should be unrolled.
/// `outside` gives the constants among the values defined before the loop.
pub fn rounds(
    func: &Function,
    label: Label,
    outside: &dyn Fn(Value) -> Option<u64>,
    known: &mut Known,
) -> Option<u32> {
    known.run += 1;
    known.values.grow(func.values.len(), (0, None));
    let mut run = Run {
        func,
        outside,
        known,
        open: Vec::new(),
        cost: 0,
        work: 0,
        array: false,
    };
    run.looped(label)
}

struct Run<'a> {
    func: &'a Function,
    outside: &'a dyn Fn(Value) -> Option<u64>,
    known: &'a mut Known,
    open: Vec<Open>,
    /// Instructions that would remain.
    cost: u32,
    /// Instructions looked at, which is bounded too.
    work: u32,
    /// A local array is indexed by something that has become constant.
    array: bool,
}

struct Open {
    label: Label,
    /// The arguments that all breaks, and all continues, agree on; `None` before the first.
    end: Option<Vec<Option<u64>>>,
    head: Option<Vec<Option<u64>>>,
    /// A branch that could have left this construct was decided in this round.
    tested: bool,
}

impl Run<'_> {
    fn get(&self, value: Value) -> Option<u64> {
        match (self.known.values[value], self.func.as_const(value)) {
            ((run, constant), _) if run == self.known.run => constant,
            (_, None) => (self.outside)(value),
            (_, constant) => constant,
        }
    }

    fn set(&mut self, values: &[Value], constants: &[Option<u64>]) {
        for (i, &value) in values.iter().enumerate() {
            self.known.values[value] = (self.known.run, constants.get(i).copied().flatten());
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
        let mut state = inits.iter().map(|&init| self.get(init)).collect_vec();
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
        regions.into_iter().for_each(|region| self.region(region));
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
        let args = region
            .exit
            .args()
            .iter()
            .map(|&arg| self.get(arg))
            .collect_vec();
        let join = match region.exit {
            Exit::Continue(..) => &mut self.open[at].head,
            _ => &mut self.open[at].end,
        };
        match join {
            None => *join = Some(args),
            Some(agreed) => (agreed.iter_mut().zip(args))
                .for_each(|(agreed, arg)| *agreed = arg.filter(|_| *agreed == arg)),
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
                // Only its cost is learnt, unrolled or not: what it computes is taken as unknown.
                let (before, nested) = (
                    self.cost,
                    self.open
                        .iter()
                        .filter(|open| self.func.constructs[open.label].is_loop())
                        .count(),
                );
                if nested > 3 || self.looped(label).is_none() {
                    self.set(construct.params(), &[]);
                    self.cost = before + SMALL / 2;
                    self.enter(label, [body]);
                }
                Some(Vec::new())
            }
            _ => {
                self.cost += 1;
                self.enter(label, construct.regions()).end
            }
        };
        end.map(|constants| self.set(&construct.results, &constants))
            .is_some()
    }

    /// Marks the constructs that a region, which a constant has ruled out, would have left.
    fn note_exits(&mut self, owner: Label, skipped: Region) {
        let RegionData { stmts, exit } = &self.func.regions[skipped];
        if exit.target() == Some(owner) && stmts.iter().all(|stmt| matches!(stmt, Stmt::Inst(_))) {
            return;
        }
        let mut inside = Set::from_iter([owner]);
        for region in self.func.regions_under(skipped) {
            let RegionData { stmts, exit } = &self.func.regions[region];
            for &stmt in stmts {
                if let Stmt::Construct(label) = stmt {
                    inside.insert(label);
                }
            }
            if exit.target().is_some_and(|label| inside.contains(&label)) {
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
            self.open[first..]
                .iter_mut()
                .for_each(|open| open.tested = true);
        }
    }

    fn inst(&mut self, inst: &Inst) {
        let func = self.func;
        let (mut args, mut all) = ([0; 3], 0);
        while all < inst.args.len()
            && let Some(bits) = self.get(inst.args[all])
        {
            args[all % 3] = bits;
            all += 1;
        }
        let decided = all == inst.args.len();
        let constant = match decided && all > 0 && inst.op.is_pure() {
            true => eval(
                inst.op,
                func.ty(inst.args[0]),
                func.ty(inst.result()),
                &args,
            ),
            false => None,
        };
        let offset = inst.op == Op::PtrAdd && self.get(inst.args[1]).is_some();
        self.array |= offset && func.ty(inst.args[0]).space() == Some(Space::Private);
        let free = constant.is_some() || offset || inst.op == Op::Assert && decided;
        self.cost += u32::from(!free);
        for i in 0..inst.results.len() {
            self.known.values[inst.results.get(i)] = (self.known.run, constant);
        }
    }
}
