//! Asks rustc about the traits that are in scope where a device item stands.
//!
//! Each question is a statement that compiles only if the answer is the one that kernels assume.
//! They are type-checked with the generic parameters of the function that they are about, and never run.

use isowave_ir::lean::*;
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{GenericParam, Generics, ImplItem, Item, ItemImpl, parse_quote};

use super::context::{Context, with_self};
use super::members::{as_type, for_rustc, probe_registered};
use crate::source::text;

/// Gives every type each method that is asked about, so that any other is ambiguous.
const RIVAL: &str = "KernelsCallAnotherMethod__name_the_one_you_mean_by_its_path";

/// What is asked about one member.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Question<'a> {
    /// Whether this statement, from one of the functions below, compiles.
    Compiles(&'a str),
    /// Whether the type at this place among the [numbers](confirm) lacks it as an inherent member.
    NotInherent(usize),
}

pub fn no_method(receiver: &str, member: &str) -> String {
    format!(
        "{{ use __rival::{RIVAL} as _; let receiver: {receiver} = loop {{}}; \
         let _: Other = receiver.r#{member}(); }}"
    )
}

/// The trait `name` is one that was [marked](mark).
pub fn in_scope(name: &str, ty: &str, arguments: &str) -> String {
    let marker = marker(name);
    format!("<{ty}>::{marker}(loop {{}}, ::core::marker::PhantomData::<{arguments}>);")
}

pub fn operator_in_scope(member: &str) -> String {
    format!("let _ = <::isowave::__private::OperatorTraitMustBeInScope>::r#{member};")
}

/// `block` is the place of an impl that was [registered](register).
pub fn reachable(block: usize, member: &str) -> String {
    format!("let () = <Item[{block} ()]>::{};", twin(member))
}

fn twin(member: &str) -> String {
    format!("kernels_call_{member}__which_must_be_visible_here")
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
    let markers = markers.collect_some()?;
    Some(quote!((#(#markers)*)))
}

/// Lets a question in any module or crate name a type or an impl, by a number and its arguments.
pub fn register(item: &Item, number: u64) -> Option<TokenStream> {
    if let Item::Impl(block) = item {
        return register_twins(block, number);
    }
    let (name, generics) = as_type(item)?;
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

/// An inherent impl is named as a type with a constant for each member that is not `pub`. Those are
/// as visible as the members, and need no generic arguments.
fn register_twins(block: &ItemImpl, number: u64) -> Option<TokenStream> {
    let mut twins = TokenStream::new();
    for member in block.items.iter().such_that(|_| block.trait_.is_none()) {
        let (vis, name) = match member {
            ImplItem::Const(constant) => (&constant.vis, &constant.ident),
            ImplItem::Fn(function) => (&function.vis, &function.sig.ident),
            _ => continue,
        };
        if !matches!(vis, syn::Visibility::Public(_)) {
            let span = Span::call_site().located_at(name.span());
            let twin = Ident::new(&twin(&text(name)), span);
            twins.extend(quote_spanned!(span=> #vis const #twin: () = ();));
        }
    }
    (!twins.is_empty()).then(|| {
        for_rustc(quote! { const _: () = {
            pub struct Members;
            impl Members { #twins }
            impl ::isowave::__private::Applied<Members, #number, ()> for ::isowave::__private::Types {
                type Type = Members;
            }
        }; })
    })
}

/// Asks `questions`, each with a member's name and the place for its error. `numbers` are those of
/// the items that they name.
pub fn confirm<'a>(
    context: &Context,
    questions: impl Iterator<Item = (&'a str, Question<'a>, Span)>,
    numbers: &[u64],
) -> TokenStream {
    let (mut members, mut statements) = (Map::default(), TokenStream::new());
    let mut tokens = TokenStream::new();
    for (member, question, at) in questions {
        match question {
            Question::NotInherent(ty) => tokens.extend(probe_registered(numbers[ty], member, at)),
            Question::Compiles(statement) => {
                let span = Span::call_site().located_at(at);
                let statement = statement.parse().expect("a question is Rust");
                members.entry(member).or_insert(span);
                statements.extend(placed(statement, span, numbers));
            }
        }
    }
    if members.is_empty() {
        return tokens;
    }
    let members = members.sorted().map(|(member, &span)| {
        let member = Ident::new_raw(member, span);
        quote_spanned!(span=> fn #member(self) -> ::isowave::__private::Other { loop {} })
    });
    let rival = format_ident!("{RIVAL}");
    let Context { params, bounds, .. } = context;
    let statements = with_self(statements, &context.this);
    let function = quote!(fn __confirm #params () #bounds { loop {} #statements });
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
            TokenTree::Ident(word) if word == "Other" || word == "Iterating" => {
                placed.extend(quote_spanned!(span=> ::isowave::__private::));
            }
            TokenTree::Group(group) => {
                let inside = self::placed(group.stream(), span, numbers);
                token = Group::new(group.delimiter(), inside).into();
            }
            _ => {}
        }
        token.set_span(span);
        token.to_tokens(&mut placed);
    }
    placed
}
