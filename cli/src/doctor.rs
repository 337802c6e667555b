//! `doctor`: what this machine can run kernels on, found by running one.

use std::env;
use std::fmt::Write;
use std::process::Command;

use isowave::manifest::{Argument, Manifest};
use isowave::{Device, ErrorKind, Grid};
use isowave_lower::inspect::Source;
use isowave_lower::pipeline::Target;

use crate::{Named, Result, emit};

const PROBE: &str = "
    #[kernel(block = 64)]
    fn probe(step: u32, data: &mut [u32]) {
        #[shared] let mut tile: [u32; 64];
        let t = thread_idx().x;
        tile[t] = data[t];
        sync_threads();
        data[t] = tile[63 - t] + step;
    }";

/// Fails if a card that is present, or the device that a program would get, does not work.
pub fn examine(out: &mut String) -> Result<()> {
    let mut line = |name: &str, text: &str| _ = writeln!(out, "{name:<14} {text}");
    line(
        "isowave",
        concat!(
            env!("CARGO_PKG_VERSION"),
            ", which needs Rust ",
            env!("CARGO_PKG_RUST_VERSION")
        ),
    );
    line("rustc", &version("rustc").unwrap_or("not on PATH".into()));
    line(
        "ptxas",
        &version("ptxas").unwrap_or("not on PATH; only `report` uses it".into()),
    );
    for (name, value) in env::vars_os() {
        if let Some(name) = name.to_str().filter(|name| name.starts_with("ISOWAVE_")) {
            line(name, &value.to_string_lossy());
        }
    }

    let (manifest, mut faults) = (compile()?, 0);
    let mut devices = Vec::new();
    for family in ["cuda", "hip"] {
        for ordinal in 0.. {
            let name = format!("{family}:{ordinal}");
            match Device::open(&name) {
                Ok(device) => devices.push(device),
                Err(error) => {
                    let is_absent = error.kind() == ErrorKind::NoDevice;
                    faults += u32::from(!is_absent);
                    if ordinal == 0 || !is_absent {
                        line(&name, &error.to_string());
                    }
                    break;
                }
            }
        }
    }
    for device in devices.into_iter().chain(Device::emulators()) {
        let outcome = probe(&manifest, &device).inspect_err(|_| faults += 1);
        let verdict = outcome.map_or_else(
            |error| format!("FAILS: {error}"),
            |()| "runs kernels".into(),
        );
        line(device.name(), &format!("{}: {verdict}", device.model()));
    }
    let best = Device::best().inspect_err(|_| faults += 1);
    line(
        "Device::best()",
        &best.map_or_else(|error| error.to_string(), |device| device.to_string()),
    );
    match faults {
        0 => Ok(()),
        _ => Err("a device does not work; see above".into()),
    }
}

fn version(tool: &str) -> Option<String> {
    let output = Command::new(tool).arg("--version").output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let line = text.lines().find(|line| line.contains('.'))?;
    Some(line.into())
}

fn compile() -> Result<Manifest> {
    let (source, folder) = (Source::from_text("probe.rs", PROBE)?, tempfile::tempdir()?);
    let kernels = source.kernels()?.into_iter().map(|kernel| Named {
        path: kernel.path(),
        kernel,
    });
    let targets = [
        Target::Ptx,
        Target::Gfx1100,
        Target::Gfx942,
        Target::Gfx1201,
    ];
    emit::emit(&kernels.collect::<Vec<_>>(), &targets, folder.path())?;
    Ok(Manifest::read(folder.path().join(emit::MANIFEST))?)
}

#[allow(unsafe_code)]
fn probe(manifest: &Manifest, device: &Device) -> Result<()> {
    let mut data = device.upload(&(0..64u32).collect::<Vec<_>>())?;
    let arguments = [Argument::value(&100u32), Argument::buffer_mut(&mut data)];
    // SAFETY: the files were just made, from a safe kernel.
    unsafe { manifest.launch("probe", device, Grid::cover(64), arguments) }?;
    match data.to_vec()?.into_iter().eq((100..164).rev()) {
        true => Ok(()),
        false => Err("its results are wrong".into()),
    }
}
