//! Single expressions for which the compiler knows a cheaper form, and near misses that must not get it.

use crate::prelude::*;

macro_rules! at_width {
    ($module:ident $t:ident $signed:ident) => {
        mod $module {
            use crate::prelude::*;

            #[device]
            fn sums(a: $t, b: $t) -> [$t; 16] {
                let flag = (a < b) as $t;
                [
                    a + b.wrapping_neg(),
                    a - b.wrapping_neg(),
                    a - (a - b),
                    a - (b - a),
                    b - (a + b),
                    (a - b).wrapping_neg(),
                    !a + 7,
                    100 - (a + 5),
                    (9 - a) + 4,
                    3 - (11 - b),
                    a * 3 + a * 7,
                    a * 3 + b * 7,
                    a * !0,
                    b * flag,
                    b & flag.wrapping_neg(),
                    (a ^ b ^ a) + (a & (a | b)) * (b | a & b),
                ]
            }

            #[device]
            fn choices(a: $t, b: $t) -> [$t; 16] {
                let s = a as $signed;
                [
                    (if s < 0 { -s } else { s }) as $t,
                    (if s < 0 { s } else { -s }) as $t,
                    (if s > 0 { s } else { -s }) as $t,
                    (if s >= 0 { s } else { -s }) as $t,
                    (s < 0) as $t + 2 * (a & 1 != 0) as $t,
                    if s < 0 { !0 } else { 0 },
                    if a >= b { a - b } else { a },
                    if a > b { a - b } else { a },
                    if a < b { a } else { a - b },
                    if a >= 100 { a - 100 } else { a },
                    if a >= 100 { a - 99 } else { a },
                    if a > b { a - b } else { b - a },
                    if a < b { b + 1 } else { b },
                    if a < b { b } else { b + 1 },
                    (a == 0 && b == 0) as $t + 2 * (a != 0 || b != 0) as $t,
                    (a == 0 || b == 0) as $t + 2 * (a ^ b == 0) as $t,
                ]
            }

            #[device]
            fn bits(a: $t, b: $t) -> [$t; 12] {
                let (by, width, mask) = (b as u32, $t::BITS, a * b);
                [
                    a << by % width | a >> (width - by) % width,
                    a >> by % width | a << by.wrapping_neg() % width,
                    a << by % width | a >> (width - 1 - by) % width,
                    a << 3 | b >> (width - 3),
                    a << 3 | b >> (width - 4),
                    a & mask | b & !mask,
                    a & !b,
                    a & 0x3c | b & !0x3c,
                    a & 0x3c | b & !0x1c,
                    mask & (a ^ b) | b,
                    ((a << 2) as $signed >> 5) as $t,
                    ((a << 5) as $signed >> 2) as $t,
                ]
            }

            #[device]
            fn powers_of_two(a: $t, b: $t) -> [$t; 12] {
                let s = a as $signed;
                [
                    (s / 2) as $t,
                    (s % 2) as $t,
                    (s % 8) as $t,
                    (s % 4 == 0) as $t + 2 * (s % 4 == 1) as $t + 4 * (s % 6 != 0) as $t,
                    (s % $signed::MIN == 0) as $t,
                    s.rem_euclid(16) as $t,
                    s.div_euclid(16) as $t,
                    s.rem_euclid($signed::MIN) as $t,
                    s.div_euclid(-4) as $t,
                    a.next_multiple_of(16),
                    (2 as $t).pow(b as u32 % 80),
                    (2 as $signed).wrapping_pow(b as u32) as $t,
                ]
            }

            #[device]
            fn extremes(a: $t, b: $t) -> [$t; 10] {
                let (s, t, c) = (a as $signed, b as $signed, a ^ 5);
                [
                    a.saturating_add(b) + c,
                    a.saturating_sub(b) << 1,
                    a.min(!c) + b,
                    a.max(c) - b,
                    c + a.abs_diff(b),
                    a.max(b) - a.min(c),
                    s.saturating_add(t) as $t,
                    s.saturating_sub(t) as $t,
                    (a + b - c) ^ (a * b + c),
                    (s + t - 100) as $t >> 1,
                ]
            }

            differential!(sums($t, $t) -> [$t; 16], folded[(5, 3)]);
            differential!(choices($t, $t) -> [$t; 16], folded[(5, 3)]);
            differential!(bits($t, $t) -> [$t; 12], folded[(5, 3)]);
            differential!(powers_of_two($t, $t) -> [$t; 12], folded[(205, 7)]);
            differential!(extremes($t, $t) -> [$t; 10], folded[(205, 99)]);
        }
    };
}

at_width!(bytes u8 i8);
at_width!(words u32 i32);
at_width!(longs u64 i64);

