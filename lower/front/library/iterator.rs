// The iterator traits. Members that start with `_` are not `core`'s: they let adapters do their
// work once, before the loop. `&mut I` answers for itself, and has none of these abilities, so a
// `&mut self` method must ask `(*self)`.

pub trait IntoIterator {
    type Item;
    type IntoIter: Iterator<Item = Self::Item>;
    fn into_iter(self) -> Self::IntoIter;
}

impl<I: Iterator> IntoIterator for I {
    type Item = I::Item;
    type IntoIter = I;

    fn into_iter(self) -> I {
        self
    }
}

pub trait Iterator {
    type Item;
    fn next(&mut self) -> Option<Self::Item>;

    /// Whether `_jump` takes constant time and has no effect but on the iterator itself.
    fn _can_jump(&self) -> bool {
        false
    }

    /// Drops up to `count` items. After false, `next` must not be called.
    fn _jump(&mut self, count: usize) -> bool {
        (*self)._walk(count)
    }

    /// The same, by making each item.
    fn _walk(&mut self, count: usize) -> bool {
        for _ in 0..count {
            if self.next().is_none() {
                return false;
            }
        }
        true
    }

    /// Whether `_remaining`, `_at` and `_truncate` work, with no effect but on the iterator itself.
    fn _is_measured(&self) -> bool {
        false
    }

    fn _remaining(&self) -> usize {
        0
    }

    /// One of the remaining items, left in place.
    fn _at(&self, index: usize) -> Self::Item {
        intrinsics::uninit()
    }

    /// Keeps only the first `len` items, of at least as many.
    fn _truncate(&mut self, len: usize) {}

    /// Prepares to give items from the back.
    fn _find_last(&mut self) {}

    /// Whether `next` is a loop, after which it is not known where the rest starts.
    fn _searches(&self) -> bool {
        false
    }

    /// Only for users' own iterators, whose `len` comes from it.
    fn size_hint(&self) -> (usize, Option<usize>) {
        intrinsics::refuse("a kernel cannot ask for `size_hint`: use `len`");
        (0, None)
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        if self._jump(n) { self.next() } else { None }
    }

    fn by_ref(&mut self) -> &mut Self {
        self
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0);
        StepBy {
            inner: self,
            step,
            started: false,
            is_trimmed: false,
        }
    }

    fn rev(mut self) -> Rev<Self> {
        self._find_last();
        Rev { inner: self }
    }

    fn enumerate(self) -> Enumerate<Self> {
        Enumerate {
            inner: self,
            count: 0,
        }
    }

    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        let second = other.into_iter();
        let both = 0..self._remaining().min(second._remaining());
        Zip {
            first: self,
            second,
            both,
        }
    }

    fn take(mut self, n: usize) -> Take<Self> {
        if self._is_measured() {
            let len = self._remaining().min(n);
            self._truncate(len);
        }
        Cut {
            inner: self,
            count: n,
        }
    }

    fn skip(mut self, n: usize) -> Skip<Self> {
        if self._can_jump() {
            self._jump(n);
            return Cut {
                inner: self,
                count: 0,
            };
        }
        Cut {
            inner: self,
            count: n,
        }
    }

    fn map<B, F: FnMut(Self::Item) -> B>(self, change: F) -> Map<Self, F> {
        Map {
            inner: self,
            change,
        }
    }

    fn copied<T>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &T>,
    {
        Pointees {
            inner: self,
            way: Copying,
        }
    }

    fn cloned<T>(self) -> Cloned<Self>
    where
        Self: Iterator<Item = &T>,
    {
        Pointees {
            inner: self,
            way: Cloning,
        }
    }

    fn filter<P: FnMut(&Self::Item) -> bool>(self, keeps: P) -> Filter<Self, P> {
        Filter { inner: self, keeps }
    }

    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, change: F) -> FilterMap<Self, F> {
        FilterMap {
            inner: self,
            change,
        }
    }

    fn take_while<P: FnMut(&Self::Item) -> bool>(self, keeps: P) -> TakeWhile<Self, P> {
        TakeWhile {
            inner: self,
            keeps,
            done: false,
        }
    }

    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, skips: P) -> SkipWhile<Self, P> {
        SkipWhile {
            inner: self,
            skips,
            done: false,
        }
    }

    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(
        self,
        state: S,
        step: F,
    ) -> Scan<Self, S, F> {
        Scan {
            inner: self,
            state,
            step,
        }
    }

    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        Chain {
            first: self,
            second: other.into_iter(),
            first_done: false,
            second_done: false,
        }
    }

    fn flatten<U: IntoIterator>(self) -> Flatten<Self, U::IntoIter>
    where
        Self: Iterator<Item = U>,
    {
        Flatten {
            outer: self,
            current: None,
        }
    }

    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(
        self,
        expand: F,
    ) -> Flatten<Map<Self, F>, U::IntoIter> {
        Flatten {
            outer: self.map(expand),
            current: None,
        }
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, initial: B, mut combine: F) -> B {
        let mut total = initial;
        for item in self {
            total = combine(total, item);
        }
        total
    }

    fn for_each<F: FnMut(Self::Item)>(self, mut visit: F) {
        self.fold((), |_, item| visit(item))
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(
        mut self,
        mut combine: F,
    ) -> Option<Self::Item> {
        if self._searches() {
            return self.fold(None, |total, item| match total {
                Some(total) => Some(combine(total, item)),
                None => Some(item),
            });
        }
        let first = self.next()?;
        Some(self.fold(first, combine))
    }

    fn sum<S: Sum<Self::Item>>(self) -> S {
        Sum::sum(self)
    }

    fn product<P: Product<Self::Item>>(self) -> P {
        Product::product(self)
    }

    fn count(self) -> usize {
        if self._is_measured() {
            return self._remaining();
        }
        self.fold(0, |count: usize, _| count + 1)
    }

    fn last(self) -> Option<Self::Item> {
        self.reduce(|_, item| item)
    }

    fn min(self) -> Option<Self::Item> {
        self.min_by(|a, b| Ord::cmp(a, b))
    }

    fn max(self) -> Option<Self::Item> {
        self.max_by(|a, b| Ord::cmp(a, b))
    }

    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut compare: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| intrinsics::select(compare(&a, &b).is_gt(), b, a))
    }

    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut compare: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| intrinsics::select(compare(&a, &b).is_gt(), a, b))
    }

    fn min_by_key<B, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item> {
        let keyed = self.map(|item| (key(&item), item));
        Some(keyed.min_by(|a, b| Ord::cmp(&a.0, &b.0))?.1)
    }

    fn max_by_key<B, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item> {
        let keyed = self.map(|item| (key(&item), item));
        Some(keyed.max_by(|a, b| Ord::cmp(&a.0, &b.0))?.1)
    }

    fn any<F: FnMut(Self::Item) -> bool>(&mut self, mut holds: F) -> bool {
        if (*self)._is_measured() {
            let len = (*self)._remaining();
            for index in 0..len {
                if holds((*self)._at(index)) {
                    self._jump(index + 1);
                    return true;
                }
            }
            self._jump(len);
            return false;
        }
        for item in rest(self) {
            if holds(item) {
                return true;
            }
        }
        false
    }

    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut holds: F) -> bool {
        !self.any(|item| !holds(item))
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut change: F) -> Option<B> {
        for item in rest(self) {
            if let Some(found) = change(item) {
                return Some(found);
            }
        }
        None
    }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut wanted: P) -> Option<Self::Item> {
        for item in rest(self) {
            if wanted(&item) {
                return Some(item);
            }
        }
        None
    }

    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut wanted: P) -> Option<usize> {
        for (index, item) in rest(self).enumerate() {
            if wanted(item) {
                return Some(index);
            }
        }
        None
    }

    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, wanted: P) -> Option<usize> {
        let len = ExactSizeIterator::len(self);
        Some(len - 1 - Rev { inner: self }.position(wanted)?)
    }
}

