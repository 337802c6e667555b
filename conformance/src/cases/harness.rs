//! The comparisons themselves notice a small difference.

use crate::differential::Plan;
use crate::panicking::compare;
use crate::prelude::*;

#[kernel]
fn negating(a: &[f32], _b: &[u8], out: &mut [[f32; 2]]) {
    let i = global_idx().x;
    if i < out.len() {
        out[i] = [1.0, -a[i]];
    }
}

fn the_sign_of_a_zero(device: &Device) -> Outcome {
    let against = |host: fn(f32, u8) -> [f32; 2]| {
        Plan::pairs(0).compare(device, host, |a, b, out| {
            negating::launch(device, Grid::cover(out.len()), a, b, out)
        })
    };
    ensure!(against(|a, _| [1.0, 0.0 - a]).is_err());
    against(|a, _| [1.0, -a])
}

#[device]
fn quotient(a: u64, b: u64) -> u64 {
    a / b
}

#[kernel]
fn dividing(b: u64, out: &mut [u64]) {
    out[thread_idx().x] = quotient(6, b);
}

fn the_place_of_a_panic(device: &Device) -> Outcome {
    let against = |host: fn(u64, u64) -> u64| {
        compare(device, host, &[(6, 0), (6, 1)], |b, out| {
            dividing::launch(device, Grid::new(1, out.len()), b as u64, out)
        })
    };
    ensure!(against(|a, b| a / b).is_err(), "another line passed");
    ensure!(against(|a, _| a).is_err(), "a spurious panic passed");
    against(quotient)
}

cases!(the_sign_of_a_zero, the_place_of_a_panic);
