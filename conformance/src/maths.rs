//! The kernel library's maths, compiled by rustc: what every device must match bit for bit.
#![allow(
    clippy::approx_constant,
    clippy::excessive_precision,
    clippy::manual_clamp,
    clippy::unnecessary_cast,
    reason = "the source serves two precisions, splits constants exactly, and must not panic"
)]

macro_rules! precision {
    ($name:ident, $constants:literal) => {
        pub mod $name {
            include!($constants);
            include!("math/steps.rs");
            include!("math/pair.rs");
            include!("math/exponential.rs");
            include!("math/logarithm.rs");
            include!("math/power.rs");
            include!("math/trigonometry.rs");
            include!("math/angles.rs");
        }
    };
}

precision!(single, "math/single.rs");
precision!(double, "math/double.rs");
