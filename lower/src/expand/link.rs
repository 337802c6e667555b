//! The end of a chain: defines a carrier, or compiles a kernel, from what the chain gathered.

use std::fmt::Write as _;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::AngleBracketedGenericArguments;

use super::opened::Opened;
use super::outline::{Bodies, outline};
use super::record::{self, Meaning, Reader, Record, Records};
use super::{cache, carrier, premises, transcript};
use crate::compile::{Job, TARGETS, default_options};
use crate::host::descriptor::{self, Description};

pub fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let mut input = Reader::new(input);
    let purpose = input.ident()?.to_string();
    let mut request = Reader::new(input.group()?);
    let (mut carried, mut records) = (Vec::new(), Records::default());
    while !input.is_empty() {
        let mut load = Reader::new(input.group()?);
        carried.extend(Reader::new(load.group()?).idents()?);
        records.add_all(load)?;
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
            tokens.extend(premises::confirm(&records, &id, &name.to_string()));
            if has_impls
                && let Some((records, _)) = outline(&records, &id, Bodies::Dropped)
                && let Some(opened) = Opened::new(&records)?
            {
                tokens.extend(opened.hiding().guard(opened.ids[&id]));
            }
            Ok(tokens)
        }
        "kernel" => {
            let (id, _) = add_own(request, &carried, &mut records)?;
            let read = records.read()?;
            let Some(opened) = Opened::new(&read)? else {
                return Ok(descriptor::failed());
            };
            let job = opened.job(&id, None, Vec::new())?;
            let premises = premises::confirm(&records, &id, &job.name());
            let launcher = job.function.sig.ident.to_token_stream();
            let compiled = transcribed(quote!(#id () []), &records)
                .unwrap_or_else(|| compile(&launcher, &job, &read, &opened));
            Ok(quote!({ #premises #compiled }))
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
    let read = records.read()?;
    let (Some(opened), Some((_, Meaning::Record(id)))) = (Opened::new(&read)?, links.pop()) else {
        return Ok(TokenStream::new());
    };
    let written_links = record::write_links(&links);
    let job = (opened.job(&id, Some(arguments.clone()), links))
        .map_err(|error| syn::Error::new_spanned(&launcher, error))?;
    descriptor::check_arguments(job.function, &arguments)?;
    let compiled = transcribed(quote!(#id (#arguments) #written_links), &records)
        .unwrap_or_else(|| compile(&launcher, &job, &read, &opened));
    Ok(descriptor::instance(
        &launcher,
        job.function,
        &arguments,
        compiled,
    ))
}

/// What stands for the compiled kernel, if `cargo isowave` has asked for its source.
fn transcribed(kernel: TokenStream, records: &Records) -> Option<TokenStream> {
    transcript::is_wanted().then(|| {
        let (error, failed) = (
            transcript::error(quote!(#kernel #records)),
            descriptor::failed(),
        );
        quote!({ #error #failed })
    })
}

fn compile(
    launcher: &TokenStream,
    job: &Job,
    records: &[(Ident, Record)],
    opened: &Opened,
) -> TokenStream {
    let file = &opened.program.items[job.item.0].file;
    let entry = cache::Entry::new(file, &job.name(), |key| {
        record::describe(records, key);
        writeln!(key, "{:?}", (job.item, &job.argument_links)).ok();
        transcript::write(job.arguments.to_token_stream(), key);
    });
    let description = cache::kept(entry, Description::parse, || describe(job, records, opened));
    (description.and_then(|description| descriptor::expression(launcher, job, &description)))
        .unwrap_or_else(|error| {
            let (error, failed) = (error.into_compile_error(), descriptor::failed());
            quote!({ #error #failed })
        })
}

fn describe(job: &Job, records: &[(Ident, Record)], opened: &Opened) -> syn::Result<Description> {
    let compiled = job.compile(TARGETS, &default_options());
    let compiled = compiled.map_err(|failure| failure.error)?;
    let hiding = opened.hiding();
    for choice in &compiled.choices {
        let member = &choice.member;
        if choice.ty.is_some_and(|ty| hiding.is_guarded(ty, member))
            || premises::is_confirmed(records, choice)
        {
            continue;
        }
        let message = match choice.ty {
            Some(ty) if !hiding.can_probe(ty) => format!(
                "rustc would prefer an inherent `{member}` here, and a kernel cannot tell that there \
                 is none: write `Trait::{member}(..)` or the `*` of a `Deref`, or put the impl in the \
                 `#[device] mod` of its type"
            ),
            _ => format!(
                "a kernel cannot confirm that rustc takes the same `{member}` here: `use` in this \
                 body each `#[device]` trait that it calls, or write the path, as in \
                 `Trait::{member}` or `<Type as Trait>::{member}`"
            ),
        };
        return Err(job.failure(Some(&choice.at), message).error);
    }
    let embed = |bytes: &[u8], _: &str| Literal::byte_string(bytes).into_token_stream();
    Ok(Description::new(job, &compiled, embed))
}
