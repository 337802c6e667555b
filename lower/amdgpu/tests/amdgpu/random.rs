//! Random kernels against the reference interpreter. `ISOWAVE_SEEDS=from..to` runs others.

use crate::generate::{INPUT_BYTES, OWN_BYTES, THREADS, generate};
use crate::harness::{Job, checked, llvm_agrees, on_each};
use crate::interpret::compare;
use isowave_amdgpu::{CHIPS, Options};
use std::ops::Range;

pub fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("ISOWAVE_SEEDS") else {
        return default;
    };
    let (from, to) = range.split_once("..").expect("ISOWAVE_SEEDS is from..to");
    from.parse().unwrap()..to.parse().unwrap()
}

/// Few registers and short branches.
pub fn cramped(seed: u64) -> Options {
    Options {
        scarce_registers: Some(4 * (seed as u32 % 4)),
        branch_reach: 32,
        optimise: seed % 8 < 4,
        ..checked()
    }
}

#[test]
fn random_kernels_match_the_interpreter() {
    let mut spills = 0;
    for seed in seeds(0..60) {
        let mut random = fastrand::Rng::with_seed(seed);
        let input: Vec<u8> = (0..INPUT_BYTES).map(|_| random.u8(..)).collect();
        let output_bytes = (2 * THREADS * OWN_BYTES) as usize;
        let chip = random.usize(..3);
        let job = Job {
            blocks: [2, 1, 1],
            threads: [THREADS, 1, 1],
            input: &input,
            output_bytes,
        };
        spills += compare(
            &format!("seed {seed}"),
            &generate(seed),
            &[
                on_each(checked())[chip],
                on_each(cramped(seed))[(chip + 1) % 3],
            ],
            &job,
        )[1]
        .spills;
    }
    assert!(spills > 0);
}

#[test]
#[ignore = "needs the vendor tools"]
fn llvm_agrees_on_random_kernels() {
    let options = |seed: u64| {
        if seed.is_multiple_of(3) {
            cramped(seed)
        } else {
            checked()
        }
    };
    llvm_agrees(
        &CHIPS,
        seeds(0..24).map(|seed| (generate(seed), options(seed))),
    );
}
