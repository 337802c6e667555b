//! How many vector registers are live, and how many a function can have without losing waves.

use crate::alloc::{LiveOut, live_out};
use crate::mir::{File, Operand, Program};
use crate::target::Chip;
use isowave_ir::lean::*;

/// Tuples leave gaps, so an allocation takes a few more registers than are ever live.
const GAPS: u32 = 4;

/// What limits a kernel's waves besides its registers, and its registers besides its waves.
#[derive(Clone, Copy, Debug)]
pub struct Occupancy {
    pub waves: u32,
    pub vgprs: u32,
}

impl Occupancy {
    /// The most registers with which as many waves fit as with `needed`.
    pub fn budget(self, needed: u32, chip: &Chip) -> u32 {
        let waves = chip.waves_with(needed).clamp(1, self.waves);
        self.vgprs
            .min(chip.pool.size / waves / chip.pool.granule * chip.pool.granule)
    }
}

pub struct Pressure {
    pub live_out: LiveOut,
    /// For each block, how many vector registers are live at its start,
    pub entering: Vec<u32>,
    /// and the most that are at once.
    pub peaks: Vec<u32>,
    /// How many may be live anywhere at no cost.
    pub budget: u32,
}

impl Pressure {
    pub fn of(program: &Program, occupancy: Occupancy, chip: &Chip) -> Pressure {
        let (live_out, mut passing) = (live_out(program), 0u32);
        let mut changes = vec![0; program.blocks.len()];
        for &(index, [first, end]) in &live_out.passing {
            if program.virtuals[index as usize].tuple.file == File::Vector {
                changes[first] += 1;
                changes[end] -= 1;
            }
        }
        let (mut entering, mut peaks) = (Vec::new(), Vec::new());
        let mut live_in = vec![usize::MAX; program.virtuals.len()];
        for (at, block) in program.blocks.iter().enumerate() {
            let out = live_out.vectors(at);
            for &index in out {
                live_in[index as usize] = at;
            }
            let (mut count, mut peak) = (out.len() as u32, out.len() as u32);
            for inst in block.insts.iter().rev() {
                for &(operands, is_read) in &[(&*inst.defs, false), (&*inst.srcs, true)] {
                    for operand in operands {
                        let Operand::Reg(reg) = operand else { continue };
                        for index in reg.indices() {
                            if reg.file == File::Vector && (live_in[index] == at) != is_read {
                                (live_in[index], count) = if is_read {
                                    (at, count + 1)
                                } else {
                                    (usize::MAX, count - 1)
                                };
                            }
                        }
                    }
                }
                peak = peak.max(count);
            }
            passing = passing.wrapping_add_signed(changes[at]);
            entering.push(count + passing);
            peaks.push(peak + passing);
        }
        let needed = peaks.iter().greatest().unwrap_or(&0) + GAPS;
        Pressure {
            live_out,
            entering,
            peaks,
            budget: occupancy.budget(needed, chip) - GAPS,
        }
    }
}
