//! Runs what clang makes of `arithmetic.cpp`, and compares with the same source on the host.

use super::{CHIPS, SOURCES, compile, run_tool};
use fastrand::Rng;
use isowave_emu::{Launch, Memory, Module};
use std::fs::{self, File};
use std::process::Command;

const FLAGS: [&str; 4] = [
    "-std=c++20",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-w",
];
const COUNT: u32 = 8 * 1024;
const UNIFORM_COUNT: u32 = 512;

/// A float's bits, favouring the ends of the exponent's range and of the fraction's.
fn float(random: &mut Rng, exponent_bits: u32, fraction_bits: u32) -> u64 {
    let (top, all) = ((1 << exponent_bits) - 1, (1 << fraction_bits) - 1);
    let exponent = match random.u64(..6) {
        0 => random.u64(..3),
        1 => top - random.u64(..4),
        2 | 3 => top / 2 + random.u64(..70).min(top / 2) - 3,
        _ => random.u64(..top),
    };
    let fraction = match random.u64(..5) {
        0 => random.u64(..3),
        1 => all - random.u64(..3),
        2 => random.u64(..) << random.u32(..fraction_bits) & all,
        _ => random.u64(..) & all,
    };
    (random.u64(..2) << exponent_bits | exponent) << fraction_bits | fraction
}

fn word(random: &mut Rng, kind: u32) -> u64 {
    match kind {
        0 => float(random, 5, 10) | float(random, 5, 10) << 16,
        1 | 2 => float(random, 8, 23),
        3 | 4 => float(random, 11, 52),
        5 => (random.u64(..) as i64 >> random.u64(..64)) as u64,
        6 => (1u64 << random.u64(..64)).wrapping_sub(random.u64(..3)),
        _ => random.u64(..),
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn clang_kernels_agree_with_the_host() {
    let folder = tempfile::tempdir().unwrap();
    let [host, input] = ["host", "input"].map(|name| folder.path().join(name));
    let modules = CHIPS.map(|chip| {
        let object = compile(chip, "arithmetic.cpp", &FLAGS);
        Module::load(&object).unwrap_or_else(|error| panic!("{chip}: {error}"))
    });
    let (mut clang, source) = (
        Command::new("clang-22"),
        format!("{SOURCES}/arithmetic.cpp"),
    );
    run_tool(
        clang
            .args(FLAGS)
            .args(["-fno-exceptions", &source, "-lm", "-o"])
            .arg(&host),
    );

    let mut random = Rng::with_seed(1);
    let words: Vec<u64> = (0..3 * COUNT)
        .map(|i| word(&mut random, i / 3 % 8))
        .collect();
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    fs::write(&input, &bytes).unwrap();
    let memory = Memory::new(1 << 24);
    let buffers = [24, 8].map(|size| memory.allocate(size * COUNT as usize).unwrap());
    memory.write(buffers[0], &bytes).unwrap();
    let params = buffers.map(u64::to_le_bytes).concat();

    assert!(modules[0].kernels().len() > 300);
    let mut failures = Vec::new();
    for name in modules[0]
        .kernels()
        .iter()
        .filter_map(|k| k.name().strip_prefix("vector_"))
    {
        let expected = run_tool(
            Command::new(&host)
                .arg(name)
                .stdin(File::open(&input).unwrap()),
        );
        assert_eq!(expected.len(), 8 * COUNT as usize);
        let forms = [("vector", COUNT / 64, 64), ("scalar", UNIFORM_COUNT, 1)];
        let targets = CHIPS.iter().zip(&modules);
        for ((chip, module), (form, blocks, threads)) in targets.flat_map(|t| forms.map(|f| (t, f)))
        {
            let kernel = module.kernel(&format!("{form}_{name}")).unwrap();
            let launch = Launch::new([blocks, 1, 1], [threads, 1, 1], &params);
            let mut found = vec![0xa5; 8 * (blocks * threads) as usize];
            memory.write(buffers[1], &found).unwrap();
            if let Err(error) = kernel.launch(&memory, &launch) {
                failures.push(format!("{chip}: {error}"));
                continue;
            }
            memory.read(buffers[1], &mut found).unwrap();
            let at = |bytes: &[u8], i: usize| u64::from_le_bytes(bytes.as_chunks().0[i]);
            if let Some(i) = (0..found.len() / 8).find(|&i| at(&found, i) != at(&expected, i)) {
                let (input, found, expected) =
                    (&words[3 * i..][..3], at(&found, i), at(&expected, i));
                failures.push(format!(
                    "{chip}: {form}_{name}{input:x?} = {found:x}, not {expected:x}"
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
