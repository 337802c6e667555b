//! `core`'s methods on numbers.

use crate::prelude::*;
use core::cmp::{self, Ordering};

macro_rules! integer {
    ($($module:ident $t:ident),*) => {$(
        mod $module {
            use crate::prelude::*;

            #[device]
            fn flagged(result: ($t, bool)) -> $t {
                result.0 * 3 + result.1 as $t
            }

            #[device]
            fn overflow(a: $t, b: $t) -> [$t; 17] {
                [
                    a.wrapping_add(b).wrapping_mul(b).wrapping_sub(a).wrapping_neg(),
                    a.wrapping_shl(b as u32) ^ a.wrapping_shr(b as u32),
                    flagged(a.overflowing_add(b)),
                    flagged(a.overflowing_sub(b)),
                    flagged(a.overflowing_mul(b)),
                    a.checked_add(b).unwrap_or(77),
                    a.checked_sub(b).unwrap_or(77),
                    a.checked_mul(b).unwrap_or(77),
                    a.checked_div(b).unwrap_or(77),
                    a.checked_shl(b as u32).unwrap_or(77),
                    a.saturating_add(b),
                    a.saturating_sub(b),
                    a.saturating_mul(b),
                    a.abs_diff(b) as $t,
                    a.wrapping_pow(b as u32 % 9),
                    a.rem_euclid(b & 63 | 1),
                    a.div_euclid(b & 63 | 1),
                ]
            }
            differential!(overflow($t, $t) -> [$t; 17], folded[($t::MAX, $t::MAX), ($t::MIN, !0)]);

            #[device]
            fn bits(a: $t, b: $t) -> [$t; 12] {
                let x = a ^ b;
                [
                    x.count_ones() as $t,
                    x.count_zeros() as $t,
                    x.leading_zeros() as $t,
                    x.trailing_zeros() as $t,
                    x.leading_ones() as $t,
                    a.rotate_left(b as u32),
                    a.rotate_right(b as u32),
                    x.swap_bytes(),
                    x.reverse_bits(),
                    a.min(b),
                    a.max(b),
                    a.clamp(b & 15, 100),
                ]
            }
            differential!(bits($t, $t) -> [$t; 12], folded[(0, 0), ($t::MIN + 6, 67)]);

            #[device]
            fn roots(a: $t, b: $t) -> [$t; 7] {
                let (x, root) = (a & $t::MAX, (b & $t::MAX).isqrt());
                let power = (10 as $t).saturating_pow(b as u32 % 11);
                [
                    x.isqrt() + const { $t::MAX.isqrt() + $t::MAX.ilog10() as $t },
                    root,
                    (root * root).isqrt(),
                    ((root * root).max(1) - 1).isqrt(),
                    x.max(1).ilog10() as $t,
                    power.ilog10() as $t,
                    (power - 1).max(1).ilog10() as $t,
                ]
            }
            differential!(roots($t, $t) -> [$t; 7], folded[($t::MAX, 2)], every 4);
        }
    )*};
}
integer!(on_u8 u8, on_i8 i8, on_u16 u16, on_i16 i16, on_u32 u32, on_i32 i32,
    on_u64 u64, on_i64 i64);

macro_rules! float {
    ($($module:ident $t:ident),*) => {$(
        mod $module {
            use crate::prelude::*;

            #[device]
            fn exact(a: $t, b: $t) -> [$t; 16] {
                let x = a + b;
                let class = a.is_nan() as u8
                    | (a.is_finite() as u8) << 1
                    | (a.is_infinite() as u8) << 2
                    | (a.is_sign_negative() as u8) << 3;
                [
                    x.abs(),
                    x.floor(),
                    x.ceil(),
                    x.trunc(),
                    x.round(),
                    x.round_ties_even(),
                    x.fract(),
                    a.signum(),
                    a.copysign(b),
                    // Rust leaves open which of two zeros these give.
                    a.min(b) + 0.0,
                    a.max(b) + 0.0,
                    a.clamp(-1.0, 2.5),
                    a.recip(),
                    a.to_radians(),
                    class as $t,
                    a.partial_cmp(&b).map_or(9.0, |order| order as i8 as $t),
                ]
            }
            differential!(exact($t, $t) -> [$t; 16],
                folded[(2.5, 0.0), (-0.5, -0.0), ($t::NAN, 1.0)]);
        }
    )*};
}
float!(on_f32 f32, on_f64 f64);

#[device]
fn assorted(a: u32, b: u32) -> [u64; 14] {
    let order = match a.cmp(&b) {
        Ordering::Less => 1,
        Ordering::Equal => 2,
        Ordering::Greater => 3,
    };
    let wide: i64 = (a as i16).into();
    let [first, .., last] = a.to_le_bytes();
    [
        order,
        cmp::min(a, b) as u64 + cmp::max(a as i32, b as i32) as u64,
        (a as i32).wrapping_abs() as u64,
        (a as i32).unsigned_abs() as u64,
        (a as i64 - b as i64).signum() as u64,
        a.div_ceil(b | 1) as u64,
        (a >> 1).next_power_of_two() as u64 + a.is_power_of_two() as u64,
        (a | 1).ilog2() as u64,
        (a as u64 * b as u64).isqrt(),
        wide as u64,
        u64::from(a) + u64::from(a > b) + usize::from(b as u8) as u64,
        f64::from(a as f32).to_bits() ^ f64::from(b as i32).to_bits(),
        u8::try_from(a).map_or(999, u64::from),
        u32::from_be_bytes([first, 2, 3, last]) as u64,
    ]
}
differential!(assorted => [u64; 14]);
