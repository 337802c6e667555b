//! `cvt`, between any two integer or float types.

use super::float::Mode;
use crate::ptx::code::Action;
use crate::ptx::decode::{Decoded, Decoder, Fit, unsupported_type};
use crate::ptx::registers::Reg;
use crate::ptx::types::Type;
use crate::rounding::{Format, Rounding};

/// `cvt.pack`, to bytes.
pub fn pack(d: &mut Decoder<'_>) -> Decoded {
    let to = d.ty_among(&["u8", "s8"])?;
    let (from, word) = (d.ty_among(&["s32"])?, d.ty_among(&["b32"])?);
    if !d.flag("sat") {
        return Err("expected `.sat`".into());
    }
    let byte = move |bits| to.saturate(from.number(bits)) & 0xff;
    d.general(word, &[from, from, word], move |[a, b, c, _]| {
        (c & 0xffff) << 16 | byte(a) << 8 | byte(b)
    })
}

pub fn decode(d: &mut Decoder<'_>) -> Decoded {
    let (to, from) = (d.ty()?, d.ty()?);
    let is_number = |ty: Type| ty.is_integer() || ty.format().is_some();
    if !is_number(to) || !is_number(from) || from.is_pair() || to.is_pair() && from != Type::F32 {
        return Err(unsupported_type());
    }
    let flush = (to == Type::F32 || from == Type::F32) && d.flag("ftz");
    let saturate = d.flag("sat");
    let mode = |format, rounding| Mode {
        format,
        rounding,
        flush: flush && format == Format::SINGLE,
        saturate,
    };
    let (dest, source) = (d.operand()?, d.operand()?);
    let dest = d.dest_of(dest, to, Fit::OrWider)?;
    let source = d.source_of(source, from, Fit::OrWider)?;
    let general = |f| Ok(Action::general(dest, vec![(source, from)], f));
    let mut rounding = |table: &[_]| d.lookup(table).ok_or("expected a rounding modifier");
    match (to.format(), from.format()) {
        (None, None) if saturate => general(Box::new(move |[a, ..]| to.saturate(from.number(a)))),
        (None, None) => Ok(resize(dest, to, source, from)),
        (Some(format), None) => {
            let mode = mode(format, rounding(&Rounding::TO_FLOAT)?);
            if to == Type::F32 && !dest.wide && mode.rounding == Rounding::Nearest && !saturate {
                match from {
                    Type::U32 => return Ok(Action::unary(dest, source, |a: u32| a as f32)),
                    Type::S32 => return Ok(Action::unary(dest, source, |a: i32| a as f32)),
                    _ => {}
                }
            }
            general(Box::new(move |[a, ..]| {
                let number = if saturate {
                    from.number(a).clamp(0, 1)
                } else {
                    from.number(a)
                };
                format.round_scaled(number < 0, number.unsigned_abs() as u64, 0, mode.rounding)
            }))
        }
        (None, Some(format)) => {
            let mode = mode(format, rounding(&Rounding::TO_INTEGER)?);
            let nan_is_zero = from != Type::F64 && to.bits != 64;
            let nan = if nan_is_zero {
                0
            } else {
                to.extend(1 << (to.bits - 1))
            };
            general(Box::new(move |[a, ..]| {
                match mode.rounding.to_integer(mode.read(a)) {
                    value if value.is_nan() => nan,
                    value if to.is_signed() => to.saturate((value as i64).into()),
                    value => to.saturate((value as u64).into()),
                }
            }))
        }
        (Some(to_format), Some(from_format)) => {
            let exact = to_format.holds(from_format);
            let whole = if to == from {
                rounding(&Rounding::TO_INTEGER).ok()
            } else {
                None
            };
            let rounding = if exact {
                Rounding::Nearest
            } else {
                rounding(&Rounding::TO_FLOAT)?
            };
            let (input, output) = (mode(from_format, rounding), mode(to_format, rounding));
            let one = move |bits| {
                let value = input.read(bits);
                output.write(whole.map_or(value, |rounding| rounding.to_integer(value)))
            };
            if to.is_pair() {
                let sources = vec![(source, from), (d.source(from)?, from)];
                let pack = move |[high, low, ..]: [u64; 4]| one(high) << 16 | one(low);
                Ok(Action::general(dest, sources, Box::new(pack)))
            } else {
                general(Box::new(move |[a, ..]| one(a)))
            }
        }
    }
}

/// Extends by the source's signedness, cuts to the destination type, and fills the rest of the
/// register by that type's signedness.
fn resize(dest: Reg, to: Type, source: Reg, from: Type) -> Action {
    match (to.bits, from.bits) {
        (32, 32 | 64) if !dest.wide => Action::copy(dest, source),
        (64, 32) if from.is_signed() => Action::unary(dest, source, |a: i32| a as i64),
        (64, 32) => Action::unary(dest, source, |a: u32| a as u64),
        (..=32, ..=32) if !dest.wide => {
            Action::unary(dest, source, move |a: u32| extend(to, extend(from, a)))
        }
        _ => Action::general(
            dest,
            vec![(source, from)],
            Box::new(move |[a, ..]| to.extend(a)),
        ),
    }
}

/// [`Type::extend`] within 32 bits, which vectorises.
#[cfg_attr(not(debug_assertions), inline(always))]
fn extend(ty: Type, value: u32) -> u32 {
    let sign = if ty.is_signed() {
        1 << (ty.bits - 1)
    } else {
        0
    };
    ((value & ty.mask() as u32) ^ sign).wrapping_sub(sign)
}
