//! Adds to `bins` how often each byte occurs among the first `n`: 16-byte grid-stride loads, shared
//! atomics, and one merge for each block.

use isowave::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering};

#[kernel(block = 256)]
pub fn histogram256(data: &[Align16<[u32; 4]>], bins: &[AtomicU32], n: u32) {
    #[shared]
    let counts: [AtomicU32; 256];
    let n = n as usize;
    let (t, first) = (thread_idx().x, global_idx().x);
    let stride = grid_dim().x * block_dim().x;
    counts[t].store(0, Ordering::Relaxed);
    sync_shared();

    let mut i = first;
    while i < n / 16 {
        for word in data[i].0 {
            for byte in word.to_le_bytes() {
                counts[usize::from(byte)].fetch_add(1, Ordering::Relaxed);
            }
        }
        i += stride;
    }
    if first < n % 16 {
        let byte = (data[n / 16][first / 4] >> (first % 4 * 8)) as u8;
        counts[usize::from(byte)].fetch_add(1, Ordering::Relaxed);
    }
    sync_shared();

    bins[t].fetch_add(counts[t].load(Ordering::Relaxed), Ordering::Relaxed);
}
