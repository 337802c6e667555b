//! A panic is an error that says where, and the device carries on.

use crate::on_each_device;
use isowave::prelude::*;
use isowave::{Dim3, ErrorKind, Panic, Result};

fn panic_of(device: &Device, launched: Result<()>) -> Panic {
    let error = launched.and_then(|()| device.sync()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Panic, "{error}");
    let panic = error.panic().unwrap().clone();
    let place = format!("at {}:{}: {}", file!(), panic.line, panic.message);
    assert!(error.to_string().contains(&place), "{error}");
    panic
}

const DIVIDE_LINE: u32 = line!() + 6;

#[kernel]
fn divide(indices: &[usize], divisors: &[i32], y: &mut [i32]) {
    let (at, size) = (global_idx(), grid_dim().x * block_dim().x);
    let i = at.x + size * (at.y + 4 * at.z);
    let divisor = divisors[indices[i]];
    y[i] = 100 / divisor;
}

#[test]
fn a_panic_names_its_line_and_thread() {
    on_each_device(|device| {
        // The grid is 6x4x4 threads, and the culprit is the one at (5, 1, 2).
        let (grid, culprit) = (Grid::new((2, 2, 2), (3, 2, 2)), 5 + 6 * (1 + 4 * 2));
        let divisors = device.upload(&[5, 0])?;
        let mut y = device.zeros(96)?;
        let mut launch = |index| {
            let mut indices = [0; 96];
            indices[culprit] = index;
            divide::launch(device, grid, &device.upload(&indices)?, &divisors, &mut y)
        };

        let panic = panic_of(device, launch(1 << 40));
        let text = "index out of bounds: the len is 2 but the index is 1099511627776";
        assert_eq!((&*panic.message, panic.line), (text, DIVIDE_LINE));
        assert_eq!(panic.kernel, "divide");
        assert_eq!(panic.block, Dim3 { x: 1, y: 0, z: 1 });
        assert_eq!(panic.thread, Dim3 { x: 2, y: 1, z: 0 });

        let panic = panic_of(device, launch(1));
        let text = "attempt to divide by zero";
        assert_eq!((&*panic.message, panic.line), (text, DIVIDE_LINE + 1));

        launch(0)?;
        assert_eq!(y.to_vec()?, [20; 96]);
        Ok(())
    });
}

#[kernel(block = 128)]
fn swap_halves(y: &mut [u32]) {
    let i = global_idx().x;
    let other = y[i ^ 64];
    sync_threads();
    y[i] = other;
}

#[test]
fn a_launch_ends_when_some_threads_panic_before_a_barrier() {
    on_each_device(|device| {
        for len in [0, 1, 100, 1000] {
            let launched = swap_halves::launch(device, Grid::cover(1024), &mut device.zeros(len)?);
            let panic = panic_of(device, launched);
            let index = (panic.block.x * 128 + panic.thread.x) ^ 64;
            let start = format!("index out of bounds: the len is {len} but the index is ");
            let reported: usize = panic.message.strip_prefix(&start).unwrap().parse().unwrap();
            assert!(reported >= len && [index, index ^ 64].contains(&reported));
        }
        Ok(())
    });
}

#[device]
fn complain(case: u32, n: i8, x: f32, big: u64) {
    assert!(case != 0);
    assert!(case != 1, "n is {n}, or {:#04x}; {{x}} is {x:8.2}", n);
    assert_eq!(big + 2, big + (case as u64 % 2) * 2);
    if case == 3 {
        panic!("{:?} {} {} {1:e}", x as f64, big, n < 0);
    }
    unreachable!();
}

#[kernel]
fn complain_on_device(case: u32, n: i8, x: f32, big: u64) {
    complain(case, n, x, big);
}

#[test]
fn messages_read_as_on_the_host() {
    on_each_device(|device| {
        let (n, x, big) = (-3, 2.675, 1 << 60);
        for case in [0, 1, 2, 3, 5] {
            let payload = std::panic::catch_unwind(|| complain(case, n, x, big)).unwrap_err();
            let owned = payload.downcast_ref::<String>().map(String::as_str);
            let expected = owned.or(payload.downcast_ref::<&str>().copied()).unwrap();
            let launched = complain_on_device::launch(device, Grid::new(1, 1), case, n, x, big);
            assert_eq!(panic_of(device, launched).message, expected);
        }
        Ok(())
    });
}
