//! Instructions over physical registers, as machine words.

use super::fields::{buffer_address, cache_bits, packed_negation};
use super::operands::{code, literal, short_format};
use super::{Field, Flags, Form, Format, Op, Packed, form, inline_code};
use crate::mir::{Inst, Operand, Segment};
use crate::target::{Chip, Family};
use isowave_ir::lean::*;

const LITERAL: u32 = 255;
const DPP: u32 = 250;
const SDWA: u32 = 249;
/// The operand codes of 0, and of -1, which names the block's barrier.
const ZERO: u32 = 128;
const BLOCK_BARRIER: u32 = 193;

/// An instruction with its opcode and operands as numbers.
struct Fields<'a> {
    inst: &'a Inst,
    chip: &'a Chip,
    op: u32,
    dst: u32,
    src: [u32; 4],
    imm: u32,
}

/// A constant that is not inline goes to `trailing`.
fn source_codes(op: Op, srcs: &[Operand], chip: &Chip, trailing: &mut Option<u32>) -> [u32; 4] {
    let mut codes = [0; 4];
    for ((field, &operand), &kind) in codes.iter_mut().beside(srcs).beside(op.row().srcs) {
        *field = match operand.constant() {
            Some(bits) => inline_code(bits, kind).unwrap_or_else(|| {
                *trailing = Some(literal(bits, kind));
                LITERAL
            }),
            None => code(operand, chip),
        };
    }
    codes
}

/// Appends the words of `inst`. A branch takes its distance from the immediate.
pub fn encode(inst: &Inst, chip: &Chip, out: &mut Vec<u32>) {
    let row = inst.op.row();
    let Some(op) = row.code(chip.family) else {
        unreachable!("{} has no {}", chip.name, row.name)
    };
    let mut trailing = None;
    let src = source_codes(inst.op, &inst.srcs, chip, &mut trailing);
    let dst = inst.defs.first().map_or(0, |&def| code(def, chip) & 255);
    let (op, imm) = (u32::from(op), inst.imm as u32);
    let fields = Fields {
        inst,
        chip,
        op,
        dst,
        src,
        imm,
    };
    match row.format {
        Format::Pseudo => unreachable!("{} has no encoding", row.name),
        _ if inst.op == Op::s_barrier_signal => out.push(0xbe80_0000 | op << 8 | BLOCK_BARRIER),
        _ if inst.op == Op::s_barrier_wait => out.push(0xbf80_ffff | op << 16),
        Format::Sop1 => out.push(0xbe80_0000 | dst << 16 | op << 8 | src[0]),
        Format::Sop2 => out.push(0x8000_0000 | op << 23 | dst << 16 | src[1] << 8 | src[0]),
        Format::Sopc => out.push(0xbf00_0000 | op << 16 | src[1] << 8 | src[0]),
        Format::Sopk => {
            let dst = code(*inst.defs.first().unwrap_or(&Operand::Null), chip);
            out.push(0xb000_0000 | op << 23 | dst << 16 | imm & 0xffff);
        }
        Format::Sopp => out.push(0xbf80_0000 | op << 16 | imm & 0xffff),
        Format::Smem => out.extend_from_slice(&fields.scalar_load()),
        Format::Ds => out.extend_from_slice(&fields.shared()),
        Format::Flat => fields.flat(out),
        Format::Mubuf => fields.buffer(out),
        Format::Mimg => fields.image(out),
        Format::Vopd => dual(inst, chip, out),
        Format::Vop3p => out.extend_from_slice(&fields.packed()),
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 => fields.vector_alu(out),
    }
    out.push_some(trailing);
}

/// Each half has its sources where its short encoding does, and they share a literal.
fn dual(inst: &Inst, chip: &Chip, out: &mut Vec<u32>) {
    let [x_op, y_op] = inst.halves().expect("it has halves");
    let (x_srcs, y_srcs) = inst.srcs.split_at(x_op.row().srcs.len());
    let mut trailing = None;
    let [(x_op, x_word), (y_op, y_word)] =
        [(x_op, x_srcs), (y_op, y_srcs)].map_each(|(op, srcs)| {
            let [first, second, ..] = source_codes(op, srcs, chip, &mut trailing);
            let op = op.dual_code().expect("it can be a half");
            (op, (second & 255) << 9 | first)
        });
    let [x, y] = [0, 1].map_each(|half| code(inst.defs[half], chip) & 255);
    out.push(0xc800_0000 | x_op << 22 | y_op << 17 | x_word);
    out.push(x << 24 | (y >> 1) << 17 | y_word);
    out.push_some(trailing);
}

