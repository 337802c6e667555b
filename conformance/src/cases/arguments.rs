//! Arrays that a kernel takes by value. They are read where the launch put them, unless the kernel
//! changes its copy.

use crate::prelude::*;

#[device]
#[derive(Clone, Copy, isowave::DeviceCopy)]
#[repr(C)]
pub struct Tables {
    count: u8,
    bytes: [i8; 21],
    halves: [u16; 13],
    first: [u32; 16],
    second: [u32; 16],
    longs: [u64; 9],
    rows: [[u32; 4]; 6],
}

fn number(at: usize) -> u64 {
    (at as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 3
}

fn tables() -> Tables {
    use std::array::from_fn;
    Tables {
        count: 11,
        bytes: from_fn(|at| number(at) as i8),
        halves: from_fn(|at| number(at + 30) as u16),
        first: from_fn(|at| number(at + 50) as u32),
        second: from_fn(|at| number(at + 70) as u32),
        longs: from_fn(|at| number(at + 90)),
        rows: from_fn(|row| from_fn(|at| number(4 * row + at + 100) as u32)),
    }
}

/// `$i` is first the same for a block, and then differs between its threads. `$odd` follows a byte, and
/// `$long` has too many elements to be values.
macro_rules! by_value {
    ($($name:ident($t:pat, $odd:pat, $long:pat, $i:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            #[device]
            fn read($t: Tables, $odd: [u8; 37], $long: [u32; 300], $i: usize) -> u64 $body

            #[kernel]
            fn both(out: &mut [[u64; 2]], t: Tables, add: u8, odd: [u8; 37], long: [u32; 300]) {
                let i = global_idx().x;
                out[i] = [read(t, odd, long, block_idx().x + add as usize), read(t, odd, long, i)];
            }

            fn at_each_index(device: &Device) -> Outcome {
                let odd = std::array::from_fn(|at| number(at + 200) as u8);
                let long = std::array::from_fn(|at| number(at + 300) as u32);
                let mut out = device.zeros(20 * 16)?;
                both::launch(device, Grid::new(20, 16), &mut out, tables(), 3, odd, long)?;
                let right = |i| [i / 16 + 3, i].map(|at| read(tables(), odd, long, at));
                same(&out.to_vec()?, &Vec::from_iter((0..20 * 16).map(right)))
            }

            cases!(at_each_index);
        }
    )*};
}

by_value! {
    each_width(t, odd, long, i) {
        let narrow = (t.bytes[i % 21] as u64) << 24 ^ (t.halves[i % 13] as u64) << 8 ^ odd[i % 37] as u64;
        narrow + t.longs[i % 9] + t.second[i % 16] as u64 * long[i % 300] as u64
    }
    neighbours(t, odd, _, i) {
        let [a, b, c, d] = t.rows[i % 6];
        let word = u32::from_le_bytes(core::array::from_fn(|k| odd[i % 34 + k]));
        (a ^ b.rotate_left(8) ^ c.rotate_left(16) ^ d.rotate_left(24)) as u64 * word as u64
    }
    in_loops(t, odd, long, i) {
        let mut sum = odd[..i % 38].iter().fold(0, |sum, &x| sum * 3 + x as u64);
        for k in (0..t.count as usize).rev() {
            sum = sum * 5 + (t.first[k] ^ t.second[k]) as u64;
        }
        long.into_iter().take(i).fold(sum, |sum, x| sum * 7 + x as u64)
    }
    one_or_the_other(t, _, long, i) {
        let near = if i % 3 == 0 { t.first[i % 16] } else { long[i % 16] };
        let chosen = if i % 5 == 0 { &t.first } else { &t.second };
        let mut replaced = t.first;
        if i % 7 == 0 {
            replaced = t.second;
        }
        near as u64 * chosen[i / 2 % 16] as u64 + replaced[i / 3 % 16] as u64
    }
    copied_out_of_order(t, odd, _, i) {
        let (part, mut reversed) = (t.second, t.first);
        reversed.reverse();
        let later: [u8; 20] = core::array::from_fn(|k| odd[k + 5]);
        let wider = t.halves.map(|half| half as u32);
        (part[i % 16] ^ reversed[i % 16] ^ wider[i % 13]) as u64 * later[i % 20] as u64
    }
    changed(mut t, _, mut long, i) {
        t.first[3] = 7;
        long[i % 300] ^= 1;
        t.first[i % 16] as u64 * long[i * i % 300] as u64
    }
    // More than AMD's scalar registers hold, in a branch, a loop that has few and one that has many.
    at_constant_places(t, _, long, i) {
        let mut sum = i as u32;
        if i % 3 > 0 {
            #[unroll]
            for k in 0..120 {
                sum = sum * 3 + long[k];
            }
        }
        for _ in 0..i % 4 {
            sum = t.first.iter().fold(sum, |sum, x| sum * 5 + x);
            for _ in 0..i % 3 {
                #[unroll]
                for k in (100..220).rev() {
                    sum = sum * 7 + long[k];
                }
            }
        }
        if sum % 2 == 0 { t.longs[8] } else { t.longs[0] + (sum ^ long[0]) as u64 }
    }
}

#[kernel]
fn from_a_copy(weights: &[u32; 140], out: &mut [u32]) {
    let (i, copy) = (global_idx().x, *weights);
    for _ in 0..i % 3 {
        #[unroll]
        for weight in copy {
            out[i] = out[i] * 3 + weight;
        }
    }
}

fn copied_from_a_buffer(device: &Device) -> Outcome {
    let numbers = Vec::from_iter((0..144).map(|at| number(at) as u32));
    let (all, mut output) = (device.upload(&numbers)?, Output::default());
    for start in [0, 1, 4] {
        let mut out = device.zeros(70)?;
        from_a_copy::launch(
            device,
            Grid::new(1, 70),
            &all.slice(start..start + 140)?,
            &mut out,
        )?;
        let weights = numbers[start..start + 140].iter().cycle();
        let right =
            |i: usize| (weights.clone().take(i % 3 * 140)).fold(0, |sum, weight| sum * 3 + weight);
        output += same(&out.to_vec()?, &Vec::from_iter((0..70).map(right)))?;
    }
    Ok(output)
}

cases!(copied_from_a_buffer);
