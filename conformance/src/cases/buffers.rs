//! `#[buffer]` parameters and the `buffer` functions, which the host runs too.

mod formats;
mod offsets;

use crate::prelude::*;

/// Indices around the end of 64 elements, and ones that would be inside if they wrapped at 32 bits,
/// as they are or once scaled.
fn indices() -> Vec<usize> {
    let far = [
        1 << 28,
        1 << 30,
        1 << 31,
        1 << 32,
        1 << 33,
        1 << 62,
        1 << 63,
    ];
    let far = far.into_iter().flat_map(|at| [at - 1, at, at + 3]);
    let negative = (1..8).map(|back: usize| back.wrapping_neg());
    (0..68).rev().chain(far).chain(negative).collect()
}

/// Each thread moves one element, under each cache policy.
macro_rules! elements {
    ($($module:ident $t:ty, $make:expr;)*) => {$(
        mod $module {
            use crate::prelude::*;

            #[device]
            fn shift(from: &[$t], to: &mut [$t], at: usize) -> [$t; 3] {
                let seen = [
                    buffer::load(from, at),
                    buffer::coherent::load(from, at + 1),
                    buffer::streaming::load(&from[3..60], at - 2),
                ];
                match at % 3 {
                    0 => buffer::store(to, at, seen[1]),
                    1 => buffer::coherent::store(to, at, seen[2]),
                    _ => buffer::streaming::store(&mut to[..61], at, seen[0]),
                }
                seen
            }

            #[kernel]
            fn shifting(
                #[buffer] from: &[$t],
                #[buffer] to: &mut [$t],
                indices: &[usize],
                out: &mut [[$t; 3]],
            ) {
                let i = thread_idx().x;
                out[i] = shift(from, to, indices[i]);
            }

            fn elements_in_and_out_of_range(device: &Device) -> Outcome {
                let make = |seed| samples::<u64>(seed, 64).into_iter().map($make).collect();
                let (from, mut right): (Vec<$t>, Vec<$t>) = (make(1), make(2));
                let (indices, mut to) = (super::indices(), device.upload(&right)?);
                let (grid, mut out) = (Grid::new(1, indices.len()), device.zeros(indices.len())?);
                let inputs = (device.upload(&from)?, device.upload(&indices)?);
                shifting::launch(device, grid, &inputs.0, &mut to, &inputs.1, &mut out)?;
                let seen: Vec<_> = indices.iter().map(|&at| shift(&from, &mut right, at)).collect();
                Ok(same(&out.to_vec()?, &seen)? + same(&to.to_vec()?, &right)?)
            }

            cases!(elements_in_and_out_of_range);
        }
    )*};
}

elements! {
    on_i8 i8, |x| x as i8;
    on_u16s [u16; 3], |x| [x as u16, (x >> 9) as u16, 7];
    on_u32 u32, |x| x as u32;
    on_f32s [f32; 3], |x| [x as f32, 0.5, -(x as f32)];
    on_u32s [u32; 7], |x| std::array::from_fn(|n| (x >> n) as u32);
    on_f64s [f64; 2], |x| [x as f64, -1.0 / x as f64];
}

#[device]
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Record {
    tag: i8,
    weight: f32,
    count: u32,
    key: u64,
    tail: u16,
}

#[kernel]
fn records(#[buffer] all: &mut [Record], out: &mut [[u64; 5]]) {
    let i = thread_idx().x;
    let own = Record {
        tag: -(i as i8),
        weight: i as f32,
        count: 7,
        key: !i as u64,
        tail: 9,
    };
    buffer::store(all, i, own);
    sync_threads();
    let next = buffer::load(all, i + 1);
    let Record {
        tag,
        count,
        key,
        tail,
        ..
    } = next;
    out[i] = [
        tag as u64,
        next.weight as u64,
        count as u64,
        key,
        tail as u64,
    ];
}

