//! Intervals of integers that stand for a kernel's wrapping ones.
//!
//! An interval *covers* a value of `w` bits if it holds a number that equals the value modulo `2^w`.
//! So sums and products need no care for wrapping, and `-1` covers all ones. Operations that depend
//! on order want their operands through [`Interval::unsigned`], which holds the value itself. An empty
//! interval says that no thread computes the value.

/// From `min` to `max` inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    min: i128,
    max: i128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Mul,
    /// This and all up to `Max` take the values themselves: unsigned, or for `Div`, `Rem`, `Min`
    /// and `Max` also signed.
    Div,
    Rem,
    And,
    Or,
    Xor,
    /// `2^(a % b)`, for a constant `b` of at most 64.
    Power,
    Min,
    Max,
    /// What is in either.
    Join,
    /// From the least of the first to the greatest of the second.
    Span,
    /// The first, or nothing if the second is empty.
    Given,
}

impl Binary {
    pub const ALL: [Binary; 13] = {
        use Binary::*;
        [
            Add, Mul, Div, Rem, And, Or, Xor, Power, Min, Max, Join, Span, Given,
        ]
    };
}

/// Ends stay within this, so that sums cannot overflow.
const LIMIT: i128 = 1 << 96;

impl Interval {
    pub const EMPTY: Self = Self { min: 1, max: 0 };
    /// Covers every value.
    pub const ANY: Self = Self {
        min: 0,
        max: u64::MAX as i128,
    };

    fn new(min: i128, max: i128) -> Self {
        match () {
            () if min > max => Self::EMPTY,
            () if min < -LIMIT || max > LIMIT => Self::ANY,
            () => Self { min, max },
        }
    }

    #[inline]
    pub fn exactly(number: i128) -> Self {
        Self {
            min: number,
            max: number,
        }
    }

    pub fn number(self) -> Option<i128> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn is_empty(self) -> bool {
        self.min > self.max
    }

    pub fn at_most(self, other: Self) -> bool {
        self.is_empty() || other.is_empty() || self.max <= other.min
    }

    /// The values of so many bits that it covers, as unsigned numbers.
    pub fn unsigned(self, bits: u8) -> Self {
        let mask = (1 << bits) - 1;
        match () {
            () if self.is_empty() => self,
            () if self.min >> bits == self.max >> bits => {
                Self::new(self.min & mask, self.max & mask)
            }
            () => Self::new(0, mask),
        }
    }

    /// Covers the values of so many bits that both cover.
    pub fn meet(self, other: Self, bits: u8) -> Self {
        if self.is_empty() || other.is_empty() {
            return Self::EMPTY;
        }
        let (period, width) = (1 << bits, |of: Self| of.max - of.min + 1);
        let mut met = self;
        if width(self) <= period && width(other) <= period {
            // Only the copy of `other` that starts at or below `self`, and the next, can touch it.
            let shift = (self.min - other.min) >> bits << bits;
            let overlap =
                |by: i128| Self::new(self.min.max(other.min + by), self.max.min(other.max + by));
            met = overlap(shift).join(overlap(shift + period));
        }
        if width(met) <= width(other) {
            met
        } else {
            other
        }
    }

    /// How many rounds a loop has finished, if its counter starts in `self`, grows by `step`, and is
    /// at most `last` in each round that finishes. All three are unsigned.
    pub fn rounds(self, last: Self, step: Self, bits: u8) -> Self {
        if self.is_empty() || last.is_empty() || step.is_empty() || last.max < self.min {
            return Self::exactly(0);
        }
        match step.min > 0 && (last.max + step.max) >> bits == 0 {
            true => Self::new(0, (last.max - self.min) / step.min + 1),
            false => Self::ANY,
        }
    }

