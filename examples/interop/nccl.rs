//! Gradient descent over every NVIDIA card. Each has a thread and its own part of the data, our
//! kernels find the gradient and take the step, and NCCL sums the gradients.

use anyhow::{Result, anyhow, ensure};
use cudarc::driver::CudaContext;
use cudarc::nccl::result::NcclError;
use cudarc::nccl::{Comm, Id, ReduceOp};
use isowave::prelude::*;
use std::thread;

const LEN: usize = 1000;
const STEPS: usize = 12;

/// Of half the squared distance to `data`.
#[kernel]
pub fn differentiate(weights: &[f32], data: &[f32], gradient: &mut [f32]) {
    let i = global_idx().x;
    if i < gradient.len() {
        gradient[i] = weights[i] - data[i];
    }
}

#[kernel]
pub fn descend(rate: f32, gradient: &[f32], weights: &mut [f32]) {
    let i = global_idx().x;
    if i < weights.len() {
        weights[i] -= rate * gradient[i];
    }
}

pub fn nccl_error(NcclError(code): NcclError) -> anyhow::Error {
    anyhow!("NCCL failed with {code:?}")
}

fn datum(rank: usize, i: usize) -> f32 {
    ((rank + 1) * i % 10) as f32
}

fn train(rank: usize, ranks: usize, id: Id) -> Result<Vec<f32>> {
    let device = Device::open(&format!("cuda:{rank}"))?;
    let theirs = CudaContext::new(rank)?.new_stream()?;
    let stream = device.wrap_stream(&theirs)?;
    let comm = Comm::from_rank(theirs, rank, ranks, id).map_err(nccl_error)?;

    let data = device.upload(&(0..LEN).map(|i| datum(rank, i)).collect::<Vec<_>>())?;
    let (mut weights, mut gradient) = (device.zeros(LEN)?, device.zeros(LEN)?);
    let (grid, rate) = (Grid::cover(LEN), 0.75 / ranks as f32);
    for _ in 0..STEPS {
        differentiate::launch(&stream, grid, &weights, &data, &mut gradient)?;
        let summed = stream.lend_mut(&mut gradient, |mut gradient| {
            comm.all_reduce_in_place(&mut gradient, &ReduceOp::Sum)
        });
        summed?.map_err(nccl_error)?;
        descend::launch(&stream, grid, rate, &gradient, &mut weights)?;
    }
    Ok(weights.to_vec()?)
}

pub fn main() -> Result<()> {
    // cudarc panics if there is no driver, where this is an error.
    Device::open("cuda:0")?;
    let ranks = CudaContext::device_count()? as usize;
    let id = Id::new().map_err(nccl_error)?;
    let threads: Vec<_> = (0..ranks)
        .map(|rank| thread::spawn(move || train(rank, ranks, id)))
        .collect();
    for (rank, thread) in threads.into_iter().enumerate() {
        let weights = thread.join().expect("no thread panics")?;
        for (i, found) in weights.into_iter().enumerate() {
            let mean = (0..ranks).map(|rank| datum(rank, i)).sum::<f32>() / ranks as f32;
            let is_close = (found - mean).abs() < 1e-4;
            ensure!(is_close, "card {rank} has {found} at {i}, not {mean}");
        }
    }
    println!("all {ranks} card(s) found the mean of their data");
    Ok(())
}
