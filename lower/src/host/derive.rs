//! `#[derive(DeviceCopy)]`.

use isowave_ir::lean::*;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, parse_quote};

use crate::source::leaves;

pub fn device_copy(input: &DeriveInput) -> syn::Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return Err(syn::Error::new_spanned(
            name,
            "only a struct can derive `DeviceCopy`, since every bit pattern must be a valid value; \
             store an enum as an integer",
        ));
    };
    let fixed = (input.attrs.iter())
        .such_that(|attr| attr.path().is_ident("repr"))
        .map_some(|attr| attr.meta.require_list().ok())
        .flat_each(|list| leaves(list.tokens.clone()))
        .any(|word| matches!(word.to_string().as_str(), "C" | "transparent"));
    if !fixed {
        return Err(syn::Error::new_spanned(
            name,
            format!("add `#[repr(C)]` to `{name}`, so that host and device agree on its layout"),
        ));
    }
    let mut generics = input.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    for ty in data.fields.iter().map(|field| &field.ty) {
        bounds.push(syn::parse_quote_spanned! {syn::spanned::Spanned::span(ty)=>
            #ty: ::isowave::DeviceCopy
        });
    }
    if !input.generics.params.is_empty() {
        bounds.push(parse_quote! {
            Self: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static
        });
    }
    let (params, arguments, bounds) = generics.split_for_impl();
    let members = data.fields.members();
    let types = data.fields.iter().map(|field| &field.ty);
    Ok(quote! {
        ::isowave::__private::unsafe_impl! {
            impl #params ::isowave::DeviceCopy for #name #arguments #bounds {
                const __OFFSETS: ::core::option::Option<u64> = ::isowave::__private::checksum(&[#((
                    ::core::mem::offset_of!(Self, #members),
                    <#types as ::isowave::DeviceCopy>::__OFFSETS,
                )),*]);
            }
        }
    })
}
