//! Which line of source each instruction came from.

use std::sync::Arc;

/// A module's line table. A *site* is an instruction's index, as its emulator counts them.
#[derive(Debug, Default)]
pub struct Lines {
    rows: Vec<Row>,
}

#[derive(Debug)]
struct Row {
    site: usize,
    file: Arc<str>,
    line: u32,
    column: u32,
}

impl Lines {
    /// Starts a row, which lasts until the next. Sites must not fall, and zero means unknown.
    pub fn push(&mut self, site: usize, file: Arc<str>, line: u32, column: u32) {
        self.rows.push(Row {
            site,
            file,
            line,
            column,
        });
    }

    /// `file:line:column`
    pub fn at(&self, site: usize) -> Option<String> {
        let row = self.rows[..self.rows.partition_point(|row| row.site <= site)].last()?;
        match (&row.file, row.line, row.column) {
            (_, 0, _) => None,
            (file, line, 0) => Some(format!("{file}:{line}")),
            (file, line, column) => Some(format!("{file}:{line}:{column}")),
        }
    }
}
