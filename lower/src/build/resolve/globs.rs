//! Finds those among a module's many glob imports that may bring in a name.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;

use super::{Asked, Definition, Namespace, Resolver};
use crate::build::tree::{ModuleId, NodeId};
use crate::source::paths::Path;

/// So many are simply tried in turn.
const FEW: usize = 8;

/// What a glob can import from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    Module(ModuleId),
    Enum(NodeId),
}

/// Those of one module.
#[derive(Default)]
pub struct Globs {
    /// Each with the module inside which it is visible.
    pub all: Vec<(Path, ModuleId)>,
    index: OnceCell<Index>,
    /// Building the index looks up names too, which must do without it.
    is_started: Cell<bool>,
}

/// Positions among the globs.
#[derive(Default)]
struct Index {
    /// Those that bring in only their origin's own names,
    closed: HashMap<Origin, Vec<usize>>,
    /// and those that pass on what other globs bring.
    open: Vec<usize>,
}

impl Resolver<'_> {
    /// In order, the positions of the globs in `module` that are worth asking for `name`.
    pub(super) fn globs_for(&self, module: ModuleId, name: &str) -> Vec<usize> {
        let globs = &self.modules[module.0].globs;
        if globs.all.len() > FEW && !globs.is_started.replace(true) {
            _ = globs.index.set(self.index(module));
        }
        let origins = self.origins.get(name).map_or(&[][..], Vec::as_slice);
        let index = globs.index.get();
        let Some(index) = index.filter(|_| origins.len() < globs.all.len()) else {
            return (0..globs.all.len()).collect();
        };
        let mut positions = index.open.clone();
        for origin in origins {
            positions.extend(index.closed.get(origin).into_iter().flatten());
        }
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    fn index(&self, module: ModuleId) -> Index {
        let mut index = Index::default();
        let passes_on = |source: ModuleId| {
            let mut globs = self.modules[source.0].globs.all.iter();
            globs.any(|&(_, scope)| self.is_inside(module, scope))
        };
        for (at, (path, _)) in self.modules[module.0].globs.all.iter().enumerate() {
            let list = match self.import(module, path, Namespace::Types, &mut Asked::new()) {
                Some(Definition::Module(source)) if passes_on(source) => &mut index.open,
                Some(Definition::Module(source)) => {
                    index.closed.entry(Origin::Module(source)).or_default()
                }
                Some(Definition::Item(item)) => index.closed.entry(Origin::Enum(item)).or_default(),
                _ => continue,
            };
            list.push(at);
        }
        index
    }
}
