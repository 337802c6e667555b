// Ranges.

pub struct Range<T> {
    pub start: T,
    pub end: T,
}

pub struct RangeInclusive<T> {
    first: T,
    last: T,
    exhausted: bool,
}

pub struct RangeFrom<T> {
    pub start: T,
}

pub struct RangeTo<T> {
    pub end: T,
}

pub struct RangeToInclusive<T> {
    pub end: T,
}

pub struct RangeFull {}

impl<T> Range<T> {
    pub fn contains(&self, item: &T) -> bool {
        self.start <= *item && *item < self.end
    }

    pub fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

impl<T> RangeInclusive<T> {
    pub fn new(first: T, last: T) -> Self {
        Self {
            first,
            last,
            exhausted: false,
        }
    }

    pub fn contains(&self, item: &T) -> bool {
        self.first <= *item
            && if self.exhausted {
                *item < self.last
            } else {
                *item <= self.last
            }
    }
}

/// `step` as a `T`, or the greatest `T` if it is too large.
fn narrow_step<T>(step: usize) -> T {
    if T::BITS < 64 {
        step.min(T::MAX as usize) as T
    } else {
        step as T
    }
}

impl<T: Integer> Iterator for Range<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.counted_next()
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

impl<T: Integer> DoubleEndedIterator for Range<T> {
    fn next_back(&mut self) -> Option<T> {
        if self.has_more() {
            Some(self.retreat())
        } else {
            None
        }
    }
}

impl<T: Integer> Indexed for Range<T> {
    fn remaining(&self) -> usize {
        if self.start < self.end {
            (self.end - self.start).cast_unsigned() as usize
        } else {
            0
        }
    }

    fn advance_by(&mut self, step: usize) -> T {
        let item = self.start;
        // This stops at the greatest value, which no range holds, rather than wrap.
        let biased = (item ^ T::MIN).cast_unsigned();
        self.start = biased.saturating_add(narrow_step(step)) as T ^ T::MIN;
        item
    }

    fn retreat(&mut self) -> T {
        self.end -= 1;
        self.end
    }
}

impl<T: Integer> Iterator for RangeInclusive<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.counted_next()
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

impl<T: Integer> DoubleEndedIterator for RangeInclusive<T> {
    fn next_back(&mut self) -> Option<T> {
        if self.has_more() {
            Some(self.retreat())
        } else {
            None
        }
    }
}

impl<T: Integer> Indexed for RangeInclusive<T> {
    fn remaining(&self) -> usize {
        if self.has_more() {
            ((self.last - self.first).cast_unsigned() as usize).saturating_add(1)
        } else {
            0
        }
    }

    fn advance_by(&mut self, step: usize) -> T {
        let item = self.first;
        let room = (self.last - item).cast_unsigned();
        self.exhausted = if T::BITS > 64 {
            (room as u128) < step as u128
        } else {
            (room as usize) < step
        };
        self.first = intrinsics::select(self.exhausted, self.last, item + step as T);
        item
    }

    fn retreat(&mut self) -> T {
        let item = self.last;
        self.exhausted = item == self.first;
        self.last -= !self.exhausted as T;
        item
    }
}

impl<T: Integer> Iterator for RangeFrom<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.counted_next()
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
