//! Converts patterns.

use syn::punctuated::Punctuated;
use syn::spanned::Spanned;

use super::{
    Converter, Expr, ExprKind, MAX_NESTING, Pat, PatKind, Pos, Separated, TOO_DEEP, Type,
    member_name, name_of,
};
use isowave_ir::lean::*;

impl Converter<'_> {
    /// A pattern with an optional `: Type`.
    pub fn typed_pat(&mut self, pat: &syn::Pat) -> (Pat, Type) {
        match pat {
            syn::Pat::Type(typed) => (self.pat(&typed.pat), self.ty(&typed.ty)),
            _ => (self.pat(pat), Type::Infer),
        }
    }

    pub fn pat(&mut self, pat: &syn::Pat) -> Pat {
        if self.depth >= MAX_NESTING {
            return Pat {
                kind: PatKind::Refused(TOO_DEEP),
                pos: Pos(None),
            };
        }
        self.depth += 1;
        let (kind, pos) = self.pat_unguarded(pat);
        self.depth -= 1;
        Pat { kind, pos }
    }

    fn pats<P>(&mut self, pats: &Punctuated<syn::Pat, P>) -> Vec<Pat> {
        pats.values().map_vec(|pat| self.pat(pat))
    }

    fn pat_unguarded(&mut self, pat: &syn::Pat) -> (PatKind, Pos) {
        let value = |expr: Expr| {
            let pos = expr.pos;
            (PatKind::Value(expr), pos)
        };
        let (kind, span) = match pat {
            syn::Pat::Wild(pat) => (PatKind::Wild, pat.underscore_token.span),
            syn::Pat::Rest(pat) => (PatKind::Rest, pat.dot2_token.spans[0]),
            syn::Pat::Ident(pat) => (
                PatKind::Name {
                    name: name_of(&pat.ident),
                    mutable: pat.mutability.is_some(),
                    by_ref: pat.by_ref.is_some(),
                    sub: pat.subpat.as_ref().map(|(_, sub)| Box::new(self.pat(sub))),
                },
                pat.ident.span(),
            ),
            syn::Pat::Paren(pat) => {
                let inner = self.pat(&pat.pat);
                let pos = inner.pos;
                return match inner.kind {
                    PatKind::Rest => (PatKind::Tuple(None, vec![inner]), pos),
                    kind => (kind, pos),
                };
            }
            syn::Pat::Lit(pat) => return value(self.literal(&pat.lit)),
            syn::Pat::Path(pat) => {
                let path = self.path(pat.qself.as_ref(), &pat.path);
                return value(Expr {
                    pos: path.pos,
                    kind: ExprKind::Path(path),
                });
            }
            syn::Pat::Range(pat) => (
                PatKind::Range(
                    pat.start.as_ref().map(|start| self.boxed(start)),
                    pat.end.as_ref().map(|end| self.boxed(end)),
                    matches!(pat.limits, syn::RangeLimits::Closed(_)),
                ),
                pat.limits.span(),
            ),
            syn::Pat::Reference(pat) => (
                PatKind::Ref(Box::new(self.pat(&pat.pat))),
                pat.and_token.span,
            ),
            syn::Pat::Tuple(pat) => (
                PatKind::Tuple(None, self.pats(&pat.elems)),
                pat.paren_token.span.join(),
            ),
            syn::Pat::TupleStruct(pat) => {
                let path = self.path(pat.qself.as_ref(), &pat.path);
                let pos = path.pos;
                return (PatKind::Tuple(Some(path), self.pats(&pat.elems)), pos);
            }
            syn::Pat::Struct(pat) => {
                let path = self.path(pat.qself.as_ref(), &pat.path);
                let pos = path.pos;
                let fields = pat.fields.values();
                let fields = fields.map(|field| (member_name(&field.member), self.pat(&field.pat)));
                return (PatKind::Struct(path, fields.collect_vec()), pos);
            }
            syn::Pat::Slice(pat) => (
                PatKind::Slice(self.pats(&pat.elems)),
                pat.bracket_token.span.join(),
            ),
            syn::Pat::Or(pat) => {
                let cases = self.pats(&pat.cases);
                let pos = cases.first().map_or(Pos(None), |case| case.pos);
                return (PatKind::Or(cases), pos);
            }
            _ => (
                PatKind::Refused("a kernel cannot use this kind of pattern: write it out"),
                pat.span(),
            ),
        };
        (kind, self.pos(span))
    }
}
