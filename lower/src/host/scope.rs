//! Asks rustc about the traits that are in scope where a device item stands.
//!
//! Each question is a statement that compiles only if the answer is the one that kernels assume.
//! They are type-checked with the generic parameters of the function that they are about, and never run.

use isowave_ir::lean::*;
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{GenericParam, Generics, ImplItem, Item, TraitItem, parse_quote};

use super::members::{as_type, for_rustc, probe_registered};
use crate::source::{leaves, text};

/// Gives every type each method that is asked about, so that any other is ambiguous.
const RIVAL: &str = "KernelsCallAnotherMethod__name_the_one_you_mean_by_its_path";

pub fn no_method(receiver: &str, member: &str) -> String {
    format!(
        "{{ use __rival::{RIVAL} as _; let receiver: {receiver} = loop {{}}; \
         let _: Other = receiver.r#{member}(); }}"
    )
}

/// `item` is the type's place among the [numbers](confirm).
pub fn not_inherent(item: usize) -> String {
    item.to_string()
}

/// The trait `name` is one that was [marked](mark).
pub fn in_scope(name: &str, ty: &str, arguments: &str) -> String {
    let marker = marker(name);
    format!("<{ty}>::{marker}(loop {{}}, ::core::marker::PhantomData::<{arguments}>);")
}

pub fn operator_in_scope(member: &str) -> String {
    format!("let _ = <::isowave::__private::OperatorTraitMustBeInScope>::r#{member};")
}

/// Where the inherent member is private, whatever rustc took in its place meets the rival.
pub fn reachable(ty: &str, member: &str) -> String {
    format!("{{ use __rival::{RIVAL} as _; let _ = <{ty}>::r#{member}; }}")
}

fn marker(of_trait: &str) -> String {
    format!("kernels_call_{of_trait}__which_must_be_in_scope")
}

/// Gives a trait a method that can be called wherever it is in scope.
pub fn mark(declaration: &mut syn::ItemTrait) {
    let marker = format_ident!("{}", marker(&text(&declaration.ident)));
    if let Some(arguments) = arguments(&declaration.generics) {
        declaration.items.push(parse_quote! {
            #[doc(hidden)]
            #[allow(non_snake_case, dead_code, clippy::all, clippy::pedantic)]
            fn #marker(&self, _: ::core::marker::PhantomData<#arguments>) {}
        });
    }
}

