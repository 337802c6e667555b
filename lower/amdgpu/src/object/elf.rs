//! The ELF file, laid out as `ld.lld` lays out a kernel: read-only, code and dynamic segments.
//!
//! Each segment's addresses are its file offsets plus a page more than the last one's, so that no
//! two share a page. Nothing needs relocating.

use super::descriptor::SIZE;
use isowave_ir::lean::*;

const PAGE: usize = 0x1000;
const CODE_ALIGN: usize = 256;
const HEADER_SIZE: usize = 64;
const SEGMENT_SIZE: usize = 56;
const SECTION_SIZE: usize = 64;
const SYMBOL_SIZE: usize = 24;
const SEGMENTS: usize = 6;
const CONSTANTS: &str = ".constants";

/// Sections, in order after the null one. The last is empty, and says what it says by being there.
const NAMES: [&str; 14] = [
    ".note",
    ".dynsym",
    ".hash",
    ".dynstr",
    ".rodata",
    ".text",
    ".dynamic",
    ".debug_abbrev",
    ".debug_info",
    ".debug_line",
    ".symtab",
    ".strtab",
    ".shstrtab",
    ".isowave.exact",
];
const NOTE: usize = 0;
const DYNSYM: usize = 1;
const HASH: usize = 2;
const DYNSTR: usize = 3;
const RODATA: usize = 4;
const TEXT: usize = 5;
const DYNAMIC: usize = 6;
const DEBUG: usize = 7;
const SYMTAB: usize = 10;
const STRTAB: usize = 11;
const SHSTRTAB: usize = 12;

pub struct Contents<'a> {
    pub name: &'a str,
    pub flags: u32,
    /// The chip's relatives must not run it.
    pub own_chip_only: bool,
    /// Each note's owner, type and contents.
    pub notes: &'a [(&'a str, usize, Vec<u8>)],
    /// Starts with the kernel descriptor.
    pub rodata: &'a [u8],
    pub rodata_align: usize,
    pub text: &'a [u8],
    /// The part of `text` that is not padding.
    pub code_bytes: usize,
    /// The functions that the kernel calls, each with its offset in `text`.
    pub functions: &'a [(String, u32)],
    /// The three debugging sections, given the address of the code.
    pub debug: &'a dyn Fn(usize) -> [Vec<u8>; 3],
}

/// How far the code's address is above that of read-only data of this size.
pub fn distance_to_text(rodata_size: usize) -> usize {
    rodata_size.next_multiple_of(CODE_ALIGN) + PAGE
}

/// Little-endian fields, each with its size in bytes.
pub fn record(fields: &[(usize, usize)]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(8 * fields.len());
    for &(value, size) in fields {
        bytes.extend_from_slice(&(value as u64).to_le_bytes()[..size]);
    }
    bytes
}

#[derive(Clone, Copy, Default)]
struct Section {
    offset: usize,
    address: usize,
    size: usize,
    align: usize,
}

struct Writer {
    bytes: Vec<u8>,
    sections: [Section; NAMES.len()],
}

impl Writer {
    fn add(&mut self, index: usize, align: usize, data: &[u8]) {
        let offset = self.bytes.len().next_multiple_of(align);
        let address = match index {
            ..=RODATA => offset,
            TEXT => offset + PAGE,
            DYNAMIC => offset + 2 * PAGE,
            _ => 0,
        };
        self.sections[index] = Section {
            offset,
            address,
            size: data.len(),
            align,
        };
        self.bytes.resize(offset, 0);
        self.bytes.extend(data);
    }

