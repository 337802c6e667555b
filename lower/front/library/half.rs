// The `half` crate's `f16` and `bf16`. As there, arithmetic is done in `f32` and rounded back.

#[repr(transparent)]
struct Half<const BRAIN: bool>(u16);

pub type f16 = Half<false>;
pub type bf16 = Half<true>;

impl<const BRAIN: bool> Half<BRAIN> {
    pub const EPSILON: Self = Half(if BRAIN { 0x3c00 } else { 0x1400 });
    pub const INFINITY: Self = Half(if BRAIN { 0x7f80 } else { 0x7c00 });
    pub const NEG_INFINITY: Self = Half(if BRAIN { 0xff80 } else { 0xfc00 });
    pub const MAX: Self = Half(if BRAIN { 0x7f7f } else { 0x7bff });
    pub const MIN: Self = Half(if BRAIN { 0xff7f } else { 0xfbff });
    pub const MIN_POSITIVE: Self = Half(if BRAIN { 0x0080 } else { 0x0400 });
    pub const NAN: Self = Half(if BRAIN { 0x7fc0 } else { 0x7e00 });
    pub const ONE: Self = Half(if BRAIN { 0x3f80 } else { 0x3c00 });
    pub const NEG_ONE: Self = Half(if BRAIN { 0xbf80 } else { 0xbc00 });
    pub const ZERO: Self = Half(0);
    pub const NEG_ZERO: Self = Half(0x8000);

    pub fn from_bits(bits: u16) -> Self {
        Half(bits)
    }

    pub fn to_bits(self) -> u16 {
        self.0
    }

    pub fn from_f32(value: f32) -> Self {
        if !BRAIN {
            return Half(intrinsics::f_to_half(value));
        }
        let is_known = intrinsics::compile_time() || intrinsics::is_constant(value);
        if !is_known && intrinsics::has_isa(80) {
            return Half(intrinsics::f_to_brain(value));
        }
        let bits = value.to_bits();
        let rounded = bits + 0x7fff + (bits >> 16 & 1);
        Half((intrinsics::select(value.is_nan(), bits | 0x40_0000, rounded) >> 16) as u16)
    }

    /// Like `half`'s portable conversion, it looks at only the upper word.
    pub fn from_f64(value: f64) -> Self {
        let upper = f64::from_bits(value.to_bits() >> 32 << 32);
        Self::from_f32(intrinsics::select(value.is_nan(), value, upper) as f32)
    }

    pub fn to_f32(self) -> f32 {
        if BRAIN {
            f32::from_bits((self.0 as u32) << 16)
        } else {
            intrinsics::half_to_f(self.0)
        }
    }

    pub fn to_f64(self) -> f64 {
        self.to_f32() as f64
    }

    pub fn from_f32_const(value: f32) -> Self {
        Self::from_f32(value)
    }

    pub fn from_f64_const(value: f64) -> Self {
        Self::from_f64(value)
    }

    pub fn to_f32_const(self) -> f32 {
        self.to_f32()
    }

    pub fn is_nan(self) -> bool {
        self.0 & 0x7fff > Self::INFINITY.0
    }

    pub fn is_infinite(self) -> bool {
        self.0 & 0x7fff == Self::INFINITY.0
    }

    pub fn is_finite(self) -> bool {
        self.0 & 0x7fff < Self::INFINITY.0
    }

    pub fn is_sign_negative(self) -> bool {
        self.0 >= 0x8000
    }

    pub fn is_sign_positive(self) -> bool {
        self.0 < 0x8000
    }

    pub fn copysign(self, sign: Self) -> Self {
        Half(self.0 & 0x7fff | sign.0 & 0x8000)
    }

    pub fn signum(self) -> Self {
        intrinsics::select(self.is_nan(), self, Self::ONE.copysign(self))
    }

    pub fn max(self, other: Self) -> Self {
        intrinsics::select((self >= other) | self.outlasts(other), self, other)
    }

    pub fn min(self, other: Self) -> Self {
        intrinsics::select((self <= other) | self.outlasts(other), self, other)
    }

    /// Whether only `other` is a NaN. For a constant that takes no test.
    fn outlasts(self, other: Self) -> bool {
        other.to_f32().is_nan() & !self.to_f32().is_nan()
    }

    pub fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max);
        let raised = intrinsics::select(self < min, min, self);
        intrinsics::select(raised > max, max, raised)
    }
}

/// A `Half`, or a reference to one: what its operators take.
trait HalfOperand {
    type Value;
    fn widened(self) -> f32;
}

