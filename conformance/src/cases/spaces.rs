//! Address spaces, pinned and inferred, and what may alias what.

use crate::flat::flat_accesses;
use crate::prelude::*;

#[device]
const ENDS: [u32; 3] = [1, 0, 1];

#[device]
fn copy_in(#[global] from: &[u32], #[shared] to: &mut [u32], i: usize) {
    to[i] = from[i];
}

#[device]
#[inline(never)]
fn weighted(#[constant] weights: &[u32; 3], #[private] own: &mut [u32; 3], #[shared] row: &[u32]) {
    for (i, value) in row.iter().enumerate() {
        own[i % 3] += value * weights[i % 3];
    }
}

#[kernel(block = 64)]
fn pinned(#[constant] weights: &[u32; 3], values: &mut [u32], #[shared] sized: &mut [u32]) {
    #[shared]
    let mut fixed: [u32; 64];
    let (t, mut own) = (thread_idx().x, [1, 2, 3]);
    copy_in(values, &mut fixed, t);
    copy_in(values, sized, 63 - t);
    sync_threads();
    weighted(weights, &mut own, &fixed[..t % 8]);
    weighted(&ENDS, &mut own, &sized[t..]);
    values[t] = own[t % 3];
}

fn pinned_parameters(device: &Device) -> Outcome {
    ensure!(flat_accesses(&pinned::KERNEL, device)? == 0);
    let (input, weights) = (samples::<u32>(1, 64), [3, 5, 7]);
    let (mut values, constant) = (device.upload(&input)?, device.upload(&weights)?);
    pinned::launch(
        device,
        Grid::cover(64),
        &constant,
        &mut values,
        Shared::len(64),
    )?;
    let expected = (0..64).map(|t| {
        let mut own = [1, 2, 3];
        weighted(&weights, &mut own, &input[..t % 8]);
        weighted(&ENDS, &mut own, &input[t..]);
        own[t % 3]
    });
    same(&values.to_vec()?, &expected.collect::<Vec<_>>())
}

#[device]
mod views {
    #[derive(Clone, Copy)]
    pub struct Pair<'a> {
        pub near: &'a [u32],
        pub far: Option<&'a [u32]>,
    }

    #[inline(never)]
    pub fn hash(values: &[u32]) -> u32 {
        values.iter().fold(1, |sum, value| sum * 31 + value)
    }

    #[inline(never)]
    pub fn larger<'a>(a: &'a u32, b: &'a u32) -> &'a u32 {
        if a > b { a } else { b }
    }

    /// `near` and `far` are in different spaces, and each keeps its own.
    pub fn digest(pair: Pair, t: usize) -> u32 {
        let (low, high) = pair.near.split_at(t % 9);
        let half = if t % 2 == 0 { low } else { high };
        let mut rest = pair.near;
        let mut total = 0;
        while let [first, _, tail @ ..] = rest {
            total = total * 3 + first;
            rest = &tail[(*first as usize % 2).min(tail.len())..];
        }
        let quads = pair.near.as_chunks::<4>().0.iter().map(|quad| quad[t % 4]);
        let far = pair
            .far
            .map_or(0, |far| hash(far) + larger(&far[0], &far[t % 3]));
        total + hash(half) + quads.sum::<u32>() + far + larger(&pair.near[1], &pair.near[t % 5])
    }
}

#[kernel(block = 64)]
fn inferred(global: &[u32], out: &mut [[u32; 3]]) {
    #[shared]
    let mut shared: [u32; 64];
    let t = thread_idx().x;
    shared[t] = !global[t];
    sync_shared();
    let own: [u32; 9] = core::array::from_fn(|i| (i * t) as u32);
    let pair = |near, far| views::Pair { near, far };
    let sometimes = if t % 3 == 0 { Some(global) } else { None };
    out[t] = [
        views::digest(pair(&shared[..], sometimes), t),
        views::digest(pair(global, Some(&own[..])), t),
        views::digest(pair(&own[..], Some(&shared[t / 2..])), t),
    ];
}

