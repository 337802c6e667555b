//! Kinds of program that other GPU compilers have miscompiled, beyond those in the other files.

use crate::prelude::*;

/// A quotient through `f32` or a rounded reciprocal is one too large for these dividends.
#[device]
fn just_below_a_multiple(d: u32, which: u32) -> [u32; 6] {
    let d = if d == 0 { 1 } else { d };
    let near = [1 << 23, 1 << 24, 1 << 31, u32::MAX][which as usize % 4];
    let k = near / d - which / 4 % 3;
    let (x, wide) = (k * d - 1, (k as u64 + 1) * d as u64 - 1);
    let signed = (d >> 1) as i32 + 1;
    [
        x / d,
        x % d,
        (x + 1) / d,
        (wide / d as u64) as u32,
        (-((x >> 1) as i32) / signed) as u32,
        (x & 0xff_ffff) / (d % 4096 + 1),
    ]
}
differential!(just_below_a_multiple(u32, u32) -> [u32; 6], reduced[(3, 0), (7, 1), (4099, 3)]);

#[device]
fn below_a_wide_multiple(d: u64, k: u64) -> [u64; 4] {
    let d = if d == 0 { 1 } else { d };
    let x = (u64::MAX / d - k % 3) * d - 1;
    [x / d, x % d, (k * d - 1) / d, (x + 1) / d]
}
differential!(below_a_wide_multiple(u64, u64) -> [u64; 4], folded[(0xffff_ffff, 1 << 32)]);

#[device]
fn known(a: i32, b: i32) -> [f32; 11] {
    let (x, nan) = (a as f32, f32::from_bits(0x7fc0_0000 + b as u32));
    let (product, overflowed) = (100 * b as i16).overflowing_mul(100 * b as i16);
    [
        (a % b) as f32,
        (x - 0.5) % (b - 1) as f32,
        ((a - 121) as i8 >> -a) as f32,
        product as f32,
        overflowed as u8 as f32,
        (100.0 * b as f32) as u8 as f32,
        (x + 3.0) as u32 as f32,
        nan as i32 as f32,
        (nan != nan) as u8 as f32,
        !(nan < 1.0) as u8 as f32,
        (a + 7 != 0 && 10 / (a + 7) > 1) as u8 as f32,
    ]
}

#[kernel]
fn known_three_ways(args: &[[i32; 2]], out: &mut [[[f32; 11]; 3]]) {
    let (mine, ours) = (args[thread_idx().x], args[block_idx().x]);
    out[thread_idx().x] = [
        known(mine[0], mine[1]),
        known(ours[0], ours[1]),
        known(-7, 3),
    ];
}

/// These values are written out, so they hold the host to account as well.
fn known_values(device: &Device) -> Outcome {
    let (args, mut out) = (device.upload(&[[-7, 3]; 2])?, device.zeros(2)?);
    known_three_ways::launch(device, Grid::new(1, 2), &args, &mut out)?;
    let right = [
        -1.0, -1.5, -1.0, 24464.0, 1.0, 255.0, 0.0, 0.0, 1.0, 1.0, 0.0,
    ];
    Ok(same(&[known(-7, 3)], &[right])? + same(&out.to_vec()?, &[[right; 3]; 2])?)
}

cases!(known_values);

#[device]
fn unwrapping(a: u64, b: u64) -> u64 {
    let small = if a < 8 { Some(a) } else { None };
    let first = small.unwrap();
    first + b.checked_sub(a).expect("b is too small")
}
panicking!(unwrapping, [(8, 9), (3, 1), (3, 7)]);
