//! Reads `config.json` and `model.safetensors`, and refuses a model that the kernels cannot run.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use isowave_tensor::attention::HEAD_SIZE;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub struct Config {
    pub vocabulary: usize,
    pub positions: usize,
    pub layers: usize,
    /// The elements that stand for one token.
    pub width: usize,
    /// The width inside each layer's perceptron.
    pub inner: usize,
    pub epsilon: f32,
    pub end_of_text: u32,
}

impl Config {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("config.json");
        let config = crate::read_text(&path).and_then(|text| Self::parse(&text));
        config.with_context(|| format!("cannot use {}", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let json: Value = serde_json::from_str(text)?;
        for (key, usual) in [
            ("model_type", json!("gpt2")),
            ("activation_function", json!("gelu_new")),
            ("scale_attn_weights", json!(true)),
            ("scale_attn_by_inverse_layer_idx", json!(false)),
            ("tie_word_embeddings", json!(true)),
        ] {
            let value = json.get(key).unwrap_or(&usual);
            ensure!(*value == usual, "`{key}` is {value}, and must be {usual}");
        }
        let within = |key: &str, least: usize, most: usize| {
            let number = json[key].as_u64().and_then(|n| usize::try_from(n).ok());
            let number = number.filter(|number| (least..=most).contains(number));
            number.with_context(|| format!("`{key}` must be a number from {least} to {most}"))
        };
        let size = |key: &str| within(key, 1, 1 << 20);
        let (width, vocabulary) = (size("n_embd")?, size("vocab_size")?);
        ensure!(
            width == size("n_head")? * HEAD_SIZE,
            "`n_embd` must be {HEAD_SIZE} times `n_head`"
        );
        let epsilon = json["layer_norm_epsilon"].as_f64().filter(|&e| e > 0.0);
        Ok(Self {
            vocabulary,
            positions: size("n_positions")?,
            layers: size("n_layer")?,
            width,
            inner: match json["n_inner"] {
                Value::Null => 4 * width,
                _ => size("n_inner")?,
            },
            epsilon: epsilon.context("`layer_norm_epsilon` must be a number above 0")? as f32,
            end_of_text: within("eos_token_id", 0, vocabulary - 1)? as u32,
        })
    }
}

/// A layer norm's gains, or a linear map's matrix with a row for each input; and a bias for each
/// output.
pub struct Affine {
    pub weight: Vec<f32>,
    pub bias: Vec<f32>,
}

pub struct Layer {
    pub attention_norm: Affine,
    pub qkv: Affine,
    pub attention_out: Affine,
    pub perceptron_norm: Affine,
    pub widen: Affine,
    pub narrow: Affine,
}

pub struct Weights {
    /// A row for each token, which both embeds it and scores it.
    pub tokens: Vec<f32>,
    pub positions: Vec<f32>,
    pub layers: Vec<Layer>,
    pub last_norm: Affine,
}

impl Weights {
    pub fn read(folder: &Path, config: &Config) -> Result<Self> {
        let path = folder.join("model.safetensors");
        let read = || Self::parse(&std::fs::read(&path)?, config);
        read().with_context(|| format!("cannot use {}", path.display()))
    }

    fn parse(bytes: &[u8], config: &Config) -> Result<Self> {
        let file = SafeTensors::deserialize(bytes);
        let file = file.context("it is cut short, or is not a safetensors file")?;
        let tensor = |name: &str, shape: &[usize]| -> Result<Vec<f32>> {
            // A model that was saved with its head has this before every name.
            let found = file.tensor(&format!("transformer.{name}"));
            let found = found.or_else(|_| file.tensor(name))?;
            let (kind, sizes) = (found.dtype(), found.shape());
            ensure!(kind == Dtype::F32, "`{name}` is {kind}, and must be F32");
            ensure!(
                sizes == shape,
                "`{name}` has the shape {sizes:?}, but config.json implies {shape:?}"
            );
            let numbers = found.data().as_chunks().0.iter();
            let numbers: Vec<f32> = numbers.map(|&bytes| f32::from_le_bytes(bytes)).collect();
            let finite = numbers.iter().all(|number| number.is_finite());
            ensure!(finite, "`{name}` holds an infinity or a NaN");
            Ok(numbers)
        };
        let affine = |name: &str, shape: &[usize]| -> Result<Affine> {
            Ok(Affine {
                weight: tensor(&format!("{name}.weight"), shape)?,
                bias: tensor(&format!("{name}.bias"), &shape[shape.len() - 1..])?,
            })
        };
        let Config { width, inner, .. } = *config;
        let layers = (0..config.layers).map(|i| {
            Ok(Layer {
                attention_norm: affine(&format!("h.{i}.ln_1"), &[width])?,
                qkv: affine(&format!("h.{i}.attn.c_attn"), &[width, 3 * width])?,
                attention_out: affine(&format!("h.{i}.attn.c_proj"), &[width, width])?,
                perceptron_norm: affine(&format!("h.{i}.ln_2"), &[width])?,
                widen: affine(&format!("h.{i}.mlp.c_fc"), &[width, inner])?,
                narrow: affine(&format!("h.{i}.mlp.c_proj"), &[inner, width])?,
            })
        });
        Ok(Self {
            tokens: tensor("wte.weight", &[config.vocabulary, width])?,
            positions: tensor("wpe.weight", &[config.positions, width])?,
            layers: layers.collect::<Result<_>>()?,
            last_norm: affine("ln_f", &[width])?,
        })
    }
}
