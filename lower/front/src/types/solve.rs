//! Decides which impl meets a goal, and so binds associated types and the trait's arguments.
//!
//! rustc has checked that every bound holds, so a failed one matters only where we need its answer.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Env, Head, Int, List, Opaques, Ty, Var};
use crate::compiler::{At, Compiler, Instance, Result, ill_typed, refuse};
use crate::defs::{DefId, DefKind, Defs};
use crate::resolve::{Namespace, Res};
use crate::syntax::{BinOp, DeclKind, Pos, Type};

/// That `args[0]` implements a trait, and perhaps what one of its associated types is.
#[derive(Clone, Debug)]
pub struct Goal {
    pub of_trait: DefId,
    pub args: List,
    pub output: Option<(DefId, Ty)>,
    pos: Pos,
    depth: u32,
    /// The variables that it was waiting for when last tried.
    waiting: Vec<Ty>,
}

impl Goal {
    pub fn new(of_trait: DefId, args: List) -> Self {
        Self {
            of_trait,
            args,
            output: None,
            pos: Pos(None),
            depth: 0,
            waiting: Vec::new(),
        }
    }
}

pub struct Solver {
    /// The user's impls by trait, and then the library's as they are asked for.
    impls: FxHashMap<DefId, Vec<DefId>>,
    all_impls: FxHashMap<DefId, Rc<[DefId]>>,
    /// How many probes are open. Inside one, a goal that fails is a reason to say no.
    pub probing: u32,
    /// That of the goal being worked on, which those that it raises exceed.
    depth: u32,
}

