//! Scalar operations. Operands arrive zero-extended, and the result is cut to its register.

use super::Type::{self, B32, I64, U64};

/// Computes from two operands, and may read or set SCC.
pub type ScalarFn = fn(u64, u64, &mut bool) -> u64;

pub struct ScalarOp {
    pub run: ScalarFn,
    pub sources: [Type; 2],
    pub wide: bool,
}

/// The operation with this mnemonic, less its `s_`.
pub fn scalar(name: &str) -> Option<ScalarOp> {
    let shaped = |sources, wide| move |run| ScalarOp { run, sources, wide };
    let signed_64 = name.ends_with("i64");
    let first = if signed_64 { I64 } else { U64 };
    (narrow(name)
        .or_else(|| comparison(name))
        .map(shaped([B32; 2], false)))
    .or_else(|| wide(name).map(shaped([U64; 2], true)))
    .or_else(|| wide_by_count(name).map(shaped([first, B32], true)))
    .or_else(|| of_wide(name).map(shaped([first, B32], false)))
    .or_else(|| match name {
        "cmp_eq_u64" => comparison("cmp_eq_u32").map(shaped([U64; 2], false)),
        "cmp_lg_u64" => comparison("cmp_lg_u32").map(shaped([U64; 2], false)),
        "bfm_b64" => Some(shaped([B32; 2], true)(|a, b, _| {
            ((1 << (a % 64)) - 1) << (b % 64)
        })),
        _ => None,
    })
}

/// Sets SCC if the 32-bit result is not zero.
fn test(value: u64, scc: &mut bool) -> u64 {
    test_wide(value & 0xffff_ffff, scc)
}

fn test_wide(value: u64, scc: &mut bool) -> u64 {
    *scc = value != 0;
    value
}

/// Sets SCC if the exact result does not fit 32 bits.
fn carry(value: u64, scc: &mut bool) -> u64 {
    *scc = value >> 32 != 0;
    value
}

fn overflow(value: i64, scc: &mut bool) -> u64 {
    *scc = i32::try_from(value).is_err();
    value as u64
}

fn pick(first: bool, a: u64, b: u64, scc: &mut bool) -> u64 {
    *scc = first;
    if first { a } else { b }
}

fn set(condition: bool, scc: &mut bool) -> u64 {
    pick(condition, 0, 0, scc)
}

fn signed(value: u64) -> i64 {
    (value as i32).into()
}

/// A count of bits, or -1 if the search found none.
fn found(count: u32, width: u32) -> u64 {
    if count >= width {
        u64::MAX
    } else {
        count.into()
    }
}

/// The low bits of `value`, as many as bits 22 to 16 of `control` say.
fn field(value: u64, control: u64, signed: bool) -> u64 {
    match 64 - (control >> 16 & 0x7f).min(64) {
        64 => 0,
        rest if signed => ((value << rest) as i64 >> rest) as u64,
        rest => value << rest >> rest,
    }
}

