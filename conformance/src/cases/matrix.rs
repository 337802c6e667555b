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
    (x.to_fragment::<f16>()).for_each_pair(|i, j, pair| pairs[8 * i + j / 2] += pair.to_bits());
}

fn maps_and_row_reductions(device: &Device) -> Outcome {
    let x: Vec<f32> = (small(3, 256).iter().zip(0u8..=255))
        .map(|(&x, i)| f32::from(x) + f32::from(i / 16))
        .collect();
    let (mut out, mut pairs) = (device.zeros(272)?, device.zeros(128)?);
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
    same(&pairs.to_vec()?, &x.chunks(2).map(bits).collect::<Vec<_>>())?;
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

packed! {
    packed_halves: f16;
    packed_brain_floats: bf16;
}

cases!(
    maps_and_row_reductions,
    copies_in_stages,
    a_panic_ends_the_wave_before_a_product
);
