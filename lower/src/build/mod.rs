//! Compiles kernels from a build script.
//!
//! There are no carriers here: [`tree`] follows `mod`, [`resolve`] follows `use`, [`gather`] makes
//! a program for each kernel, and [`emit`] writes what the attributes would have expanded to.

mod emit;
mod error;
mod gather;
pub mod inspect;
mod local;
pub mod occupancy;
mod predicate;
mod resolve;
mod tree;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use quote::{ToTokens, quote};

use crate::compile::{TARGETS, default_options};
use crate::host::descriptor::{self, Description};
use emit::Emitter;
pub use error::Error;
use error::File;
use gather::Gatherer;
use inspect::{FILES_VARIABLE, Kernel, Stems};
use tree::{ROOT, Tree};

/// Compiles the kernels in some source files, from a build script.
///
/// ```no_run
/// // build.rs
/// fn main() -> Result<(), isowave_lower::Error> {
///     isowave_lower::Build::new().file("kernels/blur.rs").compile("kernels")
/// }
/// ```
///
/// Then `include!(concat!(env!("OUT_DIR"), "/kernels.rs"));` gives the program the files' items,
/// with `NAME::launch` and `NAME::KERNEL` for each `#[kernel]`. That needs `isowave`, but not its
/// `macros` feature.
#[derive(Clone, Debug, Default)]
pub struct Build {
    files: Vec<PathBuf>,
    out_dir: Option<PathBuf>,
}

#[warn(missing_docs)]
impl Build {
    /// A build with no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a source file, by its path from the package's root, and the modules that it declares.
    ///
    /// The items of all files share one module, as if the files were written one after another.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.files.push(path.as_ref().into());
        self
    }

    /// Writes to this folder instead of cargo's `OUT_DIR`.
    pub fn out_dir(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.out_dir = Some(path.as_ref().into());
        self
    }

    /// Writes `NAME.rs`, and each kernel's binaries in the folder `NAME` beside it. It tells cargo
    /// to run the build script again when one of the source files changes.
    ///
    /// # Errors
    ///
    /// If a file cannot be read or written, or a kernel does not compile. All kernels are compiled
    /// before anything is written.
    pub fn compile(&self, name: &str) -> Result<(), Error> {
        if name.is_empty()
            || !name
                .chars()
                .all(|c| c.is_alphanumeric() || "-_".contains(c))
        {
            return Err(Error::new(format!(
                "`compile` takes a plain name such as \"kernels\", with no folder or extension, not {name:?}"
            )));
        }
        if self.files.is_empty() {
            return Err(Error::new("there is nothing to compile: call `file` first"));
        }
        let out_dir = self
            .out_dir
            .clone()
            .or_else(|| Some(env::var_os("OUT_DIR")?.into()));
        let out_dir = out_dir.ok_or_else(|| {
            Error::new("OUT_DIR is not set: run this from a build script, or call `out_dir`")
        })?;

        let mut tree = Tree::new();
        for path in &self.files {
            tree.add_root(File::read(path).map_err(Error::new)?)?;
        }
        for file in &tree.files {
            println!("cargo::rerun-if-changed={}", file.path.display());
        }
        // This is how `cargo isowave` learns which files have kernels.
        if let Ok(files) = env::join_paths(&self.files) {
            println!(
                "cargo::rustc-env={FILES_VARIABLE}{name}={}",
                files.display()
            );
        }
        for variable in ["ISOWAVE_VERIFY", "ISOWAVE_DUMP", "ISOWAVE_SCARCE_REGISTERS"] {
            println!("cargo::rerun-if-env-changed={variable}");
        }
        for (path, bytes) in outputs(&tree, name)? {
            let path = out_dir.join(path);
            (fs::create_dir_all(path.parent().unwrap_or(&out_dir)))
                .and_then(|()| fs::write(&path, bytes))
                .map_err(|error| Error::new(format!("cannot write {}: {error}", path.display())))?;
        }
        Ok(())
    }
}

/// Each file to write, by its path in the output folder.
fn outputs(tree: &Tree, name: &str) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let mut gatherer = Gatherer::new(tree);
    let entries = gatherer.entries()?.into_iter();
    Error::gather(gatherer.unknown.drain(..).map(Err::<(), _>))?;
    let compiled = Error::gather(entries.map(|entry| {
        let kernel = Kernel::new(tree, entry.clone());
        Ok((
            kernel.compile(TARGETS, &default_options())?,
            kernel.path(),
            entry,
        ))
    }))?;

    let mut emitter = Emitter {
        tree,
        gatherer,
        kernels: HashMap::new(),
        instances: HashMap::new(),
        guarded: HashMap::new(),
    };
    let (mut outputs, mut stems) = (Vec::new(), Stems::default());
    for (compiled, path, entry) in compiled {
        let (stem, job) = (stems.take(&path), entry.unit.job());
        for choice in &compiled.choices {
            let Some(ty) = choice.ty else { continue };
            let guarded = emitter.guarded.entry(entry.nodes[ty.0]);
            guarded.or_default().insert(choice.member.clone());
        }
        let launcher = entry.launcher.to_token_stream();
        let description = Description::new(&job, &compiled, |bytes, extension| {
            let path = format!("{name}/{stem}.{extension}");
            outputs.push((path.clone(), bytes.to_vec()));
            quote!(::core::include_bytes!(#path))
        });
        let expression = descriptor::expression(&launcher, &job, &description);
        let expression = expression.map_err(|error| tree.error(entry.kernel, error))?;
        match &job.arguments {
            None => drop(emitter.kernels.insert(entry.kernel, expression)),
            Some(arguments) => {
                let instance = descriptor::instance(&launcher, job.function, arguments, expression);
                emitter
                    .instances
                    .entry(entry.origin)
                    .or_default()
                    .extend(instance);
            }
        }
    }
    let file = syn::parse2(tree.dependency.outgoing(emitter.module(ROOT)?))
        .map_err(|error| Error::new(format!("internal error in isowave: {error}")))?;
    let text = format!(
        "// Written by isowave_lower::Build. Edit the kernels' own files instead.\n\n{}",
        prettyplease::unparse(&file)
    );
    outputs.push((format!("{name}.rs"), text.into_bytes()));
    Ok(outputs)
}
