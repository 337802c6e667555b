//! Causal flash attention in `bf16`, for every target with a `bf16` matrix unit.
//!
//! A wave keeps 16 queries of one head in registers while the keys and values pass through shared
//! memory. The softmax is online, so no score reaches memory.

use half::bf16;
use isowave::Result;
use isowave::prelude::*;

use crate::Matrix;
use crate::gemm::portable::Chunk;

/// The elements in one head's query, key or value.
#[device]
pub const HEAD_SIZE: usize = 64;
/// The tokens in a tile.
#[device]
const TOKENS: usize = 64;
#[device]
const THREADS: usize = 256;

/// Fills `out` with what each token from number `first` on gathers from itself and those before it.
///
/// A row of `qkv` is one token's queries for all heads, then its keys, then its values. Rows after
/// the last of these tokens are not read, so `qkv` can be a cache with room to spare.
///
/// # Panics
///
/// If the sizes do not agree.
pub fn causal(device: &Device, qkv: &Matrix, first: usize, out: &mut Matrix) -> Result<()> {
    let (heads, end) = (out.columns / HEAD_SIZE, first + out.rows);
    let width = heads * HEAD_SIZE;
    assert_eq!((qkv.columns, out.columns), (3 * width, width));
    assert!(end <= qkv.rows, "`qkv` has fewer than {end} rows");
    let queries = 16 * THREADS / device.target().wave_size();
    let grid = Grid::new((out.rows.div_ceil(queries), heads), THREADS);
    let (qkv, out) = (qkv.elements.cast()?, out.elements.cast_mut()?);
    attend::launch(device, grid, qkv, first, end, out)
}

/// Attention for the tokens `first..end`. The grid has a row of blocks for each head.
#[kernel(block = 256)]
pub fn attend(qkv: &[Chunk], first: usize, end: usize, out: &mut [isowave::packed::Pair<bf16>]) {
    use isowave::matrix::{Accumulator, Rows, Tile};
    use isowave::pipeline;

    /// One over the root of the head size, for powers of 2.
    const SCALE: f32 = core::f32::consts::LOG2_E / 8.0;

    #[shared]
    let mut stages: [[Tile<bf16, TOKENS, HEAD_SIZE>; 2]; 2];
    let (heads, head) = (grid_dim().y, block_idx().y);
    let queries = 16 * THREADS / wave::size();
    // Later tokens have the most to do, so they start first.
    let top = first + (grid_dim().x - 1 - block_idx().x) * queries;
    let (own, last) = (top + 16 * wave::index(), (top + queries).min(end));

    // `part` is 0 for queries, 1 for keys and 2 for values. Tokens from `last` on are zeros.
    let (row, chunk) = (thread_idx().x / 8, thread_idx().x % 8);
    let pitch = 3 * heads * 8;
    let qkv = &qkv[..last * pitch];
    let fetch = |tile: &mut Tile<bf16, TOKENS, HEAD_SIZE>, part: usize, start: usize| {
        let corner = start * pitch + (part * heads + head) * 8;
        #[unroll]
        for down in [row, row + 32] {
            let source = qkv.get(corner + (down * pitch + chunk));
            pipeline::copy_or_zero(tile.chunk_mut(down, chunk), source);
        }
    };

    // The queries borrow the second stage until the loop's first barrier.
    #[unroll]
    for (i, tile) in stages[1].iter_mut().take(queries / TOKENS).enumerate() {
        fetch(tile, 0, top + i * TOKENS);
    }
    pipeline::commit();
    fetch(&mut stages[0][0], 1, 0);
    fetch(&mut stages[0][1], 2, 0);
    pipeline::commit();
    pipeline::wait::<1>();
    sync_shared();
    let tile = &stages[1][wave::index() / 4];
    let query = [0, 1, 2, 3].map(|k| tile.fragment(wave::index() % 4, k));

    let mut most = Rows::splat(f32::NEG_INFINITY);
    let mut total = Rows::splat(0.0f32);
    let mut sums = [Accumulator::splat(0.0f32); 4];
    #[unroll(1)]
    for step in 0..last.div_ceil(TOKENS) {
        let start = step * TOKENS;
        pipeline::wait::<0>();
        sync_shared();
        if start + TOKENS < last {
            let [keys, values] = &mut stages[(step + 1) % 2];
            fetch(keys, 1, start + TOKENS);
            fetch(values, 2, start + TOKENS);
        }
        pipeline::commit();
        if own >= end || start >= own + 16 {
            continue;
        }

        let [keys, values] = &stages[step % 2];
        let mut scores = [Accumulator::splat(0.0f32); 4];
        #[unroll]
        for (k, &query) in query.iter().enumerate() {
            #[unroll]
            for (j, score) in scores.iter_mut().enumerate() {
                score.add_product(query, keys.fragment(j, k));
            }
        }
        if start + TOKENS > own {
            #[unroll]
            for (j, score) in scores.iter_mut().enumerate() {
                let lead = own.wrapping_sub(start + 16 * j) as i32;
                *score = score.map_indexed(|row, column, score| {
                    let hidden = column as i32 > lead + row as i32;
                    if hidden { f32::NEG_INFINITY } else { score }
                });
            }
        }

        // Every query sees the first key, so from the first step on `most` is finite.
        let [a, b, c, d] = scores;
        let highest = a.zip(b, f32::max).zip(c.zip(d, f32::max), f32::max);
        let before = most;
        most = most.zip(highest.reduce_rows(f32::max), |a, b| a.max(b * SCALE));
        let fade = before.zip(most, |before, now| approx::exp2(before - now));
        let weigh = |score: f32, most: f32| approx::exp2(score.mul_add(SCALE, -most));
        let weights = scores.map(|score| score.zip_rows(most, weigh));

        let (add, multiply) = (|a: f32, b: f32| a + b, |a: f32, b: f32| a * b);
        let [a, b, c, d] = weights;
        let added = a.zip(b, add).zip(c.zip(d, add), add).reduce_rows(add);
        total = total.zip(fade, multiply).zip(added, add);
        sums = sums.map(|sum| sum.zip_rows(fade, multiply));
        #[unroll]
        for (j, weights) in weights.iter().enumerate() {
            let weights = weights.to_fragment::<bf16>();
            #[unroll]
            for (k, sum) in sums.iter_mut().enumerate() {
                sum.add_product(weights, values.fragment_transposed(j, k));
            }
        }
    }

    let share = total.map(|total| 1.0 / total);
    #[unroll]
    for (k, sum) in sums.iter().enumerate() {
        let mean = sum.zip_rows(share, |sum, share| sum * share);
        let rounded = mean.to_fragment::<bf16>();
        rounded.for_each_pair(|row, column, pair| {
            let start = ((own + row - first) * heads + head) * (HEAD_SIZE / 2);
            if let Some(place) = out.get_mut(start + 8 * k + column / 2) {
                *place = pair;
            }
        });
    }
}
