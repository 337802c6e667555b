// Exponentials, hyperbolic functions and `erf`, from `e^x = 2^k e^r` with `|r| <= ln(2) / 2`.

/// Beyond this, `e^-x` is lost beside 1 in either precision.
const EXP_DOMINATES: Float = 40.0;
const EXP2_LIMIT: Float = 1.5 * EXP_LIMIT;

/// The integer nearest to `x * factor`, in both types. Where the limit holds that down, what is left of
/// `x` is large, and so is every polynomial in it.
fn nearest_exponent(x: Float, factor: Float) -> (Float, i32) {
    // This spares `scale` an addition.
    let rounder = ROUNDER + (2 * BIAS) as Float;
    let shifted = x.mul_add(factor, rounder).min(rounder + EXP2_LIMIT);
    let integer = (shifted.to_bits() as i32).wrapping_sub(rounder.to_bits() as i32);
    (shifted - rounder, integer)
}

/// `x * 2^n` for `x` near 1, rounded once even if it overflows or is subnormal.
fn scale(x: Float, n: i32) -> Float {
    let half = (n.wrapping_add(2 * BIAS) as u32) << (EXPONENT_SHIFT - 1);
    let first = half >> EXPONENT_SHIFT << EXPONENT_SHIFT;
    x * from_high_word(first) * from_high_word((half << 1).wrapping_sub(first))
}

/// `k` in both types, and `r` but for the second part of `ln(2)`, which is exact.
fn reduce_exponent(x: Float) -> (Float, i32, Float) {
    let (k, integer) = nearest_exponent(x, LOG2_E.0);
    (k, integer, k.mul_add(-LN_2.0, x))
}

/// `e^x * 2^n`, for an `x` of at least `-EXP_LIMIT`.
fn exp_scaled(x: Float, n: i32) -> Float {
    let (k, integer, exact) = reduce_exponent(x);
    let r = k.mul_add(-LN_2.1, exact);
    scale(exp_tail(r).mul_add(r, 1.0).mul_add(r, 1.0), integer + n)
}

pub fn exp(x: Float) -> Float {
    exp_scaled(at_least(x, -EXP_LIMIT), 0)
}

/// `2^(x + small)`.
fn exp2_plus(x: Float, small: Float) -> Float {
    let x = at_least(x, -EXP2_LIMIT);
    let (k, integer) = nearest_exponent(x, 1.0);
    let r = (x - k) + small;
    scale(exp2_tail(r).mul_add(r, 1.0), integer)
}

pub fn exp2(x: Float) -> Float {
    exp2_plus(x, -0.0)
}

/// `2^(x * factor)`, which must be far from overflow and underflow.
fn moderate_exp2(x: Float, factor: Float) -> Float {
    let (k, integer) = nearest(x, factor);
    let r = x.mul_add(factor, -k);
    let power = exp2_tail(r).mul_add(r, 1.0).to_bits();
    from_bits(power.wrapping_add((integer as Bits) << FRACTION_BITS))
}

/// It is `2^k (1 - 2^-k + r + ...)`, where what cancels is exact.
pub fn exp_m1(x: Float) -> Float {
    let (k, integer, exact) = reduce_exponent(at_least(x, -EXP_DOMINATES));
    let rest = k * -LN_2.1;
    let (r, large) = (exact + rest, (1.0 - two_to(-integer.min(BIAS))) + exact);
    scale(large + (r * r).mul_add(exp_tail(r), rest), integer).copysign(x)
}

/// It is `2^(k - 1) (e^r - 4^-k e^-r)`, where what cancels is exact.
pub fn sinh(x: Float) -> Float {
    let (k, integer, exact) = reduce_exponent(x.abs());
    let (rest, weight) = (k * -LN_2.1, two_to(-2 * integer.min(BIAS / 2)));
    let r = (exact + rest).min(1.0);
    let tails = (-weight).mul_add(exp_tail(-r), exp_tail(r));
    let small = (r * r).mul_add(tails, (1.0 + weight) * rest);
    let large = (1.0 + weight).mul_add(exact, 1.0 - weight);
    scale(large + small, integer - 1).copysign(x)
}

pub fn cosh(x: Float) -> Float {
    let half = exp_scaled(x.abs(), -1);
    inverse(half.min(two_to(64))).mul_add(0.25, half)
}

pub fn tanh(x: Float) -> Float {
    let (size, z) = (x.abs(), x * x);
    let near = (z * tanh_near(z)).mul_add(size, size);
    let e = moderate_exp2(size.min(TANH_IS_ONE), -2.0 * LOG2_E.0);
    let far = tanh_far(e).mul_add(e, 1.0);
    (if size >= 1.0 { far } else { near }).copysign(x)
}

pub fn erf(x: Float) -> Float {
    let near = erf_near(x * x).mul_add(x, x);
    let far = 1.0 - moderate_exp2(erf_far(x.abs().min(ERF_IS_ONE) - 1.0), 1.0);
    if x.abs() >= 1.0 {
        far.copysign(x)
    } else {
        near
    }
}
