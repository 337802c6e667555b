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

fn main() {}
