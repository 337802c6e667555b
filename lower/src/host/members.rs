//! Has rustc confirm that a type has no inherent member of some name.
//!
//! Kernels do not see an `impl` outside a `#[device] mod`. If one gave a type a member with the
//! name of a trait's, the host would call that, and a kernel the trait's. There are two ways to ask:
//!
//! | | Stands | Notices |
//! |---|---|---|
//! | A [`guard`] | Once, beside the type | Any such member, however private |
//! | A [`probe`] | Anywhere, any number of times | The members that can be called from there |

use isowave_front::Separated;
use isowave_ir::lean::*;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{GenericParam, Generics, ImplItem, Item, ItemImpl, TraitItem, Type};

use crate::source::{header, leaves, text};

/// The name and parameters of a struct or enum.
pub fn as_type(item: &Item) -> Option<(&Ident, &Generics)> {
    match item {
        Item::Enum(item) => Some((&item.ident, &item.generics)),
        Item::Struct(item) => Some((&item.ident, &item.generics)),
        _ => None,
    }
}

/// The path of a type, or of what it refers to.
pub fn named(ty: &Type) -> Option<&syn::Path> {
    match ty {
        Type::Group(inner) => named(&inner.elem),
        Type::Paren(inner) => named(&inner.elem),
        Type::Reference(inner) => named(&inner.elem),
        Type::Path(ty) => Some(&ty.path),
        _ => None,
    }
}

pub fn is_blanket(block: &ItemImpl) -> bool {
    let params = block.generics.type_params();
    named(&block.self_ty).is_some_and(|path| params.any(|param| path.is_ident(&param.ident)))
}

/// The last word of the path of an impl's trait.
pub fn trait_name(block: &ItemImpl) -> Option<&Ident> {
    Some(&block.trait_.as_ref()?.1.segments.last()?.ident)
}

/// The functions and constants of an impl or trait.
pub fn members(item: &Item) -> Vec<&Ident> {
    match item {
        Item::Impl(block) => (block.items.iter())
            .map_some(|member| match member {
                ImplItem::Const(constant) => Some(&constant.ident),
                ImplItem::Fn(function) => Some(&function.sig.ident),
                _ => None,
            })
            .collect_vec(),
        Item::Trait(declaration) => (declaration.items.iter())
            .map_some(|member| match member {
                TraitItem::Const(constant) => Some(&constant.ident),
                TraitItem::Fn(function) => Some(&function.sig.ident),
                _ => None,
            })
            .collect_vec(),
        _ => Vec::new(),
    }
}

/// What derives, the standard blanket impls and the impls among `items` give the type `ty`, less
/// what its inherent impls there define.
pub fn from_traits(ty: &Item, items: &[Item]) -> Vec<Ident> {
    let (Some(_), Some((name, _, attrs))) = (as_type(ty), header(ty)) else {
        return Vec::new();
    };
    let mut standard = vec![
        ("Into".into(), name.span()),
        ("TryInto".into(), name.span()),
    ];
    let derives = attrs
        .iter()
        .such_that(|attr| attr.path().is_ident("derive"));
    let derives = derives.map_some(|attr| attr.meta.require_list().ok());
    standard.push_all(
        (derives.flat_each(|list| leaves(list.tokens.clone())))
            .map(|word| (word.to_string(), word.span())),
    );
    let (mut given, mut inherent) = (Map::default(), Set::default());
    for item in items {
        let Item::Impl(block) = item else { continue };
        let last = named(&block.self_ty).and_then(|path| path.segments.last());
        if last.is_none_or(|last| last.ident != *name) && !is_blanket(block) {
            continue;
        }
        let Some(implemented) = trait_name(block) else {
            inherent.extend(members(item).each().map(text));
            continue;
        };
        let is_declaration = |item: &&Item| header(item).is_some_and(|h| h.0 == implemented);
        let declaration = items.iter().find(is_declaration);
        if declaration.is_none() {
            standard.push((text(implemented), implemented.span()));
            if implemented == "Iterator" {
                standard.push(("IntoIterator".into(), implemented.span()));
            }
        }
        let names = declaration
            .into_iter()
            .followed_by([item])
            .flat_each(members);
        given.extend(names.map(|name| (text(name), name.span())));
    }
    for (implemented, span) in standard {
        for member in isowave_front::trait_members(&implemented) {
            given.entry(member.into()).or_insert(span);
        }
    }
    given
        .sorted()
        .such_that(|&(name, _)| !inherent.contains(name))
        .map_vec(|(name, span)| Ident::new_raw(name, *span))
}

