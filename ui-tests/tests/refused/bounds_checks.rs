use isowave::prelude::*;

#[device]
fn tail(x: &[f32], from: usize) -> &[f32] {
    &x[from..]
}

/// `y[i]`, the division and the assertion are no errors.
#[kernel(deny(bounds_checks))]
fn some_remain(x: &[f32], y: &mut [f32], n: usize) {
    let i = global_idx().x;
    assert!(n < 100);
    if i < y.len() {
        y[i] = x[i] + tail(x, n).iter().sum::<f32>() + (i / n) as f32;
    }
}

#[kernel(deny(bounds_checks))]
fn none_remains(x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < x.len() && i < y.len() {
        y[i] = x[i] * [1.0, 2.0][i % 2];
    }
}

#[kernel(deny(warnings))]
fn unknown() {}

fn main() {}
