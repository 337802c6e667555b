//! Two 16-bit floats in one register.

use std::marker::PhantomData;
use std::ops::{Add, Mul, Neg, Sub};

use half::{bf16, f16};

/// Two `f16`s or two `bf16`s. Each operation works on both and rounds once, with the same bits on
/// the host and on every target, NaN payloads aside.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Pair<T>(u32, PhantomData<T>);

/// `a * b + c` with its last bit set if it is inexact, so that a second rounding does no harm.
fn fused_to_odd(a: f32, b: f32, c: f32) -> f32 {
    let rounded = a.mul_add(b, c);
    let (product, c) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + c;
    let part = sum - product;
    let error = (sum - f64::from(rounded)) + ((product - (sum - part)) + (c - part));
    let bits = rounded.to_bits();
    match rounded.is_finite() && rounded != 0.0 && error != 0.0 && bits.is_multiple_of(2) {
        true if (error > 0.0) == (rounded > 0.0) => f32::from_bits(bits + 1),
        true => f32::from_bits(bits - 1),
        false => rounded,
    }
}

macro_rules! pair {
    ($($half:ident),+) => {$(
        impl Pair<$half> {
            /// The two in this order, which is their order in memory.
            pub fn new(low: $half, high: $half) -> Self {
                Self::from_bits(u32::from(low.to_bits()) | u32::from(high.to_bits()) << 16)
            }

            /// The same value twice.
            pub fn splat(value: $half) -> Self {
                Self::new(value, value)
            }

            /// Rounds both to the nearest.
            pub fn from_f32(low: f32, high: f32) -> Self {
                Self::new($half::from_f32(low), $half::from_f32(high))
            }

            /// From the word that holds both.
            pub fn from_bits(bits: u32) -> Self {
                Self(bits, PhantomData)
            }

            /// The word that holds both.
            pub fn to_bits(self) -> u32 {
                self.0
            }

            /// The first.
            pub fn low(self) -> $half {
                $half::from_bits(self.0 as u16)
            }

            /// The second.
            pub fn high(self) -> $half {
                $half::from_bits((self.0 >> 16) as u16)
            }

            /// `self * a + b`.
            pub fn mul_add(self, a: Self, b: Self) -> Self {
                let [low, high] = [Self::low, Self::high]
                    .map(|half| fused_to_odd(half(self).into(), half(a).into(), half(b).into()));
                Self::from_f32(low, high)
            }
        }

        pair!($half: Add add +, Sub sub -, Mul mul *);

        impl Neg for Pair<$half> {
            type Output = Self;

            fn neg(self) -> Self {
                Self::new(-self.low(), -self.high())
            }
        }
    )+};
    ($half:ident: $($operator:ident $method:ident $sign:tt),+) => {$(
        impl $operator for Pair<$half> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::new(self.low() $sign other.low(), self.high() $sign other.high())
            }
        }
    )+};
}

pair!(f16, bf16);
