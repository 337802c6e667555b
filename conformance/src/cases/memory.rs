//! Global and constant memory, and references whose address space differs between threads.

use crate::prelude::*;

/// Neighbouring threads write neighbouring elements, so a store that is too wide shows.
macro_rules! element {
    ($($module:ident $t:ident),*) => {$(
        mod $module {
            use crate::prelude::*;

            #[kernel]
            fn gather(from: &[$t], to: &mut [$t], widened: &mut [f64]) {
                #[shared]
                let mut staged: [$t; 70];
                let i = thread_idx().x;
                staged[i] = from[69 - i];
                sync_shared();
                if i % 3 != 1 {
                    to[i] = staged[(i + 9) % 70];
                }
                widened[3 * i] = from[i] as f64;
                widened[3 * i + 1] = staged[69 - i] as f64;
                widened[3 * i + 2] = from[block_idx().x + 67 + block_dim().x % 4] as f64;
            }

            fn loads_and_stores(device: &Device) -> Outcome {
                let (from, before) = (samples::<$t>(1, 70), samples::<$t>(2, 70));
                let (mut to, mut widened) = (device.upload(&before)?, device.zeros(210)?);
                let source = device.upload(&from)?;
                gather::launch(device, Grid::new(1, 70), &source, &mut to, &mut widened)?;
                let moved = |i: usize| if i % 3 != 1 { from[69 - (i + 9) % 70] } else { before[i] };
                let moved: Vec<$t> = (0..70).map(moved).collect();
                let wide = from.iter().flat_map(|&x| [x as f64, x as f64, from[69] as f64]);
                let wide: Vec<f64> = wide.collect();
                Ok(same(&to.to_vec()?, &moved)? + same(&widened.to_vec()?, &wide)?)
            }

            cases!(loads_and_stores);
        }
    )*};
}
element!(of_u8 u8, of_i8 i8, of_u16 u16, of_i16 i16, of_i32 i32, of_u64 u64,
    of_f32 f32, of_f64 f64);

/// A load must see the store before it whenever their indices happen to be equal.
#[device]
fn churn(cells: &mut [u32], a: usize, b: usize) -> u32 {
    let before = cells[a];
    cells[b] = before + 1;
    let after = cells[a];
    cells[a] = 7;
    cells[b] *= 3;
    let mut sum = 0;
    for round in 0..b {
        sum += cells[a];
        cells[round] += sum;
    }
    if a > b {
        cells[0] = 5;
    }
    before + 3 * after + 5 * sum + 7 * cells[0]
}

#[kernel]
fn aliasing(rows: &mut [[u32; 5]]) {
    let i = global_idx().x;
    rows[i][4] = churn(&mut rows[i], i % 4, i / 4 % 4);
}

#[kernel]
fn aliasing_in_blocks(rows: &mut [[u32; 5]]) {
    let i = block_idx().x;
    rows[i][4] = churn(&mut rows[i], i % 4, i / 4 % 4);
}

fn loads_see_earlier_stores(device: &Device) -> Outcome {
    let mut expected: Vec<[u32; 5]> = samples(3, 320).as_chunks().0.to_vec();
    let (mut by_thread, mut by_block) = (device.upload(&expected)?, device.upload(&expected)?);
    aliasing::launch(device, Grid::new(1, 64), &mut by_thread)?;
    aliasing_in_blocks::launch(device, Grid::new(64, 1), &mut by_block)?;
    for (i, row) in expected.iter_mut().enumerate() {
        row[4] = churn(row, i % 4, i / 4 % 4);
    }
    Ok(same(&by_thread.to_vec()?, &expected)? + same(&by_block.to_vec()?, &expected)?)
}

#[device]
fn stir(cell: &mut u32, by: u32) {
    *cell = *cell * 3 + by;
}

#[kernel(block = 64)]
fn any_space(global: &mut [u32], out: &mut [[u32; 2]]) {
    #[shared]
    let mut shared: [u32; 64];
    let (t, i) = (thread_idx().x, global_idx().x);
    let mut local = [7, 8];
    shared[t] = 1000 + t as u32;
    for round in 0..global[i] as usize % 5 {
        let cell = match (t + round) % 3 {
            0 => &mut global[i],
            1 => &mut shared[t],
            _ => &mut local[t % 2],
        };
        stir(cell, round as u32);
    }
    sync_threads();
    out[i] = [shared[63 - t], local[t % 2]];
}

fn references_to_any_space(device: &Device) -> Outcome {
    let mut cells = samples::<u32>(4, 128);
    let (mut global, mut out) = (device.upload(&cells)?, device.zeros(128)?);
    any_space::launch(device, Grid::cover(128), &mut global, &mut out)?;
    let mut expected = [[0; 2]; 128];
    for (i, cell) in cells.iter_mut().enumerate() {
        let t = i % 64;
        let mut spaces = [*cell, 1000 + t as u32, 7 + t as u32 % 2];
        for round in 0..*cell as usize % 5 {
            stir(&mut spaces[(t + round) % 3], round as u32);
        }
        [*cell, expected[i ^ 63][0], expected[i][1]] = spaces;
    }
    Ok(same(&global.to_vec()?, &cells)? + same(&out.to_vec()?, &expected)?)
}

