//! The mnemonics of each family's opcodes, less the prefix that their encoding gives them.
//!
//! A table has parts, so that families can share some. A part is a list of runs: a first opcode, and
//! the names from there on. `a=b` is called `a`, and does what RDNA 3 calls `b`. A name here does not
//! mean that the instruction is supported; it may serve only to name it in the refusal.

use isowave_lean::*;

pub mod gfx11;
pub mod gfx12;
pub mod gfx9;
mod rdna;

type Runs = &'static [(u32, &'static [&'static str])];
pub type Table = &'static [Runs];

pub struct Opcodes {
    pub sop1: Table,
    pub sop2: Table,
    pub sopk: Table,
    pub sopc: Table,
    pub sopp: Table,
    pub smem: Table,
    pub vop1: Table,
    pub vop2: Table,
    pub vop3: Table,
    pub vop3p: Table,
    pub vopd: Table,
    pub ds: Table,
    pub flat: Table,
    pub mubuf: Table,
}

/// Both RDNA families number these alike.
pub const IMAGE: Table = &[&[(6, &["store"]), (29, &["sample_l"]), (31, &["sample_lz"])]];

/// What an opcode is called, and the name of what it does.
pub fn names(table: Table, opcode: u32) -> Option<(&'static str, &'static str)> {
    let runs = table.iter().copied().flat();
    let name = runs.find_map(|(first, names)| names.get(opcode.checked_sub(*first)? as usize))?;
    Some(name.split_once('=').unwrap_or((name, name)))
}
