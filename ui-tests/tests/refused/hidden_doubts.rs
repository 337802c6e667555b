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

fn main() {}
