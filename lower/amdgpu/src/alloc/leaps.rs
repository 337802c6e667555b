//! Lets a walk against the flow pass a long run of blocks at once.
//!
//! A leap from a block lands on an earlier one such that the blocks after that, up to the
//! start, are entered only from there or from one another. Leaps form trees, which are climbed in
//! logarithmic time (Myers, "An Applicative Random-Access Stack").

use isowave_ir::lean::*;

#[derive(Clone, Copy)]
struct Leap {
    /// Where one leap lands, and where several do. Both are the block itself if it has none.
    near: usize,
    far: usize,
    depth: usize,
}

pub struct Leaps(Vec<Leap>);

/// `heads` has for each block the head of the loop that ends there, or else the next block. `known`
/// has the leaps from all blocks before the start.
fn landing(predecessors: &[Few<u32>], heads: &[usize], known: &[Leap]) -> Option<usize> {
    let start = known.len();
    let (mut landing, mut at) = (*predecessors[start].first()? as usize, start);
    loop {
        for &before in &predecessors[at] {
            if before as usize >= start {
                return None;
            }
            landing = landing.min(before as usize);
        }
        at -= 1;
        // No leap starts at the head of a loop, so one that is over is passed whole.
        landing = landing.min(heads[at].checked_sub(1)?);
        // What a known leap passes is entered from nowhere earlier.
        while known[at].depth > 0 && known[at].near >= landing {
            at = known[at].near;
        }
        if at == landing {
            return Some(landing);
        }
    }
}

impl Leaps {
    pub fn new(predecessors: &[Few<u32>]) -> Self {
        let mut heads = (1..=predecessors.len()).collect_vec();
        for (head, befores) in predecessors.iter().enumerate() {
            if let Some(&last) = befores
                .iter()
                .greatest()
                .filter(|&&last| last as usize >= head)
            {
                heads[last as usize] = heads[last as usize].min(head);
            }
        }
        let mut leaps: Vec<Leap> = Vec::with_capacity(predecessors.len());
        for at in 0..predecessors.len() {
            let (near, far, depth) =
                landing(predecessors, &heads, &leaps).map_or((at, at, 0), |near| {
                    let (first, second) = (leaps[near], leaps[leaps[near].far]);
                    let is_even =
                        first.depth - second.depth == second.depth - leaps[second.far].depth;
                    (
                        near,
                        if is_even { second.far } else { near },
                        first.depth + 1,
                    )
                });
            leaps.push(Leap { near, far, depth });
        }
        Self(leaps)
    }

    /// The earliest block, from `floor` on, that leaps from `at` reach.
    pub fn farthest(&self, mut at: usize, floor: usize) -> usize {
        while self.0[at].depth > 0 && self.0[at].near >= floor {
            let Leap { near, far, .. } = self.0[at];
            at = if far >= floor { far } else { near };
        }
        at
    }
}
