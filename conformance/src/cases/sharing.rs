//! Each value is used by several later ones, so that a pass which takes them for a tree never ends.

use crate::prelude::*;

/// Neighbours look fit to be packed, until their literals are counted.
#[device]
fn mixed(first: f32, others: f32) -> f32 {
    let mut values = [others; 16];
    values[0] = first;
    #[unroll]
    for i in 0..768 {
        values[i % 16] = values[i % 16].mul_add(values[(i + 5) % 16], (i + 1) as f32 / 8192.0);
    }
    values.iter().sum()
}

#[kernel]
fn mix(values: &mut [f32]) {
    let i = global_idx().x;
    values[i] = mixed(values[i], values[i] * 0.5);
}

fn recurrence(device: &Device) -> Outcome {
    let start: Vec<f32> = (0..64).map(|i| i as f32 / 128.0).collect();
    let mut values = device.upload(&start)?;
    mix::launch(device, Grid::new(1, 64), &mut values)?;
    let expected: Vec<f32> = start.iter().map(|&x| mixed(x, x * 0.5)).collect();
    same(&values.to_vec()?, &expected)
}

/// Each mean might be the middle of a search, if the two before it were in order.
#[device]
fn means(mut older: u32, mut newer: u32) -> u32 {
    #[unroll]
    for _ in 0..100 {
        (older, newer) = (newer, (older + newer) / 2);
    }
    newer
}

differential!(means => u32);

/// Each loop starts at a product of products.
#[device]
fn tail_sum(x: &[u32], mut older: usize, mut newer: usize, end: usize) -> u32 {
    let mut total = 0;
    #[unroll]
    for _ in 0..24 {
        older *= newer;
        newer *= older;
        #[unroll(1)]
        for j in newer..end {
            total += x[j];
        }
    }
    total
}

#[kernel]
fn tail_sums(x: &[u32], out: &mut [u32], base: usize, end: usize) {
    let i = global_idx().x;
    out[i] = tail_sum(x, i, base, end);
}

fn products(device: &Device) -> Outcome {
    let (x, mut out) = (samples::<u32>(1, 9), device.zeros(64)?);
    tail_sums::launch(
        device,
        Grid::new(1, 64),
        &device.upload(&x)?,
        &mut out,
        1,
        9,
    )?;
    let expected: Vec<u32> = (0..64).map(|i| tail_sum(&x, i, 1, 9)).collect();
    same(&out.to_vec()?, &expected)
}

cases!(recurrence, products);