/// Each test of two bounds may become one comparison.
#[device]
fn spans(a: u32, b: u32) -> u32 {
    let (near, mut all) = ((a % 32).wrapping_sub(8), 0);
    #[unroll]
    for x in [a, b, near] {
        let s = x as i32;
        let tests = [
            (x >= 2) & (x < 8),
            (x > 2) & (x <= 8),
            (x < 3) | (x > 7),
            (s >= -2) & (s <= 5),
            (s < -2) | (x < 4),
            (x == 1) | (x == 2) | (x == 3) | (x == 5),
            (x != 0) & (x != u32::MAX),
            (x < 4) | (x >= 4),
            (x + 3 < 6) | (x == 3),
            (s > 3) & (x < 2),
            (x != 7) & (x < 10),
            (x < 5) | (b == 5),
        ];
        #[unroll]
        for test in tests {
            all = all * 3 + test as u32;
        }
        if (x >= 3) & (x < 9) {
            all ^= (x < 3) as u32 + 2 * (x == 3) as u32 + 4 * (x >= 8) as u32 + 8 * (x / 8);
        }
    }
    all
}

/// Logic over comparisons of one pair may become one, unless their signs differ.
#[device]
fn orders(a: u32, b: u32) -> u32 {
    let (s, t, x, y) = (a as i32, b as i32, f32::from_bits(a), f32::from_bits(b));
    let tests = [
        (a < b) | (a == b),
        (a <= b) & (b != a),
        (a <= b) & (b <= a),
        (a < b) | (b < a),
        (a < b) & (s < t),
        (a >= b) | (s > t),
        (s >= t) & (a != b) | (t > s),
        (x < y) | (x == y),
        (x < y) | (x > y),
        (x <= y) | (x >= y),
        !(x < y) & (x != y),
        !(x >= y) & !(y < x) & (x == x),
        (x != y) & (y <= x),
        (x < y) | (x >= y) | (x != y),
        a.cmp(&b).reverse().is_ge(),
        s.cmp(&t).then((a % 4).cmp(&(b % 4))).is_le(),
        (a % 2, t, a) > (b % 2, s, b),
        (x, a) <= (y, b),
        x.partial_cmp(&y) == Some(core::cmp::Ordering::Greater),
        x.total_cmp(&y).is_lt(),
    ];
    tests.iter().fold(0, |all, &test| all * 2 + test as u32)
}

/// A load through a choice of references may be a choice of loads, unless a store comes between.
#[device]
fn chosen_references(a: u32, b: u32) -> u32 {
    let mut cells = [a, b, a ^ b, 7];
    let (least, most) = (cells.iter().min(), cells.iter().max());
    let first = least.unwrap() * 3 + most.unwrap();
    let [p, q, ..] = &mut cells;
    let chosen = if *p < *q { p } else { q };
    *chosen += 5;
    first + *chosen * 7 + cells[0]
}

differential!(spans, orders, chosen_references => u32);

macro_rules! at_precision {
    ($module:ident $t:ident $bits:ident) => {
        mod $module {
            use crate::prelude::*;

            #[device]
            fn clamped_casts(x: $t, y: $t) -> [i64; 16] {
                [
                    x.clamp(0.0, 255.0) as u8 as i64,
                    x.clamp(1.0, 200.5) as u8 as i64,
                    x.clamp(-7.5, 3.5) as i8 as i64,
                    x.clamp(-9.0, -2.0) as i32 as i64,
                    x.clamp(2.0, 9.0) as i64,
                    (x.clamp(0.0, 1.0) * 255.0 + 0.5) as u8 as i64,
                    (x.clamp(-1.0, 1.0) * -100.0) as i16 as i64,
                    (x.clamp(-1.0, 1.0) * 0.0) as i16 as i64,
                    (x.clamp(-1.0, 1.0).mul_add(127.5, -0.5)).floor() as i32 as i64,
                    (x.clamp(-1.0, 1.0) - $t::INFINITY) as i32 as i64,
                    (if x < 0.0 { 0.0 } else { y }) as i32 as i64,
                    x.floor() as u32 as i64,
                    x.floor() as i32 as i64,
                    x.trunc() as i64,
                    (x as usize).min(1000) as i64,
                    (x as u64).min(y as u32 as u64) as i64,
                ]
            }

            /// At and beside halves of every size, and the ends of the 32- and 64-bit integers.
            #[device]
            fn neighbours(a: u32, b: u32) -> [u64; 6] {
                let beside = |x: $t| $t::from_bits(x.to_bits() + b as $bits % 5 - 2);
                let half = beside(a as i32 as $t + 0.5);
                let power = beside((1u64 << (a % 64)) as $t * 2.0);
                [
                    half.round().to_bits() as u64,
                    beside(power * 0.5 - 0.5).round() as u64,
                    power as u64,
                    -power as u64,
                    power as i64 as u64,
                    -power as i64 as u64,
                ]
            }

            differential!(clamped_casts($t, $t) -> [i64; 16], folded[(2.5, 3.0)]);
            differential!(neighbours => [u64; 6]);
        }
    };
}

at_precision!(singles f32 u32);
at_precision!(doubles f64 u64);
