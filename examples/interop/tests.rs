//! Runs the programs on the stand-ins for the driver, cuBLAS and NCCL. If `ISOWAVE_DEVICE` names a
//! CUDA card, they use the machine's own libraries.
#![cfg(target_os = "linux")]

mod cublas;
mod nccl;

use anyhow::{Result, ensure};
use cudarc::driver::CudaContext;
use cudarc::nccl::{Comm, ReduceOp, group_end, group_start};
use isowave::prelude::*;
use nccl::{descend, differentiate, nccl_error};
use std::process::Command;
use std::{env, thread};

/// The loader reads its path when a process starts, so the stand-ins take a new one.
fn on_cuda(body: fn() -> Result<()>) -> Result<()> {
    let chosen = env::var("ISOWAVE_DEVICE").unwrap_or_default();
    if chosen.starts_with("cuda:") {
        return body();
    } else if chosen.starts_with("hip:") {
        println!("skipped: {chosen} runs neither cuBLAS nor NCCL");
        return Ok(());
    }
    let output = Command::new(env::current_exe()?)
        .args(["--exact", thread::current().name().expect("a test has one")])
        .env("ISOWAVE_DEVICE", "cuda:0")
        .env("LD_LIBRARY_PATH", isowave_stand_in::folder())
        .output()?;
    let [out, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    ensure!(out.contains(" 1 passed"), "{out}{errors}");
    Ok(())
}

#[test]
fn cublas_multiplies_between_our_kernels() -> Result<()> {
    on_cuda(cublas::main)
}

#[test]
fn nccl_sums_with_a_thread_for_each_card() -> Result<()> {
    on_cuda(nccl::main)
}

/// A group queues its work only at its end, when the loans are over.
#[test]
fn nccl_sums_in_a_group_from_one_thread() -> Result<()> {
    on_cuda(|| {
        let (mut cards, mut streams, grid) = (Vec::new(), Vec::new(), Grid::cover(2));
        for rank in 0..CudaContext::device_count()? as usize {
            let device = Device::open(&format!("cuda:{rank}"))?;
            streams.push(CudaContext::new(rank)?.new_stream()?);
            let (x, mut y) = (device.upload(&[1.0, rank as f32])?, device.zeros(2)?);
            differentiate::launch(&device, grid, &x, &device.zeros(2)?, &mut y)?;
            descend::launch(&device, grid, -1.0, &x, &mut y)?;
            cards.push((device.wrap_stream(&streams[rank])?, x, y));
        }
        let comms = Comm::from_devices(streams).map_err(nccl_error)?;
        group_start().map_err(nccl_error)?;
        for (comm, (stream, _, y)) in comms.iter().zip(&mut cards) {
            let summed =
                stream.lend_mut(y, |mut y| comm.all_reduce_in_place(&mut y, &ReduceOp::Sum));
            summed?.map_err(nccl_error)?;
        }
        group_end().map_err(nccl_error)?;
        let ranks = cards.len() as f32;
        for (rank, (stream, x, y)) in cards.iter_mut().enumerate() {
            descend::launch(stream.device(), grid, 1.0, y, x)?;
            let expected = [1.0 - 2.0 * ranks, rank as f32 - ranks * (ranks - 1.0)];
            assert_eq!(x.to_vec()?, expected);
        }
        Ok(())
    })
}