    /// The dynamic symbols, and all of them. A local one tells disassemblers where the descriptor ends.
    fn symbols(&self, contents: &Contents) -> [Vec<u8>; 2] {
        const LOCAL_OBJECT: usize = 0x01;
        const LOCAL_FUNCTION: usize = 0x02;
        const GLOBAL_FUNCTION: usize = 0x12;
        const GLOBAL_OBJECT: usize = 0x11;
        const PROTECTED: usize = 3;
        let symbol = |name, kind, section: usize, start: usize, size| {
            let address = self.sections[section].address + start;
            record(&[
                (name, 4),
                (kind, 1),
                (PROTECTED, 1),
                (section + 1, 2),
                (address, 8),
                (size, 8),
            ])
        };
        let code = symbol(1, GLOBAL_FUNCTION, TEXT, 0, contents.code_bytes);
        let descriptor = symbol(contents.name.len() + 2, GLOBAL_OBJECT, RODATA, 0, SIZE);
        let constants = symbol(
            2 * contents.name.len() + 6,
            LOCAL_OBJECT,
            RODATA,
            SIZE,
            contents.rodata.len() - SIZE,
        );
        let mut name = 2 * contents.name.len() + 7 + CONSTANTS.len();
        let mut locals = constants;
        for (n, (text, start)) in contents.functions.iter().enumerate() {
            let next = contents.functions.get(n + 1);
            let size = next.map_or(contents.code_bytes, |next| next.1 as usize) - *start as usize;
            locals.extend(symbol(name, LOCAL_FUNCTION, TEXT, *start as usize, size));
            name += text.len() + 1;
        }
        let (null, globals) = (vec![0; SYMBOL_SIZE], [code, descriptor].concat());
        [
            [&null[..], &globals].concat(),
            [null, locals, globals].concat(),
        ]
    }

    fn dynamic(&self) -> Vec<u8> {
        let entries = [
            (6, self.sections[DYNSYM].address),
            (11, SYMBOL_SIZE),
            (5, self.sections[DYNSTR].address),
            (10, self.sections[DYNSTR].size),
            (4, self.sections[HASH].address),
            (0, 0),
        ];
        entries
            .iter()
            .flat_each(|&(tag, value)| record(&[(tag, 8), (value, 8)]))
            .collect_vec()
    }

    fn segments(&self) -> Vec<u8> {
        let (read, write, execute) = (4, 2, 1);
        let (load, dynamic, note, own) = (1, 2, 4, 6);
        let [rodata, text] = [self.sections[RODATA], self.sections[TEXT]];
        let headers = Section {
            offset: HEADER_SIZE,
            address: HEADER_SIZE,
            size: SEGMENTS * SEGMENT_SIZE,
            align: 8,
        };
        let read_only = Section {
            size: rodata.offset + rodata.size,
            ..Section::default()
        };
        let segments: [_; SEGMENTS] = [
            (own, read, headers, 8),
            (load, read, read_only, PAGE.max(rodata.align)),
            (load, read | execute, text, PAGE),
            (load, read | write, self.sections[DYNAMIC], PAGE),
            (dynamic, read | write, self.sections[DYNAMIC], 8),
            (note, read, self.sections[NOTE], 4),
        ];
        let entry = |(
            kind,
            flags,
            Section {
                offset,
                address,
                size,
                ..
            },
            align,
        )| {
            record(&[
                (kind, 4),
                (flags, 4),
                (offset, 8),
                (address, 8),
                (address, 8),
                (size, 8),
                (size, 8),
                (align, 8),
            ])
        };
        segments.each().flat_each(entry).collect_vec()
    }

    fn section_headers(&self, count: usize) -> Vec<u8> {
        let (written, loaded, code) = (1, 2, 4);
        let mut headers = vec![0; SECTION_SIZE];
        let mut name = 1;
        for (index, section) in self.sections[..count].iter().enumerate() {
            let (kind, flags, link, entry_size) = match index {
                NOTE => (7, loaded, None, 0),
                DYNSYM => (11, loaded, Some(DYNSTR), SYMBOL_SIZE),
                HASH => (5, loaded, Some(DYNSYM), 4),
                DYNSTR => (3, loaded, None, 0),
                RODATA => (1, loaded, None, 0),
                TEXT => (1, loaded | code, None, 0),
                DYNAMIC => (6, loaded | written, Some(DYNSTR), 16),
                SYMTAB => (2, 0, Some(STRTAB), SYMBOL_SIZE),
                STRTAB | SHSTRTAB => (3, 0, None, 0),
                _ => (1, 0, None, 0),
            };
            // The kernel's two symbols are the last.
            let first_global = match index {
                DYNSYM | SYMTAB => section.size / SYMBOL_SIZE - 2,
                _ => 0,
            };
            headers.extend(record(&[
                (name, 4),
                (kind, 4),
                (flags, 8),
                (section.address, 8),
            ]));
            headers.extend(record(&[
                (section.offset, 8),
                (section.size, 8),
                (link.map_or(0, |link| link + 1), 4),
            ]));
            headers.extend(record(&[
                (first_global, 4),
                (section.align, 8),
                (entry_size, 8),
            ]));
            name += NAMES[index].len() + 1;
        }
        headers
    }
}

