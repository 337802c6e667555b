//! The Rust front end of the isowave compiler (internal).

mod api;
mod builtin;

pub use api::{
    Error, Item, ItemId, Kernel, Link, Location, Output, Param, ParamKind, Program, Target,
};
pub use builtin::{Builtin, BuiltinKind, builtin};

/// Compiles one kernel, and everything that it calls, to IR.
pub fn compile(program: &Program, kernel: &Kernel) -> Result<Output, Error> {
    Err(Error {
        message: "the front end cannot translate function bodies yet".into(),
        at: Location {
            item: kernel.item,
            span: syn::spanned::Spanned::span(&program.items[kernel.item.0].syntax),
            line: 0,
        },
        ill_typed: false,
    })
}
