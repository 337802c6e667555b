//! The text form, described in docs/ir.md. `Module` prints as it, and [`parse`] reads it back.

mod parse;
mod print;

pub use parse::parse;

use crate::{Order, PieceKind, Scope, Width};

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

/// A value's name. Defaults have none, and are not printed.
fn name_of<T: PartialEq>(names: &[(T, &'static str)], value: T) -> Option<&'static str> {
    names
        .iter()
        .find(|(known, _)| *known == value)
        .map(|(_, name)| *name)
}

fn named<T: Copy>(names: &[(T, &str)], name: &str) -> Option<T> {
    names
        .iter()
        .find(|(_, known)| *known == name)
        .map(|(value, _)| *value)
}
