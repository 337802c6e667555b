//! Evaluates a `cfg` predicate from what cargo tells a build script about its package.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Ident, LitStr, Token, parenthesized};

use crate::source::text;

/// `features` stand in for cargo's.
pub fn holds(predicate: TokenStream, features: Option<&[String]>) -> syn::Result<bool> {
    match (|input: ParseStream| list(input, features)).parse2(predicate.clone())?[..] {
        [holds] => Ok(holds),
        _ => Err(syn::Error::new_spanned(predicate, "expected one predicate")),
    }
}

fn list(input: ParseStream, features: Option<&[String]>) -> syn::Result<Vec<bool>> {
    let mut list = Vec::new();
    while !input.is_empty() {
        list.push(one(input, features)?);
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(list)
}

fn one(input: ParseStream, features: Option<&[String]>) -> syn::Result<bool> {
    let ident = Ident::parse_any(input)?;
    let name = text(&ident);
    if input.peek(syn::token::Paren) {
        let content;
        parenthesized!(content in input);
        return match (name.as_str(), &list(&content, features)?[..]) {
            ("all", operands) => Ok(!operands.contains(&false)),
            ("any", operands) => Ok(operands.contains(&true)),
            ("not", [operand]) => Ok(!operand),
            _ => Err(syn::Error::new(
                ident.span(),
                "expected `all(…)`, `any(…)` or `not(one)`",
            )),
        };
    }
    let set = match features {
        Some(features) if name == "feature" => Ok(features.join(",")),
        _ => std::env::var(format!("CARGO_CFG_{}", name.to_uppercase())),
    };
    if input.parse::<Option<Token![=]>>()?.is_some() {
        let wanted = input.parse::<LitStr>()?.value();
        return Ok(set.is_ok_and(|values| values.split(',').any(|value| value == wanted)));
    }
    Ok(name == "true" || set.is_ok_and(|values| values.is_empty()))
}
