//! Compiles the kernels of a source file or text, for the project's own tools.

use std::path::{Path, PathBuf};

use isowave_front::ItemId;
use isowave_ir::Module;
use syn::Item;

use super::error::{Error, File};
use super::gather::{Entry, Gatherer};
use super::tree::{self, ModuleId, Tree};
use crate::compile::{Failure, Job};
use crate::host::launcher;
use crate::pipeline::{self, Options, Target};
use crate::source::{portable_path, text};

pub use crate::compile::{Compiled, Site, default_options};
pub use isowave_front::ParamKind;

/// One crate's source, as cargo describes it.
#[derive(Default)]
pub struct Crate {
    pub name: String,
    pub root: PathBuf,
    pub features: Vec<String>,
    /// What it calls other crates, and their places in the list.
    pub dependencies: Vec<(String, usize)>,
    /// A folder, and what stands for it where errors and panics name a file.
    pub shown: Option<(PathBuf, PathBuf)>,
}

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

    /// The kernels are those of the first crate, and may use the items of the others.
    pub fn from_crates(crates: &[Crate]) -> Result<Self, Error> {
        let mut tree = Tree::new();
        tree.modules
            .resize_with(crates.len(), tree::Module::default);
        for (index, source) in crates.iter().enumerate() {
            let (root, known) = (&mut tree.modules[index], tree.files.len());
            root.path
                .extend((index > 0).then(|| format!("{} {index}", source.name)));
            let dependencies = source.dependencies.iter();
            root.externs = dependencies
                .map(|(name, at)| (name.clone(), ModuleId(*at)))
                .collect();
            tree.features = Some(source.features.clone());
            tree.add_crate(
                File::read(&source.root).map_err(Error::new)?,
                ModuleId(index),
            )?;
            for file in &mut tree.files[known..] {
                if let Some((folder, label)) = &source.shown
                    && let Ok(inside) = file.path.strip_prefix(folder)
                {
                    file.path = label.join(inside);
                }
            }
        }
        Ok(Self(tree))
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

    /// The name that locations give each source file, and its text.
    pub fn files(&self) -> impl Iterator<Item = (String, &'a str)> + use<'a> {
        let tree = self.tree;
        let files = self.entry.nodes.iter().map(|&node| tree.node(node).file);
        let files = files.collect::<std::collections::BTreeSet<_>>().into_iter();
        files.map(move |file| {
            (
                portable_path(&tree.files[file].path),
                tree.files[file].text.as_str(),
            )
        })
    }

    pub fn param_names(&self) -> Vec<String> {
        let params = launcher::params(&self.job().function.sig);
        params.iter().map(|param| text(&param.name)).collect()
    }

    /// The blocks along x that form a cluster.
    pub fn cluster(&self) -> u32 {
        self.entry.options.cluster.unwrap_or(1)
    }

    /// The sites that check an index.
    pub fn bounds_checks(&self) -> Result<Vec<isowave_ir::Site>, Error> {
        let output = self.job().translate();
        Ok(output.map_err(|failure| self.error(failure))?.bounds_checks)
    }

    /// Runs `stage` on the front end's IR, and shows its error in the source.
    pub fn inspect<T>(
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
