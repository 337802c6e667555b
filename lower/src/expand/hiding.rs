//! Decides where rustc is asked whether an inherent member hides the one that a kernel calls.
//!
//! A type is guarded against the members that the impls beside it give it. Members can also come
//! from an impl elsewhere, or through `Deref`; then only the caller knows both the type and the
//! name, so it probes each pair that it might use. A kernel that relies on any other pair is refused.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use isowave_front::{self as front, Choice, ItemId};
use proc_macro2::{Ident, Span, TokenStream};
use syn::visit::{self, Visit};
use syn::{Item, ItemImpl, Visibility};

use crate::host::members::{self, Mentions, as_type, is_blanket, members, named, trait_name};
use crate::source::paths::Path;
use crate::source::{header, text};

/// What a record says of an item, beyond what the front end needs.
pub struct Notes {
    /// Identifies a type in every crate.
    pub number: u64,
    /// The impls that go wherever the item goes.
    pub impls: Vec<ItemId>,
    /// The members that a type was guarded against where it is defined.
    pub guarded: Vec<String>,
    /// As [`reaches_far`] found.
    pub reaches_far: bool,
}

/// Whether an impl can give members to a type that the type's own scope does not know of.
pub fn reaches_far(block: &ItemImpl, scope: &[Item]) -> bool {
    let (Some(implemented), Some(path)) = (trait_name(block), named(&block.self_ty)) else {
        return false;
    };
    let words = Path::of(path).words();
    let is_built_in = front::builtin(&words.iter().map(String::as_str).collect::<Vec<_>>());
    let is_own = (scope.iter().filter_map(as_type)).any(|(name, _)| path.is_ident(name));
    implemented == "Deref" || is_blanket(block) || !is_own && is_built_in.is_none()
}

pub struct Survey<'a> {
    pub items: &'a [front::Item],
    pub notes: &'a [Notes],
}

