//! Parts of buffers, which start anywhere. The wide accesses that suit a whole buffer must not run on those.

use crate::prelude::*;

/// Each thread has a row of so many elements, of which it uses up to `n`.
const ROW: usize = 48;
const THREADS: usize = 40;

macro_rules! on_parts {
    ($($name:ident($from:ident, $to:ident, $at:ident, $n:ident: $t:ty) $body:block)*) => {$(
        mod $name {
            use super::*;

            #[device]
            fn row($from: &[$t], $to: &mut [$t], $at: usize, $n: usize) $body

            #[kernel]
            fn rows(from: &[$t], to: &mut [$t], n: usize) {
                row(from, to, global_idx().x * 48, n);
            }

            fn from_each_start(device: &Device) -> Outcome {
                let (len, mut output) = (ROW * THREADS, Output::default());
                let numbers = Vec::from_iter((0..len + 16).map(|at| (at * at / 7 + at) as $t));
                let from = device.upload(&numbers)?;
                for (a, b) in [(0, 0), (1, 0), (0, 1), (2, 0), (0, 2), (3, 3), (4, 8), (16, 4)] {
                    let (mut to, mut expected) = (device.upload(&numbers)?, numbers.clone());
                    for thread in 0..THREADS {
                        row(&numbers[a..], &mut expected[b..], thread * ROW, 23);
                    }
                    let (grid, source) = (Grid::new(1, THREADS), from.slice(a..a + len)?);
                    rows::launch(device, grid, &source, &mut to.slice_mut(b..b + len)?, 23)?;
                    output += same(&to.to_vec()?, &expected)?;
                }
                Ok(output)
            }

            cases!(from_each_start);
        }
    )*};
}

/// Its first half has words of three types, and its second has smaller and larger numbers.
#[device]
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Record {
    time: f64,
    key: i32,
    weight: f32,
    bytes: [u8; 2],
    half: i16,
    count: u32,
    total: u64,
}

#[device]
fn record_of(n: u64) -> Record {
    Record {
        time: n as f64,
        key: (n >> 3) as i32,
        weight: (n >> 40) as f32,
        bytes: [n as u8, (n >> 9) as u8],
        half: (n >> 17) as i16,
        count: (n >> 21) as u32,
        total: !n,
    }
}

#[device]
fn digest(record: Record) -> u64 {
    let words = [
        record.key as u64,
        record.weight as u64,
        record.half as u64,
        record.count as u64,
    ];
    let parts = words.into_iter().chain(record.bytes.map(u64::from));
    parts.fold(record.time as u64 ^ record.total, |sum, part| {
        sum * 31 + part
    })
}

#[kernel]
fn records(from: &[Record], pixels: &[[u8; 4]], points: &[[u32; 4]], to: &mut [Record]) {
    let i = global_idx().x;
    to[i] = next_record(from[i], pixels[i], points[i]);
}

/// It leaves the last of each four unread.
#[device]
fn next_record(record: Record, [r, g, b, _]: [u8; 4], [x, y, z, _]: [u32; 4]) -> Record {
    let (colour, place) = (r as u64 * 77 + g as u64 * 150 + b as u64, x + y * 3 + z * 5);
    record_of(digest(record) + colour + place as u64)
}

fn fields_of_mixed_types(device: &Device) -> Outcome {
    let from = Vec::from_iter(samples(1, THREADS).into_iter().map(record_of));
    let pixels = Vec::from_iter(samples(2, THREADS).into_iter().map(u32::to_le_bytes));
    let points = Vec::from_iter(
        samples(3, THREADS)
            .into_iter()
            .map(|n: u32| [n, !n, n / 3, 7]),
    );
    let mut to = device.zeros(THREADS)?;
    let inputs = (
        device.upload(&from)?,
        device.upload(&pixels)?,
        device.upload(&points)?,
    );
    records::launch(
        device,
        Grid::new(1, THREADS),
        &inputs.0,
        &inputs.1,
        &inputs.2,
        &mut to,
    )?;
    let expected = (0..THREADS).map(|i| digest(next_record(from[i], pixels[i], points[i])));
    let found = Vec::from_iter(to.to_vec()?.into_iter().map(digest));
    same(&found, &Vec::from_iter(expected))
}

#[device]
fn from_tables(at: usize) -> u32 {
    const BYTES: [u8; 7] = [1, 2, 4, 8, 16, 32, 64];
    const WORDS: [u32; 7] = [3, 5, 7, 11, 13, 17, 19];
    let i = at % 2 * 4;
    (BYTES[i] ^ BYTES[i + 1] ^ BYTES[i + 2]) as u32 + WORDS[i] * WORDS[i + 1] * WORDS[i + 2]
}

#[kernel]
fn look_up(to: &mut [u32]) {
    to[global_idx().x] = from_tables(global_idx().x);
}

