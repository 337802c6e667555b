//! The end of a chain: defines a carrier, or compiles a kernel, from what the chain gathered.

use std::collections::HashMap;
use std::fmt::Write as _;

use isowave_front::{self as front, ItemId, Program};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::{AngleBracketedGenericArguments, Item};

use super::hiding::{Notes, Survey};
use super::record::{self, Kind, Link, Meaning, Reader, Record, Records};
use super::{cache, carrier};
use crate::compile::{Job, TARGETS, default_options};
use crate::host::descriptor::{self, Description};
use crate::source::Errors;
use crate::source::options::KernelOptions;

pub fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let mut input = Reader::new(input);
    let purpose = input.ident()?.to_string();
    let mut request = Reader::new(input.group()?);
    let (mut carried, mut records) = (Vec::new(), Records::default());
    while !input.is_empty() {
        let mut load = Reader::new(input.group()?);
        carried.extend(Reader::new(load.group()?).idents()?);
        while !load.is_empty() {
            records.add(load.ident()?, load.group()?);
        }
    }
    match purpose.as_str() {
        "part" => {
            let id = request.ident()?;
            let load = quote!((#(#carried)*) #records);
            Ok(carrier::define(&syn::Visibility::Inherited, &id, &id, load))
        }
        "carrier" => {
            let (vis, name) = (syn::parse2(request.group()?)?, request.ident()?);
            let (id, has_impls) = add_own(request, &carried, &mut records)?;
            let mut tokens = carrier::define(&vis, &name, &id, quote!((#id) #records));
            if (has_impls || records.any_reaches_far())
                && let Some(opened) = Opened::new(records)?
            {
                let (survey, root) = (opened.survey(), opened.ids[&id]);
                tokens.extend(survey.guard(root));
                let callers = opened.notes[root.0].impls.iter().chain([&root]);
                tokens.extend(callers.map(|&caller| survey.probes(caller)));
            }
            Ok(tokens)
        }
        "kernel" => {
            let (id, _) = add_own(request, &carried, &mut records)?;
            let Some(opened) = Opened::new(records)? else {
                return Ok(descriptor::failed());
            };
            let job = opened.job(&id, None, Vec::new())?;
            let probes = opened.survey().probes(job.item);
            let compiled = compile(&job.function.sig.ident.to_token_stream(), &job, &opened);
            Ok(quote!({ #probes #compiled }))
        }
        _ => instance(request, &carried, records),
    }
}

/// Adds the records that started the chain, now that their links are known. Gives the first, and
/// whether it has impls.
fn add_own(
    mut own: Reader,
    carried: &[Ident],
    records: &mut Records,
) -> syn::Result<(Ident, bool)> {
    let root = own.ident()?;
    let (mut id, mut has_impls) = (root.clone(), false);
    loop {
        let record = Record::read(own.group()?, carried)?;
        has_impls |= id == root && !record.impls.is_empty();
        records.add(id, quote!(#record));
        if own.is_empty() {
            return Ok((root, has_impls));
        }
        id = own.ident()?;
    }
}

fn instance(mut request: Reader, carried: &[Ident], records: Records) -> syn::Result<TokenStream> {
    let launcher = request.group()?;
    let arguments: AngleBracketedGenericArguments = syn::parse2(request.group()?)?;
    let mut links = request.links(carried)?;
    let (Some(opened), Some((_, Meaning::Record(id)))) = (Opened::new(records)?, links.pop())
    else {
        return Ok(TokenStream::new());
    };
    let job = (opened.job(&id, Some(arguments.clone()), links))
        .map_err(|error| syn::Error::new_spanned(&launcher, error))?;
    descriptor::check_arguments(job.function, &arguments)?;
    let compiled = compile(&launcher, &job, &opened);
    Ok(descriptor::instance(
        &launcher,
        job.function,
        &arguments,
        compiled,
    ))
}

fn compile(launcher: &TokenStream, job: &Job, opened: &Opened) -> TokenStream {
    let file = &opened.program.items[job.item.0].file;
    let entry = cache::Entry::new(file, &job.name(), |key| opened.describe(job, key));
    let kept = entry
        .as_ref()
        .and_then(|entry| Description::parse(&entry.read()?));
    let description = kept.map_or_else(
        || {
            let description = describe(job, opened)?;
            entry.inspect(|entry| entry.write(&description.to_string()));
            Ok(description)
        },
        Ok,
    );
    (description.and_then(|description| descriptor::expression(launcher, job, &description)))
        .unwrap_or_else(|error| {
            let (error, failed) = (error.into_compile_error(), descriptor::failed());
            quote!({ #error #failed })
        })
}

fn describe(job: &Job, opened: &Opened) -> syn::Result<Description> {
    let compiled = job.compile(TARGETS, &default_options());
    let compiled = compiled.map_err(|failure| failure.error)?;
    if let Some(choice) = opened.survey().unconfirmed(&compiled.choices) {
        let member = &choice.member;
        let message = format!(
            "rustc would prefer an inherent `{member}` here, and a kernel cannot tell that there is \
             none: write `Trait::{member}(..)` or the `*` of a `Deref`, or put the impl in the \
             `#[device] mod` of its type"
        );
        return Err(job.failure(Some(&choice.at), message).error);
    }
    let embed = |bytes: &[u8], _: &str| Literal::byte_string(bytes).into_token_stream();
    Ok(Description::new(job, &compiled, embed))
}

/// Records as the front end takes them.
struct Opened {
    program: Program,
    notes: Vec<Notes>,
    /// Each item's options and tokens.
    written: Vec<[TokenStream; 2]>,
    ids: HashMap<Ident, ItemId>,
    kernels: HashMap<ItemId, KernelOptions>,
}

impl Opened {
    /// `None` if an item had errors.
    fn new(records: Records) -> syn::Result<Option<Self>> {
        let ids = records.all.iter().enumerate();
        let mut opened = Self {
            program: Program::default(),
            notes: Vec::new(),
            written: Vec::new(),
            ids: ids
                .map(|(index, (id, _))| (id.clone(), ItemId(index)))
                .collect(),
            kernels: HashMap::new(),
        };
        for (id, record) in records.all {
            let record = Record::read(record, &[])?;
            if record.item.is_empty() {
                return Ok(None);
            }
            opened
                .written
                .push([record.options.clone(), record.item.clone()]);
            let syntax = syn::parse2(record.item)?;
            let options = match &syntax {
                Item::Fn(function) => {
                    KernelOptions::parse(record.options, &function.sig, &mut Errors::default())
                }
                _ => KernelOptions::default(),
            };
            let item = front::Item {
                syntax,
                file: record.file,
                home: record.home,
                unchecked: options.body.unchecked,
                fast_math: options.body.fast_math,
                links: opened.links(record.links),
            };
            opened.program.items.push(item);
            opened.notes.push(Notes {
                number: record::number(&id),
                impls: record.impls.iter().map(|id| opened.ids[id]).collect(),
                guarded: record.guarded,
                reaches_far: record.kind == Kind::Far,
            });
            if record.kind == Kind::Kernel {
                opened.kernels.insert(opened.ids[&id], options);
            }
        }
        Ok(Some(opened))
    }

    fn links(&self, links: Vec<Link>) -> Vec<front::Link> {
        let link = |(path, meaning): Link| front::Link {
            scope: Vec::new(),
            path,
            target: match meaning {
                Meaning::Record(id) => front::Target::Item {
                    item: self.ids[&id],
                    inner: Vec::new(),
                },
                Meaning::Builtin(real) => front::Target::Builtin(real),
                Meaning::Carrier(_) => unreachable!("reading a link resolves it"),
            },
        };
        links.into_iter().map(link).collect()
    }

    /// Writes all that the result of `job` depends on. That leaves out identities, which change
    /// with any edit earlier in a file.
    fn describe(&self, job: &Job, key: &mut String) {
        let mut homes = HashMap::new();
        for (index, item) in self.program.items.iter().enumerate() {
            let home = item.home.iter().map(|word| {
                let next = homes.len();
                *homes.entry(word).or_insert(next)
            });
            let home: Vec<_> = home.collect();
            let Notes {
                impls,
                guarded,
                reaches_far,
                ..
            } = &self.notes[index];
            writeln!(
                key,
                "{:?}",
                (&item.file, home, &item.links, impls, guarded, reaches_far)
            )
            .ok();
            for tokens in &self.written[index] {
                cache::describe(tokens.clone(), key);
                key.push('\n');
            }
        }
        writeln!(key, "{:?}", (job.item, &job.argument_links)).ok();
        cache::describe(job.arguments.to_token_stream(), key);
    }

    fn survey(&self) -> Survey<'_> {
        Survey {
            items: &self.program.items,
            notes: &self.notes,
        }
    }

    fn job<'a>(
        &'a self,
        id: &Ident,
        arguments: Option<AngleBracketedGenericArguments>,
        links: Vec<Link>,
    ) -> syn::Result<Job<'a>> {
        let item = self.ids[id];
        let (Some(options), Item::Fn(function)) =
            (self.kernels.get(&item), &self.program.items[item.0].syntax)
        else {
            return Err(syn::Error::new(id.span(), "this is not a `#[kernel]`"));
        };
        Ok(Job {
            program: &self.program,
            item,
            function,
            options,
            arguments,
            argument_links: self.links(links),
        })
    }
}
