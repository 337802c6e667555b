//! The names that are known by their spelling, since they have no carrier.

use isowave_ir::lean::*;

/// A path that starts with something built in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Builtin {
    /// How many leading segments name it.
    pub len: usize,
    /// Its real path, without a leading `::`. A bare `Ordering` has two candidates.
    pub real: Vec<String>,
    pub kind: BuiltinKind,
}

/// The namespace in which rustc can be asked about a [`Builtin`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltinKind {
    /// A type with this many type parameters.
    Type(usize),
    Trait,
    /// A function, constant or variant.
    Value,
    /// A path that starts at `core`, `std`, `alloc`, `isowave` or `half`.
    Rooted,
}

/// The crates whose items are built in.
pub const ROOTS: [&str; 5] = ["core", "std", "alloc", "isowave", "half"];

/// Says what a path means if it is no local and no item of the user's.
pub fn builtin(path: &[&str]) -> Option<Builtin> {
    use BuiltinKind::{Rooted, Trait, Type, Value};
    let first = *path.first()?;
    let (parent, len, kind) = match (first, path.len()) {
        (_, 2..) if ROOTS.contains(&first) => {
            return Some(Builtin {
                len: path.len(),
                real: vec![path.join("::")],
                kind: Rooted,
            });
        }
        ("wave", 3) if path[1] == "active" => ("isowave", 3, Value),
        ("wave" | "approx" | "block", 2) => ("isowave", 2, Value),
        ("buffer", 3) if matches!(path[1], "coherent" | "streaming") => ("isowave", 3, Value),
        ("buffer", 2..) => ("isowave", 2, in_buffer(path[1])?),
        ("mem" | "cmp" | "array" | "iter" | "hint", 2..)
            if path[1].starts_with(char::is_lowercase) =>
        {
            ("core", 2, Value)
        }
        ("cmp", 2..) if path[1] == "Ordering" => ("core", 2, Type(0)),
        ("fmt", 2) if matches!(path[1], "Debug" | "Display") => ("core", 2, Trait),
        ("iter", 2..) if matches!(path[1], "Sum" | "Product") => ("core", 2, Trait),
        ("ops", 2..) => ("core", 2, Trait),
        ("f32" | "f64", 3) if path[1] == "consts" => ("core", 3, Value),
        ("Ordering", _) => {
            let parents: &[&str] = match path.get(1) {
                Some(&("Less" | "Equal" | "Greater")) => &["cmp"],
                Some(&("Relaxed" | "Acquire" | "Release" | "AcqRel" | "SeqCst")) => {
                    &["sync::atomic"]
                }
                _ => &["sync::atomic", "cmp"],
            };
            return Some(Builtin {
                len: 1,
                real: parents
                    .iter()
                    .map_vec(|parent| format!("core::{parent}::Ordering")),
                kind: Type(0),
            });
        }
        _ => {
            let (parent, kind) = bare(first)?;
            (parent, 1, kind)
        }
    };
    Some(Builtin {
        len,
        real: vec![format!("{parent}::{}", path[..len].join("::"))],
        kind,
    })
}

/// Users have modules named `buffer` too, so only these names are taken for ours.
fn in_buffer(name: &str) -> Option<BuiltinKind> {
    let form = name.strip_prefix("load").or(name.strip_prefix("store"));
    match (name, form) {
        ("atomic", _) | (_, Some("" | "_field" | "_raw" | "_float" | "_int")) => {
            Some(BuiltinKind::Value)
        }
        ("Atomic", _) => Some(BuiltinKind::Type(1)),
        ("Data" | "FloatFormat" | "IntFormat", _) => Some(BuiltinKind::Trait),
        _ => None,
    }
}

fn bare(name: &str) -> Option<(&'static str, BuiltinKind)> {
    use BuiltinKind::{Trait, Type, Value};
    Some(match name {
        "bool" | "char" | "str" | "f32" | "f64" | "i8" | "i16" | "i32" | "i64" | "i128"
        | "isize" | "u8" | "u16" | "u32" | "u64" | "u128" | "usize" => ("core::primitive", Type(0)),
        "Debug" | "Display" => ("core::fmt", Trait),
        "f16" | "bf16" => ("half", Type(0)),
        "thread_idx" | "block_idx" | "block_dim" | "grid_dim" | "global_idx" | "sync_threads"
        | "sync_shared" | "erf" => ("isowave", Value),
        "AtomicF32" | "AtomicF64" | "Dim3" | "Scope" => ("isowave", Type(0)),
        "Align16" | "Sampler1D" | "Sampler2D" | "Sampler3D" | "ImageMut1D" | "ImageMut2D"
        | "ImageMut3D" | "PerLane" | "Scoped" => ("isowave", Type(1)),
        "DeviceCopy" | "Channels" => ("isowave", Trait),
        "AtomicU32" | "AtomicI32" | "AtomicU64" | "AtomicI64" | "AtomicUsize" | "AtomicIsize" => {
            ("core::sync::atomic", Type(0))
        }
        "Relaxed" | "Acquire" | "Release" | "AcqRel" | "SeqCst" => {
            ("core::sync::atomic::Ordering", Value)
        }
        "Option" => ("core::option", Type(1)),
        "Some" | "None" => ("core::option::Option", Value),
        "Result" => ("core::result", Type(2)),
        "Ok" | "Err" => ("core::result::Result", Value),
        "Range" | "RangeInclusive" => ("core::ops", Type(1)),
        "PhantomData" => ("core::marker", Type(1)),
        "size_of" | "align_of" | "drop" => ("core::mem", Value),
        "Copy" | "Send" | "Sync" | "Sized" => ("core::marker", Trait),
        "Clone" => ("core::clone", Trait),
        "Default" => ("core::default", Trait),
        "PartialEq" | "Eq" | "PartialOrd" | "Ord" => ("core::cmp", Trait),
        "From" | "Into" | "TryFrom" | "TryInto" => ("core::convert", Trait),
        "Iterator" | "IntoIterator" | "DoubleEndedIterator" | "ExactSizeIterator" => {
            ("core::iter", Trait)
        }
        "Fn" | "FnMut" | "FnOnce" | "Add" | "Sub" | "Mul" | "Div" | "Rem" | "Neg" | "Not"
        | "BitAnd" | "BitOr" | "BitXor" | "Shl" | "Shr" | "AddAssign" | "SubAssign"
        | "MulAssign" | "DivAssign" | "RemAssign" | "BitAndAssign" | "BitOrAssign"
        | "BitXorAssign" | "ShlAssign" | "ShrAssign" | "Index" | "IndexMut" | "Deref"
        | "DerefMut" | "Drop" => ("core::ops", Trait),
        _ => return None,
    })
}
