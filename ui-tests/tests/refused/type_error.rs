use isowave::prelude::*;

#[kernel]
fn mismatch(x: u32, out: &mut [f32]) {
    out[0] = x;
}

fn main() {}