fn structs_with_padding(device: &Device) -> Outcome {
    let (mut all, mut out) = (device.zeros(40)?, device.zeros(48)?);
    records::launch(device, Grid::new(1, 48), &mut all, &mut out)?;
    let row = |i: u64| {
        if i < 40 {
            [i.wrapping_neg(), i, 7, !i, 9]
        } else {
            [0; 5]
        }
    };
    same(&out.to_vec()?, &(1..=48).map(row).collect::<Vec<_>>())
}

/// With an index, an offset, both and neither.
#[device]
fn fields(rows: &[[u32; 6]], index: usize, offset: usize) -> [u32; 12] {
    let one = buffer::load_field::<u32>(rows, index, offset);
    let [a, b] = buffer::load_field::<[u32; 2]>(rows, index, 8);
    let [c, d, e] = buffer::coherent::load_field::<[u32; 3]>(rows, 0, offset);
    let [f, _, _, g]: [u32; 4] = buffer::streaming::load_field(rows, 0, 0);
    let wide = buffer::load_field::<u64>(rows, index, offset + 4);
    let byte = buffer::load_field::<i8>(rows, index, offset + 3);
    let outside = buffer::load_field::<u32>(rows, index, 24);
    [
        one,
        a,
        b,
        c,
        d,
        e,
        f,
        g,
        wide as u32,
        (wide >> 32) as u32,
        byte as u32,
        outside,
    ]
}

#[device]
fn set_fields(rows: &mut [[u32; 6]], index: usize, offset: usize) {
    buffer::store_field(rows, index, 20, 0.5f32);
    buffer::coherent::store_field(rows, index, offset, [1u32, 2, 3]);
    buffer::streaming::store_field(rows, index, offset + 2, -2i16);
}

#[kernel]
fn by_field(
    #[buffer] from: &[[u32; 6]],
    #[buffer] to: &mut [[u32; 6]],
    places: &[[usize; 2]],
    out: &mut [[u32; 12]],
) {
    let i = thread_idx().x;
    let [index, offset] = places[i];
    out[i] = fields(from, index, offset);
    set_fields(to, index, offset);
}

fn fields_stay_in_their_element(device: &Device) -> Outcome {
    let from = samples::<u32>(3, 6 * 64).as_chunks::<6>().0.to_vec();
    let offsets = [
        0,
        4,
        8,
        12,
        16,
        20,
        24,
        48,
        1 << 32,
        (1 << 32) - 4,
        usize::MAX - 3,
    ];
    let places = indices().into_iter().zip(offsets.into_iter().cycle());
    let places: Vec<[usize; 2]> = places.map(Into::into).collect();
    let (mut to, mut out) = (device.upload(&from)?, device.zeros(places.len())?);
    let (grid, inputs) = (Grid::new(1, places.len()), device.upload(&places)?);
    by_field::launch(
        device,
        grid,
        &device.upload(&from)?,
        &mut to,
        &inputs,
        &mut out,
    )?;
    let (mut right, mut seen) = (from.clone(), Vec::new());
    for [index, offset] in places {
        seen.push(fields(&from, index, offset));
        set_fields(&mut right, index, offset);
    }
    Ok(same(&out.to_vec()?, &seen)? + same(&to.to_vec()?, &right)?)
}

/// Not the host's own answers, since the host's functions are ours too.
#[kernel]
fn at_the_end(#[buffer] words: &mut [u32], #[buffer] empty: &[u32], out: &mut [[u32; 4]]) {
    out[0] = buffer::load_raw(words, 0);
    out[1] = buffer::load_raw(words, 12);
    out[2] = buffer::load_raw(&words[1..3], 4);
    out[3] = buffer::load_raw(empty, 0);
    out[4] = [
        buffer::load(empty, 0),
        buffer::load(words, 4),
        buffer::load(words, 5),
        1,
    ];
    buffer::store_raw(&mut words[..4], 8, [10u32, 11, 12]);
    buffer::store_raw(words, 0, 0x0706u16);
}

