// Adapters that give one item for each that they take.

pub struct Map<I, F> {
    inner: I,
    change: F,
}

impl<B, I: Iterator, F: FnMut(I::Item) -> B> Iterator for Map<I, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        Some((self.change)(self.inner.next()?))
    }

    fn fold<A, G: FnMut(A, B) -> A>(self, initial: A, mut combine: G) -> A {
        let mut change = self.change;
        self.inner
            .fold(initial, |total, item| combine(total, change(item)))
    }
}

impl<B, I: DoubleEndedIterator, F: FnMut(I::Item) -> B> DoubleEndedIterator for Map<I, F> {
    fn next_back(&mut self) -> Option<B> {
        Some((self.change)(self.inner.next_back()?))
    }
}

impl<B, I: Counted, F: FnMut(I::Item) -> B> Counted for Map<I, F> {
    fn has_more(&self) -> bool {
        self.inner.has_more()
    }

    fn advance(&mut self) -> B {
        (self.change)(self.inner.advance())
    }
}

impl<B, I: Retreating, F: FnMut(I::Item) -> B> Retreating for Map<I, F> {
    fn retreat(&mut self) -> B {
        (self.change)(self.inner.retreat())
    }
}

impl<B, I: ExactSizeIterator, F: FnMut(I::Item) -> B> ExactSizeIterator for Map<I, F> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

pub struct Cloned<I> {
    inner: I,
}

impl<T, I: Iterator<Item = &T>> Iterator for Cloned<I> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some(Clone::clone(self.inner.next()?))
    }

    fn fold<A, G: FnMut(A, T) -> A>(self, initial: A, mut combine: G) -> A {
        self.inner
            .fold(initial, |total, item| combine(total, Clone::clone(item)))
    }
}

impl<T, I: DoubleEndedIterator + Iterator<Item = &T>> DoubleEndedIterator for Cloned<I> {
    fn next_back(&mut self) -> Option<T> {
        Some(Clone::clone(self.inner.next_back()?))
    }
}

impl<T, I: Counted + Iterator<Item = &T>> Counted for Cloned<I> {
    fn has_more(&self) -> bool {
        self.inner.has_more()
    }

    fn advance(&mut self) -> T {
        Clone::clone(self.inner.advance())
    }
}

impl<T, I: Retreating + Iterator<Item = &T>> Retreating for Cloned<I> {
    fn retreat(&mut self) -> T {
        Clone::clone(self.inner.retreat())
    }
}

impl<T, I: ExactSizeIterator + Iterator<Item = &T>> ExactSizeIterator for Cloned<I> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

pub struct Copied<I> {
    inner: I,
}

impl<T, I: Iterator<Item = &T>> Iterator for Copied<I> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some(*self.inner.next()?)
    }

    fn fold<A, G: FnMut(A, T) -> A>(self, initial: A, mut combine: G) -> A {
        self.inner
            .fold(initial, |total, item| combine(total, *item))
    }

    fn _can_jump(&self) -> bool {
        self.inner._can_jump()
    }

    fn _jump(&mut self, count: usize) -> bool {
        self.inner._jump(count)
    }

    fn _is_measured(&self) -> bool {
        self.inner._is_measured()
    }

    fn _remaining(&self) -> usize {
        self.inner._remaining()
    }

    fn _truncate(&mut self, len: usize) {
        self.inner._truncate(len);
    }
}

impl<T, I: DoubleEndedIterator + Iterator<Item = &T>> DoubleEndedIterator for Copied<I> {
    fn next_back(&mut self) -> Option<T> {
        Some(*self.inner.next_back()?)
    }

    fn _jump_back(&mut self, count: usize) -> bool {
        self.inner._jump_back(count)
    }
}

impl<T, I: Counted + Iterator<Item = &T>> Counted for Copied<I> {
    fn has_more(&self) -> bool {
        self.inner.has_more()
    }

    fn advance(&mut self) -> T {
        *self.inner.advance()
    }
}

