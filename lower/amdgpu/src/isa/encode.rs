//! Instructions over physical registers, as machine words.

use super::{Flags, Format, Kind};
use crate::mir::{File, Inst, Operand, Segment};
use crate::target::Chip;

const LITERAL: u32 = 255;
const DPP: u32 = 250;
const INLINE_FLOATS: [f32; 8] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0];
/// 1/(2 pi), the last inline constant.
const TURN: (u64, u64) = (0x3e22_f983, 0x3fc4_5f30_6dc9_c882);

/// Which encoding of a vector ALU instruction its operands call for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Short,
    Long,
    Dpp,
}

pub fn form(inst: &Inst) -> Form {
    let fits = match inst.op.row().format {
        Format::Vop1 => !inst.op.has(Flags::LONG_ONLY),
        Format::Vop2 => {
            let tied = inst.op.has(Flags::TIED);
            inst.srcs[1].is_vector()
                && inst.defs.get(1).is_none_or(|&carry| carry == Operand::Vcc)
                && inst
                    .srcs
                    .get(2)
                    .is_none_or(|&mask| tied || mask == Operand::Vcc)
        }
        Format::Vopc => {
            inst.srcs[1].is_vector() && matches!(inst.defs[0], Operand::Vcc | Operand::Exec)
        }
        _ => false,
    };
    match inst.lane_xor {
        Some(_) => Form::Dpp,
        None if fits && inst.neg | inst.abs == 0 => Form::Short,
        None => Form::Long,
    }
}

fn is_wide(kind: Kind) -> bool {
    matches!(kind, Kind::B64 | Kind::F64 | Kind::U64)
}

/// The operand code of a constant that needs no literal.
pub fn inline_code(bits: u64, kind: Kind) -> Option<u32> {
    let wide = is_wide(kind);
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
        Kind::B32 | Kind::F32 | Kind::U32 => true,
        Kind::F64 => bits as u32 == 0 || inline_code(bits, kind).is_some(),
        // Below 2^31 it does not matter how the hardware extends the literal.
        Kind::B64 | Kind::U64 => bits < 1 << 31 || inline_code(bits, kind).is_some(),
        Kind::Lane | Kind::Shift => bits < 64,
        _ => false,
    }
}

/// The dword that follows an instruction for a constant that is not inline.
pub(super) fn literal(bits: u64, kind: Kind) -> u32 {
    (if kind == Kind::F64 { bits >> 32 } else { bits }) as u32
}

/// The nine-bit code of anything but a constant. Narrower fields take its low bits.
fn code(operand: Operand) -> u32 {
    match operand {
        Operand::Reg(reg) if reg.file == File::Vector => 256 + reg.index,
        Operand::Reg(reg) => reg.index,
        Operand::Vcc => 106,
        Operand::Null => 124,
        Operand::M0 => 125,
        Operand::Exec => 126,
        Operand::SharedBase => 235,
        Operand::PrivateBase => 237,
        Operand::Const(_) => unreachable!("a constant where a register is needed"),
    }
}

