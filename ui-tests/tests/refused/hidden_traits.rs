//! On the host, each of these calls would go to a trait that kernels cannot see.

use isowave::prelude::*;

#[device]
mod shapes {
    #[derive(Clone, Copy)]
    pub struct Square(pub u32);

    impl Square {
        pub fn size(&self) -> u32 {
            1
        }

        pub fn double(self) -> u32 {
            1
        }

        pub fn count(&self) -> usize {
            1
        }

        fn secret(&self) -> u32 {
            1
        }

        fn apply<F>(&self, _: F) -> u32 {
            1
        }
    }

    impl core::ops::Add for Square {
        type Output = u32;

        fn add(self, _: Self) -> u32 {
            1
        }
    }

    pub trait Sides {
        fn sides(&self) -> u32 {
            1
        }
    }

    impl Sides for Square {}

    pub struct Row<T: Copy, const N: usize>(pub [T; N]);

    impl<T: Copy, const N: usize> Row<T, N> {
        pub fn size(&self) -> u32 {
            1
        }
    }
}

use shapes::{Row, Square};

trait Host: Sized {
    fn size(self) -> u32 {
        2
    }

    fn double(&self) -> u32 {
        2
    }

    fn secret(&self) -> u32 {
        2
    }

    fn apply<F>(&self, _: F) -> u32 {
        2
    }

    fn add(self, _: Self) -> u32 {
        2
    }

    fn sides(&self) -> u32 {
        2
    }

    fn len(&self) -> usize {
        2
    }

    fn count_ones(&self) -> u32 {
        2
    }
}

impl Host for Square {}
impl<T: Copy, const N: usize> Host for Row<T, N> {}
impl Host for [u32; 3] {}
impl Host for u32 {}

impl Iterator for Square {
    type Item = ();

    fn next(&mut self) -> Option<()> {
        None
    }
}

#[kernel]
fn by_value(out: &mut u32) {
    *out = Square(0).size();
}

#[device]
fn through_a_reference(square: &Square) -> u32 {
    square.double()
}

#[device]
fn a_standard_trait() -> usize {
    Square(0).count()
}

#[device]
fn a_private_method() -> u32 {
    Square(0).secret() + Square(0).apply(|| ())
}

#[device]
fn traits_that_are_not_imported() -> u32 {
    let sum = Square(0).add(Square(0));
    sum + Square(0).sides()
}

#[device]
fn built_in_types(array: [u32; 3], number: &u32) -> usize {
    let ones = number.count_ones();
    array.len() + ones as usize
}

#[device]
fn generic<T: Copy, const N: usize>(row: Row<T, N>) -> u32 {
    row.size()
}

#[device]
mod inside {
    use super::{Host, Row};

    pub trait Measure<T: Copy> {
        fn row(&self) -> Row<T, 2>;

        fn measure(&self) -> u32 {
            self.row().size()
        }
    }

    pub trait Visit {
        type Part;

        fn visit<F: Fn(Self::Part)>(&self, each: F) -> u32;
    }

    impl Visit for u8 {
        type Part = u8;

        fn visit<F: Fn(Self::Part)>(&self, _: F) -> u32 {
            Row([*self]).size()
        }
    }
}

mod iterators {
    trait Host: Iterator<Item = u32> + Sized {
        fn all(self, _: impl Fn(u32) -> bool) -> bool {
            false
        }

        fn nth(self, _: usize) -> Option<u32> {
            None
        }
    }

    impl<I: Iterator<Item = u32>> Host for I {}

    #[isowave::device]
    fn without_a_name(more: impl Iterator<Item = u32>) -> bool {
        let third = more.chain(0..1).nth(2);
        (0..3u32).map(|x| x + 1).all(|x| Some(x) != third)
    }
}

fn main() {}
