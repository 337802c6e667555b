//! Times the kernels of `examples/tensor` beside cuBLAS and PyTorch.

mod cublas;
mod pytorch;

use crate::goals::{Timing, answer};
use crate::jobs::is_stand_in;
use crate::timing::{BATCH, in_turns, time_batch};
use anyhow::{Context, Result};
use cublas::Cublas;
use isowave::Device;
use isowave_bench::matrix::problem::{Attention, HEAD_SIZE, Product};
use isowave_tensor::Matrix;
use isowave_tensor::attention::causal;
use isowave_tensor::gemm::{Gemm, Path};
use pytorch::Pytorch;

/// The number in `cuda:1` or `hip:1`.
fn ordinal(card: &Device) -> Result<usize> {
    let (_, number) = card.name().split_once(':').context("no ordinal")?;
    Ok(number.parse()?)
}

pub fn gemm(card: &Device) -> Result<String> {
    let side = if is_stand_in(card.model()) { 16 } else { 4096 };
    let product = Product::plain([side; 3]);
    let upload = |values: &[_]| Matrix::from_fn(card, side, side, |i, j| values[i * side + j]);
    let gemm = Gemm {
        a: &upload(&product.a)?,
        b: &upload(&product.b)?,
        bias: &card.upload(&product.bias)?,
        scale: product.scale,
        relu: false,
    };
    let (paths, mut plans) = (Path::all_for(card), Vec::new());
    for &path in paths {
        let (plan, mut c) = (gemm.plan(card, path)?, Matrix::zeros(card, side, side)?);
        plan.launch(&mut c)?;
        (product.check(&c.to_vec()?)).with_context(|| format!("the {path:?} path"))?;
        plans.push((plan, c));
    }
    let mut cublas = Cublas::open(card, &product)?;

    let sides = plans.len() + usize::from(cublas.is_ok());
    let micros = in_turns(sides, |side| match (plans.get_mut(side), &mut cublas) {
        (Some((plan, c)), _) => time_batch(card, || Ok(plan.launch(c)?)),
        (None, cublas) => cublas.as_mut().expect("it has a side").time_batch(BATCH),
    })?;
    let peer = &cublas.map(|_| ("cuBLAS".to_owned(), micros[sides - 1]));
    let timing = |(&path, &micros): (&Path, &f64)| Timing {
        name: format!("gemm {side}^3, {path:?}"),
        operations: Some(2.0 * (side as f64).powi(3)),
        micros,
        peer,
        goal: if path == Path::Hopper { 90.0 } else { 55.0 },
    };
    Ok(answer(card, paths.iter().zip(&micros).map(timing)))
}

pub fn attention(card: &Device) -> Result<String> {
    let (tokens, heads) = if is_stand_in(card.model()) {
        (16, 1)
    } else {
        (8192, 32)
    };
    let (problem, width) = (Attention::new(0, tokens, heads), heads * HEAD_SIZE);
    let qkv = Matrix::from_fn(card, tokens, 3 * width, |i, j| {
        problem.qkv[3 * width * i + j]
    })?;
    let mut out = Matrix::zeros(card, tokens, width)?;
    causal(card, &qkv, 0, &mut out)?;
    problem.check(&out.to_vec()?)?;
    let mut pytorch = Pytorch::start(ordinal(card)?, tokens, heads)?;

    let sides = 1 + usize::from(pytorch.is_ok());
    let micros = in_turns(sides, |side| match (side, &mut pytorch) {
        (1, Ok(pytorch)) => pytorch.time_batch(BATCH),
        _ => time_batch(card, || Ok(causal(card, &qkv, 0, &mut out)?)),
    })?;
    let timing = Timing {
        name: format!("attention {tokens} x {heads}"),
        // Two products, each over half of the square.
        operations: Some(2.0 * (tokens * tokens * width) as f64),
        micros: micros[0],
        peer: &pytorch.map(|pytorch| (pytorch.name.clone(), micros[1])),
        goal: 80.0,
    };
    Ok(answer(card, [timing]))
}
