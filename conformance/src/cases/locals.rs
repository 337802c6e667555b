//! Locals that stay out of memory though they are indexed at run time, or a branch chooses among them.

use crate::prelude::*;

#[device]
fn few_places(a: u32, b: u32) -> [u32; 6] {
    let (i, j) = (a as usize, b as usize);
    let (mut words, mut bytes, mut longs) = ([a, b, a ^ b, 7], a.to_le_bytes(), [5u64, 6, 7]);
    words.swap(i % 4, j % 4);
    words[1 + j % 3] += 9;
    bytes[j % 4] = (bytes[i % 4] as i8 >> 1) as u8;
    longs[i % 3] <<= b % 64;
    let mut rows = [[a, 1, 2], [3, b, 4]];
    rows[j % 2][1] *= 3;
    let row = rows[i % 2];
    [
        words[0] + 3 * words[1] + 5 * words[2] + 7 * words[3],
        u32::from_le_bytes(bytes),
        (longs[j % 3] >> 20) as u32,
        row[0] + 3 * row[1] + 5 * row[2],
        [a as i8, -3, b as i8][j % 3] as u32,
        [1.5, f32::from_bits(a >> 2)][i % 2].to_bits(),
    ]
}

/// On AMD the first three fit in registers together, and the last no longer does.
#[device]
fn more_places(a: u32, b: u32) -> [u32; 4] {
    let (i, j) = (a as usize, b as usize);
    let (mut counts, mut bytes, mut longs, mut rest) = ([a; 12], [b as u8; 9], [5u64; 10], [b; 12]);
    for shift in 0..b % 5 {
        counts[(i >> shift) % 12] += shift;
        bytes[(j >> shift) % 9] = bytes[i % 9] ^ 0x81;
        longs[(i + shift as usize) % 10] <<= 13;
        rest.swap(j % 12, shift as usize);
        rest[i % 12] = a;
    }
    [
        counts[j % 12],
        bytes[(i ^ j) % 9] as u32,
        (longs[j % 10] >> 9) as u32,
        rest[(i + j) % 12],
    ]
}
differential!(more_places => [u32; 4]);

/// Three times the index wraps to 1, so the offset is no multiple of three elements.
#[device]
fn product_that_wraps(a: u32, b: u32) -> u32 {
    let index = (a as usize % 2 * 0xaaaa_aaaa_aaaa_aaab).wrapping_mul(3);
    [a, b, 5, 6][index]
}

#[device]
fn constants(a: u32, b: u32) -> [u32; 5] {
    let (i, j) = (a as usize, b as usize);
    let pairs = [(1u8, -2i16), (3, 400), (5, -600), (7, 8), (9, 10), (11, 12)];
    // These three change, each in its own way, so none is a table.
    let (mut once, mut some, mut indexed) = ([1, 2, 3, 4, 5, 6], [1; 6], [2; 6]);
    let before = once[i % 6];
    once[2] = 30;
    if a < b {
        some[4] = 50;
    }
    indexed[i % 6] = 2 + b % 2;
    [
        b"0123456789abcdef"[i % 16] as u32,
        pairs[j % 6].0 as u32 + 16 * pairs[i % 6].1 as u32,
        before + 100 * once[j % 6],
        some[j % 6],
        indexed[j % 6],
    ]
}

#[device]
fn choices(a: u32, b: u32) -> [u32; 6] {
    let cells = [a, b, a ^ b, a + b, 5, 6];
    let near = cells.get(a as usize % 9).unwrap_or(&77);
    let far = *match cells.get(b as usize % 9) {
        Some(cell) => cell,
        None if a < b => &a,
        None => &3,
    };
    let (mut first, mut second) = (a, b);
    let (mut p, mut q) = (&mut first, &mut second);
    if a % 3 == 0 {
        core::mem::swap(&mut p, &mut q);
    }
    *p += 1;
    *q *= *p;
    // The store comes between the choice and the load.
    let mut pair = [a, b];
    let late = match b % 3 {
        0 => &mut pair[0],
        1 if a / (b | 1) > 2 => &mut pair[1],
        _ => &mut first,
    };
    *late ^= 8;
    let late = *late;
    let found = [a, b, 9]
        .iter()
        .find(|&&cell| cell % 4 == 1)
        .map_or(0, |cell| *cell);
    [
        *near,
        far,
        first + 3 * second,
        late,
        pair[0] + 3 * pair[1],
        found,
    ]
}

/// Searches that hold a reference to the best element so far.
#[device]
fn chosen_often(a: u32, b: u32) -> [u32; 6] {
    let mut cells = [a, b, a ^ b, a + b, a * 3, b >> 2];
    let least_odd = *cells
        .iter()
        .filter(|&&cell| cell % 2 == 1)
        .min()
        .unwrap_or(&7);
    let (mut best, mut other) = (&cells[0], &cells[1]);
    for round in 0..b % 5 {
        if (best ^ round) % 3 == 0 {
            (best, other) = (other, if a < b { &cells[2] } else { &cells[5] });
        }
    }
    let (best, other) = (*best, *other);
    // Each round writes what the next may read.
    let (mut at, mut sum) = (&mut cells[0], 0);
    for round in 0..a % 4 {
        sum = sum * 5 + *at;
        at = if (b >> round) & 1 == 0 {
            &mut cells[3]
        } else {
            &mut cells[4]
        };
        *at += 1;
    }
    // One of these is empty, and at the end of the array.
    let rest = if a % 2 == 0 { &cells[6..] } else { &cells[5..] };
    let pairs = [(a, 1u8), (b, 2), (9, 3)];
    let greatest = pairs
        .iter()
        .filter(|pair| pair.0 != 0)
        .max_by_key(|pair| pair.0 % 7);
    [
        least_odd,
        best,
        other,
        sum,
        rest.first().map_or(3, |cell| *cell),
        greatest.map_or(0, |pair| pair.0 + pair.1 as u32),
    ]
}

differential!(few_places, choices, chosen_often => [u32; 6]);
differential!(constants => [u32; 5]);
differential!(product_that_wraps => u32);
