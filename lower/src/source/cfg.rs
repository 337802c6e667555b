//! Decides `#[cfg]`, `#[cfg_attr]` and `cfg!` inside an item, and takes out what `macro_rules!`
//! leaves around its fragments.
//!
//! The checked copy is made from the result, so rustc and the front end see the same code.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Meta, Token, parse_quote};

use super::walk::{self, VisitMut};
use super::{MAX_NESTING, too_deep};
use isowave_ir::lean::*;

/// Keeps the parts of `items` whose predicates hold.
pub fn configure(
    items: &mut Vec<syn::Item>,
    holds: &mut dyn FnMut(&TokenStream) -> bool,
) -> syn::Result<()> {
    let mut configurer = Configurer {
        holds,
        node_enabled: None,
        unremoved: Vec::new(),
        depth: 0,
        too_deep: None,
    };
    configurer.retain(items, Configurer::visit_item_mut);
    if let Some(span) = configurer.too_deep {
        return Err(too_deep(span));
    }
    match configurer.unremoved.first() {
        Some(&span) => Err(syn::Error::new(
            span,
            "device code cannot have `#[cfg]` here; put it on the whole statement or item",
        )),
        None => Ok(()),
    }
}

/// Says whether attributes are enabled, and leaves no `cfg` or `cfg_attr` among them.
pub fn enabled(attrs: &mut Vec<Attribute>, holds: &mut dyn FnMut(&TokenStream) -> bool) -> bool {
    let mut enabled = true;
    let mut pending = attrs.drain(..).rev().collect_vec();
    while let Some(attr) = pending.pop() {
        match &attr.meta {
            Meta::List(list) if list.path.is_ident("cfg") => enabled &= holds(&list.tokens),
            Meta::List(list) if list.path.is_ident("cfg_attr") => {
                let Ok((predicate, metas)) = list.parse_args_with(parse_cfg_attr) else {
                    attrs.push(attr);
                    continue;
                };
                if holds(&predicate) {
                    pending.push_all(metas.into_iter().rev().map(|meta| Attribute {
                        meta,
                        ..attr.clone()
                    }));
                }
            }
            _ => attrs.push(attr),
        }
    }
    enabled
}

fn parse_cfg_attr(
    input: syn::parse::ParseStream,
) -> syn::Result<(TokenStream, Punctuated<Meta, Token![,]>)> {
    let mut predicate = TokenStream::new();
    while input.parse::<Option<Token![,]>>()?.is_none() {
        input.parse::<TokenTree>()?.to_tokens(&mut predicate);
    }
    Ok((predicate, Punctuated::parse_terminated(input)?))
}

struct Configurer<'a> {
    holds: &'a mut dyn FnMut(&TokenStream) -> bool,
    /// What the first attributes visited said: those are the current node's own.
    node_enabled: Option<bool>,
    unremoved: Vec<Span>,
    depth: usize,
    too_deep: Option<Span>,
}

impl Configurer<'_> {
    fn keeps<T>(&mut self, node: &mut T, visit: fn(&mut Self, &mut T)) -> bool {
        let outer = self.node_enabled.take();
        let unremoved = self.unremoved.len();
        visit(self, node);
        let keep = std::mem::replace(&mut self.node_enabled, outer).unwrap_or(true);
        if !keep {
            self.unremoved.truncate(unremoved);
        }
        keep
    }

    fn retain<T>(&mut self, nodes: &mut Vec<T>, visit: fn(&mut Self, &mut T)) {
        nodes.retain_mut(|node| self.keeps(node, visit));
    }

    fn retain_separated<T>(
        &mut self,
        nodes: &mut Punctuated<T, Token![,]>,
        visit: fn(&mut Self, &mut T),
    ) {
        let mut reversed = Vec::new();
        while let Some(pair) = nodes.pop() {
            reversed.push(pair.into_tuple());
        }
        while let Some((mut node, comma)) = reversed.pop() {
            if self.keeps(&mut node, visit) {
                nodes.push_value(node);
                if let Some(comma) = comma {
                    nodes.push_punct(comma);
                }
            }
        }
    }

    fn visit_children(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Array(array) => {
                self.visit_attributes_mut(&mut array.attrs);
                self.retain_separated(&mut array.elems, Self::visit_expr_mut);
            }
            Expr::Call(call) => {
                self.visit_attributes_mut(&mut call.attrs);
                self.visit_expr_mut(&mut call.func);
                self.retain_separated(&mut call.args, Self::visit_expr_mut);
            }
            Expr::Match(choice) => {
                self.visit_attributes_mut(&mut choice.attrs);
                self.visit_expr_mut(&mut choice.expr);
                self.retain(&mut choice.arms, Self::visit_arm_mut);
            }
            Expr::Struct(literal) => {
                let mut fields = std::mem::take(&mut literal.fields);
                self.visit_expr_struct_mut(literal);
                self.retain_separated(&mut fields, Self::visit_field_value_mut);
                literal.fields = fields;
            }
            Expr::Macro(call) if call.mac.path.is_ident("cfg") => {
                self.visit_attributes_mut(&mut call.attrs);
                let value = (self.holds)(&call.mac.tokens);
                *expr = parse_quote!(#value);
            }
            _ => walk::visit_expr_mut(self, expr),
        }
    }
}

