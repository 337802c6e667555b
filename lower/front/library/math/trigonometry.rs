// Circular functions, from `x = k pi / 2 + r` with `|r| <= pi / 4`, and their inverses.

/// The bits of 2 / pi, after a word of zeros for those before the point.
const TWO_OVER_PI: [u64; 20] = [
    0,
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];

/// The low bits of `k`, and `r`, for an `x` that is not negative.
fn reduce_angle(x: Float) -> (i32, Pair) {
    if x > MODERATE_ANGLE && x < INFINITY {
        return reduce_large_angle(x);
    }
    let (k, quadrant) = nearest(x, 1.0 / HALF_PI.0);
    let (high, low) = plus(exact_product(k, -HALF_PI.1), k.mul_add(-HALF_PI.0, x));
    (quadrant, ordered_sum(high, k.mul_add(-HALF_PI_REST, low)))
}

/// Payne and Hanek's reduction: of `x * 2 / pi`, only the last two bits before the point and the
/// first 126 after it matter, and they depend on just 192 bits of the constant.
fn reduce_large_angle(x: Float) -> (i32, Pair) {
    let bits = x.to_bits() as u64;
    let significand = (bits & ((1 << FRACTION_BITS) - 1)) | (1 << FRACTION_BITS);
    let start = ((bits >> FRACTION_BITS) as i32 - BIAS - FRACTION_BITS as i32 + 62) as u32;
    let (word, shift) = ((start / 64).min(16) as usize, start % 64);
    let first = funnel(TWO_OVER_PI[word], TWO_OVER_PI[word + 1], shift);
    let second = funnel(TWO_OVER_PI[word + 1], TWO_OVER_PI[word + 2], shift);
    let third = funnel(TWO_OVER_PI[word + 2], TWO_OVER_PI[word + 3], shift);

    let carried = high_product(significand, third);
    let low = significand.wrapping_mul(second).wrapping_add(carried);
    let carried = high_product(significand, second) + (low < carried) as u64;
    let high = significand.wrapping_mul(first).wrapping_add(carried);

    let quadrant = (high.wrapping_add(1 << 61) >> 62) as i32;
    let sign = ((high << 2) as i64 >> 63) as u64;
    let (high, low) = (funnel(high, low, 2) ^ sign, (low << 2) ^ sign);
    let zeros = (high | 1).leading_zeros();
    let top = funnel(high, low, zeros);
    let rest = top & ((1 << (63 - FRACTION_BITS)) - 1);
    let unit = negated_if(sign != 0, two_to(-64 - zeros as i32));
    let (high, low) = times(
        ((top - rest) as Float * unit, rest as Float * unit),
        HALF_PI,
    );
    (quadrant, ordered_sum(high, low))
}

/// The high word of two, shifted left by less than 64.
fn funnel(high: u64, low: u64, shift: u32) -> u64 {
    (high << shift) | (low >> 1 >> (63 - shift))
}

fn high_product(a: u64, b: u64) -> u64 {
    let (a_high, a_low, b_high, b_low) = (a >> 32, a & 0xffff_ffff, b >> 32, b & 0xffff_ffff);
    let first = a_high * b_low + ((a_low * b_low) >> 32);
    let second = a_low * b_high + (first & 0xffff_ffff);
    a_high * b_high + (first >> 32) + (second >> 32)
}

fn sin_reduced(r: Pair) -> Pair {
    let z = r.0 * r.0;
    (r.0, (r.0 * sin_tail(z) - 0.5 * r.1).mul_add(z, r.1))
}

fn cos_reduced(r: Pair) -> Pair {
    let (z, half) = (r.0 * r.0, -0.5 * r.0);
    let high = half.mul_add(r.0, 1.0);
    let low = (-r.0).mul_add(r.1, half.mul_add(r.0, 1.0 - high));
    (high, (z * z).mul_add(cos_tail(z), low))
}

fn sin_in_quadrant(quadrant: i32, r: Pair) -> Float {
    let (sine, cosine) = (total(sin_reduced(r)), total(cos_reduced(r)));
    negated_if(
        quadrant & 2 != 0,
        if quadrant & 1 == 0 { sine } else { cosine },
    )
}

pub fn sin_cos(x: Float) -> (Float, Float) {
    let (quadrant, r) = reduce_angle(x.abs());
    let sine = negated_if(x.is_sign_negative(), sin_in_quadrant(quadrant, r));
    (sine, sin_in_quadrant(quadrant.wrapping_add(1), r))
}

pub fn sin(x: Float) -> Float {
    sin_cos(x).0
}

pub fn cos(x: Float) -> Float {
    sin_cos(x).1
}

pub fn tan(x: Float) -> Float {
    let (quadrant, r) = reduce_angle(x.abs());
    let (sine, cosine) = (sin_reduced(r), cos_reduced(r));
    let (sine, cosine) = (ordered_sum(sine.0, sine.1), ordered_sum(cosine.0, cosine.1));
    let odd = quadrant & 1 != 0;
    let (above, below) = if odd { (cosine, sine) } else { (sine, cosine) };
    negated_if(odd != x.is_sign_negative(), total(over(above, below)))
}

/// The angle of the point `(x, |y|)`, as a multiple of pi / 4 and an arctangent of at most 1/2.
fn angle(y: Float, x: Float) -> Pair {
    let (steep, behind) = (y.abs() > x.abs(), x.is_sign_negative());
    let (small, large) = if steep {
        (x.abs(), y.abs())
    } else {
        (y.abs(), x.abs())
    };
    let (small, large, _) = normalise(small, large);
    let small = if large == INFINITY && !small.is_nan() {
        (small == large) as u32 as Float
    } else {
        small
    };
    let large = if large == INFINITY || large == 0.0 {
        1.0
    } else {
        large
    };

    let diagonal: Float = if small + small > large { 1.0 } else { 0.0 };
    let above = (-diagonal).mul_add(large, small);
    let (t, rest) = over((above, 0.0), ordered_sum(large, diagonal * small));
    let z = t * t;
    let rest = (t * atan_tail(z) - rest).mul_add(z, rest);

    let eighths = if steep { 2.0 - diagonal } else { diagonal };
    let eighths = if behind { 4.0 - eighths } else { eighths };
    let (high, low) = times((0.5 * eighths, 0.0), HALF_PI);
    let (sum, error) = ordered_sum(high, negated_if(steep != behind, t));
    (sum, error + low + negated_if(steep != behind, rest))
}

pub fn atan2(y: Float, x: Float) -> Float {
    total(angle(y, x)).copysign(y)
}

pub fn atan(x: Float) -> Float {
    atan2(x, 1.0)
}

/// `sqrt(1 - x^2)`.
fn other_side(x: Float) -> Pair {
    let (high, low) = plus(exact_product(x, -x), 1.0);
    root(ordered_sum(high, low))
}

pub fn asin(x: Float) -> Float {
    let side = other_side(x);
    let (high, low) = angle(x, side.0);
    (high + side.1.mul_add(-x.abs(), low)).copysign(x)
}

pub fn acos(x: Float) -> Float {
    let side = other_side(x);
    let (high, low) = angle(side.0, x);
    high + side.1.mul_add(x, low)
}
