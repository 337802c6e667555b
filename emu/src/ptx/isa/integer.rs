//! Integer arithmetic.

use super::{by_type, by_width};
use crate::dot::dot;
use crate::ptx::code::Action;
use crate::ptx::decode::{Decoded, Decoder, unsupported_type};
use crate::ptx::registers::active_lanes;
use crate::ptx::types::Type;
use isowave_lean::*;

pub fn decode(d: &mut Decoder<'_>, mnemonic: &str, ty: Type) -> Decoded {
    if !ty.is_integer() || ty.bits == 8 {
        return Err(unsupported_type());
    }
    match mnemonic {
        "add" | "sub" | "addc" | "subc" => add(d, mnemonic, ty),
        "mul" | "mad" => multiply(d, mnemonic == "mad", ty),
        "mul24" | "mad24" if ty.bits == 32 => {
            let shift = if d.required(&["lo", "hi"])? == "hi" {
                16
            } else {
                0
            };
            let narrow = ty.with_bits(24);
            d.general(
                ty,
                &[ty; 3][..if mnemonic == "mad24" { 3 } else { 2 }],
                move |[a, b, c, _]| {
                    (narrow.extend(a).wrapping_mul(narrow.extend(b)) >> shift).wrapping_add(c)
                },
            )
        }
        // The ISA leaves division by zero unspecified. All ones is nobody's expected answer.
        "div" => d.general(ty, &[ty; 2], move |[a, b, ..]| match b {
            0 => u64::MAX,
            _ if ty.is_signed() => (a as i64).wrapping_div(b as i64) as u64,
            _ => a / b,
        }),
        "rem" => d.general(ty, &[ty; 2], move |[a, b, ..]| match b {
            0 => u64::MAX,
            _ if ty.is_signed() => (a as i64).wrapping_rem(b as i64) as u64,
            _ => a % b,
        }),
        "sad" => d.general(ty, &[ty; 3], move |[a, b, c, _]| {
            c.wrapping_add(ty.number(a).abs_diff(ty.number(b)) as u64)
        }),
        "neg" if ty.is_signed() => by_width!(ty, T => d.unary(T::wrapping_neg)),
        "abs" if ty.is_signed() => d.general(ty, &[ty], |[a, ..]| (a as i64).unsigned_abs()),
        "min" => by_type!(ty, T => d.binary(|a: T, b: T| if a < b { a } else { b })),
        "max" => by_type!(ty, T => d.binary(|a: T, b: T| if a > b { a } else { b })),
        _ => Err(unsupported_type()),
    }
}

/// Each factor's type says whether its bytes are signed.
pub fn dot_product(d: &mut Decoder<'_>) -> Decoded {
    let (first, second) = (d.ty_among(&["u32", "s32"])?, d.ty_among(&["u32", "s32"])?);
    let signs = [first.is_signed(), second.is_signed()];
    d.general(first, &[first, second, first], move |[a, b, c, _]| {
        dot([a as u32, b as u32], signs, c as u32).into()
    })
}

fn add(d: &mut Decoder<'_>, mnemonic: &str, ty: Type) -> Decoded {
    let sign = if mnemonic.starts_with("sub") { -1 } else { 1 };
    let (carry_in, carry_out) = (mnemonic.ends_with('c'), d.flag("cc"));
    if carry_in || carry_out {
        let (dest, [a, b]) = d.operands(ty, [ty; 2])?;
        let carry = d.names.carry();
        Ok(Action::compute(move |registers, mask| {
            let (before, mut after) = (
                if carry_in {
                    registers.predicate(carry)
                } else {
                    0
                },
                0,
            );
            active_lanes!(lane in mask => {
                let [a, b] = [a, b].map_each(|reg| i128::from(registers.get(reg, lane) & ty.mask()));
                let exact = a + sign * (b + i128::from(before >> lane & 1));
                after |= u32::from(exact >> ty.bits != 0) << lane;
                registers.set(dest, lane, exact as u64);
            });
            registers.set_predicate(carry, if carry_out { mask } else { 0 }, after);
        }))
    } else if ty == Type::S32 && d.flag("sat") {
        d.general(ty, &[ty; 2], move |[a, b, ..]| {
            ty.saturate(ty.number(a) + sign * ty.number(b))
        })
    } else if sign < 0 {
        by_width!(ty, T => d.binary(T::wrapping_sub))
    } else {
        by_width!(ty, T => d.binary(T::wrapping_add))
    }
}

fn multiply(d: &mut Decoder<'_>, adds: bool, ty: Type) -> Decoded {
    let operands = if adds { 3 } else { 2 };
    match (d.required(&["lo", "hi", "wide"])?, ty) {
        ("lo", _) if adds => {
            by_width!(ty, T => d.ternary(|a: T, b: T, c: T| a.wrapping_mul(b).wrapping_add(c)))
        }
        ("lo", _) => by_width!(ty, T => d.binary(T::wrapping_mul)),
        ("hi", _) => d.general(ty, &[ty; 3][..operands], move |[a, b, c, _]| {
            ((ty.number(a).wrapping_mul(ty.number(b)) >> ty.bits) as u64).wrapping_add(c)
        }),
        (_, Type::U32) if adds => {
            d.ternary(|a: u32, b: u32, c: u64| (a as u64 * b as u64).wrapping_add(c))
        }
        (_, Type::U32) => d.binary(|a: u32, b: u32| a as u64 * b as u64),
        (_, Type::S32) if !adds => d.binary(|a: i32, b: i32| a as i64 * b as i64),
        _ if ty.bits < 64 => {
            let wide = ty.with_bits(2 * ty.bits);
            d.general(wide, &[ty, ty, wide][..operands], |[a, b, c, _]| {
                a.wrapping_mul(b).wrapping_add(c)
            })
        }
        _ => Err(unsupported_type()),
    }
}
