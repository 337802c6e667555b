//! The parts of an instruction that are neither opcode nor operands.

use super::{Flags, Kind, Op};
use crate::mir::{Inst, Segment};
use crate::target::{Chip, Family};
use isowave_ir::{Order, Scope};
use std::num::NonZero;

/// How a memory instruction, a fence or a cache operation takes part in the memory model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// Anything but relaxed is for atomics and fences, and nothing may move across it.
    pub order: Order,
    pub scope: Scope,
    /// A plain access that passes the caches which blocks do not share.
    pub coherent: bool,
    /// Not worth keeping in a cache.
    pub streaming: bool,
    /// A buffer access's first address register is an index. Any other is an offset.
    pub indexed: bool,
    /// It stands for accesses of so many bytes, and is aligned only as they are.
    pub joins: Option<NonZero<u8>>,
}

impl Access {
    pub const PLAIN: Access = Access {
        order: Order::Relaxed,
        scope: Scope::Device,
        coherent: false,
        streaming: false,
        indexed: false,
        joins: None,
    };
}

/// Which lane each lane reads. A row is 16 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// Within each four, two bits for each lane.
    Quad(u8),
    /// Within the row, from so many lanes below.
    ShiftUp(u8),
    ShiftDown(u8),
    Rotate(u8),
    Mirror,
    HalfMirror,
    /// RDNA: the lane of the row whose number differs in these bits.
    Xor(u8),
    /// RDNA: this lane of the row.
    Share(u8),
    /// CDNA: the last lane of the row below.
    Broadcast15,
    /// CDNA: lane 31, in the upper two rows.
    Broadcast31,
    /// CDNA: the lane below, across rows.
    WaveUp,
    WaveDown,
}

/// The first source comes from another lane. If some lanes keep the result's old value, that is a
/// further, last source, which is not encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dpp {
    pub lanes: Lanes,
    /// A bit for each row that is written, and for each four lanes of a row.
    pub rows: u8,
    pub banks: u8,
    /// A lane with no active source reads zero. Otherwise it is not written.
    pub zero_fill: bool,
}

impl Dpp {
    /// Writes every active lane.
    pub fn new(lanes: Lanes) -> Dpp {
        Dpp {
            lanes,
            rows: 0xf,
            banks: 0xf,
            zero_fill: true,
        }
    }
}

impl Lanes {
    pub fn exists_on(self, chip: &Chip) -> bool {
        use Lanes::*;
        match self {
            Xor(_) | Share(_) => chip.family != Family::Gfx9,
            Broadcast15 | Broadcast31 | WaveUp | WaveDown => chip.family == Family::Gfx9,
            _ => true,
        }
    }

    /// Its code, and its name with the number that follows that.
    pub(super) fn control(self) -> (u32, &'static str, Option<u8>) {
        let counted = |first: u32, name, n: u8| (first + u32::from(n), name, Some(n));
        match self {
            Lanes::Quad(lanes) => (lanes.into(), "quad_perm", None),
            Lanes::ShiftDown(n) => counted(0x100, "row_shl", n),
            Lanes::ShiftUp(n) => counted(0x110, "row_shr", n),
            Lanes::Rotate(n) => counted(0x120, "row_ror", n),
            Lanes::WaveDown => (0x130, "wave_shl", Some(1)),
            Lanes::WaveUp => (0x138, "wave_shr", Some(1)),
            Lanes::Mirror => (0x140, "row_mirror", None),
            Lanes::HalfMirror => (0x141, "row_half_mirror", None),
            Lanes::Broadcast15 => (0x142, "row_bcast", Some(15)),
            Lanes::Broadcast31 => (0x143, "row_bcast", Some(31)),
            Lanes::Share(n) => counted(0x150, "row_share", n),
            Lanes::Xor(n) => counted(0x160, "row_xmask", n),
        }
    }
}

/// A part of a source, extended with zeros or with its sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Byte(u8),
    Word(u8),
    SignedByte(u8),
    SignedWord(u8),
    Whole,
}

impl Field {
    /// The bit of a code that extends the sign.
    pub(super) const SIGNED: u32 = 8;

    pub(super) fn code(self) -> u32 {
        match self {
            Field::SignedByte(n) => Field::SIGNED | Field::Byte(n).code(),
            Field::SignedWord(n) => Field::SIGNED | Field::Word(n).code(),
            Field::Byte(n) => n.into(),
            Field::Word(n) => 4 + u32::from(n),
            Field::Whole => 6,
        }
    }
}

/// For each half of a packed result, a bit for each source that gives its second dword. A constant
/// serves both halves, and so does `neg`. For `v_fma_mix_f32`, `high` says that a source is an `f16`, and
/// `low` that this is the upper one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packed {
    pub low: u8,
    pub high: u8,
}

