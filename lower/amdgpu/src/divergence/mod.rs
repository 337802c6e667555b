//! Divergence of virtual registers, recomputed from the opcode table and the logical graph alone.
//!
//! A register is uniform if the active lanes agree on it; a lane mask, if they agree on their bits.
//! That is a separate fact from its file. Selection marks what it takes to be uniform, and
//! [`verify`] fails on a mark that the code does not bear out, whichever pass made it stale.
//! [`Origins`] does the same after allocation, and again after the last pass.

mod joins;
#[cfg(feature = "verify")]
mod physical;
#[cfg(feature = "verify")]
mod report;
#[cfg(test)]
mod tests;

#[cfg(feature = "verify")]
pub use physical::Origins;
#[cfg(feature = "verify")]
pub use report::{Reason, Unscalarised, report};

use crate::isa::{Flags, Op};
use crate::mir::{Inst, Operand, Program, Segment};
use isowave_ir::lean::*;
use joins::Joins;

/// Whether lanes get different results even from the same operands.
fn is_source(inst: &Inst) -> bool {
    let own_memory = inst.op.has(Flags::LOADS) && inst.segment != Segment::Global;
    let updates = inst.op.has(Flags::LOADS) && inst.op.has(Flags::STORES);
    inst.op.has(Flags::DIVERGENT) || inst.dpp().is_some() || own_memory || updates
}

/// For each virtual register, whether the active lanes may disagree on it.
pub fn analyse(program: &Program) -> Vec<bool> {
    let mut divergent = vec![false; program.virtuals.len()];
    let inputs = program.blocks[0].insts[0].defs.iter();
    for tuple in inputs
        .such_that(|def| def.is_vector())
        .map_some(|def| def.reg())
    {
        divergent[tuple.indices()].fill(true);
    }
    let mut joins = Joins::new(program);
    let mut again = true;
    while std::mem::take(&mut again) {
        for (at, block) in program.blocks.iter().enumerate() {
            let mut vcc = false;
            for inst in &block.insts {
                let differs = |src: &Operand| {
                    src.reg()
                        .is_some_and(|reg| divergent[reg.indices()].contains(&true))
                };
                let mixed = inst.srcs.iter().any(differs) || vcc && inst.reads_vcc();
                if inst.op.has(Flags::SETS_EXEC) {
                    // The saved mask is all ones in the lanes that see it.
                    again |= mixed && joins.branch_diverges(at, &mut divergent);
                    continue;
                }
                let whole = !inst.op.has(Flags::UNIFORM) && (mixed || is_source(inst));
                let each = match inst.op {
                    Op::copy => inst.srcs.iter().map_few(differs),
                    _ => Few::None,
                };
                for (n, def) in inst.defs.iter().enumerate() {
                    let differs = each.get(n).copied().unwrap_or(whole);
                    match def {
                        Operand::Vcc => vcc = differs,
                        Operand::Reg(reg) if differs && !divergent[reg.index as usize] => {
                            divergent[reg.indices()].fill(true);
                            again |= program.virtuals[reg.index as usize].variable;
                        }
                        _ => {}
                    }
                }
            }
        }
    }
    divergent
}

/// Checks every mark, or names an instruction whose result is marked wrongly.
#[cfg(feature = "verify")]
pub fn verify(program: &Program) -> Result<(), String> {
    let divergent = analyse(program);
    let is_stale = |index: usize| program.virtuals[index].uniform && divergent[index];
    for (at, block) in program.blocks.iter().enumerate() {
        if let Some(inst) = block
            .insts
            .iter()
            .find(|inst| inst.written().any(|reg| reg.indices().any(is_stale)))
        {
            return Err(format!(
                "block {at}: the result of {} is marked uniform, and is not",
                inst.op.row().name
            ));
        }
    }
    Ok(())
}