/// The last three elements of each table are read as four.
fn the_ends_of_tables(device: &Device) -> Outcome {
    let mut to = device.zeros(THREADS)?;
    look_up::launch(device, Grid::new(1, THREADS), &mut to)?;
    same(
        &to.to_vec()?,
        &Vec::from_iter((0..THREADS).map(from_tables)),
    )
}

#[device]
fn in_groups(words: &[u32], bytes: &mut [u8], [row, t]: [usize; 2], pitch: usize, wide: u32) {
    for k in 0..4 {
        let sum = words[row * pitch + 4 * t + k] + words[(row + 1) * pitch + 4 * t + k];
        bytes[row * wide as usize + 4 * t + k] ^= (sum + pitch as u32 + wide) as u8;
    }
}

#[kernel]
fn pitched(words: &[u32], bytes: &mut [u8], pitch: usize, wide: u32) {
    in_groups(words, bytes, [block_idx().x, thread_idx().x], pitch, wide);
}

/// Only if both are multiples of four does each group start where one access can take it.
fn rows_of_any_pitch(device: &Device) -> Outcome {
    let (words, mut output) = (samples(1, 5 * ROW), Output::default());
    let from = device.upload(&words)?;
    for (pitch, wide) in [(48, 44), (40, 40), (41, 48), (42, 48), (48, 45), (48, 46)] {
        let mut expected = samples(2, 4 * ROW);
        let mut to = device.upload(&expected)?;
        pitched::launch(device, Grid::new(4, 10), &from, &mut to, pitch, wide)?;
        (0..40).for_each(|i| in_groups(&words, &mut expected, [i / 10, i % 10], pitch, wide));
        output += same(&to.to_vec()?, &expected)?;
    }
    Ok(output)
}

cases!(fields_of_mixed_types, the_ends_of_tables, rows_of_any_pitch);

on_parts! {
    updates(from, to, at, n: u32) {
        for k in 0..8 {
            to[at + k] += from[at + k] * n as u32;
        }
    }
    // Each load needs the store before it.
    running_sums(from, to, at, n: u32) {
        for k in 1..n {
            to[at + k] += to[at + k - 1] ^ from[at + k];
        }
    }
    // A wide load needs both slices aligned.
    either_slice(from, to, at, n: u32) {
        let chosen = if from[at] % 3 == n as u32 % 3 { from } else { &*to };
        to[at + 4] = chosen[at] + chosen[at + 1] * chosen[at + 2] + (chosen[at + 3] >> 1);
    }
    slices_that_take_turns(from, to, at, n: u32) {
        let (mut now, mut next, mut sum) = (&from[at..], &to[at..], 0);
        for k in 0..n / 4 {
            sum = sum * 3 + now[4 * k] * now[4 * k + 1] + (now[4 * k + 2] ^ now[4 * k + 3]);
            (now, next) = (next, now);
        }
        to[at] = sum;
    }
    // The place in the other slice is odd.
    turns_out_of_step(from, to, at, n: u32) {
        let (mut now, mut sum) = (&from[at..], 0);
        for k in 0..n / 4 {
            sum = sum * 3 + now[4 * k] * now[4 * k + 1] + (now[4 * k + 2] ^ now[4 * k + 3]);
            if sum % 2 == 0 {
                now = &to[at + 1..];
            }
        }
        to[at] = sum;
    }
    pairs(from, to, at, n: u64) {
        (to[at], to[at + 1]) = (from[at + 1], from[at] + n as u64);
    }
    bytes(from, to, at, n: u8) {
        for k in 0..n {
            to[at + k] = from[at + k] ^ to[at + k + 1];
        }
    }
    halves(from, to, at, n: i16) {
        to[at + 2..][..10].copy_from_slice(&from[at + 4..][..10]);
        to[at] = from[at..][..n].iter().fold(0, |all, half| all ^ half);
    }
    // An odd place reaches the front of each queue only after some rounds.
    short_queue(from, to, at, n: u32) {
        let mut places = [0, 4, 8];
        for round in 0..n {
            to[at + round] = from[at + places[0]] ^ from[at + places[0] + 1];
            places = [places[1], places[2], round];
        }
    }
    long_queue(from, to, at, n: u32) {
        let mut places = [0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44];
        for round in 0..n {
            to[at + round] = from[at + places[0]] ^ from[at + places[0] + 1];
            places = core::array::from_fn(|k| if k < 11 { places[k + 1] } else { round });
        }
    }
    // The second loop goes on from wherever the first one stopped.
    uneven_steps(from, to, at, n: u32) {
        let mut k = 0;
        while k + 3 < n {
            to[at + k] = from[at + k] + from[at + k + 1];
            k += 3;
        }
        while k < n + 8 {
            (to[at + k], to[at + k + 1]) = (from[at + k + 1], from[at + k]);
            k += 4;
        }
    }
}
