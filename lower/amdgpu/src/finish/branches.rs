//! Tidies the branches that structured selection leaves: jumps to jumps and to the next
//! instruction, branches over jumps, unreachable code, and labels that nothing names.
//!
//! Afterwards a block is the code from one label to the next, and the logical graph is gone.

use crate::isa::{Flags, Op};
use crate::mir::{Block, BlockId, Inst, Program};
use isowave_ir::lean::*;

pub fn tidy(program: &mut Program) {
    loop {
        thread(program);
        merge(program);
        if !shorten(program) {
            return;
        }
    }
}

/// Points each branch past the empty blocks and the jumps that it would reach.
fn thread(program: &mut Program) {
    let count = program.blocks.len();
    let mut destination: Vec<usize> = (0..count).collect_vec();
    let mut if_no_lanes = destination.clone();
    for (at, block) in program.blocks.iter().enumerate().rev() {
        let (op, next) = match block.insts.first() {
            None if at + 1 < count => (Op::s_branch, at + 1),
            Some(&Inst {
                op,
                target: Some(target),
                ..
            }) => (op, target.index()),
            _ => continue,
        };
        if op == Op::s_branch {
            destination[at] = destination[next];
        }
        if matches!(op, Op::s_branch | Op::s_cbranch_execz) {
            if_no_lanes[at] = if_no_lanes[next];
        }
    }
    let is_end = |block: &Block| {
        block
            .insts
            .first()
            .is_some_and(|inst| inst.op == Op::s_endpgm)
    };
    let ends: Vec<bool> = program.blocks.iter().map(is_end).collect_vec();
    for (at, block) in program.blocks.iter_mut().enumerate() {
        for inst in &mut block.insts {
            let Some(target) = inst.target else { continue };
            let table = if inst.op == Op::s_cbranch_execz {
                &if_no_lanes
            } else {
                &destination
            };
            let target = table[target.index()];
            inst.target = Some(BlockId(target as u32));
            if inst.op == Op::s_branch && ends[target] && destination.get(at + 1) != Some(&target) {
                *inst = Inst::bare(Op::s_endpgm);
            }
        }
    }
}

/// Drops unreachable code, and joins each block that no branch names to the one before.
fn merge(program: &mut Program) {
    let count = program.blocks.len();
    let (mut reached, mut named) = (vec![false; count], vec![false; count]);
    let mut work = vec![0];
    while let Some(at) = work.pop() {
        if at == count || std::mem::replace(&mut reached[at], true) {
            continue;
        }
        let block = &mut program.blocks[at];
        if let Some(last) = block.insts.iter().position(|inst| inst.op.has(Flags::ENDS)) {
            block.insts.truncate(last + 1);
        } else {
            work.push(at + 1);
        }
        for target in block.insts.iter().filter_map(|inst| inst.target) {
            named[target.index()] = true;
            work.push(target.index());
        }
    }
    let mut blocks: Vec<Block> = Vec::new();
    let mut renamed = vec![BlockId(0); count];
    for (at, mut block) in std::mem::take(&mut program.blocks).into_iter().enumerate() {
        match blocks.last_mut() {
            _ if !reached[at] => continue,
            Some(last) if !named[at] || last.insts.is_empty() => {
                last.insts.append(&mut block.insts)
            }
            _ => blocks.push(Block {
                logical: Vec::new(),
                ..block
            }),
        }
        renamed[at] = BlockId(blocks.len() as u32 - 1);
    }
    for inst in blocks.iter_mut().flat_map(|block| &mut block.insts) {
        inst.target = inst.target.map(|target| renamed[target.index()]);
    }
    program.blocks = blocks;
}

/// Removes branches to the next block, and folds a branch over a jump into one branch.
fn shorten(program: &mut Program) -> bool {
    let mut changed = false;
    for (at, block) in program.blocks.iter_mut().enumerate() {
        let next = Some(BlockId(at as u32 + 1));
        loop {
            match &mut block.insts[..] {
                [.., last] if last.target == next => {}
                [.., branch, jump] if branch.target == next && jump.op == Op::s_branch => {
                    let opposite = branch.op.opposite().expect("a conditional branch");
                    (branch.op, branch.target) = (opposite, jump.target);
                }
                _ => break,
            }
            block.insts.pop();
            changed = true;
        }
    }
    changed
}
