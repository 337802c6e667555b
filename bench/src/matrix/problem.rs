//! Seeded inputs for the matrix kernels, and the host's verdict on their results.

use anyhow::{Result, ensure};
use half::bf16;

/// The elements in one head's query, key or value.
pub const HEAD_SIZE: usize = 64;

/// `rows` of numbers from -1 to 1, each padded with zeros to a multiple of 8.
fn noise(seed: u64, rows: usize, columns: usize) -> Vec<bf16> {
    let (pitch, mut random) = (columns.next_multiple_of(8), fastrand::Rng::with_seed(seed));
    let element = |i| match i % pitch < columns {
        true => bf16::from_f32(2.0 * random.f32() - 1.0),
        false => bf16::ZERO,
    };
    (0..rows * pitch).map(element).collect()
}

/// About `most` of the numbers below `count`, evenly spread, or all of them if there are no more.
fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> {
    (0..count).step_by((count / most) | 1)
}

fn dot(a: &[bf16], b: &[bf16]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.to_f64() * b.to_f64()).sum()
}

/// `c = scale * a * transpose(b) + bias`, where what is below `floor` becomes 0.
pub struct Product {
    /// M, N and K.
    pub sizes: [usize; 3],
    pub a: Vec<bf16>,
    pub b: Vec<bf16>,
    pub bias: Vec<f32>,
    pub scale: f32,
    pub floor: f32,
}

impl Product {
    /// With a scale, a bias and a ReLU.
    pub fn fused([m, n, k]: [usize; 3]) -> Self {
        Self {
            sizes: [m, n, k],
            a: noise(0, m, k),
            b: noise(1, n, k),
            bias: noise(2, 1, n)[..n].iter().map(|x| x.to_f32()).collect(),
            scale: 0.5,
            floor: 0.0,
        }
    }

    /// With an epilogue that changes nothing, as cuBLAS computes it.
    pub fn plain(sizes: [usize; 3]) -> Self {
        Self {
            bias: vec![0.0; sizes[1]],
            scale: 1.0,
            floor: f32::NEG_INFINITY,
            ..Self::fused(sizes)
        }
    }

    /// Checks `c` with its padding: all of a small one, and a sample of a large one.
    pub fn check(&self, c: &[bf16]) -> Result<()> {
        let [m, n, k] = self.sizes;
        let [pitch, depth] = [n, k].map(|size| size.next_multiple_of(8));
        ensure!(c.len() == m * pitch, "the result has the wrong size");
        for at in spread(c.len(), 40_000_000 / depth) {
            let (i, j) = (at / pitch, at % pitch);
            let exact = self.bias.get(j).map_or(0.0, |&bias| {
                let sum = dot(&self.a[i * depth..][..k], &self.b[j * depth..]);
                (f64::from(self.scale) * sum + f64::from(bias)).max(self.floor.into())
            });
            // Half a unit of `bf16`, and a little for sums in `f32`.
            let allowed = exact.abs() / 256.0 + 1e-6 * k as f64;
            let is_close = (c[at].to_f64() - exact).abs() <= allowed;
            ensure!(is_close, "row {i}, column {j} is {}, not {exact}", c[at]);
        }
        Ok(())
    }
}

/// Causal attention for the tokens `first..end`. A row of `qkv` is a token's queries, keys and values.
pub struct Attention {
    pub first: usize,
    pub end: usize,
    pub heads: usize,
    pub qkv: Vec<bf16>,
}

impl Attention {
    pub fn new(first: usize, end: usize, heads: usize) -> Self {
        // Scores of this size make the softmax uneven, and its maximum rise from tile to tile.
        let double = |x: bf16| x + x;
        let qkv = noise(3, end, 3 * heads * HEAD_SIZE);
        Self {
            first,
            end,
            heads,
            qkv: qkv.into_iter().map(double).collect(),
        }
    }

    /// The elements of the result.
    pub fn results(&self) -> usize {
        (self.end - self.first) * self.heads * HEAD_SIZE
    }

    /// Checks all of a small result, and a sample of a large one.
    pub fn check(&self, out: &[bf16]) -> Result<()> {
        ensure!(out.len() == self.results(), "the result has the wrong size");
        for at in spread(out.len() / HEAD_SIZE, 1_000_000 / self.end) {
            let (token, head) = (self.first + at / self.heads, at % self.heads);
            let vector = |token: usize, part: usize| {
                &self.qkv[((3 * token + part) * self.heads + head) * HEAD_SIZE..][..HEAD_SIZE]
            };
            let weight = |other| (dot(vector(token, 0), vector(other, 1)) / 8.0).exp();
            let weights: Vec<f64> = (0..=token).map(weight).collect();
            let total: f64 = weights.iter().sum();
            for (i, found) in out[at * HEAD_SIZE..][..HEAD_SIZE].iter().enumerate() {
                let terms = weights.iter().enumerate();
                let terms = terms.map(|(other, w)| w / total * vector(other, 2)[i].to_f64());
                let (exact, size) = terms.fold((0.0, 0.0), |(a, b), x| (a + x, b + x.abs()));
                // Half a unit of `bf16` for each weight and for the result.
                ensure!(
                    (found.to_f64() - exact).abs() <= (size + f64::abs(exact)) / 250.0,
                    "token {token}, head {head}, element {i} is {found}, not {exact}"
                );
            }
        }
        Ok(())
    }
}
