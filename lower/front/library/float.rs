// Methods of `f32` and `f64`.

impl f32 {
    pub const MAX: f32 = 3.40282347e38;
    pub const MIN: f32 = -3.40282347e38;
    pub const MIN_POSITIVE: f32 = 1.17549435e-38;
    pub const EPSILON: f32 = 1.19209290e-7;
    pub const NAN: f32 = f32::from_bits(0x7fc0_0000);
    pub const INFINITY: f32 = 1.0 / 0.0;
    pub const NEG_INFINITY: f32 = -1.0 / 0.0;
    pub const MANTISSA_DIGITS: u32 = 24;
}

impl f64 {
    pub const MAX: f64 = 1.7976931348623157e308;
    pub const MIN: f64 = -1.7976931348623157e308;
    pub const MIN_POSITIVE: f64 = 2.2250738585072014e-308;
    pub const EPSILON: f64 = 2.2204460492503131e-16;
    pub const NAN: f64 = f64::from_bits(0x7ff8 << 48);
    pub const INFINITY: f64 = 1.0 / 0.0;
    pub const NEG_INFINITY: f64 = -1.0 / 0.0;
    pub const MANTISSA_DIGITS: u32 = 53;
}

impl<T: Float> T {
    #[intrinsic = "bitcast"]
    pub fn to_bits(self) -> T::Bits {}

    #[intrinsic = "bitcast"]
    pub fn from_bits(bits: T::Bits) -> T {}

    #[intrinsic = "fabs"]
    pub fn abs(self) -> T {}

    pub fn sqrt(self) -> T {
        if approximates::<T>() && !intrinsics::is_constant(self) {
            return intrinsics::approximate_sqrt(self as f32) as T;
        }
        intrinsics::sqrt(self)
    }

    #[intrinsic = "floor"]
    pub fn floor(self) -> T {}

    #[intrinsic = "ceil"]
    pub fn ceil(self) -> T {}

    #[intrinsic = "ftrunc"]
    pub fn trunc(self) -> T {}

    #[intrinsic = "round_even"]
    pub fn round_ties_even(self) -> T {}

    #[intrinsic = "fmin"]
    pub fn min(self, other: T) -> T {}

    #[intrinsic = "fmax"]
    pub fn max(self, other: T) -> T {}

    #[intrinsic = "fma"]
    pub fn mul_add(self, a: T, b: T) -> T {}

    pub fn recip(self) -> T {
        if approximates::<T>() && !intrinsics::is_constant(self) {
            return approx::recip(self as f32) as T;
        }
        1.0 / self
    }

    pub fn fract(self) -> T {
        self - self.trunc()
    }

    /// Adds the greatest number below a half, which rounds up to the next whole just from a half on.
    pub fn round(self) -> T {
        let half: T = 0.5;
        let below = T::from_bits(half.to_bits() - 1);
        (self + below.copysign(self)).trunc()
    }

    pub fn clamp(self, min: T, max: T) -> T {
        assert!(
            min <= max,
            "min > max, or either was NaN. min = {min:?}, max = {max:?}"
        );
        let raised = intrinsics::select(self < min, min, self);
        intrinsics::select(raised > max, max, raised)
    }

    pub fn copysign(self, sign: T) -> T {
        let zero: T = 0.0;
        T::from_bits(self.abs().to_bits() | sign.to_bits() & (-zero).to_bits())
    }

    pub fn signum(self) -> T {
        let one: T = 1.0;
        intrinsics::select(self.is_nan(), T::NAN, one.copysign(self))
    }

    pub fn is_nan(self) -> bool {
        self != self
    }

    pub fn is_infinite(self) -> bool {
        self.abs() == T::INFINITY
    }

    pub fn is_finite(self) -> bool {
        self.abs() < T::INFINITY
    }

    pub fn is_sign_negative(self) -> bool {
        self.to_bits().cast_signed() < 0
    }

    pub fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }

    pub fn is_normal(self) -> bool {
        self.abs() >= T::MIN_POSITIVE && self.is_finite()
    }

    pub fn is_subnormal(self) -> bool {
        self.abs() < T::MIN_POSITIVE && self != 0.0
    }

    pub fn to_radians(self) -> T {
        self * (f64_consts::PI as T / 180.0)
    }

    pub fn to_degrees(self) -> T {
        self * (180.0 / f64_consts::PI) as T
    }

    pub fn div_euclid(self, other: T) -> T {
        let (quotient, one) = ((self / other).trunc(), 1.0 as T);
        intrinsics::select(self % other < 0.0, quotient - one.copysign(other), quotient)
    }

    pub fn rem_euclid(self, other: T) -> T {
        let rest = self % other;
        intrinsics::select(rest < 0.0, rest + other.abs(), rest)
    }

    pub fn midpoint(self, other: T) -> T {
        let sum = self + other;
        intrinsics::select(sum.is_finite(), sum * 0.5, self * 0.5 + other * 0.5)
    }

    pub fn next_up(self) -> T {
        // Adding zero turns -0 into +0.
        let bits = (self + 0.0).to_bits();
        let next = T::from_bits(intrinsics::select(self < 0.0, bits - 1, bits + 1));
        intrinsics::select(self < T::INFINITY, next, self)
    }

    pub fn next_down(self) -> T {
        -(-self).next_up()
    }

    pub fn total_cmp(&self, other: &T) -> Ordering {
        let magnitude = !(-(0.0 as T)).to_bits().cast_signed();
        let rank = |value: T| {
            let bits = value.to_bits().cast_signed();
            bits ^ (bits >> (mem::size_of::<T>() * 8 - 1) & magnitude)
        };
        Ord::cmp(&rank(*self), &rank(*other))
    }
}
