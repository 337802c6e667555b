//! Finds methods and other associated items, in the order that rustc does.

use super::by_type::{ByType, subject};
use super::{Env, Goal, Head, List, Opaques, Ty};
use crate::compiler::{Compiler, Instance, Result, ill_typed, refuse};
use crate::defs::{DefId, DefKind};
use crate::library;
use crate::resolve::{Namespace, Res};
use crate::syntax::{DeclKind, Path, Pos, Reach, Segment, Shape};
use isowave_ir::lean::*;

/// What a path in an expression or pattern names, if not a local.
pub enum Value {
    /// The function's own type.
    Function(Ty),
    Const(Instance),
    /// A const parameter's value and type.
    Parameter(Ty, Ty),
    /// A struct or enum, and one of its variants.
    Variant(Ty, usize),
}

/// One automatic adjustment of a receiver, and the type that it leads to.
#[derive(Clone, Copy)]
pub enum Step {
    Deref(Ty),
    /// From an array to a slice.
    Unsize(Ty),
    Borrow(bool, Ty),
}

impl Step {
    pub fn ty(self) -> Ty {
        match self {
            Step::Deref(ty) | Step::Unsize(ty) | Step::Borrow(_, ty) => ty,
        }
    }
}

/// A member of an impl or trait that has the name looked for.
#[derive(Clone)]
struct Candidate {
    def: DefId,
    container: DefId,
    is_inherent: bool,
}

/// A candidate that fits, with its container's arguments still to be inferred.
#[derive(Clone, Copy)]
struct Pick {
    def: DefId,
    /// It may be private, or belong to a trait that the user has not imported.
    doubtful: bool,
    /// It is the user's, and has a marker trait for a bound, which may not hold.
    presumed: bool,
}

