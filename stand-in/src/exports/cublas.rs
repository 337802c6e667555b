//! The part of cuBLAS that multiplies matrices.

use super::put;
use crate::code::*;
use crate::context::Work;
use crate::driver::{Driver, Handle, Vendor, current_handle, lock, new_handle};
use crate::gemm::{Element, Gemm, Matrix};
use std::collections::BTreeMap;
use std::sync::Mutex;

const NOT_INITIALIZED: Code = 1;
const INVALID: Code = 7;
const EXECUTION_FAILED: Code = 13;
const UNSUPPORTED: Code = 15;
const R_32F: u32 = 0;
const COMPUTE_32F: u32 = 68;

/// The context and the stream of each handle.
static HANDLES: Mutex<BTreeMap<Handle, (Handle, Handle)>> = Mutex::new(BTreeMap::new());

fn status(
    body: impl FnOnce(&mut Driver, &mut BTreeMap<Handle, (Handle, Handle)>) -> Result,
) -> Code {
    body(&mut lock(), &mut HANDLES.lock().unwrap())
        .err()
        .unwrap_or(SUCCESS)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cublasCreate_v2(place: *mut Handle) -> Code {
    status(|driver, handles| {
        driver.current(Vendor::Cuda).map_err(|_| NOT_INITIALIZED)?;
        let handle = new_handle();
        handles.insert(handle, (current_handle(), 0));
        // SAFETY: the caller gives a place for the handle.
        unsafe { put(place, handle) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cublasDestroy_v2(handle: Handle) -> Code {
    status(|_, handles| handles.remove(&handle).map(drop).ok_or(NOT_INITIALIZED))
}

#[unsafe(no_mangle)]
extern "C" fn cublasSetStream_v2(handle: Handle, stream: Handle) -> Code {
    status(|_, handles| {
        handles.get_mut(&handle).ok_or(NOT_INITIALIZED)?.1 = stream;
        Ok(())
    })
}

#[unsafe(no_mangle)]
#[rustfmt::skip]
unsafe extern "C" fn cublasSgemm_v2(
    handle: Handle, op_a: u32, op_b: u32, m: i32, n: i32, k: i32, alpha: *const f32,
    a: u64, lda: i32, b: u64, ldb: i32, beta: *const f32, c: u64, ldc: i32,
) -> Code {
    // SAFETY: both functions have one contract.
    unsafe {
        cublasGemmEx(
            handle, op_a, op_b, m, n, k, alpha,
            a, R_32F, lda, b, R_32F, ldb, beta, c, R_32F, ldc, COMPUTE_32F, -1,
        )
    }
}

#[unsafe(no_mangle)]
#[rustfmt::skip]
unsafe extern "C" fn cublasGemmEx(
    handle: Handle, op_a: u32, op_b: u32, m: i32, n: i32, k: i32, alpha: *const f32,
    a: u64, type_a: u32, lda: i32, b: u64, type_b: u32, ldb: i32, beta: *const f32,
    c: u64, type_c: u32, ldc: i32, compute: u32, _algorithm: i32,
) -> Code {
    status(|driver, handles| {
        let &(context, stream) = handles.get(&handle).ok_or(NOT_INITIALIZED)?;
        if compute != COMPUTE_32F || type_a != type_b || ![R_32F, type_a].contains(&type_c) {
            return Err(UNSUPPORTED);
        }
        // SAFETY: in the default pointer mode, the factors are on the host.
        let (alpha, beta) = unsafe { alpha.as_ref().zip(beta.as_ref()) }.ok_or(INVALID)?;
        let gemm = Gemm {
            alpha: *alpha,
            beta: *beta,
            a: matrix(a, type_a, op_a, [m, k], lda)?,
            b: matrix(b, type_b, op_b, [k, n], ldb)?,
            c: matrix(c, type_c, 0, [m, n], ldc)?,
        };
        // As with the real library, the program must have made the handle's card current.
        (context == current_handle()).then_some(()).ok_or(EXECUTION_FAILED)?;
        let queued = driver.current(Vendor::Cuda).and_then(|context| {
            context.enqueue(stream, Work::Gemm(Box::new(gemm)))
        });
        queued.map_err(|_| EXECUTION_FAILED)
    })
}

/// A matrix that has `size` once `operation` has been applied to its column-major storage.
fn matrix(address: u64, ty: u32, operation: u32, size: [i32; 2], leading: i32) -> Result<Matrix> {
    let is_transposed = operation != 0;
    if operation > 2
        || size[0] < 0
        || size[1] < 0
        || leading < size[usize::from(is_transposed)].max(1)
    {
        return Err(INVALID);
    }
    Ok(Matrix {
        address,
        element: match ty {
            R_32F => Element::F32,
            2 => Element::F16,
            14 => Element::Bf16,
            _ => return Err(UNSUPPORTED),
        },
        size: size.map(|n| n as usize),
        strides: match is_transposed {
            true => [leading as usize, 1],
            false => [1, leading as usize],
        },
    })
}
