//! An instruction's operands. Up to three need no allocation.

use std::ops::{Deref, DerefMut};

use crate::Value;

/// Reads as a slice. Each length is a variant, since slicing is slow in unoptimised builds.
#[derive(Clone, Debug)]
pub enum Operands {
    One([Value; 1]),
    Two([Value; 2]),
    Three([Value; 3]),
    Other(Vec<Value>),
}

impl From<&[Value]> for Operands {
    fn from(values: &[Value]) -> Self {
        match *values {
            [a] => Self::One([a]),
            [a, b] => Self::Two([a, b]),
            [a, b, c] => Self::Three([a, b, c]),
            _ => Self::Other(values.to_vec()),
        }
    }
}

impl From<Vec<Value>> for Operands {
    fn from(values: Vec<Value>) -> Self {
        Self::Other(values)
    }
}

impl PartialEq for Operands {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<const N: usize> PartialEq<[Value; N]> for Operands {
    fn eq(&self, other: &[Value; N]) -> bool {
        **self == *other
    }
}

impl Deref for Operands {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        match self {
            Self::One(values) => values,
            Self::Two(values) => values,
            Self::Three(values) => values,
            Self::Other(values) => values.as_slice(),
        }
    }
}

impl DerefMut for Operands {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Value] {
        match self {
            Self::One(values) => values,
            Self::Two(values) => values,
            Self::Three(values) => values,
            Self::Other(values) => values.as_mut_slice(),
        }
    }
}

impl<'a> IntoIterator for &'a Operands {
    type Item = &'a Value;
    type IntoIter = std::slice::Iter<'a, Value>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
