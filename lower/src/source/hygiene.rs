//! Tells apart identifiers that are spelled alike but come from different macro expansions.
//!
//! Stable Rust shows a span's syntax context only in its `Debug` form. That is a hint and no more:
//! a local that shares its spelling with another context gets a unique name and keeps its span,
//! so rustc refuses the checked copy if we bound a use to the wrong local.

use isowave_ir::lean::*;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};

use super::{leaves, text};

/// An opaque syntax context.
#[derive(Clone, Default, PartialEq)]
pub struct Context(String);

impl Context {
    fn of(span: Span) -> Self {
        Self(format!("{:?}", Span::call_site().resolved_at(span)))
    }
}

/// The default is for source text, where there is no hygiene.
#[derive(Default)]
pub struct Hygiene {
    /// The names that occur in more than one context.
    contested: Set<String>,
    taken: Set<String>,
    renamed: usize,
}

impl Hygiene {
    pub fn of(tokens: TokenStream) -> Self {
        let blind = Context::of(Span::call_site()) == Context::of(Span::mixed_site());
        let mut first_seen = Map::default();
        let mut contested = Set::default();
        for token in leaves(tokens) {
            if let TokenTree::Ident(ident) = token {
                let context = Context::of(ident.span());
                let first = first_seen.entry(text(&ident)).or_insert(context.clone());
                if blind || *first != context {
                    contested.insert(text(&ident));
                }
            }
        }
        contested.remove("self");
        Self {
            contested,
            taken: first_seen.keys().cloned().collect(),
            renamed: 0,
        }
    }

    pub fn context(&self, ident: &Ident) -> Context {
        if !self.contested.is_empty() && self.contested.contains(&text(ident)) {
            Context::of(ident.span())
        } else {
            Context::default()
        }
    }

    /// A new name for a local, unless its own is unambiguous.
    pub fn rename(&mut self, name: &str) -> Option<String> {
        self.contested.contains(name).then(|| {
            loop {
                self.renamed += 1;
                let unique = format!("{}_v{}", name.trim_end_matches('_'), self.renamed);
                if !self.taken.contains(&unique) {
                    break unique;
                }
            }
        })
    }
}
