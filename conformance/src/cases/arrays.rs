//! Local arrays, tuples, slices and references.

use crate::prelude::*;

#[device]
fn run_time_indices(a: u32, b: u32) -> u32 {
    let mut cells = [0u32; 13];
    for i in 0..cells.len() {
        cells[i] = a + i as u32 * b;
    }
    cells[a as usize % 13] = 7;
    cells[b as usize % 13] += 100;
    cells[2] ^= cells[(a ^ b) as usize % 13];
    let mut hash = 0;
    for cell in cells {
        hash = hash * 31 + cell;
    }
    hash
}

#[device]
fn every_element_size(a: u32, b: u32) -> u32 {
    let (i, j) = (a as usize % 5, b as usize % 5);
    let mut bytes = [-1i8, 2, -3, 4, -128];
    let mut flags = [false; 5];
    let mut halves = [0xffffu16; 5];
    let mut wides = [1u64 << 40; 5];
    let mut doubles = [0.5f64; 5];
    bytes[i] = b as i8;
    flags[i] = b > 2;
    halves[i] = b as u16;
    wides[i] += b as u64 * 0x1_0001;
    doubles[i] *= b as f64;
    let sum = bytes[j] as u32 + flags[j] as u32 * 3 + halves[j] as u32 * 5;
    sum + (wides[j] >> 12) as u32 + doubles[j] as u32
}

#[device]
fn nested(a: u32, b: u32) -> u32 {
    let mut grid = [[0u16; 3]; 4];
    for row in 0..4 {
        for col in 0..3 {
            grid[row][col] = (row * 10 + col) as u16;
        }
    }
    let (i, j) = (a as usize % 4, b as usize % 4);
    let saved = grid[i];
    grid[i] = grid[j];
    grid[j][a as usize % 3] = b as u16;
    saved[b as usize % 3] as u32 + grid[i][1] as u32 * 64 + grid[3][j % 3] as u32 * 4096
}

#[device]
fn reversed(mut cells: [u32; 4]) -> [u32; 4] {
    cells = [cells[3], cells[2], cells[1], cells[0]];
    cells
}

#[device]
fn copies_are_separate(a: u32, b: u32) -> u32 {
    let i = a as usize % 4;
    let mut first = [a, b, 3, 4];
    let mut second = first;
    second[i] = 50;
    let third = reversed(first);
    first[b as usize % 4] = 60;
    first = reversed(first);
    first[i] + 3 * second[b as usize % 4] + 5 * third[i]
}

#[device]
fn divide(a: u32, b: u32) -> (u32, (u8, bool), ()) {
    (a / (b | 1), ((a % (b | 1)) as u8, a > b), ())
}

#[device]
fn tuples(a: u32, b: u32) -> u32 {
    let (quotient, (low, above), ()) = divide(a, b);
    let mut padded = [(1u8, 2u64, 3u16); 3];
    padded[a as usize % 3] = (low, quotient as u64, above as u16);
    padded[b as usize % 3].2 += 9;
    let mut pair = (padded[1], [a, b]);
    pair.1[b as usize % 2] += pair.0.0 as u32;
    let ((_, wide, half), [x, y]) = pair;
    wide as u32 + half as u32 * 3 + x * 5 + y * 7
}

#[device]
fn larger<'a>(x: &'a mut u32, y: &'a mut u32) -> &'a mut u32 {
    if *x > *y { x } else { y }
}

#[device]
fn chosen_references(a: u32, b: u32) -> u32 {
    let (mut x, mut y, mut cells) = (a, b, [1, 2, 3]);
    *larger(&mut x, &mut y) /= 2;
    let mut target = &mut x;
    *target += 1;
    if a % 3 == 0 {
        target = &mut cells[b as usize % 3];
    } else if a % 3 == 1 {
        target = &mut y;
    }
    let indirect = &mut target;
    **indirect *= 5;
    x + 3 * y + 7 * cells[0] + 11 * cells[1] + 13 * cells[2]
}

