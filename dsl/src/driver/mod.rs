//! What the runtime needs from a GPU driver or an emulator.
//!
//! Any thread may call a driver. Work on one stream runs in order, and streams are independent.
//! The caller keeps sizes above zero, addresses inside allocations, and handles alive.
#![allow(unsafe_code)]

pub(crate) mod amd;
pub(crate) mod emulator;
pub(crate) mod gpu;
pub(crate) mod image;
mod linear;

use crate::grid::Shape;
use crate::{Properties, Result};
use isowave_emu::tensor_map::TensorMap;
use isowave_precondition::Input;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::time::Duration;

/// What opening a device gives.
pub(crate) struct Opened {
    pub driver: Arc<dyn Driver>,
    pub images: Box<dyn image::Images>,
    pub properties: Properties,
}

/// A driver's name for a stream, an event, a graph or a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Raw(pub usize);

pub(crate) const DEFAULT_STREAM: Raw = Raw(0);

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Stream,
    Event,
    Graph,
}

/// A handle that is destroyed with this.
pub(crate) struct Owned {
    pub raw: Raw,
    kind: Kind,
    driver: Arc<dyn Driver>,
}

impl Owned {
    pub fn stream(driver: &Arc<dyn Driver>) -> Result<Self> {
        Ok(Self::new(driver, Kind::Stream, driver.create_stream()?))
    }

    pub fn event(driver: &Arc<dyn Driver>, timed: bool) -> Result<Self> {
        Ok(Self::new(driver, Kind::Event, driver.create_event(timed)?))
    }

    pub fn new(driver: &Arc<dyn Driver>, kind: Kind, raw: Raw) -> Self {
        let driver = driver.clone();
        Self { raw, kind, driver }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // This fails only on a device that is lost, which every other call reports.
        let _ = self.driver.destroy(self.kind, self.raw);
    }
}

/// An entry point that a driver has loaded. It stays loaded until the driver is dropped.
pub(crate) struct Function {
    raw: Raw,
    /// The dynamic shared memory that it can have without asking for more.
    shared_limit: AtomicU32,
}

pub(crate) struct Launch<'a> {
    pub shape: Shape,
    pub dynamic_shared: u32,
    /// A pointer to the bytes of each of the entry point's parameters.
    pub pieces: &'a mut [*mut c_void],
}

impl Launch<'_> {
    /// # Safety
    /// A parameter's bytes must lie within its piece, and be initialised.
    #[inline]
    pub unsafe fn read(&self, input: Input) -> u64 {
        match input {
            Input::Blocks(axis) => self.shape.blocks[usize::from(axis)].into(),
            Input::Threads(axis) => self.shape.threads[usize::from(axis)].into(),
            Input::Param {
                piece,
                offset,
                bytes,
            } => {
                let at = self.pieces[usize::from(piece)].wrapping_byte_add(offset.into());
                // SAFETY: the caller's promise.
                unsafe {
                    match bytes {
                        1 => at.cast::<u8>().read().into(),
                        2 => at.cast::<u16>().read_unaligned().into(),
                        4 => at.cast::<u32>().read_unaligned().into(),
                        _ => at.cast::<u64>().read_unaligned(),
                    }
                }
            }
        }
    }
}

/// The two ends of a copy.
#[derive(Clone, Copy)]
pub(crate) enum Transfer {
    ToDevice { from: *const u8, to: u64 },
    ToHost { from: u64, to: *mut u8 },
    OnDevice { from: u64, to: u64 },
}

pub(crate) trait Driver: Send + Sync {
    /// The memory is aligned to [`ALIGNMENT`](crate::device_buffer::ALIGNMENT), and holds any bytes.
    fn allocate(&self, bytes: usize) -> Result<u64>;

    /// No queued work may use the memory.
    fn free(&self, address: u64) -> Result<()>;

    /// As [`allocate`](Self::allocate), in page-locked host memory.
    fn allocate_pinned(&self, bytes: usize) -> Result<*mut u8>;

    /// # Safety
    /// It must be a whole allocation that nothing uses any more.
    unsafe fn free_pinned(&self, host: *mut u8, bytes: usize) -> Result<()>;

