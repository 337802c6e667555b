//! Reductions and scans over waves and blocks, against folds on the host.

use crate::prelude::*;

/// Composes two maps `x * scale + offset`, which is associative but not commutative.
#[device]
fn compose(first: [u32; 2], second: [u32; 2]) -> [u32; 2] {
    [first[0] * second[0], first[1] * second[0] + second[1]]
}

#[kernel]
fn across_waves(maps: &[[u32; 2]], out: &mut [[[u32; 2]; 3]]) {
    let i = global_idx().x;
    let map = maps[i];
    let sums = [wave::inclusive_sum(map[1]), wave::exclusive_sum(map[1])];
    out[i] = [
        wave::reduce(map, compose),
        wave::scan(map, |a, b| compose(a, b)),
        sums,
    ];
}

#[kernel]
fn across_blocks(maps: &[[u32; 2]], out: &mut [[[u32; 2]; 3]]) {
    let (size, thread) = (block_dim(), thread_idx());
    let i = (block_idx().x * size.y + thread.y) * size.x + thread.x;
    let map = maps[i];
    let sums = [block::inclusive_sum(map[1]), block::exclusive_sum(map[1])];
    out[i] = [block::reduce(map, compose), block::scan(map, compose), sums];
}

fn maps(count: usize) -> Vec<[u32; 2]> {
    let pairs = samples::<u32>(1, count).into_iter().zip(samples(2, count));
    pairs.map(|(scale, offset)| [scale | 1, offset]).collect()
}

fn folded(maps: &[[u32; 2]], group: usize) -> Vec<[[u32; 2]; 3]> {
    let all = |maps: &[[u32; 2]]| maps.iter().copied().fold([1, 0], compose);
    let sum = |maps: &[[u32; 2]]| maps.iter().fold(0, |sum, map| sum + map[1]);
    let threads = maps
        .chunks(group)
        .flat_map(|maps| (0..group).map(move |at| (maps, at)));
    threads
        .map(|(maps, at)| {
            [
                all(maps),
                all(&maps[..=at]),
                [sum(&maps[..=at]), sum(&maps[..at])],
            ]
        })
        .collect()
}

fn waves_keep_the_order_of_lanes(device: &Device) -> Outcome {
    let (maps, mut out) = (maps(256), device.zeros(256)?);
    across_waves::launch(device, Grid::new(2, 128), &device.upload(&maps)?, &mut out)?;
    same(&out.to_vec()?, &folded(&maps, device.target().wave_size()))
}

fn blocks_keep_the_order_of_threads(device: &Device) -> Outcome {
    let mut output = Output::default();
    for (x, y) in [(64, 1), (16, 12), (1024, 1)] {
        let (maps, mut out) = (maps(3 * x * y), device.zeros(3 * x * y)?);
        across_blocks::launch(
            device,
            Grid::new(3, (x, y)),
            &device.upload(&maps)?,
            &mut out,
        )?;
        output += same(&out.to_vec()?, &folded(&maps, x * y))?;
    }
    Ok(output)
}

/// The loop makes each operation reuse its shared memory.
#[kernel(block = 192)]
fn extremes(values: &[i64], rounds: usize, out: &mut [[f64; 3]]) {
    for round in 0..rounds {
        let i = round * 192 + thread_idx().x;
        let value = values[i];
        let total = block::sum((value % 1000) as f32);
        out[i] = [
            total as f64,
            block::min(value) as f64,
            block::max(value as u8 / 3) as f64,
        ];
    }
}

fn blocks_reduce_numbers_repeatedly(device: &Device) -> Outcome {
    let values = samples::<i64>(3, 4 * 192);
    let mut out = device.zeros(values.len())?;
    extremes::launch(
        device,
        Grid::new(1, 192),
        &device.upload(&values)?,
        4,
        &mut out,
    )?;
    let expected = values.chunks(192).flat_map(|values| {
        let total: i64 = values.iter().map(|value| value % 1000).sum();
        let least = values
            .iter()
            .fold(i64::MAX, |least, &value| least.min(value));
        let most = values
            .iter()
            .fold(0, |most, &value| most.max(value as u8 / 3));
        [[total as f64, least as f64, most as f64]; 192]
    });
    same(&out.to_vec()?, &expected.collect::<Vec<_>>())
}

