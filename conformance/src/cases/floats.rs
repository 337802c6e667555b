//! Every operator and cast on `f32` and `f64`, to the host's bits.

macro_rules! float {
    ($module:ident, $t:ident) => {
        mod $module {
            use crate::prelude::*;

            casts_to_integers!($t);

            #[device]
            fn arithmetic(a: $t, b: $t) -> [$t; 10] {
                let mut x = a;
                x += b;
                x *= 3.0;
                x -= a;
                x /= 7.0;
                let (fused, negated) = (a.mul_add(b, a), (-a).mul_add(b, -b));
                [a + b, a - b, a * b, a / b, -a, a.sqrt(), fused, negated, -(a - b), x]
            }
            differential!(arithmetic($t, $t) -> [$t; 10], reduced[
                (0.0, 0.0), (-0.0, -0.0), (1.0, 1.0), (-1.0, 2.0), (0.1, 3.0),
                ($t::NAN, $t::INFINITY), ($t::MIN_POSITIVE, $t::MAX),
            ]);

            #[device]
            fn remainder(a: $t, b: $t) -> $t {
                a % b
            }
            differential!(remainder($t, $t) -> $t,
                reduced[(-7.5, 2.0), ($t::MAX, 0.1), (-4.0, 0.0)], every 7);

            /// Beside a multiple, the quotient may round to a whole number.
            #[device]
            fn remainders_near_multiples(times: u32, b: $t) -> [$t; 3] {
                let near = times as $t * times as $t * b;
                [near.next_down() % b, near % b, near.next_up() % b]
            }
            differential!(remainders_near_multiples(u32, $t) -> [$t; 3], folded[(3, 0.1)], every 7);

            /// Each changes if it is fused, reassociated or simplified as real numbers are.
            #[device]
            fn not_reordered(a: $t, b: $t) -> [$t; 12] {
                [
                    a * b + a,
                    a * a - b * b,
                    a * b - a * b,
                    (a + b) - b,
                    (a + 1.0) + 1.0,
                    (a * 3.0) * 5.0,
                    a - a,
                    a / a,
                    a * 0.0,
                    0.0 - a,
                    1.0 / a.sqrt(),
                    a * (1.0 / b),
                ]
            }
            differential!(not_reordered($t, $t) -> [$t; 12],
                folded[(0.1, 0.7), (-0.0, $t::INFINITY)]);

            #[device]
            fn comparisons(a: $t, b: $t) -> [$t; 16] {
                let mut branched = 0.0;
                if !(a < b) {
                    branched += 1.0;
                }
                if a >= b {
                    branched += 2.0;
                }
                [
                    (a < b) as u8 as $t,
                    (a <= b) as u8 as $t,
                    (a > b) as u8 as $t,
                    (a >= b) as u8 as $t,
                    (a == b) as u8 as $t,
                    (a != b) as u8 as $t,
                    !(a < b) as u8 as $t,
                    !(a <= b) as u8 as $t,
                    !(a > b) as u8 as $t,
                    !(a >= b) as u8 as $t,
                    (a != a) as u8 as $t,
                    (a < b || a > b) as u8 as $t,
                    if a < b { a } else { b },
                    if a > b { a } else { b },
                    if a < 0.0 { -a } else { a },
                    branched,
                ]
            }
            differential!(comparisons($t, $t) -> [$t; 16],
                reduced[($t::NAN, 1.0), (0.0, -0.0), (2.0, $t::NAN)]);

            #[device]
            fn to_integers(a: $t, b: $t) -> [u64; 10] {
                as_each_integer(a + b)
            }
            differential!(to_integers($t, $t) -> [u64; 10], folded[
                (300.0, 0.0), (-4.0, 0.0), ($t::NAN, 0.0), (-0.9, 0.0), (3e9, 0.0), (-1e19, 0.0),
                (1e19, 0.0), ($t::INFINITY, 0.0),
            ]);

            #[device]
            fn to_floats(a: $t, b: $t) -> [f64; 4] {
                [
                    a as f32 as f64,
                    (a as f64 * b as f64) as f32 as f64,
                    a as i32 as $t as f64,
                    $t::from_bits(b.to_bits() ^ 1 << 20) as f64,
                ]
            }
            differential!(to_floats($t, $t) -> [f64; 4], folded[(0.1, 1e-39), ($t::MAX, 3.0)]);
        }
    };
}

float!(on_f32, f32);
float!(on_f64, f64);
