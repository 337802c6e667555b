// The constants and polynomials that make the other files here into `f32` maths.
//
// Each polynomial is a least-squares fit at 70 Chebyshev nodes, weighted by its share of the final
// result. Its coefficients were rounded from the lowest up, refitting the rest after each.

type Float = f32;
type Bits = u32;

const FRACTION_BITS: u32 = 23;
const BIAS: i32 = 127;
const INFINITY: Float = f32::INFINITY;
const NAN: Float = f32::NAN;
const MIN_POSITIVE: Float = f32::MIN_POSITIVE;
/// Adding this rounds a small number to an integer, which lands in the low bits.
const ROUNDER: Float = 12582912.0;
/// Beyond this `exp` is zero or infinite.
const EXP_LIMIT: Float = 110.0;
/// Up to this, three parts of pi / 2 reduce an angle well enough.
const MODERATE_ANGLE: Float = 1e5;
const ERF_IS_ONE: Float = 4.0;
/// Below this, `x^2` is lost beside 1.
const NEGLIGIBLE_SQUARE: Float = 1e-4;

// Each constant is the sum of its parts.
const LN_2: Pair = (0.6931472, -1.9046542e-9);
const LOG2_E: Pair = (1.442695, 1.925963e-8);
const LOG10_E: Pair = (0.4342945, -1.010305e-8);
const TWO_THIRDS: Pair = (0.6666667, -1.9868216e-8);
const HALF_PI: Pair = (1.5707964, -4.371139e-8);
const HALF_PI_REST: Float = -1.7151245e-15;

fn from_bits(bits: Bits) -> Float {
    f32::from_bits(bits)
}

/// `(e^r - 1 - r) / r^2` for `|r| <= 0.35`.
fn exp_tail(r: Float) -> Float {
    let p = r.mul_add(0.0001974809, 0.0013934567);
    let p = p.mul_add(r, 0.008333563);
    let p = p.mul_add(r, 0.04166647);
    let p = p.mul_add(r, 0.16666666);
    p.mul_add(r, 0.5)
}

/// `(2 atanh(s) - 2 s - 2/3 s^3) / s^5` for `z = s^2 <= 0.0295`.
fn ln_tail(z: Float) -> Float {
    let p = z.mul_add(0.23430814, 0.28546566);
    p.mul_add(z, 0.4000016)
}

/// `(sin(r) - r) / r^3` for `z = r^2 <= 0.63`.
fn sin_tail(z: Float) -> Float {
    let p = z.mul_add(-0.0001950837, 0.008332109);
    p.mul_add(z, -0.16666654)
}

/// `(cos(r) - 1 + r^2 / 2) / r^4` for `z = r^2 <= 0.63`.
fn cos_tail(z: Float) -> Float {
    let p = z.mul_add(2.4430665e-5, -0.0013887301);
    p.mul_add(z, 0.041666646)
}

/// `(atan(t) - t) / t^3` for `z = t^2 <= 0.25`.
fn atan_tail(z: Float) -> Float {
    let p = z.mul_add(-0.051217962, 0.101530984);
    let p = p.mul_add(z, -0.14173456);
    let p = p.mul_add(z, 0.19994085);
    p.mul_add(z, -0.3333323)
}

/// `erf(x) / x - 1` for `z = x^2 <= 1`.
fn erf_near(z: Float) -> Float {
    let p = z.mul_add(7.919902e-5, -0.0008030654);
    let p = p.mul_add(z, 0.005190726);
    let p = p.mul_add(z, -0.026855124);
    let p = p.mul_add(z, 0.11283618);
    let p = p.mul_add(z, -0.3761263);
    p.mul_add(z, 0.12837917)
}

/// `ln(erfc(x)) + x^2` for `t = x - 1`, from 0 to `ERF_IS_ONE - 1`.
fn erf_far(t: Float) -> Float {
    let p = t.mul_add(0.00018947061, -0.0018418094);
    let p = p.mul_add(t, 0.009913697);
    let p = p.mul_add(t, -0.04151565);
    let p = p.mul_add(t, 0.1568861);
    let p = p.mul_add(t, -0.63896734);
    p.mul_add(t, -0.8496055)
}
