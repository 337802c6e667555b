use isowave::prelude::*;

#[allow(non_upper_case_globals)]
const zero: u32 = 0;

#[kernel]
fn matches(x: u32, out: &mut u32) {
    *out = match x {
        zero => 1,
        _ => 2,
    };
}

fn main() {}
