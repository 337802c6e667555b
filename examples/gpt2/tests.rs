//! Tests on a tiny random model, in the files that a published one has.

use std::collections::HashMap;
use std::fs;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::json;
use tempfile::TempDir;

use super::*;

isowave_examples::memory_tests!();

const WIDTH: usize = 128;
/// Not a whole number of chunks, so that its rows have padding.
const INNER: usize = 100;
const MERGES: [&str; 4] = ["h e", "Ġ t", "Ġt he", "t h"];
const VOCABULARY: usize = 256 + MERGES.len() + 1;

/// A folder with a model whose tensors' names start with `prefix`.
fn tiny_model(prefix: &str) -> Result<TempDir> {
    let mut tensors = Vec::new();
    let mut random = fastrand::Rng::with_seed(2);
    let mut add = |name: &str, shape: &[usize], centre: f32, spread: f32| {
        let mut bytes = Vec::new();
        for _ in 0..shape.iter().product::<usize>() {
            bytes.extend((centre + spread * (2.0 * random.f32() - 1.0)).to_le_bytes());
        }
        tensors.push((format!("{prefix}{name}"), shape.to_vec(), bytes));
    };
    add("wte.weight", &[VOCABULARY, WIDTH], 0.0, 0.3);
    add("wpe.weight", &[16, WIDTH], 0.2, 0.5);
    for norm in ["h.0.ln_1", "h.0.ln_2", "h.1.ln_1", "h.1.ln_2", "ln_f"] {
        add(&format!("{norm}.weight"), &[WIDTH], 1.0, 0.5);
        add(&format!("{norm}.bias"), &[WIDTH], 0.0, 0.3);
    }
    for layer in 0..2 {
        for (map, shape) in [
            ("attn.c_attn", [WIDTH, 3 * WIDTH]),
            ("attn.c_proj", [WIDTH, WIDTH]),
            ("mlp.c_fc", [WIDTH, INNER]),
            ("mlp.c_proj", [INNER, WIDTH]),
        ] {
            add(&format!("h.{layer}.{map}.weight"), &shape, 0.0, 0.15);
            add(&format!("h.{layer}.{map}.bias"), &shape[1..], 0.0, 0.2);
        }
    }
    let mut views = Vec::new();
    for (name, shape, bytes) in &tensors {
        views.push((name, TensorView::new(Dtype::F32, shape.clone(), bytes)?));
    }

    let config = json!({
        "n_embd": WIDTH, "n_head": 2, "n_inner": INNER, "n_layer": 2, "n_positions": 16,
        "vocab_size": VOCABULARY, "eos_token_id": VOCABULARY - 1, "layer_norm_epsilon": 1e-5,
    });
    let singles = tokenizer::alphabet().into_iter().map(String::from);
    let texts = singles.chain(MERGES.map(|merge| merge.replace(' ', "")));
    let ids: HashMap<String, u32> = texts.chain(["<|endoftext|>".into()]).zip(0..).collect();
    let merges = format!("#version: 0.2\n{}\n", MERGES.join("\n"));

    let folder = TempDir::new()?;
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes);
    write("model.safetensors", &safetensors::serialize(views, None)?)?;
    write("config.json", &serde_json::to_vec(&config)?)?;
    write("vocab.json", &serde_json::to_vec(&ids)?)?;
    write("merges.txt", merges.as_bytes())?;
    Ok(folder)
}

