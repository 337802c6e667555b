//! What the front end takes and what it gives.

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
/// looked up in turn); and last as a [`builtin`](crate::builtin).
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

/// One entry point to compile.
#[derive(Clone)]
pub struct Kernel {
    /// The kernel's `fn`, or with a non-empty `inner`, the `mod` that holds it.
    pub item: ItemId,
    pub inner: Vec<String>,
    /// The name of the entry point.
    pub name: String,
    pub block: Option<[u32; 3]>,
    pub min_blocks: Option<u32>,
    /// The arguments of a generic kernel.
    pub arguments: Vec<syn::GenericArgument>,
    /// What the free paths in `arguments` mean.
    pub argument_links: Vec<Link>,
}

impl Kernel {
    /// A kernel without options or generic arguments.
    pub fn new(item: ItemId, name: impl Into<String>) -> Self {
        Self {
            item,
            inner: Vec::new(),
            name: name.into(),
            block: None,
            min_blocks: None,
            arguments: Vec::new(),
            argument_links: Vec::new(),
        }
    }
}

/// A compiled kernel.
pub struct Output {
    pub module: isowave_ir::Module,
    /// Indexed like the module's sites.
    pub panics: Vec<Site>,
    pub prints: Vec<Site>,
    /// The panics that `unchecked` would remove.
    pub bounds_checks: Vec<isowave_ir::Site>,
    /// Indexed by the IR's `Loc`.
    pub locations: Vec<Location>,
    pub params: Vec<Param>,
    /// Each use of a user's trait on a built-in type: that type as Rust text, and the member's
    /// name. rustc must confirm that `std` has no inherent member of that name, which would win.
    pub trait_calls: Vec<(String, String)>,
    pub choices: Vec<Choice>,
}

/// A member that rustc would not take, if certain impls exist that are not in the program.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The user's type that has no inherent member of the name. `None` if the doubt is about the
    /// traits in scope.
    pub ty: Option<ItemId>,
    pub member: String,
    pub at: Location,
}

/// A panic or a `println!`.
#[derive(Clone, Debug)]
pub struct Site {
    pub at: Location,
    /// In the syntax of `format!`.
    pub message: String,
    /// The type of each word recorded, as the runtime's `ValueType` names it.
    pub values: Vec<&'static str>,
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

/// Why a kernel cannot be compiled. It is always placed in the user's code, never in the library.
#[derive(Clone, Debug)]
pub struct Error {
    pub message: String,
    pub at: Location,
    /// The code looks ill-typed, so rustc probably has a better message for it.
    pub ill_typed: bool,
}

/// A kernel parameter, as the launcher must pass it.
///
/// rustc must confirm `size` and `align`. Only numbers, atomics, arrays and `#[repr(C)]` or
/// `#[repr(transparent)]` structs of those are accepted, so field offsets follow from C's rule.
#[derive(Clone, Debug)]
pub struct Param {
    pub kind: ParamKind,
    /// Of the value, the referent, or the slice's element, like the size.
    pub type_name: String,
    pub size: u64,
    pub align: u64,
    /// A checksum of its field offsets: 0 for a scalar, its element's for an array, and for a struct
    /// the wrapping sum over fields `i = 0..` of `(i + 1) * offset + checksum`.
    pub offsets: u64,
    /// The kernel may write through it: a `&mut`, or a `&` to atomics.
    pub writable: bool,
    /// The element holds atomics.
    pub atomic: bool,
    /// It is a `#[buffer]`, so a descriptor must be able to hold its size.
    pub described: bool,
}

/// How a parameter is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    Value,
    Reference,
    Slice,
    SharedSlice,
}