impl Packed {
    pub const STRAIGHT: Packed = Packed { low: 0, high: 7 };

    /// The bits that `inst` is encoded with.
    pub fn of(inst: &Inst) -> Packed {
        if inst.op.has(Flags::MATRIX) {
            // On CDNA the same bits would choose accumulation registers.
            let high = if inst.op.row().defs == [Kind::V8] {
                7
            } else {
                0
            };
            return Packed { low: 0, high };
        }
        if inst.op.has(Flags::DOT) {
            return Packed::STRAIGHT;
        }
        let sources = inst.srcs.iter().enumerate();
        let constants: u8 = sources
            .map(|(n, src)| u8::from(src.constant().is_some()) << n)
            .sum();
        let unused = 7 << inst.srcs.len() & 7;
        Packed {
            low: inst.packed.low & !constants & !unused,
            high: inst.packed.high & !constants | unused,
        }
    }
}

/// The bits that negate the low and the high halves of each source of a packed instruction. For a
/// product of integers, they say instead that the factors are signed.
pub(super) fn packed_negation(inst: &Inst) -> [u8; 2] {
    match inst.op {
        Op::v_wmma_i32_16x16x16_iu8 | Op::v_wmma_i32_16x16x16_iu8_gfx12 | Op::v_dot4_i32_iu8 => {
            [3, 0]
        }
        op if op.has(Flags::MIXED) => [inst.neg, inst.abs],
        _ => [inst.neg; 2],
    }
}

/// The cache bits of a vector memory instruction, from the lowest: `sc0`, `sc1` and `nt` on gfx9;
/// `glc`, `slc` and `dlc` on gfx11; three of temporal hint and two of scope on gfx12.
pub(super) fn cache_bits(inst: &Inst, chip: &Chip) -> u32 {
    let (loads, stores) = (inst.op.has(Flags::LOADS), inst.op.has(Flags::STORES));
    let (updates, maintains) = (loads && stores, !loads && !stores);
    // 0 for the thread alone, then block, device and system.
    let reach = match inst.access {
        _ if inst.segment == Segment::Scratch => 0,
        Access { scope, .. } if inst.atomic || updates || maintains => scope as u32 + 1,
        Access { coherent, .. } => 2 * u32::from(coherent),
    };
    let (returns, streaming) = (
        u32::from(!inst.defs.is_empty()),
        u32::from(inst.access.streaming),
    );
    match chip.family {
        Family::Gfx9 if updates => returns | u32::from(reach == 3) << 1 | streaming << 2,
        Family::Gfx9 => reach | streaming << 2,
        Family::Gfx11 if updates => returns | streaming << 1,
        Family::Gfx11 if loads => u32::from(reach > 0) | (6 * streaming),
        Family::Gfx11 => 7 * streaming,
        // At system scope the same hint means something else.
        Family::Gfx12 if updates && reach == 3 => returns | reach << 3,
        Family::Gfx12 if updates => returns | streaming << 1 | reach << 3,
        Family::Gfx12 => streaming | reach << 3,
    }
}

/// Whether a buffer access has an index register, and an offset register.
pub(super) fn buffer_address(inst: &Inst) -> [bool; 2] {
    let registers = inst.srcs[0].reg().map_or(0, |reg| reg.size);
    [
        inst.access.indexed,
        registers > u8::from(inst.access.indexed),
    ]
}

/// The immediate of `s_waitcnt`: how many operations of each kind may stay in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitCounts {
    pub vm: u8,
    pub lgkm: u8,
}

impl WaitCounts {
    /// The greatest counts, which wait for nothing.
    pub fn none(chip: &Chip) -> WaitCounts {
        WaitCounts::decode(0xffff, chip)
    }

    pub fn decode(imm: i32, chip: &Chip) -> WaitCounts {
        let (vm, lgkm) = match chip.family {
            Family::Gfx9 => (imm >> 10 & 48 | imm & 15, imm >> 8 & 15),
            _ => (imm >> 10 & 63, imm >> 4 & 63),
        };
        WaitCounts {
            vm: vm as u8,
            lgkm: lgkm as u8,
        }
    }

    /// Exports, which have the remaining count, are never waited for.
    pub fn encode(self, chip: &Chip) -> i32 {
        let (vm, lgkm) = (i32::from(self.vm), i32::from(self.lgkm));
        match chip.family {
            Family::Gfx9 => (vm & 48) << 10 | lgkm << 8 | 0x70 | vm & 15,
            _ => vm << 10 | lgkm << 4 | 7,
        }
    }
}
