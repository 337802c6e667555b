//! The model on the host, in plain `f32`, one token at a time.

use isowave_tensor::attention::HEAD_SIZE;

use crate::weights::{Affine, Config, Weights};

pub struct Reference<'a> {
    config: &'a Config,
    weights: &'a Weights,
    /// For each layer and each token so far: its queries, keys and values.
    history: Vec<Vec<Vec<f32>>>,
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(sums: &mut [f32], scale: f32, values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += scale * value;
    }
}

fn linear(map: &Affine, input: &[f32]) -> Vec<f32> {
    let mut output = map.bias.clone();
    for (&value, row) in input.iter().zip(map.weight.chunks(map.bias.len())) {
        add_scaled(&mut output, value, row);
    }
    output
}

fn normalise(norm: &Affine, epsilon: f32, input: &[f32]) -> Vec<f32> {
    let mean = input.iter().sum::<f32>() / input.len() as f32;
    let centred: Vec<f32> = input.iter().map(|value| value - mean).collect();
    let deviation = (dot(&centred, &centred) / input.len() as f32 + epsilon).sqrt();
    let terms = centred.iter().zip(&norm.weight).zip(&norm.bias);
    let output = terms.map(|((value, gain), bias)| value / deviation * gain + bias);
    output.collect()
}

fn gelu(x: f32) -> f32 {
    let u = std::f32::consts::FRAC_2_PI.sqrt() * (x + 0.044_715 * x.powi(3));
    0.5 * x * (1.0 + u.tanh())
}

/// What the last token of `history` gathers from them all.
fn attend(history: &[Vec<f32>], width: usize) -> Vec<f32> {
    let mut gathered = vec![0.0; width];
    for (head, sums) in gathered.chunks_mut(HEAD_SIZE).enumerate() {
        let vector = |token: usize, part: usize| {
            &history[token][part * width + head * HEAD_SIZE..][..HEAD_SIZE]
        };
        let query = vector(history.len() - 1, 0);
        let score = |token| dot(query, vector(token, 1)) / (HEAD_SIZE as f32).sqrt();
        let scores: Vec<f32> = (0..history.len()).map(score).collect();
        let most = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let total: f32 = scores.iter().map(|score| (score - most).exp()).sum();
        for (token, score) in scores.iter().enumerate() {
            add_scaled(sums, (score - most).exp() / total, vector(token, 2));
        }
    }
    gathered
}

impl<'a> Reference<'a> {
    pub fn new(config: &'a Config, weights: &'a Weights) -> Self {
        Self {
            config,
            weights,
            history: vec![Vec::new(); config.layers],
        }
    }

    /// Reads one or more further tokens, and gives every token's logit for what follows.
    pub fn next(&mut self, fresh: &[u32]) -> Vec<f32> {
        let (Config { width, epsilon, .. }, weights) = (*self.config, self.weights);
        let mut stream = Vec::new();
        for &token in fresh {
            let position = self.history[0].len();
            stream = weights.tokens[token as usize * width..][..width].to_vec();
            add_scaled(&mut stream, 1.0, &weights.positions[position * width..]);
            for (layer, history) in weights.layers.iter().zip(&mut self.history) {
                let normed = normalise(&layer.attention_norm, epsilon, &stream);
                history.push(linear(&layer.qkv, &normed));
                let change = linear(&layer.attention_out, &attend(history, width));
                add_scaled(&mut stream, 1.0, &change);

                let normed = normalise(&layer.perceptron_norm, epsilon, &stream);
                let wide = linear(&layer.widen, &normed);
                let wide: Vec<f32> = wide.into_iter().map(gelu).collect();
                add_scaled(&mut stream, 1.0, &linear(&layer.narrow, &wide));
            }
        }
        let normed = normalise(&weights.last_norm, epsilon, &stream);
        let tokens = weights.tokens.chunks(width);
        tokens.map(|token| dot(token, &normed)).collect()
    }
}