#[device]
fn references_in_loops(a: u32, b: u32) -> u32 {
    let (mut even, mut odd) = ([a, 1], [b, 2]);
    let (mut from, mut to) = (&mut even, &mut odd);
    for i in 0..a as usize % 6 {
        to[i % 2] += from[0] * 3 + from[1];
        (from, to) = (to, from);
    }
    let (first, second) = (from[0], to[1]);
    let all = [&first, &second, &even[1], &odd[0]];
    *all[b as usize % 4] + 3 * *all[0]
}

#[device]
fn fill(cells: &mut [u32], start: u32) {
    for i in 0..cells.len() {
        cells[i] = start + i as u32;
    }
}

#[device]
fn total(cells: &[u32]) -> u32 {
    let mut sum = cells.len() as u32;
    for &cell in cells {
        sum = sum * 3 + cell;
    }
    sum
}

#[device]
fn slices_of_locals(a: u32, b: u32) -> u32 {
    let (mut short, mut long) = ([9; 3], [8; 10]);
    let chosen: &mut [u32] = if a & 1 == 0 { &mut short } else { &mut long };
    fill(chosen, b);
    let (start, end) = (a as usize % 5, 5 + b as usize % 6);
    fill(&mut long[start..end], a);
    total(&short) + total(&long[start..]) * 3 + total(&long[..end][1..=2]) + total(&[])
}

#[device]
fn sorted<const N: usize>(a: u32, b: u32) -> u32 {
    let mut all: [i16; N] =
        core::array::from_fn(|at| (a.rotate_left(at as u32) ^ b * at as u32) as i16 >> 9);
    all.sort_unstable();
    all.iter().fold(0, |hash, &item| hash * 31 + item as u32)
}

#[device]
fn sorting_networks(a: u32, b: u32) -> [u32; 6] {
    [
        sorted::<0>(a, b),
        sorted::<1>(a, b),
        sorted::<2>(a, b),
        sorted::<9>(a, b),
        sorted::<16>(a, b),
        sorted::<25>(a, b),
    ]
}
differential!(sorting_networks(u32, u32) -> [u32; 6], folded[(0x1234_5678, 0x9abc)], every 8);

#[device]
fn insertion_sort(a: u32, b: u32) -> u32 {
    let mut keys = [0u8; 8];
    for i in 0..8 {
        keys[i] = ((a ^ b * 0x9e37_79b9) >> 4 * i) as u8 & 15;
    }
    for i in 1..8 {
        let (key, mut j) = (keys[i], i);
        while j > 0 && keys[j - 1] > key {
            keys[j] = keys[j - 1];
            j -= 1;
        }
        keys[j] = key;
    }
    let mut packed = 0;
    for key in &keys {
        packed = packed << 4 | *key as u32;
    }
    packed
}

/// Too large for registers, and for an instruction's immediate offset.
#[device]
fn large(a: u32, b: u32) -> u32 {
    let mut cells = [3u64; 600];
    cells[a as usize % 600] = b as u64;
    cells[599] += 5;
    cells[b as usize % 600] += 1;
    (cells[(a ^ b) as usize % 600] + cells[599] * 3 + cells[0] * 5) as u32
}

differential!(
    run_time_indices, every_element_size, nested, copies_are_separate, tuples, chosen_references,
    references_in_loops, slices_of_locals, insertion_sort => u32
);

#[kernel]
fn large_arrays(a: &[u32], b: &[u32], out: &mut [u32]) {
    let i = global_idx().x;
    out[i] = large(a[i], b[i]);
}

fn large_array(device: &Device) -> Outcome {
    let (a, b) = (samples::<u32>(1, 210), samples::<u32>(2, 210));
    let mut out = device.zeros(210)?;
    let inputs = (device.upload(&a)?, device.upload(&b)?);
    large_arrays::launch(device, Grid::new(3, 70), &inputs.0, &inputs.1, &mut out)?;
    let expected: Vec<u32> = a.iter().zip(&b).map(|(&a, &b)| large(a, b)).collect();
    same(&out.to_vec()?, &expected)
}

cases!(large_array);
