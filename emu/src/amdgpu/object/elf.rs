//! The parts of ELF that a loader reads. Every read is checked against the file's end.

use crate::Result;
use crate::amdgpu::invalid;
use isowave_lean::*;

const MACHINE_AMDGPU: u64 = 224;
const ABI_HSA: u64 = 64;
const SHARED_OBJECT: u64 = 3;
/// `EI_ABIVERSION` of code object versions 4 to 6.
const ABI_VERSIONS: std::ops::RangeInclusive<u64> = 2..=4;
const SEGMENT_LOAD: u64 = 1;
const SEGMENT_NOTE: u64 = 4;
const SECTION_RELA: u64 = 4;
const SECTION_DYNSYM: u64 = 11;
const NOTE_METADATA: u64 = 32;
const NOTE_CLAIMS: u64 = 1;
const NOTE_MARKS: u64 = 2;
const SYMBOL_BYTES: usize = 24;

pub struct Segment<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    /// At least the length of `bytes`; the rest is zero.
    pub size: u64,
    pub executable: bool,
    pub writable: bool,
}

pub struct Elf<'a> {
    pub machine: u8,
    pub generic_version: u8,
    pub segments: Vec<Segment<'a>>,
    pub metadata: &'a [u8],
    /// isowave's own notes.
    pub claims: &'a [u8],
    pub marks: &'a [u8],
    /// Each section that has a name and is in the file.
    sections: Vec<(&'a [u8], &'a [u8])>,
    symbols: &'a [u8],
    names: &'a [u8],
}

impl<'a> Elf<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        if !file.starts_with(b"\x7fELF\x02\x01") || int(file, 18, 2)? != MACHINE_AMDGPU {
            return Err(invalid("it is not a 64-bit ELF file for AMD GPUs"));
        }
        if int(file, 7, 1)? != ABI_HSA || !ABI_VERSIONS.contains(&int(file, 8, 1)?) {
            return Err(invalid("it is not an HSA code object of version 4 to 6"));
        }
        if int(file, 16, 2)? != SHARED_OBJECT {
            return Err(invalid("it is not linked"));
        }
        let mut elf = Self {
            machine: int(file, 48, 1)? as u8,
            generic_version: int(file, 51, 1)? as u8,
            segments: Vec::new(),
            metadata: &[],
            claims: &[],
            marks: &[],
            sections: Vec::new(),
            symbols: &[],
            names: &[],
        };
        for header in table(file, int(file, 32, 8)?, int(file, 56, 2)?, 56)? {
            let contents = || range(file, int(header, 8, 8)?, int(header, 32, 8)?);
            match int(header, 0, 4)? {
                SEGMENT_LOAD => elf.segments.push(Segment {
                    address: int(header, 16, 8)?,
                    bytes: contents()?,
                    size: int(header, 40, 8)?.max(int(header, 32, 8)?),
                    executable: int(header, 4, 4)? & 1 != 0,
                    writable: int(header, 4, 4)? & 2 != 0,
                }),
                SEGMENT_NOTE => elf.read_notes(contents()?)?,
                _ => {}
            }
        }
        let sections = table(file, int(file, 40, 8)?, int(file, 60, 2)?, 64)?;
        let contents = |header| range(file, int(header, 24, 8)?, int(header, 32, 8)?);
        let titles = sections.clone().nth(int(file, 62, 2)? as usize);
        let titles = titles
            .and_then(|header| contents(header).ok())
            .unwrap_or_default();
        for header in sections.clone() {
            let title = titles.get(int(header, 0, 4)? as usize..);
            elf.sections.push_some(title.zip(contents(header).ok()));
            match int(header, 4, 4)? {
                SECTION_DYNSYM => {
                    let names = sections.clone().nth(int(header, 40, 4)? as usize);
                    elf.names = contents(names.ok_or_else(truncated)?)?;
                    elf.symbols = contents(header)?;
                }
                SECTION_RELA if !contents(header)?.is_empty() => {
                    return Err(invalid("relocations are not supported"));
                }
                _ => {}
            }
        }
        Ok(elf)
    }

    /// Empty if there is none of that name.
    pub fn section(&self, name: &str) -> &'a [u8] {
        let found = self
            .sections
            .iter()
            .find(|(title, _)| is_named(title, name));
        found.map_or(&[], |section| section.1)
    }

    /// The address of a dynamic symbol.
    pub fn symbol(&self, name: &str) -> Result<u64> {
        for symbol in self.symbols.chunks_exact(SYMBOL_BYTES) {
            let text = self.names.get(int(symbol, 0, 4)? as usize..);
            if text.is_some_and(|text| is_named(text, name)) {
                return int(symbol, 8, 8);
            }
        }
        Err(invalid(format!("it has no dynamic symbol `{name}`")))
    }

    /// The bytes that are loaded at `address`.
    pub fn loaded(&self, address: u64, size: u64) -> Option<&'a [u8]> {
        let within = |s: &Segment<'a>| range(s.bytes, address.checked_sub(s.address)?, size).ok();
        self.segments.iter().find_map(within)
    }

    fn read_notes(&mut self, mut notes: &'a [u8]) -> Result<()> {
        while !notes.is_empty() {
            let (name_size, size) = (int(notes, 0, 4)?, int(notes, 4, 4)?);
            let start = 12 + name_size.next_multiple_of(4);
            match (range(notes, 12, name_size)?, int(notes, 8, 4)?) {
                (b"AMDGPU\0", NOTE_METADATA) => self.metadata = range(notes, start, size)?,
                (b"isowave\0", NOTE_CLAIMS) => self.claims = range(notes, start, size)?,
                (b"isowave\0", NOTE_MARKS) => self.marks = range(notes, start, size)?,
                _ => {}
            }
            let next = start + size.next_multiple_of(4);
            notes = notes.get(next as usize..).unwrap_or_default();
        }
        Ok(())
    }
}

fn is_named(text: &[u8], name: &str) -> bool {
    let rest = text.strip_prefix(name.as_bytes());
    rest.is_some_and(|rest| rest.starts_with(&[0]))
}

fn table(file: &[u8], at: u64, count: u64, size: u64) -> Result<std::slice::Chunks<'_, u8>> {
    Ok(range(file, at, count * size)?.chunks(size as usize))
}

fn range(bytes: &[u8], at: u64, size: u64) -> Result<&[u8]> {
    let rest = bytes.get(at as usize..);
    let found = rest.and_then(|rest| rest.get(..size as usize));
    found.ok_or_else(truncated)
}

/// A little-endian integer of `size` bytes.
pub fn int(bytes: &[u8], at: u64, size: u64) -> Result<u64> {
    let bytes = range(bytes, at, size)?.iter().rev();
    Ok(bytes.gather(0, |value, &byte| value << 8 | u64::from(byte)))
}

fn truncated() -> crate::Error {
    invalid("it is truncated, or points outside itself")
}
