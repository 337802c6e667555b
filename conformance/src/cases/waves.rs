//! Every `wave` function. The host models a wave as a chunk of a slice.

use crate::prelude::*;

const THREADS: usize = 256;

/// Calls `lane` with each thread's wave and its place in it.
fn model<T, R>(device: &Device, values: &[T], lane: impl Fn(&[T], usize) -> R) -> Vec<R> {
    let waves = values.chunks(device.target().wave_size());
    let lanes = waves.flat_map(|wave| (0..wave.len()).map(move |place| (wave, place)));
    lanes.map(|(wave, place)| lane(wave, place)).collect()
}

fn shuffled<T: Copy>(wave: &[T], lane: usize, by: usize) -> [T; 4] {
    let below = lane.checked_sub(by);
    let above = lane.checked_add(by).filter(|&above| above < wave.len());
    let wrapped = [by % wave.len(), (lane ^ by) % wave.len()];
    [
        wrapped[0],
        wrapped[1],
        below.unwrap_or(lane),
        above.unwrap_or(lane),
    ]
    .map(|from| wave[from])
}

macro_rules! on_type {
    ($module:ident, $t:ident, $summable:expr) => {
        mod $module {
            use super::{THREADS, model, shuffled};
            use crate::prelude::*;

            #[device]
            fn shuffles(value: $t, by: usize) -> [$t; 4] {
                [
                    wave::shuffle(value, by),
                    wave::shuffle_xor(value, by),
                    wave::shuffle_up(value, by),
                    wave::shuffle_down(value, by),
                ]
            }

            #[kernel]
            fn moving(values: &[$t], each: &[usize], all: usize, out: &mut [[[$t; 4]; 3]]) {
                let i = global_idx().x;
                let value = values[i];
                out[i] = [
                    shuffles(value, each[i]),
                    shuffles(value, all),
                    [wave::first(value); 4],
                ];
            }

            fn shuffles_by_variables(device: &Device) -> Outcome {
                let values = samples::<$t>(1, THREADS);
                let mut each = samples::<usize>(2, THREADS);
                each[..THREADS / 2].iter_mut().for_each(|by| *by %= 72);
                let (input, distances) = (device.upload(&values)?, device.upload(&each)?);
                let (mut out, mut output) = (device.zeros(THREADS)?, Output::default());
                for all in [0, 1, 17, 31, 32, 33, 63, 64, (1 << 32) + 1, usize::MAX] {
                    let grid = Grid::new(2, THREADS / 2);
                    moving::launch(device, grid, &input, &distances, all, &mut out)?;
                    let threads: Vec<_> =
                        values.iter().copied().zip(each.iter().copied()).collect();
                    let expected = model(device, &threads, |wave, lane| {
                        let from = |by| shuffled(wave, lane, by).map(|thread| thread.0);
                        [from(wave[lane].1), from(all), [wave[0].0; 4]]
                    });
                    output += same(&out.to_vec()?, &expected)?;
                }
                Ok(output)
            }

            #[kernel]
            fn reducing(values: &[$t], out: &mut [[$t; 10]]) {
                let value = values[global_idx().x];
                out[global_idx().x] = [
                    wave::sum(value),
                    wave::min(value),
                    wave::max(value),
                    wave::sum_lanes::<1>(value),
                    wave::sum_lanes::<2>(value),
                    wave::sum_lanes::<4>(value),
                    wave::sum_lanes::<8>(value),
                    wave::sum_lanes::<16>(value),
                    wave::sum_lanes::<32>(value),
                    wave::sum(3 as $t),
                ];
            }

            fn reductions(device: &Device) -> Outcome {
                let values: Vec<$t> = $summable;
                let (input, mut out) = (device.upload(&values)?, device.zeros(THREADS)?);
                reducing::launch(device, Grid::new(2, THREADS / 2), &input, &mut out)?;
                let expected = model(device, &values, |wave, lane| {
                    let fold = |values: &[$t], f: fn($t, $t) -> $t| {
                        values[1..].iter().copied().fold(values[0], f)
                    };
                    let sum = |n: usize| fold(&wave[lane / n * n..][..n], |a, b| a + b);
                    let (least, most) = (fold(wave, $t::min), fold(wave, $t::max));
                    let threes = (3 * wave.len()) as $t;
                    [
                        sum(wave.len()),
                        least,
                        most,
                        sum(1),
                        sum(2),
                        sum(4),
                        sum(8),
                        sum(16),
                        sum(32),
                        threes,
                    ]
                });
                same(&out.to_vec()?, &expected)
            }

            cases!(by_wave_size: shuffles_by_variables, reductions);
        }
    };
}

