//! The three helpers around a Newton-Raphson division: scale, final step, special cases.
//!
//! The guide's pseudocode gives one direction for the scaling, which cannot undo both an overflow
//! and an underflow. Here each case scales the way that makes the sequence correctly rounded.

use super::format::{ldexp, power_of_two};
use super::{Flag, Float, Type, VectorOp, rare};

pub fn lookup<F: Float>(stem: &str) -> Option<VectorOp> {
    Some(match stem {
        "div_scale" => rare::ternary(scale::<F>),
        "div_fmas" => rare::quaternary(final_step::<F>),
        "div_fixup" => rare::ternary(fix_up::<F>),
        _ => return None,
    })
}

/// The exponent by which operands are scaled, and the gap at which a quotient counts as huge.
fn limits<F: Float>() -> (i32, i32) {
    if F::TYPE == Type::F64 {
        (128, 768)
    } else {
        (64, 96)
    }
}

/// Scales `value`, which is one of the other two, and says whether the quotient is scaled too.
fn scale<F: Float>(value: F, denominator: F, numerator: F) -> (F, bool) {
    let (step, huge_gap) = limits::<F>();
    let (d, n) = (denominator.widen(), numerator.widen());
    let only = |operand: f64, step| ldexp(value, if value.widen() == operand { step } else { 0 });
    let smallest_normal = power_of_two(1 - F::BIAS);
    let tiny_reciprocal = d.abs() > smallest_normal.recip();
    let tiny_quotient = (n / d).abs() < smallest_normal;
    if n == 0.0 || d == 0.0 {
        (F::narrow(f64::NAN), false)
    } else if numerator.biased_exponent() - denominator.biased_exponent() >= huge_gap {
        (only(d, step), true)
    } else if denominator.is_denormal() {
        (ldexp(value, step), false)
    } else if tiny_reciprocal && tiny_quotient {
        (only(d, -step), true)
    } else if tiny_reciprocal {
        (ldexp(value, -step), false)
    } else if tiny_quotient {
        (only(n, step), true)
    } else if numerator.biased_exponent() <= F::FRACTION_BITS as i32 + 1 {
        (ldexp(value, step), false)
    } else {
        (value, false)
    }
}

/// A fused multiply-add that undoes the scaling before it rounds.
fn final_step<F: Float>(a: F, b: F, quotient: F, Flag(scaled): Flag) -> F {
    let (step, _) = limits::<F>();
    let sum = a.fma(b, quotient);
    if !scaled {
        return sum;
    } else if quotient.biased_exponent() > F::BIAS {
        return ldexp(sum, step);
    }
    // A denormal result is rounded twice. If the first rounding made a tie, what it lost decides.
    let result = ldexp(sum, -step);
    let half_unit = power_of_two(step - F::BIAS - F::FRACTION_BITS as i32);
    let tie = (sum.widen() - ldexp(result, step).widen()).abs() == half_unit;
    let lost = a.widen().mul_add(b.widen(), quotient.widen() - sum.widen());
    if tie && lost != 0.0 {
        ldexp(F::narrow(sum.widen() + half_unit.copysign(lost)), -step)
    } else {
        result
    }
}

fn fix_up<F: Float>(quotient: F, denominator: F, numerator: F) -> F {
    let (d, n) = (denominator.widen(), numerator.widen());
    let gap = numerator.biased_exponent() - denominator.biased_exponent();
    let magnitude = if n.is_nan() {
        return numerator.quieted();
    } else if d.is_nan() {
        return denominator.quieted();
    } else if d == 0.0 && n == 0.0 || d.is_infinite() && n.is_infinite() {
        return F::narrow(-f64::NAN);
    } else if d == 0.0 || n.is_infinite() {
        f64::INFINITY
    } else if d.is_infinite() || n == 0.0 || gap < -F::BIAS - F::FRACTION_BITS as i32 {
        0.0
    } else if !quotient.widen().is_finite() {
        f64::INFINITY
    } else {
        quotient.widen().abs()
    };
    let negative = d.is_sign_negative() != n.is_sign_negative();
    F::narrow(if negative { -magnitude } else { magnitude })
}
