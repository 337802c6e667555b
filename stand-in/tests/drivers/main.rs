//! The runtime's CUDA and HIP paths against the stand-ins.
//!
//! A driver's state belongs to its process, so each test runs in a child of its own.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

mod checking;
mod faults;
mod hip;
mod interop;
mod kernels;
mod levels;
mod opening;
mod ordering;
mod strictness;
mod work;

use isowave::{ErrorKind, Result};
use std::process::Command;

const CHILD: &str = "ISOWAVE_TEST_CHILD";

/// Runs the calling test again in a new process, where it executes `body`.
fn in_child(variables: &[(&str, &str)], body: impl FnOnce() -> Result<()>) {
    if std::env::var_os(CHILD).is_some() {
        return body().unwrap();
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env_remove("ISOWAVE_DEVICE")
        .env(CHILD, "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    let passed = output.status.success() && stdout.contains(" 1 passed");
    assert!(passed, "{stdout}{stderr}");
}

fn with_stand_in(body: impl FnOnce(&isowave_stand_in::StandIn) -> Result<()>) {
    in_child(&[], || body(isowave_stand_in::install()));
}

/// Gives `body` each stand-in, and the name of its first card.
fn with_each_vendor(body: impl Fn(&isowave_stand_in::StandIn, &str) -> Result<()>) {
    in_child(&[], || {
        body(isowave_stand_in::install(), "cuda:0")?;
        body(isowave_stand_in::install_hip(), "hip:0")
    });
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, text: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(text), "{error}");
}
