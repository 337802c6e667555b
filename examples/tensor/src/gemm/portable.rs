//! One kernel for every target with a `bf16` matrix unit.

use half::bf16;
use isowave::prelude::*;

use super::epilogue::output::{Epilogue, Results};

/// A block makes a square of `c` with this side.
#[device]
pub const SIDE: usize = 128;
#[device]
const STAGES: usize = 3;

#[device]
pub type Chunk = Align16<[bf16; 8]>;

/// `c = epilogue(a * transpose(b))`. A row of `a` or `b` is `pitch` chunks.
#[kernel(block = 128, min_blocks = 2)]
pub fn gemm(
    a: &[Chunk],
    b: &[Chunk],
    pitch: u32,
    bias: &[f32],
    epilogue: Epilogue,
    c: &mut [Results],
) {
    use isowave::matrix::{Accumulator, Tile};
    use isowave::pipeline;

    #[shared]
    let mut stages: [[Tile<bf16, SIDE, 32>; 2]; STAGES];
    let (top, left) = (block_idx().y * SIDE, block_idx().x * SIDE);

    // A thread copies one chunk from each of four rows of each matrix. Rows past the edge repeat the
    // last one, and their sums are never written.
    let (row, chunk) = (thread_idx().x / 4, thread_idx().x % 4);
    let sources =
        [(a, top, epilogue.rows), (b, left, epilogue.columns)].map(|(all, first, rows)| {
            let (last, pitch) = (rows.wrapping_sub(1) as usize, pitch as usize);
            [0, 32, 64, 96].map(|down| &all[(first + down + row).min(last) * pitch..][..pitch])
        });
    let fetch = |tiles: &mut [Tile<bf16, SIDE, 32>; 2], step: u32| {
        #[unroll]
        for (tile, rows) in tiles.iter_mut().zip(&sources) {
            #[unroll]
            for (i, source) in rows.iter().enumerate() {
                let to = tile.chunk_mut(32 * i + row, chunk);
                pipeline::copy_or_zero(to, source.get((4 * step + chunk as u32) as usize));
            }
        }
        pipeline::commit();
    };

    // A wave makes 64 rows, by 64 columns if it has 32 lanes and by all 128 if it has 64.
    let across = wave::size() / 8;
    let (down, along) = (wave::index() % 2 * 4, wave::index() / 2 * across);
    let mut sums = [[Accumulator::splat(0.0); 4]; wave::MAX_SIZE / 8];

    #[unroll]
    for step in 0..STAGES - 1 {
        fetch(&mut stages[step], step as u32);
    }
    let (mut ready, mut free) = (0, STAGES - 1);
    let advance = |ready| (ready, if ready < STAGES - 1 { ready + 1 } else { 0 });
    if isowave::target::is_nvidia() {
        // There are registers for two sets of fragments, so one is loaded while the other is multiplied.
        // A stage is then free halfway through its step.
        let load = |[a, b]: &[Tile<bf16, SIDE, 32>; 2], k| {
            [(a, down), (b, along)]
                .map(|(tile, first)| [0, 1, 2, 3].map(|i| tile.fragment(first + i, k)))
        };
        fetch(&mut stages[free], STAGES as u32 - 1);
        pipeline::wait::<{ STAGES - 1 }>();
        sync_shared();
        let mut next = load(&stages[ready], 0);
        #[unroll(1)]
        for step in 0..pitch.div_ceil(4) {
            #[unroll]
            for k in 0..2 {
                let [rows, columns] = next;
                if k == 1 {
                    pipeline::wait::<{ STAGES - 2 }>();
                    sync_shared();
                    (free, ready) = advance(ready);
                    fetch(&mut stages[free], step + STAGES as u32);
                }
                next = load(&stages[ready], 1 - k);
                #[unroll]
                for j in 0..4 {
                    #[unroll]
                    for i in 0..4 {
                        sums[j][i].add_product(rows[i], columns[j]);
                    }
                }
            }
        }
    } else {
        #[unroll(1)]
        for step in 0..pitch.div_ceil(4) {
            pipeline::wait::<{ STAGES - 2 }>();
            sync_shared();
            #[unroll]
            for k in 0..2 {
                // Halfway, so that the copies start while the matrix unit is busy.
                if k == 1 {
                    fetch(&mut stages[free], step + STAGES as u32 - 1);
                }
                let [a, b] = &stages[ready];
                let rows = [0, 1, 2, 3].map(|i| a.fragment(down + i, k));
                #[unroll]
                for j in 0..across {
                    let columns = b.fragment(along + j, k);
                    #[unroll]
                    for i in 0..4 {
                        sums[j][i].add_product(rows[i], columns);
                    }
                }
            }
            (free, ready) = advance(ready);
        }
    }
    pipeline::wait::<0>();

    #[unroll]
    for j in (0..across).step_by(4) {
        #[unroll]
        for i in 0..4 {
            let (top, left) = (top + 16 * (down + i), left + 16 * (along + j));
            let strip = [0, 1, 2, 3].map(|k| sums[j + k][i]);
            epilogue.write(strip, (top as u32, left as u32), bias, c);
        }
    }
}
