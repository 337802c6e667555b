//! Fragments, tiles, pipelines and packed arithmetic. The inputs are small whole numbers, so that
//! every product and sum is exact in any order.

use half::{bf16, f16};
use isowave::matrix::{E4m3, E5m2, Element, Tf32};

use crate::prelude::*;

/// `count` numbers from -3 to 4.
fn small(seed: u64, count: usize) -> Vec<i8> {
    let bytes = samples::<u8>(seed, count + 64).into_iter().skip(64);
    bytes.map(|byte| (byte % 8) as i8 - 3).collect()
}

/// `a` times the transpose of `b`.
fn product(a: &[i8], b: &[i8], depth: usize) -> Vec<i32> {
    let dot = |x: &[i8], y: &[i8]| x.iter().zip(y).map(|(&x, &y)| i32::from(x * y)).sum();
    let row = |x| b.chunks(depth).map(move |y| dot(x, y));
    a.chunks(depth).flat_map(row).collect()
}

fn transposed<T: Copy>(values: &[T], columns: usize) -> Vec<T> {
    let column = |j| values.iter().skip(j).step_by(columns).copied();
    (0..columns).flat_map(column).collect()
}

/// Two products from buffers, and two more through a tile of 128-byte rows.
#[kernel(
    block = 64,
    instantiate(
        <f16, f32, 64>, <bf16, f32, 64>, <i8, i32, 128>, <isowave::matrix::Tf32, f32, 32>,
        <isowave::matrix::E4m3, f32, 128>, <isowave::matrix::E5m2<true>, f32, 128>
    )
)]
fn multiply<T: isowave::matrix::Element<Sum = S>, S: DeviceCopy, const WIDTH: usize>(
    a: &[T],
    b: &[T],
    b_transposed: &[T],
    c: &mut [S],
) {
    use isowave::matrix::{Accumulator, Fragment, Tile, multiplies};
    #[shared]
    let mut tile: Tile<T, 64, WIDTH>;
    if !multiplies::<T>() || wave::index() > 0 {
        return;
    }
    let mut sums = Accumulator::load(c, 16);
    let first = Fragment::load(a, T::DEPTH);
    sums.add_product(first, Fragment::load(b, T::DEPTH));
    sums.add_product(first, Fragment::load_transposed(b_transposed, 16));
    for i in (wave::lane()..16 * T::DEPTH).step_by(wave::size()) {
        tile.set(16 + i / T::DEPTH, 3 * T::DEPTH + i % T::DEPTH, a[i]);
        tile.set(i / T::DEPTH, T::DEPTH + i % T::DEPTH, b[i]);
        tile.set(32 + i / 16, 16 + i % 16, b_transposed[i]);
    }
    sync_shared();
    let first = tile.fragment(1, 3);
    sums.add_product(first, tile.fragment(0, 1));
    sums.add_product(first, tile.fragment_transposed(32 / T::DEPTH, 1));
    sums.store(c, 16);
}

/// Checks one instance, which must have done nothing on a target without its unit.
macro_rules! products {
    ($($name:ident: $T:ty, $S:ty, $width:literal, $from:expr, ($on:pat);)+) => {
        $(fn $name(device: &Device) -> Outcome {
            let depth = <$T>::DEPTH;
            let (a, b) = (small(1, 16 * depth), small(2, 16 * depth));
            let upload = |values: &[i8]| {
                device.upload(&values.iter().copied().map($from).collect::<Vec<$T>>())
            };
            let mut expected: Vec<$S> = (0..256).map(|i| i as $S).collect();
            let mut c = device.upload(&expected)?;
            let inputs = [upload(&a)?, upload(&b)?, upload(&transposed(&b, depth))?];
            let [x, y, z] = &inputs;
            multiply::launch::<$T, $S, $width>(device, Grid::cover(64), x, y, z, &mut c)?;
            if matches!(device.target(), $on) {
                let sums = expected.iter_mut().zip(product(&a, &b, depth));
                sums.for_each(|(sum, dot)| *sum += 4 as $S * dot as $S);
            }
            same(&c.to_vec()?, &expected).map(|_| Output::default())
        })+
        cases!($($name),+);
    };
}

/// The bits of a whole number from -3 to 4, given those of 1, 2, 3 and 4.
fn eight_bits(value: i8, positive: [u8; 4]) -> u8 {
    match value {
        0 => 0,
        _ => positive[usize::from(value.unsigned_abs() - 1)] | value as u8 & 0x80,
    }
}

