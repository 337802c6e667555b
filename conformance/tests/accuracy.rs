//! Measures the library's maths against `pxfm`, whose `f64` functions are correctly rounded.
//!
//! `ISOWAVE_SAMPLES` sets the inputs for each function, and `--nocapture` shows the table. With
//! `ISOWAVE_EVERY_F32` set, each function of one `f32` gets all of them.

#[path = "../src/maths.rs"]
mod maths;

use astro_float::{BigFloat, Consts, RoundingMode};
use fastrand::Rng;
use maths::{double, single};
use std::f64::consts::FRAC_PI_2;

struct Function {
    name: &'static str,
    arguments: u32,
    single: fn(f32, f32) -> f32,
    double: fn(f64, f64) -> f64,
    reference: fn(f64, f64) -> f64,
}

macro_rules! functions {
    ($($name:ident $reference:ident)*; $($name2:ident $reference2:ident)*) => {[
        $(Function {
            name: stringify!($name),
            arguments: 1,
            single: |x, _| single::$name(x),
            double: |x, _| double::$name(x),
            reference: |x, _| pxfm::$reference(x),
        },)*
        $(Function {
            name: stringify!($name2),
            arguments: 2,
            single: single::$name2,
            double: double::$name2,
            reference: pxfm::$reference2,
        },)*
    ]};
}

const FUNCTIONS: &[Function] = &functions! {
    exp f_exp  exp2 f_exp2  exp_m1 f_expm1  ln f_log  log2 f_log2  log10 f_log10  ln_1p f_log1p
    sin f_sin  cos f_cos  tan f_tan  asin f_asin  acos f_acos  atan f_atan
    sinh f_sinh  cosh f_cosh  tanh f_tanh  asinh f_asinh  acosh f_acosh  atanh f_atanh
    cbrt f_cbrt  erf f_erf;
    atan2 f_atan2  powf f_pow  hypot f_hypot
};

/// Zeros, infinities, the ends of both types, and the angles nearest to a multiple of pi / 2.
fn special_values() -> Vec<f64> {
    let hardest = [
        6381956970095103.0 * 2f64.powi(797),
        16367173.0 * 2f64.powi(72),
    ];
    let singles = [f32::from_bits(1), f32::MIN_POSITIVE, f32::MAX].map(f64::from);
    let doubles = [
        f64::from_bits(1),
        f64::MIN_POSITIVE,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let small = [
        0.0,
        0.5,
        1.0,
        1.5,
        2.0,
        3.0,
        27.0,
        1e5,
        1e9,
        16777215.0,
        9007199254740991.0,
    ];
    let magnitudes = [&hardest[..], &singles, &doubles, &small].concat();
    magnitudes.into_iter().flat_map(|x| [x, -x]).collect()
}

/// Any number at all, or one from where the functions are hardest. `exponents` is the type's range.
fn sample(rng: &mut Rng, exponents: i32) -> f64 {
    let magnitude = match rng.u8(..6) {
        0 => (1.0 + rng.f64()) * f64::from(rng.i32(-exponents - 52..exponents)).exp2(),
        1 => rng.f64() * f64::from(rng.i32(-30..40)).exp2(),
        2 => 1.0 + (rng.f64() - 0.5) * f64::from(rng.i32(-50..1)).exp2(),
        3 => f64::from(rng.u32(..) >> rng.u32(..32)) * FRAC_PI_2,
        4 => rng.f64() * 1.1 * f64::from(exponents),
        _ => rng.f64() * 4.0,
    };
    if rng.bool() { magnitude } else { -magnitude }
}

fn inputs(exponents: i32, narrow: fn(f64) -> f64) -> impl Iterator<Item = (f64, f64)> {
    let count = std::env::var("ISOWAVE_SAMPLES").map_or(20_000, |text| text.parse().unwrap());
    let mut rng = Rng::with_seed(7);
    let random = (0..count).map(move |_: u64| {
        let x = narrow(sample(&mut rng, exponents));
        let y = match rng.u8(..4) {
            // So that `x^y` falls anywhere in the type's range.
            0 => (rng.f64() - 0.5) * 2.1 * f64::from(exponents) / x.abs().log2(),
            1 => x * 4.0 * (rng.f64() - 0.5),
            _ => sample(&mut rng, exponents),
        };
        (x, y)
    });
    let with_all = |x| special_values().into_iter().map(move |y| (x, y));
    let special = special_values().into_iter().flat_map(with_all);
    special
        .chain(random)
        .map(move |(x, y)| (narrow(x), narrow(y)))
}

/// The floats from one to the other; infinitely many unless their signs and NaNs agree.
fn steps(found: f64, right: f64) -> f64 {
    match (found.is_nan(), right.is_nan()) {
        (true, true) => 0.0,
        (false, false) if found.is_sign_negative() == right.is_sign_negative() => {
            found.to_bits().abs_diff(right.to_bits()) as f64
        }
        _ => f64::INFINITY,
    }
}

/// The error in units of the last place of `right` as an `f32`.
fn ulps(found: f32, right: f64) -> f64 {
    if !right.is_normal() || !(right as f32).is_finite() || !found.is_finite() {
        return steps(found.into(), (right as f32).into()) / 2f64.powi(29);
    }
    let unit = binade(right).max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON);
    (f64::from(found) - right).abs() / unit
}

