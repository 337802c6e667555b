//! The vector ALU: gathers an operation's sources, computes all lanes, and writes the active ones.

use crate::amdgpu::instruction::{Dest, Operand, Part, Pattern, Shuffle, Source, Vector};
use crate::amdgpu::ops::{F16, Float, Output, Type};
use crate::amdgpu::wave::{Registers, compress, expand};
use crate::amdgpu::{LANES, Row, bit};
use std::array::from_fn;

#[derive(Default)]
pub struct Alu {
    /// The sources that are not simply a vector register.
    staged: [[Row; 2]; 4],
    output: Output,
    written_lanes: u32,
}

impl Source {
    #[inline]
    fn is_modified(&self) -> bool {
        self.abs || self.neg || self.part == Part::High || self.ty == Type::Mixed
    }
}

impl Alu {
    #[inline]
    pub fn compute(&mut self, vector: &Vector, registers: &Registers) {
        self.written_lanes = registers.exec();
        let mut inputs = [[registers.vector(0); 2]; 4];
        let mut shuffle = vector.shuffle.as_deref();
        for ((source, input), staged) in
            vector.sources.iter().zip(&mut inputs).zip(&mut self.staged)
        {
            let wide = source.ty.is_wide();
            match source.operand {
                Operand::Vector(register) => {
                    let rows = [
                        registers.vector(register),
                        registers.vector(register + u8::from(wide)),
                    ];
                    if let Some(shuffle) = shuffle.take() {
                        self.written_lanes &=
                            move_lanes(shuffle, rows[0], &mut staged[0], registers);
                    } else if source.is_modified() {
                        *staged = [*rows[0], *rows[1]];
                    } else {
                        *input = rows;
                        continue;
                    }
                }
                operand if source.ty == Type::Mask => {
                    staged[0] = expand(registers.uniform(operand) as u32);
                }
                operand => {
                    let value = registers.uniform(operand);
                    staged[0] = [value as u32; LANES];
                    if wide {
                        staged[1] = [(value >> 32) as u32; LANES];
                    }
                }
            }
            if source.is_modified() {
                modify(source, &mut staged[usize::from(wide)]);
            }
            *input = [&staged[0], &staged[1]];
        }
        (vector.op.run)(&inputs, &mut self.output);
    }

    #[inline]
    pub fn commit(&mut self, vector: &Vector, registers: &mut Registers) {
        let lanes = self.written_lanes;
        if let Some(dest) = &vector.dest {
            let words = &mut self.output.words;
            if dest.clamp || dest.part != Part::Whole {
                finish(dest, words, registers.vector(dest.register));
            }
            registers.set_vector(dest.register, &words[0], lanes);
            if dest.ty.is_wide() {
                registers.set_vector(dest.register + 1, &words[1], lanes);
            }
        }
        if let Some(register) = vector.flags {
            registers.set_scalar(register, compress(&self.output.flags) & lanes);
        }
    }
}

/// Applies a source's modifiers to the word that holds its sign.
fn modify(source: &Source, row: &mut Row) {
    let shift = if source.part == Part::High { 16 } else { 0 };
    let sign = if source.ty.is_half() {
        1 << 15
    } else {
        1 << 31
    };
    let (cleared, flipped) = (u32::from(source.abs) * sign, u32::from(source.neg) * sign);
    for word in row.iter_mut() {
        *word = *word >> shift & !cleared ^ flipped;
    }
    if source.ty == Type::Mixed {
        *row = row.map(|word| (F16(word as u16).widen() as f32).to_bits());
    }
}

/// Clamps a result, and merges a 16-bit one with the register's other half.
fn finish(dest: &Dest, [low, high]: &mut [Row; 2], old: &Row) {
    fn clamp<F: Float>(low: &mut Row, high: &mut Row) {
        for (low, high) in low.iter_mut().zip(high) {
            let value = F::from_words(*low, *high).widen();
            let bits = F::narrow(if value > 0.0 { value.min(1.0) } else { 0.0 }).to_bits();
            (*low, *high) = (bits as u32, (bits >> 32) as u32);
        }
    }
    if dest.ty == Type::Mixed {
        *low = low.map(|word| F16::narrow(f32::from_bits(word).into()).0.into());
    }
    match dest.ty {
        _ if !dest.clamp => {}
        Type::F32 => clamp::<f32>(low, high),
        Type::F64 => clamp::<f64>(low, high),
        _ => clamp::<F16>(low, high),
    }
    merge(dest.part, low, old);
}

/// Moves each value to its part of the register, and fills the rest from `old`.
pub fn merge(part: Part, values: &mut Row, old: &Row) {
    match part {
        Part::Whole => {}
        Part::Low => *values = from_fn(|lane| old[lane] & !0xffff | values[lane] & 0xffff),
        Part::High => *values = from_fn(|lane| old[lane] & 0xffff | values[lane] << 16),
    }
}

/// Returns the lanes that may be written.
fn move_lanes(shuffle: &Shuffle, values: &Row, moved: &mut Row, registers: &Registers) -> u32 {
    let sources = match shuffle.pattern {
        Pattern::Fixed(sources) => sources,
        Pattern::Rows {
            selectors: [low, high],
            cross,
        } => {
            let selectors = registers.uniform(high) << 32 | registers.uniform(low);
            let row = |lane: usize| lane as u8 & 16 ^ u8::from(cross) << 4;
            from_fn(|lane| Some(row(lane) | (selectors >> (lane % 16 * 4)) as u8 & 15))
        }
    };
    let readable = if shuffle.fetch_inactive {
        u32::MAX
    } else {
        registers.exec()
    };
    let mut missing = 0;
    for lane in 0..LANES {
        let source = sources[lane].filter(|&source| bit(readable, source.into()));
        moved[lane] = source.map_or(0, |source| values[usize::from(source)]);
        missing |= u32::from(source.is_none()) << lane;
    }
    shuffle.written_lanes
        & if shuffle.zero_missing {
            u32::MAX
        } else {
            !missing
        }
}
