//! Compiles the kernels of a source file or text, for the project's own tools.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use isowave_ir::Module;
use syn::Item;

use super::error::{Error, File};
use super::gather::{Entry, Gatherer};
use super::local;
use super::tree::{self, ModuleId, ROOT, Tree};
use crate::compile::{Failure, Job, Unit};
use crate::expand::transcript;
use crate::host::launcher;
use crate::pipeline::{self, Options, Target};
use crate::source::dependency::Dependency;
use crate::source::{portable_path, text};

pub use super::predicate::Configuration;
pub use crate::compile::{Compiled, Site, default_options};
pub use crate::expand::transcript::FLAG as TRANSCRIPT_FLAG;
pub use crate::source::options::TARGETS;
pub use isowave_front::ParamKind;

/// With the name that a [`Build`](super::Build) compiles, the variable that lists its files.
pub const FILES_VARIABLE: &str = "ISOWAVE_FILES_OF_";

/// One crate's source, as cargo describes it.
#[derive(Default)]
pub struct Crate {
    pub name: String,
    /// Its root. A build script's kernels may have several.
    pub roots: Vec<PathBuf>,
    pub configuration: Configuration,
    /// What it calls other crates, and their places in the list.
    pub dependencies: Vec<(String, usize)>,
    /// A folder, and what stands for it where panics and line tables name a file.
    pub shown: (PathBuf, PathBuf),
}

/// Parsed source. Its items need no `#[device]`, and rustc does not check it.
pub struct Source {
    tree: Tree,
    /// The kernels that rustc has expanded, each with the modules around it.
    expanded: Vec<(Vec<String>, Unit)>,
}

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
            let whole = std::path::absolute(&source.roots[0]).unwrap_or_default();
            let package = whole.ancestors().find(|up| up.join("Cargo.toml").is_file());
            tree.dependency = Dependency::of(package);
            for root in &source.roots {
                tree.add_crate(File::read(root).map_err(Error::new)?, ModuleId(index))?;
            }
            let (folder, label) = &source.shown;
            for file in &mut tree.files[known..] {
                if let Ok(inside) = file.path.strip_prefix(folder) {
                    file.name = portable_path(&label.join(inside));
                }
            }
        }
        Ok(Self::of(tree))
    }

    fn new(file: File) -> Result<Self, Error> {
        let mut tree = Tree::new();
        tree.add_root(file)?;
        Ok(Self::of(tree))
    }

    fn of(tree: Tree) -> Self {
        let expanded = Vec::new();
        Self { tree, expanded }
    }

    /// Every kernel, and every instance of a generic one. Those of [macros](Self::macros) need
    /// [transcripts](Self::add_transcript).
    pub fn kernels(&self) -> Result<Vec<Kernel<'_>>, Error> {
        let tree = &self.tree;
        let mut expanded = HashMap::<_, Vec<_>>::new();
        for (index, (modules, unit)) in self.expanded.iter().enumerate() {
            let same = expanded.entry(identity(modules.clone(), unit));
            same.or_default().insert(0, index);
        }
        let mut kernels = Vec::new();
        for entry in Gatherer::new(tree).entries()? {
            let around = tree.ancestors(tree.node(entry.origin).module);
            let named = around.map(|id| tree.module(id)).filter(|m| !m.is_block);
            let mut modules: Vec<_> = named.filter_map(|m| m.path.last().cloned()).collect();
            modules.reverse();
            // rustc's version also has the items that macros write, and ours the functions around it.
            let same = expanded.get_mut(&identity(modules, &entry.unit));
            let read = Kernel::new(tree, entry);
            kernels.push(match same.and_then(Vec::pop) {
                Some(index) => Kernel::expanded(tree, read.scopes, &self.expanded[index].1),
                None => read,
            });
        }
        for index in expanded.into_values().flatten().collect::<BTreeSet<_>>() {
            let (modules, unit) = &self.expanded[index];
            kernels.push(Kernel::expanded(tree, modules.clone(), unit));
        }
        Ok(kernels)
    }

    /// The file and line of each macro that may write kernels or device items in the first crate.
    pub fn macros(&self) -> impl Iterator<Item = (&Path, usize)> {
        let tree = &self.tree;
        tree.nodes.iter().filter_map(|node| {
            let Item::Macro(call) = &node.item else {
                return None;
            };
            let is_exported = (call.attrs.iter()).any(|attr| attr.path().is_ident("macro_export"));
            let sign = local::in_macro(&call.mac)?;
            (is_exported || tree.crate_of(node.module) == ROOT)
                .then(|| (&*tree.files[node.file].path, sign.start().line))
        })
    }

    /// Takes one of the errors that rustc gives for the first crate under [`TRANSCRIPT_FLAG`], and
    /// says whether it was a kernel.
    pub fn add_transcript(&mut self, message: &str) -> bool {
        let kernel = transcript::read::read(message);
        kernel.map(|kernel| self.expanded.push(kernel)).is_some()
    }
}

/// What tells a kernel from the others, both in its source and in its transcript.
fn identity(modules: Vec<String>, unit: &Unit) -> (Vec<String>, String, usize) {
    let job = unit.job();
    let line = job.function.sig.ident.span().start().line;
    (modules, job.name(), line)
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
    /// The modules and functions around it.
    scopes: Vec<String>,
    unit: Unit,
    /// That of each item, if it was read.
    files: Vec<Option<&'a File>>,
    problem: Result<(), Error>,
}

impl<'a> Kernel<'a> {
    pub(super) fn new(tree: &'a Tree, entry: Entry) -> Self {
        let file = |&node| Some(&tree.files[tree.node(node).file]);
        Self {
            scopes: tree.module(tree.node(entry.origin).module).path.clone(),
            unit: entry.unit,
            files: entry.nodes.iter().map(file).collect(),
            problem: entry.problem,
        }
    }

    fn expanded(tree: &'a Tree, scopes: Vec<String>, unit: &Unit) -> Self {
        let items = unit.program.items.iter();
        let files = items.map(|item| tree.files.iter().find(|file| file.name == item.file));
        Self {
            scopes,
            unit: unit.clone(),
            files: files.collect(),
            problem: Ok(()),
        }
    }

    fn job(&self) -> Job<'_> {
        self.unit.job()
    }

    /// The name of the entry point.
    pub fn name(&self) -> String {
        self.job().name()
    }

    /// The name after those of its modules and functions: `filters::blur`.
    pub fn path(&self) -> String {
        let mut words = [&self.scopes[..], &[self.name()]].concat();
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
        let files = self.files.iter().flatten();
        let files = files.map(|file| (file.name.as_str(), file.text.as_str()));
        files.collect::<BTreeMap<_, _>>().into_iter()
    }

    pub fn param_names(&self) -> Vec<String> {
        let params = launcher::params(&self.job().function.sig);
        params.iter().map(|param| text(&param.name)).collect()
    }

    /// The blocks along x that form a cluster.
    pub fn cluster(&self) -> u32 {
        self.unit.options.cluster.unwrap_or(1)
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
        self.problem.clone()?;
        (self.job().inspect(stage)).map_err(|failure| self.error(failure))
    }

    /// Compiles for those of `targets` that the kernel allows.
    pub fn compile(&self, targets: &[Target], options: &Options) -> Result<Compiled, Error> {
        self.problem.clone()?;
        (self.job().compile(targets, options)).map_err(|failure| self.error(failure))
    }

    fn error(&self, failure: Failure) -> Error {
        match self.files[failure.item.0] {
            Some(file) => file.error(failure.error),
            None => Error::new(failure.error),
        }
    }
}
