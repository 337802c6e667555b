//! Turns a small nest of branches into selects, however its paths rejoin: a `match` with short arms, a
//! function with early returns, or a search of a short array.
//!
//! Each path is copied on to the end of the nest, which leaves a tree of `if`s with two sides each.
//! Some paths may leave by one other jump, as a `None` does once it is threaded. That gets one test.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Kind, Label, Region, Stmt, Type, Value};

use super::Rewriter;
use crate::fold::{MAX_SPECULATED, Phase, may_speculate};

/// The most tests that all threads make where some would have made one.
const MAX_TESTS: usize = 8;
/// How many instructions and selects each test after the first allows, since its branch is saved.
const FOR_EACH_TEST: usize = 2;
/// Bounds the search, in which blocks and the copies of a shared end count too.
const MAX_STEPS: usize = 128;

/// A place in the nest, and what follows each of the constructs around it.
#[derive(Clone, Copy)]
struct Path<'p> {
    stmts: &'p [Stmt],
    exit: &'p Exit,
    /// The innermost construct, with what follows it unless it is the whole nest.
    inside: &'p (Label, Option<Path<'p>>),
}

impl<'p> Path<'p> {
    fn nest(self) -> Label {
        self.inside.1.map_or(self.inside.0, Path::nest)
    }

    /// What follows an open construct. `None` if that is outside the nest.
    fn after(self, label: Label) -> Option<Option<Path<'p>>> {
        match *self.inside {
            (own, next) if own == label => Some(next),
            (_, next) => next?.after(label),
        }
    }
}

#[derive(Default)]
struct Cost {
    tests: usize,
    instructions: usize,
    steps: usize,
    /// Several paths run one instruction. Each gets its own copy, so a choice between those could make one
    /// of several outcomes seem not to be uniform.
    has_copies: bool,
    /// The jump, without values, by which some paths go past the end of the nest.
    escape: Option<Exit>,
}

impl<'m> Rewriter<'m> {
    /// The construct's results, if it is such a nest.
    pub(super) fn as_choice(&mut self, label: Label) -> Option<Few<Value>> {
        let results = self.frame.func.constructs[label].results.len();
        if self.out.phase < Phase::Middle || results == 0 {
            return None;
        }
        let mut cost = Cost::default();
        self.weigh_construct(&(label, None), false, &mut cost)?;
        let allowed = MAX_SPECULATED + FOR_EACH_TEST * cost.tests.checked_sub(1)?;
        let outcomes = results + usize::from(cost.escape.is_some());
        if cost.instructions + outcomes * cost.tests > allowed || cost.has_copies && outcomes > 1 {
            return None;
        }
        let chosen = self.choose_in(&(label, None));
        if let Some(escape) = &cost.escape {
            self.block(|this, rest| {
                this.out.jump_if(chosen[0], Exit::Break(rest, Few::None));
                this.exit(escape);
            });
        }
        Some(chosen[1..].into())
    }

    fn start<'p>(&self, region: Region, inside: &'p (Label, Option<Path<'p>>)) -> Path<'p>
    where
        'm: 'p,
    {
        let region = &self.frame.func.regions[region];
        Path {
            stmts: &region.stmts,
            exit: &region.exit,
            inside,
        }
    }

    fn weigh_construct(
        &self,
        inside: &(Label, Option<Path>),
        is_shared: bool,
        cost: &mut Cost,
    ) -> Option<()> {
        let construct = &self.frame.func.constructs[inside.0];
        cost.tests += usize::from(matches!(construct.kind, Kind::If { .. }));
        if construct.is_loop() || cost.tests > MAX_TESTS {
            return None;
        }
        for region in construct.regions() {
            self.weigh(self.start(region, inside), is_shared, cost)?;
        }
        Some(())
    }

    /// `is_shared` if other paths come here too.
    fn weigh(&self, path: Path, is_shared: bool, cost: &mut Cost) -> Option<()> {
        cost.steps += 1;
        if cost.steps > MAX_STEPS {
            return None;
        }
        let func = self.frame.func;
        match (path.stmts, path.exit) {
            ([Stmt::Inst(id), stmts @ ..], _) => {
                cost.instructions += 1;
                cost.has_copies |= is_shared;
                may_speculate(func, &func.insts[*id]).then_some(())?;
                self.weigh(Path { stmts, ..path }, is_shared, cost)
            }
            ([Stmt::Construct(label), stmts @ ..], _) => {
                let inside = (*label, Some(Path { stmts, ..path }));
                self.weigh_construct(&inside, is_shared, cost)
            }
            ([], &Exit::Break(label, _)) if let Some(next) = path.after(label) => {
                let is_shared = is_shared || self.frame.jumps[label].len() > 1;
                next.map_or(Some(()), |next| self.weigh(next, is_shared, cost))
            }
            ([], exit @ (Exit::Break(..) | Exit::Return(_))) if exit.args().is_empty() => {
                (cost.escape.get_or_insert_with(|| exit.clone()) == exit).then_some(())
            }
            _ => None,
        }
    }

    /// Whether the end of the nest is reached, and then its results.
    fn choose_in(&mut self, inside: &(Label, Option<Path>)) -> Few<Value> {
        let construct = &self.frame.func.constructs[inside.0];
        let (cond, sides) = match construct.kind {
            Kind::If {
                cond,
                then,
                otherwise,
            } => (self.get(cond), [otherwise, then]),
            Kind::Block { body } | Kind::Loop { body, .. } => {
                return self.choose(self.start(body, inside));
            }
        };
        if let Some(truth) = self.out.range(cond).constant() {
            return self.choose(self.start(sides[truth as usize], inside));
        }
        let label = self.out.open();
        let [then, otherwise] = [true, false].map_each(|truth| {
            let mark = self.out.enter();
            self.out.assume(cond, truth);
            let values = self.choose(self.start(sides[usize::from(truth)], inside));
            self.out.jump(Exit::Break(label, values));
            let side = self.out.leave(label, mark);
            self.out.forget(&side);
            side
        });
        self.locate(construct.loc);
        self.out.flatten(label, cond, then, otherwise)
    }

    fn choose(&mut self, mut path: Path) -> Few<Value> {
        let func = self.frame.func;
        while let [stmt, rest @ ..] = path.stmts {
            path.stmts = rest;
            match *stmt {
                Stmt::Inst(id) => self.inst(&func.insts[id]),
                Stmt::Construct(label) => return self.choose_in(&(label, Some(path))),
            }
        }
        let values = self.get_all(path.exit.args());
        let next = (path.exit.target()).and_then(|label| Some((label, path.after(label)?)));
        if let Some((label, Some(next))) = next {
            self.set_all(&func.constructs[label].results, &values);
            return self.choose(next);
        }
        let mut outcome = Few::One([self.out.constant(Type::Bool, next.is_some().into())]);
        for (at, &result) in func.constructs[path.nest()].results.iter().enumerate() {
            let given = values.get(at).copied();
            outcome.push(given.unwrap_or_else(|| self.out.func.undef(func.ty(result))));
        }
        outcome
    }
}
