// 128-bit arithmetic. The compiler calls these by opcode, and passes each number as its halves.

type Pair = (u64, u64);

fn add(a: Pair, b: Pair) -> Pair {
    let low = a.0 + b.0;
    (low, a.1 + b.1 + (low < a.0) as u64)
}

fn sub(a: Pair, b: Pair) -> Pair {
    (a.0 - b.0, a.1 - b.1 - (a.0 < b.0) as u64)
}

fn mul(a: Pair, b: Pair) -> Pair {
    (
        a.0 * b.0,
        intrinsics::mul_hi_u(a.0, b.0) + a.0 * b.1 + a.1 * b.0,
    )
}

fn eq(a: Pair, b: Pair) -> bool {
    (a.0 == b.0) & (a.1 == b.1)
}

fn ne(a: Pair, b: Pair) -> bool {
    (a.0 != b.0) | (a.1 != b.1)
}

fn lt_u(a: Pair, b: Pair) -> bool {
    (a.1 < b.1) | (a.1 == b.1) & (a.0 < b.0)
}

fn lt_s(a: Pair, b: Pair) -> bool {
    ((a.1 as i64) < b.1 as i64) | (a.1 == b.1) & (a.0 < b.0)
}

fn le_u(a: Pair, b: Pair) -> bool {
    !lt_u(b, a)
}

fn le_s(a: Pair, b: Pair) -> bool {
    !lt_s(b, a)
}

fn shl(a: Pair, amount: u32) -> Pair {
    let (low, high) = (a.0 << amount, a.1 << amount | a.0 >> 1 >> !amount);
    intrinsics::select(amount < 64, (low, high), (0, low))
}

fn shr_u(a: Pair, amount: u32) -> Pair {
    let (low, high) = (a.0 >> amount | a.1 << 1 << !amount, a.1 >> amount);
    intrinsics::select(amount < 64, (low, high), (high, 0))
}

fn shr_s(a: Pair, amount: u32) -> Pair {
    let (low, high) = (
        a.0 >> amount | a.1 << 1 << !amount,
        (a.1 as i64 >> amount) as u64,
    );
    intrinsics::select(amount < 64, (low, high), (high, (a.1 as i64 >> 63) as u64))
}

/// The quotient and the remainder.
fn divide(a: u128, b: u128) -> (u128, u128) {
    if b >> 64 != 0 {
        return divide_by_bits(a, b);
    }
    let shift = intrinsics::clz(b as u64);
    let (divisor, raised) = ((b as u64) << shift, a << shift);
    let inverse = inverse_of(divisor);
    let top = (a >> 64 >> (64 - shift)) as u64;
    let (high, rest) = divide_step((top, (raised >> 64) as u64), divisor, inverse);
    let (low, rest) = divide_step((rest, raised as u64), divisor, inverse);
    ((high as u128) << 64 | low as u128, (rest >> shift) as u128)
}

/// `u128::MAX / divisor - 2^64`, where the divisor's top bit is set. It has no branch, so it folds for a
/// constant and can leave a loop. Each half is estimated from above, by at most two.
fn inverse_of(divisor: u64) -> u64 {
    let (mut inverse, mut rest) = (0u64, !divisor);
    #[unroll]
    for _ in 0..2 {
        let mut digit = intrinsics::div_u(rest, divisor >> 32).min(0xffff_ffff);
        let mut left = ((rest as i128) << 32 | 0xffff_ffff) - digit as i128 * divisor as i128;
        #[unroll]
        for _ in 0..2 {
            digit -= (left < 0) as u64;
            left += intrinsics::select(left < 0, divisor, 0) as i128;
        }
        (inverse, rest) = (inverse << 32 | digit, left as u64);
    }
    inverse
}

/// Two words, of which the upper is less than the divisor: Möller and Granlund, "Improved Division by
/// Invariant Integers".
fn divide_step((upper, lower): Pair, divisor: u64, inverse: u64) -> Pair {
    let estimate = inverse as u128 * upper as u128 + ((upper as u128) << 64 | lower as u128);
    let mut quotient = (estimate >> 64) as u64 + 1;
    let mut rest = lower - quotient * divisor;
    let is_over = rest > estimate as u64;
    quotient -= is_over as u64;
    rest += intrinsics::select(is_over, divisor, 0);
    let is_under = rest >= divisor;
    (
        quotient + is_under as u64,
        intrinsics::select(is_under, rest - divisor, rest),
    )
}

#[inline(never)]
fn divide_by_bits(a: u128, b: u128) -> (u128, u128) {
    let (mut quotient, mut rest) = (0u128, a);
    if a >= b {
        let steps = b.leading_zeros() - a.leading_zeros();
        let mut part = b << steps;
        #[unroll(1)]
        for _ in 0..steps + 1 {
            let fits = rest >= part;
            rest = intrinsics::select(fits, rest - part, rest);
            quotient = quotient << 1 | fits as u128;
            part >>= 1;
        }
    }
    (quotient, rest)
}

fn div_u(a: u128, b: u128) -> u128 {
    divide(a, b).0
}

fn rem_u(a: u128, b: u128) -> u128 {
    divide(a, b).1
}

fn div_s(a: i128, b: i128) -> i128 {
    let quotient = divide(a.unsigned_abs(), b.unsigned_abs()).0 as i128;
    intrinsics::select(a ^ b < 0, -quotient, quotient)
}

fn rem_s(a: i128, b: i128) -> i128 {
    let rest = divide(a.unsigned_abs(), b.unsigned_abs()).1 as i128;
    intrinsics::select(a < 0, -rest, rest)
}

/// Rounds once: the bits that do not fit in 64 survive as the lowest.
fn u_to_f<T>(value: u128) -> T {
    let excess = 64 - intrinsics::clz((value >> 64) as u64);
    let top = value >> excess;
    let sticky = (top << excess != value) as u64;
    (top as u64 | sticky) as T * f64::from_bits((1023 + excess as u64) << 52) as T
}

fn s_to_f<T>(value: i128) -> T {
    let size: T = u_to_f(value.unsigned_abs());
    intrinsics::select(value < 0, -size, size)
}

fn f_to_u(value: f64) -> u128 {
    let unit = 18446744073709551616.0;
    let high = (value * (1.0 / unit)) as u64;
    let low = (value - high as f64 * unit) as u64;
    intrinsics::select(
        value >= unit * unit,
        u128::MAX,
        (high as u128) << 64 | low as u128,
    )
}

fn f_to_s(value: f64) -> i128 {
    let size = f_to_u(value.abs());
    let (below, above) = (size.min(1 << 127) as i128, size.min((1 << 127) - 1) as i128);
    intrinsics::select(value < 0.0, -below, above)
}
