//! The source of the files beside it, which later releases must still run. Never emit them again.

use core::sync::atomic::{AtomicU32, Ordering};
use isowave::prelude::*;

#[repr(C)]
#[derive(Clone, Copy)]
struct Line {
    slope: f32,
    start: f32,
}

#[kernel(block = 64)]
fn draw(
    line: Line,
    x: &[u8; 64],
    #[buffer] y: &mut [f32],
    count: &[AtomicU32],
    #[shared] room: &mut [f32],
) {
    let t = thread_idx().x;
    room[t] = line.start + line.slope * f32::from(x[t]);
    sync_threads();
    y[t] = room[63 - t];
    if count[0].fetch_add(wave::sum_lanes::<2>(1), Ordering::Relaxed) == 0 {
        println!("drew with {:.2} and {}", line.slope, -3i64);
    }
}

mod images {
    use isowave::prelude::*;

    #[kernel]
    fn pick(source: Sampler1D<f32>, target: ImageMut1D<f32>) {
        target.store(0, source.sample(0.5));
    }
}

#[kernel(targets(sm_75, sm_80))]
fn level(out: &mut u32) {
    *out = if isowave::target::sm_at_least::<80>() { 80 } else { 75 };
}
