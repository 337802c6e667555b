//! Functions that stay functions: their arguments, their results, and what may happen inside.

use crate::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering};

#[device]
mod callees {
    #[derive(Clone, Copy)]
    pub struct Mixed {
        pub flag: bool,
        pub byte: i8,
        pub wide: u64,
        pub real: f64,
        pub vector: [f32; 4],
    }

    #[inline(never)]
    pub fn turn(m: Mixed, by: u16) -> Mixed {
        let [x, y, z, w] = m.vector;
        Mixed {
            flag: !m.flag ^ (by > 9),
            byte: m.byte - by as i8,
            wide: m.wide.rotate_left(by as u32),
            real: m.real * 0.5,
            vector: [w, x + by as f32, y, z],
        }
    }

    #[inline(never)]
    pub fn divide(a: u32, b: u32) -> Option<(u32, u8)> {
        if b == 0 {
            return None;
        }
        Some((a / b, (a % b) as u8))
    }

    /// More than any target passes in registers.
    #[inline(never)]
    pub fn reversed(words: [u32; 40], extra: u32) -> [u32; 40] {
        core::array::from_fn(|i| words[39 - i] + extra)
    }

    /// Its array has to be in memory.
    #[inline(never)]
    pub fn shuffled(seed: u32, pick: u32) -> u32 {
        let mut cells = [seed; 11];
        for round in 0..pick % 5 {
            cells[(seed + round) as usize % 11] += round + 1;
        }
        cells[pick as usize % 11] + mix(cells[seed as usize % 11], pick)
    }

    #[inline(never)]
    pub fn mix(a: u32, b: u32) -> u32 {
        if a % 3 == 0 {
            return b;
        }
        (a ^ b >> 3) * 0x9e37_79b9
    }

    #[inline(never)]
    pub fn bump(cell: &mut u32, by: u32) -> u32 {
        *cell = *cell * 3 + by;
        *cell
    }
}

#[device]
fn aggregates(a: u32, b: u32) -> [u64; 5] {
    let start = callees::Mixed {
        flag: a < b,
        byte: a as i8,
        wide: a as u64 * b as u64,
        real: b as f64,
        vector: [a as f32, b as f32, 1.0, 2.0],
    };
    let first = callees::turn(start, b as u16);
    let second = callees::turn(first, 3);
    let (quotient, rest) = callees::divide(a, b).unwrap_or((7, 8));
    let words = callees::reversed(core::array::from_fn(|i| a * i as u32), b);
    [
        first.wide + second.wide + start.wide,
        (first.flag as i64 + 2 * second.flag as i64 + 4 * second.byte as i64) as u64,
        (second.real + second.vector[2] as f64 - first.vector[0] as f64).to_bits(),
        quotient as u64 + ((rest as u64) << 32),
        words.iter().fold(0, |sum, &word| sum * 31 + word as u64),
    ]
}
differential!(aggregates => [u64; 5]);

/// Each result outlives the later calls, and each argument is made before the earlier ones.
#[device]
fn in_a_row(a: u32, b: u32) -> u32 {
    let (x, y) = (callees::mix(a, b), callees::mix(b, a));
    let z = callees::mix(callees::mix(y, 1), callees::mix(x, 2));
    x - 3 * y + 5 * z
}

#[device]
fn divergent(a: u32, b: u32) -> u32 {
    let (mut total, odd) = (b, a % 2 == 1);
    for round in 0..a % 7 {
        if (b >> round) & 1 == 0 {
            total += callees::mix(total, round);
        } else if callees::mix(a, round) % 5 == 0 {
            break;
        }
    }
    if odd && callees::divide(a, b % 3).is_none() {
        return total + 1;
    }
    total ^ callees::mix(b, odd as u32)
}

