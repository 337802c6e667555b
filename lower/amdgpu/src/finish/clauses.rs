//! Marks runs of independent vector loads with `s_clause`, so that they reach the cache together.

use crate::isa::{Flags, Format, Op};
use crate::mir::{Inst, Program, Segment};
use isowave_ir::lean::*;

/// LLVM keeps RDNA to this length.
const LONGEST: usize = 32;

/// Loads of one kind may share a clause. A load that needs another's result has a wait before it.
fn kind(inst: &Inst) -> Option<(Format, Segment)> {
    (inst.op.is_vmem() && inst.op.has(Flags::LOADS) && !inst.op.has(Flags::STORES))
        .then_some((inst.op.row().format, inst.segment))
}

pub fn insert(program: &mut Program) {
    for block in &mut program.blocks {
        let mut rest = std::mem::take(&mut block.insts).into_iter();
        while let Some(first) = rest.as_slice().first() {
            let alike = |inst: &&Inst| kind(inst).is_some() && kind(inst) == kind(first);
            let length = rest
                .as_slice()
                .iter()
                .take(LONGEST)
                .take_while(alike)
                .count();
            if length > 1 {
                block
                    .insts
                    .push(Inst::bare(Op::s_clause).with_imm(length as i32 - 1));
            }
            block.insts.push_all(rest.by_ref().take(length.max(1)));
        }
    }
}
