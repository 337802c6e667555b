//! The table of definitions: the library's, shared by all compilations, and then the user's.

use std::borrow::Cow;
use std::sync::OnceLock;

use crate::api::{ItemId, Link, Location, Program};
use crate::syntax::{Converter, Decl, Reach};
use crate::{library, worker};
use isowave_ir::lean::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DefId(u32);

impl DefId {
    /// The library's root module.
    pub const LIBRARY: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefKind {
    Module,
    Block,
    Fn,
    Const,
    Struct,
    Enum,
    Alias,
    Trait,
    Impl,
    TraitImpl,
}

/// One leaf of a `use`; a glob has no name.
pub struct Import {
    pub name: Option<String>,
    pub path: Vec<String>,
}

pub struct Def {
    pub kind: DefKind,
    /// A trait impl of our own goes by the name of its trait.
    pub name: Cow<'static, str>,
    pub parent: Option<DefId>,
    pub children: Vec<DefId>,
    pub imports: Vec<Import>,
    pub links: Vec<Link>,
    /// None for our own code: the library and derived impls.
    pub item: Option<ItemId>,
    /// Users may name it. Only the library hides anything.
    pub public: bool,
    /// Of a user's inherent member.
    pub reach: Reach,
    /// Of an impl in the library: the name of its type, if that is plain without parsing.
    pub subject: Option<&'static str>,
    /// Source that has yet to be parsed. That of an impl or trait ends with its opening brace.
    text: Cow<'static, str>,
    decl: OnceLock<Box<Decl>>,
}

impl Def {
    pub fn of_text(
        kind: DefKind,
        name: Cow<'static, str>,
        parent: Option<DefId>,
        text: Cow<'static, str>,
    ) -> Self {
        Self {
            kind,
            name,
            parent,
            children: Vec::new(),
            imports: Vec::new(),
            links: Vec::new(),
            item: None,
            public: true,
            reach: Reach::Everywhere,
            subject: None,
            text,
            decl: OnceLock::new(),
        }
    }

    pub fn of_user(kind: DefKind, name: String, parent: Option<DefId>, item: ItemId) -> Self {
        Self {
            item: Some(item),
            ..Self::of_text(kind, name.into(), parent, "".into())
        }
    }

    pub fn set_decl(&mut self, decl: Decl) {
        self.decl = Box::new(decl).into();
    }

    pub fn decl(&self) -> &Decl {
        self.decl.get_or_init(|| {
            let (kind, text) = (self.kind, self.text.clone());
            if text.is_empty() {
                return Box::default();
            }
            worker::with_tokens(move || {
                Box::new(parse(kind, text.trim()).unwrap_or_else(|error| {
                    Decl::refused(format!("isowave cannot read its own `{text}`: {error}"))
                }))
            })
        })
    }
}

fn parse(kind: DefKind, text: &str) -> syn::Result<Decl> {
    let mut converter = Converter::for_library();
    // Trying each kind of item in turn would take longer than reading most of them.
    Ok(match kind {
        DefKind::Fn => {
            let function = syn::parse_str(&text.replacen("pub ", "", 1))?;
            converter.trait_member(&syn::TraitItem::Fn(function))
        }
        DefKind::Const | DefKind::Alias => {
            converter.trait_member(&syn::parse_str(&text.replacen("pub ", "", 1))?)
        }
        DefKind::Impl | DefKind::TraitImpl if text.ends_with('{') => {
            converter.decl(&syn::Item::Impl(syn::parse_str(&format!("{text}}}"))?))
        }
        _ if text.ends_with('{') => converter.decl(&syn::parse_str(&format!("{text}}}"))?),
        _ => converter.decl(&syn::parse_str(text)?),
    })
}

/// Definitions with consecutive ids.
#[derive(Default)]
pub struct Table {
    first: u32,
    defs: Vec<Def>,
    /// Everything but the members of trait impls, which are found through their trait.
    by_name: Map<Cow<'static, str>, Vec<DefId>>,
}

impl Table {
    pub fn add(&mut self, def: Def) -> DefId {
        let id = DefId(self.first + self.defs.len() as u32);
        let mut listed = true;
        if let Some(parent) = def.parent {
            let parent = self.get_mut(parent);
            parent.children.push(id);
            listed = parent.kind != DefKind::TraitImpl;
        }
        if listed {
            self.by_name.entry(def.name.clone()).or_default().push(id);
        }
        self.defs.push(def);
        id
    }

    pub fn get(&self, id: DefId) -> &Def {
        &self.defs[(id.0 - self.first) as usize]
    }

    pub fn get_mut(&mut self, id: DefId) -> &mut Def {
        &mut self.defs[(id.0 - self.first) as usize]
    }

    pub fn named(&self, name: &str) -> &[DefId] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = (DefId, &Def)> {
        (self.first..).map(DefId).zip(&self.defs)
    }
}

/// All that one compilation can see.
pub struct Defs {
    pub library: &'static Table,
    pub user: Table,
    /// For each item of the program, a nameless module that holds it and its links.
    pub roots: Vec<DefId>,
    /// Each item's own definition.
    pub items: Vec<Option<DefId>>,
    /// Each item's [`home`](crate::Item::home).
    pub homes: Vec<Vec<String>>,
}

impl Defs {
    pub fn new(program: &Program, locations: &mut Vec<Location>) -> Self {
        let library = library::table();
        let mut defs = Self {
            library,
            user: Table {
                first: library.defs.len() as u32,
                ..Table::default()
            },
            roots: Vec::new(),
            items: Vec::new(),
            homes: program.items.iter().map(|i| i.home.clone()).collect_vec(),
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
                    defs.user.get_mut(scope).links.push(link.clone());
                }
            }
            defs.roots.push(root);
            defs.items.push(def);
        }
        defs
    }

    pub fn add_root(&mut self, item: ItemId) -> DefId {
        let root = Def::of_user(DefKind::Module, String::new(), None, item);
        self.user.add(root)
    }

    pub fn in_library(&self, id: DefId) -> bool {
        id.0 < self.user.first
    }

    /// The children of `parent` that are called `name`.
    pub fn children<'a>(&'a self, parent: DefId, name: &'a str) -> impl Iterator<Item = DefId> {
        let def = &self[parent];
        let pool = match def.kind {
            DefKind::TraitImpl => &def.children,
            _ if self.in_library(parent) => self.library.named(name),
            _ => self.user.named(name),
        };
        pool.iter().copied().filter(move |&id| {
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
        match id.0.checked_sub(self.user.first) {
            Some(index) => &self.user.defs[index as usize],
            None => &self.library.defs[id.0 as usize],
        }
    }
}
