//! The line table: `.file` and `.loc`.

use isowave_ir::lean::*;
use std::fmt::Write;

use isowave_ir::Loc;

use crate::writer::Writer;

/// The source files named so far. PTX numbers them from one.
#[derive(Default)]
pub struct Files<'m>(Vec<&'m str>);

impl<'m> Files<'m> {
    fn number(&mut self, file: &'m str) -> usize {
        let known = self.0.iter().position(|&known| known == file);
        1 + known.unwrap_or_else(|| {
            self.0.push(file);
            self.0.len() - 1
        })
    }

    /// A string in PTX is ASCII and has no escapes, so what it cannot hold is written as in a URL.
    pub fn declare(&self, out: &mut String) {
        for (number, file) in (1..).beside(&self.0) {
            _ = write!(out, ".file {number} \"");
            for byte in file.bytes() {
                match byte {
                    b'\\' => out.push('/'),
                    b'"' | b'%' | ..b' ' | 0x7f.. => _ = write!(out, "%{byte:02X}"),
                    _ => out.push(byte.into()),
                }
            }
            out.push_str("\"\n");
        }
    }
}

impl Writer<'_> {
    /// Says where the instructions that follow came from.
    pub fn locate(&mut self, loc: Loc) {
        let place = &self.module.locations[loc];
        if self.loc.replace(loc) != Some(loc) && !place.file.is_empty() {
            let file = self.files.number(&place.file);
            _ = writeln!(self.text, "\t.loc {file} {} {}", place.line, place.column);
        }
    }
}
