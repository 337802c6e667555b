//! `output[c][r] = input[r][c]` through a padded 32x32 shared tile, coalesced both ways.

use isowave::prelude::*;

#[kernel(block = (32, 8))]
pub fn transpose(input: &[f32], output: &mut [f32], rows: u32, cols: u32) {
    #[shared]
    let mut tile: [[f32; 33]; 32];
    let (rows, cols) = (rows as usize, cols as usize);
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let (row, col) = (block_idx().y * 32, block_idx().x * 32);

    let from = (row + ty) * cols + col + tx;
    #[unroll]
    for j in 0..4 {
        tile[ty + 8 * j][tx] = input[from + 8 * j * cols];
    }
    sync_shared();

    let to = (col + ty) * rows + row + tx;
    #[unroll]
    for j in 0..4 {
        output[to + 8 * j * rows] = tile[tx][ty + 8 * j];
    }
}
