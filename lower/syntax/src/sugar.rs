//! Rewrites ranges, `?` and destructuring assignment in simpler terms.
//!
//! The locals made here have a `#` in their names, so they cannot clash with the user's.

use syn::punctuated::Punctuated;
use syn::spanned::Spanned;

use super::{
    Arm, Block, Converter, Expr, ExprKind, Let, Pat, PatKind, Path, Pos, Separated, Stmt, Type,
    member_name,
};
use isowave_ir::lean::*;

pub fn binding(name: &str, pos: Pos) -> Pat {
    let kind = PatKind::Name {
        name: name.into(),
        mutable: false,
        by_ref: false,
        sub: None,
    };
    Pat { kind, pos }
}

pub fn variable(name: &str, pos: Pos) -> Expr {
    ExprKind::Path(Path::plain(name, pos)).at(pos)
}

pub fn arm(pat: Pat, body: Expr) -> Arm {
    Arm {
        pat,
        guard: None,
        body,
    }
}

pub fn library_call(path: &str, args: Vec<Expr>, pos: Pos) -> Expr {
    let callee = ExprKind::Path(Path::library(path, pos)).at(pos);
    ExprKind::Call(Box::new(callee), args).at(pos)
}

impl Converter<'_> {
    pub fn range(&mut self, range: &syn::ExprRange) -> Expr {
        let (closed, span) = match range.limits {
            syn::RangeLimits::Closed(token) => (true, token.spans[0]),
            syn::RangeLimits::HalfOpen(token) => (false, token.spans[0]),
        };
        let pos = self.pos(span);
        let start = range.start.as_ref().map(|start| self.expr(start));
        let end = range.end.as_ref().map(|end| self.expr(end));
        let name = match (&start, &end, closed) {
            (Some(_), Some(_), true) => {
                let ends = start.into_iter().followed_by(end).collect_vec();
                return library_call("RangeInclusive::new", ends, pos);
            }
            (Some(_), Some(_), false) => "Range",
            (Some(_), None, _) => "RangeFrom",
            (None, Some(_), true) => "RangeToInclusive",
            (None, Some(_), false) => "RangeTo",
            (None, None, _) => "RangeFull",
        };
        let start = start.map(|start| ("start".into(), start));
        let fields = start
            .into_iter()
            .followed_by(end.map(|end| ("end".into(), end)));
        ExprKind::Struct(Path::library(name, pos), fields.collect_vec(), None).at(pos)
    }

    pub fn question_mark(&mut self, expr: &syn::ExprTry) -> Expr {
        let pos = self.pos(expr.question_token.span);
        let case = |variant: &str| Pat {
            kind: PatKind::Tuple(Some(Path::library(variant, pos)), vec![binding("#", pos)]),
            pos,
        };
        let residual = library_call("FromResidual::from_residual", vec![variable("#", pos)], pos);
        let leave = ExprKind::Return(Some(Box::new(residual))).at(pos);
        let arms = vec![
            arm(case("Result::Err"), leave),
            arm(case("Result::Ok"), variable("#", pos)),
        ];
        let branch = library_call("Try::branch", vec![self.expr(&expr.expr)], pos);
        ExprKind::Match(Box::new(branch), arms).at(pos)
    }

    pub fn assign(&mut self, assign: &syn::ExprAssign) -> Expr {
        let pos = self.pos(assign.eq_token.span);
        if !destructures(&assign.left) {
            return ExprKind::Assign(self.boxed(&assign.left), self.boxed(&assign.right)).at(pos);
        }
        let mut stmts = Vec::new();
        let unpack = Let {
            pat: self.assignee(&assign.left, &mut stmts, pos),
            ty: Type::Infer,
            init: Some(self.expr(&assign.right)),
            otherwise: None,
            shared: false,
        };
        stmts.insert(0, Stmt::Let(Box::new(unpack)));
        let block = Block {
            stmts,
            ..Block::default()
        };
        ExprKind::Block(Box::new(block)).at(pos)
    }

    /// The pattern for the left of a destructuring assignment, and the assignments that follow it.
    fn assignee(&mut self, target: &syn::Expr, stmts: &mut Vec<Stmt>, pos: Pos) -> Pat {
        let mut parts =
            |this: &mut Self, parts: &Punctuated<syn::Expr, syn::Token![,]>| -> Vec<Pat> {
                parts
                    .values()
                    .map_vec(|part| this.assignee(part, stmts, pos))
            };
        let kind = match target {
            syn::Expr::Infer(_) => PatKind::Wild,
            syn::Expr::Range(range) if range.start.is_none() && range.end.is_none() => {
                PatKind::Rest
            }
            syn::Expr::Paren(inner) => return self.assignee(&inner.expr, stmts, pos),
            syn::Expr::Tuple(tuple) => PatKind::Tuple(None, parts(self, &tuple.elems)),
            syn::Expr::Array(array) => PatKind::Slice(parts(self, &array.elems)),
            syn::Expr::Call(call) => match &*call.func {
                syn::Expr::Path(callee) => PatKind::Tuple(
                    Some(self.path(callee.qself.as_ref(), &callee.path)),
                    parts(self, &call.args),
                ),
                other => {
                    return Pat {
                        kind: PatKind::Refused("this cannot be assigned to"),
                        pos: self.pos(other.span()),
                    };
                }
            },
            syn::Expr::Struct(literal) => {
                let path = self.path(literal.qself.as_ref(), &literal.path);
                let fields = literal.fields.values().map(|field| {
                    let pat = self.assignee(&field.expr, stmts, pos);
                    (member_name(&field.member), pat)
                });
                PatKind::Struct(path, fields.collect_vec())
            }
            _ => {
                let name = format!("#{}", stmts.len());
                let assign = ExprKind::Assign(self.boxed(target), Box::new(variable(&name, pos)));
                stmts.push(Stmt::Expr(assign.at(pos)));
                return binding(&name, pos);
            }
        };
        Pat { kind, pos }
    }
}

fn destructures(target: &syn::Expr) -> bool {
    use syn::Expr::{Array, Call, Infer, Paren, Struct, Tuple};
    match target {
        Paren(inner) => destructures(&inner.expr),
        other => matches!(other, Tuple(_) | Array(_) | Struct(_) | Call(_) | Infer(_)),
    }
}
