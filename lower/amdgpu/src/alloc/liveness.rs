//! The live ranges of virtual registers, over the program's instructions numbered in layout order.
//!
//! Instruction `n` reads at position `2n` and writes at `2n + 1`.

use super::live_out::LiveOut;
use crate::isa::Flags;
use crate::mir::Program;
use crate::target::Chip;
use isowave_ir::lean::*;

/// A half-open span of positions, during which a register holds `value`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub value: u32,
}

impl Span {
    #[inline(always)]
    pub fn clashes(&self, other: &Span) -> bool {
        self.value != other.value && self.start < other.end && other.start < self.end
    }
}

/// Sorted, disjoint spans.
#[derive(Clone, Debug, Default)]
pub struct Spans(pub Few<Span>);

/// The index of the first span that ends after `position`.
fn after(spans: &[Span], position: u32) -> usize {
    let (mut low, mut high) = (0, spans.len());
    while low < high {
        let middle = (low + high) / 2;
        if spans[middle].end <= position {
            low = middle + 1
        } else {
            high = middle
        }
    }
    low
}

impl Spans {
    /// One of its spans that clashes with `span`.
    #[inline]
    pub fn obstacle(&self, span: &Span) -> Option<Span> {
        let spans = &*self.0;
        // Registers are mostly handed out in order of time, so the clash is at the end.
        let mut at = match spans {
            [.., last] if last.start <= span.start => spans.len() - 1,
            _ => after(spans, span.start),
        };
        while at < spans.len() && spans[at].start < span.end {
            if spans[at].clashes(span) {
                return Some(spans[at]);
            }
            at += 1;
        }
        None
    }

    /// Whether the two hold different values at some position.
    pub fn clashes(&self, other: &Spans) -> bool {
        match self.0.len() < other.0.len() {
            true => other.clashes(self),
            false => other.0.iter().any(|span| self.obstacle(span).is_some()),
        }
    }

    /// Adds a span that does not clash.
    pub fn add(&mut self, mut span: Span) {
        if self.0.last().is_none_or(|last| last.end <= span.start) {
            return self.0.push(span);
        }
        let (at, spans) = (after(&self.0, span.start), self.0.as_vec());
        let mut end = at;
        while let Some(same) = spans.get(end).filter(|same| same.start < span.end) {
            (span.start, span.end) = (span.start.min(same.start), span.end.max(same.end));
            end += 1;
        }
        if end == at {
            return spans.insert(at, span);
        }
        spans[at] = span;
        if end > at + 1 {
            spans.drain(at + 1..end);
        }
    }

    pub fn absorb(&mut self, mut other: Spans) {
        if self.0.len() < other.0.len() {
            std::mem::swap(self, &mut other);
        }
        for &span in &other.0 {
            self.add(span);
        }
    }
}

pub struct Liveness {
    pub spans: Vec<Spans>,
    /// An estimate of how often each register is read or written.
    pub weights: Vec<f32>,
}

pub fn analyse(program: &Program, live_out: &LiveOut, chip: &Chip) -> Liveness {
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
    let mut position = 2 * (program.size() + program.blocks.len()) as u32;
    let mut ends = Vec::with_capacity(program.blocks.len());
    let mut open = Vec::new();
    for (at, block) in program.blocks.iter().enumerate().rev() {
        open.clear();
        open.extend_from_slice(live_out.all(at));
        ends.push(position);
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
                        .gather(end, u32::min);
                    least = least.max(first_read);
                }
                for index in reg.indices() {
                    add(index, written, live_until[index].take().unwrap_or(least));
                    weights[index] += weight;
                }
            }
            inst.for_each_read(|index| {
                next_read[index] = position + 1;
                if live_until[index].is_none() {
                    live_until[index] = Some(position + 1);
                    open.push(index as u32);
                }
                weights[index] += weight;
            });
        }
        position -= 2;
        for &index in &open {
            if let Some(end) = live_until[index as usize].take() {
                add(index as usize, position, end);
            }
        }
    }
    for spans in spans.iter_mut() {
        spans.0.reverse();
    }
    ends.reverse();
    for &(value, run) in &live_out.passing {
        let [start, end] = run.map_each(|block| ends[block - 1]);
        spans[value as usize].add(Span { start, end, value });
    }
    Liveness { spans, weights }
}
