//! `y[i] = a * x[i] + y[i]`, one element per thread.

use isowave::prelude::*;

#[kernel(block = 256)]
pub fn saxpy(x: &[f32], y: &mut [f32], a: f32, n: u32) {
    let i = global_idx().x;
    if i < n as usize {
        y[i] = a.mul_add(x[i], y[i]);
    }
}
