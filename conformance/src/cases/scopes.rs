//! Atomics and fences at each scope and ordering, and on `#[buffer]` parameters.

use crate::prelude::*;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

/// Each thread runs every operation through a handle of each kind. The last threads' elements of
/// the buffer are out of range.
macro_rules! handles {
    ($($module:ident $atomic:path, $name:ident $t:ident, $inputs:expr, [$($method:ident)*];)*) => {$(
        mod $module {
            use crate::prelude::*;
            use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
            #[allow(unused_imports)]
            use $atomic;

            const COUNT: usize = [$(stringify!($method)),*].len();

            handles!(@each scoped, isowave::Scoped<$name>, $t, $($method)*);
            handles!(@each buffered, buffer::Atomic<$name>, $t, $($method)*);

            #[kernel(block = 64)]
            fn own_cells(
                global: &[$name],
                #[buffer] described: &[$name],
                inputs: &[[$t; 2]],
                out: &mut [[[[$t; 2]; 12]; 4]],
            ) {
                #[shared]
                let shared: [$name; 64];
                let (t, i) = (thread_idx().x, global_idx().x);
                let [a, b] = inputs[i];
                out[i][0] = scoped(Scope::Block.atomic(&global[i]), a, b);
                out[i][1] = scoped(Scope::System.atomic(&global[i]), a, b);
                out[i][2] = scoped(Scope::System.atomic(&shared[t]), a, b);
                out[i][3] = buffered(buffer::atomic(described, i + (i / 125 << 32)), a, b);
            }

            fn each_operation(device: &Device) -> Outcome {
                let inputs: Vec<[$t; 2]> = $inputs;
                let count = inputs.len();
                let mut cells = (device.zeros::<$t>(count)?, device.zeros::<$t>(120)?);
                let (input, mut out) = (device.upload(&inputs)?, device.zeros(count)?);
                let grid = Grid::cover(count);
                own_cells::launch(device, grid, &mut cells.0, &mut cells.1, &input, &mut out)?;
                let described: Vec<_> = (0..120).map(|_| $name::default()).collect();
                let host = |(i, &[a, b]): (usize, &[$t; 2])| {
                    let seen = scoped(Scope::Device.atomic(&$name::default()), a, b);
                    [seen, seen, seen, buffered(buffer::atomic(&described, i), a, b)]
                };
                const { assert!(COUNT + 2 <= 12) };
                let expected: Vec<_> = inputs.iter().enumerate().map(host).collect();
                same(&out.to_vec()?, &expected)
            }

            cases!(each_operation);
        }
    )*};
    (@each $function:ident, $handle:ty, $t:ident, $($method:ident)*) => {
        #[device]
        fn $function(cell: $handle, a: $t, b: $t) -> [[$t; 2]; 12] {
            let (mut seen, mut n) = ([[0 as $t; 2]; 12], 0);
            $(
                cell.store(a, Relaxed);
                seen[n] = [cell.$method(b, Relaxed), cell.load(Relaxed)];
                n += 1;
            )*
            cell.store(a, Release);
            match cell.compare_exchange(b, 9 as $t, AcqRel, Acquire) {
                Ok(old) => seen[n][0] = old,
                Err(old) => seen[n][1] = old,
            }
            seen[n + 1] = [cell.swap(b, SeqCst), cell.load(Acquire)];
            seen
        }
    };
}

fn integers<T: crate::sample::Sample>() -> Vec<[T; 2]> {
    let (a, b) = (samples::<T>(1, 128), crate::sample::edges::<T>());
    let pair = |i: usize| match i % 4 {
        0 => [a[i]; 2],
        1 => [b[i % 7], b[i % 5]],
        _ => [a[i], b[i % b.len()]],
    };
    (0..128).map(pair).collect()
}

