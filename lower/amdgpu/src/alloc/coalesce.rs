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
    /// The dwords of the home are so many, and start at this place in [`Groups::spans`].
    pub size: u8,
    first: u32,
    members: Few<u32>,
    pub alignment: u8,
    pub fixed: Option<u8>,
    /// The home in which a copy to or from a fixed register costs nothing.
    pub wish: Option<u8>,
    pub weight: f32,
}

impl Group {
    fn columns(&self) -> Range<usize> {
        self.first as usize..self.first as usize + usize::from(self.size)
    }
}

pub struct Groups {
    /// A group that was merged into another is left with no columns.
    pub groups: Vec<Group>,
    /// When each column is in use.
    pub spans: Vec<Spans>,
    positions: Vec<(u32, u8)>,
}

impl Groups {
    pub fn columns(&self, at: usize) -> &[Spans] {
        &self.spans[self.groups[at].columns()]
    }

    /// A virtual register's group, and its column there.
    pub fn position(&self, index: u32) -> (usize, u8) {
        let (at, column) = self.positions[index as usize];
        (at as usize, column)
    }

    fn fixed_home(&self, reg: Reg) -> Option<u8> {
        let (at, column) = self.position(reg.index);
        Some(self.groups[at].fixed? + column)
    }

    fn wish(&mut self, reg: Reg, home: u8) {
        let (at, column) = self.position(reg.index);
        let group = &mut self.groups[at];
        let first = home.checked_sub(column);
        group.wish = group
            .wish
            .or(first.filter(|first| first.is_multiple_of(group.alignment)));
    }

    fn join(&mut self, a: Reg, b: Reg) {
        let (mut outer, mut inner) = (self.position(a.index), self.position(b.index));
        let size = |at: usize| (self.groups[at].size, self.groups[at].members.len());
        if size(outer.0) < size(inner.0) {
            std::mem::swap(&mut outer, &mut inner);
        }
        let Some(offset) = outer.1.checked_sub(inner.1) else {
            return;
        };
        let Ok([host, guest]) = self.groups.get_disjoint_mut([outer.0, inner.0]) else {
            return;
        };
        let pairs = host.columns().skip(offset.into()).beside(guest.columns());
        if offset + guest.size > host.size
            || !offset.is_multiple_of(guest.alignment)
            || (pairs.clone()).any(|(a, b)| self.spans[a].clashes(&self.spans[b]))
        {
            return;
        }
        for (column, added) in pairs {
            let added = std::mem::take(&mut self.spans[added]);
            self.spans[column].absorb(added);
        }
        for &member in &guest.members {
            let position = &mut self.positions[member as usize];
            *position = (outer.0 as u32, position.1 + offset);
        }
        host.members.push_all(guest.members.iter().copied());
        (guest.size, guest.members) = (0, Few::None);
        host.weight += guest.weight;
    }
}

pub fn coalesce(program: &Program, live: Liveness, chip: &Chip) -> Groups {
    let mut values: Vec<u32> = (0..program.virtuals.len() as u32).collect_vec();
    let is_variable = |reg: Reg| program.virtuals[reg.index as usize].variable;
    let (mut ties, mut copies, mut accumulators) = (Vec::new(), Vec::new(), Vec::new());
    for block in &program.blocks {
        for inst in &block.insts {
            ties.push_some(inst.tie().map(|(def, src)| (0, def, src)));
            // An accumulator may not share registers with a factor, even one that equals it.
            if let Some((_, sum)) = inst.tie().filter(|_| inst.op.has(Flags::MATRIX)) {
                for index in sum.indices() {
                    values[index] = index as u32;
                }
            }
            let (pairs, srcs) = match inst.op {
                Op::copy => (&mut copies, &inst.srcs[..]),
                Op::v_fma_f32 if (inst.neg | inst.abs) == 0 => (&mut accumulators, &inst.srcs[2..]),
                _ => continue,
            };
            for (def, src) in inst.defs.iter().beside(srcs) {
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
        positions: Vec::with_capacity(program.virtuals.len()),
    };
    for (index, register) in program.virtuals.iter().enumerate() {
        let tuple = register.tuple;
        if tuple.index as usize == index {
            all.groups.push(Group {
                file: tuple.file,
                size: tuple.size,
                first: tuple.index,
                members: Few::None,
                alignment: chip.alignment(tuple) as u8,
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
        all.positions
            .push((at as u32, (index as u32 - group.first) as u8));
        group.members.push(index as u32);
        group.weight += live.weights[index];
    }
    for &(tuple, physical) in &program.fixed {
        let (at, _) = all.position(tuple.index);
        all.groups[at].fixed = Some(physical as u8);
    }

    // A copy that stays costs an instruction; an accumulator that moves, only a longer encoding.
    copies.arrange_by_key(|&(depth, ..)| std::cmp::Reverse(depth));
    let mut wishes = Vec::new();
    for (_, def, src) in ties
        .each()
        .followed_by(copies.each())
        .followed_by(accumulators.each())
    {
        match (all.fixed_home(def), all.fixed_home(src)) {
            (None, None) => all.join(def, src),
            (Some(home), _) => wishes.push((src, home)),
            (_, Some(home)) => wishes.push((def, home)),
        }
    }
    for &(reg, home) in &wishes {
        all.wish(reg, home);
    }
    all
}
