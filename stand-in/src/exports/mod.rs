//! The C functions: the parts of the vendors' APIs that isowave and cudarc use, and the tests' controls.
//!
//! Pointers are checked for null, and otherwise trusted to be what the API's documentation says.

/// Defines each function under each of its names. The body sees the locked driver, and in `$own`
/// the vendor whose name was called.
macro_rules! exports {
    ($driver:ident, $own:ident; $(fn $name:ident $(| $other:ident)? ($($params:tt)*) $body:block)+) => {
        $(exports!(@each $driver, $own, [$name $($other)?] ($($params)*) $body);)+
    };
    (@each $driver:ident, $own:ident, [$($name:ident)+] $params:tt $body:block) => {
        $(exports!(@one $driver, $own, $name $params $body);)+
    };
    (@one $driver:ident, $own:ident, $name:ident($($param:ident: $ty:ty),*) $body:block) => {
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, unused_variables)]
        unsafe extern "C" fn $name($($param: $ty),*) -> Code {
            let $driver = &mut *crate::driver::lock();
            let $own = crate::driver::Vendor::of(stringify!($name));
            // SAFETY: the caller keeps the API's contract for each pointer.
            let result = $driver.enter(stringify!($name)).and_then(|()| unsafe { $body });
            result.err().unwrap_or(SUCCESS)
        }
    };
}

mod common;
mod cublas;
mod cuda;
mod hip;
mod nccl;

use crate::Live;
use crate::code::*;
use crate::driver::lock;
use std::ffi::{CStr, c_char};

unsafe fn put<T>(place: *mut T, value: T) -> Result {
    require(!place.is_null())?;
    // SAFETY: the caller gives null or a valid place.
    unsafe { place.write(value) };
    Ok(())
}

unsafe fn put_text(place: *mut c_char, room: usize, text: &str) {
    let len = text.len().min(room - 1);
    // SAFETY: the caller gives `room` bytes, and at least one.
    unsafe {
        place.copy_from_nonoverlapping(text.as_ptr().cast(), len);
        place.add(len).write(0);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stand_in_set_chip(card: usize, chip: *const c_char) {
    // SAFETY: the caller gives a C string.
    let chip = unsafe { CStr::from_ptr(chip) }.to_string_lossy();
    lock().chips[card] = chip.into_owned().into();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stand_in_fail_next(function: *const c_char, code: Code) {
    // SAFETY: the caller gives a C string.
    let function = unsafe { CStr::from_ptr(function) }.to_string_lossy();
    lock().faults.insert(function.into_owned(), code);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stand_in_calls(function: *const c_char) -> u64 {
    // SAFETY: the caller gives a C string.
    let function = unsafe { CStr::from_ptr(function) }.to_string_lossy();
    lock().calls.get(&*function).copied().unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn stand_in_set_capability(major: i32, minor: i32) {
    lock().capability = (major, minor);
}

#[unsafe(no_mangle)]
extern "C" fn stand_in_become_stub() {
    cuda::IS_STUB.store(true, std::sync::atomic::Ordering::Relaxed);
}

#[unsafe(no_mangle)]
extern "C" fn stand_in_live() -> Live {
    lock().live()
}
