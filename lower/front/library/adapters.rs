// Adapters that choose or reorder items by their position.

pub struct StepBy<I> {
    inner: I,
    step: usize,
    /// An inner iterator that cannot jump is stepped only when the next item is wanted.
    started: bool,
    /// The last item of `inner` is one of ours, so the back needs no more divisions.
    is_trimmed: bool,
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if self.inner._can_jump() {
            let item = self.inner.next();
            self.inner._jump(self.step - 1);
            item
        } else if mem::replace(&mut self.started, true) {
            self.inner.nth(self.step - 1)
        } else {
            self.inner.next()
        }
    }

    fn _can_jump(&self) -> bool {
        // With more items than a `usize` counts, a jump may be longer than it can say.
        self.inner._can_jump() & self.inner._is_measured()
    }

    fn _jump(&mut self, count: usize) -> bool {
        if (*self)._can_jump() {
            return self.inner._jump(count.saturating_mul(self.step));
        }
        (*self)._walk(count)
    }

    fn _find_last(&mut self) {
        if self.inner._can_jump() & !self.is_trimmed {
            let reach = self.inner.len().saturating_sub(1);
            self.inner._jump_back(intrinsics::rem_u(reach, self.step));
            self.is_trimmed = true;
        }
    }
}

impl<I: Jumping> Counted for StepBy<I> {
    fn has_more(&self) -> bool {
        self.inner.has_more()
    }

    fn advance(&mut self) -> I::Item {
        self.inner.advance_by(self.step)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.is_trimmed {
            let item = self.inner.next_back();
            self.inner._jump_back(self.step - 1);
            return item;
        }
        let reach = self.inner.len().saturating_sub(!self.started as usize);
        self.inner.nth_back(intrinsics::rem_u(reach, self.step))
    }

    fn _jump_back(&mut self, count: usize) -> bool {
        if (*self)._can_jump() {
            (*self)._find_last();
            return self.inner._jump_back(count.saturating_mul(self.step));
        }
        (*self)._walk_back(count)
    }
}

impl<I: Jumping + Retreating> Retreating for StepBy<I> {
    fn retreat(&mut self) -> I::Item {
        if self.is_trimmed {
            return self.inner.retreat_by(self.step);
        }
        self.inner
            ._jump_back(intrinsics::rem_u(self.inner.len() - 1, self.step));
        self.inner.retreat()
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {
    fn len(&self) -> usize {
        let len = self.inner.len();
        let partial = !self.started & (intrinsics::rem_u(len, self.step) != 0);
        intrinsics::div_u(len, self.step) + partial as usize
    }
}

pub struct Rev<I> {
    inner: I,
}

impl<I: Iterator> Iterator for Rev<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.inner.next_back()
    }

    fn _can_jump(&self) -> bool {
        self.inner._can_jump()
    }

    fn _jump(&mut self, count: usize) -> bool {
        self.inner._jump_back(count)
    }

    fn _is_measured(&self) -> bool {
        self.inner._is_measured()
    }

    fn _remaining(&self) -> usize {
        self.inner._remaining()
    }

    fn _at(&self, index: usize) -> I::Item {
        self.inner._at(self.inner._remaining() - 1 - index)
    }

    fn _truncate(&mut self, len: usize) {
        self.inner._jump(self.inner._remaining() - len);
    }
}

impl<I: Iterator> DoubleEndedIterator for Rev<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.inner.next()
    }

    fn _jump_back(&mut self, count: usize) -> bool {
        self.inner._jump(count)
    }
}

impl<I: Retreating> Counted for Rev<I> {
    fn has_more(&self) -> bool {
        self.inner.has_more()
    }

    fn advance(&mut self) -> I::Item {
        self.inner.retreat()
    }
}

impl<I: Retreating> Retreating for Rev<I> {
    fn retreat(&mut self) -> I::Item {
        self.inner.advance()
    }
}

impl<I: Jumping + Retreating> Jumping for Rev<I> {
    fn advance_by(&mut self, step: usize) -> I::Item {
        self.inner.retreat_by(step)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Rev<I> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

/// The first `count` items, or the others.
struct Cut<I, const FIRST: bool> {
    inner: I,
    /// What is left to take or to skip. A measured `inner` is cut short at the start instead, and
    /// one that can jump skips then.
    count: usize,
}

pub type Take<I> = Cut<I, true>;
pub type Skip<I> = Cut<I, false>;

impl<I: Iterator, const FIRST: bool> Iterator for Cut<I, FIRST> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if !FIRST {
            return self.inner.nth(mem::take(&mut self.count));
        }
        if !self.inner._is_measured() {
            self.count = self.count.checked_sub(1)?;
        }
        self.inner.next()
    }

