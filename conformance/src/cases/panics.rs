//! A panic is an `Err` that says where and why; the launch ends, and the device goes on working.

use super::batches::TABLE;
use crate::prelude::*;
use anyhow::Context;
use isowave::Panic;
use std::sync::atomic::{AtomicU32, Ordering};

#[device]
fn indexing(a: u64, b: u64) -> u64 {
    let mut cells = [10, 11, 12, 13, 14, 15, 16, 17];
    cells[a as usize] = b;
    cells[b as usize]
}
panicking!(indexing, [(7, 7), (8, 0), (0, 1 << 32), (u64::MAX, 9)]);

/// The result of each is unused, but the check is not dead.
#[device]
fn unused_results(a: u64, b: u64) -> u64 {
    let cells = [0u8; 8];
    let _unused = cells[a as usize];
    let _ = 100 / b;
    0 * (a % (b - 1))
}
panicking!(unused_results, [(8, 3), (0, 0), (0, 1), (1, 3)]);

#[device]
fn division(a: u64, b: u64) -> u64 {
    let wide = a as i64 / b as i64;
    let word = a as i32 % b as i32;
    let byte = a as i8 / b as i8;
    (wide + word as i64 + byte as i64) as u64
}
panicking!(
    division,
    [
        (7, 0),
        (1 << 63, u64::MAX),
        (1 << 31, u64::MAX),
        (128, 255),
        (9, 1 << 32),
        (9, 3)
    ]
);

#[device]
fn views(a: u64, b: u64) -> u64 {
    let cells = [1u64; 16];
    let view = &cells[4..12];
    let first = view[a as usize];
    first + view[a as usize..b as usize].len() as u64
}
panicking!(views, [(8, 8), (7, 8), (3, 9), (3, 1)]);

#[device]
fn rows_and_columns(a: u64, b: u64) -> u64 {
    let grid = [
        [1, 2, 3, 4],
        [5, 6, 7, 8],
        [9, 10, 11, 12],
        [13, 14, 15, 16],
    ];
    grid[a as usize][b as usize]
}
panicking!(rows_and_columns, [(0, 4), (4, 0), (3, 3)]);

/// Each guard here falls just short of proving the index.
#[device]
fn nearly_proved(a: u64, b: u64) -> u64 {
    let (cells, i) = ([3u64; 8], a as usize);
    match b {
        0 if i <= 8 => cells[i],
        1 if i < 8 => cells[i - 1],
        3 if i + 1 < 8 => cells[i],
        7 if (i as u32) < 8 => cells[i],
        8 if (i as i64) < 8 => cells[i],
        9 => cells[i % 9],
        128 => cells[(i as i8 % 8) as usize],
        255 if i * 2 < 8 => cells[i],
        _ => cells[i & 7],
    }
}
panicking!(nearly_proved, [(8, 0), (0, 1), (u64::MAX, 3), (7, 9)]);

/// A check that is hoisted out of a loop must fail only if the loop gets that far, and in order.
#[device]
fn in_loops(a: u64, b: u64) -> u64 {
    let (cells, mut sum) = ([2u64; 8], 0);
    #[unroll(4)]
    for i in 0..a as usize {
        if i as u64 == b {
            break;
        }
        sum += cells[i];
        assert!(i != 5 || b != 128);
    }
    for i in 0..=b as usize % 10 {
        sum += cells[i];
    }
    sum
}
panicking!(in_loops, [(9, 7), (9, 255), (9, 128), (0, 8), (8, 1)]);

/// Neighbouring checks share a test, and the first that fails is still the one that panics.
#[device]
fn neighbours(a: u64, b: u64) -> u64 {
    const CELLS: [u64; 10] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29];
    let (i, j) = (a as usize, b as u32 as usize);
    let middle = CELLS[i];
    let sides = CELLS[i + 1] - CELLS[i - 1];
    let first = CELLS[3 * j];
    middle + sides + first * CELLS[3 * j + 2]
}
panicking!(neighbours, [(0, 0), (9, 0), (8, 3), (1, 7), (8, 1)]);