#[test]
fn every_device_writes_what_the_host_would() -> Result<()> {
    let (folder, prompt) = (tiny_model("transformer.")?, "In the end");
    let folder = folder.path();
    let config = Config::read(folder)?;
    let weights = Weights::read(folder, &config)?;
    let tokenizer = Tokenizer::read(folder, VOCABULARY)?;
    let mut reference = Reference::new(&config, &weights);
    let (mut fresh, mut expected) = (tokenizer.encode(prompt), prompt.as_bytes().to_vec());
    for _ in 0..2 {
        let logits = reference.next(&fresh).into_iter().zip(0..);
        let best = logits.max_by(|a, b| a.0.total_cmp(&b.0));
        fresh = vec![best.context("no logits")?.1];
        expected.extend(tokenizer.decode(fresh[0]));
    }
    expected.push(b'\n');

    for device in isowave_examples::test_devices()? {
        let mut text = Vec::new();
        let worst = generate(&device, folder, prompt, 2, &mut text)?;
        assert!(worst > 0.0 && worst < 0.01, "{worst} on {device}");
        assert_eq!(text, expected, "on {device}");
    }
    Ok(())
}

#[test]
fn wrong_logits_are_noticed() {
    assert!(compare(&[1.0, -10.1], &[1.0, -10.0]).is_ok());
    assert!(compare(&[1.3, -10.0], &[1.0, -10.0]).is_err());
    assert!(compare(&[f32::NAN, -10.0], &[1.0, -10.0]).is_err());
}

#[test]
fn text_splits_into_words() {
    let words = [
        "It", "'s", " ", " 42", "é", "?!'", "s", " \n", "\n", "क", "ि", "\t", " x", "  ",
    ];
    for at in 0..=words.len() {
        let rest = words[at..].concat();
        assert_eq!(tokenizer::first_word(&rest), words.get(at).copied());
    }
}

#[test]
fn merges_apply_in_order_however_the_file_was_saved() -> Result<()> {
    let folder = tiny_model("")?;
    let saved_on_windows = format!("\u{feff}#version: 0.2\r\n{}\r\n\r\n", MERGES.join(" \r\n"));
    for _ in 0..2 {
        let tokenizer = Tokenizer::read(folder.path(), VOCABULARY)?;
        let tokens = tokenizer.encode("the the thé\n");
        assert_eq!(tokens, [116, 256, 258, 257, 104, 0xc3, 0xa9, 10]);
        let bytes = tokens.iter().flat_map(|&token| tokenizer.decode(token));
        assert!(bytes.eq("the the thé\n".as_bytes()));
        fs::write(folder.path().join("merges.txt"), &saved_on_windows)?;
    }
    Ok(())
}

#[test]
fn bad_input_is_named() -> Result<()> {
    let (folder, device) = (tiny_model("")?, Device::best()?);
    let refused = |count: usize, reasons: &[&str]| {
        let mut text = Vec::new();
        let error = generate(&device, folder.path(), "", count, &mut text).unwrap_err();
        let message = format!("{error:#}");
        assert!(reasons.iter().all(|r| message.contains(r)), "{message}");
        assert!(text.is_empty());
    };
    refused(16, &["room for 16 tokens"]);

    for (name, reason) in [
        ("model.safetensors", "cut short"),
        ("config.json", "EOF"),
        ("vocab.json", "EOF"),
        ("merges.txt", "cut short"),
    ] {
        let path = folder.path().join(name);
        let whole = fs::read(&path)?;
        for kept in [0, whole.len() - 4] {
            fs::write(&path, &whole[..kept])?;
            refused(1, &[name, reason]);
        }
        fs::remove_file(&path)?;
        refused(1, &[name]);
        fs::write(&path, whole)?;
    }

    let path = folder.path().join("config.json");
    let config: serde_json::Value = serde_json::from_slice(&fs::read(&path)?)?;
    for (key, value, reason) in [
        ("n_head", json!(4), "64 times `n_head`"),
        ("n_layer", json!(3), "h.2.ln_1.weight"),
        ("n_positions", json!(32), "has the shape [16, 128]"),
        ("n_embd", json!(-1), "`n_embd` must be a number"),
        ("eos_token_id", json!(VOCABULARY), "from 0 to 260"),
        ("activation_function", json!("relu"), "must be \"gelu_new\""),
    ] {
        let mut changed = config.clone();
        changed[key] = value;
        fs::write(&path, changed.to_string())?;
        refused(1, &[reason]);
    }
    Ok(())
}
