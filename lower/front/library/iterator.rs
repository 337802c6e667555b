// The iterator traits.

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

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0);
        StepBy {
            inner: self,
            step,
            started: false,
        }
    }

    fn rev(self) -> Rev<Self> {
        Rev { inner: self }
    }

    fn enumerate(self) -> Enumerate<Self> {
        Enumerate {
            inner: self,
            count: 0,
        }
    }
}

pub trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;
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

/// One that can also jump, and be read from the back, with no effect but on itself.
trait Indexed: Counted {
    fn remaining(&self) -> usize;
    /// As `advance`, and then drops up to `step - 1` more.
    fn advance_by(&mut self, step: usize) -> Self::Item;
    /// Only while `has_more`.
    fn retreat(&mut self) -> Self::Item;
}
