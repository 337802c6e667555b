//! The compiler alone, for the benchmark to time: `compile-once FILE TARGET...` compiles the file's
//! kernels, and prints its peak memory in kilobytes.

use anyhow::{Context, Result};
use isowave_lower::inspect::{Source, TARGETS, default_options};
use isowave_lower::pipeline::Options;
use std::{env, fs};

fn main() -> Result<()> {
    let mut args = env::args().skip(1);
    let file = args.next().context("give a file, and then targets")?;
    let targets = args.map(|name| {
        let known = TARGETS.iter().find(|known| known.0 == name);
        Ok(known
            .with_context(|| format!("there is no target {name}"))?
            .1)
    });
    let targets = targets.collect::<Result<Vec<_>>>()?;
    let options = Options {
        verify: false,
        ..default_options()
    };
    for kernel in Source::from_file(file)?.kernels()? {
        kernel.compile(&targets, &options)?;
    }
    // Unlike `getrusage`, this leaves out the parent's memory.
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.split_once("VmHWM:").map(|(_, rest)| rest);
    let peak = peak.and_then(|rest| rest.split_whitespace().next());
    println!("{}", peak.context("no peak memory")?);
    Ok(())
}
