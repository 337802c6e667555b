//! The kernels. Those over rows take `top`, the first row of the band that the grid covers.

use isowave::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering};

#[device]
pub const TILE: usize = 16;

/// A tile and the two pixels around it that the blur reads.
#[device]
const PADDED: usize = TILE + 4;

/// How many pixels each thread of `histogram` counts.
#[device]
pub const PIXELS_PER_THREAD: usize = 16;

/// `position - back`, or the nearest place inside `0..size`.
#[device]
fn inside(position: usize, back: usize, size: usize) -> usize {
    position.saturating_sub(back).min(size - 1)
}

/// The binomial filter 1, 4, 6, 4, 1.
#[device]
fn weigh(a: u32, b: u32, c: u32, d: u32, e: u32) -> u32 {
    a + e + 4 * (b + d) + 6 * c
}

/// A 5x5 Gaussian blur, as a pass along rows and one down columns of a tile in shared memory.
#[kernel(block = (16, 16))]
pub fn blur(width: usize, height: usize, top: usize, input: &[u8], output: &mut [u8]) {
    #[shared]
    let mut tile: [[u32; PADDED]; PADDED];
    #[shared]
    let mut rows: [[u32; TILE]; PADDED];

    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let (left, top) = (block_idx().x * TILE, top + block_idx().y * TILE);
    for i in (ty * TILE + tx..PADDED * PADDED).step_by(TILE * TILE) {
        let (column, row) = (i % PADDED, i / PADDED);
        let (x, y) = (
            inside(left + column, 2, width),
            inside(top + row, 2, height),
        );
        tile[row][column] = input[y * width + x] as u32;
    }
    sync_shared();

    for row in (ty..PADDED).step_by(TILE) {
        let at = |dx: usize| tile[row][tx + dx];
        rows[row][tx] = weigh(at(0), at(1), at(2), at(3), at(4));
    }
    sync_shared();

    let (x, y) = (left + tx, top + ty);
    if x < width && y < height {
        let at = |dy: usize| rows[ty + dy][tx];
        let sum = weigh(at(0), at(1), at(2), at(3), at(4));
        output[y * width + x] = ((sum + 128) / 256) as u8;
    }
}

/// The length of the Sobel gradient, halved and limited to 255.
#[kernel(block = (16, 16))]
pub fn sobel(width: usize, height: usize, top: usize, input: &[u8], output: &mut [u8]) {
    let (x, y) = (global_idx().x, top + global_idx().y);
    if x >= width || y >= height {
        return;
    }
    let at = |dx: usize, dy: usize| {
        input[inside(y + dy, 1, height) * width + inside(x + dx, 1, width)] as i32
    };
    let gx = at(2, 0) + 2 * at(2, 1) + at(2, 2) - at(0, 0) - 2 * at(0, 1) - at(0, 2);
    let gy = at(0, 2) + 2 * at(1, 2) + at(2, 2) - at(0, 0) - 2 * at(1, 0) - at(2, 0);
    output[y * width + x] = (((gx * gx + gy * gy) as f32).sqrt() * 0.5) as u8;
}

/// Adds `pixels[start..end]` to `bins`, through a histogram for each block in shared memory.
#[kernel(block = 256)]
pub fn histogram(start: usize, end: usize, pixels: &[u8], bins: &[AtomicU32]) {
    #[shared]
    let counts: [AtomicU32; 256];

    let bin = thread_idx().x;
    counts[bin].store(0, Ordering::Relaxed);
    sync_shared();

    let first = start + block_idx().x * 256 * PIXELS_PER_THREAD + bin;
    for round in 0..PIXELS_PER_THREAD {
        let i = first + round * 256;
        if i < end {
            counts[pixels[i] as usize].fetch_add(1, Ordering::Relaxed);
        }
    }
    sync_shared();

    let count = counts[bin].load(Ordering::Relaxed);
    if count != 0 {
        bins[bin].fetch_add(count, Ordering::Relaxed);
    }
}

/// Replaces each of `pixels[start..end]` by its entry in `levels`.
#[kernel]
pub fn look_up(start: usize, end: usize, #[constant] levels: &[u8; 256], pixels: &mut [u8]) {
    let i = start + global_idx().x;
    if i < end {
        pixels[i] = levels[pixels[i] as usize];
    }
}
