//! Restates the generic parameters of a method so that a free function can declare them.

use isowave_front::Separated;
use isowave_ir::lean::*;
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Generics, ImplItem, Item, ItemImpl, TraitItem, parse_quote};

use crate::source::text;

/// The generic parameters and bounds that hold in one function.
#[derive(Default)]
pub struct Context {
    pub params: TokenStream,
    pub bounds: TokenStream,
    /// What `Self` is.
    pub this: TokenStream,
}

impl Context {
    /// That of `function` in `item`. `None` where only the impl itself can read its bounds.
    pub fn of(item: &Item, function: &str) -> Option<Self> {
        let (mut all, mut this) = (Generics::default(), TokenStream::new());
        let add_own = |all: &mut Generics, signature: &syn::Signature| {
            if text(&signature.ident) == function {
                add(all, &signature.generics);
            }
        };
        match item {
            Item::Fn(function) => add_own(&mut all, &function.sig),
            Item::Impl(block) => {
                this = with_lifetimes(block.self_ty.to_token_stream());
                add(&mut all, &block.generics);
                for member in &block.items {
                    if let ImplItem::Fn(function) = member {
                        add_own(&mut all, &function.sig);
                    }
                }
            }
            Item::Trait(declaration) => {
                let (name, arguments) =
                    (&declaration.ident, declaration.generics.split_for_impl().1);
                this = quote!(__Self);
                add(&mut all, &parse_quote!(<__Self: #name #arguments>));
                add(&mut all, &declaration.generics);
                for member in &declaration.items {
                    if let TraitItem::Fn(function) = member {
                        add_own(&mut all, &function.sig);
                    }
                }
            }
            _ => {}
        }
        let (params, _, bounds) = all.split_for_impl();
        let restated = |tokens: TokenStream| match item {
            Item::Impl(block) => Some(with_self(qualified(tokens, block)?, &this)),
            _ => Some(with_self(tokens, &this)),
        };
        Some(Self {
            params: restated(quote!(#params))?,
            bounds: restated(quote!(#bounds))?,
            this,
        })
    }
}

/// A receiver is tried by value too, so every parameter is made `Sized`. They are also made
/// `'static`, for want of the signature that implied their lifetimes.
fn add(all: &mut Generics, generics: &Generics) {
    for param in generics.params.values() {
        all.params.push(param.clone());
    }
    let predicates = &mut all.make_where_clause().predicates;
    for predicate in generics
        .where_clause
        .iter()
        .flat_each(|c| c.predicates.values())
    {
        predicates.push(predicate.clone());
    }
    for syn::TypeParam { ident, .. } in generics.type_params() {
        predicates.push(parse_quote!(#ident: ::core::marker::Sized + 'static));
    }
    for syn::LifetimeParam { lifetime, .. } in generics.lifetimes() {
        predicates.push(parse_quote!(#lifetime: 'static));
    }
}

fn is_sign(token: Option<&TokenTree>, wanted: char) -> bool {
    matches!(token, Some(TokenTree::Punct(sign)) if sign.as_char() == wanted)
}

/// Names the trait in each `Self::Type`. `None` if one belongs to a supertrait.
fn qualified(tokens: TokenStream, block: &ItemImpl) -> Option<TokenStream> {
    let tokens = tokens.into_iter().collect_vec();
    let mut written = TokenStream::new();
    for (index, token) in tokens.iter().enumerate() {
        let is_path = (1..3).all(|ahead| is_sign(tokens.get(index + ahead), ':'));
        written.extend(match token {
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), qualified(group.stream(), block)?).into_token_stream()
            }
            TokenTree::Ident(word) if word == "Self" && is_path => {
                let name = tokens.get(index + 3)?.to_string();
                let members = block.items.iter();
                members.find(|own| matches!(own, ImplItem::Type(ty) if ty.ident == name))?;
                let implemented = with_lifetimes(block.trait_.as_ref()?.1.to_token_stream());
                quote!(<Self as #implemented>)
            }
            _ => token.to_token_stream(),
        });
    }
    Some(written)
}

pub fn with_self(tokens: TokenStream, ty: &TokenStream) -> TokenStream {
    let mut replaced = TokenStream::new();
    for token in tokens {
        replaced.extend(match token {
            TokenTree::Ident(word) if word == "Self" => ty.clone(),
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), with_self(group.stream(), ty)).into_token_stream()
            }
            other => other.into(),
        });
    }
    replaced
}

/// A bound cannot leave lifetimes out, as the header of an impl can.
fn with_lifetimes(ty: TokenStream) -> TokenStream {
    let tokens = ty.into_iter().collect_vec();
    let mut written = TokenStream::new();
    for (index, token) in tokens.iter().enumerate() {
        written.extend(match token {
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), with_lifetimes(group.stream())).into_token_stream()
            }
            TokenTree::Ident(word) if word == "_" => quote!(static),
            _ if is_sign(Some(token), '&') && !is_sign(tokens.get(index + 1), '\'') => {
                quote!(&'static)
            }
            _ => token.to_token_stream(),
        });
    }
    written
}
