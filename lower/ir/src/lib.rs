//! The IR of the isowave compiler. Internal: nothing here is a stable interface.
//!
//! A function is a tree of regions in SSA form. A region is a list of statements and one [`Exit`];
//! a statement is an instruction or a labelled construct (`block`, `if`, `loop`). Threads that part
//! inside a construct rejoin exactly at its end, and at a loop's head. A value is visible only later
//! in its own region and the regions nested there, so it leaves a construct through a `break`.
#![doc(hidden)]

mod buffer;
mod builder;
mod divergence;
mod entity;
mod eval;
mod function;
mod isa;
mod jumps;
mod memory;
mod module;
mod op;
#[cfg(feature = "text")]
mod text;
mod types;
#[cfg(feature = "verify")]
mod verify;

pub use buffer::{BufferAccess, Format};
pub use builder::Builder;
pub use divergence::{Blame, Cause, Divergence, Gathering, Uniformity};
pub use entity::{Arena, Id, Table};
pub use eval::eval;
pub use function::{
    Construct, Def, Exit, Function, Imm, Inline, Inst, InstId, Kind, Label, Region, RegionData,
    Stmt, Unroll, Value, ValueData, Values,
};
pub use isa::{Isa, Matrix};
pub use isowave_lean as lean;
pub use jumps::Jumps;
pub use memory::{Mem, Object, ObjectData, ObjectKind, Order, Pin, Scope, Width};
pub use module::{
    Error, Func, Kernel, Loc, Location, Module, Piece, PieceKind, Site, SiteData, Text, status,
};
pub use op::{Flags, Op, ZERO_BYTE};
#[cfg(feature = "text")]
pub use text::parse;
pub use types::{Space, Type};
#[cfg(feature = "verify")]
pub use verify::{verify, verify_function};

#[cfg(not(feature = "verify"))]
pub fn verify(_: &Module) -> Result<(), Error> {
    Err(Error::new(Loc::KERNEL, "this build has no verifier"))
}

#[cfg(not(feature = "verify"))]
pub fn verify_function(module: &Module, _: &Function) -> Result<(), Error> {
    verify(module)
}

/// A value's name. Defaults have none, and are not printed.
fn name_of<T: PartialEq>(names: &[(T, &'static str)], value: T) -> Option<&'static str> {
    names
        .iter()
        .find(|(known, _)| *known == value)
        .map(|(_, name)| *name)
}
