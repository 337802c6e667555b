//! Every atomic operation on every type, in global and shared memory.

use crate::prelude::*;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

/// Each thread has cells of its own, so the host can run `each` too.
macro_rules! uncontended {
    ($atomic:ident, $t:ident, $inputs:expr, $($method:ident),*) => {
        use crate::prelude::*;
        use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

        #[device]
        fn each(cell: &$atomic, a: $t, b: $t) -> [$t; 24] {
            let (mut seen, mut n) = ([0 as $t; 24], 0);
            $(
                cell.store(a, Relaxed);
                seen[n] = cell.$method(b, Relaxed);
                seen[n + 1] = cell.load(Relaxed);
                n += 2;
            )*
            cell.store(b, Release);
            seen[n] = cell.swap(a, AcqRel);
            cell.fetch_add(b, SeqCst);
            seen[n + 1] = cell.load(Acquire);
            cell.store(a, SeqCst);
            match cell.compare_exchange(b, 9 as $t, AcqRel, Acquire) {
                Ok(old) => seen[n + 2] = old,
                Err(old) => seen[n + 3] = old,
            }
            seen[n + 4] = cell.load(SeqCst);
            seen
        }

        #[kernel(block = 64)]
        fn own_cells(global: &[$atomic], a: &[$t], b: &[$t], out: &mut [[[$t; 24]; 2]]) {
            #[shared]
            let shared: [$atomic; 64];
            let (t, i) = (thread_idx().x, global_idx().x);
            out[i] = [each(&global[i], a[i], b[i]), each(&shared[t], a[i], b[i])];
        }

        fn each_operation(device: &Device) -> Outcome {
            let [a, mut b]: [Vec<$t>; 2] = [1, 2].map($inputs);
            b[..9].copy_from_slice(&a[..9]);
            let (mut cells, mut out) = (device.zeros::<$t>(128)?, device.zeros(128)?);
            let inputs = (device.upload(&a)?, device.upload(&b)?);
            let grid = Grid::cover(128);
            own_cells::launch(device, grid, &mut cells, &inputs.0, &inputs.1, &mut out)?;
            let host = |(&a, &b)| [each(&$atomic::default(), a, b); 2];
            same(&out.to_vec()?, &a.iter().zip(&b).map(host).collect::<Vec<_>>())
        }

        cases!(each_operation);
    };
}

macro_rules! integer {
    ($($module:ident $atomic:ident $t:ident),*) => {$(
        mod $module {
            use std::sync::atomic::$atomic;

            uncontended!($atomic, $t, |seed| samples(seed, 128),
                fetch_add, fetch_sub, fetch_and, fetch_or, fetch_xor, fetch_min, fetch_max, swap);
        }
    )*};
}
integer!(on_u32 AtomicU32 u32, on_i32 AtomicI32 i32, on_u64 AtomicU64 u64, on_i64 AtomicI64 i64,
    on_usize AtomicUsize usize);

mod on_f32 {
    // A GPU may flush subnormals here, so there are none.
    uncontended!(
        AtomicF32,
        f32,
        |seed| {
            let tenths = samples::<i16>(seed, 128).into_iter();
            tenths.map(|x| f32::from(x) * 0.1 + 0.05).collect()
        },
        fetch_add,
        fetch_sub,
        fetch_min,
        fetch_max,
        swap
    );
}

#[kernel(block = 128)]
fn counting(keys: &[u8], bins: &[AtomicU32], total: &[AtomicF32], wide: &[AtomicU64]) {
    #[shared]
    let counts: [AtomicU32; 16];
    #[shared]
    let halves: [AtomicF32; 1];
    let (t, i) = (thread_idx().x, global_idx().x);
    if t < 16 {
        counts[t].store(0, Ordering::Relaxed);
    } else if t == 100 {
        halves[0].store(0.0, Ordering::Relaxed);
    }
    sync_shared();
    if i < keys.len() {
        counts[keys[i] as usize % 16].fetch_add(1, Ordering::Relaxed);
        halves[0].fetch_add(keys[i] as f32 * 0.5, Ordering::Relaxed);
        // The address and the value are uniform, but each thread still has to add.
        wide[0].fetch_add(0xffff_ffff, Ordering::Relaxed);
    }
    sync_shared();
    if t < 16 {
        bins[t].fetch_add(counts[t].load(Ordering::Relaxed), Ordering::Relaxed);
    } else if t == 40 {
        total[0].fetch_add(halves[0].load(Ordering::Relaxed), Ordering::Relaxed);
    }
}

fn contended_sums(device: &Device) -> Outcome {
    let keys = samples::<u8>(3, 3001);
    let (mut bins, mut total, mut wide) = (device.zeros(16)?, device.zeros(1)?, device.zeros(1)?);
    let (grid, input) = (Grid::cover(3001), device.upload(&keys)?);
    counting::launch(device, grid, &input, &mut bins, &mut total, &mut wide)?;
    let mut counts = [0u32; 16];
    keys.iter().for_each(|&key| counts[key as usize % 16] += 1);
    let halves = keys.iter().map(|&key| f32::from(key) * 0.5).sum::<f32>();
    Ok(same(&bins.to_vec()?, &counts)?
        + same(&total.to_vec()?, &[halves])?
        + same(&wide.to_vec()?, &[3001 * 0xffff_ffffu64])?)
}

