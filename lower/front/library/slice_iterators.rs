// Iterators over the elements of slices and arrays. Each is a range of positions.

pub struct Iter<T> {
    slice: &[T],
    at: Range<usize>,
}

impl<T> Iterator for Iter<T> {
    type Item = &T;

    fn next(&mut self) -> Option<&T> {
        self.counted_next()
    }
}

impl<T> Counted for Iter<T> {
    fn has_more(&self) -> bool {
        self.at.has_more()
    }

    fn advance(&mut self) -> &T {
        intrinsics::element(self.slice, self.at.advance())
    }
}

impl<T> DoubleEndedIterator for Iter<T> {
    fn next_back(&mut self) -> Option<&T> {
        if self.has_more() {
            Some(self.retreat())
        } else {
            None
        }
    }
}

impl<T> Indexed for Iter<T> {
    fn remaining(&self) -> usize {
        self.at.remaining()
    }

    fn advance_by(&mut self, step: usize) -> &T {
        intrinsics::element(self.slice, self.at.advance_by(step))
    }

    fn retreat(&mut self) -> &T {
        intrinsics::element(self.slice, self.at.retreat())
    }
}

pub struct IterMut<T> {
    slice: &mut [T],
    at: Range<usize>,
}

impl<T> Iterator for IterMut<T> {
    type Item = &mut T;

    fn next(&mut self) -> Option<&mut T> {
        self.counted_next()
    }
}

impl<T> Counted for IterMut<T> {
    fn has_more(&self) -> bool {
        self.at.has_more()
    }

    fn advance(&mut self) -> &mut T {
        intrinsics::element_mut(self.slice, self.at.advance())
    }
}

impl<T> DoubleEndedIterator for IterMut<T> {
    fn next_back(&mut self) -> Option<&mut T> {
        if self.has_more() {
            Some(self.retreat())
        } else {
            None
        }
    }
}

impl<T> Indexed for IterMut<T> {
    fn remaining(&self) -> usize {
        self.at.remaining()
    }

    fn advance_by(&mut self, step: usize) -> &mut T {
        intrinsics::element_mut(self.slice, self.at.advance_by(step))
    }

    fn retreat(&mut self) -> &mut T {
        intrinsics::element_mut(self.slice, self.at.retreat())
    }
}

pub struct ArrayIter<T, const N: usize> {
    slice: [T; N],
    at: Range<usize>,
}

impl<T, const N: usize> Iterator for ArrayIter<T, N> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.counted_next()
    }
}

impl<T, const N: usize> Counted for ArrayIter<T, N> {
    fn has_more(&self) -> bool {
        self.at.has_more()
    }

    fn advance(&mut self) -> T {
        *intrinsics::element(&self.slice, self.at.advance())
    }
}

impl<T, const N: usize> DoubleEndedIterator for ArrayIter<T, N> {
    fn next_back(&mut self) -> Option<T> {
        if self.has_more() {
            Some(self.retreat())
        } else {
            None
        }
    }
}

impl<T, const N: usize> Indexed for ArrayIter<T, N> {
    fn remaining(&self) -> usize {
        self.at.remaining()
    }

    fn advance_by(&mut self, step: usize) -> T {
        *intrinsics::element(&self.slice, self.at.advance_by(step))
    }

    fn retreat(&mut self) -> T {
        *intrinsics::element(&self.slice, self.at.retreat())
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
    type IntoIter = ArrayIter<T, N>;

    fn into_iter(self) -> ArrayIter<T, N> {
        ArrayIter {
            slice: self,
            at: 0..N,
        }
    }
}
