//! The live ranges of virtual registers, over the program's instructions numbered in layout order.
//!
//! Instruction `n` reads at position `2n` and writes at `2n + 1`. Liveness is found by walking back
//! from each use to the definitions, so the cost follows the size of the answer.

use crate::isa::Flags;
use crate::mir::{File, Program};
use crate::target::Chip;

/// A half-open span of positions, during which a register holds `value`.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub value: u32,
}

/// Sorted, disjoint spans.
#[derive(Clone, Debug, Default)]
pub struct Spans(pub Vec<Span>);

impl Spans {
    /// The index of the first span that ends after `position`.
    fn after(&self, position: u32) -> usize {
        let (mut low, mut high) = (0, self.0.len());
        while low < high {
            let middle = (low + high) / 2;
            if self.0[middle].end <= position {
                low = middle + 1
            } else {
                high = middle
            }
        }
        low
    }

    /// Whether the two hold different values at some position.
    pub fn conflicts(&self, other: &Spans) -> bool {
        let (few, many) = if self.0.len() < other.0.len() {
            (self, other)
        } else {
            (other, self)
        };
        for span in &few.0 {
            let mut at = many.after(span.start);
            while at < many.0.len() && many.0[at].start < span.end {
                if many.0[at].value != span.value {
                    return true;
                }
                at += 1;
            }
        }
        false
    }

    /// Adds spans that do not conflict.
    pub fn absorb(&mut self, mut other: Spans) {
        if self.0.len() < other.0.len() {
            std::mem::swap(self, &mut other);
        }
        for mut span in other.0 {
            let at = self.after(span.start);
            while at < self.0.len() && self.0[at].start < span.end {
                let same = self.0.remove(at);
                (span.start, span.end) = (span.start.min(same.start), span.end.max(same.end));
            }
            self.0.insert(at, span);
        }
    }
}

pub struct Liveness {
    pub spans: Vec<Spans>,
    /// An estimate of how often each register is read or written.
    pub weights: Vec<f32>,
}

/// For each register a list of blocks, the latest first, all kept in one vector.
struct BlockLists {
    /// The position of each list's first entry. Position 0 ends every list.
    heads: Vec<usize>,
    /// A block, and the position of the next entry.
    entries: Vec<(usize, usize)>,
}

impl BlockLists {
    fn new(registers: usize) -> Self {
        Self {
            heads: vec![0; registers],
            entries: vec![(usize::MAX, 0)],
        }
    }

    fn starts_with(&self, index: usize, block: usize) -> bool {
        self.entries[self.heads[index]].0 == block
    }

    fn add(&mut self, index: usize, block: usize) {
        if !self.starts_with(index, block) {
            let next = std::mem::replace(&mut self.heads[index], self.entries.len());
            self.entries.push((block, next));
        }
    }

    fn for_each(&self, index: usize, mut visit: impl FnMut(usize)) {
        let mut at = self.heads[index];
        while at != 0 {
            visit(self.entries[at].0);
            at = self.entries[at].1;
        }
    }
}

/// For each block, the registers that are live at its end.
pub fn live_out(program: &Program) -> Vec<Vec<u32>> {
    let (blocks, count) = (program.blocks.len(), program.virtuals.len());
    let mut predecessors = [vec![Vec::new(); blocks], vec![Vec::new(); blocks]];
    let (mut defined_in, mut read_in) = (BlockLists::new(count), BlockLists::new(count));
    for (at, block) in program.blocks.iter().enumerate() {
        for file in [File::Scalar, File::Vector] {
            for next in program.successors(at, file) {
                predecessors[file as usize][next].push(at);
            }
        }
        for inst in &block.insts {
            for reg in inst.read() {
                for index in reg.indices() {
                    if !defined_in.starts_with(index, at) {
                        read_in.add(index, at);
                    }
                }
            }
            for reg in inst.written() {
                for index in reg.indices() {
                    defined_in.add(index, at);
                }
            }
        }
    }
    let (mut live, mut work) = (vec![Vec::new(); blocks], Vec::new());
    // The latest register that each block was found to define, and to pass on.
    let (mut defines, mut passes) = (vec![usize::MAX; blocks], vec![usize::MAX; blocks]);
    for index in 0..count {
        read_in.for_each(index, |at| work.push(at));
        defined_in.for_each(index, |at| defines[at] = index);
        let predecessors = &predecessors[program.virtuals[index].tuple.file as usize];
        while let Some(at) = work.pop() {
            for &before in &predecessors[at] {
                if std::mem::replace(&mut passes[before], index) != index {
                    live[before].push(index as u32);
                    if defines[before] != index {
                        work.push(before);
                    }
                }
            }
        }
    }
    live
}

pub fn analyse(program: &Program, chip: &Chip) -> Liveness {
    let count = program.virtuals.len();
    let (mut spans, mut weights) = (vec![Spans::default(); count], vec![0.0; count]);
    let mut add = |index: usize, start: u32, end: u32| match spans[index].0.last_mut() {
        Some(later) if later.start <= end => later.start = start,
        _ => spans[index].0.push(Span {
            start,
            end,
            value: index as u32,
        }),
    };
    let mut live_until: Vec<Option<u32>> = vec![None; count];
    let mut next_read = vec![u32::MAX; count];
    let mut position: u32 = program
        .blocks
        .iter()
        .map(|b| 2 * b.insts.len() as u32 + 2)
        .sum();
    for (block, mut open) in program.blocks.iter().zip(live_out(program)).rev() {
        let weight = 8f32.powi(block.loop_depth.min(8) as i32);
        let end = position;
        for &index in &open {
            live_until[index as usize] = Some(position);
        }
        for inst in block.insts.iter().rev() {
            position -= 2;
            let written = position + u32::from(!inst.clobbers_early(chip));
            for reg in inst.written() {
                // To reuse an unread part of a load would be to wait for it, so it lasts until the wait.
                let mut least = position + 2;
                if inst.op.has(Flags::LOADS) {
                    let first_read = reg
                        .indices()
                        .map(|index| next_read[index])
                        .fold(end, u32::min);
                    least = least.max(first_read);
                }
                for index in reg.indices() {
                    add(index, written, live_until[index].take().unwrap_or(least));
                    weights[index] += weight;
                }
            }
            for index in inst.read().flat_map(|reg| reg.indices()) {
                next_read[index] = position + 1;
                if live_until[index].is_none() {
                    live_until[index] = Some(position + 1);
                    open.push(index as u32);
                }
                weights[index] += weight;
            }
        }
        position -= 2;
        for index in open {
            if let Some(end) = live_until[index as usize].take() {
                add(index as usize, position, end);
            }
        }
    }
    spans.iter_mut().for_each(|spans| spans.0.reverse());
    Liveness { spans, weights }
}