/// So many checks that in PTX their stubs share a tail.
#[device]
fn many_checks(a: u64, b: u64) -> u64 {
    const STEPS: [u8; 9] = [1, 2, 3, 4, 5, 6, 7, 0, 9];
    let mut at = a as usize;
    #[unroll]
    for round in 0..36 {
        at = usize::from(STEPS[at]) + usize::from(round == 34 && b == 7) * 8;
    }
    assert!(b != 8);
    at as u64
}
panicking!(many_checks, [(0, 0), (8, 0), (0, 7), (0, 8), (1 << 32, 0)]);

/// A batch of rounds stops short of the check that fails, whichever that is.
#[device]
fn in_batches(a: u64, b: u64) -> u64 {
    const PLACES: [u8; 11] = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 10];
    const CELLS: [u64; 10] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29];
    let mut sum = 0;
    for i in b as u32 % 4..a as u32 {
        sum = sum * 3 + CELLS[i as usize];
    }
    for i in a as usize % 3..b as usize % 117 {
        sum = sum * 5 + CELLS[PLACES[i] as usize];
    }
    for i in (b as usize % 2..(a >> 28) as usize).step_by(2) {
        sum = sum * 7 + u64::from(PLACES[i]) + CELLS[b as usize % 11];
    }
    sum
}
panicking!(
    in_batches,
    [(10, 0), (11, 0), (0, 11), (1 << 32, 0), (9, 10)]
);

/// The same, where the index is a sum or a multiple of the counter.
#[device]
fn in_batches_of_records(a: u64, b: u64) -> u64 {
    const STARTS: [u32; 4] = [0, 13, 57, u32::MAX - 5];
    let (start, mut sum) = (STARTS[b as usize % 4], 0);
    for i in 0..a as u8 as usize {
        sum = sum * 3 + TABLE[start as usize + i];
    }
    for i in 0..(a >> 8) as u8 as usize {
        sum = sum * 5 + TABLE[3 * i] + TABLE[3 * i + 2];
    }
    for i in b as u32 % 3..(a >> 16) as u8 as u32 {
        sum = sum * 7 + TABLE[((start + i) * 2 + 1) as usize];
    }
    sum.into()
}
panicking!(
    in_batches_of_records,
    [
        (64, 0),
        (51, 1),
        (52, 1),
        (8, 2),
        (9, 3),
        (21 << 8, 0),
        (24 << 8, 0),
        (19 << 16, 1),
        (21 << 16, 1),
        (9 << 16, 2),
        (40 << 16, 3)
    ]
);

/// The same, where the counter is signed, and may start below zero.
#[device]
fn in_signed_batches(a: u64, b: u64) -> u64 {
    const STARTS: [i32; 4] = [0, -2, 57, i32::MAX - 5];
    let (start, mut sum) = (STARTS[b as usize % 4], 0);
    for i in (b >> 2) as i8 as i32..a as i8 as i32 {
        sum = sum * 3 + TABLE[i as usize];
    }
    for i in (start..(a >> 8) as u8 as i32).step_by(b as usize % 3 + 1) {
        sum = sum * 5 + TABLE[(2 * i + 1) as usize];
    }
    for i in -3..(a >> 16) as i8 as i32 - 3 {
        sum = sum * 7 + TABLE[(start + i) as usize];
    }
    sum.into()
}
panicking!(
    in_signed_batches,
    [
        (64, 0),
        (65, 0),
        (9, 1020),
        (32 << 8, 0),
        (33 << 8, 0),
        (9 << 8, 1),
        (10 << 16, 2),
        (11 << 16, 2),
        (20 << 16, 3)
    ]
);

