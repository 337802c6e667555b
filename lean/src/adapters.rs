//! Iterator adapters that only go forwards, one `next` at a time, and searches that are plain loops.
#![expect(
    clippy::while_let_on_iterator,
    reason = "a `for` makes one more instance"
)]

pub trait Adapt: Iterator + Sized {
    /// As `zip`, which is quicker in a hot loop over two slices.
    fn beside<B: IntoIterator>(self, other: B) -> Beside<Self, B::IntoIter> {
        Beside(self, other.into_iter())
    }

    /// As `flatten`.
    fn flat(self) -> Flat<Self, Self::Item>
    where
        Self::Item: IntoIterator,
    {
        FlatEach(self, std::convert::identity, None)
    }

    /// As `flat_map`.
    fn flat_each<U: IntoIterator, F>(self, f: F) -> FlatEach<Self, F, U::IntoIter>
    where
        F: FnMut(Self::Item) -> U,
    {
        FlatEach(self, f, None)
    }

    /// As `chain`.
    fn followed_by<B>(self, other: B) -> FollowedBy<Self, B::IntoIter>
    where
        B: IntoIterator<Item = Self::Item>,
    {
        FollowedBy(self, other.into_iter(), false)
    }

    /// As `filter`.
    fn such_that<F: FnMut(&Self::Item) -> bool>(self, holds: F) -> SuchThat<Self, F> {
        SuchThat(self, holds)
    }

    /// As `filter_map`.
    fn map_some<T, F: FnMut(Self::Item) -> Option<T>>(self, f: F) -> MapSome<Self, F> {
        MapSome(self, f)
    }

    /// This and the five searches after it take the iterator by value, so a call chooses them before
    /// `Iterator`'s own, which work through `try_fold`.
    fn find(mut self, mut is_wanted: impl FnMut(&Self::Item) -> bool) -> Option<Self::Item> {
        loop {
            match self.next() {
                Some(item) if !is_wanted(&item) => {}
                found => return found,
            }
        }
    }

    fn find_map<T>(mut self, mut f: impl FnMut(Self::Item) -> Option<T>) -> Option<T> {
        while let Some(item) = self.next() {
            if let found @ Some(_) = f(item) {
                return found;
            }
        }
        None
    }

    fn position(mut self, mut is_wanted: impl FnMut(Self::Item) -> bool) -> Option<usize> {
        let mut at = 0;
        while let Some(item) = self.next() {
            if is_wanted(item) {
                return Some(at);
            }
            at += 1;
        }
        None
    }

    fn try_for_each<E>(mut self, mut f: impl FnMut(Self::Item) -> Result<(), E>) -> Result<(), E> {
        while let Some(item) = self.next() {
            f(item)?;
        }
        Ok(())
    }

    fn any(mut self, mut holds: impl FnMut(Self::Item) -> bool) -> bool {
        while let Some(item) = self.next() {
            if holds(item) {
                return true;
            }
        }
        false
    }

    fn all(mut self, mut holds: impl FnMut(Self::Item) -> bool) -> bool {
        while let Some(item) = self.next() {
            if !holds(item) {
                return false;
            }
        }
        true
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

pub type Flat<I, Part> = FlatEach<I, fn(Part) -> Part, <Part as IntoIterator>::IntoIter>;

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

/// The flag says that the first has ended.
#[derive(Clone)]
pub struct FollowedBy<A, B>(A, B, bool);

impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for FollowedBy<A, B> {
    type Item = A::Item;

    fn next(&mut self) -> Option<A::Item> {
        if !self.2
            && let item @ Some(_) = self.0.next()
        {
            return item;
        }
        self.2 = true;
        self.1.next()
    }
}

#[derive(Clone)]
pub struct SuchThat<I, F>(I, F);

impl<I: Iterator, F: FnMut(&I::Item) -> bool> SuchThat<I, F> {
    /// A call chooses it before `Iterator`'s own, which works through `fold`.
    pub fn count(mut self) -> usize {
        let mut count = 0;
        while let Some(item) = self.0.next() {
            count += self.1(&item) as usize;
        }
        count
    }
}

impl<I: Iterator, F: FnMut(&I::Item) -> bool> Iterator for SuchThat<I, F> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        loop {
            match self.0.next() {
                Some(item) if !self.1(&item) => {}
                found => return found,
            }
        }
    }
}

#[derive(Clone)]
pub struct MapSome<I, F>(I, F);

impl<I: Iterator, T, F: FnMut(I::Item) -> Option<T>> Iterator for MapSome<I, F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        while let Some(item) = self.0.next() {
            if let found @ Some(_) = self.1(item) {
                return found;
            }
        }
        None
    }
}

pub trait Each: Sized {
    /// As `into_iter`, for items that are `Copy`.
    fn each(self) -> Items<Self> {
        Items(self, 0)
    }
}

impl<T: Copy, const N: usize> Each for [T; N] {}

impl<T: Copy> Each for Vec<T> {}

#[derive(Clone)]
pub struct Items<List>(List, usize);

macro_rules! items {
    ($([$($generics:tt)*] $list:ty),*) => {$(
        impl<T: Copy, $($generics)*> Iterator for Items<$list> {
            type Item = T;

            fn next(&mut self) -> Option<T> {
                let items: &[T] = &self.0;
                if self.1 == items.len() {
                    return None;
                }
                self.1 += 1;
                Some(items[self.1 - 1])
            }
        }
    )*};
}

items!([const N: usize] [T; N], [] Vec<T>);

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
            assert!(lengths.each().eq(lengths) && lengths.to_vec().each().eq(lengths));
            assert!(
                parts()
                    .followed_by(parts().rev())
                    .eq(parts().chain(parts().rev()))
            );
            let (is_long, less) = (|len| len > 1, |len: usize| len.checked_sub(1));
            let ours = || lengths.each();
            let theirs = || lengths.into_iter();
            assert!(
                ours()
                    .such_that(|&len| is_long(len))
                    .eq(theirs().filter(|&len| is_long(len)))
            );
            assert_eq!(
                ours().such_that(|&len| is_long(len)).count(),
                theirs().filter(|&len| is_long(len)).count()
            );
            assert!(ours().map_some(less).eq(theirs().filter_map(less)));
            assert_eq!(
                ours().find(|&len| len != 1),
                Iterator::find(&mut theirs(), |&len| len != 1)
            );
            assert_eq!(
                ours().find_map(less),
                Iterator::find_map(&mut theirs(), less)
            );
            assert_eq!(
                ours().position(is_long),
                Iterator::position(&mut theirs(), is_long)
            );
            let refuse = |len| if is_long(len) { Err(len) } else { Ok(()) };
            assert_eq!(
                ours().try_for_each(refuse),
                Iterator::try_for_each(&mut theirs(), refuse)
            );
            assert_eq!(ours().any(is_long), Iterator::any(&mut theirs(), is_long));
            assert_eq!(ours().all(is_long), Iterator::all(&mut theirs(), is_long));
        }
    }
}
