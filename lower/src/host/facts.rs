//! Has rustc confirm what the front end takes on trust. None of it leaves any code in the program.

use isowave_front::{Builtin, BuiltinKind};
use isowave_ir::lean::*;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Item;

use super::members;
use crate::source::paths::Path;
use crate::source::scan::Scan;
use crate::source::text;

/// The facts about the device code of one scope.
#[derive(Default)]
pub struct Facts {
    confirmed: Set<String>,
    /// A name as written, and an import of what it must mean.
    names: Vec<(Ident, TokenStream)>,
    /// A type as written, and what it must be.
    types: Vec<(TokenStream, TokenStream)>,
    bindings: Vec<Ident>,
    others: TokenStream,
}

fn real_path(path: &str) -> TokenStream {
    // The user's crate may have neither `half` nor `std`.
    let path = match path.split_once("::") {
        Some(("half" | "std", _)) => format!("isowave::__private::{path}"),
        _ => path.into(),
    };
    let segments = path.split("::").map(|s| Ident::new(s, Span::call_site()));
    quote!(#(::#segments)*)
}

/// Errors appear at the name, but lints know that the user did not write it.
fn near(name: &Ident) -> Span {
    Span::call_site().located_at(name.span())
}

impl Facts {
    /// Bindings are no constants, and the standard macros are not shadowed.
    pub fn add_scan(&mut self, scan: &Scan) {
        let new = |name: &&Ident| self.confirmed.insert(format!("{name} @ _"));
        self.bindings
            .push_all(scan.bindings.iter().such_that(new).cloned());
        for name in &scan.macros {
            if self.confirmed.insert(format!("{name}!")) {
                self.names
                    .push((name.clone(), real_path(&format!("std::{name}"))));
            }
        }
    }

    /// A path that starts with a crate's name starts at that crate.
    pub fn add_root(&mut self, path: &Path) {
        let first = &path.segments[0];
        if !path.global && self.confirmed.insert(text(first)) {
            self.names.push((first.clone(), real_path(&text(first))));
        }
    }

    /// A path that is spelled like something built in means just that.
    pub fn add_builtin(&mut self, path: &Path, builtin: &Builtin) {
        let first = &path.segments[0];
        if builtin.kind == BuiltinKind::Rooted {
            return self.add_root(path);
        }
        if !self.confirmed.insert(builtin.real.join(" ")) {
            return;
        }
        let real = &builtin.real[0];
        match (builtin.kind, builtin.len) {
            (BuiltinKind::Type(_), 1) if builtin.real.len() > 1 => {
                let candidates = builtin.real.iter().map(|real| real_path(real));
                self.others.extend(quote_spanned! {near(first)=>
                    const _: () = {
                        trait BuiltIn {}
                        #(impl BuiltIn for #candidates {})*
                        struct Confirm where #first: BuiltIn;
                    };
                });
            }
            _ if real.starts_with("half::") => {
                let real = real_path(real);
                self.others.extend(quote_spanned! {near(first)=>
                    ::isowave::__private::with_half! { const _: fn(#real) = |_: #first| (); }
                });
            }
            // These may be aliases, or share their names with modules.
            (BuiltinKind::Type(0), 1) if !real.contains("Atomic") => {
                self.types.push((first.to_token_stream(), real_path(real)));
            }
            (BuiltinKind::Type(2), 1) => {
                let real = real_path(real);
                let written = quote_spanned!(near(first)=> #first<(), ()>);
                self.types.push((written, quote!(#real<(), ()>)));
            }
            (_, 1) => self.names.push((first.clone(), real_path(real))),
            (_, len) => {
                let (module, _) = real.rsplit_once("::").unwrap_or_default();
                let (written, module) = (path.prefix(len - 1), real_path(module));
                if len == 2 {
                    if self.confirmed.insert(text(first)) {
                        self.names.push((first.clone(), module));
                    }
                } else {
                    let alias =
                        format_ident!("{first}__must_be_the_standard_one", span = first.span());
                    let same = same_names(&[(alias.clone(), module)]);
                    self.others
                        .extend(quote!(const _: () = { use #written as #alias; #same };));
                }
            }
        }
    }

    /// A type has no `Drop`, and no inherent member among `guarded`.
    pub fn add_type(&mut self, item: &Item, guarded: &[Ident]) {
        let Some((name, generics)) = members::as_type(item) else {
            return;
        };
        let (params, arguments, bounds) = generics.split_for_impl();
        self.others.extend(quote_spanned! {near(name)=>
            const _: () = {
                trait DeviceTypesMustNotImplementDrop {}
                impl<T: ::core::ops::Drop> DeviceTypesMustNotImplementDrop for T {}
                impl #params DeviceTypesMustNotImplementDrop for #name #arguments #bounds {}
            };
        });
        self.others.extend(members::guard(item, guarded));
    }
}

/// An import is ambiguous where a glob and an outer scope give its name different meanings.
fn same_names(names: &[(Ident, TokenStream)]) -> TokenStream {
    let imports = names.iter().map(|(name, real)| {
        let name = Ident::new(&text(name), Span::call_site());
        quote!(pub(crate) use #real as #name;)
    });
    let names = names.iter().map(|(name, _)| name);
    quote! {
        mod __isowave_built_in { #(#imports)* }
        { use __isowave_built_in::*; #(use #names as _;)* }
    }
}

impl ToTokens for Facts {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self {
            bindings, others, ..
        } = self;
        if self.confirmed.is_empty() && others.is_empty() {
            return;
        }
        let names = (!self.names.is_empty()).then(|| same_names(&self.names));
        let types = self.types.iter().map(|(written, real)| {
            let span = syn::spanned::Spanned::span(written);
            quote_spanned! {Span::call_site().located_at(span)=>
                let _: ::core::marker::PhantomData<#real> = ::core::marker::PhantomData::<#written>;
            }
        });
        tokens.extend(quote! {
            #[allow(warnings, unused, drop_bounds, deprecated, clippy::all, clippy::pedantic)]
            #[allow(single_use_lifetimes)]
            const _: () = {
                #others
                #(#types)*
                #(let #bindings @ _ = ();)*
                #names
            };
        });
    }
}