impl Compiler<'_> {
    /// `ty` once the pending goals have told what they can of it.
    pub fn settle(&mut self, ty: Ty) -> Result<Head> {
        if matches!(self.types.head(ty), Head::Var(_)) {
            self.solve()?;
        }
        Ok(self.types.head(ty))
    }

    /// As [`settle`](Self::settle), where rustc too needs to know the type by now.
    pub fn known(&mut self, ty: Ty) -> Result<Head> {
        match self.settle(ty)? {
            head if head.is_unknown() => match self.session.unmet.take() {
                Some(problem) => Err(problem),
                None => ill_typed("the type of this must be known here: annotate it"),
            },
            head => Ok(head),
        }
    }

    /// The type of `*value`, if there is one.
    pub fn pointee(&mut self, ty: Ty) -> Result<Option<Ty>> {
        match self.settle(ty)? {
            Head::Ref(_) => Ok(Some(self.types.inner(ty))),
            Head::Adt(_) | Head::Opaque(_) if self.may_hold(self.defs.lang("Deref"), &[ty])? => {
                self.project("Deref", &[ty], "Target").map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Takes one more automatic step from `ty`, and says whether there was one to take.
    pub fn step(&mut self, ty: Ty, steps: &mut Vec<Step>) -> Result<Option<Ty>> {
        if steps.len() >= 64 {
            return Ok(None);
        }
        let step = match self.pointee(ty)? {
            Some(target) if self.settle(target)?.is_unknown() => return Ok(None),
            Some(target) => Step::Deref(target),
            None if self.types.head(ty) == Head::Array => {
                Step::Unsize(self.types.make(Head::Slice, &[self.types.inner(ty)]))
            }
            None => return Ok(None),
        };
        steps.push(step);
        Ok(Some(step.ty()))
    }

    /// Those that could be for `ty`, or for what it refers to. The library does not see the user's
    /// members, nor the user the library's private ones.
    fn members_named(&mut self, name: &str, ty: Ty, env: &Env) -> Vec<Candidate> {
        let defs = self.defs;
        let by_user = defs[env.owner].item.is_some();
        let mut user = Vec::new();
        if by_user && let named @ [_, ..] = defs.user.named(name) {
            let members = self.solver.members.entry(name.into()).or_insert_with(|| {
                let mut members = ByType::default();
                for &id in named.iter() {
                    members.add(subject(defs, id), id);
                }
                members
            });
            user = members.suiting(self.types.head(self.types.peel(ty)));
        }
        let all = user.iter().followed_by(library::named(name));
        let candidates = all.map_some(|&def| {
            let container = defs.container(def)?;
            let visible = defs[def].kind != DefKind::Alias && (defs[def].public || !by_user);
            visible.then_some(Candidate {
                def,
                container,
                is_inherent: defs[container].kind == DefKind::Impl,
            })
        });
        candidates.collect_vec()
    }

    /// Relates a candidate to a receiver, or for a path to `Self`. Gives its container's arguments.
    fn relate(
        &mut self,
        def: DefId,
        ty: Ty,
        as_receiver: bool,
        opaques: Opaques,
    ) -> Result<Option<List>> {
        let container = self.defs.container(def).unwrap_or(def);
        let args = self.fresh_args(container);
        let env = Env::new(container, args.clone());
        let own = match &self.decl(def)?.kind {
            DeclKind::Fn(function) if as_receiver && function.has_self => {
                self.lower(&function.params[0].ty, &env)?
            }
            _ if as_receiver => return Ok(None),
            _ => self.self_type(&env)?,
        };
        Ok(self.types.unify(own, ty, opaques).then_some(args))
    }

    fn pick(
        &mut self,
        candidates: &[Candidate],
        ty: Ty,
        as_receiver: bool,
        env: &Env,
    ) -> Result<Option<Pick>> {
        // Inherent members come first, then those of bounds, then those of other traits.
        let mut best: Vec<(u8, &Candidate)> = Vec::new();
        let mut presumed = Vec::new();
        for candidate in candidates {
            let container = candidate.container;
            if best.first().is_some_and(|best| best.0 == 0)
                || candidate.is_inherent
                    && !self.impl_may_fit(container, ty)
                    && !self.impl_may_fit(container, self.types.peel(ty))
            {
                continue;
            }
            let (mut rank, before) = (0, self.solver.presumed);
            let fits = self.probe(|this| {
                let Some(args) = this.relate(candidate.def, ty, as_receiver, Opaques::Distinct)?
                else {
                    return Ok(false);
                };
                if candidate.is_inherent {
                    this.require_bounds(container, &args)?;
                    return Ok(true);
                }
                let subject = this.types.shallow(args[0]);
                let assumed = this.session.assumptions.iter().any(|known| {
                    known.of_trait == container && this.types.shallow(known.args[0]) == subject
                });
                rank = if assumed { 1 } else { 2 };
                this.require(Goal::new(container, args));
                Ok(true)
            })?;
            if fits {
                if self.solver.presumed != before && self.defs[candidate.def].item.is_some() {
                    presumed.push(candidate.def);
                }
                let at = best.partition_point(|other| other.0 <= rank);
                best.insert(at, (rank, candidate));
            }
        }
        let Some(&(rank, first)) = best.first() else {
            return Ok(None);
        };
        if rank < 2 {
            let def = first.def;
            let doubtful = !self.can_use(env.owner, def, self.defs[def].reach);
            let presumed = presumed.contains(&def);
            if doubtful || presumed {
                let others = candidates
                    .iter()
                    .such_that(|other| !other.is_inherent && other.def != def);
                let others = others.cloned().collect_vec();
                if self.pick(&others, ty, as_receiver, env)?.is_some() {
                    let name = &self.defs[def].name;
                    return if doubtful {
                        self.private_or_not(name)
                    } else {
                        self.bounded_or_not(name)
                    };
                }
            }
            return Ok(Some(Pick {
                def,
                doubtful,
                presumed,
            }));
        }
        // rustc accepts the call only if just one of these traits is in scope.
        let certain = best.iter().find(|(_, c)| self.in_scope(c.container, env));
        match (certain, &best[..]) {
            (Some((_, chosen)), _) | (None, [(_, chosen)]) => Ok(Some(Pick {
                def: chosen.def,
                doubtful: certain.is_none(),
                presumed: presumed.contains(&chosen.def),
            })),
            _ => self.ambiguous(first.def),
        }
    }

    /// Whether a trait is known to be in scope. An item shows us only the imports that it names.
    fn in_scope(&self, of_trait: DefId, env: &Env) -> bool {
        let name = [&*self.defs[of_trait].name];
        if self.defs.in_library(of_trait) {
            let in_ops = Self::operator(name[0]).is_some()
                || matches!(
                    name[0],
                    "Neg" | "Not" | "Index" | "IndexMut" | "Deref" | "DerefMut"
                );
            return !in_ops || self.defs[env.owner].item.is_none();
        }
        self.defs.resolve_names(env.scope, &name, Namespace::Type) == Some((Res::Def(of_trait), 0))
    }

    fn ambiguous<T>(&self, def: DefId) -> Result<T> {
        let name = &self.defs[def].name;
        refuse(format!(
            "which `{name}` this is depends on imports that a kernel cannot see: write \
             `Trait::{name}(..)` or `Type::{name}(..)`"
        ))
    }

    fn confirm(
        &mut self,
        def: DefId,
        ty: Ty,
        as_receiver: bool,
        segment: &Segment,
        env: &Env,
    ) -> Result<Instance> {
        let Some(inherited) = self.relate(def, ty, as_receiver, Opaques::Revealed)? else {
            return self.no_member(ty, &segment.name);
        };
        self.instantiate(def, &inherited, segment, env)
    }

    fn instantiate(
        &mut self,
        def: DefId,
        inherited: &[Ty],
        segment: &Segment,
        env: &Env,
    ) -> Result<Instance> {
        let args = self.arguments(def, inherited, segment, env, true)?;
        self.require_bounds(def, &args)?;
        Ok(Instance { def, args })
    }

    /// The method that `receiver.segment(..)` calls, and what must be done to the receiver first.
    pub fn method(
        &mut self,
        receiver: Ty,
        segment: &Segment,
        env: &Env,
    ) -> Result<(Instance, Vec<Step>)> {
        self.known(receiver)?;
        self.solve()?;
        let mut found: Option<(Pick, Vec<Step>)> = None;
        let mut passed = Vec::new();
        let (mut steps, mut next) = (Vec::new(), Some(receiver));
        'search: while let Some(ty) = next {
            let mut candidates = self.members_named(&segment.name, ty, env);
            candidates.keep(|other| found.as_ref().is_none_or(|first| first.0.def != other.def));
            for &borrow in &[None, Some(false), Some(true)] {
                let borrow = borrow.map(|m| Step::Borrow(m, self.types.reference(m, ty)));
                let adjusted = borrow.map_or(ty, Step::ty);
                // A blanket impl is for sized types only, and no method takes a slice by value.
                if self.types.head(adjusted) == Head::Slice {
                    continue;
                }
                let Some(pick) = self.pick(&candidates, adjusted, true, env)? else {
                    passed.push_some(found.is_none().then_some(adjusted));
                    continue;
                };
                match found {
                    Some((first, _)) if !first.doubtful => {
                        return self.bounded_or_not(&segment.name);
                    }
                    Some((first, _)) if self.defs[first.def].reach != Reach::Everywhere => {
                        return self.private_or_not(&segment.name);
                    }
                    Some(_) => return self.ambiguous(pick.def),
                    None => {}
                }
                found = Some((
                    pick,
                    steps.iter().copied().followed_by(borrow).collect_vec(),
                ));
                candidates.keep(|other| other.def != pick.def);
                if !(pick.doubtful || pick.presumed) {
                    break 'search;
                }
            }
            next = self.step(ty, &mut steps)?;
        }
        let Some((pick, steps)) = found else {
            return self.no_member(receiver, &segment.name);
        };
        let adjusted = steps.last().map_or(receiver, |step| step.ty());
        for ty in steps.iter().map(|step| step.ty()).followed_by([receiver]) {
            self.note_choice(pick.def, self.types.peel(ty), env);
        }
        let instance = self.confirm(pick.def, adjusted, true, segment, env)?;
        self.note_lookup(&instance, passed, pick.doubtful, env);
        Ok((instance, steps))
    }

    /// rustc would prefer an inherent member that we lack: one of `std`'s that is not in the
    /// library, or one of the user's that is not device code.
    fn note_choice(&mut self, def: DefId, ty: Ty, env: &Env) {
        let defs = self.defs;
        let matters = match self.types.head(ty) {
            Head::Opaque(_) | Head::Ref(_) => false,
            Head::Adt(adt) if !defs.in_library(adt) => true,
            _ => !defs.in_library(def),
        };
        if !matters || defs[env.owner].item.is_none() {
            return;
        }
        let known = self
            .members_named(&defs[def].name, ty, env)
            .into_iter()
            .any(|other| {
                let fits =
                    |this: &mut Self| match this.relate(other.def, ty, false, Opaques::Distinct)? {
                        Some(args) => this.require_bounds(other.container, &args).map(|()| true),
                        None => Ok(false),
                    };
                other.is_inherent && self.probe(fits).unwrap_or(false)
            });
        if !known {
            self.trait_calls
                .push((ty, def, env.owner, Pos(self.session.pos)));
        }
    }

    fn no_member<T>(&self, ty: Ty, name: &str) -> Result<T> {
        let shown = self.show(ty);
        let allocates = [
            "to_vec",
            "to_string",
            "to_owned",
            "collect",
            "sort",
            "sort_by",
            "concat",
        ];
        let advice = match self.types.head(self.types.peel(ty)) {
            Head::Adt(def) if !self.defs.in_library(def) => {
                "put its impl in one `#[device] mod` with the type, and `#[device]` above any \
                 `#[derive]`"
            }
            _ if allocates.contains(&name) => {
                "it needs a heap, so fill an array or a buffer in a loop instead"
            }
            _ => {
                "docs/library.md lists what there is; write your own as a `#[device] fn`, or if \
                 it belongs to a `#[device]` trait, call it as `Trait::method(value)`"
            }
        };
        refuse(format!("a kernel sees no `{name}` on `{shown}`: {advice}"))
    }

    pub fn value_path(&mut self, path: &Path, env: &Env) -> Result<Value> {
        let Some((last, front)) = path.segments.split_last() else {
            return ill_typed("expected a value");
        };
        if let Some(qualifier) = &path.qualifier
            && let (Some(of_trait), []) = (&qualifier.1, front)
        {
            let ty = self.lower(&qualifier.0, env)?;
            let bound = self.lower_trait(ty, of_trait, env, true)?;
            return self.trait_member(&bound, last, env);
        }
        let first = &path.segments[0].name;
        let param = self.generic_param(env, first).filter(|_| !path.in_library);
        if let (Some((value, Some(ty))), []) = (param, front) {
            return Ok(Value::Parameter(value, self.lower(ty, env)?));
        }
        if path.as_name() == Some("Self") {
            let ty = self.self_type(env)?;
            return self.only_variant(ty);
        }
        if path.qualifier.is_none() && first != "Self" && (param.is_none() || front.is_empty()) {
            match self.defs.resolve(env.scope, path, Namespace::Value) {
                None => return self.unknown_path(path),
                Some((Res::Variant(def, index), 0)) => return self.variant(def, index, path, env),
                Some((Res::Def(def), 0)) if self.defs[def].kind == DefKind::Struct => {
                    return self.variant(def, 0, path, env);
                }
                Some((Res::Def(def), 0)) => {
                    let instance = self.instantiate(def, &[], last, env)?;
                    return Ok(self.value_of(instance));
                }
                Some((Res::Def(def), 1)) if self.defs[def].kind == DefKind::Trait => {
                    let subject = self.types.fresh();
                    let written = front.last().unwrap_or(last);
                    let args = self.arguments(def, &[subject], written, env, true)?;
                    return self.trait_member(&Goal::new(def, args), last, env);
                }
                Some(_) => {}
            }
        }
        let ty = self.lower_path(path, front.len(), env, true)?;
        if let Some(index) = self.variant_named(ty, &last.name)? {
            return Ok(Value::Variant(ty, index));
        }
        let candidates = self.members_named(&last.name, ty, env);
        let Some(pick) = self.pick(&candidates, ty, false, env)? else {
            return self.no_member(ty, &last.name);
        };
        self.note_choice(pick.def, ty, env);
        let instance = self.confirm(pick.def, ty, false, last, env)?;
        self.note_lookup(&instance, Vec::new(), pick.doubtful, env);
        Ok(self.value_of(instance))
    }

    /// The struct or variant that is named before braces.
    pub fn struct_path(&mut self, path: &Path, env: &Env) -> Result<(Ty, usize)> {
        let count = path.segments.len();
        let found = self.defs.resolve(env.scope, path, Namespace::Type);
        let value = match found.filter(|_| path.qualifier.is_none()) {
            Some((Res::Variant(def, index), 0)) => self.variant(def, index, path, env)?,
            _ => {
                if count > 1 && found.is_none_or(|(_, left)| left > 0) {
                    let ty = self.lower_path(path, count - 1, env, true)?;
                    if let Some(index) = self.variant_named(ty, &path.segments[count - 1].name)? {
                        return Ok((ty, index));
                    }
                }
                let ty = self.lower_path(path, count, env, true)?;
                self.only_variant(ty)?
            }
        };
        match value {
            Value::Variant(ty, index) => Ok((ty, index)),
            _ => ill_typed("expected a struct or a variant"),
        }
    }

    fn only_variant(&mut self, ty: Ty) -> Result<Value> {
        match self.known(ty)? {
            Head::Adt(def) if !self.adt(def)?.is_enum => Ok(Value::Variant(ty, 0)),
            _ => ill_typed(format!("`{}` is not a struct", self.show(ty))),
        }
    }

    fn variant_named(&mut self, ty: Ty, name: &str) -> Result<Option<usize>> {
        let Head::Adt(def) = self.settle(ty)? else {
            return Ok(None);
        };
        Ok(self.adt(def)?.variant_named(name))
    }

    fn variant(&mut self, def: DefId, index: usize, path: &Path, env: &Env) -> Result<Value> {
        let written = path.segments.iter().rev().take(2);
        let written = written.find(|segment| !segment.args.is_empty());
        let args = self.arguments(def, &[], written.unwrap_or(&Segment::default()), env, true)?;
        self.require_bounds(def, &args)?;
        Ok(Value::Variant(
            self.types.make(Head::Adt(def), &args),
            index,
        ))
    }

    pub fn variant_shape(&self, ty: Ty, index: usize) -> Result<(DefId, Shape)> {
        match self.types.head(ty) {
            Head::Adt(def) => Ok((def, self.adt(def)?.variants[index].shape)),
            _ => ill_typed("expected a struct or a variant"),
        }
    }

    fn trait_member(&mut self, bound: &Goal, segment: &Segment, env: &Env) -> Result<Value> {
        let Some((bound, def)) = self.declaring(bound, &segment.name, false)? else {
            return self.no_member(bound.args[0], &segment.name);
        };
        let instance = self.instantiate(def, &bound.args, segment, env)?;
        Ok(self.value_of(instance))
    }

    fn value_of(&mut self, instance: Instance) -> Value {
        match self.defs[instance.def].kind {
            DefKind::Fn => Value::Function(
                self.types
                    .make(Head::Function(instance.def), &instance.args),
            ),
            _ => Value::Const(instance),
        }
    }
}
