//! The chips that the back end compiles for, as data. Code for one is also right on its relatives.

use crate::isa::{Flags, Format, Op};
use crate::mir::{File, Reg};
use std::ops::Range;

/// A generation of the instruction set; it indexes the opcode numbers in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Gfx9,
    Gfx11,
    Gfx12,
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
    /// The number of the lowest set bit.
    pub first: Op,
    pub shift_left: Op,
}

const WAVE32: MaskOps = MaskOps {
    mov: Op::s_mov_b32,
    and: Op::s_and_b32,
    or: Op::s_or_b32,
    xor: Op::s_xor_b32,
    and_not: Op::s_and_not1_b32,
    or_not: Op::s_or_not1_b32,
    select: Op::s_cselect_b32,
    and_save_exec: Op::s_and_saveexec_b32,
    and_not_save_exec: Op::s_and_not0_saveexec_b32,
    first: Op::s_ctz_i32_b32,
    shift_left: Op::s_lshl_b32,
};

const WAVE64: MaskOps = MaskOps {
    mov: Op::s_mov_b64,
    and: Op::s_and_b64,
    or: Op::s_or_b64,
    xor: Op::s_xor_b64,
    and_not: Op::s_and_not1_b64,
    or_not: Op::s_or_not1_b64,
    select: Op::s_cselect_b64,
    and_save_exec: Op::s_and_saveexec_b64,
    and_not_save_exec: Op::s_and_not0_saveexec_b64,
    first: Op::s_ctz_i32_b64,
    shift_left: Op::s_lshl_b64,
};

/// The vector registers that the waves of one SIMD share, and the unit in which they get them.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    pub size: u32,
    pub granule: u32,
}

/// What the hardware leaves to the code; docs/amdgpu.md describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    WaitStates,
    /// After a page fault, a run of memory instructions is issued again.
    Replay,
    TranscendentalUse,
    CmpxPermlane,
    /// A 64-bit multiply-add may forward part of its result to its own sources.
    MadForwarding,
    SgprRead,
    /// `s_getpc_b64` does not extend the sign of the address.
    ShortPc,
}

/// What makes memory coherent. The arrays are indexed by scope: block, device, system.
#[derive(Debug)]
pub struct Caches {
    /// All waves of a block go through one vector cache, in order.
    pub one_for_block: bool,
    pub write_back: [&'static [Op]; 3],
    pub invalidate: [&'static [Op]; 3],
    pub barrier: &'static [Op],
}

/// One AMD chip.
#[derive(Debug)]
pub struct Chip {
    /// The name that AMD's tools use.
    pub name: &'static str,
    /// The other chips that run its code, each with its number in the low byte of the ELF flags.
    pub relatives: &'static [(&'static str, u8)],
    /// Lanes in a wave.
    pub wave_size: u32,
    pub(crate) family: Family,
    pub(crate) elf_flags: u32,
    pub(crate) mask: MaskOps,
    pub(crate) sgprs: u32,
    /// Scalar registers beyond the named ones that a wave is counted as using, such as VCC.
    pub(crate) hidden_sgprs: u32,
    pub(crate) vgprs: u32,
    pub(crate) vgpr_granule: u32,
    /// A run of vector registers starts on a multiple of this.
    pub(crate) vgpr_alignment: u32,
    pub(crate) pool: Pool,
    /// The smallest pool among the relatives, in which a block must fit too.
    pub(crate) least_pool: Pool,
    /// Waves that one SIMD can hold.
    pub(crate) max_waves: u32,
    /// SIMDs over which a block's waves are spread.
    pub(crate) simds: u32,
    /// Scalar registers and literals that one vector instruction may read.
    pub(crate) constant_bus: usize,
    /// The long form of a vector instruction may have a literal.
    pub(crate) vop3_literals: bool,
    /// There is a register that discards what is written to it.
    pub(crate) has_null: bool,
    /// A comparison can write the exec mask and nothing else.
    pub(crate) compares_into_exec: bool,
    /// The block's x is in `ttmp9`, and its y and z in the halves of `ttmp7`.
    pub(crate) block_ids_in_ttmp: bool,
    /// User and system SGPRs must come to this many, or the hardware leaves some unset.
    pub(crate) min_input_sgprs: u32,
    /// Shared memory for one block, and for all blocks on its SIMDs.
    pub(crate) shared_bytes: u32,
    pub(crate) shared_pool: u32,
    pub(crate) scratch_bytes: u32,
    /// What the offset field of each kind of access may hold.
    pub(crate) global_offsets: Range<i64>,
    pub(crate) scratch_offsets: Range<i64>,
    pub(crate) scalar_offsets: Range<i64>,
    pub(crate) buffer_offsets: Range<i64>,
    pub(crate) hazards: &'static [Hazard],
    pub(crate) caches: Caches,
    /// Code is padded to a cache line, and then by the lines that the prefetcher may read.
    pub(crate) cache_line: usize,
    pub(crate) prefetch_lines: usize,
    pub(crate) padding: Op,
}

