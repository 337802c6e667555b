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

    #[intrinsic = "sqrt"]
    pub fn sqrt(self) -> T {}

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
        1.0 / self
    }

    pub fn fract(self) -> T {
        self - self.trunc()
    }

    pub fn round(self) -> T {
        let whole = self.trunc();
        let one: T = 1.0;
        intrinsics::select(
            (self - whole).abs() >= 0.5,
            whole + one.copysign(self),
            whole,
        )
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
}
