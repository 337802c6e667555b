//! The vendors' tools read every kernel that a build under `ISOWAVE_DUMP` left in that folder.

use anyhow::{Context, Result, ensure};
use isowave::Target;
use isowave_amdgpu::{GFX1100, witness::check_object};
use isowave_baselines::tools::run;
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The dumped files for `target`. The kernels linked here must be among them, or the dump is stale.
fn dumped(target: Target, extension: &str) -> Result<Vec<PathBuf>> {
    const ADVICE: &str = "build from clean with ISOWAVE_DUMP set to an absolute path";
    let folder = env::var_os("ISOWAVE_DUMP").context(ADVICE)?;
    let (mut files, mut contents) = (Vec::new(), HashSet::new());
    for entry in fs::read_dir(folder).context(ADVICE)? {
        let path = entry?.path();
        if path.extension().is_some_and(|e| e == extension) && contents.insert(fs::read(&path)?) {
            files.push(path);
        }
    }
    let linked = isowave::kernels().count();
    ensure!(linked > isowave_conformance::cases().len() / 2 + isowave_bench::TWINS.len());
    for kernel in isowave::kernels() {
        let missing = (kernel.binary(target)).is_some_and(|binary| !contents.contains(binary));
        ensure!(!missing, "{kernel:?} is not in the dump; {ADVICE}");
    }
    Ok(files)
}

fn check_each(files: &[PathBuf], check: impl Fn(&Path) -> Result<()> + Sync) -> Result<()> {
    let failure = |file: &PathBuf| {
        let reason = format!("{:#}", check(file).err()?);
        Some(format!("{}: {reason:.500}", file.display()))
    };
    let failures: Vec<String> = files.par_iter().filter_map(failure).collect();
    let (failed, shown) = (failures.len(), &failures[..failures.len().min(20)]);
    let all = files.len();
    ensure!(failed == 0, "{failed} of {all} fail:\n{}", shown.join("\n"));
    println!("{all} binaries pass");
    Ok(())
}

#[test]
#[ignore = "needs the vendor tools"]
fn ptxas_accepts_every_kernel() -> Result<()> {
    check_each(&dumped(Target::Ptx, "ptx")?, |file| {
        for arch in ["-arch=sm_75", "-arch=sm_90", "-arch=sm_120"] {
            let mut ptxas = Command::new("ptxas");
            let printed = run(ptxas.args([arch, "-o", "/dev/null"]).arg(file)).context(arch)?;
            ensure!(printed.stderr.is_empty(), "{arch}: {}", printed.stderr);
        }
        Ok(())
    })
}

/// The listing beside each object says what the back end meant it to hold.
#[test]
#[ignore = "needs the vendor tools"]
fn llvm_agrees_with_every_code_object() -> Result<()> {
    check_each(&dumped(Target::Gfx1100, "hsaco")?, |file| {
        let listing = fs::read_to_string(file.with_extension("s")).context("no listing")?;
        check_object(&fs::read(file)?, &listing, &GFX1100).map_err(anyhow::Error::msg)
    })
}
