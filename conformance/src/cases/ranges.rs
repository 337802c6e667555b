//! Arithmetic that range analysis could wrongly narrow to 32 bits, or wrongly decide.

use crate::prelude::*;

#[device]
fn widened(a: u32, b: u32) -> [u64; 12] {
    let (x, y) = (a as usize, b as usize);
    [
        (x + y) as u64,
        (x - y) as u64,
        (x * y) as u64,
        (x << 1) as u64,
        (x * y + x >> 31) as u64,
        ((x + y) / 2) as u64,
        ((x - y) % 7) as u64,
        (x + 1 > x) as u64,
        (x - 1 < x) as u64,
        (a + 1) as usize as u64,
        (a as i32 as usize + y) as u64,
        (x >> y % 64) as u64,
    ]
}

#[device]
fn decided(a: u32, b: u32) -> [u64; 12] {
    let (signed, small) = (a as i32, b % 256);
    [
        (a + 1 > a) as u64,
        (signed + 1 > signed) as u64,
        (a % 8 + small < 262) as u64,
        (a % 8 - 1 < 8) as u64,
        (signed % 8 >= 0) as u64,
        (signed >> 1 < 0) as u64,
        ((small as u8 as i8) < 0) as u64,
        (small << 24 >> 24 == small) as u64,
        ((small << 25) as i32 >= 0) as u64,
        (small * 0x0101_0102 >= small) as u64,
        (a | small >= 255) as u64,
        ((a & 0xf0 ^ small) <= 0xf0) as u64,
    ]
}

/// What a branch proves holds only on its own side, and only for that signedness.
#[device]
fn learnt_from_branches(a: u32, b: u32) -> u64 {
    let mut trace = 0;
    if a < b {
        trace += 1 + 2 * (a + 1 <= b) as u64 + 4 * (a + 2 <= b) as u64;
        trace += 8 * ((a as i32) < b as i32) as u64 + 16 * (a + 2 > a) as u64;
    }
    if (a as i32) < 10 {
        trace += 32 * (a < 10) as u64;
    }
    if a < 8 || b < 8 {
        trace += 64 * (a < 8) as u64;
    }
    if !(a > 3 && b > 3) {
        trace += 128 * (b <= 3) as u64;
    }
    if a as u8 == 0 {
        trace += 256 * (a == 0) as u64;
    }
    if a != 0 {
        trace += 512 * (a * 2 != 0) as u64 + 1024 * (a - 1 < a) as u64;
    }
    trace + 2048 * (a < b) as u64
}

#[device]
fn growing_past_32_bits(a: u32, b: u32) -> u64 {
    let (mut index, mut sum) = (a as usize, 0);
    for _ in 0..b % 5 {
        index += b as usize;
        sum += index >> 30;
    }
    let mut cursor = a as usize;
    while cursor < b as usize {
        cursor += 0xc000_0000;
    }
    (sum + index + cursor * 3) as u64
}

differential!(widened, decided => [u64; 12]);
differential!(learnt_from_branches, growing_past_32_bits => u64);

#[kernel]
fn scaled_indices(factor: u32, out: &mut [[u64; 5]]) {
    let i = global_idx().x;
    out[i] = scale(i, factor);
}

#[device]
fn scale(i: usize, factor: u32) -> [u64; 5] {
    [
        (i * factor as usize) as u64,
        (i << 30) as u64,
        (i - 5) as u64,
        (i + 0xffff_fff0) as u64,
        (i - 5 < 100) as u64,
    ]
}

fn thread_indices_have_64_bits(device: &Device) -> Outcome {
    let mut out = device.zeros(200)?;
    scaled_indices::launch(device, Grid::new(2, 100), 0xf000_0001, &mut out)?;
    let expected: Vec<_> = (0..200).map(|i| scale(i, 0xf000_0001)).collect();
    same(&out.to_vec()?, &expected)
}

cases!(thread_indices_have_64_bits);
