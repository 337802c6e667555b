//! Which virtual registers are live between blocks, found by walking back from each use to the
//! definitions.
//!
//! That answer can be as large as registers times blocks. Once it outgrows the program, the walk
//! [leaps](Leaps), and a register is taken to be live in all the blocks that it passes over.

use super::leaps::Leaps;
use crate::mir::{File, Program, Reg};
use isowave_ir::lean::*;

/// How many entries for each instruction the lists may have before the walk leaps.
const ENTRIES: usize = 8;

pub struct LiveOut {
    /// Block after block, the registers that are live at its end, vector ones first,
    lists: Vec<u32>,
    /// and for each block where those start, where its scalar ones do, and where they end,
    bounds: Vec<[u32; 3]>,
    /// but for these, each with the blocks throughout which it is, from the first to just past the last.
    pub passing: Vec<(u32, [usize; 2])>,
}

impl LiveOut {
    pub fn all(&self, block: usize) -> &[u32] {
        let [start, _, end] = self.bounds[block];
        &self.lists[start as usize..end as usize]
    }

    pub fn vectors(&self, block: usize) -> &[u32] {
        let [start, end, _] = self.bounds[block];
        &self.lists[start as usize..end as usize]
    }

    /// Lists by block what is `found` by register. `ends` says where the blocks of each register end
    /// there, and `counts` how many registers of each file each block has.
    fn fill(&mut self, found: &[u32], ends: &[(Reg, u32)], counts: &[[u32; 2]]) {
        let (mut next, mut start) = (Vec::with_capacity(counts.len()), 0);
        for &[scalars, vectors] in counts {
            next.push([start + vectors, start]);
            self.bounds
                .push([start, start + vectors, start + vectors + scalars]);
            start += vectors + scalars;
        }
        self.lists = vec![0; found.len()];
        let mut start = 0;
        for &(reg, end) in ends {
            for &block in &found[start..end as usize] {
                let next = &mut next[block as usize][reg.file as usize];
                self.lists[*next as usize] = reg.index;
                *next += 1;
            }
            start = end as usize;
        }
    }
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

const FILES: [File; 2] = [File::Scalar, File::Vector];

pub fn live_out(program: &Program) -> LiveOut {
    within(program, ENTRIES * program.size())
}

/// Exact for as long as the lists have `room`.
pub fn within(program: &Program, room: usize) -> LiveOut {
    let (blocks, count) = (program.blocks.len(), program.virtuals.len());
    let mut predecessors = FILES.map_each(|_| vec![Few::None; blocks]);
    let (mut defined_in, mut read_in) = (BlockLists::new(count), BlockLists::new(count));
    for (at, block) in (0..).beside(&program.blocks) {
        for inst in &block.insts {
            inst.for_each_read(|index| {
                if defined_in.first(index) != at {
                    read_in.add(index, at);
                }
            });
            inst.for_each_written(|index| defined_in.add(index, at));
        }
        for &file in &FILES {
            for &next in &program.successors(at as usize, file) {
                predecessors[file as usize][next].push(at);
            }
        }
    }
    let (mut found, mut ends, mut counts) = (Vec::new(), Vec::new(), vec![[0; 2]; blocks]);
    let mut passing = Vec::new();
    let (mut work, mut leaps) = (Vec::with_capacity(64), [None, None]);
    // The latest register that each block was found to define, and to pass on.
    let (mut defines, mut passes) = (vec![usize::MAX; blocks], vec![usize::MAX; blocks]);
    let (mut definers, mut runs) = (Vec::new(), Vec::new());
    for index in (0..count).such_that(|&index| read_in.first(index) != NONE) {
        let reg = Reg {
            index: index as u32,
            ..program.virtuals[index].tuple
        };
        let file = reg.file as usize;
        let predecessors = &predecessors[file];
        if found.len() >= room && leaps[file].is_none() {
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
                    found.push(before as u32);
                    counts[before][file] += 1;
                    if defines[before] != index {
                        work.push(before);
                    }
                }
            }
        }
        ends.push((reg, found.len() as u32));
        if !runs.is_empty() {
            join(index as u32, std::mem::take(&mut runs), &mut passing);
        }
    }
    let mut live = LiveOut {
        lists: Vec::new(),
        bounds: Vec::with_capacity(blocks),
        passing,
    };
    live.fill(&found, &ends, &counts);
    live
}

/// Adds one register's runs of blocks, with those that overlap as one.
fn join(index: u32, mut runs: Vec<[usize; 2]>, passing: &mut Vec<(u32, [usize; 2])>) {
    runs.arrange();
    for &run in &runs {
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
                block
                    .logical
                    .push_some(is_edge.then_some(BlockId::new(next as usize)));
            }
            let [def, src] = [(); 2].map_each(|()| regs.get(random.usize(..30)..).unwrap_or(&[]));
            block.insts.push(Inst::new(Op::copy, def, src));
            program.blocks.push(block);
        }
        let [exact, rough] = [usize::MAX, 0].map_each(|room| within(&program, room));
        for at in 0..program.blocks.len() {
            for index in exact.vectors(at) {
                let covers = |&(own, [first, end]): &(u32, [usize; 2])| {
                    own == *index && (first..end).contains(&at)
                };
                assert!(rough.all(at).contains(index) || rough.passing.iter().any(covers));
            }
        }
        for &(index, [first, end]) in &rough.passing {
            let insts = program.blocks[first..end]
                .iter()
                .map(|block| &block.insts[0]);
            assert!(insts.all(|inst| !inst.defs.contains(&regs[index as usize])));
        }
        passed += rough.passing.len();
    }
    assert!(passed > 500, "{passed}");
}