products! {
    halves: f16, f32, 64, f16::from, (_);
    brain_floats: bf16, f32, 64, bf16::from, (_);
    bytes: i8, i32, 128, |x| x, (_);
    tensor_floats: Tf32, f32, 32, |x| Tf32(x.into()), (Target::Ptx | Target::Gfx942);
    open_compute_floats: E4m3, f32, 128, |x| E4m3(eight_bits(x, [0x38, 0x40, 0x44, 0x48])),
        (Target::Ptx | Target::Gfx1201);
    fnuz_floats: E5m2<true>, f32, 128, |x| E5m2(eight_bits(x, [0x40, 0x44, 0x46, 0x48])),
        (Target::Gfx942);
}

/// Rows this short have swizzles of their own. The fragment is chosen at run time.
#[kernel(block = 64, instantiate(<16>, <32>))]
fn through_narrow_tile<const WIDTH: usize>(values: &[f16], across: usize, c: &mut [f32]) {
    use isowave::matrix::{Accumulator, Tile};
    #[shared]
    let mut tile: Tile<f16, 32, WIDTH>;
    for i in (thread_idx().x..32 * WIDTH).step_by(64) {
        tile.set(i / WIDTH, i % WIDTH, values[i]);
    }
    sync_shared();
    let mut sums = Accumulator::splat(0.0);
    sums.add_product(
        tile.fragment(0, across),
        tile.fragment_transposed(1, across),
    );
    if wave::index() == 0 {
        sums.store(c, 16);
    }
}

fn narrow_tiles(device: &Device) -> Outcome {
    for (width, across) in [(16, 0), (32, 0), (32, 1)] {
        let values = small(4, 32 * width);
        let input = device.upload(&Vec::from_iter(values.iter().map(|&x| f16::from(x))))?;
        let (grid, mut c) = (Grid::cover(64), device.zeros(256)?);
        match width {
            16 => through_narrow_tile::launch::<16>(device, grid, &input, across, &mut c)?,
            _ => through_narrow_tile::launch::<32>(device, grid, &input, across, &mut c)?,
        }
        let rows = values.chunks(width).map(|row| &row[16 * across..][..16]);
        let column = Vec::from_iter(rows).concat();
        let dots = product(&column[..256], &transposed(&column[256..], 16), 16);
        same(
            &c.to_vec()?,
            &Vec::from_iter(dots.iter().map(|&dot| dot as f32)),
        )?;
    }
    Ok(Output::default())
}

#[kernel(block = 64)]
fn by_rows(x: &[f32], out: &mut [f32], pairs: &mut [u32]) {
    use isowave::matrix::{Accumulator, Fragment, Rows};
    if wave::index() > 0 {
        return;
    }
    let x = Accumulator::load(x, 16);
    let most = x.reduce_rows(f32::max);
    let lowered = x.zip_rows(most, |x, most| x - most);
    let total = lowered.map(f32::abs).reduce_rows(|a, b| a + b);
    let numbered = total.zip(Rows::from_fn(|row| row as f32), |sum, row| {
        sum + 1000.0 * row
    });
    numbered.for_each(|row, value| out[256 + row] += value);

    // Row `j` of the second operand picks column `j + 1` of the first.
    let shift = Fragment::from_fn(|j, k| f16::from_f32((k == (j + 1) % 16) as u8 as f32));
    let mut shifted = Accumulator::from_fn(|row, column| (100 * row + 20 * column) as f32);
    shifted.add_product(lowered.to_fragment(), shift);
    let marked = shifted.map_indexed(|row, column, x| if row == column { -x } else { x });
    marked.zip(x, |a, b| a + b).store(out, 16);
    let rounded = x.to_fragment::<f16>();
    rounded.for_each_pair(|i, j, pair| pairs[8 * i + j / 2] += pair.to_bits());
    rounded.for_each_chunk(|i, j, chunk| {
        for (k, pair) in chunk.0.into_iter().enumerate() {
            pairs[128 + 8 * i + j / 2 + k] += pair.to_bits();
        }
    });
}

