//! Evaluates `cfg` predicates.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Ident, LitStr, Token, parenthesized};

use crate::source::text;

/// The options that are set: a name with each of its values, or with an empty one.
#[derive(Clone, Default)]
pub struct Configuration(pub Vec<(String, String)>);

impl Configuration {
    /// What cargo tells a build script about its package.
    pub(super) fn from_cargo() -> Self {
        let mut options = Vec::new();
        for (name, values) in std::env::vars_os() {
            let name = name.to_str().and_then(|n| n.strip_prefix("CARGO_CFG_"));
            if let (Some(name), Some(values)) = (name, values.to_str()) {
                options.extend(values.split(',').map(|value| (name.into(), value.into())));
            }
        }
        Self(options)
    }

    pub(super) fn holds(&self, predicate: TokenStream) -> syn::Result<bool> {
        match (|input: ParseStream| self.list(input)).parse2(predicate.clone())?[..] {
            [holds] => Ok(holds),
            _ => Err(syn::Error::new_spanned(predicate, "expected one predicate")),
        }
    }

    fn list(&self, input: ParseStream) -> syn::Result<Vec<bool>> {
        let mut list = Vec::new();
        while !input.is_empty() {
            list.push(self.one(input)?);
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(list)
    }

    fn one(&self, input: ParseStream) -> syn::Result<bool> {
        let ident = Ident::parse_any(input)?;
        let name = text(&ident);
        if input.peek(syn::token::Paren) {
            let content;
            parenthesized!(content in input);
            return match (name.as_str(), &self.list(&content)?[..]) {
                ("all", operands) => Ok(!operands.contains(&false)),
                ("any", operands) => Ok(operands.contains(&true)),
                ("not", [operand]) => Ok(!operand),
                _ => Err(syn::Error::new(
                    ident.span(),
                    "expected `all(…)`, `any(…)` or `not(one)`",
                )),
            };
        }
        let wanted = match input.parse::<Option<Token![=]>>()? {
            Some(_) => input.parse::<LitStr>()?.value(),
            None => String::new(),
        };
        // Cargo gives names in capitals.
        let mut options = self.0.iter();
        Ok(name == "true"
            || options.any(|(set, value)| set.eq_ignore_ascii_case(&name) && *value == wanted))
    }
}
