//! What GPT-2 needs beside products and attention. The residual stream and the logits are `f32`:
//! both hold values in the hundreds whose small differences matter.

use half::bf16;
use isowave::prelude::*;

/// A block starts the stream of one token, which stands `first` places later in the text.
#[kernel(block = 64)]
pub fn embed(
    ids: &[u32],
    first: usize,
    width: usize,
    tokens: &[f32],
    positions: &[f32],
    stream: &mut [f32],
) {
    let row = block_idx().x;
    let (token, position) = (ids[row] as usize * width, (first + row) * width);
    #[unroll(1)]
    for i in (thread_idx().x..width).step_by(64) {
        stream[row * width + i] = tokens[token + i] + positions[position + i];
    }
}

/// A block adds one row of `change` to the stream, and writes that row's layer norm.
#[kernel(block = 64)]
pub fn add_and_normalise(
    stream: &mut [f32],
    change: &[bf16],
    gain: &[f32],
    bias: &[f32],
    epsilon: f32,
    out: &mut [bf16],
) {
    let width = gain.len();
    let start = block_idx().x * width;
    let row = &mut stream[start..][..width];
    let mut sum = 0.0f32;
    #[unroll(1)]
    for i in (thread_idx().x..width).step_by(64) {
        row[i] += change[start + i].to_f32();
        sum += row[i];
    }
    let mean = block::sum(sum) / width as f32;
    let mut squares = 0.0f32;
    #[unroll(1)]
    for i in (thread_idx().x..width).step_by(64) {
        squares += (row[i] - mean) * (row[i] - mean);
    }
    let scale = approx::rsqrt(block::sum(squares) / width as f32 + epsilon);
    #[unroll(1)]
    for i in (thread_idx().x..width).step_by(64) {
        out[start + i] = bf16::from_f32((row[i] - mean) * scale * gain[i] + bias[i]);
    }
}

/// Copies `fresh` into `cache`, from element `start` on.
#[kernel]
pub fn remember(fresh: &[bf16], start: usize, cache: &mut [bf16]) {
    let i = global_idx().x;
    if let Some(&value) = fresh.get(i) {
        cache[start + i] = value;
    }
}

/// GPT-2's GELU, in which `(1 + tanh(u)) / 2` is written `1 / (1 + exp(-2u))`.
#[kernel(fast_math)]
pub fn gelu(values: &mut [bf16]) {
    if let Some(value) = values.get_mut(global_idx().x) {
        let x = value.to_f32();
        let u = 0.797_884_6 * (x + 0.044_715 * x * x * x);
        *value = bf16::from_f32(x / (1.0 + (-2.0 * u).exp()));
    }
}

/// A block scores one token against the last row of `normed`.
#[kernel(block = 64)]
pub fn score(normed: &[bf16], width: usize, tokens: &[f32], logits: &mut [f32]) {
    let last = &normed[normed.len() - width..];
    let token = &tokens[block_idx().x * width..][..width];
    let mut sum = 0.0f32;
    #[unroll(1)]
    for i in (thread_idx().x..width).step_by(64) {
        sum = last[i].to_f32().mul_add(token[i], sum);
    }
    let sum = block::sum(sum);
    if thread_idx().x == 0 {
        logits[block_idx().x] = sum;
    }
}

/// One block finds the first token that has the largest logit.
#[kernel(block = 256)]
pub fn choose(logits: &[f32], choice: &mut u32) {
    let (mut best, mut token) = (f32::NEG_INFINITY, 0u32);
    #[unroll(1)]
    for i in (thread_idx().x..logits.len()).step_by(256) {
        if logits[i] > best {
            (best, token) = (logits[i], i as u32);
        }
    }
    let leads = block::max(best) == best;
    let first = block::min(if leads { token } else { u32::MAX });
    if thread_idx().x == 0 {
        *choice = first;
    }
}
