//! `ISOWAVE_CHECK`, from Rust source to the error that a user reads, on every target.

use crate::{folder_with, line_of, run_in};
use isowave::manifest::{Argument, Manifest};
use isowave::{Device, Grid};
use std::process::Command;

const SOURCE: &str = "
use core::sync::atomic::{AtomicU32, Ordering::*, fence};

#[kernel(block = 128)]
fn mirror(mode: u32, data: &mut [u32], flags: &[AtomicU32]) {
    #[shared] let mut tile: [u32; 128];
    let t = thread_idx().x;
    if mode != 2 || t != 5 {
        tile[t] = t as u32; // fills
    }
    if mode != 1 { sync_threads() }
    data[global_idx().x] = tile[127 - t]; // mirrors
}

#[kernel(block = 128)]
fn rotate(mode: u32, data: &mut [u32], flags: &[AtomicU32]) {
    let i = global_idx().x;
    let next = data[i ^ 127]; // peeks
    if mode == 0 { sync_threads() } else { sync_shared() }
    data[i] = next; // overwrites
}

#[kernel(block = 128)]
fn chain(mode: u32, data: &mut [u32], flags: &[AtomicU32]) {
    let (b, t) = (block_idx().x, thread_idx().x);
    if t == 0 && b > 0 {
        if mode == 0 { while flags[b - 1].load(Acquire) == 0 {} }
        else { while flags[b - 1].load(Relaxed) == 0 {} }
        if mode == 1 { fence(Acquire) }
    }
    sync_threads();
    let before = if b > 0 { data[b * 128 - 1 - t] } else { 0 }; // looks back
    data[b * 128 + t] = before + 1; // publishes
    sync_threads();
    if t == 0 { flags[b].store(1, Release) }
}

#[kernel(block = 128, unchecked)]
unsafe fn overflow(mode: u32, data: &mut [u32], flags: &[AtomicU32]) {
    #[shared] let mut first: [u32; 128];
    #[shared] let mut second: [u32; 128];
    let t = thread_idx().x;
    first[t + mode as usize % 2] = 1; // spills
    second[t] = 2;
    sync_threads();
    data[global_idx().x + mode as usize / 2] = first[t ^ 1] + second[t ^ 1]; // overruns
}
";

#[test]
fn one_variable_finds_memory_bugs_and_names_their_lines() {
    if std::env::var_os("ISOWAVE_CHECK").is_none() {
        let mut again = Command::new(std::env::current_exe().unwrap());
        let output = again
            .arg("checking::")
            .env("ISOWAVE_CHECK", "1")
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        return assert!(text.contains("ok. 1 passed"), "{text}");
    }
    let folder = folder_with(&[("k.rs", SOURCE)]);
    run_in(&folder, "emit k.rs -o .").unwrap();
    let manifest = Manifest::read(folder.path().join("isowave.json")).unwrap();
    for device in Device::emulators() {
        let run = |name, mode: u32| {
            let (mut data, mut flags) = (device.zeros::<u32>(640)?, device.zeros::<u32>(5)?);
            let arguments = [
                Argument::value(&mode),
                Argument::buffer_mut(&mut data),
                Argument::buffer_mut(&mut flags),
            ];
            // SAFETY: an emulator stops at an access outside the buffers.
            unsafe { manifest.launch(name, &device, Grid::cover(640), arguments) }?;
            device.sync()
        };
        for (name, mode) in [
            ("mirror", 0),
            ("rotate", 0),
            ("chain", 0),
            ("chain", 1),
            ("overflow", 0),
        ] {
            run(name, mode).unwrap_or_else(|error| panic!("{device}: {error}"));
        }
        for (name, mode, words, marks) in [
            (
                "mirror",
                1,
                "a race in shared memory",
                &["fills", "mirrors"][..],
            ),
            ("mirror", 2, "has not written", &["mirrors"]),
            (
                "rotate",
                1,
                "a race in global memory",
                &["peeks", "overwrites"],
            ),
            (
                "chain",
                2,
                "a race in global memory",
                &["publishes", "looks back"],
            ),
            (
                "overflow",
                1,
                "offset 512 of a variable of 512 bytes",
                &["spills"],
            ),
            (
                "overflow",
                2,
                "offset 2560 of an allocation of 2560 bytes",
                &["overruns"],
            ),
        ] {
            let message = run(name, mode)
                .expect_err(&format!("{name} on {device}"))
                .to_string()
                + " ";
            let names = |mark: &&str| message.contains(&format!("k.rs:{} ", line_of(SOURCE, mark)));
            let threads = message.matches("thread (").count();
            assert!(
                message.contains(words) && marks.iter().all(names) && threads == marks.len(),
                "{device}: {message}"
            );
        }
    }
}
