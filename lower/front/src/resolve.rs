//! Finds the definition that a path names.

use crate::api::Target;
use crate::builtin::{ROOTS, builtin};
use crate::defs::{DefId, DefKind, Defs, Import};
use crate::syntax::{DeclKind, Path, Shape};
use crate::types::Ty;
use isowave_ir::lean::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespace {
    Type,
    Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Res {
    Def(DefId),
    Variant(DefId, usize),
    Primitive(Ty),
}

/// What the front of a path names, and how many segments are left for the type checker.
pub type Found = Option<(Res, usize)>;

/// Modules of `core`, `std` and `isowave` whose contents the library keeps at its root.
const TRANSPARENT: [&str; 16] = [
    "atomic",
    "clone",
    "convert",
    "default",
    "fmt",
    "hash",
    "hint",
    "iter",
    "marker",
    "ops",
    "option",
    "prelude",
    "primitive",
    "result",
    "slice",
    "sync",
];

impl Defs {
    pub fn resolve(&self, scope: DefId, path: &Path, namespace: Namespace) -> Found {
        let scope = if path.in_library {
            DefId::LIBRARY
        } else {
            scope
        };
        self.resolve_names(scope, &path.names(), namespace)
    }

    pub fn resolve_names(&self, scope: DefId, path: &[&str], namespace: Namespace) -> Found {
        let mut search = Search {
            defs: self,
            namespace,
            following: Vec::new(),
            steps: 0,
        };
        search.lexical(scope, path)
    }
}

struct Search<'a> {
    defs: &'a Defs,
    namespace: Namespace,
    /// The imports being followed, which must not be followed again.
    following: Vec<&'a Import>,
    steps: u32,
}

impl<'a> Search<'a> {
    fn lexical(&mut self, scope: DefId, path: &[&str]) -> Found {
        let defs = self.defs;
        let &first = path.first()?;
        if defs.in_library(scope) {
            let module = self.module_of(scope);
            return self.within(module, path).or_else(|| self.library(path));
        }
        if matches!(first, "self" | "super" | "crate") {
            let module = self.module_of(scope);
            return self
                .link(module, path)
                .or_else(|| self.within(module, path));
        }
        let mut current = scope;
        loop {
            let def = &defs[current];
            if matches!(def.kind, DefKind::Block | DefKind::Module)
                && let Some(found) = self.within(current, path)
            {
                return Some(found);
            }
            match def.parent {
                Some(parent) if def.kind != DefKind::Module => current = parent,
                _ => break,
            }
        }
        let known = builtin(path)?;
        let real = known.real[0].split("::");
        self.rooted(
            &real
                .followed_by(path[known.len..].iter().copied())
                .collect_vec(),
        )
    }

    fn module_of(&self, mut scope: DefId) -> DefId {
        while self.defs[scope].kind != DefKind::Module {
            scope = self.defs[scope].parent.unwrap_or(DefId::LIBRARY);
        }
        scope
    }

    /// Looks in one module or block.
    fn within(&mut self, scope: DefId, path: &[&str]) -> Found {
        let defs = self.defs;
        let (&first, rest) = path.split_first()?;
        match first {
            "self" => return self.within(scope, rest),
            "super" => return self.within(self.module_of(defs[scope].parent?), rest),
            _ => {}
        }
        if defs.in_library(scope) {
            return (defs.children(scope, first)).find_map(|child| self.descend(child, rest));
        }
        let imports = |name| {
            let named = defs[scope].imports.as_ref().and_then(|all| all.get(name));
            named.map_or(&[][..], Vec::as_slice).iter()
        };
        defs.children(scope, first)
            .find_map(|child| self.descend(child, rest))
            .or_else(|| imports(first).find_map(|import| self.follow(scope, import, rest)))
            .or_else(|| self.link(scope, path))
            .or_else(|| {
                // The library's root holds more than any one real module does.
                let at_root =
                    |res| matches!(res, Res::Def(id) if defs[id].parent == Some(DefId::LIBRARY));
                imports(Import::GLOB).find_map(|glob| {
                    let found = self.follow(scope, glob, path)?;
                    (!at_root(found.0) || path.len() > 1).then_some(found)
                })
            })
    }

