//! Asks rustc what a batch of programs means, with overflow checks off as in a release build.

use crate::program::{OUT_WORDS, Program, THREADS, words};
use anyhow::{Context, Result, bail, ensure};
use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

const HOST: &str = include_str!("../harness/host.txt");
const FLAGS: &str = "main.rs --edition 2024 --cap-lints allow --error-format short -o batch \
                     -C overflow-checks=off -C debug-assertions=off -C codegen-units=1";

/// What one thread does.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Returns {
        out: [u64; OUT_WORDS],
        tally: [u32; 2],
    },
    /// The line is unknown if the panic is inside `core`.
    Panics { line: Option<u32> },
}

/// Each thread's outcome, or rustc's reason for rejecting the program.
pub type Meaning = Result<Vec<Outcome>, String>;

pub fn meanings(programs: &[Program]) -> Result<Vec<Meaning>> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    for (index, program) in programs.iter().enumerate() {
        let source = program
            .source()
            .replace("#[unroll] ", "")
            .replace("#[unroll(2)] ", "");
        fs::write(
            folder.join(format!("program{index}.rs")),
            source + "use crate::gpu::*;",
        )?;
    }
    let mut meanings: Vec<Meaning> = vec![Ok(Vec::new()); programs.len()];
    while !build(folder, &mut meanings)? {}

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
    for outcomes in meanings.iter_mut().flatten() {
        for _ in 0..THREADS {
            outcomes.push(
                lines
                    .next()
                    .and_then(parse)
                    .context("the host program's output is malformed")?,
            );
        }
    }
    Ok(meanings)
}

/// Compiles the programs not yet rejected, or else rejects those that rustc's errors name.
fn build(folder: &Path, meanings: &mut [Meaning]) -> Result<bool> {
    let (mut modules, mut calls) = (String::new(), String::new());
    for index in (0..meanings.len()).filter(|&index| meanings[index].is_ok()) {
        writeln!(modules, "mod program{index};")?;
        writeln!(calls, "run(program{index}::subject);")?;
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
            out: out.try_into().ok()?,
            tally: [first as u32, second as u32],
        },
        [] => return None,
    })
}
