//! Causal flash attention on the matrix units. The kernel is in `tensor/src/attention.rs`.
//!
//! ```text
//! cargo run --release --example attention -- 8192 32
//! ```
//!
//! The arguments are the numbers of tokens and of heads. Without them the sizes are small enough for
//! an emulator.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use half::bf16;
use isowave::prelude::*;
use isowave_tensor::Matrix;
use isowave_tensor::attention::{HEAD_SIZE, causal};

/// The host checks about this many pairs of a token and a head, spread over the result.
const CHECKED: usize = 1000;

/// Checks what one head gathered for one token against a plain softmax in `f64`.
fn check(qkv: &[f64], heads: usize, [token, head]: [usize; 2], found: &[bf16]) -> Result<()> {
    let vector = |token, part| &qkv[((3 * token + part) * heads + head) * HEAD_SIZE..][..HEAD_SIZE];
    let (mut total, mut sums, mut sizes) = (0.0, [0.0; HEAD_SIZE], [0.0; HEAD_SIZE]);
    for other in 0..=token {
        let [query, key, value] = [vector(token, 0), vector(other, 1), vector(other, 2)];
        let dot: f64 = query.iter().zip(key).map(|(q, k)| q * k).sum();
        let weight = (dot / (HEAD_SIZE as f64).sqrt()).exp();
        total += weight;
        for (i, value) in value.iter().enumerate() {
            sums[i] += weight * value;
            sizes[i] += weight * value.abs();
        }
    }
    for (i, found) in found.iter().enumerate() {
        // Half a unit of `bf16` for each weight and for the result, and a little for `f32`.
        let (expected, allowed) = (sums[i] / total, (sizes[i] + sums[i].abs()) / total / 250.0);
        ensure!(
            (found.to_f64() - expected).abs() <= allowed,
            "token {token}, head {head}, element {i} is {found} and should be {expected}"
        );
    }
    Ok(())
}

/// Runs attention for `tokens` on random numbers within `size` of zero, and checks it. Gives the
/// seconds that a second launch took.
fn attend(device: &Device, tokens: Range<usize>, heads: usize, size: f32) -> Result<f64> {
    let (width, mut random) = (heads * HEAD_SIZE, fastrand::Rng::with_seed(1));
    let numbers = (0..tokens.end * 3 * width).map(|_| size * (2.0 * random.f32() - 1.0));
    let numbers: Vec<bf16> = numbers.map(bf16::from_f32).collect();
    // One row more, which would spoil the result if it were read.
    let qkv = Matrix::from_fn(device, tokens.end + 1, 3 * width, |i, j| {
        *numbers.get(i * 3 * width + j).unwrap_or(&bf16::NAN)
    })?;
    let mut out = Matrix::zeros(device, tokens.len(), width)?;
    if !device.is_emulator() {
        causal(device, &qkv, tokens.start, &mut out)?;
    }
    let stream = device.default_stream();
    let start = stream.record()?;
    causal(device, &qkv, tokens.start, &mut out)?;
    let seconds = stream.record()?.duration_since(&start)?.as_secs_f64();

    let numbers: Vec<f64> = numbers.iter().map(|number| number.to_f64()).collect();
    let out = out.to_vec()?;
    let vectors = out.chunks(HEAD_SIZE).enumerate();
    for (at, found) in vectors.step_by((tokens.len() * heads / CHECKED) | 1) {
        let place = [tokens.start + at / heads, at % heads];
        check(&numbers, heads, place, found).with_context(|| format!("wrong on {device}"))?;
    }
    Ok(seconds)
}

fn main() -> Result<()> {
    let sizes = std::env::args().skip(1).map(|size| {
        let parsed = size.parse().ok().filter(|&size| size <= 1 << 20);
        parsed.with_context(|| format!("{size:?} is not a size from 0 to 1048576"))
    });
    let [tokens, heads] = match sizes.collect::<Result<Vec<usize>>>()?[..] {
        [] => [200, 3],
        [tokens, heads] => [tokens, heads],
        _ => bail!("give two sizes, TOKENS HEADS, or none"),
    };
    let vectors = tokens.saturating_mul(heads);
    ensure!(vectors <= 1 << 21, "tokens times heads is over 2097152");
    let device = Device::best()?;
    let seconds = attend(&device, 0..tokens, heads, 2.0)?;
    print!("{tokens} tokens, {heads} heads on {device}: matches the host");
    // Two products, each over half of the square.
    let operations = 2.0 * (vectors * HEAD_SIZE) as f64 * tokens as f64;
    match device.is_emulator() {
        true => println!(),
        false => println!(", {:.1} TFLOP/s", 1e-12 * operations / seconds),
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    isowave_examples::memory_tests!();

    #[test]
    fn it_matches_the_host_at_awkward_sizes() -> Result<()> {
        for device in isowave_examples::test_devices()? {
            attend(&device, 0..0, 1, 1.0)?;
            attend(&device, 0..3, 0, 1.0)?;
            attend(&device, 0..1, 1, 1.0)?;
            attend(&device, 0..17, 3, 1.0)?;
            // Several blocks, and each stage more than once.
            attend(&device, 0..131, 1, 2.0)?;
            // After earlier tokens, so that the diagonal crosses a tile's edge inside a wave.
            attend(&device, 57..66, 2, 2.0)?;
            attend(&device, 256..257, 2, 2.0)?;
            // Scores whose exponentials are too large for `f32`.
            attend(&device, 180..192, 1, 12.0)?;
        }
        Ok(())
    }
}
