//! The functions of the vendors' libraries, which are loaded at run time.
//!
//! HIP's module API mirrors CUDA's driver API, so one table serves both. Device addresses are
//! integers in one and pointers in the other, which 64-bit calling conventions pass alike.

use crate::driver::Raw;
use crate::error::fail;
use crate::{Error, ErrorKind, Result};
use libloading::Library;
use std::ffi::{CStr, c_char, c_void};

/// A library's status. Both vendors use the same numbers for what they have in common.
pub(super) type Code = u32;

/// A function of a library.
pub(super) struct Entry<F> {
    pub name: &'static str,
    pub function: F,
}

/// Calls an [`Entry`], and has `$reporter` turn its status into a `Result`.
macro_rules! call {
    ($reporter:expr, $entry:expr $(, $argument:expr)* $(,)?) => {
        match ($entry.function)($($argument),*) {
            0 => Ok(()),
            code => Err($reporter.error($entry.name, code)),
        }
    };
}
pub(super) use call;

/// Declares a struct of [`Entry`]s. A row has one name for each vendor that the table serves.
macro_rules! table {
    ($table:ident { $($field:ident $($name:literal)+ ($($param:ty),*);)+ }) => {
        pub(super) struct $table {
            $(pub $field: super::api::Entry<unsafe extern "C" fn($($param),*) -> super::api::Code>,)+
        }

        impl $table {
            /// # Safety
            /// The names in that column must have the table's signatures in the library.
            pub unsafe fn load(library: &'static libloading::Library, column: usize) -> Result<Self> {
                // SAFETY: the caller's promise.
                unsafe { Ok(Self { $($field: super::api::entry(library, [$($name),+][column])?,)+ }) }
            }
        }
    };
}
pub(super) use table;

table!(Common {
    init "cuInit" "hipInit" (u32);
    count "cuDeviceGetCount" "hipGetDeviceCount" (*mut i32);
    allocate "cuMemAlloc_v2" "hipMalloc" (*mut u64, usize);
    free "cuMemFree_v2" "hipFree" (u64);
    allocate_pinned "cuMemHostAlloc" "hipHostMalloc" (*mut *mut u8, usize, u32);
    free_pinned "cuMemFreeHost" "hipHostFree" (*mut u8);
    fill "cuMemsetD8Async" "hipMemsetD8Async" (u64, u8, usize, Raw);
    to_device "cuMemcpyHtoDAsync_v2" "hipMemcpyHtoDAsync" (u64, *const u8, usize, Raw);
    to_host "cuMemcpyDtoHAsync_v2" "hipMemcpyDtoHAsync" (*mut u8, u64, usize, Raw);
    on_device "cuMemcpyDtoDAsync_v2" "hipMemcpyDtoDAsync" (u64, u64, usize, Raw);
    load "cuModuleLoadDataEx" "hipModuleLoadDataEx"
        (*mut Raw, *const c_void, u32, *mut u32, *mut *mut c_void);
    unload "cuModuleUnload" "hipModuleUnload" (Raw);
    function "cuModuleGetFunction" "hipModuleGetFunction" (*mut Raw, Raw, *const c_char);
    launch "cuLaunchKernel" "hipModuleLaunchKernel"
        (Raw, u32, u32, u32, u32, u32, u32, u32, Raw, *mut *mut c_void, *mut *mut c_void);
    occupancy "cuOccupancyMaxActiveBlocksPerMultiprocessor"
        "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor" (*mut i32, Raw, i32, usize);
    create_stream "cuStreamCreate" "hipStreamCreateWithFlags" (*mut Raw, u32);
    destroy_stream "cuStreamDestroy_v2" "hipStreamDestroy" (Raw);
    wait "cuStreamSynchronize" "hipStreamSynchronize" (Raw);
    follow "cuStreamWaitEvent" "hipStreamWaitEvent" (Raw, Raw, u32);
    create_event "cuEventCreate" "hipEventCreateWithFlags" (*mut Raw, u32);
    destroy_event "cuEventDestroy_v2" "hipEventDestroy" (Raw);
    record "cuEventRecord" "hipEventRecord" (Raw, Raw);
    wait_for_event "cuEventSynchronize" "hipEventSynchronize" (Raw);
    query_event "cuEventQuery" "hipEventQuery" (Raw);
    elapsed "cuEventElapsedTime" "hipEventElapsedTime" (*mut f32, Raw, Raw);
    begin_capture "cuStreamBeginCapture_v2" "hipStreamBeginCapture" (Raw, u32);
    end_capture "cuStreamEndCapture" "hipStreamEndCapture" (Raw, *mut Raw);
    instantiate "cuGraphInstantiateWithFlags" "hipGraphInstantiateWithFlags" (*mut Raw, Raw, u64);
    destroy_template "cuGraphDestroy" "hipGraphDestroy" (Raw);
    destroy_graph "cuGraphExecDestroy" "hipGraphExecDestroy" (Raw);
    launch_graph "cuGraphLaunch" "hipGraphLaunch" (Raw, Raw);
});

