//! A 5x5 convolution of bytes, four to a word, with zeros outside the image. A shared tile with a
//! halo holds the pixels as `f32`, and each thread makes 4x4 of them.

use isowave::prelude::*;

#[kernel(block = (32, 8))]
pub fn conv5x5(input: &[u32], output: &mut [u32], weights: &[f32], width: u32, height: u32) {
    const ROWS: usize = 4;
    // The staged region: one word of halo on each side, and two rows above and below.
    const WORDS: usize = 32 + 2;
    const LINES: usize = 8 * ROWS + 4;
    const LOADS: usize = (WORDS * LINES).div_ceil(256);
    // Shifted by two pixels, so that the eight that a thread needs from a line are aligned.
    #[shared]
    let mut tile: [Align16<[f32; 4]>; LOADS * 256 + 1];
    let (pitch, height) = (width as usize / 4, height as usize);
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let t = ty * 32 + tx;
    let (left, top) = (block_idx().x * 32, block_idx().y * 8 * ROWS);

    let mut words = [0; LOADS];
    #[unroll]
    for (j, word) in words.iter_mut().enumerate() {
        let i = t + j * 256;
        let x = (left + i % WORDS).wrapping_sub(1);
        let y = (top + i / WORDS).wrapping_sub(2);
        if i < WORDS * LINES && x < pitch && y < height {
            *word = input[y * pitch + x];
        }
    }
    #[unroll]
    for (j, word) in words.iter().enumerate() {
        let i = t + j * 256;
        let [a, b, c, d] = word.to_le_bytes().map(f32::from);
        (tile[i][2], tile[i][3]) = (a, b);
        (tile[i + 1][0], tile[i + 1][1]) = (c, d);
    }

    let w: [f32; 25] = core::array::from_fn(|i| weights[i]);
    sync_shared();

    let (x, y) = (left + tx, top + ty * ROWS);
    if x >= pitch {
        return;
    }
    let from = ty * ROWS * WORDS + tx + 1;
    let mut pixels = [[0.0f32; 8]; ROWS + 4];
    #[unroll]
    for line in 0..ROWS + 4 {
        let [a, b, c, d] = tile[from + line * WORDS].0;
        let [e, f, g, h] = tile[from + line * WORDS + 1].0;
        pixels[line] = [a, b, c, d, e, f, g, h];
        if line < 4 {
            continue;
        }

        let row = line - 4;
        let mut bytes = [0; 4];
        #[unroll]
        for (column, byte) in bytes.iter_mut().enumerate() {
            let mut acc = 0.5;
            #[unroll]
            for (i, weight) in w.iter().enumerate() {
                acc = weight.mul_add(pixels[row + i / 5][column + i % 5], acc);
            }
            *byte = acc as u8;
        }
        if y + row < height {
            output[(y + row) * pitch + x] = u32::from_le_bytes(bytes);
        }
    }
}
