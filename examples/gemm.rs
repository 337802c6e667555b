//! Multiplies two `bf16` matrices on the matrix units, with a bias and a ReLU fused in, by each path
//! that the device has. The kernels are in `tensor/src/gemm/`.
//!
//! ```text
//! cargo run --release --example gemm -- 4096 4096 4096
//! ```
//!
//! The arguments are M, N and K. Without them the sizes are small enough for an emulator.

use anyhow::{Context, Result, bail, ensure};
use half::bf16;
use isowave::prelude::*;
use isowave_tensor::Matrix;
use isowave_tensor::gemm::{Gemm, Path};

/// The host checks at most this many elements, spread over the result.
const CHECKED: usize = 100_000;
const SCALE: f32 = 0.5;

/// A number from -1 to 1 that looks random.
fn noise(seed: usize, row: usize, column: usize) -> bf16 {
    let mixed = (seed + 3 * (row << 20 ^ column)) as u64;
    let mixed = mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    bf16::from_f32((mixed.wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 56) as f32 / 128.0 - 1.0)
}

/// Runs one product and checks it. Gives the seconds that a second launch took.
fn multiply(device: &Device, path: Path, [m, n, k]: [usize; 3], relu: bool) -> Result<f64> {
    let a = Matrix::from_fn(device, m, k, |i, j| noise(0, i, j))?;
    let b = Matrix::from_fn(device, n, k, |i, j| noise(1, i, j))?;
    let biases: Vec<f32> = (0..n).map(|j| noise(2, 0, j).to_f32()).collect();
    let bias = &device.upload(&biases)?;
    let gemm = Gemm {
        a: &a,
        b: &b,
        bias,
        scale: SCALE,
        relu,
    };
    let (mut c, stream) = (Matrix::zeros(device, m, n)?, device.default_stream());
    if !device.is_emulator() {
        gemm.launch(device, path, &mut c)?;
    }
    let start = stream.record()?;
    gemm.launch(device, path, &mut c)?;
    let seconds = stream.record()?.duration_since(&start)?.as_secs_f64();

    let (a, b, c) = (a.to_vec()?, b.to_vec()?, c.to_vec()?);
    for at in (0..m * n).step_by((m * n / CHECKED) | 1) {
        let (i, j) = (at / n, at % n);
        let pairs = a[i * k..][..k].iter().zip(&b[j * k..]);
        let sum: f64 = pairs.map(|(a, b)| a.to_f64() * b.to_f64()).sum();
        let exact = f64::from(SCALE) * sum + f64::from(biases[j]);
        let expected = if relu { exact.max(0.0) } else { exact };
        // Half a unit of `bf16`, and a little for sums in `f32`.
        let error = (c[at].to_f64() - expected).abs();
        ensure!(
            error <= expected.abs() / 256.0 + 1e-6 * k as f64,
            "{path:?} on {device} gave {} for {expected} at row {i}, column {j}",
            c[at]
        );
    }
    Ok(seconds)
}

fn main() -> Result<()> {
    let sizes = std::env::args().skip(1).map(|size| {
        let parsed = size.parse().ok().filter(|&size| size <= 1 << 16);
        parsed.with_context(|| format!("{size:?} is not a size from 0 to 65536"))
    });
    let [m, n, k] = match sizes.collect::<Result<Vec<_>>>()?[..] {
        [] => [200, 136, 100],
        [m, n, k] => [m, n, k],
        _ => bail!("give three sizes, M N K, or none"),
    };
    let device = Device::best()?;
    for &path in Path::all_for(&device) {
        let seconds = multiply(&device, path, [m, n, k], true)?;
        print!("{m} x {n} x {k}, {path:?} path on {device}: matches the host");
        match device.is_emulator() {
            true => println!(),
            false => println!(", {:.1} TFLOP/s", 2e-12 * (m * n * k) as f64 / seconds),
        }
    }
    Ok(())
}

#[cfg(test)]
isowave_examples::memory_tests!();

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_path_matches_the_host_at_awkward_sizes() -> Result<()> {
        for device in isowave_examples::test_devices()? {
            for &path in Path::all_for(&device) {
                // The last takes each stage more than once, and gives a cluster two squares.
                for sizes in [[0, 3, 3], [3, 0, 3], [2, 3, 0], [1, 1, 1], [257, 131, 270]] {
                    multiply(&device, path, sizes, sizes[0] > 2)?;
                }
                // A square with all its columns, and a ragged one beside it.
                multiply(&device, path, [2, 259, 3], false)?;
            }
        }
        Ok(())
    }

    #[test]
    fn hopper_covers_a_second_band_of_squares() -> Result<()> {
        let device = Device::open("emu:ptx")?;
        multiply(&device, Path::Hopper, [2049, 257, 1], true).map(drop)
    }

    #[test]
    fn a_nan_stays_a_nan() -> Result<()> {
        for device in isowave_examples::test_devices()? {
            let a = &Matrix::from_fn(&device, 1, 1, |_, _| bf16::NAN)?;
            let (bias, mut c) = (&device.zeros(1)?, Matrix::zeros(&device, 1, 1)?);
            for relu in [false, true] {
                let (b, scale) = (a, 1.0);
                let gemm = Gemm {
                    a,
                    b,
                    bias,
                    scale,
                    relu,
                };
                gemm.launch(&device, Path::Portable, &mut c)?;
                assert!(c.to_vec()?[0].is_nan(), "on {device}");
            }
        }
        Ok(())
    }
}
