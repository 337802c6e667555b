//! From iterators to lists and totals.
#![expect(
    clippy::while_let_on_iterator,
    reason = "a `for` makes one more instance"
)]

use crate::Few;

/// An empty list with room for the items that are sure to come.
macro_rules! room_for {
    ($items:expr) => {
        // Asking takes a function for each adapter, which pays only once they are inlined.
        match cfg!(debug_assertions) {
            true => Vec::new(),
            false => Vec::with_capacity($items.size_hint().0),
        }
    };
}

pub trait Collect: Iterator + Sized {
    fn collect_vec(mut self) -> Vec<Self::Item> {
        let mut items = room_for!(self);
        while let Some(item) = self.next() {
            items.push(item);
        }
        items
    }

    /// As `map(f).collect_vec()`.
    fn map_vec<T>(mut self, mut f: impl FnMut(Self::Item) -> T) -> Vec<T> {
        let mut items = room_for!(self);
        while let Some(item) = self.next() {
            items.push(f(item));
        }
        items
    }

    fn collect_few(mut self) -> Few<Self::Item>
    where
        Self::Item: Copy,
    {
        let mut items = Few::None;
        while let Some(item) = self.next() {
            items.push(item);
        }
        items
    }

    /// As `map(f).collect_few()`.
    fn map_few<T: Copy>(mut self, mut f: impl FnMut(Self::Item) -> T) -> Few<T> {
        let mut items = Few::None;
        while let Some(item) = self.next() {
            items.push(f(item));
        }
        items
    }

    /// What `f` gives for each item, or its first error.
    fn try_map_vec<T, E>(
        mut self,
        mut f: impl FnMut(Self::Item) -> Result<T, E>,
    ) -> Result<Vec<T>, E> {
        let mut items = room_for!(self);
        while let Some(item) = self.next() {
            items.push(f(item)?);
        }
        Ok(items)
    }

    /// All the values, or the first error.
    fn try_collect_vec<T, E>(mut self) -> Result<Vec<T>, E>
    where
        Self: Iterator<Item = Result<T, E>>,
    {
        let mut items = Vec::new();
        while let Some(item) = self.next() {
            items.push(item?);
        }
        Ok(items)
    }

    /// All the values, unless one is missing.
    fn collect_some<T>(mut self) -> Option<Vec<T>>
    where
        Self: Iterator<Item = Option<T>>,
    {
        let mut items = Vec::new();
        while let Some(item) = self.next() {
            items.push(item?);
        }
        Some(items)
    }

    /// As `map(f).sum()`.
    fn sum_of<T: Copy + Default + std::ops::Add<Output = T>>(
        mut self,
        mut f: impl FnMut(Self::Item) -> T,
    ) -> T {
        let mut sum = T::default();
        while let Some(item) = self.next() {
            sum = sum + f(item);
        }
        sum
    }

    /// As `fold`, which makes a function for each adapter.
    fn gather<T>(mut self, mut all: T, mut f: impl FnMut(T, Self::Item) -> T) -> T {
        while let Some(item) = self.next() {
            all = f(all, item);
        }
        all
    }

    /// As `max`.
    fn greatest(mut self) -> Option<Self::Item>
    where
        Self::Item: Ord + Copy,
    {
        let mut most = self.next()?;
        while let Some(item) = self.next() {
            most = most.max(item);
        }
        Some(most)
    }

    /// As `min`.
    fn least(mut self) -> Option<Self::Item>
    where
        Self::Item: Ord + Copy,
    {
        let mut least = self.next()?;
        while let Some(item) = self.next() {
            least = least.min(item);
        }
        Some(least)
    }

    /// As `take_while(holds).count()`.
    fn count_while(mut self, mut holds: impl FnMut(Self::Item) -> bool) -> usize {
        let mut count = 0;
        while let Some(item) = self.next()
            && holds(item)
        {
            count += 1;
        }
        count
    }
}

impl<I: Iterator> Collect for I {}

pub trait Edit<T> {
    fn push_all(&mut self, items: impl IntoIterator<Item = T>);

    /// As `push_all`, for at most one item.
    fn push_some(&mut self, item: Option<T>);

    /// As `retain`.
    fn keep(&mut self, is_wanted: impl FnMut(&T) -> bool);
}

impl<T> Edit<T> for Vec<T> {
    fn push_all(&mut self, items: impl IntoIterator<Item = T>) {
        let mut items = items.into_iter();
        while let Some(item) = items.next() {
            self.push(item);
        }
    }

    fn push_some(&mut self, item: Option<T>) {
        if let Some(item) = item {
            self.push(item);
        }
    }

    fn keep(&mut self, mut is_wanted: impl FnMut(&T) -> bool) {
        let (items, mut kept, mut at) = (self.as_mut_slice(), 0, 0);
        while at < items.len() {
            if is_wanted(&items[at]) {
                if kept != at {
                    items.swap(kept, at);
                }
                kept += 1;
            }
            at += 1;
        }
        self.truncate(kept);
    }
}

#[test]
fn each_agrees_with_the_standard_form() {
    // Every list of up to four digits below three.
    for code in 1..81u32 {
        let list = (0..=code.ilog(3)).map_vec(|at| code / 3u32.pow(at) % 3);
        let items = || list.iter().copied().skip(1);
        let (twice, less) = (|item: u32| 2 * item, |item: u32| item.checked_sub(1));
        let (doubled, tried) = (items().map(twice).collect::<Vec<_>>(), |item| {
            less(item).ok_or(())
        });
        assert_eq!(items().map(twice).collect_vec(), doubled);
        assert_eq!(items().map_vec(twice), doubled);
        assert_eq!(*items().map(twice).collect_few(), *doubled);
        assert_eq!(*items().map_few(twice), *doubled);
        assert_eq!(
            items().map(less).collect_some(),
            items().map(less).collect()
        );
        assert_eq!(items().try_map_vec(tried), items().map(tried).collect());
        assert_eq!(
            items().map(tried).try_collect_vec(),
            items().map(tried).collect()
        );
        assert_eq!(items().sum_of(twice), doubled.iter().sum());
        assert_eq!(items().greatest(), items().max());
        assert_eq!(items().least(), items().min());
        assert_eq!(
            items().count_while(|item| item > 0),
            items().take_while(|&item| item > 0).count()
        );
        let digit = |all: u32, item: u32| 10 * all + item;
        assert_eq!(items().gather(7, digit), items().fold(7, digit));

        let mut some = Vec::new();
        for item in items() {
            some.push_some(less(item));
        }
        assert_eq!(some, items().filter_map(less).collect::<Vec<_>>());
        let mut kept = list.iter().enumerate().collect_vec();
        let mut expected = kept.clone();
        kept.keep(|item| *item.1 != 1);
        expected.retain(|item| *item.1 != 1);
        assert_eq!(kept, expected);
    }
}
