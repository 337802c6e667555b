//! Parts of buffers, which start anywhere. The wide accesses that suit a whole buffer must not run on those.

use crate::prelude::*;

/// Each thread has a row of so many elements, of which it uses up to `n`.
const ROW: usize = 48;
const THREADS: usize = 40;

macro_rules! on_parts {
    ($($name:ident($from:ident, $to:ident, $at:ident, $n:ident: $t:ty) $body:block)*) => {$(
        mod $name {
            use super::*;

            #[device]
            fn row($from: &[$t], $to: &mut [$t], $at: usize, $n: usize) $body

            #[kernel]
            fn rows(from: &[$t], to: &mut [$t], n: usize) {
                row(from, to, global_idx().x * 48, n);
            }

            fn from_each_start(device: &Device) -> Outcome {
                let (len, mut output) = (ROW * THREADS, Output::default());
                let numbers = Vec::from_iter((0..len + 16).map(|at| (at * at / 7 + at) as $t));
                let from = device.upload(&numbers)?;
                for (a, b) in [(0, 0), (1, 0), (0, 1), (2, 0), (0, 2), (3, 3), (4, 8), (16, 4)] {
                    let (mut to, mut expected) = (device.upload(&numbers)?, numbers.clone());
                    for thread in 0..THREADS {
                        row(&numbers[a..], &mut expected[b..], thread * ROW, 23);
                    }
                    let (grid, source) = (Grid::new(1, THREADS), from.slice(a..a + len)?);
                    rows::launch(device, grid, &source, &mut to.slice_mut(b..b + len)?, 23)?;
                    output += same(&to.to_vec()?, &expected)?;
                }
                Ok(output)
            }

            cases!(from_each_start);
        }
    )*};
}

on_parts! {
    updates(from, to, at, n: u32) {
        for k in 0..8 {
            to[at + k] += from[at + k] * n as u32;
        }
    }
    // Each load needs the store before it.
    running_sums(from, to, at, n: u32) {
        for k in 1..n {
            to[at + k] += to[at + k - 1] ^ from[at + k];
        }
    }
    pairs(from, to, at, n: u64) {
        (to[at], to[at + 1]) = (from[at + 1], from[at] + n as u64);
    }
    bytes(from, to, at, n: u8) {
        for k in 0..n {
            to[at + k] = from[at + k] ^ to[at + k + 1];
        }
    }
    halves(from, to, at, n: i16) {
        to[at + 2..][..10].copy_from_slice(&from[at + 4..][..10]);
        to[at] = from[at..][..n].iter().fold(0, |all, half| all ^ half);
    }
    // The second loop goes on from wherever the first one stopped.
    uneven_steps(from, to, at, n: u32) {
        let mut k = 0;
        while k + 3 < n {
            to[at + k] = from[at + k] + from[at + k + 1];
            k += 3;
        }
        while k < n + 8 {
            (to[at + k], to[at + k + 1]) = (from[at + k + 1], from[at + k]);
            k += 4;
        }
    }
}
