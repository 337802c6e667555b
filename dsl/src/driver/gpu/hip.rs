//! What HIP does in its own way: cards, and code objects for the exact chip.

use super::api::{self, Code, Common, Entry, c_text, call, table};
use super::{Gpu, Vendor};
use crate::driver::amd::Chip;
use crate::driver::linear::Linear;
use crate::driver::{Driver, Opened};
use crate::error::fail;
use crate::{Error, Properties, Result};
use std::ffi::c_char;
use std::mem::offset_of;
use std::sync::{Arc, OnceLock};

const NAMES: &[&str] = match cfg!(windows) {
    true => &["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"],
    false => &[
        "libamdhip64.so",
        "libamdhip64.so.7",
        "libamdhip64.so.6",
        "/opt/rocm/lib/libamdhip64.so",
    ],
};

table!(Own {
    bind "hipSetDevice" (i32);
    properties "hipGetDevicePropertiesR0600" (*mut DeviceProperties, i32);
});

/// `hipDeviceProp_tR0600`, whose layout is frozen by its name.
#[repr(C)]
pub(super) struct DeviceProperties {
    name: [u8; 256],
    _identity: [u8; 32],
    total_global_mem: usize,
    shared_mem_per_block: usize,
    _limits: [u8; 84],
    multi_processor_count: i32,
    _textures: [u8; 232],
    max_threads_per_multi_processor: i32,
    _features: [u8; 532],
    gcn_arch_name: [u8; 256],
    _rest: [u8; 56],
}

// What a C compiler makes of hip_runtime_api.h.
const _: () = {
    assert!(offset_of!(DeviceProperties, total_global_mem) == 288);
    assert!(offset_of!(DeviceProperties, multi_processor_count) == 388);
    assert!(offset_of!(DeviceProperties, max_threads_per_multi_processor) == 624);
    assert!(offset_of!(DeviceProperties, gcn_arch_name) == 1160);
    assert!(size_of::<DeviceProperties>() == 1472);
};

struct Library {
    common: Common,
    own: Own,
    describe: Entry<unsafe extern "C" fn(Code) -> *const c_char>,
}

impl Library {
    fn get() -> Result<&'static Self> {
        static LIBRARY: OnceLock<Library> = OnceLock::new();
        if let Some(library) = LIBRARY.get() {
            return Ok(library);
        }
        let library = api::library("HIP runtime", NAMES)?;
        // SAFETY: the tables follow hip_runtime_api.h.
        let loaded = unsafe {
            Self {
                common: Common::load(library, 1)?,
                own: Own::load(library, 0)?,
                describe: api::entry(library, "hipGetErrorString")?,
            }
        };
        Ok(LIBRARY.get_or_init(|| loaded))
    }

    #[cold]
    fn error(&self, function: &str, code: Code) -> Error {
        // SAFETY: HIP gives a static C string for any code.
        unsafe { api::error("HIP", function, code, (self.describe.function)(code)) }
    }
}

struct Hip {
    library: &'static Library,
    ordinal: i32,
    chip: Chip,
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
        fail!(NoDevice, "the number of HIP cards is {count}");
    }
    let (library, ordinal) = (Library::get()?, ordinal as i32);
    // SAFETY: the struct is all integers.
    let mut found: DeviceProperties = unsafe { std::mem::zeroed() };
    // SAFETY: the result goes to a local of the right size.
    unsafe { call!(library, library.own.properties, &mut found, ordinal) }?;
    let model = c_text(&found.name);
    let chip = Chip::find(&c_text(&found.gcn_arch_name))
        .map_err(|error| error.context(format_args!("the {model} is not supported")))?;
    let properties = Properties {
        model,
        architecture: chip.name.to_owned(),
        sm: None,
        target: chip.target,
        is_emulator: false,
        memory_bytes: found.total_global_mem,
        multiprocessors: found.multi_processor_count as usize,
        max_threads_per_multiprocessor: found.max_threads_per_multi_processor as usize,
        // gfx950 has more, but its code is gfx942's.
        max_shared_bytes: found.shared_mem_per_block.min(64 * 1024),
    };
    let driver: Arc<dyn Driver> = Arc::new(Gpu::new(Hip {
        library,
        ordinal,
        chip,
    }));
    let images = Box::new(Linear {
        driver: driver.clone(),
        target: chip.target,
    });
    Ok(Opened {
        driver,
        images,
        properties,
    })
}

impl Vendor for Hip {
    #[inline]
    fn api(&self) -> &'static Common {
        &self.library.common
    }

    fn error(&self, function: &str, code: Code) -> Error {
        self.library.error(function, code)
    }

    #[inline]
    fn bind(&self) -> Result<()> {
        // SAFETY: no memory is involved.
        unsafe { call!(self, self.library.own.bind, self.ordinal) }
    }

    fn adapt(&self, binary: &mut [u8]) -> Result<()> {
        self.chip.relabel(binary)
    }
}
