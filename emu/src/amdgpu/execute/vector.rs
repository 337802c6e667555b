//! The vector ALU: gathers an operation's sources, computes all lanes, and writes the active ones.

use crate::amdgpu::instruction::{Dest, Operand, Pattern, Shuffle, Source, Vector};
use crate::amdgpu::ops::{F16, Float, Output, Type};
use crate::amdgpu::registers::EXEC;
use crate::amdgpu::wave::{LANE_BITS, Registers, blend, compress, expand, half_of};
use crate::amdgpu::{LANES, Row, ones};
use std::array::from_fn;

#[derive(Default)]
pub struct Alu {
    /// The sources that are not simply a vector register.
    staged: [[Row; 2]; 4],
    /// Each half's first source, once it has moved between lanes.
    moved: [Row; 2],
    output: Output,
}

#[inline]
pub fn run_pair([x, y]: &mut [Alu; 2], pair: &[Vector; 2], registers: &mut Registers) {
    for half in 0..registers.halves {
        let lanes = registers.active(half);
        x.compute(&pair[0], half, registers);
        y.compute(&pair[1], half, registers);
        x.commit(&pair[0], half, lanes, registers);
        y.commit(&pair[1], half, lanes, registers);
    }
}

impl Alu {
    #[inline]
    pub fn run(&mut self, vector: &Vector, mut written: u64, registers: &mut Registers) {
        if let Some(shuffle) = &vector.shuffle {
            written &= self.move_lanes(shuffle, vector.sources[0].operand, registers);
        }
        // Both halves read their scalars before the mask is written.
        let mut flags = 0;
        for half in 0..registers.halves {
            let lanes = half_of(written, half);
            if lanes != 0 {
                self.compute(vector, half, registers);
                self.commit(vector, half, lanes, registers);
                if vector.flags.is_some() {
                    flags |= u64::from(compress(&self.output.flags) & lanes) << (half % 2 * LANES);
                }
            }
        }
        if let Some(register) = vector.flags {
            registers.set_mask(register, flags);
            if vector.flags_to_exec {
                registers.set_mask(EXEC, flags);
            }
        }
    }

    /// The result or else the flag of an operation whose sources are all scalar.
    pub fn uniform(&mut self, vector: &Vector, registers: &Registers) -> u32 {
        self.compute(vector, 0, registers);
        match vector.op.result {
            Some(_) => self.output.words[0][0],
            None => self.output.flags[0],
        }
    }

    #[inline]
    fn compute(&mut self, vector: &Vector, half: usize, registers: &Registers) {
        let file = registers.vectors[half % 2].as_slice();
        let mut inputs = [[&LANE_BITS; 2]; 4];
        let mut is_moved = vector.shuffle.is_some();
        for ((source, input), staged) in
            vector.sources.iter().zip(&mut inputs).zip(&mut self.staged)
        {
            let wide = source.ty.is_wide();
            match source.operand {
                Operand::Vector(register) => {
                    let first = usize::from(register);
                    let rows = [&file[first], &file[first + usize::from(wide)]];
                    if std::mem::take(&mut is_moved) {
                        staged[0] = self.moved[half % 2];
                    } else if source.modified {
                        *staged = [*rows[0], *rows[1]];
                    } else {
                        *input = rows;
                        continue;
                    }
                }
                Operand::LanesBelow(word) => {
                    let below = |lane: usize| (1u64 << (half % 2 * LANES + lane)) - 1;
                    staged[0] = from_fn(|lane| half_of(below(lane), word.into()));
                }
                operand if source.ty == Type::Mask => {
                    staged[0] = expand(half_of(registers.uniform(operand), half));
                }
                operand => {
                    let value = registers.uniform(operand);
                    staged[0] = [value as u32; LANES];
                    if wide {
                        staged[1] = [(value >> 32) as u32; LANES];
                    }
                }
            }
            if source.modified {
                modify(source, &mut staged[usize::from(wide)]);
            }
            *input = [&staged[0], &staged[1]];
        }
        (vector.op.run)(&inputs, &mut self.output);
    }

    #[inline]
    fn commit(&mut self, vector: &Vector, half: usize, lanes: u32, registers: &mut Registers) {
        if let Some(dest) = &vector.dest {
            let words = &mut self.output.words;
            let row = registers.vector_mut(half, dest.register);
            if dest.clamp || !dest.part.is_whole() {
                finish(dest, words, row);
            }
            blend(row, &words[0], lanes);
            if dest.ty.is_wide() {
                blend(
                    registers.vector_mut(half, dest.register + 1),
                    &words[1],
                    lanes,
                );
            }
        }
    }

    /// Returns the lanes that may be written.
    fn move_lanes(&mut self, shuffle: &Shuffle, values: Operand, registers: &Registers) -> u64 {
        let Operand::Vector(values) = values else {
            return 0;
        };
        let source = |lane: usize| match &shuffle.pattern {
            Pattern::Fixed(sources) => sources[lane],
            Pattern::Rows { selectors, cross } => {
                let selector = match selectors[lane / 8 % 2] {
                    Operand::Vector(register) => registers.lane(register, lane) as u8,
                    word => (registers.uniform(word) >> (lane % 8 * 4)) as u8,
                };
                Some(lane as u8 & 16 ^ u8::from(*cross) << 4 | selector & 15)
            }
        };
        let exec = registers.exec();
        let readable = if shuffle.fetch_inactive { !0 } else { exec };
        let mut missing = 0;
        for lane in ones(exec) {
            let source = source(lane).filter(|&source| readable >> source & 1 != 0);
            let value = source.map_or(0, |source| registers.lane(values, source.into()));
            self.moved[lane / LANES][lane % LANES] = value;
            missing |= u64::from(source.is_none() && !shuffle.zero_missing) << lane;
        }
        shuffle.written_lanes & !missing
    }
}

/// Applies a source's modifiers to the word that holds its sign.
fn modify(source: &Source, row: &mut Row) {
    let sign = if source.ty.is_half() {
        1 << 15
    } else {
        1 << 31
    };
    let (cleared, flipped) = (u32::from(source.abs) * sign, u32::from(source.neg) * sign);
    for word in row.iter_mut() {
        *word = source.part.extract(*word) & !cleared ^ flipped;
    }
    if source.ty == Type::Mixed {
        *row = row.map(|word| (F16(word as u16).widen() as f32).to_bits());
    }
}

/// Clamps a result, and moves it to its part of the register.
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
    *low = from_fn(|lane| dest.part.insert(low[lane], old[lane]));
}