/// Defines `members` for the type `ty`, so that any other definition is a duplicate.
///
/// The bound never holds, so no call finds them. But rustc may not rely on that when it looks for
/// duplicates, since the trait is another crate's.
pub fn guard(ty: &Item, members: &[Ident]) -> TokenStream {
    let Some((name, generics)) = as_type(ty).filter(|_| !members.is_empty()) else {
        return TokenStream::new();
    };
    let (params, arguments, bounds) = generics.split_for_impl();
    let bounds = bounds
        .into_iter()
        .flat_each(|clause| clause.predicates.values());
    let members = members.iter().map(|member| {
        let span = Span::call_site().located_at(member.span());
        let member = Ident::new_raw(&text(member), span);
        quote_spanned!(span=> fn #member() {})
    });
    for_rustc(quote! {
        impl #params #name #arguments
        where #(#bounds,)* for<'never> &'never (): ::isowave::__private::OnlyInTheDeviceMod
        { #(#members)* }
    })
}

/// Generic arguments that the type surely accepts. It has none if its parameters have bounds.
pub fn any_arguments(generics: &Generics) -> Option<Vec<TokenStream>> {
    if (generics.where_clause.as_ref()).is_some_and(|clause| !clause.predicates.is_empty()) {
        return None;
    }
    let is_relaxed = |bound: &syn::TypeParamBound| matches!(bound, syn::TypeParamBound::Trait(bound) if matches!(bound.modifier, syn::TraitBoundModifier::Maybe(_)));
    let argument = |param: &GenericParam| match param {
        GenericParam::Lifetime(_) => Some(quote!('static)),
        GenericParam::Type(param) => param.bounds.iter().all(is_relaxed).then(|| quote!(())),
        GenericParam::Const(param) => Some(match named(&param.ty)?.get_ident()? {
            ty if ty == "bool" => quote!(true),
            ty if ty == "char" => quote!('a'),
            _ => quote!(1),
        }),
    };
    generics.params.iter().map(argument).collect_some()
}

/// Lets a [`probe`] in any module or crate find the type `ty` by a number.
pub fn register(ty: &Item, number: u64) -> Option<TokenStream> {
    let (name, generics) = as_type(ty)?;
    let any = any_arguments(generics)?;
    let (params, arguments, _) = generics.split_for_impl();
    Some(for_rustc(quote! {
        impl #params ::isowave::__private::Numbered<#name #arguments, #number>
            for ::isowave::__private::Types
        {
            type Type = #name #arguments;
            type Example = #name<#(#any),*>;
        }
    }))
}

/// As [`probe`], for the type that was [registered](register) under `number`, with any arguments.
pub fn probe_registered(number: u64, member: &str, at: Span) -> TokenStream {
    let private = quote!(::isowave::__private);
    let ty = quote!(<#private::Types as #private::Numbered<_, #number>>::Type);
    probe_with(ty, quote!(#private::settle::<#number, _>), member, at)
}

/// The type with the full path `ty` has no inherent `member` that can be called from here.
pub fn probe(ty: TokenStream, member: &str, at: Span) -> TokenStream {
    probe_with(ty, quote!(::core::mem::drop), member, at)
}

fn probe_with(ty: TokenStream, then: TokenStream, member: &str, at: Span) -> TokenStream {
    let span = Span::call_site().located_at(at);
    let member = Ident::new_raw(member, span);
    // No trait is in scope in this module but its own.
    for_rustc(quote_spanned! {span=>
        #[no_implicit_prelude]
        mod probe {
            use ::isowave::__private::{FromTrait, not_inherent};
            trait Probe {
                const #member: FromTrait<Self> = FromTrait::NEW;
            }
            impl<T: ?::core::marker::Sized> Probe for T {}
            fn confirm() {
                #then(not_inherent(<#ty>::#member));
            }
        }
    })
}

/// rust-analyzer does not follow these tricks, and would report errors in them.
pub fn for_rustc(item: TokenStream) -> TokenStream {
    quote! {
        #[allow(warnings, unused, unexpected_cfgs, non_upper_case_globals, non_snake_case)]
        #[allow(deprecated, unstable_name_collisions, clippy::all, clippy::pedantic)]
        #[allow(redundant_lifetimes, single_use_lifetimes, unused_lifetimes)]
        const _: () = { #[cfg(not(rust_analyzer))] #item };
    }
}

/// Where `name` first comes after `.` or `::`.
pub fn first_selection(item: &Item, name: &str) -> Option<Span> {
    let mut before = [' '; 2];
    leaves(item.to_token_stream()).find_map(|token| {
        let is_selected = matches!(before, [_, '.'] | [':', ':']);
        before = match &token {
            TokenTree::Punct(sign) => [before[1], sign.as_char()],
            _ => [' '; 2],
        };
        matches!(&token, TokenTree::Ident(word) if is_selected && text(word) == name)
            .then(|| token.span())
    })
}