/// Moves each of the three low bits to its place.
fn spread(bits: u32, places: [u32; 3]) -> u32 {
    (bits & 1) << places[0] | (bits >> 1 & 1) << places[1] | (bits >> 2 & 1) << places[2]
}

impl Fields<'_> {
    /// The cache bits in the second word of a gfx12 access.
    fn hint_and_scope(&self) -> u32 {
        let bits = cache_bits(self.inst, self.chip);
        (bits & 7) << 20 | (bits >> 3) << 18
    }

    /// The vector address, which may be absent.
    fn address(&self) -> Option<u32> {
        self.inst.srcs.first()?.reg().map(|reg| reg.index)
    }

    fn scalar_load(&self) -> [u32; 2] {
        let Fields {
            op, dst, src, imm, ..
        } = *self;
        let registers = dst << 6 | src[0] >> 1;
        match self.chip.family {
            Family::Gfx9 if self.inst.srcs[1] == Operand::Null => {
                [0xc002_0000 | op << 18 | registers, imm & 0x1f_ffff]
            }
            Family::Gfx9 => [
                0xc002_4000 | op << 18 | registers,
                src[1] << 25 | imm & 0x1f_ffff,
            ],
            Family::Gfx11 => [
                0xf400_0000 | op << 18 | registers,
                src[1] << 25 | imm & 0x1f_ffff,
            ],
            Family::Gfx12 => [
                0xf400_0000 | op << 13 | registers,
                src[1] << 25 | imm & 0xff_ffff,
            ],
        }
    }

    fn shared(&self) -> [u32; 2] {
        let [address, mut data0, mut data1, _] = self.src.map_each(|field| field & 255);
        if self.inst.op.swaps_data(self.chip.family) {
            (data0, data1) = (data1, data0);
        } else if self.inst.op.has(Flags::TIED) {
            data0 = 0;
        }
        let place = if self.chip.family == Family::Gfx9 {
            17
        } else {
            18
        };
        [
            0xd800_0000 | self.op << place | self.imm & 0xffff,
            self.dst << 24 | data1 << 16 | data0 << 8 | address,
        ]
    }

    fn flat(&self, out: &mut Vec<u32>) {
        let Fields {
            inst,
            chip,
            op,
            dst,
            imm,
            ..
        } = *self;
        let (segment, cache) = (inst.segment as u32, cache_bits(inst, chip));
        let scratch_address =
            u32::from(self.address().is_some() && inst.segment == Segment::Scratch);
        let (address, data) = (self.address().unwrap_or(0), self.src[2] & 255);
        let base = code(*inst.srcs.get(1).unwrap_or(&Operand::Null), chip);
        match chip.family {
            Family::Gfx9 => {
                let base = if inst.segment == Segment::Flat {
                    0
                } else {
                    base
                };
                let flags = spread(cache, [16, 25, 17]) | segment << 14 | scratch_address << 13;
                out.push(0xdc00_0000 | op << 18 | flags | imm & 0x1fff);
                out.push(dst << 24 | base << 16 | data << 8 | address);
            }
            Family::Gfx11 => {
                let flags = segment << 16 | spread(cache, [14, 15, 13]);
                out.push(0xdc00_0000 | op << 18 | flags | imm & 0x1fff);
                out.push(dst << 24 | scratch_address << 23 | base << 16 | data << 8 | address);
            }
            Family::Gfx12 => out.extend_from_slice(&[
                0xec00_0000 | segment << 24 | op << 14 | base,
                data << 23 | self.hint_and_scope() | scratch_address << 17 | dst,
                imm << 8 | address,
            ]),
        }
    }

    fn buffer(&self, out: &mut Vec<u32>) {
        let Fields {
            inst,
            chip,
            op,
            src,
            imm,
            ..
        } = *self;
        let cache = cache_bits(inst, chip);
        let [indexed, offset] = match inst.srcs[..] {
            [] => [0; 2],
            _ => buffer_address(inst).map_each(u32::from),
        };
        let scalar = match inst.srcs.get(2) {
            Some(Operand::Null) if chip.family != Family::Gfx12 => ZERO,
            _ => src[2],
        };
        let address = self.address().unwrap_or(0);
        let data = if inst.op.has(Flags::STORES) {
            src[3] & 255
        } else {
            self.dst
        };
        let registers = scalar << 24 | (src[1] / 4) << 16 | data << 8 | address;
        match chip.family {
            Family::Gfx9 => {
                let flags = spread(cache, [14, 15, 17]) | indexed << 13 | offset << 12;
                out.extend_from_slice(&[0xe000_0000 | op << 18 | flags | imm, registers]);
            }
            Family::Gfx11 => out.extend_from_slice(&[
                0xe000_0000 | op << 18 | spread(cache, [14, 12, 13]) | imm,
                registers | indexed << 23 | offset << 22,
            ]),
            Family::Gfx12 => out.extend_from_slice(&[
                0xc400_0000 | op << 14 | scalar,
                indexed << 31 | offset << 30 | 1 << 23 | self.hint_and_scope() | src[1] << 9 | data,
                imm << 8 | address,
            ]),
        }
    }

    fn image(&self, out: &mut Vec<u32>) {
        let Fields {
            inst, op, src, imm, ..
        } = *self;
        let is_store = inst.defs.is_empty();
        let (data, image, sampler) = match is_store {
            true => (src[0] & 255, src[2], 0),
            false => (self.dst, src[1], src[2]),
        };
        let address = inst.srcs[usize::from(is_store)].reg().expect("an address");
        if self.chip.family == Family::Gfx12 {
            let format = if is_store { 0xd000_0000 } else { 0xe400_0000 };
            out.push(format | (imm >> 8) << 22 | op << 14 | imm >> 2 & 7);
            out.push(sampler << 23 | image << 9 | data);
            out.push(
                address
                    .indices()
                    .rfold(0, |word, index| word << 8 | index as u32),
            );
        } else {
            out.push(0xf000_0000 | op << 18 | u32::from(is_store) << 7 | imm);
            out.push((sampler / 4) << 26 | (image / 4) << 16 | data << 8 | address.index);
        }
    }

    fn packed(&self) -> [u32; 2] {
        let Fields {
            inst, op, dst, src, ..
        } = *self;
        let Packed { low, high } = Packed::of(inst);
        let ([low, high], [neg, neg_high]) = (
            [low, high].map_each(u32::from),
            packed_negation(inst).map_each(u32::from),
        );
        let prefix = if self.chip.family == Family::Gfx9 {
            0xd380_0000
        } else {
            0xcc00_0000
        };
        [
            prefix | op << 16 | (high >> 2) << 14 | low << 11 | neg_high << 8 | dst,
            neg << 29 | (high & 3) << 27 | src[2] << 18 | src[1] << 9 | src[0],
        ]
    }

    fn vector_alu(&self, out: &mut Vec<u32>) {
        let Fields {
            inst,
            chip,
            dst,
            mut src,
            ..
        } = *self;
        let (neg, abs) = (u32::from(inst.neg), u32::from(inst.abs));
        let cmpx = if inst.compares_into_exec() { 128 } else { 0 };
        let short = short_format(inst.op, chip).filter(|_| form(inst, chip) != Form::Long);
        let Some((format, op)) = short else {
            if inst.op.has(Flags::TIED) {
                src[2] = 0;
            }
            let prefix = if chip.family == Family::Gfx9 {
                0xd000_0000
            } else {
                0xd400_0000
            };
            let middle = inst.defs.get(1).map_or(abs, |&carry| code(carry, chip));
            let clamp = u32::from(inst.clamp);
            out.push(prefix | (self.op + cmpx) << 16 | clamp << 15 | middle << 8 | dst);
            out.push(neg << 29 | src[2] << 18 | src[1] << 9 | src[0]);
            return;
        };
        let first = match (inst.dpp(), inst.fields()) {
            (Some(_), _) => DPP,
            (_, Some(_)) => SDWA,
            _ => src[0],
        };
        let second = (src[1 + usize::from(inst.op == Op::v_fmamk_f32)] & 255) << 9;
        out.push(match format {
            Format::Vop1 => 0x7e00_0000 | dst << 17 | op << 9 | first,
            Format::Vop2 => op << 25 | dst << 17 | second | first,
            _ => 0x7c00_0000 | (op + cmpx) << 17 | second | first,
        });
        if let Some(fields) = inst.fields() {
            let source = |n: usize| {
                let (is_scalar, modifiers) = (
                    u32::from(src[n] < 256),
                    (neg >> n & 1) << 4 | (abs >> n & 1) << 5,
                );
                (is_scalar << 7 | modifiers | fields[n].code()) << (16 + 8 * n)
            };
            let sources: u32 = (0..inst.srcs.len()).sum_of(source);
            out.push(sources | Field::Whole.code() << 8 | src[0] & 255);
        }
        if let Some(dpp) = inst.dpp() {
            let modifiers = neg & 1 | (abs & 1) << 1 | (neg & 2) << 1 | (abs & 2) << 2;
            let written = u32::from(dpp.rows) << 28 | u32::from(dpp.banks) << 24;
            let control = u32::from(dpp.zero_fill) << 19 | dpp.lanes.control().0 << 8;
            out.push(written | modifiers << 20 | control | src[0] & 255);
        }
    }
}
