//! Shared memory and barriers.

use crate::prelude::*;

#[kernel(block = 256)]
fn tree(values: &[u64], sums: &mut [u64]) {
    #[shared]
    let mut partial: [u64; 256];
    let (t, i) = (thread_idx().x, global_idx().x);
    partial[t] = if i < values.len() { values[i] } else { 0 };
    let mut width = 128;
    while width > 0 {
        sync_shared();
        if t < width {
            partial[t] += partial[t + width];
        }
        width /= 2;
    }
    if t == 0 {
        sums[block_idx().x] = partial[0];
    }
}

fn tree_reduction(device: &Device) -> Outcome {
    let (values, mut sums) = (samples::<u64>(1, 700), device.zeros(3)?);
    let input = device.upload(&values)?;
    tree::launch(device, Grid::cover(700), &input, &mut sums)?;
    let sum = |block: &[u64]| block.iter().fold(0, |sum, value| sum + value);
    let expected: Vec<u64> = values.chunks(256).map(sum).collect();
    same(&sums.to_vec()?, &expected)
}

#[kernel(block = 128)]
fn leave_early(values: &mut [u32], live: usize) {
    #[shared]
    let mut staged: [u32; 128];
    let t = thread_idx().x;
    if t >= live {
        return;
    }
    staged[t] = values[t];
    sync_threads();
    values[t] = staged[live - 1 - t];
    if t % 2 == 1 {
        return;
    }
    sync_threads();
    if t + 1 < live {
        values[t] ^= values[t + 1];
    }
}

/// Parts of waves and whole waves leave before the barriers.
fn barriers_after_early_returns(device: &Device) -> Outcome {
    let mut output = Output::default();
    for live in [0, 1, 31, 32, 33, 64, 77, 128] {
        let mut expected = samples::<u32>(2, 128);
        let mut values = device.upload(&expected)?;
        leave_early::launch(device, Grid::cover(128), &mut values, live)?;
        expected[..live].reverse();
        for pair in expected[..live].chunks_exact_mut(2) {
            pair[0] ^= pair[1];
        }
        output += same(&values.to_vec()?, &expected)?;
    }
    Ok(output)
}

#[kernel(block = 96)]
fn leave_in_turn(out: &mut [u32]) {
    #[shared]
    let mut cells: [u32; 96];
    let t = thread_idx().x;
    let mut value = t as u32;
    for round in 0..5 {
        cells[t] = value;
        sync_shared();
        value = value * 3 + cells[(t + 41) % 96];
        sync_shared();
        if t / 20 == round {
            out[t] = value;
            return;
        }
    }
}

fn returns_inside_a_loop_with_barriers(device: &Device) -> Outcome {
    let mut out = device.zeros(96)?;
    leave_in_turn::launch(device, Grid::cover(96), &mut out)?;
    let (mut values, mut cells): (Vec<u32>, _) = ((0..96).collect(), [0; 96]);
    for round in 0..5 {
        cells[round * 20..].copy_from_slice(&values[round * 20..]);
        for t in round * 20..96 {
            values[t] = values[t] * 3 + cells[(t + 41) % 96];
        }
    }
    same(&out.to_vec()?, &values)
}

#[device]
fn read(cell: &u32) -> u32 {
    *cell
}

/// The same addresses are read on both sides of each barrier, also through a `&`.
#[kernel(block = 96)]
fn reread(global: &mut [u32], rounds: u32, out: &mut [u32]) {
    #[shared]
    let mut shared: [u32; 1];
    let t = thread_idx().x;
    if t == 0 {
        shared[0] = 1;
    }
    sync_threads();
    let mut seen = 0;
    for round in 0..rounds {
        seen = seen * 7 + read(&global[0]) + read(&shared[0]);
        sync_threads();
        if t == 95 - 20 * round as usize {
            global[0] += 10;
            shared[0] *= 2;
        }
        sync_threads();
        seen += global[0] + shared[0];
    }
    out[t] = seen;
}

