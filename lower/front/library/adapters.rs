// Iterator adapters.

pub struct StepBy<I> {
    inner: I,
    step: usize,
    /// For an inner iterator that cannot jump: it is stepped only when the next item is wanted.
    started: bool,
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if mem::replace(&mut self.started, true) {
            for _ in 1..self.step {
                self.inner.next()?;
            }
        }
        self.inner.next()
    }
}

impl<I: Indexed> Counted for StepBy<I> {
    fn has_more(&self) -> bool {
        if self.started {
            self.inner.remaining() >= self.step
        } else {
            self.inner.has_more()
        }
    }

    fn advance(&mut self) -> I::Item {
        if mem::replace(&mut self.started, false) && self.step > 1 {
            self.inner.advance_by(self.step - 1);
        }
        self.inner.advance_by(self.step)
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
}

impl<I: Indexed> Counted for Rev<I> {
    fn has_more(&self) -> bool {
        self.inner.has_more()
    }

    fn advance(&mut self) -> I::Item {
        self.inner.retreat()
    }
}

pub struct Enumerate<I> {
    inner: I,
    count: usize,
}

impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);

    fn next(&mut self) -> Option<(usize, I::Item)> {
        let item = self.inner.next()?;
        self.count += 1;
        Some((self.count - 1, item))
    }
}

impl<I: Counted> Counted for Enumerate<I> {
    fn has_more(&self) -> bool {
        self.inner.has_more()
    }

    fn advance(&mut self) -> (usize, I::Item) {
        let index = self.count;
        self.count += 1;
        (index, self.inner.advance())
    }
}
