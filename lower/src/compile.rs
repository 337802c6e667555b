//! Runs the compiler on one kernel, and places whatever goes wrong in the user's source.

use std::any::Any;
use std::fmt::Write as _;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::{env, fs};

use isowave_front::{self as front, ItemId, Location, Program};
use isowave_ir::lean::*;
use isowave_ir::{Imm, Module};
use proc_macro2::Span;
use quote::ToTokens;
use syn::{AngleBracketedGenericArguments, ItemFn};

use crate::host::members::first_selection;
use crate::pipeline::{self, Binary, Options, Target};
use crate::source::options::KernelOptions;
use crate::source::{header, leaves, text};

/// The targets that the cargo features choose. Linting this workspace needs no binaries; in a
/// user's, cargo builds this crate without clippy.
pub const TARGETS: &[Target] = if cfg!(clippy) { &[] } else { CHOSEN };

const CHOSEN: &[Target] = &[
    #[cfg(feature = "ptx")]
    Target::Ptx,
    #[cfg(feature = "gfx1100")]
    Target::Gfx1100,
    #[cfg(feature = "gfx942")]
    Target::Gfx942,
    #[cfg(feature = "gfx1201")]
    Target::Gfx1201,
];

/// Comes before the extension of a [`Binary::proved`].
pub const PROVED: &str = "proved.";
/// The same for a [`Binary::coarse`].
pub const COARSE: &str = "coarse.";

pub fn extension(target: Target) -> &'static str {
    match target {
        Target::Ptx => "ptx",
        Target::Gfx1100 => "gfx1100.hsaco",
        Target::Gfx1201 => "gfx1201.hsaco",
        Target::Gfx942 => "gfx942.hsaco",
    }
}

/// One entry point: a kernel, or one instance of a generic kernel.
pub struct Job<'a> {
    pub program: &'a Program,
    pub item: ItemId,
    pub function: &'a ItemFn,
    pub options: &'a KernelOptions,
    pub arguments: Option<AngleBracketedGenericArguments>,
    pub argument_links: Vec<front::Link>,
}

/// What a [`Job`] is made from.
#[cfg(feature = "build")]
#[derive(Clone)]
pub struct Unit {
    pub program: Program,
    pub item: ItemId,
    pub options: KernelOptions,
    pub arguments: Option<AngleBracketedGenericArguments>,
    pub argument_links: Vec<front::Link>,
}

#[cfg(feature = "build")]
impl Unit {
    pub fn job(&self) -> Job<'_> {
        let syn::Item::Fn(function) = &self.program.items[self.item.0].syntax else {
            unreachable!("a kernel is a function");
        };
        Job {
            program: &self.program,
            item: self.item,
            function,
            options: &self.options,
            arguments: self.arguments.clone(),
            argument_links: self.argument_links.clone(),
        }
    }
}

/// A place that panics or prints, as the runtime describes it.
pub struct Site {
    pub file: String,
    pub line: u32,
    pub message: String,
    /// Variants of the runtime's `ValueType`.
    pub values: Vec<String>,
}

pub struct Compiled {
    pub name: String,
    pub block: Option<[u32; 3]>,
    pub params: Vec<front::Param>,
    pub panics: Vec<Site>,
    pub prints: Vec<Site>,
    /// As in the front end's [`Output`](front::Output).
    pub trait_calls: Vec<(String, String)>,
    pub choices: Vec<front::Choice>,
    pub binaries: Vec<Binary>,
}

/// An error, and the item whose source it points into.
pub struct Failure {
    #[cfg_attr(not(feature = "build"), expect(dead_code))]
    pub item: ItemId,
    pub error: syn::Error,
}

pub fn internal_error(panic: &(dyn Any + Send)) -> String {
    let literal = panic.downcast_ref::<&str>().copied();
    let message = literal.or(panic.downcast_ref::<String>().map(String::as_str));
    format!(
        "internal error in isowave, please report it with this code: {}",
        message.unwrap_or("a panic without a message")
    )
}

