//! Every way in which `Build` must follow `mod` and `use`. rustc resolves the same names for the
//! host, and the tests compare.

mod flat;
mod folder;
#[path = "elsewhere/moved.rs"]
pub mod renamed;
#[cfg(any())]
mod has_no_file;

use core::f32::consts::{self, PI as HALF_TURN};
use flat::*;
use folder::Kind::{self, *};
use folder::*;
use isowave::prelude::*;
use isowave::{device, kernel, wave as lanes};

const BASE: u32 = 7;

/// Shadows the one that `flat::*` brings.
fn shadowed(x: u32) -> u32 {
    x + 1
}

/// A module and a function may share a name.
mod same {
    pub fn same(x: u32) -> u32 {
        x ^ crate::BASE
    }
}
use same::same;

#[cfg(all(target_pointer_width = "64", not(feature = "absent")))]
const WIDTH: u32 = 64;
#[cfg(not(target_pointer_width = "64"))]
const WIDTH: u32 = 32;

#[device]
pub fn everything(x: u32) -> u32 {
    let kind: Kind = if x % 2 == 1 { Odd(x) } else { Even };
    let weight = match kind {
        Even => (HALF_TURN * consts::E) as u32,
        Odd(_) => kind.weight(),
    };
    let parts = [
        shadowed(x),
        private_in_one(x),
        from_child(x),
        same(x),
        same::same(1),
        renamed::moved(x),
        x.doubled(),
        weight,
        WIDTH + lanes::MAX_SIZE as u32,
    ];
    let mut mixed = 0u32;
    for part in parts {
        mixed = mixed.wrapping_mul(31).wrapping_add(part);
    }
    mixed
}

#[kernel]
pub fn resolved(values: &mut [u32]) {
    let i = global_idx().x;
    if i < values.len() {
        values[i] = everything(values[i]);
    }
}

/// No kernel reaches this, so it can be any Rust.
pub fn describe(x: u32) -> String {
    format!("{}: {}", Odd(x), Odd(x).label())
}
