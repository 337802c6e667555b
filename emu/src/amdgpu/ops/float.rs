//! Float arithmetic and conversions, in IEEE mode with denormals kept.
//!
//! The hardware's approximations are computed to full precision, but flush f32 denormals as the
//! hardware does.

use super::format::{frexp, ldexp};
use super::{
    F16, Flag, Float, Inputs, Output, RowFn, Type, VectorOp, binary, division, rare, ternary, unary,
};
use crate::amdgpu::LANES;
use isowave_lean::*;
use std::f64::consts::TAU;

pub fn lookup(name: &str) -> Option<VectorOp> {
    particular(name).or_else(|| match name.rsplit_once('_')? {
        (stem, "f16") => arithmetic::<F16>(stem),
        (stem, "f32") => arithmetic::<f32>(stem),
        (stem, "f64") => arithmetic::<f64>(stem),
        _ => None,
    })
}

fn particular(name: &str) -> Option<VectorOp> {
    Some(match name {
        "fma_f32" => VectorOp {
            run: Box::new(FmaF32),
            sources: &[Type::F32; 3],
            result: Some(Type::F32),
            has_flag: false,
        },
        // A selection takes the sign modifiers of a float.
        "cndmask_b32" => ternary(|a: f32, b: f32, Flag(second)| if second { b } else { a }),
        "cndmask_b16" => rare::ternary(|a: F16, b: F16, Flag(second)| if second { b } else { a }),
        "ldexp_f16" => rare::binary(|a: F16, exponent: i16| ldexp(a, exponent.into())),
        "frexp_exp_i16_f16" => rare::unary(|a: F16| frexp(a.widen()).1 as i16),
        "pack_b32_f16" => rare::binary(|a: F16, b: F16| pack(a, b)),
        "cvt_pk_rtz_f16_f32" => rare::binary(|a: f32, b: f32| {
            pack(F16::toward_zero(a.into()), F16::toward_zero(b.into()))
        }),
        "cvt_pk_u8_f32" => rare::ternary(|a: f32, byte: u32, old: u32| {
            let shift = byte % 4 * 8;
            old & !(0xff << shift) | u32::from(a.round_ties_even() as u8) << shift
        }),
        "mul_dx9_zero_f32" => {
            rare::binary(|a: f32, b: f32| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
        }
        "cvt_f32_i32" => unary(|a: i32| a as f32),
        "cvt_f32_u32" => unary(|a: u32| a as f32),
        "cvt_f64_i32" => rare::unary(|a: i32| f64::from(a)),
        "cvt_f64_u32" => rare::unary(|a: u32| f64::from(a)),
        "cvt_f16_i16" => rare::unary(|a: i16| F16::narrow(a.into())),
        "cvt_f16_u16" => rare::unary(|a: u16| F16::narrow(a.into())),
        "cvt_i32_f32" => unary(|a: f32| a as i32),
        "cvt_u32_f32" => unary(|a: f32| a as u32),
        "cvt_i32_f64" => rare::unary(|a: f64| a as i32),
        "cvt_u32_f64" => rare::unary(|a: f64| a as u32),
        "cvt_i16_f16" => rare::unary(|a: F16| a.widen() as i16),
        "cvt_u16_f16" => rare::unary(|a: F16| a.widen() as u16),
        "cvt_floor_i32_f32" => rare::unary(|a: f32| a.floor() as i32),
        "cvt_nearest_i32_f32" => rare::unary(|a: f32| (a.widen() + 0.5).floor() as i32),
        "cvt_f32_f64" => rare::unary(|a: f64| a as f32),
        "cvt_f64_f32" => rare::unary(|a: f32| f64::from(a)),
        "cvt_f16_f32" => rare::unary(|a: f32| F16::narrow(a.into())),
        "cvt_f32_f16" => rare::unary(|a: F16| a.widen() as f32),
        _ => {
            let byte: u32 = name.strip_prefix("cvt_f32_ubyte")?.parse().ok()?;
            unary(move |a: u32| f32::from((a >> (8 * byte)) as u8))
        }
    })
}

fn arithmetic<F: Float>(stem: &str) -> Option<VectorOp> {
    Some(match stem {
        "add" => binary(|a: F, b: F| F::narrow(a.widen() + b.widen())),
        "sub" => binary(|a: F, b: F| F::narrow(a.widen() - b.widen())),
        "subrev" => rare::binary(|a: F, b: F| F::narrow(b.widen() - a.widen())),
        "mul" => binary(|a: F, b: F| F::narrow(a.widen() * b.widen())),
        "fma" => rare::ternary(F::fma),
        "min_num" => rare::binary(|a: F, b| min(quiet(a), quiet(b))),
        "max_num" => rare::binary(|a: F, b| max(quiet(a), quiet(b))),
        "min3_num" => of_numbers::<F>(|a, b, c| min(min(a, b), c)),
        "max3_num" => of_numbers::<F>(|a, b, c| max(max(a, b), c)),
        "minmax_num" => of_numbers::<F>(|a, b, c| max(min(a, b), c)),
        "maxmin_num" => of_numbers::<F>(|a, b, c| min(max(a, b), c)),
        "med3_num" => of_numbers::<F>(median),
        "minimum" => rare::binary(minimum::<F>),
        "maximum" => rare::binary(maximum::<F>),
        "minimum3" => rare::ternary(|a: F, b, c| minimum(minimum(a, b), c)),
        "maximum3" => rare::ternary(|a: F, b, c| maximum(maximum(a, b), c)),
        "minimummaximum" => rare::ternary(|a: F, b, c| maximum(minimum(a, b), c)),
        "maximumminimum" => rare::ternary(|a: F, b, c| minimum(maximum(a, b), c)),
        "min" => binary(min::<F>),
        "max" => binary(max::<F>),
        "min3" => rare::ternary(|a: F, b, c| min(min(a, b), c)),
        "max3" => rare::ternary(|a: F, b, c| max(max(a, b), c)),
        "minmax" => rare::ternary(|a: F, b, c| max(min(a, b), c)),
        "maxmin" => rare::ternary(|a: F, b, c| min(max(a, b), c)),
        "med3" => rare::ternary(median::<F>),
        "ldexp" => rare::binary(ldexp::<F>),
        "frexp_exp_i32" => rare::unary(|a: F| frexp(a.widen()).1),
        "frexp_mant" => exact::<F>(|a| frexp(a).0),
        "trunc" => exact::<F>(f64::trunc),
        "ceil" => exact::<F>(f64::ceil),
        "floor" => exact::<F>(f64::floor),
        "rndne" => exact::<F>(f64::round_ties_even),
        "fract" => exact::<F>(|a| {
            let below_one = 1.0 - 0.5 / (1u64 << F::FRACTION_BITS) as f64;
            (a - a.floor()).clamp(0.0, below_one)
        }),
        "rcp" | "rcp_iflag" => approximate::<F>(f64::recip),
        "rsq" => approximate::<F>(|a| a.sqrt().recip()),
        "sqrt" => approximate::<F>(f64::sqrt),
        "exp" => approximate::<F>(f64::exp2),
        "log" => approximate::<F>(f64::log2),
        "sin" => exact::<F>(|turns| (turns % 1.0 * TAU).sin()),
        "cos" => exact::<F>(|turns| (turns % 1.0 * TAU).cos()),
        _ => return division::lookup::<F>(stem),
    })
}

fn exact<F: Float>(f: fn(f64) -> f64) -> VectorOp {
    unary(move |a: F| F::narrow(f(a.widen())))
}

fn approximate<F: Float>(f: fn(f64) -> f64) -> VectorOp {
    let flush = |a: F| match F::TYPE == Type::F32 && a.is_denormal() {
        true => F::narrow(0.0f64.copysign(a.widen())),
        false => a,
    };
    unary(move |a: F| flush(F::narrow(f(flush(a).widen()))))
}

/// Without the host's FMA enabled at compile time, `mul_add` is a call for each lane. The sum in
/// f64 rounds to the same f32 unless it lands on a tie or among the denormals.
struct FmaF32;

impl RowFn for FmaF32 {
    fn call(&self, &[[a, _], [b, _], [c, _], _]: &Inputs<'_>, output: &mut Output) {
        let operands = |lane: usize| {
            let float = f32::from_bits;
            (float(a[lane]), float(b[lane]), float(c[lane]))
        };
        let mut any_doubtful = 0;
        for lane in 0..LANES {
            let (a, b, c) = operands(lane);
            let sum = a.widen() * b.widen() + c.widen();
            let (low, high) = (sum.to_bits() as u32, (sum.to_bits() >> 32) as u32);
            let tiny = (high & 0x7fff_ffff).wrapping_sub(1) < 0x380f_ffff;
            let doubtful = u32::from((low << 3 == 1 << 31) | tiny);
            output.words[0][lane] = (sum as f32).to_bits();
            output.flags[lane] = doubtful;
            any_doubtful |= doubtful;
        }
        if any_doubtful != 0 {
            for lane in (0..LANES).such_that(|&lane| output.flags[lane] != 0) {
                let (a, b, c) = operands(lane);
                output.words[0][lane] = a.mul_add(b, c).to_bits();
            }
        }
    }
}

fn pack(low: F16, high: F16) -> u32 {
    u32::from(high.0) << 16 | u32::from(low.0)
}

#[inline]
fn min<F: Float>(a: F, b: F) -> F {
    choose(a, b, |a, b| a < b || a == b && a.is_sign_negative())
}

#[inline]
fn max<F: Float>(a: F, b: F) -> F {
    choose(a, b, |a, b| a > b || a == b && a.is_sign_positive())
}

/// A quiet NaN loses to a number, and a signalling one wins.
#[inline]
fn choose<F: Float>(a: F, b: F, prefer_first: impl Fn(f64, f64) -> bool) -> F {
    if a.is_signalling() {
        a.quieted()
    } else if b.is_signalling() {
        b.quieted()
    } else if b.widen().is_nan() || prefer_first(a.widen(), b.widen()) {
        a
    } else {
        b
    }
}

#[inline]
fn quiet<F: Float>(a: F) -> F {
    if a.is_signalling() { a.quieted() } else { a }
}

/// On RDNA 4 a signalling NaN loses to a number too.
fn of_numbers<F: Float>(f: fn(F, F, F) -> F) -> VectorOp {
    ternary(move |a, b, c| f(quiet(a), quiet(b), quiet(c)))
}

fn minimum<F: Float>(a: F, b: F) -> F {
    first_nan(a, b).unwrap_or_else(|| min(a, b))
}

fn maximum<F: Float>(a: F, b: F) -> F {
    first_nan(a, b).unwrap_or_else(|| max(a, b))
}

fn first_nan<F: Float>(a: F, b: F) -> Option<F> {
    let nan = [a, b].each().find(|value| value.widen().is_nan());
    nan.map(F::quieted)
}

fn median<F: Float>(a: F, b: F, c: F) -> F {
    let largest = max(max(a, b), c).widen();
    if a.widen().is_nan() || b.widen().is_nan() || c.widen().is_nan() {
        min(min(a, b), c)
    } else if largest == a.widen() {
        max(b, c)
    } else if largest == b.widen() {
        max(a, c)
    } else {
        max(a, b)
    }
}
