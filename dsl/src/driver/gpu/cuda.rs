//! What CUDA's driver does in its own way: cards, contexts, large shared memory, tensor maps.
//!
//! Work goes to the card's primary context, which other CUDA libraries in the process share.

use super::api::{self, Code, Common, c_text, call, table};
use super::textures::{self, Textures};
use super::{Gpu, Vendor};
use crate::driver::{Function, Opened, Raw};
use crate::error::fail;
use crate::{Error, Properties, Result, Target};
use isowave_emu::tensor_map::TensorMap;
use std::ffi::c_char;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

const NAMES: &[&str] = match cfg!(windows) {
    true => &["nvcuda.dll"],
    false => &["libcuda.so", "libcuda.so.1"],
};
/// Kernels are compiled for `sm_75`.
const OLDEST_CARD: (usize, usize) = (7, 5);
/// The shared memory, static and dynamic together, that a function gets without asking for more.
const DEFAULT_SHARED_BYTES: u32 = 48 * 1024;

const DEVICE_MULTIPROCESSOR_COUNT: u32 = 16;
const DEVICE_MAX_THREADS_PER_MULTIPROCESSOR: u32 = 39;
const DEVICE_COMPUTE_CAPABILITY_MAJOR: u32 = 75;
const DEVICE_COMPUTE_CAPABILITY_MINOR: u32 = 76;
const DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: u32 = 97;
const FUNCTION_SHARED_SIZE_BYTES: u32 = 1;
const FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;

table!(Own {
    describe "cuGetErrorString" (Code, *mut *const c_char);
    card "cuDeviceGet" (*mut i32, i32);
    name "cuDeviceGetName" (*mut u8, i32, i32);
    attribute "cuDeviceGetAttribute" (*mut i32, u32, i32);
    memory "cuDeviceTotalMem_v2" (*mut usize, i32);
    retain "cuDevicePrimaryCtxRetain" (*mut Raw, i32);
    release "cuDevicePrimaryCtxRelease_v2" (i32);
    bind "cuCtxSetCurrent" (Raw);
    function_attribute "cuFuncGetAttribute" (*mut i32, u32, Raw);
    set_function_attribute "cuFuncSetAttribute" (Raw, u32, i32);
});

// Drivers before CUDA 12 lack it.
table!(Hopper {
    encode "cuTensorMapEncodeTiled"
        (*mut Encoded, u32, u32, u64, *const u64, *const u64, *const u32, *const u32, u32, u32, u32, u32);
});

/// `CUtensorMap`.
#[repr(C, align(128))]
pub(super) struct Encoded([u8; 128]);

pub(super) struct Library {
    hopper: Result<Hopper>,
    common: Common,
    own: Own,
    pub textures: textures::Functions,
}

impl Library {
    fn get() -> Result<&'static Self> {
        static LIBRARY: OnceLock<Library> = OnceLock::new();
        if let Some(library) = LIBRARY.get() {
            return Ok(library);
        }
        let library = api::library("CUDA driver", NAMES)?;
        // SAFETY: the tables follow cuda.h.
        let loaded = unsafe {
            Self {
                common: Common::load(library, 0)?,
                hopper: Hopper::load(library, 0),
                own: Own::load(library, 0)?,
                textures: textures::Functions::load(library, 0)?,
            }
        };
        Ok(LIBRARY.get_or_init(|| loaded))
    }

    #[cold]
    pub fn error(&self, function: &str, code: Code) -> Error {
        let mut text = ptr::null();
        // SAFETY: the driver gives null or a static C string.
        unsafe {
            (self.own.describe.function)(code, &mut text);
            api::error("CUDA", function, code, text)
        }
    }
}

/// A card's primary context, retained for as long as this lives.
pub(super) struct Cuda {
    pub library: &'static Library,
    card: i32,
    context: Raw,
}

pub(crate) fn count() -> Result<usize> {
    let (library, mut count) = (Library::get()?, 0);
    // SAFETY: the result goes to a local.
    unsafe {
        call!(library, library.common.init, 0)?;
        call!(library, library.common.count, &mut count)?;
    }
    Ok(count as usize)
}

pub(crate) fn open(ordinal: usize) -> Result<Opened> {
    let count = count()?;
    if ordinal >= count {
        fail!(NoDevice, "the number of CUDA cards is {count}");
    }
    let library = Library::get()?;
    let (mut card, mut context) = (0, Raw::default());
    // SAFETY: the result goes to a local.
    unsafe { call!(library, library.own.card, &mut card, ordinal as i32) }?;
    let properties = properties(library, card)?;
    // SAFETY: the result goes to a local, and `drop` releases it.
    unsafe { call!(library, library.own.retain, &mut context, card) }?;
    let driver = Arc::new(Gpu::new(Cuda {
        library,
        card,
        context,
    }));
    Ok(Opened {
        images: Box::new(Textures(driver.clone())),
        driver,
        properties,
    })
}