/// rustc ignores invisible groups that a macro gives back; syn prints parentheses where needed.
pub fn ungroup(expr: &mut Expr) {
    while let Expr::Group(group) = expr
        && group.attrs.is_empty()
    {
        *expr = std::mem::replace(&mut group.expr, Expr::PLACEHOLDER);
    }
}

impl VisitMut for Configurer<'_> {
    fn visit_attributes_mut(&mut self, attrs: &mut Vec<Attribute>) {
        let span = attrs.first().map(|attr| attr.pound_token.span);
        let enabled = enabled(attrs, self.holds);
        self.node_enabled.get_or_insert(enabled);
        if !enabled {
            self.unremoved.push_some(span);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        ungroup(expr);
        if self.depth == MAX_NESTING {
            self.too_deep.get_or_insert_with(|| match expr {
                Expr::Binary(binary) => binary.op.span(),
                Expr::MethodCall(call) => call.method.span(),
                Expr::If(branch) => branch.if_token.span,
                _ => Span::call_site(),
            });
            return;
        }
        self.depth += 1;
        self.visit_children(expr);
        self.depth -= 1;
    }

    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        while let syn::Type::Group(group) = ty {
            *ty = std::mem::replace(&mut group.elem, syn::Type::Verbatim(TokenStream::new()));
        }
        walk::visit_type_mut(self, ty);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.retain(&mut block.stmts, Self::visit_stmt_mut);
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        self.visit_generics_mut(&mut signature.generics);
        self.retain_separated(&mut signature.inputs, Self::visit_fn_arg_mut);
        self.visit_return_type_mut(&mut signature.output);
    }

    fn visit_fields_named_mut(&mut self, fields: &mut syn::FieldsNamed) {
        self.retain_separated(&mut fields.named, Self::visit_field_mut);
    }

    fn visit_fields_unnamed_mut(&mut self, fields: &mut syn::FieldsUnnamed) {
        self.retain_separated(&mut fields.unnamed, Self::visit_field_mut);
    }

    fn visit_pat_struct_mut(&mut self, pattern: &mut syn::PatStruct) {
        self.visit_attributes_mut(&mut pattern.attrs);
        self.retain_separated(&mut pattern.fields, Self::visit_field_pat_mut);
    }

    fn visit_item_enum_mut(&mut self, item: &mut syn::ItemEnum) {
        self.visit_attributes_mut(&mut item.attrs);
        self.visit_generics_mut(&mut item.generics);
        self.retain_separated(&mut item.variants, Self::visit_variant_mut);
    }

    fn visit_item_impl_mut(&mut self, item: &mut syn::ItemImpl) {
        let mut members = std::mem::take(&mut item.items);
        walk::visit_item_impl_mut(self, item);
        self.retain(&mut members, Self::visit_impl_item_mut);
        item.items = members;
    }

    fn visit_item_trait_mut(&mut self, item: &mut syn::ItemTrait) {
        let mut members = std::mem::take(&mut item.items);
        walk::visit_item_trait_mut(self, item);
        self.retain(&mut members, Self::visit_trait_item_mut);
        item.items = members;
    }

    fn visit_item_mod_mut(&mut self, item: &mut syn::ItemMod) {
        self.visit_attributes_mut(&mut item.attrs);
        if let Some((_, items)) = &mut item.content {
            self.retain(items, Self::visit_item_mut);
        }
    }
}
