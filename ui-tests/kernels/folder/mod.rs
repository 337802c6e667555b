#![allow(clippy::needless_return)]

pub enum Kind {
    Even,
    Odd(u32),
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(if let Self::Even = self { "even" } else { "odd" })
    }
}

pub trait Double {
    fn doubled(self) -> Self;
}

impl Double for u32 {
    fn doubled(self) -> u32 {
        return self * 2;
    }
}

pub(super) fn private_in_one(x: u32) -> u32 {
    x + 400_000
}
