// Ranges of integers as iterators.

/// `start + count`, or the greatest `T` if that is less.
fn step_up<T: Integer>(start: T, count: usize) -> T {
    let count = narrow_count::<T::Unsigned>(count) as T;
    start.min(count ^ T::MAX) + count
}

/// `end - count`, or the least `T` if that is greater.
fn step_down<T: Integer>(end: T, count: usize) -> T {
    let count = narrow_count::<T::Unsigned>(count) as T;
    end.max(count ^ T::MIN) - count
}

/// `count` as an unsigned `T`, or the greatest `T` if it is too large.
fn narrow_count<T>(count: usize) -> T {
    if T::BITS < 64 {
        count.min(T::MAX as usize) as T
    } else {
        count as T
    }
}

/// `end - start`, for an end that is not before the start, or the greatest `usize`.
fn distance<T>(start: T, end: T) -> usize {
    let exact = (end - start).cast_unsigned();
    if T::BITS > 64 {
        (exact as u128).min(usize::MAX as u128) as usize
    } else {
        exact as usize
    }
}

impl<T: Integer> Iterator for Range<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.counted_next()
    }

    fn _can_jump(&self) -> bool {
        true
    }

    fn _jump(&mut self, count: usize) -> bool {
        self.start += count.min((*self)._remaining()) as T;
        true
    }

    fn _is_measured(&self) -> bool {
        T::BITS <= 64
    }

    fn _remaining(&self) -> usize {
        distance(self.start, self.end.max(self.start))
    }

    fn _at(&self, index: usize) -> T {
        self.start + index as T
    }

    fn _truncate(&mut self, len: usize) {
        self.end = self.start + len as T;
    }
}

impl<T: Integer> DoubleEndedIterator for Range<T> {
    fn next_back(&mut self) -> Option<T> {
        self.counted_next_back()
    }

    fn _jump_back(&mut self, count: usize) -> bool {
        self.end -= count.min((*self)._remaining()) as T;
        true
    }
}

impl<T: Integer> ExactSizeIterator for Range<T> {
    fn len(&self) -> usize {
        self._remaining()
    }
}

impl<T: Integer> Counted for Range<T> {
    fn has_more(&self) -> bool {
        self.start < self.end
    }

    fn advance(&mut self) -> T {
        let item = self.start;
        self.start += 1;
        item
    }
}

impl<T: Integer> Retreating for Range<T> {
    fn retreat(&mut self) -> T {
        self.end -= 1;
        self.end
    }

    fn retreat_by(&mut self, step: usize) -> T {
        let item = self.end - 1;
        self.end = step_down(self.end, step);
        item
    }
}

impl<T: Integer> Jumping for Range<T> {
    fn advance_by(&mut self, step: usize) -> T {
        let item = self.start;
        // No range holds the greatest value, so stopping there ends the loop.
        self.start = step_up(item, step);
        item
    }
}

impl<T: Integer> Iterator for RangeInclusive<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.counted_next()
    }

    fn _can_jump(&self) -> bool {
        true
    }

    fn _jump(&mut self, count: usize) -> bool {
        if self.has_more() {
            let room = distance(self.first, self.last);
            self.first += count.min(room) as T;
            self.exhausted = count > room;
        }
        true
    }
}

impl<T: Integer> DoubleEndedIterator for RangeInclusive<T> {
    fn next_back(&mut self) -> Option<T> {
        self.counted_next_back()
    }

    fn _jump_back(&mut self, count: usize) -> bool {
        if self.has_more() {
            let room = distance(self.first, self.last);
            self.last -= count.min(room) as T;
            self.exhausted = count > room;
        }
        true
    }
}

impl<T: Integer> ExactSizeIterator for RangeInclusive<T> {
    fn len(&self) -> usize {
        intrinsics::select(self.has_more(), distance(self.first, self.last) + 1, 0)
    }
}

impl<T: Integer> Counted for RangeInclusive<T> {
    fn has_more(&self) -> bool {
        !self.exhausted & (self.first <= self.last)
    }

    fn advance(&mut self) -> T {
        let item = self.first;
        self.exhausted = item == self.last;
        self.first += !self.exhausted as T;
        item
    }
}

impl<T: Integer> Retreating for RangeInclusive<T> {
    fn retreat(&mut self) -> T {
        let item = self.last;
        self.exhausted = item == self.first;
        self.last -= !self.exhausted as T;
        item
    }

    fn retreat_by(&mut self, step: usize) -> T {
        let item = self.last;
        self.exhausted = item <= step_up(self.first, step - 1);
        self.last = intrinsics::select(self.exhausted, self.first, item - step as T);
        item
    }
}

impl<T: Integer> Jumping for RangeInclusive<T> {
    fn advance_by(&mut self, step: usize) -> T {
        let item = self.first;
        self.exhausted = item >= step_down(self.last, step - 1);
        self.first = intrinsics::select(self.exhausted, self.last, item + step as T);
        item
    }
}

impl<T: Integer> Iterator for RangeFrom<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some(self.advance())
    }

    fn _can_jump(&self) -> bool {
        true
    }

    fn _jump(&mut self, count: usize) -> bool {
        self.start += count as T;
        true
    }
}

impl<T: Integer> Counted for RangeFrom<T> {
    fn has_more(&self) -> bool {
        true
    }

    fn advance(&mut self) -> T {
        let item = self.start;
        self.start += 1;
        item
    }
}

impl<T: Integer> Jumping for RangeFrom<T> {}
