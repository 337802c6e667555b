//! Our own syntax tree, and the conversion from `syn`'s (internal).
//!
//! The tree holds no tokens, so the library's can be stored when the compiler is built, and the
//! compiler can run on a thread with a large stack. Conversion never fails: what kernels cannot do
//! becomes a `Refused` node, which is an error only if a kernel reaches it.

#![doc(hidden)]

mod ast;
mod derive;
mod expr;
mod format;
mod item;
mod lazy;
mod macros;
mod pattern;
mod program;
mod separated;
mod stored;
mod sugar;
mod table;
mod ty;

use proc_macro2::Span;

pub use ast::*;
pub use lazy::Lazy;
pub use program::*;
pub use separated::Separated;
pub use table::*;

use isowave_ir::lean::*;

/// How deeply expressions, patterns and types may nest.
pub const MAX_NESTING: u32 = 256;

/// Turns `syn` trees into ours.
pub struct Converter<'t> {
    /// Receives the definitions. Library text is converted one declaration at a time, without it.
    table: Option<&'t mut Table>,
    locations: Option<&'t mut Vec<Location>>,
    first_location: usize,
    item: ItemId,
    scope: DefId,
    depth: u32,
    unchecked: bool,
    fast_math: bool,
    /// While in a parameter's type: the generic parameters made from `impl Trait`.
    anonymous: Option<Generics>,
}

impl<'t> Converter<'t> {
    pub fn for_item(
        table: &'t mut Table,
        locations: &'t mut Vec<Location>,
        id: ItemId,
        item: &crate::Item,
        scope: DefId,
    ) -> Self {
        Self {
            table: Some(table),
            first_location: locations.len(),
            locations: Some(locations),
            item: id,
            scope,
            unchecked: item.unchecked,
            fast_math: item.fast_math,
            ..Self::for_library()
        }
    }

    pub fn for_library() -> Self {
        Self {
            table: None,
            locations: None,
            first_location: 0,
            item: ItemId(0),
            scope: DefId::LIBRARY,
            depth: 0,
            unchecked: false,
            fast_math: false,
            anonymous: None,
        }
    }

    pub fn pos(&mut self, span: Span) -> Pos {
        let Some(locations) = &mut self.locations else {
            return Pos(None);
        };
        locations.push(Location {
            item: self.item,
            span,
            line: span.start().line as u32,
            ordinal: Some((locations.len() - self.first_location) as u32),
        });
        Pos(Some(locations.len() as u32 - 1))
    }
}

const TOO_DEEP: &str =
    "this nests more than 256 levels deep: give some of its parts names with `let` or `type`";

fn name_of(ident: &syn::Ident) -> String {
    let name = ident.to_string();
    match name.strip_prefix("r#") {
        Some(bare) => bare.to_owned(),
        None => name,
    }
}

fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(ident) => name_of(ident),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}

fn is_named(attr: &syn::Attribute, name: &str) -> bool {
    attr.path().segments.last().is_some_and(|s| s.ident == name)
}

fn attribute<'a>(attrs: &'a [syn::Attribute], name: &str) -> Option<&'a syn::Attribute> {
    attrs.iter().find(|attr| is_named(attr, name))
}

fn attribute_value<'a>(attrs: &'a [syn::Attribute], name: &str) -> Option<&'a syn::Lit> {
    match &attribute(attrs, name)?
        .meta
        .require_name_value()
        .ok()?
        .value
    {
        syn::Expr::Lit(value) => Some(&value.lit),
        _ => None,
    }
}

/// The words directly inside the parentheses of every attribute called `name`.
fn attribute_words(attrs: &[syn::Attribute], name: &str) -> Vec<String> {
    attrs
        .iter()
        .such_that(|attr| is_named(attr, name))
        .map_some(|attr| attr.meta.require_list().ok())
        .flat_each(|list| list.tokens.clone())
        .map_some(|token| match token {
            proc_macro2::TokenTree::Ident(word) => Some(word.to_string()),
            _ => None,
        })
        .collect_vec()
}
