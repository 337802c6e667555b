//! Iterator adapters that only go forwards, one `next` at a time.

pub trait Adapt: Iterator + Sized {
    /// As `zip`, which is quicker in a hot loop over two slices.
    fn beside<B: IntoIterator>(self, other: B) -> Beside<Self, B::IntoIter> {
        Beside(self, other.into_iter())
    }

    /// As `flatten`.
    fn flat(self) -> Flat<Self, <Self::Item as IntoIterator>::IntoIter>
    where
        Self::Item: IntoIterator,
    {
        Flat(self, None)
    }

    /// As `flat_map`.
    fn flat_each<U: IntoIterator, F>(self, f: F) -> FlatEach<Self, F, U::IntoIter>
    where
        F: FnMut(Self::Item) -> U,
    {
        FlatEach(self, f, None)
    }
}

impl<I: Iterator> Adapt for I {}

#[derive(Clone)]
pub struct Beside<A, B>(A, B);

impl<A: Iterator, B: Iterator> Iterator for Beside<A, B> {
    type Item = (A::Item, B::Item);

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(a) = self.0.next()
            && let Some(b) = self.1.next()
        {
            return Some((a, b));
        }
        None
    }
}

#[derive(Clone)]
pub struct Flat<I, J>(I, Option<J>);

impl<I: Iterator<Item: IntoIterator<IntoIter = J>>, J: Iterator> Iterator for Flat<I, J> {
    type Item = J::Item;

    fn next(&mut self) -> Option<J::Item> {
        loop {
            if let Some(part) = &mut self.1
                && let item @ Some(_) = part.next()
            {
                return item;
            }
            match self.0.next() {
                Some(part) => self.1 = Some(part.into_iter()),
                None => return None,
            }
        }
    }
}

#[derive(Clone)]
pub struct FlatEach<I, F, J>(I, F, Option<J>);

impl<I, F, U> Iterator for FlatEach<I, F, U::IntoIter>
where
    I: Iterator,
    F: FnMut(I::Item) -> U,
    U: IntoIterator,
{
    type Item = U::Item;

    fn next(&mut self) -> Option<U::Item> {
        loop {
            if let Some(part) = &mut self.2
                && let item @ Some(_) = part.next()
            {
                return item;
            }
            match self.0.next() {
                Some(item) => self.2 = Some(self.1(item).into_iter()),
                None => return None,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_adapters_agree_with_the_standard_ones() {
        // Every list of four lengths below three.
        for code in 0..81 {
            let lengths = [1, 3, 9, 27].map(|place| code / place % 3);
            let parts = || lengths.iter().map(|&len| len..2 * len);
            assert!(parts().flat().eq(parts().flatten()));
            assert!(
                parts()
                    .flat_each(Iterator::rev)
                    .eq(parts().flat_map(Iterator::rev))
            );
            assert!(parts().beside(0..code % 6).eq(parts().zip(0..code % 6)));
        }
    }
}
