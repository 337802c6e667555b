// Iterators that are several loops. A `for` over one is written out as those loops, since `next`
// would ask in each round which of them it is in.

trait Nested: Iterator {
    /// Gives each item to `intrinsics::loop_body`. That may not return, so by then the iterator must
    /// be as `next` leaves it.
    fn _run(&mut self);
}

impl<I: Nested> Nested for Rest<I> {
    fn _run(&mut self) {
        self.inner._run();
    }
}

impl<A: Iterator, B: Iterator> Nested for Chain<A, B> {
    fn _run(&mut self) {
        if !self.first_done {
            for item in rest(&mut self.first) {
                intrinsics::loop_body(item);
            }
            self.first_done = true;
        }
        if !self.second_done {
            for item in rest(&mut self.second) {
                intrinsics::loop_body(item);
            }
        }
    }
}

impl<I: Iterator, U: Iterator> Nested for Flatten<I, U> {
    fn _run(&mut self) {
        if let Some(current) = &mut self.current {
            for item in rest(current) {
                intrinsics::loop_body(item);
            }
        }
        for items in rest(&mut self.outer) {
            for item in rest(self.current.insert(items.into_iter())) {
                intrinsics::loop_body(item);
            }
        }
        self.current = None;
    }
}

impl<B, I: Nested, F: FnMut(I::Item) -> B> Nested for Map<I, F> {
    fn _run(&mut self) {
        for item in rest(&mut self.inner) {
            intrinsics::loop_body((self.change)(item));
        }
    }
}

impl<T, I: Nested + Iterator<Item = &T>, W: Reading> Nested for Pointees<I, W> {
    fn _run(&mut self) {
        for item in rest(&mut self.inner) {
            intrinsics::loop_body(W::read(item));
        }
    }
}

impl<I: Nested> Nested for Enumerate<I> {
    fn _run(&mut self) {
        for item in rest(&mut self.inner) {
            self.count += 1;
            intrinsics::loop_body((self.count - 1, item));
        }
    }
}

impl<I: Nested, P> Nested for Filter<I, P> {
    fn _run(&mut self) {
        for item in rest(&mut self.inner) {
            if (self.keeps)(&item) {
                intrinsics::loop_body(item);
            }
        }
    }
}

impl<B, I: Nested, F: FnMut(I::Item) -> Option<B>> Nested for FilterMap<I, F> {
    fn _run(&mut self) {
        for item in rest(&mut self.inner) {
            if let Some(item) = (self.change)(item) {
                intrinsics::loop_body(item);
            }
        }
    }
}

impl<A: Nested, B: Iterator> Nested for Zip<A, B> {
    fn _run(&mut self) {
        for first in rest(&mut self.first) {
            let Some(second) = self.second.next() else {
                return;
            };
            intrinsics::loop_body((first, second));
        }
    }
}

impl<I: Nested, const FIRST: bool> Nested for Cut<I, FIRST> {
    fn _run(&mut self) {
        if FIRST && self.count == 0 {
            return;
        }
        for item in rest(&mut self.inner) {
            let is_counted = self.count != 0;
            self.count -= is_counted as usize;
            if is_counted == FIRST {
                intrinsics::loop_body(item);
            }
            if FIRST && self.count == 0 {
                return;
            }
        }
    }
}
