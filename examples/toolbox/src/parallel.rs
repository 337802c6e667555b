//! Reduce and scan, for any element and any associative operator.
//!
//! Both work on blocks, and then recurse on the blocks' totals. Elements are combined in an order
//! that depends only on their number, so floats give the same bits on every device.

use crate::operator::{Max, Operator, Sum};
use isowave::prelude::*;
use isowave::{Instance, Result};

#[device]
const LEVELS: u32 = 8;
#[device]
const BLOCK: usize = 1 << LEVELS;

/// Combines each block of `input` into one of `totals`.
#[kernel(block = 256, instantiate(<u32, Sum>, <f32, Sum>, <f32, Max>))]
pub fn reduce_blocks<T: DeviceCopy, Op: Operator<T>>(input: &[T], totals: &mut [T]) {
    #[shared]
    let mut partial: [T; BLOCK];

    let (t, i) = (thread_idx().x, global_idx().x);
    if i < input.len() {
        partial[t] = input[i];
    }
    for level in 0..LEVELS {
        sync_shared();
        let step = 1 << level;
        if t & (2 * step - 1) == 0 && i + step < input.len() {
            partial[t] = Op::combine(partial[t], partial[t + step]);
        }
    }
    if t == 0 {
        totals[block_idx().x] = partial[0];
    }
}

/// Scans each block of `data` by itself, and puts its last result in `totals`.
#[kernel(block = 256, instantiate(<u32, Sum>, <f32, Sum>))]
pub fn scan_blocks<T: DeviceCopy, Op: Operator<T>>(data: &mut [T], totals: &mut [T]) {
    #[shared]
    let mut partial: [T; BLOCK];

    let (t, i) = (thread_idx().x, global_idx().x);
    if i >= data.len() {
        return;
    }
    let mut value = data[i];
    for level in 0..LEVELS {
        partial[t] = value;
        sync_shared();
        if let Some(earlier) = t.checked_sub(1 << level) {
            value = Op::combine(partial[earlier], value);
        }
        sync_shared();
    }
    data[i] = value;
    if t == BLOCK - 1 || i == data.len() - 1 {
        totals[block_idx().x] = value;
    }
}

/// Combines the scanned total of all earlier blocks into each element of `data`.
#[kernel(block = 256, instantiate(<u32, Sum>, <f32, Sum>))]
pub fn carry_blocks<T: DeviceCopy, Op: Operator<T>>(data: &mut [T], totals: &[T]) {
    if let Some(previous) = block_idx().x.checked_sub(1)
        && let Some(value) = data.get_mut(global_idx().x)
    {
        *value = Op::combine(totals[previous], *value);
    }
}

/// All of `input` combined, or `None` if it is empty.
pub fn reduce<T: DeviceCopy, Op: Operator<T>>(input: &DeviceBuffer<T>) -> Result<Option<T>>
where
    reduce_blocks: Instance<T, Op>,
{
    let (device, len) = (input.device(), input.len());
    if len <= 1 {
        return Ok(input.to_vec()?.pop());
    }
    let mut totals = device.zeros(len.div_ceil(BLOCK))?;
    reduce_blocks::launch::<T, Op>(device, Grid::cover(len), input, &mut totals)?;
    reduce::<T, Op>(&totals)
}

/// Replaces each element by the combination of all up to and including it.
pub fn scan<T: DeviceCopy, Op: Operator<T>>(data: &mut DeviceBuffer<T>) -> Result<()>
where
    scan_blocks: Instance<T, Op>,
    carry_blocks: Instance<T, Op>,
{
    let (device, grid) = (data.device().clone(), Grid::cover(data.len()));
    let mut totals = device.zeros(data.len().div_ceil(BLOCK))?;
    scan_blocks::launch::<T, Op>(&device, grid, data, &mut totals)?;
    if totals.len() > 1 {
        scan::<T, Op>(&mut totals)?;
        carry_blocks::launch::<T, Op>(&device, grid, data, &totals)?;
    }
    Ok(())
}