/// A barrier in a loop that ends on a block's vote, which must therefore count as uniform.
#[kernel]
fn voting(values: &[u32], out: &mut [[u32; 3]]) {
    let i = global_idx().x;
    let (mut value, mut rounds) = (values[i], 0);
    while block::any(value > 9) && block::max(value) != 77 {
        value /= 2;
        rounds += 1;
    }
    let [low, high] = block::broadcast([value, values[i]], block_idx().x + 40);
    out[i] = [rounds, block::all(value < 8) as u32, low ^ high];
}

fn blocks_vote_and_broadcast(device: &Device) -> Outcome {
    let values: Vec<_> = samples::<u32>(4, 3 * 128)
        .iter()
        .zip(0..)
        .map(|(value, i)| value >> (i / 128 * 9))
        .collect();
    let mut out = device.zeros(values.len())?;
    voting::launch(
        device,
        Grid::new(3, 128),
        &device.upload(&values)?,
        &mut out,
    )?;
    let expected = values.chunks(128).zip(40..).flat_map(|(values, source)| {
        let most = values.iter().fold(0, |most, &value| most.max(value));
        let rounds = (0..32)
            .take_while(|n| most >> n > 9 && most >> n != 77)
            .count() as u32;
        [[
            rounds,
            (most >> rounds < 8) as u32,
            values[source] >> rounds ^ values[source],
        ]; 128]
    });
    same(&out.to_vec()?, &expected.collect::<Vec<_>>())
}

#[kernel]
fn among_some(values: &[u64], out: &mut [[u64; 6]]) {
    let i = global_idx().x;
    let value = values[i];
    if value % 8 <= block_idx().x as u64 {
        let votes = [
            wave::active::any(value % 5 == 0),
            wave::active::all(value % 5 != 1),
        ];
        out[i] = [
            wave::active::ballot(true),
            wave::active::first(value),
            wave::active::sum(value),
            wave::active::min(value as i32) as u64,
            wave::active::max(value as f32) as u64,
            votes[0] as u64 + 2 * votes[1] as u64,
        ];
    }
}

/// No target promises that the lanes of so simple a branch stay together, but all keep them so.
fn active_lanes_leave_out_the_others(device: &Device) -> Outcome {
    let (values, size) = (samples::<u64>(5, 8 * 128), device.target().wave_size());
    let mut out = device.zeros(values.len())?;
    among_some::launch(
        device,
        Grid::new(8, 128),
        &device.upload(&values)?,
        &mut out,
    )?;
    let expected = (0..values.len()).map(|i| {
        let is_active = |value: u64| value % 8 <= i as u64 / 128;
        let wave = &values[i / size * size..][..size];
        let group = || wave.iter().copied().filter(|&value| is_active(value));
        let votes = [
            group().any(|value| value % 5 == 0),
            group().all(|value| value % 5 != 1),
        ];
        let results = [
            wave.iter()
                .rfold(0, |mask, &value| mask << 1 | is_active(value) as u64),
            group().next().unwrap_or(0),
            group().fold(0, u64::wrapping_add),
            group().map(|value| value as i32).min().unwrap_or(0) as u64,
            group().max().unwrap_or(0) as f32 as u64,
            votes[0] as u64 + 2 * votes[1] as u64,
        ];
        if is_active(values[i]) {
            results
        } else {
            [0; 6]
        }
    });
    same(&out.to_vec()?, &expected.collect::<Vec<_>>())
}

