//! Decides which impl meets a goal, and so binds associated types and the trait's arguments.
//!
//! rustc has checked that every bound holds, so a failed one matters only where we need its answer.

use isowave_ir::lean::*;

use super::by_type::{ByType, subject};
use super::{Env, Head, List, Opaques, Ty};
use crate::compiler::{At, Compiler, Result, ill_typed, refuse};
use crate::defs::{DefId, DefKind, Defs};
use crate::resolve::{Namespace, Res};
use crate::syntax::{DeclKind, Pos};

/// That `args[0]` implements a trait, and perhaps what one of its associated types is.
#[derive(Clone, Debug)]
pub struct Goal {
    pub of_trait: DefId,
    pub args: List,
    pub output: Option<(DefId, Ty)>,
    pos: Pos,
    depth: u32,
    /// The variables that it was waiting for when last tried.
    waiting: List,
}

impl Goal {
    pub fn new(of_trait: DefId, args: List) -> Self {
        Self {
            of_trait,
            args,
            output: None,
            pos: Pos(None),
            depth: 0,
            waiting: List::None,
        }
    }

    pub fn with_output(self, output: Option<(DefId, Ty)>) -> Self {
        Self { output, ..self }
    }
}

pub struct Solver {
    /// The user's impls by trait, and members by name.
    pub(super) impls: Map<DefId, ByType>,
    pub(super) members: Map<String, ByType>,
    /// Whether the user has written a `Clone`.
    pub(super) has_own_clone: bool,
    pub(super) by_head: Map<(DefId, Head), Few<DefId>>,
    /// The same lists, by the trait's first argument.
    pub(super) by_argument: Map<(DefId, Head), ByType>,
    /// How many probes are open. Inside one, a goal that fails is a reason to say no.
    pub probing: u32,
    /// How many marker traits, such as `Copy`, were taken to hold of a type that may lack them.
    pub(super) presumed: u32,
    /// That of the goal being worked on, which those that it raises exceed.
    depth: u32,
}

impl Solver {
    pub fn new(defs: &Defs) -> Self {
        let (mut impls, mut has_own_clone) = (Map::<_, ByType>::default(), false);
        for (id, def) in defs
            .user
            .iter()
            .such_that(|d| d.1.kind == DefKind::TraitImpl)
        {
            let of_trait = if def.item.is_none() {
                Some((Res::Def(defs.lang(&def.name)), 0))
            } else if let DeclKind::Impl(Some(path), _) = &def.decl().kind {
                defs.resolve(id, path, Namespace::Type)
            } else {
                None
            };
            if let Some((Res::Def(of_trait), 0)) = of_trait {
                impls
                    .entry(of_trait)
                    .or_default()
                    .add(subject(defs, id), id);
                has_own_clone |= def.item.is_some() && defs.is_lang(of_trait, "Clone");
            }
        }
        Self {
            impls,
            members: Map::default(),
            has_own_clone,
            by_head: Map::default(),
            by_argument: Map::default(),
            probing: 0,
            presumed: 0,
            depth: 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Holds,
    Waits,
    Fails,
}

impl From<bool> for Outcome {
    fn from(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::Fails }
    }
}

impl Compiler<'_> {
    pub fn require(&mut self, mut goal: Goal) {
        goal.pos = Pos(self.session.pos);
        goal.depth = self.solver.depth + 1;
        self.session.pending.push(goal);
    }

    /// Works on the pending goals until none can advance.
    pub fn solve(&mut self) -> Result<()> {
        let (pos, depth) = (self.session.pos, self.solver.depth);
        let mut stalled = Vec::new();
        let result = self.solve_into(&mut stalled);
        self.session.pending.append(&mut stalled);
        (self.session.pos, self.solver.depth) = (pos, depth);
        result
    }

