//! Marks runs of independent vector loads with `s_clause`, so that they reach the cache together.

use crate::isa::{Flags, Format, Op};
use crate::mir::{Block, Inst, Segment};
use isowave_ir::lean::*;

/// LLVM keeps RDNA to this length.
const LONGEST: usize = 32;

/// Loads of one kind may share a clause. A load that needs another's result has a wait before it.
fn kind(inst: &Inst) -> Option<(Format, Segment)> {
    (inst.op.is_vmem() && inst.op.has(Flags::LOADS) && !inst.op.has(Flags::STORES))
        .then_some((inst.op.row().format, inst.segment))
}

pub fn insert(block: &mut Block) {
    let (mut at, mut added) = (0, Vec::new());
    while at < block.insts.len() {
        let first = kind(&block.insts[at]);
        let alike = |inst: &Inst| first.is_some() && kind(inst) == first;
        let length = block.insts[at..].iter().take(LONGEST).count_while(alike);
        if length > 1 {
            added.push((at, Inst::bare(Op::s_clause).with_imm(length as i32 - 1)));
        }
        at += length.max(1);
    }
    block.insert_all(added);
}
