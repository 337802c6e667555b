// Logarithms, powers and roots, from `x = 2^k m` and `ln(m) = 2 atanh((m - 1) / (m + 1))`.

/// `k` and `m` for a positive finite `x`, with `m` between the square roots of 1/2 and 2.
fn split_exponent(x: Float) -> (i32, Float) {
    let boost = if x < MIN_POSITIVE { 64 } else { 0 };
    let bits = (x * two_to(boost)).to_bits();
    let least: Float = 0.70703125;
    let biased = bits.wrapping_add(two_to(0).to_bits() - least.to_bits()) >> FRACTION_BITS;
    let k = biased as i32 - BIAS;
    (
        k - boost,
        from_bits(bits.wrapping_sub((k as Bits) << FRACTION_BITS)),
    )
}

/// `(m - 1) / (m + 1)`.
fn atanh_argument(m: Float) -> Pair {
    let (f, inverse) = (m - 1.0, 1.0 / (m + 1.0));
    let s = f * inverse;
    (s, (-s).mul_add(f, s.mul_add(-2.0, f)) * inverse)
}

/// `value` if `x` is positive and finite, and otherwise the logarithm of `x` in any base.
fn or_special_log(x: Float, value: Float) -> Float {
    let special = if x == 0.0 { -INFINITY } else { NAN };
    let special = if x == INFINITY { x } else { special };
    if x > 0.0 && x < INFINITY {
        value
    } else {
        special
    }
}

pub fn ln(x: Float) -> Float {
    let (k, m) = split_exponent(x);
    let (s, rest) = atanh_argument(m);
    let (k, z) = (k as Float, s * s);
    let small = k.mul_add(LN_2.1, rest + rest);
    let tail = (s * z).mul_add(ln_tail(z).mul_add(z, TWO_THIRDS.0), small);
    or_special_log(x, k.mul_add(LN_2.0, s.mul_add(2.0, tail)))
}

/// The logarithm of a positive finite `x`, with the dozen extra bits that `powf` needs.
fn ln_pair(x: Float) -> Pair {
    let (k, m) = split_exponent(x);
    let s = atanh_argument(m);
    let z = times(s, s);
    let (factor, error) = ordered_sum(TWO_THIRDS.0, total(z) * ln_tail(total(z)));
    let tail = times(times(z, s), (factor, error + TWO_THIRDS.1));
    let (fraction, first_error) = ordered_sum(2.0 * s.0, tail.0);
    let whole = times((k as Float, 0.0), LN_2);
    let (sum, second_error) = ordered_sum(whole.0, fraction);
    ordered_sum(
        sum,
        s.1.mul_add(2.0, tail.1) + first_error + whole.1 + second_error,
    )
}

fn ln_of_pair(x: Pair) -> Float {
    let (high, low) = ln_pair(x.0);
    or_special_log(x.0, high + (low + x.1 / x.0))
}

pub fn log2(x: Float) -> Float {
    or_special_log(x, total(times(ln_pair(x), LOG2_E)))
}

pub fn log10(x: Float) -> Float {
    or_special_log(x, total(times(ln_pair(x), LOG10_E)))
}

pub fn ln_1p(x: Float) -> Float {
    ln_of_pair(exact_sum(1.0, x)).copysign(x)
}

pub fn powf(x: Float, y: Float) -> Float {
    let (high, low) = ln_pair(x.abs());
    let (product, error) = exact_product(or_special_log(x.abs(), high), y);
    signed_power(x, y, exp_of_pair((product, low.mul_add(y, error))))
}

/// `x^y`, from `e^(y ln |x|)`.
pub fn signed_power(x: Float, y: Float, power: Float) -> Float {
    let size = x.abs();
    let power = if size == 1.0 && !y.is_nan() {
        1.0
    } else {
        power
    };
    let whole = y.trunc() == y;
    let odd = whole && (0.5 * y).trunc() != 0.5 * y;
    if y == 0.0 || x == 1.0 {
        1.0
    } else if x < 0.0 && size < INFINITY && !whole {
        NAN
    } else if odd {
        power.copysign(x)
    } else {
        power
    }
}

pub fn cbrt(x: Float) -> Float {
    let size = x.abs();
    let (k, m) = split_exponent(size);
    let m = m * two_to(k % 3);
    let guess = exp(ln(m) * (0.5 * TWO_THIRDS.0));
    let square = exact_product(guess, guess);
    let excess = square.1.mul_add(guess, square.0.mul_add(guess, -m));
    let root = (guess - excess / (3.0 * square.0)) * two_to(k / 3);
    if size > 0.0 && size < INFINITY {
        root.copysign(x)
    } else {
        x
    }
}

pub fn hypot(x: Float, y: Float) -> Float {
    let (x, y) = (x.abs(), y.abs());
    let (small, large, exponent) = if x < y {
        normalise(x, y)
    } else {
        normalise(y, x)
    };
    let length = large.mul_add(large, small * small).sqrt() * two_to(exponent);
    if x == INFINITY || y == INFINITY {
        INFINITY
    } else {
        length
    }
}

/// `ln(x + sqrt(x^2 + offset))`.
fn area(x: Float, offset: Float) -> Float {
    if x > 1.0 / NEGLIGIBLE_SQUARE {
        return or_special_log(x, total(plus(ln_pair(x), LN_2.0)));
    }
    let (high, low) = plus(exact_product(x, x), offset);
    let (sum, error) = plus(root(ordered_sum(high, low)), x);
    ln_of_pair(ordered_sum(sum, error))
}

pub fn asinh(x: Float) -> Float {
    if x.abs() < NEGLIGIBLE_SQUARE {
        x
    } else {
        area(x.abs(), 1.0).copysign(x)
    }
}

pub fn acosh(x: Float) -> Float {
    if x < 1.0 { NAN } else { area(x, -1.0) }
}

pub fn atanh(x: Float) -> Float {
    let size = x.abs();
    let ratio = over(exact_sum(1.0, size), exact_sum(1.0, -size));
    let area = if size == 1.0 {
        INFINITY
    } else {
        0.5 * ln_of_pair(ordered_sum(ratio.0, ratio.1))
    };
    if size < NEGLIGIBLE_SQUARE {
        x
    } else {
        area.copysign(x)
    }
}
