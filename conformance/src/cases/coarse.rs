//! Short kernels, of which a large launch runs several blocks in one. The grids end at every place
//! among those, and each kernel adds to its output, so a thread that runs twice or never shows.

use crate::prelude::*;

const WIDTH: usize = 32;

macro_rules! short_kernels {
    ($($name:ident($x:ident, $y:ident, $i:ident, $row:ident, $blocks:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            #[device]
            fn thread($x: &[u32], $y: &mut [u32], $i: usize, $row: usize, $blocks: usize) $body

            #[kernel]
            fn kernel(x: &[u32], y: &mut [u32]) {
                thread(x, y, global_idx().x, global_idx().y, grid_dim().x);
            }

            fn on_each_grid(device: &Device) -> Outcome {
                let built = kernel::KERNEL.descriptor();
                anyhow::ensure!(!built.coarse.is_empty(), "there is no coarse binary");
                let mut output = Output::default();
                for (blocks, rows) in (1..=9).zip([1, 2, 3].into_iter().cycle()) {
                    let len = WIDTH * blocks * rows;
                    let x = Vec::from_iter((0..len as u32).map(|at| at.wrapping_mul(2654435761) >> 9));
                    let mut expected = vec![7; len];
                    let mut y = device.upload(&expected)?;
                    for at in 0..len {
                        thread(&x, &mut expected, at / rows, at % rows, blocks);
                    }
                    let grid = Grid::new((blocks, rows), WIDTH);
                    kernel::launch(device, grid, &device.upload(&x)?, &mut y)?;
                    output += same(&y.to_vec()?, &expected)?;
                }
                Ok(output)
            }

            cases!(on_each_grid);
        }
    )*};
}

short_kernels! {
    without_a_test(x, y, i, row, blocks) {
        let at = row * blocks * 32 + i;
        y[at] += x[at] + blocks as u32;
    }
    with_nested_tests(x, y, i, row, _blocks) {
        if row == 0 && i + 40 < y.len() {
            if i % 97 != 5 {
                y[i] += x[i] / (i as u32 + 1);
            }
        }
    }
    with_early_returns(x, y, i, row, blocks) {
        if i < 33 || row > 1 {
            return;
        }
        let at = row * blocks * 32 + i;
        if at % 101 == 100 {
            return;
        }
        y[at] += x[at - 1];
    }
    with_a_loaded_test(x, y, i, row, blocks) {
        let at = row * blocks * 32 + i;
        let value = x[at];
        if value % 3 == 0 {
            return;
        }
        y[at] += value;
    }
    with_a_test_after_a_store(x, y, i, row, blocks) {
        let at = row * blocks * 32 + i;
        y[at] += 1;
        if i % 37 == 0 {
            return;
        }
        y[at] += x[at];
    }
    with_two_sides(x, y, i, row, blocks) {
        let at = row * blocks * 32 + i;
        let left = if i > 0 { x[at - 1] } else { 99 };
        if left & 4 == 0 {
            y[at] += left;
        } else if left & 1 == 0 {
            y[at] -= 1000 / (left | 1);
        }
    }
}
