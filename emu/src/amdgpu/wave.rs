//! The state of one wave.
//!
//! Operations work on rows of 32 lanes, so a wave of 64 is two halves that share their scalars.

use super::instruction::Operand;
use super::registers::{EXEC, NULL, Vgpr};
use super::timing::Clock;
use super::waits::Waits;
use super::{LANES, Row};
use crate::buffer::Buffer;
use isowave_lean::*;

/// Everything that decides what a wave does next, memory aside.
#[derive(Clone, PartialEq)]
pub struct Registers {
    /// The index of the next instruction.
    pub pc: usize,
    pub scc: bool,
    pub halves: usize,
    /// By operand number, so with VCC, M0 and EXEC.
    pub scalars: [u32; 128],
    /// Each half's registers. A wave of 32 has none in the second.
    pub vectors: [Vec<Row>; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Running,
    AtBarrier,
    Ended,
}

pub struct Wave<'a> {
    pub registers: Registers,
    pub state: State,
    /// Whether it has signalled a barrier, and not yet waited for it.
    pub signalled: bool,
    pub waits: Waits<'a>,
    /// Only in a launch that counts cycles.
    pub clock: Option<Box<Clock>>,
    /// The lanes' scratch memory, one after another.
    pub scratch: Buffer,
    /// The wave's place in its block.
    pub index: usize,
}

impl Wave<'_> {
    /// The place in the block of a half's first thread.
    #[inline]
    pub fn first_thread(&self, half: usize) -> usize {
        (self.index * self.registers.halves + half) * LANES
    }

    #[inline]
    pub fn go_to(&mut self, index: usize) {
        self.registers.pc = index;
        if let Some(clock) = &mut self.clock {
            clock.take_branch();
        }
    }
}

/// What uninitialised storage holds. It is no small number, no address, and no denormal float.
#[inline]
pub const fn junk(position: usize) -> u32 {
    0xdea0_0000 | (position as u32 + 1).wrapping_mul(0x9e37_79b1) >> 12
}

pub const LANE_BITS: Row = {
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
    static QUADS: [[u32; 4]; 16] = {
        let (mut quads, mut at) = ([[0; 4]; 16], 0);
        while at < 64 {
            quads[at / 4][at % 4] = ((at / 4) as u32 >> (at % 4) & 1).wrapping_neg();
            at += 1;
        }
        quads
    };
    let mut row = [0; LANES];
    for (index, quad) in row.as_chunks_mut().0.iter_mut().enumerate() {
        *quad = QUADS[mask as usize >> (4 * index) & 15];
    }
    row
}

/// The inverse of [`expand`].
#[inline]
pub fn compress(row: &Row) -> u32 {
    (0..LANES).fold(0, |mask, lane| mask | row[lane] & LANE_BITS[lane])
}

/// Writes the lanes of `mask`.
#[inline]
pub fn blend(row: &mut Row, values: &Row, mask: u32) {
    if mask == u32::MAX {
        *row = *values;
    } else {
        let chosen = expand(mask);
        for lane in 0..LANES {
            row[lane] = values[lane] & chosen[lane] | row[lane] & !chosen[lane];
        }
    }
}

/// One half's share of a wave's lane mask.
#[inline]
pub fn half_of(mask: u64, half: usize) -> u32 {
    (mask >> (half % 2 * LANES)) as u32
}

impl Registers {
    pub fn junk(rows: usize, halves: usize) -> Self {
        let row = |row| array_of(|lane| junk(128 + row * LANES + lane));
        let file = |half: usize| (half * rows..(half + 1).min(halves) * rows).map(row);
        Self {
            pc: 0,
            scc: true,
            halves,
            scalars: array_of(junk),
            vectors: [0, 1].map_each(|half| file(half).collect_vec()),
        }
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.mask(EXEC)
    }

    /// The active lanes of one half.
    #[inline]
    pub fn active(&self, half: usize) -> u32 {
        self.scalars[usize::from(EXEC) + half % 2]
    }

    /// The lane mask in a register, or in a pair if the wave has 64 lanes.
    #[inline]
    pub fn mask(&self, register: u8) -> u64 {
        match self.halves {
            1 => self.scalar(register).into(),
            _ => self.pair(register),
        }
    }

    #[inline]
    pub fn set_mask(&mut self, register: u8, value: u64) {
        match self.halves {
            1 => self.set_scalar(register, value as u32),
            _ => self.set_pair(register, value),
        }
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
    pub fn pair(&self, register: u8) -> u64 {
        u64::from(self.scalar(register.wrapping_add(1))) << 32 | u64::from(self.scalar(register))
    }

    #[inline]
    pub fn set_pair(&mut self, register: u8, value: u64) {
        if register != NULL {
            self.set_scalar(register, value as u32);
            self.set_scalar(register + 1, (value >> 32) as u32);
        }
    }

    #[inline]
    pub fn vector(&self, half: usize, register: Vgpr) -> &Row {
        &self.vectors[half % 2][usize::from(register)]
    }

    #[inline]
    pub fn vector_mut(&mut self, half: usize, register: Vgpr) -> &mut Row {
        &mut self.vectors[half % 2][usize::from(register)]
    }

    /// By the lane's number in the whole wave.
    #[inline]
    pub fn lane(&self, register: Vgpr, lane: usize) -> u32 {
        self.vector(lane / LANES, register)[lane % LANES]
    }

    #[inline]
    pub fn set_lane(&mut self, register: Vgpr, lane: usize, value: u32) {
        self.vector_mut(lane / LANES, register)[lane % LANES] = value;
    }

    /// The value of an operand that the decoder has found to be the same in all lanes.
    #[inline]
    pub fn uniform(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Scalar(register) => self.scalar(register).into(),
            Operand::ScalarPair(register) => self.pair(register),
            Operand::Constant(value) => value,
            Operand::Scc => self.scc.into(),
            Operand::Vector(_) | Operand::LanesBelow(_) => 0,
        }
    }
}
