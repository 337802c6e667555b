//! The DWARF 4 line table, and the one compilation unit through which tools find it.

use super::elf::record;
use crate::finish::Code;
use isowave_ir::lean::*;
use isowave_ir::{Loc, Module};

const VERSION: usize = 4;
/// Addresses advance in dwords.
const UNIT: u32 = 4;
/// A special opcode advances the address, and the line by `LINE_BASE..LINE_BASE + LINE_RANGE`.
const LINE_BASE: i64 = -5;
const LINE_RANGE: i64 = 14;
const FIRST_SPECIAL: i64 = 13;
/// How many operands each standard opcode has.
const OPERANDS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const ADVANCE_PC: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const SET_COLUMN: u8 = 5;
const SET_ADDRESS: [u8; 3] = [0, 9, 2];
const END_SEQUENCE: [u8; 3] = [0, 1, 1];

/// A childless compilation unit with a name, a line table, an address and a size.
const ABBREVIATIONS: [u8; 14] = [
    1, 0x11, 0, 0x03, 0x08, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0, 0, 0,
];

/// An opcode and its operand as signed LEB128, which for a positive number is also unsigned LEB128.
fn step(out: &mut Vec<u8>, opcode: u8, mut operand: i64) {
    out.push(opcode);
    while !(-64..64).contains(&operand) {
        out.push(operand as u8 | 0x80);
        operand >>= 7;
    }
    out.push(operand as u8 & 0x7f);
}

/// A file's name, which may be neither empty nor cut short.
fn name(file: &str) -> Vec<u8> {
    let file = if file.is_empty() { "?" } else { file };
    (file.replace('\0', "?") + "\0").into_bytes()
}

fn with_length(contents: &[&[u8]]) -> Vec<u8> {
    let contents = contents.concat();
    [record(&[(contents.len(), 4)]), contents].concat()
}

/// The line program, and the files that it numbers from 1.
fn program<'a>(module: &'a Module, code: &Code, address: usize) -> (Vec<u8>, Vec<&'a str>) {
    let mut files: Vec<&str> = vec![&module.locations[Loc::KERNEL].file];
    let mut out = [&SET_ADDRESS[..], &record(&[(address, 8)])].concat();
    let (mut at, mut file, mut line, mut column) = (0, 0, 1, 0);
    for &(offset, loc) in &code.locations {
        let location = &module.locations[loc];
        if files[file] != &*location.file {
            let known = files.iter().position(|&file| file == &*location.file);
            file = known.unwrap_or(files.len());
            files.push_some(known.is_none().then_some(&*location.file));
            step(&mut out, SET_FILE, file as i64 + 1);
        }
        if column != location.column {
            step(&mut out, SET_COLUMN, location.column.into());
        }
        let mut lines = i64::from(location.line) - i64::from(line);
        if !(LINE_BASE..LINE_BASE + LINE_RANGE).contains(&lines) {
            step(&mut out, ADVANCE_LINE, std::mem::take(&mut lines));
        }
        let (special, dwords) = (
            FIRST_SPECIAL + lines - LINE_BASE,
            i64::from((offset - at) / UNIT),
        );
        match u8::try_from(special + LINE_RANGE * dwords) {
            Ok(both) => out.push(both),
            Err(_) => {
                step(&mut out, ADVANCE_PC, dwords);
                out.push(special as u8);
            }
        }
        (at, line, column) = (offset, location.line, location.column);
    }
    step(
        &mut out,
        ADVANCE_PC,
        code.words.len() as i64 - i64::from(at / UNIT),
    );
    out.extend_from_slice(&END_SEQUENCE);
    (out, files)
}

/// `.debug_abbrev`, `.debug_info` and `.debug_line` for code at `address`.
pub fn sections(module: &Module, code: &Code, address: usize) -> [Vec<u8>; 3] {
    let (program, files) = program(module, code, address);
    let (one_operation, is_statement, no_directories) = (1, 1, 0);
    let mut header = vec![UNIT as u8, one_operation, is_statement];
    header.extend_from_slice(&[LINE_BASE, LINE_RANGE, FIRST_SPECIAL].map_each(|field| field as u8));
    header.extend_from_slice(&OPERANDS);
    header.push(no_directories);
    for file in &files {
        // No directory, time or size.
        header.extend([name(file), vec![0; 3]].concat());
    }
    header.push(0);
    let (abbreviations, address_size, abbreviation, line_table) = (0, 8, 1, 0);
    let unit = with_length(&[
        &record(&[
            (VERSION, 2),
            (abbreviations, 4),
            (address_size, 1),
            (abbreviation, 1),
        ]),
        &name(files[0]),
        &record(&[(line_table, 4), (address, 8), (4 * code.words.len(), 4)]),
    ]);
    let table = with_length(&[&record(&[(VERSION, 2)]), &with_length(&[&header]), &program]);
    [ABBREVIATIONS.into(), unit, table]
}
