//! What operands an instruction may have, which encoding they call for, and their codes.

use super::{Flags, Format, Kind, Op};
use crate::mir::{File, Inst, Operand};
use crate::target::{Chip, Family};
use isowave_ir::lean::*;

const INLINE_FLOATS: [f32; 8] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0];
/// 1/(2 pi), the last inline constant.
pub const TURN: (u64, u64) = (0x3e22_f983, 0x3fc4_5f30_6dc9_c882);

/// Which encoding of a vector ALU instruction its operands call for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Short,
    Long,
    Dpp,
    /// With fields of its sources.
    Sdwa,
}

/// The 32-bit format of a vector ALU instruction, if it has one on this chip, and its number there.
pub fn short_format(op: Op, chip: &Chip) -> Option<(Format, u32)> {
    let row = op.row();
    if !op.is_valu() || matches!(row.format, Format::Vop3p | Format::Vopd) {
        return None;
    }
    let first_vop1 = if chip.family == Family::Gfx9 {
        320
    } else {
        384
    };
    match u32::from(row.code(chip.family)?) {
        code @ ..256 => Some((Format::Vopc, code)),
        code @ 256..320 => Some((Format::Vop2, code - 256)),
        code if (first_vop1..first_vop1 + 128).contains(&code) => {
            Some((Format::Vop1, code - first_vop1))
        }
        _ => None,
    }
}

fn fits_short(inst: &Inst, chip: &Chip) -> bool {
    let Some((format, _)) = short_format(inst.op, chip) else {
        return false;
    };
    let has_mask = inst.op.row().srcs.get(2) == Some(&Kind::Mask);
    !inst.clamp
        && match format {
            Format::Vop1 => !inst.op.has(Flags::LONG_ONLY),
            Format::Vop2 => {
                inst.srcs[1 + usize::from(inst.op == Op::v_fmamk_f32)].is_vector()
                    && inst.defs.get(1).is_none_or(|&carry| carry == Operand::Vcc)
                    && (!has_mask || inst.srcs[2] == Operand::Vcc)
            }
            _ => inst.srcs[1].is_vector() && matches!(inst.defs[0], Operand::Vcc | Operand::Exec),
        }
}

pub fn form(inst: &Inst, chip: &Chip) -> Form {
    match inst.dpp() {
        Some(_) => Form::Dpp,
        None if inst.fields().is_some() => Form::Sdwa,
        None if inst.neg | inst.abs == 0 && fits_short(inst, chip) => Form::Short,
        None => Form::Long,
    }
}

/// Whether the chip has `inst`, with its constants, scalar sources, modifiers and lane exchange.
/// The registers may be virtual.
pub fn is_legal(inst: &Inst, chip: &Chip) -> bool {
    let (op, row) = (inst.op, inst.op.row());
    if !chip.has(op) || !(op.is_valu() || op.is_salu()) || op == Op::v_dual {
        return chip.has(op);
    }
    let (mut literal_seen, mut scalars) = (None, Few::None);
    scalars.push_all(op.has(Flags::READS_VCC).then_some(Operand::Vcc));
    for (&src, &kind) in inst.srcs.iter().beside(row.srcs) {
        let fits = match src.constant() {
            // LLVM takes any other for an `f16`, and clang keeps it in a register.
            Some(bits) if op.has(Flags::MIXED) => bits == 0,
            Some(bits) if inline_code(bits, kind).is_some() => is_encodable(bits, kind),
            Some(bits) => {
                let word = literal(bits, kind);
                is_encodable(bits, kind) && literal_seen.replace(word).is_none_or(|old| old == word)
            }
            _ if src.is_vector() => kind.file() != Some(File::Scalar),
            _ => {
                if !scalars.contains(&src) {
                    scalars.push(src);
                }
                kind.file() != Some(File::Vector) && kind != Kind::Literal
            }
        };
        if !fits {
            return false;
        }
    }
    if op.is_salu() {
        return true;
    }
    let overlaps = |(n, src): (usize, &Operand)| match (inst.defs[0], *src) {
        (Operand::Reg(def), Operand::Reg(src)) => def.overlaps(src) && (n < 2 || def != src),
        _ => false,
    };
    if op.has(Flags::MATRIX) && inst.srcs.iter().enumerate().any(overlaps) {
        return false;
    }
    let bus = if op.has(Flags::NARROW_BUS) {
        1
    } else {
        chip.constant_bus
    };
    let is_dword = |operand: &Operand| operand.reg().is_none_or(|reg| reg.size == 1);
    scalars.len() + usize::from(literal_seen.is_some()) <= bus
        && match (form(inst, chip), inst.dpp()) {
            (_, Some(dpp)) => {
                dpp.lanes.exists_on(chip)
                    && inst.fields().is_none()
                    && !op.has(Flags::SHORT_ONLY)
                    && fits_short(inst, chip)
                    && inst.srcs[0].is_vector()
                    && inst.srcs.iter().followed_by(&inst.defs).all(is_dword)
            }
            (Form::Sdwa, _) => {
                let is_plain = |kind: &Kind| matches!(kind, Kind::B32 | Kind::F32);
                chip.family == Family::Gfx9
                    && matches!(row.format, Format::Vop1 | Format::Vop2)
                    && row.defs == [Kind::V1]
                    && inst.srcs.iter().all(|src| src.constant().is_none())
                    && row.srcs.iter().all(is_plain)
                    && !(inst.clamp || op.has(Flags::LONG_ONLY))
            }
            (Form::Long, _) => {
                !op.has(Flags::SHORT_ONLY) && (chip.vop3_literals || literal_seen.is_none())
            }
            _ => true,
        }
}

