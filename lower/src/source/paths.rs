//! Paths that lead out of an item, and what their spelling says about them.

use isowave_front::{Builtin, BuiltinKind, ROOTS, builtin};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::UseTree;

use super::{is_capitalised, text};
use isowave_front::Separated;
use isowave_ir::lean::*;

/// A path without generic arguments.
#[derive(Clone, Default)]
pub struct Path {
    /// It starts with `::`.
    pub global: bool,
    pub segments: Vec<Ident>,
}

impl Path {
    pub fn of(path: &syn::Path) -> Self {
        Self {
            global: path.leading_colon.is_some(),
            segments: path.segments.iter().map_vec(|s| s.ident.clone()),
        }
    }

    pub fn words(&self) -> Vec<String> {
        self.segments.iter().map_vec(text)
    }

    /// The words of a path into another crate, without the detour through our prelude.
    pub fn real_words(&self) -> Vec<String> {
        let mut words = self.words();
        if words.len() > 2 && words[..2] == ["isowave", "prelude"] {
            words.remove(1);
        }
        words
    }

    pub fn prefix(&self, len: usize) -> Self {
        Self {
            global: self.global,
            segments: self.segments[..len].to_vec(),
        }
    }

    pub fn join(&self, rest: &[Ident]) -> Self {
        let mut joined = self.clone();
        joined.segments.push_all(rest.iter().cloned());
        joined
    }

    /// How many segments name the item: `Vec3::new` is cut at its type.
    pub fn item_len(&self) -> usize {
        let words = self.words();
        let capitalised = words.iter().position(|word| is_capitalised(word));
        capitalised.map_or(words.len(), |index| index + 1)
    }

    /// It starts at `core`, `std`, `isowave` or another crate whose items are built in.
    pub fn is_rooted(&self) -> bool {
        (self.segments.first()).is_some_and(|first| ROOTS.contains(&&*text(first)))
    }
}

impl ToTokens for Path {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let root = self.global.then(|| quote!(::));
        let segments = &self.segments;
        tokens.extend(quote!(#root #(#segments)::*));
    }
}

/// Where a path stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// In an expression or pattern.
    Value,
    Type,
    /// In a bound, or after `impl` or `as`.
    Trait,
}

/// A path that names nothing inside its item.
#[derive(Clone)]
pub struct FreePath {
    pub path: Path,
    pub role: Role,
    /// It is a standard heap type, which has no carrier. The front end refuses it if it is reached.
    pub heap: bool,
}

impl FreePath {
    /// After `use std::f32;`, `f32` still names the type.
    pub fn is_primitive(&self) -> bool {
        self.builtin()
            .is_some_and(|found| found.real[0].starts_with("core::primitive"))
    }

    /// What the path means if it is known by its spelling.
    pub fn builtin(&self) -> Option<Builtin> {
        let words = self.path.words();
        let found = builtin(&words.iter().map_vec(String::as_str))?;
        if found.kind != BuiltinKind::Trait || found.len > 1 || self.role == Role::Trait {
            return Some(found);
        }
        // `Add` as a type or value is the user's own, as in `reduce::<Add>` or `Add::ZERO`.
        // `Add::add` is not, nor is any member of a trait in the standard prelude.
        let (name, member) = (&words[0], words.get(1)?);
        let imported = found.real[0].starts_with("core::ops")
            || matches!(name.as_str(), "Sum" | "Product" | "Display");
        (!imported || member.replace('_', "") == name.to_lowercase()).then_some(found)
    }
}

/// One leaf of a `use` tree.
#[derive(Clone)]
pub struct Import {
    /// `None` for a glob.
    pub name: Option<Ident>,
    pub path: Path,
}

pub fn imports(item: &syn::ItemUse) -> Vec<Import> {
    fn walk(tree: &UseTree, parent: &Path, found: &mut Vec<Import>) {
        let child = |ident: &Ident| match parent.segments.is_empty() || ident != "self" {
            true => parent.join(std::slice::from_ref(ident)),
            false => parent.clone(),
        };
        let (name, path) = match tree {
            UseTree::Path(path) => return walk(&path.tree, &child(&path.ident), found),
            UseTree::Group(group) => {
                for tree in group.items.values() {
                    walk(tree, parent, found);
                }
                return;
            }
            UseTree::Name(name) => {
                let path = child(&name.ident);
                (path.segments.last().cloned(), path)
            }
            UseTree::Rename(rename) => (Some(rename.rename.clone()), child(&rename.ident)),
            UseTree::Glob(_) => (None, parent.clone()),
        };
        if !path.segments.is_empty() {
            found.push(Import { name, path });
        }
    }
    let root = Path {
        global: item.leading_colon.is_some(),
        segments: Vec::new(),
    };
    let mut found = Vec::new();
    walk(&item.tree, &root, &mut found);
    found
}

/// The kernel and the generic arguments in one entry of `instantiate!`.
pub fn split_instance(
    written: &syn::Path,
) -> syn::Result<(Path, syn::AngleBracketedGenericArguments)> {
    match written.segments.last().map(|last| &last.arguments) {
        Some(syn::PathArguments::AngleBracketed(arguments)) => {
            Ok((Path::of(written), arguments.clone()))
        }
        _ => Err(syn::Error::new_spanned(
            written,
            "give the kernel's generic arguments, as in `instantiate!(reduce<f32>)`",
        )),
    }
}
