//! `half`'s `f16` and `bf16`, to that crate's bits.

macro_rules! half {
    ($($module:ident $t:ident),*) => {$(
        mod $module {
            use crate::prelude::*;
            use half::$t;

            #[device]
            fn arithmetic(a: u16, b: u16) -> [f32; 10] {
                let (x, y) = ($t::from_bits(a), $t::from_bits(b));
                let order = (x < y) as u8 + 2 * (x >= y) as u8 + 4 * (x == y) as u8;
                [
                    x.to_f32(),
                    (x + y).to_f32(),
                    (x - y).to_f32(),
                    (x * y).to_f32(),
                    (x / y).to_f32(),
                    (x * y + x).to_f32(),
                    (-y).to_f32(),
                    order as f32,
                    [x, y, x].iter().sum::<$t>().to_f32(),
                    [x, y, y].into_iter().product::<$t>().to_f32(),
                ]
            }
            differential!(arithmetic(u16, u16) -> [f32; 10], folded[(0x3c01, 0x7bff), (1, 0x8000)]);

            /// Neighbours in a word, crosswise, and with what all threads share.
            #[device]
            fn in_words(a: u32, b: u32) -> [f32; 12] {
                let [p, q] = [a, b].map(|word| [word as u16, (word >> 16) as u16].map($t::from_bits));
                let (tenth, shared) = ($t::from_f32(0.1), $t::from_bits(0x4248));
                [
                    p[0] + q[0],
                    p[1] + q[1],
                    p[0] * q[0] - p[0],
                    p[1] * q[1] - p[1],
                    p[0] * q[1],
                    p[1] - q[0],
                    tenth - p[0],
                    tenth - p[1],
                    p[0] * shared + q[0],
                    p[1] * shared + q[1],
                    $t::from_f32(p[0].to_f32() + 0.1),
                    $t::from_f32(p[1].to_f32().mul_add(-q[1].to_f32().abs(), q[0].to_f32())),
                ]
                .map($t::to_f32)
            }
            differential!(in_words => [f32; 12]);

            /// Zeros keep the sign that `half` gives them.
            #[device]
            fn extremes(a: u16, b: u16) -> [u16; 4] {
                let (x, y) = ($t::from_bits(a), $t::from_bits(b));
                [x.max(y), x.min(y), x.max($t::ZERO), $t::ZERO.min(y)].map($t::to_bits)
            }
            differential!(extremes(u16, u16) -> [u16; 4], folded[(0x8000, 0), (0x7fff, 1), (1, 0x7fff), (0x7fff, 0xffff)]);

            #[device]
            fn joined(a: u32, b: u32) -> [u32; 2] {
                let [x, y] = [a, b].map(|word| $t::from_f32(word as i32 as f32 / 1024.0).to_bits() as u32);
                [x | y << 16, x << 15 | y]
            }
            differential!(joined => [u32; 2]);

            #[device]
            fn rounding(a: f32, b: f32) -> [f32; 2] {
                [$t::from_f32(a + b).to_f32(), $t::from_f32(a * b * 1e-6).to_f32()]
            }
            differential!(rounding(f32, f32) -> [f32; 2], folded[(65519.0, 1.0), (2049.0, 0.0)]);
        }
    )*};
}
half!(on_f16 f16, on_bf16 bf16);
