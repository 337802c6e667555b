//! Saves a jump in each round of a loop that has a step or some copies after its closing test. Those go
//! before the loop's head, where the test branches to, and the way into the loop jumps over them.
//!
//! Needs tidy branches.

use crate::isa::Op;
use crate::mir::{Block, BlockId, Inst, Program, insts_in_mut};
use isowave_ir::lean::*;

/// A longer end is the loop's work, not its step.
const MAX_LENGTH: usize = 8;

/// If the block ends with a test that leaves a loop, a few instructions and a jump back: the loop's head,
/// and the position of that test.
fn latch(block: &Block, at: usize) -> Option<(usize, usize)> {
    let (jump, before) = block.insts.split_last()?;
    let head = jump.target?.index();
    let last_few = before.iter().enumerate().rev().take(MAX_LENGTH + 1);
    let (position, test) = last_few.find(|(_, inst)| inst.target.is_some())?;
    let leaves = test.target == Some(BlockId::new(at + 1)) && test.op.opposite().is_some();
    (jump.op == Op::s_branch && head <= at && leaves).then_some((head, position))
}

pub fn place(program: &mut Program) {
    // By each head, the block that goes round to it and the position of its test.
    let mut latches = Map::default();
    for (at, block) in program.blocks.iter().enumerate() {
        if let Some((head @ 1.., position)) = latch(block, at) {
            latches.insert(head, (at, position));
        }
    }
    if latches.is_empty() {
        return;
    }
    let mut added = 0;
    let places = (0..program.blocks.len()).map_vec(|at| {
        added += usize::from(latches.contains_key(&at));
        at + added
    });
    for inst in insts_in_mut(&mut program.blocks) {
        inst.target = inst.target.map(|old| BlockId::new(places[old.index()]));
    }
    let mut ends = Map::default();
    for (&head, &(at, position)) in latches.iter() {
        let block = &mut program.blocks[at];
        let mut insts = block.insts.split_off(position + 1);
        insts.pop();
        let test = &mut block.insts[position];
        test.op = test.op.opposite().expect("the test is conditional");
        test.target = Some(BlockId::new(places[head] - 1));
        let end = Block {
            insts,
            ..Block::default()
        };
        ends.insert(head, end);
    }
    for (at, block) in std::mem::take(&mut program.blocks).into_iter().enumerate() {
        if let Some(end) = ends.remove(&at) {
            let before = program
                .blocks
                .last_mut()
                .filter(|last| last.falls_through());
            if let Some(before) = before {
                let head = BlockId::new(places[at]);
                before.insts.push(Inst::branch(Op::s_branch, head));
            }
            program.blocks.push(end);
        }
        program.blocks.push(block);
    }
}