/// The caller's array must survive the callee's, and be changed through a reference.
#[device]
fn frames(a: u32, b: u32) -> u32 {
    let mut own = [a, b, 3, 4, 5, 6];
    let before = own[b as usize % 6];
    own[a as usize % 6] += callees::shuffled(a, b);
    let bumped = callees::bump(&mut own[b as usize % 6], a);
    let mut single = before;
    callees::bump(&mut single, bumped);
    own.iter().fold(single, |sum, cell| sum * 7 + cell) + callees::shuffled(b, bumped)
}
differential!(in_a_row, divergent, frames => u32);

#[device]
#[inline(never)]
fn lookup(index: u64, divisor: u64) -> u64 {
    [5, 6, 7, 8][index as usize] / divisor
}

#[device]
#[inline(never)]
fn deep(a: u64, b: u64) -> u64 {
    if a == b { 1 } else { lookup(a, b) + 2 }
}

#[device]
fn panics_in_callees(a: u64, b: u64) -> u64 {
    deep(a % 8, b) * deep(b % 4, 3)
}
panicking!(panics_in_callees, [(1, 2), (1, 0), (7, 1)]);

#[device]
#[inline(never)]
fn rotated(value: u32, #[uniform(block)] by: usize) -> u32 {
    #[shared]
    let mut ring: [u32; 128];
    ring[thread_idx().x] = value;
    sync_shared();
    let other = ring[(thread_idx().x + by) % 128];
    sync_shared();
    other + block_idx().x as u32
}

#[device]
#[inline(never)]
fn group_sums(value: u32, #[uniform] rounds: u32) -> u32 {
    let mut total = value;
    for _ in 0..rounds {
        total = wave::sum_lanes::<8>(total) + (wave::lane() % 8) as u32;
    }
    total
}

#[kernel(block = 128)]
fn together(values: &mut [u32], by: usize) {
    let i = global_idx().x;
    let moved = rotated(rotated(values[i], by), 1);
    let rounds = wave::first(thread_idx().x as u32 / 64 + 1);
    values[i] = group_sums(moved, rounds) + block::sum(group_sums(1, 0));
}

fn barriers_and_wave_operations(device: &Device) -> Outcome {
    let input = samples::<u32>(1, 256);
    let mut values = device.upload(&input)?;
    together::launch(device, Grid::cover(256), &mut values, 70)?;
    let moved = |i: usize| input[i / 128 * 128 + (i + 71) % 128] + i as u32 / 128 * 2;
    let expected = (0..256).map(|i| {
        let once: u32 = (i / 8 * 8..i / 8 * 8 + 8).map(moved).sum();
        let group = if i % 128 < 64 { once } else { 8 * once + 28 };
        group + i as u32 % 8 + 128
    });
    same(&values.to_vec()?, &expected.collect::<Vec<_>>())
}

#[device]
#[inline(never)]
fn texel(image: Sampler2D<f32>, x: usize) -> f32 {
    image.sample((x as f32 + 0.5) / 4.0, 0.5) + image.load(3 - x, 0) * 10.0
}

#[device]
#[inline(never)]
fn fetch(#[buffer] words: &[u32], #[buffer] counts: &[AtomicU32], index: usize) -> u32 {
    buffer::atomic(counts, index).fetch_add(1, Ordering::Relaxed);
    buffer::load(words, index)
}

#[kernel]
fn with_descriptors(
    images: &[Sampler2D<f32>],
    #[buffer] words: &[u32],
    #[buffer] counts: &[AtomicU32],
    out: &mut [f32],
) {
    let t = thread_idx().x;
    if t % 3 != 0 {
        out[t] = texel(images[0], t % 4) + 100.0 * texel(images[1], t / 4 % 4);
    } else {
        out[t] = (fetch(words, counts, t / 3) + fetch(&words[1..], counts, t / 3)) as f32;
    }
}

