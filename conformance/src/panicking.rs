//! Compares a `#[device] fn(u64, u64) -> u64` that may panic with rustc's compilation of it: the
//! launch must fail exactly where the host panics, and name the same file, line and message.

use crate::output::{Outcome, Output};
use anyhow::{Result, bail};
use isowave::{Device, DeviceBuffer, Panic};
use std::cell::RefCell;
use std::panic;
use std::sync::Once;

/// The thread that gets the arguments under test, in the second wave.
pub(crate) const VICTIM: usize = 37;

#[rustfmt::skip]
const VALUES: [u64; 14] = [
    0, 1, 3, 7, 8, 9, 128, 255, 1 << 31, u32::MAX as u64, 1 << 32, (1 << 32) + 1, 1 << 63, u64::MAX,
];

pub(crate) fn pairs() -> Vec<(u64, u64)> {
    let row = |a| VALUES.map(|b| (a, b));
    VALUES.into_iter().flat_map(row).collect()
}

#[derive(Debug, Default)]
pub(crate) struct HostPanic {
    place: String,
    message: String,
}

impl HostPanic {
    fn is(&self, panic: &Panic) -> bool {
        self.place == format!("{}:{}", panic.file, panic.line) && self.message == panic.message
    }
}

thread_local! {
    /// `Some` while this thread expects a panic.
    static CAUGHT: RefCell<Option<HostPanic>> = const { RefCell::new(None) };
}

pub(crate) fn on_host(f: fn(u64, u64) -> u64, (a, b): (u64, u64)) -> Result<u64, HostPanic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            CAUGHT.with_borrow_mut(|caught| match (caught, info.location()) {
                (Some(caught), Some(at)) => {
                    caught.place = format!("{}:{}", at.file(), at.line());
                    caught.message = info.payload_as_str().unwrap_or_default().to_owned();
                }
                _ => usual(info),
            });
        }));
    });
    CAUGHT.set(Some(HostPanic::default()));
    let result = panic::catch_unwind(|| f(a, b));
    let caught = CAUGHT.take().unwrap_or_default();
    result.map_err(|_| caught)
}

/// Calls `launch` with the position of each of `calls`; it leaves its result in element `VICTIM`.
pub(crate) fn compare(
    device: &Device,
    host: fn(u64, u64) -> u64,
    calls: &[(u64, u64)],
    launch: impl Fn(usize, &mut DeviceBuffer<u64>) -> isowave::Result<()>,
) -> Outcome {
    let mut output = Output::default();
    let mut out = device.zeros(2 * VICTIM)?;
    for (index, &call) in calls.iter().enumerate() {
        let result = launch(index, &mut out).and_then(|()| out.to_vec());
        match (result.map(|out| out[VICTIM]), on_host(host, call)) {
            (Ok(found), Ok(right)) if found == right => output += Output::of(&[found]),
            (Err(found), Err(right)) if found.panic().is_some_and(|panic| right.is(panic)) => {}
            (found, right) => bail!("with {call:?}:\n   found {found:?}\nexpected {right:?}"),
        }
    }
    Ok(output)
}

/// Makes the cases `NAME::{one_thread, all_threads, constants}`. The function must panic for some
/// arguments and not for others; `constants` passes the listed pairs.
macro_rules! panicking {
    ($name:ident, [$(($x:expr, $y:expr)),+ $(,)?]) => {
        mod $name {
            use super::$name as subject;
            use $crate::panicking::{VICTIM, compare, on_host, pairs};
            use $crate::prelude::*;

            #[kernel]
            fn threads(args: &[[u64; 2]], out: &mut [u64]) {
                let i = thread_idx().x;
                out[i] = subject(args[i][0], args[i][1]);
            }

            fn one_thread(device: &Device) -> Outcome {
                let calls = pairs();
                let passes = |call: &&(u64, u64)| on_host(subject, **call).is_ok();
                let harmless: Vec<_> = calls.iter().filter(passes).collect();
                ensure!((1..calls.len()).contains(&harmless.len()), "the case tests nothing");
                compare(device, subject, &calls, |call, out| {
                    let others = harmless.iter().cycle().take(out.len());
                    let mut args: Vec<[u64; 2]> = others.map(|&&pair| pair.into()).collect();
                    args[VICTIM] = calls[call].into();
                    threads::launch(device, Grid::new(1, out.len()), &device.upload(&args)?, out)
                })
            }

            #[kernel]
            fn uniform(a: u64, b: u64, out: &mut [u64]) {
                out[thread_idx().x] = subject(a, b);
            }

            fn all_threads(device: &Device) -> Outcome {
                let calls = pairs();
                compare(device, subject, &calls, |call, out| {
                    let (a, b) = calls[call];
                    uniform::launch(device, Grid::new(1, out.len()), a, b, out)
                })
            }

            #[kernel]
            fn literals(call: usize, out: &mut [u64]) {
                let mut left = call + 1;
                $(
                    left -= 1;
                    if left == 0 {
                        out[thread_idx().x] = subject($x, $y);
                        return;
                    }
                )+
            }

            fn constants(device: &Device) -> Outcome {
                compare(device, subject, &[$(($x, $y)),+], |call, out| {
                    literals::launch(device, Grid::new(1, out.len()), call, out)
                })
            }

            cases!(one_thread, all_threads, constants);
        }
    };
}
