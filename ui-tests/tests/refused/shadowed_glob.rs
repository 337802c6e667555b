use isowave::prelude::*;

mod other {
    #[isowave::device]
    pub fn helper() {}
}
use other::*;

#[device]
fn helper() {}

#[kernel]
fn calls() {
    helper();
}

fn main() {}