fn samplers_and_buffers_as_arguments(device: &Device) -> Outcome {
    let (rows, words) = (
        [[1.0f32, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]],
        [10u32, 20, 30],
    );
    let (first, second) = (
        device.upload_image((4, 1), &rows[0])?,
        device.upload_image((4, 1), &rows[1])?,
    );
    let images = device.upload_samplers(&[
        first.sampler(Filter::Nearest, AddressMode::Clamp)?,
        second.sampler(Filter::Nearest, AddressMode::Clamp)?,
    ])?;
    let (input, mut counts, mut out) =
        (device.upload(&words)?, device.zeros(2)?, device.zeros(40)?);
    with_descriptors::launch(
        device,
        Grid::new(1, 40),
        &images,
        &input,
        &mut counts,
        &mut out,
    )?;
    let texel = |image: usize, x: usize| rows[image][x] + rows[image][3 - x] * 10.0;
    let expected = (0..40).map(|t| match t % 3 {
        0 => words.iter().skip(t / 3).take(2).sum::<u32>() as f32,
        _ => texel(0, t % 4) + 100.0 * texel(1, t / 4 % 4),
    });
    Ok(same(&out.to_vec()?, &expected.collect::<Vec<_>>())? + same(&counts.to_vec()?, &[2, 2])?)
}

/// The callee writes what the caller has just read, in each space and in a choice between them.
#[kernel(block = 64)]
fn side_effects(global: &mut [u32], out: &mut [[u32; 4]]) {
    #[shared]
    let mut shared: [u32; 64];
    let t = thread_idx().x;
    shared[t] = t as u32;
    let before = global[t] + shared[t];
    callees::bump(&mut global[t], 1);
    callees::bump(&mut shared[t], 2);
    let between = global[t] + shared[t];
    let either = if t % 3 == 0 {
        &mut global[t]
    } else {
        &mut shared[t]
    };
    callees::bump(either, 3);
    out[t] = [before, between, global[t], shared[t]];
}

fn callees_write_memory(device: &Device) -> Outcome {
    let (mut global, mut out) = (device.upload(&[100u32; 64])?, device.zeros(64)?);
    side_effects::launch(device, Grid::cover(64), &mut global, &mut out)?;
    let row = |t: u32| {
        let [global, shared] = if t % 3 == 0 {
            [906, 3 * t + 2]
        } else {
            [301, 9 * t + 9]
        };
        [100 + t, 303 + 3 * t, global, shared]
    };
    same(&out.to_vec()?, &(0..64).map(row).collect::<Vec<_>>())
}

#[device]
fn eight_times(a: u32, step: impl Fn(u32) -> u32) -> u32 {
    step(step(step(step(step(step(step(step(a))))))))
}

/// Over a thousand operations.
#[device]
fn long(a: u32) -> u32 {
    let step = |x: u32| ((x ^ x >> 7) * 0x0101_0193).rotate_left(5) + 3;
    let quarter = |x| eight_times(x, |y| eight_times(y, step));
    quarter(quarter(quarter(quarter(a))))
}

#[kernel]
fn often(values: &mut [u32]) {
    let a = values[thread_idx().x];
    let b = long(long(long(long(a)))) + long(a + 1) + long(a + 2) + long(a + 3) + long(a + 4);
    values[thread_idx().x] = callees::mix(b, long(b) + long(a + 5) + long(a + 6) + long(a + 7));
}

fn never_inlined_and_large_functions_stay(device: &Device) -> Outcome {
    let ptx = String::from_utf8_lossy(often::KERNEL.binary(Target::Ptx).unwrap_or(b""));
    for name in ["long", "mix"] {
        let defines = |line: &str| line.contains(".func") && line.contains(name);
        ensure!(ptx.lines().any(defines), "`{name}` is not a function");
    }
    let input = samples::<u32>(2, 40);
    let mut values = device.upload(&input)?;
    often::launch(device, Grid::new(1, 40), &mut values)?;
    let expected = input.into_iter().map(|a| {
        let sum = |from, to| (from..to).map(|n| long(a + n)).sum::<u32>();
        let b = long(long(long(long(a)))) + sum(1, 5);
        callees::mix(b, long(b) + sum(5, 8))
    });
    same(&values.to_vec()?, &expected.collect::<Vec<_>>())
}

cases!(
    barriers_and_wave_operations,
    samplers_and_buffers_as_arguments,
    callees_write_memory,
    never_inlined_and_large_functions_stay,
);
