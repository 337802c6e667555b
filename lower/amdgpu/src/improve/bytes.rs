//! Loads four neighbouring bytes, or two halves, of global memory as one dword.
//!
//! The optimiser has done that where they are aligned, which this hardware does not ask.

use super::graph::is_fence;
use super::merge::REACH;
use crate::isa::Op::{self, *};
use crate::mir::{File, Inst, Program, Results, Segment, imm};
use isowave_ir::lean::*;
use std::num::NonZero;

/// The bytes that a plain narrow load reads, and the opcode that takes as many out of a dword.
fn field(inst: &Inst) -> Option<(i32, Op)> {
    let field = match inst.op {
        mem_load_u8 => (1, v_bfe_u32),
        mem_load_i8 => (1, v_bfe_i32),
        mem_load_u16 => (2, v_bfe_u32),
        mem_load_i16 => (2, v_bfe_i32),
        _ => return None,
    };
    (inst.segment == Segment::Global && !inst.atomic).then_some(field)
}

/// The places of the loads that fill the dword at which the first of `insts` starts.
fn neighbours(insts: &[Inst], program: &Program) -> Option<Vec<usize>> {
    let (first, (size, _)) = (&insts[0], field(&insts[0])?);
    let mut found = Vec::new();
    for (at, inst) in insts.iter().enumerate().take(REACH) {
        if is_fence(inst, program) || inst.op == check {
            break;
        }
        let is_next = inst.imm == first.imm + size * found.len() as i32
            && field(inst).is_some_and(|field| field.0 == size)
            && (inst.touches, inst.access) == (first.touches, first.access)
            && inst.address() == first.address();
        if is_next && !insts[..at].iter().any(|passed| passed.conflicts_with(inst)) {
            found.push(at);
            if found.len() as i32 * size == 4 {
                return Some(found);
            }
        }
    }
    None
}

pub fn join(program: &mut Program, block: usize) {
    let mut added = Vec::new();
    for first in 0..program.blocks[block].insts.len() {
        let Some(parts) = neighbours(&program.blocks[block].insts[first..], program) else {
            continue;
        };
        let word = program.new_tuple(File::Vector, 1).into();
        let insts = &mut program.blocks[block].insts[first..];
        let mut whole = Inst {
            op: mem_load_b32,
            defs: Results::One([word]),
            ..insts[0].clone()
        };
        whole.access.joins = NonZero::new(4 / parts.len() as u8);
        for &at in &parts {
            let (part, (size, op)) = (&insts[at], field(&insts[at]).expect("it is narrow"));
            let [start, bits] = [part.imm - whole.imm, size].map_each(|n| imm(8 * n as u32));
            insts[at] = Inst {
                loc: part.loc,
                ..Inst::new(op, &part.defs, &[word, start, bits])
            };
        }
        added.push((first, whole));
    }
    program.blocks[block].insert_all(added);
}
