//! Continues a text with GPT-2, entirely in isowave kernels, and checks each token's logits against
//! the host.
//!
//! ```text
//! cargo run --release --example gpt2 -- FOLDER "The capital of France is" 20
//! ```
//!
//! `FOLDER` has `model.safetensors`, `config.json`, `vocab.json` and `merges.txt`, as published at
//! <https://huggingface.co/openai-community/gpt2>. The last argument is the most tokens to add.

mod kernels;
mod model;
mod reference;
#[cfg(test)]
mod tests;
mod tokenizer;
mod weights;

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use isowave::Device;

use model::Model;
use reference::Reference;
use tokenizer::Tokenizer;
use weights::{Config, Weights};

/// How far a logit may be from the host's, as a share of the largest. The device's products are in
/// `bf16` and the host's in `f32`.
const TOLERANCE: f32 = 0.02;

/// A text file of the model's, without any byte order mark.
fn read_text(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path)?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// The largest difference between the logits, as a share of the largest logit.
fn compare(found: &[f32], expected: &[f32]) -> Result<f32> {
    let largest = expected
        .iter()
        .fold(f32::MIN_POSITIVE, |a, b| a.max(b.abs()));
    let mut worst = 0.0f32;
    for (token, (found, expected)) in found.iter().zip(expected).enumerate() {
        let error = (found - expected).abs() / largest;
        ensure!(
            error <= TOLERANCE,
            "the logit of token {token} is {found}, and the host has {expected}"
        );
        worst = worst.max(error);
    }
    Ok(worst)
}

/// Writes `prompt` and up to `count` more tokens. Gives the worst result of [`compare`].
fn generate(
    device: &Device,
    folder: &Path,
    prompt: &str,
    count: usize,
    out: &mut impl Write,
) -> Result<f32> {
    let config = Config::read(folder)?;
    let tokenizer = Tokenizer::read(folder, config.vocabulary)?;
    let mut fresh = tokenizer.encode(prompt);
    if fresh.is_empty() {
        fresh.push(config.end_of_text);
    }
    let length = fresh.len().saturating_add(count);
    ensure!(
        length <= config.positions,
        "the model has room for {} tokens, but the prompt has {} and you asked for {count} more",
        config.positions,
        fresh.len()
    );
    let weights = Weights::read(folder, &config)?;
    let mut model = Model::new(device, &config, &weights, length)?;
    let mut reference = Reference::new(&config, &weights);

    out.write_all(prompt.as_bytes())?;
    let mut worst = 0.0f32;
    for _ in 0..count {
        out.flush()?;
        let (token, logits) = model.next(&fresh)?;
        worst = worst.max(compare(&logits, &reference.next(&fresh))?);
        let chosen = logits[token as usize];
        ensure!(
            logits.iter().all(|&logit| logit <= chosen),
            "{device} chose token {token}, which is not the likeliest"
        );
        if token == config.end_of_text {
            break;
        }
        out.write_all(tokenizer.decode(token))?;
        fresh = vec![token];
    }
    writeln!(out)?;
    Ok(worst)
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let (folder, prompt, count) = match &arguments[..] {
        [folder, prompt] => (folder, prompt, Some(20)),
        [folder, prompt, count] => (folder, prompt, count.to_str().and_then(|n| n.parse().ok())),
        _ => bail!("usage: gpt2 FOLDER PROMPT [TOKENS]"),
    };
    let prompt = prompt.to_str().context("the prompt is not UTF-8")?;
    let count = count.filter(|&count| count > 0);
    let count = count.context("the number of tokens must be a whole number above 0")?;
    let (device, out) = (Device::best()?, &mut std::io::stdout());
    let percent = 100.0 * generate(&device, Path::new(folder), prompt, count, out)?;
    eprintln!("The logits on {device} match the host's, to {percent:.2}% of the largest.");
    Ok(())
}
