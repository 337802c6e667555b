//! Causal flash attention in `bf16`, for every target with a `bf16` matrix unit.
//!
//! A wave keeps 16 queries of one head in registers while the keys and values pass through shared
//! memory. The softmax is online, so no score reaches memory. On Hopper four waves multiply together,
//! and all else is the same.
#![allow(unsafe_code, reason = "Hopper's instructions are unsafe")]

use half::bf16;
use isowave::Result;
use isowave::prelude::*;

use crate::Matrix;
use crate::gemm::epilogue::output::Results;
use crate::gemm::portable::Chunk;

/// The elements in one head's query, key or value.
#[device]
pub const HEAD_SIZE: usize = 64;
/// The tokens in a tile.
#[device]
const TOKENS: u32 = 64;
#[device]
const THREADS: usize = 256;

/// The keys or the values of those tokens.
#[device]
type Vectors = isowave::matrix::Tile<bf16, { TOKENS as usize }, HEAD_SIZE>;

/// Fills `out` with what each token from number `first` on gathers from itself and those before it.
///
/// A row of `qkv` is one token's queries for all heads, then its keys, then its values. Rows after
/// the last of these tokens are not read, so `qkv` can be a cache with room to spare.
///
/// # Panics
///
/// If the sizes do not agree, or `qkv` takes 32 GiB or more.
pub fn causal(device: &Device, qkv: &Matrix, first: usize, out: &mut Matrix) -> Result<()> {
    let (heads, end) = (out.columns / HEAD_SIZE, first + out.rows);
    let width = heads * HEAD_SIZE;
    assert_eq!((qkv.columns, out.columns), (3 * width, width));
    assert!(end <= qkv.rows, "`qkv` has fewer than {end} rows");
    assert!(qkv.elements.len() / 8 < 1 << 31, "`qkv` is too large");
    let queries = 16 * THREADS / device.target().wave_size();
    let grid = Grid::new((out.rows.div_ceil(queries), heads), THREADS);
    let (qkv, out) = (qkv.elements.cast()?, out.elements.cast_mut()?);
    attend::launch(device, grid, qkv, first as u32, end as u32, out)
}

