//! Compiles the kernels of a source file or text, for the project's own tools.

use std::path::Path;

use isowave_front::ItemId;
use isowave_ir::{Location, Module};
use syn::Item;

use super::error::{Error, File};
use super::gather::{Entry, Gatherer};
use super::tree::Tree;
use crate::compile::{Failure, Job};
use crate::pipeline::{self, Options, Target};

pub use crate::compile::{Compiled, Site, default_options};

/// Parsed source. Its items need no `#[device]`, and rustc does not check it.
pub struct Source(Tree);

impl Source {
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(File::read(path.as_ref()).map_err(Error::new)?)
    }

    /// `name` is the file that errors and panics name.
    pub fn from_text(name: &str, text: &str) -> Result<Self, Error> {
        Self::new(File::new(Path::new(name), text))
    }

    fn new(file: File) -> Result<Self, Error> {
        let mut tree = Tree::new();
        tree.add_root(file)?;
        Ok(Self(tree))
    }

    /// Every kernel outside a function, and every instance of a generic one.
    pub fn kernels(&self) -> Result<Vec<Kernel<'_>>, Error> {
        let entries = Gatherer::new(&self.0).entries()?.into_iter();
        Ok(entries.map(|entry| Kernel::new(&self.0, entry)).collect())
    }
}

pub struct Kernel<'a> {
    tree: &'a Tree,
    pub(super) entry: Entry,
}

impl<'a> Kernel<'a> {
    pub(super) fn new(tree: &'a Tree, entry: Entry) -> Self {
        Self { tree, entry }
    }

    pub(super) fn job(&self) -> Job<'_> {
        let entry = &self.entry;
        let Item::Fn(function) = &entry.program.items[0].syntax else {
            unreachable!("a kernel is a function");
        };
        Job {
            program: &entry.program,
            item: ItemId(0),
            function,
            options: &entry.options,
            arguments: entry.arguments.clone(),
            argument_links: entry.argument_links.clone(),
        }
    }

    /// The name of the entry point.
    pub fn name(&self) -> String {
        self.job().name()
    }

    /// The name after those of its modules: `filters::blur`.
    pub fn path(&self) -> String {
        let module = self.tree.module(self.tree.node(self.entry.origin).module);
        [&module.path[..], &[self.name()]].concat().join("::")
    }

    /// The IR as the front end gives it.
    pub fn ir(&self) -> Result<Module, Error> {
        self.inspect(Ok)
    }

    /// The IR as the back end of `target` gets it.
    pub fn optimised(&self, target: Target, options: &Options) -> Result<Module, Error> {
        self.inspect(|module| pipeline::optimise(module, target, options))
    }

    /// One line for each uniform value that AMD's vector unit computes: where, by what, and why.
    pub fn scalarisation(&self, options: &Options) -> Result<String, Error> {
        self.inspect(|module| {
            let locations = module.locations.clone();
            let mut report = pipeline::scalarisation(module, options)?;
            report.sort_by_key(|entry| (&locations[entry.loc].file, locations[entry.loc].line));
            let lines = report.iter().map(|entry| {
                let Location { file, line, .. } = &locations[entry.loc];
                format!("{file}:{line}: {}: {}\n", entry.instruction, entry.reason)
            });
            Ok(lines.collect())
        })
    }

    fn inspect<T>(
        &self,
        stage: impl FnOnce(Module) -> Result<T, isowave_ir::Error>,
    ) -> Result<T, Error> {
        self.entry.problem.clone()?;
        (self.job().inspect(stage)).map_err(|failure| self.error(failure))
    }

    /// Compiles for those of `targets` that the kernel allows.
    pub fn compile(&self, targets: &[Target], options: &Options) -> Result<Compiled, Error> {
        self.entry.problem.clone()?;
        (self.job().compile(targets, options)).map_err(|failure| self.error(failure))
    }

    fn error(&self, failure: Failure) -> Error {
        self.tree
            .error(self.entry.nodes[failure.item.0], failure.error)
    }
}
