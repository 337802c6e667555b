//! Merges nearby accesses from one address register into wider ones.
//!
//! Global and scratch accesses of any width need only dword alignment, so this finds more than the
//! optimiser can. Shared memory wants natural alignment, but has forms with two offsets. A merged
//! load stands where the first was, and a merged store where the last was.

use super::graph::is_fence;
use crate::isa::Op::{self, *};
use crate::isa::{Flags, Format};
use crate::mir::{File, Inst, Operand, Program, Reg, Results, Segment, imm};
use isowave_ir::lean::*;

/// How many instructions apart the two may be.
pub const REACH: usize = 48;
/// So many shared accesses save more by pairing than a new address for them costs.
const WORTH_AN_ADDRESS: usize = 4;

/// Neighbouring accesses by their size in dwords.
const WIDTHS: [&[Op]; 5] = [
    &[mem_load_b32, mem_load_b64, mem_load_b96, mem_load_b128],
    &[mem_store_b32, mem_store_b64, mem_store_b96, mem_store_b128],
    &[
        buffer_load_b32,
        buffer_load_b64,
        buffer_load_b96,
        buffer_load_b128,
    ],
    &[
        buffer_store_b32,
        buffer_store_b64,
        buffer_store_b96,
        buffer_store_b128,
    ],
    &[s_load_b32, s_load_b64, s_load_b128, s_load_b256],
];
/// A shared access, and its two-offset forms with strides of 1 and 64 elements.
const PAIRS: [[Op; 3]; 4] = [
    [ds_load_b32, ds_load_2addr_b32, ds_load_2addr_stride64_b32],
    [ds_load_b64, ds_load_2addr_b64, ds_load_2addr_stride64_b64],
    [
        ds_store_b32,
        ds_store_2addr_b32,
        ds_store_2addr_stride64_b32,
    ],
    [
        ds_store_b64,
        ds_store_2addr_b64,
        ds_store_2addr_stride64_b64,
    ],
];

/// The registers that a plain load fills or a plain store reads.
fn data(inst: &Inst) -> Reg {
    inst.defs
        .first()
        .or(inst.srcs.last())
        .and_then(|data| data.reg())
        .expect("data is in registers")
}

fn is_mergeable(inst: &Inst) -> bool {
    inst.op.has(Flags::LOADS | Flags::STORES)
        && !inst.atomic
        && inst.segment != Segment::Flat
        && (WIDTHS.iter().any(|ops| ops.contains(&inst.op))
            || PAIRS.iter().any(|ops| ops[0] == inst.op))
}

/// The opcode and offset field that do both, of which `low` has the lower offset.
fn merged(low: &Inst, high: &Inst) -> Option<(Op, i32)> {
    let (size, other) = (data(low).size, data(high).size);
    if let Some(ops) = PAIRS
        .iter()
        .find(|ops| ops[0] == low.op && low.op == high.op)
    {
        let element = 4 * i32::from(size);
        return [(ops[1], element), (ops[2], 64 * element)]
            .each()
            .find_map(|(op, unit)| {
                let fits = low.imm % unit == 0 && high.imm % unit == 0 && high.imm / unit < 256;
                (fits && low.imm != high.imm)
                    .then(|| (op, (high.imm / unit) << 8 | (low.imm / unit)))
            });
    }
    let ops = WIDTHS
        .iter()
        .find(|ops| ops.contains(&low.op) && ops.contains(&high.op))?;
    let width = |op: &&Op| {
        op.row()
            .defs
            .first()
            .or(op.row().srcs.last())
            .map(|kind| kind.size(1))
    };
    let op = ops.iter().find(|op| width(op) == Some(size + other))?;
    (low.imm + 4 * i32::from(size) == high.imm).then_some((*op, low.imm))
}

fn copy_of(to: &[Reg], from: &[Reg]) -> Inst {
    let dwords = |regs: &[Reg]| -> Vec<Operand> {
        regs.iter()
            .flat_each(|reg| (0..reg.size).map(|n| reg.dword(n).into()))
            .collect_vec()
    };
    Inst::new(copy, &dwords(to), &dwords(from))
}

