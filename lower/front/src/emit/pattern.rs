//! Matches patterns: first a test that changes nothing, and then, if it holds, the bindings.

use isowave_ir::lean::*;
use isowave_ir::{Op, Value};

use super::control::Join;
use super::place::Place;
use super::{Emit, Flow, Values};
use crate::compiler::{Result, refuse};
use crate::syntax::BinOp;
use crate::tree::{Arm, Kind, Node, Pattern, PatternKind};
use crate::types::{Head, Layout, Scalar, Ty};

/// Up to this many arms become nested `if`s, which the optimiser can turn into selects.
pub(super) const MAX_NESTED_ARMS: usize = 8;
const MAX_ALTERNATIVES: usize = 256;

impl Emit<'_, '_> {
    pub(super) fn scrutinee(&mut self, value: &Node, patterns: &[&Pattern]) -> Flow<Place> {
        let borrows = |wanted: &dyn Fn(bool) -> bool| patterns.iter().any(|p| p.borrows(wanted));
        let place = self.place(value, borrows(&|mutable| mutable))?;
        Ok(if matches!(place, Place::Values(_)) && borrows(&|_| true) {
            Place::Memory(self.in_memory(&place, value.ty)?)
        } else if self.head(value.ty).is_scalar() && !borrows(&|_| true) {
            Place::Values(self.read_as(&place, value.ty)?)
        } else {
            place
        })
    }

    pub(super) fn tag(&mut self, place: &Place, layout: &Layout) -> Option<Value> {
        let (int, _) = layout.tag.as_ref()?;
        Some(match place {
            Place::Values(values) => values[0],
            Place::Memory(at) | Place::Slice(at, _) => self.load(*at, Scalar::Int(*int).first()),
        })
    }

    pub(super) fn is_variant(&mut self, place: &Place, layout: &Layout, variant: usize) -> Value {
        let (Some(tag), Some((int, tags))) = (self.tag(place, layout), &layout.tag) else {
            return self.b.bool(true);
        };
        let wanted = self.integer(tags[variant], *int)[0];
        self.op(Op::Eq, &[tag, wanted])
    }

