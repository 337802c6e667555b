//! Decides where rustc is asked whether an inherent member hides the one that a kernel calls.
//!
//! A type is guarded against the members that the impls beside it give it. Members can also come
//! from an impl elsewhere, or through `Deref`; then only the caller knows both the type and the
//! name, so it probes each pair that it uses. A kernel that relies on any other pair is refused.

use isowave_front::{self as front, ItemId};
use isowave_ir::lean::*;
use proc_macro2::{Ident, TokenStream};
use syn::{Item, ItemImpl};

use crate::host::members::{self, as_type, is_blanket, members, named, trait_name};
use crate::source::paths::Path;
use crate::source::text;

/// What a record says of an item, beyond what the front end needs.
pub struct Notes {
    /// The impls that go wherever the item goes.
    pub impls: Vec<ItemId>,
    /// The members that a type was guarded against where it is defined.
    pub guarded: Vec<String>,
}

pub struct Hiding<'a> {
    pub items: &'a [front::Item],
    pub notes: &'a [Notes],
}

impl Hiding<'_> {
    /// Guards a type against the provided members of traits that are declared in other scopes.
    pub fn guard(&self, ty: ItemId) -> TokenStream {
        members::guard(self.syntax(ty), &self.guarded_late(ty))
    }

    pub fn can_probe(&self, ty: ItemId) -> bool {
        let generics = as_type(self.syntax(ty)).map(|(_, generics)| generics);
        generics.and_then(members::any_arguments).is_some()
    }

    fn syntax(&self, item: ItemId) -> &Item {
        &self.items[item.0].syntax
    }

    pub fn is_guarded(&self, ty: ItemId, member: &str) -> bool {
        self.notes[ty.0].guarded.iter().any(|name| name == member)
            || self
                .guarded_late(ty)
                .iter()
                .any(|name| text(name) == member)
    }

    fn guarded_late(&self, ty: ItemId) -> Vec<Ident> {
        let own = &self.notes[ty.0];
        let mut names = Map::default();
        for (id, block) in self.impls(&own.impls) {
            if let Some(implemented) = trait_name(block)
                && self.subject(id, block) == Some(ty)
            {
                let given = self.given(id, block).into_iter();
                names.extend(given.map(|name| (name, implemented.span())));
            }
        }
        let inherent = self.inherent(ty);
        names
            .sorted()
            .such_that(|&(name, _)| !inherent.contains(name) && !own.guarded.contains(name))
            .map_vec(|(name, span)| Ident::new_raw(name, *span))
    }

    fn impls(&self, among: &[ItemId]) -> impl Iterator<Item = (ItemId, &ItemImpl)> {
        among.iter().map_some(|&id| match self.syntax(id) {
            Item::Impl(block) => Some((id, block)),
            _ => None,
        })
    }

    /// The item that a path in `item` names, through any aliases.
    fn resolve<'s>(&'s self, mut item: ItemId, mut path: &'s syn::Path) -> Option<ItemId> {
        // The bound ends a cycle of aliases.
        for _ in self.items {
            let words = Path::of(path).words();
            let link = self.items[item.0].links.iter().find(|l| l.path == words)?;
            let front::Target::Item { item: found, .. } = link.target else {
                return None;
            };
            let Item::Type(alias) = self.syntax(found) else {
                return Some(found);
            };
            (item, path) = (found, named(&alias.ty)?);
        }
        None
    }

    /// The one type of the user's that an impl is for.
    fn subject(&self, id: ItemId, block: &ItemImpl) -> Option<ItemId> {
        self.resolve(id, named(&block.self_ty).filter(|_| !is_blanket(block))?)
    }

    fn inherent(&self, ty: ItemId) -> Set<String> {
        let blocks = self.impls(&self.notes[ty.0].impls);
        let blocks =
            blocks.such_that(|&(id, b)| b.trait_.is_none() && self.subject(id, b) == Some(ty));
        (blocks
            .flat_each(|(id, _)| members(self.syntax(id)))
            .map(text))
        .collect()
    }

    /// The members of an impl's trait.
    fn given(&self, id: ItemId, block: &ItemImpl) -> Vec<String> {
        let (Some((_, path, _)), Some(name)) = (&block.trait_, trait_name(block)) else {
            return Vec::new();
        };
        let mut given = members(self.syntax(id)).each().map_vec(text);
        match self.resolve(id, path) {
            Some(declared) => given.push_all(members(self.syntax(declared)).each().map(text)),
            None => given.push_all(front::trait_members(&text(name)).map(String::from)),
        }
        given
    }
}
