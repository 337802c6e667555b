//! Forward data flow along the wave's path, through calls too, for passes that insert instructions.

use super::link::Linked;
use crate::isa::Op;
use crate::mir::Inst;
use crate::target::Chip;
use std::collections::BTreeSet;

/// What a pass knows at one point of the program.
pub trait Flow: Clone + Default {
    /// Adds what may hold on another path; says whether that changed anything.
    fn join(&mut self, other: &Self) -> bool;

    /// Moves past `inst`, appending whatever must run before it.
    fn step(&mut self, inst: &Inst, chip: &Chip, before: &mut Vec<Inst>);
}

/// Adds the items that `set` lacks; says whether there were any.
pub fn unite<T: PartialEq + Copy>(set: &mut Vec<T>, other: &[T]) -> bool {
    let before = set.len();
    for item in other {
        if !set.contains(item) {
            set.push(*item);
        }
    }
    set.len() > before
}

/// Finds the state at each block's start, then inserts what `step` asks for.
pub fn run<S: Flow>(linked: &mut Linked, chip: &Chip) {
    let blocks = &mut linked.program.blocks;
    let count = blocks.len();
    let mut entries = vec![S::default(); count];
    let mut work: BTreeSet<usize> = (0..count).collect();
    let mut added: Vec<Vec<(usize, Inst)>> = vec![Vec::new(); count];
    let mut before = Vec::new();
    while let Some(at) = work.pop_first() {
        let block = &blocks[at];
        let mut state = entries[at].clone();
        let mut reach = |next: usize, state: &S| {
            if entries[next].join(state) {
                work.insert(next);
            }
        };
        added[at].clear();
        for (position, inst) in block.insts.iter().enumerate() {
            // A fence has no bytes.
            if inst.op != Op::fence {
                state.step(inst, chip, &mut before);
            }
            if !before.is_empty() {
                added[at].extend(before.drain(..).map(|new| (position, new)));
            }
            if let Some(target) = inst.target {
                reach(target.index(), &state);
            } else if inst.op == Op::s_setpc_b64 {
                for site in &linked.functions[inst.imm as usize].return_sites {
                    reach(site.index(), &state);
                }
            }
        }
        let calls = block
            .insts
            .last()
            .is_some_and(|last| last.op == Op::s_call_b64);
        if block.falls_through() && !calls && at + 1 < count {
            reach(at + 1, &state);
        }
    }
    // A block's last visit was with its final state.
    for (block, added) in blocks
        .iter_mut()
        .zip(added)
        .filter(|(_, added)| !added.is_empty())
    {
        let mut added = added.into_iter().peekable();
        for (position, inst) in std::mem::take(&mut block.insts).into_iter().enumerate() {
            while let Some((_, new)) = added.next_if(|new| new.0 == position) {
                block.insts.push(Inst {
                    loc: inst.loc,
                    ..new
                });
            }
            block.insts.push(inst);
        }
    }
}
