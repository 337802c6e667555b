//! NVIDIA cards, through the CUDA driver API, which cudarc loads at run time.
//!
//! Work goes to the legacy default stream of the card's primary context, so it is ordered with
//! that of other CUDA libraries in the process. Any thread may call, so each call first binds the
//! context.

use super::{Driver, Function, Launch, Properties};
use crate::error::fail;
use crate::{Error, ErrorKind, Result, Target};
use cudarc::driver::sys::{
    self, CUdevice_attribute as Attribute, CUfunction_attribute as FunctionAttribute,
    CUjit_option as JitOption, CUresult as Code,
};
use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr;
use std::time::Duration;

/// Kernels are compiled for `sm_75`.
const OLDEST_CARD: (c_int, c_int) = (7, 5);
/// The shared memory, static and dynamic together, that a function gets without asking for more.
const DEFAULT_SHARED_BYTES: u32 = 48 * 1024;
const JIT_LOG_BYTES: usize = 16 * 1024;
const DEFAULT_STREAM: sys::CUstream = ptr::null_mut();

/// Calls the driver, and turns its status into a `Result`.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        match sys::$function($($argument),*) as u32 {
            0 => Ok(()),
            code => Err(error(stringify!($function), code)),
        }
    };
}

mod image;

struct Cuda {
    card: sys::CUdevice,
    context: sys::CUcontext,
    modules: Vec<sys::CUmodule>,
    functions: Vec<LoadedFunction>,
    /// The start and the end of a timing, once one has been asked for.
    events: Vec<sys::CUevent>,
}

struct LoadedFunction {
    handle: sys::CUfunction,
    dynamic_shared_limit: u32,
}

// SAFETY: the driver's handles are valid on every thread that binds their context.
unsafe impl Send for Cuda {}

pub(crate) fn open(ordinal: u16) -> Result<(Box<dyn Driver>, Properties)> {
    // SAFETY: loading the driver runs its initialisers, which is the only way to use it.
    if !unsafe { sys::is_culib_present() } {
        fail!(
            NoDevice,
            "no CUDA driver is installed (libcuda.so or nvcuda.dll was not found)"
        );
    }
    let (mut count, mut card, mut name) = (0, 0, [0u8; 256]);
    // SAFETY: the library is present, and each pointer is to a local of the type and size asked for.
    unsafe {
        call!(cuInit(0))?;
        call!(cuDeviceGetCount(&mut count))?;
        if c_int::from(ordinal) >= count {
            fail!(NoDevice, "the number of CUDA cards is {count}");
        }
        call!(cuDeviceGet(&mut card, ordinal.into()))?;
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, card))?;
    }
    let attribute = |attribute| {
        let mut value = 0;
        // SAFETY: `value` is an int.
        unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, card)) }.map(|()| value)
    };
    let model = c_text(&name);
    let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    if (major, minor) < OLDEST_CARD {
        fail!(
            Driver,
            "the {model} has compute capability {major}.{minor}, and kernels need {}.{}",
            OLDEST_CARD.0,
            OLDEST_CARD.1
        );
    }
    let shared = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;

    let mut context = ptr::null_mut();
    // SAFETY: `context` is a handle, which `drop` releases.
    unsafe { call!(cuDevicePrimaryCtxRetain(&mut context, card)) }?;
    let driver = Cuda {
        card,
        context,
        modules: Vec::new(),
        functions: Vec::new(),
        events: Vec::new(),
    };
    let properties = Properties {
        model,
        target: Target::Ptx,
        emulated: false,
        max_shared_bytes: shared as usize,
    };
    Ok((Box::new(driver), properties))
}

impl Cuda {
    #[inline]
    fn bind(&self) -> Result<()> {
        // SAFETY: the context is retained for as long as `self` lives.
        unsafe { call!(cuCtxSetCurrent(self.context)) }
    }