/// The operand code of a constant that needs no literal.
pub fn inline_code(bits: u64, kind: Kind) -> Option<u32> {
    let wide = match kind {
        Kind::Literal => return None,
        Kind::Pair if bits >> 32 != bits & 0xffff_ffff => return None,
        Kind::Pair => return inline_code(bits >> 32, Kind::F32),
        _ => matches!(kind, Kind::B64 | Kind::F64 | Kind::U64),
    };
    match if wide {
        bits as i64
    } else {
        i64::from(bits as i32)
    } {
        n @ 0..=64 => return Some(128 + n as u32),
        n @ -16..0 => return Some(192 + -n as u32),
        _ => {}
    }
    if bits == if wide { TURN.1 } else { TURN.0 } {
        return Some(248);
    }
    let pattern = |x: f32| {
        if wide {
            f64::from(x).to_bits()
        } else {
            x.to_bits().into()
        }
    };
    INLINE_FLOATS
        .iter()
        .position(|&x| pattern(x) == bits)
        .map(|n| 240 + n as u32)
}

/// Whether an operand of this kind can be this constant.
pub fn is_encodable(bits: u64, kind: Kind) -> bool {
    match kind {
        Kind::B32 | Kind::F32 | Kind::U32 | Kind::Literal => true,
        Kind::F64 => bits as u32 == 0 || inline_code(bits, kind).is_some(),
        // Below 2^31 it does not matter how the hardware extends the literal.
        Kind::B64 | Kind::U64 => bits < 1 << 31 || inline_code(bits, kind).is_some(),
        Kind::Pair => inline_code(bits, kind).is_some(),
        Kind::Lane | Kind::Shift => bits < 64,
        Kind::Sum4 | Kind::Sum8 => bits == 0,
        _ => false,
    }
}

/// The dword that follows an instruction for a constant that is not inline.
pub(super) fn literal(bits: u64, kind: Kind) -> u32 {
    (if kind == Kind::F64 { bits >> 32 } else { bits }) as u32
}

/// The nine-bit code of anything but a constant. Narrower fields take its low bits.
pub(super) fn code(operand: Operand, chip: &Chip) -> u32 {
    match operand {
        Operand::Reg(reg) if reg.file == File::Vector => 256 + reg.index,
        Operand::Reg(reg) => reg.index,
        Operand::Vcc => 106,
        Operand::Ttmp(n) => 108 + u32::from(n),
        Operand::Null if chip.has_null => 124,
        // What an address field takes for "none".
        Operand::Null => 127,
        Operand::M0 => 124 + u32::from(chip.has_null),
        Operand::Exec => 126,
        Operand::SharedBase => 235,
        Operand::PrivateBase => 237,
        _ => unreachable!("a constant where a register is needed"),
    }
}
