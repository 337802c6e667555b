//! Finds the kernels that are not items of a module: those in functions, and those in macros.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Block, Item, Stmt};

use super::gather::{as_kernel, is_instantiation};
use crate::source::leaves;

/// The items of a block, and the blocks inside it, that have kernels or lie around some.
#[derive(Default)]
pub struct Scope {
    pub items: Vec<Item>,
    pub inner: Vec<Scope>,
}

/// The outermost blocks of `item` that have kernels, each with the name of its function.
pub fn scopes(item: &Item) -> Vec<(String, Scope)> {
    #[derive(Default)]
    struct Finder {
        function: String,
        found: Vec<(String, Scope)>,
    }
    impl Visit<'_> for Finder {
        fn visit_signature(&mut self, signature: &syn::Signature) {
            self.function = crate::source::text(&signature.ident);
        }

        fn visit_block(&mut self, block: &Block) {
            let (mut inner, mut items) = (Finder::default(), Vec::new());
            for statement in &block.stmts {
                match statement {
                    Stmt::Item(item) => items.push(item.clone()),
                    Stmt::Macro(call) => items.push(Item::Macro(syn::ItemMacro {
                        attrs: Vec::new(),
                        ident: None,
                        mac: call.mac.clone(),
                        semi_token: call.semi_token,
                    })),
                    _ => inner.visit_stmt(statement),
                }
            }
            let inner: Vec<_> = inner.found.into_iter().map(|found| found.1).collect();
            if !inner.is_empty() || items.iter().any(has_kernel) {
                self.found
                    .push((self.function.clone(), Scope { items, inner }));
            }
        }
    }
    let mut finder = Finder::default();
    finder.visit_item(item);
    finder.found
}

fn has_kernel(item: &Item) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_item(&mut self, item: &Item) {
            self.0 |= as_kernel(item).is_some() || is_instantiation(item);
            self.0 |= matches!(item, Item::Macro(call) if in_macro(&call.mac.tokens).is_some());
            visit::visit_item(self, item);
        }
    }
    let mut search = Search(false);
    search.visit_item(item);
    search.0
}

/// The first `#[kernel]` among a macro's tokens.
pub fn in_macro(tokens: &TokenStream) -> Option<Span> {
    let mut in_attribute = false;
    for token in leaves(tokens.clone()) {
        match token {
            TokenTree::Ident(word) if in_attribute && word == "kernel" => return Some(word.span()),
            TokenTree::Ident(word) => in_attribute &= word == "isowave",
            TokenTree::Punct(sign) if sign.as_char() == ':' => {}
            TokenTree::Punct(sign) => in_attribute = sign.as_char() == '#',
            _ => in_attribute = false,
        }
    }
    None
}
