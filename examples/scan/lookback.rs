//! A prefix sum in one pass, after Merrill and Garland's "Single-pass Parallel Prefix Scan with
//! Decoupled Look-back".
//!
//! Each block publishes the sum of its tile, and then adds up those of the tiles before it until it
//! meets one that has published its whole prefix.

use isowave::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering};

#[device]
const PER_THREAD: usize = 4;
#[device]
pub const TILE: usize = 256 * PER_THREAD;

/// A tile's flag is 0, or says which of its two sums is ready.
#[device]
const OWN: u32 = 1;
#[device]
const THROUGH: u32 = 2;

#[device]
fn publish(flag: u32, sum: u64, tile: usize, flags: &[AtomicU32], sums: &mut [[u32; 2]]) {
    assert!(sum <= u32::MAX as u64, "the sum {sum} does not fit 32 bits");
    sums[tile][flag as usize - 1] = sum as u32;
    flags[tile].store(flag, Ordering::Release);
}

/// The sum of all tiles before `tile`. Each lane of the wave watches one at a time.
#[device]
fn look_back(tile: usize, flags: &[AtomicU32], sums: &[[u32; 2]]) -> u64 {
    let (mut end, mut before) = (tile, 0);
    loop {
        let (mut flag, mut sum) = (THROUGH, 0);
        if let Some(other) = end.checked_sub(1 + wave::lane()) {
            flag = 0;
            while flag == 0 {
                flag = flags[other].load(Ordering::Acquire);
            }
            sum = sums[other][flag as usize - 1];
        }
        let finished = wave::ballot(flag == THROUGH);
        let is_needed = wave::lane() <= finished.trailing_zeros() as usize;
        before += wave::sum(if is_needed { sum as u64 } else { 0 });
        if finished != 0 {
            return before;
        }
        end -= wave::size();
    }
}

#[kernel(block = 256)]
fn scan_tiles(values: &mut [u32], started: &AtomicU32, flags: &[AtomicU32], sums: &mut [[u32; 2]]) {
    // Tiles go to blocks in the order that they start, so none waits for one that is not running.
    let t = thread_idx().x;
    let ticket = if t == 0 {
        started.fetch_add(1, Ordering::Relaxed)
    } else {
        0
    };
    let tile = block::broadcast(ticket, 0) as usize;

    let first = tile * TILE + t * PER_THREAD;
    let own: [u32; PER_THREAD] =
        core::array::from_fn(|i| values.get(first + i).map_or(0, |&value| value));
    let own_sum: u64 = own.iter().map(|&value| value as u64).sum();
    let through = block::inclusive_sum(own_sum);

    let mut before = 0;
    if t == 255 {
        publish(OWN, through, tile, flags, sums);
    }
    if wave::index() == 255 / wave::size() {
        before = look_back(tile, flags, sums);
    }
    if t == 255 {
        publish(THROUGH, before + through, tile, flags, sums);
    }

    let mut sum = (block::broadcast(before, 255) + through - own_sum) as u32;
    for (i, value) in own.into_iter().enumerate() {
        if let Some(slot) = values.get_mut(first + i) {
            *slot = sum;
        }
        sum += value;
    }
}

/// Replaces each value by the sum of those before it. It is an error if they all add up to 2^32.
pub fn exclusive_sums(values: &mut DeviceBuffer<u32>) -> isowave::Result<()> {
    let (device, tiles) = (values.device().clone(), values.len().div_ceil(TILE));
    let (mut started, mut flags) = (device.zeros(1)?, device.zeros(tiles)?);
    let (grid, mut sums) = (Grid::new(tiles, 256), device.zeros(tiles)?);
    scan_tiles::launch(&device, grid, values, &mut started, &mut flags, &mut sums)
}
