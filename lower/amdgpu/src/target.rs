//! The chips that the back end compiles for, as data.

use crate::isa::Op;

/// A generation of the instruction set; it indexes the opcode numbers in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Gfx11,
}

/// The scalar instructions that work on a whole lane mask.
#[derive(Debug)]
pub struct MaskOps {
    pub mov: Op,
    pub and: Op,
    pub or: Op,
    pub xor: Op,
    pub and_not: Op,
    pub or_not: Op,
    pub select: Op,
    pub and_save_exec: Op,
    pub and_not_save_exec: Op,
}

/// One AMD chip.
#[derive(Debug)]
pub struct Chip {
    /// The name that AMD's tools use.
    pub name: &'static str,
    /// Lanes in a wave.
    pub wave_size: u32,
    pub(crate) family: Family,
    pub(crate) elf_flags: u32,
    pub(crate) mask: MaskOps,
    pub(crate) sgprs: u32,
    pub(crate) vgprs: u32,
    pub(crate) vgpr_granule: u32,
    /// Vector registers that the waves of one SIMD share, and the unit in which they get them.
    pub(crate) vgpr_pool: u32,
    pub(crate) vgpr_pool_granule: u32,
    /// Waves that one SIMD can hold.
    pub(crate) max_waves: u32,
    /// SIMDs over which a block's waves are spread.
    pub(crate) simds: u32,
    /// Scalar registers and literals that one vector instruction may read.
    pub(crate) constant_bus: usize,
    /// User and system SGPRs must come to this many, or the hardware leaves some unset.
    pub(crate) min_input_sgprs: u32,
    pub(crate) shared_bytes: u32,
    pub(crate) scratch_bytes: u32,
    /// Global and scratch offsets lie in `-limit..limit`, flat ones in `0..limit`.
    pub(crate) offset_limit: i64,
    /// Code is padded to a cache line, and then by the lines that the prefetcher may read.
    pub(crate) cache_line: usize,
    pub(crate) prefetch_lines: usize,
}

/// RDNA 3: the Radeon RX 7900.
pub static GFX1100: Chip = Chip {
    name: "gfx1100",
    wave_size: 32,
    family: Family::Gfx11,
    elf_flags: 0x41,
    mask: MaskOps {
        mov: Op::s_mov_b32,
        and: Op::s_and_b32,
        or: Op::s_or_b32,
        xor: Op::s_xor_b32,
        and_not: Op::s_and_not1_b32,
        or_not: Op::s_or_not1_b32,
        select: Op::s_cselect_b32,
        and_save_exec: Op::s_and_saveexec_b32,
        and_not_save_exec: Op::s_and_not0_saveexec_b32,
    },
    sgprs: 106,
    vgprs: 256,
    vgpr_granule: 8,
    vgpr_pool: 1536,
    vgpr_pool_granule: 24,
    max_waves: 16,
    simds: 4,
    constant_bus: 2,
    min_input_sgprs: 16,
    shared_bytes: 65536,
    scratch_bytes: 262_136,
    offset_limit: 4096,
    cache_line: 128,
    prefetch_lines: 3,
};

impl Chip {
    /// Dwords in a lane mask.
    pub(crate) fn mask_size(&self) -> u8 {
        (self.wave_size / 32) as u8
    }

    /// How many waves with this many vector registers one SIMD holds.
    pub(crate) fn waves_with(&self, vgprs: u32) -> u32 {
        self.max_waves
            .min(self.vgpr_pool / vgprs.max(1).next_multiple_of(self.vgpr_pool_granule))
    }

    /// The most vector registers with which a block of `threads` still fits.
    pub(crate) fn vgprs_for(&self, threads: u32) -> u32 {
        let waves = threads.div_ceil(self.wave_size).div_ceil(self.simds).max(1);
        let granules = self.vgpr_pool / waves / self.vgpr_pool_granule;
        self.vgprs.min(granules * self.vgpr_pool_granule)
    }
}
