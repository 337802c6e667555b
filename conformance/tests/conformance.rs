//! Runs every case on each emulator, and through the CUDA and HIP paths on the stand-in drivers.
//! There even a small launch runs a kernel's coarse binary.
//!
//! A trial is named `DEVICE/CASE`. Besides passing, it must return what `emu:ptx` does.

use anyhow::{Context, Result};
use isowave::Device;
use isowave_conformance::{Case, Outcome, cases};
use libtest_mimic::{Arguments, Trial};
use std::sync::{Arc, OnceLock};

const REFERENCE: &str = "emu:ptx";
/// After a device's name: it keeps every bounds check, even where the launch has proved them.
const UNPROVED: &str = "+unproved";
/// The cases whose PTX for the oldest cards differs from that which `emu:ptx` runs.
const WITH_LEVELS: [&str; 3] = ["collectives::", "halves::", "waves::"];

fn run(case: &Case, name: &str) -> Outcome {
    let device = Device::open(name.trim_end_matches(UNPROVED))?;
    isowave::__private::ignore_proofs(&device, name.ends_with(UNPROVED));
    isowave::__private::coarsen(&device, !device.is_emulator());
    case.run(&device)
}

fn check(case: &Case, name: &str, reference: &OnceLock<Outcome>) -> Result<()> {
    let reference = || reference.get_or_init(|| run(case, REFERENCE));
    if name == REFERENCE {
        let failure = reference().as_ref().err();
        return failure.map_or(Ok(()), |error| Err(anyhow::anyhow!("{error:#}")));
    }
    let output = run(case, name)?;
    // A failure of the reference is reported by its own trial.
    let Ok(reference) = reference() else {
        return Ok(());
    };
    (output.agrees_with(reference)).context("differs from emu:ptx")
}

fn main() {
    let emulators: Vec<_> = Device::emulators().map(|d| d.to_string()).collect();
    let has_stand_ins = cfg!(target_os = "linux");
    if has_stand_ins {
        isowave_stand_in::install();
        isowave_stand_in::install_hip();
    }
    let mut trials = Vec::new();
    for (number, case) in cases().into_iter().enumerate() {
        let mut devices = emulators.clone();
        // These take most of the time, and differ from their neighbours in neither driver calls nor
        // bounds checks.
        if !case.name().ends_with("::per_block") {
            devices.push(emulators[number % emulators.len()].clone() + UNPROVED);
            if has_stand_ins {
                devices.extend(["cuda:0".into(), format!("hip:{}", number % 3)]);
            }
        }
        if WITH_LEVELS.iter().any(|part| case.name().contains(part)) {
            devices.push("emu:sm_75".into());
        }
        let reference = Arc::new(OnceLock::new());
        for device in devices {
            let reference = Arc::clone(&reference);
            let name = format!("{device}/{}", case.name());
            let trial = move || Ok(check(case, &device, &reference).map_err(|e| format!("{e:#}"))?);
            trials.push(Trial::test(name, trial));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
