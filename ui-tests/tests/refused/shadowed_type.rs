use isowave::prelude::*;

#[allow(non_camel_case_types)]
type f32 = f64;

#[kernel]
fn primitive(out: &mut u32) {
    *out = (0.1 as f32 * 10.0) as u32;
}

fn main() {}
