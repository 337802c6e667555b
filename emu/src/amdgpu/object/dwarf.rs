//! The line table in `.debug_line`, of DWARF 2 to 5.
//!
//! A loader does not need it, so a table that is malformed ends there and is no error.

use super::elf::Elf;
use isowave_lean::*;
use std::sync::Arc;

const MAX_PATH_BYTES: usize = 1024;
const MAX_NAMES: usize = 1 << 14;

/// The source of the instructions from an address on. Line zero is none.
#[derive(Clone)]
pub struct Row {
    pub address: u64,
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
}

/// In the order of their addresses.
pub fn rows(elf: &Elf<'_>) -> Vec<Row> {
    let (mut table, mut rows) = (Reader(elf.section(".debug_line")), Vec::new());
    let strings = [".debug_str", ".debug_line_str"].map_each(|name| elf.section(name));
    while let Some(unit) = table.int(4).and_then(|size| table.take(size)) {
        if read_unit(Reader(unit), strings, &mut rows).is_none() {
            break;
        }
    }
    // One sequence may start where another ends.
    rows.arrange_by_key(|row| (row.address, !row.file.is_empty()));
    rows
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, size: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(size).ok()?)
    }

    fn int(&mut self, size: u64) -> Option<u64> {
        let bytes = self.take(size)?.iter().rev();
        Some(bytes.gather(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// A LEB128 number, in two's complement if it is signed.
    fn leb(&mut self, signed: bool) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.int(1)?;
            value |= (byte & 0x7f) << shift;
            if byte < 0x80 {
                let is_negative = signed && byte & 0x40 != 0;
                return Some(
                    value
                        | u64::from(is_negative)
                            .wrapping_neg()
                            .unbounded_shl(shift + 7),
                );
            }
        }
        None
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let length = (self.0.iter().take(MAX_PATH_BYTES)).position(|&byte| byte == 0)?;
        Some(&self.take(length as u64 + 1)?[..length])
    }

    /// DWARF 5's list of directories or files: each name, and the number of its directory.
    fn entries(&mut self, strings: [&'a [u8]; 2]) -> Option<Vec<(&'a [u8], u64)>> {
        const PATH: u64 = 1;
        const DIRECTORY: u64 = 2;
        let formats = (0..self.int(1)?).map(|_| Some((self.leb(false)?, self.leb(false)?)));
        let formats: Vec<_> = formats.collect_some()?;
        let count = self.leb(false).filter(|&count| count < MAX_NAMES as u64)?;
        let entry = |_| {
            let mut entry = (&[][..], 0);
            for &(content, form) in &formats {
                let (text, number) = match form {
                    0x08 => (self.text(), 0),
                    0x0e | 0x1f => {
                        let at = self.int(4)? as usize;
                        let section = strings[usize::from(form == 0x1f)];
                        (Reader(section.get(at..)?).text(), 0)
                    }
                    0x0f => (None, self.leb(false)?),
                    0x0b => (None, self.int(1)?),
                    0x05 => (None, self.int(2)?),
                    0x06 => (None, self.int(4)?),
                    0x07 => (None, self.int(8)?),
                    0x1e => (None, self.int(16)?),
                    _ => return None,
                };
                match content {
                    PATH => entry.0 = text?,
                    DIRECTORY => entry.1 = number,
                    _ => {}
                }
            }
            Some(entry)
        };
        (0..count).map(entry).collect_some()
    }

    /// The same for earlier versions, which number from one. Only a file has the three numbers.
    fn old_entries(&mut self, numbers: usize) -> Option<Vec<(&'a [u8], u64)>> {
        let mut entries = vec![(&[][..], 0)];
        while let name @ [_, ..] = self.text()? {
            let numbers = (0..numbers).map(|_| self.leb(false));
            let numbers: Vec<_> = numbers.collect_some()?;
            entries.push((name, numbers.first().copied().unwrap_or(0)));
        }
        (entries.len() < MAX_NAMES).then_some(entries)
    }

    /// Paths are left relative to the first directory, which is the compiler's own.
    fn files(&mut self, version: u64, strings: [&'a [u8]; 2]) -> Option<Vec<Arc<str>>> {
        let (folders, files) = match version {
            5 => (self.entries(strings)?, self.entries(strings)?),
            _ => (self.old_entries(0)?, self.old_entries(3)?),
        };
        let path = |(name, folder): (&[u8], u64)| {
            let path = match folders.get(folder as usize) {
                Some((parent, _)) if folder != 0 && !name.starts_with(b"/") => {
                    [parent, name].join(&b'/')
                }
                _ => name.to_vec(),
            };
            String::from_utf8_lossy(&path).into()
        };
        Some(files.each().map_vec(path))
    }
}

fn read_unit<'a>(mut unit: Reader<'a>, strings: [&'a [u8]; 2], rows: &mut Vec<Row>) -> Option<()> {
    let version = unit.int(2).filter(|version| (2..=5).contains(version))?;
    unit.take(if version == 5 { 2 } else { 0 })?;
    let header_bytes = unit.int(4)?;
    let mut header = Reader(unit.take(header_bytes)?);
    let step = header.int(1)?;
    header.take(if version >= 4 { 2 } else { 1 })?;
    let line_base = header.int(1)? as i8;
    let line_range = header.int(1).filter(|&range| range != 0)?;
    let first_special = header.int(1)?;
    let operand_counts = header.take(first_special.checked_sub(1)?)?;
    let files = header.files(version, strings)?;

    let start = || Row {
        address: 0,
        file: files.get(1).cloned().unwrap_or_default(),
        line: 1,
        column: 0,
    };
    let advance = |row: &mut Row, steps: u64| {
        row.address = row.address.wrapping_add(steps.wrapping_mul(step));
    };
    let mut row = start();
    while let Some(opcode) = unit.int(1) {
        match opcode {
            _ if opcode >= first_special => {
                let special = opcode - first_special;
                advance(&mut row, special / line_range);
                let lines = i32::from(line_base) + (special % line_range) as i32;
                row.line = row.line.wrapping_add_signed(lines);
                rows.push(row.clone());
            }
            0 => {
                let size = unit.leb(false)?;
                let mut extended = Reader(unit.take(size)?);
                match extended.int(1)? {
                    1 => {
                        (row.file, row.line) = Default::default();
                        rows.push(std::mem::replace(&mut row, start()));
                    }
                    2 => row.address = extended.int(size - 1)?,
                    _ => {}
                }
            }
            1 => rows.push(row.clone()),
            2 => advance(&mut row, unit.leb(false)?),
            3 => row.line = row.line.wrapping_add(unit.leb(true)? as u32),
            4 => row.file = files.get(unit.leb(false)? as usize)?.clone(),
            5 => row.column = unit.leb(false)? as u32,
            8 => advance(&mut row, (255 - first_special) / line_range),
            9 => row.address = row.address.wrapping_add(unit.int(2)?),
            _ => {
                for _ in 0..operand_counts[opcode as usize - 1] {
                    unit.leb(false)?;
                }
            }
        }
    }
    Some(())
}
