//! Finds what the user has written for one type without passing what is for the others.

use super::{Head, Var};
use crate::defs::{DefId, DefKind, Defs};
use crate::resolve::{Namespace, Res};
use crate::syntax::{DeclKind, Type};
use isowave_ir::lean::*;

/// Impls, or their members, by the struct or enum that the impl names in some place.
#[derive(Default)]
pub struct ByType {
    of_adt: Map<DefId, Vec<DefId>>,
    others: Vec<DefId>,
}

impl ByType {
    pub fn add(&mut self, adt: Option<DefId>, id: DefId) {
        match adt {
            Some(adt) => self.of_adt.entry(adt).or_default().push(id),
            None => self.others.push(id),
        }
    }

    /// All that could be for a type with this head, in the order of their definitions.
    pub fn suiting(&self, head: Head) -> Vec<DefId> {
        let mut ids = self.others.clone();
        match head {
            Head::Adt(def) => ids.extend_from_slice(self.of_adt.get(&def).map_or(&[], |own| own)),
            Head::Var(Var::Any) => self
                .of_adt
                .values()
                .for_each(|own| ids.extend_from_slice(own)),
            _ => {}
        }
        ids.arrange_by_key(|id| id.0);
        ids
    }
}

/// The struct or enum that an impl is for, or the impl of a member.
pub fn subject(defs: &Defs, id: DefId) -> Option<DefId> {
    let block = defs.container(id).unwrap_or(id);
    match &defs[block].decl().kind {
        DeclKind::Impl(_, ty) => named_type(defs, block, ty),
        _ => None,
    }
}

/// The one that an impl gives its trait as the first argument.
pub fn argument(defs: &Defs, block: DefId) -> Option<DefId> {
    match &defs[block].decl().kind {
        DeclKind::Impl(Some(path), _) => {
            named_type(defs, block, path.segments.last()?.args.first()?)
        }
        _ => None,
    }
}

fn named_type(defs: &Defs, block: DefId, ty: &Type) -> Option<DefId> {
    let (Type::Path(path), generics) = (ty, &defs[block].decl().generics) else {
        return None;
    };
    let first = &path.segments.first()?.name;
    if path.qualifier.is_some() || generics.params.iter().any(|param| param.name == *first) {
        return None;
    }
    match defs.resolve(block, path, Namespace::Type)? {
        (Res::Def(def), 0) if matches!(defs[def].kind, DefKind::Struct | DefKind::Enum) => {
            Some(def)
        }
        _ => None,
    }
}
