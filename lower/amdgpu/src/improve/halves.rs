//! Loads the upper half of a word from shared memory straight into place, where two 16-bit loads
//! serve only to be joined. It looks for the `v_lshl_or_b32` that `combine` forms.

use crate::isa::Op::*;
use crate::mir::{Block, Inst, Program, imm};
use isowave_ir::lean::*;

pub fn join(program: &mut Program) {
    let has_halves = |block: &Block| block.insts.iter().any(|inst| inst.op == ds_load_u16);
    if !program.blocks.iter().any(has_halves) {
        return;
    }
    let uses = program.use_counts();
    for block in program
        .blocks
        .iter_mut()
        .such_that(|block| has_halves(block))
    {
        let (mut insts, mut loads) = (Vec::<Inst>::new(), Map::default());
        for inst in std::mem::take(&mut block.insts) {
            if inst.op == ds_load_u16
                && !inst.atomic
                && inst.written().all(|half| uses[half.index as usize] == 1)
            {
                loads.insert(inst.defs[0], insts.len());
            } else if inst.sets_exec() {
                loads.clear();
            } else if inst.op == v_lshl_or_b32
                && inst.srcs[1] == imm(16)
                && let (Some(&high), Some(&low)) =
                    (loads.get(&inst.srcs[0]), loads.get(&inst.srcs[2]))
                && low < high
            {
                let load = &mut insts[high];
                (load.op, load.defs) = (ds_load_u16_d16_hi, inst.defs);
                load.srcs.push(inst.srcs[2]);
                continue;
            }
            insts.push(inst);
        }
        block.insts = insts;
    }
}