    fn compile(&mut self, binary: &[u8]) -> Result<sys::CUmodule> {
        // PTX must end in a NUL, and a cubin must be aligned.
        let mut image = vec![0u64; binary.len() / 8 + 1];
        bytemuck::cast_slice_mut(&mut image)[..binary.len()].copy_from_slice(binary);
        let mut log = vec![0u8; JIT_LOG_BYTES];
        let mut options = [
            JitOption::CU_JIT_ERROR_LOG_BUFFER,
            JitOption::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        // A number is passed in place of its option's pointer.
        let mut values: [*mut c_void; 2] = [
            log.as_mut_ptr().cast(),
            ptr::without_provenance_mut(JIT_LOG_BYTES - 1),
        ];
        let mut module = ptr::null_mut();
        // SAFETY: the image ends in a NUL, each option has its value, and the log outlives the call.
        let loaded = unsafe {
            call!(cuModuleLoadDataEx(
                &mut module,
                image.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr()
            ))
        };
        loaded.map_err(|error| {
            let message = format!("{error}\n{}", c_text(&log));
            Error::new(error.kind(), message.trim_end())
        })?;
        self.modules.push(module);
        Ok(module)
    }
}

impl Driver for Cuda {
    fn allocate(&mut self, bytes: usize) -> Result<u64> {
        self.bind()?;
        let mut address = 0;
        // SAFETY: `address` is a device pointer.
        unsafe { call!(cuMemAlloc_v2(&mut address, bytes)) }?;
        Ok(address)
    }

    fn free(&mut self, address: u64) -> Result<()> {
        self.bind()?;
        // SAFETY: no host memory is involved, and the device is idle.
        unsafe { call!(cuMemFree_v2(address)) }
    }

    fn zero(&mut self, address: u64, bytes: usize) -> Result<()> {
        self.bind()?;
        // SAFETY: no host memory is involved.
        unsafe { call!(cuMemsetD8_v2(address, 0, bytes)) }
    }

    unsafe fn write(&mut self, address: u64, host: *const u8, bytes: usize) -> Result<()> {
        self.bind()?;
        // SAFETY: the caller's promise. The driver has done with `host` when it returns.
        unsafe { call!(cuMemcpyHtoD_v2(address, host.cast(), bytes)) }
    }

    unsafe fn read(&mut self, address: u64, host: *mut u8, bytes: usize) -> Result<()> {
        self.bind()?;
        // SAFETY: the caller's promise. The copy is complete when the driver returns.
        unsafe { call!(cuMemcpyDtoH_v2(host.cast(), address, bytes)) }
    }

    fn load(&mut self, binary: &[u8], entry: &str) -> Result<Function> {
        let entry = CString::new(entry).map_err(|error| Error::new(ErrorKind::Driver, error))?;
        self.bind()?;
        let module = self.compile(binary)?;
        let (mut handle, mut static_shared) = (ptr::null_mut(), 0);
        let attribute = FunctionAttribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES;
        // SAFETY: the module is loaded, the name ends in a NUL, and the results go to locals.
        unsafe {
            call!(cuModuleGetFunction(&mut handle, module, entry.as_ptr()))?;
            call!(cuFuncGetAttribute(&mut static_shared, attribute, handle))?;
        }
        self.functions.push(LoadedFunction {
            handle,
            dynamic_shared_limit: DEFAULT_SHARED_BYTES.saturating_sub(static_shared as u32),
        });
        Ok(Function(self.functions.len() - 1))
    }

    unsafe fn launch(&mut self, function: Function, launch: Launch<'_>) -> Result<()> {
        self.bind()?;
        let function = &mut self.functions[function.0];
        let (handle, shared) = (function.handle, launch.dynamic_shared);
        if shared > function.dynamic_shared_limit {
            let attribute = FunctionAttribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function is loaded.
            unsafe { call!(cuFuncSetAttribute(handle, attribute, shared as c_int)) }?;
            function.dynamic_shared_limit = shared;
        }
        let (blocks, threads) = (launch.shape.blocks, launch.shape.threads);
        // SAFETY: the caller's promise. The driver copies the parameters before it returns.
        unsafe {
            call!(cuLaunchKernel(
                handle,
                blocks[0],
                blocks[1],
                blocks[2],
                threads[0],
                threads[1],
                threads[2],
                shared,
                DEFAULT_STREAM,
                launch.pieces.as_mut_ptr(),
                ptr::null_mut()
            ))
        }
    }

