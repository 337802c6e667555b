//! A kernel as a custom operation of candle. It reads a tensor's own storage, and writes the
//! result's.

use candle_core::backend::BackendStorage;
use candle_core::{CpuStorage, CudaStorage, CustomOp1, Error, Layout, Result, Shape, Tensor, bail};
use isowave::prelude::*;

#[device]
fn softsign(x: f32) -> f32 {
    x / (1.0 + x.abs())
}

#[kernel]
fn softsign_each(x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = softsign(x[i]);
    }
}

/// Holds the same card as the tensors. Open it once, since it keeps the loaded kernels.
struct Softsign(Device);

fn elements(layout: &Layout) -> Result<std::ops::Range<usize>> {
    match layout.contiguous_offsets() {
        Some((start, end)) => Ok(start..end),
        None => bail!("softsign takes a contiguous tensor"),
    }
}

impl CustomOp1 for Softsign {
    fn name(&self) -> &'static str {
        "softsign"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let x = &storage.as_slice::<f32>()?[elements(layout)?];
        let y = x.iter().copied().map(softsign).collect();
        Ok((CpuStorage::F32(y), layout.shape().clone()))
    }

    fn cuda_fwd(&self, storage: &CudaStorage, layout: &Layout) -> Result<(CudaStorage, Shape)> {
        let x = storage.as_cuda_slice::<f32>()?.slice(elements(layout)?);
        let mut y = storage.device().alloc_zeros::<f32>(x.len())?;
        // The launch goes between the earlier and the later work of candle's stream.
        softsign_each::launch(&self.0, Grid::cover(x.len()), &x, &mut y).map_err(Error::wrap)?;
        let y = CudaStorage::wrap_cuda_slice(y, storage.device().clone());
        Ok((y, layout.shape().clone()))
    }
}

fn main() -> Result<()> {
    let operation = Softsign(Device::open("cuda:0").map_err(Error::wrap)?);
    let model = |on: &candle_core::Device| {
        let x = Tensor::arange(0.0f32, 1200.0, on)?.reshape((4, 300))?;
        let rows = x.affine(0.5, -300.0)?.narrow(0, 1, 2)?;
        let y = rows.apply_op1_no_bwd(&operation)?;
        y.affine(2.0, 0.0)?.to_vec2::<f32>()
    };
    let expected = model(&candle_core::Device::Cpu)?;
    // The first works on each thread's default stream, and the second on one of its own.
    assert_eq!(model(&candle_core::Device::new_cuda(0)?)?, expected);
    assert_eq!(
        model(&candle_core::Device::new_cuda_with_stream(0)?)?,
        expected
    );
    // A kernel's panic is reported by isowave's waits, not by candle's.
    operation.0.sync().map_err(Error::wrap)?;
    println!("softsign on {:?} agrees with the CPU", operation.0);
    Ok(())
}
