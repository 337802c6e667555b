//! A list that needs no allocation for up to three items.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};

/// Reads as a slice.
#[derive(Debug, Default)]
pub enum Few<T> {
    #[default]
    None,
    /// What lies past the length only fills the room.
    Inline(Length, [T; 3]),
    /// Of any length.
    Many(Box<Vec<T>>),
}

/// Patterns take so many items, since slicing by a number is slow in unoptimised builds.
#[derive(Clone, Copy, Debug)]
pub enum Length {
    One = 1,
    Two,
    Three,
}

impl<T: Copy> Few<T> {
    #[inline(always)]
    pub fn one(item: T) -> Self {
        Self::Inline(Length::One, [item, item, item])
    }

    #[inline(always)]
    fn two(a: T, b: T) -> Self {
        Self::Inline(Length::Two, [a, b, b])
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        match self {
            Self::None => *self = Self::one(item),
            Self::Inline(length @ Length::One, [_, next, _]) => {
                (*length, *next) = (Length::Two, item)
            }
            Self::Inline(length @ Length::Two, [.., next]) => {
                (*length, *next) = (Length::Three, item)
            }
            _ => self.push_on_heap(item),
        }
    }

    // These stay apart, so that what calls them is small enough to be inlined.
    #[inline(never)]
    fn push_on_heap(&mut self, item: T) {
        self.as_vec().push(item);
    }

    #[inline(never)]
    fn on_heap(items: &[T]) -> Self {
        items.to_vec().into()
    }

    #[inline]
    pub fn mapping<S: Copy>(items: &[S], mut f: impl FnMut(S) -> T) -> Self {
        match *items {
            [] => Self::None,
            [a] => Self::one(f(a)),
            [a, b] => Self::two(f(a), f(b)),
            [a, b, c] => Self::Inline(Length::Three, [f(a), f(b), f(c)]),
            _ => Self::many(items, &mut f),
        }
    }

    fn many<S: Copy>(items: &[S], f: &mut dyn FnMut(S) -> T) -> Self {
        let mut all = Vec::with_capacity(items.len());
        for &item in items {
            all.push(f(item));
        }
        all.into()
    }

    pub fn push_all(&mut self, items: impl IntoIterator<Item = T>) {
        for item in items {
            self.push(item);
        }
    }

    pub fn retain(&mut self, keep: &mut dyn FnMut(T) -> bool) {
        for &item in &std::mem::take(self) {
            if keep(item) {
                self.push(item);
            }
        }
    }

    /// Moves the items to the heap, for any other change.
    pub fn as_vec(&mut self) -> &mut Vec<T> {
        match self {
            Self::Many(items) => items,
            inline => {
                let mut items = Vec::with_capacity(8);
                items.extend_from_slice(inline);
                *inline = items.into();
                inline.as_vec()
            }
        }
    }
}

impl<T: Copy> Clone for Few<T> {
    #[inline]
    fn clone(&self) -> Self {
        match self {
            Self::None => Self::None,
            Self::Inline(length, items) => Self::Inline(*length, *items),
            Self::Many(items) => Self::on_heap(items),
        }
    }
}

impl<T: Copy> From<&[T]> for Few<T> {
    #[inline]
    fn from(items: &[T]) -> Self {
        match *items {
            [] => Self::None,
            [a] => Self::one(a),
            [a, b] => Self::two(a, b),
            [a, b, c] => Self::Inline(Length::Three, [a, b, c]),
            _ => Self::on_heap(items),
        }
    }
}

impl<T: Copy, const N: usize> From<[T; N]> for Few<T> {
    #[inline]
    fn from(items: [T; N]) -> Self {
        Self::from(items.as_slice())
    }
}

impl<T> From<Vec<T>> for Few<T> {
    fn from(items: Vec<T>) -> Self {
        Self::Many(Box::new(items))
    }
}

impl<T: PartialEq> PartialEq for Few<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Eq> Eq for Few<T> {}

impl<T: Hash> Hash for Few<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl<T: PartialEq, const N: usize> PartialEq<[T; N]> for Few<T> {
    fn eq(&self, other: &[T; N]) -> bool {
        **self == *other
    }
}

impl<T> Deref for Few<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Inline(length, three) => {
                let [two @ .., _] = three;
                let [one @ .., _] = two;
                match length {
                    Length::One => one,
                    Length::Two => two,
                    Length::Three => three,
                }
            }
            Self::None => &[],
            Self::Many(items) => items.as_slice(),
        }
    }
}

impl<T> DerefMut for Few<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Inline(Length::One, [one @ .., _, _]) => one,
            Self::Inline(Length::Two, [two @ .., _]) => two,
            Self::Inline(Length::Three, three) => three,
            Self::None => &mut [],
            Self::Many(items) => items.as_mut_slice(),
        }
    }
}

impl<T> Borrow<[T]> for Few<T> {
    fn borrow(&self) -> &[T] {
        self
    }
}

impl<'a, T> IntoIterator for &'a Few<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

#[test]
fn it_agrees_with_a_vector() {
    let (mut few, mut all) = (Few::None, Vec::new());
    for item in 0..6 {
        assert_eq!((&*few, &few), (&all[..], &Few::from(&all[..])));
        assert_eq!(few, crate::Collect::collect_few(0..item));
        let (mut odd, mut expected) = (few.clone(), all.clone());
        odd.retain(&mut |item| item % 2 == 1);
        expected.retain(|item| item % 2 == 1);
        assert_eq!(*odd, *expected);
        few.push(item);
        all.push(item);
    }
}
