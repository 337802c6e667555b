//! The stand-in refuses misuse, so passing against it means something. The expected codes are
//! cudarc's, which are generated from NVIDIA's header.

use crate::with_stand_in;
use cudarc::driver::sys::{CUresult::*, *};
use std::ffi::CString;
use std::ptr::null_mut;

#[test]
fn misuse_is_refused() {
    with_stand_in(|_| {
        let ptx = CString::new(include_str!("kernels.ptx")).unwrap();
        let (mut context, mut module, mut function) = (null_mut(), null_mut(), null_mut());
        let (mut y, mut word) = (0, 0u32);
        // SAFETY: every pointer is to a live local of the right type.
        unsafe {
            assert_eq!(cuMemAlloc_v2(&mut y, 4), CUDA_ERROR_NOT_INITIALIZED);
            assert_eq!(cuInit(0), CUDA_SUCCESS);
            assert_eq!(cuDevicePrimaryCtxRetain(&mut context, 0), CUDA_SUCCESS);
            assert_eq!(cuMemAlloc_v2(&mut y, 4), CUDA_ERROR_INVALID_CONTEXT);
            assert_eq!(cuCtxSetCurrent(context), CUDA_SUCCESS);
            let elsewhere = std::thread::spawn(|| cuMemAlloc_v2(&mut 0, 4));
            assert_eq!(elsewhere.join().unwrap(), CUDA_ERROR_INVALID_CONTEXT);

            assert_eq!(cuMemAlloc_v2(&mut y, 0), CUDA_ERROR_INVALID_VALUE);
            assert_eq!(cuMemAlloc_v2(&mut y, 4), CUDA_SUCCESS);
            assert_eq!(
                cuMemsetD8Async(y, 0, 5, null_mut()),
                CUDA_ERROR_INVALID_VALUE
            );
            assert_eq!(cuMemFree_v2(y + 1), CUDA_ERROR_INVALID_VALUE);
            let copied = cuMemcpyDtoHAsync_v2((&raw mut word).cast(), y, 4, null_mut());
            assert_eq!(copied, CUDA_SUCCESS);
            assert_ne!(word, 0);

            let image = ptx.as_ptr().cast();
            let loaded = cuModuleLoadDataEx(&mut module, image, 0, null_mut(), null_mut());
            assert_eq!(loaded, CUDA_SUCCESS);
            let found = cuModuleGetFunction(&mut function, module, c"absent".as_ptr());
            assert_eq!(found, CUDA_ERROR_NOT_FOUND);
            let found = cuModuleGetFunction(&mut function, module, c"add_unchecked".as_ptr());
            assert_eq!(found, CUDA_SUCCESS);

            let mut pieces = [(&raw mut y).cast(); 4];
            let mut launch = |f, rows, threads, shared| {
                let (none, pieces) = (null_mut(), pieces.as_mut_ptr());
                cuLaunchKernel(
                    f,
                    1,
                    rows,
                    1,
                    threads,
                    1,
                    1,
                    shared,
                    none,
                    pieces,
                    null_mut(),
                )
            };
            assert_eq!(launch(module.cast(), 1, 1, 0), CUDA_ERROR_INVALID_HANDLE);
            assert_eq!(launch(function, 0, 1, 0), CUDA_ERROR_INVALID_VALUE);
            assert_eq!(launch(function, 65_536, 1, 0), CUDA_ERROR_INVALID_VALUE);
            assert_eq!(launch(function, 1, 1025, 0), CUDA_ERROR_INVALID_VALUE);
            assert_eq!(launch(function, 1, 1, 49_153), CUDA_ERROR_INVALID_VALUE);

            // A free that overtakes a launch faults late, and for good.
            assert_eq!(launch(function, 1, 1, 0), CUDA_SUCCESS);
            assert_eq!(cuMemFree_v2(y), CUDA_SUCCESS);
            assert_eq!(cuStreamSynchronize(null_mut()), CUDA_ERROR_ILLEGAL_ADDRESS);
            assert_eq!(cuMemAlloc_v2(&mut 0, 4), CUDA_ERROR_ILLEGAL_ADDRESS);

            assert_eq!(cuDevicePrimaryCtxRelease_v2(0), CUDA_SUCCESS);
            assert_eq!(cuMemAlloc_v2(&mut 0, 4), CUDA_ERROR_CONTEXT_IS_DESTROYED);
        }
        Ok(())
    });
}

#[test]
fn streams_that_are_not_ordered_run_out_of_order() {
    with_stand_in(|_| {
        let (mut context, mut early, mut late) = (null_mut(), null_mut(), null_mut());
        let (mut event, mut y, mut byte) = (null_mut(), 0, 0u8);
        // SAFETY: every pointer is to a live local of the right type.
        unsafe {
            cuInit(0);
            cuDevicePrimaryCtxRetain(&mut context, 0);
            cuCtxSetCurrent(context);
            cuStreamCreate(&mut early, 1);
            cuStreamCreate(&mut late, 1);
            cuEventCreate(&mut event, 0);
            cuMemAlloc_v2(&mut y, 1);
            cuMemsetD8Async(y, 7, 1, early);
            cuEventRecord(event, early);
            cuMemsetD8Async(y, 8, 1, early);
            cuMemcpyDtoHAsync_v2((&raw mut byte).cast(), y, 1, late);
            assert_eq!(byte, 0xa5);
            cuStreamWaitEvent(late, event, 0);
            cuMemcpyDtoHAsync_v2((&raw mut byte).cast(), y, 1, late);
            assert_eq!(byte, 7);
        }
        Ok(())
    });
}