impl Solver {
    pub fn new(defs: &Defs) -> Self {
        let mut impls = FxHashMap::<_, Vec<_>>::default();
        for (id, def) in defs.user.iter().filter(|d| d.1.kind == DefKind::TraitImpl) {
            let of_trait = if def.item.is_none() {
                Some((Res::Def(defs.lang(&def.name)), 0))
            } else if let DeclKind::Impl(Some(path), _) = &def.decl().kind {
                defs.resolve(id, path, Namespace::Type)
            } else {
                None
            };
            if let Some((Res::Def(of_trait), 0)) = of_trait {
                impls.entry(of_trait).or_default().push(id);
            }
        }
        Self {
            impls,
            all_impls: FxHashMap::default(),
            probing: 0,
            depth: 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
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

    fn unmet<T>(&self, goal: &Goal) -> Result<T> {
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
        let revealed = Goal::new(goal.of_trait, args.collect());
        self.require(Goal { output, ..revealed });
    }

    fn give(&mut self, goal: &Goal, value: Ty) -> Result<Outcome> {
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
        let mut stated = matching.iter().filter_map(|known| known.output);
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

    /// The traits that the compiler implements: classes of numbers, calls, arithmetic, markers.
    fn built_in(&mut self, goal: &Goal) -> Result<Option<Outcome>> {
        let def = &self.defs[goal.of_trait];
        if !self.defs.in_library(goal.of_trait) {
            return Ok(None);
        }
        let head = self.types.head(goal.args[0]);
        let signed = |wanted| match head {
            Head::Var(Var::Int) => Outcome::Waits,
            _ => matches!(head, Head::Int(int) if int.signed == wanted).into(),
        };
        let outcome = match &*def.name {
            "Integer" => head.is_integer().into(),
            "Float" => head.is_float().into(),
            "Numeric" => (head.is_integer() || head.is_float()).into(),
            "Scalar" => head.is_scalar().into(),
            "Discrete" => (head.is_scalar() && !head.is_float()).into(),
            "Signed" => signed(true),
            "Unsigned" => signed(false),
            "Plain" => self.is_plain(goal.args[0]).into(),
            "Widens" => match (head, self.types.head(goal.args[1])) {
                (from, to) if [from, to].iter().any(|h| !h.is_scalar() && !h.is_unknown()) => {
                    Outcome::Fails
                }
                (Head::Var(_), _) | (_, Head::Var(_)) => Outcome::Waits,
                (from, to) => (from != to).into(),
            },
            "FnOnce" => return self.callable(goal).map(Some),
            _ if def.children.is_empty() => Outcome::Holds,
            name => return self.arithmetic(goal, name),
        };
        let (Outcome::Holds, Some((member, _))) = (outcome, goal.output) else {
            return Ok(Some(outcome));
        };
        let signed = self.defs[member].name == "Signed";
        let counterpart = match head {
            Head::Int(int) => Int { signed, ..int },
            Head::Float(bits) => Int::new(bits, signed),
            _ => return Ok(Some(Outcome::Waits)),
        };
        let value = self.types.make(Head::Int(counterpart), &[]);
        self.give(goal, value).map(Some)
    }

    /// Whether cloning `ty` is copying it, though it is no type of the user's.
    fn is_plain(&mut self, ty: Ty) -> bool {
        let defs = self.defs;
        match self.types.head(ty) {
            Head::Slice | Head::Str | Head::Opaque(_) | Head::Ref(true) => false,
            Head::Adt(def) if !defs.in_library(def) => false,
            _ => {
                let clones = self.impls_of(defs.lang("Clone"));
                let all_derived = clones.iter().all(|&block| defs[block].item.is_none());
                all_derived || !self.holds_user_type(ty)
            }
        }
    }

    fn holds_user_type(&self, ty: Ty) -> bool {
        match self.types.head(ty) {
            Head::Ref(_) | Head::Opaque(_) => false,
            Head::Adt(def) if !self.defs.in_library(def) => true,
            _ => (self.types.args(ty).iter()).any(|&arg| self.holds_user_type(arg)),
        }
    }

    fn callable(&mut self, goal: &Goal) -> Result<Outcome> {
        let callee = goal.args[0];
        if let Head::Ref(_) = self.types.head(callee) {
            let args = [self.types.inner(callee), goal.args[1]].into();
            self.require(Goal {
                args,
                waiting: Vec::new(),
                ..goal.clone()
            });
            return Ok(Outcome::Holds);
        }
        let Some((params, ret)) = self.signature(callee)? else {
            return Ok(Outcome::Fails);
        };
        let params = self.types.make(Head::Tuple, &params);
        self.equate(goal.args[1], params)?;
        self.give(goal, ret)
    }

    /// The operator that a trait of the library stands for, and whether it assigns.
    pub fn operator(name: &str) -> Option<(BinOp, bool)> {
        let stem = name.strip_suffix("Assign");
        let mut operators = BinOp::ARITHMETIC.into_iter();
        let op = operators.find(|op| op.names().0 == stem.unwrap_or(name))?;
        Some((op, stem.is_some()))
    }

    fn arithmetic(&mut self, goal: &Goal, name: &str) -> Result<Option<Outcome>> {
        let (Some((op, _)), &[left, right]) = (Self::operator(name), &goal.args[..]) else {
            return Ok(None);
        };
        let (left, right) = (self.types.peel(left), self.types.peel(right));
        let heads = [left, right].map(|ty| self.types.head(ty));
        if !heads.iter().all(|h| h.is_scalar() || h.is_unknown()) {
            return Ok(None);
        }
        if heads.iter().any(|head| head.is_unknown()) {
            return Ok(Some(Outcome::Waits));
        }
        if !op.shifts() && !self.types.unify(left, right, Opaques::Distinct) {
            return Ok(Some(Outcome::Fails));
        }
        self.give(goal, left).map(Some)
    }

    pub fn impls_of(&mut self, of_trait: DefId) -> Rc<[DefId]> {
        let defs = self.defs;
        let user = &self.solver.impls;
        let all = self.solver.all_impls.entry(of_trait).or_insert_with(|| {
            let library = defs.library.named(&defs[of_trait].name).iter();
            let library = library
                .filter(|&&id| defs.in_library(of_trait) && defs[id].kind == DefKind::TraitImpl);
            let user = user.get(&of_trait).into_iter().flatten();
            user.chain(library).copied().collect()
        });
        all.clone()
    }

    /// Whether an impl could be for `ty`, going by the outermost part of each.
    pub fn impl_may_fit(&mut self, block: DefId, ty: Ty) -> bool {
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

    fn candidates(&mut self, goal: &Goal) -> Result<Vec<DefId>> {
        let mut blocks = self.impls_of(goal.of_trait).to_vec();
        blocks.retain(|&block| self.impl_may_fit(block, goal.args[0]));
        // Bounds are looked at only to break a tie, or nested types would take exponential time.
        for with_bounds in [false, true] {
            if with_bounds && blocks.len() < 2 {
                break;
            }
            for block in std::mem::take(&mut blocks) {
                let fits = self.probe(|this| match this.apply(block, goal)? {
                    Some(args) if with_bounds => this.require_bounds(block, &args).map(|()| true),
                    args => Ok(args.is_some()),
                })?;
                blocks.extend(fits.then_some(block));
            }
        }
        // Marker traits hold of everything here, so a blanket impl can seem to overlap another.
        if blocks.len() > 1 && !goal.args.iter().any(|&ty| self.types.has_vars(ty)) {
            blocks.retain(|block| self.heads[block].is_some());
        }
        Ok(blocks)
    }

    fn by_impl(&mut self, goal: &Goal) -> Result<Outcome> {
        let block = match self.candidates(goal)?[..] {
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
        let [block] = self.candidates(&goal)?[..] else {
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
