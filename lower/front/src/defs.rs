//! The table of definitions: the library's, shared by all compilations, and then the user's.

use isowave_syntax::{Converter, Table};
pub use isowave_syntax::{Def, DefId, DefKind, Import};

use crate::api::{ItemId, Link, Location, Program};
use crate::library;
use isowave_ir::lean::*;

/// All that one compilation can see.
pub struct Defs {
    pub user: Table,
    /// For each item of the program, a nameless module that holds it and its links.
    pub roots: Vec<DefId>,
    /// Each item's own definition.
    pub items: Vec<Option<DefId>>,
    /// Each item's [`home`](crate::Item::home).
    pub homes: Vec<Vec<String>>,
    /// The links of each scope by their first word, longest first.
    links: Map<DefId, Map<String, Vec<Link>>>,
}

impl Defs {
    pub fn new(program: &Program, locations: &mut Vec<Location>) -> Self {
        let mut defs = Self {
            user: Table::starting_at(DefId(library::LEN)),
            roots: Vec::new(),
            items: Vec::new(),
            homes: program.items.iter().map_vec(|i| i.home.clone()),
            links: Map::default(),
        };
        for (index, item) in program.items.iter().enumerate() {
            let id = ItemId(index);
            let root = defs.add_root(id);
            let def =
                Converter::for_item(&mut defs.user, locations, id, item, root).item(&item.syntax);
            let top = def.filter(|&def| defs[def].kind == DefKind::Module);
            for link in &item.links {
                let scope = link.scope.iter().try_fold(top.unwrap_or(root), |m, name| {
                    defs.children(m, name)
                        .find(|&child| defs[child].kind == DefKind::Module)
                });
                if let Some(scope) = scope {
                    defs.add_link(scope, link);
                }
            }
            defs.roots.push(root);
            defs.items.push(def);
        }
        defs
    }

    pub fn add_root(&mut self, item: ItemId) -> DefId {
        let root = Def::new(DefKind::Module, String::new(), None, Some(item));
        self.user.add(root)
    }

    pub fn add_link(&mut self, scope: DefId, link: &Link) {
        let first = link.path.first().cloned().unwrap_or_default();
        let alike = self
            .links
            .entry(scope)
            .or_default()
            .entry(first)
            .or_default();
        let at = alike.partition_point(|other| other.path.len() >= link.path.len());
        alike.insert(at, link.clone());
    }

    pub fn links(&self, scope: DefId, first: &str) -> &[Link] {
        let alike = self.links.get(&scope).and_then(|links| links.get(first));
        alike.map_or(&[], Vec::as_slice)
    }

    pub fn in_library(&self, id: DefId) -> bool {
        id.0 < library::LEN
    }

    /// The children of `parent` that are called `name`.
    pub fn children<'a>(&'a self, parent: DefId, name: &'a str) -> impl Iterator<Item = DefId> {
        let def = &self[parent];
        let named = match (def.kind, self.in_library(parent)) {
            (DefKind::TraitImpl, true) => &def.children,
            (DefKind::TraitImpl, false) => self.user.named_in_trait_impls(name),
            (_, true) => library::named(name),
            (_, false) => self.user.named(name),
        };
        let pool = match named.len() < def.children.len() {
            true => named,
            false => &def.children,
        };
        pool.iter().copied().such_that(move |&id| {
            let child = &self[id];
            child.parent == Some(parent) && child.kind != DefKind::TraitImpl && child.name == name
        })
    }

    /// The associated type, or else function or constant, of an impl or trait.
    pub fn member(&self, parent: DefId, name: &str, is_type: bool) -> Option<DefId> {
        self.children(parent, name)
            .find(|&id| (self[id].kind == DefKind::Alias) == is_type)
    }

    /// The impl or trait that `id` is a member of.
    pub fn container(&self, id: DefId) -> Option<DefId> {
        self[id].parent.filter(|&parent| {
            let kind = self[parent].kind;
            matches!(kind, DefKind::Impl | DefKind::TraitImpl | DefKind::Trait)
        })
    }

    /// Something that the compiler needs from the library, such as `Iterator::next`.
    pub fn lang(&self, path: &str) -> DefId {
        path.split("::")
            .try_fold(DefId::LIBRARY, |scope, name| {
                self.children(scope, name).next()
            })
            .unwrap_or_else(|| panic!("the library lacks `{path}`"))
    }

    pub fn is_lang(&self, id: DefId, name: &str) -> bool {
        self[id].parent == Some(DefId::LIBRARY) && self[id].name == name
    }
}

impl std::ops::Index<DefId> for Defs {
    type Output = Def;

    fn index(&self, id: DefId) -> &Def {
        match id.0 < library::LEN {
            true => library::get(id),
            false => self.user.get(id),
        }
    }
}