/// The generic parameters as one type. There is none if a constant's type is not plainly written.
fn arguments(generics: &Generics) -> Option<TokenStream> {
    let markers = generics.params.iter().map(|param| match param {
        GenericParam::Lifetime(_) => Some(TokenStream::new()),
        GenericParam::Type(syn::TypeParam { ident, .. }) => {
            Some(quote!(::core::marker::PhantomData<#ident>,))
        }
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
            let primitive = super::members::named(ty)?.get_ident()?;
            isowave_front::is_primitive(&text(primitive))
                .then(|| quote!(::isowave::__private::constant::#primitive<#ident>,))
        }
    });
    let markers = markers.collect::<Option<TokenStream>>()?;
    Some(quote!((#markers)))
}

/// Lets a question in any module or crate name the type `ty`, by a number and its arguments.
pub fn register(ty: &Item, number: u64) -> Option<TokenStream> {
    let (name, generics) = as_type(ty)?;
    let markers = arguments(generics)?;
    let (params, arguments, bounds) = generics.split_for_impl();
    let ty = quote!(#name #arguments);
    let [params, bounds] = [quote!(#params), quote!(#bounds)].map_each(|part| with_self(part, &ty));
    Some(for_rustc(quote! {
        impl #params ::isowave::__private::Applied<#ty, #number, #markers>
            for ::isowave::__private::Types #bounds
        {
            type Type = #ty;
        }
    }))
}

fn with_self(tokens: TokenStream, ty: &TokenStream) -> TokenStream {
    let tokens = tokens.into_iter().map(|token| match token {
        TokenTree::Ident(word) if word == "Self" => ty.clone(),
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), with_self(group.stream(), ty)).into_token_stream()
        }
        other => other.into(),
    });
    tokens.collect()
}

/// A bound cannot leave lifetimes out, as the header of an impl can.
fn with_lifetimes(ty: TokenStream) -> TokenStream {
    let is = |token: Option<&TokenTree>, wanted| matches!(token, Some(TokenTree::Punct(sign)) if sign.as_char() == wanted);
    let tokens = ty.into_iter().collect_vec();
    let mut written = TokenStream::new();
    for (index, token) in tokens.iter().enumerate() {
        written.extend(match token {
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), with_lifetimes(group.stream())).into_token_stream()
            }
            TokenTree::Ident(word) if word == "_" => quote!(static),
            _ if is(Some(token), '&') && !is(tokens.get(index + 1), '\'') => quote!(&'static),
            _ => token.to_token_stream(),
        });
    }
    written
}

/// The generic parameters and bounds that hold in one function, for a free function to declare.
#[derive(Default)]
pub struct Context {
    generics: Generics,
    /// What `Self` is.
    this: TokenStream,
}

impl Context {
    /// That of `function` in `item`. `None` where only the impl itself can read its bounds.
    pub fn of(item: &TokenStream, function: &str) -> Option<Self> {
        let mut context = Self::default();
        if function.is_empty() {
            return Some(context);
        }
        let is_wanted = |signature: &&syn::Signature| text(&signature.ident) == function;
        match syn::parse2(item.clone()).ok()? {
            Item::Fn(function) => context.add(&function.sig.generics),
            Item::Impl(block) => {
                context.this = with_lifetimes(block.self_ty.to_token_stream());
                context.add(&block.generics);
                let signatures = block.items.iter().filter_map(|member| match member {
                    ImplItem::Fn(function) => Some(&function.sig),
                    _ => None,
                });
                (signatures.filter(is_wanted)).for_each(|own| context.add(&own.generics));
                let Generics { where_clause, .. } = &context.generics;
                let generics = &context.generics;
                let words = leaves(quote!(#generics #where_clause)).collect_vec();
                let projects = |words: &[TokenTree]| {
                    matches!(words, [TokenTree::Ident(word), TokenTree::Punct(a), TokenTree::Punct(b)]
                        if word == "Self" && [a.as_char(), b.as_char()] == [':'; 2])
                };
                if words.windows(3).any(projects) {
                    return None;
                }
            }
            Item::Trait(declaration) => {
                let (name, arguments) =
                    (&declaration.ident, declaration.generics.split_for_impl().1);
                context.this = quote!(__Self);
                context.add(&parse_quote!(<__Self: #name #arguments>));
                context.add(&declaration.generics);
                let signatures = declaration.items.iter().filter_map(|member| match member {
                    TraitItem::Fn(function) => Some(&function.sig),
                    _ => None,
                });
                (signatures.filter(is_wanted)).for_each(|own| context.add(&own.generics));
            }
            _ => {}
        }
        Some(context)
    }

    /// A receiver is tried by value too, so every parameter is made `Sized`. They are also made
    /// `'static`, for want of the signature that implied their lifetimes.
    fn add(&mut self, generics: &Generics) {
        self.generics.params.extend(generics.params.iter().cloned());
        let predicates = &mut self.generics.make_where_clause().predicates;
        predicates.extend((generics.where_clause.iter()).flat_map(|c| c.predicates.clone()));
        for syn::TypeParam { ident, .. } in generics.type_params() {
            predicates.push(parse_quote!(#ident: ::core::marker::Sized + 'static));
        }
        for syn::LifetimeParam { lifetime, .. } in generics.lifetimes() {
            predicates.push(parse_quote!(#lifetime: 'static));
        }
    }
}

/// Asks `questions`: each a member's name, a statement, and the place for its error. `numbers` are
/// those of the items that they name.
pub fn confirm<'a>(
    context: &Context,
    questions: impl Iterator<Item = (&'a str, TokenStream, Span)>,
    numbers: &[u64],
) -> TokenStream {
    let (mut members, mut statements) = (Map::default(), TokenStream::new());
    let mut tokens = TokenStream::new();
    for (member, statement, at) in questions {
        let span = Span::call_site().located_at(at);
        if let Some(number) = number(&statement, numbers) {
            tokens.extend(probe_registered(number, member, at));
        } else {
            members.entry(member).or_insert(span);
            statements.extend(placed(statement, span, numbers));
        }
    }
    if members.is_empty() {
        return tokens;
    }
    let members = members.into_sorted().into_iter().map(|(member, span)| {
        let member = Ident::new_raw(member, span);
        quote_spanned!(span=> fn #member(self) -> ::isowave::__private::Other { loop {} })
    });
    let rival = format_ident!("{RIVAL}");
    let (params, _, bounds) = context.generics.split_for_impl();
    let function = quote!(fn __confirm #params () #bounds { loop {} #statements });
    let function = with_self(function, &context.this);
    tokens.extend(for_rustc(quote! { const _: () = {
        mod __rival {
            pub trait #rival: ::core::marker::Sized { #(#members)* }
            impl<T> #rival for T {}
        }
        #function
    }; }));
    tokens
}

/// The number of the item whose place is the first token.
fn number(tokens: &TokenStream, numbers: &[u64]) -> Option<u64> {
    let Some(TokenTree::Literal(place)) = tokens.clone().into_iter().next() else {
        return None;
    };
    Some(numbers[place.to_string().parse::<usize>().ok()?])
}

/// A statement with the given span, and real names for those that stand for the user's types and ours.
fn placed(statement: TokenStream, span: Span, numbers: &[u64]) -> TokenStream {
    let mut tokens = statement.into_iter();
    let mut placed = TokenStream::new();
    while let Some(mut token) = tokens.next() {
        match &token {
            TokenTree::Ident(word) if word == "Item" => {
                let inside = match tokens.next() {
                    Some(TokenTree::Group(inside)) => inside.stream(),
                    _ => TokenStream::new(),
                };
                let number = number(&inside, numbers);
                let arguments = self::placed(inside.into_iter().skip(1).collect(), span, numbers);
                placed.extend(quote_spanned! {span=>
                    <::isowave::__private::Types as
                        ::isowave::__private::Applied<_, #number, #arguments>>::Type
                });
                continue;
            }
            TokenTree::Ident(word) if word == "Other" => {
                placed.extend(quote_spanned!(span=> ::isowave::__private::));
            }
            TokenTree::Group(group) => {
                let inside = self::placed(group.stream(), span, numbers);
                token = Group::new(group.delimiter(), inside).into();
            }
            _ => {}
        }
        token.set_span(span);
        placed.extend([token]);
    }
    placed
}
