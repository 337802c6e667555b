//! Each kind of generated code, in a package that calls isowave `gpu`.

use core::sync::atomic::{AtomicU32, Ordering};
use gpu::prelude::*;

/// Types and traits for kernels.
#[gpu::device]
pub mod shapes {
    /// A factor.
    #[derive(Clone, Copy, Debug, PartialEq, gpu::DeviceCopy)]
    #[repr(C)]
    pub struct Scale(pub u32);

    /// A function of a number.
    pub trait Apply {
        /// Its value at `x`.
        fn apply(self, x: u32) -> u32;
    }

    impl Apply for Scale {
        fn apply(self, x: u32) -> u32 {
            self.0 * x
        }
    }
}

#[device]
#[derive(Clone, Copy)]
enum Step {
    Keep,
    Add(u32),
}

#[device]
const SIDE: usize = 64;

#[device]
type Tile = [u32; SIDE];

/// One of `values`.
#[device]
#[must_use]
pub fn element(values: &[u32], i: usize) -> u32 {
    values[i]
}

#[device(fast_math)]
fn wait(#[uniform(block)] rounds: u32) {
    for _ in 0..rounds {
        sync_threads();
    }
}

/// Scales each value, and sums eight lanes.
#[kernel]
pub fn scaled<T: shapes::Apply + gpu::DeviceCopy>(scale: T, values: &mut [u32]) {
    let gpu = gpu::global_idx().x;
    values[gpu] = gpu::wave::sum_lanes::<8>(scale.apply(values[gpu]));
}

gpu::instantiate!(scaled<shapes::Scale>);

/// Reverses each block, and counts the threads.
#[gpu::kernel(block = 64)]
pub fn mirror(#[buffer] from: &[u32], to: &mut [u32], count: &[AtomicU32]) {
    #[shared]
    let mut tile: Tile;
    let t = thread_idx().x;
    #[cfg(not(test))]
    let step = if t < 32 { Step::Keep } else { Step::Add(100) };
    tile[t] = match step {
        Step::Keep => element(from, t),
        Step::Add(more) => from[t].wrapping_add(more),
    };
    wait(1);
    assert!(to.len() >= SIDE, "there is room for only {}", to.len());
    to[t] = tile[SIDE - 1 - t];
    count[0].fetch_add(1, Ordering::Relaxed);
}

/// Sums `N` weights.
///
/// # Safety
///
/// There must be one thread, and room for one number.
#[kernel(unchecked, instantiate(<16>))]
pub unsafe fn total<const N: usize>(
    #[constant] weights: &[u32; N],
    #[shared] room: &mut [u32],
    out: &mut u32,
) {
    room[0] = 0;
    #[unroll]
    for i in 0..N {
        room[0] += weights[i];
    }
    *out = room[0];
}

/// Copies the middle of one image to the corner of another.
#[kernel]
pub fn pick(source: Sampler2D<f32>, target: ImageMut2D<f32>) {
    target.store(0, 0, source.sample(0.5, 0.5));
}

/// Does nothing.
#[kernel]
pub fn idle() {}