impl<const B: bool> HalfOperand for Half<B> {
    type Value = Half<B>;

    fn widened(self) -> f32 {
        self.to_f32()
    }
}

impl<const B: bool> HalfOperand for &Half<B> {
    type Value = Half<B>;

    fn widened(self) -> f32 {
        self.to_f32()
    }
}

impl<const B: bool> Default for Half<B> {
    fn default() -> Self {
        Half(0)
    }
}

impl<const B: bool> Neg for Half<B> {
    type Output = Self;

    fn neg(self) -> Self {
        Half(self.0 ^ 0x8000)
    }
}

impl<const B: bool> PartialEq for Half<B> {
    fn eq(&self, other: &Self) -> bool {
        self.to_f32() == other.to_f32()
    }
}

impl<const B: bool> PartialOrd for Half<B> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.to_f32().partial_cmp(&other.to_f32())
    }

    fn lt(&self, other: &Self) -> bool {
        self.to_f32() < other.to_f32()
    }

    fn le(&self, other: &Self) -> bool {
        self.to_f32() <= other.to_f32()
    }

    fn gt(&self, other: &Self) -> bool {
        self.to_f32() > other.to_f32()
    }

    fn ge(&self, other: &Self) -> bool {
        self.to_f32() >= other.to_f32()
    }
}

impl<const B: bool> From<Half<B>> for f32 {
    fn from(value: Half<B>) -> f32 {
        value.to_f32()
    }
}

impl<const B: bool> From<Half<B>> for f64 {
    fn from(value: Half<B>) -> f64 {
        value.to_f64()
    }
}

impl<const B: bool> From<u8> for Half<B> {
    fn from(value: u8) -> Self {
        Self::from_f32(value as f32)
    }
}

impl<const B: bool> From<i8> for Half<B> {
    fn from(value: i8) -> Self {
        Self::from_f32(value as f32)
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> Add<R> for Half<B> {
    type Output = Half<B>;

    fn add(self, rhs: R) -> Half<B> {
        Half::from_f32(self.to_f32() + rhs.widened())
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> Add<R> for &Half<B> {
    type Output = Half<B>;

    fn add(self, rhs: R) -> Half<B> {
        Half::from_f32(self.to_f32() + rhs.widened())
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> AddAssign<R> for Half<B> {
    fn add_assign(&mut self, rhs: R) {
        *self = *self + rhs;
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> Sub<R> for Half<B> {
    type Output = Half<B>;

    fn sub(self, rhs: R) -> Half<B> {
        Half::from_f32(self.to_f32() - rhs.widened())
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> Sub<R> for &Half<B> {
    type Output = Half<B>;

    fn sub(self, rhs: R) -> Half<B> {
        Half::from_f32(self.to_f32() - rhs.widened())
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> SubAssign<R> for Half<B> {
    fn sub_assign(&mut self, rhs: R) {
        *self = *self - rhs;
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> Mul<R> for Half<B> {
    type Output = Half<B>;

    fn mul(self, rhs: R) -> Half<B> {
        Half::from_f32(self.to_f32() * rhs.widened())
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> Mul<R> for &Half<B> {
    type Output = Half<B>;

    fn mul(self, rhs: R) -> Half<B> {
        Half::from_f32(self.to_f32() * rhs.widened())
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> MulAssign<R> for Half<B> {
    fn mul_assign(&mut self, rhs: R) {
        *self = *self * rhs;
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> Div<R> for Half<B> {
    type Output = Half<B>;

    fn div(self, rhs: R) -> Half<B> {
        Half::from_f32(self.to_f32() / rhs.widened())
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> Div<R> for &Half<B> {
    type Output = Half<B>;

    fn div(self, rhs: R) -> Half<B> {
        Half::from_f32(self.to_f32() / rhs.widened())
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> DivAssign<R> for Half<B> {
    fn div_assign(&mut self, rhs: R) {
        *self = *self / rhs;
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> Rem<R> for Half<B> {
    type Output = Half<B>;

    fn rem(self, rhs: R) -> Half<B> {
        Half::from_f32(self.to_f32() % rhs.widened())
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> Rem<R> for &Half<B> {
    type Output = Half<B>;

    fn rem(self, rhs: R) -> Half<B> {
        Half::from_f32(self.to_f32() % rhs.widened())
    }
}

impl<const B: bool, R: HalfOperand<Value = Half<B>>> RemAssign<R> for Half<B> {
    fn rem_assign(&mut self, rhs: R) {
        *self = *self % rhs;
    }
}
