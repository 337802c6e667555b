//! Evaluates a `cfg` predicate from what cargo tells a build script about its package.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Ident, LitStr, Token, parenthesized};

use crate::source::text;

pub fn holds(predicate: TokenStream) -> syn::Result<bool> {
    match list.parse2(predicate.clone())?[..] {
        [holds] => Ok(holds),
        _ => Err(syn::Error::new_spanned(predicate, "expected one predicate")),
    }
}

fn list(input: ParseStream) -> syn::Result<Vec<bool>> {
    let list = Punctuated::<_, Token![,]>::parse_terminated_with(input, one)?;
    Ok(list.into_iter().collect())
}

fn one(input: ParseStream) -> syn::Result<bool> {
    let ident = Ident::parse_any(input)?;
    let name = text(&ident);
    if input.peek(syn::token::Paren) {
        let content;
        parenthesized!(content in input);
        return match (name.as_str(), &list(&content)?[..]) {
            ("all", operands) => Ok(!operands.contains(&false)),
            ("any", operands) => Ok(operands.contains(&true)),
            ("not", [operand]) => Ok(!operand),
            _ => Err(syn::Error::new(
                ident.span(),
                "expected `all(…)`, `any(…)` or `not(one)`",
            )),
        };
    }
    let set = std::env::var(format!("CARGO_CFG_{}", name.to_uppercase()));
    if input.parse::<Option<Token![=]>>()?.is_some() {
        let wanted = input.parse::<LitStr>()?.value();
        return Ok(set.is_ok_and(|values| values.split(',').any(|value| value == wanted)));
    }
    Ok(name == "true" || set.is_ok_and(|values| values.is_empty()))
}