    fn is_synchronous(&self) -> bool {
        false
    }

    fn wait(&mut self) -> Result<()> {
        self.bind()?;
        // SAFETY: no host memory is involved.
        unsafe { call!(cuStreamSynchronize(DEFAULT_STREAM)) }
    }

    fn start_timer(&mut self) -> Result<()> {
        self.bind()?;
        while self.events.len() < 2 {
            let mut event = ptr::null_mut();
            // SAFETY: `event` is a handle, which `drop` destroys.
            unsafe { call!(cuEventCreate(&mut event, 0)) }?;
            self.events.push(event);
        }
        // SAFETY: the event exists.
        unsafe { call!(cuEventRecord(self.events[0], DEFAULT_STREAM)) }
    }

    fn stop_timer(&mut self) -> Result<Duration> {
        self.bind()?;
        let (start, end, mut milliseconds) = (self.events[0], self.events[1], 0.0);
        // SAFETY: both events exist, and the result goes to a local.
        unsafe {
            call!(cuEventRecord(end, DEFAULT_STREAM))?;
            call!(cuEventSynchronize(end))?;
            call!(cuEventElapsedTime(&mut milliseconds, start, end))?;
        }
        Ok(Duration::from_secs_f64(
            f64::from(milliseconds).max(0.0) / 1e3,
        ))
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // SAFETY: each handle is live, and is not used again. Failures have no remedy here.
        unsafe {
            if self.bind().is_ok() {
                for &event in &self.events {
                    sys::cuEventDestroy_v2(event);
                }
                for &module in &self.modules {
                    sys::cuModuleUnload(module);
                }
            }
            sys::cuDevicePrimaryCtxRelease_v2(self.card);
        }
    }
}

fn c_text(bytes: &[u8]) -> String {
    let text = CStr::from_bytes_until_nul(bytes).unwrap_or_default();
    text.to_string_lossy().into_owned()
}

/// A newer driver has codes that cudarc's enum lacks, so they are handled as numbers.
#[cold]
fn error(function: &str, code: u32) -> Error {
    let is = |known: Code| known as u32 == code;
    let faults = [
        Code::CUDA_ERROR_ILLEGAL_ADDRESS,
        Code::CUDA_ERROR_LAUNCH_TIMEOUT,
        Code::CUDA_ERROR_HARDWARE_STACK_ERROR,
        Code::CUDA_ERROR_ILLEGAL_INSTRUCTION,
        Code::CUDA_ERROR_MISALIGNED_ADDRESS,
        Code::CUDA_ERROR_INVALID_ADDRESS_SPACE,
        Code::CUDA_ERROR_INVALID_PC,
        Code::CUDA_ERROR_LAUNCH_FAILED,
    ];
    let (kind, advice) = if is(Code::CUDA_ERROR_NO_DEVICE) || is(Code::CUDA_ERROR_STUB_LIBRARY) {
        (ErrorKind::NoDevice, "")
    } else if is(Code::CUDA_ERROR_OUT_OF_MEMORY) {
        (ErrorKind::OutOfMemory, "")
    } else if is(Code::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) {
        let advice = "; use a smaller block, or state it with `#[kernel(block = ..)]`";
        (ErrorKind::BlockSize, advice)
    } else if is(Code::CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
        (ErrorKind::Driver, "; update the NVIDIA driver")
    } else if faults.into_iter().any(is) {
        let advice = "; a kernel faulted, and CUDA refuses all further work on this card";
        (ErrorKind::Fault, advice)
    } else {
        (ErrorKind::Driver, "")
    };
    let description = describe(code).unwrap_or_else(|| "unknown error".to_owned());
    let message = format!("{description} (CUDA error {code} from {function}){advice}");
    Error::new(kind, message)
}

fn describe(code: u32) -> Option<String> {
    type GetErrorString = unsafe extern "C" fn(u32, *mut *const std::ffi::c_char) -> u32;
    let mut text = ptr::null();
    // SAFETY: that is the function's signature. What it gives is null or a static C string.
    unsafe {
        let function = sys::culib()
            .get::<GetErrorString>("cuGetErrorString")
            .ok()?;
        function(code, &mut text);
        (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
    }
}
