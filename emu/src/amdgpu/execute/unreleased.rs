//! Global stores that were still in flight at the block's last barrier.
//!
//! That is no fault in itself, since a barrier may order the LDS alone. It becomes one when another
//! wave of the block reads those bytes.

use isowave_lean::*;

#[derive(Default)]
pub struct Unreleased {
    /// The start, the end and the wave of each run of bytes, sorted.
    runs: Vec<(u64, u64, usize)>,
    longest: u64,
}

impl Unreleased {
    pub fn clear(&mut self) {
        self.runs.clear();
        self.longest = 0;
    }

    pub fn add(&mut self, wave: usize, ranges: impl Iterator<Item = (u64, u64)>) {
        for (start, end) in ranges {
            match self.runs.last_mut() {
                Some(last) if (last.1, last.2) == (start, wave) => last.1 = end,
                _ => self.runs.push((start, end, wave)),
            }
        }
    }

    pub fn sort(&mut self) {
        self.runs.arrange();
        self.longest = self
            .runs
            .iter()
            .map(|run| run.1 - run.0)
            .greatest()
            .unwrap_or(0);
    }

    /// Whether any run may lie between the two addresses.
    #[inline]
    pub fn may_touch(&self, start: u64, end: u64) -> bool {
        let (Some(first), Some(last)) = (self.runs.first(), self.runs.last()) else {
            return false;
        };
        first.0 < end && start < last.0 + self.longest
    }

    /// Whether a wave other than `reader` wrote any of these bytes.
    pub fn conflicts(&self, start: u64, end: u64, reader: usize) -> bool {
        let before = &self.runs[..self.runs.partition_point(|run| run.0 < end)];
        let near = before
            .iter()
            .rev()
            .take_while(|run| run.0 + self.longest > start);
        near.any(|run| run.1 > start && run.2 != reader)
    }
}
