//! The vendors' tools read every kernel that a build under `ISOWAVE_DUMP` left in that folder.
//!
//! A tool takes longer to start than to read a kernel, so each run gets a batch.

use anyhow::{Context, Result, ensure};
use isowave::Target;
use isowave_amdgpu::witness::{Kernel, check_objects};
use isowave_amdgpu::{Chip, GFX942, GFX1100, GFX1201};
use isowave_baselines::tools::run;
use rayon::prelude::*;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const BATCH: usize = 64;
const NEWEST_CARD: &str = "sm_120";

/// The dumped files for `target`. The kernels linked here must be among them, or the dump is stale.
fn dumped(target: Target, extension: &str) -> Result<Vec<PathBuf>> {
    const ADVICE: &str = "build the workspace from clean with ISOWAVE_DUMP set to an absolute path";
    let folder = env::var_os("ISOWAVE_DUMP").context(ADVICE)?;
    let (mut files, mut contents, mut packages) = (Vec::new(), HashSet::new(), HashSet::new());
    for entry in fs::read_dir(folder).context(ADVICE)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.ends_with(extension) {
            packages.extend(name.split('.').next().map(str::to_owned));
            files.extend(
                contents
                    .insert(fs::read(entry.path())?)
                    .then(|| entry.path()),
            );
        }
    }
    let linked = isowave::kernels().count();
    ensure!(linked > isowave_conformance::cases().len() / 2 + isowave_bench::TWINS.len());
    for kernel in isowave::kernels() {
        let missing = (kernel.binary(target)).is_some_and(|binary| !contents.contains(binary));
        ensure!(!missing, "{kernel:?} is not in the dump; {ADVICE}");
    }
    let has_examples = packages.contains("isowave-examples");
    ensure!(has_examples, "the examples are not in the dump; {ADVICE}");
    files.sort();
    Ok(files)
}

fn check_batches<T: Sync>(batches: &[T], check: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
    let failure = |batch| Some(format!("{:.1000}", format!("{:#}", check(batch).err()?)));
    let failures: Vec<String> = batches.par_iter().filter_map(failure).collect();
    let (failed, all) = (failures.len(), batches.len());
    let shown = failures[..failed.min(20)].join("\n");
    ensure!(failed == 0, "{failed} of {all} batches fail:\n{shown}");
    Ok(())
}

/// Files that ptxas reads together share the names of their entry points, and the numbers of their
/// source files. This makes both distinct, and changes nothing else.
fn distinct(ptx: &str, number: usize) -> String {
    let line = |line: &str| match line.trim_start().split_once(' ') {
        Some((".visible", _)) => line.replacen(".entry ", &format!(".entry k{number}_"), 1),
        Some((directive @ (".file" | ".loc"), rest)) => {
            let (file, rest) = rest.split_once(' ').unwrap_or((rest, ""));
            format!("{directive} {}{file:0>3} {rest}", number + 1)
        }
        _ => line.to_owned(),
    };
    ptx.lines().map(line).collect::<Vec<_>>().join("\n")
}

fn ptxas(card: &str, files: &[PathBuf], seconds: &str) -> Result<()> {
    let mut ptxas = Command::new("timeout");
    let program = if card == NEWEST_CARD {
        "ptxas-newest"
    } else {
        "ptxas"
    };
    ptxas.args([seconds, program, "-arch", card, "-o", "/dev/null"]);
    let printed = run(ptxas.args(files))?;
    ensure!(printed.stderr.is_empty(), "{}", printed.stderr);
    Ok(())
}

/// For the oldest card that each is meant for, which refuses the most, and for the newest, with the
/// newest assembler.
#[test]
#[ignore = "needs the vendor tools"]
fn ptxas_accepts_every_kernel() -> Result<()> {
    let (originals, copies) = (dumped(Target::Ptx, ".ptx")?, tempfile::tempdir()?);
    let mut groups = BTreeMap::<(String, String), Vec<_>>::new();
    for (number, original) in originals.iter().enumerate() {
        let text = fs::read_to_string(original)?;
        let stated = |directive| {
            let found = text.lines().find_map(|line| line.strip_prefix(directive));
            found.map(str::to_owned).context("no header")
        };
        let copy = copies.path().join(format!("{number}.ptx"));
        fs::write(&copy, distinct(&text, number))?;
        let header = (stated(".target ")?, stated(".version ")?);
        groups.entry(header).or_default().push((original, copy));
    }
    let mut batches = Vec::new();
    for ((oldest, _), files) in &groups {
        let newest = (!oldest.ends_with('a')).then_some(NEWEST_CARD);
        for card in [oldest.as_str()].into_iter().chain(newest) {
            batches.extend(files.chunks(BATCH).map(|batch| (card, batch)));
        }
    }
    check_batches(&batches, |&(card, batch)| {
        let copies: Vec<_> = batch.iter().map(|file| file.1.clone()).collect();
        // Kernels that are each right can overfill the constant bank together, and ptxas 13.0
        // never finishes joining some sets of them for sm_120.
        ptxas(card, &copies, "45").or_else(|_| {
            batch.iter().try_for_each(|&(original, _)| {
                let place = || format!("{} for {card}", original.display());
                ptxas(card, std::slice::from_ref(original), "240").with_context(place)
            })
        })
    })?;
    println!("{} binaries pass", originals.len());
    Ok(())
}

/// The listing beside each object says what the back end meant it to hold. A kernel that LLVM's
/// passes cannot be given is a failure, so none is skipped.
fn llvm_agrees(target: Target, chip: &Chip) -> Result<()> {
    let files = dumped(target, &format!(".{target}.hsaco"))?;
    let read = |file: &PathBuf| {
        Ok(Kernel {
            name: file.display().to_string(),
            code_object: fs::read(file)?,
            listing: fs::read_to_string(file.with_extension("s")).context("no listing")?,
        })
    };
    check_batches(&files.chunks(BATCH).collect::<Vec<_>>(), |batch| {
        let kernels = batch.iter().map(read).collect::<Result<Vec<_>>>()?;
        check_objects(&kernels, chip).map_err(anyhow::Error::msg)
    })?;
    println!("{} binaries pass", files.len());
    Ok(())
}

#[test]
#[ignore = "needs the vendor tools"]
fn llvm_agrees_with_every_gfx942_object() -> Result<()> {
    llvm_agrees(Target::Gfx942, &GFX942)
}

#[test]
#[ignore = "needs the vendor tools"]
fn llvm_agrees_with_every_gfx1100_object() -> Result<()> {
    llvm_agrees(Target::Gfx1100, &GFX1100)
}

#[test]
#[ignore = "needs the vendor tools"]
fn llvm_agrees_with_every_gfx1201_object() -> Result<()> {
    llvm_agrees(Target::Gfx1201, &GFX1201)
}