/// Appends the words of `inst`. A branch takes its distance from the immediate.
pub fn encode(inst: &Inst, chip: &Chip, out: &mut Vec<u32>) {
    let row = inst.op.row();
    let op = u32::from(row.codes[chip.family as usize]);
    let mut trailing = None;
    let mut src = [0; 3];
    for ((field, &operand), &kind) in src.iter_mut().zip(&inst.srcs).zip(row.srcs) {
        *field = match operand {
            Operand::Const(bits) => inline_code(bits, kind).unwrap_or_else(|| {
                trailing = Some(literal(bits, kind));
                LITERAL
            }),
            other => code(other),
        };
    }
    let dst = inst.defs.first().map_or(0, |&def| code(def) & 255);
    let imm = inst.imm as u32;
    match row.format {
        Format::Pseudo => unreachable!("{} has no encoding", row.name),
        Format::Sop1 => out.push(0xbe80_0000 | dst << 16 | op << 8 | src[0]),
        Format::Sop2 => out.push(0x8000_0000 | op << 23 | dst << 16 | src[1] << 8 | src[0]),
        Format::Sopc => out.push(0xbf00_0000 | op << 16 | src[1] << 8 | src[0]),
        Format::Sopk => out.push(0xb000_0000 | op << 23 | code(Operand::Null) << 16 | imm & 0xffff),
        Format::Sopp => out.push(0xbf80_0000 | op << 16 | imm & 0xffff),
        Format::Smem => out.extend([
            0xf400_0000 | op << 18 | dst << 6 | src[0] >> 1,
            src[1] << 25 | imm & 0x1f_ffff,
        ]),
        Format::Mimg => {
            let (data, [address, image, sampler], unnormalised) = match inst.defs[..] {
                [] => (src[0] & 255, [src[1], src[2], 0], 1),
                _ => (dst, src, 0),
            };
            out.push(0xf000_0000 | op << 18 | unnormalised << 7 | imm);
            out.push((sampler / 4) << 26 | (image / 4) << 16 | data << 8 | address & 255);
        }
        Format::Vopd => dual(inst, chip, out),
        Format::Mubuf => out.extend([0xe000_0000 | op << 18, 0]),
        Format::Ds => {
            let [address, data0, data1] = src.map(|field| field & 255);
            out.push(0xd800_0000 | op << 18 | imm & 0xffff);
            out.push(dst << 24 | data1 << 16 | data0 << 8 | address);
        }
        Format::Flat => {
            let has_address = inst.srcs[0] != Operand::Null;
            let address = if has_address { src[0] & 255 } else { 0 };
            let scratch_address = u32::from(has_address && inst.segment == Segment::Scratch);
            let (segment, glc) = (inst.segment as u32, u32::from(glc(inst)));
            out.push(0xdc00_0000 | op << 18 | segment << 16 | glc << 14 | imm & 0x1fff);
            out.push(
                dst << 24 | scratch_address << 23 | src[1] << 16 | (src[2] & 255) << 8 | address,
            );
        }
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 => {
            vector_alu(inst, op, dst, src, out);
        }
    }
    out.extend(trailing);
}

/// Each half keeps the low 17 bits of its short encoding, and they share a literal.
fn dual(inst: &Inst, chip: &Chip, out: &mut Vec<u32>) {
    let [(x, x_op, x_words), (y, y_op, y_words)] =
        inst.split().expect("it has halves").map(|half| {
            let mut words = Vec::new();
            encode(&half, chip, &mut words);
            words[0] &= if half.srcs.len() == 1 {
                0x1ff
            } else {
                0x1_ffff
            };
            (
                code(half.defs[0]) & 255,
                half.op.dual_code().expect("it can be a half"),
                words,
            )
        });
    out.push(0xc800_0000 | x_op << 22 | y_op << 17 | x_words[0]);
    out.push(x << 24 | (y >> 1) << 17 | y_words[0]);
    out.extend(x_words.get(1).or(y_words.get(1)));
}

/// On an atomic the bit asks for the old value; on a load, for coherence.
pub(super) fn glc(inst: &Inst) -> bool {
    if inst.op.has(Flags::STORES) {
        !inst.defs.is_empty()
    } else {
        inst.atomic
    }
}

fn vector_alu(inst: &Inst, mut op: u32, dst: u32, mut src: [u32; 3], out: &mut Vec<u32>) {
    let format = inst.op.row().format;
    let (neg, abs) = (u32::from(inst.neg), u32::from(inst.abs));
    if format == Format::Vopc && inst.defs[0] == Operand::Exec {
        op += 128;
    }
    if form(inst) == Form::Long {
        op += match format {
            Format::Vop1 => 384,
            Format::Vop2 => 256,
            _ => 0,
        };
        if inst.op.has(Flags::TIED) {
            src[2] = 0;
        }
        let middle = inst.defs.get(1).map_or(abs, |&carry| code(carry));
        out.push(0xd400_0000 | op << 16 | middle << 8 | dst);
        out.push(neg << 29 | src[2] << 18 | src[1] << 9 | src[0]);
        return;
    }
    let first = if inst.lane_xor.is_some() { DPP } else { src[0] };
    let second = (src[1] & 255) << 9;
    out.push(match format {
        Format::Vop1 => 0x7e00_0000 | dst << 17 | op << 9 | first,
        Format::Vop2 => op << 25 | dst << 17 | second | first,
        _ => 0x7c00_0000 | op << 17 | second | first,
    });
    if let Some(mask) = inst.lane_xor {
        let modifiers = neg & 1 | (abs & 1) << 1 | (neg & 2) << 1 | (abs & 2) << 2;
        let control = 0x160 + u32::from(mask);
        // All rows and banks are written, and a lane with an inactive source reads zero.
        out.push(0xff08_0000 | modifiers << 20 | control << 8 | src[0] & 255);
    }
}
