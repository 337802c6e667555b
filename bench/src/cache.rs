//! Keeps what the vendor tools make, by a hash of the tool's version and all that it was given.

use anyhow::{Context, Result};
use isowave_baselines::tools::run;
use isowave_baselines::{Baseline, Isa};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::io::Write;
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs};

fn version(tool: &str) -> Result<String> {
    static VERSIONS: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
    let mut versions = VERSIONS.lock().expect("no holder panics");
    if !versions.contains_key(tool) {
        let printed = run(Command::new(tool).arg("--version"))?;
        versions.insert(tool.into(), printed.stdout);
    }
    Ok(versions[tool].clone())
}

/// What `make` gives, now or earlier. The files lie beside the running program, under `target/`.
pub fn cached(
    tool: &str,
    inputs: &[&[u8]],
    make: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let mut hash = Sha256::new_with_prefix(version(tool)?);
    for input in inputs {
        hash.update(input.len().to_le_bytes());
        hash.update(input);
    }
    let folder = env::current_exe()?.with_file_name("vendor-cache");
    let path = folder.join(format!("{:x}", hash.finalize()));
    if let Ok(bytes) = fs::read(&path) {
        return Ok(bytes);
    }
    let bytes = make()?;
    let keep = || {
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(&bytes)?;
        anyhow::Ok(file.persist(&path)?)
    };
    keep().with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(bytes)
}

/// nvcc's PTX, or clang's code object.
pub fn baseline(baseline: &Baseline, isa: Isa) -> Result<Vec<u8>> {
    // Binaries that were built beforehand may be of other sources, so they are not kept.
    if env::var_os("ISOWAVE_BASELINES").is_some() {
        return baseline.binary(isa);
    }
    let tool = if isa == Isa::Ptx { "nvcc" } else { "clang-22" };
    let [header, options] = isowave_baselines::BUILD_INPUTS;
    let inputs = [baseline.source, isa.extension(), header, options];
    cached(tool, &inputs.map(str::as_bytes), || baseline.build(isa))
}
