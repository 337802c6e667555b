//! Compiles a kernel and tests its launches without the macros or the runtime.

use anyhow::{Context, Result};
use isowave_baselines::{Arg, Workload};
use isowave_lower::inspect::{Compiled, Source, default_options};
use isowave_lower::pipeline::{Options, Target};
use isowave_precondition::{Input, Precondition};

/// Compiles a source text that has one kernel.
pub fn compile(source: &str, targets: &[Target]) -> Result<Compiled> {
    compile_with(source, targets, &default_options())
}

pub fn compile_with(source: &str, targets: &[Target], options: &Options) -> Result<Compiled> {
    let source = Source::from_text("kernel.rs", source)?;
    let kernels = source.kernels()?;
    Ok((kernels.first().context("no kernel")?).compile(targets, options)?)
}

/// The text of each loop in PTX, which lies between its label and the branch back to that.
pub fn loops_in(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.split("$head").skip(1).step_by(2)
}

/// Whether a launch with these pieces meets a kernel's precondition.
pub fn passes(precondition: &[u8], launch: &Workload) -> bool {
    let read = |input| match input {
        // The emulator puts each buffer on 256 bytes, and a precondition reads only an address's lowest byte.
        Input::Param { piece, .. } if matches!(launch.args[usize::from(piece)], Arg::Buffer(_)) => {
            0
        }
        Input::Param {
            piece,
            offset,
            bytes,
        } => {
            let bytes = &launch.args[usize::from(piece)].bytes()[offset.into()..][..bytes.into()];
            (bytes.iter().rev()).fold(0, |number, &byte| number << 8 | u64::from(byte))
        }
        Input::Blocks(axis) => launch.blocks[usize::from(axis)].into(),
        Input::Threads(axis) => launch.threads[usize::from(axis)].into(),
    };
    Precondition::decode(precondition).is_some_and(|mut test| test.holds(read))
}
