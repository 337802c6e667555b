//! Common shapes of arithmetic that the optimiser rewrites, beside others that only look like them.

use crate::prelude::*;

#[device]
fn searches(a: u32, b: u32) -> [u64; 3] {
    let (key, mut found) = (a as usize * 3 / 4, [0; 3]);
    let (mut low, mut high) = (b as usize / 2, a as usize);
    while low < high {
        let middle = low + (high - low) / 2;
        if middle < key {
            low = middle + 1
        } else {
            high = middle
        }
    }
    found[0] = (low ^ high << 32) as u64;
    let (mut low, mut high) = (a as usize, b as usize);
    while low < high {
        let middle = (low + high) / 2;
        if middle % 3 != 0 {
            low = middle + 1
        } else {
            high = middle
        }
    }
    found[1] = (low ^ high << 32) as u64;
    // The first round is not tested, so its middle may be anywhere.
    let (mut low, mut high) = (a as usize, b as usize);
    loop {
        let middle = (low + high) / 2;
        found[2] = found[2] * 3 + middle as u64;
        if middle % 2 == 0 {
            low = middle + 1
        } else {
            high = middle
        }
        if high <= low {
            return found;
        }
    }
}

#[device]
fn middles(a: u32, b: u32) -> [u64; 4] {
    let (x, y) = (a as u64, b as u64);
    let mut all = [x + (y - x) / 2, (x + y) / 2, x.saturating_sub(y), 0];
    if a < b {
        all[3] = ((a + b) / 2 < b) as u64 + 2 * ((a + b) / 2 >= a) as u64 + 4 * (y - x);
    }
    all
}

#[device]
fn lengths(a: u32, b: u32) -> [u32; 8] {
    let divisor = b | 1;
    [
        (a + 1) * b - a * b,
        b * (a + 7) - a * b,
        ((a + 3) << 4) - (a << 4),
        (a << b % 32) - (a << 3),
        (a + b * b) - (b + a),
        (a + 1) * b - b * b,
        a / divisor * divisor + a % divisor,
        a / divisor * b + a % divisor,
    ]
}

#[device]
fn edges(a: u32, b: u32) -> u32 {
    let (x, n, wide) = (a as i32, b as i32, a as i32 as i64 * 3);
    let tests = [
        x >= 0 && x < n,
        x < 0 || x >= n,
        x >= 0 && a < b,
        a % 3 == 0 && (0..n).contains(&x),
        b % 3 == 0 || x < 0 || x >= n,
        x >= 0 && x <= n,
        x >= 0 || x < n,
        x > 0 && x < n,
        wide >= 0 && wide < n as i64,
    ];
    tests.iter().fold(0, |all, &test| 2 * all + test as u32)
}

/// Each test is too long to be computed whatever the one before it gives.
#[device]
fn chains_of_tests(a: u32, b: u32) -> u32 {
    let mut x = a;
    if a < 100 && (a * 3 + b ^ 5) % 4 + a < 60 {
        x = x * 3 + b / (a + 1);
    }
    if b >= 64 || (b * b + a >> 3 ^ b) & 3 == 1 {
        x = x * 5 + a / (b | 1);
    }
    for i in 0..b % 5 {
        if a % 4 == i {
            continue;
        }
        if (a % 4 - i) % 8 < 3 {
            continue;
        }
        x = x * 7 + a / (i + 1);
    }
    x + (a < 100) as u32 + 2 * (a * 3 + b < 400) as u32
}

/// A test of some bits says nothing of the others, or on its other side.
#[device]
fn cleared_bits(a: u32, b: u32) -> u32 {
    let (t, mut x) = (a % 256, 0);
    if t % 8 == 0 {
        x += (t + 7 < 256) as u32 + 2 * (t + 8 < 256) as u32 + 4 * (t & 8);
    } else {
        x += 64 * (t & 7);
    }
    if b & 0xf0 == 0 {
        x += (b < 16) as u32 + 2 * (b & 0x1f);
    }
    x
}

/// Both sides read one element, but only in the first `if` do they read the same value.
#[device]
fn reads_on_both_sides(a: u32, b: u32) -> u32 {
    let (mut cells, i, j) = ([a, b, a ^ b, 7], a as usize % 4, b as usize % 4);
    let first = if a < b {
        cells[i] * 3
    } else {
        cells[j] + cells[i]
    };
    let second = if a % 3 == 0 {
        cells[j] = first;
        cells[i] / 3
    } else {
        cells[i] + 1
    };
    first + 5 * second
}

