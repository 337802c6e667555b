//! The error function, which stable Rust's floats lack.

/// `f32` or `f64`. Being out of users' reach, it cannot be implemented for more.
pub trait Float: Copy {
    fn error_function(self) -> Self;
}

impl Float for f32 {
    fn error_function(self) -> Self {
        libm::erff(self)
    }
}

impl Float for f64 {
    fn error_function(self) -> Self {
        libm::erf(self)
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
