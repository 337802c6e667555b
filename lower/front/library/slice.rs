// Slices and arrays.

impl<T> [T] {
    #[intrinsic = "len"]
    pub fn len(&self) -> usize {}

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get<I: SliceIndex<T> + Position>(&self, index: I) -> Option<&I::Output> {
        if index.fits(self.len()) {
            Some(index.pick(self))
        } else {
            None
        }
    }

    pub fn get_mut<I: SliceIndex<T> + Position>(&mut self, index: I) -> Option<&mut I::Output> {
        if index.fits(self.len()) {
            Some(index.pick(self))
        } else {
            None
        }
    }

    pub fn get_unchecked<I: SliceIndex<T> + Position>(&self, index: I) -> &I::Output {
        index.pick(self)
    }

    pub fn get_unchecked_mut<I: SliceIndex<T> + Position>(&mut self, index: I) -> &mut I::Output {
        index.pick(self)
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        let (first, second) = (self[a], self[b]);
        self[a] = second;
        self[b] = first;
    }
}

impl<T, I: SliceIndex<T> + Position> Index<I> for [T] {
    type Output = I::Output;

    fn index(&self, index: I) -> &I::Output {
        if intrinsics::checked() {
            index.check(self.len());
        }
        index.pick(self)
    }
}

impl<T, I: SliceIndex<T> + Position> IndexMut<I> for [T] {
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        if intrinsics::checked() {
            index.check(self.len());
        }
        index.pick(self)
    }
}

/// What can be inside a slice's brackets.
trait Position {
    fn fits(&self, len: usize) -> bool;
    /// Panics unless it fits.
    fn check(&self, len: usize);
}

trait SliceIndex<T> {
    type Output;
    fn pick(&self, slice: &[T]) -> &mut Self::Output;
}

impl Position for usize {
    fn fits(&self, len: usize) -> bool {
        *self < len
    }

    fn check(&self, len: usize) {
        let index = *self;
        assert!(
            index < len,
            "index out of bounds: the len is {len} but the index is {index}"
        );
    }
}

impl<T> SliceIndex<T> for usize {
    type Output = T;

    fn pick(&self, slice: &[T]) -> &mut T {
        intrinsics::element_mut(slice, *self)
    }
}

/// A range of positions.
trait Span {
    /// Its start, its end, and 1 if the end is included.
    fn ends(&self, len: usize) -> (usize, usize, usize);
}

impl<S: Span> Position for S {
    fn fits(&self, len: usize) -> bool {
        let (start, end, closed) = self.ends(len);
        (start <= end + closed) & if closed == 1 { end < len } else { end <= len }
    }

    fn check(&self, len: usize) {
        let (start, end, closed) = self.ends(len);
        assert!(
            start <= len,
            "range start index {start} out of range for slice of length {len}"
        );
        let inside = if closed == 1 { end < len } else { end <= len };
        assert!(
            inside,
            "range end index {end} out of range for slice of length {len}"
        );
        let end = end + closed;
        assert!(
            start <= end,
            "slice index starts at {start} but ends at {end}"
        );
    }
}

impl<T, S: Span> SliceIndex<T> for S {
    type Output = [T];

    fn pick(&self, slice: &[T]) -> &mut [T] {
        let (start, end, closed) = self.ends(slice.len());
        // A check has told the optimiser that the ends are in order.
        let len = match intrinsics::checked() {
            true => end + closed - start,
            false => intrinsics::extent(end + closed, start),
        };
        intrinsics::part_mut(slice, start, len)
    }
}

impl Span for Range<usize> {
    fn ends(&self, len: usize) -> (usize, usize, usize) {
        (self.start, self.end, 0)
    }
}

impl Span for RangeInclusive<usize> {
    fn ends(&self, len: usize) -> (usize, usize, usize) {
        (self.first + self.exhausted as usize, self.last, 1)
    }
}

impl Span for RangeFrom<usize> {
    fn ends(&self, len: usize) -> (usize, usize, usize) {
        (self.start, len, 0)
    }
}

impl Span for RangeTo<usize> {
    fn ends(&self, len: usize) -> (usize, usize, usize) {
        (0, self.end, 0)
    }
}

impl Span for RangeToInclusive<usize> {
    fn ends(&self, len: usize) -> (usize, usize, usize) {
        (0, self.end, 1)
    }
}

impl Span for RangeFull {
    fn ends(&self, len: usize) -> (usize, usize, usize) {
        (0, len, 0)
    }
}

impl<T: PartialEq<U>, U> PartialEq<[U]> for [T] {
    fn eq(&self, other: &[U]) -> bool {
        same_elements(self, other)
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<[U; N]> for [T; N] {
    fn eq(&self, other: &[U; N]) -> bool {
        same_elements(self, other)
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<[U; N]> for [T] {
    fn eq(&self, other: &[U; N]) -> bool {
        same_elements(self, other)
    }
}

impl<T: PartialEq<U>, U, const N: usize> PartialEq<[U]> for [T; N] {
    fn eq(&self, other: &[U]) -> bool {
        same_elements(self, other)
    }
}

fn same_elements<T, U>(a: &[T], b: &[U]) -> bool {
    let differs = |at: usize| *intrinsics::element(a, at) != *intrinsics::element(b, at);
    a.len() == b.len() && !any_position::<T, U, _>(a.len(), differs)
}

/// Whether a comparison of a `T` with a `U` holds at some position. Numbers are compared in groups, so
/// that their loads need not wait for each other.
fn any_position<T, U, F: Fn(usize) -> bool>(len: usize, holds: F) -> bool {
    if !(intrinsics::is_scalar::<T>() && intrinsics::is_scalar::<U>()) {
        for at in 0..len {
            if holds(at) {
                return true;
            }
        }
        return false;
    }
    let size = if intrinsics::bytes::<T>() == 1 { 8 } else { 4 };
    for group in 0..len / size {
        let mut found = false;
        #[unroll]
        for at in 0..size {
            found |= holds(group * size + at);
        }
        if found {
            return true;
        }
    }
    let mut found = false;
    for at in 0..len % size {
        found |= holds(len / size * size + at);
    }
    found
}