    fn _can_jump(&self) -> bool {
        self.inner._can_jump()
    }

    fn _jump(&mut self, count: usize) -> bool {
        if !FIRST {
            return self.inner._jump(mem::take(&mut self.count)) && self.inner._jump(count);
        }
        let count = count.min(self.count);
        self.count -= count;
        self.inner._jump(count)
    }

    fn _is_measured(&self) -> bool {
        self.inner._is_measured()
    }

    fn _remaining(&self) -> usize {
        self.inner._remaining()
    }

    fn _at(&self, index: usize) -> I::Item {
        self.inner._at(index)
    }

    fn _truncate(&mut self, len: usize) {
        self.inner._truncate(len);
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.inner._is_measured() {
            return self.inner.next_back();
        }
        let excess = self.inner.len().saturating_sub(self.count);
        self.count = self.count.checked_sub(1)?;
        self.inner.nth_back(excess)
    }

    fn _jump_back(&mut self, count: usize) -> bool {
        if self.inner._is_measured() {
            return self.inner._jump_back(count);
        }
        (*self)._walk_back(count)
    }
}

impl<I: Counted> Counted for Take<I> {
    fn has_more(&self) -> bool {
        (self.inner._is_measured() || self.count != 0) & self.inner.has_more()
    }

    fn advance(&mut self) -> I::Item {
        self.count -= 1;
        self.inner.advance()
    }
}

impl<I: Jumping + Retreating> Retreating for Take<I> {
    fn retreat(&mut self) -> I::Item {
        self.retreat_by(1)
    }

    fn retreat_by(&mut self, step: usize) -> I::Item {
        if !self.inner._is_measured() {
            let excess = self.inner.len().saturating_sub(self.count);
            self.inner._jump_back(excess);
            self.count = self.count.saturating_sub(step);
        }
        self.inner.retreat_by(step)
    }
}

impl<I: Jumping> Jumping for Take<I> {
    fn advance_by(&mut self, step: usize) -> I::Item {
        self.count = self.count.saturating_sub(step);
        self.inner.advance_by(step)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Take<I> {
    fn len(&self) -> usize {
        self.inner.len().min(self.count)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Skip<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.inner.len() > self.count {
            self.inner.next_back()
        } else {
            None
        }
    }

    fn _jump_back(&mut self, count: usize) -> bool {
        if self.inner._can_jump() {
            return self.inner._jump_back(count);
        }
        (*self)._walk_back(count)
    }
}

impl<I: Jumping> Counted for Skip<I> {
    fn has_more(&self) -> bool {
        self.inner.has_more()
    }

    fn advance(&mut self) -> I::Item {
        self.inner.advance()
    }
}

impl<I: Jumping + Retreating> Retreating for Skip<I> {
    fn retreat(&mut self) -> I::Item {
        self.inner.retreat()
    }

    fn retreat_by(&mut self, step: usize) -> I::Item {
        self.inner.retreat_by(step)
    }
}

impl<I: Jumping> Jumping for Skip<I> {
    fn advance_by(&mut self, step: usize) -> I::Item {
        self.inner.advance_by(step)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {
    fn len(&self) -> usize {
        self.inner.len().saturating_sub(self.count)
    }
}

pub struct Chain<A, B> {
    first: A,
    second: B,
    first_done: bool,
    second_done: bool,
}

impl<A: Iterator, B: Iterator> Iterator for Chain<A, B> {
    type Item = A::Item;

    fn next(&mut self) -> Option<A::Item> {
        if !self.first_done {
            match self.first.next() {
                None => self.first_done = true,
                item => return item,
            }
        }
        if self.second_done {
            None
        } else {
            self.second.next()
        }
    }

    fn _jump(&mut self, count: usize) -> bool {
        if self.first._is_measured() & self.second._can_jump() {
            let own = count.min(self.first._remaining());
            return self.first._jump(own) & self.second._jump(count - own);
        }
        (*self)._walk(count)
    }

    fn fold<T, F: FnMut(T, A::Item) -> T>(self, initial: T, mut combine: F) -> T {
        let mut total = initial;
        if !self.first_done {
            total = self.first.fold(total, &mut combine);
        }
        if !self.second_done {
            total = self.second.fold(total, &mut combine);
        }
        total
    }
}

impl<A: DoubleEndedIterator, B: DoubleEndedIterator> DoubleEndedIterator for Chain<A, B> {
    fn next_back(&mut self) -> Option<A::Item> {
        if !self.second_done {
            match self.second.next_back() {
                None => self.second_done = true,
                item => return item,
            }
        }
        if self.first_done {
            None
        } else {
            self.first.next_back()
        }
    }
}
