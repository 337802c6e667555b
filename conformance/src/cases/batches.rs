//! Loops that run several rounds at a time: with each kind of limit, and with 32-bit indices that wrap.
//! And other accesses that share an address.

use crate::prelude::*;

#[device]
pub const TABLE: [u32; 64] = {
    let (mut table, mut i) = ([0; 64], 0);
    while i < 64 {
        table[i] = (i as u32 + 1).wrapping_mul(0x9e37_79b9);
        i += 1;
    }
    table
};

#[device]
pub fn entry(index: usize) -> u32 {
    if index < 64 { TABLE[index] } else { 1 }
}

#[device]
fn inclusive(a: u32, b: u32) -> u32 {
    let (mut x, reach) = (0, (b % 23) as i32 - 2);
    for i in -reach..=reach {
        x = x * 3 + TABLE[i as usize % 64];
    }
    for i in a..=a.saturating_add(b % 43) {
        x = x * 5 + TABLE[i as usize % 64];
    }
    for i in ((a as i32).saturating_sub(b as i32 & 63)..=a as i32).rev() {
        x = x * 7 + TABLE[i as usize % 64];
    }
    for i in b as usize % 5..=a as usize % 47 {
        x = x * 9 + TABLE[i];
    }
    x
}

/// The last step of each may meet the end of its type.
#[device]
fn stepping(a: u32, b: u32) -> u32 {
    let mut x = 0;
    for i in (u32::MAX - a % 251..u32::MAX - b % 7).step_by(5) {
        x = x * 3 + TABLE[i as usize % 64];
    }
    for i in ((a as i32).saturating_sub(b as i32 & 127)..a as i32).step_by(3) {
        x = x * 5 + TABLE[i as usize % 64];
    }
    for i in (usize::MAX - b as usize % 170..usize::MAX).step_by(4) {
        x = x * 7 + TABLE[i % 64];
    }
    x
}

/// The same, from the other end or with an inclusive one.
#[device]
fn stepping_back(a: u32, b: u32) -> u32 {
    let mut x = 0;
    for i in (b % 7..a % 251).rev().step_by(5) {
        x = x * 3 + TABLE[i as usize % 64];
    }
    for i in (i32::MIN + b as i32 % 3 + 2..i32::MIN + (a % 99) as i32)
        .step_by(3)
        .rev()
    {
        x = x * 5 + TABLE[i as usize % 64];
    }
    for i in (b as usize % 3..=a as usize % 64).rev().step_by(4) {
        x = x * 7 + TABLE[i];
    }
    for i in (u32::MAX - a % 251..=u32::MAX - b % 7).step_by(5) {
        x = x * 9 + TABLE[i as usize % 64];
    }
    x
}

/// Loops that end by an index, which may wrap or be negative.
#[device]
fn ended_by_indices(a: u32, b: u32) -> u32 {
    let (mut x, mut i, end) = (0, a, a.saturating_add(b % 90));
    loop {
        x = x * 3 + TABLE[i as usize % 64];
        i += 3;
        if i >= end || i < 3 {
            break;
        }
    }
    for k in 0..40 + b % 2 {
        let j = k * (b >> 4) + a;
        if j >= b {
            break;
        }
        x = x * 5 + TABLE[j as usize % 64];
    }
    for k in 0..40 + (b % 2) as i32 {
        let j = 2 * k + a as i32 % 50;
        if j > b as i32 % 70 {
            break;
        }
        x = x * 7 + TABLE[j as usize % 64];
    }
    x
}

/// Three steps may be more than the type holds.
#[device]
fn steps_of_any_size(a: u32, b: u32) -> u32 {
    let (mut x, step) = (0, b.max(1) as usize);
    for entry in TABLE[a as usize % 8..].iter().step_by(step) {
        x = x * 3 + entry;
    }
    for i in (a..u32::MAX - b % 3).step_by(step).take(37) {
        x = x * 5 + entry(i as usize);
    }
    for i in (a as usize % 4..usize::MAX)
        .step_by(step << 31 | 1)
        .take(21)
    {
        x = x * 7 + entry(i);
    }
    let (mut i, mut left) = (a % 16, 27);
    while i < a && left != 0 {
        x = x * 9 + entry(i as usize);
        (i, left) = (i + b, left - 1);
    }
    x + i
}

#[device]
fn several_limits(a: u32, b: u32) -> u32 {
    let mut x = 0;
    for entry in TABLE
        .iter()
        .skip(a as usize % 64)
        .step_by(3)
        .take(b as usize % 25)
    {
        x = x * 3 + entry;
    }
    let (mut up, mut down, mut left) = (a % 7, b as i32 % 31, (a ^ b) % 19);
    while up < b % 41 && down >= -3 && left != 0 {
        x = x * 5 + TABLE[up as usize % 64];
        (up, down, left) = (up + 2, down - 3, left - 1);
    }
    x + up + ((down as u32) << 8) + (left << 16)
}

/// Each index enters the table from below, leaves it above, or comes back to it after a whole turn.
#[device]
fn indices_that_wrap(a: u32, b: u32) -> u32 {
    let (mut x, rounds) = (0, 4 + (a ^ b) % 41);
    for i in 0..rounds {
        x = x * 3 + entry((a + i) as usize);
    }
    for i in 0..rounds {
        x = x * 5 + entry((a % 64 + i * b) as usize);
    }
    for i in 0..rounds as i32 {
        x = x * 7 + entry((b as i32 * i + a as i32 % 32) as usize);
    }
    for i in (0..rounds).rev() {
        x = x * 9 + entry((a % 8 - i * b) as usize);
    }
    let mut index = a % 16;
    for _ in 0..rounds as usize {
        x = x * 11 + entry((index + 1) as usize);
        index += b;
    }
    for i in 0..rounds as usize {
        x = x * 13 + entry((i as u32 * b + 3) as usize);
    }
    x
}

