//! The same product in cuBLAS, with buffers and a stream of its own.
#![allow(unsafe_code, reason = "cuBLAS takes bare pointers")]

use super::ordinal;
use crate::goals::Peer;
use anyhow::{Context, Result};
use cudarc::cublas::{CudaBlas, result, sys};
use cudarc::driver::sys::CUevent_flags;
use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DevicePtr, DevicePtrMut};
use half::bf16;
use isowave::{Device, Target};
use isowave_bench::matrix::problem::Product;
use std::ptr;
use std::sync::Arc;

pub struct Cublas {
    blas: CudaBlas,
    stream: Arc<CudaStream>,
    sizes: [i32; 3],
    a: CudaSlice<u16>,
    b: CudaSlice<u16>,
    c: CudaSlice<u16>,
}

impl Cublas {
    /// Checks its result. The product is a plain one, and its sizes are multiples of 8.
    pub fn open(card: &Device, product: &Product) -> Result<Peer<Self>> {
        if card.target() != Target::Ptx {
            return Ok(Err("cuBLAS needs an NVIDIA card".into()));
        }
        // SAFETY: it only loads NVIDIA's library.
        if !unsafe { sys::is_culib_present() } {
            return Ok(Err("cuBLAS (libcublas.so) is not on this machine".into()));
        }
        let stream = CudaContext::new(ordinal(card)?)?.new_stream()?;
        let upload = |values: &[bf16]| {
            stream.clone_htod(&values.iter().map(|x| x.to_bits()).collect::<Vec<_>>())
        };
        let mut cublas = Self {
            blas: CudaBlas::new(stream.clone())?,
            sizes: product.sizes.map(|size| size as i32),
            a: upload(&product.a)?,
            b: upload(&product.b)?,
            c: stream.alloc_zeros(product.sizes[0] * product.sizes[1])?,
            stream,
        };
        cublas.time_batch(1)?;
        let c = cublas.stream.clone_dtoh(&cublas.c)?;
        cublas.stream.synchronize()?;
        let c: Vec<_> = c.into_iter().map(bf16::from_bits).collect();
        product.check(&c).context("cuBLAS")?;
        Ok(Ok(cublas))
    }

    /// As [`crate::timing::time_batch`].
    pub fn time_batch(&mut self, count: u32) -> Result<f64> {
        use sys::cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
        const BF16: sys::cudaDataType = sys::cudaDataType::CUDA_R_16BF;
        let (stream, [m, n, k]) = (&self.stream, self.sizes);
        let ((a, _a), (b, _b)) = (self.a.device_ptr(stream), self.b.device_ptr(stream));
        let (c, _c) = self.c.device_ptr_mut(stream);
        // cuBLAS counts by columns, so it is asked for the transpose: `b * transpose(a)`.
        // SAFETY: the buffers have these sizes, and outlive the wait for the last event.
        let launch = || unsafe {
            result::gemm_ex(
                *self.blas.handle(),
                CUBLAS_OP_T,
                CUBLAS_OP_N,
                n,
                m,
                k,
                ptr::from_ref(&1f32).cast(),
                b as _,
                BF16,
                k,
                a as _,
                BF16,
                k,
                ptr::from_ref(&0f32).cast(),
                c as _,
                BF16,
                n,
                sys::cublasComputeType_t::CUBLAS_COMPUTE_32F,
                sys::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
            )
        };
        let record = || stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        launch()?;
        let start = record()?;
        (0..count).try_for_each(|_| launch())?;
        Ok(1e3 * f64::from(start.elapsed_ms(&record()?)?) / f64::from(count))
    }
}
