//! PTX's fundamental types and state spaces.

use crate::rounding::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bits,
    Unsigned,
    Signed,
    Float,
    BrainFloat,
    /// Two `f16` in 32 bits.
    FloatPair,
    BrainFloatPair,
    Predicate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    pub bits: u32,
}

impl Type {
    pub const B32: Self = Self::new(Class::Bits, 32);
    pub const U32: Self = Self::new(Class::Unsigned, 32);
    pub const S32: Self = Self::new(Class::Signed, 32);
    pub const F16: Self = Self::new(Class::Float, 16);
    pub const F32: Self = Self::new(Class::Float, 32);
    pub const F64: Self = Self::new(Class::Float, 64);
    pub const PRED: Self = Self::new(Class::Predicate, 1);

    pub const fn new(class: Class, bits: u32) -> Self {
        Self { class, bits }
    }

    pub fn parse(name: &str) -> Option<Self> {
        let (class, bits) = match name {
            "pred" => (Class::Predicate, "1"),
            "bf16" => (Class::BrainFloat, "16"),
            "f16x2" => (Class::FloatPair, "32"),
            "bf16x2" => (Class::BrainFloatPair, "32"),
            _ => match name.split_at_checked(1)? {
                ("b", bits @ ("8" | "16" | "32" | "64")) => (Class::Bits, bits),
                ("u", bits @ ("8" | "16" | "32" | "64")) => (Class::Unsigned, bits),
                ("s", bits @ ("8" | "16" | "32" | "64")) => (Class::Signed, bits),
                ("f", bits @ ("16" | "32" | "64")) => (Class::Float, bits),
                _ => return None,
            },
        };
        Some(Self::new(class, bits.parse().ok()?))
    }

    pub fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    pub fn is_signed(self) -> bool {
        self.class == Class::Signed
    }

    /// Signed or unsigned, as arithmetic needs.
    pub fn is_integer(self) -> bool {
        matches!(self.class, Class::Unsigned | Class::Signed)
    }

    /// The format of a float, or of each half of a pair.
    pub fn format(self) -> Option<Format> {
        Some(match (self.class, self.bits) {
            (Class::Float, 64) => Format::DOUBLE,
            (Class::Float, 32) => Format::SINGLE,
            (Class::Float | Class::FloatPair, _) => Format::HALF,
            (Class::BrainFloat | Class::BrainFloatPair, _) => Format::BRAIN,
            _ => return None,
        })
    }

    pub fn is_pair(self) -> bool {
        matches!(self.class, Class::FloatPair | Class::BrainFloatPair)
    }

    pub fn with_bits(self, bits: u32) -> Self {
        Self { bits, ..self }
    }

    /// Ones in the type's bits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// Widens the type's low bits of `value` to 64, by its signedness.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn extend(self, value: u64) -> u64 {
        let spare = 64 - self.bits;
        match self.class {
            Class::Signed => ((value << spare) as i64 >> spare) as u64,
            _ => value << spare >> spare,
        }
    }

    /// The number that an extended value stands for.
    pub fn number(self, value: u64) -> i128 {
        if self.is_signed() {
            (value as i64).into()
        } else {
            value.into()
        }
    }

    /// The nearest value of this integer type, extended.
    pub fn saturate(self, number: i128) -> u64 {
        let max = i128::from(self.mask() >> u32::from(self.is_signed()));
        number.clamp(if self.is_signed() { -max - 1 } else { 0 }, max) as u64
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Shared,
    /// The shared memory of any block of the cluster.
    Cluster,
    Local,
    Const,
    Param,
}

impl Space {
    pub fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "global" => Self::Global,
            "shared" | "shared::cta" => Self::Shared,
            "shared::cluster" => Self::Cluster,
            "local" => Self::Local,
            "const" => Self::Const,
            "param" | "param::entry" => Self::Param,
            _ => return None,
        })
    }
}

/// A number as the text gives it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Integer(u64),
    Single(u32),
    Double(u64),
}

impl Literal {
    pub fn negated(self) -> Self {
        match self {
            Self::Integer(value) => Self::Integer(value.wrapping_neg()),
            Self::Single(bits) => Self::Single(bits ^ 1 << 31),
            Self::Double(bits) => Self::Double(bits ^ 1 << 63),
        }
    }

    /// Its bits as an operand of type `ty`, if it can be one.
    pub fn bits(self, ty: Type) -> Option<u64> {
        Some(match (self, ty.class, ty.bits) {
            (Self::Integer(value), Class::Bits | Class::Unsigned | Class::Signed, _) => {
                value & ty.mask()
            }
            (Self::Single(bits), Class::Float | Class::Bits, 32) => bits.into(),
            (Self::Double(bits), Class::Float | Class::Bits, 64) => bits,
            (Self::Single(bits), Class::Float, 64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::Double(bits), Class::Float, 32) => {
                (f64::from_bits(bits) as f32).to_bits().into()
            }
            _ => return None,
        })
    }
}