    fn follow(&mut self, scope: DefId, import: &'a Import, rest: &[&str]) -> Found {
        let globs = self.following.iter().such_that(|i| i.is_glob).count();
        let looping = self.following.iter().any(|i| std::ptr::eq(*i, import));
        self.steps += 1;
        if looping || self.steps > 20_000 || (globs >= 3 && import.is_glob) {
            return None;
        }
        self.following.push(import);
        let found = self.lexical(scope, &joined(&import.path, rest));
        self.following.pop();
        found
    }

    fn link(&mut self, scope: DefId, path: &[&str]) -> Found {
        let links = self.defs.links(scope, path.first()?).iter();
        let matching = links.such_that(|link| {
            link.path.len() <= path.len() && link.path == path[..link.path.len()]
        });
        matching.find_map(|link| {
            let rest = &path[link.path.len()..];
            self.steps += 1;
            match &link.target {
                _ if self.steps > 20_000 => None,
                Target::Item { item, inner } => {
                    self.descend((*self.defs.items.get(item.0)?)?, &joined(inner, rest))
                }
                Target::Builtin(real) => self.rooted(&joined(real, rest)),
            }
        })
    }

    fn descend(&mut self, id: DefId, rest: &[&str]) -> Found {
        let def = &self.defs[id];
        let is_value = matches!(def.kind, DefKind::Fn | DefKind::Const);
        if rest.is_empty() {
            let fits = match (self.namespace, def.kind) {
                (Namespace::Type, _) => !is_value,
                (Namespace::Value, DefKind::Struct) => match &def.decl().kind {
                    DeclKind::Adt(adt) => adt.variants[0].shape != Shape::Named,
                    _ => false,
                },
                (Namespace::Value, _) => is_value,
            };
            return fits.then_some((Res::Def(id), 0));
        }
        match def.kind {
            DefKind::Module => return self.within(id, rest),
            DefKind::Enum => {
                if let DeclKind::Adt(adt) = &def.decl().kind
                    && let Some(index) = adt.variant_named(rest[0])
                {
                    return Some((Res::Variant(id, index), rest.len() - 1));
                }
            }
            _ => {}
        }
        // A glob over an enum brings in its variants, and not its associated items.
        let through_glob = self.following.last().is_some_and(|i| i.is_glob);
        let globbed = through_glob && def.kind == DefKind::Enum && rest.len() == 1;
        (!is_value && !globbed).then_some((Res::Def(id), rest.len()))
    }

    /// Looks up a path that starts with the name of a crate.
    fn rooted(&mut self, path: &[&str]) -> Found {
        let (root, mut path) = path.split_first()?;
        if !ROOTS.contains(root) {
            return None;
        }
        while path.len() > 1 && TRANSPARENT.contains(&path[0]) {
            path = &path[1..];
        }
        self.library(path)
    }

    fn library(&mut self, path: &[&str]) -> Found {
        let root = DefId::LIBRARY;
        match *path {
            ["f32", "consts", name] => self.within(root, &["f32_consts", name]),
            ["f64", "consts", name] => self.within(root, &["f64_consts", name]),
            [name @ ("Some" | "None")] => self.within(root, &["Option", name]),
            [name @ ("Ok" | "Err")] => self.within(root, &["Result", name]),
            ["Fn" | "FnMut"] => self.within(root, &["FnOnce"]),
            ["cmp", name, ..] if name.starts_with(char::is_uppercase) => self.library(&path[1..]),
            [first, ref rest @ ..] => match Ty::named(first) {
                Some(_) if rest.is_empty() && self.namespace == Namespace::Value => None,
                Some(ty) => Some((Res::Primitive(ty), rest.len())),
                None => self.within(root, path),
            },
            [] => None,
        }
    }
}

fn joined<'p>(front: &'p [String], rest: &[&'p str]) -> Vec<&'p str> {
    let front = front.iter().map(String::as_str);
    front.followed_by(rest.iter().copied()).collect_vec()
}