    fn zero(&self, stream: Raw, address: u64, bytes: usize) -> Result<()>;

    /// # Safety
    /// Host memory must be valid until the copy has run. What is read there need not all be
    /// initialised, and what is written is.
    unsafe fn copy(&self, stream: Raw, transfer: Transfer, bytes: usize) -> Result<()>;

    fn load(&self, binary: &[u8], entry: &str) -> Result<Function>;

    /// # Safety
    /// The pieces must match the entry point's parameters, and the kernel must touch only memory
    /// that nothing else is using.
    unsafe fn launch(&self, stream: Raw, function: &Function, launch: Launch<'_>) -> Result<()>;

    /// How many blocks one multiprocessor runs at once.
    fn occupancy(&self, function: &Function, threads: u32, dynamic_shared: u32) -> Result<usize>;

    /// The stream is not ordered with the default one.
    fn create_stream(&self) -> Result<Raw>;

    fn create_event(&self, timed: bool) -> Result<Raw>;

    fn destroy(&self, kind: Kind, raw: Raw) -> Result<()>;

    /// Returns when the stream is idle.
    fn wait(&self, stream: Raw) -> Result<()>;

    /// Puts the event after the stream's work so far.
    fn record(&self, event: Raw, stream: Raw) -> Result<()>;

    /// Holds the stream's later work back until the place where the event now stands.
    fn follow(&self, stream: Raw, event: Raw) -> Result<()>;

    /// Returns when the event is reached.
    fn wait_for_event(&self, event: Raw) -> Result<()>;

    fn is_reached(&self, event: Raw) -> Result<bool>;

    /// Both events must be timed and reached. If `end` came first, it gives zero.
    fn elapsed(&self, start: Raw, end: Raw) -> Result<Duration>;

    /// From here on the stream's launches and copies on the device are recorded, and do not run.
    fn begin_capture(&self, stream: Raw) -> Result<()>;

    /// Whether anybody, such as another library, has begun that.
    #[cfg(feature = "cudarc")]
    fn is_capturing(&self, _stream: Raw) -> Result<bool> {
        Ok(false)
    }

    /// Gives the graph of what was recorded.
    fn end_capture(&self, stream: Raw) -> Result<Raw>;

    /// # Safety
    /// As for each launch in the graph.
    unsafe fn launch_graph(&self, stream: Raw, graph: Raw) -> Result<()>;

    /// A `CUtensorMap`, if the driver has its own form of one. The map must be valid.
    fn encode_tensor_map(&self, _map: &TensorMap) -> Result<Option<[u8; 128]>> {
        Ok(None)
    }

    /// What has been executed since the last call, if the driver counts.
    fn take_executed(&self) -> Option<isowave_emu::Stats> {
        None
    }

    /// The CUDA context, if that is what the driver works in.
    #[cfg(feature = "cudarc")]
    fn cuda_context(&self) -> Option<Raw> {
        None
    }
}

impl dyn Driver + '_ {
    /// Copies, and waits for the stream.
    ///
    /// # Safety
    /// As for [`Driver::copy`]. The host memory must not be pinned, unless the caller keeps it
    /// after a failure.
    pub unsafe fn copy_now(&self, stream: Raw, transfer: Transfer, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise. Drivers have done with pageable memory when they return.
        unsafe { self.copy(stream, transfer, bytes) }?;
        self.wait(stream)
    }

    pub fn write(&self, stream: Raw, to: u64, bytes: &[u8]) -> Result<()> {
        let from = bytes.as_ptr();
        // SAFETY: the slice outlives the copy.
        unsafe { self.copy_now(stream, Transfer::ToDevice { from, to }, bytes.len()) }
    }

    pub fn read(&self, stream: Raw, from: u64, bytes: &mut [u8]) -> Result<()> {
        let to = bytes.as_mut_ptr();
        // SAFETY: the slice outlives the copy.
        unsafe { self.copy_now(stream, Transfer::ToHost { from, to }, bytes.len()) }
    }
}
