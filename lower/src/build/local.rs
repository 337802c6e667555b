//! Finds the kernels that are not items of a module: those in functions, and those in macros.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Item, Stmt};

use super::gather::{as_kernel, is_instantiation};
use crate::source::leaves;

/// The items of a block, and the blocks inside it, that have kernels or lie around some.
#[derive(Default)]
pub struct Scope {
    pub items: Vec<Item>,
    pub inner: Vec<Scope>,
}

/// The outermost blocks of `item` that have kernels, each with the name of its function. The
/// item is left as it is.
pub fn scopes(item: &mut Item) -> Vec<(String, Scope)> {
    #[derive(Default)]
    struct Finder {
        function: String,
        found: Vec<(String, Scope)>,
    }
    impl VisitMut for Finder {
        fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
            self.function = crate::source::text(&signature.ident);
        }

        fn visit_block_mut(&mut self, block: &mut Block) {
            let (mut inner, mut items) = (Finder::default(), Vec::new());
            for statement in &mut block.stmts {
                match statement {
                    Stmt::Item(item) => items.push(item.clone()),
                    Stmt::Macro(call) => items.push(Item::Macro(syn::ItemMacro {
                        attrs: Vec::new(),
                        ident: None,
                        mac: call.mac.clone(),
                        semi_token: call.semi_token,
                    })),
                    _ => inner.visit_stmt_mut(statement),
                }
            }
            let inner: Vec<_> = inner.found.into_iter().map(|found| found.1).collect();
            if !inner.is_empty() || items.iter_mut().any(has_kernel) {
                self.found
                    .push((self.function.clone(), Scope { items, inner }));
            }
        }
    }
    let mut finder = Finder::default();
    finder.visit_item_mut(item);
    finder.found
}

fn has_kernel(item: &mut Item) -> bool {
    struct Search(bool);
    impl VisitMut for Search {
        fn visit_item_mut(&mut self, item: &mut Item) {
            self.0 |= as_kernel(item).is_some() || is_instantiation(item);
            self.0 |= matches!(item, Item::Macro(call) if in_macro(&call.mac).is_some());
            visit_mut::visit_item_mut(self, item);
        }
    }
    let mut search = Search(false);
    search.visit_item_mut(item);
    search.0
}

/// The first sign that a macro, or the file that it includes, may give kernels or device items.
pub fn in_macro(call: &syn::Macro) -> Option<Span> {
    let name = &call.path.segments.last()?.ident;
    (name == "include")
        .then(|| name.span())
        .or_else(|| among(call.tokens.clone()))
}

fn among(tokens: TokenStream) -> Option<Span> {
    let mut after = ' ';
    tokens.into_iter().find_map(|token| {
        let sign = match &token {
            TokenTree::Punct(sign) => sign.as_char(),
            _ => ' ',
        };
        match (std::mem::replace(&mut after, sign), token) {
            ('#', TokenTree::Group(attribute)) => leaves(attribute.stream())
                .find(|word| matches!(&*word.to_string(), "kernel" | "device"))
                .map(|word| word.span()),
            (_, TokenTree::Group(group)) => among(group.stream()),
            (_, TokenTree::Ident(word)) if word == "instantiate" => Some(word.span()),
            _ => None,
        }
    })
}
