//! Float formats, and rounding to them in every direction. An `f64` holds any of their values.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

impl Rounding {
    pub const TO_FLOAT: [(&str, Self); 4] = [
        ("rn", Self::Nearest),
        ("rz", Self::Zero),
        ("rm", Self::Down),
        ("rp", Self::Up),
    ];
    pub const TO_INTEGER: [(&str, Self); 4] = [
        ("rni", Self::Nearest),
        ("rzi", Self::Zero),
        ("rmi", Self::Down),
        ("rpi", Self::Up),
    ];

    pub fn to_integer(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::Zero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }

    fn is_away_from_zero(self, negative: bool) -> bool {
        self == if negative { Self::Down } else { Self::Up }
    }
}

/// An IEEE binary format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl Format {
    pub const HALF: Self = Self {
        exponent_bits: 5,
        fraction_bits: 10,
    };
    pub const BRAIN: Self = Self {
        exponent_bits: 8,
        fraction_bits: 7,
    };
    pub const SINGLE: Self = Self {
        exponent_bits: 8,
        fraction_bits: 23,
    };
    pub const DOUBLE: Self = Self {
        exponent_bits: 11,
        fraction_bits: 52,
    };

    pub fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The canonical NaN.
    pub fn nan(self) -> u64 {
        self.sign() - 1
    }

    fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits)
    }

    /// The exponent of the smallest subnormal number.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    /// Whether every value of `other` is one of this format.
    pub fn holds(self, other: Self) -> bool {
        self.exponent_bits >= other.exponent_bits && self.fraction_bits >= other.fraction_bits
    }

    /// Turns a subnormal number into a zero of its sign.
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 {
            bits & self.sign()
        } else {
            bits
        }
    }

    pub fn value(self, bits: u64) -> f64 {
        let magnitude = match (self, bits & self.nan()) {
            (Self::DOUBLE, _) => return f64::from_bits(bits),
            (Self::SINGLE, _) => return f32::from_bits(bits as u32).into(),
            (_, rest) if rest > self.infinity() => f64::NAN,
            (_, rest) if rest == self.infinity() => f64::INFINITY,
            (_, rest) => {
                let (significand, exponent) = self.split(rest);
                significand as f64 * f64::from_bits(((exponent + 1023) as u64) << 52)
            }
        };
        if bits & self.sign() == 0 {
            magnitude
        } else {
            -magnitude
        }
    }

    /// A finite magnitude as `significand * 2^exponent`.
    fn split(self, magnitude: u64) -> (u64, i32) {
        let steps = (magnitude >> self.fraction_bits).saturating_sub(1);
        (
            magnitude - (steps << self.fraction_bits),
            self.least_exponent() + steps as i32,
        )
    }

    pub fn round(self, value: f64, rounding: Rounding) -> u64 {
        let negative = value.is_sign_negative();
        if self == Self::DOUBLE {
            value.to_bits()
        } else if value.is_nan() {
            self.nan()
        } else if value.is_infinite() {
            self.infinity() | if negative { self.sign() } else { 0 }
        } else {
            let (significand, exponent) = Self::DOUBLE.split(value.abs().to_bits());
            self.round_scaled(negative, significand, exponent, rounding)
        }
    }

    /// Rounds `significand * 2^exponent`.
    pub fn round_scaled(
        self,
        negative: bool,
        significand: u64,
        exponent: i32,
        rounding: Rounding,
    ) -> u64 {
        let sign = if negative { self.sign() } else { 0 };
        let Some(top) = significand.checked_ilog2() else {
            return sign;
        };
        let last = (exponent + top as i32 - self.fraction_bits as i32).max(self.least_exponent());
        // The kept bits above the point, the dropped ones below.
        let fixed = match last - exponent {
            dropped @ ..=64 => u128::from(significand) << (64 - dropped),
            _ => 1,
        };
        let (kept, rest) = ((fixed >> 64) as u64, fixed as u64);
        let away = rounding.is_away_from_zero(negative);
        let up = match rounding {
            Rounding::Nearest => rest > 1 << 63 || rest == 1 << 63 && kept & 1 == 1,
            _ => away && rest != 0,
        };
        let steps = (last - self.least_exponent()) as u64;
        let bits = (steps << self.fraction_bits) + kept + u64::from(up);
        let overflows = away || rounding == Rounding::Nearest;
        sign | bits.min(self.infinity() - u64::from(!overflows))
    }
}

/// `a + b`, made odd in its last bit if inexact, so that rounding it to a narrower format gives
/// the correctly rounded sum (Boldo and Melquiond's rounding to odd).
pub fn sum_for_rounding(a: f64, b: f64, rounding: Rounding) -> f64 {
    let sum = a + b;
    if sum == 0.0 && rounding == Rounding::Down {
        return -(-a - b);
    }
    let from_b = sum - a;
    let error = (a - (sum - from_b)) + (b - from_b);
    if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 == 1 {
        sum
    } else if error > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}
