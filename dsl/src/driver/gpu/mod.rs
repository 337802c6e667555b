//! Cards, through CUDA's driver API or HIP.
//!
//! Any thread may call, and other libraries change the thread's current card, so each call binds
//! ours first.

mod api;
pub(crate) mod cuda;
pub(crate) mod hip;
mod textures;

use super::{Driver, Function, Kind, Launch, Raw, Transfer};
use crate::{Error, ErrorKind, Result};
use api::{Api, Code, c_text, call};
use isowave_emu::tensor_map::TensorMap;
use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

const JIT_LOG_BYTES: usize = 16 * 1024;
// These have the same values in both APIs.
const JIT_ERROR_LOG_BUFFER: u32 = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;
const JIT_GENERATE_LINE_INFO: u32 = 13;
const STREAM_NON_BLOCKING: u32 = 1;
const EVENT_DISABLE_TIMING: u32 = 2;
/// Lets kernels be loaded, and other threads do anything, during a capture.
const CAPTURE_MODE_RELAXED: u32 = 2;
const NOT_READY: Code = 600;

/// What the two APIs do differently.
trait Vendor: Send + Sync {
    /// Makes the card the calling thread's current one.
    fn bind(&self) -> Result<()>;

    /// Fits a binary to the card.
    fn adapt(&self, _binary: &mut [u8]) -> Result<()> {
        Ok(())
    }

    /// The dynamic shared memory that a newly loaded function can have.
    fn shared_limit(&self, _function: Raw) -> Result<u32> {
        Ok(u32::MAX)
    }

    fn raise_shared_limit(&self, _function: Raw, _bytes: u32) -> Result<()> {
        Ok(())
    }

    fn encode_tensor_map(&self, _map: &TensorMap) -> Result<Option<[u8; 128]>> {
        Ok(None)
    }

    #[cfg(feature = "cudarc")]
    fn cuda_context(&self) -> Option<Raw> {
        None
    }
}

struct Gpu {
    api: &'static Api,
    vendor: Arc<dyn Vendor>,
    /// Each with its image, which HIP goes on reading while the module is loaded.
    modules: Mutex<Vec<(Raw, Vec<u64>)>>,
}

/// Binds the card, and calls a function that both vendors have.
macro_rules! bound {
    ($gpu:ident.$function:ident($($argument:expr),*)) => {
        match $gpu.vendor.bind() {
            Ok(()) => call!($gpu.api, $gpu.api.common.$function, $($argument),*),
            unbound => unbound,
        }
    };
}

impl Gpu {
    fn open(api: &'static Api, vendor: Arc<dyn Vendor>) -> Arc<dyn Driver> {
        let modules = Mutex::default();
        Arc::new(Self {
            api,
            vendor,
            modules,
        })
    }

    /// Binds the card, and lets the function have so much dynamic shared memory.
    #[inline]
    fn ready(&self, function: &Function, shared: u32) -> Result<()> {
        self.vendor.bind()?;
        if shared > function.shared_limit.load(Relaxed) {
            self.vendor.raise_shared_limit(function.raw, shared)?;
            function.shared_limit.store(shared, Relaxed);
        }
        Ok(())
    }

    fn load_module(&self, binary: &[u8]) -> Result<Raw> {
        // PTX must end in a NUL, and ELF must be aligned.
        let mut image = vec![0u64; binary.len() / 8 + 1];
        let bytes = &mut bytemuck::cast_slice_mut(&mut image)[..binary.len()];
        bytes.copy_from_slice(binary);
        self.vendor.adapt(bytes)?;
        let mut log = vec![0u8; JIT_LOG_BYTES];
        let mut options = [
            JIT_ERROR_LOG_BUFFER,
            JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
            JIT_GENERATE_LINE_INFO,
        ];
        // A number is passed in place of its option's pointer.
        let mut values: [*mut c_void; 3] = [
            log.as_mut_ptr().cast(),
            ptr::without_provenance_mut(JIT_LOG_BYTES - 1),
            ptr::without_provenance_mut(1),
        ];
        let (mut module, start) = (Raw::default(), image.as_ptr().cast());
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the image ends in a NUL, each option has its value, and the log outlives the call.
        let loaded = unsafe { bound!(self.load(&mut module, start, 3, options, values)) };
        loaded.map_err(|error| {
            let message = format!("{error}\n{}", c_text(&log));
            Error::new(error.kind(), message.trim_end())
        })?;
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        modules.push((module, image));
        Ok(module)
    }
}

