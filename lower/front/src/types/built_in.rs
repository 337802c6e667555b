//! The traits that the compiler implements: classes of types, calls, arithmetic and markers.

use super::solve::Outcome;
use super::{Goal, Head, Int, Opaques, PRIMITIVES, Ty, Var};
use crate::compiler::{Compiler, Result};
use crate::syntax::{Adt, BinOp};
use isowave_ir::lean::*;

impl Compiler<'_> {
    /// None if impls decide the goal.
    pub(super) fn built_in(&mut self, goal: &Goal) -> Result<Option<Outcome>> {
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
            "Widens" => self.widens(goal),
            "FnOnce" => return self.callable(goal).map(Some),
            // It has no members, like the markers below, but holds only where it is implemented.
            "Listed" => return Ok(None),
            name if def.children.is_empty() => {
                self.solver.presumed += u32::from(!self.surely_has(goal.args[0], name));
                Outcome::Holds
            }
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

    /// Whether `ty` has a marker trait, going by what is built in or derived.
    fn surely_has(&self, ty: Ty, marker: &str) -> bool {
        let parts = || (self.types.args(ty).iter()).all(|&arg| self.surely_has(arg, marker));
        match self.types.head(ty) {
            _ if marker == "Sized" => true,
            Head::Const(..) => true,
            Head::Opaque(_) => matches!(self.types.head(self.types.inner(ty)), Head::Const(..)),
            head if head.is_scalar() => !head.is_float() || !matches!(marker, "Eq" | "Hash"),
            Head::Ref(false) => marker == "Copy",
            Head::Array | Head::Tuple => parts(),
            Head::Adt(def) if self.defs.is_lang(def, "Half") => !matches!(marker, "Eq" | "Hash"),
            Head::Adt(def) => {
                let derives = |adt: &Adt| adt.derives.iter().any(|name| name == marker);
                self.adt(def).is_ok_and(derives) && parts()
            }
            _ => false,
        }
    }

    /// Whether cloning `ty` is copying it, though it is no type of the user's.
    fn is_plain(&mut self, ty: Ty) -> bool {
        let defs = self.defs;
        match self.types.head(ty) {
            Head::Slice | Head::Str | Head::Opaque(_) | Head::Ref(true) => false,
            Head::Adt(def) if !defs.in_library(def) => false,
            _ => !self.solver.has_own_clone || !self.holds_user_type(ty, &mut Vec::new()),
        }
    }

    fn holds_user_type(&self, ty: Ty, seen: &mut Vec<Ty>) -> bool {
        match self.types.head(ty) {
            Head::Ref(_) | Head::Opaque(_) => false,
            Head::Adt(def) if !self.defs.in_library(def) => true,
            _ if seen.contains(&ty) => false,
            _ => {
                seen.push(ty);
                (self.types.args(ty).iter()).any(|&arg| self.holds_user_type(arg, seen))
            }
        }
    }

    fn callable(&mut self, goal: &Goal) -> Result<Outcome> {
        let callee = goal.args[0];
        if let Head::Ref(_) = self.types.head(callee) {
            let args = [self.types.inner(callee), goal.args[1]].into();
            self.require(Goal::new(goal.of_trait, args).with_output(goal.output));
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
        let operators = BinOp::ARITHMETIC.each();
        let op = operators.find(|op| op.names().0 == stem.unwrap_or(name))?;
        Some((op, stem.is_some()))
    }

    fn arithmetic(&mut self, goal: &Goal, name: &str) -> Result<Option<Outcome>> {
        let (Some((op, _)), &[left, right]) = (Self::operator(name), &goal.args[..]) else {
            return Ok(None);
        };
        let (left, right) = (self.types.peel(left), self.types.peel(right));
        let heads = [left, right].map_each(|ty| self.types.head(ty));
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

    /// Follows `core`'s list of `From` impls exactly, since a lone one decides a literal's type.
    fn widens(&mut self, goal: &Goal) -> Outcome {
        let [froms, tos] = [0, 1].map_each(|side| {
            let all = (0..PRIMITIVES.len() as u32).map(Ty);
            let fits = |&ty: &Ty| self.could_match(&[ty], &[goal.args[side]]);
            all.such_that(fits).collect_vec()
        });
        let pairs = froms
            .iter()
            .flat_each(|&from| tos.iter().map(move |&to| [from, to]));
        let pairs =
            pairs.such_that(|&[from, to]| is_lossless(self.types.head(from), self.types.head(to)));
        match pairs.collect_vec()[..] {
            [] => Outcome::Fails,
            [only] => self
                .types
                .unify_all(&only, &goal.args, Opaques::Distinct)
                .into(),
            _ => Outcome::Waits,
        }
    }
}

fn is_lossless(from: Head, to: Head) -> bool {
    match (from, to) {
        (Head::Bool, Head::Int(_) | Head::Float(_)) | (Head::Float(32), Head::Float(64)) => true,
        (Head::Char, Head::Int(to)) => to.bits >= 32 && !to.signed && !to.size,
        (Head::Int(from), Head::Char) => from == Int::new(8, false),
        (Head::Int(from), Head::Float(bits)) => from.bits < bits,
        // A `usize` is promised only 16 bits.
        (Head::Int(from), Head::Int(to)) if !from.size => match (from.signed, to.signed) {
            (true, false) => false,
            (false, true) if to.size => from.bits < 16,
            _ if to.size => from.bits <= 16,
            _ => from.bits < to.bits,
        },
        _ => false,
    }
}
