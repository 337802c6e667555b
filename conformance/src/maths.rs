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
            include!("../../lower/front/library/math/pair.rs");
            include!("../../lower/front/library/math/exponential.rs");
            include!("../../lower/front/library/math/logarithm.rs");
            include!("../../lower/front/library/math/trigonometry.rs");
        }
    };
}

precision!(single, "../../lower/front/library/math/single.rs");
precision!(double, "../../lower/front/library/math/double.rs");
