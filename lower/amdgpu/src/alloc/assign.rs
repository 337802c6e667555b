//! Gives each group the lowest registers that are free throughout its life.
//!
//! If a file overflows, it is assigned again in order of use density, with a few registers set
//! aside for reloads; the groups that find no room get slots. Scalar slots are lanes of vector
//! registers, and vector slots are scratch memory.

use super::coalesce::{Group, Groups};
use super::liveness::Spans;
use super::moves::Place;
use crate::interface::Interface;
use crate::mir::{File, Program, Reg};
use crate::target::Chip;
use isowave_ir::{Error, Loc};

/// Homes from this index on are spill slots.
const FIRST_SLOT: u32 = 1 << 16;
/// Registers set aside for the spilled operands of one instruction, in each file.
const TEMPORARIES: u32 = 12;
/// Temporaries lie above the hardware's inputs, and above what a panic stub overwrites.
const LOWEST_TEMPORARY: u32 = 28;

/// What the allocator may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Vector registers in all.
    pub vgprs: u32,
    /// Registers in each file that may hold values, to force spills in tests.
    pub scarce: Option<u32>,
    /// Scratch memory that the kernel's own variables take.
    pub private_bytes: u32,
}

impl Limits {
    pub fn new(interface: &Interface, chip: &Chip, scarce: Option<u32>) -> Limits {
        Limits {
            vgprs: chip.vgprs_for(interface.max_threads),
            scarce,
            private_bytes: interface.private_bytes,
        }
    }
}

/// Where the spill slots and the allocator's own registers are.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The first temporary of each file that has spills.
    pub temporaries: [Option<u32>; 2],
    /// Spill slots in each file, in dwords.
    pub slots: [u32; 2],
    /// A scalar pair that is never allocated, for far branches and far scratch offsets.
    pub spare: Reg,
    pub offset_limit: i64,
    first_lane_register: u32,
    wave_size: u32,
    private_bytes: u32,
}

impl Frame {
    pub fn is_spilled(&self, home: Reg) -> bool {
        home.index >= FIRST_SLOT
    }

    /// Where the first dword of `home` is.
    pub fn place(&self, home: Reg) -> Place {
        match (home.index.checked_sub(FIRST_SLOT), home.file) {
            (None, _) => Place::Reg(home.dword(0)),
            (Some(slot), File::Scalar) => Place::Lane {
                register: self.first_lane_register + slot / self.wave_size,
                lane: slot % self.wave_size,
            },
            (Some(slot), File::Vector) => Place::Scratch(self.private_bytes + 4 * slot),
        }
    }

    /// The `n`th temporary of a file that has spills.
    pub fn temporary(&self, file: File, n: u32) -> Reg {
        assert!(
            n < TEMPORARIES,
            "an instruction has too many spilled operands"
        );
        let first = self.temporaries[file as usize].expect("a file with spills has temporaries");
        Reg {
            file,
            index: first + n,
            size: 1,
        }
    }

    /// Orders frames by how bad their spills are: memory first, then lanes.
    pub fn spill_cost(&self) -> (u32, u32) {
        (
            self.slots[File::Vector as usize],
            self.slots[File::Scalar as usize],
        )
    }

    pub fn scratch_bytes(&self) -> u32 {
        self.private_bytes + 4 * self.slots[File::Vector as usize]
    }
}

/// When each of a row of registers or slots is taken.
#[derive(Default)]
struct Bank(Vec<Spans>);

impl Bank {
    /// Takes the lowest room for `group` below `limit`.
    fn take(&mut self, group: &Group, limit: u32) -> Option<u32> {
        let (width, step) = (group.columns.len(), group.alignment() as usize);
        let mut first = group.fixed.unwrap_or(0) as usize;
        loop {
            if group.fixed.is_none() && first + width > limit as usize {
                return None;
            }
            if self.0.len() < first + width {
                self.0.resize(first + width, Spans::default());
            }
            let mut column = 0;
            while column < width && !self.0[first + column].conflicts(&group.columns[column]) {
                column += 1;
            }
            if column == width {
                break;
            }
            first += step;
        }
        for (taken, spans) in self.0[first..].iter_mut().zip(&group.columns) {
            taken.absorb(spans.clone());
        }
        Some(first as u32)
    }
}

