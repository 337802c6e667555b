//! Forward data flow along the wave's path, through calls too, for passes that insert instructions.

use super::link::Linked;
use crate::isa::Op;
use crate::mir::Inst;
use crate::target::Chip;
use crate::worklist::Worklist;
use isowave_ir::lean::*;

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
    let added = additions::<S>(linked, chip);
    for (block, added) in linked.program.blocks.iter_mut().beside(added) {
        block.insert_all(added);
    }
}

/// For each block, what `step` asks for, and the position of the instruction that it goes before.
pub fn additions<S: Flow>(linked: &Linked, chip: &Chip) -> Vec<Vec<(usize, Inst)>> {
    let mut states = States {
        entries: vec![S::default(); linked.program.blocks.len()],
        current: S::default(),
    };
    solve(linked, chip, &mut states)
}

struct States<S> {
    entries: Vec<S>,
    current: S,
}

/// [`States`] of any kind, so that the solver is compiled once.
trait Walk {
    fn enter(&mut self, block: usize);
    fn step(&mut self, inst: &Inst, chip: &Chip, before: &mut Vec<Inst>);
    /// Says whether that changed what is known at the block's start.
    fn reach(&mut self, block: usize) -> bool;
}

impl<S: Flow> Walk for States<S> {
    fn enter(&mut self, block: usize) {
        self.current = self.entries[block].clone();
    }

    fn step(&mut self, inst: &Inst, chip: &Chip, before: &mut Vec<Inst>) {
        self.current.step(inst, chip, before);
    }

    fn reach(&mut self, block: usize) -> bool {
        self.entries[block].join(&self.current)
    }
}

fn solve(linked: &Linked, chip: &Chip, walk: &mut dyn Walk) -> Vec<Vec<(usize, Inst)>> {
    let blocks = &linked.program.blocks;
    let count = blocks.len();
    let mut work = Worklist::new(vec![true; count]);
    let mut added: Vec<Vec<(usize, Inst)>> = vec![Vec::new(); count];
    let mut before = Vec::new();
    while let Some(at) = work.pop_first() {
        let block = &blocks[at];
        walk.enter(at);
        let mut reach = |next: usize, walk: &mut dyn Walk| {
            if walk.reach(next) {
                work.insert(next);
            }
        };
        added[at].clear();
        for (position, inst) in block.insts.iter().enumerate() {
            // A fence has no bytes.
            if inst.op != Op::fence {
                walk.step(inst, chip, &mut before);
            }
            if !before.is_empty() {
                let loc = inst.loc;
                added[at].push_all(before.drain(..).map(|new| (position, Inst { loc, ..new })));
            }
            if let Some(target) = inst.target {
                reach(target.index(), walk);
            } else if inst.op == Op::s_setpc_b64 {
                for site in &linked.functions[inst.imm as usize].return_sites {
                    reach(site.index(), walk);
                }
            }
        }
        let calls = (block.insts.last()).is_some_and(|last| last.op == Op::s_call_b64);
        if block.falls_through() && !calls && at + 1 < count {
            reach(at + 1, walk);
        }
    }
    // A block's last visit was with its final state.
    added
}
