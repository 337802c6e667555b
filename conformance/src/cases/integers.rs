//! Every operator and cast on every integer type, and on `bool`.

use crate::prelude::*;

macro_rules! integer {
    ($module:ident, $t:ident, $($pair:tt),+) => {
        mod $module {
            use crate::prelude::*;

            casts_to_integers!($t);

            #[device]
            fn arithmetic(a: $t, b: $t) -> [$t; 11] {
                let (mut quotient, mut remainder) = (0, 0);
                if b != 0 && !(a == $t::MIN && b == !0) {
                    quotient = a / b;
                    remainder = a % b;
                }
                let order = (a < b) as $t
                    | ((a <= b) as $t) << 1
                    | ((a > b) as $t) << 2
                    | ((a >= b) as $t) << 3
                    | ((a == b) as $t) << 4
                    | ((a != b) as $t) << 5;
                let (and, or, xor) = (a & b, a | b, a ^ !b);
                [a + b, a - b, a * b, quotient, remainder, and, or, xor, a << b, a >> b, order]
            }
            differential!(arithmetic($t, $t) -> [$t; 11], reduced[$($pair),+]);

            /// A result that wrapped must not keep its high bits in a wider register.
            #[device]
            fn chained(a: $t, b: $t) -> [u64; 8] {
                let mut x = a;
                x += b;
                x *= 3;
                x -= 7;
                x ^= b;
                x <<= 1u8;
                x |= 1;
                x /= 5;
                x &= !2;
                x >>= 1i64;
                x %= 100;
                [
                    x as u64,
                    ((a + b) >> 1) as u64,
                    ((a * b) / 3) as u64,
                    (a - b < a) as u64,
                    ((a << 3) >> 3) as u64,
                    (!a == b) as u64,
                    (a + b) as f32 as u64,
                    (if a + 1 > b { a + 1 } else { b * 2 }) as u64,
                ]
            }
            differential!(chained($t, $t) -> [u64; 8], folded[($t::MAX, $t::MAX), ($t::MIN, 77)]);

            #[device]
            fn casts(a: $t, b: $t) -> [u64; 12] {
                let x = a + b;
                let mut all = [(x as f32).to_bits() as u64; 12];
                all[..10].copy_from_slice(&as_each_integer(x));
                all[11] = (x as f64).to_bits();
                all
            }
            differential!(casts($t, $t) -> [u64; 12], folded[$($pair),+]);
        }
    };
}

integer!(on_u8, u8, (200, 7), (0, 255), (255, 8), (1, 1));
integer!(on_i8, i8, (-128, 7), (-7, 3), (127, -1), (0, -128), (-1, 4));
integer!(on_u16, u16, (300, 300), (65535, 16), (1, 0), (40000, 65535));
integer!(on_i16, i16, (300, 300), (-32768, -1), (-7, 2), (0, -7));
integer!(
    on_u32,
    u32,
    (0, 0),
    (1, 1),
    (u32::MAX, 7),
    (64, 32),
    (0x8000_0000, 0x8000_0001),
    (16_777_217, u32::MAX)
);
integer!(
    on_i32,
    i32,
    (-7, 3),
    (i32::MIN, -1),
    (-16, 8),
    (i32::MAX, -7),
    (-17, i32::MIN)
);
integer!(
    on_u64,
    u64,
    (u64::MAX, 7),
    (1 << 63, 1 << 32),
    (0xffff_ffff, 33),
    (0x1000_0010_0000_0001, 0),
    (65, 0xffff_ffff_0000_0001)
);
integer!(
    on_i64,
    i64,
    (-7, 3),
    (i64::MIN, -1),
    (0x8000_0000, 32),
    (-0x8000_0001, -0x1_0000_0007),
    (i64::MAX, i64::MIN)
);
integer!(on_usize, usize, (usize::MAX, 10), (1 << 32, 63));
integer!(on_isize, isize, (isize::MIN, -10), (-1, 64));

#[device]
fn negation(a: i64, b: i64) -> [i64; 6] {
    [
        -(a as i8) as i64,
        -(a as i16) as i64,
        -(a as i32) as i64,
        -a,
        -(a as isize) as i64,
        -(-a - -b),
    ]
}
differential!(negation(i64, i64) -> [i64; 6], folded[(-128, 1), (-32768, 0), (i64::MIN, -1)]);

#[device]
fn shifts_by_other_types(a: u64, b: i64) -> [u64; 8] {
    [
        ((a as u8) << b) as u64,
        ((a as i8) >> b as u16) as u64,
        ((a as u16) >> b as i8) as u64,
        ((a as i16) << b as usize) as u64,
        ((a as u32) << b) as u64,
        ((a as i32) >> b as u8) as u64,
        a << b as i8,
        (a as i64 >> b as u32) as u64,
    ]
}
differential!(shifts_by_other_types(u64, i64) -> [u64; 8],
    reduced[(u64::MAX, -1), (0x8081_8283_8485_8687, 40)]);

