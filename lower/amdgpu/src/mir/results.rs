//! An instruction's results.

use super::Operand;
use std::ops::{Deref, DerefMut};

/// Reads as a slice. It is a [`Few`](isowave_ir::lean::Few) with room for two, since only
/// pseudo-instructions have more.
#[derive(Clone, Debug, Default)]
pub enum Results {
    #[default]
    None,
    One([Operand; 1]),
    Two([Operand; 2]),
    #[expect(
        clippy::box_collection,
        reason = "a vector is larger than two operands"
    )]
    Many(Box<Vec<Operand>>),
}

impl Results {
    pub fn push(&mut self, result: Operand) {
        *self = match *self {
            Self::None => Self::One([result]),
            Self::One([a]) => Self::Two([a, result]),
            Self::Two([a, b]) => Self::Many(Box::new(vec![a, b, result])),
            Self::Many(ref mut all) => return all.push(result),
        };
    }
}

impl From<&[Operand]> for Results {
    #[inline]
    fn from(results: &[Operand]) -> Self {
        match *results {
            [] => Self::None,
            [a] => Self::One([a]),
            [a, b] => Self::Two([a, b]),
            _ => Self::Many(Box::new(results.to_vec())),
        }
    }
}

impl PartialEq for Results {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Deref for Results {
    type Target = [Operand];

    #[inline]
    fn deref(&self) -> &[Operand] {
        match self {
            Self::None => &[],
            Self::One(all) => all,
            Self::Two(all) => all,
            Self::Many(all) => all.as_slice(),
        }
    }
}

impl DerefMut for Results {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Operand] {
        match self {
            Self::None => &mut [],
            Self::One(all) => all,
            Self::Two(all) => all,
            Self::Many(all) => all.as_mut_slice(),
        }
    }
}

impl<'a> IntoIterator for &'a Results {
    type Item = &'a Operand;
    type IntoIter = std::slice::Iter<'a, Operand>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
