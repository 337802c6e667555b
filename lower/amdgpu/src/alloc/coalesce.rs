//! Joins tuples that a copy relates into groups that share registers, hottest copies first.
//!
//! Two registers interfere only where they hold different values (Boissinot and others,
//! "Revisiting Out-of-SSA Translation"), so a dword may sit inside a tuple and live on beside it.

use super::liveness::{Liveness, Spans};
use crate::isa::{Flags, Op};
use crate::mir::{File, Program, Reg};
use crate::target::Chip;
use isowave_ir::lean::*;
use std::ops::Range;

/// Virtual registers that are given one home together.
#[derive(Debug)]
pub struct Group {
    pub file: File,
    /// The dwords of the home, as places in [`Groups::spans`].
    pub columns: Range<usize>,
    members: Few<u32>,
    pub alignment: u32,
    pub fixed: Option<u32>,
    /// The home in which a copy to or from a fixed register costs nothing.
    pub wish: Option<u32>,
    pub weight: f32,
}

pub struct Groups {
    /// A group that was merged into another is left with no columns.
    pub groups: Vec<Group>,
    /// When each column is in use.
    pub spans: Vec<Spans>,
    /// Each virtual register's group, and its column there.
    pub position: Vec<(usize, usize)>,
}

impl Groups {
    pub fn columns(&self, at: usize) -> &[Spans] {
        &self.spans[self.groups[at].columns.clone()]
    }

    fn fixed_home(&self, reg: Reg) -> Option<u32> {
        let (at, column) = self.position[reg.index as usize];
        Some(self.groups[at].fixed? + column as u32)
    }

    fn wish(&mut self, reg: Reg, home: u32) {
        let (at, column) = self.position[reg.index as usize];
        let group = &mut self.groups[at];
        let first = home.checked_sub(column as u32);
        group.wish = group
            .wish
            .or(first.filter(|first| first.is_multiple_of(group.alignment)));
    }

    fn join(&mut self, a: Reg, b: Reg) {
        let (mut outer, mut inner) = (
            self.position[a.index as usize],
            self.position[b.index as usize],
        );
        let size = |at: usize| (self.groups[at].columns.len(), self.groups[at].members.len());
        if size(outer.0) < size(inner.0) {
            std::mem::swap(&mut outer, &mut inner);
        }
        let Some(offset) = outer.1.checked_sub(inner.1) else {
            return;
        };
        let Ok([host, guest]) = self.groups.get_disjoint_mut([outer.0, inner.0]) else {
            return;
        };
        let pairs = host.columns.clone().skip(offset).zip(guest.columns.clone());
        if offset + guest.columns.len() > host.columns.len()
            || !(offset as u32).is_multiple_of(guest.alignment)
            || (pairs.clone()).any(|(a, b)| self.spans[a].clashes(&self.spans[b]))
        {
            return;
        }
        for (column, added) in pairs {
            let added = std::mem::take(&mut self.spans[added]);
            self.spans[column].absorb(added);
        }
        for &member in &guest.members {
            let position = &mut self.position[member as usize];
            *position = (outer.0, position.1 + offset);
        }
        host.members.push_all(guest.members.iter().copied());
        (guest.columns, guest.members) = (0..0, Few::None);
        host.weight += guest.weight;
    }
}

pub fn coalesce(program: &Program, live: Liveness, chip: &Chip) -> Groups {
    let mut values: Vec<u32> = (0..program.virtuals.len() as u32).collect_vec();
    let is_variable = |reg: Reg| program.virtuals[reg.index as usize].variable;
    let (mut ties, mut copies, mut accumulators) = (Vec::new(), Vec::new(), Vec::new());
    for block in &program.blocks {
        for inst in &block.insts {
            ties.push_all(inst.tie().map(|(def, src)| (0, def, src)));
            // An accumulator may not share registers with a factor, even one that equals it.
            if let Some((_, sum)) = inst.tie().filter(|_| inst.op.has(Flags::MATRIX)) {
                sum.indices().for_each(|index| values[index] = index as u32);
            }
            let (pairs, srcs) = match inst.op {
                Op::copy => (&mut copies, &inst.srcs[..]),
                Op::v_fma_f32 if (inst.neg | inst.abs) == 0 => (&mut accumulators, &inst.srcs[2..]),
                _ => continue,
            };
            for (def, src) in inst.defs.iter().zip(srcs) {
                let Some((def, src)) = def.reg().zip(src.reg()) else {
                    continue;
                };
                if def.file == src.file {
                    pairs.push((block.loop_depth, def, src));
                    if inst.op == Op::copy && !is_variable(def) && !is_variable(src) {
                        values[def.index as usize] = values[src.index as usize];
                    }
                }
            }
        }
    }

    let mut all = Groups {
        groups: Vec::with_capacity(program.virtuals.len()),
        spans: live.spans,
        position: Vec::with_capacity(program.virtuals.len()),
    };
    for (index, register) in program.virtuals.iter().enumerate() {
        let tuple = register.tuple;
        if tuple.index as usize == index {
            all.groups.push(Group {
                file: tuple.file,
                columns: tuple.indices(),
                members: Few::None,
                alignment: chip.alignment(tuple),
                fixed: None,
                wish: None,
                weight: 0.0,
            });
        }
        for span in all.spans[index].0.iter_mut() {
            span.value = values[index];
        }
        let at = all.groups.len() - 1;
        let group = &mut all.groups[at];
        all.position.push((at, index - group.columns.start));
        group.members.push(index as u32);
        group.weight += live.weights[index];
    }
    for &(tuple, physical) in &program.fixed {
        all.groups[all.position[tuple.index as usize].0].fixed = Some(physical);
    }

    // A copy that stays costs an instruction; an accumulator that moves, only a longer encoding.
    copies.arrange_by_key(|&(depth, ..)| std::cmp::Reverse(depth));
    let mut wishes = Vec::new();
    for (_, def, src) in ties.into_iter().chain(copies).chain(accumulators) {
        match (all.fixed_home(def), all.fixed_home(src)) {
            (None, None) => all.join(def, src),
            (Some(home), _) => wishes.push((src, home)),
            (_, Some(home)) => wishes.push((def, home)),
        }
    }
    for (reg, home) in wishes {
        all.wish(reg, home);
    }
    all
}