    /// The patterns directly inside `pattern` that `wanted` accepts, each with its place.
    fn parts<'p>(
        &mut self,
        pattern: &'p Pattern,
        place: &Place,
        wanted: fn(&Pattern) -> bool,
    ) -> Result<Vec<(&'p Pattern, Place)>> {
        let mut parts = Vec::new();
        match &pattern.kind {
            PatternKind::Bind { sub: Some(sub), .. } => parts.push((&**sub, place.clone())),
            PatternKind::Deref(inner) => {
                let reference = self.read_as(place, pattern.ty)?;
                parts.push((inner, self.pointee(reference, inner.ty)?));
            }
            PatternKind::Fields(variant, fields) => {
                let layout = self.layout(pattern.ty)?;
                let places = fields
                    .iter()
                    .map(|(i, p)| (p, place.part(&layout, *variant, *i)));
                parts.push_all(places);
            }
            PatternKind::Elements(elements, rest) => {
                for (index, element) in elements.iter().enumerate().such_that(|e| wanted(e.1)) {
                    let at = Position {
                        index,
                        rest: *rest,
                        count: elements.len(),
                    };
                    parts.push((element, self.element_place(place, pattern.ty, at)?));
                }
            }
            _ => {}
        }
        parts.keep(|part| wanted(part.0));
        Ok(parts)
    }

    fn element_place(&mut self, whole: &Place, ty: Ty, at: Position) -> Result<Place> {
        let ty = self.cx.types.concrete(ty);
        let element = self.layout(self.cx.types.inner(ty))?;
        let length = match whole {
            Place::Slice(_, length) => *length,
            _ => self.b.i64(self.cx.types.length(ty).unwrap_or(0)),
        };
        let less = |this: &mut Self, count: usize| {
            let count = this.b.i64(count as u64);
            this.op(Op::Sub, &[length, count])
        };
        let start = match at.rest {
            Some(rest) if at.index > rest => less(self, at.count - at.index),
            _ => self.b.i64(at.index as u64),
        };
        let span = (at.rest == Some(at.index)).then(|| less(self, at.count - 1));
        Ok(match (whole, span) {
            (Place::Slice(first, _), Some(span)) => {
                Place::Slice(self.element(*first, start, element.size), span)
            }
            (Place::Slice(first, _) | Place::Memory(first), _) => {
                Place::Memory(self.element(*first, start, element.size))
            }
            (Place::Values(values), _) => {
                let leaves = |n| self.known(n).unwrap_or(0) as usize * element.leaves.len();
                let count = span.map_or(element.leaves.len(), leaves);
                Place::Values(values[leaves(start)..][..count].into())
            }
        })
    }

    /// Whether the value at `place` matches.
    pub(super) fn test(&mut self, pattern: &Pattern, place: &Place) -> Flow<Value> {
        let mut holds = self.b.bool(true);
        match &pattern.kind {
            PatternKind::Equals(value) => return self.compare_with(BinOp::Eq, place, value),
            PatternKind::Range(low, high, closed) => {
                let below = if *closed { BinOp::Le } else { BinOp::Lt };
                for &(op, end) in &[(BinOp::Ge, low), (below, high)] {
                    if let Some(end) = end {
                        let within = self.compare_with(op, place, end)?;
                        holds = self.op(Op::And, &[holds, within]);
                    }
                }
            }
            PatternKind::Or(cases) => {
                holds = self.b.bool(false);
                for case in cases {
                    let matches = self.test(case, place)?;
                    holds = self.op(Op::Or, &[holds, matches]);
                }
            }
            PatternKind::Fields(variant, _) => {
                let layout = self.layout(pattern.ty)?;
                holds = self.is_variant(place, &layout, *variant);
            }
            PatternKind::Elements(elements, rest) if let Place::Slice(_, length) = place => {
                let fixed = self
                    .b
                    .i64((elements.len() - usize::from(rest.is_some())) as u64);
                holds = self.op(
                    if rest.is_some() { Op::LeU } else { Op::Eq },
                    &[fixed, *length],
                );
            }
            _ => {}
        }
        if !pattern.parts().each().any(may_fail) || matches!(pattern.kind, PatternKind::Or(_)) {
            return Ok(holds);
        }
        // What is inside may be read only once the outside is known to hold it.
        let inside = |this: &mut Self| {
            let mut all = this.b.bool(true);
            for (part, place) in this.parts(pattern, place, may_fail)? {
                let matches = this.test(part, &place)?;
                all = this.op(Op::And, &[all, matches]);
            }
            Ok([all].into())
        };
        Ok(self.choose(holds, Ty::BOOL, inside, |this| {
            Ok([this.b.bool(false)].into())
        })?[0])
    }

    fn compare_with(&mut self, op: BinOp, place: &Place, constant: &Node) -> Flow<Value> {
        let ty = self.ty(constant);
        if op == BinOp::Eq && !self.head(ty).is_scalar() {
            let other = self.place(constant, false)?;
            let args = vec![self.borrow(place, ty)?, self.borrow(&other, ty)?];
            return Ok(self.call_library("PartialEq::eq", &[ty, ty], args)?[0]);
        }
        let (value, constant) = (self.read_as(place, ty)?, self.expr(constant)?);
        self.compare(op, ty, &value, &constant)
    }

    pub(super) fn bind_value(&mut self, pattern: &Pattern, value: Values) -> Flow<()> {
        if let Some(local) = pattern.plain_name() {
            return Ok(self.define(local, value)?);
        }
        let place = Place::of_value(value, &*self.layout(pattern.ty)?);
        self.bind(pattern, &place)
    }

    /// Binds the names of a pattern that is known to match.
    pub(super) fn bind(&mut self, pattern: &Pattern, place: &Place) -> Flow<()> {
        match &pattern.kind {
            _ if !pattern.binds() => return Ok(()),
            PatternKind::Or(cases) => return self.bind_either(pattern, cases, place),
            PatternKind::Bind { local, borrow, .. } => {
                let value = match borrow {
                    Some(_) => self.borrow(place, pattern.ty)?,
                    None => self.read_as(place, pattern.ty)?,
                };
                self.define(*local, value)?;
            }
            _ => {}
        }
        for (part, place) in self.parts(pattern, place, Pattern::binds)? {
            self.bind(part, &place)?;
        }
        Ok(())
    }

    /// Takes the names' values, as a tuple, from the first alternative that matches.
    fn bind_either(&mut self, whole: &Pattern, cases: &[Pattern], place: &Place) -> Flow<()> {
        let mut locals = Vec::new();
        whole.locals(&mut locals);
        let types = locals.iter().map_vec(|l| self.cx.locals[l.0].ty);
        let tuple = self.cx.types.make(Head::Tuple, &types);
        let join = self.open_block(tuple)?;
        for (index, case) in cases.iter().enumerate() {
            self.attempt(&join, case, place, index + 1 == cases.len(), |this, _| {
                let mut parts = Vec::new();
                for (index, &local) in locals.iter().enumerate() {
                    let bound = this.local(local)?;
                    parts.push((index, this.read_as(&bound, types[index])?));
                    this.frame.locals.remove(&local);
                }
                Ok(this.aggregate(&join.layout, 0, parts, None)?)
            })?;
        }
        let values = Place::of_value(self.close(&join)?, &join.layout);
        for (index, &local) in locals.iter().enumerate() {
            let value = self.read_as(&values.part(&join.layout, 0, index), types[index])?;
            self.define(local, value)?;
        }
        Ok(())
    }

    /// If `pattern` matches, or is the last chance, binds it and takes `body` to `join`. The body
    /// may give up through the label that it is given.
    fn attempt(
        &mut self,
        join: &Join,
        pattern: &Pattern,
        place: &Place,
        is_last: bool,
        body: impl FnOnce(&mut Self, isowave_ir::Label) -> Flow<Values>,
    ) -> Flow<()> {
        if !self.b.is_live() {
            return Ok(());
        }
        let next = self.b.begin_block();
        let value = (|| {
            if !is_last {
                let matches = self.test(pattern, place)?;
                self.exit_unless(matches, next);
                self.alive()?;
            }
            self.bind(pattern, place)?;
            body(self, next)
        })();
        self.deliver(join, value)?;
        self.b.end(&[]);
        Ok(())
    }

    pub(super) fn match_arms(&mut self, scrutinee: &Node, arms: &[Arm], ty: Ty) -> Flow<Values> {
        let patterns = arms.iter().map_vec(|arm| &arm.pattern);
        let place = self.scrutinee(scrutinee, &patterns)?;
        match self.look_up(&place, arms, ty)? {
            Some(values) => Ok(values),
            None => self.try_arms(&place, arms, ty),
        }
    }

    /// rustc has checked that some arm matches, so the last is not tested.
    pub(super) fn try_arms(&mut self, place: &Place, arms: &[Arm], ty: Ty) -> Flow<Values> {
        if arms.len() <= MAX_NESTED_ARMS && arms.iter().all(|arm| arm.guard.is_none()) {
            return self.nested_arms(place, arms, ty);
        }
        let join = self.open_block(ty)?;
        for (index, arm) in arms.iter().enumerate() {
            let Some(guard) = &arm.guard else {
                let is_last = index + 1 == arms.len();
                self.attempt(&join, &arm.pattern, place, is_last, |this, _| {
                    this.expr(&arm.body)
                })?;
                continue;
            };
            for pattern in alternatives(&arm.pattern)? {
                self.attempt(&join, &pattern, place, false, |this, next| {
                    this.require(guard, next)?;
                    this.expr(&arm.body)
                })?;
            }
        }
        self.b.exit(isowave_ir::Exit::Unreachable);
        self.close(&join)
    }

    fn nested_arms(&mut self, place: &Place, arms: &[Arm], ty: Ty) -> Flow<Values> {
        let Some((arm, rest)) = arms.split_first() else {
            return Ok(Few::None);
        };
        let matches = match rest {
            [] => self.b.bool(true),
            _ => self.test(&arm.pattern, place)?,
        };
        let then = |this: &mut Self| {
            this.bind(&arm.pattern, place)
                .and_then(|()| this.expr(&arm.body))
        };
        self.choose(matches, ty, then, |this| this.nested_arms(place, rest, ty))
    }
}