on_type!(on_i8, i8, samples(3, THREADS));
on_type!(on_u16, u16, samples(3, THREADS));
on_type!(on_u32, u32, samples(3, THREADS));
on_type!(on_i32, i32, samples(3, THREADS));
on_type!(on_u64, u64, samples(3, THREADS));
on_type!(on_i64, i64, samples(3, THREADS));
on_type!(on_f32, f32, super::exactly_summable());
on_type!(on_f64, f64, super::exactly_summable());

fn exactly_summable<T: From<i16>>() -> Vec<T> {
    samples(3, THREADS).into_iter().map(T::from).collect()
}

/// A back end has special instructions for many of these distances.
#[kernel]
fn by_constants(values: &[u32], out: &mut [[[u32; 4]; 66]]) {
    let i = global_idx().x;
    #[unroll]
    for by in 0..66 {
        out[i][by] = [
            wave::shuffle(values[i], by),
            wave::shuffle_xor(values[i], by),
            wave::shuffle_up(values[i], by),
            wave::shuffle_down(values[i], by),
        ];
    }
}

fn shuffles_by_constants(device: &Device) -> Outcome {
    let (values, mut out) = (samples::<u32>(4, 128), device.zeros(128)?);
    let input = device.upload(&values)?;
    by_constants::launch(device, Grid::new(1, 128), &input, &mut out)?;
    let expected = model(device, &values, |wave, lane| {
        std::array::from_fn(|by| shuffled(wave, lane, by))
    });
    same(&out.to_vec()?, &expected)
}

#[kernel]
fn float_sums(values: &[f32], out: &mut [[f32; 4]]) {
    let value = values[global_idx().x];
    let holed = if global_idx().x % 5 == 0 {
        f32::NAN
    } else {
        value
    };
    out[global_idx().x] = [
        wave::sum(value),
        wave::sum_lanes::<8>(value),
        wave::min(holed),
        wave::max(holed),
    ];
}

#[kernel(block = 64)]
fn reduced_nans(out: &mut [[u64; 4]; 64]) {
    let t = thread_idx().x;
    let single = f32::from_bits(0x7fc0_0000 | t as u32 | (t as u32) << 31);
    let double = f64::from_bits(0x7ff8 << 48 | t as u64 | (t as u64) << 63);
    out[t] = [
        wave::sum(single).to_bits().into(),
        wave::max(single).to_bits().into(),
        wave::sum(double).to_bits(),
        wave::min(double).to_bits(),
    ];
}

/// Which NaN comes out is open, but a branch on its bits counts as uniform.
fn all_lanes_get_one_nan(device: &Device) -> Outcome {
    let mut out = device.zeros::<[u64; 4]>(64)?;
    reduced_nans::launch(device, Grid::cover(64), &mut out)?;
    let out = out.to_vec()?;
    let agrees = |t: usize| u32::from(out[t] == out[t / 32 * 32]);
    same(&Vec::from_iter((0..64).map(agrees)), &[1; 64])
}

/// Sums are a balanced tree over neighbours; `min` and `max` pass over NaN, as `f32`'s do.
fn float_order_and_nan(device: &Device) -> Outcome {
    fn tree(values: &[(usize, f32)]) -> f32 {
        match values.split_at(values.len() / 2) {
            ([], [(_, value)]) => *value,
            (low, high) => tree(low) + tree(high),
        }
    }
    let values = samples::<i16>(5, 128).into_iter();
    let values: Vec<f32> = values.map(|x| f32::from(x) / 7.0 + 0.1).collect();
    let (input, mut out) = (device.upload(&values)?, device.zeros(128)?);
    float_sums::launch(device, Grid::new(1, 128), &input, &mut out)?;
    let threads: Vec<_> = values.into_iter().enumerate().collect();
    let expected = model(device, &threads, |wave, lane| {
        let numbers = wave.iter().filter(|(i, _)| i % 5 != 0).map(|&(_, x)| x);
        let least = numbers.clone().fold(f32::NAN, f32::min);
        let most = numbers.fold(f32::NAN, f32::max);
        [tree(wave), tree(&wave[lane / 8 * 8..][..8]), least, most]
    });
    same(&out.to_vec()?, &expected)
}

