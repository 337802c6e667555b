//! Chooses among the impls of a trait.

use super::by_type::{ByType, argument};
use super::solve::Outcome;
use super::{Env, Goal, Head, List, Opaques, Ty, Var};
use crate::compiler::{Compiler, Instance, Result, ill_typed};
use crate::defs::{DefId, DefKind};
use crate::library;
use crate::syntax::{DeclKind, Type};
use isowave_ir::lean::*;

impl Compiler<'_> {
    /// Whether an impl could be for `ty`, going by the outermost part of each.
    pub fn impl_may_fit(&mut self, block: DefId, ty: Ty) -> bool {
        if self.is_plainly_for_another(block, ty) {
            return false;
        }
        let head = match self.heads.get(&block) {
            Some(&head) => head,
            None => {
                let head = self.impl_head(block);
                self.heads.insert(block, head);
                head
            }
        };
        match (head, self.types.head(ty)) {
            (None, _) | (_, Head::Var(Var::Any)) => true,
            (Some(head), Head::Var(_)) => head.is_scalar(),
            (Some(head), other) => head == other,
        }
    }

    /// Rules out most of the library's impls by the name of their type, which saves loading them.
    fn is_plainly_for_another(&self, block: DefId, ty: Ty) -> bool {
        let Some(name) = self.defs[block].subject else {
            return false;
        };
        match self.types.head(ty) {
            Head::Var(Var::Any) => false,
            Head::Adt(def) => self.defs[def].name != name,
            // Only primitives have small initials.
            _ if name.starts_with(|c: char| c.is_ascii_uppercase()) => true,
            Head::Var(_) => false,
            head => Ty::named(name).is_some_and(|own| self.types.head(own) != head),
        }
    }

    /// None for a blanket impl. One for a type that we cannot see is taken to be for `!`.
    fn impl_head(&mut self, block: DefId) -> Option<Head> {
        let DeclKind::Impl(_, ty) = &self.defs[block].decl().kind else {
            return Some(Head::Never);
        };
        if let Type::Array(..) = ty {
            return Some(Head::Array);
        }
        let lowered = self.isolated(|this| {
            let env = Env::new(block, this.fresh_args(block));
            this.lower(ty, &env)
        });
        let head = lowered.map_or(Head::Never, |ty| self.types.head(ty));
        (!head.is_unknown()).then_some(head)
    }

    /// Applies an impl to a goal, and gives the impl's arguments if its header fits.
    fn apply(&mut self, block: DefId, goal: &Goal) -> Result<Option<List>> {
        let args = self.fresh_args(block);
        let header = self.impl_header(block, &args)?;
        let fits = self
            .types
            .unify_all(&header.args, &goal.args, Opaques::Distinct);
        Ok(fits.then_some(args))
    }

    /// The impls of a trait that [may fit](Self::impl_may_fit) `ty`.
    fn impls_for(&mut self, of_trait: DefId, ty: Ty) -> Few<DefId> {
        let key = (of_trait, self.types.head(ty));
        if let Some(blocks) = self.solver.by_head.get(&key) {
            return blocks.clone();
        }
        let defs = self.defs;
        let user = self.solver.impls.get(&of_trait);
        let mut all = user.map_or(Vec::new(), |user| user.suiting(key.1));
        if defs.in_library(of_trait) {
            all.extend_from_slice(library::named(&defs[of_trait].name));
        }
        let fits = |&id: &DefId| defs[id].kind == DefKind::TraitImpl && self.impl_may_fit(id, ty);
        let blocks = all.each().such_that(fits).collect_few();
        self.solver.by_head.insert(key, blocks.clone());
        blocks
    }

    /// Those for the goal's type, less the ones whose trait has another struct or enum as its argument.
    fn impls_near(&mut self, goal: &Goal) -> Few<DefId> {
        let key = (goal.of_trait, self.types.head(goal.args[0]));
        let Some(head @ Head::Adt(_)) = goal.args.get(1).map(|&ty| self.types.head(ty)) else {
            return self.impls_for(goal.of_trait, goal.args[0]);
        };
        if !self.solver.by_argument.contains_key(&key) {
            let mut sorted = ByType::default();
            for &block in &self.impls_for(goal.of_trait, goal.args[0]) {
                sorted.add(argument(self.defs, block), block);
            }
            self.solver.by_argument.insert(key, sorted);
        }
        self.solver.by_argument[&key].suiting(head).into()
    }

    /// Those of `blocks` that apply to the goal, or enough of them to show that it must wait.
    fn candidates(&mut self, goal: &Goal, mut blocks: Few<DefId>) -> Result<Few<DefId>> {
        // Bounds are looked at only to break a tie, or nested types would take exponential time.
        for &with_bounds in &[false, true] {
            if with_bounds && blocks.len() < 2 {
                break;
            }
            let mut certain = 0;
            for &block in &std::mem::take(&mut blocks) {
                let fits = self.probe(|this| match this.apply(block, goal)? {
                    Some(args) if with_bounds => this.require_bounds(block, &args).map(|()| true),
                    args => Ok(args.is_some()),
                })?;
                blocks.push_all(fits.then_some(block));
                // An impl without parameters has no bounds that could rule it out.
                certain += usize::from(fits && self.arity(block) == 0);
                if certain == 2 {
                    return Ok(blocks);
                }
            }
        }
        // Marker traits hold of everything here, so a blanket impl can seem to overlap another.
        if blocks.len() > 1 && !goal.args.iter().any(|&ty| self.types.has_vars(ty)) {
            blocks.retain(&mut |block| self.heads[&block].is_some());
        }
        Ok(blocks)
    }

    pub(super) fn by_impl(&mut self, goal: &Goal) -> Result<Outcome> {
        let blocks = match self.impls_near(goal) {
            // Applying it tells whether it fits, and the library's headers raise no goals.
            only if only.len() == 1 && self.defs.in_library(only[0]) => only,
            others => self.candidates(goal, others)?,
        };
        let block = match blocks[..] {
            [] => return Ok(Outcome::Fails),
            [only] => only,
            _ => return Ok(Outcome::Waits),
        };
        let Some(args) = self.apply(block, goal)? else {
            return Ok(Outcome::Fails);
        };
        self.require_bounds(block, &args)?;
        let Some((member, _)) = goal.output else {
            return Ok(Outcome::Holds);
        };
        let given = self.defs.member(block, &self.defs[member].name, true);
        let Some((own, DeclKind::Alias(Some(value), _))) =
            given.map(|own| (own, &self.defs[own].decl().kind))
        else {
            return Ok(Outcome::Fails);
        };
        let value = self.lower(value, &Env::new(own, args))?;
        self.give(goal, value)
    }

    /// The body that a use with concrete arguments runs. None if it is a built-in operator.
    pub fn select(&mut self, used: &Instance) -> Result<Option<Instance>> {
        let container = self.defs.container(used.def);
        let Some(of_trait) = container.filter(|&c| self.defs[c].kind == DefKind::Trait) else {
            return Ok(Some(used.clone()));
        };
        if let Some(known) = self.callees.get(used) {
            return Ok(known.clone());
        }
        let chosen = self.isolated(|this| this.select_member(of_trait, used))?;
        self.callees.insert(used.clone(), chosen.clone());
        Ok(chosen)
    }

    fn select_member(&mut self, of_trait: DefId, used: &Instance) -> Result<Option<Instance>> {
        let (for_trait, own) = used.args.split_at(self.arity(of_trait));
        let goal = Goal::new(of_trait, for_trait.into());
        if self.built_in(&goal)? == Some(Outcome::Holds) {
            return Ok(None);
        }
        let blocks = self.impls_near(&goal);
        let [block] = self.candidates(&goal, blocks)?[..] else {
            return self.unmet(&goal);
        };
        let Some(def) = self.defs.member(block, &self.defs[used.def].name, false) else {
            return Ok(Some(used.clone()));
        };
        let Some(args) = self.apply(block, &goal)? else {
            return self.unmet(&goal);
        };
        self.require_bounds(block, &args)?;
        self.solve()?;
        if let Some(problem) = self.session.unmet.take() {
            return if self.heads[&block].is_some() {
                Err(problem)
            } else {
                self.unmet(&goal)
            };
        }
        let args = self.types.concrete_list(&[&args, own].concat());
        if args.len() != self.arity(def) {
            let name = &self.defs[def].name;
            return ill_typed(format!(
                "`{name}` has other parameters than its trait gives it"
            ));
        }
        Ok(Some(Instance { def, args }))
    }
}
