//! Checks claims that all threads of a block agree on a value, though its waves run one by one.

use crate::{Error, ErrorKind, Result};
use isowave_lean::*;

/// The first value seen, and by which thread, of each claim in the current block.
#[derive(Default)]
pub struct Agreement {
    seen: Map<(usize, u64), (u64, usize)>,
}

/// Past this many, what was seen is forgotten, so that a long loop does not exhaust memory.
const MOST_REMEMBERED: usize = 1 << 20;

impl Agreement {
    /// To be called as a block starts.
    pub fn clear(&mut self) {
        self.seen.clear();
    }

    /// `claim` tells the binary's claims apart, and `round` the times that a thread passes one.
    pub fn claim(&mut self, claim: usize, round: u64, thread: usize, value: u64) -> Result<()> {
        if self.seen.len() == MOST_REMEMBERED {
            self.clear();
        }
        let (expected, first) = *self.seen.entry((claim, round)).or_insert((value, thread));
        if value == expected {
            return Ok(());
        }
        let message = format!(
            "a value claimed uniform in the block is {expected:#x} in thread {first} and {value:#x} in thread {thread}"
        );
        Err(Error::new(ErrorKind::NotUniform, message))
    }
}