#[kernel]
fn voting(values: &[u32], flag: u32, out: &mut [[u64; 7]]) {
    let value = values[global_idx().x];
    let mut vote = value % 2 == 1;
    if value > 1 {
        vote = value % 3 == 0;
    }
    out[global_idx().x] = [
        wave::ballot(vote),
        wave::any(vote) as u64,
        wave::all(vote) as u64,
        wave::ballot(!vote),
        wave::ballot(flag == 1),
        wave::ballot(true) + wave::any(false) as u64,
        wave::shuffle_xor(vote, 1) as u64,
    ];
}

fn votes(device: &Device) -> Outcome {
    let mut values = samples::<u32>(6, THREADS);
    values[..64].fill(0);
    values[64..128].fill(1);
    let (input, mut out) = (device.upload(&values)?, device.zeros(THREADS)?);
    voting::launch(device, Grid::new(1, THREADS), &input, 1, &mut out)?;
    let expected = model(device, &values, |wave, lane| {
        let vote = |&value: &u32| u64::from(value == 1 || value > 1 && value % 3 == 0);
        let mask = wave.iter().rev().fold(0, |mask, x| mask << 1 | vote(x));
        let full = u64::MAX >> (64 - wave.len());
        let (any, all) = (u64::from(mask != 0), u64::from(mask == full));
        [
            mask,
            any,
            all,
            mask ^ full,
            full,
            full,
            vote(&wave[lane ^ 1]),
        ]
    });
    same(&out.to_vec()?, &expected)
}

#[kernel]
fn placing(out: &mut [[usize; 5]]) {
    let (t, size) = (thread_idx(), block_dim());
    let linear = (t.z * size.y + t.y) * size.x + t.x;
    let limits = wave::MIN_SIZE + wave::MAX_SIZE;
    out[linear] = [
        wave::size(),
        wave::lane(),
        wave::index(),
        wave::first(linear),
        limits,
    ];
}

fn lanes_are_consecutive_threads(device: &Device) -> Outcome {
    let (size, mut output) = (device.target().wave_size(), Output::default());
    for block in [(192, 1, 1), (8, 24, 1), (3, 16, 4), (1, 3, 64)] {
        let mut out = device.zeros(192)?;
        placing::launch(device, Grid::new(1, block), &mut out)?;
        let limits = wave::MIN_SIZE + wave::MAX_SIZE;
        let row = |t| [size, t % size, t / size, t / size * size, limits];
        output += same(&out.to_vec()?, &(0..192).map(row).collect::<Vec<_>>())?;
    }
    Ok(output)
}

/// Control flow that is uniform in each wave but not in the block, after paths have rejoined.
#[kernel]
fn converging(values: &[u32], out: &mut [[u32; 2]]) {
    let i = global_idx().x;
    let (mut value, mut rounds) = (values[i], 0);
    while value % 4 != 0 {
        value += 1;
    }
    if wave::index() % 2 == 1 {
        value = wave::shuffle_xor(value, 3);
    }
    let mut rest = value;
    while wave::any(rest > 1000) {
        if rest > 1000 {
            rest /= 7;
        }
        rounds += 1;
    }
    out[i] = [wave::sum(rest) + value, rounds];
}

fn operations_under_wave_uniform_control(device: &Device) -> Outcome {
    let size = device.target().wave_size();
    let values: Vec<u32> = (samples::<u32>(7, THREADS).iter().enumerate())
        .map(|(i, value)| value >> (i / 32 * 4))
        .collect();
    let (input, mut out) = (device.upload(&values)?, device.zeros(THREADS)?);
    converging::launch(device, Grid::new(1, THREADS), &input, &mut out)?;
    let value = |i: usize| (values[i ^ (i / size % 2 * 3)] + 3) / 4 * 4;
    let values: Vec<u32> = (0..THREADS).map(value).collect();
    let expected = model(device, &values, |wave, lane| {
        let (mut sum, mut most) = (wave[lane], 0);
        for &value in wave {
            let (mut rest, mut rounds) = (value, 0);
            while rest > 1000 {
                (rest, rounds) = (rest / 7, rounds + 1);
            }
            (sum, most) = (sum + rest, most.max(rounds));
        }
        [sum, most]
    });
    same(&out.to_vec()?, &expected)
}

cases!(
    by_wave_size:
    shuffles_by_constants,
    float_order_and_nan,
    all_lanes_get_one_nan,
    votes,
    lanes_are_consecutive_threads,
    operations_under_wave_uniform_control,
);
