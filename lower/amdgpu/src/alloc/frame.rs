//! A function's spill slots, and the registers that are set aside to reach them.
//!
//! Scalar slots are lanes of vector registers that hold nothing else in any function, since writing
//! a lane ignores the mask. Vector slots are scratch memory. A caller's slots follow its callees'.

use super::Place;
use crate::convention::FIXED_REGISTERS;
use crate::mir::{File, Reg};
use crate::target::Chip;

/// Homes from this index on are spill slots.
pub(super) const FIRST_SLOT: u32 = 1 << 16;
/// Registers set aside for the spilled operands of one instruction, in each file, and vector ones in
/// a function that multiplies matrices. They lie above the fixed registers, and so above what a panic
/// stub overwrites.
pub(super) const TEMPORARIES: u32 = 12;
pub(super) const MATRIX_TEMPORARIES: u32 = 24;
/// With this many vector registers, beside those that hold scalars, any function can be allocated.
pub const MIN_VGPRS: u32 = FIXED_REGISTERS + MATRIX_TEMPORARIES;

#[derive(Clone, Debug)]
pub struct Frame {
    /// The temporaries of each file that has spills.
    pub temporaries: [Option<Reg>; 2],
    /// Spill slots in each file, in dwords, with those of the functions that it calls.
    pub slots: [u32; 2],
    /// A scalar pair that is never allocated, for far branches and far scratch offsets.
    pub spare: Reg,
    pub offset_limit: i64,
    /// The first of the vector registers whose lanes are scalar slots.
    pub first_holder: u32,
    wave_size: u32,
    private_bytes: u32,
}

impl Frame {
    pub(super) fn new(chip: &Chip, private_bytes: u32, slots: [u32; 2]) -> Frame {
        Frame {
            temporaries: [None; 2],
            slots,
            spare: Reg::scalar(chip.sgprs - 2, 2),
            offset_limit: chip.scratch_offsets.end,
            first_holder: 0,
            wave_size: chip.wave_size,
            private_bytes,
        }
    }

    pub fn is_spilled(&self, home: Reg) -> bool {
        home.index >= FIRST_SLOT
    }

    /// Where the first dword of `home` is.
    pub fn place(&self, home: Reg) -> Place {
        match (home.index.checked_sub(FIRST_SLOT), home.file) {
            (None, _) => Place::Reg(home.dword(0)),
            (Some(slot), File::Scalar) => Place::Lane {
                register: self.first_holder + slot / self.wave_size,
                lane: slot % self.wave_size,
            },
            (Some(slot), File::Vector) => Place::Scratch(self.private_bytes + 4 * slot),
        }
    }

    /// The `n`th temporary of a file that has spills.
    pub fn temporary(&self, file: File, n: u32) -> Reg {
        let all = self.temporaries[file as usize].expect("a file with spills has temporaries");
        assert!(
            n < all.size.into(),
            "an instruction has too many spilled operands"
        );
        all.dword(n as u8)
    }

    /// How many vector registers hold scalar slots.
    pub fn holders(&self) -> u32 {
        self.slots[File::Scalar as usize].div_ceil(self.wave_size)
    }

    /// Orders frames by how bad their spills are: memory first, then lanes.
    pub fn spill_cost(&self) -> (u32, u32) {
        (
            self.slots[File::Vector as usize],
            self.slots[File::Scalar as usize],
        )
    }

    pub fn scratch_bytes(&self) -> u32 {
        self.private_bytes + 4 * self.slots[File::Vector as usize]
    }
}
