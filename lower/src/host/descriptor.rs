//! A compiled kernel as constant data in the program.

use std::fmt;

use isowave_front::ParamKind;
use isowave_front::Separated;
use isowave_ir::Isa;
use isowave_ir::lean::*;
use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{AngleBracketedGenericArguments, ItemFn};

use super::{launcher, members};
use crate::compile::{COARSE, Compiled, Job, PROVED, Site, extension};
use crate::source::text;

/// Stands for a kernel that did not compile, so that its users have no errors of their own.
pub fn failed() -> TokenStream {
    quote!({
        static KERNEL: ::isowave::Kernel =
            ::isowave::Kernel::new(::isowave::__private::Descriptor::EMPTY);
        &KERNEL
    })
}

/// All that the program needs of a compiled kernel. It has no spans, so it can be kept as text.
pub struct Description {
    params: Vec<Passed>,
    /// Each built-in type and member that rustc must be asked about.
    trait_calls: Vec<(String, String)>,
    /// An expression for the runtime's `Descriptor`.
    descriptor: TokenStream,
}

struct Passed {
    /// A variant of `ParamKind`.
    kind: String,
    writable: bool,
    /// The size, the alignment and the checksum of offsets.
    layout: [u64; 3],
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Passed {
            kind,
            writable,
            layout: [size, align, offsets],
        } in &self.params
        {
            write!(f, "{kind} {writable} {size} {align} {offsets}\t")?;
        }
        writeln!(f)?;
        for (ty, member) in &self.trait_calls {
            write!(f, "{member} {ty}\t")?;
        }
        write!(f, "\n{}", self.descriptor)
    }
}

impl Description {
    /// Reads what `Display` wrote.
    pub fn parse(text: &str) -> Option<Self> {
        let mut lines = text.splitn(3, '\n');
        let params = lines.next()?.split_terminator('\t').map(|param| {
            let [kind, writable, size, align, offsets] = param.split(' ').collect_vec()[..] else {
                return None;
            };
            Some(Passed {
                kind: kind.into(),
                writable: writable.parse().ok()?,
                layout: [
                    size.parse().ok()?,
                    align.parse().ok()?,
                    offsets.parse().ok()?,
                ],
            })
        });
        let trait_calls = lines.next()?.split_terminator('\t').map(|call| {
            call.split_once(' ')
                .map(|(member, ty)| (ty.into(), member.into()))
        });
        Some(Self {
            params: params.collect_some()?,
            trait_calls: trait_calls.collect_some()?,
            descriptor: lines.next()?.parse().ok()?,
        })
    }

    /// `embed` gives an expression for a binary's bytes, and hears the extension of its file.
    pub fn new(
        job: &Job,
        compiled: &Compiled,
        embed: impl FnMut(&[u8], &str) -> TokenStream,
    ) -> Self {
        let params = compiled.params.iter().map(|param| Passed {
            kind: format!("{:?}", param.kind),
            writable: param.writable,
            layout: [param.size, param.align, param.offsets],
        });
        Self {
            params: params.collect_vec(),
            trait_calls: compiled.trait_calls.clone(),
            descriptor: descriptor(job, compiled, embed),
        }
    }
}

