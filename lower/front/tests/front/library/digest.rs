//! Turns any value into one number. Both rustc and the front end compile this file.

pub use core::cmp::{self, Ordering};
pub use core::{iter, mem};

pub fn join(all: i64, part: i64) -> i64 {
    (all ^ part)
        .wrapping_mul(0x2545_f491_4f6c_dd1d)
        .rotate_right(29)
        .wrapping_add(1)
}

/// An input with no pattern, and not negative.
pub fn mix(seed: i64, round: i64) -> i64 {
    join(join(seed, 1), round) & i64::MAX
}

pub fn items<T: Digest>(items: impl Iterator<Item = T>) -> i64 {
    let mut all = 1;
    for item in items {
        all = join(all, item.digest());
    }
    all
}

/// Takes from both ends by turns.
pub fn ends<T: Digest>(mut items: impl DoubleEndedIterator<Item = T>) -> i64 {
    let mut all = 1;
    while let Some(last) = items.next_back() {
        all = join(join(all, last.digest()), items.next().digest());
    }
    all
}

pub trait Digest {
    fn digest(&self) -> i64;
}

impl Digest for bool {
    fn digest(&self) -> i64 {
        *self as i64
    }
}

impl Digest for u8 {
    fn digest(&self) -> i64 {
        *self as i64
    }
}

impl Digest for i8 {
    fn digest(&self) -> i64 {
        *self as i64
    }
}

impl Digest for u16 {
    fn digest(&self) -> i64 {
        *self as i64
    }
}

impl Digest for i16 {
    fn digest(&self) -> i64 {
        *self as i64
    }
}

impl Digest for u32 {
    fn digest(&self) -> i64 {
        *self as i64
    }
}

impl Digest for i32 {
    fn digest(&self) -> i64 {
        *self as i64
    }
}

impl Digest for u64 {
    fn digest(&self) -> i64 {
        *self as i64
    }
}

impl Digest for i64 {
    fn digest(&self) -> i64 {
        *self as i64
    }
}

impl Digest for usize {
    fn digest(&self) -> i64 {
        *self as i64
    }
}

impl Digest for Ordering {
    fn digest(&self) -> i64 {
        *self as i64
    }
}

impl Digest for u128 {
    fn digest(&self) -> i64 {
        join(*self as i64, (*self >> 64) as i64)
    }
}

impl Digest for i128 {
    fn digest(&self) -> i64 {
        join(*self as i64, (*self >> 64) as i64)
    }
}

impl Digest for f32 {
    fn digest(&self) -> i64 {
        if *self != *self {
            -1
        } else {
            self.to_bits() as i64
        }
    }
}

impl Digest for f64 {
    fn digest(&self) -> i64 {
        if *self != *self {
            -1
        } else {
            self.to_bits() as i64
        }
    }
}

impl<T: Digest + ?Sized> Digest for &T {
    fn digest(&self) -> i64 {
        (**self).digest()
    }
}

impl<T: Digest> Digest for [T] {
    fn digest(&self) -> i64 {
        items(self.iter())
    }
}

impl<T: Digest, const N: usize> Digest for [T; N] {
    fn digest(&self) -> i64 {
        items(self.iter())
    }
}

impl<A: Digest, B: Digest> Digest for (A, B) {
    fn digest(&self) -> i64 {
        join(join(2, self.0.digest()), self.1.digest())
    }
}

impl<T: Digest> Digest for Option<T> {
    fn digest(&self) -> i64 {
        match self {
            Some(value) => join(3, value.digest()),
            None => 4,
        }
    }
}

impl<T: Digest, E: Digest> Digest for Result<T, E> {
    fn digest(&self) -> i64 {
        match self {
            Ok(value) => join(5, value.digest()),
            Err(error) => join(6, error.digest()),
        }
    }
}