#[device]
const TABLE: [i16; 5] = [-1, 2, -3, 4, -5];

#[device]
fn weigh(values: &[i16]) -> i64 {
    let mut sum = 0;
    for i in 0..values.len() {
        sum = sum * 3 + values[i] as i64;
    }
    sum
}

#[kernel(block = 40)]
fn any_slice(global: &[i16], #[constant] constant: &[i16; 3], out: &mut [i64]) {
    #[shared]
    let mut shared: [i16; 40];
    let t = thread_idx().x;
    shared[t] = -(t as i16);
    sync_shared();
    let local = [t as i16, 9];
    let values: &[i16] = match t % 5 {
        0 => global,
        1 => constant,
        2 => &shared[t - 2..t + 2],
        3 => &local,
        _ => &TABLE,
    };
    out[t] = weigh(values);
}

fn slices_of_any_space(device: &Device) -> Outcome {
    let (global, constant) = (samples::<i16>(5, 7), [-300, 0, 300]);
    let inputs = (device.upload(&global)?, device.upload(&constant)?);
    let mut out = device.zeros(40)?;
    any_slice::launch(device, Grid::cover(40), &inputs.0, &inputs.1, &mut out)?;
    let expected = (0..40).map(|t| match t % 5 {
        0 => weigh(&global),
        1 => weigh(&constant),
        2 => weigh(&[2 - t, 1 - t, -t, -t - 1]),
        3 => weigh(&[t, 9]),
        _ => weigh(&TABLE),
    });
    same(&out.to_vec()?, &expected.collect::<Vec<_>>())
}

/// The two references change places each round, so neither has one address space.
#[kernel(block = 64)]
fn ping_pong(global: &mut [u32], rounds: u32) {
    #[shared]
    let mut shared: [u32; 64];
    let t = thread_idx().x;
    let (mut from, mut to): (&mut [u32], &mut [u32]) = (&mut *global, &mut shared);
    for _ in 0..2 * rounds {
        to[t] = from[(t + 33) % 64] * 3 + from[t];
        sync_threads();
        (from, to) = (to, from);
    }
}

fn spaces_that_alternate(device: &Device) -> Outcome {
    let mut cells = samples::<u32>(6, 64);
    let mut global = device.upload(&cells)?;
    ping_pong::launch(device, Grid::cover(64), &mut global, 3)?;
    for _ in 0..6 {
        cells = (0..64)
            .map(|t| cells[(t + 33) % 64] * 3 + cells[t])
            .collect();
    }
    same(&global.to_vec()?, &cells)
}

#[device]
fn swizzle(v: Align16<[f32; 4]>, lane: usize) -> Align16<[f32; 4]> {
    let Align16([x, y, z, w]) = v;
    let mut result = Align16([w, z + x, y, v.0[lane]]);
    result[2] *= v[3];
    result
}

#[kernel(block = 48)]
fn vectors(from: &[Align16<[f32; 4]>], to: &mut [Align16<[f32; 4]>]) {
    #[shared]
    let mut staged: [Align16<[f32; 4]>; 48];
    let t = thread_idx().x;
    staged[t] = from[t];
    sync_shared();
    to[t] = swizzle(staged[47 - t], t % 4);
}

fn aligned_vectors(device: &Device) -> Outcome {
    let values = samples::<f32>(7, 192);
    let (from, mut to) = (device.upload(&values)?, device.zeros::<f32>(192)?);
    vectors::launch(device, Grid::cover(48), from.cast()?, to.cast_mut()?)?;
    let rows = values.as_chunks().0.iter().rev().enumerate();
    let expected = rows.flat_map(|(t, &row)| swizzle(Align16(row), t % 4).0);
    same(&to.to_vec()?, &expected.collect::<Vec<_>>())
}

/// Consecutive accesses that start at no multiple of their total size must not become one.
#[kernel]
fn ragged(bytes: &mut [[u8; 7]], words: &mut [[u32; 5]], packed: &mut [Align16<[u16; 8]>]) {
    let i = global_idx().x;
    let ([a, b, c, d, e, f, g], [v, w, x, y, z]) = (bytes[i], words[i]);
    bytes[i] = [g, a, b, c, d, e, f];
    words[i] = [w, x, y, z, v];
    let mut halves = packed[i];
    halves[1] = halves[6] + a as u16;
    halves[4] = !halves[3];
    packed[i] = halves;
}