    fn solve_into(&mut self, stalled: &mut Vec<Goal>) -> Result<()> {
        while !self.session.pending.is_empty() {
            let mark = self.types.mark();
            for mut goal in std::mem::take(&mut self.session.pending) {
                let unchanged = |&var: &Ty| self.types.shallow(var) == var;
                if !goal.waiting.is_empty() && goal.waiting.iter().all(unchanged) {
                    stalled.push(goal);
                    continue;
                }
                (self.session.pos, self.solver.depth) = (goal.pos.0, goal.depth);
                match self.attempt(&goal).at(goal.pos)? {
                    Outcome::Holds => {}
                    Outcome::Waits => {
                        goal.waiting = self.types.vars(&goal.args);
                        stalled.push(goal);
                    }
                    Outcome::Fails => {
                        let problem = self.unmet::<()>(&goal).at(goal.pos);
                        if goal.output.is_some() || self.solver.probing > 0 {
                            return problem;
                        }
                        self.session.unmet = self.session.unmet.take().or(problem.err());
                    }
                }
            }
            if self.types.mark() != mark {
                self.session.pending.append(stalled);
            }
        }
        Ok(())
    }

    pub(super) fn unmet<T>(&self, goal: &Goal) -> Result<T> {
        if self.solver.probing > 0 {
            return ill_typed("");
        }
        let (ty, name) = (self.show(goal.args[0]), &self.defs[goal.of_trait].name);
        let args = match &goal.args[1..] {
            [] => String::new(),
            args => format!("<{}>", self.show_all(args)),
        };
        let users = |def| !self.defs.in_library(def);
        let of_user =
            |&ty: &Ty| matches!(self.types.head(self.types.peel(ty)), Head::Adt(def) if users(def));
        let advice = if users(goal.of_trait) || goal.args.iter().any(of_user) {
            ": put the impl in one `#[device] mod` with its type or trait, and `#[device]` above \
             any `#[derive]`"
        } else {
            ""
        };
        ill_typed(format!(
            "a kernel sees no impl of `{name}{args}` for `{ty}`{advice}"
        ))
    }

    /// Whether `setup` succeeds and the goals that it raises could hold. Nothing is changed.
    pub fn probe(&mut self, setup: impl FnOnce(&mut Self) -> Result<bool>) -> Result<bool> {
        let mark = self.types.mark();
        let pending = std::mem::take(&mut self.session.pending);
        let (assumed, hidden) = (self.session.assumptions.len(), self.session.hidden.len());
        self.solver.probing += 1;
        let result = self.deeper(|this| Ok(setup(this)? && this.solve().map(|()| true)?));
        self.solver.probing -= 1;
        self.session.assumptions.truncate(assumed);
        self.session.hidden.truncate(hidden);
        self.session.pending = pending;
        self.types.undo(mark);
        match result {
            Err(problem) if problem.ill_typed => Ok(false),
            other => other,
        }
    }

    pub fn may_hold(&mut self, of_trait: DefId, args: &[Ty]) -> Result<bool> {
        self.probe(|this| {
            this.require(Goal::new(of_trait, args.into()));
            Ok(true)
        })
    }

    fn attempt(&mut self, goal: &Goal) -> Result<Outcome> {
        self.spend()?;
        if goal.depth > 128 {
            let name = &self.defs[goal.of_trait].name;
            return refuse(format!(
                "the impls of `{name}` depend on one another without end"
            ));
        }
        if self.types.head(goal.args[0]).is_unknown() {
            return Ok(Outcome::Waits);
        }
        let outcome = match self.by_assumption(goal)? {
            Some(outcome) => outcome,
            None => match self.built_in(goal)? {
                Some(outcome) => outcome,
                None => self.by_impl(goal)?,
            },
        };
        let opaque = |&ty: &Ty| {
            self.types
                .contains(ty, &mut |_, h| matches!(h, Head::Opaque(_)))
        };
        if outcome == Outcome::Fails && self.solver.probing == 0 && goal.args.iter().any(opaque) {
            self.require_revealed(goal, goal.output);
            return Ok(Outcome::Holds);
        }
        Ok(outcome)
    }