/// No subnormals, which an addition may flush, and no two zeros, which `min` may not tell apart.
fn floats<T: From<f32>>() -> Vec<[T; 2]> {
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    let values = [
        nan, -nan, infinity, -infinity, 1.5, -1.5, 0.1, -7.0, 3e9, -1e-9, 2.0,
    ];
    let other = |i: usize| values.get(i / 11).copied().unwrap_or(-0.0);
    let pair = |i: usize| [values[i % 11], other(i)].map(T::from);
    (0..128).map(pair).collect()
}

handles! {
    on_u32 std::sync::atomic::AtomicU32, AtomicU32 u32, super::integers(),
        [fetch_add fetch_sub fetch_and fetch_or fetch_xor fetch_nand fetch_min fetch_max fetch_inc fetch_dec];
    on_i32 std::sync::atomic::AtomicI32, AtomicI32 i32, super::integers(), [fetch_min fetch_max];
    on_u64 std::sync::atomic::AtomicU64, AtomicU64 u64, super::integers(),
        [fetch_add fetch_sub fetch_and fetch_or fetch_xor fetch_min fetch_max];
    on_i64 std::sync::atomic::AtomicI64, AtomicI64 i64, super::integers(), [fetch_min fetch_max];
    on_f32 isowave::AtomicF32, AtomicF32 f32, super::floats(), [fetch_add fetch_min fetch_max];
    on_f64 isowave::AtomicF64, AtomicF64 f64, super::floats(), [fetch_add fetch_min fetch_max];
}

#[kernel(block = 128)]
fn contending(values: &[f32], #[buffer] rings: &[AtomicU32], ends: &[AtomicF32], sum: &AtomicF64) {
    let value = values[global_idx().x];
    buffer::atomic(rings, 0).fetch_inc(6, Relaxed);
    buffer::atomic(rings, 1).fetch_dec(9, Relaxed);
    buffer::atomic(rings, 2 + global_idx().x % 3).fetch_add(1, Relaxed);
    ends[0].fetch_min(value, Relaxed);
    ends[1].fetch_max(value, Relaxed);
    if thread_idx().x % 16 == 0 {
        sum.fetch_add(value as f64, Relaxed);
    }
}

fn contended_rings_and_extremes(device: &Device) -> Outcome {
    let values: Vec<f32> = samples::<i16>(2, 384).into_iter().map(f32::from).collect();
    let (mut rings, mut sum) = (device.zeros(4)?, device.zeros(1)?);
    let (input, mut ends) = (
        device.upload(&values)?,
        device.upload(&[-f32::NAN, f32::NAN])?,
    );
    contending::launch(
        device,
        Grid::cover(384),
        &input,
        &mut rings,
        &mut ends,
        &mut sum,
    )?;
    let extremes = [f32::min, f32::max].map(|keep| values.iter().copied().fold(f32::NAN, keep));
    let total = values
        .iter()
        .step_by(16)
        .map(|&value| f64::from(value))
        .sum();
    Ok(same(&rings.to_vec()?, &[384 % 7, 10 - 384 % 10, 128, 128])?
        + same(&ends.to_vec()?, &extremes)?
        + same(&sum.to_vec()?, &[total])?)
}

#[device]
fn chosen(cell: &AtomicU64, scope: u64, order: u64) -> u64 {
    let scope = [Scope::Block, Scope::Device, Scope::System][scope as usize % 3];
    let order: Ordering = [Relaxed, Acquire, Release, AcqRel, SeqCst][order as usize % 5];
    if !matches!(order, Relaxed) {
        scope.fence(order);
    }
    scope.atomic(cell).fetch_add(5, order) * 100 + cell.swap(7, order)
}

#[kernel]
fn choosing(cells: &[AtomicU64], out: &mut [u64]) {
    let i = thread_idx().x;
    out[i] = chosen(&cells[i], i as u64, i as u64);
}