fn each_dword_is_in_range_alone(device: &Device) -> Outcome {
    let (mut words, mut out) = (device.upload(&[1, 2, 3, 4, 5])?, device.zeros(5)?);
    at_the_end::launch(
        device,
        Grid::new(1, 1),
        &mut words,
        &device.zeros(0)?,
        &mut out,
    )?;
    let seen = [
        [1, 2, 3, 4],
        [4, 5, 0, 0],
        [3, 0, 0, 0],
        [0; 4],
        [0, 5, 0, 1],
    ];
    Ok(same(&out.to_vec()?, &seen)? + same(&words.to_vec()?, &[0x0706, 2, 10, 11, 5])?)
}

#[device]
fn plainly(from: &[[u16; 4]], to: &mut [u64], i: usize) {
    let total: u64 = from[i..i + 3].iter().map(|row| row[i % 4] as u64).sum();
    to[i] += total + from[i + 700][3] as u64 + from[from.len() - 1 - i][0] as u64;
}

#[kernel]
fn indexing(#[buffer] from: &[[u16; 4]], #[buffer] to: &mut [u64]) {
    plainly(from, to, global_idx().x);
}

fn indexing_is_as_on_any_slice(device: &Device) -> Outcome {
    let from = samples::<u16>(4, 4 * 800).as_chunks::<4>().0.to_vec();
    let mut right = samples::<u64>(5, 101);
    let (input, mut to) = (device.upload(&from)?, device.upload(&right)?);
    indexing::launch(device, Grid::new(2, 50), &input, &mut to)?;
    (0..100).for_each(|i| plainly(&from, &mut right, i));
    let output = same(&to.to_vec()?, &right)?;
    let result = indexing::launch(device, Grid::new(1, 101), &input, &mut to);
    let error = result.and_then(|()| device.sync()).err();
    ensure!(error.is_some_and(|e| {
        e.to_string()
            .contains("the len is 800 but the index is 800")
    }));
    Ok(output)
}

/// Each block has a descriptor of its own, and a shared store on each side of the load.
#[kernel(block = 64)]
fn rows_of_blocks(#[buffer] cells: &mut [u32], width: usize) {
    #[shared]
    let mut tile: [u32; 8 * 64];
    let t = thread_idx().x;
    let row = &mut cells[block_idx().x * width..][..width];
    tile[8 * t] = t as u32;
    let next = buffer::load(row, t + 1);
    tile[8 * t + 4] = 1000;
    sync_threads();
    buffer::store(row, t, next + tile[8 * (63 - t)] + tile[8 * (t ^ 1) + 4]);
}

fn parts_of_a_buffer_have_their_own_range(device: &Device) -> Outcome {
    let values = samples::<u32>(6, 3 * 50 + 5);
    let mut cells = device.upload(&values)?;
    rows_of_blocks::launch(device, Grid::new(3, 64), &mut cells, 50)?;
    let cell = |i: usize| match (i, i % 50) {
        (150.., _) => values[i],
        (_, 49) => 14 + 1000,
        (_, t) => values[i + 1] + 63 - t as u32 + 1000,
    };
    same(&cells.to_vec()?, &(0..155).map(cell).collect::<Vec<_>>())
}

#[kernel]
fn askew(#[buffer] words: &[u32], offset: usize, out: &mut u32) {
    *out = buffer::load_raw(words, offset);
}

fn a_misaligned_offset_panics(device: &Device) -> Outcome {
    let (words, mut out) = (device.upload(&[1u32, 2])?, device.zeros(1)?);
    let mut at = |offset| {
        askew::launch(device, Grid::new(1, 1), &words, offset, &mut out).and_then(|()| out.to_vec())
    };
    ensure!(at(2).is_err_and(|e| {
        e.to_string()
            .contains("the offset 2 is not a multiple of 4")
    }));
    same(&at(4)?, &[2])
}

cases!(
    structs_with_padding,
    fields_stay_in_their_element,
    each_dword_is_in_range_alone,
    indexing_is_as_on_any_slice,
    parts_of_a_buffer_have_their_own_range,
    a_misaligned_offset_panics,
);
