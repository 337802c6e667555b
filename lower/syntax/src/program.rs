//! The user's code, as the front end is given it.

use proc_macro2::Span;

/// The position of an item in [`Program::items`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ItemId(pub usize);

/// Everything that one or more kernels can reach.
///
/// `#[cfg]` must be evaluated already, and locals that only hygiene tells apart must have been
/// renamed. Every `impl` in any item applies everywhere.
#[derive(Clone, Default)]
pub struct Program {
    pub items: Vec<Item>,
}

/// A `fn`, `const`, `struct`, `enum`, `type`, `trait`, `impl`, or a `mod` with its contents.
///
/// A function nested in the item takes its own options from `#[device(unchecked, fast_math)]`; other
/// unknown attributes are ignored.
#[derive(Clone)]
pub struct Item {
    pub syntax: syn::Item,
    /// The file that panic messages name.
    pub file: String,
    /// Its crate, and then the modules around it, as far as they are known. An item can use what
    /// is private to any home that its own starts with.
    pub home: Vec<String>,
    /// Applies to every function in the item.
    pub unchecked: bool,
    /// Applies to every function in the item.
    pub fast_math: bool,
    /// What the item's free paths mean.
    pub links: Vec<Link>,
}

/// The meaning of one free path.
///
/// A path is looked up among locals, generic parameters and items nested in the same [`Item`];
/// then among the links, longest first; then through any `use` inside the item (whose path is
/// looked up in turn); and last as a built-in name.
#[derive(Clone, Debug)]
pub struct Link {
    /// The inline modules, inside the item, where the path is written. It does not include the
    /// item's own name, so it is empty except in a `mod` within a `mod`.
    pub scope: Vec<String>,
    /// The path as written, cut at the item, without `r#`, generic arguments or a leading `::`.
    pub path: Vec<String>,
    pub target: Target,
}

/// What a [`Link`] leads to.
#[derive(Clone, Debug)]
pub enum Target {
    /// An item, or with a non-empty `inner`, something inside it: a module's item, a variant.
    Item { item: ItemId, inner: Vec<String> },
    /// Something built in, by its real path, such as `core::f32::consts::PI`.
    Builtin(Vec<String>),
}

/// A place in the user's source.
#[derive(Clone, Debug)]
pub struct Location {
    pub item: ItemId,
    pub span: Span,
    pub line: u32,
    /// Which of the item's locations it is, in any program. A kernel's generic arguments have none.
    pub ordinal: Option<u32>,
}