/// Loads the first of `names` that the system finds. It stays loaded for good.
pub(super) fn library(what: &str, names: &[&str]) -> Result<&'static Library> {
    // SAFETY: loading the library runs its initialisers, which is the only way to use it.
    let load = |name: &&str| unsafe { Library::new(*name) }.ok();
    match names.iter().find_map(load) {
        Some(library) => Ok(Box::leak(Box::new(library))),
        None => fail!(
            NoDevice,
            "no {what} is installed (none of {} could be loaded)",
            names.join(", ")
        ),
    }
}

/// # Safety
/// `F` must be the function's type.
pub(super) unsafe fn entry<F: Copy>(
    library: &'static Library,
    name: &'static str,
) -> Result<Entry<F>> {
    // SAFETY: the caller's promise, and the library is never unloaded.
    match unsafe { library.get::<F>(name) } {
        Ok(function) => Ok(Entry {
            name,
            function: *function,
        }),
        Err(_) => fail!(
            Driver,
            "the driver has no `{name}`; install CUDA 12 or ROCm 6, or later"
        ),
    }
}

/// The text before the first NUL.
pub(super) fn c_text(bytes: &[u8]) -> String {
    let text = CStr::from_bytes_until_nul(bytes).unwrap_or_default();
    text.to_string_lossy().into_owned()
}

/// # Safety
/// `description` must be null or a C string.
#[cold]
pub(super) unsafe fn error(
    vendor: &str,
    function: &str,
    code: Code,
    description: *const c_char,
) -> Error {
    let (kind, advice) = match (code, function) {
        // No device, or only the toolkit's stub of a driver.
        (100 | 34, _) => (ErrorKind::NoDevice, ""),
        // HIP's first call says "invalid device" if the machine has no AMD kernel driver.
        (101, "hipInit") => (ErrorKind::NoDevice, ""),
        (2, _) => (ErrorKind::OutOfMemory, ""),
        (222, _) => (ErrorKind::Driver, "; update the NVIDIA driver"),
        (701, _) => (
            ErrorKind::BlockSize,
            "; use a smaller block, or state it with `#[kernel(block = ..)]`",
        ),
        // A bad address, a time-out, a bad stack, instruction or alignment, or another exception.
        (700 | 702 | 714..=719, _) => (
            ErrorKind::Fault,
            "; a kernel faulted, and the driver refuses all further work on this card",
        ),
        _ => (ErrorKind::Driver, ""),
    };
    let description = match description.is_null() {
        true => "unknown error".into(),
        // SAFETY: the caller's promise.
        false => unsafe { CStr::from_ptr(description) }.to_string_lossy(),
    };
    let message = format!("{description} ({vendor} error {code} from {function}){advice}");
    Error::new(kind, message)
}
