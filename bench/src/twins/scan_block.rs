//! The inclusive wrapping prefix sum within each run of 1024 values, and each run's total.

use isowave::prelude::*;

#[kernel(block = 256)]
pub fn scan_block(
    input: &[Align16<[u32; 4]>],
    output: &mut [Align16<[u32; 4]>],
    totals: &mut [u32],
    n: u32,
) {
    #[shared]
    let mut wave_totals: Align16<[u32; 256 / wave::MIN_SIZE]>;
    let (t, i) = (thread_idx().x, global_idx().x);
    let inside = i < n as usize / 4;

    let mut v = if inside { input[i].0 } else { [0; 4] };
    for c in 1..4 {
        v[c] = v[c].wrapping_add(v[c - 1]);
    }

    let scanned = wave::inclusive_sum(v[3]);
    if wave::lane() == wave::size() - 1 {
        wave_totals[wave::index()] = scanned;
    }
    sync_shared();

    let mut before = scanned.wrapping_sub(v[3]);
    #[unroll]
    for w in 0..block_dim().x / wave::size() - 1 {
        let total = wave_totals[w];
        before = before.wrapping_add(if w < wave::index() { total } else { 0 });
    }

    let v = v.map(|x| x.wrapping_add(before));
    if inside {
        output[i] = Align16(v);
    }
    if t == 255 {
        totals[block_idx().x] = v[3];
    }
}
