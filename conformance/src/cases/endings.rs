//! Loops that know their last round before the next test, and what loops and guards teach of ranges.

use super::batches::{TABLE, entry};
use crate::prelude::*;

/// Each range may be empty, and may reach the end of its type.
#[device]
fn inclusive_adapters(a: u32, b: u32) -> u32 {
    let (low, reach) = (a.saturating_sub(b % 19), (b % 13) as i32 - 2);
    let mut x: u32 = (-reach..=reach).map(|i| TABLE[i as usize % 64]).sum();
    x = (low..=a).fold(x, |x, i| x * 3 + i);
    x = (low..=a).rev().fold(x, |x, i| x * 5 + i);
    x = (a as u8 | 0xe0..=b as u8).fold(x, |x, i| x * 7 + u32::from(i));
    for (place, i) in (a as i8..=b as i8).rev().enumerate().take(21) {
        x = x * 9 + i as u32 + place as u32;
    }
    for i in (low..=a).step_by(a as usize % 4 + 1) {
        x = x * 11 + i;
    }
    x
}

/// What is left of a range after a loop has had some of it, or all.
#[device]
fn inclusive_rests(a: u32, b: u32) -> [u32; 5] {
    let (mut range, mut x) = (a.saturating_sub(b % 7)..=a, 0);
    for i in range.by_ref() {
        x = x * 3 + i;
        if i % 8 == b % 11 {
            break;
        }
    }
    let (start, is_empty) = (*range.start(), range.is_empty());
    [
        x,
        start,
        is_empty.into(),
        range.contains(&a).into(),
        range.count() as u32,
    ]
}

#[device]
fn flags(a: u32, b: u32) -> u32 {
    let (mut x, mut i, mut done) = (a, 0, false);
    while !done && i < b % 23 {
        x = x * 5 + TABLE[i as usize];
        done = x % 7 == 0;
        i += if done { 100 } else { 1 };
    }
    let (mut state, mut rounds) = (2, 0);
    while state == 2 {
        x = x * 3 + rounds;
        rounds += 1;
        state = if rounds > a % 9 {
            x % 2 + 256 * (b % 2) + 2 * (b % 2)
        } else {
            2
        };
    }
    // Only a part of this one is tested, so the rest goes on changing.
    let mut word = 0;
    while word & 0xf0 == 0 {
        word += 0x101 + b % 5;
        x = x * 7 + word;
    }
    x + i + state + u32::from(done)
}

/// The last step of each may pass the end of its type.
#[device]
fn last_steps(a: u32, b: u32) -> u64 {
    let (mut x, step) = (0, (b | 1 << 28) as usize);
    #[unroll(1)]
    for i in (a..b.rotate_left(7)).step_by(step) {
        x = x * 3 + u64::from(i);
    }
    #[unroll(1)]
    for i in ((a as usize) << 32..!(b as usize % 3)).step_by(step << 32) {
        x = x * 5 + i as u64;
    }
    let mut rest = (u32::MAX - a % 31..u32::MAX - b % 3).step_by(7);
    #[unroll(1)]
    while let Some(i) = rest.next() {
        x = x * 7 + u64::from(i);
    }
    x + rest.count() as u64
}

/// Each variable is kept in most rounds, and only some of what it is given fits 32 bits.
#[device]
fn kept_values(a: u32, b: u32) -> [u64; 5] {
    let (mut best, mut place, mut far, mut wide) = (None, 0, 1 << 40, 0u64);
    let (mut earlier, mut later) = (3u64, 5);
    for i in 0..a as usize % 40 {
        let value = TABLE[i] ^ b;
        if best.is_none_or(|(_, least)| value < least) {
            best = Some((i, value));
        }
        for j in 0..b as usize % 4 {
            if (value >> j) % 5 == 0 {
                (place, far) = (i * 4 + j, u64::from(value));
            }
        }
        if value % 7 == 0 {
            wide = u64::from(value) << 9;
        }
        if value % 3 == 0 {
            (earlier, later) = (later, wide);
        }
    }
    [
        best.map_or(99, |best| best.0 as u64),
        place as u64,
        far,
        wide,
        earlier,
    ]
}

/// Each difference may be negative, and so very large.
#[device]
fn compared_differences(a: u32, b: u32) -> [u8; 10] {
    let (x, y, small) = (a as usize, b as usize, a as usize % 256);
    [
        x < y - 1,
        x.min(u32::MAX as usize - 1) >= y - 1,
        x.min(u32::MAX as usize - 1) < y - 2,
        small < 255 - y,
        small <= 255 - y,
        small < 254 - y,
        small == 255 - y,
        x - y % 1024 < 64,
        x - y <= small,
        (small as isize) < 255 - y as isize,
    ]
    .map(u8::from)
}

/// The sums take 33 bits.
#[device]
fn remainders_of_sums(a: u32, b: u32) -> [u64; 4] {
    let (x, y, period) = (u64::from(a), u64::from(b), u64::from((a ^ b).max(1)));
    let large = u64::from(b | 0xf000_0000);
    [
        (x + y) % period,
        (x + y) % large,
        (x + 7) % period,
        (x % period + y) % period,
    ]
}

#[device]
fn whole_parts(a: f32, b: f64) -> [u64; 4] {
    [
        (a as usize as f32).to_bits().into(),
        (b as u64 as f64).to_bits(),
        (a as u64 as f64).to_bits(),
        (b as u64 as f32).to_bits().into(),
    ]
}

#[device]
fn returns_by_a_load(a: u32, b: u32) -> u32 {
    if a >= 64 || TABLE[a as usize] % 3 == b % 3 {
        return 7;
    }
    TABLE[a as usize] + entry(b as usize)
}

differential!(inclusive_adapters, flags, returns_by_a_load => u32);
differential!(inclusive_rests => [u32; 5]);
differential!(remainders_of_sums => [u64; 4]);
differential!(last_steps => u64);
differential!(kept_values => [u64; 5]);
differential!(compared_differences => [u8; 10]);
differential!(whole_parts(f32, f64) -> [u64; 4], folded[(-0.5, 1e30)]);

/// The test of the index still counts after the load beside it.
#[kernel(deny(bounds_checks))]
fn halve_marked(marks: &[u32], out: &mut [u32]) {
    let i = global_idx().x;
    if i >= marks.len().min(out.len()) || marks[i] % 2 == 0 {
        return;
    }
    out[i] = marks[i] / 2;
}

fn guards_before_a_load(device: &Device) -> Outcome {
    let marks: Vec<u32> = samples(1, 100);
    let mut out = device.zeros(90)?;
    halve_marked::launch(device, Grid::new(2, 64), &device.upload(&marks)?, &mut out)?;
    let halves = marks[..90].iter().map(|mark| mark % 2 * (mark / 2));
    same(&out.to_vec()?, &halves.collect::<Vec<_>>())
}

cases!(guards_before_a_load);
