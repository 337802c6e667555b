//! The blocks that a data-flow analysis has yet to visit.

/// A set of block numbers that gives up its least first.
pub struct Worklist {
    waiting: Vec<bool>,
    /// None below this is waiting.
    least: usize,
}

impl Worklist {
    pub fn new(waiting: Vec<bool>) -> Self {
        Self { waiting, least: 0 }
    }

    pub fn insert(&mut self, block: usize) {
        self.waiting[block] = true;
        self.least = self.least.min(block);
    }

    pub fn pop_first(&mut self) -> Option<usize> {
        while !std::mem::take(self.waiting.get_mut(self.least)?) {
            self.least += 1;
        }
        Some(self.least)
    }
}
