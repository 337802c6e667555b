//! Numbers of several words, in the spellings that become carry chains and in some that must not.

use crate::prelude::*;

macro_rules! limbs {
    ($($module:ident $t:ident $wide:ident),*) => {$(
        mod $module {
            use crate::prelude::*;

            /// Two numbers whose sums and differences carry through several words, for some arguments.
            #[device]
            fn numbers(a: $t, b: $t) -> ([$t; 3], [$t; 3]) {
                ([a, !b, a ^ b], [b, b ^ a & 1, !a ^ b])
            }

            #[device]
            fn sums(a: $t, b: $t) -> [[$t; 4]; 6] {
                let ((x, y), mut all) = (numbers(a, b), [[0; 4]; 6]);
                let (mut flags, mut word) = ([false; 5], 0);
                for k in 0..3 {
                    (all[0][k], flags[0]) = x[k].carrying_add(y[k], flags[0]);
                    (all[1][k], flags[1]) = x[k].carrying_add($t::MAX - k as $t, flags[1]);
                    let (part, first) = x[k].overflowing_add(flags[2] as $t);
                    let (sum, second) = y[k].overflowing_add(part);
                    (all[2][k], flags[2]) = (sum, second || first);
                    let part = x[k] + y[k];
                    all[3][k] = part + flags[3] as $t;
                    flags[3] = (part < y[k]) ^ (all[3][k] < flags[3] as $t);
                    // Both steps can carry here.
                    let (part, first) = x[k].overflowing_add(y[k]);
                    let (sum, second) = part.overflowing_add(if flags[4] { b } else { 0 });
                    (all[4][k], flags[4]) = (sum, first ^ second);
                    let exact = x[k] as $wide + y[k] as $wide + word as $wide;
                    (all[5][k], word) = (exact as $t, (exact >> $t::BITS) as $t);
                }
                for k in 0..5 {
                    all[k][3] = a * k as $t + b + flags[k] as $t;
                }
                all[5][3] = word;
                all
            }
            differential!(sums($t, $t) -> [[$t; 4]; 6], folded[($t::MAX, 1)]);

            #[device]
            fn differences(a: $t, b: $t) -> [[$t; 4]; 6] {
                let ((x, y), mut all) = (numbers(a, b), [[0; 4]; 6]);
                let mut flags = [a & 4 == 0; 6];
                for k in 0..3 {
                    (all[0][k], flags[0]) = x[k].borrowing_sub(!y[k], flags[0]);
                    (all[1][k], flags[1]) = x[k].borrowing_sub(k as $t + 1, flags[1]);
                    (all[2][k], flags[2]) = (3 as $t).borrowing_sub(y[k], flags[2]);
                    flags[3] = y[k].borrowing_sub(x[k], flags[3]).1;
                    let (part, first) = x[k].overflowing_sub(flags[4] as $t);
                    let (rest, second) = part.overflowing_sub(y[k]);
                    (all[4][k], flags[4]) = (rest, first | second);
                    // The second step is not of the first one's result.
                    let (rest, second) = (y[k] - x[k]).overflowing_sub(flags[5] as $t);
                    (all[5][k], flags[5]) = (rest, (x[k] < y[k]) | second);
                }
                for k in 0..6 {
                    all[k][3] = a * k as $t - b - flags[k] as $t;
                }
                all
            }
            differential!(differences($t, $t) -> [[$t; 4]; 6], folded[(0, $t::MAX)]);

            #[device]
            fn choices(a: $t, b: $t) -> [$t; 12] {
                let (c, d) = (a ^ b, a * 3);
                [
                    if a < b { a - b + 77 } else { a - b },
                    if c >= d { c - d } else { !c },
                    if a + b < a { 5 } else { a + b },
                    if c + b >= b { c + b } else { d },
                    if d + b <= b { d + b } else { c },
                    if a > 7 { a - 8 } else { b },
                    if b <= 7 { a } else { b - 7 },
                    if c >= 128 { c - 128 } else { a },
                    if d + 10 < d { b } else { d + 10 },
                    if 100 < c { 100 - c } else { b },
                    a.min(d) ^ a.max(d) * 3,
                    (c.cast_signed().max(b.cast_signed()) ^ b.cast_signed().min(c.cast_signed()) * 3) as $t,
                ]
            }
            differential!(choices($t, $t) -> [$t; 12], folded[(8, 7)]);

            #[device]
            fn products(a: $t, b: $t) -> [$t; 9] {
                let ((x, y), mut all) = (numbers(a, b), [0; 9]);
                for j in 0..3 {
                    let mut carry = 0;
                    for k in 0..3 {
                        (all[j + k], carry) = x[k].carrying_mul_add(y[j], carry, all[j + k]);
                    }
                    all[j + 3] = carry;
                }
                (all[6], all[7]) = a.carrying_mul(b, !a);
                let exact = a as $wide + x[1] as $wide * y[2] as $wide + b as $wide;
                all[8] = exact as $t * 3 + (exact >> $t::BITS) as $t;
                all
            }
            differential!(products($t, $t) -> [$t; 9], folded[($t::MAX, $t::MAX)]);
        }
    )*};
}
limbs!(on_u32 u32 u64, on_u64 u64 u128);

#[device]
fn other_widths(a: u64, b: u64) -> [u64; 7] {
    let (x, y) = (
        (a as u128) << 64 | b as u128,
        !((b as u128) << 64 | (a ^ b) as u128),
    );
    let (low, high) = x.carrying_mul_add(y, !x, y);
    let (sum, carry) = x.carrying_add(y, a & 1 == 1);
    let (byte, borrow) = (a as u8).borrowing_sub(b as u8, carry);
    let (half, over) = (a as u16).carrying_mul(b as u16, byte.into());
    let product = a as i64 as i128 * b as i64 as i128;
    [
        low as u64 ^ (high >> 64) as u64,
        (low >> 64) as u64,
        high as u64,
        sum as u64 ^ (sum >> 64) as u64,
        (half as u64) << 32 | (over as u64) << 8 | borrow as u64,
        product as u64,
        (product >> 64) as u64,
    ]
}
differential!(other_widths(u64, u64) -> [u64; 7], folded[(u64::MAX, 0)]);
