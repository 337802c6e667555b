//! Gives each group the lowest registers that are free throughout its life.
//!
//! If a file overflows, it is assigned again in order of use density, with a few registers set
//! aside for reloads; the groups that find no room get slots.

use super::banks::Banks;
use super::calendar::Calendar;
use super::coalesce::{Group, Groups};
use super::frame::{FIRST_SLOT, Frame, MATRIX_TEMPORARIES, TEMPORARIES};
use super::liveness::Spans;
use crate::convention::FIXED_REGISTERS;
use crate::mir::{File, Program, Reg};
use crate::target::Chip;
use isowave_ir::lean::*;

/// What the allocator may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Vector registers in all.
    pub vgprs: u32,
    /// Registers in each file that may hold values, to force spills in tests.
    pub scarce: Option<u32>,
    /// Scratch memory that variables and arguments take.
    pub private_bytes: u32,
    /// The slots of each file that callees take.
    pub callee_slots: [u32; 2],
}

#[derive(Clone, Debug)]
pub struct Assignment {
    /// For each virtual register.
    pub homes: Vec<u32>,
    pub frame: Frame,
    /// The registers that the function and its callees may write, one by one and in order.
    pub taken: Vec<Reg>,
}

impl Assignment {
    /// One more than the highest vector register that is taken.
    pub fn vgprs(&self) -> u32 {
        let highest = self.taken.last().filter(|reg| reg.file == File::Vector);
        highest.map_or(0, |reg| reg.index + 1)
    }
}

/// How many slots are tried for one group.
const SEARCHED: u32 = 128;

/// When each of a row of registers or slots is taken.
#[derive(Default)]
struct Row(Vec<Calendar>);

impl Row {
    #[inline]
    fn has_room(&self, columns: &[Spans], first: u32) -> bool {
        let (row, mut column) = (self.0.as_slice(), 0);
        while column < columns.len() && first as usize + column < row.len() {
            if !row[first as usize + column].is_free(&columns[column]) {
                return false;
            }
            column += 1;
        }
        true
    }

    /// The room that `group` must have or wishes for, or else the lowest below `limit`.
    fn find(&self, group: &Group, columns: &[Spans], limit: u32) -> Option<u32> {
        let fits =
            |first: &u32| first + columns.len() as u32 <= limit && self.has_room(columns, *first);
        let (fixed, wish) = (group.fixed.map(u32::from), group.wish.map(u32::from));
        assert!(
            fixed.is_none_or(|first| self.has_room(columns, first)),
            "two values need one fixed register"
        );
        let anywhere = (0..limit).step_by(group.alignment.into());
        (fixed.or(wish.filter(fits))).or_else(|| anywhere.find(fits))
    }

    fn take(&mut self, all: &Groups, at: usize, limit: u32) -> Option<u32> {
        let first = self.find(&all.groups[at], all.columns(at), limit)?;
        Some(self.occupy(all.columns(at), first))
    }

    /// Room in a row that has no limit. In a long one the search goes on from `next`, and gives up
    /// after a while.
    fn take_slots(&mut self, all: &Groups, at: usize, next: &mut u32) -> u32 {
        let (columns, step) = (all.columns(at), u32::from(all.groups[at].alignment));
        let end = (self.0.len() as u32).next_multiple_of(step);
        let mut first = if end > SEARCHED {
            next.next_multiple_of(step)
        } else {
            0
        };
        let mut found = end;
        for _ in 0..SEARCHED.min(end / step) {
            first %= end;
            if self.has_room(columns, first) {
                found = first;
                break;
            }
            first += step;
        }
        *next = first;
        self.occupy(columns, found)
    }

    fn occupy(&mut self, columns: &[Spans], first: u32) -> u32 {
        let end = first as usize + columns.len();
        if self.0.len() < end {
            self.0.resize(end, Calendar::default());
        }
        for (taken, spans) in self.0[first as usize..].iter_mut().beside(columns) {
            taken.book(spans);
        }
        first
    }

