//! Compiles the kernels of a source file or text, for the project's own tools.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use isowave_front::ItemId;
use isowave_ir::Module;
use syn::Item;

use super::error::{Error, File};
use super::gather::{Entry, Gatherer};
use super::local;
use super::tree::{self, ModuleId, ROOT, Tree};
use crate::compile::{Failure, Job};
use crate::host::launcher;
use crate::pipeline::{self, Options, Target};
use crate::source::dependency::Dependency;
use crate::source::{portable_path, text};

pub use super::predicate::Configuration;
pub use crate::compile::{Compiled, Site, default_options};
pub use isowave_front::ParamKind;

/// One crate's source, as cargo describes it.
#[derive(Default)]
pub struct Crate {
    pub name: String,
    pub root: PathBuf,
    pub configuration: Configuration,
    /// What it calls other crates, and their places in the list.
    pub dependencies: Vec<(String, usize)>,
    /// A folder, and what stands for it where panics and line tables name a file.
    pub shown: (PathBuf, PathBuf),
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
        tree.reads_blocks = true;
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
            tree.configuration = source.configuration.clone();
            let whole = std::path::absolute(&source.root).unwrap_or_default();
            let package = whole.ancestors().find(|up| up.join("Cargo.toml").is_file());
            tree.dependency = Dependency::of(package);
            tree.add_crate(
                File::read(&source.root).map_err(Error::new)?,
                ModuleId(index),
            )?;
            let (folder, label) = &source.shown;
            for file in &mut tree.files[known..] {
                if let Ok(inside) = file.path.strip_prefix(folder) {
                    file.name = portable_path(&label.join(inside));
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

    /// Every kernel outside a macro, and every instance of a generic one.
    pub fn kernels(&self) -> Result<Vec<Kernel<'_>>, Error> {
        let entries = Gatherer::new(&self.0).entries()?.into_iter();
        Ok(entries.map(|entry| Kernel::new(&self.0, entry)).collect())
    }

    /// The file and line of each macro that writes kernels, which [`Self::kernels`] leaves out.
    pub fn macros(&self) -> impl Iterator<Item = (&Path, usize)> {
        let tree = &self.0;
        let own = (tree.nodes.iter()).filter(|node| tree.crate_of(node.module) == ROOT);
        own.filter_map(|node| {
            let Item::Macro(call) = &node.item else {
                return None;
            };
            let line = local::in_macro(&call.mac.tokens)?.start().line;
            Some((&*tree.files[node.file].path, line))
        })
    }
}

/// Names for kernels' files, without extensions, that any file system takes and tells apart.
#[derive(Default)]
pub struct Stems(HashSet<String>);

impl Stems {
    pub fn take(&mut self, path: &str) -> String {
        let mut stem = path.replace("::", ".");
        // Windows takes these for devices, whatever follows the dot.
        let first = stem.split('.').next().unwrap_or_default().to_lowercase();
        if let b"aux"
        | b"con"
        | b"nul"
        | b"prn"
        | [b'c', b'o', b'm', b'0'..=b'9']
        | [b'l', b'p', b't', b'0'..=b'9'] = first.as_bytes()
        {
            stem.insert(0, '_');
        }
        // Some ignore case, and different generic arguments can give one name.
        while !self.0.insert(stem.to_lowercase()) {
            stem.push('_');
        }
        stem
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

    /// The name after those of its modules and functions: `filters::blur`.
    pub fn path(&self) -> String {
        let module = self.tree.module(self.tree.node(self.entry.origin).module);
        let mut words = [&module.path[..], &[self.name()]].concat();
        words.retain(|word| !word.is_empty());
        words.join("::")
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
    pub fn files(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let tree = self.tree;
        let files = self.entry.nodes.iter().map(|&node| tree.node(node).file);
        let files = files.collect::<BTreeSet<_>>().into_iter();
        files.map(move |file| {
            (
                tree.files[file].name.as_str(),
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
