//! `C = A * B`, row-major, one output per thread, straight from global memory.

use isowave::prelude::*;

#[kernel(block = (32, 8))]
pub fn sgemm_naive(a: &[f32], b: &[f32], c: &mut [f32], m: u32, n: u32, k: u32) {
    let (m, n, k) = (m as usize, n as usize, k as usize);
    let (col, row) = (global_idx().x, global_idx().y);
    if row >= m || col >= n {
        return;
    }

    let mut acc = 0.0f32;
    #[unroll(8)]
    for i in 0..k {
        acc = a[row * k + i].mul_add(b[i * n + col], acc);
    }
    c[row * n + col] = acc;
}
