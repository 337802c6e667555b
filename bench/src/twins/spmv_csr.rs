//! `y = A * x` for `A` in compressed sparse rows. Eight lanes share a row, and add up by shuffles.

use isowave::prelude::*;

#[kernel(block = 256)]
pub fn spmv_csr(
    starts: &[u32],
    columns: &[u32],
    values: &[f32],
    x: &[f32],
    y: &mut [f32],
    rows: u32,
) {
    const LANES: usize = 8;
    let lane = thread_idx().x % LANES;
    let row = block_idx().x * (256 / LANES) + thread_idx().x / LANES;

    let mut acc = 0.0f32;
    if row < rows as usize {
        let (start, end) = (starts[row] as usize, starts[row + 1] as usize);
        // A lane makes only a few trips.
        #[unroll(1)]
        for i in (start + lane..end).step_by(LANES) {
            acc = values[i].mul_add(x[columns[i] as usize], acc);
        }
    }
    let sum = wave::sum_lanes::<8>(acc);
    if row < rows as usize && lane == 0 {
        y[row] = sum;
    }
}
