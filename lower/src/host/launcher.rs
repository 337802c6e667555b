//! The typed launcher: an empty enum with the kernel's name, since unlike a module it can name types
//! that are local to a function.
//!
//! It is made from the signature's spelling alone, so it exists even if the kernel does not compile.

use isowave_front::ParamKind;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, GenericParam, ItemFn, Pat, Type, parse_quote};

use crate::source::options::KernelOptions;
use crate::source::paths::Path;
use crate::source::{Errors, text};
use isowave_front::Separated;
use isowave_ir::lean::*;

/// As many as `isowave::Instance` has.
const MAX_GENERICS: usize = 8;

const SAMPLERS: [&str; 3] = ["Sampler1D", "Sampler2D", "Sampler3D"];
const WRITABLE_IMAGES: [&str; 3] = ["ImageMut1D", "ImageMut2D", "ImageMut3D"];

/// A kernel's parameter, by its spelling.
pub struct Param<'a> {
    pub name: Ident,
    pub kind: ParamKind,
    pub writable: bool,
    pub ty: &'a Type,
    /// The value, the referent, or the slice's element.
    measured: &'a Type,
    /// Its spelling does not rule out a sampler or an image.
    may_be_alias: bool,
    /// No kernel can take this. The compiler says why, and the launcher adds no error to that.
    pub hopeless: bool,
}

fn unparenthesised(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) => unparenthesised(&inner.elem),
        _ => ty,
    }
}

fn is_hopeless(ty: &Type) -> bool {
    match unparenthesised(ty) {
        Type::BareFn(_) | Type::ImplTrait(_) | Type::Ptr(_) | Type::TraitObject(_) => true,
        Type::Reference(_) | Type::Slice(_) => true,
        Type::Tuple(tuple) => !tuple.elems.is_empty(),
        Type::Path(ty) => {
            let first = &ty.path.segments[0];
            let takes_type = !first.arguments.is_none();
            match text(&first.ident).as_str() {
                "str" | "String" => ty.path.segments.len() == 1,
                name => takes_type && ["Box", "Option", "Vec"].contains(&name),
            }
        }
        _ => false,
    }
}

fn may_be_alias(ty: &Type, signature: &syn::Signature) -> bool {
    let Type::Path(ty) = ty else { return false };
    let words = Path::of(&ty.path).words();
    let generics = signature.generics.type_params();
    isowave_front::builtin(&words.iter().map_vec(String::as_str)).is_none()
        && !generics.any(|param| ty.path.is_ident(&param.ident))
}

fn is_one_of(ty: &Type, names: [&str; 3]) -> bool {
    let Type::Path(path) = ty else { return false };
    let last = path.path.segments.last();
    last.is_some_and(|last| names.iter().any(|name| last.ident == name))
}

