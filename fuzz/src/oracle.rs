//! Asks rustc what a batch of programs means, with overflow checks off as in a release build.

use crate::program::{Program, words};
use anyhow::{Context, Result, bail, ensure};
use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

const HOST: &str = include_str!("../harness/host.txt");
const MODULES: [(&str, &str); 3] = [
    ("gpu.rs", include_str!("../harness/gpu.txt")),
    ("half.rs", include_str!("../harness/half.txt")),
    ("data.rs", include_str!("data.rs")),
];
const FLAGS: &str = "main.rs --edition 2024 --cap-lints allow --error-format short -o batch \
                     -C overflow-checks=off -C debug-assertions=off -C codegen-units=1";

/// A thread's words of `out`, and then four each of `cells`, `wide`, `sink`, `bytes`, `counts` and
/// `canvas`.
pub type Results = Vec<u64>;

/// What one thread does.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Returns {
        out: Results,
        tally: [u32; 2],
    },
    /// The line is unknown if the panic is inside `core`.
    Panics {
        line: Option<u32>,
    },
    /// It needs a value from a thread that panics.
    Waits,
}

/// Each thread's outcome in waves of 32, and then in waves of 64 if that matters.
pub struct Expected(pub Vec<Vec<Outcome>>);

impl Expected {
    pub fn in_waves_of(&self, size: usize) -> &[Outcome] {
        &self.0[usize::from(size == 64).min(self.0.len() - 1)]
    }
}

/// The error is rustc's reason for rejecting the program.
pub type Meaning = Result<Expected, String>;

pub fn meanings(programs: &[Program]) -> Result<Vec<Meaning>> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    for (index, program) in programs.iter().enumerate() {
        fs::write(
            folder.join(format!("program{index}.rs")),
            program.for_host(),
        )?;
    }
    for (name, text) in MODULES {
        fs::write(folder.join(name), text)?;
    }
    let mut meanings: Vec<Meaning> = programs.iter().map(|_| Ok(Expected(Vec::new()))).collect();
    while !build(folder, programs, &mut meanings)? {}

    let mut input = String::new();
    for (program, _) in programs
        .iter()
        .zip(&meanings)
        .filter(|(_, meaning)| meaning.is_ok())
    {
        let inputs = &program.inputs;
        for word in inputs
            .uniform
            .iter()
            .chain(&inputs.table)
            .chain(inputs.rows.as_flattened())
        {
            write!(input, "{word} ")?;
        }
        input.push('\n');
    }
    fs::write(folder.join("input"), input)?;
    let output = Command::new(folder.join("batch"))
        .stdin(File::open(folder.join("input"))?)
        .output()?;
    ensure!(
        output.status.success(),
        "the host program failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let mut lines = str::from_utf8(&output.stdout)?.lines();
    for (program, meaning) in programs.iter().zip(&mut meanings) {
        let Ok(Expected(runs)) = meaning else {
            continue;
        };
        for _ in 0..=usize::from(program.cooperates()) {
            let run = (0..program.threads()).map(|_| lines.next().and_then(parse));
            runs.push(
                run.collect::<Option<_>>()
                    .context("the host program's output is malformed")?,
            );
        }
    }
    Ok(meanings)
}

/// Compiles the programs not yet rejected, or else rejects those that rustc's errors name.
fn build(folder: &Path, programs: &[Program], meanings: &mut [Meaning]) -> Result<bool> {
    let (mut modules, mut calls) = (String::new(), String::new());
    for index in (0..meanings.len()).filter(|&index| meanings[index].is_ok()) {
        writeln!(modules, "mod program{index};")?;
        let cooperates = programs[index].cooperates();
        writeln!(calls, "run(program{index}::thread, {cooperates}, &source);")?;
    }
    fs::write(
        folder.join("main.rs"),
        HOST.replace("CALLS", &calls) + &modules,
    )?;
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    let output = rustc
        .args(FLAGS.split(' '))
        .current_dir(folder)
        .output()
        .context("cannot run rustc")?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let mut explained = false;
    for error in errors.lines().rev().filter(|line| line.contains(": error")) {
        let index = words(error)
            .next()
            .and_then(|file| file.strip_prefix("program")?.parse().ok());
        if let Some(meaning) = index.and_then(|index: usize| meanings.get_mut(index)) {
            (*meaning, explained) = (Err(error.to_owned()), true);
        }
    }
    if !output.status.success() && !explained {
        bail!("rustc failed: {errors}");
    }
    Ok(output.status.success())
}

fn parse(line: &str) -> Option<Outcome> {
    let numbers: Vec<u64> = words(line)
        .skip(1)
        .map(|word| word.parse().ok())
        .collect::<Option<_>>()?;
    Some(match numbers[..] {
        [line] => Outcome::Panics {
            line: (line != 0).then_some(line as u32),
        },
        [ref out @ .., first, second] => Outcome::Returns {
            out: out.to_vec(),
            tally: [first as u32, second as u32],
        },
        [] => Outcome::Waits,
    })
}
