//! The 64-byte kernel descriptor: the state in which the hardware starts a wave.
//!
//! A setting that the emulator does not model is refused, never ignored.

use super::elf::int;
use crate::Result;
use crate::amdgpu::family::{Family, Generation::*};
use crate::amdgpu::registers::{FIRST_AGPR, RegisterSet, TTMP, VCC};
use crate::amdgpu::{bit, bits, invalid};
use isowave_lean::*;

pub const BYTES: u64 = 64;
/// On CDNA the count includes VCC, the scratch base and the XNACK mask.
const RESERVED_SGPRS: usize = 6;
const MAX_SCRATCH_BYTES: u32 = 256 << 10;

/// What a wave finds in its scalar registers.
#[derive(Clone, Copy)]
pub enum Preload {
    PacketAddress,
    ArgumentsAddress,
    DispatchId,
    ScratchBytes,
    BlockIndex(usize),
    /// The second axis in the low half, and the third in the high one.
    PackedBlockIndex,
    WaveIndex,
}

impl Preload {
    pub fn words(self) -> u8 {
        match self {
            Self::PacketAddress | Self::ArgumentsAddress | Self::DispatchId => 2,
            _ => 1,
        }
    }
}

#[derive(Clone)]
pub struct Descriptor {
    pub shared_bytes: u32,
    /// For each lane.
    pub scratch_bytes: u32,
    pub entry: u64,
    pub vgprs: usize,
    agprs: usize,
    sgprs: usize,
    /// Each with its first register.
    pub preloads: Vec<(u8, Preload)>,
    /// How many axes of the thread's index are packed into v0.
    pub thread_axes: usize,
}

impl Descriptor {
    pub fn parse(bytes: &[u8], address: u64, family: &Family) -> Result<Self> {
        let word = |at| int(bytes, at, 4).map(|value| value as u32);
        let (rsrc3, rsrc1, rsrc2, properties) = (word(44)?, word(48)?, word(52)?, word(56)?);
        let entry = address.wrapping_add(int(bytes, 16, 8)?);
        let scratch_bytes = if bit(rsrc2, 0) { word(4)? } else { 0 };
        let (is_cdna, has_modes) = (family.generation == Gfx9, family.generation < Gfx12);
        let granules = |field: u32, size: usize| (field as usize + 1) * size;
        let vectors = granules(bits(rsrc1, 5, 0), 8);
        let (vgprs, sgprs) = match is_cdna {
            true => (
                granules(bits(rsrc3, 5, 0), 4),
                granules(bits(rsrc1, 9, 6), 8) - RESERVED_SGPRS,
            ),
            false => (vectors, VCC.into()),
        };

        let mut preloads = Vec::new();
        let mut next = 0;
        for &(index, preload) in &[
            (1, Preload::PacketAddress),
            (3, Preload::ArgumentsAddress),
            (4, Preload::DispatchId),
            (6, Preload::ScratchBytes),
        ] {
            if bit(properties, index) {
                preloads.push((next, preload));
                next += preload.words();
            }
        }
        let user_sgprs = bits(rsrc2, 5, 1) as u8;
        let axes = (0..3).such_that(|&axis| bit(rsrc2, 7 + axis as u32));
        if family.generation == Gfx12 {
            preloads.push((TTMP + 8, Preload::WaveIndex));
            preloads.push_all(axes.map(|axis| match axis {
                0 => (TTMP + 9, Preload::BlockIndex(0)),
                1 => (TTMP + 7, Preload::BlockIndex(1)),
                _ => (TTMP + 7, Preload::PackedBlockIndex),
            }));
        } else {
            preloads.push_all((user_sgprs..).beside(axes.map(Preload::BlockIndex)));
        }

        let refusals = [
            (!address.is_multiple_of(BYTES), "a misaligned descriptor"),
            (!entry.is_multiple_of(256), "a misaligned entry point"),
            (!is_cdna && !bit(properties, 10), "64 lanes"),
            (is_cdna && bit(properties, 10), "32 lanes"),
            (is_cdna && bit(rsrc3, 16), "a block split between units"),
            (vgprs > vectors, "an offset past its vector registers"),
            (vgprs > 256, "more than 256 vector registers"),
            (next > user_sgprs, "more user registers than it counts"),
            (bits(rsrc1, 15, 12) != 0, "directed rounding"),
            (bits(rsrc1, 19, 16) != 0xf, "flushing of denormals"),
            (has_modes && !bit(rsrc1, 21), "a clamp that passes NaN"),
            (has_modes && !bit(rsrc1, 23), "arithmetic outside IEEE mode"),
            (bit(rsrc1, 26), "saturating f16 overflow"),
            (bit(rsrc2, 10), "the work-group information register"),
            (bits(rsrc2, 12, 11) == 3, "four thread axes"),
            (bits(rsrc2, 30, 24) != 0, "arithmetic exceptions"),
            (properties & 0b10_0001 != 0, "scratch set-up registers"),
            (bit(properties, 2), "the queue's address"),
            (bit(properties, 11), "a dynamic stack"),
            // CDNA code loads them itself, for firmware that does not.
            (
                !is_cdna && bits(properties, 31, 16) != 0,
                "preloaded arguments",
            ),
            (scratch_bytes > MAX_SCRATCH_BYTES, "too much scratch"),
        ];
        if let Some((_, what)) = refusals.iter().find(|(asked, _)| *asked) {
            let reason = format!("its descriptor asks for {what}, which is not supported");
            return Err(invalid(reason));
        }
        Ok(Self {
            shared_bytes: word(0)?,
            scratch_bytes,
            entry,
            vgprs,
            agprs: (vectors - vgprs).min(FIRST_AGPR.into()),
            sgprs: sgprs.min(VCC.into()),
            preloads,
            thread_axes: bits(rsrc2, 12, 11) as usize + 1,
        })
    }

    /// How many rows hold the vector registers, as they are numbered once decoded.
    pub fn vector_rows(&self) -> usize {
        match self.agprs {
            0 => self.vgprs,
            agprs => usize::from(FIRST_AGPR) + agprs,
        }
    }

    pub fn missing_registers(&self) -> RegisterSet {
        let file = usize::from(FIRST_AGPR);
        let mut missing = RegisterSet::vectors(self.vgprs, file - self.vgprs);
        missing |= RegisterSet::vectors(file + self.agprs, file - self.agprs);
        missing |= RegisterSet::scalars(self.sgprs, usize::from(VCC) - self.sgprs);
        missing
    }
}
