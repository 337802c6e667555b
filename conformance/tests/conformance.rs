//! Runs every case on each emulator, and through the CUDA path on the stand-in driver.
//!
//! A trial is named `DEVICE/CASE`. Besides passing, it must return what `emu:ptx` does.

use anyhow::{Context, Result};
use isowave::Device;
use isowave_conformance::{Case, Outcome, cases};
use libtest_mimic::{Arguments, Trial};
use std::sync::{Arc, OnceLock};

const REFERENCE: &str = "emu:ptx";

fn check(case: &Case, name: &str, reference: &OnceLock<Outcome>) -> Result<()> {
    let run = |name: &str| case.run(&Device::open(name)?);
    let reference = || reference.get_or_init(|| run(REFERENCE));
    if name == REFERENCE {
        let failure = reference().as_ref().err();
        return failure.map_or(Ok(()), |error| Err(anyhow::anyhow!("{error:#}")));
    }
    let output = run(name)?;
    // A failure of the reference is reported by its own trial.
    let Ok(reference) = reference() else {
        return Ok(());
    };
    (output.agrees_with(reference)).context("differs from emu:ptx")
}

fn main() {
    let mut devices: Vec<_> = Device::emulators()
        .map(|device| device.to_string())
        .collect();
    if cfg!(target_os = "linux") {
        isowave_stand_in::install();
        devices.push("cuda:0".into());
    }
    let mut trials = Vec::new();
    for case in cases() {
        let reference = Arc::new(OnceLock::new());
        for device in devices.clone() {
            let reference = Arc::clone(&reference);
            let name = format!("{device}/{}", case.name());
            let trial = move || Ok(check(case, &device, &reference).map_err(|e| format!("{e:#}"))?);
            trials.push(Trial::test(name, trial));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