impl Survey<'_> {
    /// Guards a type against the provided members of traits that are declared in other scopes.
    pub fn guard(&self, ty: ItemId) -> TokenStream {
        members::guard(self.syntax(ty), &self.guarded_late(ty))
    }

    pub fn probes(&self, caller: ItemId) -> TokenStream {
        let probed = self.probed(caller).into_iter();
        let probe = |(ty, name, at): (ItemId, String, _)| {
            members::probe_registered(self.notes[ty.0].number, &name, at)
        };
        probed.map(probe).collect()
    }

    /// The first of a kernel's choices that rustc was not asked to confirm.
    pub fn unconfirmed<'c>(&self, choices: &'c [Choice]) -> Option<&'c Choice> {
        choices.iter().find(|choice| {
            let is_chosen = |(ty, name, _): &(_, _, _)| *ty == choice.ty && *name == choice.member;
            !self.is_guarded(choice.ty, &choice.member)
                && !self.probed(choice.at.item).iter().any(is_chosen)
        })
    }

    fn syntax(&self, item: ItemId) -> &Item {
        &self.items[item.0].syntax
    }

    fn is_guarded(&self, ty: ItemId, member: &str) -> bool {
        self.notes[ty.0].guarded.iter().any(|name| name == member)
            || self
                .guarded_late(ty)
                .iter()
                .any(|name| text(name) == member)
    }

    fn guarded_late(&self, ty: ItemId) -> Vec<Ident> {
        let own = &self.notes[ty.0];
        let mut names = BTreeMap::new();
        for (id, block) in self.impls(&own.impls) {
            if let Some(implemented) = trait_name(block)
                && self.subject(id, block) == Some(ty)
            {
                let given = self.given(id, block).into_iter();
                names.extend(given.map(|name| (name, implemented.span())));
            }
        }
        let inherent = self.inherent(ty);
        names.retain(|name, _| !inherent.contains(name) && !own.guarded.contains(name));
        let names = names.iter().map(|(name, &span)| Ident::new_raw(name, span));
        names.collect()
    }

    /// Each type and member that `caller` might use unguarded, with the place of that name.
    fn probed(&self, caller: ItemId) -> Vec<(ItemId, String, Span)> {
        let reached = self.reached(caller);
        let far = self.impls(&reached);
        let far: Vec<_> = far.filter(|(id, _)| self.notes[id.0].reaches_far).collect();
        if far.is_empty() {
            return Vec::new();
        }
        let Mentions { words, selected } = Mentions::of(self.syntax(caller));
        let mut probed = Vec::new();
        for &ty in &reached {
            let Some((_, generics)) = as_type(self.syntax(ty)) else {
                continue;
            };
            let mut offered = BTreeSet::new();
            for &(id, block) in &far {
                let subject = self.subject(id, block);
                if subject == Some(ty) && trait_name(block).is_some_and(|name| name == "Deref") {
                    offered.extend(selected.keys().cloned());
                } else if subject.is_none_or(|subject| subject == ty) {
                    offered.extend(self.given(id, block));
                }
            }
            let inherent = self.inherent(ty);
            offered.retain(|name| {
                selected.contains_key(name)
                    && !inherent.contains(name)
                    && !self.is_guarded(ty, name)
            });
            if !offered.is_empty()
                && members::any_arguments(generics).is_some()
                && self.may_name(caller, ty, &words, &reached)
            {
                probed.extend(offered.into_iter().map(|name| {
                    let at = selected[&name];
                    (ty, name, at)
                }));
            }
        }
        probed
    }

    /// rustc refuses any mention of a type that is private to another module.
    fn may_name(
        &self,
        caller: ItemId,
        ty: ItemId,
        words: &HashSet<String>,
        reached: &[ItemId],
    ) -> bool {
        let [from, to] = [caller, ty].map(|item| &self.items[item.0].home);
        let is_open = match header(self.syntax(ty)) {
            Some((_, Visibility::Public(_), _)) => true,
            Some((_, Visibility::Restricted(to), _)) if to.path.is_ident("crate") => {
                from.first() == self.items[ty.0].home.first()
            }
            _ => from.starts_with(to),
        };
        let exposes = |&item: &ItemId| {
            let mut exposed = Exposed {
                words,
                inside: false,
                paths: Vec::new(),
            };
            exposed.visit_item(self.syntax(item));
            (exposed.paths.iter()).any(|path| self.resolve(item, path) == Some(ty))
        };
        is_open || self.linked(caller).any(|item| item == ty) || reached.iter().any(exposes)
    }

    fn linked(&self, item: ItemId) -> impl Iterator<Item = ItemId> {
        let links = self.items[item.0].links.iter();
        links.filter_map(|link| match link.target {
            front::Target::Item { item, .. } => Some(item),
            front::Target::Builtin(_) => None,
        })
    }

    /// The items that every program with `root` in it has.
    fn reached(&self, root: ItemId) -> Vec<ItemId> {
        let (mut reached, mut seen, mut next) = (vec![root], HashSet::from([root]), 0);
        while let Some(&item) = reached.get(next) {
            let impls = self.notes[item.0].impls.iter().copied();
            reached.extend(self.linked(item).chain(impls).filter(|&id| seen.insert(id)));
            next += 1;
        }
        reached
    }

    fn impls(&self, among: &[ItemId]) -> impl Iterator<Item = (ItemId, &ItemImpl)> {
        among.iter().filter_map(|&id| match self.syntax(id) {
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

    fn inherent(&self, ty: ItemId) -> HashSet<String> {
        let blocks = self.impls(&self.notes[ty.0].impls);
        let blocks =
            blocks.filter(|&(id, b)| b.trait_.is_none() && self.subject(id, b) == Some(ty));
        (blocks
            .flat_map(|(id, _)| members(self.syntax(id)))
            .map(text))
        .collect()
    }

    /// The members of an impl's trait.
    fn given(&self, id: ItemId, block: &ItemImpl) -> Vec<String> {
        let (Some((_, path, _)), Some(name)) = (&block.trait_, trait_name(block)) else {
            return Vec::new();
        };
        let mut given: Vec<_> = members(self.syntax(id)).into_iter().map(text).collect();
        match self.resolve(id, path) {
            Some(declared) => given.extend(members(self.syntax(declared)).into_iter().map(text)),
            None => given.extend(front::trait_members(&text(name)).map(String::from)),
        }
        given
    }
}

/// The types in the declarations of those functions, constants and fields that `words` name.
struct Exposed<'a> {
    words: &'a HashSet<String>,
    inside: bool,
    paths: Vec<&'a syn::Path>,
}

impl Exposed<'_> {
    fn declaration(&mut self, name: &Ident, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.inside, self.words.contains(&text(name)));
        visit(self);
        self.inside = outer;
    }
}

impl<'a> Visit<'a> for Exposed<'a> {
    fn visit_block(&mut self, _: &'a syn::Block) {}

    fn visit_signature(&mut self, function: &'a syn::Signature) {
        self.declaration(&function.ident, |this| {
            visit::visit_signature(this, function)
        });
    }

    fn visit_item_const(&mut self, constant: &'a syn::ItemConst) {
        self.declaration(&constant.ident, |this| this.visit_type(&constant.ty));
    }

    fn visit_item_type(&mut self, alias: &'a syn::ItemType) {
        self.declaration(&alias.ident, |this| this.visit_type(&alias.ty));
    }

    fn visit_item_struct(&mut self, ty: &'a syn::ItemStruct) {
        self.declaration(&ty.ident, |this| this.visit_fields(&ty.fields));
    }

    fn visit_variant(&mut self, variant: &'a syn::Variant) {
        self.declaration(&variant.ident, |this| this.visit_fields(&variant.fields));
    }

    fn visit_field(&mut self, field: &'a syn::Field) {
        match &field.ident {
            Some(name) => self.declaration(name, |this| this.visit_type(&field.ty)),
            None => self.visit_type(&field.ty),
        }
    }

    fn visit_type_path(&mut self, ty: &'a syn::TypePath) {
        self.paths.extend(self.inside.then_some(&ty.path));
        visit::visit_type_path(self, ty);
    }
}
