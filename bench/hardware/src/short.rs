//! Times short kernels with their coarse binaries and without.

use crate::goals::{Timing, answer};
use crate::jobs::is_stand_in;
use crate::timing::{in_turns, time_batch};
use anyhow::{Result, ensure};
use isowave::__private::coarsen;
use isowave::prelude::*;

#[kernel]
fn invert(x: &[u8], y: &mut [u8]) {
    let i = global_idx().x;
    y[i] = !x[i];
}

#[kernel]
fn grey(x: &[[u8; 4]], y: &mut [u8]) {
    let i = global_idx().x;
    let [r, g, b, _] = x[i].map(u32::from);
    y[i] = ((77 * r + 150 * g + 29 * b) >> 8) as u8;
}

#[kernel]
fn gelu(x: &[f32], y: &mut [f32]) {
    let (i, v) = (global_idx().x, x[global_idx().x]);
    y[i] = 0.5 * v * (1.0 + (0.797_884_6 * (v + 0.044_715 * v * v * v)).tanh());
}

#[kernel]
fn slope(x: &[f32], y: &mut [f32], width: usize) {
    let (column, row) = (global_idx().x, global_idx().y);
    if column + 1 < width && row + 1 < width {
        let i = row * width + column;
        y[i] = x[i + 1] + x[i + width] - 2.0 * x[i];
    }
}

/// Takes the side of a square of elements.
type Launch = fn(&Device, usize, &DeviceBuffer<f32>, &mut DeviceBuffer<f32>) -> isowave::Result<()>;

const KERNELS: [(&str, Launch); 4] = [
    ("invert bytes", |card, side, x, y| {
        invert::launch(card, Grid::cover(side * side), x.cast()?, y.cast_mut()?)
    }),
    ("grey of pixels", |card, side, x, y| {
        grey::launch(card, Grid::cover(side * side), x.cast()?, y.cast_mut()?)
    }),
    ("gelu", |card, side, x, y| {
        gelu::launch(card, Grid::cover(side * side), x, y)
    }),
    ("slope of an image", |card, side, x, y| {
        slope::launch(card, Grid::cover((side, side)), x, y, side)
    }),
];

pub fn time(card: &Device) -> Result<String> {
    let side: usize = if is_stand_in(card.model()) { 32 } else { 8192 };
    let number = |i: usize| ((i as u32).wrapping_mul(2654435761) as i32) as f32 / 1e9;
    let card = &Device::open(card.name())?;
    let x = card.upload(&Vec::from_iter((0..side * side).map(number)))?;
    let mut rows = Vec::new();
    for (name, launch) in KERNELS {
        let mut results = [card.zeros(x.len())?, card.zeros(x.len())?];
        let micros = in_turns(2, |turn| {
            coarsen(card, turn == 0);
            time_batch(card, || Ok(launch(card, side, &x, &mut results[turn])?))
        })?;
        let [coarse, plain] = results.map(|y| y.to_pod_vec::<u32>());
        ensure!(coarse? == plain?, "{name}: the binaries differ");
        let timing = Timing {
            name: format!("coarse {name}"),
            operations: None,
            micros: micros[0],
            peer: &Ok(("one block each".to_owned(), micros[1])),
            goal: 100.0,
        };
        rows.push(answer(card, [timing]));
    }
    Ok(rows.join("\t"))
}
