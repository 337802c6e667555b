//! Parameters and elements have the host's layout.

use crate::{assert_fails, on_each_device};
use isowave::ErrorKind;
use isowave::prelude::*;

#[device]
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C, align(16))]
struct Pair {
    first: u32,
    second: u32,
}

#[kernel]
fn total(a: u8, pair: Pair, b: u16, sum: &mut u32) {
    *sum = a as u32 + pair.first + pair.second + b as u32;
}

#[test]
fn an_aligned_struct_lies_between_small_parameters() {
    on_each_device(|device| {
        let mut sum = device.zeros(1)?;
        let pair = Pair {
            first: 20,
            second: 300,
        };
        total::launch(device, Grid::new(1, 1), 1, pair, 4000, &mut sum)?;
        assert_eq!(sum.to_vec()?, [4321]);
        Ok(())
    });
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C, align(64))]
struct Padded {
    tag: u8,
    weight: f64,
    bytes: [i8; 3],
    count: u32,
}

#[kernel]
fn accumulate(sign: i8, step: Padded, enabled: bool, items: &mut [Padded]) {
    let item = &mut items[global_idx().x];
    if enabled {
        item.tag += step.tag;
        item.weight *= step.weight;
        item.bytes[thread_idx().x] = sign * step.bytes[thread_idx().x];
        item.count -= step.count;
    }
}

#[test]
fn padded_and_over_aligned_structs_are_parameters_and_elements() {
    let padded = |tag, weight, bytes, count| Padded {
        tag,
        weight,
        bytes,
        count,
    };
    on_each_device(|device| {
        let mut items =
            device.upload(&[padded(1, 1.5, [0; 3], 10), padded(2, -4.0, [9; 3], 20)])?;
        let step = padded(100, 2.0, [5, 6, 7], 3);
        accumulate::launch(device, Grid::new(1, 2), -1, step, true, &mut items)?;
        accumulate::launch(device, Grid::new(1, 2), 1, step, false, &mut items)?;
        let expected = [
            padded(101, 3.0, [-5, 0, 0], 7),
            padded(102, -8.0, [9, -6, 9], 17),
        ];
        assert_eq!(items.to_vec()?, expected);
        Ok(())
    });
}

#[kernel]
fn pick(#[constant] table: &[i16; 3], nothing: [u32; 0], y: &mut [i16]) {
    y[thread_idx().x] = table[2 - thread_idx().x] + nothing.len() as i16;
}

#[test]
fn a_reference_needs_a_buffer_of_its_size() {
    on_each_device(|device| {
        let mut y = device.zeros(3)?;
        let mut launch =
            |table| pick::launch(device, Grid::new(1, 3), &device.upload(table)?, [], &mut y);
        launch(&[1, -2, 3])?;
        let text = "`table` refers to 6 bytes, but its buffer has 4";
        assert_fails(launch(&[1, 2]), ErrorKind::Length, text);
        assert_eq!(y.to_vec()?, [3, -2, 1]);
        Ok(())
    });
}

#[kernel]
fn without_parameters() {
    assert!(thread_idx().x < 4);
}

#[test]
fn a_kernel_needs_no_parameters() {
    on_each_device(|device| {
        without_parameters::launch(device, Grid::new(1, 4))?;
        device.sync()?;
        let launched = without_parameters::launch(device, Grid::new(1, 5));
        assert_fails(
            launched.and_then(|()| device.sync()),
            ErrorKind::Panic,
            "(4, 0, 0)",
        );
        Ok(())
    });
}
