//! Grids, shared memory, and the launches that are refused.

use crate::{assert_fails, on_each_device};
use isowave::prelude::*;
use isowave::{ErrorKind, Result};
use std::sync::atomic::{AtomicU32, Ordering};

/// Records the block and grid sizes, and counts the threads.
#[kernel]
fn measure(shape: &mut [usize], threads: &[AtomicU32]) {
    let (block, grid) = (block_dim(), grid_dim());
    if threads[0].fetch_add(1, Ordering::Relaxed) == 0 {
        let sizes = [block.x, block.y, block.z, grid.x, grid.y, grid.z];
        shape.copy_from_slice(&sizes);
    }
}

fn measured(device: &Device, grid: Grid) -> Result<(Vec<usize>, u32)> {
    let (mut shape, mut threads) = (device.zeros(6)?, device.zeros(1)?);
    measure::launch(device, grid, &mut shape, &mut threads)?;
    Ok((shape.to_vec()?, threads.to_vec()?[0]))
}

#[kernel(block = 64)]
fn increment(y: &mut [u32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] += 1;
    }
}

#[test]
fn grids_have_the_shape_asked_for() {
    on_each_device(|device| {
        for (grid, shape) in [
            (Grid::cover(256), [256, 1, 1, 1, 1, 1]),
            (Grid::cover(257), [256, 1, 1, 2, 1, 1]),
            (Grid::cover((17, 33)), [16, 16, 1, 2, 3, 1]),
            (Grid::cover((8, 9, 9)), [8, 8, 4, 1, 2, 3]),
            (Grid::new((2, 3, 4), (5, 3, 2)), [5, 3, 2, 2, 3, 4]),
            (Grid::new(1, (16, 1, 64)), [16, 1, 64, 1, 1, 1]),
        ] {
            let threads = shape.iter().product::<usize>() as u32;
            assert_eq!(measured(device, grid)?, (shape.to_vec(), threads));
        }
        Ok(())
    });
}

#[test]
fn an_empty_grid_does_nothing() {
    on_each_device(|device| {
        let empty = [Grid::cover(0), Grid::cover((9, 0)), Grid::new((1, 1, 0), 8)];
        for grid in empty {
            assert_eq!(measured(device, grid)?, (vec![0; 6], 0));
        }
        increment::launch(device, Grid::cover(1), &mut device.zeros(0)?)
    });
}

#[test]
fn an_oversized_grid_is_refused() {
    on_each_device(|device| {
        for (grid, text) in [
            (Grid::new(1 << 31, 1), "2147483648 blocks along x"),
            (Grid::new((1 << 32) + 1, 1), "4294967297 blocks along x"),
            (Grid::new((1, 65_536), 1), "65536 blocks along y"),
            (Grid::new((1, 1, 65_536), 1), "65536 blocks along z"),
            (Grid::cover((1 << 32) - 255), "4294967296 threads along x"),
            (Grid::cover(usize::MAX), "blocks along x"),
        ] {
            assert_fails(measured(device, grid), ErrorKind::GridSize, text);
        }
        Ok(())
    });
}

#[kernel]
fn count_lanes(y: &mut [u32]) {
    y[thread_idx().x] = wave::sum(1u32);
}

#[test]
fn a_wrong_block_is_refused() {
    on_each_device(|device| {
        for (grid, text) in [
            (Grid::new(1, 0), "1 to 1024 threads"),
            (Grid::new(1, 1025), "have 1025"),
            (Grid::new(1, (32, 33)), "have 32x33"),
            (Grid::new(1, (1 << 32, 1 << 32)), "1 to 1024 threads"),
            (Grid::new(1, (1, 1, 65)), "64 threads along z"),
        ] {
            assert_fails(measured(device, grid), ErrorKind::BlockSize, text);
        }

        let mut y = device.zeros(100)?;
        let text = format!(
            "cannot launch `increment` on {device}: the kernel states a block of 64 threads, \
             but the grid's blocks have 32x2"
        );
        let refused = increment::launch(device, Grid::new(1, (32, 2)), &mut y);
        assert_fails(refused, ErrorKind::BlockSize, &text);
        let refused = count_lanes::launch(device, Grid::new(1, 48), &mut y);
        assert_fails(refused, ErrorKind::BlockSize, "whole waves of");

        count_lanes::launch(device, Grid::new(1, 64), &mut y)?;
        increment::launch(device, Grid::cover(100), &mut y)?;
        let lanes = device.target().wave_size() as u32;
        assert_eq!(y.to_vec()?, [&[lanes + 1; 64][..], &[1; 36]].concat());
        Ok(())
    });
}

