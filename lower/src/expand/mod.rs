//! The procedural macros, as functions on tokens.
//!
//! A macro sees only its own item, so each `#[device]` item defines a *carrier*: a `macro_rules!`
//! under the item's own name that holds the item and all that it needs. A kernel expands to a chain
//! of calls through the carriers of its free names, which rustc resolves, and the last call is
//! `link`. No source file is read, and only the `cache` is kept between invocations.

mod cache;
mod carrier;
mod device;
mod fragments;
mod hiding;
mod kernel;
mod link;
mod opened;
mod outline;
mod premises;
mod record;
pub(crate) mod transcript;

use isowave_ir::lean::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Attribute, Item};

use crate::host::derive;
use crate::source::dependency::Dependency;
use crate::source::{cfg, check_nesting, header, portable_path};

pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute(quote!(kernel), arguments, item, kernel::expand)
}

pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute(quote!(device), arguments, item, device::expand)
}

pub fn instantiate(input: TokenStream) -> TokenStream {
    guarded(input, &kernel::instantiate)
}

pub fn device_copy(item: TokenStream) -> TokenStream {
    guarded(item, &|item| derive::device_copy(&syn::parse2(item)?))
}

/// The end of every chain of carriers.
pub fn link(input: TokenStream) -> TokenStream {
    guarded(input, &link::expand)
}

fn guarded(
    input: TokenStream,
    expand: &dyn Fn(TokenStream) -> syn::Result<TokenStream>,
) -> TokenStream {
    let expand = || {
        let dependency = Dependency::find();
        Ok(dependency.outgoing(expand(dependency.incoming(input))?))
    };
    let result = catch_unwind(AssertUnwindSafe(expand)).unwrap_or_else(|panic| {
        let message = crate::compile::internal_error(&*panic);
        Err(syn::Error::new(Span::call_site(), message))
    });
    result.unwrap_or_else(syn::Error::into_compile_error)
}

fn attribute(
    name: TokenStream,
    arguments: TokenStream,
    tokens: TokenStream,
    expand: fn(TokenStream, Item) -> syn::Result<TokenStream>,
) -> TokenStream {
    if let Err(error) = check_nesting(tokens.clone()) {
        return error.into_compile_error();
    }
    let arguments = Dependency::find().incoming(arguments);
    guarded(tokens, &|tokens| {
        let opened = fragments::open(tokens.clone());
        let mut item: Item = syn::parse2(opened.unwrap_or_else(|| tokens.clone()))?;
        let answers = attributes(&mut item).and_then(take_answers);
        let mut asked = Map::default();
        let mut items = vec![item];
        cfg::configure(&mut items, &mut |predicate| {
            let key = spelling(predicate.clone());
            let holds = answers.as_ref().is_none_or(|held| held.contains(&key));
            asked.insert(key, predicate.clone());
            holds
        })?;
        if answers.is_some() || asked.is_empty() {
            return items.pop().map_or(Ok(TokenStream::new()), |item| {
                expand(arguments.clone(), item)
            });
        }
        // Only rustc knows the crate's configuration, and it applies it to the attributes on an
        // item but not to those inside. So ask there, and run again.
        let questions = asked
            .sorted()
            .map(|(key, predicate)| quote!(#[cfg_attr(all(#predicate), isowave_holds = #key)]));
        Ok(quote!(#[::isowave::#name(#arguments)] #[isowave_holds = ""] #(#questions)* #tokens))
    })
}

/// Tokens as text that does not depend on their spacing, which a round trip may change.
fn spelling(tokens: TokenStream) -> String {
    let words = tokens.into_iter().map(|token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => spelling(group.stream()),
        TokenTree::Group(group) => format!("({})", spelling(group.stream())),
        leaf => leaf.to_string(),
    });
    words.collect()
}

fn attributes(item: &mut Item) -> Option<&mut Vec<Attribute>> {
    Some(match item {
        Item::Const(item) => &mut item.attrs,
        Item::Enum(item) => &mut item.attrs,
        Item::Fn(item) => &mut item.attrs,
        Item::Impl(item) => &mut item.attrs,
        Item::Mod(item) => &mut item.attrs,
        Item::Static(item) => &mut item.attrs,
        Item::Struct(item) => &mut item.attrs,
        Item::Trait(item) => &mut item.attrs,
        Item::Type(item) => &mut item.attrs,
        Item::Union(item) => &mut item.attrs,
        _ => return None,
    })
}

/// The predicates that rustc found to hold, if it has been asked.
fn take_answers(attrs: &mut Vec<Attribute>) -> Option<Vec<String>> {
    let answers: Vec<_> = attrs
        .extract_if(.., |attr| attr.path().is_ident("isowave_holds"))
        .map_some(|attr| {
            let value = attr.meta.require_name_value().ok()?.value.to_token_stream();
            Some(syn::parse2::<syn::LitStr>(value).ok()?.value())
        })
        .collect_vec();
    (!answers.is_empty()).then_some(answers)
}

fn file_of(item: &Item) -> String {
    let span = match item {
        Item::Fn(function) => function.block.brace_token.span.open(),
        Item::Impl(block) => block.impl_token.span,
        _ => header(item).map_or_else(Span::call_site, |(name, ..)| name.span()),
    };
    portable_path(Path::new(&span.file()))
}
