//! More live values than there are registers, in vector and in scalar code.

use crate::prelude::*;

/// Every value is live across a loop that threads leave at different times.
#[device]
fn crowded(a: u32, b: u32) -> u64 {
    let mut values = [0u64; 140];
    let mut x = (a as u64) << 32 | b as u64;
    #[unroll]
    for i in 0..140 {
        x = x.rotate_left(7) + 0x9e37_79b9;
        values[i] = x;
    }
    #[unroll(1)]
    for _ in 0..b % 3 {
        #[unroll]
        for i in 0..140 {
            values[i] ^= values[(i + 61) % 140] >> 3;
        }
    }
    #[unroll]
    for i in 0..140 {
        x = (x << 1) + values[i];
    }
    x
}

#[kernel(block = 1024)]
fn in_threads(a: &[u32], b: &[u32], out: &mut [u64]) {
    let i = global_idx().x;
    if i < out.len() {
        out[i] = crowded(a[i], b[i]);
    }
}

#[kernel]
fn in_blocks(a: &[u32], b: &[u32], out: &mut [u64]) {
    let i = block_idx().x;
    out[i] = crowded(a[i], b[i]);
}

fn spills(device: &Device) -> Outcome {
    let (a, b) = (samples::<u32>(1, 100), samples::<u32>(2, 100));
    let inputs = (device.upload(&a)?, device.upload(&b)?);
    let (mut vector, mut scalar) = (device.zeros(100)?, device.zeros(100)?);
    in_threads::launch(device, Grid::cover(100), &inputs.0, &inputs.1, &mut vector)?;
    in_blocks::launch(device, Grid::new(100, 1), &inputs.0, &inputs.1, &mut scalar)?;
    let expected: Vec<u64> = a.iter().zip(&b).map(|(&a, &b)| crowded(a, b)).collect();
    Ok(same(&vector.to_vec()?, &expected)? + same(&scalar.to_vec()?, &expected)?)
}

cases!(spills);
