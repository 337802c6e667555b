//! Converts expressions and statements.

use proc_macro2::Span;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;

use super::{
    Arm, BinOp, Block, Closure, Converter, Expr, ExprKind, Let, Literal, Loop, LoopHead,
    MAX_NESTING, Pos, Separated, Stmt, TOO_DEEP, Type, UnOp, Unroll, attribute, member_name,
    name_of,
};
use crate::table::DefKind;
use isowave_ir::lean::*;

impl Converter<'_> {
    pub fn boxed(&mut self, expr: &syn::Expr) -> Box<Expr> {
        Box::new(self.expr(expr))
    }

    pub fn exprs(&mut self, exprs: &Punctuated<syn::Expr, syn::Token![,]>) -> Vec<Expr> {
        exprs.values().map_vec(|expr| self.expr(expr))
    }

    pub fn at(&mut self, span: Span, kind: ExprKind) -> Expr {
        kind.at(self.pos(span))
    }

    pub fn refuse(&mut self, span: Span, message: impl Into<String>) -> Expr {
        self.at(span, ExprKind::Refused(message.into()))
    }

    pub fn expr(&mut self, expr: &syn::Expr) -> Expr {
        if self.depth >= MAX_NESTING {
            return ExprKind::Refused(TOO_DEEP.into()).at(Pos(None));
        }
        self.depth += 1;
        let converted = match expr {
            syn::Expr::Paren(expr) => self.expr(&expr.expr),
            syn::Expr::Group(expr) => self.expr(&expr.expr),
            syn::Expr::Binary(expr) => self.binary(expr),
            syn::Expr::Block(expr) => self.block(&expr.block, label(&expr.label)),
            syn::Expr::If(expr) => self.if_else(expr),
            syn::Expr::MethodCall(expr) => self.method_call(expr),
            _ => self.value(expr).unwrap_or_else(|| self.control(expr)),
        };
        self.depth -= 1;
        // Errors point at the operator, but a panic names the line where the expression starts.
        let can_panic = matches!(
            converted.kind,
            ExprKind::Binary(BinOp::Div | BinOp::Rem, ..)
                | ExprKind::Compound(BinOp::Div | BinOp::Rem, ..)
                | ExprKind::Index(..)
                | ExprKind::Call(..)
        );
        if can_panic
            && let (Some(locations), Pos(Some(index))) = (&mut self.locations, converted.pos)
        {
            locations[index as usize].line = first_token(expr).start().line as u32;
        }
        converted
    }

    fn value(&mut self, expr: &syn::Expr) -> Option<Expr> {
        let (span, kind) = match expr {
            syn::Expr::Lit(expr) => return Some(self.literal(&expr.lit)),
            syn::Expr::Path(expr) => {
                let path = self.path(expr.qself.as_ref(), &expr.path);
                let pos = path.pos;
                return Some(ExprKind::Path(path).at(pos));
            }
            syn::Expr::Call(expr) => {
                let callee = self.boxed(&expr.func);
                let pos = callee.pos;
                return Some(ExprKind::Call(callee, self.exprs(&expr.args)).at(pos));
            }
            syn::Expr::Struct(expr) => return Some(self.struct_literal(expr)),
            syn::Expr::Range(expr) => return Some(self.range(expr)),
            syn::Expr::Tuple(expr) => (
                expr.paren_token.span.join(),
                ExprKind::Tuple(self.exprs(&expr.elems)),
            ),
            syn::Expr::Array(expr) => (
                expr.bracket_token.span.join(),
                ExprKind::Array(self.exprs(&expr.elems)),
            ),
            syn::Expr::Repeat(expr) => (
                expr.bracket_token.span.join(),
                ExprKind::Repeat(self.boxed(&expr.expr), Box::new(self.length(&expr.len))),
            ),
            syn::Expr::Field(expr) => (
                match &expr.member {
                    syn::Member::Named(name) => name.span(),
                    syn::Member::Unnamed(index) => index.span,
                },
                ExprKind::Field(self.boxed(&expr.base), member_name(&expr.member)),
            ),
            syn::Expr::Index(expr) => (
                expr.bracket_token.span.join(),
                ExprKind::Index(
                    self.boxed(&expr.expr),
                    self.boxed(&expr.index),
                    self.pos(expr.bracket_token.span.join()),
                ),
            ),
            syn::Expr::Reference(expr) => (
                expr.and_token.span,
                ExprKind::Borrow(expr.mutability.is_some(), self.boxed(&expr.expr)),
            ),
            syn::Expr::Cast(expr) => (
                expr.as_token.span,
                ExprKind::Cast(self.boxed(&expr.expr), Box::new(self.ty(&expr.ty))),
            ),
            syn::Expr::Unary(expr) => {
                let operand = self.boxed(&expr.expr);
                match expr.op {
                    syn::UnOp::Deref(token) => (token.span, ExprKind::Deref(operand)),
                    syn::UnOp::Not(token) => (token.span, ExprKind::Unary(UnOp::Not, operand)),
                    syn::UnOp::Neg(token) => (token.span, ExprKind::Unary(UnOp::Neg, operand)),
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(self.at(span, kind))
    }

    fn control(&mut self, expr: &syn::Expr) -> Expr {
        let lifetime = |label: &Option<syn::Lifetime>| label.as_ref().map(|l| name_of(&l.ident));
        let (span, kind) = match expr {
            syn::Expr::Unsafe(expr) => return self.block(&expr.block, None),
            syn::Expr::Assign(expr) => return self.assign(expr),
            syn::Expr::Try(expr) => return self.question_mark(expr),
            syn::Expr::Macro(expr) => return self.macro_call(&expr.mac),
            syn::Expr::Closure(expr) => return self.closure(expr),
            syn::Expr::Match(expr) => return self.match_arms(expr),
            syn::Expr::Const(expr) => (
                expr.const_token.span,
                ExprKind::Const(Box::new(self.block(&expr.block, None))),
            ),
            syn::Expr::Let(expr) => (
                expr.let_token.span,
                ExprKind::Let(Box::new(self.pat(&expr.pat)), self.boxed(&expr.expr)),
            ),
            syn::Expr::Loop(e) => (
                e.loop_token.span,
                self.any_loop(&e.attrs, &e.label, LoopHead::Forever, &e.body),
            ),
            syn::Expr::While(e) => {
                let head = LoopHead::While(self.expr(&e.cond));
                let kind = self.any_loop(&e.attrs, &e.label, head, &e.body);
                (e.while_token.span, kind)
            }
            syn::Expr::ForLoop(e) => {
                let head = LoopHead::For(self.pat(&e.pat), self.expr(&e.expr));
                let kind = self.any_loop(&e.attrs, &e.label, head, &e.body);
                (e.for_token.span, kind)
            }
            syn::Expr::Break(e) => (
                e.break_token.span,
                ExprKind::Break(lifetime(&e.label), e.expr.as_ref().map(|e| self.boxed(e))),
            ),
            syn::Expr::Continue(e) => (
                e.continue_token.span,
                ExprKind::Continue(lifetime(&e.label)),
            ),
            syn::Expr::Return(e) => (
                e.return_token.span,
                ExprKind::Return(e.expr.as_ref().map(|e| self.boxed(e))),
            ),
            syn::Expr::RawAddr(e) => {
                let message = "a kernel cannot use raw pointers: use a slice and an index";
                return self.refuse(e.and_token.span, message);
            }
            syn::Expr::Async(_) | syn::Expr::Await(_) => {
                let message = "a kernel cannot be asynchronous: call the function directly";
                return self.refuse(expr.span(), message);
            }
            _ => return self.refuse(expr.span(), "a kernel cannot use this kind of expression"),
        };
        self.at(span, kind)
    }

    fn struct_literal(&mut self, expr: &syn::ExprStruct) -> Expr {
        let path = self.path(expr.qself.as_ref(), &expr.path);
        let pos = path.pos;
        let fields = expr.fields.values();
        let fields = fields.map_vec(|field| (member_name(&field.member), self.expr(&field.expr)));
        let base = expr.rest.as_ref().map(|base| self.boxed(base));
        ExprKind::Struct(path, fields, base).at(pos)
    }

    fn method_call(&mut self, call: &syn::ExprMethodCall) -> Expr {
        let receiver = self.boxed(&call.receiver);
        let arguments = call.turbofish.as_ref();
        let method = self.named_segment(&call.method, arguments);
        let kind = ExprKind::Method(receiver, method.into(), self.exprs(&call.args));
        self.at(call.method.span(), kind)
    }

    fn if_else(&mut self, expr: &syn::ExprIf) -> Expr {
        let kind = ExprKind::If(
            self.boxed(&expr.cond),
            Box::new(self.block(&expr.then_branch, None)),
            expr.else_branch.as_ref().map(|(_, e)| self.boxed(e)),
        );
        self.at(expr.if_token.span, kind)
    }

    fn match_arms(&mut self, expr: &syn::ExprMatch) -> Expr {
        let scrutinee = self.boxed(&expr.expr);
        let arms = expr.arms.iter().map(|arm| Arm {
            pat: self.pat(&arm.pat),
            guard: arm.guard.as_ref().map(|(_, guard)| self.expr(guard)),
            body: self.expr(&arm.body),
        });
        let kind = ExprKind::Match(scrutinee, arms.collect_vec());
        self.at(expr.match_token.span, kind)
    }

    fn closure(&mut self, expr: &syn::ExprClosure) -> Expr {
        let closure = Closure {
            moves: expr.capture.is_some(),
            params: expr.inputs.values().map_vec(|pat| self.typed_pat(pat)),
            ret: self.return_type(&expr.output, Type::Infer),
            body: self.expr(&expr.body),
        };
        self.at(expr.or1_token.span, ExprKind::Closure(Box::new(closure)))
    }

    fn any_loop(
        &mut self,
        attrs: &[syn::Attribute],
        name: &Option<syn::Label>,
        head: LoopHead,
        body: &syn::Block,
    ) -> ExprKind {
        let unroll = match attribute(attrs, "unroll") {
            None => Unroll::Auto,
            Some(attr) if matches!(attr.meta, syn::Meta::Path(_)) => Unroll::Full,
            Some(attr) => match attr
                .parse_args()
                .and_then(|n: syn::LitInt| n.base10_parse())
            {
                Ok(factor @ 1..) => Unroll::By(factor),
                _ => {
                    let message = "write `#[unroll]`, or `#[unroll(N)]` with a number from 1 up";
                    return ExprKind::Refused(message.into());
                }
            },
        };
        ExprKind::Loop(Box::new(Loop {
            label: label(name),
            unroll,
            head,
            body: self.block(body, None),
        }))
    }

    fn binary(&mut self, expr: &syn::ExprBinary) -> Expr {
        use syn::BinOp as S;
        type Make = fn(BinOp, Box<Expr>, Box<Expr>) -> ExprKind;
        let (plain, compound): (Make, Make) = (ExprKind::Binary, ExprKind::Compound);
        let (left, right) = (self.boxed(&expr.left), self.boxed(&expr.right));
        let (make, op, span) = match &expr.op {
            S::And(t) => return self.at(t.spans[0], ExprKind::And(left, right)),
            S::Or(t) => return self.at(t.spans[0], ExprKind::Or(left, right)),
            S::Add(t) => (plain, BinOp::Add, t.span),
            S::Sub(t) => (plain, BinOp::Sub, t.span),
            S::Mul(t) => (plain, BinOp::Mul, t.span),
            S::Div(t) => (plain, BinOp::Div, t.span),
            S::Rem(t) => (plain, BinOp::Rem, t.span),
            S::BitAnd(t) => (plain, BinOp::BitAnd, t.span),
            S::BitOr(t) => (plain, BinOp::BitOr, t.span),
            S::BitXor(t) => (plain, BinOp::BitXor, t.span),
            S::Shl(t) => (plain, BinOp::Shl, t.spans[0]),
            S::Shr(t) => (plain, BinOp::Shr, t.spans[0]),
            S::Eq(t) => (plain, BinOp::Eq, t.spans[0]),
            S::Ne(t) => (plain, BinOp::Ne, t.spans[0]),
            S::Lt(t) => (plain, BinOp::Lt, t.span),
            S::Le(t) => (plain, BinOp::Le, t.spans[0]),
            S::Gt(t) => (plain, BinOp::Gt, t.span),
            S::Ge(t) => (plain, BinOp::Ge, t.spans[0]),
            S::AddAssign(t) => (compound, BinOp::Add, t.spans[0]),
            S::SubAssign(t) => (compound, BinOp::Sub, t.spans[0]),
            S::MulAssign(t) => (compound, BinOp::Mul, t.spans[0]),
            S::DivAssign(t) => (compound, BinOp::Div, t.spans[0]),
            S::RemAssign(t) => (compound, BinOp::Rem, t.spans[0]),
            S::BitAndAssign(t) => (compound, BinOp::BitAnd, t.spans[0]),
            S::BitOrAssign(t) => (compound, BinOp::BitOr, t.spans[0]),
            S::BitXorAssign(t) => (compound, BinOp::BitXor, t.spans[0]),
            S::ShlAssign(t) => (compound, BinOp::Shl, t.spans[0]),
            S::ShrAssign(t) => (compound, BinOp::Shr, t.spans[0]),
            other => return self.refuse(other.span(), "a kernel cannot use this operator"),
        };
        self.at(span, make(op, left, right))
    }

    pub fn literal(&mut self, literal: &syn::Lit) -> Expr {
        let pos = self.pos(literal.span());
        let byte = |byte: u8| ExprKind::Literal(Literal::Int(byte.into(), "u8".into())).at(pos);
        // A macro can make a token that holds its own sign.
        let signed = |digits: &str, make: &dyn Fn(&str) -> ExprKind| match digits.strip_prefix('-')
        {
            Some(digits) => ExprKind::Unary(UnOp::Neg, Box::new(make(digits).at(pos))),
            None => make(digits),
        };
        let float = |digits: &str, suffix: &str| {
            signed(digits, &|digits| {
                ExprKind::Literal(Literal::Float(digits.into(), suffix.into()))
            })
        };
        let kind = match literal {
            syn::Lit::Int(int) if int.suffix().starts_with('f') => {
                float(int.base10_digits(), int.suffix())
            }
            syn::Lit::Int(int) => signed(int.base10_digits(), &|digits| match digits.parse() {
                Ok(value) => ExprKind::Literal(Literal::Int(value, int.suffix().into())),
                Err(_) => ExprKind::Refused("this integer does not fit in 128 bits".into()),
            }),
            syn::Lit::Float(value) => float(value.base10_digits(), value.suffix()),
            syn::Lit::Bool(value) => ExprKind::Literal(Literal::Bool(value.value)),
            syn::Lit::Char(value) => ExprKind::Literal(Literal::Char(value.value())),
            syn::Lit::Str(value) => ExprKind::Literal(Literal::Str(value.value())),
            syn::Lit::Byte(value) => return byte(value.value()),
            syn::Lit::ByteStr(value) => {
                let bytes = ExprKind::Array(value.value().each().map_vec(byte));
                ExprKind::Borrow(false, Box::new(bytes.at(pos)))
            }
            _ => ExprKind::Refused("a kernel cannot use this kind of literal".into()),
        };
        kind.at(pos)
    }

    pub fn block(&mut self, block: &syn::Block, label: Option<String>) -> Expr {
        let outer = self.scope;
        let mut out = Block {
            label,
            ..Block::default()
        };
        if block.stmts.iter().any(|s| matches!(s, syn::Stmt::Item(_))) {
            out.scope = self.declare(DefKind::Block, String::new());
            self.scope = out.scope.unwrap_or(outer);
        }
        for stmt in &block.stmts {
            let (expr, ended) = match stmt {
                syn::Stmt::Item(item) => {
                    self.item(item);
                    continue;
                }
                syn::Stmt::Local(local) => {
                    out.stmts.push_some(out.tail.take().map(Stmt::Expr));
                    out.stmts.push(Stmt::Let(self.local(local)));
                    continue;
                }
                syn::Stmt::Expr(expr, semi) => (self.expr(expr), semi.is_some()),
                syn::Stmt::Macro(call) => (self.macro_call(&call.mac), call.semi_token.is_some()),
            };
            out.stmts.push_some(out.tail.replace(expr).map(Stmt::Expr));
            if ended {
                out.stmts.push_some(out.tail.take().map(Stmt::Expr));
            }
        }
        self.scope = outer;
        let span = block.brace_token.span.join();
        self.at(span, ExprKind::Block(Box::new(out)))
    }

    fn local(&mut self, local: &syn::Local) -> Box<Let> {
        let (pat, ty) = self.typed_pat(&local.pat);
        let init = local.init.as_ref();
        let otherwise = init.and_then(|init| init.diverge.as_ref());
        Box::new(Let {
            pat,
            ty,
            init: init.map(|init| self.expr(&init.expr)),
            otherwise: otherwise.map(|(_, block)| self.expr(block)),
            shared: attribute(&local.attrs, "shared").is_some(),
        })
    }
}

fn label(label: &Option<syn::Label>) -> Option<String> {
    label.as_ref().map(|label| name_of(&label.name.ident))
}

/// Unlike `Spanned::span`, this does not visit every token.
fn first_token(mut expr: &syn::Expr) -> Span {
    loop {
        expr = match expr {
            syn::Expr::Binary(e) => &e.left,
            syn::Expr::Call(e) => &e.func,
            syn::Expr::Cast(e) => &e.expr,
            syn::Expr::Field(e) => &e.base,
            syn::Expr::Group(e) => &e.expr,
            syn::Expr::Index(e) => &e.expr,
            syn::Expr::MethodCall(e) => &e.receiver,
            syn::Expr::Try(e) => &e.expr,
            syn::Expr::Array(e) => return e.bracket_token.span.open(),
            syn::Expr::Block(e) if e.label.is_none() => return e.block.brace_token.span.open(),
            syn::Expr::If(e) => return e.if_token.span,
            syn::Expr::Match(e) => return e.match_token.span,
            syn::Expr::Paren(e) => return e.paren_token.span.open(),
            syn::Expr::Tuple(e) => return e.paren_token.span.open(),
            syn::Expr::Path(e) if e.qself.is_none() => return e.path.segments[0].ident.span(),
            _ => return expr.span(),
        };
    }
}

impl ExprKind {
    pub fn at(self, pos: Pos) -> Expr {
        Expr { kind: self, pos }
    }
}
