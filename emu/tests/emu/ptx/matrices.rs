//! The matrix instructions and asynchronous copies, on nvcc's build of kernels that CuTe lays out.

use isowave_emu::ErrorKind::{self, Deadlock, Hazard};
use isowave_emu::tensor_map::TensorMap;
use isowave_emu::{Launch, Memory, Module, Result};
use std::fs;
use std::path::Path;
use std::process::Command;

/// A whole number from -7 to 7, which every type holds, as the type that starts a kernel's name.
fn encode(kernel: &str, value: i32) -> Vec<u8> {
    let single = (value as f32).to_bits();
    let narrow = |exponent_bits: u32, fraction_bits: u32| {
        let bias = (128 - (1 << (exponent_bits - 1))) << fraction_bits;
        let magnitude = (single << 1 >> (24 - fraction_bits)).saturating_sub(bias);
        let bits = single >> 31 << (exponent_bits + fraction_bits) | magnitude;
        bits.to_le_bytes()[..(1 + exponent_bits + fraction_bits) as usize / 8].to_vec()
    };
    match kernel.split('_').next().unwrap() {
        "s8" => vec![value as u8],
        "e4m3" => narrow(4, 3),
        "e5m2" => narrow(5, 2),
        "f16" => narrow(5, 10),
        "bf16" => narrow(8, 7),
        _ => narrow(8, 23),
    }
}

/// Runs a kernel, and compares its product with the host's.
fn multiply(module: &Module, kernel: &str, check_memory: bool) -> Result<()> {
    let swizzle = kernel
        .split_once("tiles")
        .map(|(_, bytes)| bytes.parse::<u64>().unwrap());
    let ([m, n, k], threads) = match kernel {
        // Short of the kernel's 128 x 32 x 256, so that the copies fill in zeros.
        _ if swizzle.is_some() => ([100, 32, 232], 256),
        "bf16_plain" | "bf16_across" | "f16_held" => ([64, 128, 64], 128),
        _ => ([16, 16, 32], 32),
    };
    let (memory, mut random) = (Memory::new(1 << 20), fastrand::Rng::with_seed(1));
    let upload = |bytes: &[u8]| {
        let address = memory.allocate(bytes.len()).unwrap();
        memory.write(address, bytes).map(|()| address).unwrap()
    };
    let [(a, left), (b, right)] = [(m, 64), (n, 16)].map(|(rows, box_rows)| {
        let values: Vec<i32> = (0..rows * k).map(|_| random.i32(-7..=7)).collect();
        let bytes = values.iter().flat_map(|&value| encode(kernel, value));
        let address = upload(&bytes.collect::<Vec<_>>());
        let map = swizzle.map(|swizzle_bytes| TensorMap {
            address,
            element_bytes: 2,
            size: [k as u64, rows as u64],
            row_bytes: 2 * k as u64,
            box_size: [swizzle_bytes / 2, box_rows],
            swizzle_bytes,
        });
        (
            values,
            map.map_or(address, |map| upload(&map.encode().unwrap())),
        )
    });
    let mut bytes = vec![1; 4 * n * if swizzle.is_some() { 128 } else { m }];
    let out = upload(&bytes);
    let params = [left, right, out].map(u64::to_le_bytes).concat();
    let mut launch = Launch::new(
        [1 + u32::from(swizzle.is_some()), 1, 1],
        [threads, 1, 1],
        &params,
    );
    launch.check_memory = check_memory;
    module.kernel(kernel)?.launch(&memory, &launch)?;
    memory.read(out, &mut bytes)?;
    for (i, &word) in bytes.as_chunks().0.iter().enumerate() {
        let row = a.chunks(k).nth(i / n).unwrap_or_default();
        let expected: i32 = row.iter().zip(&b[i % n * k..]).map(|(x, y)| x * y).sum();
        let found = match kernel.starts_with("s8") {
            true => i32::from_le_bytes(word) as f32,
            false => f32::from_le_bytes(word),
        };
        assert_eq!(found, expected as f32, "{kernel}, element {i}");
    }
    Ok(())
}

/// Takes nvcc many seconds, so the result is kept for as long as the source stays the same.
fn compiled() -> String {
    let (folder, source) = (
        Path::new(env!("CARGO_TARGET_TMPDIR")),
        include_str!("matrices.cu"),
    );
    if fs::read_to_string(folder.join("built.cu")).ok().as_deref() != Some(source) {
        fs::write(folder.join("matrices.cu"), source).unwrap();
        let args = "-ptx -arch=sm_90a -std=c++17 -DNDEBUG --expt-relaxed-constexpr matrices.cu";
        let nvcc = Command::new("nvcc")
            .args(args.split(' '))
            .current_dir(folder)
            .output();
        let output = nvcc.expect("nvcc is on PATH");
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        fs::rename(folder.join("matrices.cu"), folder.join("built.cu")).unwrap();
    }
    fs::read_to_string(folder.join("matrices.ptx")).unwrap()
}

#[test]
#[ignore = "needs the vendor tools"]
fn cute_kernels_give_the_product_and_need_each_wait() {
    let text = compiled();
    let module = Module::load(text.as_bytes()).unwrap();
    assert_eq!(module.kernels().len(), 15);
    for kernel in module.kernels() {
        multiply(&module, kernel.name(), true).unwrap_or_else(|error| panic!("{error}"));
    }

    let fault = |kernel: &str, from: &str, to: &str, kind: ErrorKind, words: &str| {
        assert!(text.contains(from), "{from}");
        let module = Module::load(text.replace(from, to).as_bytes()).unwrap();
        let error = multiply(&module, kernel, false).unwrap_err();
        assert!(
            error.kind() == kind && error.to_string().contains(words),
            "{error}"
        );
    };
    let (tiles, wait) = ("bf16_tiles64", "wgmma.wait_group.sync.aligned");
    fault(
        "f16_loaded",
        "cp.async.wait_all;",
        "",
        Hazard,
        "the copy at",
    );
    fault(
        tiles,
        &format!("{wait} 0"),
        &format!("{wait} 1"),
        Hazard,
        "an accumulator",
    );
    fault(
        tiles,
        &format!("{wait} 1"),
        &format!("{wait} 2"),
        Hazard,
        "a `wgmma` that reads it",
    );
    fault(
        tiles,
        "mbarrier.try_wait",
        "mov.pred P1, 1; //",
        Hazard,
        "before the wait",
    );
    fault(
        tiles,
        "mbarrier.arrive.shared::cluster",
        "//",
        Deadlock,
        "never come",
    );
}
