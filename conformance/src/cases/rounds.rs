//! Loops whose rounds meet in memory, walk the rows of a grid, or all ask one question.

use crate::prelude::*;

/// A thread has one column of a grid with so many rows.
#[device]
const ROWS: usize = 48;
const THREADS: usize = 40;

macro_rules! on_columns {
    ($($name:ident($from:ident, $to:ident, $i:ident, $n:ident, $w:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            #[device]
            fn walk($from: &[u32], $to: &mut [u32], $i: usize, $n: u32, $w: usize) $body

            #[kernel]
            fn columns(from: &[u32], to: &mut [u32], n: u32, pitch: u32) {
                walk(from, to, global_idx().x, n, pitch as usize);
            }

            fn for_each_count(device: &Device) -> Outcome {
                let (numbers, mut output) = (samples(1, ROWS * THREADS), Output::default());
                let from = device.upload(&numbers)?;
                for n in [0, 1, 2, 7, 16, 37] {
                    let mut expected = samples(2, ROWS * THREADS);
                    let mut to = device.upload(&expected)?;
                    columns::launch(device, Grid::new(1, THREADS), &from, &mut to, n, THREADS as u32)?;
                    (0..THREADS).for_each(|i| walk(&numbers, &mut expected, i, n, THREADS));
                    output += same(&to.to_vec()?, &expected)?;
                }
                Ok(output)
            }

            cases!(for_each_count);
        }
    )*};
}

on_columns! {
    sums_in_place(from, to, i, n, w) {
        for k in 0..n {
            to[i] += from[k as usize * w + i] * k;
        }
    }
    nested_updates(from, to, i, n, w) {
        to[i] = 1;
        for row in 0..n as usize {
            for k in 0..row {
                if from[k * w + i] > to[i] {
                    to[i] += from[row * w + i];
                }
            }
        }
    }
    recurrence(from, to, i, n, w) {
        for k in (1..n).rev() {
            let at = |k: u32| (k * w as u32 + i as u32) as usize;
            to[at(k - 1)] ^= to[at(k)] * from[at(k)] + from[at(k - 1)];
        }
    }
    tile_of_rows(from, to, i, n, w) {
        let mut sums = [0; 4];
        for k in 0..n as usize {
            for (row, sum) in sums.iter_mut().enumerate() {
                *sum = *sum * 3 + from[(k + 9 - 3 * row) * w + i];
            }
        }
        for (row, sum) in sums.into_iter().enumerate() {
            to[(2 * row + 1) * w + i] = sum;
        }
    }
    either_way(from, to, i, n, w) {
        let mut sum = 0i32;
        for k in 0..n as usize {
            let at = if n > 10 { k * w + i } else { i * ROWS + k };
            sum = sum.saturating_add(from[at] as i32);
        }
        to[i] = sum as u32;
    }
}
