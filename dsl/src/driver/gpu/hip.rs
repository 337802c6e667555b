//! What HIP does in its own way: cards, and code objects for the exact chip.

use super::api::{self, Api, Code, Common, c_text, call, table};
use super::{Gpu, Vendor};
use crate::driver::Opened;
use crate::driver::amd::Chip;
use crate::driver::linear::Linear;
use crate::{Properties, Result};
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
    describe "hipGetErrorString" (Code) -> *const c_char;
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
    api: Api,
    own: Own,
}

impl Library {
    fn get() -> Result<&'static Self> {
        static LIBRARY: OnceLock<Library> = OnceLock::new();
        if let Some(library) = LIBRARY.get() {
            return Ok(library);
        }
        let library = api::library("HIP runtime", NAMES, |_| true)?;
        // SAFETY: the tables follow hip_runtime_api.h.
        let loaded = unsafe {
            let own = Own::load(library, 0)?;
            let describe = own.describe.function;
            let api = Api {
                vendor: "HIP",
                common: Common::load(library, 1)?,
                describe: Box::new(move |code| describe(code)),
            };
            Self { api, own }
        };
        Ok(LIBRARY.get_or_init(|| loaded))
    }
}

struct Hip {
    library: &'static Library,
    ordinal: i32,
    chip: Chip,
}

pub(crate) fn count() -> Result<usize> {
    Library::get()?.api.count()
}

pub(crate) fn open(ordinal: usize) -> Result<Opened> {
    let library @ Library { api, own } = Library::get()?;
    let ordinal = api.ordinal(ordinal)?;
    // SAFETY: the struct is all integers.
    let mut found: DeviceProperties = unsafe { std::mem::zeroed() };
    // SAFETY: the result goes to a local of the right size.
    unsafe { call!(api, own.properties, &mut found, ordinal) }?;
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
    let hip = Hip {
        library,
        ordinal,
        chip,
    };
    let driver = Gpu::open(api, Arc::new(hip));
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
    fn bind(&self) -> Result<()> {
        // SAFETY: no memory is involved.
        unsafe { call!(self.library.api, self.library.own.bind, self.ordinal) }
    }

    fn adapt(&self, binary: &mut [u8]) -> Result<()> {
        self.chip.relabel(binary)
    }
}
