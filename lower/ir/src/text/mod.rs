//! The text form, described in docs/ir.md. `Module` prints as it, and [`parse`] reads it back.

mod parse;
mod print;

pub use parse::parse;

use crate::{Format, Inline, Order, PieceKind, Scope, Uniformity, Width};

const AXES: [(u8, &str); 3] = [(0, "x"), (1, "y"), (2, "z")];
const WIDTHS: [(Width, &str); 4] = [
    (Width::U8, "u8"),
    (Width::I8, "s8"),
    (Width::U16, "u16"),
    (Width::I16, "s16"),
];
const ORDERS: [(Order, &str); 4] = [
    (Order::Acquire, "acquire"),
    (Order::Release, "release"),
    (Order::AcqRel, "acq_rel"),
    (Order::SeqCst, "seq_cst"),
];
const SCOPES: [(Scope, &str); 2] = [(Scope::Block, "block"), (Scope::System, "system")];
const PIECES: [(PieceKind, &str); 3] = [
    (PieceKind::Pointer, "pointer"),
    (PieceKind::Length, "length"),
    (PieceKind::Value, "value"),
];
const INLINES: [(Inline, &str); 2] = [(Inline::Always, "inline"), (Inline::Never, "noinline")];
const LEVELS: [(Uniformity, &str); 3] = [
    (Uniformity::Block, "block"),
    (Uniformity::Wave, "wave"),
    (Uniformity::Lane, "lane"),
];
const FORMATS: [(Format, &str); 12] = [
    (Format::Unorm8, "unorm8"),
    (Format::Snorm8, "snorm8"),
    (Format::Unorm16, "unorm16"),
    (Format::Snorm16, "snorm16"),
    (Format::F16, "float16"),
    (Format::F32, "float32"),
    (Format::U8, "uint8"),
    (Format::I8, "sint8"),
    (Format::U16, "uint16"),
    (Format::I16, "sint16"),
    (Format::U32, "uint32"),
    (Format::I32, "sint32"),
];

fn named<T: Copy>(names: &[(T, &str)], name: &str) -> Option<T> {
    names
        .iter()
        .find(|(_, known)| *known == name)
        .map(|(value, _)| *value)
}
