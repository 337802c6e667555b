//! For the benchmarks, the tests and the fuzzer: binaries from other compilers, instruction
//! counts, and switches.
#![allow(unsafe_code)]

use crate::driver::{Function, Launch, emulator};
use crate::session::{Lane, Large, Use};
use crate::{BufferArg, Device, Grid, Result, Target};
pub use isowave_emu::Stats;
use std::ffi::c_void;

/// An entry point that isowave did not compile. It stays loaded until its device is dropped.
pub struct Foreign {
    device: Device,
    function: Function,
}

impl Foreign {
    /// Loads PTX text, a cubin or an AMD code object, whichever the device takes.
    #[inline]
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
        let session = self.device.session();
        session.submit(Lane::DEFAULT, &[Use::EVERYTHING], |stream| {
            // SAFETY: the caller's promise.
            unsafe { session.driver.launch(stream, &self.function, launch) }
        })
    }
}

/// The device address of a buffer's first element.
pub fn address<T>(buffer: &impl BufferArg<T>) -> u64 {
    buffer.region().address
}

/// Whether the device runs a kernel's ordinary binary even where its proved one would do.
pub fn ignore_proofs(device: &Device, ignore: bool) {
    device.session().lock().kernels.ignores_proofs = ignore;
}

/// Makes the device run a kernel's coarse binary in launches of any size, or in none.
pub fn coarsen(device: &Device, always: bool) {
    let threads = if always { 0 } else { u64::MAX };
    device.session().lock().kernels.large = Large { threads, row: 0 };
}

/// An emulator that lets `adjust` change each launch before it runs.
#[inline]
pub fn open_emulator(target: Target, adjust: fn(&mut isowave_emu::Launch<'_>)) -> Device {
    let opened = emulator::open(&target.to_string(), adjust).expect("each target has an emulator");
    Device::new(format!("emu:{target}"), opened)
}

/// What an emulator has executed since the last call, or `None` for a card.
pub fn take_executed(device: &Device) -> Option<Stats> {
    device.session().driver.take_executed()
}
