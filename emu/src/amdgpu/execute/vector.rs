//! The vector ALU: gathers an operation's sources, computes all lanes, and writes the active ones.

use crate::amdgpu::instruction::{Dest, Feed, Operand, Pattern, Shuffle, Source, Vector};
use crate::amdgpu::ops::{F16, Float, Output, Type};
use crate::amdgpu::registers::{EXEC, NULL};
use crate::amdgpu::wave::{LANE_BITS, Registers, blend, compress, expand, half_of};
use crate::amdgpu::{LANES, Row, ones};
use isowave_lean::*;

#[derive(Default)]
#[repr(align(64))]
pub struct Alu {
    /// The sources that are not simply a vector register.
    staged: [[Row; 2]; 4],
    /// Each half's first source, once it has moved between lanes.
    moved: [Row; 2],
    output: Output,
}

#[inline(never)]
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
    pub fn run<const HALVES: usize>(
        &mut self,
        vector: &Vector,
        mut written: u64,
        registers: &mut Registers,
    ) {
        if let Some(shuffle) = &vector.shuffle {
            written &= self.move_lanes(shuffle, vector.sources[0].operand, registers);
        }
        // Both halves read their scalars before the mask is written.
        let mut flags = 0;
        for half in 0..HALVES {
            let lanes = half_of(written, half);
            if lanes != 0 {
                self.compute(vector, half, registers);
                self.commit(vector, half, lanes, registers);
                if vector.flags.is_some_and(|register| register != NULL) {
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
    #[inline(never)]
    pub fn uniform(&mut self, vector: &Vector, registers: &Registers) -> u32 {
        self.compute(vector, 0, registers);
        match vector.op.result {
            Some(_) => self.output.words[0][0],
            None => self.output.flags[0],
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn compute(&mut self, vector: &Vector, half: usize, registers: &Registers) {
        let file = registers.vectors[half % 2].as_slice();
        let mut inputs = [[&LANE_BITS; 2]; 4];
        for ((source, input), staged) in vector
            .sources
            .iter()
            .beside(&mut inputs)
            .beside(&mut self.staged)
        {
            if let Feed::Row(register) = source.feed {
                input[0] = &file[usize::from(register)];
                continue;
            }
            match source.feed {
                Feed::Constant(0) => {
                    input[0] = &[0; LANES];
                    continue;
                }
                Feed::Rows(register) => {
                    *input = [0, 1].map_each(|word| &file[usize::from(register) + word]);
                    continue;
                }
                Feed::Scalar(register) => staged[0] = [registers.scalar(register); LANES],
                Feed::Constant(value) => staged[0] = [value; LANES],
                Feed::Mask(register) => staged[0] = expand(registers.scalar(register + half as u8)),
                Feed::Moved => stage(source, Some(&self.moved[half % 2]), half, registers, staged),
                _ => stage(source, None, half, registers, staged),
            }
            *input = [&staged[0], &staged[1]];
        }
        vector.op.run.call(&inputs, &mut self.output);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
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
    #[inline(never)]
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

/// Makes the rows of any source.
#[inline(never)]
fn stage(
    source: &Source,
    moved: Option<&Row>,
    half: usize,
    registers: &Registers,
    staged: &mut [Row; 2],
) {
    let wide = source.ty.is_wide();
    match source.operand {
        Operand::Vector(register) => {
            staged[0] = *moved.unwrap_or(registers.vector(half, register));
            if wide {
                staged[1] = *registers.vector(half, register + 1);
            }
        }
        Operand::LanesBelow(word) => {
            let all = u32::from(usize::from(word) < half).wrapping_neg();
            let is_own = usize::from(word) == half;
            staged[0] = array_of(|lane| if is_own { LANE_BITS[lane] - 1 } else { all });
        }
        operand if source.ty == Type::Mask => {
            staged[0] = expand(half_of(registers.uniform(operand), half));
        }
        operand => {
            let value = registers.uniform(operand);
            *staged = [[value as u32; LANES], [(value >> 32) as u32; LANES]];
        }
    }
    if source.is_modified() {
        modify(source, &mut staged[usize::from(wide)]);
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
        *row = array_of(|lane| (F16(row[lane] as u16).widen() as f32).to_bits());
    }
}

/// Clamps a result, and moves it to its part of the register.
#[inline(never)]
fn finish(dest: &Dest, [low, high]: &mut [Row; 2], old: &Row) {
    fn clamp<F: Float>(low: &mut Row, high: &mut Row) {
        for (low, high) in low.iter_mut().zip(high) {
            let value = F::from_words(*low, *high).widen();
            let bits = F::narrow(if value > 0.0 { value.min(1.0) } else { 0.0 }).to_bits();
            (*low, *high) = (bits as u32, (bits >> 32) as u32);
        }
    }
    if dest.ty == Type::Mixed {
        *low = array_of(|lane| F16::narrow(f32::from_bits(low[lane]).into()).0.into());
    }
    match dest.ty {
        _ if !dest.clamp => {}
        Type::F32 => clamp::<f32>(low, high),
        Type::F64 => clamp::<f64>(low, high),
        _ => clamp::<F16>(low, high),
    }
    *low = array_of(|lane| dest.part.insert(low[lane], old[lane]));
}