#[device]
fn short_products(a: u32, b: u32) -> [u32; 8] {
    let (byte, half, word) = (a as i8 as i32, b as i16 as i32, a as i32);
    [
        (byte * half) as u32,
        ((a as u8 as i32 - 128) * -409 + half) as u32,
        ((word >> 9) * (b as i32 >> 9)) as u32,
        ((word >> 7) * half) as u32,
        (byte * half * half * 3) as u32,
        word.max(0).min(255) as u32,
        word.max(-7).min(40) as u32 + b.max(3).min(60),
        word.max(9).min(2) as u32 + (word.max(-1) as u32).min(50),
    ]
}

#[device]
fn wide_rotations(a: u32, b: u32) -> [u64; 6] {
    let x = (a as u64) << 32 | b as u64;
    [
        x.rotate_left(1),
        x.rotate_left(24),
        x.rotate_left(32),
        x.rotate_right(7),
        x >> 45 ^ x << 19,
        x >> 45 | x << 20,
    ]
}

#[device]
fn scaled_equals(a: u32, b: u32) -> [u32; 4] {
    let (small, large) = (a & 0x3fff_ffff, b >> 1);
    [
        small << 2 == 12,
        small << 2 != 13,
        large << 2 == 0,
        a << 1 == 2,
    ]
    .map(u32::from)
}
differential!(scaled_equals => [u32; 4]);

#[device]
fn searches_in_groups(a: u32, b: u32) -> [u32; 6] {
    let words: [u32; 11] = core::array::from_fn(|at| (a >> at) % 8);
    let (bytes, mut other) = (words.map(|word| word as u8), words.map(|word| word as u8));
    other[b as usize / 16 % 11] ^= 1;
    let (len, floats) = (
        b as usize % 12,
        words.map(|word| word as f32 / (word % 7) as f32),
    );
    [
        words[..len].contains(&(b / 16 % 8)),
        bytes.contains(&(b as u8 % 8)),
        bytes[..len] == other[..len],
        bytes[..len] == other[..a as usize % 12],
        floats[..len] == floats[..len],
        [(a, 1), (b, 2)].contains(&(a & b, 2)),
    ]
    .map(u32::from)
}
differential!(searches_in_groups(u32, u32) -> [u32; 6], folded[(0x1234, 91)], every 4);

#[device]
fn updates_in_place(a: u32, b: u32) -> [u32; 4] {
    let (mut all, [i, j]) = ([a, b, a ^ b, 7], [a as usize % 4, b as usize % 4]);
    all[i] += b;
    all[j] = a - all[j];
    all[i] = all[j] * 3;
    let old = all[j];
    all[1] ^= a;
    all[j] = old + 5;
    all[i] -= all[i] >> 3;
    all
}
differential!(updates_in_place => [u32; 4]);

#[device]
fn butterflies(x: f32, y: f32) -> [f32; 3] {
    let (flips, [p, q]) = (
        x.to_bits() & 1 != y.to_bits() & 1,
        [x as f64, y as f64 * 1.1],
    );
    [
        if flips { x - y } else { y + x },
        if x < y { x + y } else { y - x },
        (if flips { p + q } else { p - q }) as f32,
    ]
}
differential!(butterflies(f32, f32) -> [f32; 3], folded[(0.0, -0.0)]);

/// Each quotient is exact or just short of it, where a float's is nearest to being wrong.
#[device]
fn small_dividends(a: u32, b: u32) -> [u32; 5] {
    let (x, divisor) = (a & 0xf_ffff, b.max(1));
    let whole = (x - x % divisor) & 0xf_ffff;
    [
        x / divisor,
        whole / divisor,
        (whole.wrapping_sub(1) & 0xf_ffff) / divisor,
        (a as u8 / (b as u8).max(1)).into(),
        (a & 0xff_ffff) / divisor,
    ]
}
differential!(small_dividends => [u32; 5]);

differential!(searches => [u64; 3]);
differential!(middles => [u64; 4]);
differential!(wide_rotations => [u64; 6]);
differential!(lengths, short_products => [u32; 8]);
differential!(edges, chains_of_tests, cleared_bits, reads_on_both_sides => u32);
