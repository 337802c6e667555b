//! Comparisons and selection.

use super::bits::combiner;
use super::by_type;
use super::float::Mode;
use crate::ptx::code::Action;
use crate::ptx::decode::{Decoded, Decoder, unsupported_type};
use crate::ptx::registers::{ALL, Lane, Mask, Pred, Reg, Registers, active_lanes, blend};
use crate::ptx::types::{Class, Type};
use crate::rounding::Rounding;

/// Every comparison is one of these, perhaps with its operands swapped or its result negated.
#[derive(Clone, Copy)]
enum Relation {
    Equal,
    Less,
    LessOrEqual,
    /// Unlike the negation of `Equal`, false for a NaN.
    LessOrGreater,
    Ordered,
}

#[derive(Clone, Copy)]
struct Condition {
    relation: Relation,
    swapped: bool,
    negated: bool,
}

impl Condition {
    fn parse(name: &str, ty: Type) -> Option<Self> {
        use Relation::*;
        let float = ty.format().is_some();
        let (relation, swapped, negated) = match (name, ty.class) {
            ("eq", _) => (Equal, false, false),
            ("ne", _) if float => (LessOrGreater, false, false),
            ("ne", _) => (Equal, false, true),
            (_, Class::Bits) => return None,
            ("lt", _) | ("lo", Class::Unsigned) => (Less, false, false),
            ("gt", _) | ("hi", Class::Unsigned) => (Less, true, false),
            ("le", _) if float => (LessOrEqual, false, false),
            ("ge", _) if float => (LessOrEqual, true, false),
            ("le", _) | ("ls", Class::Unsigned) => (Less, true, true),
            ("ge", _) | ("hs", Class::Unsigned) => (Less, false, true),
            _ if !float => return None,
            ("equ", _) => (LessOrGreater, false, true),
            ("neu", _) => (Equal, false, true),
            ("ltu", _) => (LessOrEqual, true, true),
            ("leu", _) => (Less, true, true),
            ("gtu", _) => (LessOrEqual, false, true),
            ("geu", _) => (Less, false, true),
            ("num", _) => (Ordered, false, false),
            ("nan", _) => (Ordered, false, true),
            _ => return None,
        };
        Some(Self {
            relation,
            swapped,
            negated,
        })
    }
}

type Test = Box<dyn Fn(&Registers) -> Mask + Send + Sync>;

fn test<T: Lane>(a: Reg, b: Reg, f: impl Fn(T, T) -> bool + Copy + Send + Sync + 'static) -> Test {
    Box::new(move |registers| registers.test(a, b, f))
}

/// A comparison, and the predicate that it is combined with.
struct Comparison {
    test: Test,
    flip: Mask,
    combine: fn(Mask, Mask) -> Mask,
    other: Pred,
}

impl Comparison {
    fn decode(d: &mut Decoder<'_>, ty: Type) -> Decoded<Self> {
        if ty.is_pair() {
            return Err(unsupported_type());
        }
        let condition = d.modifier(|name| Condition::parse(name, ty));
        let Condition {
            relation,
            swapped,
            negated,
        } = condition.ok_or("expected a comparison that suits the type")?;
        let (a, b) = (d.source(ty)?, d.source(ty)?);
        let (a, b) = if swapped { (b, a) } else { (a, b) };
        let flush = matches!(ty, Type::F16 | Type::F32) && d.flag("ftz");
        let test = match (ty.format(), relation) {
            (None, Relation::Less) => by_type!(ty, T => Ok(test(a, b, |a: T, b| a < b)))?,
            (None, _) => super::by_width!(ty, T => Ok(test(a, b, |a: T, b| a == b)))?,
            (_, Relation::Less) if ty == Type::F32 && !flush => test(a, b, |a: f32, b| a < b),
            (_, Relation::LessOrEqual) if ty == Type::F32 && !flush => {
                test(a, b, |a: f32, b| a <= b)
            }
            (Some(format), _) => {
                let mode = Mode {
                    format,
                    rounding: Rounding::Nearest,
                    flush,
                    saturate: false,
                };
                Box::new(move |registers: &Registers| {
                    let mut mask = 0;
                    active_lanes!(lane in ALL => {
                        let value = |reg| mode.read(registers.get(reg, lane) & ty.mask());
                        mask |= u32::from(relation.holds(value(a), value(b))) << lane;
                    });
                    mask
                })
            }
        };
        let (combine, other) = match d.choice(&["and", "or", "xor"]) {
            Some(name) => (combiner(name), d.predicate()?),
            None => (combiner("and"), Pred::TRUE),
        };
        Ok(Self {
            test,
            flip: if negated { ALL } else { 0 },
            combine,
            other,
        })
    }

