//! Updates in place along a stride. Their loads may go ahead of the stores only if that stride parts them.

use crate::prelude::*;

/// Each thread has so many elements to itself, and starts in the middle.
const ROW: usize = 256;
const THREADS: usize = 6;

macro_rules! sweeps {
    ($($name:ident($x:ident, $at:ident, $stride:ident, $n:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            #[device]
            fn sweep($x: &mut [u32], $at: usize, $stride: usize, $n: usize) $body

            #[kernel(block = 6)]
            fn rows(x: &mut [u32], row: usize, stride: u32, n: u32) {
                sweep(x, global_idx().x * row + 128, stride as usize, n as usize);
            }

            fn each_stride(device: &Device) -> Outcome {
                let numbers = Vec::from_iter((0..(ROW * THREADS) as u32).map(|at| at * at));
                let mut output = Output::default();
                for stride in [0, 1, 2, 5] {
                    let (mut x, mut expected) = (device.upload(&numbers)?, numbers.clone());
                    for thread in 0..THREADS {
                        sweep(&mut expected, thread * ROW + 128, stride as usize, 22);
                    }
                    rows::launch(device, Grid::new(1, THREADS), &mut x, ROW, stride, 22)?;
                    output += same(&x.to_vec()?, &expected)?;
                }
                Ok(output)
            }

            cases!(each_stride);
        }
    )*};
}

sweeps! {
    any_stride(x, at, stride, n) {
        for k in 0..n {
            x[at + k * stride] = x[at + k * stride] * 3 + 1;
        }
    }
    upwards(x, at, stride, n) {
        let mut sum = 0;
        for k in 0..if stride > 0 { n } else { return } {
            sum += x[at + k * stride];
            x[at + k * stride] = sum;
        }
    }
    downwards(x, at, stride, n) {
        if stride > 0 {
            for k in (0..n).rev() {
                x[at + k * stride] = x[at + k * stride] * 3 + 1;
            }
        }
    }
    any_stride_downwards(x, at, stride, n) {
        for k in (0..n).rev() {
            x[at + k * stride] = x[at + k * stride] * 3 + 1;
        }
    }
    // With a stride of one, each round reads what the last one wrote.
    overlapping(x, at, stride, n) {
        if stride > 0 {
            for k in 0..n {
                x[at + k * stride + 1] = x[at + k * stride] * 3 + 1;
            }
        }
    }
    overlapping_downwards(x, at, stride, n) {
        if stride > 0 {
            for k in (0..n).rev() {
                x[at + k * stride] = x[at + k * stride + 2] * 3 + 1;
            }
        }
    }
}
