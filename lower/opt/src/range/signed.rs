//! An interval of signed numbers.

use isowave_ir::{Op, Type};

use super::Range;

/// The ends are wide enough for any sum or product of two integers.
#[derive(Clone, Copy, Debug)]
pub struct Signed {
    pub min: i128,
    pub max: i128,
}

impl Signed {
    pub fn of(ty: Type) -> Self {
        Self::with_bits(ty.bits())
    }

    pub fn with_bits(bits: u32) -> Self {
        let half = 1 << (bits - 1);
        Self {
            min: -half,
            max: half - 1,
        }
    }

    pub fn is_within(self, other: Self) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    pub fn fits_i32(self) -> bool {
        self.is_within(Self::of(Type::I32))
    }

    /// The same numbers as unsigned ones, if none is negative.
    pub fn range(self) -> Option<Range> {
        (self.min >= 0).then(|| Range::between(self.min as u64, self.max as u64))
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    /// Whether [`after`](Self::after) knows this operation of two operands.
    pub fn follows(op: Op) -> bool {
        use Op::*;
        matches!(op, Add | Sub | Mul | Shl | ShrS | DivS | RemS | MinS | MaxS)
    }

    /// The interval of `op`'s result, of type `ty`, given those of its first two operands.
    pub fn after(op: Op, ty: Type, a: Self, b: Self) -> Self {
        let any = Self::of(ty);
        let is_shift = b.min == b.max && (0..ty.bits().into()).contains(&b.min);
        let (min, max) = match op {
            Op::Trunc => (a.min, a.max),
            Op::Not => (!a.max, !a.min),
            Op::Add => (a.min + b.min, a.max + b.max),
            Op::Sub => (a.min - b.max, a.max - b.min),
            Op::Mul => {
                let [p, q, r, s] = [a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max];
                (p.min(q).min(r).min(s), p.max(q).max(r).max(s))
            }
            Op::Shl if is_shift => (a.min << b.min, a.max << b.min),
            Op::ShrS if is_shift => (a.min >> b.min, a.max >> b.min),
            Op::DivS if b.min > 0 => (a.min.min(0) / b.min, a.max.max(0) / b.min),
            // A division by zero follows a failed check, so its result does not matter.
            Op::RemS => {
                let most = (b.max.max(-b.min) - 1).max(0);
                (a.min.clamp(-most, 0), a.max.clamp(0, most))
            }
            Op::MinS => (a.min.min(b.min), a.max.min(b.max)),
            Op::MaxS => (a.min.max(b.min), a.max.max(b.max)),
            _ => return any,
        };
        let exact = Self { min, max };
        if exact.is_within(any) { exact } else { any }
    }
}
