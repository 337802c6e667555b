//! The state of one wave.

use super::instruction::{EXEC, NULL, Operand};
use super::waits::Waits;
use super::{LANES, Row};
use crate::buffer::Buffer;
use std::array::from_fn;

/// Everything that decides what a wave does next, memory aside.
#[derive(Clone, PartialEq)]
pub struct Registers {
    /// The index of the next instruction.
    pub pc: usize,
    pub scc: bool,
    /// By operand number, so with VCC, M0 and EXEC.
    pub scalars: [u32; 128],
    pub vectors: Vec<Row>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Running,
    AtBarrier,
    Ended,
}

pub struct Wave {
    pub registers: Registers,
    pub state: State,
    pub waits: Waits,
    /// The lanes' scratch memory, one after another.
    pub scratch: Buffer,
    /// The wave's place in its block.
    pub index: usize,
}

/// What uninitialised storage holds. It is no small number, no address, and no denormal float.
#[inline]
pub const fn junk(position: usize) -> u32 {
    0xdea0_0000 | (position as u32 + 1).wrapping_mul(0x9e37_79b1) >> 12
}

const LANE_BITS: Row = {
    let mut row = [0; LANES];
    let mut lane = 0;
    while lane < LANES {
        row[lane] = 1 << lane;
        lane += 1;
    }
    row
};

/// All ones in the lanes of `mask`, and zero in the others.
#[inline]
pub fn expand(mask: u32) -> Row {
    from_fn(|lane| u32::from(mask & LANE_BITS[lane] != 0).wrapping_neg())
}

/// The inverse of [`expand`].
#[inline]
pub fn compress(row: &Row) -> u32 {
    (0..LANES).fold(0, |mask, lane| mask | row[lane] & LANE_BITS[lane])
}

impl Registers {
    pub fn junk(vgprs: usize) -> Self {
        let row = |register| from_fn(|lane| junk(128 + register * LANES + lane));
        Self {
            pc: 0,
            scc: true,
            scalars: from_fn(junk),
            vectors: (0..vgprs).map(row).collect(),
        }
    }

    #[inline]
    pub fn exec(&self) -> u32 {
        self.scalars[usize::from(EXEC)]
    }

    #[inline]
    pub fn scalar(&self, register: u8) -> u32 {
        self.scalars[usize::from(register) % 128]
    }

    #[inline]
    pub fn set_scalar(&mut self, register: u8, value: u32) {
        self.scalars[usize::from(register) % 128] = value;
    }

    #[inline]
    pub fn set_pair(&mut self, register: u8, value: u64) {
        if register != NULL {
            self.set_scalar(register, value as u32);
            self.set_scalar(register + 1, (value >> 32) as u32);
        }
    }

    #[inline]
    pub fn vector(&self, register: u8) -> &Row {
        &self.vectors[usize::from(register)]
    }

    /// Writes the lanes of `mask`.
    #[inline]
    pub fn set_vector(&mut self, register: u8, values: &Row, mask: u32) {
        let row = &mut self.vectors[usize::from(register)];
        if mask == u32::MAX {
            *row = *values;
        } else {
            let chosen = expand(mask);
            for lane in 0..LANES {
                row[lane] = values[lane] & chosen[lane] | row[lane] & !chosen[lane];
            }
        }
    }

    /// The value of an operand that the decoder has found to be the same in all lanes.
    #[inline]
    pub fn uniform(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Scalar(register) => self.scalar(register).into(),
            Operand::ScalarPair(register) => {
                u64::from(self.scalar(register + 1)) << 32 | u64::from(self.scalar(register))
            }
            Operand::Constant(value) => value,
            Operand::Scc => self.scc.into(),
            Operand::Vector(register) => self.vector(register)[0].into(),
        }
    }
}
