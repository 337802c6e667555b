//! A binomial blur of a grey picture.

mod picture;

use isowave::prelude::*;
pub use picture::Size;

const WEIGHTS: [u32; 5] = [1, 4, 6, 4, 1];

/// One pixel of the result. The host calls it too.
pub fn blurred(pixels: &[u8], size: Size, x: usize, y: usize) -> u8 {
    let mut sum = 0;
    #[unroll]
    for row in 0..WEIGHTS.len() {
        #[unroll]
        for column in 0..WEIGHTS.len() {
            let near = size.index((x + column).saturating_sub(2), (y + row).saturating_sub(2));
            sum += WEIGHTS[row] * WEIGHTS[column] * u32::from(pixels[near]);
        }
    }
    ((sum + 128) / 256) as u8
}

/// Blurs `pixels` into `result`, one thread for each pixel.
#[kernel(block = (16, 16))]
pub fn blur(pixels: &[u8], size: Size, result: &mut [u8]) {
    let (x, y) = (global_idx().x, global_idx().y);
    if x < size.width && y < size.height {
        result[size.index(x, y)] = blurred(pixels, size, x, y);
    }
}
