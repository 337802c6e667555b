//! The status record through which a kernel reports a panic, and the log through which it prints.
//!
//! docs/abi.md gives the layout. The log follows the record in the same allocation.
#![allow(unsafe_code)]

use isowave_lean::*;

use crate::driver::{Driver, Raw};
use crate::error::fail;
use crate::kernel::Site;
use crate::{Dim3, Kernel, Panic, Result, format};
use bytemuck::{Pod, Zeroable};
use std::sync::Arc;

/// A log record is kept if it starts within this many 8-byte words.
const LOG_WORDS: u64 = 1 << 17;

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Record {
    /// The index of the panic's site plus one, or zero.
    site: u32,
    block: [u32; 3],
    thread: [u32; 3],
    unused: u32,
    values: [u64; 8],
    log_address: u64,
    log_capacity: u64,
    log_cursor: u64,
    reserved: u64,
}

const _: () = assert!(size_of::<Record>() == 128);
// SAFETY: it is all integers.
unsafe impl Zeroable for Record {}
// SAFETY: it is all integers, and their sizes add up to its own.
unsafe impl Pod for Record {}

/// One loaded kernel's record on the device. The device must be idle when it is dropped.
pub(crate) struct Status {
    pub address: u64,
    /// The size of the log, with room for the longest record to start at its capacity.
    log_words: usize,
    driver: Arc<dyn Driver>,
    /// Carries the copies, and outlives them.
    stream: Raw,
}

impl Drop for Status {
    fn drop(&mut self) {
        // This fails only on a device that is lost, which every other call reports.
        let _ = self.driver.free(self.address);
    }
}

impl Status {
    pub fn allocate(driver: &Arc<dyn Driver>, stream: Raw, kernel: &Kernel) -> Result<Self> {
        let longest = kernel
            .0
            .prints
            .iter()
            .map(|site| site.values.len())
            .greatest();
        let log_words = longest.map_or(0, |values| LOG_WORDS as usize + values);
        let status = Self {
            address: driver.allocate(size_of::<Record>() + 8 * log_words)?,
            log_words,
            driver: driver.clone(),
            stream,
        };
        status.reset()?;
        Ok(status)
    }

    fn read(&self) -> Result<Record> {
        let mut record = Record::default();
        (self.driver).read(
            self.stream,
            self.address,
            bytemuck::bytes_of_mut(&mut record),
        )?;
        Ok(record)
    }

    /// Whether a launch has panicked or printed. It may still be running.
    pub fn has_news(&self) -> Result<bool> {
        let record = self.read()?;
        Ok(record.site != 0 || record.log_cursor != 0)
    }

    fn log_address(&self) -> u64 {
        self.address + size_of::<Record>() as u64
    }

    fn reset(&self) -> Result<()> {
        let mut record = Record::default();
        if self.log_words != 0 {
            record.log_address = self.log_address();
            record.log_capacity = LOG_WORDS;
        }
        (self.driver).write(self.stream, self.address, bytemuck::bytes_of(&record))
    }

    /// Prints the log, takes the panic, and readies the record for more launches. The device must
    /// be idle.
    pub fn collect(&self, kernel: &Kernel) -> Result<Option<Panic>> {
        let record = self.read()?;
        self.reset()?;
        if record.log_cursor != 0 {
            self.print_log(kernel, record.log_cursor)?;
        }
        let Some(index) = record.site.checked_sub(1) else {
            return Ok(None);
        };
        let site = site(kernel, kernel.0.panics, index.into())?;
        Ok(Some(Panic {
            kernel: kernel.name().to_owned(),
            file: site.file.to_owned(),
            line: site.line,
            message: format::message(site, &record.values),
            block: Dim3::from_axes(record.block),
            thread: Dim3::from_axes(record.thread),
        }))
    }

    fn print_log(&self, kernel: &Kernel, cursor: u64) -> Result<()> {
        let mut words = vec![0u64; cursor.min(self.log_words as u64) as usize];
        let bytes = bytemuck::cast_slice_mut(&mut words);
        self.driver.read(self.stream, self.log_address(), bytes)?;
        let mut text = String::new();
        let mut position = 0;
        while position < words.len().min(LOG_WORDS as usize) {
            let site = site(kernel, kernel.0.prints, words[position])?;
            text += &format::message(site, &words[position + 1..]);
            position += 1 + site.values.len();
        }
        // Unlike a write to `stdout()`, `print!` is captured by the test harness.
        print!("{text}");
        if (position as u64) < cursor {
            eprintln!(
                "kernel `{}` printed more than its log of {} KiB holds; the rest is lost",
                kernel.name(),
                LOG_WORDS * 8 / 1024
            );
        }
        Ok(())
    }
}

fn site(kernel: &Kernel, sites: &'static [Site], index: u64) -> Result<&'static Site> {
    match usize::try_from(index).ok().and_then(|i| sites.get(i)) {
        Some(site) => Ok(site),
        None => fail!(
            Fault,
            "the status record of kernel `{}` was overwritten",
            kernel.name()
        ),
    }
}