    fn taken(&self, file: File) -> impl Iterator<Item = Reg> {
        let used = (0..)
            .beside(&self.0)
            .such_that(|(_, calendar)| !calendar.is_empty());
        used.map(move |(index, _)| Reg {
            file,
            index,
            size: 1,
        })
    }
}

impl Assignment {
    /// Assigns one file, of which `total` registers exist. `homes` is by group for now.
    fn assign_file(&mut self, all: &Groups, file: File, total: u32, scarce: u32, mut banks: Banks) {
        let groups = &all.groups;
        let spans = |at: usize| all.columns(at).iter().flat_each(|spans| &spans.0);
        let mut order = Vec::new();
        for (at, group) in groups.iter().enumerate() {
            if group.file == file
                && let Some(start) = spans(at).map(|span| span.start).least()
            {
                // Fixed ones go first, then those with a wish, then the widest, each in order of time.
                let freedom =
                    2 * u64::from(group.fixed.is_none()) + u64::from(group.wish.is_none());
                let narrowness = u64::from(!group.size);
                order.push((freedom << 40 | narrowness << 32 | u64::from(start), at));
            }
        }
        arrange_by_rank(&mut order);
        let mut registers = Row::default();
        let fits = order.iter().all(|&(_, at)| {
            let (group, columns, limit) = (&groups[at], all.columns(at), total.min(scarce));
            let Some(lowest) = registers.find(group, columns, limit) else {
                return false;
            };
            let is_free = |first: u32| {
                first + columns.len() as u32 <= limit && registers.has_room(columns, first)
            };
            let home = banks.choose(at, lowest, |first| {
                group.fixed.or(group.wish).is_none() && is_free(first)
            });
            self.homes[at] = registers.occupy(columns, home);
            true
        });
        if fits {
            return self.taken.push_all(registers.taken(file));
        }

        let is_fragment =
            |group: &Group| file == File::Vector && group.file == file && group.size > 4;
        let size = if groups.iter().any(is_fragment) {
            MATRIX_TEMPORARIES
        } else {
            TEMPORARIES
        };
        let limit = (total - size).min(scarce) & !3;
        for &mut (ref mut rank, at) in &mut order {
            let length: f32 = spans(at).sum_of(|span| (span.end - span.start) as f32);
            // Positive floats order as their bits do.
            let sparseness = !(groups[at].weight / length).to_bits();
            *rank = u64::from(groups[at].fixed.is_none()) << 32 | u64::from(sparseness);
        }
        arrange_by_rank(&mut order);
        let (mut registers, mut slots) = (Row::default(), Row::default());
        let first_slot = self.frame.slots[file as usize].next_multiple_of(4);
        let mut next_slot = 0;
        for &(_, at) in &order {
            let slot = || FIRST_SLOT + first_slot + slots.take_slots(all, at, &mut next_slot);
            self.homes[at] = registers.take(all, at, limit).unwrap_or_else(slot);
        }
        let temporaries = Reg {
            file,
            index: limit.max(FIXED_REGISTERS),
            size: size as u8,
        };
        self.frame.temporaries[file as usize] = Some(temporaries);
        self.frame.slots[file as usize] = first_slot + slots.0.len() as u32;
        self.taken.push_all(registers.taken(file));
        self.taken
            .push_all((0..temporaries.size).map(|n| temporaries.dword(n)));
    }
}

pub fn assign(program: &Program, all: Groups, chip: &Chip, limits: Limits) -> Assignment {
    let mut this = Assignment {
        homes: vec![0; all.groups.len()],
        frame: Frame::new(chip, limits.private_bytes, limits.callee_slots),
        taken: Vec::new(),
    };
    let scarce = limits.scarce.unwrap_or(u32::MAX);
    for &(file, total) in &[
        (File::Scalar, this.frame.spare.index),
        (File::Vector, limits.vgprs),
    ] {
        this.assign_file(&all, file, total, scarce, Banks::new(program, &all, file));
    }
    this.taken.arrange();
    this.taken.dedup();
    let home = |(at, column): (usize, u8)| this.homes[at] + u32::from(column);
    let virtuals = 0..program.virtuals.len() as u32;
    this.homes = virtuals.map_vec(|index| home(all.position(index)));
    this
}
