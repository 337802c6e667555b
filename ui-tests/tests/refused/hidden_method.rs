//! Each type gets a member from somewhere else, and has an inherent one that kernels cannot see.

#![allow(unused_imports)]

use isowave::prelude::*;

#[device]
mod traits {
    pub trait Area {
        fn area(&self) -> u32 {
            1
        }
    }

    impl Area for super::Square {}
    impl<T> Area for super::Pair<T> {}

    pub trait Sides {
        const SIDES: u32 = 0;

        fn corners(&self) -> u32 {
            0
        }
    }

    impl<T> Sides for T {}
}

#[device]
struct Square;

#[device]
struct Pair<T>(T, T);

impl Square {
    pub fn area(&self) -> u32 {
        2
    }

    const SIDES: u32 = 4;
}

#[kernel]
fn by_an_impl_beside_the_trait(out: &mut u32) {
    use traits::{Area, Sides};
    *out = Square.area() + Square::SIDES;
}

/// These methods are private to a module that has neither the type nor the kernel.
mod inner {
    use super::*;

    impl Pair<u8> {
        fn area(&self) -> u32 {
            3
        }

        fn corners(&self) -> u32 {
            2
        }
    }

    #[device]
    pub fn by_generic_impls() -> u32 {
        use traits::{Area, Sides};
        let pair = Pair(1u8, 2);
        pair.area() + pair.corners()
    }
}

#[device]
mod wrapper {
    pub struct Row(pub [u32; 3]);

    impl core::ops::Deref for Row {
        type Target = [u32; 3];

        fn deref(&self) -> &[u32; 3] {
            &self.0
        }
    }

    pub fn by_deref(row: &Row) -> usize {
        row.len()
    }
}

impl wrapper::Row {
    pub fn len(&self) -> usize {
        1
    }
}

fn main() {}