    fn join(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self::new(self.min.min(other.min), self.max.max(other.max)),
        }
    }

    /// `by` is positive, and neither is empty.
    fn remainder(self, by: Self) -> Self {
        match (self.number(), by.number()) {
            (Some(x), Some(y)) => Self::exactly(x % y),
            _ if self.min < 0 => Self::new(1 - by.max, by.max - 1),
            _ if self.max < by.min => self,
            _ => Self::new(0, self.max.min(by.max - 1)),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn apply(self, op: Binary, other: Self) -> Self {
        let (a, b) = (self, other);
        let exact = a.number().zip(b.number());
        match (op, exact) {
            (Binary::Join, _) => a.join(b),
            _ if a.is_empty() || b.is_empty() => Self::EMPTY,
            (Binary::Add, _) => Self::new(a.min + b.min, a.max + b.max),
            // Sizes and indices come here, and need two of the processor's own products.
            (Binary::Mul, _) if (a.min | a.max | b.min | b.max) >> 63 == 0 => {
                let product = |x: i128, y: i128| i128::from(x as u64) * i128::from(y as u64);
                Self::new(product(a.min, b.min), product(a.max, b.max))
            }
            (Binary::Mul, _) => {
                let (p, q) = (a.min.saturating_mul(b.min), a.min.saturating_mul(b.max));
                let (r, s) = (a.max.saturating_mul(b.min), a.max.saturating_mul(b.max));
                Self::new(p.min(q).min(r).min(s), p.max(q).max(r).max(s))
            }
            (Binary::Div | Binary::Rem | Binary::Power, _) if b.min <= 0 => Self::ANY,
            (Binary::Div, _) => Self::new(
                (a.min / b.max).min(a.min / b.min),
                (a.max / b.min).max(a.max / b.max),
            ),
            (Binary::Rem, _) => a.remainder(b),
            (Binary::And, Some((x, y))) => Self::exactly(x & y),
            (Binary::And, _) if b.min == b.max && b.max > 0 => {
                let cleared = b.max.trailing_zeros();
                Self::new(0, a.max.min(b.max) >> cleared << cleared)
            }
            (Binary::And, _) => Self::new(0, a.max.min(b.max)),
            (Binary::Or, Some((x, y))) => Self::exactly(x | y),
            (Binary::Xor, Some((x, y))) => Self::exactly(x ^ y),
            (Binary::Or | Binary::Xor, _) => {
                let ones = (a.max | b.max).checked_ilog2().map_or(0, |top| top + 1);
                Self::new(0, ((1 << ones) - 1).min(a.max + b.max))
            }
            (Binary::Power, _) => {
                let amount = a.remainder(b);
                Self::new(1 << amount.min, 1 << amount.max)
            }
            (Binary::Min, _) => Self::new(a.min.min(b.min), a.max.min(b.max)),
            (Binary::Max, _) => Self::new(a.min.max(b.min), a.max.max(b.max)),
            (Binary::Span, _) => Self::new(a.min, b.max),
            (Binary::Given, _) => a,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three bits are few enough to try everything.
    const BITS: u8 = 3;

    fn intervals(from: i128, to: i128) -> impl Iterator<Item = Interval> + Clone {
        (from..=to).flat_map(move |min| (min..=to).map(move |max| Interval::new(min, max)))
    }

    fn numbers(interval: Interval) -> impl Iterator<Item = i128> + Clone {
        interval.min..=interval.max
    }

    fn pairs<T: Copy>(items: impl Iterator<Item = T> + Clone) -> impl Iterator<Item = (T, T)> {
        (items.clone()).flat_map(move |a| items.clone().map(move |b| (a, b)))
    }

    fn covers(interval: Interval, value: i128) -> bool {
        numbers(interval).any(|number| number & 7 == value & 7)
    }

    #[test]
    fn wrapping_operations_cover_their_results() {
        for (a, b) in pairs(intervals(-5, 10)) {
            for x in numbers(a) {
                assert!(numbers(a.unsigned(BITS)).any(|number| number == x & 7));
                assert!(!covers(b, x) || covers(a.meet(b, BITS), x), "{a:?} {b:?}");
                assert!(covers(a.apply(Binary::Join, b), x));
                for y in [b.min, b.max] {
                    assert!(covers(a.apply(Binary::Add, b), x + y));
                    assert!(covers(a.apply(Binary::Mul, b), x * y));
                }
            }
        }
    }

    #[test]
    fn ordered_operations_hold_their_results() {
        for (a, b) in pairs(intervals(0, 7)) {
            for (x, y) in numbers(a).flat_map(|x| numbers(b).map(move |y| (x, y))) {
                let results = [
                    (Binary::Div, x.checked_div(y).unwrap_or(7)),
                    (Binary::Rem, x.checked_rem(y).unwrap_or(7)),
                    (Binary::And, x & y),
                    (Binary::Or, x | y),
                    (Binary::Xor, x ^ y),
                    (Binary::Power, 1 << x.checked_rem(y).unwrap_or(0)),
                    (Binary::Min, x.min(y)),
                    (Binary::Max, x.max(y)),
                ];
                for (op, result) in results {
                    let found = a.apply(op, b);
                    assert!(
                        (found.min..=found.max).contains(&result),
                        "{op:?} {a:?} {b:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn signed_division_holds_its_results() {
        for (a, b) in pairs(intervals(-4, 3)) {
            for (x, y) in numbers(a).flat_map(|x| numbers(b).map(move |y| (x, y))) {
                for (op, result) in [
                    (Binary::Div, x.checked_div(y)),
                    (Binary::Rem, x.checked_rem(y)),
                ] {
                    let found = a.apply(op, b);
                    assert!(found == Interval::ANY || numbers(found).any(|n| Some(n) == result));
                }
            }
        }
    }

    #[test]
    fn no_loop_finishes_more_rounds_than_predicted() {
        for (start, step) in pairs(intervals(0, 7)) {
            for (first, last) in numbers(start).flat_map(|x| (0..8).map(move |last| (x, last))) {
                let predicted = start.rounds(Interval::new(0, last), step, BITS);
                for by in numbers(step) {
                    let rounds = (0..20).take_while(|r| (first + r * by) & 7 <= last).count();
                    assert!(rounds as i128 <= predicted.max, "{start:?} {last} {step:?}");
                }
            }
        }
    }

    #[test]
    fn huge_products_cover_everything() {
        let huge = Interval::ANY.apply(Binary::Mul, Interval::exactly(-1 << 90));
        assert_eq!(huge.unsigned(64), Interval::ANY);
    }
}
