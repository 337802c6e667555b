//! What the front end takes and what it gives.

pub use isowave_syntax::{Item, ItemId, Link, Location, Program, Target};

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
    pub cluster: Option<u32>,
    pub levels: Vec<isowave_ir::Isa>,
    /// The arguments of a generic kernel.
    pub arguments: Option<syn::AngleBracketedGenericArguments>,
    /// What the free paths in `arguments` mean.
    pub argument_links: Vec<Link>,
    /// Whether the later stages take a module. If not, the front end may have another form of it.
    pub is_accepted: fn(&isowave_ir::Module) -> bool,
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
            cluster: None,
            levels: Vec::new(),
            arguments: None,
            argument_links: Vec::new(),
            is_accepted: |_| true,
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
