//! Ranges, slices, and the adapters on their iterators.

use crate::prelude::*;

#[device]
fn hash(items: impl Iterator<Item = u32>) -> u32 {
    items.fold(1, |hash, item| hash * 31 + item)
}

#[device]
fn ranges(a: u32, b: u32) -> [u32; 10] {
    let (low, high, step) = (b % 5, a % 17, b as usize % 4 + 1);
    let mut rest = low..high;
    let first = rest.next().unwrap_or(99);
    [
        hash((low..high).step_by(step)),
        hash((low..high).rev()),
        hash((low..=high).rev().step_by(step)),
        hash((low..high).step_by(step).rev()),
        hash((u32::MAX - high..u32::MAX).step_by(7)),
        hash((250..=u8::MAX).step_by(step).map(|x| x as u32)),
        hash((-3..high as i32 - 8).rev().map(|x| x as u32)),
        hash((low..).take(high as usize)),
        first + hash(rest),
        (low..high).contains(&3) as u32 + 2 * (low..high).len() as u32,
    ]
}

#[device]
fn adapters(a: u32, b: u32) -> [u32; 12] {
    let cells = [a, b, 3, a ^ b, 10, a >> 4, b % 7];
    let part = &cells[..a as usize % 8];
    let mut calls = 0;
    let any = part.iter().any(|&x| {
        calls += 1;
        x == 3
    });
    [
        part.iter().sum(),
        hash(part.iter().enumerate().map(|(i, x)| i as u32 * x)),
        hash(part.iter().enumerate().rev().map(|(i, x)| i as u32 + x)),
        hash(part.iter().zip(&cells[2..]).map(|(x, y)| x - y)),
        hash(part.iter().copied().filter(|x| x % 2 == 1).take(2)),
        hash(part.iter().rev().skip(b as usize % 3).copied()),
        hash(
            part.chunks_exact(b as usize % 3 + 1)
                .map(|chunk| chunk[chunk.len() - 1]),
        ),
        any as u32 + calls * 2,
        part.iter().all(|&x| x != 10) as u32,
        part.iter().filter(|&&x| x > 5).count() as u32,
        part.iter().map(|&x| x as f32 * 0.1).sum::<f32>().to_bits(),
        part.iter()
            .position(|&x| x == 10)
            .map_or(99, |at| at as u32),
    ]
}

/// Adapters that pass over items without making them.
#[device]
fn jumps(a: u32, b: u32) -> [u32; 12] {
    let (cells, few) = ([a, b, 3, a ^ b, 10, a >> 4, b % 7, 8, 9], b as usize % 4);
    let (part, huge) = (&cells[..a as usize % 10], 1 << (b % 2 * 63));
    [
        hash(part.iter().cloned().skip(few).step_by(2)),
        hash(part.iter().cloned().rev().step_by(3)),
        hash(part.iter().copied().step_by(2).skip(few)),
        hash(part.iter().copied().step_by(huge).skip(2)),
        hash((0..a % 40).step_by(3).rev().skip(few).step_by(2)),
        hash((0..a % 40).skip(few).step_by(4).rev()),
        hash(part.iter().map(|x| x ^ 5).skip(few).step_by(3)),
        hash(part.iter().chain(&cells).skip(3 * few).step_by(2).copied()),
        hash((0..a % 40).take(7 * few).rev().step_by(2)),
        hash((b as u16 % 9..=a as u16 % 40).take(9).rev().map(u32::from)),
        hash((part.iter().enumerate().rev().step_by(2)).map(|(i, x)| i as u32 ^ x)),
        hash((part.iter().zip(&cells[few..]).rev().step_by(2)).map(|(x, y)| x - y)),
    ]
}

#[device]
fn mutation(a: u32, b: u32) -> [u32; 7] {
    let mut cells = [1, 2, 3, 4, 5, 6, 7];
    for (i, cell) in cells.iter_mut().enumerate().take(a as usize % 9) {
        *cell += i as u32 * b;
    }
    let (low, high) = cells.split_at_mut(b as usize % 8);
    for (x, y) in low.iter_mut().zip(high.iter_mut().rev()) {
        core::mem::swap(x, y);
    }
    for chunk in cells.chunks_exact_mut(3) {
        chunk.swap(0, a as usize % 3);
    }
    for cell in &mut cells[5..] {
        *cell ^= a;
    }
    cells
}

#[device]
fn slice_methods(a: u32, b: u32) -> [u32; 10] {
    let mut cells = [a, b, 3, 4, 5, 6];
    cells[..a as usize % 7].reverse();
    cells[b as usize % 3..2].fill(9);
    cells[4..].copy_from_slice(&[b, 8]);
    let part = &cells[b as usize % 7..];
    [
        hash(cells.into_iter()),
        part.is_empty() as u32,
        part.first().copied().unwrap_or(77),
        part.last().map_or(78, |x| *x),
        part.get(a as usize).copied().unwrap_or(79),
        part.contains(&4) as u32,
        cells.split_at(a as usize % 7).1.len() as u32,
        hash(cells.map(|x| x + 1).into_iter()),
        (cells[..2] == [9, 9]) as u32,
        part.iter().copied().max().unwrap_or(0),
    ]
}

differential!(ranges, slice_methods => [u32; 10]);
differential!(adapters, jumps => [u32; 12]);
differential!(mutation => [u32; 7]);
