//! The HSA code object, version 5: a shared ELF file with one kernel, its descriptor and metadata.

mod descriptor;
mod elf;
mod metadata;

use crate::interface::Interface;
use crate::isa::{Op, encode};
use crate::mir::{File, Inst, Reg};
use crate::target::Chip;
use isowave_ir::Kernel;

/// What the finished code takes.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub vgprs: u32,
    pub sgprs: u32,
    /// Spill slots, in dwords: scalar, then vector.
    pub spills: [u32; 2],
    pub scratch_bytes: u32,
    pub code_bytes: usize,
}

/// Where in the read-only data the constants start; the descriptor comes first.
fn constants_offset(interface: &Interface) -> usize {
    descriptor::SIZE.next_multiple_of(interface.constants_align as usize)
}

/// How many bytes before the first instruction the read-only data starts.
fn rodata_distance(interface: &Interface) -> usize {
    elf::distance_to_text(constants_offset(interface) + interface.constants.len())
}

/// Where the constants are, in bytes from the first instruction.
pub fn constants_distance(interface: &Interface) -> i64 {
    constants_offset(interface) as i64 - rodata_distance(interface) as i64
}

pub fn write(
    kernel: &Kernel,
    interface: &Interface,
    usage: &Usage,
    mut code: Vec<u32>,
    claims: Option<&[(u32, Reg)]>,
    chip: &Chip,
) -> Vec<u8> {
    let padded =
        usage.code_bytes.next_multiple_of(chip.cache_line) + chip.prefetch_lines * chip.cache_line;
    while 4 * code.len() < padded {
        encode(&Inst::bare(Op::s_code_end), chip, &mut code);
    }
    let mut rodata = descriptor::bytes(interface, usage, rodata_distance(interface), chip).to_vec();
    rodata.resize(constants_offset(interface), 0);
    rodata.extend(&interface.constants);
    let claim = |&(offset, reg): &(u32, Reg)| {
        [
            offset,
            reg.index + if reg.file == File::Vector { 256 } else { 0 },
        ]
    };
    let claims: Option<Vec<u8>> = claims.map(|claims| {
        claims
            .iter()
            .flat_map(claim)
            .flat_map(u32::to_le_bytes)
            .collect()
    });
    elf::write(&elf::Contents {
        name: &kernel.name,
        flags: chip.elf_flags,
        metadata: &metadata::write(kernel, interface, usage, chip),
        claims: claims.as_deref(),
        rodata: &rodata,
        rodata_align: (interface.constants_align as usize).max(descriptor::SIZE),
        text: &code
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect::<Vec<u8>>(),
        code_bytes: usage.code_bytes,
    })
}

/// An assembly file around the text of the code.
pub fn listing(
    kernel: &Kernel,
    interface: &Interface,
    usage: &Usage,
    code: &str,
    chip: &Chip,
) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let symbol = format!("\"{}\"", kernel.name.chars().map(plain).collect::<String>());
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{}\"\n.amdhsa_code_object_version 5\n\
         .text\n.globl {symbol}\n.p2align 8\n.type {symbol},@function\n{symbol}:\n{code}\
         .rodata\n.p2align 6\n{}",
        chip.name,
        descriptor::directives(&symbol, interface, usage, chip),
    )
}
