//! The status record through which a kernel reports a panic, and the log through which it prints.
//!
//! docs/abi.md gives the layout. The log follows the record in the same allocation.
#![allow(unsafe_code)]

use crate::driver::Driver;
use crate::error::fail;
use crate::kernel::Site;
use crate::{Dim3, Kernel, Panic, Result, format};
use bytemuck::{Pod, Zeroable};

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

/// One loaded kernel's record on the device.
pub(crate) struct Status {
    pub address: u64,
    /// The size of the log, with room for the longest record to start at its capacity.
    log_words: usize,
}

impl Status {
    /// Gives `None` for a kernel that never touches its record.
    pub fn allocate(driver: &mut dyn Driver, kernel: &Kernel) -> Result<Option<Self>> {
        let longest = kernel.0.prints.iter().map(|site| site.values.len()).max();
        if longest.is_none() && kernel.0.panics.is_empty() {
            return Ok(None);
        }
        let log_words = longest.map_or(0, |values| LOG_WORDS as usize + values);
        let address = driver.allocate(size_of::<Record>() + 8 * log_words)?;
        let status = Self { address, log_words };
        status.reset(driver)?;
        Ok(Some(status))
    }

    fn log_address(&self) -> u64 {
        self.address + size_of::<Record>() as u64
    }

    fn reset(&self, driver: &mut dyn Driver) -> Result<()> {
        let mut record = Record::default();
        if self.log_words != 0 {
            record.log_address = self.log_address();
            record.log_capacity = LOG_WORDS;
        }
        // SAFETY: the allocation starts with a record.
        unsafe {
            driver.write(
                self.address,
                (&raw const record).cast(),
                size_of::<Record>(),
            )
        }
    }

    /// Prints the log, takes the panic, and readies the record for more launches. The device must
    /// be idle.
    pub fn collect(&self, driver: &mut dyn Driver, kernel: &Kernel) -> Result<Option<Panic>> {
        let mut record = [Record::default()];
        read(driver, self.address, &mut record)?;
        let [record] = record;
        if record.site == 0 && record.log_cursor == 0 {
            return Ok(None);
        }
        self.reset(driver)?;
        if record.log_cursor != 0 {
            self.print_log(driver, kernel, record.log_cursor)?;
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

    fn print_log(&self, driver: &mut dyn Driver, kernel: &Kernel, cursor: u64) -> Result<()> {
        let mut words = vec![0u64; cursor.min(self.log_words as u64) as usize];
        read(driver, self.log_address(), &mut words)?;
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

fn read<T: Pod>(driver: &mut dyn Driver, address: u64, data: &mut [T]) -> Result<()> {
    // SAFETY: `data` is writable, and any bytes are a valid `T`.
    unsafe { driver.read(address, data.as_mut_ptr().cast(), size_of_val(data)) }
}
