// The constants and polynomials that make the other files here into `f64` maths.
//
// Each polynomial is a least-squares fit at 70 Chebyshev nodes, weighted by its share of the final
// result. Its coefficients were rounded from the lowest up, refitting the rest after each.

type Float = f64;
type Bits = u64;

const FRACTION_BITS: u32 = 52;
const BIAS: i32 = 1023;
const INFINITY: Float = f64::INFINITY;
const NAN: Float = f64::NAN;
const MIN_POSITIVE: Float = f64::MIN_POSITIVE;
/// Adding this rounds a small number to an integer, which lands in the low bits.
const ROUNDER: Float = 6755399441055744.0;
/// Beyond this `exp` is zero or infinite.
const EXP_LIMIT: Float = 760.0;
/// Up to this, three parts of pi / 2 reduce an angle well enough.
const MODERATE_ANGLE: Float = 1e9;
const ERF_IS_ONE: Float = 6.0;
/// Below this, `x^2` is lost beside 1.
const NEGLIGIBLE_SQUARE: Float = 5e-9;

// Each constant is the sum of its parts.
const LN_2: Pair = (0.6931471805599453, 2.3190468138462996e-17);
const LOG2_E: Pair = (1.4426950408889634, 2.0355273740931033e-17);
const LOG10_E: Pair = (0.4342944819032518, 1.098319650216765e-17);
const TWO_THIRDS: Pair = (0.6666666666666666, 3.700743415417188e-17);
const HALF_PI: Pair = (1.5707963267948966, 6.123233995736766e-17);
const HALF_PI_REST: Float = -1.4973849048591698e-33;

fn from_bits(bits: Bits) -> Float {
    f64::from_bits(bits)
}

/// `(e^r - 1 - r) / r^2` for `|r| <= 0.35`.
fn exp_tail(r: Float) -> Float {
    let p = r.mul_add(2.5061170644907172e-8, 2.762796438494964e-7);
    let p = p.mul_add(r, 2.7557387771393154e-6);
    let p = p.mul_add(r, 2.480150028985525e-5);
    let p = p.mul_add(r, 0.00019841269737557184);
    let p = p.mul_add(r, 0.0013888888935924119);
    let p = p.mul_add(r, 0.00833333333338234);
    let p = p.mul_add(r, 0.0416666666665621);
    let p = p.mul_add(r, 0.166666666666666);
    p.mul_add(r, 0.5000000000000007)
}

/// `(2 atanh(s) - 2 s - 2/3 s^3) / s^5` for `z = s^2 <= 0.0295`.
fn ln_tail(z: Float) -> Float {
    let p = z.mul_add(0.12000344490844116, 0.11673359081668876);
    let p = p.mul_add(z, 0.13336395276110083);
    let p = p.mul_add(z, 0.15384554653292887);
    let p = p.mul_add(z, 0.1818181890648195);
    let p = p.mul_add(z, 0.22222222217201912);
    let p = p.mul_add(z, 0.28571428571446716);
    p.mul_add(z, 0.39999999999999974)
}

/// `(sin(r) - r) / r^3` for `z = r^2 <= 0.63`.
fn sin_tail(z: Float) -> Float {
    let p = z.mul_add(1.5893258609351785e-10, -2.505069818108593e-8);
    let p = p.mul_add(z, 2.755731331649385e-6);
    let p = p.mul_add(z, -0.00019841269828747575);
    let p = p.mul_add(z, 0.008333333333321116);
    p.mul_add(z, -0.16666666666666627)
}

/// `(cos(r) - 1 + r^2 / 2) / r^4` for `z = r^2 <= 0.63`.
fn cos_tail(z: Float) -> Float {
    let p = z.mul_add(-1.1357032721750906e-11, 2.0875673312699215e-9);
    let p = p.mul_add(z, -2.755731398867444e-7);
    let p = p.mul_add(z, 2.4801587288235308e-5);
    let p = p.mul_add(z, -0.001388888888887214);
    p.mul_add(z, 0.04166666666666659)
}

/// `(atan(t) - t) / t^3` for `z = t^2 <= 0.25`.
fn atan_tail(z: Float) -> Float {
    let p = z.mul_add(0.010101927317969262, -0.027412249848442764);
    let p = p.mul_add(z, 0.041849904597902145);
    let p = p.mul_add(z, -0.05121424455084457);
    let p = p.mul_add(z, 0.05858156937432103);
    let p = p.mul_add(z, -0.06663787631657701);
    let p = p.mul_add(z, 0.07692071418988398);
    let p = p.mul_add(z, -0.09090896065646017);
    let p = p.mul_add(z, 0.11111110651424826);
    let p = p.mul_add(z, -0.1428571427616201);
    let p = p.mul_add(z, 0.19999999999899948);
    p.mul_add(z, -0.33333333333332965)
}

/// `erf(x) / x - 1` for `z = x^2 <= 1`.
fn erf_near(z: Float) -> Float {
    let p = z.mul_add(-7.783072047256754e-10, 1.3712628814674872e-8);
    let p = p.mul_add(z, -1.6206608356867929e-7);
    let p = p.mul_add(z, 1.6447154868122808e-6);
    let p = p.mul_add(z, -1.4924712509522804e-5);
    let p = p.mul_add(z, 0.0001205529346521502);
    let p = p.mul_add(z, -0.000854832591965114);
    let p = p.mul_add(z, 0.005223977605729029);
    let p = p.mul_add(z, -0.026866170643026575);
    let p = p.mul_add(z, 0.11283791670943219);
    let p = p.mul_add(z, -0.3761263890318347);
    p.mul_add(z, 0.12837916709551256)
}

/// `ln(erfc(x)) + x^2` for `t = x - 1`, from 0 to `ERF_IS_ONE - 1`.
fn erf_far(t: Float) -> Float {
    let p = t.mul_add(-4.7260753114125815e-12, 1.1628151601367878e-10);
    let p = p.mul_add(t, -1.2892048051264936e-9);
    let p = p.mul_add(t, 8.344562205393465e-9);
    let p = p.mul_add(t, -3.27193152956636e-8);
    let p = p.mul_add(t, 5.61990205770342e-8);
    let p = p.mul_add(t, 2.083344451406718e-7);
    let p = p.mul_add(t, -2.13694641624554e-6);
    let p = p.mul_add(t, 9.676607226001474e-6);
    let p = p.mul_add(t, -2.7202975781342773e-5);
    let p = p.mul_add(t, 2.6298547029844577e-5);
    let p = p.mul_add(t, 0.00023731555996654507);
    let p = p.mul_add(t, -0.0019779009782490203);
    let p = p.mul_add(t, 0.010033825136651905);
    let p = p.mul_add(t, -0.041561098020416756);
    let p = p.mul_add(t, 0.15689274364030611);
    let p = p.mul_add(t, -0.6389675142347682);
    p.mul_add(t, -0.8496055099332483)
}
