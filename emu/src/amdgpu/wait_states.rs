//! CDNA's wait states: pairs of dependent instructions that software must keep some slots apart,
//! since the hardware does not. Each instruction fills one slot, and `s_nop N` fills N + 1.
//!
//! The check is made once, as a kernel loads, along every path but through returns.

use super::code::Code;
use super::instruction::{Dest, Formatting, Instruction, Lanes, Operand, Operation, Space, Vector};
use super::registers::{EXEC, M0, RegisterSet, VCC};
use super::timing::is_transcendental;
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;

const LONGEST: u8 = 7;

/// Checks what follows the instruction at `index`.
pub fn check(code: &Code, index: usize) -> Result<()> {
    let first = &code.instructions[index];
    let mut work = code.successors(index).map_vec(|next| (next, 0));
    while let Some((at, gap)) = work.pop() {
        let second = &code.instructions[at];
        if let Some((needed, register)) = rules(first, second).find(|rule| rule.0 > gap) {
            let first = code.describe(index);
            let message =
                format!("{register} needs {needed} wait states after {first}, but has {gap}");
            return Err(code.locate(Error::new(ErrorKind::Hazard, message), at));
        }
        let gap = match second.operation {
            Operation::Filler(slots) => gap + slots,
            _ => gap + 1,
        };
        if gap < LONGEST {
            work.push_all(code.successors(at).map(|next| (next, gap)));
        }
    }
    Ok(())
}

fn vectors(instruction: &Instruction) -> &[Vector] {
    match &instruction.operation {
        Operation::Vector(vector) => std::slice::from_ref(vector),
        Operation::Dual(pair) => &**pair,
        _ => &[],
    }
}

fn is_valu(instruction: &Instruction) -> bool {
    instruction.name[0] == "v_"
}

/// The data of a store that reads it over several cycles.
fn wide_store_data(instruction: &Instruction) -> Option<RegisterSet> {
    let transfer = match &instruction.operation {
        Operation::Memory(access) if access.transfer.space != Space::Local => access.transfer,
        Operation::Buffer(access)
            if access.formatting == Formatting::Raw
                && matches!(access.scalar_offset, Operand::Constant(_)) =>
        {
            access.transfer
        }
        _ => return None,
    };
    (transfer.size > 8 && transfer.dest.is_none())
        .then(|| RegisterSet::vectors(transfer.data[0].into(), usize::from(transfer.size / 4)))
}

/// The wait states that each rule asks for between two instructions, with the register at stake.
fn rules(first: &Instruction, second: &Instruction) -> impl Iterator<Item = (u8, String)> {
    let mut found = Vec::new();
    let mut rule = |states: u8, written: &RegisterSet, used: &RegisterSet| {
        if written.meets(used) {
            found.push_some(written.first_shared(used).map(|name| (states, name)));
        }
    };
    let lanes = match &second.operation {
        Operation::Lanes(lanes) => Some(lanes),
        _ => None,
    };
    if let Operation::Matrix(matrix) = &first.operation {
        if let Operation::Matrix(next) = &second.operation {
            for &factor in &next.factors {
                rule(
                    7,
                    &first.writes,
                    &RegisterSet::vectors(factor.into(), next.words.into()),
                );
            }
            if next.addend != Operand::Vector(matrix.dest) {
                rule(5, &first.writes, &second.reads);
            }
        } else {
            rule(7, &first.writes, &second.reads);
            rule(7, &first.writes, &second.writes);
            if let Operand::Vector(addend) = matrix.addend {
                rule(3, &RegisterSet::vectors(addend.into(), 4), &second.writes);
            }
        }
    } else if is_valu(first) {
        let exec = RegisterSet::scalars(EXEC.into(), 2);
        let (vgprs, mut sgprs) = (first.writes.only_vectors(), first.writes.only_scalars());
        if vectors(first).iter().any(|vector| vector.flags_to_exec) {
            sgprs |= exec;
        }
        match &second.operation {
            Operation::Memory(_) | Operation::Buffer(_) => rule(5, &sgprs, &second.reads),
            Operation::Matrix(_) => {
                rule(2, &vgprs, &second.reads);
                rule(4, &sgprs, &exec);
            }
            _ if is_valu(second) => rule(2, &sgprs, &second.reads),
            _ => {}
        }
        if second.name[1].starts_with("div_fmas") {
            rule(4, &sgprs, &RegisterSet::scalars(VCC.into(), 2));
        }
        if vectors(second).iter().any(|v| v.shuffle.is_some()) {
            rule(2, &vgprs, &second.reads);
            rule(5, &sgprs, &exec);
        }
        if let Some(
            Lanes::Read {
                lane: Some(Operand::Scalar(lane)),
                ..
            }
            | Lanes::Write {
                lane: Operand::Scalar(lane),
                ..
            },
        ) = lanes
        {
            rule(4, &sgprs, &RegisterSet::scalars((*lane).into(), 1));
        }
        if let Some(Lanes::Read { .. } | Lanes::Write { .. }) = lanes {
            rule(4, &sgprs, &exec);
            rule(1, &vgprs, &second.reads);
        }
        let shifted = |dest: &Dest| dest.part.shift != 0 || dest.part.bits == 8;
        let is_late = match vectors(first) {
            [only] if only.dest.as_ref().is_some_and(shifted) => true,
            _ => is_transcendental(first.name[1]) && !is_transcendental(second.name[1]),
        };
        if is_late && is_valu(second) {
            rule(1, &vgprs, &second.reads);
        }
    } else if let Some(data) = wide_store_data(first).filter(|_| is_valu(second)) {
        rule(2, &data, &second.writes);
    } else if second.name[1].starts_with("movrel") {
        rule(1, &first.writes, &RegisterSet::scalars(M0.into(), 1));
    }
    found.into_iter()
}
