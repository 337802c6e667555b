// Two iterators in step.

/// If both are measured, they stay as they are and one counter, `both`, runs over them.
pub struct Zip<A, B> {
    first: A,
    second: B,
    both: Range<usize>,
}

impl<A: Iterator, B: Iterator> Zip<A, B> {
    fn pair(&self, index: usize) -> (A::Item, B::Item) {
        (self.first._at(index), self.second._at(index))
    }

    /// Drops what the longer one has beyond the end of the shorter.
    fn align_ends(&mut self) {
        let (first, second) = (self.first.len(), self.second.len());
        self.first._jump_back(first.saturating_sub(second));
        self.second._jump_back(second.saturating_sub(first));
    }
}

impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);

    fn next(&mut self) -> Option<(A::Item, B::Item)> {
        if (*self)._is_measured() {
            let index = self.both.next()?;
            return Some(self.pair(index));
        }
        Some((self.first.next()?, self.second.next()?))
    }

    fn _can_jump(&self) -> bool {
        self.first._can_jump() & self.second._can_jump()
    }

    fn _jump(&mut self, count: usize) -> bool {
        if (*self)._is_measured() {
            self.both._jump(count)
        } else if (*self)._can_jump() {
            self.first._jump(count) & self.second._jump(count)
        } else {
            (*self)._walk(count)
        }
    }

    fn _is_measured(&self) -> bool {
        self.first._is_measured() & self.second._is_measured()
    }

    fn _remaining(&self) -> usize {
        self.both._remaining()
    }

    fn _at(&self, index: usize) -> (A::Item, B::Item) {
        self.pair(self.both._at(index))
    }

    fn _truncate(&mut self, len: usize) {
        self.both._truncate(len);
    }
}

impl<A: DoubleEndedIterator, B: DoubleEndedIterator> DoubleEndedIterator for Zip<A, B> {
    fn next_back(&mut self) -> Option<(A::Item, B::Item)> {
        if (*self)._is_measured() {
            let index = self.both.next_back()?;
            return Some(self.pair(index));
        }
        self.align_ends();
        Some((self.first.next_back()?, self.second.next_back()?))
    }

    fn _jump_back(&mut self, count: usize) -> bool {
        if (*self)._is_measured() {
            return self.both._jump_back(count);
        }
        (*self)._walk_back(count)
    }
}

impl<A: Counted, B: Counted> Counted for Zip<A, B> {
    fn has_more(&self) -> bool {
        if self._is_measured() {
            self.both.has_more()
        } else {
            self.first.has_more() & self.second.has_more()
        }
    }

    fn advance(&mut self) -> (A::Item, B::Item) {
        if (*self)._is_measured() {
            let index = self.both.advance();
            return self.pair(index);
        }
        (self.first.advance(), self.second.advance())
    }
}

impl<A: Retreating, B: Retreating> Retreating for Zip<A, B> {
    fn retreat(&mut self) -> (A::Item, B::Item) {
        if (*self)._is_measured() {
            let index = self.both.retreat();
            return self.pair(index);
        }
        self.align_ends();
        (self.first.retreat(), self.second.retreat())
    }

    fn retreat_by(&mut self, step: usize) -> (A::Item, B::Item) {
        if (*self)._is_measured() {
            let index = self.both.retreat_by(step);
            return self.pair(index);
        }
        self.align_ends();
        (self.first.retreat_by(step), self.second.retreat_by(step))
    }
}

impl<A: Jumping, B: Jumping> Jumping for Zip<A, B> {
    fn advance_by(&mut self, step: usize) -> (A::Item, B::Item) {
        if (*self)._is_measured() {
            let index = self.both.advance_by(step);
            return self.pair(index);
        }
        (self.first.advance_by(step), self.second.advance_by(step))
    }
}

impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> {
    fn len(&self) -> usize {
        if self._is_measured() {
            self.both.len()
        } else {
            self.first.len().min(self.second.len())
        }
    }
}
