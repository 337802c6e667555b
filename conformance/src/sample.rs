//! Inputs: each type's edge values, then seeded random ones.

use crate::output::Value;
use fastrand::Rng;
use isowave::DeviceCopy;

/// How many values [`edges`] gives: a wave and a part of another.
pub(crate) const EDGES: usize = 40;

pub(crate) trait Sample: Value + DeviceCopy {
    fn special() -> Vec<Self>;
    fn random(rng: &mut Rng) -> Self;
}

/// The type's edge values, filled up with random ones.
pub(crate) fn edges<T: Sample>() -> Vec<T> {
    let mut values = T::special();
    values.extend(samples::<T>(0, EDGES - values.len()));
    values
}

/// Random values of all magnitudes.
pub(crate) fn samples<T: Sample>(seed: u64, count: usize) -> Vec<T> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| T::random(&mut rng)).collect()
}

macro_rules! integer_samples {
    ($($t:ident)*) => {$(
        impl Sample for $t {
            fn special() -> Vec<Self> {
                let (min, max, bits) = ($t::MIN as i128, $t::MAX as i128, $t::BITS as i128);
                let all = [
                    0, 1, 2, 3, 4, 5, 7, 8, 10, -1, -2, -7, min, min + 1, max, max - 1, max / 2,
                    max / 2 + 1, bits - 1, bits, bits + 1, 127, 128, 255, 256, 0xffff, 1 << 23,
                    (1 << 24) + 1, 1 << 31, (1 << 32) - 1, 1 << 32, (1 << 53) + 1,
                    // Rounds down through f64, but up when converted to f32 directly.
                    (1 << 60) + (1 << 36) + 1,
                ];
                let mut values = Vec::new();
                for value in all.map(|value| value as $t) {
                    if !values.contains(&value) {
                        values.push(value);
                    }
                }
                values
            }

            fn random(rng: &mut Rng) -> Self {
                let shift = if rng.bool() { 0 } else { rng.u32(..$t::BITS) };
                rng.$t(..) >> shift
            }
        }
    )*};
}
integer_samples!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

macro_rules! float_samples {
    ($($t:ident $bits:ident)*) => {$(
        impl Sample for $t {
            fn special() -> Vec<Self> {
                let power = |n: u32| (1u128 << n) as $t;
                vec![
                    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.0, 2.5, 3.0, -4.0, -7.5, 0.1, 1e-20,
                    1.0 + $t::EPSILON, (0.5 as $t).next_down(), 127.5, -128.75, 255.75, 300.0,
                    32768.0, 65535.5, power(23) + 1.0, power(31), -power(31) - 1.0, power(32),
                    power(63), -power(63), power(64), $t::MAX, $t::MIN, $t::MIN_POSITIVE,
                    $t::MIN_POSITIVE / 3.0, -$t::from_bits(1), $t::INFINITY, $t::NEG_INFINITY,
                    $t::NAN,
                ]
            }

            fn random(rng: &mut Rng) -> Self {
                let any = $t::from_bits(rng.$bits(..));
                if rng.bool() && !any.is_nan() {
                    return any;
                }
                (rng.$t() - 0.5) * (1u64 << rng.u32(..40)) as $t
            }
        }
    )*};
}
float_samples!(f32 u32 f64 u64);
