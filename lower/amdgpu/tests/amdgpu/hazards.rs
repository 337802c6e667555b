//! Each hazard's remedy is there, and LLVM notices when it is taken away.

use crate::generate::generate;
use crate::harness::{checked, module};
use crate::kernels::STORE;
use isowave_amdgpu::{GFX1100, compile, witness};

/// A kernel for each hazard, with the line that remedies it.
const HAZARDS: [(&str, &str); 2] = [
    (
        "%f: f32 = u_to_f %t\n%e: f32 = exp2 %f\n%r: f32 = fadd %e, %f",
        "s_waitcnt_depctr",
    ),
    (
        "%gone: bool = le_u 64:i32, %t\nif 'gone %gone { return }\n%r: i32 = shuffle_xor %t, 16:i32",
        "v_mov_b32_e32 v0, v0",
    ),
];

fn listing(body: &str) -> String {
    compile(&module("", "", &format!("{body}{STORE}")), &checked())
        .unwrap()
        .assembly
        .unwrap()
}

#[test]
fn each_hazard_has_its_remedy() {
    for (body, remedy) in HAZARDS {
        assert!(listing(body).contains(remedy), "{}", listing(body));
    }
}

#[test]
fn a_wait_leaves_later_loads_in_flight() {
    let text = listing(
        "%a: i32 = load [0 align 4] %out\n%x: i32 = mul %a, %t\n%b: i32 = load [64 align 4] %out\n%r: i32 = sub %x, %b",
    );
    let waits: Vec<&str> = text.lines().filter(|line| line.contains("vmcnt")).collect();
    assert_eq!(waits, ["\ts_waitcnt vmcnt(1)", "\ts_waitcnt vmcnt(0)"]);
}

/// For each line that has `part`, whether LLVM misses it once it is deleted.
fn deletions(listing: &str, part: &str) -> Vec<bool> {
    let lines: Vec<&str> = listing.lines().collect();
    let is_missed = |at: usize| {
        let without = [&lines[..at], &lines[at + 1..]].concat().join("\n");
        !witness::missing_waits(&without, &GFX1100)
            .unwrap()
            .is_empty()
    };
    (0..lines.len())
        .filter(|&at| lines[at].contains(part))
        .take(12)
        .map(is_missed)
        .collect()
}

#[test]
#[ignore = "needs the vendor tools"]
fn llvm_misses_each_remedy() {
    for (body, remedy) in HAZARDS {
        assert_eq!(
            witness::missing_waits(&listing(body), &GFX1100).unwrap(),
            [""; 0]
        );
        assert_eq!(deletions(&listing(body), remedy), [true], "{remedy}");
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn llvm_misses_most_deleted_waits() {
    let listings = (1..6).map(|seed| {
        compile(&generate(seed), &checked())
            .unwrap()
            .assembly
            .unwrap()
    });
    let missed: Vec<bool> = listings
        .flat_map(|listing| deletions(&listing, "s_waitcnt "))
        .collect();
    println!(
        "LLVM misses {} of {}",
        missed.iter().filter(|&&missed| missed).count(),
        missed.len()
    );
    // The rest are the memory model's, which it does not know.
    assert!(
        missed.len() >= 16
            && 4 * missed.iter().filter(|&&missed| missed).count() >= 3 * missed.len(),
        "{missed:?}"
    );
}
