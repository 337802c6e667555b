//! Operators, casts, and the types that literals take.

case! { narrow_integers_wrap:
    fn run(x: i64) -> i64 {
        let (a, b, c, d) = (x as u8, x as i8, x as u16, x as i16);
        a.wrapping_mul(77).wrapping_add(200) as i64
            + b.wrapping_sub(100).wrapping_mul(3) as i64 * 3
            + (!c >> 3) as i64 * 5
            + (d << 9) as i64 * 7
            + (b >> 7) as i64
            + (!b) as u32 as i64
            + (b as u16) as i64
            + a.wrapping_shl(9) as i64
            + d.wrapping_neg() as i64
    }
}

case! { division_truncates:
    fn run(x: i64) -> i64 {
        let d = x as i32;
        let guarded = d != 0 && 10 / d > 1;
        x / -7 + x % 3 * 100 + (x as u64 / 10 % 1000) as i64 + (x as i8 % -5) as i64 + guarded as i64
    }
}

case! { float_casts_saturate:
    fn run(x: i64) -> i64 {
        let f = x as f32 * 100.5;
        let nan = f32::NAN + f;
        f as u8 as i64 + f as i8 as i64 * 3 + f as u32 as i64 + f as i16 as i64 + nan as i32 as i64
            + (f as f64 * 1e300) as i64 / 4
            + (nan != nan) as i64
            + !(nan < 1.0) as i64
            + (x as u64 as f32).to_bits() as i64
    }
}

case! { float_remainder_is_exact:
    fn run(x: i64) -> i64 {
        let f = x as f32 - 7.5;
        (f % 2.0).to_bits() as i64 ^ (f * 1e20 % -3.3).to_bits() as i64
            ^ (x as f64 * 1e290 % 0.7).to_bits() as i64
            ^ (f % 0.0).is_nan() as i64
            ^ ((f % f32::INFINITY).to_bits() as i64) << 3
            ^ ((f * 1e-42 % 4e-45).to_bits() as i64) << 5
    }
}

case! { float_methods:
    fn run(x: i64) -> i64 {
        let f = x as f32 * 0.5;
        let all = [f.abs().sqrt(), f.floor(), f.ceil(), f.round(), f.fract(), f.signum(),
            f.mul_add(0.1, 3.0), f.clamp(-1.0, 1.0), f.min(2.0), f.max(f32::NAN), 3f32.copysign(f),
            core::f32::consts::PI, f32::MAX, f32::EPSILON, f32::MIN_POSITIVE, f32::NEG_INFINITY];
        let mut hash = f64::MAX.to_bits() ^ std::f64::consts::LN_2.to_bits() ^ f64::EPSILON.to_bits();
        for value in all {
            hash = hash.rotate_left(7) ^ value.to_bits() as u64;
        }
        hash as i64
    }
}

case! { integer_methods:
    fn run(x: i64) -> i64 {
        let (a, b, c) = (x as u8, x as i16, x as u32);
        a.saturating_add(254) as i64 + b.saturating_sub(32600) as i64 + c.saturating_sub(2) as i64
            + a.leading_zeros() as i64 + b.trailing_zeros() as i64 + b.count_ones() as i64
            + c.rotate_right(5) as i64 + b.rotate_left(5) as i64 + x.abs() + x.clamp(-5, 5)
            + c.checked_add(1).unwrap_or(9) as i64 + b.abs_diff(5) as i64 + c.div_ceil(3) as i64
            + i16::MIN as i64 + u8::MAX as i64 + usize::BITS as i64 + u32::from(a) as i64
            + a.min(3) as i64 + (b as i8).max(-3) as i64
    }
}

case! { wide_integers:
    fn run(x: i64) -> i64 {
        let a = (x as i128).wrapping_mul(0x1234_5678_9abc_def0_1234_5678) ^ 5;
        let b = a as u128;
        let n = x as u32 % 128;
        let all = [(a / -12345) as u128, (a % 0x7fff_ffff_ffff_ffff_f) as u128, b / 77, b >> n,
            b << n, (a >> n) as u128, (a < 7) as u128, (b >= 1 << 100) as u128, a.wrapping_neg() as u128,
            (b as f32).to_bits() as u128, (a as f64).to_bits() as u128, (x as f64 * 1e25) as u128,
            (x as f32 * 1e36) as i128 as u128, b.leading_zeros() as u128, i128::MIN as u128];
        let mut hash = 0u128;
        for value in all {
            hash = hash.rotate_left(11).wrapping_add(value);
        }
        (hash ^ hash >> 64) as i64
    }
}

case! { literals_default_as_in_rustc:
    fn run(x: i64) -> i64 {
        let big = 3_000_000_000;
        let tenth = 0.1;
        let late = 200;
        let narrowed: u8 = late;
        let chosen = if x > 0 { 3_000_000_000 } else { 1 } as i64;
        big as i64 + 3_000_000_000 as i64 + { 3_000_000_000 } as i64 + (1 << 31) as i64 + chosen
            + (tenth as f64 * 1e17) as i64 + (0.1 as f32 as f64 * 1e17) as i64 + (!late) as i64
            + !0 as u8 as i64 + (97 as char) as i64 + b'a' as i64
    }
}

case! { operators_take_references:
    fn run(x: i64) -> i64 {
        let (r, mut sum) = (&x, 1);
        sum += r;
        sum ^= &5;
        sum + (r + 1) + (2 * r) + (r - r) + -r + !r + (r == &3) as i64 + (r < &2) as i64 + (true & (x > 1)) as i64
    }
}

case! { a_lone_conversion_decides_a_literal:
    fn run(x: i64) -> i64 {
        let (tenth, byte) = (0.1, 200);
        let single = f32::from(tenth) + f32::from(x as i16) + f32::from(true);
        let letter = char::from(byte);
        (tenth as f64 * 1e17) as i64 + (!byte) as i64 + single as i64 + u32::from(letter) as i64 + i64::from(5)
    }
}

case! { half_floats:
    use half::{bf16, f16};
    const THIRD: f16 = f16::from_f32_const(0.333);
    fn run(x: i64) -> i64 {
        let (a, b) = (f16::from_f32(x as f32 * 0.37), bf16::from_f32(x as f32 * 0.37));
        let mut sum = f16::default();
        sum += a * THIRD;
        sum -= &f16::ONE;
        let narrow = [sum, a / f16::from(3u8), -a, &a + &a, a.max(f16::EPSILON), f16::from_f64(x as f64 / 7.0), f16::MIN];
        let brain = [b * b - bf16::MAX, b % bf16::from(2i8), b.signum(), bf16::from_f64(x as f64 / 7.0), bf16::NAN];
        let mut hash = (a < THIRD) as u64 + (b == bf16::NEG_ZERO) as u64 * 2 + f32::from(b).to_bits() as u64;
        for value in narrow { hash = hash.rotate_left(9) ^ value.to_bits() as u64 }
        for value in brain { hash = hash.rotate_left(9) ^ value.to_bits() as u64 }
        hash as i64
    }
}
