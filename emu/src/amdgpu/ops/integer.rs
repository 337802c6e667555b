//! Vector integer and bit operations.

use super::{Flag, Value, VectorOp, binary, rare, ternary, unary};
use crate::amdgpu::bits;
use crate::dot::dot;
use isowave_lean::*;

pub fn lookup(name: &str) -> Option<VectorOp> {
    let ordered = || match name.rsplit_once('_')? {
        (stem, "i16") => ordering::<i16>(stem),
        (stem, "u16") => ordering::<u16>(stem),
        (stem, "i32") => ordering::<i32>(stem),
        (stem, "u32") => ordering::<u32>(stem),
        _ => None,
    };
    arithmetic(name)
        .or_else(|| bitwise(name))
        .or_else(|| sixteen_bit(name))
        .or_else(ordered)
}

/// The operation under the clamp modifier.
pub fn saturating(name: &str) -> Option<VectorOp> {
    Some(match name {
        "add_nc_u32" => rare::binary(u32::saturating_add),
        "sub_nc_u32" => rare::binary(u32::saturating_sub),
        "subrev_nc_u32" => rare::binary(|a: u32, b: u32| b.saturating_sub(a)),
        "add_nc_i32" => rare::binary(i32::saturating_add),
        "sub_nc_i32" => rare::binary(i32::saturating_sub),
        "add_nc_u16" => rare::binary(u16::saturating_add),
        "sub_nc_u16" => rare::binary(u16::saturating_sub),
        "subrev_nc_u16" => rare::binary(|a: u16, b: u16| b.saturating_sub(a)),
        "add_co_u32" => rare::binary(|a: u32, b| (a.saturating_add(b), a.checked_add(b).is_none())),
        "sub_co_u32" => rare::binary(|a: u32, b| (a.saturating_sub(b), a < b)),
        "mad_u32_u24" => rare::ternary(|a: u32, b: u32, c| {
            (a & 0xff_ffff)
                .saturating_mul(b & 0xff_ffff)
                .saturating_add(c)
        }),
        "add_nc_i16" => rare::binary(i16::saturating_add),
        "sub_nc_i16" => rare::binary(i16::saturating_sub),
        _ => return None,
    })
}

/// A quicker form of a shift whose count is known, since the host shifts all its lanes alike.
pub fn shift_by(name: &str, count: u32) -> Option<VectorOp> {
    Some(match name {
        "lshlrev_b32" => binary(move |_: u32, a: u32| a.wrapping_shl(count)),
        "lshrrev_b32" => binary(move |_: u32, a: u32| a.wrapping_shr(count)),
        "ashrrev_i32" => binary(move |_: u32, a: i32| a.wrapping_shr(count)),
        "lshlrev_b64" => binary(move |_: u32, a: u64| a.wrapping_shl(count)),
        "lshl_add_u32" => ternary(move |a: u32, _: u32, c| a.wrapping_shl(count).wrapping_add(c)),
        "lshl_add_u64" if count == 0 => ternary(|a: u64, _: u32, c: u64| {
            let (low, carry) = add(a as u32, c as u32, Flag(false));
            let (high, _) = add((a >> 32) as u32, (c >> 32) as u32, Flag(carry));
            u64::from_words(low, high)
        }),
        "lshl_add_u64" if count <= 4 => {
            ternary(move |a: u64, _: u32, c| (a << count).wrapping_add(c))
        }
        _ => return None,
    })
}

