//! Adds the first `n` numbers of `x` to `sum`: 16-byte grid-stride loads, a sum in each wave,
//! shared memory, and one atomic for each block.

use isowave::prelude::*;
use std::sync::atomic::Ordering;

#[kernel(block = 256)]
pub fn reduce_sum(x: &[Align16<[f32; 4]>], sum: &AtomicF32, n: u32) {
    #[shared]
    let mut partial: Align16<[f32; 256 / wave::MIN_SIZE]>;
    let n = n as usize;
    let stride = grid_dim().x * block_dim().x;
    let mut i = global_idx().x;

    let mut acc = if i < n % 4 { x[n / 4][i] } else { 0.0 };
    while i < n / 4 {
        let v = x[i];
        acc += (v[0] + v[1]) + (v[2] + v[3]);
        i += stride;
    }

    acc = wave::sum(acc);
    if wave::lane() == 0 {
        partial[wave::index()] = acc;
    }
    sync_shared();
    if thread_idx().x == 0 {
        #[unroll]
        for w in 1..block_dim().x / wave::size() {
            acc += partial[w];
        }
        sum.fetch_add(acc, Ordering::Relaxed);
    }
}
