use isowave::prelude::*;

#[device]
struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {}
}

#[device]
mod shapes {
    pub struct Square;

    pub trait Area {
        fn area(&self) -> u32 {
            1
        }
    }

    impl Area for Square {}
}

impl shapes::Square {
    fn area(&self) -> u32 {
        2
    }
}

#[device]
mod blanket {
    pub struct Circle;

    pub trait Sides {
        fn sides(&self) -> u32 {
            0
        }
    }

    impl<T> Sides for T {}
}

impl blanket::Circle {
    fn sides(&self) -> u32 {
        1
    }
}

fn main() {}