fn orderings_and_scopes_chosen_at_run_time(device: &Device) -> Outcome {
    let (mut cells, mut out) = (device.upload(&[2u64; 40])?, device.zeros(40)?);
    choosing::launch(device, Grid::new(1, 40), &mut cells, &mut out)?;
    Ok(same(&out.to_vec()?, &[207; 40])? + same(&cells.to_vec()?, &[7; 40])?)
}

#[device]
fn peek(cell: &AtomicU32, scope: Scope, order: Ordering) -> u32 {
    scope.atomic(cell).load(order)
}

#[kernel(targets(ptx))]
fn through_a_helper(cell: &AtomicU32, out: &mut [u32; 2]) {
    *out = [
        peek(cell, Scope::Block, Relaxed),
        peek(cell, Scope::System, Acquire),
    ];
}

fn an_ordering_passed_to_a_helper_is_exact(_: &Device) -> Outcome {
    let ptx = String::from_utf8_lossy(through_a_helper::KERNEL.binary(Target::Ptx).unwrap_or(b""));
    let words = ptx.split_whitespace();
    let ordered = |word: &&str| {
        [".relaxed", ".acquire", "fence"]
            .iter()
            .any(|w| word.contains(w))
    };
    let found: Vec<_> = words.filter(ordered).collect();
    ensure!(
        matches!(found[..], [a, b] if a.contains("relaxed.cta") && b.contains("acquire.sys")),
        "{found:?}"
    );
    Ok(Output::default())
}

/// The block that takes the last ticket sees what all the others wrote before their fences.
#[kernel(block = 64)]
fn last_block_sums(parts: &mut [u32], ticket: &AtomicU32, total: &mut u32) {
    let (block, blocks) = (block_idx().x, grid_dim().x);
    let part = block::sum(global_idx().x as u32);
    if thread_idx().x == 0 {
        parts[block] = part;
        Scope::Device.fence(Release);
        let last = blocks as u32 - 1;
        if Scope::Device.atomic(ticket).fetch_inc(last, Relaxed) == last {
            std::sync::atomic::fence(Acquire);
            *total = parts.iter().sum();
        }
    }
}

fn fences_between_blocks(device: &Device) -> Outcome {
    let (mut parts, mut ticket, mut total) = (device.zeros(9)?, device.zeros(1)?, device.zeros(1)?);
    last_block_sums::launch(
        device,
        Grid::new(9, 64),
        &mut parts,
        &mut ticket,
        &mut total,
    )?;
    Ok(same(&total.to_vec()?, &[575 * 288])? + same(&ticket.to_vec()?, &[0])?)
}

/// The first threads of two waves pass messages at block scope, through both kinds of memory.
#[kernel(block = 128)]
#[allow(unused_assignments, reason = "another thread reads it")]
fn messages(flags: &[AtomicU32], letters: &mut [u32]) {
    #[shared]
    let answered: AtomicU32;
    #[shared]
    let mut answer: u32;
    let (t, block) = (thread_idx().x, block_idx().x);
    let sent = Scope::Block.atomic(&flags[block]);
    if t == 0 {
        answered.store(0, Relaxed);
    }
    sync_shared();
    if t == 64 {
        letters[block] += 5;
        sent.store(1, Release);
        while answered.load(Relaxed) == 0 {}
        Scope::Block.fence(Acquire);
        letters[block] += answer;
    } else if t == 0 {
        while sent.load(Acquire) == 0 {}
        answer = letters[block] * 10;
        Scope::Block.fence(Release);
        answered.store(1, Relaxed);
    }
}

fn messages_within_a_block(device: &Device) -> Outcome {
    let (mut flags, mut letters) = (device.zeros(3)?, device.upload(&[0u32, 1, 2])?);
    messages::launch(device, Grid::new(3, 128), &mut flags, &mut letters)?;
    same(&letters.to_vec()?, &[55, 66, 77])
}

cases!(
    contended_rings_and_extremes,
    orderings_and_scopes_chosen_at_run_time,
    an_ordering_passed_to_a_helper_is_exact,
    fences_between_blocks,
    messages_within_a_block,
);
