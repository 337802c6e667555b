use isowave::prelude::*;

#[allow(non_camel_case_types)]
struct bf16;

#[kernel]
fn halves() {
    let _: bf16;
}

fn main() {}
