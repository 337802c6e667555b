//! Pairs independent vector instructions for dual issue (VOPD), where their registers allow it.
//!
//! It runs after the waits are in, and moves an instruction up only past arithmetic, so no wait
//! changes.

use crate::isa::{Flags, Form, Op, form, inline_code};
use crate::mir::{BANKS, File, Inst, Operand, Program, Reg};
use crate::target::Chip;
use isowave_ir::lean::*;

/// How far ahead a partner is sought.
const REACH: usize = 16;

fn is_candidate(inst: &Inst, chip: &Chip) -> bool {
    inst.op.dual_code().is_some() && form(inst, chip) == Form::Short
}

fn vector(operand: Option<&Operand>) -> Option<Reg> {
    operand.filter(|operand| operand.is_vector())?.reg()
}

fn banks_differ(x: &Inst, y: &Inst) -> bool {
    (0..2).all(|n| match (vector(x.srcs.get(n)), vector(y.srcs.get(n))) {
        (Some(a), Some(b)) => a.index % BANKS != b.index % BANKS,
        _ => true,
    })
}

fn reads(inst: &Inst, results: &Inst) -> bool {
    results
        .written()
        .any(|result| inst.read().any(|src| src.overlaps(result)))
}

fn pair(first: &Inst, second: &Inst) -> Option<Inst> {
    let parity = |inst: &Inst| vector(inst.defs.first()).map(|def| def.index % 2);
    if parity(first) == parity(second) || reads(second, first) {
        return None;
    }
    let literal = |inst: &Inst| {
        let operands = inst.srcs.iter().beside(inst.op.row().srcs);
        operands.find_map(|(src, &kind)| {
            src.constant()
                .filter(|&bits| inline_code(bits, kind).is_none())
        })
    };
    let two_literals = literal(first)
        .zip(literal(second))
        .is_some_and(|(a, b)| a != b);
    let scalars = first
        .read()
        .followed_by(second.read())
        .such_that(|reg| reg.file == File::Scalar);
    let over_bus = scalars.count() == 2 && literal(first).or(literal(second)).is_some();
    if over_bus || two_literals {
        return None;
    }
    let can_lead = |x: &Inst, y: &Inst| x.op.can_lead_dual() && !reads(y, x);
    let (x, y) = [(first, second), (second, first)]
        .each()
        .find(|(x, y)| can_lead(x, y))?;
    if banks_differ(x, y) {
        return Some(Inst::dual(x, y));
    }
    let mut y = y.clone();
    let fits =
        y.srcs[0].is_vector() && y.commute() && y.op.dual_code().is_some() && banks_differ(x, &y);
    fits.then(|| Inst::dual(x, &y))
}

fn partner(
    insts: &[Inst],
    is_taken: &[bool],
    first: &Inst,
    reach: usize,
    chip: &Chip,
) -> Option<(usize, Inst)> {
    let left = || insts.iter().enumerate().such_that(|&(at, _)| !is_taken[at]);
    for (at, inst) in left().take_while(|&(at, _)| at < reach) {
        let is_arithmetic = inst.op.is_valu() || inst.op.is_salu();
        if !is_arithmetic
            || inst.sets_exec()
            || inst.op == Op::v_swap_b32
            || inst.op.has(Flags::ORDERED)
        {
            return None;
        }
        let overwrites = |other: &Inst| {
            other
                .written()
                .any(|a| inst.written().any(|b| a.overlaps(b)))
        };
        if is_candidate(inst, chip)
            && let Some(both) = pair(first, inst)
            && !(left().take_while(|&(before, _)| before < at))
                .any(|(_, other)| reads(inst, other) || reads(other, inst) || overwrites(other))
        {
            return Some((at, both));
        }
    }
    None
}

pub fn pair_up(program: &mut Program, chip: &Chip) {
    let mut is_taken = Vec::new();
    for block in &mut program.blocks {
        let insts = &mut block.insts;
        // The scheduler's pairs are neighbours, and no search should part them.
        for &reach in &[1, REACH] {
            is_taken.clear();
            is_taken.resize(insts.len(), false);
            for at in 0..insts.len() {
                let (later, taken) = (&insts[at + 1..], &is_taken[at + 1..]);
                if !is_taken[at]
                    && is_candidate(&insts[at], chip)
                    && let Some((distance, both)) = partner(later, taken, &insts[at], reach, chip)
                {
                    (insts[at], is_taken[at + 1 + distance]) = (both, true);
                }
            }
            let mut is_taken = is_taken.iter();
            insts.keep(|_| is_taken.next() == Some(&false));
        }
    }
}
