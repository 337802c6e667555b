//! Gives instructions their final opcodes and results, with a 32-bit encoding where the registers
//! allow one.

use crate::isa::{Op, is_legal, short_format};
use crate::mir::{Inst, Operand, Program, Reg, insts_in_mut};
use crate::target::Chip;
use isowave_ir::lean::*;

/// Without a null register, a discarded result goes to VCC if that is free, or else to `dump`.
fn discard(insts: &mut [Inst], dump: Reg, chip: &Chip) {
    let mut vcc_is_live = false;
    for inst in insts.iter_mut().rev() {
        let writes_vcc = inst.sets_vcc();
        for (def, kind) in inst.defs.iter_mut().beside(inst.op.row().defs) {
            if *def == Operand::Null {
                *def = match vcc_is_live || writes_vcc {
                    true => dump.slice(0, kind.size(chip.mask_size())).into(),
                    false => Operand::Vcc,
                };
            }
        }
        vcc_is_live = vcc_is_live && !writes_vcc || inst.reads_vcc();
    }
}

/// A multiply-add that needs no third register field.
fn shorten_fma(inst: &mut Inst, chip: &Chip) {
    if inst.defs[0] == inst.srcs[2] {
        inst.op = Op::v_fmac_f32;
        return;
    }
    let [a, b, c] = inst.srcs[..] else { return };
    let forms = [
        (Op::v_fmaak_f32, [a, b, c]),
        (Op::v_fmaak_f32, [b, a, c]),
        (Op::v_fmamk_f32, [a, b, c]),
        (Op::v_fmamk_f32, [b, a, c]),
    ];
    if inst.srcs.iter().any(|src| src.constant().is_some()) {
        let shorter = |(op, srcs): (Op, [Operand; 3])| Inst {
            op,
            srcs: Few::Three(srcs),
            ..inst.clone()
        };
        if let Some(short) = forms
            .each()
            .map(shorter)
            .find(|short| is_legal(short, chip))
        {
            *inst = short;
        }
    }
}

pub fn shrink(program: &mut Program, chip: &Chip) {
    if !chip.has_null {
        let [sgprs, _] = program.registers_used();
        let dump = Reg::scalar(sgprs.next_multiple_of(2), 2);
        for block in &mut program.blocks {
            discard(&mut block.insts, dump, chip);
        }
    }
    for inst in insts_in_mut(&mut program.blocks) {
        if inst.op == Op::ballot {
            inst.op = chip.mask.and;
            inst.srcs.push(Operand::Exec);
        }
        if inst.op == Op::v_fma_f32 && inst.neg | inst.abs == 0 && !inst.clamp {
            shorten_fma(inst, chip);
        }
        if inst.srcs.len() > 1
            && inst.srcs[0].is_vector()
            && !inst.srcs[1].is_vector()
            && short_format(inst.op, chip).is_some()
        {
            inst.commute();
        }
    }
}