fn loads_are_not_reused_across_barriers(device: &Device) -> Outcome {
    let (mut global, mut out) = (device.zeros(1)?, device.zeros(96)?);
    reread::launch(device, Grid::cover(96), &mut global, 4, &mut out)?;
    let state = |round: u32| 10 * round + (1 << round);
    let seen = (0..4).fold(0, |seen, round| seen * 7 + state(round) + state(round + 1));
    same(&out.to_vec()?, &[seen; 96])
}

#[device]
fn mirrored(value: u32) -> u32 {
    #[shared]
    let mut cells: [u32; 64];
    cells[thread_idx().x] = value;
    sync_shared();
    let result = cells[63 - thread_idx().x];
    sync_shared();
    result
}

#[kernel(block = 64)]
fn with_helpers(out: &mut [u32]) {
    #[shared]
    let mut own: [u32; 64];
    let t = thread_idx().x;
    own[t] = 1000 * t as u32;
    let mut value = mirrored(global_idx().x as u32) + t as u32 * 2;
    if block_idx().x == 1 {
        value = mirrored(value);
    }
    out[global_idx().x] = value + own[(t + 32) % 64];
}

fn shared_memory_in_helpers(device: &Device) -> Outcome {
    let mut out = device.zeros(192)?;
    with_helpers::launch(device, Grid::cover(192), &mut out)?;
    let value = |i: u32| (i ^ 63) + i % 64 * 2;
    let expected = (0..192).map(|i| value(if i / 64 == 1 { i ^ 63 } else { i }));
    let expected = expected.zip(0..).map(|(x, i)| x + 1000 * ((i + 32) % 64));
    same(&out.to_vec()?, &expected.collect::<Vec<_>>())
}

#[kernel]
fn dynamic(#[shared] bytes: &mut [u8], #[shared] wides: &mut [u64], out: &mut [[u64; 4]]) {
    #[shared]
    let mut fixed: [u16; 3];
    let t = thread_idx().x;
    let mut i = t;
    while i < wides.len() {
        wides[i] = !(i as u64);
        i += block_dim().x;
    }
    if t < bytes.len() {
        bytes[t] = t as u8 + 1;
    }
    if t < 3 {
        fixed[t] = 500 + t as u16;
    }
    sync_shared();
    out[t] = [
        bytes[(t + 1) % bytes.len()] as u64,
        wides[wides.len() - 1 - t],
        wides[t],
        fixed[t % 3] as u64,
    ];
}

/// The last size is all that the device has.
fn dynamic_beside_static(device: &Device) -> Outcome {
    let mut output = Output::default();
    for (bytes, wides) in [
        (1, 64),
        (37, 1001),
        (16, (device.max_shared_bytes() - 32) / 8),
    ] {
        let (mut out, sizes) = (device.zeros(64)?, [bytes, wides].map(Shared::len));
        dynamic::launch(device, Grid::new(1, 64), sizes[0], sizes[1], &mut out)?;
        let row = |t: usize| [(t + 1) % bytes + 1, !(wides - 1 - t), !t, 500 + t % 3];
        let expected: Vec<_> = (0..64).map(|t| row(t).map(|x| x as u64)).collect();
        let found = same(&out.to_vec()?, &expected)?;
        if wides <= 1001 {
            output += found;
        }
    }
    Ok(output)
}

#[kernel(block = (32, 32))]
fn transposing(cells: &mut [[[f32; 32]; 32]]) {
    #[shared]
    let mut tile: [[f32; 33]; 32];
    let (x, y, block) = (thread_idx().x, thread_idx().y, block_idx().x);
    tile[y][x] = cells[block][y][x];
    sync_threads();
    cells[block][y][x] = tile[x][y];
}

fn largest_block(device: &Device) -> Outcome {
    let values = samples::<f32>(3, 2048);
    let mut cells = device.upload(&values)?;
    transposing::launch(device, Grid::new(2, (32, 32)), cells.cast_mut()?)?;
    let from = |i: usize| values[i / 1024 * 1024 + i % 32 * 32 + i / 32 % 32];
    same(&cells.to_vec()?, &(0..2048).map(from).collect::<Vec<_>>())
}

cases!(
    tree_reduction,
    barriers_after_early_returns,
    returns_inside_a_loop_with_barriers,
    loads_are_not_reused_across_barriers,
    shared_memory_in_helpers,
    dynamic_beside_static,
    largest_block,
);
