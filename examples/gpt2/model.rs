//! The model on a device. It keeps each token's keys and values, so a step works only on new tokens.

use half::bf16;
use isowave::Result;
use isowave::prelude::*;
use isowave_tensor::gemm::{Gemm, Path};
use isowave_tensor::{Matrix, attention};

use crate::kernels::{add_and_normalise, choose, embed, gelu, remember, score};
use crate::weights::{Affine, Config, Weights};

struct Linear {
    /// A row for each output.
    weight: Matrix,
    bias: DeviceBuffer<f32>,
}

impl Linear {
    fn new(device: &Device, Affine { weight, bias }: &Affine) -> Result<Self> {
        let (outputs, inputs) = (bias.len(), weight.len() / bias.len());
        let transposed = |output, input| bf16::from_f32(weight[input * outputs + output]);
        Ok(Self {
            weight: Matrix::from_fn(device, outputs, inputs, transposed)?,
            bias: device.upload(bias)?,
        })
    }

    fn apply(&self, device: &Device, input: &Matrix, output: &mut Matrix) -> Result<()> {
        let gemm = Gemm {
            a: input,
            b: &self.weight,
            bias: &self.bias,
            scale: 1.0,
            relu: false,
        };
        gemm.launch(device, Path::Portable, output)
    }
}

struct Norm {
    gain: DeviceBuffer<f32>,
    bias: DeviceBuffer<f32>,
}

impl Norm {
    fn new(device: &Device, Affine { weight, bias }: &Affine) -> Result<Self> {
        let (gain, bias) = (device.upload(weight)?, device.upload(bias)?);
        Ok(Self { gain, bias })
    }
}

struct Layer {
    attention_norm: Norm,
    qkv: Linear,
    attention_out: Linear,
    perceptron_norm: Norm,
    widen: Linear,
    narrow: Linear,
    /// What `qkv` gave for each token so far.
    cache: Matrix,
}

pub struct Model {
    device: Device,
    config: Config,
    tokens: DeviceBuffer<f32>,
    positions: DeviceBuffer<f32>,
    layers: Vec<Layer>,
    last_norm: Norm,
    /// How many tokens it has read.
    seen: usize,
}

impl Model {
    /// Uploads the weights, with room for a text of `length` tokens.
    pub fn new(device: &Device, config: &Config, weights: &Weights, length: usize) -> Result<Self> {
        let layers = weights.layers.iter().map(|layer| {
            Ok(Layer {
                attention_norm: Norm::new(device, &layer.attention_norm)?,
                qkv: Linear::new(device, &layer.qkv)?,
                attention_out: Linear::new(device, &layer.attention_out)?,
                perceptron_norm: Norm::new(device, &layer.perceptron_norm)?,
                widen: Linear::new(device, &layer.widen)?,
                narrow: Linear::new(device, &layer.narrow)?,
                cache: Matrix::zeros(device, length, 3 * config.width)?,
            })
        });
        Ok(Self {
            device: device.clone(),
            config: *config,
            tokens: device.upload(&weights.tokens)?,
            positions: device.upload(&weights.positions)?,
            layers: layers.collect::<Result<_>>()?,
            last_norm: Norm::new(device, &weights.last_norm)?,
            seen: 0,
        })
    }

    /// Reads one or more further tokens. Gives the likeliest to follow, and every token's logit.
    pub fn next(&mut self, fresh: &[u32]) -> Result<(u32, Vec<f32>)> {
        let (device, config, seen) = (&self.device, self.config, self.seen);
        let (rows, width) = (fresh.len(), config.width);
        let by_row = Grid::new(rows, 64);
        let matrix = |columns| Matrix::zeros(device, rows, columns);
        let (mut normed, mut gathered) = (matrix(width)?, matrix(width)?);
        let (mut qkv, mut wide) = (matrix(3 * width)?, matrix(config.inner)?);
        // What the next norm is to add to the stream.
        let mut change = matrix(width)?;

        let (ids, stream) = (&device.upload(fresh)?, &mut device.zeros(rows * width)?);
        let (tokens, positions) = (&self.tokens, &self.positions);
        embed::launch(device, by_row, ids, seen, width, tokens, positions, stream)?;
        let mut normalise = |Norm { gain, bias }: &Norm, change: &Matrix, out: &mut Matrix| {
            let (change, epsilon, out) = (change.elements(), config.epsilon, out.elements_mut());
            add_and_normalise::launch(device, by_row, stream, change, gain, bias, epsilon, out)
        };
        for layer in &mut self.layers {
            normalise(&layer.attention_norm, &change, &mut normed)?;
            layer.qkv.apply(device, &normed, &mut qkv)?;
            let (grid, cache) = (Grid::cover(rows * qkv.pitch()), layer.cache.elements_mut());
            remember::launch(device, grid, qkv.elements(), seen * qkv.pitch(), cache)?;
            attention::causal(device, &layer.cache, seen, &mut gathered)?;
            layer.attention_out.apply(device, &gathered, &mut change)?;

            normalise(&layer.perceptron_norm, &change, &mut normed)?;
            layer.widen.apply(device, &normed, &mut wide)?;
            let grid = Grid::cover(rows * wide.pitch());
            gelu::launch(device, grid, wide.elements_mut())?;
            layer.narrow.apply(device, &wide, &mut change)?;
        }
        normalise(&self.last_norm, &change, &mut normed)?;
        self.seen += rows;

        let (mut logits, mut choice) = (device.zeros(config.vocabulary)?, device.zeros(1)?);
        let grid = Grid::new(config.vocabulary, 64);
        score::launch(device, grid, normed.elements(), width, tokens, &mut logits)?;
        choose::launch(device, Grid::new(1, 256), &logits, &mut choice)?;
        Ok((choice.to_vec()?[0], logits.to_vec()?))
    }
}