/// The greatest power of two that is at most the size of a normal number.
fn binade(x: f64) -> f64 {
    f64::from_bits(x.to_bits() & f64::INFINITY.to_bits())
}

/// The error in ulp of an `f64` angle. Counting steps would leave it anywhere from 1.5 to 2.5.
fn ulps_of_atan2(found: f64, y: f64, x: f64) -> f64 {
    let (bits, mode) = (192, RoundingMode::ToEven);
    let mut constants = Consts::new().unwrap();
    let big = |x: f64| BigFloat::from_f64(x, bits);
    let mut right = (big(y.abs()).div(&big(x), bits, mode)).atan(bits, mode, &mut constants);
    if x < 0.0 {
        right = right.add(&constants.pi(bits, mode), bits, mode);
    }
    let error = right.sub(&big(found.abs()), bits, mode).abs();
    error.to_string().parse::<f64>().unwrap() / (binade(pxfm::f_atan2(y, x)) * f64::EPSILON)
}

fn worst(
    inputs: impl Iterator<Item = (f64, f64)>,
    error: impl Fn(f64, f64) -> f64,
) -> (f64, f64, f64) {
    let errors = inputs.map(|(x, y)| (error(x, y), x, y));
    errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

#[test]
fn every_function_is_within_two_ulp() {
    let mut failures = Vec::new();
    println!("| Function | `f32`, ulp | `f64`, steps |\n|---|---|---|");
    for Function {
        name,
        arguments,
        single,
        double,
        reference,
    } in FUNCTIONS
    {
        let is_exhaustive = *arguments == 1 && std::env::var_os("ISOWAVE_EVERY_F32").is_some();
        let every = (0..=u32::MAX).take_while(|_| is_exhaustive);
        let every = every.map(|bits| (f32::from_bits(bits).into(), 0.0));
        let single = worst(inputs(128, |x| (x as f32).into()).chain(every), |x, y| {
            ulps(single(x as f32, y as f32), reference(x, y))
        });
        let double = worst(inputs(1024, |x| x), |x, y| {
            match steps(double(x, y), reference(x, y)) {
                2.0 if *name == "atan2" => ulps_of_atan2(double(x, y), x, y),
                steps => steps,
            }
        });
        println!("| `{name}` | {:.2} | {:.2} |", single.0, double.0);
        // Two steps may be 2.5 ulp, since the reference is itself rounded.
        for (ty, (error, x, y)) in [("f32", single), ("f64", double)] {
            if error >= 2.0 {
                failures.push(format!("{ty}::{name}({x:e}, {y:e}) is off by {error}"));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

macro_rules! exact_results {
    ($name:ident, $t:ident, $maths:ident) => {
        /// Programs truncate these, so one step too few would show.
        #[test]
        fn $name() {
            let limit = $t::from(1u8) / $t::EPSILON;
            for base in (2..200u8).map($t::from) {
                let powers = std::iter::successors(Some(1.0), |power| Some(power * base));
                for (n, power) in (0u8..)
                    .map($t::from)
                    .zip(powers.take_while(|&power| power < limit))
                {
                    assert_eq!($maths::powf(base, n), power, "{base}^{n}");
                }
                assert_eq!($maths::cbrt(-base * base * base), -base);
                assert_eq!($maths::powf(base * base, 0.5), base);
            }
            for n in $t::MIN_EXP - $t::MANTISSA_DIGITS as i32..$t::MAX_EXP {
                let power = pxfm::f_exp2(n.into()) as $t;
                assert_eq!($maths::exp2(n as $t), power);
                assert_eq!($maths::log2(power), n as $t);
            }
            for n in 0..=$t::MAX_10_EXP {
                assert_eq!($maths::log10(format!("1e{n}").parse().unwrap()), n as $t);
            }
        }
    };
}

exact_results!(whole_results_are_exact_in_f32, f32, single);
exact_results!(whole_results_are_exact_in_f64, f64, double);
