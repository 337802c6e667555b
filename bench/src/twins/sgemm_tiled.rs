//! `C = A * B`, row-major: 128x128x8 tiles, 8x8 outputs for each thread, double-buffered shared
//! memory, and the next tile fetched into registers. Columns are counted in vectors of four.

use isowave::prelude::*;

#[kernel(block = 256, min_blocks = 2)]
pub fn sgemm_tiled(
    a: &[Align16<[f32; 4]>],
    b: &[Align16<[f32; 4]>],
    c: &mut [Align16<[f32; 4]>],
    n: u32,
    k: u32,
) {
    const DEPTH: usize = 8;
    struct Stage {
        /// Transposed; the padding spreads the stores over the banks.
        a: [[Align16<[f32; 4]>; 33]; DEPTH],
        b: [[Align16<[f32; 4]>; 32]; DEPTH],
    }
    #[shared]
    let mut stages: [Stage; 2];
    let (a_pitch, pitch) = (k as usize / 4, n as usize / 4);
    let t = thread_idx().x;
    let (row, col) = (block_idx().y * 128, block_idx().x * 32);
    let (a_row, a_col, b_row, b_col) = (t / 2, t % 2, t / 32, t % 32);
    // 32 consecutive threads form a patch 8 wide and 4 high.
    let (x, y) = (t / 32 % 2 * 8 + t % 8, t / 64 * 4 + t / 8 % 4);

    let mut from_a = (row + a_row) * a_pitch + a_col;
    let mut from_b = b_row * pitch + col + b_col;
    let (mut next_a, mut next_b) = (a[from_a], b[from_b]);
    let mut acc = [[0.0f32; 8]; 8];

    let mut left = k as usize / DEPTH;
    #[unroll(1)]
    loop {
        let stage = &mut stages[left % 2];
        for (j, &value) in next_a.iter().enumerate() {
            stage.a[a_col * 4 + j][a_row / 4][a_row % 4] = value;
        }
        stage.b[b_row][b_col] = next_b;
        sync_shared();

        from_a += DEPTH / 4;
        from_b += DEPTH * pitch;
        if left > 1 {
            (next_a, next_b) = (a[from_a], b[from_b]);
        }

        // Four rows and four columns in each quarter of the tile, so that no reads conflict.
        #[unroll]
        for d in 0..DEPTH {
            let column = [stage.a[d][y].0, stage.a[d][y + 16].0];
            let line = [stage.b[d][x].0, stage.b[d][x + 16].0];
            #[unroll]
            for (sums, p) in acc.iter_mut().zip(column.as_flattened()) {
                #[unroll]
                for (sum, &q) in sums.iter_mut().zip(line.as_flattened()) {
                    *sum = p.mul_add(q, *sum);
                }
            }
        }
        if left <= 1 {
            break;
        }
        left -= 1;
    }

    #[unroll]
    for (i, &[s0, s1, s2, s3, s4, s5, s6, s7]) in acc.iter().enumerate() {
        let to = (row + y * 4 + i / 4 * 64 + i % 4) * pitch + col + x;
        c[to] = Align16([s0, s1, s2, s3]);
        c[to + 16] = Align16([s4, s5, s6, s7]);
    }
}