const LARGE_POOL: Pool = Pool {
    size: 1536,
    granule: 24,
};
const CDNA_POOL: Pool = Pool {
    size: 512,
    granule: 8,
};

const RDNA3: Chip = Chip {
    name: "gfx1100",
    relatives: &[
        ("gfx1101", 0x46),
        ("gfx1102", 0x47),
        ("gfx1103", 0x44),
        ("gfx1150", 0x43),
        ("gfx1151", 0x4a),
        ("gfx1152", 0x55),
        ("gfx1153", 0x58),
    ],
    wave_size: 32,
    family: Family::Gfx11,
    elf_flags: 0x41,
    mask: WAVE32,
    sgprs: 106,
    hidden_sgprs: 2,
    vgprs: 256,
    vgpr_granule: 8,
    vgpr_alignment: 1,
    pool: LARGE_POOL,
    least_pool: Pool {
        size: 1024,
        granule: 16,
    },
    max_waves: 16,
    simds: 4,
    constant_bus: 2,
    vop3_literals: true,
    has_null: true,
    compares_into_exec: true,
    block_ids_in_ttmp: false,
    min_input_sgprs: 16,
    shared_bytes: 65536,
    shared_pool: 131_072,
    scratch_bytes: 262_136,
    global_offsets: -4096..4096,
    scratch_offsets: 0..4096,
    scalar_offsets: 0..1 << 20,
    buffer_offsets: 0..4096,
    hazards: &[
        Hazard::TranscendentalUse,
        Hazard::CmpxPermlane,
        Hazard::MadForwarding,
    ],
    caches: Caches {
        one_for_block: false,
        write_back: [&[]; 3],
        invalidate: [
            &[Op::buffer_gl0_inv],
            &[Op::buffer_gl1_inv, Op::buffer_gl0_inv],
            &[Op::buffer_gl1_inv, Op::buffer_gl0_inv],
        ],
        barrier: &[Op::s_barrier],
    },
    cache_line: 128,
    prefetch_lines: 3,
    padding: Op::s_code_end,
};

/// RDNA 3: the Radeon RX 7900.
pub static GFX1100: Chip = RDNA3;

/// RDNA 4: the Radeon RX 9070.
pub static GFX1201: Chip = Chip {
    name: "gfx1201",
    relatives: &[("gfx1200", 0x48)],
    family: Family::Gfx12,
    elf_flags: 0x4e,
    least_pool: LARGE_POOL,
    block_ids_in_ttmp: true,
    min_input_sgprs: 0,
    global_offsets: -(1 << 23)..1 << 23,
    scratch_offsets: 0..1 << 23,
    scalar_offsets: 0..1 << 23,
    buffer_offsets: 0..1 << 23,
    hazards: &[Hazard::CmpxPermlane, Hazard::SgprRead, Hazard::ShortPc],
    caches: Caches {
        one_for_block: false,
        write_back: [&[], &[], &[Op::global_wb]],
        invalidate: [&[Op::global_inv]; 3],
        barrier: &[Op::s_barrier_signal, Op::s_barrier_wait],
    },
    ..RDNA3
};