fn narrow(name: &str) -> Option<ScalarFn> {
    Some(match name {
        "mov_b32" => |a, _, _| a,
        "cselect_b32" => |a, b, scc| if *scc { a } else { b },
        "add_u32" => |a, b, scc| carry(a + b, scc),
        "sub_u32" => |a, b, scc| carry(a.wrapping_sub(b), scc),
        "addc_u32" => |a, b, scc| carry(a + b + u64::from(*scc), scc),
        "subb_u32" => |a, b, scc| carry(a.wrapping_sub(b + u64::from(*scc)), scc),
        "add_i32" => |a, b, scc| overflow(signed(a) + signed(b), scc),
        "sub_i32" => |a, b, scc| overflow(signed(a) - signed(b), scc),
        "lshl1_add_u32" => |a, b, scc| carry((a << 1) + b, scc),
        "lshl2_add_u32" => |a, b, scc| carry((a << 2) + b, scc),
        "lshl3_add_u32" => |a, b, scc| carry((a << 3) + b, scc),
        "lshl4_add_u32" => |a, b, scc| carry((a << 4) + b, scc),
        "abs_i32" => |a, _, scc| test(signed(a).unsigned_abs(), scc),
        "absdiff_i32" => |a, b, scc| test(signed(a.wrapping_sub(b)).unsigned_abs(), scc),
        "mul_i32" => |a, b, _| a * b,
        "mul_hi_u32" => |a, b, _| (a * b) >> 32,
        "mul_hi_i32" => |a, b, _| ((signed(a) * signed(b)) >> 32) as u64,
        "min_i32" => |a, b, scc| pick(signed(a) < signed(b), a, b, scc),
        "min_u32" => |a, b, scc| pick(a < b, a, b, scc),
        "max_i32" => |a, b, scc| pick(signed(a) >= signed(b), a, b, scc),
        "max_u32" => |a, b, scc| pick(a >= b, a, b, scc),
        "lshl_b32" => |a, b, scc| test(a << (b % 32), scc),
        "lshr_b32" => |a, b, scc| test(a >> (b % 32), scc),
        "ashr_i32" => |a, b, scc| test((signed(a) >> (b % 32)) as u64, scc),
        "not_b32" => |a, _, scc| test(!a, scc),
        "and_b32" => |a, b, scc| test(a & b, scc),
        "or_b32" => |a, b, scc| test(a | b, scc),
        "xor_b32" => |a, b, scc| test(a ^ b, scc),
        "nand_b32" => |a, b, scc| test(!(a & b), scc),
        "nor_b32" => |a, b, scc| test(!(a | b), scc),
        "xnor_b32" => |a, b, scc| test(!(a ^ b), scc),
        "and_not0_b32" => |a, b, scc| test(!a & b, scc),
        "or_not0_b32" => |a, b, scc| test(!a | b, scc),
        "and_not1_b32" => |a, b, scc| test(a & !b, scc),
        "or_not1_b32" => |a, b, scc| test(a | !b, scc),
        "bfe_u32" => |a, b, scc| test(field(a >> (b % 32), b, false), scc),
        "bfe_i32" => |a, b, scc| test(field((signed(a) >> (b % 32)) as u64, b, true), scc),
        "bfm_b32" => |a, b, _| ((1 << (a % 32)) - 1) << (b % 32),
        "brev_b32" => |a, _, _| a.reverse_bits() >> 32,
        "bitset0_b32" => |old, at, _| old & !(1 << (at % 32)),
        "bitset1_b32" => |old, at, _| old | 1 << (at % 32),
        "bcnt0_i32_b32" => |a, _, scc| test((32 - a.count_ones()).into(), scc),
        "bcnt1_i32_b32" => |a, _, scc| test(a.count_ones().into(), scc),
        "ctz_i32_b32" => |a, _, _| found(a.trailing_zeros(), 32),
        "clz_i32_u32" => |a, _, _| found(a.leading_zeros() - 32, 32),
        "cls_i32" => |a, _, _| found((signed(a) ^ signed(a) >> 31).leading_zeros() - 32, 32),
        "ff0_i32_b32" => |a, _, _| found(a.trailing_ones(), 32),
        "set_gpr_idx_on" => |index, mode, _| mode << 12 | index & 0xff,
        "sext_i32_i8" => |a, _, _| a as i8 as u64,
        "sext_i32_i16" => |a, _, _| a as i16 as u64,
        "pack_ll_b32_b16" => |a, b, _| b << 16 | a & 0xffff,
        "pack_lh_b32_b16" => |a, b, _| b & !0xffff | a & 0xffff,
        "pack_hl_b32_b16" => |a, b, _| b << 16 | a >> 16,
        "pack_hh_b32_b16" => |a, b, _| b & !0xffff | a >> 16,
        _ => return None,
    })
}

