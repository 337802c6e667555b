//! Grids, parameters, buffers, and the launches that must be refused.

use crate::prelude::*;
use anyhow::Context;
use isowave::ErrorKind;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] += a * x[i];
    }
}

fn launches_run_in_order(device: &Device) -> Outcome {
    let (mut x, mut y) = (samples::<f32>(1, 1000), samples::<f32>(2, 1000));
    let (mut on_x, mut on_y) = (device.upload(&x)?, device.upload(&y)?);
    for round in 0..9 {
        let a = round as f32 * 0.1;
        saxpy::launch(device, Grid::cover(1000), a, &on_x, &mut on_y)?;
        y.iter_mut().zip(&x).for_each(|(y, x)| *y += a * x);
        (x, y, on_x, on_y) = (y, x, on_y, on_x);
    }
    Ok(same(&on_x.to_vec()?, &x)? + same(&on_y.to_vec()?, &y)?)
}

#[kernel]
fn locate(out: &mut [[[usize; 3]; 5]]) {
    let (t, b, size, grid, g) = (
        thread_idx(),
        block_idx(),
        block_dim(),
        grid_dim(),
        global_idx(),
    );
    out[(g.z * grid.y * size.y + g.y) * grid.x * size.x + g.x] = [
        [t.x, t.y, t.z],
        [b.x, b.y, b.z],
        [size.x, size.y, size.z],
        [grid.x, grid.y, grid.z],
        [g.x, g.y, g.z],
    ];
}

fn indices_on_every_axis(device: &Device) -> Outcome {
    let mut output = Output::default();
    for (grid, blocks, size) in [
        (Grid::new((2, 3, 4), (5, 7, 3)), [2, 3, 4], [5, 7, 3]),
        (Grid::new(1, 1), [1, 1, 1], [1, 1, 1]),
        (Grid::new(2, 1024), [2, 1, 1], [1024, 1, 1]),
        (Grid::new((1, 2), (1, 1024)), [1, 2, 1], [1, 1024, 1]),
        (Grid::new((1, 1, 3), (1, 1, 64)), [1, 1, 3], [1, 1, 64]),
        (Grid::cover(257), [2, 1, 1], [256, 1, 1]),
        (Grid::cover((17, 33)), [2, 3, 1], [16, 16, 1]),
        (Grid::cover((8, 9, 5)), [1, 2, 2], [8, 8, 4]),
    ] {
        let [x, y, z] = [0, 1, 2].map(|axis| blocks[axis] * size[axis]);
        let mut out = device.zeros(x * y * z)?;
        locate::launch(device, grid, &mut out)?;
        let row = |i: usize| {
            let g = [i % x, i / x % y, i / (x * y)];
            let thread = [0, 1, 2].map(|axis| g[axis] % size[axis]);
            let block = [0, 1, 2].map(|axis| g[axis] / size[axis]);
            [thread, block, size, blocks, g]
        };
        output += same(&out.to_vec()?, &(0..x * y * z).map(row).collect::<Vec<_>>())?;
    }
    Ok(output)
}

#[kernel]
fn every_kind(
    a: u8,
    b: f64,
    c: i16,
    _unit: (),
    d: bool,
    e: [i8; 3],
    f: Align16<[u32; 4]>,
    g: i8,
    single: &i64,
    h: f32,
    array: &[u16; 3],
    i: isize,
    out: &mut [i64; 12],
) {
    let t = thread_idx().x;
    out[t] = [
        a as i64,
        b as i64,
        c as i64,
        d as i64,
        e[2] as i64,
        e[t % 3] as i64,
        f[t % 4] as i64,
        g as i64,
        *single,
        h as i64,
        array[t % 3] as i64,
        i as i64,
    ][t];
}

fn parameters_of_every_kind(device: &Device) -> Outcome {
    let (single, array) = (device.upload(&[-9i64])?, device.upload(&[1u16, 65535, 3])?);
    let mut out = device.zeros::<i64>(12)?;
    let (grid, e, f) = (Grid::new(1, 12), [4, 5, -6], Align16([7, 8, u32::MAX, 10]));
    every_kind::launch(
        device,
        grid,
        200,
        -1e12,
        -300,
        (),
        true,
        e,
        f,
        -128,
        &single,
        2.5e9,
        &array,
        isize::MIN,
        &mut out,
    )?;
    let (b, f, h) = (-1_000_000_000_000, 0xffff_ffff, 2_500_000_000);
    let expected = [200, b, -300, 1, -6, -6, f, -128, -9, h, 65535, i64::MIN];
    same(&out.to_vec()?, &expected)
}

#[kernel(block = (8, 4), min_blocks = 2)]
fn stated(out: &mut [u32]) {
    out[thread_idx().y * block_dim().x + thread_idx().x] = 1;
}

#[kernel]
fn with_waves(out: &mut [u32]) {
    out[thread_idx().x] = wave::sum(1);
}

#[kernel]
fn with_shared(#[shared] cells: &mut [u64], out: &mut [u32]) {
    out[0] = cells.len() as u32;
}

#[kernel]
fn nothing() {}

