//! The three float formats behind one trait. Arithmetic goes through f64, which is wide enough that
//! rounding twice gives the same sums, products, quotients and roots as rounding once.

use super::Value;

#[derive(Clone, Copy)]
pub struct F16(pub u16);

pub trait Float: Value {
    const FRACTION_BITS: u32;
    const BIAS: i32;

    fn widen(self) -> f64;
    /// Rounds to nearest, ties to even.
    fn narrow(value: f64) -> Self;
    fn fma(self, b: Self, c: Self) -> Self;

    #[inline]
    fn biased_exponent(self) -> i32 {
        (self.to_bits() >> Self::FRACTION_BITS) as i32 & (2 * Self::BIAS + 1)
    }

    #[inline]
    fn is_denormal(self) -> bool {
        self.biased_exponent() == 0 && self.widen() != 0.0
    }

    #[inline]
    fn is_signalling(self) -> bool {
        self.widen().is_nan() && self.to_bits() >> (Self::FRACTION_BITS - 1) & 1 == 0
    }

    #[inline]
    fn quieted(self) -> Self {
        let bits = self.to_bits() | 1 << (Self::FRACTION_BITS - 1);
        Self::from_words(bits as u32, (bits >> 32) as u32)
    }
}

impl Float for f32 {
    const FRACTION_BITS: u32 = 23;
    const BIAS: i32 = 127;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn widen(self) -> f64 {
        self.into()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn narrow(value: f64) -> Self {
        value as f32
    }

    #[inline]
    fn fma(self, b: Self, c: Self) -> Self {
        self.mul_add(b, c)
    }
}

impl Float for f64 {
    const FRACTION_BITS: u32 = 52;
    const BIAS: i32 = 1023;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn widen(self) -> f64 {
        self
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn narrow(value: f64) -> Self {
        value
    }

    #[inline]
    fn fma(self, b: Self, c: Self) -> Self {
        self.mul_add(b, c)
    }
}

impl Float for F16 {
    const FRACTION_BITS: u32 = 10;
    const BIAS: i32 = 15;

    fn widen(self) -> f64 {
        let fraction = self.0 & 0x3ff;
        let magnitude = match self.biased_exponent() {
            0 => f64::from(fraction) * power_of_two(-24),
            31 => f64::from_bits(0x7ff << 52 | u64::from(fraction) << 42),
            exponent => f64::from(fraction | 0x400) * power_of_two(exponent - 25),
        };
        if self.0 >> 15 == 0 {
            magnitude
        } else {
            -magnitude
        }
    }

    fn narrow(value: f64) -> Self {
        Self::rounded(value, f64::round_ties_even, 0x7c00)
    }

    fn fma(self, b: Self, c: Self) -> Self {
        Self::narrow(self.widen() * b.widen() + c.widen())
    }
}

impl F16 {
    pub fn toward_zero(value: f64) -> Self {
        Self::rounded(value, f64::trunc, 0x7bff)
    }

    fn rounded(value: f64, round: fn(f64) -> f64, overflow: u32) -> Self {
        let magnitude = if value.is_nan() {
            0x7e00 | (value.to_bits() >> 42) as u32 & 0x3ff
        } else if value.is_infinite() {
            0x7c00
        } else {
            let exponent = (value.biased_exponent() - 1023).clamp(-14, 16);
            let significand = round(value.abs() * power_of_two(10 - exponent)) as u32;
            let base = ((exponent + 14) as u32) << 10;
            base.saturating_add(significand).min(overflow)
        };
        Self(u16::from(value.is_sign_negative()) << 15 | magnitude as u16)
    }
}

/// For exponents of normal numbers.
#[inline]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Splits a finite, non-zero value into a fraction from 1/2 up to 1 and an exponent.
pub fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let boost = if value.is_subnormal() { 64 } else { 0 };
    let normal = value * power_of_two(boost);
    let fraction = f64::from_bits(normal.to_bits() & !(0x7ff << 52) | 1022 << 52);
    (fraction, normal.biased_exponent() - 1022 - boost)
}

/// `value` times two to the `exponent`, rounded once.
pub fn ldexp<F: Float>(value: F, exponent: i32) -> F {
    let (fraction, own) = frexp(value.widen());
    let total = exponent.saturating_add(own).clamp(-2000, 2000);
    F::narrow(fraction * power_of_two(total / 2) * power_of_two(total - total / 2))
}
