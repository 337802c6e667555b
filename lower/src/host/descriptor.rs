//! A compiled kernel as constant data in the program.

use isowave_front::ParamKind;
use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{AngleBracketedGenericArguments, ItemFn};

use super::{launcher, members};
use crate::compile::{Compiled, Job, Site};
use crate::pipeline::Binary;
use crate::source::text;

/// Stands for a kernel that did not compile, so that its users have no errors of their own.
pub fn failed() -> TokenStream {
    quote!({
        static KERNEL: ::isowave::Kernel =
            ::isowave::Kernel::new(::isowave::__private::Descriptor::EMPTY);
        &KERNEL
    })
}

/// The value of `NAME::KERNEL`. `launcher` is the path to `NAME`, and `embed` gives an expression
/// for a binary's bytes.
pub fn expression(
    launcher: &TokenStream,
    job: &Job,
    compiled: &Compiled,
    mut embed: impl FnMut(&Binary) -> TokenStream,
) -> syn::Result<TokenStream> {
    let spelled = launcher::params(&job.function.sig);
    let arguments = job.arguments.iter().flat_map(|list| &list.args);
    let layouts = quote!(#launcher::__layouts::<#(#arguments),*>());
    let (mut params, mut checks) = (Vec::new(), Vec::new());
    for (index, (spelled, param)) in spelled.iter().zip(&compiled.params).enumerate() {
        if spelled.hopeless {
            let message =
                "a kernel takes numbers, arrays, `#[repr(C)]` structs and slices of those";
            return Err(syn::Error::new_spanned(spelled.ty, message));
        }
        let shared = param.kind == ParamKind::SharedSlice;
        if spelled.kind != param.kind || !shared && spelled.writable != param.writable {
            return Err(syn::Error::new_spanned(
                spelled.ty,
                "spell this type out, since the launcher is made from its spelling: \
                 no alias, generic parameter or struct may hide a reference, a slice or an atomic",
            ));
        }
        let name = text(&spelled.name);
        let kind = format_ident!("{}", format!("{:?}", param.kind));
        let [size, align] = [param.size, param.align].map(Literal::u64_unsuffixed);
        params.push(quote! {
            ::isowave::__private::Param {
                name: #name,
                kind: ::isowave::__private::ParamKind::#kind,
                size: #size,
                align: #align,
            }
        });
        let offsets = param.offsets;
        let message = format!("the host and the device lay `{name}` out differently");
        checks.push(
            quote_spanned! {Span::call_site().located_at(spelled.ty.span())=>
                ::core::assert!(layouts[#index].is(#size, #align, #offsets), #message);
            },
        );
    }
    for (ty, member, at) in &compiled.trait_calls {
        checks.push(members::probe(syn::parse_str(ty)?, member, at.span));
    }

    let Compiled { name, binaries, .. } = compiled;
    let (upgrades, lowest): (Vec<_>, Vec<_>) = binaries.iter().partition(|b| b.is_upgrade);
    let embedded = lowest.iter().map(|binary| {
        let target = format_ident!("{}", format!("{:?}", binary.target));
        let bytes = embed(binary);
        quote!((::isowave::Target::#target, #bytes))
    });
    let block = match compiled.block {
        Some([x, y, z]) => quote!(Some([#x, #y, #z])),
        None => quote!(None),
    };
    let buffers = (0..compiled.params.len()).filter(|&index| compiled.params[index].described);
    let static_shared = binaries.iter().map(|binary| binary.shared_bytes).max();
    let static_shared = Literal::u64_unsuffixed(static_shared.map_or(0, u64::from));
    let uses_waves = binaries.iter().any(|binary| binary.uses_waves);
    let can_panic = binaries.iter().any(|binary| binary.can_panic);
    let panics = compiled.panics.iter().filter(|_| can_panic).map(site);
    let prints = compiled.prints.iter().map(site);
    Ok(quote!({
        static __ISOWAVE_KERNEL: ::isowave::Kernel = {
            let layouts = #layouts;
            #(#checks)*
            ::isowave::Kernel::new(::isowave::__private::Descriptor {
                name: #name,
                module_path: ::core::module_path!(),
                binaries: &[#(#embedded),*],
                params: &[#(#params),*],
                buffers: &[#(#buffers),*],
                block: ::core::option::Option::#block,
                static_shared: #static_shared,
                uses_waves: #uses_waves,
                panics: &[#(#panics),*],
                prints: &[#(#prints),*],
                ..::isowave::__private::Descriptor::EMPTY
            })
        };
        ::isowave::__private::inventory::submit! {
            ::isowave::__private::Registration(&__ISOWAVE_KERNEL)
        }
        &__ISOWAVE_KERNEL
    }))
}

fn site(site: &Site) -> TokenStream {
    let Site {
        file,
        line,
        message,
        ..
    } = site;
    let values = site.values.iter().map(|name| format_ident!("{name}"));
    quote! {
        ::isowave::__private::Site {
            file: #file,
            line: #line,
            message: #message,
            values: &[#(::isowave::__private::ValueType::#values),*],
        }
    }
}

/// Refuses the wrong number of generic arguments.
pub fn check_arguments(
    function: &ItemFn,
    arguments: &AngleBracketedGenericArguments,
) -> syn::Result<()> {
    let (name, wanted) = (
        &function.sig.ident,
        launcher::generics(&function.sig).count(),
    );
    if arguments.args.len() == wanted {
        return Ok(());
    }
    let plural = if wanted == 1 { "" } else { "s" };
    let message = format!("`{name}` takes {wanted} generic argument{plural}");
    Err(syn::Error::new_spanned(arguments, message))
}

/// Lets a generic kernel's launcher find `compiled`, an [`expression`], by `arguments`.
pub fn instance(
    launcher: &TokenStream,
    function: &ItemFn,
    arguments: &AngleBracketedGenericArguments,
    compiled: TokenStream,
) -> TokenStream {
    let instance = launcher::instance_trait(&function.sig, &arguments.args);
    quote! {
        ::isowave::__private::unsafe_impl! {
            impl #instance for #launcher {
                #[allow(warnings, unused, clippy::all, clippy::pedantic)]
                const KERNEL: &'static ::isowave::Kernel = #compiled;
            }
        }
    }
}