fn refused<T>(result: isowave::Result<T>, kind: ErrorKind, mention: &str) -> anyhow::Result<()> {
    let error = result.err().with_context(|| format!("no {kind:?} error"))?;
    let clear = error.kind() == kind && error.to_string().contains(mention);
    ensure!(clear, "expected {kind:?} and `{mention}`, found: {error}");
    Ok(())
}

fn wrong_block_sizes(device: &Device) -> Outcome {
    let mut out = device.zeros(64)?;
    for (result, mention) in [
        (stated::launch(device, Grid::new(1, 32), &mut out), "8x4"),
        (
            stated::launch(device, Grid::new(1, (4, 8)), &mut out),
            "8x4",
        ),
        (
            with_waves::launch(device, Grid::new(1, 48), &mut out),
            "wave",
        ),
        (nothing::launch(device, Grid::new(1, 1025)), "1024"),
        (nothing::launch(device, Grid::new(1, (32, 33))), "1024"),
        (nothing::launch(device, Grid::new(1, (1 << 32) + 1)), "1024"),
    ] {
        refused(result, ErrorKind::BlockSize, mention)?;
    }
    let untouched = same(&out.to_vec()?, &[0; 64])?;
    stated::launch(device, Grid::cover((8, 4)), &mut out)?;
    Ok(untouched + same(&out.to_vec()?[..32], &[1; 32])?)
}

fn oversized_grids(device: &Device) -> Outcome {
    for grid in [
        Grid::new((1 << 32) + 1, 1),
        Grid::new((1 << 22) + 1, 1024),
        Grid::new((1, 1 << 33), 1),
        Grid::cover(usize::MAX),
    ] {
        refused(nothing::launch(device, grid), ErrorKind::GridSize, "limit")?;
    }
    nothing::launch(device, Grid::new(3, 3))?;
    device.sync()?;
    Ok(Output::default())
}

fn empty_grids_and_buffers(device: &Device) -> Outcome {
    let (x, mut y) = (device.upload(&[1f32; 4])?, device.upload(&[2f32; 4])?);
    for grid in [Grid::cover(0), Grid::new(0, 4), Grid::cover((4, 0))] {
        saxpy::launch(device, grid, 2.0, &x, &mut y)?;
    }
    let (none, mut empty) = (device.upload(&[0f32; 0])?, device.zeros(0)?);
    saxpy::launch(device, Grid::cover(4), 2.0, &none, &mut empty)?;
    Ok(same(&y.to_vec()?, &[2.0; 4])? + same(&empty.to_vec()?, &[])?)
}

fn too_much_shared_memory(device: &Device) -> Outcome {
    let (grid, mut out) = (Grid::new(1, 1), device.zeros(1)?);
    for len in [device.max_shared_bytes() / 8 + 1, 1 << 32, usize::MAX] {
        let result = with_shared::launch(device, grid, Shared::len(len), &mut out);
        refused(result, ErrorKind::SharedMemory, "shared memory")?;
    }
    with_shared::launch(device, grid, Shared::len(5), &mut out)?;
    same(&out.to_vec()?, &[5])
}

fn failed_allocations(device: &Device) -> Outcome {
    for len in [1 << 50, usize::MAX / 4 + 2] {
        refused(device.zeros::<u32>(len), ErrorKind::OutOfMemory, "alloc")?;
    }
    // Memory that comes back from the allocator has to be cleared again.
    drop(device.upload(&[9u32; 1000])?);
    same(&device.zeros::<u32>(1000)?.to_vec()?, &[0; 1000])
}

fn buffers_of_another_device(device: &Device) -> Outcome {
    let foreign = Device::open("emu:ptx")?.upload(&[1f32; 4])?;
    let mut y = device.upload(&[2f32; 4])?;
    let result = saxpy::launch(device, Grid::cover(4), 2.0, &foreign, &mut y);
    refused(result, ErrorKind::WrongDevice, "`x`")?;
    let x = device.clone().upload(&[1f32; 4])?;
    saxpy::launch(device, Grid::cover(4), 2.0, &x, &mut y)?;
    same(&y.to_vec()?, &[4.0; 4])
}

fn launches_from_several_threads(device: &Device) -> Outcome {
    let work = |a: f32| -> Outcome {
        let (x, mut y) = (device.upload(&[1f32; 300])?, device.zeros(300)?);
        for _ in 0..10 {
            saxpy::launch(device, Grid::cover(300), a, &x, &mut y)?;
        }
        same(&y.to_vec()?, &[10.0 * a; 300])
    };
    std::thread::scope(|scope| {
        let other = scope.spawn(|| work(1.0));
        Ok(work(2.0)? + other.join().expect("the thread panicked")?)
    })
}

fn kernels_are_listed(device: &Device) -> Outcome {
    let mut here = isowave::kernels().filter(|kernel| kernel.module_path() == module_path!());
    let found = here.find(|kernel| kernel.name() == "saxpy");
    let binary = found.context("not listed")?.binary(device.target());
    ensure!(binary.is_some() && binary == saxpy::KERNEL.binary(device.target()));
    Ok(Output::default())
}

cases!(
    launches_run_in_order,
    indices_on_every_axis,
    parameters_of_every_kind,
    wrong_block_sizes,
    oversized_grids,
    empty_grids_and_buffers,
    too_much_shared_memory,
    failed_allocations,
    buffers_of_another_device,
    launches_from_several_threads,
    kernels_are_listed,
);
