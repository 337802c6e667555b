use isowave::prelude::*;

struct Plain;

#[device]
impl Plain {}

impl Plain {
    #[device]
    fn method(&self) {}
}

#[device]
mod far_from_its_type {
    impl super::Plain {}
}

#[device]
union Overlap {
    a: u32,
}

#[device]
#[kernel]
fn both() {}

#[device]
fn line() {}

#[kernel]
fn misplaced(x: u32) {
    #[unroll]
    if x > 0 {}
    #[shared]
    {}
}

fn main() {}
