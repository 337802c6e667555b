//! The PTX back end of the isowave compiler. Internal: nothing here is a stable interface.
//!
//! The driver allocates registers and schedules, so this is one walk over an optimised module: each
//! value is a virtual register, and each jump copies its arguments.
#![doc(hidden)]

use isowave_ir::lean::*;

mod arithmetic;
mod atomic;
mod bypass;
mod call;
mod carry;
mod checks;
mod control;
mod factors;
mod header;
mod image;
mod inline;
mod lines;
mod memory;
mod narrowing;
mod tables;
mod wave;
mod words;
mod writer;

use isowave_ir::{Divergence, Error, Func, Module, Object, Table};
use isowave_opt::Layout;

pub use header::MAX_PARAMS;

pub const WAVE_SIZE: u32 = 32;

pub struct Output {
    pub text: String,
    pub shared_bytes: u32,
}

/// What is decided for the whole module before any function is written.
struct Facts {
    layout: Layout,
    status_users: Table<Func, bool>,
    /// The tables that are in the constant bank.
    banked: Table<Object, bool>,
}

/// With `claims`, comments mark each value that the divergence analysis calls uniform, for the
/// emulator to check.
pub fn compile(module: &Module, claims: bool) -> Result<Output, Error> {
    let layout = Layout::of(module);
    header::check_limits(module, &layout)?;
    let order = module.call_order();
    let (banked, families) = tables::choose(
        module,
        &layout,
        order.iter().map(|&id| &module.functions[id]),
    );
    let facts = Facts {
        layout,
        status_users: call::status_users(module, &order),
        banked,
    };
    let (mut text, mut files) = (header::preamble(module, &facts), lines::Files::default());
    for (id, families) in order.each().beside(families) {
        let mut writer = writer::Writer::new(module, id, &facts, files);
        writer.claims = claims.then(|| Divergence::of(writer.func));
        writer.families = families;
        writer.function()?;
        header::wrap(&mut text, &writer);
        files = writer.files;
    }
    files.declare(&mut text);
    Ok(Output {
        text,
        shared_bytes: facts.layout.shared_bytes,
    })
}