/// CDNA 3: the Instinct MI300.
pub static GFX942: Chip = Chip {
    name: "gfx942",
    relatives: &[("gfx950", 0x4f)],
    wave_size: 64,
    family: Family::Gfx9,
    // The code is right with page-fault replay and ECC on or off.
    elf_flags: 0x54c,
    mask: WAVE64,
    // Of 102: the last pair may have to take discarded results.
    sgprs: 100,
    hidden_sgprs: 6,
    vgprs: 256,
    vgpr_granule: 8,
    vgpr_alignment: 2,
    pool: CDNA_POOL,
    least_pool: CDNA_POOL,
    max_waves: 8,
    simds: 4,
    constant_bus: 1,
    vop3_literals: false,
    has_null: false,
    compares_into_exec: false,
    block_ids_in_ttmp: false,
    min_input_sgprs: 0,
    shared_bytes: 65536,
    shared_pool: 65536,
    scratch_bytes: 131_056,
    global_offsets: -4096..4096,
    scratch_offsets: 0..4096,
    scalar_offsets: 0..1 << 20,
    buffer_offsets: 0..4096,
    hazards: &[Hazard::WaitStates, Hazard::Replay],
    caches: Caches {
        one_for_block: true,
        write_back: [&[], &[Op::buffer_wbl2], &[Op::buffer_wbl2]],
        invalidate: [&[], &[Op::buffer_inv], &[Op::buffer_inv]],
        barrier: &[Op::s_barrier],
    },
    cache_line: 64,
    prefetch_lines: 16,
    padding: Op::s_nop,
};

/// One chip of each family.
pub static CHIPS: [&Chip; 3] = [&GFX942, &GFX1100, &GFX1201];

impl Chip {
    /// Whether it has this instruction.
    pub(crate) fn has(&self, op: Op) -> bool {
        op.row().code(self.family).is_some()
    }

    pub(crate) fn suffers(&self, hazard: Hazard) -> bool {
        self.hazards.contains(&hazard)
    }

    /// Dwords in a lane mask.
    pub(crate) fn mask_size(&self) -> u8 {
        (self.wave_size / 32) as u8
    }

    /// What the first index of a run like `reg` must be a multiple of.
    pub(crate) fn alignment(&self, reg: Reg) -> u32 {
        let most = match reg.file {
            File::Scalar => 4,
            File::Vector => self.vgpr_alignment,
        };
        u32::from(reg.size).next_power_of_two().min(most)
    }

    /// Whether the result of `op` may share no register with a source.
    pub(crate) fn early_clobber(&self, op: Op) -> bool {
        // Part of a wide scalar load may arrive before the rest faults and is replayed.
        let row = op.row();
        let is_wide_load = row.format == Format::Smem && row.defs[0].size(1) > 1;
        op.has(Flags::EARLY_CLOBBER) && self.suffers(Hazard::MadForwarding)
            || is_wide_load && self.suffers(Hazard::Replay)
    }

    /// How many waves with this many vector registers one SIMD holds.
    pub(crate) fn waves_with(&self, vgprs: u32) -> u32 {
        let each = vgprs.max(1).next_multiple_of(self.pool.granule);
        self.max_waves.min(self.pool.size / each)
    }

    /// The most vector registers with which a block of `threads` still fits on every relative.
    pub(crate) fn vgprs_for(&self, threads: u32) -> u32 {
        let waves = threads.div_ceil(self.wave_size).div_ceil(self.simds).max(1);
        let share = |pool: Pool| pool.size / waves / pool.granule * pool.granule;
        self.vgprs.min(share(self.pool)).min(share(self.least_pool))
    }
}
