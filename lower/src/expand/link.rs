//! The end of a chain: defines a carrier, or compiles a kernel, from what the chain gathered.

use std::collections::HashMap;

use isowave_front::{self as front, ItemId, Program};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{
    AngleBracketedGenericArguments, Item, ItemEnum, ItemImpl, ItemStruct, Type, parse_quote,
};

use super::carrier;
use super::record::{Link, Meaning, Reader, Record, Records};
use crate::compile::{Job, TARGETS, default_options};
use crate::host::{descriptor, facts};
use crate::source::options::KernelOptions;
use crate::source::paths::Path;
use crate::source::{Errors, text};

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
            let impls = Reader::new(request.group()?).idents()?;
            let id = add_own(request, &carried, &mut records)?;
            let mut tokens = carrier::define(&vis, &name, &id, quote!((#id) #records));
            if !impls.is_empty()
                && let Some(opened) = Opened::new(records)?
            {
                tokens.extend(impls.iter().filter_map(|block| opened.probes(&id, block)));
            }
            Ok(tokens)
        }
        "kernel" => {
            let id = add_own(request, &carried, &mut records)?;
            let Some(opened) = Opened::new(records)? else {
                return Ok(descriptor::failed());
            };
            let job = opened.job(&id, None, Vec::new())?;
            Ok(compile(&job.function.sig.ident.to_token_stream(), &job))
        }
        _ => instance(request, &carried, records),
    }
}

/// Adds the records that started the chain, now that their links are known, and gives the first.
fn add_own(mut own: Reader, carried: &[Ident], records: &mut Records) -> syn::Result<Ident> {
    let root = own.ident()?;
    let mut id = root.clone();
    loop {
        let record = Record::read(own.group()?, carried)?;
        records.add(id, quote!(#record));
        if own.is_empty() {
            return Ok(root);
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
    let compiled = compile(&launcher, &job);
    Ok(descriptor::instance(
        &launcher,
        job.function,
        &arguments,
        compiled,
    ))
}

fn compile(launcher: &TokenStream, job: &Job) -> TokenStream {
    let compiled = job.compile(TARGETS, &default_options());
    (compiled.map_err(|failure| failure.error))
        .and_then(|done| {
            descriptor::expression(launcher, job, &done, |binary| {
                Literal::byte_string(&binary.bytes).into_token_stream()
            })
        })
        .unwrap_or_else(|error| {
            let (error, failed) = (error.into_compile_error(), descriptor::failed());
            quote!({ #error #failed })
        })
}

/// Records as the front end takes them.
struct Opened {
    program: Program,
    ids: HashMap<Ident, ItemId>,
    kernels: HashMap<ItemId, KernelOptions>,
}

impl Opened {
    /// `None` if an item had errors.
    fn new(records: Records) -> syn::Result<Option<Self>> {
        let ids = records.all.iter().enumerate();
        let mut opened = Self {
            program: Program::default(),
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
                unchecked: options.body.unchecked,
                fast_math: options.body.fast_math,
                links: opened.links(record.links),
            };
            opened.program.items.push(item);
            if record.attribute == "kernel" {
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

    /// Confirms that nothing unseen hides the members that an impl gives its type. Where the type
    /// or the trait is from another module, only the end of the chain knows those members.
    fn probes(&self, owner: &Ident, id: &Ident) -> Option<TokenStream> {
        let items = &self.program.items;
        let item = &items[self.ids[id].0];
        let Item::Impl(block) = &item.syntax else {
            return None;
        };
        let (Type::Path(ty), Some(_), true) = (
            &*block.self_ty,
            &block.trait_,
            block.generics.params.is_empty(),
        ) else {
            return None;
        };
        let words = Path::of(&ty.path).words();
        let link = item.links.iter().find(|link| link.path == words)?;
        let front::Target::Item {
            item: definition, ..
        } = link.target
        else {
            return None;
        };
        let (Item::Struct(ItemStruct { ident: name, .. })
        | Item::Enum(ItemEnum { ident: name, .. })) = &items[definition.0].syntax
        else {
            return None;
        };
        // The impl may call the type by another name than its inherent impls do.
        let renamed = Item::Impl(ItemImpl {
            self_ty: parse_quote!(#name),
            ..block.clone()
        });
        let others = items.iter().map(|item| &item.syntax);
        let others =
            others.filter(|item| !matches!(item, Item::Impl(other) if other.trait_.is_some()));
        let alias = format_ident!("__isowave_{owner}_{id}");
        let members = facts::trait_members(name, others.chain([&renamed]));
        let probes = members.iter().enumerate().map(|(index, member)| {
            let module = format_ident!("{alias}_{index}");
            facts::no_inherent_member(
                module,
                &parse_quote!(super::#alias),
                &text(member),
                ty.span(),
            )
        });
        Some(quote!(#[allow(dead_code, non_camel_case_types)] type #alias = #ty; #(#probes)*))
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
