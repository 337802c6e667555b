//! Compares a `#[device] fn(A, B) -> R` on a device with rustc's compilation of the same function.
//!
//! Where the arguments come from decides which code runs: vector units for values of a thread,
//! scalar units for values of a block, the constant folder for literals. So each is a case.

use crate::Outcome;
use crate::output::{Value, same_at};
use crate::sample::{EDGES, Sample, edges, samples};
use isowave::{Device, DeviceBuffer, DeviceCopy};

/// The two buffers that a kernel reads, and the arguments behind each of its results.
pub(crate) struct Plan<A, B> {
    a: Vec<A>,
    b: Vec<B>,
    calls: Vec<(A, B)>,
}

impl<A: Sample, B: Sample> Plan<A, B> {
    /// Every pair of edge values, in an order where both vary within a wave; then random pairs.
    pub fn pairs(random: usize) -> Self {
        let (a, b) = (edges::<A>(), edges::<B>());
        let pair = |i: usize| (a[(i + i / EDGES) % EDGES], b[i % EDGES]);
        let random = samples(1, random).into_iter().zip(samples(2, random));
        let calls: Vec<_> = (0..EDGES * EDGES).map(pair).chain(random).collect();
        let (a, b) = calls.iter().copied().unzip();
        Self { a, b, calls }
    }

    pub fn every(self, step: usize) -> Self {
        let calls: Vec<_> = self.calls.into_iter().step_by(step).collect();
        let (a, b) = calls.iter().copied().unzip();
        Self { a, b, calls }
    }

    /// The edge values, and the calls that a kernel makes with them.
    pub fn edges(calls: impl FnOnce(&[A], &[B]) -> Vec<(A, B)>) -> Self {
        let (a, b) = (edges(), edges());
        let calls = calls(&a, &b);
        Self { a, b, calls }
    }

    pub fn mixed() -> Self {
        Self::edges(|a, b| {
            let calls = |i: usize| [(a[i / EDGES], b[i % EDGES]), (a[i % EDGES], b[i / EDGES])];
            (0..EDGES * EDGES).flat_map(calls).collect()
        })
    }

    pub fn compare<R: Value + DeviceCopy>(
        self,
        device: &Device,
        host: fn(A, B) -> R,
        launch: impl FnOnce(
            &DeviceBuffer<A>,
            &DeviceBuffer<B>,
            &mut DeviceBuffer<R>,
        ) -> isowave::Result<()>,
    ) -> Outcome {
        let expected: Vec<R> = self.calls.iter().map(|&(a, b)| host(a, b)).collect();
        let mut out = device.zeros(self.calls.len())?;
        launch(&device.upload(&self.a)?, &device.upload(&self.b)?, &mut out)?;
        let describe = |call: usize| format!("call {call}, with {:?}", self.calls[call]);
        same_at(&out.to_vec()?, &expected, describe)
    }
}

/// Makes the cases `NAME::{per_thread, per_block, mixed, constants}` for a function that cannot
/// panic. With `folded`, `constants` passes the listed pairs; with `reduced`, it also passes each
/// half of a pair beside a value from a buffer. A function with long loops adds `every N`, which
/// thins out `per_block`: the emulators take as long over one thread as over a wave.
macro_rules! differential {
    ($($name:ident),+ => $r:ty) => {$(
        differential!($name(u32, u32) -> $r, folded[(5, 3), (0xffff_fffe, 0x1234_5677)]);
    )+};
    ($name:ident($a:ty, $b:ty) -> $r:ty, folded[$(($x:expr, $y:expr)),+ $(,)?]
     $(, every $step:literal)?) => {
        differential!(@module $name($a, $b) -> $r, [$(($x, $y)),+], [] $(, $step)?);
    };
    ($name:ident($a:ty, $b:ty) -> $r:ty, reduced[$(($x:expr, $y:expr)),+ $(,)?]
     $(, every $step:literal)?) => {
        differential!(@module $name($a, $b) -> $r, [$(($x, $y)),+], [$(($x, $y)),+] $(, $step)?);
    };
    (@module $name:ident($a:ty, $b:ty) -> $r:ty,
     [$(($x:expr, $y:expr)),*], [$(($left:expr, $right:expr)),*] $(, $step:literal)?) => {
        mod $name {
            use super::$name as subject;
            use $crate::differential::Plan;
            use $crate::prelude::*;
            use $crate::sample::EDGES;

            #[kernel]
            fn threads(a: &[$a], b: &[$b], out: &mut [$r]) {
                let i = global_idx().x;
                if i < out.len() {
                    out[i] = subject(a[i], b[i]);
                }
            }

            fn per_thread(device: &Device) -> Outcome {
                Plan::pairs(1001).compare(device, subject, |a, b, out| {
                    threads::launch(device, Grid::cover(out.len()), a, b, out)
                })
            }

            #[kernel]
            fn blocks(a: &[$a], b: &[$b], out: &mut [$r]) {
                let i = block_idx().x;
                out[i] = subject(a[i], b[i]);
            }

            fn per_block(device: &Device) -> Outcome {
                Plan::pairs(101)$(.every($step))?.compare(device, subject, |a, b, out| {
                    blocks::launch(device, Grid::new(out.len(), 1), a, b, out)
                })
            }

            #[kernel]
            fn both(a: &[$a], b: &[$b], out: &mut [$r]) {
                let (block, thread) = (block_idx().x, thread_idx().x);
                out[2 * global_idx().x] = subject(a[block], b[thread]);
                out[2 * global_idx().x + 1] = subject(a[thread], b[block]);
            }

            fn mixed(device: &Device) -> Outcome {
                Plan::mixed().compare(device, subject, |a, b, out| {
                    both::launch(device, Grid::new(EDGES, EDGES), a, b, out)
                })
            }

            #[kernel]
            fn literals(_a: &[$a], _b: &[$b], out: &mut [$r]) {
                let i = thread_idx().x;
                let mut row = 0;
                $(
                    out[row + i] = subject($x, $y);
                    row += block_dim().x;
                )*
                $(
                    out[row + i] = subject($left, _b[i]);
                    row += block_dim().x;
                    out[row + i] = subject(_a[i], $right);
                    row += block_dim().x;
                )*
                assert!(row == out.len());
            }

            fn constants(device: &Device) -> Outcome {
                let plan = Plan::<$a, $b>::edges(|_a, _b| {
                    let mut calls = Vec::new();
                    $(calls.extend([($x, $y); EDGES]);)*
                    $(
                        calls.extend(_b.iter().map(|&b| ($left, b)));
                        calls.extend(_a.iter().map(|&a| (a, $right)));
                    )*
                    calls
                });
                plan.compare(device, subject, |a, b, out| {
                    literals::launch(device, Grid::new(1, EDGES), a, b, out)
                })
            }

            cases!(per_thread, per_block, mixed, constants);
        }
    };
}
