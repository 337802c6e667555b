// The constants and polynomials that make the other files here into `f64` maths.
//
// Each polynomial is fitted at 70 Chebyshev nodes, weighted by its share of the final result, for the
// least squares or the least maximum. Its coefficients were rounded from the lowest up, refitting the
// rest after each.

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
const TANH_IS_ONE: Float = 20.0;
const ERF_IS_ONE: Float = 6.0;
/// Below this, `x^2` is lost beside 1.
const NEGLIGIBLE_SQUARE: Float = 5e-9;

// Each constant is the sum of its parts.
const LN_2: Pair = (0.6931471805599453, 2.3190468138462996e-17);
const LOG2_E: Pair = (1.4426950408889634, 2.0355273740931033e-17);
const LOG10_E: Pair = (0.4342944819032518, 1.098319650216765e-17);
const LOG10_2: Pair = (0.3010299956639812, -2.8037281277851704e-18);
const THIRD: Pair = (0.3333333333333333, 1.850371707708594e-17);
const HALF_PI: Pair = (1.5707963267948966, 6.123233995736766e-17);
/// All are positive, so that taking none of them from `-0.0` leaves it.
const HALF_PI_PARTS: (Float, Float, Float) = (1.5707963267948966, 6.123233995736765e-17, 1.082856673921914e-32);

