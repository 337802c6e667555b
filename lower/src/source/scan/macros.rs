//! Scans the arguments of the standard macros that the front end expands. It refuses all others.

use isowave_front::Separated;
use proc_macro2::Ident;
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, Lit, Pat, Token, parse_quote};

use super::Scanner;
use crate::source::paths::Path;
use crate::source::walk::VisitMut;
use isowave_ir::lean::*;

impl Scanner<'_> {
    pub(super) fn visit_standard_macro(&mut self, call: &mut syn::Macro) {
        let path = Path::of(&call.path);
        let Some(name) = path.segments.last() else {
            return;
        };
        let edits = self.edits;
        let arguments = match name.to_string().as_str() {
            "matches" => self.visit_matches(call),
            "panic" | "unreachable" | "todo" | "unimplemented" | "print" | "println" | "eprint"
            | "eprintln" => self.visit_formatting(call, 0),
            "assert" | "debug_assert" => self.visit_formatting(call, 1),
            "assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne" => {
                self.visit_formatting(call, 2)
            }
            _ => return,
        };
        if let Ok(arguments) = arguments
            && self.edits > edits
        {
            call.tokens = arguments;
        }
        if path.segments.len() == 1 {
            if !self.found.macros.contains(name) {
                self.found.macros.push(name.clone());
            }
        } else if !path.is_rooted() {
            let message = "device code can call only the standard library's own macros";
            self.errors.at(&call.path, message);
        }
    }

    fn visit_matches(&mut self, call: &syn::Macro) -> syn::Result<proc_macro2::TokenStream> {
        let (mut value, mut pattern, mut guard) = call.parse_body_with(|input: ParseStream| {
            let value: Expr = input.parse()?;
            input.parse::<Token![,]>()?;
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            let guard = match input.parse::<Option<Token![if]>>()? {
                Some(_) => Some(input.parse::<Expr>()?),
                None => None,
            };
            input.parse::<Option<Token![,]>>()?;
            Ok((value, pattern, guard))
        })?;
        self.visit_expr_mut(&mut value);
        self.scoped(|this| {
            this.bind_pattern(&mut pattern, true);
            if let Some(guard) = &mut guard {
                this.visit_expr_mut(guard);
            }
        });
        let guard = guard.iter();
        Ok(quote!(#value, #pattern #(if #guard)*))
    }

    /// `format` is the position of the format string among the arguments.
    fn visit_formatting(
        &mut self,
        call: &syn::Macro,
        format: usize,
    ) -> syn::Result<proc_macro2::TokenStream> {
        let mut arguments =
            call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
        let mut named = Vec::new();
        for (position, argument) in arguments.values_mut().enumerate() {
            match argument {
                Expr::Assign(assign) if position > format => {
                    named.push(assign.left.to_token_stream().to_string());
                    self.visit_expr_mut(&mut assign.right);
                }
                _ => self.visit_expr_mut(argument),
            }
        }
        if let Some(Expr::Lit(literal)) = arguments.get(format).cloned()
            && let Lit::Str(string) = literal.lit
        {
            for &name in &captures(&string.value()) {
                let Ok(mut name) = syn::parse_str::<Ident>(name) else {
                    continue;
                };
                if named.contains(&name.to_string()) {
                    continue;
                }
                named.push(name.to_string());
                name.set_span(string.span());
                let mut value: Expr = parse_quote!(#name);
                let edits = self.edits;
                self.visit_expr_mut(&mut value);
                if self.edits > edits {
                    arguments.push(parse_quote!(#name = #value));
                }
            }
        }
        Ok(arguments.into_token_stream())
    }
}

/// What may be names in a format string: `x` and `digits` in `{x:.digits$}`.
fn captures(format: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for placeholder in format.split("{{").flat_each(|text| text.split('{').skip(1)) {
        let inside = placeholder.split('}').next().unwrap_or_default();
        let (name, spec) = inside.split_once(':').unwrap_or((inside, ""));
        names.push(name.trim());
        let counts = spec.split_inclusive('$').map_some(|s| s.strip_suffix('$'));
        names.push_all(counts.map_some(|count| {
            let name = count
                .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                .next()?;
            Some(name.trim_start_matches('0'))
        }));
    }
    names
}
