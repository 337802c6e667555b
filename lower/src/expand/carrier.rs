//! Defines carriers, and chains of calls through them.
//!
//! A carrier calls the macro named in its first argument with the others, and adds its own load:
//! `{ (ID…) record… }`, the items that it stands for and every record that those need.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::record::{Carried, Identities};
use crate::source::text;
use isowave_ir::lean::*;

/// rustc's default recursion limit is 128, so longer chains go through carriers of their parts.
const MAX_CHAIN: usize = 32;

/// What the standard library and our prelude keep in the macro namespace.
const MACRO_NAMES: &str = "Clone Copy Debug Default DeviceCopy Eq Hash Ord PartialEq PartialOrd \
    allow assert assert_eq assert_ne automatically_derived bench cfg cfg_attr cfg_select cold \
    column compile_error concat dbg debug_assert debug_assert_eq debug_assert_ne deny deprecated \
    derive device doc env eprint eprintln expect export_name feature file forbid format format_args \
    global_allocator ignore include include_bytes include_str inline kernel line link link_name \
    link_section macro_export macro_use matches module_path must_use naked no_mangle \
    non_exhaustive option_env panic path print println repr should_panic stringify target_feature \
    test thread_local todo track_caller try unimplemented unreachable used vec warn write writeln";

pub fn check_name(name: &Ident) -> syn::Result<()> {
    if MACRO_NAMES.split(' ').any(|taken| taken == text(name)) {
        let message = format!(
            "kernels find this item through a macro of the same name, \
             and `{name}` is a standard macro or attribute; rename it"
        );
        return Err(syn::Error::new(name.span(), message));
    }
    Ok(())
}

/// The carrier of `load`, under `name`.
pub fn define(vis: &syn::Visibility, name: &Ident, id: &Ident, load: TokenStream) -> TokenStream {
    let unique = format_ident!("__isowave_{id}");
    let export = matches!(vis, syn::Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #[doc(hidden)]
        #[allow(non_local_definitions, unused_macros)]
        #export
        macro_rules! #unique {
            ({ $($next:tt)* } $($rest:tt)*) => { $($next)*! { $($rest)* { #load } } };
        }
        #[doc(hidden)]
        #[allow(unused_imports)]
        #vis use #unique as #name;
    }
}

/// Where a chain stands, which decides the names of its imports. If an item has no carrier, rustc
/// says "cannot find macro" and gives that name, so it has to explain itself.
#[derive(Clone, Copy)]
pub enum Site<'a> {
    /// In a block of its own.
    Kernel,
    /// Beside the device item of this name. Items that need each other's carriers both get none.
    Item(&'a Ident),
}

/// Imports and calls that end in `link! { request load… }`, with a load for each path in order.
pub fn chain(
    carried: &Carried,
    request: TokenStream,
    site: Site,
    identities: &mut Identities,
) -> TokenStream {
    let mut tokens = TokenStream::new();
    let mut links = Vec::new();
    for (place, path) in carried.paths.iter().enumerate() {
        let last = &path.segments[path.segments.len() - 1];
        let unique = match site {
            Site::Kernel => format!("__{place}"),
            Site::Item(user) => format!(
                "_and_no_cycle_outside_one_device_mod__in_{}_{place}",
                text(user)
            ),
        };
        let span = Span::call_site().located_at(last.span());
        let name = text(last);
        let alias = format_ident!("{name}__needs_the_device_attribute{unique}", span = span);
        tokens.extend(quote_spanned!(span=> #[allow(unused_imports)] use #path as #alias;));
        links.push(alias);
    }
    while links.len() > MAX_CHAIN {
        let parts = links.chunks(MAX_CHAIN).map(|part| {
            let id = identities.next();
            tokens.extend(calls(part, quote!(part { #id })));
            id
        });
        links = parts.collect_vec();
    }
    tokens.extend(calls(&links, request));
    tokens
}

fn calls(links: &[Ident], request: TokenStream) -> TokenStream {
    match links {
        [] => quote!(::isowave::__private::link! { #request }),
        [first, rest @ ..] => {
            quote!(#first! { #({ #rest })* { ::isowave::__private::link } #request })
        }
    }
}
