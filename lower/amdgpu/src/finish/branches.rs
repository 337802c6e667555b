//! Tidies the branches that structured selection leaves: jumps to jumps and to the next
//! instruction, branches over jumps, unreachable code, and labels that nothing names.
//!
//! Afterwards a block is the code from one label to the next, and the logical graph is gone.

use crate::isa::{Flags, Op};
use crate::mir::{Block, BlockId, Inst, Program};
use isowave_ir::lean::*;

pub fn tidy(program: &mut Program) {
    loop {
        let (arrivals, branches) = thread(program);
        merge(program, &arrivals, &branches);
        if !shorten(program) {
            return;
        }
    }
}

/// How the wave can get to a block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Arrival {
    Never,
    FromBefore,
    ByBranch,
}

/// Points each branch past the empty blocks and the jumps that it would reach, and drops what
/// follows the end of a block. Also gives the block and the position of each branch that can run.
fn thread(program: &mut Program) -> (Vec<Arrival>, Vec<[usize; 2]>) {
    let count = program.blocks.len();
    let mut destination: Vec<usize> = (0..count).collect_vec();
    let (mut if_no_lanes, mut ends) = (destination.clone(), vec![false; count]);
    for (at, block) in program.blocks.iter().enumerate().rev() {
        ends[at] = block
            .insts
            .first()
            .is_some_and(|inst| inst.op == Op::s_endpgm);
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
    let (mut arrivals, mut work) = (vec![Arrival::Never; count], vec![(0, Arrival::FromBefore)]);
    let mut branches = Vec::new();
    while let Some((at, arrival)) = work.pop() {
        let Some(known) = arrivals.get_mut(at) else {
            continue;
        };
        let is_new = *known == Arrival::Never;
        *known = arrival.max(*known);
        if !is_new {
            continue;
        }
        let insts = &mut program.blocks[at].insts;
        let last = insts.iter_mut().enumerate().position(|(position, inst)| {
            if let Some(target) = inst.target {
                let target = match inst.op {
                    Op::s_cbranch_execz => if_no_lanes[target.index()],
                    _ => destination[target.index()],
                };
                let is_next = destination.get(at + 1) == Some(&target);
                if inst.op == Op::s_branch && ends[target] && !is_next {
                    *inst = Inst::bare(Op::s_endpgm);
                } else {
                    inst.target = Some(BlockId::new(target));
                    work.push((target, Arrival::ByBranch));
                    branches.push([at, position]);
                }
            }
            inst.op.has(Flags::ENDS)
        });
        match last {
            Some(last) => insts.truncate(last + 1),
            None => work.push((at + 1, Arrival::FromBefore)),
        }
    }
    (arrivals, branches)
}

/// Drops unreachable blocks, and joins each one that no branch names to the one before.
fn merge(program: &mut Program, arrivals: &[Arrival], branches: &[[usize; 2]]) {
    let mut blocks: Vec<Block> = Vec::with_capacity(arrivals.len());
    // The new block that has each old one, and how many instructions come before it there.
    let mut places = vec![[0; 2]; arrivals.len()];
    for (at, mut block) in std::mem::take(&mut program.blocks).into_iter().enumerate() {
        match blocks.last_mut() {
            _ if arrivals[at] == Arrival::Never => continue,
            Some(last) if arrivals[at] == Arrival::FromBefore || last.insts.is_empty() => {
                places[at][1] = last.insts.len();
                last.insts.append(&mut block.insts)
            }
            _ => blocks.push(Block {
                logical: Vec::new(),
                ..block
            }),
        }
        places[at][0] = blocks.len() - 1;
    }
    if blocks.len() < arrivals.len() {
        for &[at, position] in branches {
            let [block, before] = places[at];
            let target = &mut blocks[block].insts[before + position].target;
            *target = target.map(|target| BlockId::new(places[target.index()][0]));
        }
    }
    program.blocks = blocks;
}

/// Removes branches to the next block, and folds a branch over a jump into one branch.
fn shorten(program: &mut Program) -> bool {
    let mut changed = false;
    for (at, block) in program.blocks.iter_mut().enumerate() {
        let next = Some(BlockId::new(at + 1));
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