/// Assigns one file, of which `total` registers exist, and notes its spills in `frame`.
fn assign_file(
    all: &Groups,
    file: File,
    total: u32,
    scarce: u32,
    homes: &mut [u32],
    frame: &mut Frame,
) {
    let groups = &all.groups;
    let spans = |at: usize| groups[at].columns.iter().flat_map(|spans| &spans.0);
    let mut order: Vec<usize> = (0..groups.len())
        .filter(|&at| groups[at].file == file && spans(at).next().is_some())
        .collect();
    order.sort_by_cached_key(|&at| {
        let start = spans(at).map(|span| span.start).min();
        (
            groups[at].fixed.is_none(),
            std::cmp::Reverse(groups[at].columns.len()),
            start,
        )
    });
    let mut registers = Bank::default();
    let fits = order.iter().all(|&at| {
        registers
            .take(&groups[at], total.min(scarce))
            .map(|home| homes[at] = home)
            .is_some()
    });
    if fits {
        return;
    }

    let limit = (total - TEMPORARIES).min(scarce) & !3;
    order.sort_by_cached_key(|&at| {
        let length: f32 = spans(at).map(|span| (span.end - span.start) as f32).sum();
        // Positive floats order as their bits do.
        (
            groups[at].fixed.is_none(),
            std::cmp::Reverse((groups[at].weight / length).to_bits()),
        )
    });
    let (mut registers, mut slots) = (Bank::default(), Bank::default());
    for at in order {
        let slot = || Some(FIRST_SLOT + slots.take(&groups[at], u32::MAX)?);
        homes[at] = registers
            .take(&groups[at], limit)
            .or_else(slot)
            .expect("slots never run out");
    }
    frame.temporaries[file as usize] = Some(limit.max(LOWEST_TEMPORARY));
    frame.slots[file as usize] = slots.0.len() as u32;
}

/// The home of each virtual register.
pub fn assign(
    program: &Program,
    groups: Groups,
    chip: &Chip,
    limits: Limits,
) -> Result<(Vec<u32>, Frame), Error> {
    let mut frame = Frame {
        temporaries: [None; 2],
        slots: [0; 2],
        spare: Reg::scalar(chip.sgprs - 2, 2),
        offset_limit: chip.global_offsets.end,
        first_lane_register: 0,
        wave_size: chip.wave_size,
        private_bytes: limits.private_bytes,
    };
    let mut homes = vec![0; groups.groups.len()];
    let scarce = limits.scarce.unwrap_or(u32::MAX);
    assign_file(
        &groups,
        File::Scalar,
        chip.sgprs - 2,
        scarce,
        &mut homes,
        &mut frame,
    );

    let lane_registers = frame.slots[File::Scalar as usize].div_ceil(chip.wave_size);
    let vgprs = limits.vgprs.saturating_sub(lane_registers);
    if vgprs < LOWEST_TEMPORARY + TEMPORARIES {
        return Err(Error::new(
            Loc::KERNEL,
            format!(
                "the kernel keeps more than {} uniform values at once, which is too many for {}",
                (limits.vgprs - LOWEST_TEMPORARY - TEMPORARIES) * chip.wave_size,
                chip.name
            ),
        ));
    }
    assign_file(&groups, File::Vector, vgprs, scarce, &mut homes, &mut frame);

    let homes: Vec<u32> = groups
        .position
        .iter()
        .map(|&(at, column)| homes[at] + column as u32)
        .collect();
    frame.first_lane_register = match frame.temporaries[File::Vector as usize] {
        Some(first) => first + TEMPORARIES,
        None => {
            let vectors = homes
                .iter()
                .zip(&program.virtuals)
                .filter(|(_, v)| v.tuple.file == File::Vector);
            vectors
                .map(|(home, _)| home + 1)
                .fold(LOWEST_TEMPORARY, u32::max)
        }
    };
    Ok((homes, frame))
}
