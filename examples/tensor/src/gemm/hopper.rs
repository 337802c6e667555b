//! The kernel for Hopper. One warpgroup of each block keeps tensor copies coming, and two multiply.
//!
//! A cluster of two blocks makes a square of `c`, one half each, and then goes on to another. Both need
//! the same rows of `b`, so each fetches half of those for both.

use half::bf16;
use isowave::prelude::*;

use super::epilogue::output::{Epilogue, Results};

/// The side of a cluster's square.
#[device]
pub const SIDE: u32 = 256;
/// The squares are taken column by column in bands this high, so that those in hand share their rows
/// of `a` and `b` in the cache.
#[device]
const BAND: u32 = 8;
#[device]
pub const STAGES: usize = 4;

#[device]
pub type Square = isowave::matrix::Tile<bf16, 64, 64>;
#[device]
pub type Map = isowave::hopper::TensorMap<bf16, 64, 64>;

/// `c = epilogue(a * transpose(b))`, where the rows of `a` and `b` have `depth` elements.
///
/// # Safety
///
/// `a_tiles` and `b_tiles` have `STAGES` elements.
#[kernel(block = 384, min_blocks = 1, cluster = 2, targets(sm_90a), unchecked)]
#[allow(
    clippy::too_many_arguments,
    reason = "a kernel takes each slice on its own"
)]
pub unsafe fn gemm_hopper(
    a: &Map,
    b: &Map,
    depth: u32,
    #[shared] a_tiles: &mut [[Square; 2]],
    #[shared] b_tiles: &mut [[Square; 4]],
    bias: &[f32],
    epilogue: Epilogue,
    c: &mut [Results],
) {
    use isowave::hopper::{self, Barrier};
    use isowave::matrix::Accumulator;

    #[shared]
    let mut full: [Barrier; STAGES];
    #[shared]
    let mut empty: [Barrier; STAGES];
    let (rank, warp) = (hopper::cluster_rank(), wave::index());
    let [high, wide] = [epilogue.rows, epilogue.columns].map(|size| size.div_ceil(SIDE));
    let corners = (block_idx().x as u32 / 2..high * wide)
        .step_by((grid_dim().x / 2).max(1))
        .map(|i| {
            let first = i / (BAND * wide).max(1) * BAND;
            let (i, height) = (i - first * wide, BAND.min(high - first).max(1));
            let (down, along) = (first + i % height, i / height);
            (down * SIDE + 128 * rank as u32, along * SIDE)
        });
    let steps = depth.div_ceil(64);
    // Counts the stages used so far. Only its last bits matter, so it may wrap.
    let mut turn = 0u32;

    // SAFETY: a stage is filled once all 16 multiplying warps of the cluster have left it, and read
    // once its six copies have come. No block ends before the last cluster barrier, and nothing panics.
    unsafe {
        if thread_idx().x < STAGES {
            full[thread_idx().x].init(1);
            empty[thread_idx().x].init(16);
        }
        hopper::sync_cluster();

        if warp < 4 {
            hopper::shrink_registers::<40>();
            if thread_idx().x == 0 {
                a.acquire();
                b.acquire();
                for (top, left) in corners {
                    for step in 0..steps {
                        let [top, left, deep] = [top, left, 64 * step].map(|at| at as usize);
                        let (stage, phase) = (turn as usize % STAGES, turn as usize / STAGES);
                        empty[stage].wait(phase + 1);
                        full[stage].arrive_expecting(6 * size_of::<Square>());
                        #[unroll]
                        for i in 0..2 {
                            let corner = (top + 64 * i, deep);
                            a.load(&mut a_tiles[stage][i], corner, &full[stage]);
                            let j = 2 * rank + i;
                            let corner = (left + 64 * j, deep);
                            b.load_into_blocks(&mut b_tiles[stage][j], corner, &full[stage], 0b11);
                        }
                        turn += 1;
                    }
                }
            }
        } else {
            hopper::grow_registers::<232>();
            for (top, left) in corners {
                let mut sums = [Accumulator::splat(0.0); SIDE as usize / 16];
                #[unroll(1)]
                for _ in 0..steps {
                    let (stage, phase) = (turn as usize % STAGES, turn as usize / STAGES);
                    full[stage].wait(phase);
                    hopper::add_product(&mut sums, &a_tiles[stage][warp / 8], &b_tiles[stage]);
                    if wave::lane() < 2 {
                        empty[stage].arrive_in(wave::lane());
                    }
                    turn += 1;
                }
                epilogue.write(sums, (top + 16 * (warp as u32 - 4), left), bias, c);
            }
        }
        hopper::sync_cluster();
    }
}
