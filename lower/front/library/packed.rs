// Two 16-bit floats in one register. Each operation rounds once, so all targets give the same bits.

#[repr(transparent)]
pub struct Pair<T>(u32);

impl<const BRAIN: bool> Pair<Half<BRAIN>> {
    pub fn new(low: Half<BRAIN>, high: Half<BRAIN>) -> Self {
        Self::from_bits(low.to_bits() as u32 | (high.to_bits() as u32) << 16)
    }

    pub fn splat(value: Half<BRAIN>) -> Self {
        Self::new(value, value)
    }

    pub fn from_f32(low: f32, high: f32) -> Self {
        if BRAIN && !intrinsics::has_isa(80) {
            return Self::from_bits(rounded(low) >> 16 | rounded(high) & 0xffff_0000);
        } else if !intrinsics::has_isa(80) {
            return Self::new(Half::from_f32(low), Half::from_f32(high));
        }
        Self::from_bits(if BRAIN {
            intrinsics::ptx_pure("cvt.rn.bf16x2.f32 %o0, %i1, %i0;", (low, high))
        } else {
            intrinsics::ptx_pure("cvt.rn.f16x2.f32 %o0, %i1, %i0;", (low, high))
        })
    }

    pub fn from_bits(bits: u32) -> Self {
        Pair(bits)
    }

    pub fn to_bits(self) -> u32 {
        self.0
    }

    pub fn low(self) -> Half<BRAIN> {
        Half::from_bits(self.0 as u16)
    }

    pub fn high(self) -> Half<BRAIN> {
        Half::from_bits((self.0 >> 16) as u16)
    }

    pub fn mul_add(self, a: Self, b: Self) -> Self {
        if !BRAIN {
            return Self::from_bits(intrinsics::half2_fma(self.0, a.0, b.0));
        }
        if intrinsics::has_isa(80) {
            let operands = (self.0, a.0, b.0);
            return Self::from_bits(intrinsics::ptx_pure("fma.rn.bf16x2 %o0, %i;", operands));
        }
        Self::from_f32(
            fused(self.low().to_f32(), a.low().to_f32(), b.low().to_f32()),
            fused(self.high().to_f32(), a.high().to_f32(), b.high().to_f32()),
        )
    }
}

/// The nearest `bf16`, in the upper half. Every NaN becomes the one that NVIDIA's instruction gives.
fn rounded(value: f32) -> u32 {
    let bits = value.to_bits();
    intrinsics::select(
        value.is_nan(),
        0x7fff_ffff,
        bits + 0x7fff + (bits >> 16 & 1),
    )
}

/// `a * b + c`, such that rounding it to a `bf16` is the only rounding that shows.
fn fused(a: f32, b: f32, c: f32) -> f32 {
    let rounded = a.mul_add(b, c);
    if rounded.to_bits() as u16 != 0x8000 {
        return rounded;
    }
    // Halfway between two `bf16`s. The product is exact, and `lost` is what the sum left out.
    let (product, c) = (a as f64 * b as f64, c as f64);
    let sum = product + c;
    let part = sum - product;
    let lost = (product - (sum - part)) + (c - part);
    let error = (sum - rounded as f64) + lost;
    match error.abs() > 0.0 {
        true if (error > 0.0) == (rounded > 0.0) => f32::from_bits(rounded.to_bits() + 1),
        true => f32::from_bits(rounded.to_bits() - 1),
        false => rounded,
    }
}

impl<const BRAIN: bool> Add for Pair<Half<BRAIN>> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if !BRAIN {
            Self::from_bits(intrinsics::half2_add(self.0, other.0))
        } else if intrinsics::has_isa(80) {
            self.mul_add(Self::splat(Half::ONE), other)
        } else {
            Self::new(self.low() + other.low(), self.high() + other.high())
        }
    }
}

impl<const BRAIN: bool> Mul for Pair<Half<BRAIN>> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if BRAIN {
            self.mul_add(other, Self::splat(Half::NEG_ZERO))
        } else {
            Self::from_bits(intrinsics::half2_mul(self.0, other.0))
        }
    }
}

impl<const BRAIN: bool> Neg for Pair<Half<BRAIN>> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::from_bits(self.0 ^ 0x8000_8000)
    }
}

impl<const BRAIN: bool> Sub for Pair<Half<BRAIN>> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}
