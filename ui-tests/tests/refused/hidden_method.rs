use isowave::prelude::*;

#[device]
struct Square;

#[device]
mod traits {
    pub trait Area {
        fn area(&self) -> u32 {
            1
        }
    }

    impl Area for super::Square {}
}

#[device]
mod types {
    pub struct Circle;

    impl super::traits::Area for Circle {}
}

impl Square {
    fn area(&self) -> u32 {
        2
    }
}

impl types::Circle {
    fn area(&self) -> u32 {
        3
    }
}

fn main() {}
