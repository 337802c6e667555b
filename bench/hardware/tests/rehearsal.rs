//! The hardware check itself, on the stand-in drivers.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Output};

/// A machine, by the driver that it has.
#[derive(Clone, Copy)]
enum Machine {
    Bare,
    Cuda,
    /// With cuBLAS too, and this shell script as the only `python3`.
    Libraries(&'static str),
    /// With the card to use.
    Hip(&'static str),
}

fn check(args: &[&str], machine: Machine) -> (Output, String) {
    let folder = tempfile::tempdir().unwrap();
    let install = |library, name| symlink(library, folder.path().join(name)).unwrap();
    let mut chosen = "";
    let mut command = Command::new(env!("CARGO_BIN_EXE_hardware-check"));
    match machine {
        Machine::Bare => {}
        Machine::Cuda => install(isowave_stand_in::library_path(), "libcuda.so"),
        Machine::Libraries(script) => {
            install(isowave_stand_in::library_path(), "libcuda.so");
            install(isowave_stand_in::library_path(), "libcublas.so");
            let python = folder.path().join("python3");
            fs::write(&python, format!("#!/bin/sh\n{script}\n")).unwrap();
            fs::set_permissions(python, fs::Permissions::from_mode(0o755)).unwrap();
            command.env("PATH", folder.path());
        }
        Machine::Hip(card) => {
            install(isowave_stand_in::hip_library_path(), "libamdhip64.so");
            chosen = card;
        }
    }
    let output = command
        .env("LD_LIBRARY_PATH", folder.path())
        .envs([("CUDA_VISIBLE_DEVICES", ""), ("HIP_VISIBLE_DEVICES", "-1")])
        .env("ISOWAVE_DEVICE", chosen)
        .args(args)
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into();
    (output, text)
}

fn row<'a>(text: &'a str, name: &str) -> Vec<&'a str> {
    let line = text.lines().find(|line| line.starts_with(name));
    let line = line.unwrap_or_else(|| panic!("no row for {name}:\n{text}"));
    line.split_whitespace().skip(1).collect()
}

#[test]
fn survives_jobs_that_fail_crash_and_hang() {
    let (output, text) = check(
        &["--drill", "--timeout", "5", "launches::empty"],
        Machine::Cuda,
    );
    assert_eq!(output.status.code(), Some(1), "{text}");
    for line in [
        "FAILED drill::fails: failed on purpose",
        "FAILED drill::crashes: crashed",
        "FAILED drill::hangs: hung",
        "REHEARSAL WITHOUT A GPU",
        "1 of 4 passed",
    ] {
        assert!(text.contains(line), "no `{line}` in:\n{text}");
    }
    assert_eq!(row(&text, "launches"), ["1", "0"]);
    assert_eq!(row(&text, "drill"), ["0", "3"]);
}

#[test]
fn runs_on_a_machine_with_only_hip() {
    for (card, chip) in [("", "gfx1101"), ("hip:1", "gfx942"), ("hip:2", "gfx1200")] {
        let (output, text) = check(&["launches::empty"], Machine::Hip(card));
        assert!(output.status.success(), "{text}");
        assert!(text.contains(&format!("HIP stand-in ({chip})")), "{text}");
        assert_eq!(row(&text, "launches"), ["1", "0"]);
    }
}

#[test]
fn never_falls_back_on_the_emulator() {
    let (output, text) = check(&["launches::empty"], Machine::Bare);
    assert!(!output.status.success(), "{text}");
    assert!(text.contains("there is no usable card"), "{text}");
}

#[test]
fn refuses_a_filter_that_matches_nothing() {
    let (output, text) = check(&["no such case"], Machine::Cuda);
    assert!(
        !output.status.success() && text.contains("no job"),
        "{text}"
    );
}

#[test]
fn times_kernels_beside_their_peers() {
    let pytorch = "echo Mock; while read count; do echo 12.5; done";
    let jobs = ["time::gemm", "time::attention", "time::bandwidth"];
    let (output, text) = check(&jobs, Machine::Libraries(pytorch));
    assert!(output.status.success(), "{text}");
    for (name, peer, goal) in [
        ("gemm 16^3, Portable", "cuBLAS", "55%"),
        ("gemm 16^3, Hopper", "cuBLAS", "90%"),
        ("attention", "12.5", "80%"),
        ("bandwidth of saxpy", "copy", "95%"),
        ("bandwidth of copy_vec4", "copy", "95%"),
    ] {
        let cells = row(&text, name);
        let is_labelled = cells.ends_with(&[goal, "NOT", "HARDWARE"]);
        assert!(cells.contains(&peer) && is_labelled, "{text}");
    }
}

#[test]
fn tells_an_absent_peer_from_a_broken_one() {
    let (output, text) = check(&["time::gemm"], Machine::Hip("hip:1"));
    let said = text.contains("NOT MEASURED: cuBLAS needs an NVIDIA card");
    assert!(output.status.success() && said, "{text}");
    let (output, text) = check(&["time::att"], Machine::Libraries("echo absent: no torch"));
    let said = text.contains("NOT MEASURED: no torch");
    assert!(output.status.success() && said, "{text}");
    let (output, text) = check(&["time::att"], Machine::Libraries("exit 1"));
    let said = text.contains("FAILED time::attention: PyTorch failed");
    assert!(!output.status.success() && said, "{text}");
}

#[test]
#[ignore = "needs the vendor tools"]
fn labels_every_figure_from_the_stand_in() {
    for machine in [Machine::Cuda, Machine::Hip("hip:0"), Machine::Hip("hip:1")] {
        let (output, text) = check(&["time::saxpy"], machine);
        assert!(output.status.success(), "{text}");
        for name in ["time::saxpy", "geometric"] {
            assert!(row(&text, name).ends_with(&["NOT", "HARDWARE"]), "{text}");
        }
    }
}
