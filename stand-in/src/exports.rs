//! The C functions: the part of the driver API that isowave uses, and the tests' controls.
//!
//! Pointers are checked for null, and otherwise trusted to be what the API's documentation says.

use crate::Live;
use crate::arrays::Object;
use crate::code::*;
use crate::context::{Call, MAX_SHARED};
use crate::driver::{CARDS, Handle, card, lock};
use cudarc::driver::sys;
use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

const JIT_ERROR_LOG_BUFFER: u32 = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;
const FUNCTION_SHARED_SIZE_BYTES: u32 = 1;
const FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;

macro_rules! exports {
    ($driver:ident; $(fn $name:ident($($param:ident: $ty:ty),*) $body:block)+) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name($($param: $ty),*) -> Code {
            let $driver = &mut *lock();
            // SAFETY: the caller keeps the API's contract for each pointer.
            let result = $driver.enter(stringify!($name)).and_then(|()| unsafe { $body });
            result.err().unwrap_or(SUCCESS)
        }
    )+};
}

exports! { driver;
    fn cuInit(flags: u32) {
        require(flags == 0)?;
        driver.initialised = true;
        Ok(())
    }

    fn cuGetErrorString(code: Code, text: *mut *const c_char) {
        put(text, describe(code).map_or(ptr::null(), CStr::as_ptr))?;
        require(describe(code).is_some())
    }

    fn cuDeviceGetCount(count: *mut i32) {
        put(count, CARDS as i32)
    }

    fn cuDeviceGet(device: *mut i32, ordinal: i32) {
        card(ordinal)?;
        put(device, ordinal)
    }

    fn cuDeviceGetName(name: *mut c_char, len: i32, device: i32) {
        card(device)?;
        require(!name.is_null() && len > 0)?;
        put_text(name, len as usize, "CUDA stand-in");
        Ok(())
    }

    fn cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: i32) {
        card(device)?;
        put(value, driver.attribute(attribute)?)
    }

    fn cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32) {
        put(context, driver.retain(device)?)
    }

    fn cuDevicePrimaryCtxRelease_v2(device: i32) {
        driver.release(device)
    }

    fn cuCtxSetCurrent(context: Handle) {
        driver.set_current(context)
    }

    fn cuStreamSynchronize(stream: Handle) {
        default_stream(stream)?;
        driver.current()?.synchronize()
    }

    fn cuMemAlloc_v2(address: *mut u64, bytes: usize) {
        put(address, driver.current()?.allocate(bytes)?)
    }

    fn cuMemFree_v2(address: u64) {
        driver.current()?.free(address)
    }

    fn cuMemsetD8_v2(address: u64, value: u8, bytes: usize) {
        driver.current()?.fill(address, value, bytes)
    }

    fn cuMemcpyHtoD_v2(address: u64, host: *const u8, bytes: usize) {
        require(!host.is_null())?;
        driver.current()?.write(address, slice::from_raw_parts(host, bytes))
    }

    fn cuMemcpyDtoH_v2(host: *mut u8, address: u64, bytes: usize) {
        require(!host.is_null())?;
        driver.current()?.read(address, slice::from_raw_parts_mut(host, bytes))
    }

    fn cuModuleLoadDataEx(
        module: *mut Handle,
        image: *const c_char,
        count: u32,
        options: *const u32,
        values: *mut *mut c_void
    ) {
        require(!image.is_null() && (count == 0 || !(options.is_null() || values.is_null())))?;
        let (mut log, mut log_size) = (ptr::null_mut(), 0);
        for index in 0..count as usize {
            match *options.add(index) {
                JIT_ERROR_LOG_BUFFER => log = *values.add(index),
                JIT_ERROR_LOG_BUFFER_SIZE_BYTES => log_size = (*values.add(index)).addr(),
                _ => return Err(NOT_SUPPORTED),
            }
        }
        let loaded = driver.current()?.load(CStr::from_ptr(image).to_bytes());
        if let Err(message) = &loaded && !log.is_null() && log_size > 0 {
            put_text(log.cast(), log_size, &format!("stand-in JIT: {message}"));
        }
        put(module, loaded.map_err(|_| INVALID_PTX)?)
    }

    fn cuModuleUnload(module: Handle) {
        driver.current()?.unload(module)
    }

    fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char) {
        require(!name.is_null())?;
        let name = CStr::from_ptr(name).to_string_lossy();
        put(function, driver.current()?.find_function(module, &name)?)
    }

    fn cuFuncGetAttribute(value: *mut i32, attribute: u32, function: Handle) {
        let function = driver.current()?.function(function)?;
        let answer = match attribute {
            FUNCTION_SHARED_SIZE_BYTES => function.kernel.static_shared(),
            FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES => function.max_dynamic_shared,
            _ => return Err(NOT_SUPPORTED),
        };
        put(value, answer as i32)
    }

    fn cuFuncSetAttribute(function: Handle, attribute: u32, value: i32) {
        let function = driver.current()?.function(function)?;
        require(attribute == FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES)?;
        require(value as u32 <= MAX_SHARED - function.kernel.static_shared())?;
        function.max_dynamic_shared = value as u32;
        Ok(())
    }

    fn cuLaunchKernel(
        function: Handle,
        blocks_x: u32, blocks_y: u32, blocks_z: u32,
        threads_x: u32, threads_y: u32, threads_z: u32,
        dynamic_shared: u32,
        stream: Handle,
        pieces: *const *const u8,
        extra: *const c_void
    ) {
        default_stream(stream)?;
        let context = driver.current()?;
        let kernel = &context.function(function)?.kernel;
        require(extra.is_null() && (kernel.params().is_empty() || !pieces.is_null()))?;
        let mut params = vec![0; kernel.params_size()];
        for (index, param) in kernel.params().iter().enumerate() {
            let piece = *pieces.add(index);
            require(!piece.is_null())?;
            piece.copy_to_nonoverlapping(params[param.offset..].as_mut_ptr(), param.size);
        }
        context.launch(Call {
            function,
            blocks: [blocks_x, blocks_y, blocks_z],
            threads: [threads_x, threads_y, threads_z],
            dynamic_shared,
            params,
        })
    }

    fn cuMipmappedArrayCreate(
        array: *mut Handle,
        descriptor: *const sys::CUDA_ARRAY3D_DESCRIPTOR,
        levels: u32
    ) {
        let (arrays, memory) = driver.current()?.arrays();
        put(array, arrays.create(memory, descriptor.as_ref().ok_or(INVALID_VALUE)?, levels)?)
    }

    fn cuMipmappedArrayDestroy(array: Handle) {
        let (arrays, memory) = driver.current()?.arrays();
        arrays.destroy(memory, array)
    }

    fn cuMipmappedArrayGetLevel(found: *mut Handle, array: Handle, level: u32) {
        put(found, driver.current()?.arrays().0.level(array, level)?)
    }

    fn cuMemcpy3D_v2(copy: *const sys::CUDA_MEMCPY3D) {
        driver.current()?.synchronize()?;
        let (arrays, memory) = driver.current()?.arrays();
        arrays.copy(memory, copy.as_ref().ok_or(INVALID_VALUE)?)
    }

    fn cuTexObjectCreate(
        object: *mut u64,
        resource: *const sys::CUDA_RESOURCE_DESC,
        texture: *const sys::CUDA_TEXTURE_DESC,
        view: *const c_void
    ) {
        require(view.is_null())?;
        let (resource, texture) = resource.as_ref().zip(texture.as_ref()).ok_or(INVALID_VALUE)?;
        let (arrays, memory) = driver.current()?.arrays();
        put(object, arrays.create_texture(memory, resource, texture)?)
    }

    fn cuTexObjectDestroy(object: u64) {
        let (arrays, memory) = driver.current()?.arrays();
        arrays.destroy_object(memory, object, Object::Texture)
    }

    fn cuSurfObjectCreate(object: *mut u64, resource: *const sys::CUDA_RESOURCE_DESC) {
        let (arrays, memory) = driver.current()?.arrays();
        put(object, arrays.create_surface(memory, resource.as_ref().ok_or(INVALID_VALUE)?)?)
    }

    fn cuSurfObjectDestroy(object: u64) {
        let (arrays, memory) = driver.current()?.arrays();
        arrays.destroy_object(memory, object, Object::Surface)
    }

    fn cuEventCreate(event: *mut Handle, flags: u32) {
        require(flags == 0)?;
        put(event, driver.current()?.create_event())
    }

    fn cuEventDestroy_v2(event: Handle) {
        driver.current()?.destroy_event(event)
    }

    fn cuEventRecord(event: Handle, stream: Handle) {
        default_stream(stream)?;
        driver.current()?.record(event)
    }

    fn cuEventSynchronize(event: Handle) {
        driver.current()?.await_event(event)
    }

    fn cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle) {
        put(milliseconds, driver.current()?.milliseconds(start, end)?)
    }
}

fn default_stream(stream: Handle) -> Result {
    (stream == 0).then_some(()).ok_or(INVALID_HANDLE)
}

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
extern "C" fn stand_in_live() -> Live {
    lock().live()
}
