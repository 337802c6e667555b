//! The vendors' disassemblers show the Rust line of an instruction in an embedded binary.

use isowave::prelude::*;
use std::process::Command;

const HELPER_LINE: u32 = line!() + 3;
#[device]
fn power(x: f32) -> f32 {
    approx::exp2(x)
}

const STORE_LINE: u32 = line!() + 4;
#[kernel]
fn raise(x: &f32, y: &mut f32) {
    let raised = power(*x);
    *y = raised;
}

/// What the last of `commands` prints, in a folder that has the binary as `kernel`.
fn listing(target: Target, commands: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let binary = raise::KERNEL.binary(target).unwrap();
    std::fs::write(folder.path().join("kernel"), binary).unwrap();
    let mut printed = Vec::new();
    for command in commands {
        let mut words = command.split(' ');
        let mut tool = Command::new(words.next().unwrap());
        let output = tool.args(words).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{command}: {output:?}");
        printed = output.stdout;
    }
    String::from_utf8(printed).unwrap()
}

#[track_caller]
fn assert_follows(listing: &str, mnemonic: &str, place: String) {
    let (before, _) = listing.split_once(mnemonic).expect(listing);
    let last = before.lines().rfind(|line| line.contains(".rs"));
    let is_there = last.is_some_and(|line| line.ends_with(&place));
    assert!(is_there, "{mnemonic} is not at {place}:\n{listing}");
}

#[test]
#[ignore = "needs the vendor tools"]
fn nvdisasm_shows_rust_lines() {
    let commands = [
        "ptxas -arch=sm_90 -lineinfo kernel -o cubin",
        "nvdisasm -g cubin",
    ];
    let listing = listing(Target::Ptx, &commands);
    for (mnemonic, line) in [("MUFU.EX2", HELPER_LINE), ("STG", STORE_LINE)] {
        assert_follows(&listing, mnemonic, format!("lines.rs\", line {line}"));
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn llvm_objdump_shows_rust_lines() {
    for target in [Target::Gfx1100, Target::Gfx942, Target::Gfx1201] {
        let listing = listing(target, &["llvm-objdump-22 -d -l kernel"]);
        for (mnemonic, line) in [("_exp_f32", HELPER_LINE), ("global_store", STORE_LINE)] {
            assert_follows(&listing, mnemonic, format!("lines.rs:{line}"));
        }
    }
}
