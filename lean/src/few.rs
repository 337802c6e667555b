//! A list that needs no allocation for up to three items.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};

use crate::Collect;

/// Reads as a slice. Each length is a variant, since slicing is slow in unoptimised builds.
#[derive(Clone, Debug, Default)]
pub enum Few<T> {
    #[default]
    None,
    One([T; 1]),
    Two([T; 2]),
    Three([T; 3]),
    /// Of any length. The box keeps the list no larger than three items, where they have a niche.
    Many(Box<Vec<T>>),
}

impl<T: Copy> Few<T> {
    #[inline]
    pub fn mapping<S: Copy>(items: &[S], mut f: impl FnMut(S) -> T) -> Self {
        match *items {
            [] => Self::None,
            [a] => Self::One([f(a)]),
            [a, b] => Self::Two([f(a), f(b)]),
            [a, b, c] => Self::Three([f(a), f(b), f(c)]),
            _ => items.iter().map(|&item| f(item)).collect_vec().into(),
        }
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        *self = match *self {
            Self::None => Self::One([item]),
            Self::One([a]) => Self::Two([a, item]),
            Self::Two([a, b]) => Self::Three([a, b, item]),
            _ => return self.as_vec().push(item),
        };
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

impl<T: Copy> From<&[T]> for Few<T> {
    #[inline]
    fn from(items: &[T]) -> Self {
        match *items {
            [] => Self::None,
            [a] => Self::One([a]),
            [a, b] => Self::Two([a, b]),
            [a, b, c] => Self::Three([a, b, c]),
            _ => items.to_vec().into(),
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
            Self::None => &[],
            Self::One(items) => items,
            Self::Two(items) => items,
            Self::Three(items) => items,
            Self::Many(items) => items.as_slice(),
        }
    }
}

impl<T> DerefMut for Few<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::None => &mut [],
            Self::One(items) => items,
            Self::Two(items) => items,
            Self::Three(items) => items,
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
        assert_eq!(few, (0..item).collect_few());
        assert_eq!(
            Few::mapping(&all, |item| item + 1),
            (1..=item).collect_few()
        );
        let (mut odd, mut expected) = (few.clone(), all.clone());
        odd.retain(&mut |item| item % 2 == 1);
        expected.retain(|item| item % 2 == 1);
        assert_eq!(*odd, *expected);
        few.push(item);
        all.push(item);
    }
}
