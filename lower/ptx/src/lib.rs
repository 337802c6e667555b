//! The PTX back end of the isowave compiler. Internal: nothing here is a stable interface.
//!
//! The driver allocates registers and schedules, so this is one walk over an optimised module: each
//! value is a virtual register, and each jump copies its arguments.
#![doc(hidden)]

mod arithmetic;
mod atomic;
mod control;
mod header;
mod image;
mod memory;
mod wave;
mod writer;

use isowave_ir::{Divergence, Error, Module};
use isowave_opt::Layout;

pub const WAVE_SIZE: u32 = 32;

pub struct Output {
    pub text: String,
    pub shared_bytes: u32,
}

/// With `claims`, comments mark each value that the divergence analysis calls uniform, for the
/// emulator to check.
pub fn compile(module: &Module, claims: bool) -> Result<Output, Error> {
    let layout = Layout::of(module);
    header::check_limits(module, &layout)?;
    let mut writer = writer::Writer::new(module, &layout);
    writer.claims = claims.then(|| Divergence::of(module.entry()));
    writer.function()?;
    Ok(Output {
        text: header::wrap(&writer),
        shared_bytes: layout.shared_bytes,
    })
}
