//! What is known of an integer: an unsigned interval, and bits that are zero.

mod anywhere;
mod signed;

pub use anywhere::MAX_THREADS;
pub use signed::Signed;

use isowave_ir::{Op, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: u64,
    pub max: u64,
    zeros: u64,
}

/// The bits up to and including the highest that is set.
fn smear(bits: u64) -> u64 {
    if bits == 0 {
        0
    } else {
        u64::MAX >> bits.leading_zeros()
    }
}

fn low_bits(count: u32) -> u64 {
    if count >= 64 {
        u64::MAX
    } else {
        (1 << count) - 1
    }
}

impl Range {
    pub const ANY: Range = Range {
        min: 0,
        max: u64::MAX,
        zeros: 0,
    };

    pub fn of(ty: Type) -> Self {
        let max = ty.mask();
        Self {
            min: 0,
            max,
            zeros: !max,
        }
    }

    pub fn exactly(bits: u64) -> Self {
        Self {
            min: bits,
            max: bits,
            zeros: !bits,
        }
    }

    pub fn between(min: u64, max: u64) -> Self {
        Self {
            min,
            max,
            zeros: !smear(max),
        }
    }

    #[inline(always)]
    pub fn constant(self) -> Option<u64> {
        if self.min == self.max {
            Some(self.min)
        } else {
            None
        }
    }