/// The options of a user's build.
pub fn default_options() -> Options {
    Options {
        optimise: true,
        scarce_registers: None,
        listing: env::var_os("ISOWAVE_DUMP").is_some(),
        verify: env::var_os("ISOWAVE_VERIFY").is_some_and(|value| value == "1"),
    }
}

impl Job<'_> {
    /// The kernel's name, followed by the words of its generic arguments: `reduce_f32_Max`.
    pub fn name(&self) -> String {
        let mut name = text(&self.function.sig.ident);
        for token in leaves(self.arguments.to_token_stream()) {
            let mut word = token.to_string();
            word.retain(|c| c.is_ascii_alphanumeric() || c == '_');
            if !word.is_empty() {
                write!(name, "_{word}").ok();
            }
        }
        name
    }

    /// Where the program first selects a member of this name.
    pub fn first_use(&self, member: &str) -> Span {
        let selected = |item: &front::Item| first_selection(&item.syntax, member);
        let items = self
            .program
            .items
            .iter()
            .skip(self.item.0)
            .followed_by(&self.program.items);
        items
            .find_map(selected)
            .unwrap_or(self.function.sig.ident.span())
    }

    /// The kernel's IR, before any optimisation.
    #[cfg(feature = "build")]
    pub fn translate(&self) -> Result<front::Output, Failure> {
        self.translate_then(&mut |_| {})
    }

    fn translate_then(
        &self,
        next: &mut (dyn FnMut(&Module) + Send),
    ) -> Result<front::Output, Failure> {
        let kernel = front::Kernel {
            block: self.options.block,
            min_blocks: self.options.min_blocks,
            cluster: self.options.cluster,
            levels: self.options.levels.clone(),
            arguments: self.arguments.clone(),
            argument_links: self.argument_links.clone(),
            is_accepted: pipeline::is_uniform_enough,
            ..front::Kernel::new(self.item, self.name())
        };
        self.guarded(|| front::compile_then(self.program, &kernel, next))?
            .map_err(|error| self.failure(Some(&error.at), error.message))
    }

    /// Runs one stage of the pipeline on the kernel's IR.
    #[cfg(feature = "build")]
    pub fn inspect<T>(
        &self,
        stage: impl FnOnce(Module) -> Result<T, isowave_ir::Error>,
    ) -> Result<T, Failure> {
        let output = self.translate()?;
        self.placed(&output.locations, || stage(output.module))
    }

    /// Compiles for those of `targets` that the kernel allows.
    pub fn compile(&self, targets: &[Target], options: &Options) -> Result<Compiled, Failure> {
        if options.verify && !cfg!(feature = "verify") {
            let message = "ISOWAVE_VERIFY=1 needs isowave's feature `verify`";
            return Err(self.failure(None, message.into()));
        }
        let allowed = self.options.targets.as_deref().unwrap_or(targets);
        let mut targets = targets.to_vec();
        targets.keep(|target| allowed.contains(target));
        let mut binaries = Ok(Vec::new());
        let output = self.translate_then(&mut |module| {
            binaries = pipeline::compile_on_deep_stack(module, &targets, options);
        })?;
        let binaries = self.placed(&output.locations, || binaries)?;
        if self.options.deny_bounds_checks {
            self.deny_bounds_checks(&output, &targets, options)?;
        }
        let site = |site: front::Site| Site {
            file: self.program.items[site.at.item.0].file.clone(),
            line: site.at.line,
            message: site.message,
            values: site.values.each().map_vec(String::from),
        };
        let compiled = Compiled {
            name: self.name(),
            block: self.options.block,
            params: output.params,
            panics: output.panics.into_iter().map_vec(site),
            prints: output.prints.into_iter().map_vec(site),
            trait_calls: output.trait_calls,
            choices: output.choices,
            binaries,
        };
        if let Some(folder) = env::var_os("ISOWAVE_DUMP") {
            dump(Path::new(&folder), &compiled).map_err(|error| {
                let folder = folder.display();
                self.failure(
                    None,
                    format!("cannot write to ISOWAVE_DUMP={folder}: {error}"),
                )
            })?;
        }
        Ok(compiled)
    }

    /// An error for each check of an index that is left on some target.
    fn deny_bounds_checks(
        &self,
        output: &front::Output,
        targets: &[Target],
        options: &Options,
    ) -> Result<(), Failure> {
        let mut left = Vec::new();
        for &target in targets {
            let module = self.placed(&output.locations, || {
                pipeline::optimise(output.module.clone(), target, options)
            })?;
            for function in module.functions.values() {
                function.walk_insts(function.body, |inst| {
                    if let Imm::Site(site) = inst.imm
                        && output.bounds_checks.contains(&site)
                    {
                        left.push(module.sites[site].loc.0 as usize);
                    }
                });
            }
        }
        left.arrange();
        left.dedup();
        let file = |item: ItemId| &self.program.items[item.0].file;
        let errors = left.each().map(|index| {
            let at = &output.locations[index];
            let message = "this index is checked at run time, which `deny(bounds_checks)` forbids: \
                           compare it with `len()` first, or use `get` or an iterator";
            let error = self.failure(Some(at), message.into()).error;
            // The errors of one kernel are shown in one file.
            match file(at.item) == file(self.item) {
                true => error,
                false => syn::Error::new(self.function.sig.ident.span(), error),
            }
        });
        let all = errors.reduce(|mut all, next| {
            all.combine(next);
            all
        });
        all.map_or(Ok(()), |error| {
            Err(Failure {
                item: self.item,
                error,
            })
        })
    }

    fn placed<T>(
        &self,
        locations: &[Location],
        stage: impl FnOnce() -> Result<T, isowave_ir::Error>,
    ) -> Result<T, Failure> {
        self.guarded(stage)?
            .map_err(|error| self.failure(locations.get(error.loc.0 as usize), error.message))
    }

    fn guarded<T>(&self, stage: impl FnOnce() -> T) -> Result<T, Failure> {
        catch_unwind(AssertUnwindSafe(stage))
            .map_err(|panic| self.failure(None, internal_error(&*panic)))
    }

    /// rustc shows no source for another crate's spans, so the message also says where they are.
    pub fn failure(&self, at: Option<&Location>, mut message: String) -> Failure {
        let (item, span) = at.map_or((self.item, self.function.sig.ident.span()), |at| {
            (at.item, at.span)
        });
        if let Some(at) = at.filter(|at| at.item != self.item || self.arguments.is_some()) {
            let place = &self.program.items[at.item.0];
            let inside = header(&place.syntax).map(|(name, ..)| format!(" in `{name}`"));
            let (inside, kernel) = (inside.unwrap_or_default(), self.name());
            let (file, line) = (&place.file, at.line);
            write!(
                message,
                "\nat {file}:{line}{inside}, compiled for the kernel `{kernel}`"
            )
            .ok();
        }
        Failure {
            item,
            error: syn::Error::new(span, message),
        }
    }
}

/// Writes each binary as `CRATE.KERNEL.HASH.EXTENSION`, for the vendors' tools to read.
fn dump(folder: &Path, compiled: &Compiled) -> std::io::Result<()> {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
    fs::create_dir_all(folder)?;
    for binary in &compiled.binaries {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&binary.bytes);
        let extension = extension(binary.target);
        let mut forms = vec![("", &binary.bytes, &binary.listing)];
        forms.push_some((binary.proved.as_ref()).map(|p| (PROVED, &p.bytes, &p.listing)));
        forms.push_some((binary.coarse.as_ref()).map(|c| (COARSE, &c.bytes, &None)));
        for &(kind, bytes, listing) in &forms {
            let path = folder.join(format!(
                "{package}.{}.{hash:016x}.{kind}{extension}",
                compiled.name
            ));
            fs::write(&path, bytes)?;
            if let Some(listing) = listing {
                fs::write(path.with_extension("s"), listing)?;
            }
        }
    }
    Ok(())
}
