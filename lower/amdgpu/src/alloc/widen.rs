//! Uses 64-bit operands where the homes turned out to allow or need them.

use crate::isa::{Format, Kind, Op, Packed, inline_code};
use crate::mir::{Inst, Operand, Program, Reg, Results};
use crate::target::Chip;
use isowave_ir::lean::*;

/// The aligned pair that has `reg`, and which half of it that is.
fn pair_of(reg: Reg) -> (Operand, u8) {
    (
        Reg {
            index: reg.index & !1,
            size: 2,
            ..reg
        }
        .into(),
        reg.index as u8 & 1,
    )
}

/// One move that does the work of two neighbouring ones.
fn both(first: &Inst, second: &Inst, chip: &Chip) -> Option<Inst> {
    let op = match first.op {
        _ if !first.inserted || !second.inserted || first.op != second.op => return None,
        Op::s_mov_b32 => Op::s_mov_b64,
        Op::v_mov_b32 if chip.has(Op::v_mov_b64) => Op::v_mov_b64,
        _ => return None,
    };
    let ((to, half), other) = (
        pair_of(first.defs[0].reg()?),
        pair_of(second.defs[0].reg()?),
    );
    if other != (to, 1 - half) || second.srcs[0] == first.defs[0] {
        return None;
    }
    let [low, high] = if half == 0 {
        [first, second]
    } else {
        [second, first]
    }
    .map_each(|one| one.srcs[0]);
    let with = |op: Op, srcs: &[Operand]| Inst {
        op,
        defs: Results::One([to]),
        srcs: srcs.into(),
        ..first.clone()
    };
    if let (Operand::Const(low), Operand::Const(high)) = (low, high) {
        let bits = u64::from(high) << 32 | u64::from(low);
        inline_code(bits, Kind::B64)?;
        return Some(with(op, &[Operand::of_constant(bits)?]));
    }
    match [pair_of(low.reg()?), pair_of(high.reg()?)] {
        [(from, 0), (same, 1)] if from == same => Some(with(op, &[from])),
        [(a, i), (b, j)] if a.is_vector() && b.is_vector() => Some(Inst {
            packed: Packed {
                low: i | j << 1,
                ..Packed::STRAIGHT
            },
            ..with(Op::v_pk_mov_b32, &[a, b])
        }),
        _ => None,
    }
}

/// A packed instruction's single dword stands for both halves, but the hardware names only pairs.
fn spread(inst: &mut Inst) {
    for (n, src) in inst.srcs.iter_mut().enumerate() {
        if let Some(reg) = src
            .reg()
            .filter(|reg| reg.size == 1 && inst.op.row().srcs[n] == Kind::Pair)
        {
            let half;
            (*src, half) = pair_of(reg);
            inst.packed.low |= half << n;
            inst.packed.high = inst.packed.high & !(1 << n) | half << n;
        }
    }
}

pub fn widen(program: &mut Program, chip: &Chip) {
    for block in &mut program.blocks {
        block.insts.keep(|inst| inst.op != Op::copy);
        for inst in &mut block.insts {
            if inst.op.row().format == Format::Vop3p {
                spread(inst);
            }
        }
        (block.insts)
            .dedup_by(|next, last| both(last, next, chip).map(|wide| *last = wide).is_some());
    }
}
