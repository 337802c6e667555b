//! The functions that only HIP has.

use super::{put, put_text};
use crate::code::*;
use crate::context::CAPACITY;
use crate::driver::{Handle, Vendor};
use std::ffi::{CStr, c_char, c_void};
use std::slice;

/// LLVM's `EF_AMDGPU_MACH` numbers.
const MACHINES: [(&str, u8); 12] = [
    ("gfx1100", 0x41),
    ("gfx1150", 0x43),
    ("gfx1103", 0x44),
    ("gfx1101", 0x46),
    ("gfx1102", 0x47),
    ("gfx1200", 0x48),
    ("gfx1151", 0x4a),
    ("gfx942", 0x4c),
    ("gfx1201", 0x4e),
    ("gfx950", 0x4f),
    ("gfx1152", 0x55),
    ("gfx1153", 0x58),
];

exports! { driver, vendor;
    fn hipInit(flags: u32) {
        require(flags == 0)
    }

    fn hipSetDevice(device: i32) {
        driver.set_hip_device(device)
    }

    // The offsets are a C compiler's, for hip_runtime_api.h.
    fn hipGetDevicePropertiesR0600(properties: *mut u8, device: i32) {
        let chip = &driver.chips[vendor.card(device)?];
        require(!properties.is_null())?;
        properties.write_bytes(0xff, 1472);
        put_text(properties.cast(), 256, "HIP stand-in");
        put(properties.add(288).cast(), CAPACITY)?;
        put(properties.add(296).cast(), vendor.max_shared() as usize)?;
        put(properties.add(388).cast(), 48)?;
        put(properties.add(624).cast(), 2048)?;
        put_text(properties.add(1160).cast(), 256, chip);
        Ok(())
    }

    // Like the real one, it ignores the options.
    fn hipModuleLoadDataEx(
        module: *mut Handle,
        image: *const u8,
        count: u32,
        options: *const u32,
        values: *mut *mut c_void
    ) {
        require(!image.is_null())?;
        let object = elf(image).ok_or(INVALID_IMAGE)?;
        check_chip(object, driver.current_chip())?;
        put(module, driver.current(Vendor::Hip)?.load(object).map_err(|_| INVALID_IMAGE)?)
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(code: Code) -> *const c_char {
    describe(code).unwrap_or(c"unknown error").as_ptr()
}

/// The bytes of an ELF file. As in HIP, its section headers say where it ends.
unsafe fn elf<'a>(image: *const u8) -> Option<&'a [u8]> {
    // SAFETY: the caller gives a C string or a whole ELF file.
    unsafe {
        let start = CStr::from_ptr(image.cast()).to_bytes();
        start.starts_with(b"\x7fELF").then_some(())?;
        let word = |at: usize| image.add(at).cast::<usize>().read_unaligned();
        let (headers, count) = (word(40), image.add(60).cast::<u16>().read_unaligned());
        let headers = (0..usize::from(count)).map(|index| headers + 64 * index);
        let ends = headers.map(|header| (header + 64).max(word(header + 24) + word(header + 32)));
        Some(slice::from_raw_parts(image, ends.max()?))
    }
}

/// The loader demands the card's own chip, in the header and in the metadata.
fn check_chip(object: &[u8], id: &str) -> Result {
    let chip = id.split(':').next().unwrap_or(id);
    let label = format!("amdgcn-amd-amdhsa--{chip}");
    let is_named = (object.windows(label.len())).any(|window| window == label.as_bytes());
    let fits = is_named && MACHINES.contains(&(chip, object[48]));
    fits.then_some(()).ok_or(NO_BINARY_FOR_GPU)
}
