//! The chips that load, and how their families differ.

use super::opcodes::{self, Opcodes};
use super::timing::{self, Latencies};
use super::waits::Counter::{self, *};

/// Which layout the fields of instructions and descriptors have.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Generation {
    Gfx9,
    Gfx11,
    Gfx12,
}

pub struct Family {
    pub generation: Generation,
    pub opcodes: Opcodes,
    pub latencies: Latencies,
    /// A wave's lanes, in rows of 32.
    pub halves: usize,
    /// The numbered scalar registers.
    pub sgprs: u32,
    /// The operand codes of M0, and of the register that reads zero and discards.
    pub m0: u32,
    pub null: Option<u32>,
    /// Where the opcodes of VOP1, and then those that only VOP3 has, lie among VOP3's.
    pub vop1_base: u32,
    pub vop3_base: u32,
    /// The scalar values that a vector instruction may read.
    pub scalar_reads: usize,
    /// The groups of 16 lanes that share out a matrix's inner dimension.
    pub matrix_groups: usize,
    /// The counters of vector stores, of samples and of scalar loads.
    pub stores: Counter,
    pub samples: Counter,
    pub scalar_loads: Counter,
    /// The wait for each counter, as an error names it.
    pub waits: [&'static str; Counter::COUNT],
    /// Whether vector loads write their registers in the order of their issue.
    pub loads_write_in_order: bool,
    /// Whether a 16-bit load keeps the other half of its register. With ECC it does not.
    pub half_loads_merge: bool,
    /// Whether the parts of a scratch address may be negative.
    pub signed_scratch: bool,
    /// Whether software must keep dependent instructions some cycles apart.
    pub needs_wait_states: bool,
}

pub static CDNA3: Family = Family {
    generation: Generation::Gfx9,
    opcodes: opcodes::gfx9::OPCODES,
    latencies: timing::CDNA,
    halves: 2,
    sgprs: 102,
    m0: 124,
    null: None,
    vop1_base: 320,
    vop3_base: 448,
    scalar_reads: 1,
    matrix_groups: 4,
    stores: Load,
    samples: Load,
    scalar_loads: Local,
    waits: ["s_waitcnt vmcnt", "", "", "s_waitcnt lgkmcnt", ""],
    loads_write_in_order: true,
    half_loads_merge: false,
    signed_scratch: false,
    needs_wait_states: true,
};

const RDNA: Family = Family {
    generation: Generation::Gfx11,
    opcodes: opcodes::gfx11::OPCODES,
    latencies: timing::RDNA,
    halves: 1,
    sgprs: 106,
    m0: 125,
    null: Some(124),
    vop1_base: 384,
    vop3_base: 512,
    scalar_reads: 2,
    matrix_groups: 1,
    stores: Store,
    samples: Load,
    scalar_loads: Local,
    waits: [
        "s_waitcnt vmcnt",
        "s_waitcnt_vscnt",
        "",
        "s_waitcnt lgkmcnt",
        "",
    ],
    loads_write_in_order: true,
    half_loads_merge: true,
    signed_scratch: false,
    needs_wait_states: false,
};

pub static RDNA3: Family = RDNA;

pub static RDNA4: Family = Family {
    generation: Generation::Gfx12,
    opcodes: opcodes::gfx12::OPCODES,
    matrix_groups: 2,
    samples: Sample,
    scalar_loads: Scalar,
    waits: [
        "s_wait_loadcnt",
        "s_wait_storecnt",
        "s_wait_samplecnt",
        "s_wait_dscnt",
        "s_wait_kmcnt",
    ],
    loads_write_in_order: false,
    signed_scratch: true,
    ..RDNA
};

pub struct Chip {
    pub name: &'static str,
    /// The low byte of an ELF file's flags.
    pub machine: u8,
    pub family: &'static Family,
    pub scalar_floats: bool,
    pub lds_bytes: u32,
}

const fn chip(name: &'static str, machine: u8, family: &'static Family, floats: bool) -> Chip {
    Chip {
        name,
        machine,
        family,
        scalar_floats: floats,
        lds_bytes: 64 << 10,
    }
}

pub static CHIPS: [Chip; 15] = [
    chip("gfx942", 0x4c, &CDNA3, false),
    Chip {
        lds_bytes: 160 << 10,
        ..chip("gfx950", 0x4f, &CDNA3, false)
    },
    chip("gfx9-4-generic", 0x5f, &CDNA3, false),
    chip("gfx1100", 0x41, &RDNA3, false),
    chip("gfx1101", 0x46, &RDNA3, false),
    chip("gfx1102", 0x47, &RDNA3, false),
    chip("gfx1103", 0x44, &RDNA3, false),
    chip("gfx1150", 0x43, &RDNA3, true),
    chip("gfx1151", 0x4a, &RDNA3, true),
    chip("gfx1152", 0x55, &RDNA3, true),
    chip("gfx1153", 0x58, &RDNA3, true),
    chip("gfx11-generic", 0x54, &RDNA3, false),
    chip("gfx1200", 0x48, &RDNA4, true),
    chip("gfx1201", 0x4e, &RDNA4, true),
    chip("gfx12-generic", 0x59, &RDNA4, true),
];
