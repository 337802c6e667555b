use isowave::prelude::*;

#[kernel]
fn misspelt(out: &mut u32) {
    let total = 1;
    *out = totl;
}

fn main() {}
