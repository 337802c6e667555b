//! Turns written bounds into goals and assumptions, and finds associated types.

use super::{Env, Goal, List, Ty};
use crate::compiler::{At, Compiler, Result, ill_typed};
use crate::defs::{DefId, DefKind};
use crate::resolve::{Namespace, Res};
use crate::syntax::{DeclKind, Path, Segment, Type};
use isowave_ir::lean::*;

impl Compiler<'_> {
    pub fn resolve_trait(&self, path: &Path, scope: DefId) -> Option<DefId> {
        match self.defs.resolve(scope, path, Namespace::Type)? {
            (Res::Def(def), 0) if self.defs[def].kind == DefKind::Trait => Some(def),
            _ => None,
        }
    }

    /// `subject: path`, leaving out what the path says of associated types.
    pub fn lower_trait(
        &mut self,
        subject: Ty,
        path: &Path,
        env: &Env,
        infer: bool,
    ) -> Result<Goal> {
        let (Some(def), Some(last)) = (self.resolve_trait(path, env.scope), path.segments.last())
        else {
            return self.unknown_path(path).at(path.pos);
        };
        let args = self.arguments(def, &[subject], last, env, infer)?;
        Ok(Goal::new(def, args))
    }

    /// All that `subject: path` says.
    pub fn lower_bound(&mut self, subject: Ty, path: &Path, env: &Env) -> Result<Vec<Goal>> {
        let mut goals = Vec::new();
        self.add_bound(subject, path, env, &mut goals)?;
        Ok(goals)
    }

    /// A trait that we cannot see says nothing that we could use.
    fn add_bound(
        &mut self,
        subject: Ty,
        path: &Path,
        env: &Env,
        goals: &mut Vec<Goal>,
    ) -> Result<()> {
        let (Some(def), Some(last)) = (self.resolve_trait(path, env.scope), path.segments.last())
        else {
            return Ok(());
        };
        let bound = Goal::new(def, self.arguments(def, &[subject], last, env, false)?);
        let first = goals.len();
        if let Some(associated) = &last.associated {
            for (name, ty) in &associated.bindings {
                if let Some((mut goal, member)) = self.declaring(&bound, name, true)? {
                    goal.output = Some((member, self.lower(ty, env)?));
                    goals.push(goal);
                }
            }
            for (name, constraint) in &associated.constraints {
                if let Some(ty) = self.project_named(&bound, name)? {
                    self.add_bound(ty, constraint, env, goals)?;
                }
            }
        }
        if !(goals[first..].iter()).any(|goal| goal.of_trait == def && goal.args == bound.args) {
            goals.push(bound);
        }
        Ok(())
    }

    /// Adds the bounds that `def` itself writes.
    fn add_own_bounds(&mut self, def: DefId, args: &List, goals: &mut Vec<Goal>) -> Result<()> {
        let env = Env::new(def, args.clone());
        for (subject, bound) in &self.decl(def)?.generics.bounds {
            let subject = self.lower(subject, &env)?;
            self.add_bound(subject, bound, &env, goals)?;
        }
        Ok(())
    }

    /// All that must hold for `def` to be used with `args`.
    pub fn bounds_of(&mut self, def: DefId, args: &List) -> Result<Vec<Goal>> {
        let mut goals = Vec::new();
        match self.defs.container(def) {
            Some(container) if self.defs[container].kind == DefKind::Trait => {
                goals.push(Goal::new(container, args[..self.arity(container)].into()))
            }
            Some(container) => self.add_own_bounds(container, args, &mut goals)?,
            None => {}
        }
        self.add_own_bounds(def, args, &mut goals)?;
        Ok(goals)
    }

    pub fn require_bounds(&mut self, def: DefId, args: &List) -> Result<()> {
        for goal in self.bounds_of(def, args)? {
            self.require(goal);
        }
        Ok(())
    }

    /// Takes `goal`, and its supertraits, as given.
    pub fn assume(&mut self, goal: Goal) -> Result<()> {
        let (def, args) = (goal.of_trait, goal.args.clone());
        let same = |known: &Goal| known.of_trait == def && known.args == args;
        let is_new = !self.session.assumptions.iter().any(same);
        self.session.assumptions.push(goal);
        if !is_new {
            return Ok(());
        }
        let env = Env::new(def, args.clone());
        for (subject, bound) in &self.decl(def)?.generics.bounds {
            if is_named(subject, "Self") {
                for implied in self.lower_bound(args[0], bound, &env)? {
                    self.deeper(|this| this.assume(implied))?;
                }
            }
        }
        Ok(())
    }

    /// Whether a trait or one of its supertraits has the member.
    fn offers(&self, def: DefId, name: &str, is_type: bool, seen: &mut Vec<DefId>) -> bool {
        if seen.contains(&def) {
            return false;
        }
        seen.push(def);
        let bounds = &self.defs[def].decl().generics.bounds;
        self.defs.member(def, name, is_type).is_some()
            || bounds.iter().any(|(subject, bound)| {
                let parent = self.resolve_trait(bound, def);
                is_named(subject, "Self")
                    && parent.is_some_and(|parent| self.offers(parent, name, is_type, seen))
            })
    }

    /// The member `name` of `bound`'s trait or of a supertrait, with the bound that declares it.
    pub fn declaring(
        &mut self,
        bound: &Goal,
        name: &str,
        is_type: bool,
    ) -> Result<Option<(Goal, DefId)>> {
        if let Some(member) = self.defs.member(bound.of_trait, name, is_type) {
            return Ok(Some((bound.clone(), member)));
        }
        let env = Env::new(bound.of_trait, bound.args.clone());
        match self.bound_offering(bound.args[0], "Self", name, is_type, &env)? {
            Some(parent) => self.deeper(|this| this.declaring(&parent, name, is_type)),
            None => Ok(None),
        }
    }

    /// Among the bounds written in `env` on the parameter `subject`, one that has the member.
    fn bound_offering(
        &mut self,
        ty: Ty,
        subject: &str,
        name: &str,
        is_type: bool,
        env: &Env,
    ) -> Result<Option<Goal>> {
        let owners = [Some(env.owner), self.defs.container(env.owner)];
        for owner in owners.each().flat() {
            for (bounded, bound) in &self.decl(owner)?.generics.bounds {
                if is_named(bounded, subject)
                    && let Some(def) = self.resolve_trait(bound, owner)
                    && self.offers(def, name, is_type, &mut Vec::new())
                {
                    let env = Env::new(owner, env.args.clone());
                    return self.lower_trait(ty, bound, &env, false).map(Some);
                }
            }
        }
        Ok(None)
    }

    /// The trait that an impl implements, with `Self`.
    pub fn impl_header(&mut self, block: DefId, args: &List) -> Result<Goal> {
        let DeclKind::Impl(Some(of_trait), ty) = &self.decl(block)?.kind else {
            return ill_typed("expected the impl of a trait");
        };
        let env = Env::new(block, args.clone());
        let ty = self.lower(ty, &env)?;
        self.lower_trait(ty, of_trait, &env, false)
    }

    /// `ty::member`, where `subject` is the name that `ty` was written as, if it was just a name.
    pub fn associated_type(
        &mut self,
        ty: Ty,
        subject: Option<&str>,
        member: &Segment,
        env: &Env,
    ) -> Result<Ty> {
        let name = &member.name;
        let container = self.defs.container(env.owner).unwrap_or(env.owner);
        let mut bounds = Vec::new();
        if subject == Some("Self") {
            if let Some(own) = self.defs.member(container, name, true)
                && let DeclKind::Alias(Some(value), _) = &self.decl(own)?.kind
            {
                let args =
                    self.arguments(own, &env.args[..self.arity(container)], member, env, false)?;
                return self.lower(value, &Env::new(own, args));
            }
            match self.defs[container].kind {
                DefKind::Trait => {
                    let args = env.args.get(..self.arity(container)).unwrap_or(&env.args);
                    bounds.push(Goal::new(container, args.into()));
                }
                DefKind::TraitImpl => bounds.push(self.impl_header(container, &env.args)?),
                _ => {}
            }
        }
        if !member.args.is_empty() {
            return crate::compiler::refuse(
                "a kernel cannot use a generic associated type: make the trait generic instead",
            );
        }
        if let Some(subject) = subject {
            bounds.push_some(self.bound_offering(ty, subject, name, true, env)?);
        }
        for bound in bounds {
            if let Some(projected) = self.project_named(&bound, name)? {
                return Ok(projected);
            }
        }
        self.no_such_type(ty, name)
    }

    pub fn no_such_type<T>(&self, ty: Ty, name: &str) -> Result<T> {
        let ty = self.show(ty);
        ill_typed(format!(
            "cannot tell what `{ty}::{name}` is: write `<{ty} as Trait>::{name}`"
        ))
    }

    pub fn project_named(&mut self, bound: &Goal, name: &str) -> Result<Option<Ty>> {
        let Some((mut goal, member)) = self.declaring(bound, name, true)? else {
            return Ok(None);
        };
        let ty = self.types.fresh();
        goal.output = Some((member, ty));
        self.require(goal);
        Ok(Some(ty))
    }

    /// An associated type of one of the library's traits, such as `Iterator::Item`.
    pub fn project(&mut self, of_trait: &str, args: &[Ty], name: &str) -> Result<Ty> {
        let bound = Goal::new(self.defs.lang(of_trait), args.into());
        match self.project_named(&bound, name)? {
            Some(ty) => Ok(ty),
            None => self.no_such_type(args[0], name),
        }
    }
}

fn is_named(ty: &Type, name: &str) -> bool {
    matches!(ty, Type::Path(path) if path.as_name() == Some(name))
}
