use core::sync::atomic::AtomicU32;
use isowave::prelude::*;

#[device]
fn first(#[shared] tile: &[u32], #[constant] table: &[u32; 2], #[private] own: &u32) -> u32 {
    tile[0] + table[0] + own
}

#[kernel]
fn global_for_shared(x: &mut [u32], #[constant] table: &[u32; 2]) {
    x[0] = first(x, table, &1);
}

#[kernel]
fn global_for_constant(#[shared] s: &mut [u32], table: &[u32; 2]) {
    s[0] = first(s, table, &1);
}

#[kernel]
fn shared_for_private(#[shared] s: &mut [u32], #[constant] table: &[u32; 2]) {
    s[0] = first(s, table, &s[1]);
}

#[device]
fn sum(#[global] x: &[u32], #[buffer] y: &[u32]) -> u32 {
    x[0] + y[0]
}

#[kernel]
fn sometimes_shared(#[shared] s: &mut [u32], #[buffer] x: &[u32]) {
    s[0] = sum(if x[0] > 0 { s } else { x }, x);
}

#[kernel]
fn plain_for_buffer(x: &mut [u32]) {
    x[0] = sum(x, x);
}

#[kernel]
fn writes_constant(#[constant] table: &mut [u32; 2]) {
    table[0] = 1;
}

#[device]
fn count(#[constant] _counter: &AtomicU32) {}

#[kernel]
fn constant_atomics(counter: &AtomicU32) {
    count(counter);
}

#[kernel]
fn assigns_constant(#[constant] table: &[u32; 2]) {
    table[0] = 1;
}

#[kernel]
fn by_value(#[global] _n: u32) {}

#[kernel]
fn private_from_the_host(#[private] _n: &u32) {}

#[device]
fn malformed(#[global] #[shared] _a: &u32, #[buffer(raw)] _b: &[u32], #[uniform(grid)] _c: u32) {}

#[kernel]
fn intrinsic_on_a_plain_slice(x: &[u32], out: &mut u32) {
    *out = buffer::load(x, 0);
}

#[kernel]
fn underaligned_elements(#[buffer] x: &[u8], out: &mut u32) {
    *out = buffer::load_raw(x, 0);
}

#[kernel]
fn too_wide(#[buffer] x: &[u32], out: &mut [u32; 5]) {
    *out = buffer::load_raw(x, 0);
}

fn main() {}