fn arithmetic(name: &str) -> Option<VectorOp> {
    let signed_24 = |a: i32| i64::from(a << 8 >> 8);
    let unsigned_24 = |a: u32| u64::from(a & 0xff_ffff);
    Some(match name {
        "add_nc_u32" | "add_nc_i32" => binary(u32::wrapping_add),
        "sub_nc_u32" | "sub_nc_i32" => binary(u32::wrapping_sub),
        "subrev_nc_u32" => binary(|a: u32, b: u32| b.wrapping_sub(a)),
        "add_co_u32" => binary(|a, b| add(a, b, Flag(false))),
        "sub_co_u32" => binary(|a, b| subtract(a, b, Flag(false))),
        "subrev_co_u32" => rare::binary(|a, b| subtract(b, a, Flag(false))),
        "add_co_ci_u32" => ternary(add),
        "sub_co_ci_u32" => ternary(subtract),
        "subrev_co_ci_u32" => rare::ternary(|a, b, borrow| subtract(b, a, borrow)),
        "add3_u32" => ternary(|a: u32, b, c| a.wrapping_add(b).wrapping_add(c)),
        "xad_u32" => ternary(|a: u32, b: u32, c| (a ^ b).wrapping_add(c)),
        "lshl_add_u32" => ternary(|a: u32, b, c| a.wrapping_shl(b).wrapping_add(c)),
        "lshl_add_u64" => ternary(|a: u64, count: u32, c| match count % 8 {
            // The hardware takes a longer shift as none.
            count @ ..=4 => (a << count).wrapping_add(c),
            _ => a.wrapping_add(c),
        }),
        "add_lshl_u32" => ternary(|a: u32, b, c| a.wrapping_add(b).wrapping_shl(c)),
        "sad_u32" => rare::ternary(|a: u32, b, c| a.abs_diff(b).wrapping_add(c)),
        "dot4_u32_u8" => rare::ternary(|a, b, c| dot([a, b], [false; 2], c)),
        "dot4_i32_i8" | "dot4c_i32_i8" => rare::ternary(|a, b, c| dot([a, b], [true; 2], c)),
        "mul_lo_u32" => binary(u32::wrapping_mul),
        "mul_hi_u32" => binary(|a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        "mul_hi_i32" => rare::binary(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        "mul_i32_i24" => binary(move |a, b| (signed_24(a) * signed_24(b)) as i32),
        "mul_u32_u24" => binary(move |a, b| (unsigned_24(a) * unsigned_24(b)) as u32),
        "mul_hi_i32_i24" => binary(move |a, b| ((signed_24(a) * signed_24(b)) >> 32) as i32),
        "mul_hi_u32_u24" => binary(move |a, b| ((unsigned_24(a) * unsigned_24(b)) >> 32) as u32),
        "mad_i32_i24" => {
            ternary(move |a, b, c: i32| c.wrapping_add((signed_24(a) * signed_24(b)) as i32))
        }
        "mad_u32_u24" => {
            ternary(move |a, b, c: u32| c.wrapping_add((unsigned_24(a) * unsigned_24(b)) as u32))
        }
        "mad_u64_u32" => {
            ternary(|a: u32, b: u32, c: u64| c.overflowing_add(u64::from(a) * u64::from(b)))
        }
        "mad_i64_i32" => rare::ternary(|a: i32, b: i32, c: i64| {
            let sum = i128::from(i64::from(a) * i64::from(b)) + i128::from(c);
            (sum as i64, sum < 0)
        }),
        _ => return None,
    })
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn add(a: u32, b: u32, Flag(carry): Flag) -> (u32, bool) {
    let sum = a.wrapping_add(b).wrapping_add(carry.into());
    (sum, (a & b | (a | b) & !sum) >> 31 != 0)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn subtract(a: u32, b: u32, Flag(borrow): Flag) -> (u32, bool) {
    let difference = a.wrapping_sub(b).wrapping_sub(borrow.into());
    (difference, (!a & b | (!a | b) & difference) >> 31 != 0)
}

fn bitwise(name: &str) -> Option<VectorOp> {
    let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let low_bits = |count: u32| (1u32 << (count % 32)) - 1;
    let or_none = |count: u32| if count == 32 { u32::MAX } else { count };
    Some(match name {
        "mov_b32" => unary(|a: u32| a),
        "mov_b64" => unary(|a: u64| a),
        "not_b32" => unary(|a: u32| !a),
        "and_b32" => binary(|a: u32, b: u32| a & b),
        "or_b32" => binary(|a: u32, b: u32| a | b),
        "xor_b32" => binary(|a: u32, b: u32| a ^ b),
        "xnor_b32" => rare::binary(|a: u32, b: u32| !(a ^ b)),
        "or3_b32" => ternary(|a: u32, b: u32, c: u32| a | b | c),
        "xor3_b32" => ternary(|a: u32, b: u32, c: u32| a ^ b ^ c),
        "and_or_b32" => ternary(|a: u32, b: u32, c: u32| a & b | c),
        "lshl_or_b32" => ternary(|a: u32, b, c: u32| a.wrapping_shl(b) | c),
        "bfi_b32" => ternary(|mask: u32, a: u32, b: u32| mask & a | !mask & b),
        "lshlrev_b32" => binary(|count, a: u32| a.wrapping_shl(count)),
        "lshrrev_b32" => binary(|count, a: u32| a.wrapping_shr(count)),
        "ashrrev_i32" => binary(|count, a: i32| a.wrapping_shr(count)),
        "lshlrev_b64" => binary(|count, a: u64| a.wrapping_shl(count)),
        "lshrrev_b64" => binary(|count, a: u64| a.wrapping_shr(count)),
        "ashrrev_i64" => rare::binary(|count, a: i64| a.wrapping_shr(count)),
        "alignbit_b32" => ternary(move |a, b, c: u32| (join(a, b) >> (c % 32)) as u32),
        "alignbyte_b32" => ternary(move |a, b, c: u32| (join(a, b) >> (c % 4 * 8)) as u32),
        "perm_b32" => ternary(move |a, b, selectors| permute_bytes(join(a, b), selectors)),
        "bfm_b32" => binary(move |width, at| low_bits(width).wrapping_shl(at)),
        "bfe_u32" => ternary(move |a: u32, at, width| a.wrapping_shr(at) & low_bits(width)),
        "bfe_i32" => rare::ternary(|a: i32, at, width: u32| match width % 32 {
            0 => 0,
            width => a.wrapping_shr(at) << (32 - width) >> (32 - width),
        }),
        "bfrev_b32" => rare::unary(u32::reverse_bits),
        "bcnt_u32_b32" => rare::binary(|a: u32, b| a.count_ones().wrapping_add(b)),
        "clz_i32_u32" => unary(move |a: u32| or_none(a.leading_zeros())),
        "ctz_i32_b32" => unary(move |a: u32| or_none(a.trailing_zeros())),
        "cls_i32" => unary(move |a: i32| or_none((a ^ a >> 31).leading_zeros())),
        // The decoder supplies the third source.
        "mbcnt_lo_u32_b32" | "mbcnt_hi_u32_b32" => {
            rare::ternary(|mask: u32, base: u32, below: u32| {
                base.wrapping_add((mask & below).count_ones())
            })
        }
        _ => return None,
    })
}

fn permute_bytes(bytes: u64, selectors: u32) -> u32 {
    let select = |selector: u8| match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        8..12 => ((bytes >> (16 * (selector - 8))) as i16 >> 15) as u8,
        12 => 0,
        _ => 0xff,
    };
    u32::from_le_bytes(selectors.to_le_bytes().map_each(select))
}

fn sixteen_bit(name: &str) -> Option<VectorOp> {
    Some(match name {
        "mov_b16" => rare::unary(|a: u16| a),
        "not_b16" => rare::unary(|a: u16| !a),
        "and_b16" => rare::binary(|a: u16, b: u16| a & b),
        "or_b16" => rare::binary(|a: u16, b: u16| a | b),
        "xor_b16" => rare::binary(|a: u16, b: u16| a ^ b),
        "add_nc_u16" | "add_nc_i16" => rare::binary(u16::wrapping_add),
        "sub_nc_u16" | "sub_nc_i16" => rare::binary(u16::wrapping_sub),
        "subrev_nc_u16" => rare::binary(|a: u16, b: u16| b.wrapping_sub(a)),
        "mul_lo_u16" => rare::binary(u16::wrapping_mul),
        "mad_u16" | "mad_i16" => rare::ternary(|a: u16, b, c| a.wrapping_mul(b).wrapping_add(c)),
        "mad_u32_u16" => {
            rare::ternary(|a: u16, b: u16, c: u32| c.wrapping_add(u32::from(a) * u32::from(b)))
        }
        "mad_i32_i16" => {
            rare::ternary(|a: i16, b: i16, c: i32| c.wrapping_add(i32::from(a) * i32::from(b)))
        }
        "lshlrev_b16" => rare::binary(|count: u16, a: u16| a.wrapping_shl(count.into())),
        "lshrrev_b16" => rare::binary(|count: u16, a: u16| a.wrapping_shr(count.into())),
        "ashrrev_i16" => rare::binary(|count: u16, a: i16| a.wrapping_shr(count.into())),
        "cvt_i32_i16" => rare::unary(|a: i16| i32::from(a)),
        "cvt_u32_u16" => rare::unary(|a: u16| u32::from(a)),
        "cvt_pk_u16_u32" => rare::binary(|a: u32, b: u32| b.min(0xffff) << 16 | a.min(0xffff)),
        "cvt_pk_i16_i32" => rare::binary(|a: i32, b: i32| {
            let narrow = |value: i32| bits(value.clamp(-0x8000, 0x7fff) as u32, 15, 0);
            narrow(b) << 16 | narrow(a)
        }),
        _ => return None,
    })
}

fn ordering<T: Value + Ord>(stem: &str) -> Option<VectorOp> {
    Some(match stem {
        "min" => binary(T::min),
        "max" => binary(T::max),
        "min3" => rare::ternary(|a: T, b, c| a.min(b).min(c)),
        "max3" => rare::ternary(|a: T, b, c| a.max(b).max(c)),
        "minmax" => rare::ternary(|a: T, b, c| a.min(b).max(c)),
        "maxmin" => rare::ternary(|a: T, b, c| a.max(b).min(c)),
        "med3" => rare::ternary(|a: T, b, c| a.min(b).max(a.max(b).min(c))),
        _ => return None,
    })
}
