//! Matrix multiply-adds, which ignore EXEC.
//!
//! Lanes come in groups of 16. A lane holds one row of the first factor, one column of the second,
//! and part of that column of the result. The groups share out the inner dimension, except on
//! RDNA 3, where both hold all of it. Products are summed in `f32`, and the addend comes last.

use crate::amdgpu::family::Family;
use crate::amdgpu::instruction::{Element, Matrix, Operand};
use crate::amdgpu::registers::Vgpr;
use crate::amdgpu::wave::Registers;
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;

const SIZE: usize = 16;
const MAX_DEPTH: usize = 32;

/// For each step of the inner dimension, the value of each row or column.
type Factor = [[f32; SIZE]; MAX_DEPTH];

fn group(registers: &Registers, group: usize, register: Vgpr) -> &[u32; SIZE] {
    &registers.vector(group / 2, register).as_chunks().0[group % 2]
}

#[inline(never)]
pub fn run(op: &Matrix, family: &Family, registers: &mut Registers) -> Result<()> {
    let is_repeated = family.matrix_groups == 1;
    // Lanes that have ended may hold anything.
    if is_repeated && registers.active(0) == u32::MAX {
        check_repeats(op, registers)?;
    }
    let mut factors = [[[0.0; SIZE]; MAX_DEPTH]; 2];
    let [a, b] = &mut factors;
    let depth = unpack(op, 0, family, registers, a);
    unpack(op, 1, family, registers, b);

    let (groups, is_integer) = (2 * registers.halves, op.elements[0].is_integer());
    let results = SIZE / groups;
    let mut sums = [[0; SIZE]; SIZE];
    let place = |row: usize| match is_repeated {
        true => (row % 2, (row / 2) as Vgpr),
        false => (row / results, (row % results) as Vgpr),
    };
    for (row, words) in sums.iter_mut().enumerate() {
        // Integer sums stay far below 2^24, so they are exact.
        let mut sum = [0f32; SIZE];
        for (a, b) in a[..depth].iter().zip(&*b) {
            for column in 0..SIZE {
                sum[column] += a[row] * b[column];
            }
        }
        let (lanes, register) = place(row);
        *words = match op.addend {
            Operand::Vector(first) => *group(registers, lanes, first + register),
            constant => [registers.uniform(constant) as u32; SIZE],
        };
        for (word, sum) in words.iter_mut().zip(sum) {
            *word = match is_integer {
                true => word.wrapping_add_signed(sum as i32),
                false => (f32::from_bits(*word) + sum).to_bits(),
            };
        }
    }
    for (row, words) in sums.each().enumerate() {
        let (lanes, register) = place(row);
        let halves = registers.vector_mut(lanes / 2, op.dest + register);
        halves.as_chunks_mut().0[lanes % 2] = words;
    }
    Ok(())
}

fn check_repeats(op: &Matrix, registers: &Registers) -> Result<()> {
    let used = (op.factors.iter()).flat_each(|&first| first..first + u16::from(op.words));
    match used.find(|&register| group(registers, 0, register) != group(registers, 1, register)) {
        None => Ok(()),
        Some(register) => {
            let message = format!("lanes 16 to 31 of v{register} do not repeat lanes 0 to 15");
            Err(Error::new(ErrorKind::IllegalInstruction, message))
        }
    }
}

/// Returns the length of the inner dimension.
fn unpack(
    op: &Matrix,
    index: usize,
    family: &Family,
    registers: &Registers,
    to: &mut Factor,
) -> usize {
    let (element, mut depth) = (op.elements[index], 0);
    for lanes in 0..family.matrix_groups {
        for word in 0..op.words {
            let words = group(registers, lanes, op.factors[index] + u16::from(word));
            for shift in (0..32).step_by(element.bits() as usize) {
                widen(element, words, shift, &mut to[depth]);
                depth += 1;
            }
        }
    }
    depth
}

#[inline]
fn widen(element: Element, words: &[u32; SIZE], shift: u32, values: &mut [f32; SIZE]) {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn each(words: &[u32; SIZE], shift: u32, values: &mut [f32; SIZE], f: impl Fn(u32) -> f32) {
        for lane in 0..SIZE {
            values[lane] = f(words[lane] >> shift);
        }
    }
    // The older eight-bit formats have a bias one greater, no infinity, and NaN for minus zero.
    let older = |raw: u32, fraction_bits| match raw as u8 {
        0x80 => f32::NAN,
        _ => finite(raw, 8, fraction_bits) / 2.0,
    };
    match element {
        Element::F16 => each(words, shift, values, half),
        Element::Bf16 => each(words, shift, values, |raw| f32::from_bits(raw << 16)),
        Element::Xf32 => each(words, shift, values, |raw| f32::from_bits(raw & !0x1fff)),
        Element::I8 => each(words, shift, values, |raw| (raw as i8).into()),
        Element::U8 => each(words, shift, values, |raw| (raw as u8).into()),
        Element::E5M2 => each(words, shift, values, |raw| half(raw << 8)),
        Element::E4M3 => each(words, shift, values, |raw| match raw & 0x7f {
            0x7f => f32::NAN,
            _ => finite(raw, 8, 3),
        }),
        Element::E4M3Fnuz => each(words, shift, values, |raw| older(raw, 3)),
        Element::E5M2Fnuz => each(words, shift, values, |raw| older(raw, 2)),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn half(raw: u32) -> f32 {
    let special = if raw & 0x7c00 == 0x7c00 {
        0xff << 23
    } else {
        0
    };
    f32::from_bits(finite(raw, 16, 10).to_bits() | special)
}

/// The value of a small float's low bits, if its largest exponent is an ordinary one.
#[cfg_attr(not(debug_assertions), inline(always))]
fn finite(raw: u32, bits: u32, fraction_bits: u32) -> f32 {
    let bias = (1 << (bits - fraction_bits - 2)) - 1;
    let magnitude = raw & ((1 << (bits - 1)) - 1);
    let is_denormal = magnitude >> fraction_bits == 0;
    // A denormal is read as if it had a leading one, which is then subtracted.
    let smallest = (128 - bias) << 23;
    let shifted = (magnitude << (23 - fraction_bits)) + smallest;
    let value = match is_denormal {
        true => f32::from_bits(shifted) - f32::from_bits(smallest),
        false => f32::from_bits(shifted - (1 << 23)),
    };
    f32::from_bits(value.to_bits() | raw >> (bits - 1) << 31)
}
