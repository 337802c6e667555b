//! Additions with carry, done in place. On RDNA every 64-bit address takes two of them.

use crate::amdgpu::instruction::{Adder, Operand};
use crate::amdgpu::registers::NULL;
use crate::amdgpu::wave::{LANE_BITS, Registers, expand};
use crate::amdgpu::{LANES, Row};

/// For a wave of 32 lanes, all of them active.
#[inline(never)]
pub fn run(op: &Adder, registers: &mut Registers) {
    let carry_in = op.carry_in.map(|register| registers.scalar(register));
    let a = *registers.vector(0, op.row);
    let carry_out = match op.other {
        Operand::Vector(other) => {
            let b = *registers.vector(0, other);
            add(op, &a, |lane| b[lane], carry_in, registers)
        }
        other => {
            let b = registers.uniform(other) as u32;
            add(op, &a, |_| b, carry_in, registers)
        }
    };
    registers.set_scalar(op.carry_out, carry_out);
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn add(
    op: &Adder,
    a: &Row,
    b: impl Fn(usize) -> u32,
    carry_in: Option<u32>,
    registers: &mut Registers,
) -> u32 {
    let sums = registers.vector_mut(0, op.dest);
    for lane in 0..LANES {
        sums[lane] = a[lane].wrapping_add(b(lane));
    }
    if let Some(mask @ 1..) = carry_in {
        for (sum, minus_one) in sums.iter_mut().zip(&expand(mask)) {
            *sum = sum.wrapping_sub(*minus_one);
        }
    }
    let mut carries = 0;
    if op.carry_out != NULL {
        for lane in 0..LANES {
            let (a, b) = (a[lane], b(lane));
            carries |= ((a & b | (a | b) & !sums[lane]) as i32 >> 31) as u32 & LANE_BITS[lane];
        }
    }
    carries
}