impl Driver for Gpu {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the result goes to a local.
        unsafe { bound!(self.allocate(&mut address, bytes)) }?;
        Ok(address)
    }

    fn free(&self, address: u64) -> Result<()> {
        // SAFETY: no host memory is involved, and no work uses the allocation.
        unsafe { bound!(self.free(address)) }
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<*mut u8> {
        let mut host = ptr::null_mut();
        // SAFETY: the result goes to a local.
        unsafe { bound!(self.allocate_pinned(&mut host, bytes, 0)) }?;
        Ok(host)
    }

    unsafe fn free_pinned(&self, host: *mut u8, _: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { bound!(self.free_pinned(host)) }
    }

    fn zero(&self, stream: Raw, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: no host memory is involved.
        unsafe { bound!(self.fill(address, 0, bytes, stream)) }
    }

    unsafe fn copy(&self, stream: Raw, transfer: Transfer, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match transfer {
                Transfer::ToDevice { from, to } => bound!(self.to_device(to, from, bytes, stream)),
                Transfer::ToHost { from, to } => bound!(self.to_host(to, from, bytes, stream)),
                Transfer::OnDevice { from, to } => bound!(self.on_device(to, from, bytes, stream)),
            }
        }
    }

    fn load(&self, binary: &[u8], entry: &str) -> Result<Function> {
        let entry = CString::new(entry).map_err(|error| Error::new(ErrorKind::Driver, error))?;
        let (module, mut raw) = (self.load_module(binary)?, Raw::default());
        // SAFETY: the module is loaded, the name ends in a NUL, and the result goes to a local.
        unsafe { bound!(self.function(&mut raw, module, entry.as_ptr())) }?;
        let shared_limit = self.vendor.shared_limit(raw)?.into();
        Ok(Function { raw, shared_limit })
    }

    unsafe fn launch(&self, stream: Raw, function: &Function, launch: Launch<'_>) -> Result<()> {
        let shared = launch.dynamic_shared;
        self.ready(function, shared)?;
        let ([x, y, z], [width, height, depth]) = (launch.shape.blocks, launch.shape.threads);
        let (pieces, extra) = (launch.pieces.as_mut_ptr(), ptr::null_mut());
        let (api, entry, raw) = (self.api, &self.api.common.launch, function.raw);
        // SAFETY: the caller's promise. The driver copies the parameters before it returns.
        unsafe {
            call!(
                api, entry, raw, x, y, z, width, height, depth, shared, stream, pieces, extra
            )
        }
    }

    fn occupancy(&self, function: &Function, threads: u32, dynamic_shared: u32) -> Result<usize> {
        self.ready(function, dynamic_shared)?;
        let (mut blocks, shared) = (0, dynamic_shared as usize);
        // SAFETY: the function is loaded, and the result goes to a local.
        unsafe { bound!(self.occupancy(&mut blocks, function.raw, threads as i32, shared)) }?;
        Ok(blocks as usize)
    }

    fn create_stream(&self) -> Result<Raw> {
        let mut stream = Raw::default();
        // SAFETY: the result goes to a local.
        unsafe { bound!(self.create_stream(&mut stream, STREAM_NON_BLOCKING)) }?;
        Ok(stream)
    }

    fn create_event(&self, timed: bool) -> Result<Raw> {
        let mut event = Raw::default();
        let flags = if timed { 0 } else { EVENT_DISABLE_TIMING };
        // SAFETY: the result goes to a local.
        unsafe { bound!(self.create_event(&mut event, flags)) }?;
        Ok(event)
    }

    fn destroy(&self, kind: Kind, raw: Raw) -> Result<()> {
        // SAFETY: the handle is live, and of that kind.
        unsafe {
            match kind {
                Kind::Stream => bound!(self.destroy_stream(raw)),
                Kind::Event => bound!(self.destroy_event(raw)),
                Kind::Graph => bound!(self.destroy_graph(raw)),
            }
        }
    }

    fn wait(&self, stream: Raw) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { bound!(self.wait(stream)) }
    }

    fn record(&self, event: Raw, stream: Raw) -> Result<()> {
        // SAFETY: the handles are live.
        unsafe { bound!(self.record(event, stream)) }
    }

    fn follow(&self, stream: Raw, event: Raw) -> Result<()> {
        // SAFETY: the handles are live.
        unsafe { bound!(self.follow(stream, event, 0)) }
    }

    fn wait_for_event(&self, event: Raw) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { bound!(self.wait_for_event(event)) }
    }

    fn is_reached(&self, event: Raw) -> Result<bool> {
        self.vendor.bind()?;
        let query = &self.api.common.query_event;
        // SAFETY: the handle is live.
        match unsafe { (query.function)(event) } {
            NOT_READY => Ok(false),
            code => self.api.check(query.name, code).and(Ok(true)),
        }
    }

    fn elapsed(&self, start: Raw, end: Raw) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: the handles are live, and the result goes to a local.
        unsafe { bound!(self.elapsed(&mut milliseconds, start, end)) }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    fn begin_capture(&self, stream: Raw) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { bound!(self.begin_capture(stream, CAPTURE_MODE_RELAXED)) }
    }

    fn end_capture(&self, stream: Raw) -> Result<Raw> {
        let (mut template, mut graph) = (Raw::default(), Raw::default());
        // SAFETY: the results go to locals, and a graph does not need its template to live on.
        unsafe {
            bound!(self.end_capture(stream, &mut template))?;
            let made = bound!(self.instantiate(&mut graph, template, 0));
            (self.api.common.destroy_template.function)(template);
            made.map(|()| graph)
        }
    }

    #[cfg(feature = "cudarc")]
    fn is_capturing(&self, stream: Raw) -> Result<bool> {
        let mut status = 0;
        // SAFETY: the handle is live, and the result goes to a local.
        unsafe { bound!(self.is_capturing(stream, &mut status)) }?;
        Ok(status != 0)
    }

    unsafe fn launch_graph(&self, stream: Raw, graph: Raw) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { bound!(self.launch_graph(graph, stream)) }
    }

    fn encode_tensor_map(&self, map: &TensorMap) -> Result<Option<[u8; 128]>> {
        self.vendor.encode_tensor_map(map)
    }

    #[cfg(feature = "cudarc")]
    fn cuda_context(&self) -> Option<Raw> {
        self.vendor.cuda_context()
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let modules = self.modules.get_mut();
        let mut modules = std::mem::take(modules.unwrap_or_else(PoisonError::into_inner));
        while let Some((module, _image)) = modules.pop() {
            // SAFETY: the module is not used again. A failure has no remedy here.
            let _ = unsafe { bound!(self.unload(module)) };
        }
    }
}