impl<T, I: Retreating + Iterator<Item = &T>> Retreating for Copied<I> {
    fn retreat(&mut self) -> T {
        *self.inner.retreat()
    }
}

impl<T, I: ExactSizeIterator + Iterator<Item = &T>> ExactSizeIterator for Copied<I> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

impl<T, I: Jumping + Iterator<Item = &T>> Jumping for Copied<I> {
    fn advance_by(&mut self, step: usize) -> T {
        *self.inner.advance_by(step)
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

    fn _can_jump(&self) -> bool {
        self.inner._can_jump()
    }

    fn _jump(&mut self, count: usize) -> bool {
        self.count += count;
        self.inner._jump(count)
    }

    fn _is_measured(&self) -> bool {
        self.inner._is_measured()
    }

    fn _remaining(&self) -> usize {
        self.inner._remaining()
    }

    fn _truncate(&mut self, len: usize) {
        self.inner._truncate(len);
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Enumerate<I> {
    fn next_back(&mut self) -> Option<(usize, I::Item)> {
        let item = self.inner.next_back()?;
        Some((self.count + self.inner.len(), item))
    }

    fn _jump_back(&mut self, count: usize) -> bool {
        self.inner._jump_back(count)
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

impl<I: Retreating> Retreating for Enumerate<I> {
    fn retreat(&mut self) -> (usize, I::Item) {
        let item = self.inner.retreat();
        (self.count + self.inner.len(), item)
    }
}

impl<I: Jumping> Jumping for Enumerate<I> {
    fn advance_by(&mut self, step: usize) -> (usize, I::Item) {
        let index = self.count;
        self.count += step;
        (index, self.inner.advance_by(step))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

/// If both are measured, they were cut to the same length at the start.
pub struct Zip<A, B> {
    first: A,
    second: B,
}

impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);

    fn next(&mut self) -> Option<(A::Item, B::Item)> {
        Some((self.first.next()?, self.second.next()?))
    }

    fn _can_jump(&self) -> bool {
        self.first._can_jump() & self.second._can_jump()
    }

    fn _jump(&mut self, count: usize) -> bool {
        if (*self)._can_jump() {
            return self.first._jump(count) & self.second._jump(count);
        }
        (0..count).all(|_| self.next().is_some())
    }

    fn _is_measured(&self) -> bool {
        self.first._is_measured() & self.second._is_measured()
    }

    fn _remaining(&self) -> usize {
        self.first._remaining()
    }

    fn _truncate(&mut self, len: usize) {
        self.first._truncate(len);
        self.second._truncate(len);
    }
}

impl<A: DoubleEndedIterator, B: DoubleEndedIterator> Zip<A, B> {
    fn align_ends(&mut self) {
        if !(*self)._is_measured() {
            let (first, second) = (self.first.len(), self.second.len());
            self.first._jump_back(first.saturating_sub(second));
            self.second._jump_back(second.saturating_sub(first));
        }
    }
}

impl<A: DoubleEndedIterator, B: DoubleEndedIterator> DoubleEndedIterator for Zip<A, B> {
    fn next_back(&mut self) -> Option<(A::Item, B::Item)> {
        self.align_ends();
        Some((self.first.next_back()?, self.second.next_back()?))
    }
}

impl<A: Counted, B: Counted> Counted for Zip<A, B> {
    fn has_more(&self) -> bool {
        self.first.has_more() & (self._is_measured() || self.second.has_more())
    }

    fn advance(&mut self) -> (A::Item, B::Item) {
        (self.first.advance(), self.second.advance())
    }
}

impl<A: Retreating, B: Retreating> Retreating for Zip<A, B> {
    fn retreat(&mut self) -> (A::Item, B::Item) {
        self.align_ends();
        (self.first.retreat(), self.second.retreat())
    }
}

impl<A: Jumping, B: Jumping> Jumping for Zip<A, B> {
    fn advance_by(&mut self, step: usize) -> (A::Item, B::Item) {
        (self.first.advance_by(step), self.second.advance_by(step))
    }
}

impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> {
    fn len(&self) -> usize {
        self.first.len().min(self.second.len())
    }
}