/// One element of a slice pattern.
#[derive(Clone, Copy)]
struct Position {
    index: usize,
    rest: Option<usize>,
    count: usize,
}

fn may_fail(pattern: &Pattern) -> bool {
    use PatternKind::{Bind, Deref, Wild};
    pattern.any(&|kind| !matches!(kind, Wild | Bind { .. } | Deref(_)))
}

/// Whether a value might match several of the alternatives in a pattern, or they bind names.
fn has_ways(pattern: &Pattern) -> bool {
    let key = |case: &Pattern| match &case.kind {
        PatternKind::Equals(node) if let Kind::Bits(bits) = node.kind => Some(bits),
        PatternKind::Fields(variant, _) => Some(*variant as u128),
        _ => None,
    };
    let overlap = |cases: &[Pattern]| {
        cases.iter().enumerate().any(|(index, case)| {
            key(case).is_none() || cases[..index].iter().any(|other| key(other) == key(case))
        })
    };
    matches!(&pattern.kind, PatternKind::Or(cases) if pattern.binds() || overlap(cases))
        || pattern.parts().each().any(has_ways)
}

/// A guard is tried once for each way of matching, so each way becomes its own pattern.
fn alternatives(pattern: &Pattern) -> Result<Vec<Pattern>> {
    let mut all = Vec::new();
    match &pattern.kind {
        _ if !has_ways(pattern) => all.push(pattern.clone()),
        PatternKind::Or(cases) => {
            for case in cases {
                all.append(&mut alternatives(case)?);
            }
        }
        _ => {
            all.push(pattern.clone());
            for (index, part) in pattern.parts().each().enumerate() {
                let ways = alternatives(part)?;
                let with = |whole: &Pattern, way: &Pattern| {
                    let mut whole = whole.clone();
                    *whole.parts_mut()[index] = way.clone();
                    whole
                };
                let product = all
                    .iter()
                    .flat_each(|w| ways.iter().map(|way| with(w, way)));
                all = product.take(MAX_ALTERNATIVES + 1).collect_vec();
            }
        }
    }
    if all.len() > MAX_ALTERNATIVES {
        return refuse("this guarded pattern has too many alternatives: split the arm");
    }
    Ok(all)
}
