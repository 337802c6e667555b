//! Matrix instructions, on clang's products in the layouts that AMD documents, and on Triton's, where
//! the compiler alone decides which lane holds what.

use super::faults::check_on;
use super::{CHIPS, compile, run_tool};
use fastrand::Rng;
use isowave_emu::ErrorKind::{Hazard, IllegalInstruction};
use isowave_emu::{Kernel, Launch, Memory, Module};
use std::fs;
use std::process::Command;

const SIZE: usize = 32;
/// Takes a chip, its wave's size and a file, again and again. Prints each kernel's shared bytes.
const COMPILE: &str = include_str!("matrix.py");

/// Triton's name, the bytes, and for a float its bits of exponent and its bias.
type Element = (&'static str, usize, Option<(u32, i32)>);
const COMMON: [Element; 3] = [
    ("f16", 2, Some((5, 15))),
    ("bf16", 2, Some((8, 127))),
    ("i8", 1, None),
];
const PARTICULAR: [(&str, Element); 5] = [
    ("gfx1201", ("f8E4M3FN", 1, Some((4, 7)))),
    ("gfx1201", ("f8E5M2", 1, Some((5, 15)))),
    ("gfx942", ("f8E4M3FNUZ", 1, Some((4, 8)))),
    ("gfx942", ("f8E5M2FNUZ", 1, Some((5, 16)))),
    ("gfx942", ("f32", 4, Some((8, 127)))),
];

/// A value and its bits. Floats have three significant bits, so that every sum is exact.
fn draw((_, bytes, float): Element, random: &mut Rng, tiny: bool) -> (f64, u32) {
    let Some((exponent_bits, bias)) = float else {
        let value = random.i8(..);
        return (value.into(), value as u32);
    };
    let fraction_bits = 8 * bytes as u32 - 1 - exponent_bits;
    let least = if tiny && exponent_bits < 8 { 0 } else { bias };
    let (sign, exponent, quarters) = (random.u32(..2), least + random.i32(0..3), random.u32(1..4));
    let significand = f64::from(exponent != 0) + f64::from(quarters) / 4.0;
    let value = significand * 2f64.powi(exponent.max(1) - bias) * [1.0, -1.0][sign as usize];
    let bits = (sign << exponent_bits | exponent as u32) << 2 | quarters;
    (value, bits << (fraction_bits - 2))
}

fn cases() -> impl Iterator<Item = (&'static str, Element)> {
    let common = CHIPS.into_iter().flat_map(|chip| COMMON.map(|e| (chip, e)));
    common.chain(PARTICULAR)
}

fn lanes(chip: &str) -> u32 {
    if chip == "gfx942" { 64 } else { 32 }
}

/// Runs a kernel in which two waves add the product of two squares to a third.
fn check_product(kernel: &Kernel, chip: &str, element: Element, shared: u32) {
    let ((name, size, float), mut random) = (element, Rng::with_seed(4));
    let word = |value: f64| float.map_or(value as i32 as u32, |_| (value as f32).to_bits());
    for tiny in [false, true] {
        let mut matrix = |tiny| -> Vec<_> {
            (0..SIZE * SIZE)
                .map(|_| draw(element, &mut random, tiny))
                .collect()
        };
        let (a, b, c) = (matrix(tiny), matrix(false), matrix(tiny));
        let memory = Memory::new(1 << 20);
        let upload = |words: Vec<u32>, size: usize| {
            let pieces = words
                .iter()
                .flat_map(|w| w.to_le_bytes().into_iter().take(size));
            let address = memory.allocate(size * words.len()).unwrap();
            memory.write(address, &pieces.collect::<Vec<_>>()).unwrap();
            address
        };
        let [first, second] = [&a, &b].map(|m| upload(m.iter().map(|x| x.1).collect(), size));
        let result = upload(c.iter().map(|x| word(x.0)).collect(), 4);
        // Triton adds two pointers of its own.
        let params = [first, second, result, 0, 0].map(u64::to_le_bytes).concat();
        let params = &params[..kernel.params_size().min(params.len())];
        let launch = Launch::new([1; 3], [2 * lanes(chip), 1, 1], params);
        let outcome = kernel.launch(&memory, &launch.with_shared(shared));
        outcome.unwrap_or_else(|error| panic!("{chip} {name}: {error}"));
        let mut found = [0; 4 * SIZE * SIZE];
        memory.read(result, &mut found).unwrap();
        for (at, bytes) in found.as_chunks().0.iter().enumerate() {
            let product = |k: usize| a[at / SIZE * SIZE + k].0 * b[k * SIZE + at % SIZE].0;
            let expected = word(c[at].0 + (0..SIZE).map(product).sum::<f64>());
            assert_eq!(
                u32::from_le_bytes(*bytes),
                expected,
                "{chip} {name} at {at}"
            );
        }
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn clangs_products_are_right() {
    for chip in CHIPS {
        let module = Module::load(&compile(chip, "matrix.cpp", &[])).unwrap();
        for (_, element) in cases().filter(|case| case.0 == chip) {
            check_product(module.kernel(element.0).unwrap(), chip, element, 0);
        }
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn tritons_products_are_right() {
    let cases = Vec::from_iter(cases());
    let folder = tempfile::tempdir().unwrap();
    let mut triton = Command::new("triton-python");
    triton
        .current_dir(&folder)
        .env("TRITON_CACHE_DIR", folder.path());
    triton.args(["-c", COMPILE]);
    for (chip, (name, _, float)) in &cases {
        let source = include_str!("matrix.ttir").replace("IN", name);
        let source = source.replace("OUT", float.map_or("i32", |_| "f32"));
        let file = format!("{chip}{name}.ttir");
        fs::write(folder.path().join(&file), source).unwrap();
        triton.args([*chip, &lanes(chip).to_string(), &file]);
    }
    let printed = String::from_utf8(run_tool(&mut triton)).unwrap();
    assert_eq!(printed.lines().count(), cases.len());

    for ((chip, element), shared) in cases.into_iter().zip(printed.lines()) {
        let name = element.0;
        let object = fs::read(folder.path().join(format!("{chip}{name}.ttir.hsaco"))).unwrap();
        let module = Module::load(&object).unwrap_or_else(|error| panic!("{chip} {name}: {error}"));
        check_product(&module.kernels()[0], chip, element, shared.parse().unwrap());
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn faults() {
    let zeros = "v_mov_b32 v4, 0; v_mov_b32 v5, 0; v_mov_b32 v6, 0; v_mov_b32 v7, ?";
    let wmma = format!("{zeros}; v_wmma_i32_16x16x16_iu8 v[8:15], v[4:7], v[4:7], 0");
    check_on(
        "gfx1100",
        &wmma,
        ["v0", "1"],
        IllegalInstruction,
        "do not repeat",
    );
    let mfma = "v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[6:7], v[12:15]";
    for (body, gaps) in [
        (format!("{mfma}; s_nop ?; v_mov_b32 v2, v9"), ["5", "6"]),
        (format!("{mfma}; s_nop ?; v_mov_b32 v12, 0"), ["1", "2"]),
        (format!("v_mov_b32 v5, 0; s_nop ?; {mfma}"), ["0", "1"]),
    ] {
        check_on("gfx942", &body, gaps, Hazard, "wait states");
    }
}
