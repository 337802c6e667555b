//! Reads format strings.

use syn::spanned::Spanned;

use super::sugar::variable;
use super::{Converter, Format, Piece, name_of};

impl Converter<'_> {
    pub fn format(&mut self, template: &syn::Expr, args: &[syn::Expr]) -> syn::Result<Format> {
        let literal = match template {
            syn::Expr::Group(group) => return self.format(&group.expr, args),
            syn::Expr::Lit(syn::ExprLit {
                lit: syn::Lit::Str(literal),
                ..
            }) => literal,
            _ => {
                let message = "in a kernel, the format must be a string literal";
                return Err(syn::Error::new(template.span(), message));
            }
        };
        let error = |message: &str| syn::Error::new(literal.span(), message);
        let mut format = Format::default();
        let mut names = Vec::new();
        for arg in args {
            let (name, value) = split_name(arg);
            names.push(name);
            format.args.push(self.expr(value));
        }
        let text = literal.value();
        let (mut rest, mut next) = (text.as_str(), 0);
        while let Some(brace) = rest.find(['{', '}']) {
            if rest[brace..].starts_with("{{") || rest[brace..].starts_with("}}") {
                format.pieces.push(Piece::Text(rest[..=brace].into()));
                rest = &rest[brace + 2..];
                continue;
            }
            format.pieces.push(Piece::Text(rest[..brace].into()));
            let (inside, after) = rest[brace..]
                .strip_prefix('{')
                .and_then(|open| open.split_once('}'))
                .ok_or_else(|| error("this format string has an unmatched brace"))?;
            rest = after;
            let (which, spec) = inside.split_once(':').unwrap_or((inside, ""));
            if spec.contains('$') || spec.contains(".*") {
                return Err(error("in a kernel, write widths and precisions as numbers"));
            }
            let which = which.trim();
            let index = if which.is_empty() {
                next += 1;
                next - 1
            } else if let Ok(index) = which.parse() {
                index
            } else if let Some(index) = names.iter().position(|n| n.as_deref() == Some(which)) {
                index
            } else {
                names.push(Some(which.into()));
                format.args.push(variable(which, self.pos(literal.span())));
                names.len() - 1
            };
            if index >= format.args.len() {
                return Err(error("this format string needs more arguments"));
            }
            format
                .pieces
                .push(Piece::Value(index, spec.trim_end().into()));
        }
        format.pieces.push(Piece::Text(rest.into()));
        Ok(format)
    }
}

fn split_name(arg: &syn::Expr) -> (Option<String>, &syn::Expr) {
    if let syn::Expr::Assign(assign) = arg
        && let syn::Expr::Path(left) = &*assign.left
        && let Some(name) = left.path.get_ident()
    {
        return (Some(name_of(name)), &assign.right);
    }
    (None, arg)
}
