//! The functions that only CUDA has.

use super::{put, put_text};
use crate::arrays::Object;
use crate::code::*;
use crate::context::CAPACITY;
use crate::driver::Handle;
use cudarc::driver::sys;
use isowave_emu::tensor_map::TensorMap;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const JIT_ERROR_LOG_BUFFER: u32 = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;
const JIT_GENERATE_LINE_INFO: u32 = 13;
const FUNCTION_SHARED_SIZE_BYTES: u32 = 1;
const FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;

pub static IS_STUB: AtomicBool = AtomicBool::new(false);

/// It only reads a thread-local variable, so it takes no lock, and is not counted.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuCtxGetCurrent(context: *mut Handle) -> Code {
    if IS_STUB.load(Relaxed) {
        return STUB_LIBRARY;
    }
    // SAFETY: the caller gives null or a place for the handle.
    let result = unsafe { put(context, crate::driver::current_handle()) };
    result.err().unwrap_or(SUCCESS)
}

exports! { driver, vendor;
    fn cuInit(flags: u32) {
        require(flags == 0)?;
        driver.initialised = true;
        Ok(())
    }

    fn cuGetErrorString(code: Code, text: *mut *const c_char) {
        put(text, describe(code).map_or(ptr::null(), CStr::as_ptr))?;
        require(describe(code).is_some())
    }

    fn cuDeviceTotalMem_v2(bytes: *mut usize, device: i32) {
        vendor.card(device)?;
        put(bytes, CAPACITY as usize)
    }

    fn cuDeviceGet(device: *mut i32, ordinal: i32) {
        vendor.card(ordinal)?;
        put(device, ordinal)
    }

    fn cuDeviceGetName(name: *mut c_char, len: i32, device: i32) {
        vendor.card(device)?;
        require(!name.is_null() && len > 0)?;
        put_text(name, len as usize, "CUDA stand-in");
        Ok(())
    }

    fn cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: i32) {
        vendor.card(device)?;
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

    fn cuCtxSynchronize() {
        let context = driver.current(vendor)?;
        let mut streams = context.streams.handles().into_iter();
        streams.try_for_each(|stream| context.synchronize(stream))
    }

    fn cuModuleLoadData(module: *mut Handle, image: *const c_char) {
        require(!image.is_null())?;
        let loaded = driver.current(vendor)?.load_ptx(CStr::from_ptr(image).to_bytes());
        put(module, loaded.map_err(|_| INVALID_PTX)?)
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
                JIT_GENERATE_LINE_INFO => {}
                _ => return Err(NOT_SUPPORTED),
            }
        }
        let loaded = driver.current(vendor)?.load_ptx(CStr::from_ptr(image).to_bytes());
        if let Err(message) = &loaded && !log.is_null() && log_size > 0 {
            put_text(log.cast(), log_size, &format!("stand-in JIT: {message}"));
        }
        put(module, loaded.map_err(|_| INVALID_PTX)?)
    }

    fn cuFuncGetAttribute(value: *mut i32, attribute: u32, function: Handle) {
        let function = driver.current(vendor)?.function(function)?;
        let answer = match attribute {
            FUNCTION_SHARED_SIZE_BYTES => function.kernel.static_shared(),
            FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES => function.max_dynamic_shared,
            _ => return Err(NOT_SUPPORTED),
        };
        put(value, answer as i32)
    }

    fn cuFuncSetAttribute(function: Handle, attribute: u32, value: i32) {
        let function = driver.current(vendor)?.function(function)?;
        require(attribute == FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES)?;
        require(value as u32 <= vendor.max_shared() - function.kernel.static_shared())?;
        function.max_dynamic_shared = value as u32;
        Ok(())
    }

    fn cuTensorMapEncodeTiled(
        map: *mut [u8; 128],
        element: sys::CUtensorMapDataType,
        rank: u32,
        address: u64,
        size: *const [u64; 2],
        strides: *const u64,
        box_size: *const [u32; 2],
        steps: *const [u32; 2],
        interleave: sys::CUtensorMapInterleave,
        swizzle: sys::CUtensorMapSwizzle,
        promotion: sys::CUtensorMapL2promotion,
        fill: sys::CUtensorMapFloatOOBfill
    ) {
        use sys::{CUtensorMapDataType::*, CUtensorMapSwizzle::*};
        driver.current(vendor)?;
        require(map.addr().is_multiple_of(64) && rank == 2 && *steps == [1, 1])?;
        require(interleave == sys::CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE)?;
        require(fill == sys::CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)?;
        let described = TensorMap {
            address,
            element_bytes: match element {
                CU_TENSOR_MAP_DATA_TYPE_UINT8 => 1,
                CU_TENSOR_MAP_DATA_TYPE_UINT16 => 2,
                CU_TENSOR_MAP_DATA_TYPE_UINT32 => 4,
                CU_TENSOR_MAP_DATA_TYPE_UINT64 => 8,
                _ => return Err(NOT_SUPPORTED),
            },
            size: *size,
            row_bytes: *strides,
            box_size: (*box_size).map(u64::from),
            swizzle_bytes: match swizzle {
                CU_TENSOR_MAP_SWIZZLE_32B => 32,
                CU_TENSOR_MAP_SWIZZLE_64B => 64,
                CU_TENSOR_MAP_SWIZZLE_128B => 128,
                _ => return Err(NOT_SUPPORTED),
            },
        };
        put(map, described.encode().map_err(|_| INVALID_VALUE)?)
    }

    fn cuMipmappedArrayCreate(
        array: *mut Handle,
        descriptor: *const sys::CUDA_ARRAY3D_DESCRIPTOR,
        levels: u32
    ) {
        let (arrays, memory) = driver.current(vendor)?.arrays();
        put(array, arrays.create(memory, descriptor.as_ref().ok_or(INVALID_VALUE)?, levels)?)
    }

    fn cuMipmappedArrayDestroy(array: Handle) {
        let (arrays, memory) = driver.current(vendor)?.arrays();
        arrays.destroy(memory, array)
    }

    fn cuMipmappedArrayGetLevel(found: *mut Handle, array: Handle, level: u32) {
        put(found, driver.current(vendor)?.arrays().0.level(array, level)?)
    }

    fn cuMemcpy3D_v2(copy: *const sys::CUDA_MEMCPY3D) {
        driver.current(vendor)?.synchronize(0)?;
        let (arrays, memory) = driver.current(vendor)?.arrays();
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
        let (arrays, memory) = driver.current(vendor)?.arrays();
        put(object, arrays.create_texture(memory, resource, texture)?)
    }

    fn cuTexObjectDestroy(object: u64) {
        let (arrays, memory) = driver.current(vendor)?.arrays();
        arrays.destroy_object(memory, object, Object::Texture)
    }

    fn cuSurfObjectCreate(object: *mut u64, resource: *const sys::CUDA_RESOURCE_DESC) {
        let (arrays, memory) = driver.current(vendor)?.arrays();
        put(object, arrays.create_surface(memory, resource.as_ref().ok_or(INVALID_VALUE)?)?)
    }

    fn cuSurfObjectDestroy(object: u64) {
        let (arrays, memory) = driver.current(vendor)?.arrays();
        arrays.destroy_object(memory, object, Object::Surface)
    }
}
