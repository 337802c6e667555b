//! A dense layer, `y = relu(x * w + bias)`: cuBLAS multiplies, between two kernels of ours.
#![allow(unsafe_code)]

use anyhow::{Result, ensure};
use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
use cudarc::driver::CudaContext;
use isowave::prelude::*;

const ROWS: usize = 48;
const INPUTS: usize = 20;
const OUTPUTS: usize = 36;

/// Small whole numbers, so that every sum is exact.
#[device]
fn sample(i: usize) -> f32 {
    (i * i % 7) as f32 - 2.0
}

#[kernel]
fn fill(x: &mut [f32]) {
    let i = global_idx().x;
    if i < x.len() {
        x[i] = sample(i);
    }
}

#[kernel]
fn bias_relu(bias: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = (y[i] + bias[i % bias.len()]).max(0.0);
    }
}

pub fn main() -> Result<()> {
    let device = Device::open("cuda:0")?;
    let theirs = CudaContext::new(0)?.new_stream()?;
    let (blas, stream) = (CudaBlas::new(theirs.clone())?, device.wrap_stream(&theirs)?);

    // `w` and `bias` are cudarc's memory, and `x` and `y` are ours.
    let weights: Vec<_> = (0..INPUTS * OUTPUTS).map(|i| sample(3 * i)).collect();
    let biases: Vec<_> = (0..OUTPUTS).map(sample).collect();
    let (w, bias) = (theirs.clone_htod(&weights)?, theirs.clone_htod(&biases)?);
    let mut x = device.zeros::<f32>(ROWS * INPUTS)?;
    let mut y = device.zeros::<f32>(ROWS * OUTPUTS)?;

    // cuBLAS's matrices are column-major, so to it this is `yᵀ = wᵀ * xᵀ`.
    let product = GemmConfig {
        transa: CUBLAS_OP_N,
        transb: CUBLAS_OP_N,
        m: OUTPUTS as i32,
        n: ROWS as i32,
        k: INPUTS as i32,
        alpha: 1.0,
        lda: OUTPUTS as i32,
        ldb: INPUTS as i32,
        beta: 0.0,
        ldc: OUTPUTS as i32,
    };

    // The first kernel is on another stream, and still needs no event.
    fill::launch(&device, Grid::cover(x.len()), &mut x)?;
    stream.lend(&x, |x| {
        // SAFETY: the matrices have the sizes that `product` states.
        stream.lend_mut(&mut y, |mut y| unsafe {
            blas.gemm(product, &w, &x, &mut y)
        })
    })???;
    bias_relu::launch(&stream, Grid::cover(y.len()), &bias, &mut y)?;

    for (i, found) in y.to_vec()?.into_iter().enumerate() {
        let (row, column) = (i / OUTPUTS, i % OUTPUTS);
        let terms = (0..INPUTS).map(|k| sample(row * INPUTS + k) * weights[k * OUTPUTS + column]);
        let expected = (terms.sum::<f32>() + biases[column]).max(0.0);
        ensure!(found == expected, "y[{i}] is {found}, not {expected}");
    }
    println!("the layer on {device:?} agrees with the host");
    Ok(())
}
