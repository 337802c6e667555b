//! Finds what the user has written for one type without passing what is for the others.

use super::{Head, Var};
use crate::defs::{DefId, DefKind, Defs};
use crate::resolve::{Namespace, Res};
use crate::syntax::{Decl, DeclKind, Type};
use isowave_ir::lean::*;

/// Impls, or their members, by the struct or enum that the impl names.
#[derive(Default)]
pub struct ByType {
    of_adt: Map<DefId, Vec<DefId>>,
    others: Vec<DefId>,
}

impl ByType {
    pub fn add(&mut self, defs: &Defs, id: DefId) {
        match named_type(defs, defs.container(id).unwrap_or(id)) {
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

fn named_type(defs: &Defs, block: DefId) -> Option<DefId> {
    let Decl {
        generics,
        kind: DeclKind::Impl(_, Type::Path(path)),
    } = defs[block].decl()
    else {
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
