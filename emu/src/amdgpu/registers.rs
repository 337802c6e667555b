//! How registers are numbered once decoded, and sets of them.

use isowave_lean::*;

/// v0 to v255, and from [`FIRST_AGPR`] on CDNA's accumulation registers.
pub type Vgpr = u16;
pub const FIRST_AGPR: Vgpr = 256;

pub const VCC: u8 = 106;
pub const TTMP: u8 = 108;
/// As a destination it discards; the decoder turns a read of it into a constant.
pub const NULL: u8 = 124;
pub const M0: u8 = 125;
pub const EXEC: u8 = 126;

/// The vector registers, then the scalar ones.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct RegisterSet([u64; 10]);

/// A set folded to 64 vector and 64 scalar registers. Sets whose sketches are apart are apart.
#[derive(Clone, Copy, Default)]
pub struct Sketch(u64, u64);

impl Sketch {
    #[inline]
    pub fn is_any(self) -> bool {
        self.meets(self)
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 | self.1 & other.1 != 0
    }
}

impl std::ops::BitOrAssign for Sketch {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        (self.0, self.1) = (self.0 | other.0, self.1 | other.1);
    }
}

impl RegisterSet {
    const SCALARS: usize = 512;
    pub const CAPACITY: usize = 640;

    pub fn vectors(first: usize, count: usize) -> Self {
        let mut set = Self::default();
        for register in first..first + count {
            set.0[register / 64] |= 1 << (register % 64);
        }
        set
    }

    pub fn scalars(first: usize, count: usize) -> Self {
        Self::vectors(Self::SCALARS + first, count)
    }

    pub fn only_vectors(mut self) -> Self {
        self.0[Self::SCALARS / 64..].fill(0);
        self
    }

    pub fn only_scalars(mut self) -> Self {
        self.0[..Self::SCALARS / 64].fill(0);
        self
    }

    pub fn sketch(&self) -> Sketch {
        let (vectors, scalars) = self.0.split_at(Self::SCALARS / 64);
        let fold = |words: &[u64]| words.iter().fold(0, |all, word| all | word);
        Sketch(fold(vectors), fold(scalars))
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().beside(&other.0).any(|(a, b)| a & b != 0)
    }

    /// Each member's place, which is below [`Self::CAPACITY`].
    pub fn members(&self) -> impl Iterator<Item = usize> {
        let word = |(index, &word): (usize, &u64)| super::ones(word).map(move |b| 64 * index + b);
        self.0.iter().enumerate().flat_each(word)
    }

    /// The name of the first register in both sets.
    pub fn first_shared(&self, other: &Self) -> Option<String> {
        let shared = Self(array_of(|index| self.0[index] & other.0[index]));
        let place = shared.members().next()?;
        Some(match place.checked_sub(Self::SCALARS).map(|n| n as u8) {
            None if place < FIRST_AGPR.into() => format!("v{place}"),
            None => format!("a{}", place - usize::from(FIRST_AGPR)),
            Some(VCC | 107) => "VCC".to_owned(),
            Some(M0) => "M0".to_owned(),
            Some(EXEC..) => "EXEC".to_owned(),
            Some(register) => format!("s{register}"),
        })
    }
}

impl std::ops::BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: Self) {
        for (word, other) in self.0.iter_mut().beside(other.0.each()) {
            *word |= other;
        }
    }
}
