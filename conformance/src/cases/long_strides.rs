//! Loops that run in batches only to have more loads in flight: over the whole grid, or with slow work in each round.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::prelude::*;

#[device]
const BLOCK: usize = 64;
/// Around a whole number of batches, for one block and for three.
const LENGTHS: [usize; 8] = [1, 64, 193, 255, 256, 257, 769, 1777];

fn numbers(len: usize) -> Vec<u32> {
    (1..=len as u32).map(|at| at * at % 1009 + 1).collect()
}

#[device]
fn mix(sum: u32, word: u32) -> u32 {
    sum.wrapping_mul(3).wrapping_add(word)
}

#[kernel(block = 64)]
fn over_the_grid(x: &[u32], y: &mut [u32], out: &mut [[u32; 3]]) {
    let (first, stride) = (global_idx().x, grid_dim().x * block_dim().x);
    let (mut sums, mut at) = ([0; 3], first as u32);
    for i in (first..x.len()).step_by(stride) {
        sums[0] = mix(sums[0], x[i]);
    }
    while at < x.len() as u32 {
        sums[1] = mix(sums[1], 100_000 / x[at as usize]);
        at += stride as u32;
    }
    for i in (first..y.len()).step_by(stride) {
        y[i] = mix(y[i], x[i]);
        sums[2] += 1;
    }
    out[first] = sums;
}

fn strides_of_the_grid(device: &Device) -> Outcome {
    let mut output = Output::default();
    for (len, blocks) in LENGTHS.into_iter().flat_map(|len| [(len, 1), (len, 3)]) {
        let (x, threads) = (numbers(len), blocks * BLOCK);
        let mut sums = vec![[0; 3]; threads];
        for (at, &word) in x.iter().enumerate() {
            let [plain, divided, count] = sums[at % threads];
            sums[at % threads] = [mix(plain, word), mix(divided, 100_000 / word), count + 1];
        }
        let (mut y, mut out) = (device.upload(&x)?, device.upload(&vec![[9; 3]; threads])?);
        let grid = Grid::new(blocks, BLOCK);
        over_the_grid::launch(device, grid, &device.upload(&x)?, &mut y, &mut out)?;
        output += same(out.to_vec()?.as_flattened(), sums.as_flattened())?;
        output += same(&y.to_vec()?, &Vec::from_iter(x.iter().map(|word| word * 4)))?;
    }
    Ok(output)
}

#[kernel(block = 64)]
fn tally(x: &[u32], bins: &[AtomicU32; 16]) {
    for i in (global_idx().x..x.len()).step_by(grid_dim().x * BLOCK) {
        bins[x[i] as usize % 16].fetch_add(i as u32, Ordering::Relaxed);
    }
}

fn atomics_in_each_round(device: &Device) -> Outcome {
    let mut output = Output::default();
    for len in LENGTHS {
        let (x, mut expected) = (numbers(len), [0; 16]);
        for (at, word) in (0..).zip(&x) {
            expected[*word as usize % 16] += at;
        }
        let mut bins = device.upload(&[0u32; 16])?;
        tally::launch(device, Grid::new(2, BLOCK), &device.upload(&x)?, &mut bins)?;
        output += same(&bins.to_vec()?, &expected)?;
    }
    Ok(output)
}

/// Each lane gets its neighbour's words, so both must be in the same round, in the loop and after it.
#[kernel(block = 64)]
fn swapping(x: &[[u32; BLOCK]], out: &mut [u32; BLOCK]) {
    let (t, mut sum) = (thread_idx().x, 0);
    for i in 0..x.len() {
        sum = mix(sum, wave::shuffle_xor(x[i][t], 1));
    }
    out[t] = wave::shuffle_xor(sum, 2);
}

fn waves_in_each_round(device: &Device) -> Outcome {
    let mut output = Output::default();
    for rounds in [1, 3, 4, 5, 11] {
        let x = numbers(rounds * BLOCK);
        let rows = x.as_chunks::<BLOCK>().0;
        let expected = (0..BLOCK).map(|t| rows.iter().fold(0, |sum, row| mix(sum, row[t ^ 3])));
        let mut out = device.upload(&[0; BLOCK])?;
        swapping::launch(device, Grid::new(1, BLOCK), &device.upload(rows)?, &mut out)?;
        output += same(&out.to_vec()?, &Vec::from_iter(expected))?;
    }
    Ok(output)
}

/// Each block has its own number of rounds, and each lane runs out of room for a batch at its own.
#[kernel(block = 64)]
fn ragged(x: &[u32], ends: &[[u32; 2]], out: &mut [u32]) {
    let ([start, len], mut sum) = (ends[block_idx().x], 0);
    for i in 0..len as usize {
        let word = x[start as usize + thread_idx().x + i];
        sum = mix(sum, wave::sum_lanes::<2>(word));
    }
    out[global_idx().x] = wave::shuffle_xor(sum, 2);
}

fn waves_agree_on_each_batch(device: &Device) -> Outcome {
    let (x, ends) = (numbers(90), [[0, 0], [3, 3], [1, 9], [4, 23], [0, 27]]);
    let expected = ends.iter().flat_map(|&[start, len]| {
        let rounds = x[start as usize..].windows(BLOCK).take(len as usize);
        let pair = |t: usize| move |sum, row: &[u32]| mix(sum, row[t ^ 2] + row[t ^ 3]);
        (0..BLOCK).map(move |t| rounds.clone().fold(0, pair(t)))
    });
    let (grid, mut out) = (Grid::new(5, BLOCK), device.zeros(5 * BLOCK)?);
    let (words, places) = (device.upload(&x)?, device.upload(&ends)?);
    ragged::launch(device, grid, &words, &places, &mut out)?;
    same(&out.to_vec()?, &Vec::from_iter(expected))
}

cases!(
    waves_agree_on_each_batch,
    strides_of_the_grid,
    atomics_in_each_round,
    waves_in_each_round
);
