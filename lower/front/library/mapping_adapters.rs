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

    fn _searches(&self) -> bool {
        self.inner._searches()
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

/// What the items point to.
struct Pointees<I, W> {
    inner: I,
    way: W,
}

pub type Cloned<I> = Pointees<I, Cloning>;
pub type Copied<I> = Pointees<I, Copying>;

struct Cloning;
struct Copying;

trait Reading {
    fn read<T>(item: &T) -> T;
    /// Whether items may be passed over.
    fn is_quiet<T>() -> bool;
}

impl Reading for Cloning {
    fn read<T>(item: &T) -> T {
        Clone::clone(item)
    }

    fn is_quiet<T>() -> bool {
        // A user's `clone` may have effects.
        intrinsics::is_scalar::<T>()
    }
}

impl Reading for Copying {
    fn read<T>(item: &T) -> T {
        *item
    }

    fn is_quiet<T>() -> bool {
        true
    }
}

impl<T, I: Iterator<Item = &T>, W: Reading> Iterator for Pointees<I, W> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some(W::read(self.inner.next()?))
    }

    fn _searches(&self) -> bool {
        self.inner._searches()
    }

    fn fold<A, G: FnMut(A, T) -> A>(self, initial: A, mut combine: G) -> A {
        self.inner
            .fold(initial, |total, item| combine(total, W::read(item)))
    }

    fn _can_jump(&self) -> bool {
        W::is_quiet::<T>() & self.inner._can_jump()
    }

    fn _jump(&mut self, count: usize) -> bool {
        if W::is_quiet::<T>() {
            return self.inner._jump(count);
        }
        (*self)._walk(count)
    }

    fn _is_measured(&self) -> bool {
        W::is_quiet::<T>() & self.inner._is_measured()
    }

    fn _remaining(&self) -> usize {
        self.inner._remaining()
    }

    fn _at(&self, index: usize) -> T {
        W::read(self.inner._at(index))
    }

    fn _truncate(&mut self, len: usize) {
        self.inner._truncate(len);
    }
}

impl<T, I: DoubleEndedIterator + Iterator<Item = &T>, W: Reading> DoubleEndedIterator
    for Pointees<I, W>
{
    fn next_back(&mut self) -> Option<T> {
        Some(W::read(self.inner.next_back()?))
    }

    fn _jump_back(&mut self, count: usize) -> bool {
        if W::is_quiet::<T>() {
            return self.inner._jump_back(count);
        }
        (*self)._walk_back(count)
    }
}

impl<T, I: Counted + Iterator<Item = &T>, W: Reading> Counted for Pointees<I, W> {
    fn has_more(&self) -> bool {
        self.inner.has_more()
    }

    fn advance(&mut self) -> T {
        W::read(self.inner.advance())
    }
}

impl<T, I: Retreating + Iterator<Item = &T>, W: Reading> Retreating for Pointees<I, W> {
    fn retreat(&mut self) -> T {
        W::read(self.inner.retreat())
    }

    fn retreat_by(&mut self, step: usize) -> T {
        W::read(self.inner.retreat_by(step))
    }
}

impl<T, I: ExactSizeIterator + Iterator<Item = &T>, W: Reading> ExactSizeIterator
    for Pointees<I, W>
{
    fn len(&self) -> usize {
        self.inner.len()
    }
}

impl<T, I: Jumping + Iterator<Item = &T>> Jumping for Copied<I> {
    fn advance_by(&mut self, step: usize) -> T {
        *self.inner.advance_by(step)
    }
}

impl<T: Scalar, I: Jumping + Iterator<Item = &T>> Jumping for Cloned<I> {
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

    fn _searches(&self) -> bool {
        self.inner._searches()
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

    fn _at(&self, index: usize) -> (usize, I::Item) {
        (self.count + index, self.inner._at(index))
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

    fn retreat_by(&mut self, step: usize) -> (usize, I::Item) {
        let index = self.count + self.inner.len() - 1;
        (index, self.inner.retreat_by(step))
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
