//! `#[kernel]` and `instantiate!`: a launcher, and the chains that end in compiling.

use isowave_front::Separated;
use isowave_ir::lean::*;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{AngleBracketedGenericArguments, Item, Token};

use super::carrier::{self, Site};
use super::device::{Member, Scope, carry};
use super::record::{Identities, Kind, write_links};
use crate::host::facts::Facts;
use crate::host::{checked, descriptor, launcher};
use crate::source::options::KernelOptions;
use crate::source::paths::Path;
use crate::source::{Errors, check_nesting, scan};

pub fn expand(arguments: TokenStream, mut item: Item) -> syn::Result<TokenStream> {
    let mut errors = Errors::default();
    let options = match &item {
        Item::Fn(kernel) if kernel.sig.receiver().is_none() => {
            let options = KernelOptions::parse(arguments.clone(), &kernel.sig, &mut errors);
            launcher::check(kernel, &options, &mut errors);
            options
        }
        _ => {
            let message = "`#[kernel]` goes on a function outside any `impl`";
            errors.push(syn::Error::new(Span::call_site(), message));
            let checked = checked::copy(&item, &mut errors);
            return Ok(quote!(#errors #checked));
        }
    };
    let mut identities = Identities::new(&item);
    let mut facts = Facts::default();
    let (id, attribute) = (identities.next(), (Kind::Kernel, arguments));
    let mut member = Member::new(
        id,
        attribute,
        &mut item,
        &Scope::new(identities.home()),
        &mut facts,
        &mut errors,
    );
    let (Item::Fn(checked), Item::Fn(kernel)) = (checked::copy(&item, &mut errors), item) else {
        unreachable!("a function stays one");
    };
    if !errors.is_empty() {
        member.poison();
    }

    let name = &kernel.sig.ident;
    let (mut compiled, mut instances) = (descriptor::failed(), TokenStream::new());
    if !launcher::is_generic(&kernel.sig) {
        let Member {
            id,
            record,
            carried,
            ..
        } = &member;
        let chain = carrier::chain(
            carried,
            quote!(kernel { #id { #record } }),
            Site::Kernel,
            &mut identities,
        );
        compiled = quote!({ #chain });
    } else if errors.keep(carrier::check_name(name)).is_some() {
        instances = carry(&kernel.vis, name, &member, &Map::default(), &mut identities);
        let path = Path {
            global: false,
            segments: vec![name.clone()],
        };
        for arguments in options.instances {
            instances.extend(instance(&path, arguments, &mut identities));
        }
    }
    let launcher = launcher::launcher(&kernel, checked, compiled);
    Ok(quote!(#errors #launcher #instances #facts))
}

pub fn instantiate(input: TokenStream) -> syn::Result<TokenStream> {
    check_nesting(input.clone())?;
    let mut identities = Identities::new(&input);
    let mut tokens = TokenStream::new();
    let list = Punctuated::<syn::Path, Token![,]>::parse_terminated.parse2(input)?;
    for written in list.values() {
        let (path, arguments) = crate::source::paths::split_instance(written)?;
        tokens.extend(instance(&path, arguments, &mut identities));
    }
    Ok(tokens)
}

fn instance(
    kernel: &Path,
    mut arguments: AngleBracketedGenericArguments,
    identities: &mut Identities,
) -> TokenStream {
    let (mut errors, mut facts) = (Errors::default(), Facts::default());
    let scan = scan::generic_arguments(&mut arguments, &mut errors);
    let (mut links, mut carried) = Scope::new(identities.home()).links(&scan, &mut facts);
    links.push((kernel.words(), carried.place(kernel)));
    let links = write_links(&links);
    let request = quote!(instance { (#kernel) (#arguments) #links });
    let chain = carrier::chain(&carried, request, Site::Kernel, identities);
    quote!(#errors #facts const _: () = { #chain };)
}