/// The value of `NAME::KERNEL`. `launcher` is the path to `NAME`.
pub fn expression(
    launcher: &TokenStream,
    job: &Job,
    description: &Description,
) -> syn::Result<TokenStream> {
    let spelled = launcher::params(&job.function.sig);
    let arguments = job.arguments.iter().flat_each(|list| list.args.values());
    let layouts = quote!(#launcher::__layouts::<#(#arguments),*>());
    let mut checks = Vec::new();
    for (index, (spelled, param)) in spelled.iter().beside(&description.params).enumerate() {
        if spelled.hopeless {
            let message =
                "a kernel takes numbers, arrays, `#[repr(C)]` structs and slices of those";
            return Err(syn::Error::new_spanned(spelled.ty, message));
        }
        let shared = spelled.kind == ParamKind::SharedSlice;
        if format!("{:?}", spelled.kind) != param.kind
            || !shared && spelled.writable != param.writable
        {
            return Err(syn::Error::new_spanned(
                spelled.ty,
                "spell this type out, since the launcher is made from its spelling: \
                 no alias, generic parameter or struct may hide a reference, a slice or an atomic",
            ));
        }
        let name = text(&spelled.name);
        let [size, align, offsets] = param.layout.map_each(Literal::u64_unsuffixed);
        let message = format!("the host and the device lay `{name}` out differently");
        checks.push(
            quote_spanned! {Span::call_site().located_at(spelled.ty.span())=>
                ::core::assert!(layouts[#index].is(#size, #align, #offsets), #message);
            },
        );
    }
    for (ty, member) in &description.trait_calls {
        checks.push(members::probe(
            syn::parse_str(ty)?,
            member,
            job.first_use(member),
        ));
    }
    let descriptor = &description.descriptor;
    Ok(quote!({
        static __ISOWAVE_KERNEL: ::isowave::Kernel = {
            let layouts = #layouts;
            #(#checks)*
            ::isowave::Kernel::new(#descriptor)
        };
        ::isowave::__private::inventory::submit! {
            ::isowave::__private::Registration(&__ISOWAVE_KERNEL)
        }
        &__ISOWAVE_KERNEL
    }))
}

fn descriptor(
    job: &Job,
    compiled: &Compiled,
    mut embed: impl FnMut(&[u8], &str) -> TokenStream,
) -> TokenStream {
    let spelled = launcher::params(&job.function.sig);
    let params = spelled
        .iter()
        .beside(&compiled.params)
        .map(|(spelled, param)| {
            let name = text(&spelled.name);
            let kind = format_ident!("{}", format!("{:?}", param.kind));
            let [size, align] = [param.size, param.align].map_each(Literal::u64_unsuffixed);
            quote! {
                ::isowave::__private::Param {
                    name: #name,
                    kind: ::isowave::__private::ParamKind::#kind,
                    size: #size,
                    align: #align,
                }
            }
        });
    let Compiled { name, binaries, .. } = compiled;
    let (mut embedded, mut levels, mut proved) = (Vec::new(), Vec::new(), Vec::new());
    let mut coarse = None;
    for binary in binaries {
        let target = format_ident!("{}", format!("{:?}", binary.target));
        let is_upgrade = binary.is_upgrade(binaries);
        let extension = match is_upgrade {
            true => format!("{}.{}", binary.isa, extension(binary.target)),
            false => extension(binary.target).into(),
        };
        let bytes = embed(&binary.bytes, &extension);
        let second = binary.proved.as_ref().map(|second| {
            let bytes = embed(&second.bytes, &format!("{PROVED}{extension}"));
            let precondition = Literal::byte_string(&second.precondition);
            quote! {
                ::isowave::__private::Proved {
                    target: ::isowave::Target::#target,
                    binary: #bytes,
                    precondition: #precondition,
                }
            }
        });
        let third = binary.coarse.as_ref().map(|third| {
            let (bytes, blocks) = (
                embed(&third.bytes, &format!("{COARSE}{extension}")),
                third.blocks,
            );
            quote!(::isowave::__private::Coarse { binary: #bytes, blocks: #blocks })
        });
        if !is_upgrade {
            coarse = coarse.or(third);
            embedded.push(quote!((::isowave::Target::#target, #bytes)));
            proved.push_some(second);
            continue;
        }
        let (sm, exact) = (binary.isa as u32, binary.isa == Isa::Sm90a);
        let static_shared = binary.shared_bytes;
        levels.push(quote! {
            ::isowave::__private::Level {
                sm: #sm,
                exact: #exact,
                binary: #bytes,
                static_shared: #static_shared,
                proved: &[#second],
                coarse: &[#third],
            }
        });
    }
    let block = match compiled.block {
        Some([x, y, z]) => quote!(Some([#x, #y, #z])),
        None => quote!(None),
    };
    let buffers = (0..compiled.params.len()).such_that(|&index| compiled.params[index].described);
    let static_shared = binaries
        .iter()
        .such_that(|binary| !binary.is_upgrade(binaries));
    let static_shared = static_shared.map(|binary| binary.shared_bytes).greatest();
    let static_shared = Literal::u64_unsuffixed(static_shared.map_or(0, u64::from));
    let cluster = job.options.cluster.unwrap_or(1);
    let uses_waves = binaries.iter().any(|binary| binary.uses_waves);
    let can_panic = binaries.iter().any(|binary| binary.can_panic);
    let panics = compiled.panics.iter().such_that(|_| can_panic).map(site);
    let prints = compiled.prints.iter().map(site);
    quote! {
        ::isowave::__private::Descriptor {
            name: #name,
            module_path: ::core::module_path!(),
            binaries: &[#(#embedded),*],
            levels: &[#(#levels),*],
            cluster: #cluster,
            proved: &[#(#proved),*],
            coarse: &[#coarse],
            params: &[#(#params),*],
            buffers: &[#(#buffers),*],
            block: ::core::option::Option::#block,
            static_shared: #static_shared,
            uses_waves: #uses_waves,
            panics: &[#(#panics),*],
            prints: &[#(#prints),*],
            ..::isowave::__private::Descriptor::EMPTY
        }
    }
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
