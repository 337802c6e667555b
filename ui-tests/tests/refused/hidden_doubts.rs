//! Here rustc cannot be asked which member it takes.

use isowave::prelude::*;

#[device]
mod shapes {
    pub struct Square {
        side: u32,
        inner: Inner,
    }

    pub struct Inner {
        pub side: u32,
    }

    pub const UNIT: Square = Square {
        side: 1,
        inner: Inner { side: 2 },
    };

    impl core::ops::Deref for Square {
        type Target = Inner;

        fn deref(&self) -> &Inner {
            &self.inner
        }
    }

    pub trait Area {
        fn area(&self) -> u32 {
            1
        }
    }

    impl<T> Area for T {}

    impl Square {
        fn area(&self) -> u32 {
            self.side * self.side
        }
    }
}

#[kernel]
fn a_private_method(out: &mut u32) {
    use shapes::Area;
    *out = shapes::UNIT.area();
}

#[kernel]
fn a_private_field(out: &mut u32) {
    *out = shapes::UNIT.side;
}

#[device]
struct Bounded<T: Copy>(T);

#[kernel]
fn a_type_with_bounds(out: &mut u32) {
    use shapes::Area;
    *out = Bounded(1u8).area();
}

#[device]
mod scales {
    pub trait Weight {
        fn weight(&self) -> u32 {
            0
        }
    }

    impl Weight for u32 {}

    pub trait Size {
        const SIZE: usize = 1;
    }

    impl Size for super::Circle {}
}

use scales::{Size, Weight};

#[device]
struct Circle;

impl Circle {
    const SIZE: usize = 2;

    fn area(&self) -> u32 {
        2
    }
}

/// `weight` means nothing until a kernel brings its trait.
#[device]
fn unreadable_alone(x: u32) -> u32 {
    #[allow(unused_imports)]
    use shapes::Area;
    x.weight() + Circle.area()
}

#[kernel]
fn a_trait_that_only_the_kernel_names(out: &mut u32) {
    use scales::Weight;
    *out = unreadable_alone(out.weight());
}

#[device]
struct Row([u8; Circle::SIZE + <Circle as Size>::SIZE]);

#[kernel]
fn outside_any_body(row: &[u8], out: &mut usize) {
    *out = Row(core::array::from_fn(|index| row[index])).0.len();
}

fn main() {}