/// The number, or array of numbers, that the host holds for atomics.
fn without_atomics(ty: &Type) -> Option<Type> {
    match unparenthesised(ty) {
        Type::Array(array) => Some(Type::Array(syn::TypeArray {
            elem: Box::new(without_atomics(&array.elem)?),
            ..array.clone()
        })),
        Type::Path(path) => {
            let name = text(&path.path.segments.last()?.ident);
            let number = name.strip_prefix("Atomic")?.to_lowercase();
            isowave_front::builtin(&[&name])?;
            let number = Ident::new(&number, Span::call_site());
            Some(parse_quote!(#number))
        }
        _ => None,
    }
}

pub fn params(signature: &syn::Signature) -> Vec<Param<'_>> {
    let typed = signature.inputs.iter().map_some(|input| match input {
        FnArg::Typed(typed) => Some(typed),
        FnArg::Receiver(_) => None,
    });
    typed.enumerate().map_vec(|(index, typed)| {
        let shared = typed.attrs.iter().any(|a| a.path().is_ident("shared"));
        let (kind, measured, mutable) = match unparenthesised(&typed.ty) {
            Type::Reference(reference) => {
                let (kind, measured) = match unparenthesised(&reference.elem) {
                    Type::Slice(slice) if shared => (ParamKind::SharedSlice, &*slice.elem),
                    Type::Slice(slice) => (ParamKind::Slice, &*slice.elem),
                    referent => (ParamKind::Reference, referent),
                };
                (kind, measured, reference.mutability.is_some())
            }
            value => (ParamKind::Value, value, false),
        };
        Param {
            name: match &*typed.pat {
                Pat::Ident(binding) => binding.ident.clone(),
                _ => format_ident!("argument{index}"),
            },
            kind,
            writable: mutable || kind != ParamKind::Value && without_atomics(measured).is_some(),
            ty: &typed.ty,
            measured,
            may_be_alias: may_be_alias(measured, signature),
            hopeless: is_hopeless(measured),
        }
    })
}

impl Param<'_> {
    /// The type that `launch` takes, and the argument that it makes of it.
    fn passing(&self) -> (TokenStream, TokenStream) {
        let Self { name, ty, .. } = self;
        let span = Span::call_site().located_at(ty.span());
        let arg = quote_spanned!(span=> ::isowave::__private::Arg);
        let element = match (self.kind, self.measured) {
            _ if self.hopeless => {
                return (quote!(impl ::core::marker::Sized), quote!(#arg::value(&())));
            }
            (ParamKind::Value, ty) if is_one_of(ty, SAMPLERS) => {
                let taken = quote!(::isowave::SamplerRef<'_, #ty>);
                return (taken, quote!(#arg::sampler(&#name)));
            }
            (ParamKind::Value, ty) if is_one_of(ty, WRITABLE_IMAGES) => {
                let taken = quote!(&mut impl ::isowave::ImageArg<#ty>);
                return (taken, quote!(#arg::image(#name)));
            }
            (ParamKind::Value, _) if self.may_be_alias => {
                let parameter = quote_spanned!(span=> <#ty as ::isowave::__private::Parameter>);
                return (
                    quote_spanned!(span=> #parameter::Argument<'_>),
                    quote_spanned!(span=> #parameter::pass(&#name)),
                );
            }
            (ParamKind::Value, _) => {
                let value = quote_spanned!(span=> #arg::value::<#ty>(&#name));
                return (quote!(#ty), value);
            }
            (ParamKind::SharedSlice, _) => {
                return (quote!(::isowave::Shared), quote!(#arg::shared(#name)));
            }
            (ParamKind::Reference, Type::Array(array)) => &array.elem,
            (_, element) => element,
        };
        let element = without_atomics(element).unwrap_or_else(|| element.clone());
        match self.writable {
            true => (
                quote!(&mut impl ::isowave::BufferArgMut<#element>),
                quote!(#arg::buffer_mut(#name)),
            ),
            false => (
                quote!(&impl ::isowave::BufferArg<#element>),
                quote!(#arg::buffer(#name)),
            ),
        }
    }
}

/// The type and const parameters. Lifetimes mean nothing to a launch.
pub fn generics(signature: &syn::Signature) -> impl Iterator<Item = &GenericParam> {
    let params = signature.generics.params.iter();
    params.such_that(|param| !matches!(param, GenericParam::Lifetime(_)))
}

pub fn is_generic(signature: &syn::Signature) -> bool {
    generics(signature).next().is_some()
}

/// The trait by which a generic kernel's launcher finds the binaries for `arguments`.
pub fn instance_trait(
    signature: &syn::Signature,
    arguments: impl IntoIterator<Item = impl ToTokens>,
) -> TokenStream {
    let keys = generics(signature)
        .take(MAX_GENERICS)
        .beside(arguments)
        .map(|(param, argument)| {
            let GenericParam::Const(constant) = param else {
                return quote!(#argument);
            };
            match constant.ty.to_token_stream().to_string().as_str() {
                "usize" => quote!([(); #argument]),
                ty => {
                    let name = ty.rsplit(' ').next().unwrap_or(ty);
                    let ty = syn::parse_str::<Ident>(name).ok();
                    quote!(::isowave::__private::constant::#ty<#argument>)
                }
            }
        });
    quote!(::isowave::Instance<#(#keys),*>)
}

/// Refuses what no launcher can be made for.
pub fn check(kernel: &ItemFn, options: &KernelOptions, errors: &mut Errors) {
    let signature = &kernel.sig;
    if let syn::ReturnType::Type(_, ty) = &signature.output
        && !matches!(&**ty, Type::Tuple(unit) if unit.elems.is_empty())
    {
        errors.at(
            ty,
            "a kernel returns nothing; write its results through a `&mut` parameter",
        );
    }
    for param in params(signature) {
        if let Type::ImplTrait(_) = param.measured {
            let message = "a kernel cannot take `impl Trait`; name a generic parameter, \
                           and list its types in `#[kernel(instantiate(<…>))]`";
            errors.at(param.measured, message);
        }
    }
    if let Some(keyword) = signature.asyncness {
        errors.at(keyword, "a kernel cannot be `async`; its launch already is");
    }
    if !text(&signature.ident).is_ascii() {
        errors.at(
            &signature.ident,
            "a kernel's name must be ASCII, since drivers look it up by that name",
        );
    }
    if let Some(param) = generics(signature).nth(MAX_GENERICS) {
        let message = format!("a kernel has at most {MAX_GENERICS} generic parameters");
        errors.at(param, message);
    }
    if let Some(instance) = options.instances.first()
        && !is_generic(signature)
    {
        errors.at(instance, "only a generic kernel can be instantiated");
    }
}

/// The launcher around `checked`, the kernel's checked copy. `compiled` is an expression of type
/// `&'static Kernel`, which a generic kernel does not have.
pub fn launcher(kernel: &ItemFn, mut checked: ItemFn, compiled: TokenStream) -> TokenStream {
    let ItemFn { vis, sig, .. } = kernel;
    let (name, unsafety) = (&sig.ident, &sig.unsafety);
    let outward: Vec<_> = (checked.attrs)
        .extract_if(.., |a| {
            a.path().is_ident("doc") || a.path().is_ident("deprecated")
        })
        .map_vec(|attr| attr.meta);
    checked.vis = syn::Visibility::Inherited;

    let params = params(sig);
    let free_name = |wanted: &str| {
        let mut name = wanted.to_owned();
        while params.iter().any(|param| param.name == name) {
            name.push('_');
        }
        Ident::new(&name, Span::call_site())
    };
    let (queue, grid) = (free_name("queue"), free_name("grid"));
    let names = params.iter().map(|param| &param.name);
    let (mut types, mut arguments) = (Vec::new(), Vec::new());
    for param in &params {
        let (ty, argument) = param.passing();
        types.push(ty);
        arguments.push(argument);
    }
    let unit = parse_quote!(());
    let measured = params.iter().map(|param| {
        if param.hopeless {
            &unit
        } else {
            param.measured
        }
    });

    let declared = generics(sig).collect_vec();
    let bounds = sig.generics.where_clause.iter();
    let bounds = (bounds.flat_each(|clause| clause.predicates.values()))
        .such_that(|predicate| matches!(predicate, syn::WherePredicate::Type(_)))
        .collect_vec();
    let (found, launch_bounds, accessor);
    if is_generic(sig) {
        let instance = instance_trait(
            sig,
            declared.iter().map(|param| match param {
                GenericParam::Type(param) => &param.ident,
                GenericParam::Const(param) => &param.ident,
                GenericParam::Lifetime(param) => &param.lifetime.ident,
            }),
        );
        let values = params.iter().map_some(|param| match param.measured {
            _ if param.kind != ParamKind::Value || param.hopeless => None,
            ty if is_one_of(ty, SAMPLERS) || is_one_of(ty, WRITABLE_IMAGES) => None,
            ty if param.may_be_alias => Some(quote!(#ty: ::isowave::__private::Parameter)),
            ty => Some(quote!(#ty: ::isowave::__private::ByValue)),
        });
        found = quote!(<Self as #instance>::KERNEL);
        launch_bounds = quote!(Self: #instance, #(#values,)*);
        accessor = quote! {
            /// The kernel as compiled for these generic arguments.
            pub const fn kernel<#(#declared),*>() -> &'static ::isowave::Kernel
            where #(#bounds,)* Self: #instance
            { #found }
        };
    } else {
        found = quote!(Self::KERNEL);
        launch_bounds = TokenStream::new();
        accessor = quote! {
            /// The compiled kernel.
            pub const KERNEL: &'static ::isowave::Kernel = #compiled;
        };
    }
    let summary = format!(" Queues `{}` over `grid`.", text(name));
    let safety = unsafety.map(|_| {
        quote! {
            ///
            /// # Safety
            ///
            /// The arguments and the grid must keep the kernel inside its buffers, and meet
            /// whatever else it requires.
        }
    });
    quote! {
        #(#[#outward])*
        #[allow(non_camel_case_types, dead_code, missing_debug_implementations, clippy::pedantic)]
        #vis enum #name {}

        #[allow(warnings, unused, deprecated, private_interfaces, private_bounds)]
        #[allow(non_snake_case, clippy::all, clippy::pedantic)]
        impl #name {
            #accessor

            #[doc = #summary]
            ///
            /// # Errors
            ///
            /// If the grid or an argument does not suit the kernel or the device. A panic in the
            /// kernel is reported here, or by the next call that waits for the device.
            #safety
            #[inline]
            pub #unsafety fn launch<#(#declared),*>(
                #queue: &(impl ::isowave::Queue + ?::core::marker::Sized),
                #grid: ::isowave::Grid,
                #(#names: #types),*
            ) -> ::isowave::Result<()>
            where #(#bounds,)* #launch_bounds
            {
                ::isowave::__private::launch_checked!(#found, #queue, #grid, [#(#arguments),*])
            }

            #[doc(hidden)]
            pub const fn __layouts<#(#declared),*>() -> &'static [::isowave::__private::Layout]
            where #(#bounds,)*
            {
                use ::isowave::__private::NoOffsets as _;
                const {
                    &[#(::isowave::__private::Layout::of::<#measured>(
                        ::isowave::__private::Offsets::<#measured>::CHECKSUM
                    )),*]
                }
            }
        }

        const _: () = {
            #[allow(dead_code, clippy::too_many_arguments)]
            #checked
        };
    }
}
