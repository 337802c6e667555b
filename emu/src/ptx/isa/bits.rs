//! Logic, shifts and bit fields.

use super::{by_type, by_width};
use crate::ptx::code::Action;
use crate::ptx::decode::{Decoded, Decoder};
use crate::ptx::registers::Pred;
use crate::ptx::syntax::Operand;
use crate::ptx::types::{Literal, Type};
use isowave_lean::*;

pub fn logic(d: &mut Decoder<'_>, mnemonic: &str) -> Decoded {
    let ty = d.ty_among(&["pred", "b16", "b32", "b64"])?;
    match mnemonic {
        "cnot" => d.general(ty, &[ty], |[a, ..]| u64::from(a == 0)),
        _ if ty == Type::PRED => {
            let (dest, a) = (d.predicate_dest()?, d.predicate()?);
            let b = if mnemonic == "not" {
                Pred::TRUE
            } else {
                d.predicate()?
            };
            let combine = combiner(mnemonic);
            Ok(Action::compute(move |registers, mask| {
                let value = combine(registers.predicate(a), registers.predicate(b));
                registers.set_predicate(dest, mask, value);
            }))
        }
        "and" => by_width!(ty, T => d.binary(|a: T, b: T| a & b)),
        "or" => by_width!(ty, T => d.binary(|a: T, b: T| a | b)),
        "xor" => by_width!(ty, T => d.binary(|a: T, b: T| a ^ b)),
        _ => by_width!(ty, T => d.unary(|a: T| !a)),
    }
}

/// `and`, `or`, or else exclusive or.
pub fn combiner(name: &str) -> fn(u32, u32) -> u32 {
    match name {
        "and" => |a, b| a & b,
        "or" => |a, b| a | b,
        _ => |a, b| a ^ b,
    }
}

/// Amounts past the width are clamped to it, not wrapped.
pub fn shift(d: &mut Decoder<'_>, left: bool) -> Decoded {
    const TYPES: [&str; 9] = [
        "b16", "b32", "b64", "u16", "u32", "u64", "s16", "s32", "s64",
    ];
    let ty = d.ty_among(&TYPES[..if left { 3 } else { 9 }])?;
    match d.peek(2) {
        // One amount for all lanes vectorises on every host.
        Some(&Operand::Number(Literal::Integer(by))) if by < ty.bits.into() => {
            let (dest, [a, _]) = d.operands(ty, [ty, Type::U32])?;
            if left {
                by_width!(ty, T => Ok(Action::unary(dest, a, move |a: T| a << by)))
            } else {
                by_type!(ty, T => Ok(Action::unary(dest, a, move |a: T| a >> by)))
            }
        }
        _ if left => by_width!(ty, T => d.binary(T::unbounded_shl)),
        _ => by_type!(ty, T => d.binary(T::unbounded_shr)),
    }
}

pub fn funnel_shift(d: &mut Decoder<'_>) -> Decoded {
    let left = d.required(&["l", "r"])? == "l";
    let kept = if d.required(&["wrap", "clamp"])? == "wrap" {
        31
    } else {
        u32::MAX
    };
    d.required(&["b32"])?;
    let right_by = move |by: u32| {
        if left {
            32 - (by & kept).min(32)
        } else {
            (by & kept).min(32)
        }
    };
    let funnel = |low: u32, high: u32, by: u32| (((high as u64) << 32 | low as u64) >> by) as u32;
    match d.peek(3) {
        Some(&Operand::Number(Literal::Integer(by))) => {
            let by = right_by(by as u32);
            d.ternary(move |low, high, _: u32| funnel(low, high, by))
        }
        _ => d.ternary(move |low, high, by| funnel(low, high, right_by(by))),
    }
}

pub fn lookup_logic(d: &mut Decoder<'_>) -> Decoded {
    d.required(&["b32"])?;
    let (dest, sources) = d.operands(Type::B32, [Type::B32; 3])?;
    let table = d.immediate()?;
    let sources = sources.map_each(|source| (source, Type::B32)).to_vec();
    let apply = move |[a, b, c, _]: [u64; 4]| {
        let term = |row: u32| {
            let literal = |value: u64, bit: u32| if row & bit == 0 { !value } else { value };
            literal(a, 4) & literal(b, 2) & literal(c, 1)
        };
        (0..8)
            .such_that(|row| table >> row & 1 == 1)
            .fold(0, |sum, row| sum | term(row))
    };
    Ok(Action::general(dest, sources, Box::new(apply)))
}

pub fn permute(d: &mut Decoder<'_>) -> Decoded {
    d.required(&["b32"])?;
    d.ternary(|a: u32, b: u32, selectors: u32| {
        let bytes = (b as u64) << 32 | a as u64;
        let pick = |place: u32| {
            let selector = selectors >> (4 * place);
            let byte = (bytes >> (selector % 8 * 8)) as i8;
            (if selector & 8 == 0 { byte } else { byte >> 7 } as u8 as u32) << (8 * place)
        };
        pick(0) | pick(1) | pick(2) | pick(3)
    })
}

/// The lowest `len` bits.
fn ones(len: u64) -> u64 {
    !u64::MAX.unbounded_shl(len as u32)
}

pub fn extract(d: &mut Decoder<'_>) -> Decoded {
    let ty = d.ty_among(&["u32", "u64", "s32", "s64"])?;
    d.general(
        ty,
        &[ty, Type::U32, Type::U32],
        move |[a, start, len, _]| {
            let (start, len) = (start as u32 & 0xff, len as u32 & 0xff);
            let field = ty.number(a).unbounded_shr(start) as u64;
            if len == 0 {
                0
            } else {
                ty.with_bits(len.min(64)).extend(field)
            }
        },
    )
}

pub fn insert(d: &mut Decoder<'_>) -> Decoded {
    let ty = d.ty_among(&["b32", "b64"])?;
    d.general(
        ty,
        &[ty, ty, Type::U32, Type::U32],
        |[field, base, start, len]| {
            let start = start as u32 & 0xff;
            let place = ones(len & 0xff).unbounded_shl(start);
            base & !place | field.unbounded_shl(start) & place
        },
    )
}

pub fn find(d: &mut Decoder<'_>) -> Decoded {
    let as_shift = d.flag("shiftamt");
    let ty = d.ty_among(&["u32", "u64", "s32", "s64"])?;
    d.general(
        Type::U32,
        &[ty],
        move |[a, ..]| match if ty.number(a) < 0 { !a } else { a }.checked_ilog2() {
            Some(top) if as_shift => u64::from(ty.bits - 1 - top),
            Some(top) => top.into(),
            None => u64::MAX,
        },
    )
}

pub fn whole_word(d: &mut Decoder<'_>, mnemonic: &str) -> Decoded {
    let ty = d.ty_among(&["b32", "b64"])?;
    let spare = 64 - ty.bits;
    match mnemonic {
        "clz" => d.general(Type::U32, &[ty], move |[a, ..]| {
            (a.leading_zeros() - spare).into()
        }),
        "popc" => d.general(Type::U32, &[ty], |[a, ..]| a.count_ones().into()),
        _ => d.general(ty, &[ty], move |[a, ..]| a.reverse_bits() >> spare),
    }
}
