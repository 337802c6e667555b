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

    pub fn start(&self) -> &T {
        &self.first
    }

    pub fn end(&self) -> &T {
        &self.last
    }

    pub fn is_empty(&self) -> bool {
        self.exhausted || !(self.first <= self.last)
    }
}

impl<T> RangeFrom<T> {
    pub fn contains(&self, item: &T) -> bool {
        self.start <= *item
    }
}

impl<T> RangeTo<T> {
    pub fn contains(&self, item: &T) -> bool {
        *item < self.end
    }
}

impl<T> RangeToInclusive<T> {
    pub fn contains(&self, item: &T) -> bool {
        *item <= self.end
    }
}

impl<T: PartialEq> PartialEq for Range<T> {
    fn eq(&self, other: &Self) -> bool {
        self.start == other.start && self.end == other.end
    }
}