fn properties(library: &Library, card: i32) -> Result<Properties> {
    let (mut name, mut memory_bytes) = ([0u8; 256], 0);
    // SAFETY: each pointer is to a local of the type and size asked for.
    unsafe {
        call!(library, library.own.name, name.as_mut_ptr(), 255, card)?;
        call!(library, library.own.memory, &mut memory_bytes, card)?;
    }
    let attribute = |attribute| {
        let mut value = 0;
        // SAFETY: the result goes to a local.
        unsafe { call!(library, library.own.attribute, &mut value, attribute, card) }?;
        Result::<_>::Ok(value as usize)
    };
    let model = c_text(&name);
    let major = attribute(DEVICE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(DEVICE_COMPUTE_CAPABILITY_MINOR)?;
    if (major, minor) < OLDEST_CARD {
        fail!(
            Driver,
            "the {model} has compute capability {major}.{minor}, and kernels need {}.{}",
            OLDEST_CARD.0,
            OLDEST_CARD.1
        );
    }
    Ok(Properties {
        model,
        architecture: format!("sm_{major}{minor}"),
        sm: Some((major * 10 + minor) as u32),
        target: Target::Ptx,
        is_emulator: false,
        memory_bytes,
        multiprocessors: attribute(DEVICE_MULTIPROCESSOR_COUNT)?,
        max_threads_per_multiprocessor: attribute(DEVICE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        max_shared_bytes: attribute(DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
    })
}

impl Vendor for Cuda {
    #[inline]
    fn api(&self) -> &'static Common {
        &self.library.common
    }

    fn error(&self, function: &str, code: Code) -> Error {
        self.library.error(function, code)
    }

    #[inline]
    fn bind(&self) -> Result<()> {
        // SAFETY: the context is retained.
        unsafe { call!(self, self.library.own.bind, self.context) }
    }

    fn shared_limit(&self, function: Raw) -> Result<u32> {
        let (get, mut fixed) = (&self.library.own.function_attribute, 0);
        // SAFETY: the function is loaded, and the result goes to a local.
        unsafe { call!(self, get, &mut fixed, FUNCTION_SHARED_SIZE_BYTES, function) }?;
        Ok(DEFAULT_SHARED_BYTES.saturating_sub(fixed as u32))
    }

    #[inline]
    fn allow_shared(&self, function: &Function, bytes: u32) -> Result<()> {
        if bytes > function.shared_limit.load(Relaxed) {
            let set = &self.library.own.set_function_attribute;
            let attribute = FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function is loaded.
            unsafe { call!(self, set, function.raw, attribute, bytes as i32) }?;
            function.shared_limit.store(bytes, Relaxed);
        }
        Ok(())
    }

    fn encode_tensor_map(&self, map: &TensorMap) -> Result<Option<[u8; 128]>> {
        const NOT_INTERLEAVED: u32 = 0;
        const PROMOTE_128_BYTES: u32 = 2;
        const FILL_ZERO: u32 = 0;
        let hopper = self.library.hopper.as_ref().map_err(Error::clone)?;
        // `UINT8`, `UINT16`, `UINT32` and `UINT64`: a copy moves bits.
        let element = [0, 1, 2, 4][map.element_bytes.ilog2() as usize];
        let swizzle = (map.swizzle_bytes / 16).ilog2();
        let (tile, mut encoded) = (map.box_size.map(|n| n as u32), Encoded([0; 128]));
        self.bind()?;
        // SAFETY: each array has an entry for each of the two axes, but the strides one fewer.
        unsafe {
            call!(
                self,
                hopper.encode,
                &mut encoded,
                element,
                2,
                map.address,
                map.size.as_ptr(),
                &map.row_bytes,
                tile.as_ptr(),
                [1, 1].as_ptr(),
                NOT_INTERLEAVED,
                swizzle,
                PROMOTE_128_BYTES,
                FILL_ZERO,
            )
        }?;
        Ok(Some(encoded.0))
    }

    #[cfg(feature = "cudarc")]
    fn cuda_context(&self) -> Option<Raw> {
        Some(self.context)
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // SAFETY: the context was retained, and is not used again. A failure has no remedy here.
        unsafe { (self.library.own.release.function)(self.card) };
    }
}
