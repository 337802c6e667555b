//! Which block arguments a divergent branch makes divergent.
//!
//! Each side of the branch gets a label, which flows forward in layout order. Where two labels
//! meet, lanes arrive by different edges. If one label goes round a loop while another leaves it,
//! lanes leave in different rounds. See Rosemann, Moll and Hack, "An Abstract Interpretation for
//! SPMD Divergence on Reducible Control Flow Graphs".

use crate::mir::{Passed, Program};

/// A place in layout order: the start of a block, or the end of a loop that ends with that block.
/// Of two loops that end together, the inner has the later head and comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    block: usize,
    round_to: Option<std::cmp::Reverse<usize>>,
}

/// The lanes at a point: by which label they came, and whether in different rounds of a loop.
#[derive(Clone, Copy)]
struct Arrival {
    label: usize,
    mixed: bool,
    staggered: bool,
}

pub struct Joins<'a> {
    program: &'a Program,
    /// For each loop's head, the last block of the loop.
    loop_ends: Vec<Option<usize>>,
    seen: Vec<bool>,
}

impl<'a> Joins<'a> {
    pub fn new(program: &'a Program) -> Joins<'a> {
        let blocks = &program.blocks;
        let mut loop_ends = vec![None; blocks.len()];
        let mut open: Vec<usize> = Vec::new();
        for (at, block) in blocks.iter().enumerate() {
            for head in open.drain((block.loop_depth as usize).min(open.len())..) {
                loop_ends[head] = Some(at - 1);
            }
            if block.loop_depth as usize > open.len() {
                open.push(at);
            }
        }
        Joins {
            program,
            loop_ends,
            seen: vec![false; blocks.len()],
        }
    }

    fn point(&self, from: usize, to: usize) -> Point {
        match self.loop_ends[to] {
            Some(end) if to <= from => Point {
                block: end,
                round_to: Some(std::cmp::Reverse(to)),
            },
            _ => Point {
                block: to,
                round_to: None,
            },
        }
    }

    /// Marks what the branch that ends block `branch` affects, unless that was done before.
    pub fn branch_diverges(&mut self, branch: usize, divergent: &mut [bool]) -> bool {
        if std::mem::replace(&mut self.seen[branch], true) {
            return false;
        }
        let blocks = &self.program.blocks;
        // The first point last.
        let mut pending = Vec::new();
        let mut labels = 0..;
        let mut fresh = || labels.next().expect("labels never run out");
        let send =
            |pending: &mut Vec<(Point, Arrival)>, point: Point, label: usize, staggered: bool| {
                let at = pending.partition_point(|(other, _)| *other > point);
                if pending.get(at).is_none_or(|(other, _)| *other != point) {
                    let arrival = Arrival {
                        label,
                        mixed: false,
                        staggered,
                    };
                    pending.insert(at, (point, arrival));
                }
                let arrival = &mut pending[at].1;
                arrival.mixed |= arrival.label != label;
                arrival.staggered |= staggered;
            };
        for next in &blocks[branch].logical {
            send(
                &mut pending,
                self.point(branch, next.index()),
                fresh(),
                false,
            );
        }
        while let Some((point, arrival)) = pending.pop() {
            let target = point.round_to.map_or(point.block, |head| head.0);
            for &(reg, passed) in &blocks[target].arguments {
                let varies = match passed {
                    Passed::OneConstant => false,
                    Passed::OneValue => arrival.staggered,
                    Passed::Several => arrival.mixed || arrival.staggered,
                };
                if varies {
                    divergent[reg.indices()].fill(true);
                }
            }
            if pending.is_empty() {
                break;
            }
            let label = if arrival.mixed {
                fresh()
            } else {
                arrival.label
            };
            if point.round_to.is_none() {
                for next in &blocks[target].logical {
                    // A loop that starts after the branch is entered, and left, by these lanes alone.
                    if next.index() > target || next.index() <= branch {
                        send(&mut pending, self.point(target, next.index()), label, false);
                    }
                }
                continue;
            }
            // Others have left, so these lanes take any way out later than they did.
            for (inside, block) in blocks.iter().enumerate().take(point.block + 1).skip(target) {
                for next in block.logical.iter().map(|next| next.index()) {
                    if next > point.block || next < target {
                        send(&mut pending, self.point(inside, next), label, false);
                    }
                }
            }
            for (_, others) in &mut pending {
                others.staggered |= others.mixed;
            }
        }
        true
    }
}
