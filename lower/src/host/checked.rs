//! The checked copy: device code as stable rustc accepts it, which is also what the host runs.
//!
//! Keeps every span, so that rustc's errors and warnings are those of ordinary code.

use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Item, Meta, parse_quote};

use crate::source::Errors;
use crate::source::options::is_ours;
use crate::source::walk::{self, VisitMut};
use isowave_front::Separated;
use isowave_ir::lean::*;

const SPACES: [&str; 5] = ["global", "constant", "buffer", "shared", "private"];

pub fn copy(item: &Item, errors: &mut Errors) -> Item {
    let mut item = item.clone();
    Rewriter {
        errors,
        has_shared: false,
    }
    .visit_item_mut(&mut item);
    item
}

fn take(attrs: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    attrs
        .extract_if(.., |attr| attr.path().is_ident(name))
        .last()
}

struct Rewriter<'a> {
    errors: &'a mut Errors,
    has_shared: bool,
}

impl Rewriter<'_> {
    /// What one thread assigns to shared memory, another may read.
    fn allow_unread(&mut self, attrs: &mut Vec<Attribute>) {
        if self.has_shared {
            attrs.push(parse_quote!(#[allow(unused_assignments)]));
        }
    }
}

impl VisitMut for Rewriter<'_> {
    fn visit_attributes_mut(&mut self, attrs: &mut Vec<Attribute>) {
        attrs.keep(|attr| !is_ours(attr, "device"));
        if let Some(attr) = take(attrs, "unroll") {
            self.errors
                .at(attr, "`#[unroll]` goes on a `for`, `while` or `loop`");
        }
        if let Some(attr) = take(attrs, "shared") {
            self.errors
                .at(attr, "`#[shared]` goes on a `let`, or on a parameter");
        }
    }

    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        walk::visit_item_fn_mut(self, function);
        self.allow_unread(&mut function.attrs);
    }

    fn visit_impl_item_fn_mut(&mut self, function: &mut syn::ImplItemFn) {
        walk::visit_impl_item_fn_mut(self, function);
        self.allow_unread(&mut function.attrs);
    }

    fn visit_trait_item_fn_mut(&mut self, function: &mut syn::TraitItemFn) {
        walk::visit_trait_item_fn_mut(self, function);
        self.allow_unread(&mut function.attrs);
    }

    fn visit_fn_arg_mut(&mut self, argument: &mut syn::FnArg) {
        let attrs = match argument {
            syn::FnArg::Receiver(receiver) => &mut receiver.attrs,
            syn::FnArg::Typed(typed) => &mut typed.attrs,
        };
        let is_space = |attr: &mut Attribute| SPACES.iter().any(|name| attr.path().is_ident(name));
        for (index, space) in attrs.extract_if(.., is_space).enumerate() {
            if index > 0 {
                let message = "a parameter is in one address space: remove one of these attributes";
                self.errors.at(space, message);
            } else if !matches!(space.meta, Meta::Path(_)) {
                self.errors.at(space, "an address space takes no arguments");
            }
        }
        if let Some(uniform) = take(attrs, "uniform") {
            let is_known = match &uniform.meta {
                Meta::Path(_) => true,
                Meta::List(scope) => matches!(&*scope.tokens.to_string(), "wave" | "block"),
                Meta::NameValue(_) => false,
            };
            if !is_known {
                let message = "write `#[uniform]` for a wave, or `#[uniform(block)]`";
                self.errors.at(uniform, message);
            }
        }
        walk::visit_fn_arg_mut(self, argument);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        if let Some(shared) = take(&mut local.attrs, "shared")
            && local.init.is_none()
        {
            let span = proc_macro2::Span::call_site().located_at(shared.span());
            self.has_shared = true;
            local.init = Some(syn::LocalInit {
                eq_token: syn::Token![=](span),
                expr: Box::new(Expr::Verbatim(
                    quote_spanned!(span=> ::isowave::__private::shared()),
                )),
                diverge: None,
            });
        }
        walk::visit_local_mut(self, local);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::ForLoop(repeat) => {
                // An unrolled loop counts so that its indices are constants.
                let allow = |_| parse_quote!(#[allow(clippy::needless_range_loop)]);
                let allowed = take(&mut repeat.attrs, "unroll").map(allow);
                repeat.attrs.extend::<Option<Attribute>>(allowed);
            }
            Expr::While(syn::ExprWhile { attrs, .. }) | Expr::Loop(syn::ExprLoop { attrs, .. }) => {
                take(attrs, "unroll");
            }
            _ => {}
        }
        walk::visit_expr_mut(self, expr);
    }

    /// Rust wants all of a function's generic arguments or none, and `sum_lanes` has two.
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        if let [.., module, function] = &mut path.segments.values_mut().collect_vec()[..]
            && module.ident == "wave"
            && function.ident == "sum_lanes"
            && let syn::PathArguments::AngleBracketed(arguments) = &mut function.arguments
            && arguments.args.len() == 1
        {
            arguments.args.push(parse_quote!(_));
        }
        walk::visit_path_mut(self, path);
    }
}