/// Several checks of one batch fail, and the first is reported.
#[device]
fn in_gathers(a: u64, b: u64) -> u64 {
    const ROWS: [u8; 16] = [3, 1, 4, 1, 5, 9, 70, 80, 5, 3, 5, 8, 9, 90, 9, 3];
    const COLUMNS: [u8; 16] = [2, 7, 1, 8, 2, 65, 1, 66, 2, 8, 4, 5, 9, 67, 68, 69];
    let mut sum = 0;
    for i in a as usize % 16..(a as usize % 4096) >> 4 {
        let (row, column) = (ROWS[i] as usize, COLUMNS[i] as usize);
        sum = sum * 3 + (TABLE[row] ^ TABLE[column]);
    }
    for i in b as usize % 16..(b as usize % 4096) >> 4 {
        sum = sum * 5 + TABLE[2 * ROWS[i] as usize + 1];
    }
    for i in (a >> 12) as usize % 16..(b >> 12) as usize {
        let (row, column) = (ROWS[i] as usize, COLUMNS[i] as usize);
        sum = sum * 7 + TABLE[row];
        if sum % 4 < 3 {
            sum += TABLE[column];
        }
    }
    sum.into()
}
panicking!(
    in_gathers,
    [
        (0x50, 0x60),
        (0x100, 0),
        (0x103, 0),
        (0x106, 0),
        (0xd8, 0xd8),
        (0x10b, 0),
        (0, 0x104),
        (0, 0x10a),
        (0, 0x5000),
        (0x3000, 0xc000),
        (0x4000, 0xc000)
    ]
);

#[device]
fn checked_helper(x: u64) -> u64 {
    assert!(x != 3, "three is not allowed");
    x
}

#[device]
fn assertions(a: u64, b: u64) -> u64 {
    assert!(a < 255 || b == 1);
    debug_assert!(a == 12345);
    if b == 7 {
        panic!("seven");
    }
    match b {
        8 => unreachable!(),
        _ => checked_helper(a) + checked_helper(b),
    }
}
panicking!(assertions, [(255, 0), (0, 7), (0, 8), (3, 0), (1, 1)]);

fn panic_of(result: isowave::Result<()>, device: &Device) -> anyhow::Result<Panic> {
    let error = result.and_then(|()| device.sync()).err();
    let error = error.context("the launch succeeded")?;
    error.panic().cloned().ok_or(error.into())
}

#[kernel]
fn one_bad_thread(out: &mut [u32]) {
    let (block, thread) = (block_idx(), thread_idx());
    if (block.x, block.y, block.z) == (2, 1, 3) && (thread.x, thread.y, thread.z) == (4, 5, 1) {
        out[1000] = 1;
    }
}

fn names_the_block_and_the_thread(device: &Device) -> Outcome {
    let grid = Grid::new((3, 2, 4), (5, 7, 2));
    let result = one_bad_thread::launch(device, grid, &mut device.zeros(3)?);
    let panic = panic_of(result, device)?;
    let message = "index out of bounds: the len is 3 but the index is 1000";
    ensure!(panic.message == message, "{panic:?}");
    ensure!(panic.kernel == "one_bad_thread", "{panic:?}");
    let places = [panic.block, panic.thread].map(|at| [at.x, at.y, at.z]);
    same(&places, &[[2, 1, 3], [4, 5, 1]])
}

#[kernel]
fn overrun(out: &mut [u32]) {
    out[global_idx().x] = 7;
}

/// Of the many threads that panic, the record must hold one, not a mixture.
fn an_overrun_harms_nothing(device: &Device) -> Outcome {
    let mut buffers = [device.zeros(64)?, device.zeros(64)?, device.zeros(64)?];
    let result = overrun::launch(device, Grid::new(40, 256), &mut buffers[1]);
    let panic = panic_of(result, device)?;
    let index = panic.block.x * 256 + panic.thread.x;
    let ending = format!("the len is 64 but the index is {index}");
    ensure!(index >= 64 && panic.message.ends_with(&ending), "{panic:?}");
    overrun::launch(device, Grid::new(1, 64), &mut buffers[1])?;
    let mut output = Output::default();
    for (buffer, value) in buffers.iter().zip([0, 7, 0]) {
        output += same(&buffer.to_vec()?, &[value; 64])?;
    }
    Ok(output)
}

#[kernel(block = 128)]
fn waits_in_global(victim: usize, flag: &[AtomicU32]) {
    if global_idx().x == 0 {
        assert!(victim != 0, "no signal");
        flag[0].store(1, Ordering::Release);
    }
    while flag[0].load(Ordering::Acquire) == 0 {}
}

