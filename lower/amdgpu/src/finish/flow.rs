//! Forward data flow over the linear graph, for passes that insert instructions.

use crate::mir::{Inst, Program};
use std::collections::BTreeSet;

/// What a pass knows at one point of the program.
pub trait Flow: Clone + Default {
    /// Adds what may hold on another path; says whether that changed anything.
    fn join(&mut self, other: &Self) -> bool;

    /// Moves past `inst`, appending whatever must run before it.
    fn step(&mut self, inst: &Inst, before: &mut Vec<Inst>);
}

/// Finds the state at each block's start, then inserts what `step` asks for.
pub fn run<S: Flow>(program: &mut Program) {
    let count = program.blocks.len();
    let mut entries = vec![S::default(); count];
    let mut work: BTreeSet<usize> = (0..count).collect();
    let mut discarded = Vec::new();
    while let Some(at) = work.pop_first() {
        let block = &program.blocks[at];
        let mut state = entries[at].clone();
        let mut reach = |next: usize, state: &S| {
            if entries[next].join(state) {
                work.insert(next);
            }
        };
        for inst in &block.insts {
            state.step(inst, &mut discarded);
            if let Some(target) = inst.target {
                reach(target.index(), &state);
            }
        }
        if block.falls_through() && at + 1 < count {
            reach(at + 1, &state);
        }
        discarded.clear();
    }
    for (block, mut state) in program.blocks.iter_mut().zip(entries) {
        for inst in std::mem::take(&mut block.insts) {
            state.step(&inst, &mut block.insts);
            block.insts.push(inst);
        }
    }
}
