//! The HSA code object, version 5: a shared ELF file with one kernel, its descriptor and metadata.

mod descriptor;
mod elf;
mod lines;
mod metadata;

use crate::finish::{Code, Mark};
use crate::interface::Interface;
use crate::isa::encode;
use crate::mir::{File, Inst, Reg};
use crate::target::Chip;
use isowave_ir::{Module, Order};

/// The types of the notes.
const METADATA: usize = 32;
const CLAIMS: usize = 1;
const MARKS: usize = 2;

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

/// What is known of a code object before its code.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub module: &'a Module,
    pub interface: &'a Interface,
    pub chip: &'a Chip,
}

/// The emulator's two notes, which docs/amdgpu.md describes.
fn claims_and_marks(code: &Code) -> [Vec<u8>; 2] {
    const WHOLE_BLOCK: u32 = 1 << 16;
    const NOT_A_MASK: u32 = 1 << 17;
    let register = |reg: Reg, scalar| {
        reg.index
            + if reg.file == File::Vector {
                256
            } else {
                scalar
            }
    };
    let bits = |order: Order| u32::from(order.acquires()) | u32::from(order.releases()) << 1;
    let (mut claims, mut marks) = (Vec::new(), Vec::new());
    for &(at, mark) in &code.marks {
        match mark {
            Mark::WaveAgrees(reg) => claims.extend_from_slice(&[at, register(reg, 0)]),
            Mark::BlockAgrees(reg) => {
                claims.extend_from_slice(&[at, register(reg, NOT_A_MASK) | WHOLE_BLOCK])
            }
            Mark::Atomic(order, scope) => {
                marks.extend_from_slice(&[at, 1, bits(order), scope as u32])
            }
            Mark::Fence(order, scope) => {
                marks.extend_from_slice(&[at, 2, bits(order), scope as u32])
            }
            Mark::SharedBarrier => marks.extend_from_slice(&[at, 3, 0, 0]),
            Mark::Within(start, end) => marks.extend_from_slice(&[at, 4, start, end]),
            Mark::Joins(bytes) => marks.extend_from_slice(&[at, 5, bytes.into(), 0]),
        }
    }
    [bytes(&claims), bytes(&marks)]
}

fn bytes(words: &[u32]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(4 * words.len());
    for word in words {
        bytes.extend_from_slice(&word.to_le_bytes());
    }
    bytes
}

impl Object<'_> {
    /// Where in the read-only data the constants start; the descriptor comes first.
    fn constants_offset(&self) -> usize {
        descriptor::SIZE.next_multiple_of(self.interface.constants_align as usize)
    }

    /// How many bytes before the first instruction the read-only data starts.
    fn rodata_distance(&self) -> usize {
        elf::distance_to_text(self.constants_offset() + self.interface.constants.len())
    }

    /// Where the constants are, in bytes from the first instruction.
    pub fn constants_distance(&self) -> i64 {
        self.constants_offset() as i64 - self.rodata_distance() as i64
    }

    pub fn write(&self, usage: &Usage, code: &Code) -> Vec<u8> {
        let Object {
            module,
            interface,
            chip,
        } = *self;
        let lines = usage.code_bytes.div_ceil(chip.cache_line) + chip.prefetch_lines;
        let mut words = code.words.clone();
        encode(&Inst::bare(chip.padding), chip, &mut words);
        words.resize(lines * chip.cache_line / 4, words[words.len() - 1]);

        let mut rodata = descriptor::bytes(interface, usage, self.rodata_distance(), chip).to_vec();
        rodata.resize(self.constants_offset(), 0);
        rodata.extend(&interface.constants);
        let [claims, marks] = claims_and_marks(code);
        let mut notes = vec![
            (
                "AMDGPU",
                METADATA,
                metadata::write(&module.kernel, interface, usage, chip),
            ),
            ("isowave", CLAIMS, claims),
            ("isowave", MARKS, marks),
        ];
        notes.retain(|note| !note.2.is_empty());
        elf::write(&elf::Contents {
            name: &module.kernel.name,
            flags: chip.elf_flags,
            notes: &notes,
            own_chip_only: code.own_chip_only,
            rodata: &rodata,
            rodata_align: (interface.constants_align as usize).max(descriptor::SIZE),
            text: &bytes(&words),
            code_bytes: usage.code_bytes,
            functions: &code.functions,
            debug: &|address| lines::sections(module, code, address),
        })
    }

    /// An assembly file around the text of the code.
    pub fn listing(&self, usage: &Usage, code: &str) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        let name: String = self.module.kernel.name.chars().map(plain).collect();
        let symbol = format!("\"{name}\"");
        format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--{}\"\n.amdhsa_code_object_version 5\n\
             .text\n.globl {symbol}\n.p2align 8\n.type {symbol},@function\n{symbol}:\n{code}\
             .rodata\n.p2align 6\n{}",
            self.chip.name,
            descriptor::directives(&symbol, self.interface, usage, self.chip),
        )
    }
}