#[device]
fn booleans(a: u32, b: u32) -> [i8; 14] {
    let (p, q) = (a & 1 == 1, b > 7);
    let mut r = p;
    r ^= q;
    r |= a == 2;
    r &= b != 3;
    [
        (p & q) as i8,
        (p | q) as i8,
        (p ^ q) as i8,
        !p as i8,
        (p && q) as i8,
        (p || !q) as i8,
        (p == q) as i8,
        (p != q) as i8,
        (p < q) as i8,
        (p >= q) as i8,
        r as i8,
        (if p { q } else { r }) as i8,
        -(p as i8),
        (p as u64 + q as u64 + r as u64) as i8,
    ]
}

/// Division by a constant becomes a multiplication, in a different way for each kind of divisor.
#[device]
fn constant_divisors(a: u32, b: u32) -> [u64; 20] {
    let wide = (a as u64) << 32 | b as u64;
    let (signed, signed_wide) = (a as i32, wide as i64);
    [
        (a / 3) as u64,
        (a / 10) as u64,
        (a % 14) as u64,
        (a / 641) as u64,
        (a % 1_000_000_007) as u64,
        (a / 0x7fff_ffff) as u64,
        (a as u16 / 255) as u64,
        (a as u8 % 10) as u64,
        (signed / 2) as u64,
        (signed % 4) as u64,
        (signed / -8) as u64,
        (signed / 7) as u64,
        (signed % -5) as u64,
        wide / 3,
        wide % 1000,
        wide / 0x1_0000_0001,
        a as u64 / 19,
        (signed_wide / 15) as u64,
        (signed_wide % -1024) as u64,
        (signed_wide / 1_000_000_007) as u64,
    ]
}

/// Shapes that a back end may take for one instruction: bit fields, wide products, three operands.
#[device]
fn idioms(a: u32, b: u32) -> [u64; 16] {
    [
        (a >> 8 & 0xff) as u64,
        (a >> 28 & 0xff) as u64,
        ((a as i32) << 20 >> 24) as u64,
        ((a as i32) >> 28 & 0xff) as u64,
        (a & ((1 << b) - 1)) as u64,
        (a << b | a >> (32 - b)) as u64,
        (a << 7 | b >> 25) as u64,
        (a & b | !a & 0x1234_5678) as u64,
        a as u64 * b as u64 >> 32,
        (a as i32 as i64 * b as i32 as i64) as u64,
        (a as i32 as i64 * b as i64) as u64,
        a as u64 * b as u64 + (b as u64) * 0x1_0000_0001,
        ((a & 0xff_ffff) * (b & 0xff_ffff) + a) as u64,
        ((a & 0x1ff_ffff) * (b & 0xffff)) as u64,
        ((a << 2) + b) as u64,
        (a + b << 3) as u64 + ((a as u64) << 3),
    ]
}

differential!(booleans => [i8; 14]);
differential!(constant_divisors => [u64; 20]);
differential!(idioms => [u64; 16]);

/// An unconstrained integer is an `i32` and an unconstrained float an `f64`.
#[device]
fn inferred(a: u32, b: u32) -> [u64; 6] {
    let mut default = 0x7fff_fff0;
    let mut late = 250;
    let mut float = 16_777_216.0;
    for _ in 0..a % 32 {
        default += 1;
        late += 1;
        float += 1.0;
    }
    let byte: u8 = late;
    let one = 1;
    [
        default as u64,
        byte as u64,
        float as u64,
        (one << b % 64) as u64,
        1 << b % 64,
        b'a' as u64 + 0b101 + 0o17 + 1_000,
    ]
}
differential!(inferred => [u64; 6]);

/// Both halves of one product, as hashes use them, and products that only look alike.
#[device]
fn halves_of_products(a: u32, b: u32) -> [u64; 6] {
    let (whole, signed) = (a as u64 * 0xd251_1f53, a as i32 as i64 * b as i32 as i64);
    let long = (whole ^ 1 << 40) * signed as u64 + whole;
    [
        ((whole >> 32) as u32 ^ whole as u32) as u64,
        signed as u64 ^ (a * b) as u64,
        long,
        (long >> 13) as u32 as u64 + (a * 0xd251_1f52) as u64,
        if a < b { a as u64 * a as u64 } else { 1 },
        (a * a) as u64,
    ]
}
differential!(halves_of_products => [u64; 6]);

#[device]
fn average(a: u32, b: u32) -> u32 {
    (a & b) + ((a ^ b) >> 1)
}
differential!(average => u32);