#[kernel(block = 128)]
fn waits_in_shared(victim: usize) {
    #[shared]
    let flag: [AtomicU32; 1];
    flag[0].store(0, Ordering::Relaxed);
    sync_shared();
    if thread_idx().x == 127 {
        assert!(victim != 0, "no signal");
        flag[0].store(1, Ordering::Relaxed);
    }
    while flag[0].fetch_or(0, Ordering::Relaxed) == 0 {}
}

fn spin_loops_see_the_panic(device: &Device) -> Outcome {
    let grid = Grid::new(3, 128);
    let launches: [&dyn Fn(usize) -> isowave::Result<()>; 2] = [
        &|victim| waits_in_global::launch(device, grid, victim, &mut device.zeros(1)?),
        &|victim| waits_in_shared::launch(device, grid, victim),
    ];
    for launch in launches {
        let panic = panic_of(launch(0), device)?;
        ensure!(panic.message == "no signal", "{panic:?}");
        launch(1)?;
        device.sync()?;
    }
    Ok(Output::default())
}

/// The loops end only because every thread counts down, which the victim no longer does.
#[kernel(block = 128)]
fn teamwork(victim: usize, out: &mut [u32]) {
    #[shared]
    let mut counts: [u32; 128];
    let t = thread_idx().x;
    counts[t] = 3;
    sync_shared();
    assert!(t != victim, "gone");
    let mut mine = 3;
    while wave::sum(mine) != 0 {
        mine -= 1;
    }
    for _ in 0..3 {
        counts[t] -= 1;
        sync_threads();
    }
    out[t] = counts[127 - t] + wave::shuffle_xor(t as u32, 1);
}

fn barriers_and_waves_survive_a_panic(device: &Device) -> Outcome {
    let mut out = device.zeros(128)?;
    for victim in [0, 37, 127] {
        let result = teamwork::launch(device, Grid::cover(128), victim, &mut out);
        let panic = panic_of(result, device)?;
        ensure!(panic.thread.x == victim, "{panic:?}");
    }
    teamwork::launch(device, Grid::cover(128), 128, &mut out)?;
    same(&out.to_vec()?, &(0..128).map(|t| t ^ 1).collect::<Vec<_>>())
}

#[kernel]
fn overruns_shared(#[shared] dynamic: &mut [u32], at: usize) {
    #[shared]
    let mut fixed: [u32; 8];
    dynamic[at] = 1;
    fixed[at] = 1;
    dynamic[0] = fixed[at];
}

fn shared_memory_is_checked(device: &Device) -> Outcome {
    for (len, failing) in [(4, 4), (0, 0), (16, 8)] {
        let result = overruns_shared::launch(device, Grid::new(1, 1), Shared::len(len), 8);
        let panic = panic_of(result, device)?;
        let ending = format!("the len is {failing} but the index is 8");
        ensure!(panic.message.ends_with(&ending), "{panic:?}");
    }
    Ok(Output::default())
}

#[allow(unsafe_code)]
#[kernel(unchecked)]
unsafe fn unchecked_but_careful(which: u32, zero: u32, out: &mut [u32]) {
    assert!(which != 0, "still asserted");
    out[0] = if which == 1 { 1 / zero } else { lookup(which) };
}

#[device]
fn lookup(index: u32) -> u32 {
    [1, 2][index as usize]
}

#[allow(unsafe_code)]
fn unchecked_removes_only_its_own_index_checks(device: &Device) -> Outcome {
    let (grid, mut out) = (Grid::new(1, 1), device.zeros(1)?);
    for (which, start) in (0..).zip(["still asserted", "attempt to divide", "index out of"]) {
        // SAFETY: the kernel's own index is 0, and `out` has an element.
        let result = unsafe { unchecked_but_careful::launch(device, grid, which, 0, &mut out) };
        let panic = panic_of(result, device)?;
        ensure!(panic.message.starts_with(start), "{panic:?}");
    }
    Ok(Output::default())
}

cases!(
    names_the_block_and_the_thread,
    an_overrun_harms_nothing,
    spin_loops_see_the_panic,
    barriers_and_waves_survive_a_panic,
    shared_memory_is_checked,
    unchecked_removes_only_its_own_index_checks,
);
