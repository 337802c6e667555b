//! The error function, which stable Rust's floats lack.
#![allow(unsafe_code)]

/// The C library's, which the standard library links on every system.
mod c {
    // SAFETY: these are C99's signatures, and the functions take any number.
    unsafe extern "C" {
        pub safe fn erff(x: f32) -> f32;
        pub safe fn erf(x: f64) -> f64;
    }
}

/// `f32` or `f64`. Being out of users' reach, it cannot be implemented for more.
pub trait Float: Copy {
    fn error_function(self) -> Self;
}

impl Float for f32 {
    #[inline]
    fn error_function(self) -> Self {
        c::erff(self)
    }
}

impl Float for f64 {
    #[inline]
    fn error_function(self) -> Self {
        c::erf(self)
    }
}

/// The error function of an `f32` or `f64`.
///
/// It works on the host too, where its last bit may differ from a device's.
///
/// ```
/// assert!((isowave::erf(1.0f32) - 0.842_700_8).abs() < 1e-6);
/// ```
pub fn erf<T: Float>(x: T) -> T {
    x.error_function()
}
