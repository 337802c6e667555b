//! Register allocation.
//!
//! Live ranges are computed for each dword, on the graph of its register file. Copies are then
//! coalesced into *groups* of tuples at fixed relative offsets, and each group gets one home for
//! its whole life: registers or, if none are left, spill slots. What remains of each parallel copy
//! becomes moves. [`check`] proves the result against the virtual program.

mod assign;
mod banks;
mod calendar;
#[cfg(feature = "verify")]
mod checker;
mod coalesce;
mod frame;
mod leaps;
mod live_out;
mod liveness;
mod moves;
mod rewrite;
#[cfg(test)]
mod tests;
mod widen;

pub use assign::{Assignment, Limits};
#[cfg(feature = "verify")]
pub use checker::{check, check_clobbers};
pub use frame::{Frame, MIN_VGPRS};
pub use live_out::{LiveOut, live_out};
pub use moves::{Place, Source, parallel_copy};
pub use rewrite::rewrite;
pub use widen::widen;

use crate::mir::Program;
use crate::target::Chip;

/// Finds a home for every virtual register.
pub fn assign(program: &Program, live_out: &LiveOut, chip: &Chip, limits: Limits) -> Assignment {
    let live = liveness::analyse(program, live_out, chip);
    assign::assign(
        program,
        coalesce::coalesce(program, live, chip),
        chip,
        limits,
    )
}