fn spaces_are_inferred_through_everything(device: &Device) -> Outcome {
    let (global, mut out) = (samples::<u32>(2, 64), device.zeros(64)?);
    inferred::launch(device, Grid::cover(64), &device.upload(&global)?, &mut out)?;
    let shared: Vec<_> = global.iter().map(|value| !value).collect();
    let expected = (0..64).map(|t| {
        let own: [u32; 9] = std::array::from_fn(|i| (i * t) as u32);
        let pairs = [
            (&shared[..], (t % 3 == 0).then_some(&global[..])),
            (&global[..], Some(&own[..])),
            (&own[..], Some(&shared[t / 2..])),
        ];
        pairs.map(|(near, far)| views::digest(views::Pair { near, far }, t))
    });
    let output = same(&out.to_vec()?, &expected.collect::<Vec<_>>())?;
    let flat = flat_accesses(&inferred::KERNEL, device)?;
    ensure!(flat == 0, "{flat} accesses are flat");
    Ok(output)
}

#[kernel(block = 64)]
fn truly_mixed(global: &[u32], out: &mut [u32]) {
    #[shared]
    let mut shared: [u32; 64];
    let t = thread_idx().x;
    shared[t] = t as u32;
    sync_shared();
    let values = if t % 3 == 0 { global } else { &shared[..5] };
    out[t] = views::hash(values) + views::larger(&shared[t], &global[1]);
}

fn a_reference_to_either_space_stays_flat(device: &Device) -> Outcome {
    ensure!(flat_accesses(&truly_mixed::KERNEL, device)? > 0);
    let mut out = device.zeros(64)?;
    truly_mixed::launch(device, Grid::cover(64), &device.upload(&[9, 30])?, &mut out)?;
    let hashes = [views::hash(&[9, 30]), views::hash(&[0, 1, 2, 3, 4])];
    let expected = (0..64u32).map(|t| hashes[usize::from(t % 3 != 0)] + t.max(30));
    same(&out.to_vec()?, &expected.collect::<Vec<_>>())
}

/// Stores that look dead and loads that look known, but for an index that is sometimes equal.
#[device]
fn overwrite(cells: &mut [u32; 8], a: usize, b: usize) -> u32 {
    cells[a] = 1;
    let first = cells[b];
    cells[a] = 2;
    cells[a + 1] = first + 3;
    cells[b] += 10;
    let second = cells[a] + cells[a + 1];
    cells[0] = second;
    let (low, high) = cells.split_at_mut(4);
    high[b] = low[a];
    cells[1] = cells[5];
    for i in 0..a {
        cells[i + 2] += cells[b];
    }
    first + 100 * second + cells[0]
}

#[kernel(block = 64)]
fn in_each_space(global: &mut [[u32; 8]], #[buffer] described: &mut [[u32; 8]], out: &mut [u32]) {
    #[shared]
    let mut shared: [Align16<[u32; 8]>; 64];
    let t = thread_idx().x;
    let (a, b, mut own) = (t % 4, t / 4 % 4, global[t]);
    shared[t].0 = own;
    out[t] = overwrite(&mut global[t], a, b)
        + overwrite(&mut described[t], a, b)
        + overwrite(&mut shared[t], a, b)
        + overwrite(&mut own, a, b)
        + views::hash(&shared[t].0)
        + views::hash(&own);
}

fn forwarding_and_dead_stores(device: &Device) -> Outcome {
    let mut rows = samples::<u32>(3, 8 * 64).as_chunks::<8>().0.to_vec();
    let (mut global, mut described) = (device.upload(&rows)?, device.upload(&rows)?);
    let mut out = device.zeros(64)?;
    in_each_space::launch(
        device,
        Grid::cover(64),
        &mut global,
        &mut described,
        &mut out,
    )?;
    let result = |(t, row): (usize, &mut [u32; 8])| {
        4 * overwrite(row, t % 4, t / 4 % 4) + 2 * views::hash(row)
    };
    let expected: Vec<_> = rows.iter_mut().enumerate().map(result).collect();
    Ok(same(&out.to_vec()?, &expected)?
        + same(&global.to_vec()?, &rows)?
        + same(&described.to_vec()?, &rows)?)
}

