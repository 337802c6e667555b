//! Untyped access for the benchmarks: binaries from other compilers, timing and instruction counts.
#![allow(unsafe_code)]

use crate::driver::{Function, Launch};
use crate::{BufferArg, Device, Grid, Result};
pub use isowave_emu::Stats;
use std::ffi::c_void;
use std::time::Duration;

/// An entry point that isowave did not compile. It stays loaded until its device is dropped.
pub struct Foreign {
    device: Device,
    function: Function,
}

impl Foreign {
    /// Loads PTX text, a cubin or an AMD code object, whichever the device takes.
    pub fn load(device: &Device, binary: &[u8], entry: &str) -> Result<Self> {
        let function = device.session().driver.load(binary, entry)?;
        let device = device.clone();
        Ok(Self { device, function })
    }

    /// Launches it with the bytes of each parameter, and no status record.
    ///
    /// # Safety
    ///
    /// `params` must match the entry point's in number and size, and the kernel must stay within
    /// buffers of this device.
    pub unsafe fn launch(
        &self,
        grid: Grid,
        dynamic_shared: u32,
        params: &[impl AsRef<[u8]>],
    ) -> Result<()> {
        let Some(shape) = grid.resolve(None, 1)? else {
            return Ok(());
        };
        let pointers = params.iter().map(|bytes| bytes.as_ref().as_ptr());
        let mut pieces: Vec<*mut c_void> = pointers.map(|p| p.cast_mut().cast()).collect();
        let launch = Launch {
            shape,
            dynamic_shared,
            pieces: &mut pieces,
        };
        // SAFETY: the caller's promise.
        unsafe { self.device.session().launch_function(self.function, launch) }
    }
}

/// The device address of a buffer's first element.
pub fn address<T>(buffer: &impl BufferArg<T>) -> u64 {
    buffer.region().address
}

/// How long the device takes over what `work` queues: by events on a card, by the clock on an
/// emulator. A device has one stopwatch, so calls must not overlap.
pub fn time(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    device.session().driver.start_timer()?;
    work()?;
    let elapsed = device.session().driver.stop_timer()?;
    device.sync()?;
    Ok(elapsed)
}

/// What an emulator has executed since the last call, or `None` for a card.
pub fn take_executed(device: &Device) -> Option<Stats> {
    device.session().driver.take_executed()
}