/// Attention for the tokens `first..end`. The grid has a row of blocks for each head.
#[kernel(block = 256, min_blocks = 2)]
pub fn attend(qkv: &[Chunk], first: u32, end: u32, out: &mut [Results]) {
    use isowave::matrix::{Accumulator, Rows};
    use isowave::{hopper, pipeline, target};

    /// One over the root of the head size, for powers of 2.
    const SCALE: f32 = core::f32::consts::LOG2_E / 8.0;

    #[shared]
    let mut stages: [[Vectors; 2]; 2];
    // Hopper multiplies the queries from here, and the others from registers.
    #[shared]
    let mut held: [Vectors; 2];
    let (heads, head) = (grid_dim().y as u32, block_idx().y as u32);
    let queries = (16 * THREADS / wave::size()) as u32;
    // Later tokens have the most to do, so they start first.
    let top = first + (grid_dim().x - 1 - block_idx().x) as u32 * queries;
    let (own, last) = (top + 16 * wave::index() as u32, (top + queries).min(end));
    // The waves that multiply together need the keys of the tokens below this.
    let together = if target::is_hopper() { 4 } else { 1 };
    let leader = top + (16 * together * (wave::index() / together)) as u32;
    let needed = if leader < end {
        leader + 16 * together as u32
    } else {
        0
    };

    // A thread copies a chunk from each of two rows. Tokens from `last` on are zeros.
    let (row, chunk) = (thread_idx().x / 8, thread_idx().x % 8);
    let (part, pitch) = (heads * 8, 3 * heads * 8);
    let len = (last * pitch - 2 * part) as usize;
    let [all_queries, all_keys, all_values] = [0, 1, 2].map(|i| &qkv[(i * part) as usize..][..len]);
    let fetch = |tile: &mut Vectors, from: &[Chunk], at: u32| {
        #[unroll]
        for down in [0, 32] {
            let source = from.get((at + down * pitch) as usize);
            pipeline::copy_or_zero(tile.chunk_mut(row + down as usize, chunk), source);
        }
    };
    let mut at = row as u32 * pitch + head * 8 + chunk as u32;

    // Elsewhere the queries borrow a stage until the loop's first barrier.
    let [even, odd] = &mut stages;
    let (mut ready, mut coming) = (odd, even);
    let home = if target::is_hopper() {
        &mut held
    } else {
        &mut *ready
    };
    #[unroll]
    for i in 0..queries / TOKENS {
        fetch(
            &mut home[i as usize],
            all_queries,
            at + (top + i * TOKENS) * pitch,
        );
    }
    pipeline::commit();
    fetch(&mut coming[0], all_keys, at);
    fetch(&mut coming[1], all_values, at);
    pipeline::commit();
    pipeline::wait::<1>();
    sync_shared();
    let tile = &home[wave::index() / 4];
    let query = [0, 1, 2, 3].map(|k| tile.fragment(wave::index() % 4, k));

    let mut most = Rows::splat(f32::NEG_INFINITY);
    let mut total = Rows::splat(0.0f32);
    let mut sums = [Accumulator::splat(0.0f32); 4];
    let mut next = 0;
    #[unroll(1)]
    while next < last {
        let start = next;
        next += TOKENS;
        (ready, coming) = (coming, ready);
        at += TOKENS * pitch;
        pipeline::wait::<0>();
        if target::is_hopper() {
            hopper::publish_to_tensor_units();
        }
        sync_shared();
        if next < last {
            fetch(&mut coming[0], all_keys, at);
            fetch(&mut coming[1], all_values, at);
        }
        pipeline::commit();
        if start >= needed {
            continue;
        }

        let [keys, values] = &*ready;
        let mut scores = [Accumulator::splat(0.0f32); 4];
        if target::is_hopper() {
            // SAFETY: a warpgroup's waves agree on `needed`, and only the whole block can panic.
            scores = unsafe { hopper::product(&held[wave::index() / 4], keys) };
        } else {
            #[unroll]
            for (k, &query) in query.iter().enumerate() {
                #[unroll]
                for (j, score) in scores.iter_mut().enumerate() {
                    score.add_product(query, keys.fragment(j, k));
                }
            }
        }
        if next > own {
            let lead = own.wrapping_sub(start) as i32;
            #[unroll]
            for (j, score) in scores.iter_mut().enumerate() {
                *score = score.map_indexed(|row, column, score| {
                    let hidden = lead - (column as i32 - row as i32) < 16 * j as i32;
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
        let faded = total.zip(fade, |total, fade| (total, fade));
        total = faded.zip(added, |(total, fade), added| total.mul_add(fade, added));
        sums = sums.map(|sum| sum.zip_rows(fade, multiply));
        if target::is_hopper() {
            // SAFETY: as for the scores.
            unsafe { hopper::add_rounded_product(&mut sums, weights, values) };
        } else {
            #[unroll]
            for (j, weights) in weights.iter().enumerate() {
                let weights = weights.to_fragment::<bf16>();
                #[unroll]
                for (k, sum) in sums.iter_mut().enumerate() {
                    sum.add_product(weights, values.fragment_transposed(j, k));
                }
            }
        }
    }

    let share = total.map(|total| 1.0 / total);
    #[unroll]
    for (k, sum) in sums.iter().enumerate() {
        let mean = sum.zip_rows(share, |sum, share| sum * share);
        mean.to_fragment().for_each_chunk(|row, column, results| {
            let vector = (own + row as u32 - first) * heads + head;
            if let Some(place) = out.get_mut(8 * vector as usize + 2 * k + column / 8) {
                *place = results;
            }
        });
    }
}
