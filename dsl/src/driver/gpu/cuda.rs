//! What CUDA's driver does in its own way: cards, contexts, large shared memory, tensor maps.
//!
//! Work goes to the card's primary context, which other CUDA libraries in the process share.

use super::api::{self, Api, Code, Common, c_text, call, table};
use super::textures::{self, Textures};
use super::{Gpu, Vendor};
use crate::driver::{Opened, Raw};
use crate::error::fail;
use crate::{Error, Properties, Result, Target};
use isowave_emu::tensor_map::TensorMap;
use std::ffi::c_char;
use std::ptr;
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
    current "cuCtxGetCurrent" (*mut Raw);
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
    pub api: Api,
    own: Own,
    hopper: Result<Hopper>,
    pub textures: textures::Functions,
}

impl Library {
    fn get() -> Result<&'static Self> {
        static LIBRARY: OnceLock<Library> = OnceLock::new();
        if let Some(library) = LIBRARY.get() {
            return Ok(library);
        }
        let library = api::library("CUDA driver", NAMES, is_driver)?;
        // SAFETY: the tables follow cuda.h.
        let loaded = unsafe {
            let own = Own::load(library, 0)?;
            let describe = own.describe.function;
            Self {
                api: Api {
                    vendor: "CUDA",
                    common: Common::load(library, 0)?,
                    describe: Box::new(move |code| {
                        let mut text = ptr::null();
                        describe(code, &mut text);
                        text
                    }),
                },
                own,
                hopper: Hopper::load(library, 0),
                textures: textures::Functions::load(library, 0)?,
            }
        };
        Ok(LIBRARY.get_or_init(|| loaded))
    }
}

/// The toolkit has a `libcuda.so` to link against, which must not hide the driver behind it.
fn is_driver(library: &libloading::Library) -> bool {
    type Current = unsafe extern "system" fn(*mut Raw) -> Code;
    // SAFETY: that is the function's type, and the result goes to a local.
    unsafe {
        let current = library.get::<Current>("cuCtxGetCurrent");
        !matches!(current, Ok(current) if current(&mut Raw(0)) == api::STUB_LIBRARY)
    }
}

/// A card's primary context, retained for as long as this lives.
pub(super) struct Cuda {
    pub library: &'static Library,
    card: i32,
    context: Raw,
}

pub(crate) fn count() -> Result<usize> {
    Library::get()?.api.count()
}

pub(crate) fn open(ordinal: usize) -> Result<Opened> {
    let library @ Library { api, own, .. } = Library::get()?;
    let (ordinal, mut card, mut context) = (api.ordinal(ordinal)?, 0, Raw::default());
    // SAFETY: the result goes to a local.
    unsafe { call!(api, own.card, &mut card, ordinal) }?;
    let properties = properties(library, card)?;
    // SAFETY: the result goes to a local, and `drop` releases it.
    unsafe { call!(api, own.retain, &mut context, card) }?;
    let cuda = Arc::new(Cuda {
        library,
        card,
        context,
    });
    let driver = Gpu::open(api, cuda.clone());
    Ok(Opened {
        images: Box::new(Textures(cuda, driver.clone())),
        driver,
        properties,
    })
}

fn properties(Library { api, own, .. }: &Library, card: i32) -> Result<Properties> {
    let (mut name, mut memory_bytes) = ([0u8; 256], 0);
    // SAFETY: each pointer is to a local of the type and size asked for.
    unsafe {
        call!(api, own.name, name.as_mut_ptr(), 255, card)?;
        call!(api, own.memory, &mut memory_bytes, card)?;
    }
    let attribute = |attribute| {
        let mut value = 0;
        // SAFETY: the result goes to a local.
        unsafe { call!(api, own.attribute, &mut value, attribute, card) }?;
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
    fn bind(&self) -> Result<()> {
        let (Library { api, own, .. }, mut current) = (self.library, Raw::default());
        // SAFETY: the result goes to a local, and the context is retained.
        unsafe {
            // Asking only reads a thread-local variable, and the answer is nearly always ours.
            call!(api, own.current, &mut current)?;
            match current == self.context {
                true => Ok(()),
                false => call!(api, own.bind, self.context),
            }
        }
    }

    fn shared_limit(&self, function: Raw) -> Result<u32> {
        let (api, get, mut fixed) = (&self.library.api, &self.library.own.function_attribute, 0);
        // SAFETY: the function is loaded, and the result goes to a local.
        unsafe { call!(api, get, &mut fixed, FUNCTION_SHARED_SIZE_BYTES, function) }?;
        Ok(DEFAULT_SHARED_BYTES.saturating_sub(fixed as u32))
    }

    fn raise_shared_limit(&self, function: Raw, bytes: u32) -> Result<()> {
        let (api, set) = (&self.library.api, &self.library.own.set_function_attribute);
        let attribute = FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function is loaded.
        unsafe { call!(api, set, function, attribute, bytes as i32) }
    }

    fn encode_tensor_map(&self, map: &TensorMap) -> Result<Option<[u8; 128]>> {
        const NOT_INTERLEAVED: u32 = 0;
        const PROMOTE_128_BYTES: u32 = 2;
        const FILL_ZERO: u32 = 0;
        let hopper = self.library.hopper.as_ref().map_err(Error::clone)?;
        // `UINT8`, `UINT16`, `UINT32` and `UINT64`: a copy moves bits.
        let element = [0, 1, 2, 4][map.element_bytes.ilog2() as usize];
        let swizzle = (map.swizzle_bytes / 16).ilog2();
        let tile = [map.box_size[0] as u32, map.box_size[1] as u32];
        let mut encoded = Encoded([0; 128]);
        self.bind()?;
        // SAFETY: each array has an entry for each of the two axes, but the strides one fewer.
        unsafe {
            call!(
                self.library.api,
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
