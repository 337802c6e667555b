//! Definitions, and tables of them.

use std::borrow::Cow;

use crate::stored::Stored;
use crate::{Decl, DeclKind, Generics, ItemId, Lazy, Reach};
use isowave_ir::lean::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DefId(pub u32);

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

/// One leaf of a `use`.
pub struct Import {
    pub is_glob: bool,
    pub path: Vec<String>,
}

impl Import {
    /// The name that globs go by.
    pub const GLOB: &str = "*";
}

pub struct Def {
    pub kind: DefKind,
    /// A trait impl of our own goes by the name of its trait.
    pub name: Cow<'static, str>,
    pub parent: Option<DefId>,
    pub children: Vec<DefId>,
    /// By the name that they bring in.
    pub imports: Option<Box<Map<String, Vec<Import>>>>,
    /// None for our own code: the library and derived impls.
    pub item: Option<ItemId>,
    /// Users may name it. Only the library hides anything.
    pub public: bool,
    /// Of a user's inherent member.
    pub reach: Reach,
    /// Of an impl in the library: the name of its type, if that is a primitive, struct or enum.
    pub subject: Option<&'static str>,
    decl: Option<Lazy<Decl>>,
}

impl Def {
    pub fn new(kind: DefKind, name: String, parent: Option<DefId>, item: Option<ItemId>) -> Self {
        Self {
            kind,
            name: name.into(),
            parent,
            children: Vec::new(),
            imports: None,
            item,
            public: true,
            reach: Reach::Everywhere,
            subject: None,
            decl: None,
        }
    }

    pub fn with_decl(mut self, decl: Decl) -> Self {
        self.set_decl(decl);
        self
    }

    pub fn set_decl(&mut self, decl: Decl) {
        self.decl = Some(decl.into());
    }

    pub fn decl(&self) -> &Decl {
        static SCOPE: Decl = Decl {
            generics: Generics {
                params: Vec::new(),
                bounds: Vec::new(),
            },
            kind: DeclKind::Scope,
        };
        self.decl.as_deref().unwrap_or(&SCOPE)
    }

    /// Writes one of the library's definitions.
    pub fn store(&self, bytes: &mut Vec<u8>) {
        (self.kind, self.name.clone(), self.parent).store(bytes);
        (self.children.clone(), self.public, self.subject).store(bytes);
        self.decl.store(bytes);
    }

    pub fn load(mut bytes: &'static [u8]) -> Self {
        let (kind, name, parent) = Stored::load(&mut bytes);
        let (children, public, subject) = Stored::load(&mut bytes);
        Self {
            name,
            children,
            public,
            subject,
            decl: Stored::load(&mut bytes),
            ..Self::new(kind, String::new(), parent, None)
        }
    }
}

/// Where the search for a name starts, in the library's table of [`NAME_SLOTS`] lists.
pub fn name_slot(name: &str) -> usize {
    let mut hash = 0u32;
    for &byte in name.as_bytes() {
        hash = hash.wrapping_mul(131).wrapping_add(byte.into());
    }
    hash as usize % NAME_SLOTS
}

/// A prime, and more than twice the names that the library has.
pub const NAME_SLOTS: usize = 2039;

/// Definitions with consecutive ids.
pub struct Table {
    first: u32,
    defs: Vec<Def>,
    /// Everything but the members of trait impls, which are found through their trait.
    by_name: Map<Cow<'static, str>, Vec<DefId>>,
    in_trait_impls: Map<Cow<'static, str>, Vec<DefId>>,
}

impl Table {
    pub fn starting_at(first: DefId) -> Self {
        Self {
            first: first.0,
            defs: Vec::new(),
            by_name: Map::default(),
            in_trait_impls: Map::default(),
        }
    }

    pub fn add(&mut self, def: Def) -> DefId {
        let id = DefId(self.first + self.defs.len() as u32);
        let mut listed = true;
        if let Some(parent) = def.parent {
            let parent = self.get_mut(parent);
            parent.children.push(id);
            listed = parent.kind != DefKind::TraitImpl;
        }
        let list = match listed {
            true => &mut self.by_name,
            false => &mut self.in_trait_impls,
        };
        list.entry(def.name.clone()).or_default().push(id);
        self.defs.push(def);
        id
    }

    #[inline(always)]
    pub fn get(&self, id: DefId) -> &Def {
        &self.defs.as_slice()[(id.0 - self.first) as usize]
    }

    pub fn get_mut(&mut self, id: DefId) -> &mut Def {
        &mut self.defs[(id.0 - self.first) as usize]
    }

    pub fn named(&self, name: &str) -> &[DefId] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn named_in_trait_impls(&self, name: &str) -> &[DefId] {
        self.in_trait_impls.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn names(&self) -> impl Iterator<Item = (&str, &[DefId])> {
        self.by_name.iter().map(|(name, ids)| (&**name, &ids[..]))
    }

    pub fn iter(&self) -> impl Iterator<Item = (DefId, &Def)> {
        (self.first..).map(DefId).beside(&self.defs)
    }
}