fn maps_and_row_reductions(device: &Device) -> Outcome {
    let x: Vec<f32> = (small(3, 256).iter().zip(0u8..=255))
        .map(|(&x, i)| f32::from(x) + f32::from(i / 16))
        .collect();
    let (mut out, mut pairs) = (device.zeros(272)?, device.zeros(256)?);
    let input = device.upload(&x)?;
    by_rows::launch(device, Grid::cover(64), &input, &mut out, &mut pairs)?;
    let mut expected = vec![0.0; 272];
    for (i, row) in x.chunks(16).enumerate() {
        let most = row.iter().copied().fold(f32::MIN, f32::max);
        expected[256 + i] = row.iter().map(|x| most - x).sum::<f32>() + 1000.0 * i as f32;
        for j in 0..16 {
            let shifted = (100 * i + 20 * j) as f32 + row[(j + 1) % 16] - most;
            expected[16 * i + j] = if i == j { -shifted } else { shifted } + row[j];
        }
    }
    let bits = |pair: &[f32]| isowave::packed::Pair::<f16>::from_f32(pair[0], pair[1]).to_bits();
    same(
        &pairs.to_vec()?,
        &x.chunks(2).map(bits).collect::<Vec<_>>().repeat(2),
    )?;
    same(&out.to_vec()?, &expected)
}

#[kernel(block = 64)]
fn staged(input: &[Align16<[u32; 4]>], out: &mut [u32]) {
    use isowave::{matrix::Tile, pipeline};
    #[shared]
    let mut stages: [Tile<u32, 32, 8>; 2];
    let t = thread_idx().x;
    for round in 0..4 {
        let chunk = stages[round % 2].chunk_mut(t / 2, t % 2);
        pipeline::copy_or_zero(chunk, input.get(64 * round + t));
        pipeline::commit();
        pipeline::wait::<1>();
        sync_shared();
        if round > 0 {
            out[64 * (round - 1) + t] = stages[1 - round % 2].get(31 - t / 2, t % 8);
        }
        sync_shared();
    }
    pipeline::wait::<0>();
}

fn copies_in_stages(device: &Device) -> Outcome {
    let words: Vec<u32> = (1..=600).collect();
    let chunks: Vec<_> = words.as_chunks().0.iter().copied().map(Align16).collect();
    let mut out = device.zeros(192)?;
    staged::launch(device, Grid::cover(64), &device.upload(&chunks)?, &mut out)?;
    let word = |i: usize| words.get(i / 64 * 256 + (31 - i % 64 / 2) * 8 + i % 8);
    let expected: Vec<u32> = (0..192).map(|i| word(i).copied().unwrap_or(0)).collect();
    same(&out.to_vec()?, &expected)
}

/// What a thread copies is what it has just written, or zeros.
#[kernel(block = 64)]
fn copy_back(data: &mut [Align16<[u32; 4]>], out: &mut [u32]) {
    use isowave::pipeline;
    #[shared]
    let mut chunks: [Align16<[u32; 4]>; 64];
    let t = thread_idx().x;
    if let Some(own) = data.get_mut(t) {
        own.0 = [t as u32 + 1; 4];
    }
    pipeline::copy_or_zero(&mut chunks[t], data.get(t));
    pipeline::commit();
    pipeline::wait::<0>();
    if let Some(own) = data.get_mut(t) {
        own.0 = [0; 4];
    }
    out[t] = chunks[t].0[t % 4];
}

fn copies_from_a_writable_buffer(device: &Device) -> Outcome {
    let (mut data, mut out) = (device.upload(&[Align16([9; 4]); 40])?, device.zeros(64)?);
    copy_back::launch(device, Grid::cover(64), &mut data, &mut out)?;
    let expected = (1..=64).map(|n| if n <= 40 { n } else { 0 });
    same(&out.to_vec()?, &Vec::from_iter(expected))
}

#[kernel(block = 64)]
fn panic_before_product(guilty: usize, c: &mut [i32]) {
    use isowave::matrix::{Accumulator, Fragment};
    let mut sums = Accumulator::splat(0);
    assert!(thread_idx().x != guilty, "one lane");
    sums.add_product(Fragment::splat(1i8), Fragment::splat(2));
    if wave::index() == 0 {
        sums.store(c, 16);
    }
}

fn a_panic_ends_the_wave_before_a_product(device: &Device) -> Outcome {
    let mut c = device.zeros(256)?;
    let launched = panic_before_product::launch(device, Grid::cover(64), 5, &mut c);
    let error = launched.and_then(|()| device.sync()).err();
    ensure!(error.is_some_and(|error| error.to_string().contains("one lane")));
    panic_before_product::launch(device, Grid::cover(64), 64, &mut c)?;
    same(&c.to_vec()?, &[64; 256])
}

