//! Gives instructions their final opcodes, with a 32-bit encoding where the registers allow one.

use crate::isa::{Format, Op};
use crate::mir::{Operand, Program};
use crate::target::Chip;

pub fn shrink(program: &mut Program, chip: &Chip) {
    for inst in program.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        if inst.op == Op::ballot {
            inst.op = chip.mask.and;
            inst.srcs.push(Operand::Exec);
        }
        if inst.op == Op::v_fma_f32 && inst.defs[0] == inst.srcs[2] && inst.neg | inst.abs == 0 {
            inst.op = Op::v_fmac_f32;
        }
        let has_short_form = matches!(inst.op.row().format, Format::Vop2 | Format::Vopc);
        if has_short_form && inst.srcs[0].is_vector() && !inst.srcs[1].is_vector() {
            inst.commute();
        }
    }
}