/// The same bytes by index, by field and raw, at several widths.
#[device]
fn punned(words: &mut [[u32; 4]], t: usize, other: usize) -> [u32; 4] {
    words[t][1] = 0x0403_0201;
    let byte = buffer::load_raw::<u8>(words, 16 * t + 6) as u32;
    buffer::store_raw(words, 16 * t + 4 + other, 0xffu8);
    let word = words[t][1];
    buffer::store_field(words, t, 4, 0x0000_0009_0000_0008u64);
    words[t][other] = 7;
    [
        byte,
        word,
        buffer::load(words, t)[2],
        buffer::load_int(words, t)[1],
    ]
}

#[kernel]
fn punning(#[buffer] words: &mut [[u32; 4]], out: &mut [[u32; 4]]) {
    let t = thread_idx().x;
    out[t] = punned(words, t, t % 4);
}

fn buffer_functions_alias_indexing(device: &Device) -> Outcome {
    let (mut words, mut out, mut right) = (device.zeros(40)?, device.zeros(40)?, [[0; 4]; 40]);
    punning::launch(device, Grid::new(1, 40), &mut words, &mut out)?;
    let expected: Vec<_> = (0..40).map(|t| punned(&mut right, t, t % 4)).collect();
    Ok(same(&out.to_vec()?, &expected)? + same(&words.to_vec()?, &right)?)
}

#[device]
const GIB_4: usize = 1 << 30;

/// Each offset has a twin 4 GiB on: by a constant, by a uniform value, and by the thread's own.
#[kernel]
fn far_stores(words: &mut [u32], far: usize) {
    let t = thread_idx().x;
    words[t] = 1;
    words[t + GIB_4] = 2;
    words[t + 64] = 3;
    words[t + 64 + far] = 4;
    words[128 + t / 2 + t % 2 * far] = 5 + t as u32 % 2;
}

#[kernel]
fn far_loads(words: &[u32], far: usize, out: &mut [[u32; 8]]) {
    let t = thread_idx().x;
    let (own, end) = (words[t % 2 * far + 128], &words[GIB_4 + 64..]);
    let back = words[far + t - GIB_4];
    let [near, next] = [words[t], words[t + 64]];
    out[t] = [
        near,
        words[t + GIB_4],
        next,
        end[t],
        own,
        words[GIB_4],
        words[far + 64],
        back,
    ];
}

/// The emulators' memory costs nothing until it is touched.
fn offsets_past_4_gib(device: &Device) -> Outcome {
    let (mut words, mut out) = (device.zeros(GIB_4 + 256)?, device.zeros(64)?);
    far_stores::launch(device, Grid::new(1, 64), &mut words, GIB_4)?;
    far_loads::launch(device, Grid::new(1, 64), &words, GIB_4, &mut out)?;
    let result = far_described::launch(device, Grid::new(1, 1), &words, &mut out);
    ensure!(result.is_err(), "a descriptor took more than 4 GiB");
    let expected = (0..64).map(|t| [1, 2, 3, 4, 5 + t % 2, 2, 4, 1]);
    same(&out.to_vec()?, &expected.collect::<Vec<_>>())
}

#[kernel]
fn far_described(#[buffer] words: &[u32], out: &mut [[u32; 8]]) {
    out[0][0] = words[0];
}

#[kernel]
fn at_the_limit(#[buffer] words: &mut [u32], out: &mut [[u32; 4]]) {
    let last = words.len() - 1 + thread_idx().x;
    words[0] = 1;
    words[last] = 2;
    buffer::store(words, last - 1, 3);
    buffer::store_raw(words, 4 * last + 4, [4u32; 4]);
    out[0] = buffer::load_raw(words, 4 * last - 4);
    out[1] = buffer::load_raw(words, 4 * last + 16);
    out[2] = [
        words[0],
        words[last],
        buffer::load(words, last + 1),
        buffer::load(words, GIB_4),
    ];
}

fn the_largest_buffer(device: &Device) -> Outcome {
    let (mut words, mut out) = (device.zeros(GIB_4 - 4)?, device.zeros(3)?);
    at_the_limit::launch(device, Grid::new(1, 1), &mut words, &mut out)?;
    same(&out.to_vec()?, &[[3, 2, 0, 0], [0; 4], [1, 2, 0, 0]])
}

cases!(
    pinned_parameters,
    spaces_are_inferred_through_everything,
    a_reference_to_either_space_stays_flat,
    forwarding_and_dead_stores,
    buffer_functions_alias_indexing,
    offsets_past_4_gib,
    the_largest_buffer,
);