/// `c = 2 * a * transpose(b) * b`, from tiles that ordinary stores have filled. Elsewhere it does nothing.
#[kernel(block = 128)]
#[allow(unsafe_code)]
fn by_warpgroup(a: &[f16], b: &[f16], c: &mut [f32]) {
    use isowave::hopper;
    use isowave::matrix::{Accumulator, Tile};
    #[shared]
    let mut left: Tile<f16, 64, 64>;
    #[shared]
    let mut right: [Tile<f16, 64, 64>; 1];
    if !isowave::target::is_hopper() {
        return;
    }
    let (a, b, c) = (&a[..4096], &b[..4096], &mut c[..4096]);
    for i in (thread_idx().x..4096).step_by(128) {
        left.set(i / 64, i % 64, a[i]);
        right[0].set(i / 64, i % 64, b[i]);
    }
    hopper::publish_to_tensor_units();
    sync_shared();
    let mut sums = [Accumulator::splat(0.0); 4];
    // SAFETY: the block is one warpgroup, whose threads all pass the same checks.
    unsafe {
        let mut twice = hopper::product(&left, &right[0]);
        hopper::add_product(&mut twice, &left, &right);
        hopper::add_rounded_product(&mut sums, twice, &right[0]);
    }
    for (j, sums) in sums.into_iter().enumerate() {
        sums.store(&mut c[1024 * wave::index() + 16 * j..], 64);
    }
}

fn warpgroups_multiply_published_stores(device: &Device) -> Outcome {
    let (a, b) = (small(4, 4096), small(5, 4096));
    let upload = |x: &[i8]| device.upload(&x.iter().map(|&x| f16::from(x)).collect::<Vec<_>>());
    let mut c = device.zeros(4096)?;
    by_warpgroup::launch(device, Grid::cover(128), &upload(&a)?, &upload(&b)?, &mut c)?;
    let (inner, is_hopper) = (
        product(&a, &b, 64),
        device.properties().architecture == "sm_90",
    );
    let element = |at: usize| {
        let terms = (0..64).map(|k| inner[at / 64 * 64 + k] * i32::from(b[64 * k + at % 64]));
        (2 * i32::from(is_hopper) * terms.sum::<i32>()) as f32
    };
    let expected: Vec<f32> = (0..4096).map(element).collect();
    same(&c.to_vec()?, &expected).map(|_| Output::default())
}

macro_rules! packed {
    ($($name:ident: $half:ident;)+) => {$(
        /// The third operand is the second with its halves swapped and much smaller, so that sums are
        /// inexact. Each result is widened, for NaNs to compare equal.
        #[device]
        fn $name(a: u32, b: u32) -> [f32; 8] {
            use isowave::packed::Pair;
            let [a, b, c] = [a, b, b.rotate_left(16) & 0x8fff_ffff].map(Pair::<$half>::from_bits);
            let results = [a + b, -a - b, a * b, a.mul_add(b, c)];
            core::array::from_fn(|i| match i % 2 {
                0 => results[i / 2].low().to_f32(),
                _ => results[i / 2].high().to_f32(),
            })
        }
        // The second product is halfway between two `bf16`s, and the addend decides.
        differential!($name(u32, u32) -> [f32; 8], folded[(0x3c00_4000, 0x4200_c400), (0x3f88_3f88, 0x3f88_3f88)]);
    )+};
}

/// The result is not between the last two operands, as a choice would be.
#[device]
fn packed_with_constants(a: u32, b: u32) -> [f32; 4] {
    use isowave::packed::Pair;
    let [a, small] = [a, b & 0x3fff].map(Pair::<f16>::from_bits);
    let one = Pair::<f16>::splat(f16::ONE);
    let (next, scaled) = (a.mul_add(one, one), a.mul_add(small, small));
    [next.low(), next.high(), scaled.low(), scaled.high()].map(f16::to_f32)
}
differential!(packed_with_constants => [f32; 4]);

#[kernel(block = 64)]
fn barrier_under_pairs(x: f32, out: &mut [u32]) {
    use isowave::packed::Pair;
    let (plain, brain) = (
        Pair::<f16>::from_f32(x, 1.0),
        Pair::<bf16>::from_f32(2.0, x),
    );
    if plain.low().to_f32() + brain.mul_add(brain, brain).high().to_f32() == 15.0 {
        sync_threads();
        out[thread_idx().x] = 1;
    }
}

fn pairs_of_uniform_floats_are_uniform(device: &Device) -> Outcome {
    let mut out = device.zeros(64)?;
    barrier_under_pairs::launch(device, Grid::cover(64), 3.0, &mut out)?;
    same(&out.to_vec()?, &[1; 64])
}

packed! {
    packed_halves: f16;
    packed_brain_floats: bf16;
}

cases!(
    narrow_tiles,
    pairs_of_uniform_floats_are_uniform,
    maps_and_row_reductions,
    copies_in_stages,
    copies_from_a_writable_buffer,
    a_panic_ends_the_wave_before_a_product,
    warpgroups_multiply_published_stores
);
