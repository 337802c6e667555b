// Iterators over slices and arrays. Each is a range of positions in a source of items.

trait Source {
    type Item;
    fn at(&self, position: usize) -> Self::Item;
}

pub struct Cursor<S> {
    source: S,
    inner: Range<usize>,
}

fn cursor<S>(source: S, len: usize) -> Cursor<S> {
    Cursor {
        source,
        inner: 0..len,
    }
}

impl<S: Source> Iterator for Cursor<S> {
    type Item = S::Item;

    fn next(&mut self) -> Option<S::Item> {
        self.counted_next()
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
        intrinsics::max_u(self.inner.end, self.inner.start) - self.inner.start
    }

    fn _at(&self, index: usize) -> S::Item {
        self.source.at(self.inner.start + index)
    }

    fn _truncate(&mut self, len: usize) {
        self.inner._truncate(len);
    }
}

impl<S: Source> DoubleEndedIterator for Cursor<S> {
    fn next_back(&mut self) -> Option<S::Item> {
        self.counted_next_back()
    }

    fn _jump_back(&mut self, count: usize) -> bool {
        self.inner._jump_back(count)
    }
}

impl<S: Source> Counted for Cursor<S> {
    fn has_more(&self) -> bool {
        self.inner.has_more()
    }

    fn advance(&mut self) -> S::Item {
        self.source.at(self.inner.advance())
    }
}

impl<S: Source> Retreating for Cursor<S> {
    fn retreat(&mut self) -> S::Item {
        self.source.at(self.inner.retreat())
    }

    fn retreat_by(&mut self, step: usize) -> S::Item {
        self.source.at(self.inner.retreat_by(step))
    }
}

impl<S: Source> Jumping for Cursor<S> {
    fn advance_by(&mut self, step: usize) -> S::Item {
        self.source.at(self.inner.advance_by(step))
    }
}

impl<S: Source> ExactSizeIterator for Cursor<S> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

pub type Iter<T> = Cursor<&[T]>;
pub type IterMut<T> = Cursor<&mut [T]>;

impl<T> Source for &[T] {
    type Item = &T;

    fn at(&self, position: usize) -> &T {
        intrinsics::element(*self, position)
    }
}

impl<T> Source for &mut [T] {
    type Item = &mut T;

    fn at(&self, position: usize) -> &mut T {
        intrinsics::element_mut(*self, position)
    }
}

impl<T, const N: usize> Source for [T; N] {
    type Item = T;

    fn at(&self, position: usize) -> T {
        // The bound lets the optimiser tell the array from the cursor beside it.
        *intrinsics::element(self, position.min(N.wrapping_sub(1)))
    }
}

/// Subslices of `size` elements, `stride` apart. `R` is the kind of reference.
pub struct Pieces<R> {
    slice: R,
    size: usize,
    stride: usize,
    /// The last may be short.
    ragged: bool,
}

impl<R> Source for Pieces<R> {
    type Item = R;

    fn at(&self, position: usize) -> R {
        let start = position * self.stride;
        let len = if self.ragged {
            self.size.min(self.slice.len() - start)
        } else {
            self.size
        };
        intrinsics::same(intrinsics::part(self.slice, start, len))
    }
}

fn chunks<R>(slice: R, size: usize, ragged: bool) -> Cursor<Pieces<R>> {
    assert!(size != 0, "chunk size must be non-zero");
    let partial = ragged && intrinsics::rem_u(slice.len(), size) != 0;
    let count = intrinsics::div_u(slice.len(), size) + partial as usize;
    cursor(
        Pieces {
            slice,
            size,
            stride: size,
            ragged,
        },
        count,
    )
}

impl<R> Cursor<Pieces<R>> {
    pub fn remainder(&self) -> R {
        let Pieces { slice, size, .. } = self.source;
        let len = intrinsics::rem_u(slice.len(), size);
        intrinsics::same(intrinsics::part(slice, slice.len() - len, len))
    }

    pub fn into_remainder(self) -> R {
        self.remainder()
    }
}

impl<T> [T] {
    pub fn iter(&self) -> Iter<T> {
        cursor(self, self.len())
    }

    pub fn iter_mut(&mut self) -> IterMut<T> {
        cursor(self, self.len())
    }

    pub fn chunks(&self, size: usize) -> Cursor<Pieces<&[T]>> {
        chunks(self, size, true)
    }

    pub fn chunks_mut(&mut self, size: usize) -> Cursor<Pieces<&mut [T]>> {
        chunks(self, size, true)
    }

    pub fn chunks_exact(&self, size: usize) -> Cursor<Pieces<&[T]>> {
        chunks(self, size, false)
    }

    pub fn chunks_exact_mut(&mut self, size: usize) -> Cursor<Pieces<&mut [T]>> {
        chunks(self, size, false)
    }

    pub fn windows(&self, size: usize) -> Cursor<Pieces<&[T]>> {
        assert!(size != 0, "window size must be non-zero");
        let windows = Pieces {
            slice: self,
            size,
            stride: 1,
            ragged: false,
        };
        cursor(windows, self.len().saturating_sub(size - 1))
    }
}

impl<T> IntoIterator for &[T] {
    type Item = &T;
    type IntoIter = Iter<T>;

    fn into_iter(self) -> Iter<T> {
        self.iter()
    }
}

impl<T> IntoIterator for &mut [T] {
    type Item = &mut T;
    type IntoIter = IterMut<T>;

    fn into_iter(self) -> IterMut<T> {
        self.iter_mut()
    }
}

impl<T, const N: usize> IntoIterator for &[T; N] {
    type Item = &T;
    type IntoIter = Iter<T>;

    fn into_iter(self) -> Iter<T> {
        self.iter()
    }
}

impl<T, const N: usize> IntoIterator for &mut [T; N] {
    type Item = &mut T;
    type IntoIter = IterMut<T>;

    fn into_iter(self) -> IterMut<T> {
        self.iter_mut()
    }
}

impl<T, const N: usize> IntoIterator for [T; N] {
    type Item = T;
    type IntoIter = Cursor<[T; N]>;

    fn into_iter(self) -> Cursor<[T; N]> {
        cursor(self, N)
    }
}

impl<T> IntoIterator for Option<T> {
    type Item = T;
    type IntoIter = Once<T>;

    fn into_iter(self) -> Once<T> {
        Once { item: self }
    }
}

impl<T> IntoIterator for &Option<T> {
    type Item = &T;
    type IntoIter = Once<&T>;

    fn into_iter(self) -> Once<&T> {
        self.as_ref().into_iter()
    }
}

impl<T> IntoIterator for &mut Option<T> {
    type Item = &mut T;
    type IntoIter = Once<&mut T>;

    fn into_iter(self) -> Once<&mut T> {
        self.as_mut().into_iter()
    }
}
