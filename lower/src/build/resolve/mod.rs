//! Name resolution across a [`Tree`]: what carriers leave to rustc.

mod globs;

use std::collections::{HashMap, HashSet};

use syn::{Item, Visibility};

use super::tree::{ModuleId, NodeId, ROOT, Tree};
use crate::source::paths::{Path, imports};
use crate::source::{header, text};
use globs::{Globs, Origin};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    Types,
    Values,
}

#[derive(Clone)]
pub enum Definition {
    Module(ModuleId),
    Item(NodeId),
    Variant(NodeId, String),
    /// Something in another crate, by its path there.
    Foreign(Path),
}

enum Binding {
    Defined(Definition, &'static [Namespace]),
    Imported(Path),
}

/// The names of one module, each with the module inside which it is visible.
#[derive(Default)]
struct Names {
    named: HashMap<String, Vec<(Binding, ModuleId)>>,
    globs: Globs,
}

pub struct Resolver<'a> {
    tree: &'a Tree,
    modules: Vec<Names>,
    /// The modules and enums that have each name.
    origins: HashMap<String, Vec<Origin>>,
}

/// The questions that one resolution has asked, so that cycles of imports end.
type Asked = HashSet<(ModuleId, String, Namespace, ModuleId)>;

impl<'a> Resolver<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        use Namespace::{Types, Values};
        let mut modules: Vec<_> = tree.modules.iter().map(|_| Names::default()).collect();
        let mut origins = HashMap::<_, Vec<_>>::new();
        for id in tree.ids() {
            let node = tree.node(id);
            if let Item::Enum(item) = &node.item {
                for variant in &item.variants {
                    origins
                        .entry(text(&variant.ident))
                        .or_default()
                        .push(Origin::Enum(id));
                }
            }
            let names = &mut modules[node.module.0];
            let mut bind = |name, binding, vis| {
                let scope = visible_in(tree, node.module, vis);
                match (name, binding) {
                    (None, Binding::Imported(path)) => names.globs.all.push((path, scope)),
                    (name, binding) => {
                        let name = name.map(|name: syn::Ident| text(&name)).unwrap_or_default();
                        origins
                            .entry(name.clone())
                            .or_default()
                            .push(Origin::Module(node.module));
                        names.named.entry(name).or_default().push((binding, scope));
                    }
                }
            };
            match (&node.item, node.child) {
                (Item::Use(item), _) => {
                    for import in imports(item) {
                        bind(import.name, Binding::Imported(import.path), &item.vis);
                    }
                }
                (Item::Mod(item), Some(child)) => {
                    let binding = Binding::Defined(Definition::Module(child), &[Types]);
                    bind(Some(item.ident.clone()), binding, &item.vis);
                }
                (item, _) => {
                    let Some((name, vis, _)) = header(item) else {
                        continue;
                    };
                    let namespaces: &[_] = match item {
                        Item::Const(_) | Item::Fn(_) | Item::Static(_) => &[Values],
                        Item::Struct(item) if item.semi_token.is_some() => &[Types, Values],
                        _ => &[Types],
                    };
                    let binding = Binding::Defined(Definition::Item(id), namespaces);
                    bind(Some(name.clone()), binding, vis);
                }
            }
        }
        Self {
            tree,
            modules,
            origins,
        }
    }

    pub fn root_has(&self, name: &str) -> bool {
        let root = &self.modules[ROOT.0];
        root.named.contains_key(name)
            || [Namespace::Types, Namespace::Values]
                .into_iter()
                .any(|namespace| {
                    (self.look_up(ROOT, name, namespace, ROOT, &mut Asked::new())).is_some()
                })
    }

    /// What a path written in `module` leads to, and how many of its segments that takes.
    ///
    /// A path whose first segment the module does not have is `None`: it may still be built in.
    pub fn resolve(
        &self,
        module: ModuleId,
        path: &Path,
        namespace: Namespace,
    ) -> Option<(Definition, usize)> {
        self.walk(module, path, namespace, &mut Asked::new())
    }

    fn walk(
        &self,
        from: ModuleId,
        path: &Path,
        namespace: Namespace,
        asked: &mut Asked,
    ) -> Option<(Definition, usize)> {
        let tree = self.tree;
        let scopes = |innermost| {
            std::iter::successors(Some(innermost), |&id| {
                tree.module(id).parent.filter(|_| tree.module(id).is_block)
            })
        };
        let (words, root) = (path.words(), tree.crate_of(from));
        let mut externs = tree.module(root).externs.iter();
        let outside = externs.find(|(name, _)| Some(name) == words.first());
        let mut module = from;
        for (index, word) in words.iter().enumerate() {
            let last = index + 1 == words.len();
            let namespace = if last { namespace } else { Namespace::Types };
            module = match word.as_str() {
                _ if index == 0 && path.global => outside?.1,
                "crate" => root,
                "self" => tree.named(module),
                "super" => tree.named(tree.module(tree.named(module)).parent?),
                _ => match scopes(module)
                    .find_map(|id| self.look_up(id, word, namespace, from, asked))
                {
                    Some(Definition::Module(inner)) => inner,
                    Some(found) => return Some((found, index + 1)),
                    None => outside.filter(|_| index == 0)?.1,
                },
            };
        }
        Some((Definition::Module(module), words.len()))
    }

    /// What the whole of an imported path means.
    fn import(
        &self,
        module: ModuleId,
        path: &Path,
        namespace: Namespace,
        asked: &mut Asked,
    ) -> Option<Definition> {
        match self.walk(module, path, namespace, asked) {
            None => path.is_rooted().then(|| Definition::Foreign(path.clone())),
            Some((Definition::Foreign(start), len)) => {
                Some(Definition::Foreign(start.join(&path.segments[len..])))
            }
            Some((found, len)) => match &path.segments[len..] {
                [] => Some(found),
                [variant] => self.variant(&found, &text(variant)),
                _ => None,
            },
        }
    }

    fn variant(&self, parent: &Definition, name: &str) -> Option<Definition> {
        let &Definition::Item(id) = parent else {
            return None;
        };
        let Item::Enum(item) = &self.tree.node(id).item else {
            return None;
        };
        let mut names = item.variants.iter().map(|variant| text(&variant.ident));
        names
            .find(|known| known == name)
            .map(|name| Definition::Variant(id, name))
    }

    /// `name` in `module`, as seen from the module `from`.
    fn look_up(
        &self,
        module: ModuleId,
        name: &str,
        namespace: Namespace,
        from: ModuleId,
        asked: &mut Asked,
    ) -> Option<Definition> {
        let question = (module, name.to_owned(), namespace, from);
        if !asked.insert(question.clone()) {
            return None;
        }
        let names = &self.modules[module.0];
        let named = names.named.get(name).into_iter().flatten();
        // We cannot tell the namespace of a foreign import, so an item of our own goes first.
        let named = named
            .filter_map(|(binding, scope)| {
                let found = match binding {
                    Binding::Defined(found, spaces) => {
                        spaces.contains(&namespace).then(|| found.clone())
                    }
                    Binding::Imported(path) => self.import(module, path, namespace, asked),
                };
                Some((found?, *scope))
            })
            .min_by_key(|(found, _)| matches!(found, Definition::Foreign(_)));
        let found = match named {
            Some((found, scope)) => self.is_inside(from, scope).then_some(found),
            None => (self.globs_for(module, name).into_iter())
                .map(|at| &names.globs.all[at])
                .filter(|(_, scope)| self.is_inside(from, *scope))
                .find_map(|(path, _)| {
                    match self.import(module, path, Namespace::Types, asked)? {
                        Definition::Module(source) => {
                            let viewer = self.common_ancestor(from, module);
                            self.look_up(source, name, namespace, viewer, asked)
                        }
                        parent => self.variant(&parent, name),
                    }
                }),
        };
        // A question with no answer stays asked, which keeps webs of globs polynomial.
        if found.is_some() {
            asked.remove(&question);
        }
        found
    }

    fn is_inside(&self, module: ModuleId, scope: ModuleId) -> bool {
        let path = |module| &self.tree.module(module).path;
        path(module).starts_with(path(scope))
    }

    /// What this module sees, both `a` and `b` see.
    fn common_ancestor(&self, a: ModuleId, b: ModuleId) -> ModuleId {
        (self.tree.ancestors(a))
            .find(|&scope| self.is_inside(b, scope))
            .unwrap_or(ROOT)
    }
}

fn visible_in(tree: &Tree, module: ModuleId, vis: &Visibility) -> ModuleId {
    let restriction = match vis {
        Visibility::Inherited => return module,
        Visibility::Public(_) => return ROOT,
        Visibility::Restricted(restricted) => Path::of(&restricted.path).words(),
    };
    // The scope is always an ancestor, so its depth is enough.
    let own = tree.module(module).path.len();
    let depth = restriction
        .iter()
        .fold(own, |depth, word| match word.as_str() {
            "crate" => 0,
            "self" => depth,
            "super" => depth.saturating_sub(1),
            _ => depth + 1,
        });
    let scope = tree.ancestors(module).nth(own.saturating_sub(depth));
    scope.unwrap_or_else(|| tree.crate_of(module))
}
