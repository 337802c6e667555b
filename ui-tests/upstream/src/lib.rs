//! A library of device code, for tests of carriers across crates.
#![forbid(unsafe_code)]
#![deny(missing_docs)]

pub mod generic;

use isowave::prelude::*;

#[device]
const SECRET: u32 = 1000;

#[device]
fn private_helper(x: u32) -> u32 {
    x + SECRET
}

/// Reaches items that no other crate can name.
#[device]
pub fn shifted(x: u32) -> u32 {
    private_helper(x)
}

/// Doubles, since this crate's feature is on.
#[device]
pub fn configured(x: u32) -> u32 {
    #[cfg(feature = "doubled")]
    let y = x * 2;
    #[cfg(not(feature = "doubled"))]
    let y = x;
    if cfg!(feature = "doubled") { y } else { 0 }
}

/// The line of the index in [`element`].
pub const ELEMENT_LINE: u32 = line!() + 5;

/// Panics if `i` is out of bounds.
#[device]
pub fn element(values: &[u32], i: usize) -> u32 {
    values[i]
}

/// Fine on the host, and refused on a device.
#[device]
pub fn allocates(n: usize) -> usize {
    let mut values = Vec::new();
    values.resize(n, 1u8);
    values.len()
}

/// Stamps out a kernel that reaches back into this crate.
#[macro_export]
macro_rules! shifting_kernel {
    ($name:ident) => {
        #[isowave::kernel]
        fn $name(values: &mut [u32]) {
            let i = isowave::global_idx().x;
            if i < values.len() {
                values[i] = $crate::shifted(values[i]);
            }
        }
    };
}

/// A barrier that only some threads of a block may reach.
#[device]
pub fn wait_if(condition: bool) {
    if condition {
        sync_threads();
    }
}

/// Has its caller prove that the block agrees on `rounds`.
#[device]
pub fn wait_rounds(#[uniform(block)] rounds: usize) {
    for _ in 0..rounds {
        sync_threads();
    }
}
