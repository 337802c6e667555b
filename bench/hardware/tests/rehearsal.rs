//! The hardware check itself, on the stand-in driver.
#![cfg(target_os = "linux")]

use std::process::{Command, Output};

fn check(args: &[&str], with_card: bool) -> (Output, String) {
    let folder = tempfile::tempdir().unwrap();
    let driver = folder.path().join("libcuda.so");
    std::os::unix::fs::symlink(isowave_stand_in::library_path(), driver).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_hardware-check"))
        .envs(with_card.then_some(("LD_LIBRARY_PATH", folder.path())))
        .envs((!with_card).then_some(("CUDA_VISIBLE_DEVICES", "")))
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
    let (output, text) = check(&["--drill", "--timeout", "5", "launches::empty"], true);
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
fn never_falls_back_on_the_emulator() {
    let (output, text) = check(&["launches::empty"], false);
    assert!(!output.status.success(), "{text}");
    assert!(text.contains("there is no usable card"), "{text}");
}

#[test]
fn refuses_a_filter_that_matches_nothing() {
    let (output, text) = check(&["no such case"], true);
    assert!(
        !output.status.success() && text.contains("no job"),
        "{text}"
    );
}

#[test]
#[ignore = "needs the vendor tools"]
fn labels_every_figure_from_the_stand_in() {
    let (output, text) = check(&["time::saxpy"], true);
    assert!(output.status.success(), "{text}");
    for name in ["time::saxpy", "geometric"] {
        assert!(row(&text, name).ends_with(&["NOT", "HARDWARE"]), "{text}");
    }
}