/// The bits of 2 / pi, after a word of zeros for those before the point.
const TWO_OVER_PI: [Bits; 20] = [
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

/// `(2^r - 1) / r` for `|r| <= 0.5`.
fn exp2_tail(r: Float) -> Float {
    let p = r.mul_add(4.4390985064498304e-10, 7.073316995000778e-9);
    let p = p.mul_add(r, 1.0178159219822205e-7);
    let p = p.mul_add(r, 1.3215438305018799e-6);
    let p = p.mul_add(r, 1.525273363360137e-5);
    let p = p.mul_add(r, 0.00015403530450203528);
    let p = p.mul_add(r, 0.0013333558146549867);
    let p = p.mul_add(r, 0.009618129107600584);
    let p = p.mul_add(r, 0.055504108664821694);
    let p = p.mul_add(r, 0.2402265069591011);
    p.mul_add(r, 0.6931471805599453)
}

/// `(ln(1 + f) - f) / f^2` for `f` from -0.293 to 0.415. A polynomial in `f` would be three times as long.
fn ln_tail(f: Float) -> Float {
    let inverse = inverse_of_two_plus(f);
    let s = f * inverse;
    let z = s * s;
    let p = z.mul_add(0.1479902882989071, 0.15313762214854484);
    let p = p.mul_add(z, 0.1818357477200401);
    let p = p.mul_add(z, 0.22222198389776918);
    let p = p.mul_add(z, 0.28571428743979294);
    let p = p.mul_add(z, 0.3999999999940857);
    let p = p.mul_add(z, 0.6666666666666735);
    (s * inverse * p).mul_add(inverse, -inverse)
}

/// `(atanh(s) - s - s^3 / 3) / s^5` for `z = s^2 <= 0.0295`.
fn atanh_tail(z: Float) -> Float {
    let p = z.mul_add(0.06599690544137861, 0.06628249118449156);
    let p = p.mul_add(z, 0.07693385313112995);
    let p = p.mul_add(z, 0.09090892044143695);
    let p = p.mul_add(z, 0.11111111261496334);
    let p = p.mul_add(z, 0.1428571428504152);
    p.mul_add(z, 0.20000000000001145)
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

/// `(atan(t) - t) / t^3` for `z = t^2 <= 1`.
fn atan_tail(z: Float) -> Float {
    let p = z.mul_add(-2.0253276214329753e-5, 0.00022296317460027365);
    let p = p.mul_add(z, -0.0011637700140601512);
    let p = p.mul_add(z, 0.003855046146057916);
    let p = p.mul_add(z, -0.009182623235729806);
    let p = p.mul_add(z, 0.016975135416822107);
    let p = p.mul_add(z, -0.02582356452433539);
    let p = p.mul_add(z, 0.034065077076613645);
    let p = p.mul_add(z, -0.04092460810780256);
    let p = p.mul_add(z, 0.04673860931377553);
    let p = p.mul_add(z, -0.05239198935083682);
    let p = p.mul_add(z, 0.05877297793116093);
    let p = p.mul_add(z, -0.0666585816679593);
    let p = p.mul_add(z, 0.07692212575267664);
    let p = p.mul_add(z, -0.09090901194543045);
    let p = p.mul_add(z, 0.11111110675572257);
    let p = p.mul_add(z, -0.1428571427118037);
    let p = p.mul_add(z, 0.19999999999750934);
    p.mul_add(z, -0.33333333333331816)
}

/// `(asin(s) - s) / s^3` for `z = s^2 <= 0.25`.
fn asin_tail(z: Float) -> Float {
    let p = z.mul_add(0.03190877611907907, -0.016218826573791464);
    let p = p.mul_add(z, 0.019524549178643144);
    let p = p.mul_add(z, 0.006529451502022698);
    let p = p.mul_add(z, 0.012168835236143951);
    let p = p.mul_add(z, 0.013885299782091314);
    let p = p.mul_add(z, 0.01735969730904851);
    let p = p.mul_add(z, 0.02237175862925935);
    let p = p.mul_add(z, 0.03038195910803084);
    let p = p.mul_add(z, 0.044642856829186214);
    let p = p.mul_add(z, 0.07500000000335749);
    p.mul_add(z, 0.16666666666665414)
}

/// `(tanh(x) - x) / x^3` for `z = x^2 <= 1`.
fn tanh_near(z: Float) -> Float {
    let p = z.mul_add(-6.269212483767807e-8, 6.544859654443693e-7);
    let p = p.mul_add(z, -3.4196414613459323e-6);
    let p = p.mul_add(z, 1.2341239265119018e-5);
    let p = p.mul_add(z, -3.6086483034918426e-5);
    let p = p.mul_add(z, 9.476802204365695e-5);
    let p = p.mul_add(z, -0.00023804375134832854);
    let p = p.mul_add(z, 0.0005896186237123666);
    let p = p.mul_add(z, -0.0014557213019710496);
    let p = p.mul_add(z, 0.003592105599166821);
    let p = p.mul_add(z, -0.008863232450273475);
    let p = p.mul_add(z, 0.02186948825963864);
    let p = p.mul_add(z, -0.05396825395341183);
    let p = p.mul_add(z, 0.13333333333292804);
    p.mul_add(z, -0.33333333333332943)
}

/// `-2 / (1 + e)` for `e` from 0 to 0.136.
fn tanh_far(e: Float) -> Float {
    -2.0 * refined_inverse(1.0 + e, e.mul_add(-0.879, 0.998))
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

/// `log2(erfc(x))` for `t = x - 1`, from 0 to `ERF_IS_ONE - 1`.
fn erf_far(t: Float) -> Float {
    let p = t.mul_add(-6.996121787545623e-12, 1.7170585874708383e-10);
    let p = p.mul_add(t, -1.8991588492646695e-9);
    let p = p.mul_add(t, 1.226980970509217e-8);
    let p = p.mul_add(t, -4.810504728693788e-8);
    let p = p.mul_add(t, 8.353341060155067e-8);
    let p = p.mul_add(t, 2.95744208167697e-7);
    let p = p.mul_add(t, -3.076046314077314e-6);
    let p = p.mul_add(t, 1.395309863566217e-5);
    let p = p.mul_add(t, -3.923996053834898e-5);
    let p = p.mul_add(t, 3.793762542968957e-5);
    let p = p.mul_add(t, 0.0003423752388259765);
    let p = p.mul_add(t, -0.0028535082779309155);
    let p = p.mul_add(t, 0.014475749828274332);
    let p = p.mul_add(t, -0.0599599900149074);
    let p = p.mul_add(t, -1.216346657687206);
    let p = p.mul_add(t, -3.8072253458535865);
    p.mul_add(t, -2.6684166967815997)
}