/// The earlier access with which `inst`, which would follow `insts`, can merge.
fn partner(insts: &[Inst], inst: &Inst, program: &Program) -> Option<(usize, Op, i32)> {
    for (at, other) in insts.iter().enumerate().rev().take(REACH) {
        let is_alike = (other.segment, other.touches, other.access)
            == (inst.segment, inst.touches, inst.access)
            && other.srcs.first() == inst.srcs.first()
            && is_mergeable(other)
            && other.address() == inst.address();
        let pair = if other.imm < inst.imm {
            (other, inst)
        } else {
            (inst, other)
        };
        if let Some((op, imm)) = is_alike.then(|| merged(pair.0, pair.1)).flatten() {
            let passed = &insts[at + 1..];
            let moves = if inst.defs.is_empty() { other } else { inst };
            return (!passed.iter().any(|passed| passed.conflicts_with(moves)))
                .then_some((at, op, imm));
        }
        let writes_variable = other
            .written()
            .any(|reg| program.virtuals[reg.index as usize].variable);
        // What a thread stores before it panics is unspecified, so a store may wait for a check.
        let is_ordered =
            other.op.has(Flags::ORDERED) && (other.op != check || !inst.defs.is_empty());
        if is_ordered || other.synchronises() || other.sets_exec() || writes_variable {
            return None;
        }
    }
    None
}

/// Merges pairs once, and says whether it found any.
fn merge_block(program: &mut Program, block: usize) -> bool {
    let all = &program.blocks[block].insts;
    let merges =
        |&at: &usize| is_mergeable(&all[at]) && partner(&all[..at], &all[at], program).is_some();
    let Some(first) = (0..all.len()).find(merges) else {
        return false;
    };
    let mut insts = std::mem::take(&mut program.blocks[block].insts);
    for inst in insts.split_off(first) {
        let Some((at, op, imm)) = is_mergeable(&inst)
            .then(|| partner(&insts, &inst, program))
            .flatten()
        else {
            insts.push(inst);
            continue;
        };
        let earlier = insts.remove(at);
        let parts = if earlier.imm < inst.imm {
            [data(&earlier), data(&inst)]
        } else {
            [data(&inst), data(&earlier)]
        };
        let size = parts[0].size + parts[1].size;
        let mut both = Inst {
            op,
            imm,
            srcs: inst.address().into(),
            ..inst
        };
        if !both.defs.is_empty() {
            let whole = program.new_tuple(parts[0].file, size);
            both.defs = Results::One([whole.into()]);
            insts.insert(at, copy_of(&parts, &[whole]));
            insts.insert(at, both);
        } else if op.has(Flags::TWO_OFFSETS) {
            both.srcs.push_all(parts.map_each(Operand::from));
            insts.push(both);
        } else {
            let whole = program.new_tuple(File::Vector, size);
            both.srcs.push(whole.into());
            insts.extend_from_slice(&[copy_of(&[whole], &parts), both]);
        }
    }
    program.blocks[block].insts = insts;
    true
}

/// Gives shared accesses that only their distance from the address keeps apart a nearer one, as those
/// of any array but the first need. Says whether there were any.
fn rebase(program: &mut Program, block: usize) -> bool {
    let is_single = |inst: &Inst| {
        inst.op.row().format == Format::Ds
            && PAIRS.iter().any(|ops| ops[0] == inst.op)
            && !inst.atomic
    };
    let mut added = Vec::new();
    for first in 0..program.blocks[block].insts.len() {
        let insts = &program.blocks[block].insts[first..];
        if !is_single(&insts[0]) {
            continue;
        }
        let (op, address, start) = (insts[0].op, insts[0].srcs[0], insts[0].imm);
        let reach = 256 * 4 * i32::from(data(&insts[0]).size);
        if start < reach {
            continue;
        }
        let near = insts
            .iter()
            .take(REACH)
            .take_while(|inst| !is_fence(inst, program));
        let is_alike = |inst: &Inst| {
            is_single(inst)
                && (inst.op, inst.srcs[0]) == (op, address)
                && (start..start + reach).contains(&inst.imm)
        };
        let members = (first..)
            .beside(near)
            .such_that(|member| is_alike(member.1));
        let members = members.map_vec(|member| member.0);
        if members.len() < WORTH_AN_ADDRESS {
            continue;
        }
        let nearer = program.new_tuple(File::Vector, 1).into();
        let insts = &mut program.blocks[block].insts;
        for &at in &members {
            (insts[at].srcs[0], insts[at].imm) = (nearer, insts[at].imm - start);
        }
        let sum = Inst::new(v_add_nc_u32, &[nearer], &[imm(start as u32), address]);
        added.push((
            first,
            Inst {
                loc: insts[first].loc,
                ..sum
            },
        ));
    }
    let changed = !added.is_empty();
    program.blocks[block].insert_all(added);
    changed
}

pub fn merge(program: &mut Program, block: usize) {
    while merge_block(program, block) {}
    if rebase(program, block) {
        merge_block(program, block);
    }
}