    /// The bits that may be set.
    pub fn ones(self) -> u64 {
        !self.zeros
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    pub fn fits_u32(self) -> bool {
        self.max <= u32::MAX.into()
    }

    pub fn is_non_negative(self, ty: Type) -> bool {
        self.max <= ty.mask() >> 1
    }

    /// The same numbers as signed ones, if they all have one sign.
    pub fn signed(self, ty: Type) -> Option<Signed> {
        let (min, max) = (ty.signed(self.min).into(), ty.signed(self.max).into());
        (min <= max).then_some(Signed { min, max })
    }

    /// Holds of a value that is in either.
    pub fn join(self, other: Range) -> Range {
        Range {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            zeros: self.zeros & other.zeros,
        }
    }

    /// Holds of a value that is in both. Code where there is none never runs, so any answer serves.
    pub fn meet(self, other: Range) -> Range {
        let zeros = self.zeros | other.zeros;
        let step = low_bits(zeros.trailing_ones());
        let max = self.max.min(other.max).min(!zeros) & !step;
        let min = self.min.max(other.min).saturating_add(step) & !step;
        if min > max {
            self
        } else {
            Range {
                min,
                max,
                zeros: zeros | !smear(max),
            }
        }
    }

    pub fn with_trailing_zeros(self, count: u32) -> Range {
        self.with_zeros(low_bits(count))
    }

    pub fn with_zeros(self, zeros: u64) -> Range {
        self.meet(Range {
            zeros,
            ..Range::ANY
        })
    }

    /// Whether the sum of two values stays within the type.
    pub fn adds_exactly(self, other: Range, ty: Type) -> bool {
        self.max
            .checked_add(other.max)
            .is_some_and(|sum| sum <= ty.mask())
    }

    /// How many of its bits `op` may count in a value of this range and type.
    pub fn counted(self, op: Op, ty: Type) -> Range {
        let leading = |bits: u64| bits.leading_zeros() + ty.bits() - 64;
        let (min, max) = match op {
            Op::Clz => (leading(self.max), leading(self.min)),
            Op::Ctz if self.min > 0 => (0, self.max.ilog2()),
            Op::Ctz => (0, ty.bits()),
            _ => (self.min.min(1) as u32, self.ones().count_ones()),
        };
        Range::between(min.into(), max.into())
    }

    /// The range of `op`'s result, of type `ty`, given those of its first two operands.
    pub fn after(op: Op, ty: Type, a: Range, b: Range) -> Range {
        let (any, width) = (Range::of(ty), ty.bits());
        // An interval of exact results survives wrapping if both its ends wrap as often.
        let wrapped = |min: i128, max: i128| match min >> width == max >> width {
            true => Range::between(min as u64 & any.max, max as u64 & any.max),
            false => any,
        };
        let product = |a: Range, b: Range| match a.max.checked_mul(b.max) {
            Some(max) if max <= any.max => Range::between(a.min * b.min, max),
            _ => any,
        };
        let shift = b.constant().map(|amount| amount as u32 % width);
        let aligned = a.trailing_zeros().min(b.trailing_zeros());
        let wide = i128::from;
        match op {
            Op::Add if a.ones() & b.ones() == 0 => {
                Range::between(a.min + b.min, a.max + b.max).with_zeros(a.zeros & b.zeros)
            }
            Op::Add => wrapped(wide(a.min) + wide(b.min), wide(a.max) + wide(b.max))
                .with_trailing_zeros(aligned),
            Op::Sub => wrapped(wide(a.min) - wide(b.max), wide(a.max) - wide(b.min))
                .with_trailing_zeros(aligned),
            Op::Mul => product(a, b).with_trailing_zeros(a.trailing_zeros() + b.trailing_zeros()),
            Op::MulHiU => {
                Range::between(0, ((u128::from(a.max) * u128::from(b.max)) >> width) as u64)
            }
            // A division by zero follows a failed check, so its result does not matter.
            Op::DivU => Range::between(a.min / b.max.max(1), a.max / b.min.max(1)),
            Op::RemU => Range::between(0, a.max.min(b.max.saturating_sub(1))),
            Op::MinU => a.join(b).meet(Range::between(0, a.max.min(b.max))),
            Op::MaxU => Range {
                min: a.min.max(b.min),
                ..a.join(b)
            },
            Op::MaxS if a.is_non_negative(ty) || b.is_non_negative(ty) => {
                Range::between(0, a.max.max(b.max).min(any.max >> 1))
            }
            Op::MinS | Op::MaxS => a.join(b),
            Op::And => Range::between(0, a.max.min(b.max)).with_zeros(a.zeros | b.zeros),
            Op::Or => Range::between(a.min.max(b.min), any.max).with_zeros(a.zeros & b.zeros),
            Op::Xor => any.with_zeros(a.zeros & b.zeros),
            Op::Not => Range::between(any.max - a.max, any.max - a.min),
            Op::Shl => match shift {
                Some(by) => product(a, Range::exactly(1 << by)).with_zeros(!(a.ones() << by)),
                None if b.max < width.into() => product(a, Range::between(1 << b.min, 1 << b.max))
                    .with_trailing_zeros(a.trailing_zeros()),
                None if a.constant() == Some(1) => Range::between(1, 1 << (width - 1)),
                None => any,
            },
            Op::ShrU => match shift {
                Some(by) => Range::between(a.min >> by, a.max >> by).with_zeros(!(a.ones() >> by)),
                None => Range::between(0, a.max),
            },
            Op::ZExt => a,
            Op::SExt if a.is_non_negative(Type::I32) => a,
            Op::SExt => Range::between(a.min, any.max),
            Op::Trunc => wrapped(wide(a.min), wide(a.max)).with_zeros(a.zeros),
            Op::High => Range::between(a.min >> 32, a.max >> 32),
            Op::FToHalf | Op::FToBrain => Range::between(0, 0xffff),
            _ => any,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whatever two ranges are built from, every operation's result lies in the range predicted.
    #[test]
    fn ranges_hold_the_evaluated_results() {
        let mut state = 1u64;
        let mut random = move || {
            state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            let bits = (state ^ state >> 29) >> (state >> 58) << (state >> 20 & 3);
            if state >> 30 & 3 == 0 { !bits } else { bits }
        };
        let mut checked = 0;
        for round in 0..4000 {
            let ty = [Type::I32, Type::I64][round % 2];
            let mut operand = || {
                let [x, y] = [(); 2].map(|()| random() & ty.mask());
                let other = if random() & 16 == 0 { x } else { y };
                (x, other, Range::exactly(x).join(Range::exactly(other)))
            };
            let ((x, w, a), (y, z, b)) = (operand(), operand());
            for &op in Op::ALL {
                let Some(to) = op.result_type(|_| ty).filter(|to| to.is_int()) else {
                    continue;
                };
                let widens = matches!(op, Op::ZExt | Op::SExt);
                if op == Op::Select || widens && ty == Type::I64 {
                    continue;
                }
                if let Some(result) = isowave_ir::eval(op, ty, to, &[x, y]) {
                    let range = match op {
                        Op::Clz | Op::Ctz | Op::Popcnt => a.counted(op, ty),
                        _ => Range::after(op, to, a, b),
                    };
                    let holds =
                        (range.min..=range.max).contains(&result) && result & range.zeros == 0;
                    assert!(
                        holds,
                        "{op:?} {x} {y} = {result}: {a:?} {b:?} gave {range:?}"
                    );
                    let [a, b] = [[x, w], [y, z]].map(|[one, other]| {
                        let [one, other] = [one, other].map(|bits| Range::exactly(bits).signed(ty));
                        one.unwrap().join(other.unwrap())
                    });
                    let Signed { min, max } = Signed::after(op, to, a, b);
                    assert!(
                        (min..=max).contains(&to.signed(result).into()),
                        "{op:?} {x} {y} = {result}: {a:?} {b:?} gave {min} to {max}"
                    );
                    checked += 1;
                }
            }
        }
        assert!(checked > 100_000);
    }
}