fn odd_sizes_and_packed_parts(device: &Device) -> Outcome {
    let mut bytes: Vec<[u8; 7]> = samples(8, 7 * 40).as_chunks().0.to_vec();
    let mut words: Vec<[u32; 5]> = samples(9, 5 * 40).as_chunks().0.to_vec();
    let mut halves: Vec<[u16; 8]> = samples(10, 8 * 40).as_chunks().0.to_vec();
    let (mut a, mut b) = (device.upload(&bytes)?, device.upload(&words)?);
    let mut c = device.upload(&halves)?;
    ragged::launch(device, Grid::new(1, 40), &mut a, &mut b, c.cast_mut()?)?;
    for i in 0..40 {
        halves[i][1] = halves[i][6] + u16::from(bytes[i][0]);
        halves[i][4] = !halves[i][3];
        bytes[i].rotate_right(1);
        words[i].rotate_left(1);
    }
    Ok(same(&a.to_vec()?, &bytes)? + same(&b.to_vec()?, &words)? + same(&c.to_vec()?, &halves)?)
}

/// Offsets on both sides of what an instruction can hold, and one that is negative.
#[device]
fn far_apart(cells: &[u32], i: usize) -> u32 {
    let near = cells[i + 1023] + 3 * cells[i + 1024] + 5 * cells[i + 2048];
    let back = i + 3000;
    near + 7 * cells[i + 70_000] + 11 * cells[back - 1025] + 13 * cells[cells.len() - 1 - i]
}

#[kernel]
fn offsets(cells: &[u32], out: &mut [u32]) {
    out[global_idx().x] = far_apart(cells, global_idx().x) ^ far_apart(cells, block_idx().x);
}

fn large_offsets(device: &Device) -> Outcome {
    let (cells, mut out) = (samples::<u32>(11, 70_100), device.zeros(100)?);
    offsets::launch(device, Grid::new(2, 50), &device.upload(&cells)?, &mut out)?;
    let expected = (0..100).map(|i| far_apart(&cells, i) ^ far_apart(&cells, i / 50));
    same(&out.to_vec()?, &expected.collect::<Vec<_>>())
}

/// The index wraps in 32 bits, so its constant part cannot move into the address.
#[allow(unsafe_code)]
#[kernel(unchecked)]
unsafe fn wrapped(cells: &[u32], start: u32, out: &mut [u32]) {
    let t = thread_idx().x as u32;
    out[t as usize] = cells[(start + t + 100) as usize] + cells[(t + 200 + start) as usize];
}

#[allow(unsafe_code)]
fn unchecked_indices_that_wrap(device: &Device) -> Outcome {
    let cells = samples::<u32>(12, 200);
    let (source, mut out) = (device.upload(&cells)?, device.zeros(64)?);
    // SAFETY: the indices run from 10 to 173.
    unsafe { wrapped::launch(device, Grid::new(1, 64), &source, -90i32 as u32, &mut out)? };
    let expected: Vec<u32> = (0..64).map(|t| cells[t + 10] + cells[t + 110]).collect();
    same(&out.to_vec()?, &expected)
}

/// A load or a store in a branch that no thread takes must not happen, even at a uniform address.
#[kernel]
fn untaken(flags: &[u32], empty: &[u32], far: usize, out: &mut [u32]) {
    let t = thread_idx().x;
    out[t] = if flags[t] == 1 { empty[far] } else { 5 };
    if flags[t] == 2 {
        out[far] = 1;
    }
}

fn accesses_in_untaken_branches(device: &Device) -> Outcome {
    let (flags, empty, mut out) = (device.zeros(40)?, device.zeros(0)?, device.zeros(40)?);
    untaken::launch(device, Grid::new(1, 40), &flags, &empty, 1 << 40, &mut out)?;
    same(&out.to_vec()?, &[5; 40])
}

cases!(
    loads_see_earlier_stores,
    references_to_any_space,
    slices_of_any_space,
    spaces_that_alternate,
    aligned_vectors,
    odd_sizes_and_packed_parts,
    large_offsets,
    unchecked_indices_that_wrap,
    accesses_in_untaken_branches,
);

#[allow(unsafe_code)]
#[kernel(unchecked)]
unsafe fn masked_indices(from: &[u64], at: usize, out: &mut [[u64; 3]]) {
    let i = thread_idx().x;
    out[i] = [from[at & !3], from[(at + i) >> 1], from[(at * i) >> 2 & !1]];
}

#[allow(unsafe_code)]
fn long_indices_are_masked_and_shifted(device: &Device) -> Outcome {
    let (from, mut out) = (samples::<u64>(1, 100), device.zeros(32)?);
    // SAFETY: the greatest index is 7 * 31 / 4.
    unsafe {
        masked_indices::launch(
            device,
            Grid::new(1, 32),
            &device.upload(&from)?,
            7,
            &mut out,
        )?
    };
    let expected: Vec<_> = (0..32)
        .map(|i| [from[4], from[(7 + i) / 2], from[7 * i / 8 * 2]])
        .collect();
    same(&out.to_vec()?, &expected)
}
cases!(long_indices_are_masked_and_shifted);
