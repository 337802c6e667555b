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

pub(super) const STUB_LIBRARY: Code = 34;
const NO_DEVICE: Code = 100;

/// A function of a library.
pub(super) struct Entry<F> {
    pub name: &'static str,
    pub function: F,
}

/// Calls an [`Entry`], and has an [`Api`] turn its status into a `Result`.
macro_rules! call {
    ($api:expr, $entry:expr $(, $argument:expr)* $(,)?) => {
        $api.check($entry.name, ($entry.function)($($argument),*))
    };
}
pub(super) use call;

/// Declares a struct of [`Entry`]s. A row has one name for each vendor that the table serves.
macro_rules! table {
    ($table:ident { $($field:ident $($name:literal)+ ($($param:ty),*) $(-> $result:ty)?;)+ }) => {
        #[cfg_attr(not(feature = "cudarc"), allow(dead_code))]
        pub(super) struct $table {$(
            pub $field: super::api::Entry<
                unsafe extern "system" fn($($param),*) -> table!(@result $($result)?),
            >,
        )+}

        impl $table {
            /// # Safety
            /// The names in that column must have the table's signatures in the library.
            #[allow(clippy::missing_transmute_annotations)]
            pub unsafe fn load(library: &'static libloading::Library, column: usize) -> Result<Self> {
                Ok(Self {$($field: {
                    let name = [$($name),+][column];
                    let address = super::api::symbol(library, name)?;
                    // SAFETY: the caller's promise, and the library is never unloaded.
                    let function = unsafe { std::mem::transmute(address) };
                    super::api::Entry { name, function }
                },)+})
            }
        }
    };
    (@result) => { super::api::Code };
    (@result $result:ty) => { $result };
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
    is_capturing "cuStreamIsCapturing" "hipStreamIsCapturing" (Raw, *mut u32);
    end_capture "cuStreamEndCapture" "hipStreamEndCapture" (Raw, *mut Raw);
    instantiate "cuGraphInstantiateWithFlags" "hipGraphInstantiateWithFlags" (*mut Raw, Raw, u64);
    destroy_template "cuGraphDestroy" "hipGraphDestroy" (Raw);
    destroy_graph "cuGraphExecDestroy" "hipGraphExecDestroy" (Raw);
    launch_graph "cuGraphLaunch" "hipGraphLaunch" (Raw, Raw);
});

/// A vendor's library, as far as both are alike.
pub(super) struct Api {
    pub vendor: &'static str,
    pub common: Common,
    /// Gives null or a static C string.
    pub describe: Box<dyn Fn(Code) -> *const c_char + Send + Sync>,
}

impl Api {
    #[inline]
    pub fn check(&self, function: &str, code: Code) -> Result<()> {
        match code {
            0 => Ok(()),
            _ => Err(self.error(function, code)),
        }
    }

    /// Starts the library, and counts its cards.
    pub fn count(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: the result goes to a local.
        unsafe {
            call!(self, self.common.init, 0)?;
            call!(self, self.common.count, &mut count)?;
        }
        Ok(count as usize)
    }

    /// Starts the library, and refuses a card that the machine lacks.
    pub fn ordinal(&self, card: usize) -> Result<i32> {
        let count = self.count()?;
        if card >= count {
            fail!(NoDevice, "the number of {} cards is {count}", self.vendor);
        }
        Ok(card as i32)
    }

    #[cold]
    fn error(&self, function: &str, code: Code) -> Error {
        let (kind, advice) = match (code, function) {
            (NO_DEVICE | STUB_LIBRARY, _) => (ErrorKind::NoDevice, ""),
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
        let (vendor, description) = (self.vendor, (self.describe)(code));
        let description = match description.is_null() {
            true => "unknown error".into(),
            // SAFETY: `describe` gives a C string.
            false => unsafe { CStr::from_ptr(description) }.to_string_lossy(),
        };
        let message = format!("{description} ({vendor} error {code} from {function}){advice}");
        Error::new(kind, message)
    }
}

/// Loads the first of `names` that the system finds and that `is_real`. It stays loaded for good.
pub(super) fn library(
    what: &str,
    names: &[&str],
    is_real: fn(&Library) -> bool,
) -> Result<&'static Library> {
    for name in names {
        // SAFETY: loading the library runs its initialisers, which is the only way to use it.
        if let Ok(library) = unsafe { Library::new(*name) }
            && is_real(&library)
        {
            return Ok(Box::leak(Box::new(library)));
        }
    }
    fail!(
        NoDevice,
        "no {what} is installed (none of {names:?} could be loaded)"
    )
}

pub(super) fn symbol(library: &Library, name: &str) -> Result<unsafe extern "system" fn()> {
    // SAFETY: the function is not called under this type.
    match unsafe { library.get::<unsafe extern "system" fn()>(name) } {
        Ok(function) => Ok(*function),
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