    fn require_revealed(&mut self, goal: &Goal, output: Option<(DefId, Ty)>) {
        let args = goal.args.iter().map(|&ty| self.types.revealed(ty));
        let revealed = Goal::new(goal.of_trait, args.collect_few());
        self.require(Goal { output, ..revealed });
    }

    pub(super) fn give(&mut self, goal: &Goal, value: Ty) -> Result<Outcome> {
        if let Some((_, output)) = goal.output {
            self.equate(output, value)?;
        }
        Ok(Outcome::Holds)
    }

    pub fn equate(&mut self, expected: Ty, found: Ty) -> Result<()> {
        if self.types.unify(expected, found, Opaques::Revealed) {
            return Ok(());
        }
        let callable = |ty| matches!(self.types.head(ty), Head::Function(_) | Head::Closure(_));
        if callable(expected) && callable(found) {
            return refuse(
                "choosing between functions needs a function pointer, which a kernel cannot use: \
                 choose between the calls instead",
            );
        }
        let (expected, found) = (self.show(expected), self.show(found));
        ill_typed(format!("expected `{expected}`, found `{found}`"))
    }

    pub fn could_match(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        let mark = self.types.mark();
        let matches = self.types.unify_all(a, b, Opaques::Distinct);
        self.types.undo(mark);
        matches
    }

    fn by_assumption(&mut self, goal: &Goal) -> Result<Option<Outcome>> {
        let mut matching = Vec::new();
        for index in 0..self.session.assumptions.len() {
            let known = &self.session.assumptions[index];
            if known.of_trait == goal.of_trait && !self.types.head(known.args[0]).is_unknown() {
                let known = known.clone();
                if self.could_match(&known.args, &goal.args) {
                    matching.push(known);
                }
            }
        }
        let Some(first) = matching.first() else {
            return Ok(None);
        };
        if !(matching.iter()).all(|other| self.could_match(&other.args, &first.args)) {
            return Ok(Some(Outcome::Waits));
        }
        self.types
            .unify_all(&first.args, &goal.args, Opaques::Distinct);
        let Some((member, output)) = goal.output else {
            return Ok(Some(Outcome::Holds));
        };
        let stated = matching.iter().map_some(|known| known.output);
        let value = match stated.find(|&(known, ty)| known == member && ty != output) {
            Some((_, value)) => value,
            None => self.opaque_projection(goal, member)?,
        };
        self.give(goal, value).map(Some)
    }

    /// An associated type of an opaque type is opaque too, with the bounds that its trait gives it.
    fn opaque_projection(&mut self, goal: &Goal, member: DefId) -> Result<Ty> {
        let real = self.types.fresh();
        let opaque = self.types.opaque(real);
        self.session.assumptions.push(Goal {
            output: Some((member, opaque)),
            ..goal.clone()
        });
        if self.solver.probing == 0 {
            self.session.revealing.push(Goal {
                output: Some((member, real)),
                ..goal.clone()
            });
        }
        if let DeclKind::Alias(_, bounds) = &self.decl(member)?.kind {
            let env = Env::new(member, goal.args.clone());
            for bound in bounds {
                for implied in self.lower_bound(opaque, bound, &env)? {
                    self.assume(implied)?;
                }
            }
        }
        Ok(opaque)
    }

    /// Finds the real types behind opaque associated types, where nothing is assumed any more.
    pub fn reveal_projections(&mut self) -> Result<()> {
        let assumptions = std::mem::take(&mut self.session.assumptions);
        let pending = std::mem::take(&mut self.session.pending);
        for goal in std::mem::take(&mut self.session.revealing) {
            self.require_revealed(&goal, goal.output);
        }
        let result = self.solve();
        self.session.assumptions = assumptions;
        self.session.revealing = std::mem::replace(&mut self.session.pending, pending);
        result
    }
}
