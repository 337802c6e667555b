//! Takes each wait of some kernels away in turn, to see how many of those faults the two witnesses
//! catch. `finish::tests` has a case for each hazard. Run with `--nocapture` for the rates.

use crate::generate::{INPUT_BYTES, OWN_BYTES, THREADS, generate};
use crate::harness::{Job, launch, on_each};
use crate::random::seeds;
use isowave_amdgpu::{Chip, Options, compile, witness};

/// Longer kernels are left out, since each mutant is a whole copy.
const MOST_INSTRUCTIONS: usize = 400;

#[derive(Debug, Default)]
struct Caught {
    deleted: usize,
    /// Those that run on the input: ending the wave there changes the outcome.
    reached: usize,
    by_llvm: usize,
    by_emulator: usize,
    by_either: usize,
}

fn is_remedy(line: &str) -> bool {
    ["\ts_nop", "\ts_wait_alu", "\ts_waitcnt_depctr"]
        .iter()
        .any(|op| line.starts_with(op))
}

/// `object` with other code, and without the notes that point into its own.
fn with_code(object: &[u8], code: &[u8]) -> Vec<u8> {
    let mut object = object.to_vec();
    let [text, notes] =
        [".text", ".note"].map(|name| witness::section_range(&object, name).unwrap());
    object[text][..code.len()].copy_from_slice(code);
    for at in notes {
        if object[at..].starts_with(b"isowave\0") {
            object[at] = b'_';
        }
    }
    object
}

/// For the waits on memory counters, then for the remedies of hazards.
fn delete_each_wait(chip: &'static Chip) -> [Caught; 2] {
    let mut random = fastrand::Rng::with_seed(1);
    let input: Vec<u8> = (0..INPUT_BYTES).map(|_| random.u8(..)).collect();
    let output_bytes = (2 * THREADS * OWN_BYTES) as usize;
    let job = Job {
        blocks: [2, 1, 1],
        threads: [THREADS, 1, 1],
        input: &input,
        output_bytes,
    };
    let options = Options {
        target: chip,
        assembly: true,
        ..Options::default()
    };
    let mut caught: [Caught; 2] = Default::default();
    for seed in seeds(0..5) {
        let compiled = compile(&generate(seed), &options).unwrap();
        let listing = compiled.assembly.unwrap();
        // A shorter kernel would miss its constants.
        if compiled.instructions > MOST_INSTRUCTIONS || listing.contains("s_getpc") {
            continue;
        }
        let lines: Vec<&str> = listing.lines().collect();
        let waits = Vec::from_iter(
            (0..lines.len())
                .filter(|&at| lines[at].starts_with("\ts_wait") || is_remedy(lines[at])),
        );
        let [deleted, ended] = ["", "\ts_endpgm"].map(|instead| {
            let mutant = |&at: &usize| {
                [&lines[..at], &[instead], &lines[at + 1..], &[""]]
                    .concat()
                    .join("\n")
                    .replace("\n\n", "\n")
            };
            Vec::from_iter(waits.iter().map(mutant))
        });
        let listings = Vec::from_iter(
            [&listing]
                .into_iter()
                .chain(&deleted)
                .chain(&ended)
                .map(String::as_str),
        );
        let added = witness::missing_waits(&listings[..=waits.len()], chip, chip.name).unwrap();
        let assembled = witness::assemble(&listings, chip.name).unwrap();
        let run = |n: usize| launch(&with_code(&compiled.code_object, &assembled[n].code), &job);
        let right = run(0);
        assert!(
            added[0].is_empty() && right.is_ok(),
            "seed {seed}: {:?} {:?}",
            added[0],
            right.err()
        );
        for (n, &at) in (1..).zip(&waits) {
            let (llvm, emulator) = (!added[n].is_empty(), run(n) != right);
            let caught = &mut caught[usize::from(is_remedy(lines[at]))];
            caught.deleted += 1;
            caught.by_llvm += usize::from(llvm);
            caught.by_emulator += usize::from(emulator);
            caught.by_either += usize::from(llvm || emulator);
            caught.reached += usize::from(emulator || run(n + waits.len()) != right);
        }
    }
    caught
}

#[test]
#[ignore = "needs the vendor tools"]
fn deleted_waits_are_caught() {
    for Options { target, .. } in on_each(Options::default()) {
        let [counters, hazards] = delete_each_wait(target);
        println!(
            "{}\n  counters: {counters:?}\n  hazards: {hazards:?}",
            target.name
        );
        assert!(counters.deleted >= 40);
        // The rest are the memory model's, which `clang` covers. More would be needless waits.
        for caught in [&counters, &hazards] {
            assert!(100 * caught.by_llvm >= 85 * caught.deleted, "{caught:?}");
        }
        assert!(
            100 * counters.by_emulator >= 80 * counters.reached,
            "{counters:?}"
        );
    }
}
