//! The runtime through its public API, with compiled kernels.
//!
//! Each test runs on the device that `ISOWAVE_DEVICE` names, or else on every emulator and on the
//! stand-ins for CUDA and HIP.

mod buffers;
mod host;
mod images;
mod launches;
mod lines;
mod panics;
mod parameters;
mod printing;
mod streams;
mod tuning;
mod views;

use isowave::{Device, ErrorKind, Result, Target};

fn on_each_device(test: impl Fn(&Device) -> Result<()>) {
    let mut names: Vec<_> = Target::ALL.iter().map(|t| format!("emu:{t}")).collect();
    if let Ok(chosen) = std::env::var("ISOWAVE_DEVICE") {
        names = vec![chosen];
    } else {
        #[cfg(target_os = "linux")]
        {
            isowave_stand_in::install();
            isowave_stand_in::install_hip();
            names.extend(["cuda:0", "hip:0", "hip:1", "hip:2"].map(String::from));
        }
    }
    for name in names {
        let device = Device::open(&name).unwrap();
        eprintln!("on {device:?}");
        test(&device).and_then(|()| device.sync()).unwrap();
    }
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, text: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(text), "{error}");
}
