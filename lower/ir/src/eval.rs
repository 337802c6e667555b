//! What the pure operations compute.

use crate::lean::*;
use crate::{Op, Type};

/// The result of `op` on constants, as zero-extended bits. `from` is the type of the first operand
/// and `to` that of the result. `None` where the answer is not a function of the operands alone,
/// depends on the hardware, or is unspecified.
pub fn eval(op: Op, from: Type, to: Type, args: &[u64]) -> Option<u64> {
    let bits = match from {
        _ if op == Op::Select => Some(args[if args[0] != 0 { 1 } else { 2 }]),
        _ if op == Op::Bitcast => Some(args[0]),
        Type::F32 => single(op, to, args),
        Type::F64 => double(op, to, args),
        Type::Bool | Type::I32 | Type::I64 => integer(op, from, to, args),
        Type::Ptr(_) => None,
    };
    Some(bits? & to.mask())
}

fn integer(op: Op, ty: Type, to: Type, args: &[u64]) -> Option<u64> {
    let (a, b) = (*args.first()?, args.get(1).copied().unwrap_or(0));
    let (sa, sb, width) = (ty.signed(a), ty.signed(b), ty.bits());
    let amount = b as u32 % width;
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub | Op::Extent => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHiU => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::MulHiS => ((i128::from(sa) * i128::from(sb)) >> width) as u64,
        Op::DivU => a.checked_div(b)?,
        Op::RemU => a.checked_rem(b)?,
        Op::DivS if b != 0 => sa.wrapping_div(sb) as u64,
        Op::RemS if b != 0 => sa.wrapping_rem(sb) as u64,
        Op::MinU => a.min(b),
        Op::MaxU => a.max(b),
        Op::MinS => sa.min(sb) as u64,
        Op::MaxS => sa.max(sb) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << amount,
        Op::ShrU => a >> amount,
        Op::ShrS => (sa >> amount) as u64,
        Op::RotR => (a as u32).rotate_right(amount).into(),
        Op::Clz => (a.leading_zeros() - (64 - width)).into(),
        Op::Ctz => a.trailing_zeros().min(width).into(),
        Op::Popcnt => a.count_ones().into(),
        Op::BitRev => (a as u32).reverse_bits().into(),
        Op::ByteSwap => (a as u32).swap_bytes().into(),
        Op::Permute => {
            let (both, codes) = (a | b << 32, (*args.get(2)? as u32).to_le_bytes());
            let byte = |code: u8| both.checked_shr(8 * u32::from(code)).unwrap_or(0) as u8;
            u32::from_le_bytes(codes.map_each(byte)).into()
        }
        Op::DotU | Op::DotS | Op::DotMixed => {
            (0..32).step_by(8).gather(*args.get(2)?, |sum, at| {
                let byte = |word: u64, is_signed| {
                    if is_signed {
                        (word >> at) as i8 as u64
                    } else {
                        word >> at & 0xff
                    }
                };
                let (x, y) = (byte(a, op == Op::DotS), byte(b, op != Op::DotU));
                sum.wrapping_add(x.wrapping_mul(y))
            })
        }
        Op::SExt8 => a as i8 as u64,
        Op::SExt16 => a as i16 as u64,
        Op::ZExt | Op::Trunc => a,
        Op::SExt => sa as u64,
        Op::High => a >> 32,
        Op::Pair => a | b << 32,
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::LtU => (a < b).into(),
        Op::LeU => (a <= b).into(),
        Op::LtS => (sa < sb).into(),
        Op::LeS => (sa <= sb).into(),
        Op::SToF if to == Type::F32 => (sa as f32).to_bits().into(),
        Op::SToF => (sa as f64).to_bits(),
        Op::UToF if to == Type::F32 => (a as f32).to_bits().into(),
        Op::UToF => (a as f64).to_bits(),
        Op::HalfToF => half_to_single(a as u16).to_bits().into(),
        _ => return None,
    })
}

macro_rules! float {
    ($name:ident, $float:ty, |$a:ident| { $($op:ident => $result:expr,)* }) => {
        fn $name(op: Op, to: Type, args: &[u64]) -> Option<u64> {
            let arg = |i: usize| <$float>::from_bits(args.get(i).copied().unwrap_or(0) as _);
            let ($a, b) = (arg(0), arg(1));
            let result = match op {
                Op::FAdd | Op::LooseAdd => $a + b,
                Op::FSub => $a - b,
                Op::FMul | Op::LooseMul => $a * b,
                Op::FDiv => $a / b,
                Op::Fma => $a.mul_add(b, arg(2)),
                Op::Sqrt => $a.sqrt(),
                Op::FNeg => -$a,
                Op::FAbs => $a.abs(),
                Op::FMin | Op::FMax if $a.is_nan() => b,
                Op::FMin | Op::FMax if b.is_nan() => $a,
                Op::FMin => std::cmp::min_by($a, b, <$float>::total_cmp),
                Op::FMax => std::cmp::max_by($a, b, <$float>::total_cmp),
                Op::Floor => $a.floor(),
                Op::Ceil => $a.ceil(),
                Op::FTrunc => $a.trunc(),
                Op::RoundEven => $a.round_ties_even(),
                Op::FEq => return Some(($a == b).into()),
                Op::FNe => return Some(($a != b).into()),
                Op::FLt => return Some(($a < b).into()),
                Op::FLe => return Some(($a <= b).into()),
                Op::FToS if to == Type::I32 => return Some($a as i32 as u64),
                Op::FToS => return Some($a as i64 as u64),
                Op::FToU if to == Type::I32 => return Some(($a as u32).into()),
                Op::FToU => return Some($a as u64),
                $(Op::$op => return Some($result),)*
                _ => return None,
            };
            // Hosts differ in the NaNs that they make, and builds must not.
            let exact = !result.is_nan() || matches!(op, Op::FNeg | Op::FAbs);
            Some(if exact { result } else { <$float>::NAN }.to_bits().into())
        }
    };
}

float!(single, f32, |a| {
    FExt => f64::from(a).to_bits(),
    FToHalf => single_to_half(a).into(),
});
float!(double, f64, |a| {
    FNarrow => (a as f32).to_bits().into(),
});

/// 2^112, the ratio between the two formats' exponent biases.
const REBIAS: f32 = f32::from_bits((127 + 112) << 23);

fn half_to_single(half: u16) -> f32 {
    let shifted = u32::from(half & 0x7fff) << 13;
    let magnitude = match half & 0x7fff {
        0x7c00 => f32::INFINITY.to_bits(),
        0x7c01.. => f32::NAN.to_bits() | shifted,
        _ => (f32::from_bits(shifted) * REBIAS).to_bits(),
    };
    f32::from_bits(u32::from(half & 0x8000) << 16 | magnitude)
}

fn single_to_half(single: f32) -> u16 {
    let (size, bits) = (single.abs(), single.abs().to_bits());
    let magnitude = if size.is_nan() {
        0x7e00
    } else if size >= 65520.0 {
        0x7c00
    } else if size < 1.0 / 16384.0 {
        (size * 16_777_216.0).round_ties_even() as u32
    } else {
        (bits - (112 << 23) + 0xfff + (bits >> 13 & 1)) >> 13
    };
    (single.to_bits() >> 16 & 0x8000 | magnitude) as u16
}
