//! Code that NVIDIA's driver gets wrong if it is written plainly. Only a card can fail these.

use crate::prelude::*;

/// Each thread counts its own visits to the only way out.
#[device]
fn search_and_count(a: u32, b: u32) -> [u32; 2] {
    let (mut at, mut left, mut sum) = (0u32, 9u8, 0u32);
    loop {
        while at < 40 && (a >> (at % 32)) & 1 == 0 {
            at += 1;
        }
        (at, sum) = (at + 1, sum * 3 + b);
        if left == 0 {
            break;
        }
        left -= 1;
    }
    [at, sum]
}

#[device]
fn skip_and_count(a: u32, b: u32) -> [u32; 2] {
    let (mut state, mut left, mut sum) = (a, 20u32, 0u32);
    loop {
        if state >> 30 == 0 {
            sum = sum * 7 + state / (b | 1);
            if left == 0 {
                break;
            }
            left -= 1;
        }
        state = state * 1664525 + 1013904223;
    }
    [state, sum]
}
differential!(search_and_count, skip_and_count => [u32; 2]);

/// The factor of `a` passes 2^32.
#[device]
fn chains_of_products(a: u64, b: u64) -> [u64; 3] {
    let (mut x, mut y, mut z) = (a, a, a);
    for _ in (a..b).rev().step_by(a as usize | 1).take(21) {
        x = x * 3 + x;
    }
    #[unroll]
    for _ in 0..5 {
        y = y * 0x3_0000 + 7;
        z = z * 0xffff + z;
    }
    [x, y + b, z * -3i64 as u64 + z]
}
differential!(chains_of_products(u64, u64) -> [u64; 3], folded[(9, u64::MAX)]);
