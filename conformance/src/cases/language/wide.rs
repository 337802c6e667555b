//! 128-bit integers.

use crate::prelude::*;

#[device]
fn halves(x: u128) -> [u64; 2] {
    [x as u64, (x >> 64) as u64]
}

#[device]
fn arithmetic(a: u64, b: u64) -> [[u64; 2]; 14] {
    let x = (a as u128) << 64 | b as u128;
    let y = (b as i64 as i128 * 0x1_0000_0003 + a as i128) as u128;
    let order = (x < y) as u128 + 2 * ((x as i128) < y as i128) as u128 + 4 * (x == y) as u128;
    [
        halves(x + y),
        halves(x - y),
        halves(x * y),
        halves(a as u128 * b as u128),
        halves(x / (y | 1)),
        halves((x as i128 % (b as i128 + 1)) as u128),
        halves(x & y ^ !x),
        halves(x << b),
        halves(x >> b),
        halves((x as i128 >> b) as u128),
        halves(-(y as i128) as u128),
        halves(order + u128::MAX / 3),
        [(x as f32).to_bits() as u64, (y as i128 as f64).to_bits()],
        halves(f64::from_bits(a) as i128 as u128),
    ]
}
/// Divisors of one word, known or not, under dividends of two.
#[device]
fn short_divisors(a: u64, b: u64) -> [[u64; 2]; 7] {
    let (x, y) = ((a as u128) << 64 | !b as u128, b.max(1) as u128);
    [
        halves(x / y),
        halves(x % y),
        halves(a as u128 * a as u128 % y),
        halves(u128::MAX / ((a | 1 << 63) as u128)),
        halves((x / y * y - 1) / y),
        halves(x / 10),
        halves(x % 0xffff_ffff_0000_0001),
    ]
}
differential!(short_divisors(u64, u64) -> [[u64; 2]; 7], folded[(u64::MAX, 1), (5, u64::MAX)], every 4);

differential!(arithmetic(u64, u64) -> [[u64; 2]; 14], folded[(u64::MAX, 64), (0x45f << 52, 127)],
    every 7);
