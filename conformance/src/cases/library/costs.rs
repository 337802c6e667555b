//! A chain of adapters executes about as many instructions as the loop over indices.

use crate::prelude::*;
use isowave::__private::take_executed;

const LEN: usize = 1000;
/// Room for the work before the loop, which is well under one instruction for each round.
const SLACK: u64 = 60;

macro_rules! pairs {
    ($($name:ident: |$a:ident, $b:ident, $n:ident| $chain:expr, $by_hand:expr;)*) => {$(
        mod $name {
            use crate::prelude::*;

            #[kernel]
            pub fn chain($a: &[u32], $b: &[u32], $n: usize, out: &mut u32) {
                let _ = ($b, $n);
                *out = $chain;
            }

            #[kernel]
            pub fn by_hand($a: &[u32], $b: &[u32], $n: usize, out: &mut u32) {
                let _ = ($b, $n);
                *out = $by_hand;
            }
        }

        fn $name(device: &Device) -> Outcome {
            let (a, b) = (device.upload(&samples(1, LEN))?, device.upload(&samples(2, LEN))?);
            let (mut out, grid) = (device.zeros(1)?, Grid::new(1, 1));
            let executed = || take_executed(device).map_or(0, |stats| stats.wave_instructions);
            executed();
            $name::by_hand::launch(device, grid, &a, &b, 3, &mut out)?;
            let (expected, budget) = (out.to_vec()?, executed());
            $name::chain::launch(device, grid, &a, &b, 3, &mut out)?;
            let (found, cost) = (out.to_vec()?, executed());
            ensure!(cost <= budget + SLACK, "it takes {cost} instructions, and {budget} by hand");
            same(&found, &expected)
        }
        cases!($name);
    )*};
}

pairs! {
    dot_product: |a, b, n| a.iter().zip(b).map(|(x, y)| x * y).sum(), {
        let mut sum = 0;
        for i in 0..a.len().min(b.len()) {
            sum += a[i] * b[i];
        }
        sum
    };
    strided: |a, b, n| a.iter().skip(n).step_by(4).sum(), {
        let mut sum = 0;
        for i in (n..a.len()).step_by(4) {
            sum += a[i];
        }
        sum
    };
    backwards: |a, b, n| a.iter().enumerate().rev().fold(0, |sum, (i, x)| sum * x + i as u32), {
        let mut sum = 0;
        for i in (0..a.len()).rev() {
            sum = sum * a[i] + i as u32;
        }
        sum
    };
    filtered: |a, b, n| a.iter().take(n * 300).filter(|&&x| x > 99).sum(), {
        let mut sum = 0;
        for i in 0..a.len().min(n * 300) {
            if a[i] > 99 {
                sum += a[i];
            }
        }
        sum
    };
    in_chunks: |a, b, n| a.chunks_exact(2).map(|pair| pair[0] ^ pair[1]).sum(), {
        let mut sum = 0;
        for i in 0..a.len() / 2 {
            sum += a[2 * i] ^ a[2 * i + 1];
        }
        sum
    };
    one_after_another: |a, b, n| {
        let mut sum = 0;
        for x in a.iter().chain(&b[n..]) {
            sum = sum * 3 + x;
        }
        sum
    }, {
        let mut sum = 0;
        for x in a {
            sum = sum * 3 + x;
        }
        for x in &b[n..] {
            sum = sum * 3 + x;
        }
        sum
    };
    in_rows: |a, b, n| (0..n).flat_map(|row| &a[row..row + 900]).any(|&x| x == 0x1234_5678) as u32, 'search: {
        for row in 0..n {
            for &x in &a[row..row + 900] {
                if x == 0x1234_5678 {
                    break 'search 1;
                }
            }
        }
        0
    };
    around_a_place: |a, b, n| {
        let (mut sum, reach) = (a[0], (n * 100) as isize);
        for offset in -reach..=reach {
            sum = sum * 31 + (offset >> 1) as u32;
        }
        sum
    }, {
        let (mut sum, reach) = (a[0], (n * 100) as isize);
        for offset in -reach..reach + 1 {
            sum = sum * 31 + (offset >> 1) as u32;
        }
        sum
    };
    inclusive: |a, b, n| (n..=n * 300).map(|i| a[i]).sum(), {
        let mut sum = 0;
        for i in n..=n * 300 {
            sum += a[i];
        }
        sum
    };
    searching: |a, b, n| a.iter().all(|&x| x != 0x1234_5678) as u32, 'search: {
        for i in 0..a.len() {
            if a[i] == 0x1234_5678 {
                break 'search 0;
            }
        }
        1
    };
}
