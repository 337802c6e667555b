// Logarithms and inverse hyperbolic functions, from `x = 2^k (1 + f)`.

/// `k` and `f` for a positive normal `x`, with `1 + f` between the square roots of 1/2 and 2.
fn split_normal(x: Float) -> (i32, Float) {
    let k = high_word(x).wrapping_sub(high_word(0.70710677)) as i32 >> EXPONENT_SHIFT;
    let near_one = x.to_bits().wrapping_sub((k as Bits) << FRACTION_BITS);
    (k, from_bits(near_one) - 1.0)
}

/// The same for subnormal numbers too.
fn split_exponent(x: Float) -> (Float, Float) {
    let is_subnormal = x < MIN_POSITIVE;
    let (k, f) = split_normal(if is_subnormal { x * two_to(64) } else { x });
    let k = k as Float;
    (if is_subnormal { k - 64.0 } else { k }, f)
}

/// For an `f` of those.
fn inverse_of_two_plus(f: Float) -> Float {
    refined_inverse(2.0 + f, f.mul_add(0.11686, -0.255).mul_add(f, 0.50032))
}

/// `value` if `x` is positive and finite, and otherwise the logarithm of `x` in any base.
fn or_special_log(x: Float, value: Float) -> Float {
    let is_unusual = high_word(x) >= high_word(INFINITY);
    let value = if is_unusual {
        x.mul_add(INFINITY, INFINITY)
    } else {
        value
    };
    if x == 0.0 { -INFINITY } else { value }
}

/// `k ln(2) + f + a * b`. An `f64` keeps more of it, since its `ln(2)` and its series are less exact.
fn from_split(k: Float, f: Float, a: Float, b: Float) -> Float {
    let large = k.mul_add(LN_2.0, f);
    if IS_DOUBLE {
        let error = k.mul_add(LN_2.1, k.mul_add(LN_2.0, -large) + f);
        large + a.mul_add(b, error)
    } else {
        a.mul_add(b, large)
    }
}

pub fn ln(x: Float) -> Float {
    let (k, f) = split_exponent(x);
    or_special_log(x, from_split(k, f, f * f, ln_tail(f)))
}

pub fn log2(x: Float) -> Float {
    let (k, f) = split_exponent(x);
    let small = f * (f * ln_tail(f)).mul_add(LOG2_E.0, LOG2_E.1);
    or_special_log(x, f.mul_add(LOG2_E.0, small) + k)
}

pub fn log10(x: Float) -> Float {
    let (k, f) = split_exponent(x);
    let small = f * (f * ln_tail(f)).mul_add(LOG10_E.0, LOG10_E.1);
    let fraction = f.mul_add(LOG10_E.0, k.mul_add(LOG10_2.1, small));
    or_special_log(x, k.mul_add(LOG10_2.0, fraction))
}

/// `ln(2^doublings x)`, where the first part of `x` is normal.
fn ln_of_pair(x: Pair, doublings: i32) -> Float {
    let (k, f) = split_normal(x.0);
    // Dividing this by `1 + f` needs only a few bits.
    let correction = x.1 * two_to(-k.min(BIAS));
    let small = f.mul_add(f.mul_add(ln_tail(f), -correction), correction);
    from_split((k + doublings) as Float, f, 1.0, small)
}

pub fn ln_1p(x: Float) -> Float {
    let sum = 1.0 + x;
    or_special_log(sum, ln_of_pair((sum, x - (sum - 1.0)), 0)).copysign(x)
}

/// `ln(x + sqrt(x^2 + offset))`.
fn area(x: Float, offset: Float) -> Float {
    let is_large = x > 1.0 / NEGLIGIBLE_SQUARE;
    let (high, low) = plus(exact_product(x, x), offset);
    let (sum, error) = plus(root(ordered_sum(high, low)), x);
    let sum = if is_large { (x, 0.0) } else { (sum, error) };
    let area = ln_of_pair(sum, is_large as i32);
    if x < INFINITY { area } else { x }
}

pub fn asinh(x: Float) -> Float {
    let area = area(x.abs(), 1.0).copysign(x);
    if x.abs() < NEGLIGIBLE_SQUARE { x } else { area }
}

pub fn acosh(x: Float) -> Float {
    let area = area(x, -1.0);
    if x < 1.0 { NAN } else { area }
}

pub fn atanh(x: Float) -> Float {
    let size = x.abs();
    let ratio = over(ordered_sum(1.0, size), ordered_sum(1.0, -size));
    let area = 0.5 * ln_of_pair(ordered_sum(ratio.0, ratio.1), 0);
    let unusual = if size == 1.0 { INFINITY } else { NAN };
    let area = if size < 1.0 { area } else { unusual };
    (if size < NEGLIGIBLE_SQUARE { x } else { area }).copysign(x)
}