fn comparison(name: &str) -> Option<ScalarFn> {
    Some(match name {
        "cmp_eq_i32" | "cmp_eq_u32" => |a, b, scc| set(a == b, scc),
        "cmp_lg_i32" | "cmp_lg_u32" => |a, b, scc| set(a != b, scc),
        "cmp_gt_i32" => |a, b, scc| set(signed(a) > signed(b), scc),
        "cmp_ge_i32" => |a, b, scc| set(signed(a) >= signed(b), scc),
        "cmp_lt_i32" => |a, b, scc| set(signed(a) < signed(b), scc),
        "cmp_le_i32" => |a, b, scc| set(signed(a) <= signed(b), scc),
        "cmp_gt_u32" => |a, b, scc| set(a > b, scc),
        "cmp_ge_u32" => |a, b, scc| set(a >= b, scc),
        "cmp_lt_u32" => |a, b, scc| set(a < b, scc),
        "cmp_le_u32" => |a, b, scc| set(a <= b, scc),
        "bitcmp0_b32" => |a, b, scc| set(a >> (b % 32) & 1 == 0, scc),
        "bitcmp1_b32" => |a, b, scc| set(a >> (b % 32) & 1 == 1, scc),
        _ => return None,
    })
}

fn wide(name: &str) -> Option<ScalarFn> {
    Some(match name {
        "mov_b64" => |a, _, _| a,
        "cselect_b64" => |a, b, scc| if *scc { a } else { b },
        "brev_b64" => |a, _, _| a.reverse_bits(),
        "not_b64" => |a, _, scc| test_wide(!a, scc),
        "and_b64" => |a, b, scc| test_wide(a & b, scc),
        "or_b64" => |a, b, scc| test_wide(a | b, scc),
        "xor_b64" => |a, b, scc| test_wide(a ^ b, scc),
        "nand_b64" => |a, b, scc| test_wide(!(a & b), scc),
        "nor_b64" => |a, b, scc| test_wide(!(a | b), scc),
        "xnor_b64" => |a, b, scc| test_wide(!(a ^ b), scc),
        "and_not0_b64" => |a, b, scc| test_wide(!a & b, scc),
        "or_not0_b64" => |a, b, scc| test_wide(!a | b, scc),
        "add_nc_u64" => |a, b, _| a.wrapping_add(b),
        "sub_nc_u64" => |a, b, _| a.wrapping_sub(b),
        "mul_u64" => |a, b, _| a.wrapping_mul(b),
        "and_not1_b64" => |a, b, scc| test_wide(a & !b, scc),
        "or_not1_b64" => |a, b, scc| test_wide(a | !b, scc),
        _ => return None,
    })
}

/// A 64-bit result from a 64-bit and a 32-bit operand.
fn wide_by_count(name: &str) -> Option<ScalarFn> {
    Some(match name {
        "lshl_b64" => |a, b, scc| test_wide(a << (b % 64), scc),
        "lshr_b64" => |a, b, scc| test_wide(a >> (b % 64), scc),
        "ashr_i64" => |a, b, scc| test_wide((a as i64 >> (b % 64)) as u64, scc),
        "bfe_u64" => |a, b, scc| test_wide(field(a >> (b % 64), b, false), scc),
        "bfe_i64" => |a, b, scc| test_wide(field((a as i64 >> (b % 64)) as u64, b, true), scc),
        "bitset0_b64" => |old, at, _| old & !(1 << (at % 64)),
        "bitset1_b64" => |old, at, _| old | 1 << (at % 64),
        _ => return None,
    })
}

/// A 32-bit result, or none, from a 64-bit operand.
fn of_wide(name: &str) -> Option<ScalarFn> {
    Some(match name {
        "bcnt0_i32_b64" => |a, _, scc| test(a.count_zeros().into(), scc),
        "bcnt1_i32_b64" => |a, _, scc| test(a.count_ones().into(), scc),
        "ctz_i32_b64" => |a, _, _| found(a.trailing_zeros(), 64),
        "ff0_i32_b64" => |a, _, _| found(a.trailing_ones(), 64),
        "clz_i32_u64" => |a, _, _| found(a.leading_zeros(), 64),
        "cls_i32_i64" => |a, _, _| found((a as i64 ^ a as i64 >> 63).leading_zeros(), 64),
        "bitcmp0_b64" => |a, b, scc| set(a >> (b % 64) & 1 == 0, scc),
        "bitcmp1_b64" => |a, b, scc| set(a >> (b % 64) & 1 == 1, scc),
        _ => return None,
    })
}