/// The values must have the same sum in any order.
macro_rules! of_each_type {
    ($($name:ident $t:ident $values:expr;)*) => {$(
        mod $name {
            use crate::prelude::*;

            #[kernel(block = 128)]
            pub fn evaluate(values: &[$t], out: &mut [[$t; 8]]) {
                let value = values[global_idx().x];
                let mut among = [value; 3];
                if thread_idx().x % 3 == 1 {
                    among = [wave::active::sum(value), wave::active::min(value), wave::active::max(value)];
                }
                out[global_idx().x] = [
                    wave::sum(value),
                    wave::min(value),
                    wave::max(value),
                    wave::exclusive_sum(value),
                    block::exclusive_sum(value),
                    among[0],
                    among[1],
                    among[2],
                ];
            }
        }

        fn $name(device: &Device) -> Outcome {
            let (values, size): (Vec<$t>, _) = ($values, device.target().wave_size());
            let mut out = device.zeros(values.len())?;
            let grid = Grid::cover(values.len());
            $name::evaluate::launch(device, grid, &device.upload(&values)?, &mut out)?;
            let sum = |part: &[$t]| part.iter().fold(0 as $t, |sum, value| sum + value);
            let three = |part: &[$t]| {
                let [least, most] = [$t::min, $t::max].map(|pick| part.iter().copied().fold(part[0], pick));
                [sum(part), least, most]
            };
            let expected = (0..values.len()).map(|i| {
                let (start, is_active) = (i / size * size, |i: &usize| i % 128 % 3 == 1);
                let active = Vec::from_iter((start..start + size).filter(is_active).map(|i| values[i]));
                let [a, b, c] = three(&values[start..start + size]);
                let [d, e, f] = if is_active(&i) { three(&active) } else { [values[i]; 3] };
                [a, b, c, sum(&values[start..i]), sum(&values[i / 128 * 128..i]), d, e, f]
            });
            same(&out.to_vec()?, &expected.collect::<Vec<_>>())
        }
        cases!(by_wave_size: $name);
    )*};
}

of_each_type! {
    of_u8 u8 samples(6, 256);
    of_i8 i8 samples(7, 256);
    of_i16 i16 samples(8, 256);
    of_u32 u32 samples(9, 256);
    of_i32 i32 samples(10, 256);
    of_u64 u64 samples(11, 256);
    of_f32 f32 whole_numbers_and_nans();
}

/// Blocks of both signs, of one, with some NaNs or infinities, and with only NaNs.
fn whole_numbers_and_nans() -> Vec<f32> {
    let value = |(i, n): (usize, i16)| match (i / 128, f32::from(n | 1)) {
        (1, x) => -x.abs(),
        (2, x) => x.abs(),
        (3, x) if i % 5 == 0 => f32::NAN.copysign(x),
        (4, x) if i % 50 == 0 => f32::INFINITY.copysign(x),
        (5, x) => f32::NAN.copysign(x),
        (_, x) => x,
    };
    samples(12, 6 * 128)
        .into_iter()
        .enumerate()
        .map(value)
        .collect()
}

/// The example in docs/library.md.
#[kernel(block = 256)]
fn normalise_rows(rows: &mut [[f32; 256]]) {
    let cell = &mut rows[block_idx().x][thread_idx().x];
    *cell /= block::sum(*cell * *cell).sqrt();
}

fn rows_get_unit_length(device: &Device) -> Outcome {
    let mut rows = device.upload(&[[3.0; 256], [-0.5; 256]])?;
    normalise_rows::launch(device, Grid::new(2, 256), &mut rows)?;
    same(&rows.to_vec()?, &[[0.0625; 256], [-0.0625; 256]])
}

#[kernel]
fn announce(source: usize, out: &mut [usize]) {
    out[thread_idx().x] = block::broadcast(thread_idx().x * 3, source);
}

fn a_broadcast_takes_any_block_but_only_its_threads(device: &Device) -> Outcome {
    let mut out = device.zeros(70)?;
    let mut from = |source| {
        announce::launch(device, Grid::new(1, 70), source, &mut out).and_then(|()| out.to_vec())
    };
    ensure!(from(70).is_err_and(|error| error.to_string().contains("has no thread 70")));
    same(&from(69)?, &[207; 70])
}

cases!(
    rows_get_unit_length,
    a_broadcast_takes_any_block_but_only_its_threads,
    blocks_vote_and_broadcast,
    blocks_keep_the_order_of_threads,
    blocks_reduce_numbers_repeatedly
);
cases!(by_wave_size: active_lanes_leave_out_the_others, waves_keep_the_order_of_lanes);
