//! Forms of `collect`, `fold`, `retain`, `from_fn`, `sort`, `HashMap` and the iterator adapters
//! that are quick to build. Internal to isowave: nothing here is a stable interface.
//!
//! Users build the compiler, the emulators and the runtime unoptimised, and wait about as long for each instance
//! of a generic function, however small. Each use of one of those makes 7 to 50 instances. These
//! make a few. For the same reason, prefer `for` to `for_each`, and borrow a list that a loop only
//! reads. `Few` is a list that is mostly too short to be worth an allocation, and `Scopes` a stack
//! of names.
#![doc(hidden)]

mod adapters;
mod chains;
mod collect;
mod few;
mod map;
mod scopes;
pub mod shared;

pub use adapters::{Adapt, Each};
pub use collect::{Collect, Edit};
pub use few::Few;
pub use map::{Map, Set};
pub use scopes::Scopes;

use std::cmp::Ordering;

pub trait MapEach<T, const N: usize> {
    fn map_each<U>(self, f: impl FnMut(T) -> U) -> [U; N];
}

macro_rules! map_each {
    ($($len:literal: $($item:ident)*;)*) => {$(
        impl<T> MapEach<T, $len> for [T; $len] {
            fn map_each<U>(self, mut f: impl FnMut(T) -> U) -> [U; $len] {
                let [$($item),*] = self;
                [$(f($item)),*]
            }
        }
    )*};
}

map_each! { 2: a b; 3: a b c; 4: a b c d; 6: a b c d e g; }

/// As `std::array::from_fn`.
pub fn array_of<T: Copy + Default, const N: usize>(mut f: impl FnMut(usize) -> T) -> [T; N] {
    let (mut items, mut at) = ([T::default(); N], 0);
    while at < N {
        items[at] = f(at);
        at += 1;
    }
    items
}

/// Stable sorts.
pub trait Arrange<T> {
    fn arrange(&mut self)
    where
        T: Ord;

    fn arrange_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K);
}

impl<T> Arrange<T> for [T] {
    fn arrange(&mut self)
    where
        T: Ord,
    {
        for (a, b) in sorting_swaps(self.len(), &|a, b| self[a].cmp(&self[b])) {
            self.swap(a, b);
        }
    }

    fn arrange_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        for (a, b) in sorting_swaps(self.len(), &|a, b| key(&self[a]).cmp(&key(&self[b]))) {
            self.swap(a, b);
        }
    }
}

/// Sorts positions by the ranks before them, stably and in linear time.
pub fn arrange_by_rank(items: &mut Vec<(u64, usize)>) {
    let (first, mut differing) = (items.first().map_or(0, |item| item.0), 0);
    for item in &*items {
        differing |= item.0 ^ first;
    }
    let (mut spare, mut shift) = (items.clone(), differing.trailing_zeros());
    while shift < 64 {
        let mut starts = [0; 65];
        for item in &*items {
            starts[(item.0 >> shift) as usize % 64 + 1] += 1;
        }
        for digit in 1..64 {
            starts[digit] += starts[digit - 1];
        }
        for &item in &*items {
            let start = &mut starts[(item.0 >> shift) as usize % 64];
            (*spare)[*start] = item;
            *start += 1;
        }
        std::mem::swap(items, &mut spare);
        shift += 6 + differing.unbounded_shr(shift + 6).trailing_zeros();
    }
}

/// The positions of `len` items in their order, given how those at two positions compare.
fn sorted_positions(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions = (0..len).collect_vec();
    positions.sort_by(|&a, &b| compare(a, b));
    positions
}

/// The swaps that put the items in that order.
fn sorting_swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    if (1..len).all(|at| compare(at - 1, at).is_le()) {
        return Vec::new();
    }
    let mut sources = sorted_positions(len, compare);
    let mut swaps = Vec::new();
    for start in 0..len {
        let mut at = start;
        loop {
            let source = std::mem::replace(&mut sources[at], at);
            if source == start || source == at {
                break;
            }
            swaps.push((at, source));
            at = source;
        }
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arranging_by_rank_agrees_with_the_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in 0..200 {
            let varying = random.u64(..) & random.u64(..) >> (len % 64) << random.u32(..64);
            let items = (0..len).rev().map(|at| (random.u64(..) | !varying, at));
            let mut items = items.collect_vec();
            let mut expected = items.clone();
            expected.sort_by_key(|&(rank, _)| rank);
            arrange_by_rank(&mut items);
            assert_eq!(items, expected);
        }
    }

    #[test]
    fn arranging_agrees_with_the_stable_sort() {
        // Every list of five keys below four, each tagged with its position.
        for code in 0..1 << 10 {
            let list = (0..5).map(|at| (code >> (2 * at) & 3, at)).collect_vec();
            let [mut expected, mut by_key, mut whole] = [&list; 3].map_each(Vec::clone);
            expected.sort_by_key(|&(key, _)| key);
            by_key.arrange_by_key(|&(key, _)| key);
            whole.arrange();
            assert_eq!((&by_key, &whole), (&expected, &expected));
        }
    }
}