#[test]
fn a_buffer_of_another_device_is_refused() {
    on_each_device(|device| {
        let mut y = Device::open(device.name())?.upload(&[5])?;
        let refused = increment::launch(device, Grid::cover(1), &mut y);
        let text = format!("`y` belongs to another device, {device} that was opened separately");
        assert_fails(refused, ErrorKind::WrongDevice, &text);
        increment::launch(&y.device().clone(), Grid::cover(1), &mut y)?;
        assert_eq!(y.to_vec()?, [6]);
        Ok(())
    });
}

#[kernel(targets(ptx))]
fn only_ptx(y: &mut [u32]) {
    y[0] = 9;
}

#[test]
fn a_missing_binary_is_refused() {
    on_each_device(|device| {
        let mut y = device.zeros(1)?;
        let launched = only_ptx::launch(device, Grid::new(1, 1), &mut y);
        match device.target() {
            Target::Ptx => assert_eq!(launched.and_then(|()| y.to_vec())?, [9]),
            other => assert_fails(launched, ErrorKind::NoBinary, &format!("no {other} binary")),
        }
        Ok(())
    });
}

/// Fills three kinds of shared memory, and then sums each, which shows any overlap.
#[kernel(block = 64)]
fn share(#[shared] bytes: &mut [u8], #[shared] words: &mut [u64], sums: &mut [u64]) {
    #[shared]
    let mut fixed: [u8; 5];
    let t = thread_idx().x;
    for i in (t..words.len()).step_by(64) {
        words[i] = 1000;
    }
    for i in (t..bytes.len()).step_by(64) {
        bytes[i] = 3;
    }
    if t < 5 {
        fixed[t] = 7;
    }
    sync_shared();
    if t == 0 {
        sums[0] = fixed.iter().map(|&n| n as u64).sum();
        sums[1] = bytes.iter().map(|&n| n as u64).sum();
        sums[2] = words.iter().sum();
    }
}

#[test]
fn shared_memory_is_usable_up_to_the_limit() {
    on_each_device(|device| {
        let run = |bytes, words| {
            let mut sums = device.zeros(3)?;
            let (bytes, words) = (Shared::len(bytes), Shared::len(words));
            share::launch(device, Grid::cover(1), bytes, words, &mut sums)?;
            sums.to_vec()
        };
        let most = (device.max_shared_bytes() - 32) / 8;
        for (bytes, words) in [(0, 0), (17, 2), (3, most)] {
            assert_eq!(
                run(bytes, words)?,
                [35, 3 * bytes as u64, 1000 * words as u64]
            );
        }
        let text = format!("the device's limit is {}", device.max_shared_bytes());
        for (bytes, words) in [(3, most + 1), (0, 1 << 61), (usize::MAX, 1), (1 << 32, 0)] {
            assert_fails(run(bytes, words), ErrorKind::SharedMemory, &text);
        }
        Ok(())
    });
}

#[test]
fn threads_share_a_device() {
    on_each_device(|device| {
        let work = |start: u32| -> Result<()> {
            let mut y = device.upload(&[start; 70])?;
            (0..10).try_for_each(|_| increment::launch(device, Grid::cover(70), &mut y))?;
            assert_eq!(y.to_vec()?, [start + 10; 70]);
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads = [0, 100, 200].map(|start| scope.spawn(move || work(start)));
            threads.into_iter().try_for_each(|t| t.join().unwrap())
        })
    });
}
