//! Infers patterns, with Rust's default binding modes, and brings their names into scope.

use super::{Expect, Infer};
use crate::compiler::{Result, ill_typed, refuse};
use crate::defs::DefKind;
use crate::resolve::{Namespace, Res};
use crate::syntax::{Expr, ExprKind, Pat, PatKind, Path, Shape};
use crate::tree::{Kind, Local, LocalId, Node, Pattern, PatternKind};
use crate::types::{Head, Ty, Value};
use isowave_ir::lean::*;

/// How plain names bind: by value, or by reference and whether mutably.
type Mode = Option<bool>;

impl<'e> Infer<'_, '_, 'e> {
    pub(super) fn pattern(&mut self, pat: &'e Pat, ty: Ty) -> Result<Pattern> {
        self.subpattern(pat, ty, None, self.names.top())
    }

    /// `first` is where the whole pattern's names start.
    fn subpattern(&mut self, pat: &'e Pat, ty: Ty, mode: Mode, first: usize) -> Result<Pattern> {
        self.placed(pat.pos, |this| {
            let kind = this.pattern_kind(pat, ty, mode, first)?;
            Ok(Pattern { kind, ty })
        })
    }

    fn pattern_kind(
        &mut self,
        pat: &'e Pat,
        ty: Ty,
        mode: Mode,
        first: usize,
    ) -> Result<PatternKind> {
        match &pat.kind {
            PatKind::Wild | PatKind::Rest => return Ok(PatternKind::Wild),
            PatKind::Refused(message) => return refuse(*message),
            PatKind::Name {
                name,
                mutable,
                by_ref,
                sub,
            } if *mutable || *by_ref || sub.is_some() || !self.is_constant(name)? => {
                let borrow = match (*by_ref, *mutable) {
                    (true, mutable) => Some(mutable),
                    (false, true) => None,
                    (false, false) => mode,
                };
                let bound = borrow.map_or(ty, |mutable| self.cx.types.reference(mutable, ty));
                let local = self.bind(name, bound, *mutable && !by_ref, first)?;
                let sub = sub
                    .as_ref()
                    .map(|sub| self.subpattern(sub, ty, mode, first));
                let sub = sub.transpose()?.map(Box::new);
                return Ok(PatternKind::Bind { local, borrow, sub });
            }
            PatKind::Or(cases) => {
                let cases = cases.iter().map(|c| self.subpattern(c, ty, mode, first));
                return Ok(PatternKind::Or(cases.try_collect_vec()?));
            }
            PatKind::Ref(inner) => {
                if !matches!(self.cx.settle(ty)?, Head::Ref(_)) {
                    let referent = self.cx.types.fresh();
                    let reference = self.cx.types.reference(false, referent);
                    self.cx.equate(ty, reference)?;
                    return Ok(PatternKind::Deref(Box::new(
                        self.subpattern(inner, referent, None, first)?,
                    )));
                }
                let inner = self.subpattern(inner, self.cx.types.inner(ty), None, first)?;
                return Ok(PatternKind::Deref(Box::new(inner)));
            }
            _ => {}
        }
        if let Head::Ref(mutable) = self.cx.settle(ty)? {
            let mode = Some(mutable && mode != Some(false));
            let inner = self.subpattern(pat, self.cx.types.inner(ty), mode, first)?;
            return Ok(PatternKind::Deref(Box::new(inner)));
        }
        match &pat.kind {
            PatKind::Name { name, .. } => {
                let value = self.cx.value_path(&Path::plain(name, pat.pos), &self.env)?;
                let (kind, found) = self.value(value)?;
                self.equals(self.node(kind, found), ty)
            }
            PatKind::Value(expr) => {
                let node = self.pattern_value(expr, ty)?;
                self.equals(node, ty)
            }
            PatKind::Range(low, high, closed) => {
                let mut end = |end: &'e Option<Box<Expr>>| {
                    let node = end.as_ref().map(|end| self.pattern_value(end, ty));
                    let node = node.transpose()?.map(|node| self.coerce(node, ty));
                    node.transpose().map(|node| node.map(Box::new))
                };
                Ok(PatternKind::Range(end(low)?, end(high)?, *closed))
            }
            PatKind::Tuple(path, fields) => self.positional(path.as_ref(), fields, ty, mode, first),
            PatKind::Struct(path, fields) => {
                let (adt, variant) = self.cx.struct_path(path, &self.env)?;
                self.cx.equate(ty, adt)?;
                let types = self.cx.field_types(adt, variant)?;
                let mut parts = Vec::new();
                for (name, field) in fields {
                    let Some(index) = self.field_index(adt, variant, name)? else {
                        return self.no_field(adt, name);
                    };
                    parts.push((index, self.subpattern(field, types[index], mode, first)?));
                }
                Ok(PatternKind::Fields(variant, parts))
            }
            PatKind::Slice(elements) => self.elements(elements, ty, mode, first),
            _ => ill_typed("this is no pattern"),
        }
    }

    fn is_constant(&self, name: &str) -> Result<bool> {
        let defs = self.cx.defs;
        if defs[self.env.owner].item.is_none() && !name.starts_with(char::is_uppercase) {
            return Ok(false);
        }
        let is_unit =
            |def, index: usize| Ok(self.cx.adt(def)?.variants[index].shape == Shape::Unit);
        match defs.resolve_names(self.env.scope, &[name], Namespace::Value) {
            Some((Res::Variant(def, index), 0)) => is_unit(def, index),
            Some((Res::Def(def), 0)) if defs[def].kind == DefKind::Struct => is_unit(def, 0),
            Some((Res::Def(def), 0)) => Ok(defs[def].kind == DefKind::Const),
            _ => Ok(false),
        }
    }

    /// Declares a local, or finds the one that an earlier alternative declared.
    fn bind(&mut self, name: &'e str, ty: Ty, mutable: bool, first: usize) -> Result<LocalId> {
        if let Some((at, &Some(local))) = self.names.newest(name)
            && at >= first
        {
            self.cx.equate(self.cx.locals[local.0].ty, ty)?;
            return Ok(local);
        }
        let local = LocalId(self.cx.locals.len());
        self.cx.locals.push(Local {
            ty,
            mutable,
            shared: false,
        });
        self.names.push(name, Some(local));
        Ok(local)
    }

    fn pattern_value(&mut self, expr: &'e Expr, ty: Ty) -> Result<Node> {
        let ExprKind::Path(path) = &expr.kind else {
            return self.expr(expr, Expect::Type(ty));
        };
        let value = self.cx.value_path(path, &self.env)?;
        let (kind, ty) = self.value(value)?;
        Ok(self.node(kind, ty))
    }

    fn equals(&mut self, mut node: Node, ty: Ty) -> Result<PatternKind> {
        while let Head::Ref(_) = self.head(node.ty) {
            let referent = self.cx.types.inner(node.ty);
            if self.head(referent) == Head::Str {
                return refuse("a kernel cannot compare strings: match on an enum or a number");
            }
            node = self.node(Kind::Deref(Box::new(node)), referent);
        }
        if (self.head(node.ty), self.head(ty)) == (Head::Array, Head::Slice) {
            node = self.node(Kind::Unsize(Box::new(node)), ty);
        }
        self.cx.equate(ty, node.ty)?;
        Ok(match node.kind {
            Kind::Aggregate(variant, ..) => PatternKind::Fields(variant, Vec::new()),
            _ => PatternKind::Equals(Box::new(node)),
        })
    }

    fn positional(
        &mut self,
        path: Option<&Path>,
        fields: &'e [Pat],
        ty: Ty,
        mode: Mode,
        first: usize,
    ) -> Result<PatternKind> {
        let rest = fields.iter().position(|f| matches!(f.kind, PatKind::Rest));
        let (whole, variant) = match path {
            Some(path) => match self.cx.value_path(path, &self.env)? {
                Value::Variant(adt, variant) => (adt, variant),
                _ => return ill_typed("expected a tuple struct or variant"),
            },
            None if self.head(ty) == Head::Tuple => (ty, 0),
            None => {
                let types = fields.iter().map_vec(|_| self.cx.types.fresh());
                (self.cx.types.make(Head::Tuple, &types), 0)
            }
        };
        self.cx.equate(ty, whole)?;
        let types = self.cx.field_types(whole, variant)?;
        if fields.len() > types.len() + usize::from(rest.is_some())
            || rest.is_none() && fields.len() < types.len()
        {
            let (ty, count) = (self.cx.show(whole), types.len());
            return ill_typed(format!("this pattern of `{ty}` needs {count} fields"));
        }
        let mut parts = Vec::new();
        for (position, field) in fields.iter().enumerate() {
            let index = match rest {
                Some(rest) if position == rest => continue,
                Some(rest) if position > rest => position + types.len() - fields.len(),
                _ => position,
            };
            parts.push((index, self.subpattern(field, types[index], mode, first)?));
        }
        Ok(PatternKind::Fields(variant, parts))
    }

    fn elements(
        &mut self,
        pats: &'e [Pat],
        ty: Ty,
        mode: Mode,
        first: usize,
    ) -> Result<PatternKind> {
        let rest = pats.iter().position(|pat| match &pat.kind {
            PatKind::Name { sub: Some(sub), .. } => matches!(sub.kind, PatKind::Rest),
            kind => matches!(kind, PatKind::Rest),
        });
        let fixed = pats.len() - usize::from(rest.is_some());
        if rest.is_none() && self.head(ty) != Head::Slice {
            let element = self.cx.types.fresh();
            let array = self.cx.types.array(element, fixed);
            self.cx.equate(ty, array)?;
        }
        self.cx.solve()?;
        let length = self.cx.types.length(ty).map(|length| length as usize);
        let middle = match (self.cx.known(ty)?, length) {
            (Head::Slice, _) => ty,
            (Head::Array, Some(length)) if length >= fixed => {
                self.cx.types.array(self.cx.types.inner(ty), length - fixed)
            }
            _ => return ill_typed(format!("this pattern does not fit `{}`", self.cx.show(ty))),
        };
        let element = self.cx.types.inner(ty);
        let parts = pats.iter().enumerate().map(|(index, pat)| {
            let ty = if rest == Some(index) { middle } else { element };
            self.subpattern(pat, ty, mode, first)
        });
        Ok(PatternKind::Elements(parts.try_collect_vec()?, rest))
    }
}
