// Circular functions, from `x = k pi / 2 + r` with `|r| <= pi / 4`.

/// The low bits of `k`, and `r`.
fn reduce_angle(x: Float) -> (i32, Float) {
    let (k, quadrant) = nearest(x, 1.0 / HALF_PI.0);
    let (first, second, third) = HALF_PI_PARTS;
    let r = k.mul_add(-third, k.mul_add(-second, k.mul_add(-first, x)));
    if x.abs() > MODERATE_ANGLE {
        let (quadrant, (r, _)) = reduce_large_angle(x);
        return (quadrant, r);
    }
    (quadrant, r)
}

/// The same, with what rounding `r` loses.
fn reduce_angle_closely(x: Float) -> (i32, Pair) {
    if x.abs() > MODERATE_ANGLE {
        return reduce_large_angle(x);
    }
    let (k, quadrant) = nearest(x, 1.0 / HALF_PI.0);
    let (first, second, third) = HALF_PI_PARTS;
    let (high, low) = plus(exact_product(k, -second), k.mul_add(-first, x));
    (quadrant, ordered_sum(high, k.mul_add(-third, low)))
}

/// Payne and Hanek's reduction: of `x * 2 / pi`, only two words matter, which start two bits before the
/// point. They depend on just three words of the constant.
fn reduce_large_angle(x: Float) -> (i32, Pair) {
    let significand = (x.to_bits() & ((1 << FRACTION_BITS) - 1)) | (1 << FRACTION_BITS);
    let exponent = (high_word(x) >> EXPONENT_SHIFT) & (2 * BIAS + 1) as u32;
    let start = exponent.wrapping_sub(BIAS as u32 + FRACTION_BITS + 2 - Bits::BITS);
    let word = ((start / Bits::BITS) as usize).min(TWO_OVER_PI.len() - 4);
    let part = |at: usize| funnel(TWO_OVER_PI[at], TWO_OVER_PI[at + 1], start % Bits::BITS);

    let (_, carry) = significand.carrying_mul(part(word + 2), 0);
    let (low, carry) = significand.carrying_mul(part(word + 1), carry);
    let high = significand.wrapping_mul(part(word)).wrapping_add(carry);

    let quadrant = (high.wrapping_add(1 << (Bits::BITS - 3)) >> (Bits::BITS - 2)) as i32;
    let sign = (high << 2 >> (Bits::BITS - 1)).wrapping_neg();
    let (high, low) = (funnel(high, low, 2) ^ sign, (low << 2) ^ sign);
    let zeros = (high | 1).leading_zeros();
    let top = funnel(high, low, zeros);
    let rest = top & ((1 << (Bits::BITS - 1 - FRACTION_BITS)) - 1);
    let unit = two_to(-((Bits::BITS + zeros) as i32));
    // An infinite angle makes this a NaN.
    let unit = x.mul_add(0.0, negated_if((sign != 0) != (x < 0.0), unit));
    let turns = ((top - rest) as Float * unit, rest as Float * unit);
    let (high, low) = times(turns, HALF_PI);
    let quadrant = if x < 0.0 { -quadrant } else { quadrant };
    (quadrant, ordered_sum(high, low))
}

/// The high word of two, shifted left by less than a word.
fn funnel(high: Bits, low: Bits, shift: u32) -> Bits {
    (high << shift) | (low >> 1 >> (Bits::BITS - 1 - shift))
}

fn sin_in_quadrant(quadrant: i32, r: Float) -> Float {
    let z = r * r;
    // Adding zero to the cube keeps the sign of `sin(-0.0)`.
    let sine = r.mul_add(z, 0.0).mul_add(sin_tail(z), r);
    let cosine = cos_tail(z).mul_add(z, -0.5).mul_add(z, 1.0);
    negated_if(
        quadrant & 2 != 0,
        if quadrant & 1 == 0 { sine } else { cosine },
    )
}

pub fn sin_cos(x: Float) -> (Float, Float) {
    let (quadrant, r) = reduce_angle(x);
    let sine = sin_in_quadrant(quadrant, r);
    (sine, sin_in_quadrant(quadrant.wrapping_add(1), r))
}

pub fn sin(x: Float) -> Float {
    sin_cos(x).0
}

pub fn cos(x: Float) -> Float {
    sin_cos(x).1
}

pub fn tan(x: Float) -> Float {
    let (quadrant, (r, rest)) = reduce_angle_closely(x.abs());
    let z = r * r;
    let sine = ordered_sum(r, r.mul_add(sin_tail(z), -0.5 * rest).mul_add(z, rest));
    let (high, low) = exact_mul_add(-0.5 * r, r, 1.0);
    let cosine = ordered_sum(high, (z * z).mul_add(cos_tail(z), (-r).mul_add(rest, low)));
    let odd = quadrant & 1 != 0;
    let (above, below) = if odd { (cosine, sine) } else { (sine, cosine) };
    negated_if(odd != x.is_sign_negative(), total(over(above, below)))
}
