//! isowave's own notes, which tell the checks what machine code does not show.
//!
//! Both are lists of little-endian words. Each record starts with the offset of an instruction
//! from the entry of the only kernel, which wraps at 32 bits.

use super::KernelInfo;
use super::elf::Elf;
use crate::Result;
use crate::amdgpu::registers::Vgpr;
use crate::amdgpu::{bit, bits, invalid};
use crate::check::{Ordering, Scope};
use isowave_lean::*;

/// What the compiler says of one instruction.
#[derive(Clone, Default)]
pub struct Notes {
    /// What holds just before it runs.
    pub claims: Vec<Claim>,
    /// What takes effect just before it runs.
    pub fences: Vec<Ordering>,
    pub atomic: Option<Ordering>,
    /// Of a barrier.
    pub orders_shared_only: bool,
    /// The start and end of the variable in the LDS that it must stay in.
    pub within: Option<(u32, u32)>,
    /// The size of the narrower accesses that it stands for.
    pub joins: Option<u32>,
}

/// A register on which the active lanes agree.
#[derive(Clone, Copy)]
pub struct Claim {
    /// Its place in the note.
    pub number: usize,
    pub subject: Subject,
    /// Whether the block's waves agree too.
    pub across_block: bool,
}

#[derive(Clone, Copy)]
pub enum Subject {
    Vector(Vgpr),
    Scalar(u8),
    Mask(u8),
}

fn records<const WORDS: usize>(note: &[u8]) -> Result<Vec<[u32; WORDS]>> {
    if !note.len().is_multiple_of(4 * WORDS) {
        return Err(invalid("a note is cut short"));
    }
    let records = note.as_chunks().0.as_chunks::<WORDS>().0.iter();
    Ok(records.map_vec(|words| array_of(|at| u32::from_le_bytes(words[at]))))
}

pub fn parse(elf: &Elf<'_>, kernels: &[KernelInfo]) -> Result<Map<u64, Notes>> {
    let mut all = Map::<u64, Notes>::default();
    let descriptor = match kernels {
        _ if elf.claims.is_empty() && elf.marks.is_empty() => return Ok(all),
        [kernel] => &kernel.descriptor,
        _ => return Err(invalid("its notes have no one kernel")),
    };
    let address = |offset: u32| u64::from(offset.wrapping_add(descriptor.entry as u32));
    for (number, [offset, operand]) in records(elf.claims)?.each().enumerate() {
        let subject = match bits(operand, 15, 0) as usize {
            code @ ..128 if bit(operand, 17) => Subject::Scalar(code as u8),
            code @ ..128 => Subject::Mask(code as u8),
            code @ 256.. if code - 256 < descriptor.vgprs => Subject::Vector(code as Vgpr - 256),
            _ => return Err(invalid("a claim of uniformity names no register")),
        };
        all.entry(address(offset)).or_default().claims.push(Claim {
            number,
            subject,
            across_block: bit(operand, 16),
        });
    }
    for &[offset, kind, a, b] in &records(elf.marks)? {
        let notes = all.entry(address(offset)).or_default();
        let ordering = Ordering {
            acquires: bit(a, 0),
            releases: bit(a, 1),
            scope: if b == 0 { Scope::Block } else { Scope::Device },
        };
        match kind {
            1 => notes.atomic = Some(ordering),
            2 => notes.fences.push(ordering),
            3 => notes.orders_shared_only = true,
            4 => notes.within = Some((a, b)),
            5 => notes.joins = Some(a),
            _ => return Err(invalid("a note has a mark of an unknown kind")),
        }
    }
    Ok(all)
}
