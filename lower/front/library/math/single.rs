// The constants and polynomials that make the other files here into `f32` maths.
//
// Each polynomial is fitted at 70 Chebyshev nodes, weighted by its share of the final result, for the
// least squares or the least maximum. Its coefficients were rounded from the lowest up, refitting the
// rest after each.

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
const TANH_IS_ONE: Float = 10.0;
const ERF_IS_ONE: Float = 4.0;
/// Below this, `x^2` is lost beside 1.
const NEGLIGIBLE_SQUARE: Float = 1e-4;

// Each constant is the sum of its parts.
const LN_2: Pair = (0.6931472, -1.9046542e-9);
const LOG2_E: Pair = (1.442695, 1.925963e-8);
const LOG10_E: Pair = (0.4342945, -1.010305e-8);
const LOG10_2: Pair = (0.30103, -1.4320989e-8);
const THIRD: Pair = (0.33333334, -9.934108e-9);
const HALF_PI: Pair = (1.5707964, -4.371139e-8);
/// All are positive, so that taking none of them from `-0.0` leaves it.
const HALF_PI_PARTS: (Float, Float, Float) = (1.5707963, 7.5497894e-8, 5.390303e-15);

/// The bits of 2 / pi, after a word of zeros for those before the point.
const TWO_OVER_PI: [Bits; 8] = [
    0,
    0xa2f9_836e,
    0x4e44_1529,
    0xfc27_57d1,
    0xf534_ddc0,
    0xdb62_9599,
    0x3c43_9041,
    0xfe51_63ab,
];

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

/// `(2^r - 1) / r` for `|r| <= 0.5`.
fn exp2_tail(r: Float) -> Float {
    let p = r.mul_add(0.0001533191, 0.0013391474);
    let p = p.mul_add(r, 0.009618494);
    let p = p.mul_add(r, 0.055503584);
    let p = p.mul_add(r, 0.24022648);
    p.mul_add(r, 0.6931472)
}

/// `(ln(1 + f) - f) / f^2` for `f` from -0.293 to 0.415.
fn ln_tail(f: Float) -> Float {
    let p = f.mul_add(-0.07622412, 0.12908429);
    let p = p.mul_add(f, -0.1324482);
    let p = p.mul_add(f, 0.14181249);
    let p = p.mul_add(f, -0.16608757);
    let p = p.mul_add(f, 0.20001999);
    let p = p.mul_add(f, -0.250016);
    let p = p.mul_add(f, 0.33333325);
    p.mul_add(f, -0.49999988)
}

/// `(atanh(s) - s - s^3 / 3) / s^5` for `z = s^2 <= 0.0295`.
fn atanh_tail(z: Float) -> Float {
    let p = z.mul_add(0.11710074, 0.14273539);
    p.mul_add(z, 0.20000076)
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

/// `(atan(t) - t) / t^3` for `z = t^2 <= 1`.
fn atan_tail(z: Float) -> Float {
    let p = z.mul_add(0.0029215876, -0.016370963);
    let p = p.mul_add(z, 0.043215755);
    let p = p.mul_add(z, -0.075524405);
    let p = p.mul_add(z, 0.10666054);
    let p = p.mul_add(z, -0.14211051);
    let p = p.mul_add(z, 0.1999377);
    p.mul_add(z, -0.33333153)
}

/// `(asin(s) - s) / s^3` for `z = s^2 <= 0.25`.
fn asin_tail(z: Float) -> Float {
    let p = z.mul_add(0.042157095, 0.024185468);
    let p = p.mul_add(z, 0.045469023);
    let p = p.mul_add(z, 0.0749531);
    p.mul_add(z, 0.16666752)
}

/// `(tanh(x) - x) / x^3` for `z = x^2 <= 1`.
fn tanh_near(z: Float) -> Float {
    let p = z.mul_add(-0.0003584592, 0.0023014033);
    let p = p.mul_add(z, -0.007946191);
    let p = p.mul_add(z, 0.021486752);
    let p = p.mul_add(z, -0.053879857);
    let p = p.mul_add(z, 0.13332346);
    p.mul_add(z, -0.33333296)
}

/// `-2 / (1 + e)` for `e` from 0 to 0.136.
fn tanh_far(e: Float) -> Float {
    let p = e.mul_add(-1.371323, 1.9146143);
    let p = p.mul_add(e, -1.9945253);
    let p = p.mul_add(e, 1.9998448);
    p.mul_add(e, -1.9999986)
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

/// `log2(erfc(x))` for `t = x - 1`, from 0 to `ERF_IS_ONE - 1`.
fn erf_far(t: Float) -> Float {
    let p = t.mul_add(-0.0016715341, 0.013058837);
    let p = p.mul_add(t, -0.05922705);
    let p = p.mul_add(t, -1.2165028);
    let p = p.mul_add(t, -3.807215);
    p.mul_add(t, -2.6684167)
}
