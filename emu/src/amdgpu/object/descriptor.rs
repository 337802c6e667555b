//! The 64-byte kernel descriptor: the state in which the hardware starts a wave.
//!
//! A setting that the emulator does not model is refused, never ignored.

use super::elf::int;
use crate::Result;
use crate::amdgpu::{bit, bits, invalid};

pub const BYTES: u64 = 64;
const MAX_SCRATCH_BYTES: u32 = 256 << 10;

/// What a wave finds in its first scalar registers.
#[derive(Clone, Copy)]
pub enum Preload {
    PacketAddress,
    ArgumentsAddress,
    DispatchId,
    ScratchBytes,
    BlockIndex(usize),
}

#[derive(Clone)]
pub struct Descriptor {
    pub shared_bytes: u32,
    /// For each lane.
    pub scratch_bytes: u32,
    pub entry: u64,
    pub vgprs: usize,
    /// Each with its first register.
    pub preloads: Vec<(usize, Preload)>,
    /// How many axes of the thread's index are packed into v0.
    pub thread_axes: usize,
}

impl Descriptor {
    pub fn parse(bytes: &[u8], address: u64) -> Result<Self> {
        let word = |at| int(bytes, at, 4).map(|value| value as u32);
        let (rsrc1, rsrc2, properties) = (word(48)?, word(52)?, word(56)?);
        let entry = address.wrapping_add(int(bytes, 16, 8)?);
        let scratch_bytes = if bit(rsrc2, 0) { word(4)? } else { 0 };
        let vgprs = (bits(rsrc1, 5, 0) as usize + 1) * 8;

        let mut preloads = Vec::new();
        let mut next = 0;
        for (index, preload, size) in [
            (1, Preload::PacketAddress, 2),
            (3, Preload::ArgumentsAddress, 2),
            (4, Preload::DispatchId, 2),
            (6, Preload::ScratchBytes, 1),
        ] {
            if bit(properties, index) {
                preloads.push((next, preload));
                next += size;
            }
        }
        let user_sgprs = bits(rsrc2, 5, 1) as usize;
        let axes = (0..3).filter(|&axis| bit(rsrc2, 7 + axis as u32));
        preloads.extend((user_sgprs..).zip(axes.map(Preload::BlockIndex)));

        let refusals = [
            (!address.is_multiple_of(BYTES), "a misaligned descriptor"),
            (!entry.is_multiple_of(256), "a misaligned entry point"),
            (!bit(properties, 10), "64 lanes"),
            (vgprs > 256, "more than 256 vector registers"),
            (next > user_sgprs, "more user registers than it counts"),
            (bits(rsrc1, 15, 12) != 0, "directed rounding"),
            (bits(rsrc1, 19, 16) != 0xf, "flushing of denormals"),
            (!bit(rsrc1, 21), "a clamp that passes NaN"),
            (!bit(rsrc1, 23), "arithmetic outside IEEE mode"),
            (bit(rsrc1, 26), "saturating f16 overflow"),
            (bit(rsrc2, 10), "the work-group information register"),
            (bits(rsrc2, 12, 11) == 3, "four thread axes"),
            (bits(rsrc2, 30, 24) != 0, "arithmetic exceptions"),
            (properties & 0b10_0001 != 0, "scratch set-up registers"),
            (bit(properties, 2), "the queue's address"),
            (bit(properties, 11), "a dynamic stack"),
            (bits(properties, 31, 16) != 0, "preloaded arguments"),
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
            preloads,
            thread_axes: bits(rsrc2, 12, 11) as usize + 1,
        })
    }
}
