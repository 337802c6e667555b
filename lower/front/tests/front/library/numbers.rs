//! Methods of integers and floats, and conversions.

use super::digest::*;

/// `$body` sees `$a` and `$b`, which are often edge values of the type.
macro_rules! on_integers {
    ($name:ident: $t:ident |$a:ident, $b:ident| $($value:expr),+ $(,)?) => {
        values! { $name: |x| {
            let wide = (x as i128).wrapping_mul(0x0123_4567_89ab_cdef_0123_4567_89ab_cdef) as $t;
            let edges = [0, 1, !0, $t::MIN, $t::MAX, 3, wide, wide >> (x as u32 % $t::BITS)];
            let ($a, $b) = (edges[(x >> 8) as usize % 8], edges[(x >> 16) as usize % 8]);
        } $($value),+ }
    };
}

macro_rules! integers {
    ($($module:ident $t:ident)*) => {$(
        mod $module {
            use super::*;

            on_integers! { arithmetic: $t |a, b|
                [a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b), a.overflowing_neg()],
                [a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_neg()],
                [a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.midpoint(b)],
                ([a.checked_div(b), a.checked_rem(b)], a.abs_diff(b)),
                (b != 0).then(|| [a.wrapping_div(b), a.wrapping_rem(b), a.saturating_div(b)]),
                a.checked_div(b).map(|_| [a.div_euclid(b), a.rem_euclid(b)]),
                (a.overflowing_pow(b as u32 % 9), (a % 4).checked_pow(b as u32 % 70)),
                [a.wrapping_pow(b as u32), a.saturating_pow(3), (a % 5).pow(3), a.pow(0)],
                a.checked_ilog2().map(|log| ([log, a.ilog2(), (a % 127 + 1).ilog10()], a.isqrt())),
            }

            on_integers! { bits: $t |a, b|
                [a.count_zeros(), a.leading_ones(), a.trailing_ones()],
                [a.swap_bytes(), a.reverse_bits(), a.to_be(), a.to_le(), $t::from_be(a)],
                [a.checked_shl(b as u32), a.checked_shr(b as u32)],
                [a.unbounded_shl(b as u32), a.unbounded_shr(b as u32)],
                [a.to_le_bytes(), a.to_be_bytes(), a.to_ne_bytes()],
                [$t::from_be_bytes(a.to_le_bytes()), $t::from_ne_bytes(b.to_le_bytes())],
                ((u8::try_from(a).ok(), i32::try_from(a).ok()), u64::try_from(a).ok()),
                [$t::try_from(a as i64).ok(), (a as u32).try_into().ok()],
            }
        }
    )*};
}
integers!(on_u8 u8 on_i8 i8 on_i16 i16 on_u32 u32 on_i32 i32 on_u64 u64 on_i64 i64 on_u128 u128 on_i128 i128);

on_integers! { signed: i16 |a, b|
    [a.signum(), a.wrapping_abs(), a.saturating_abs(), a.saturating_neg(), a.wrapping_add_unsigned(b as u16)],
    (a.checked_abs(), [a.is_positive(), a.is_negative()]),
}

on_integers! { unsigned: u32 |a, b|
    (a.checked_next_power_of_two(), (a / 2).next_power_of_two()),
    [(a | 1).ilog10(), (a | 1).ilog(b | 2)],
    (a / 2).next_multiple_of(b / 4 + 1),
    (a.overflowing_add_signed(b as i32), a.checked_add_signed(b as i32)),
    [a.wrapping_add_signed(b as i32), a.saturating_add_signed(b as i32)],
}

values! { ascii: |x| { let bytes = (0..=255u8).map(|code| code ^ x as u8); }
    bytes.fold(0, |all, c| join(all, [
        [c.is_ascii(), c.is_ascii_digit(), c.is_ascii_hexdigit(), c.is_ascii_control()],
        [c.is_ascii_lowercase(), c.is_ascii_uppercase(), c.is_ascii_alphabetic(), c.is_ascii_alphanumeric()],
        [c.is_ascii_graphic(), c.is_ascii_punctuation(), c.is_ascii_whitespace(), c.eq_ignore_ascii_case(&b'K')],
    ].digest())),
    bytes.fold(0, |all, c| {
        let (mut lower, mut upper) = (c, c);
        lower.make_ascii_lowercase();
        upper.make_ascii_uppercase();
        join(all, [c.to_ascii_lowercase(), c.to_ascii_uppercase(), lower, upper].digest())
    }),
}

macro_rules! floats {
    ($($name:ident $t:ident)*) => {$(
        values! { $name: |x| {
            let any = (x % 4001 - 2000) as $t / 7.0;
            let edges = [0.0, -0.0, $t::NAN, $t::NEG_INFINITY, $t::MAX, $t::MIN_POSITIVE / 4.0, any, 1.0 / any];
            let (a, b) = (edges[(x >> 8) as usize % 8], edges[(x >> 16) as usize % 8]);
        }
            [a.is_normal(), a.is_subnormal()],
            [a.to_radians(), a.to_degrees(), a.midpoint(b), a.next_up(), a.next_down()],
            [any.div_euclid(2.5), any.div_euclid(-2.5), any.rem_euclid(-2.5), any.rem_euclid(0.0)],
            a.total_cmp(&b),
            [any.round().powi(2), (x as u8 as $t).powi(x as i32 & 3), (4.0 as $t).powi(-3), a.powi(0)],
            (a.to_be_bytes(), $t::from_le_bytes(b.to_le_bytes())),
            [any.sin(), (any / 300.0).exp(), any.atan2(3.0), any.abs().powf(0.3), any.abs().log(3.0)]
                .map(|value| (value * 64.0) as i32),
        }
    )*};
}
floats!(on_f32 f32 on_f64 f64);

values! { conversions: |x| { let cells = [x, 2, 3, 4]; let part = &cells[x as usize % 3..]; }
    <[i64; 3]>::try_from(part).ok(),
    <&[i64; 2]>::try_from(part).ok(),
    { let pair: [i64; 2] = cells[1..3].try_into().unwrap(); pair },
    { let mut cells = cells; let pair: &mut [i64; 2] = (&mut cells[1..3]).try_into().unwrap(); pair[1] = x; cells },
    { let (a, b, c) = [x, 1, 2].into(); let back: [i64; 2] = (a, b + c).into(); back },
    Option::from(x) == Some(x),
}