#[kernel]
fn queueing(cells: &[AtomicU32], tickets: &mut [u32]) {
    let i = global_idx().x;
    if i % 3 != 0 {
        tickets[i] = cells[0].fetch_add(1, Ordering::Relaxed) + 1;
    }
    let mut old = cells[1].load(Ordering::Relaxed);
    loop {
        let new = old * (2 * i as u32 + 3);
        match cells[1].compare_exchange(old, new, Ordering::Relaxed, Ordering::Relaxed) {
            Ok(_) => break,
            Err(current) => old = current,
        }
    }
}

/// The result of an atomic differs between threads even where its operands do not.
fn tickets_and_retry_loops(device: &Device) -> Outcome {
    let (mut cells, mut tickets) = (device.upload(&[0u32, 1])?, device.zeros(300)?);
    queueing::launch(device, Grid::new(3, 100), &mut cells, &mut tickets)?;
    let mut tickets = tickets.to_vec()?;
    tickets.sort_unstable();
    let expected: Vec<u32> = [0; 100].into_iter().chain(1..=200).collect();
    let product = (0..300u32).fold(1, |product, i| product * (2 * i + 3));
    Ok(same(&tickets, &expected)? + same(&cells.to_vec()?, &[200, product])?)
}

#[kernel(block = 64)]
fn either_space(global: &[AtomicU32], out: &mut [u32]) {
    #[shared]
    let shared: [AtomicU32; 1];
    let t = thread_idx().x;
    shared[0].store(0, Ordering::Relaxed);
    sync_threads();
    let cell = if t % 3 == 0 { &shared[0] } else { &global[0] };
    cell.fetch_add(t as u32, Ordering::Relaxed);
    sync_threads();
    out[t] = cell.load(Ordering::Relaxed);
}

fn references_to_either_space(device: &Device) -> Outcome {
    let (mut global, mut out) = (device.zeros(1)?, device.zeros(64)?);
    either_space::launch(device, Grid::cover(64), &mut global, &mut out)?;
    let sum = |t: u32| (0..64).filter(|u| (u % 3 == 0) == (t % 3 == 0)).sum();
    same(&out.to_vec()?, &(0..64).map(sum).collect::<Vec<u32>>())
}

/// Each block waits for the one before, which a GPU always starts first.
#[kernel(block = 32)]
fn relay(turn: &[AtomicU32], baton: &mut [u32]) {
    let block = block_idx().x as u32;
    if thread_idx().x == 0 {
        while turn[0].load(Ordering::Acquire) != block {}
        baton[0] = baton[0] * 3 + block;
        turn[0].store(block + 1, Ordering::Release);
    }
}

fn release_and_acquire_between_blocks(device: &Device) -> Outcome {
    let (mut turn, mut baton) = (device.zeros(1)?, device.zeros(1)?);
    relay::launch(device, Grid::new(12, 32), &mut turn, &mut baton)?;
    let expected = (0..12u32).fold(0, |baton, block| baton * 3 + block);
    same(&baton.to_vec()?, &[expected])
}

/// One lane may count for all of its wave that get there.
#[kernel(block = 96)]
fn draws(narrow: &[AtomicU32], wide: &AtomicU64, tickets: &mut [[u64; 3]]) {
    #[shared]
    let local: AtomicU32;
    local.store(0, Ordering::Relaxed);
    sync_shared();
    let t = thread_idx().x;
    for round in 0..t % 3 {
        narrow[1 + round].fetch_add(5, Ordering::Relaxed);
    }
    if t % 5 > 1 {
        tickets[t] = [
            narrow[0].fetch_sub(3, Ordering::Relaxed).into(),
            wide.fetch_add(0x6000_0001, Ordering::Relaxed),
            local.fetch_add(1, Ordering::Relaxed).into(),
        ];
    }
}

fn each_lane_draws_its_own_ticket(device: &Device) -> Outcome {
    let (mut narrow, mut wide) = (device.upload(&[1000, 0, 0])?, device.zeros(1)?);
    let mut tickets = device.zeros(96)?;
    draws::launch(
        device,
        Grid::cover(96),
        &mut narrow,
        &mut wide,
        &mut tickets,
    )?;
    let (tickets, drawers) = (
        tickets.to_vec()?,
        Vec::from_iter((0..96).filter(|t| t % 5 > 1)),
    );
    let count = drawers.len() as u64;
    let mut output = same(
        &narrow.to_vec()?,
        &[1000 - 3 * count as u32, 5 * 64, 5 * 32],
    )?;
    for (at, (least, step)) in [(1003 - 3 * count, 3), (0, 0x6000_0001), (0, 1)]
        .into_iter()
        .enumerate()
    {
        let mut drawn = Vec::from_iter(drawers.iter().map(|&t| tickets[t][at]));
        drawn.sort();
        output += same(
            &drawn,
            &Vec::from_iter((0..count).map(|n| least + n * step)),
        )?;
    }
    Ok(output)
}

cases!(
    each_lane_draws_its_own_ticket,
    contended_sums,
    tickets_and_retry_loops,
    references_to_either_space,
    release_and_acquire_between_blocks,
);
