//! The program, run as cargo runs it, and what it writes, run on the emulators.
#![allow(unsafe_code)]

mod checking;
mod emit;
mod expanded;
mod report;
mod show;
mod sources;
mod stored;

use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn program(folder: &TempDir, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-isowave"));
    command.args(words.split(' ')).current_dir(folder);
    command
}

/// What it prints on success, or else its error.
fn finish(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout).unwrap()),
        false => Err(String::from_utf8(output.stderr).unwrap()),
    }
}

fn run_in(folder: &TempDir, words: &str) -> Result<String, String> {
    finish(&mut program(folder, words))
}

/// The number of the one line that holds `mark`.
fn line_of(source: &str, mark: &str) -> usize {
    assert_eq!(source.matches(mark).count(), 1, "{mark}");
    1 + source.lines().position(|line| line.contains(mark)).unwrap()
}

#[test]
fn doctor_runs_a_kernel_on_each_emulator_and_blames_a_bad_choice() {
    let folder = folder_with(&[]);
    let doctor = |device| finish(program(&folder, "doctor").env("ISOWAVE_DEVICE", device));
    let text = doctor("emu:gfx942").unwrap();
    let runs = |line: &&str| line.starts_with("emu:") && line.ends_with("runs kernels");
    assert_eq!(text.lines().filter(runs).count(), 4, "{text}");
    assert!(text.contains("cuda:0") && text.contains("Device::best() emu:gfx942"));
    assert!(doctor("abacus").unwrap_err().contains("does not work"));
}

#[test]
fn the_manuals_commands_work() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let manual = fs::read_to_string(checkout.join("docs/tools.md")).unwrap();
    let folder = folder_with(&[]);
    let commands = manual
        .lines()
        .filter_map(|line| line.strip_prefix("cargo isowave "));
    let printed = commands.map(|line| {
        let words = line.split(' ').take_while(|&word| word != ">");
        let words = words.map(|word| match word.starts_with("examples") {
            true => checkout.join(word),
            false => word.into(),
        });
        finish(program(&folder, "isowave").args(words)).unwrap()
    });
    assert_eq!(printed.filter(|text| text.contains("saxpy")).count(), 4);
}