pub trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;

    /// As `_jump`, from the back.
    fn _jump_back(&mut self, count: usize) -> bool {
        (*self)._walk_back(count)
    }

    fn _walk_back(&mut self, count: usize) -> bool {
        for _ in 0..count {
            if self.next_back().is_none() {
                return false;
            }
        }
        true
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        if self._jump_back(n) {
            self.next_back()
        } else {
            None
        }
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, initial: B, combine: F) -> B {
        self.rev().fold(initial, combine)
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, wanted: P) -> Option<Self::Item> {
        Rev { inner: self }.find(wanted)
    }
}

pub trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize {
        self.size_hint().0
    }
}

/// An iterator that knows whether it has another item. A `for` loop prefers this to `next`, and so
/// has the shape of one written by hand.
trait Counted: Iterator {
    fn has_more(&self) -> bool;
    /// Only while `has_more`.
    fn advance(&mut self) -> Self::Item;

    fn counted_next(&mut self) -> Option<Self::Item> {
        if self.has_more() {
            Some(self.advance())
        } else {
            None
        }
    }
}

/// The same, from the back.
trait Retreating: Counted {
    /// Only while `has_more`.
    fn retreat(&mut self) -> Self::Item;

    /// As `retreat`, and then drops up to `step - 1` more. Only if it can jump.
    fn retreat_by(&mut self, step: usize) -> Self::Item {
        let item = self.retreat();
        self._jump_back(step - 1);
        item
    }

    fn counted_next_back(&mut self) -> Option<Self::Item> {
        if self.has_more() {
            Some(self.retreat())
        } else {
            None
        }
    }
}

/// One of which `_can_jump` is always true.
trait Jumping: Counted {
    /// As `advance`, and then drops up to `step - 1` more.
    fn advance_by(&mut self, step: usize) -> Self::Item {
        let item = self.advance();
        self._jump(step - 1);
        item
    }
}

/// A measured iterator whose `_at` is as cheap as `advance`. A `for` loop over one is a loop over
/// `0..len`, with one counter however many slices it reads.
trait Listed: Counted {}

impl<S: Source> Listed for Cursor<S> {}

impl<I: Listed> Listed for Copied<I> {}

impl<I: Listed> Listed for Enumerate<I> {}

impl<I: Listed> Listed for Take<I> {}

impl<A: Listed, B: Listed> Listed for Zip<A, B> {}

impl<I: Iterator> Iterator for &mut I {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        (**self).next()
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<I::Item> {
        (**self).next_back()
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for &mut I {
    fn len(&self) -> usize {
        ExactSizeIterator::len(&**self)
    }
}

/// A borrowed iterator that stays `Counted`. A plain `&mut` must not: its owner can see that `zip`
/// takes one item too many from it.
struct Rest<I> {
    inner: &mut I,
}

fn rest<I>(inner: &mut I) -> Rest<I> {
    Rest { inner }
}

impl<I: Iterator> Iterator for Rest<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.inner.next()
    }
}

impl<I: Counted> Counted for Rest<I> {
    fn has_more(&self) -> bool {
        self.inner.has_more()
    }

    fn advance(&mut self) -> I::Item {
        self.inner.advance()
    }
}
