//! Which virtual registers are live between blocks, found by walking back from each use to the
//! definitions.
//!
//! That answer can be as large as registers times blocks. Once it outgrows the program, the walk
//! [leaps](Leaps), and a register is taken to be live in all the blocks that it passes over.

use super::leaps::Leaps;
use crate::mir::{File, Program};
use isowave_ir::lean::*;

/// How many entries for each instruction the lists may have before the walk leaps.
const ENTRIES: usize = 8;

pub struct LiveOut {
    /// For each block, the registers that are live at its end,
    pub lists: Vec<Vec<u32>>,
    /// but for these, each with the blocks throughout which it is, from the first to just past the last.
    pub passing: Vec<(u32, [usize; 2])>,
}

/// For each register a list of blocks, the latest first, all kept in one vector.
struct BlockLists {
    /// Each list's first block, and the position of its next entry. Position 0 ends every list.
    heads: Vec<(u32, u32)>,
    entries: Vec<(u32, u32)>,
}

const NONE: u32 = u32::MAX;

impl BlockLists {
    fn new(registers: usize) -> Self {
        Self {
            heads: vec![(NONE, 0); registers],
            entries: vec![(NONE, 0)],
        }
    }

    #[inline(always)]
    fn first(&self, index: usize) -> u32 {
        self.heads.as_slice()[index].0
    }

    #[inline]
    fn add(&mut self, index: usize, block: u32) {
        let head = &mut self.heads.as_mut_slice()[index];
        if head.0 != block {
            if head.0 != NONE {
                self.entries.push(*head);
                head.1 = self.entries.len() as u32 - 1;
            }
            head.0 = block;
        }
    }

    fn for_each(&self, index: usize, mut visit: impl FnMut(usize)) {
        let mut entry = self.heads[index];
        while entry.0 != NONE {
            visit(entry.0 as usize);
            entry = self.entries[entry.1 as usize];
        }
    }
}

/// That of the registers of `files`.
pub fn live_out(program: &Program, files: &[File]) -> LiveOut {
    let insts: usize = program.blocks.iter().map(|block| block.insts.len()).sum();
    within(program, files, ENTRIES * insts)
}

/// Exact for as long as the lists have `room`.
pub fn within(program: &Program, files: &[File], mut room: usize) -> LiveOut {
    let (blocks, count) = (program.blocks.len(), program.virtuals.len());
    let mut predecessors = [Vec::new(), Vec::new()];
    for &file in files {
        predecessors[file as usize].resize(blocks, Few::None);
    }
    let (mut defined_in, mut read_in) = (BlockLists::new(count), BlockLists::new(count));
    for (at, block) in (0..).zip(&program.blocks) {
        for inst in &block.insts {
            inst.for_each_read(|index| {
                if defined_in.first(index) != at {
                    read_in.add(index, at);
                }
            });
            inst.for_each_written(|index| defined_in.add(index, at));
        }
        for &file in files {
            for &next in &program.successors(at as usize, file) {
                predecessors[file as usize][next].push(at);
            }
        }
    }
    let (mut lists, mut passing) = (vec![Vec::new(); blocks], Vec::new());
    let (mut work, mut leaps) = (Vec::with_capacity(64), [None, None]);
    // The latest register that each block was found to define, and to pass on.
    let (mut defines, mut passes) = (vec![usize::MAX; blocks], vec![usize::MAX; blocks]);
    let (mut definers, mut runs) = (Vec::new(), Vec::new());
    for index in (0..count).filter(|&index| read_in.first(index) != NONE) {
        let file = program.virtuals[index].tuple.file as usize;
        let predecessors = &predecessors[file];
        if predecessors.is_empty() {
            continue;
        }
        if room == 0 && leaps[file].is_none() {
            leaps[file] = Some(Leaps::new(predecessors));
        }
        definers.clear();
        read_in.for_each(index, |at| work.push(at));
        defined_in.for_each(index, |at| {
            defines[at] = index;
            definers.push(at);
        });
        while let Some(at) = work.pop() {
            let (mut befores, landing) = (&*predecessors[at], &mut [0]);
            if let Some(leaps) = &leaps[file] {
                let floor = definers.get(definers.partition_point(|&definer| definer >= at));
                let far = leaps.farthest(at, floor.copied().unwrap_or(0));
                if far + 1 < at {
                    runs.push([far + 1, at]);
                    landing[0] = far as u32;
                    befores = landing;
                }
            }
            for &before in befores {
                let before = before as usize;
                if std::mem::replace(&mut passes[before], index) != index {
                    let list = &mut lists[before];
                    if list.is_empty() {
                        list.reserve(32);
                    }
                    list.push(index as u32);
                    room = room.saturating_sub(1);
                    if defines[before] != index {
                        work.push(before);
                    }
                }
            }
        }
        if !runs.is_empty() {
            join(index as u32, std::mem::take(&mut runs), &mut passing);
        }
    }
    LiveOut { lists, passing }
}

/// Adds one register's runs of blocks, with those that overlap as one.
fn join(index: u32, mut runs: Vec<[usize; 2]>, passing: &mut Vec<(u32, [usize; 2])>) {
    runs.arrange();
    for run in runs {
        match passing.last_mut() {
            Some((own, [_, end])) if *own == index && run[0] <= *end => *end = run[1].max(*end),
            _ => passing.push((index, run)),
        }
    }
}

#[test]
fn leaping_keeps_all_that_is_live() {
    use crate::isa::Op;
    use crate::mir::{Block, BlockId, Inst};
    let (mut random, mut passed) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..300 {
        let (mut program, blocks) = (Program::default(), random.u32(2..60));
        let regs = [(); 4].map_each(|()| program.new_tuple(File::Vector, 1).into());
        for at in 0..blocks {
            let mut block = Block::default();
            let others = [at + random.u32(2..6), random.u32(..blocks)];
            for (next, odds) in [(at + 1, 18), (others[0], 5), (others[1], 1)] {
                let is_edge = next < blocks && random.u32(..20) < odds;
                block.logical.push_all(is_edge.then_some(BlockId(next)));
            }
            let [def, src] = [(); 2].map_each(|()| regs.get(random.usize(..30)..).unwrap_or(&[]));
            block.insts.push(Inst::new(Op::copy, def, src));
            program.blocks.push(block);
        }
        let [exact, rough] =
            [usize::MAX, 0].map_each(|room| within(&program, &[File::Vector], room));
        for (at, list) in exact.lists.iter().enumerate() {
            for index in list {
                let covers = |&(own, [first, end]): &(u32, [usize; 2])| {
                    own == *index && (first..end).contains(&at)
                };
                assert!(rough.lists[at].contains(index) || rough.passing.iter().any(covers));
            }
        }
        for &(index, [first, end]) in &rough.passing {
            let mut insts = program.blocks[first..end]
                .iter()
                .map(|block| &block.insts[0]);
            assert!(insts.all(|inst| !inst.defs.contains(&regs[index as usize])));
        }
        passed += rough.passing.len();
    }
    assert!(passed > 500, "{passed}");
}
