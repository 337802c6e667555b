//! Register allocation.
//!
//! Live ranges are computed for each dword, on the graph of its register file. Copies are then
//! coalesced into *groups* of tuples at fixed relative offsets, and each group gets one home for
//! its whole life: registers or, if none are left, spill slots. What remains of each parallel copy
//! becomes moves. [`check`] proves the result against the virtual program.

mod assign;
mod checker;
mod coalesce;
mod liveness;
mod moves;
mod rewrite;
#[cfg(test)]
mod tests;

pub use assign::{Frame, Limits};
pub use checker::check;
pub use moves::{Place, Source, parallel_copy};

use crate::mir::Program;
use crate::target::Chip;
use isowave_ir::Error;

/// The program over physical registers, in which every instruction of `program` appears in order,
/// among others that are marked as inserted.
pub fn allocate(program: &Program, chip: &Chip, limits: Limits) -> Result<(Program, Frame), Error> {
    let live = liveness::analyse(program);
    let groups = coalesce::coalesce(program, live);
    let (homes, frame) = assign::assign(program, groups, chip, limits)?;
    Ok((rewrite::rewrite(program, &homes, &frame), frame))
}
