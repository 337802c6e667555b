//! Expands the standard macros that kernels may use.

use quote::ToTokens;
use syn::Token;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;

use super::sugar::{arm, binding, variable};
use super::{
    Arm, BinOp, Converter, Expr, ExprKind, Format, Literal, Pat, PatKind, Piece, Pos, Separated,
};
use isowave_ir::lean::*;

impl Converter<'_> {
    pub fn macro_call(&mut self, call: &syn::Macro) -> Expr {
        let Some(last) = call.path.segments.last() else {
            return self.refuse(call.bang_token.span, "this macro has no name");
        };
        let pos = self.pos(last.ident.span());
        let mut names = call.path.segments.values().map_vec(|s| s.ident.to_string());
        if names.len() == 2 && matches!(&*names[0], "core" | "std") {
            names.remove(0);
        }
        self.expand(&names.join("::"), call, pos)
            .unwrap_or_else(|error| ExprKind::Refused(error.to_string()))
            .at(pos)
    }

    fn expand(&mut self, name: &str, call: &syn::Macro, pos: Pos) -> syn::Result<ExprKind> {
        let refuse = |message: String| Err(syn::Error::new(call.bang_token.span, message));
        let args = || -> syn::Result<Vec<syn::Expr>> {
            let args = call.parse_body_with(Punctuated::<_, Token![,]>::parse_terminated)?;
            Ok(args.into_iter().collect_vec())
        };
        let mut panic = |alone: &str, prefix: &str| {
            Ok(ExprKind::Assert(
                None,
                self.message(&args()?, alone, prefix)?,
            ))
        };
        match name {
            "panic" => panic("explicit panic", ""),
            "unreachable" => panic(
                "internal error: entered unreachable code",
                "internal error: entered unreachable code: ",
            ),
            "todo" => panic("not yet implemented", "not yet implemented: "),
            "unimplemented" => panic("not implemented", "not implemented: "),
            "assert" => {
                let args = args()?;
                let [condition, rest @ ..] = &args[..] else {
                    return refuse("`assert!` needs a condition".into());
                };
                let alone = format!("assertion failed: {}", source_text(condition));
                let message = self.message(rest, &alone, "")?;
                Ok(ExprKind::Assert(Some(self.boxed(condition)), message))
            }
            "assert_eq" | "assert_ne" => match &args()?[..] {
                [left, right, rest @ ..] => {
                    self.assert_pair(name == "assert_eq", [left, right], rest, pos)
                }
                _ => refuse(format!("`{name}!` needs two values")),
            },
            // Off, as in a release build; its operands still take part in inference.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let check = self.expand(&name["debug_".len()..], call, pos)?.at(pos);
                Ok(ExprKind::If(
                    Box::new(boolean(false, pos)),
                    Box::new(check),
                    None,
                ))
            }
            "matches" => call.parse_body_with(|input: ParseStream| self.matches(input, pos)),
            "print" | "println" => {
                let mut format = self.message(&args()?, "", "")?;
                if name == "println" {
                    format.pieces.push(Piece::Text("\n".into()));
                }
                Ok(ExprKind::Print(format))
            }
            "vec" => refuse("a kernel has no heap: write an array, `[value; N]`".into()),
            "format" => {
                refuse("a kernel has no heap: give the arguments to `println!` or `panic!`".into())
            }
            "eprintln" | "eprint" | "dbg" => {
                refuse(format!("a kernel cannot use `{name}!`: write `println!`"))
            }
            _ => refuse(format!(
                "a kernel cannot see what `{name}!` expands to: write a `#[device] fn`, or let \
                 the macro define the whole kernel"
            )),
        }
    }

    /// The format in `args` after `prefix`, or the text `alone` if there is none.
    fn message(&mut self, args: &[syn::Expr], alone: &str, prefix: &str) -> syn::Result<Format> {
        let [template, args @ ..] = args else {
            return Ok(Format {
                pieces: vec![Piece::Text(alone.into())],
                args: Vec::new(),
            });
        };
        let mut format = self.format(template, args)?;
        format.pieces.insert(0, Piece::Text(prefix.into()));
        Ok(format)
    }

    fn assert_pair(
        &mut self,
        equal: bool,
        operands: [&syn::Expr; 2],
        rest: &[syn::Expr],
        pos: Pos,
    ) -> syn::Result<ExprKind> {
        let (op, symbol) = if equal {
            (BinOp::Eq, "==")
        } else {
            (BinOp::Ne, "!=")
        };
        let heading = format!("assertion `left {symbol} right` failed");
        let mut message = self.message(rest, &heading, &format!("{heading}: "))?;
        for &(label, name) in &[("\n  left: ", "#left"), ("\n right: ", "#right")] {
            let value = Piece::Value(message.args.len(), "?".into());
            message
                .pieces
                .extend_from_slice(&[Piece::Text(label.into()), value]);
            message.args.push(variable(name, pos));
        }
        let value = |name| Box::new(ExprKind::Deref(Box::new(variable(name, pos))).at(pos));
        let holds = ExprKind::Binary(op, value("#left"), value("#right")).at(pos);
        let check = ExprKind::Assert(Some(Box::new(holds)), message).at(pos);
        let both = Pat {
            kind: PatKind::Tuple(None, vec![binding("#left", pos), binding("#right", pos)]),
            pos,
        };
        let borrowed = operands.map_each(|e| ExprKind::Borrow(false, self.boxed(e)).at(pos));
        let scrutinee = ExprKind::Tuple(borrowed.into()).at(pos);
        Ok(ExprKind::Match(Box::new(scrutinee), vec![arm(both, check)]))
    }

    fn matches(&mut self, input: ParseStream, pos: Pos) -> syn::Result<ExprKind> {
        let scrutinee = self.boxed(&input.parse()?);
        input.parse::<Token![,]>()?;
        let pat = self.pat(&syn::Pat::parse_multi_with_leading_vert(input)?);
        let guard = match input.parse::<Option<Token![if]>>()? {
            Some(_) => Some(self.expr(&input.parse()?)),
            None => None,
        };
        input.parse::<Option<Token![,]>>()?;
        let hit = Arm {
            pat,
            guard,
            body: boolean(true, pos),
        };
        let anything = Pat {
            kind: PatKind::Wild,
            pos,
        };
        let miss = arm(anything, boolean(false, pos));
        Ok(ExprKind::Match(scrutinee, vec![hit, miss]))
    }
}

fn boolean(value: bool, pos: Pos) -> Expr {
    ExprKind::Literal(Literal::Bool(value)).at(pos)
}

/// An expression as the user would have spaced it.
fn source_text(expr: &syn::Expr) -> String {
    const GAPS: [(&str, &str); 6] = [
        (" . ", "."),
        (" :: ", "::"),
        (" ()", "()"),
        (" [", "["),
        (" ,", ","),
        ("! ", "!"),
    ];
    let text = expr.to_token_stream().to_string();
    GAPS.iter()
        .gather(text, |text, (wide, narrow)| text.replace(wide, narrow))
}
