//! Wide arithmetic on narrow numbers that may be negative, and divisions that have a shorter way.

use crate::prelude::*;

/// Differences of two `u32`s take 33 bits.
#[device]
fn differences(a: u32, b: u32) -> [i64; 16] {
    let (x, y) = (a as i64, b as i64);
    [
        (x - y).max(0),
        (x - y).max(1),
        (x - 3).max(0),
        (x + 3).max(0),
        (7 - x).max(0),
        (x - y).min(0),
        (x - y).abs(),
        (x - 2).abs(),
        (x - y).max(y - x - 1),
        (x - y).max(!(x - y)) % (y + 1),
        (x - y < 0) as i64 + 2 * (x - y <= 0) as i64 + 4 * (x - y > 0) as i64,
        (x - 5 >= 0) as i64 + 2 * (x - y < 1) as i64 + 4 * (x + y < 0) as i64,
        (x - 1).clamp(0, y),
        (x * 3 - y * 2).clamp(0, y),
        ((x - y) as f32).to_bits() as i64,
        (x - y).clamp(-16, 16) + 16,
    ]
}

/// These are at the edge of what fits an `i32`, on either side.
#[device]
fn nearly_short(a: u32, b: u32) -> [i64; 16] {
    let (x, y, half, byte) = (
        a as i32 as i64,
        b as i32 as i64,
        a as i16 as i64,
        b as i8 as i64,
    );
    [
        x / (y | 1),
        x % (y | 1),
        x / (byte | 1),
        (half << 16) / (byte | 1),
        (x - 1) / 3,
        (x + 1).min(y),
        (-x).max(y),
        (!x).max(y),
        (half * half * 2).max(y),
        (half * byte).min(x),
        x >> (b % 32),
        x >> (b % 64),
        (x + y) >> 1,
        (x < y + 1) as i64 + 2 * (half < 32767) as i64 + 4 * (byte <= -128) as i64,
        ((x + byte) as f64).to_bits() as i64 ^ ((half * byte) as f32).to_bits() as i64,
        (x % 8 + 7) as u64 as i64 / 2 + (x % 8 + 6).max(0),
    ]
}

/// The size of the least number is negative.
#[device]
fn sizes(a: u32, b: u32) -> [i64; 6] {
    let (x, wide) = (a as i32, (a as i64) << 32);
    [
        x.wrapping_abs() as i64,
        (x.wrapping_abs() / 3) as i64,
        (x.max(!x) / 3) as i64,
        wide.wrapping_abs() >> 3,
        ((x >> 1).abs() / 3) as i64,
        ((a >> 8) as i8 as i64)
            + ((a >> 24) as i8 as i64) * 3
            + ((b >> 16) as i16 as i64) * 5
            + ((b >> 20) as i16 as i64) * 7
            + ((b >> 25) as i8 as i64) * 9,
    ]
}

macro_rules! around {
    ($($name:ident $t:ident $own:ident;)*) => {$(
        /// The last of these are two periods or more.
        #[device]
        fn $name(a: $t, b: $t) -> [u64; 9] {
            let (x, period) = (a as $own, b as $own);
            if x >= period {
                return [0; 9];
            }
            [
                (x + 1) % period,
                (x + period - 1) % period,
                (x + (period - 1)) % period,
                (x + period) % period,
                (x + x) % period,
                (x + period - x / 2) % period,
                (x + 2) % period,
                (x + period - 2) % period,
                (x + period + 1) % period,
            ]
            .map(|rest| rest as u64)
        }
    )*};
}

around! { around_words u32 u32; around_widened u32 u64; around_longs u64 u64; }

#[device]
fn wide_divisors(a: u64, b: u64) -> [u64; 12] {
    let (x, divisor, by) = (a as u32 as u64, b.max(1), b as u32);
    [
        x / divisor,
        x % divisor,
        (x >> 1) / divisor,
        (x >> 1) % divisor,
        x / (1 << 32),
        x % 0x1_0000_0003,
        x.min(b),
        a / (1 << by),
        a % (1 << by),
        a * (1 << by),
        a / (1u32 << by) as u64 + a % (1u32 << by) as u64,
        a / (3u64 << by).max(1),
    ]
}

/// A sum is no less than its parts only if it cannot wrap.
#[device]
fn sums_and_parts(a: u32, b: u32) -> [u32; 6] {
    let (x, y) = (a / 2, b / 2);
    [
        x <= x + y,
        x < x + y,
        x < x + (y + 1),
        x <= x + (y + 2),
        a <= a + y,
        a as u64 <= (a + y) as u64,
    ]
    .map(u32::from)
}

#[device]
fn euclidean(a: u64, b: u64) -> [u64; 8] {
    let (x, y) = (a as i64, b as i64 & !1 | 2);
    [
        x.rem_euclid(y) as u64,
        (x as i32).rem_euclid(y as i32) as u64,
        (x as i8).rem_euclid(y as i8) as u64,
        x.rem_euclid(i64::MIN) as u64,
        (a as u32 as i64 - 1).rem_euclid(b as u32 as i64 | 1) as u64,
        a.saturating_add_signed(b as i64),
        (a as u32).saturating_add_signed(b as i32) as u64,
        (a as u8).saturating_add_signed(b as i8) as u64,
    ]
}

#[device]
fn clamped_cast(a: u32, b: u32) -> i64 {
    (f32::from_bits(a) as i64).clamp(0, b as i64)
}

differential!(differences, nearly_short => [i64; 16]);
differential!(sizes => [i64; 6]);
differential!(around_words, around_widened => [u64; 9]);
differential!(around_longs(u64, u64) -> [u64; 9], folded[(3, 4)]);
differential!(wide_divisors(u64, u64) -> [u64; 12], folded[(0xffff_ffff, 0x1_0000_0000)]);
differential!(sums_and_parts => [u32; 6]);
differential!(euclidean(u64, u64) -> [u64; 8], folded[(3, 4)]);
differential!(clamped_cast => i64);