    /// The result, and the result that the opposite comparison would give.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate(&self, registers: &Registers) -> (Mask, Mask) {
        let (holds, other) = (
            (self.test)(registers) ^ self.flip,
            registers.predicate(self.other),
        );
        ((self.combine)(holds, other), (self.combine)(!holds, other))
    }
}

impl Relation {
    fn holds(self, a: f64, b: f64) -> bool {
        a.partial_cmp(&b).is_some_and(|order| match self {
            Self::Equal => order.is_eq(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::LessOrGreater => order.is_ne(),
            Self::Ordered => true,
        })
    }
}

pub fn set_predicate(d: &mut Decoder<'_>) -> Decoded {
    let ty = d.ty()?;
    let (first, second) = d.pair()?;
    let first = d.named_predicate(first)?;
    let comparison = Comparison::decode(d, ty)?;
    Ok(Action::compute(move |registers, mask| {
        let (holds, opposite) = comparison.evaluate(registers);
        registers.set_predicate(first, mask, holds);
        registers.set_predicate(second, mask, opposite);
    }))
}

pub fn set(d: &mut Decoder<'_>) -> Decoded {
    let (to, from) = (d.ty()?, d.ty()?);
    let truth = match to {
        Type::U32 | Type::S32 => u32::MAX,
        Type::F32 => 1f32.to_bits(),
        _ => return Err(unsupported_type()),
    };
    let dest = d.dest(to)?;
    let comparison = Comparison::decode(d, from)?;
    Ok(Action::compute(move |registers, mask| {
        let (holds, _) = comparison.evaluate(registers);
        registers.fill(dest, mask & holds, truth.into());
        registers.fill(dest, mask & !holds, 0);
    }))
}

pub fn select(d: &mut Decoder<'_>) -> Decoded {
    let ty = d.ty()?;
    if ty.bits < 16 {
        return Err(unsupported_type());
    }
    let (dest, [a, b]) = d.operands(ty, [ty; 2])?;
    let condition = d.predicate()?;
    Ok(Action::compute(move |registers, mask| {
        for word in 0..ty.bits.div_ceil(32) as usize {
            let mut row = *registers.row(b.word(word));
            blend(
                &mut row,
                registers.predicate(condition),
                registers.row(a.word(word)),
            );
            registers.write(dest.word(word), mask, &row);
        }
    }))
}

pub fn classify(d: &mut Decoder<'_>) -> Decoded {
    use std::num::FpCategory::{Infinite, Nan, Normal, Subnormal, Zero};
    let classes: [(_, &'static [_]); 6] = [
        ("finite", &[Zero, Subnormal, Normal]),
        ("infinite", &[Infinite]),
        ("number", &[Zero, Subnormal, Normal, Infinite]),
        ("notanumber", &[Nan]),
        ("normal", &[Zero, Normal]),
        ("subnormal", &[Subnormal]),
    ];
    let accepted = d.lookup(&classes).ok_or("expected a class of numbers")?;
    let ty = d.ty_among(&["f32", "f64"])?;
    let (dest, a) = (d.predicate_dest()?, d.source(ty)?);
    Ok(Action::compute(move |registers, mask| {
        active_lanes!(lane in mask => {
            let class = match registers.get(a, lane) {
                bits if a.wide => f64::from_bits(bits).classify(),
                bits => f32::from_bits(bits as u32).classify(),
            };
            registers.set_predicate(dest, 1 << lane, if accepted.contains(&class) { ALL } else { 0 });
        });
    }))
}
