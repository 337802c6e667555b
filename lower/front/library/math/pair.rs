// Exact steps, and numbers held as an unevaluated sum of two floats.
//
// The files of this folder are compiled twice, after `single.rs` and after `double.rs`. They use
// only operations that IEEE 754 defines exactly, so every target gives the same bits. They are
// also plain Rust, which is how the conformance tests measure them.

/// A value and a much smaller correction to it.
type Pair = (Float, Float);

fn total(pair: Pair) -> Float {
    pair.0 + pair.1
}

/// `a + b` exactly, if `a` is zero or at least as large as `b`.
fn ordered_sum(a: Float, b: Float) -> Pair {
    let sum = a + b;
    (sum, (a - sum) + b)
}

fn exact_sum(a: Float, b: Float) -> Pair {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

fn exact_product(a: Float, b: Float) -> Pair {
    let product = a * b;
    (product, a.mul_add(b, -product))
}

fn plus(a: Pair, b: Float) -> Pair {
    let (sum, error) = exact_sum(a.0, b);
    (sum, error + a.1)
}

fn times(a: Pair, b: Pair) -> Pair {
    let (product, error) = exact_product(a.0, b.0);
    (product, a.0.mul_add(b.1, a.1.mul_add(b.0, error)))
}

fn over(a: Pair, b: Pair) -> Pair {
    let inverse = 1.0 / b.0;
    let quotient = a.0 * inverse;
    let rest = (-quotient).mul_add(b.0, a.0) + (-quotient).mul_add(b.1, a.1);
    (quotient, rest * inverse)
}

fn root(a: Pair) -> Pair {
    let root = a.0.sqrt();
    let rest = (-root).mul_add(root, a.0) + a.1;
    (
        root,
        if root > 0.0 {
            rest / (root + root)
        } else {
            0.0
        },
    )
}

/// The integer nearest to `x * factor`, in both types.
fn nearest(x: Float, factor: Float) -> (Float, i32) {
    let shifted = x.mul_add(factor, ROUNDER);
    let integer = shifted.to_bits().wrapping_sub(ROUNDER.to_bits());
    (shifted - ROUNDER, integer as i32)
}

/// `2^n`, which must be a normal number.
fn two_to(n: i32) -> Float {
    from_bits((n.wrapping_add(BIAS) as Bits) << FRACTION_BITS)
}

/// `x * 2^n` for `x` near 1, rounded once even if it overflows or is subnormal.
fn scale(x: Float, n: i32) -> Float {
    x * two_to(n >> 1) * two_to(n - (n >> 1))
}

/// Brings the larger of two magnitudes near 1. Returns the power of two that it divided by.
fn normalise(small: Float, large: Float) -> (Float, Float, i32) {
    let exponent = (large.to_bits() >> FRACTION_BITS) as i32 - BIAS;
    let exponent = exponent.max(1 - BIAS).min(BIAS - 1);
    let factor = two_to(-exponent);
    (small * factor, large * factor, exponent)
}

/// The lesser of `x` and `limit`; a NaN stays one.
fn at_most(x: Float, limit: Float) -> Float {
    if x > limit { limit } else { x }
}

fn at_least(x: Float, limit: Float) -> Float {
    if x < limit { limit } else { x }
}

fn negated_if(condition: bool, x: Float) -> Float {
    if condition { -x } else { x }
}