/// The counter steps over its bound and starts again, so that says nothing of the number of rounds.
#[device]
fn counters_that_wrap(a: u32, b: u32) -> u32 {
    let (mut x, mut i, mut index, mut left) = (0, u32::MAX - 15 - a % 2, b % 8, 24);
    #[unroll(4)]
    while i < u32::MAX {
        x = x * 3 + entry((index + 5) as usize);
        (i, index, left) = (i + 4, index + (1 << 28), left - 1);
        if left == b % 3 {
            break;
        }
    }
    x
}

#[device]
fn counters_alike(a: u32, b: u32) -> u32 {
    let (mut x, mut first, mut second, mut third) = (0, a, a, a);
    for _ in 0..b % 11 {
        x = x * 3 + (first ^ second << 1 ^ third << 2);
        (first, second, third) = (first + 2, second + 2, third + 3);
    }
    x + first + 3 * second + 5 * third
}

/// An access shows that its index is not negative, but nothing of a part of that.
#[device]
fn signed_neighbours(a: u32, b: u32) -> u32 {
    let (i, j) = (a as i32 % 4, b as i32);
    let mut x = TABLE[(i as usize).wrapping_add(5)] + (i < 0) as u32;
    x = x * 3 + TABLE[(i + 4) as usize] + TABLE[(i + 3) as usize] + (i < 0) as u32;
    if (j as usize) < 62 {
        x = x * 5 + TABLE[j as usize] + TABLE[(j + 2) as usize] + entry((j - 1) as usize);
    }
    x + (j < 0) as u32
}

#[device]
fn neighbouring_rows(a: u32, b: u32) -> u32 {
    let (pitch, x, y) = (a as usize % 9 + 2, b as usize % 5, b as usize % 3 + 1);
    let at = |y: usize, x: usize| TABLE[y * pitch + x];
    at(y - 1, x) + 3 * at(y, x) + 5 * at(y + 1, x + 1) + 7 * at(y + 2, x) + 9 * at(y + 1, y)
}

/// Loads go ahead of the branches, unless their addresses depend on those.
#[device]
fn branching_rounds(a: u32, b: u32) -> u32 {
    let (mut x, mut cells) = (0, [0; 8]);
    for i in a as usize % 8..b as usize % 65 {
        let value = TABLE[TABLE[i] as usize % 64] ^ a;
        if value % 3 == 0 {
            cells[i % 8] += value;
        }
        x = x * 3 + value;
    }
    for i in (b % 9..64).step_by(a as usize % 5 + 1) {
        if TABLE[i as usize] > a {
            cells[i as usize % 8] ^= x;
        }
        x = x * 5 + TABLE[x as usize % 64];
    }
    for i in a as usize % 64..64 {
        if TABLE[i] % 4 == b % 4 {
            cells[i % 8] += 1;
            if i % 16 == 9 {
                break;
            }
        }
    }
    cells.iter().fold(x, |x, cell| x * 7 + cell)
}

#[device]
const CORNERS: [Align16<[u32; 4]>; 2] = [Align16([1, 2, 3, 4]), Align16([50, 60, 70, 80])];

#[device]
fn three_of_four(a: u32, b: u32) -> u32 {
    let ([x, y, z, _], [_, u, v, w]) = (CORNERS[a as usize % 2].0, CORNERS[b as usize % 2].0);
    (x * a + y * b + z) ^ (u * a + v * b + w)
}

differential!(stepping_back, ended_by_indices => u32);
differential!(signed_neighbours, neighbouring_rows, branching_rounds, three_of_four => u32);
differential!(
    inclusive, stepping, steps_of_any_size, several_limits, indices_that_wrap, counters_that_wrap, counters_alike => u32
);

/// Signed counters whose step is not constant: through zero, and up to and over the end of their type.
#[device]
fn signed_strides(a: u32, b: u32) -> [u32; 5] {
    let (mut sums, first, step) = ([0; 5], a as i32, (b >> (a % 32)).max(1));
    let entry = |i: i32| entry(i as usize) ^ i as u32;
    let end = (first as i64 + step as i64 * (b % 23) as i64).min(i32::MAX as i64) as i32;
    #[unroll(3)]
    for i in (first..end).step_by(step as usize) {
        sums[0] = sums[0] * 3 + entry(i);
    }
    #[unroll(3)]
    for i in (first..end).rev().step_by(step as usize) {
        sums[1] = sums[1] * 3 + entry(i);
    }
    #[unroll(3)]
    for i in (-1 << 62..(a as i64) << 31).step_by((b as usize | 1 << 26) << 32) {
        sums[2] = sums[2] * 3 + entry((i >> 32) as i32);
    }
    // These wrap, and the second's step may be negative.
    for (at, step) in [(3, step as i32), (4, b as i32)] {
        let (mut i, mut left) = (first, 21);
        #[unroll(3)]
        while i < end && left > 0 {
            sums[at] = sums[at] * 3 + entry(i);
            (i, left) = (i + step, left - 1);
        }
    }
    sums
}
differential!(signed_strides(u32, u32) -> [u32; 5], folded[(0x7fff_ff00, 77), (0xffff_fff3, 9)]);
