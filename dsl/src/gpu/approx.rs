//! The hardware's fast approximations.
//!
//! Their last bits differ between targets. On the host they are the standard library's functions.

/// About `2^x`.
#[inline]
pub fn exp2(x: f32) -> f32 {
    x.exp2()
}

/// About the base-2 logarithm of `x`.
#[inline]
pub fn log2(x: f32) -> f32 {
    x.log2()
}

/// About `1 / sqrt(x)`.
#[inline]
pub fn rsqrt(x: f32) -> f32 {
    x.sqrt().recip()
}

/// About `1 / x`.
#[inline]
pub fn recip(x: f32) -> f32 {
    x.recip()
}

/// About the sine of `x` radians. The error grows with `|x|` beyond π.
#[inline]
pub fn sin(x: f32) -> f32 {
    x.sin()
}

/// About the cosine of `x` radians. The error grows with `|x|` beyond π.
#[inline]
pub fn cos(x: f32) -> f32 {
    x.cos()
}
