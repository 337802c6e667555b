// Adapters whose length depends on the items. Their `fold` is a single loop around a test.

pub struct Filter<I, P> {
    inner: I,
    keeps: P,
}

impl<I: Iterator, P> Iterator for Filter<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.inner.find(&mut self.keeps)
    }

    fn any<F: FnMut(I::Item) -> bool>(&mut self, mut holds: F) -> bool {
        let keeps = &mut self.keeps;
        self.inner.any(|item| keeps(&item) && holds(item))
    }

    fn find<W: FnMut(&I::Item) -> bool>(&mut self, mut wanted: W) -> Option<I::Item> {
        let keeps = &mut self.keeps;
        self.inner.find(|item| keeps(item) && wanted(item))
    }

    fn _searches(&self) -> bool {
        true
    }

    fn fold<A, G: FnMut(A, I::Item) -> A>(self, initial: A, mut combine: G) -> A {
        let mut keeps = self.keeps;
        self.inner.fold(initial, |total, item| {
            if keeps(&item) {
                combine(total, item)
            } else {
                total
            }
        })
    }
}

impl<I: DoubleEndedIterator, P> DoubleEndedIterator for Filter<I, P> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.inner.rfind(&mut self.keeps)
    }
}

pub struct FilterMap<I, F> {
    inner: I,
    change: F,
}

impl<B, I: Iterator, F: FnMut(I::Item) -> Option<B>> Iterator for FilterMap<I, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        self.inner.find_map(&mut self.change)
    }

    fn _searches(&self) -> bool {
        true
    }

    fn fold<A, G: FnMut(A, B) -> A>(self, initial: A, mut combine: G) -> A {
        let mut change = self.change;
        self.inner.fold(initial, |total, item| match change(item) {
            Some(item) => combine(total, item),
            None => total,
        })
    }
}

impl<B, I: DoubleEndedIterator, F: FnMut(I::Item) -> Option<B>> DoubleEndedIterator
    for FilterMap<I, F>
{
    fn next_back(&mut self) -> Option<B> {
        Rev {
            inner: &mut self.inner,
        }
        .find_map(&mut self.change)
    }
}

pub struct TakeWhile<I, P> {
    inner: I,
    keeps: P,
    done: bool,
}

impl<I: Iterator, P> Iterator for TakeWhile<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if self.done {
            return None;
        }
        let item = self.inner.next()?;
        if (self.keeps)(&item) {
            return Some(item);
        }
        self.done = true;
        None
    }
}

pub struct SkipWhile<I, P> {
    inner: I,
    skips: P,
    done: bool,
}

impl<I: Iterator, P> Iterator for SkipWhile<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        loop {
            let item = self.inner.next()?;
            if self.done || !(self.skips)(&item) {
                self.done = true;
                return Some(item);
            }
        }
    }
}

pub struct Scan<I, S, F> {
    inner: I,
    state: S,
    step: F,
}

impl<B, I: Iterator, S, F: FnMut(&mut S, I::Item) -> Option<B>> Iterator for Scan<I, S, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        let item = self.inner.next()?;
        (self.step)(&mut self.state, item)
    }
}

pub struct Flatten<I, U> {
    outer: I,
    current: Option<U>,
}

impl<I: Iterator, U: Iterator> Iterator for Flatten<I, U> {
    type Item = U::Item;

    fn next(&mut self) -> Option<U::Item> {
        loop {
            if let Some(current) = &mut self.current
                && let Some(item) = current.next()
            {
                return Some(item);
            }
            self.current = None;
            self.current = Some(self.outer.next()?.into_iter());
        }
    }

    fn _searches(&self) -> bool {
        true
    }

    fn fold<A, G: FnMut(A, U::Item) -> A>(self, initial: A, mut combine: G) -> A {
        let total = match self.current {
            Some(current) => current.fold(initial, &mut combine),
            None => initial,
        };
        self.outer.fold(total, |total, items| {
            items.into_iter().fold(total, &mut combine)
        })
    }
}

pub struct Once<T> {
    item: Option<T>,
}

impl<T> Iterator for Once<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.item.take()
    }
}

impl<T> DoubleEndedIterator for Once<T> {
    fn next_back(&mut self) -> Option<T> {
        self.item.take()
    }
}

impl<T> ExactSizeIterator for Once<T> {
    fn len(&self) -> usize {
        self.item.is_some() as usize
    }
}

pub struct Repeat<T> {
    item: T,
}

impl<T> Iterator for Repeat<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some(self.advance())
    }
}

impl<T> Counted for Repeat<T> {
    fn has_more(&self) -> bool {
        true
    }

    fn advance(&mut self) -> T {
        Clone::clone(&self.item)
    }
}

pub struct FromFn<F> {
    make: F,
}

impl<T, F: FnMut() -> Option<T>> Iterator for FromFn<F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        (self.make)()
    }
}

pub struct Successors<T, F> {
    item: Option<T>,
    follow: F,
}

impl<T, F> Iterator for Successors<T, F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let item = self.item?;
        self.item = (self.follow)(&item);
        Some(item)
    }
}
