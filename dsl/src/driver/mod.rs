//! What the runtime needs from a GPU driver or an emulator.
//!
//! A driver has one queue: everything that it is asked to do happens in order. The caller keeps
//! sizes above zero and addresses inside allocations.
#![allow(unsafe_code)]

pub(crate) mod cuda;
pub(crate) mod emulator;
pub(crate) mod image;

use crate::grid::Shape;
use crate::{Result, Target};
use std::ffi::c_void;
use std::time::Duration;

/// What never changes about an open device.
pub(crate) struct Properties {
    pub model: String,
    pub target: Target,
    pub emulated: bool,
    pub max_shared_bytes: usize,
}

/// An entry point that a driver has loaded. It stays loaded until the driver is dropped.
#[derive(Clone, Copy)]
pub(crate) struct Function(usize);

pub(crate) struct Launch<'a> {
    pub shape: Shape,
    pub dynamic_shared: u32,
    /// A pointer to the bytes of each of the entry point's parameters.
    pub pieces: &'a mut [*mut c_void],
}

pub(crate) trait Driver: image::Images + Send {
    /// The memory is aligned to [`ALIGNMENT`](crate::device_buffer::ALIGNMENT), and holds any bytes.
    fn allocate(&mut self, bytes: usize) -> Result<u64>;

    /// The device must be idle.
    fn free(&mut self, address: u64) -> Result<()>;

    fn zero(&mut self, address: u64, bytes: usize) -> Result<()>;

    /// # Safety
    /// `host` must be readable for `bytes` bytes, which need not all be initialised.
    unsafe fn write(&mut self, address: u64, host: *const u8, bytes: usize) -> Result<()>;

    /// # Safety
    /// `host` must be writable for `bytes` bytes. On success they are all initialised.
    unsafe fn read(&mut self, address: u64, host: *mut u8, bytes: usize) -> Result<()>;

    fn load(&mut self, binary: &[u8], entry: &str) -> Result<Function>;

    /// # Safety
    /// The pieces must match the entry point's parameters, and the kernel must touch only memory
    /// that nothing else is using.
    unsafe fn launch(&mut self, function: Function, launch: Launch<'_>) -> Result<()>;

    /// Whether a launch has finished when `launch` returns.
    fn is_synchronous(&self) -> bool;

    /// Returns when the device is idle.
    fn wait(&mut self) -> Result<()>;

    /// Starts the device's stopwatch once the work queued so far is done.
    fn start_timer(&mut self) -> Result<()>;

    /// Waits for the work queued so far, and reads the stopwatch.
    fn stop_timer(&mut self) -> Result<Duration>;

    /// What has been executed since the last call, if the driver counts.
    fn take_executed(&mut self) -> Option<isowave_emu::Stats> {
        None
    }
}