pub fn write(contents: &Contents) -> Vec<u8> {
    let mut note = Vec::new();
    for (owner, kind, data) in contents.notes {
        note.extend(record(&[(owner.len() + 1, 4), (data.len(), 4), (*kind, 4)]));
        for &part in &[format!("{owner}\0").as_bytes(), data] {
            note.extend(part);
            note.resize(note.len().next_multiple_of(4), 0);
        }
    }
    let strings = format!("\0{0}\0{0}.kd\0", contents.name);
    // One bucket, which chains both symbols.
    let hash = record(&[1, 3, 1, 0, 2, 0].map_each(|word| (word, 4)));

    let bytes = vec![0; HEADER_SIZE + SEGMENTS * SEGMENT_SIZE];
    let mut file = Writer {
        bytes,
        sections: Default::default(),
    };
    file.add(NOTE, 4, &note);
    file.add(DYNSYM, 8, &[0; 3 * SYMBOL_SIZE]);
    file.add(HASH, 4, &hash);
    file.add(DYNSTR, 1, strings.as_bytes());
    file.add(
        RODATA,
        contents.rodata_align.max(CODE_ALIGN),
        contents.rodata,
    );
    file.add(TEXT, CODE_ALIGN, contents.text);
    file.add(DYNAMIC, 8, &file.dynamic());
    for (n, section) in (contents.debug)(file.sections[TEXT].address)
        .iter()
        .enumerate()
    {
        file.add(DEBUG + n, 1, section);
    }
    let [symbols, with_locals] = file.symbols(contents);
    file.add(SYMTAB, 8, &with_locals);
    let functions = contents
        .functions
        .iter()
        .map(|function| function.0.replace('\0', "?") + "\0");
    let names = format!("{strings}{CONSTANTS}\0{}", functions.collect_vec().join(""));
    file.add(STRTAB, 1, names.as_bytes());
    let count = NAMES.len() - usize::from(!contents.own_chip_only);
    file.add(
        SHSTRTAB,
        1,
        format!("\0{}\0", NAMES[..count].join("\0")).as_bytes(),
    );
    let section_headers = file.bytes.len().next_multiple_of(8);
    file.bytes.resize(section_headers, 0);
    file.bytes.extend(file.section_headers(count));

    // 64-bit, little-endian, the HSA ABI with code object v5; a shared object for AMDGPU.
    let mut head = b"\x7fELF\x02\x01\x01\x40\x03\0\0\0\0\0\0\0".to_vec();
    head.extend(record(&[
        (3, 2),
        (224, 2),
        (1, 4),
        (0, 8),
        (HEADER_SIZE, 8),
        (section_headers, 8),
    ]));
    head.extend_from_slice(&contents.flags.to_le_bytes());
    let sizes = [
        HEADER_SIZE,
        SEGMENT_SIZE,
        SEGMENTS,
        SECTION_SIZE,
        count + 1,
        SHSTRTAB + 1,
    ];
    head.extend(record(&sizes.map_each(|size| (size, 2))));
    head.extend(file.segments());
    file.bytes[..head.len()].copy_from_slice(&head);
    file.bytes[file.sections[DYNSYM].offset..][..symbols.len()].copy_from_slice(&symbols);
    file.bytes
}
