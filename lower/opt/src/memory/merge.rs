//! Merges neighbouring loads, or stores, where alignment is known: bytes and halves into words, and
//! words into accesses of 8 and 16 bytes.
//!
//! Needs spaces inferred and offsets folded. Loads meet at the first of them and stores at the last,
//! within a run of instructions in which nothing else may touch the same memory.

use std::ops::Range;

use isowave_ir::lean::*;
use isowave_ir::{
    Arena, Flags, Function, Imm, Inst, InstId, Kernel, Loc, Mem, Module, Object, ObjectData,
    ObjectKind, Op, Region, Stmt, Table, Type, Value, Width,
};

use super::alias::{Effect, Effects, bytes_of};
use super::alignment::{Wishes, trailing_zeros};
use super::words;
use crate::edit::Replacements;

/// How many different addresses are watched at once, which keeps the pass linear.
const MAX_GROUPS: usize = 32;
const MAX_MEMBERS: usize = 256;
/// So many accesses at constant places are worth a test of alignment.
const MANY: usize = 16;

/// Which accesses are merged.
#[derive(Clone, Copy, PartialEq)]
pub enum Sizes {
    /// Leaves shifts and masks for the simplifier.
    BelowWords,
    Words,
}

impl Sizes {
    fn of(mem: &Mem) -> Self {
        match mem.width {
            Width::Full => Sizes::Words,
            _ => Sizes::BelowWords,
        }
    }
}

/// Says whether it merged any.
pub fn merge_accesses(
    module: &mut Module,
    effects: &Effects,
    sizes: Sizes,
    wishes: &mut Wishes,
) -> bool {
    let func = &mut module.functions[module.entry];
    let is_wanted = |inst: &Inst| {
        matches!(inst.op, Op::Load | Op::Store) && inst.mem().map(Sizes::of) == Some(sizes)
    };
    if !func.insts.values().any(is_wanted) {
        return false;
    }
    let mut pass = Merge {
        sizes,
        merged: Vec::new(),
        replacements: Replacements::default(),
        zeros: trailing_zeros(func),
        objects: &module.objects,
        kernel: &module.kernel,
        wishes,
        fates: Table::filled(func.insts.len(), Fate::Stays),
        groups: Vec::new(),
        effects,
        func,
    };
    for &region in &pass.func.regions_under(pass.func.body) {
        pass.region(region);
    }
    pass.replacements.apply(pass.func, pass.func.body);
    !pass.merged.is_empty()
}

#[derive(Clone, Copy)]
enum Fate {
    Stays,
    Goes,
    /// Those at this place in [`Merge::merged`].
    Becomes(usize),
}

/// Loads, or stores, of one type from one pointer that nothing separates.
struct Group {
    op: Op,
    pointer: Value,
    ty: Type,
    mem: Mem,
    /// What its members may touch, later ones included.
    effect: Effect,
    /// Offset, place in the region, instruction.
    members: Vec<(i32, usize, InstId)>,
    /// The bytes after its pointer whose stores may come to stand after its first load.
    stored: Vec<Range<i32>>,
}

impl Group {
    fn bytes_at(&self, offset: i32) -> Range<i32> {
        offset..offset + self.mem.width.bytes(self.ty) as i32
    }

    /// Whether a load or a store of these bytes after its pointer lets it go on, as in `p[0] += 1; p[1] += 1`.
    fn passes(&mut self, op: Op, bytes: Range<i32>) -> bool {
        let meets = |own: &Range<i32>| own.start < bytes.end && bytes.start < own.end;
        match (self.op, op) {
            (Op::Load, Op::Load) => !self.stored.iter().any(meets),
            (Op::Load, _) => {
                self.stored.push(bytes);
                self.stored.len() < MAX_MEMBERS
            }
            _ => !self.members.iter().any(|own| meets(&self.bytes_at(own.0))),
        }
    }
}

/// The first of these counts of members that lie side by side, and that one access so aligned can take.
fn run_of(counts: &[usize], members: &[(i32, usize, InstId)], size: u32, align: u32) -> usize {
    let widest = align.min(if size < 4 { 4 } else { 16 });
    let fits = |&count: &usize| {
        let span = (count as u32 - 1) * size;
        let last = members.get(count - 1);
        span + size <= widest && last.is_some_and(|last| last.0 == members[0].0 + span as i32)
    };
    counts.iter().copied().find(fits).unwrap_or(1)
}

struct Merge<'f> {
    func: &'f mut Function,
    objects: &'f Arena<Object, ObjectData>,
    kernel: &'f Kernel,
    wishes: &'f mut Wishes,
    effects: &'f Effects,
    sizes: Sizes,
    merged: Vec<Vec<Stmt>>,
    replacements: Replacements,
    zeros: Table<Value, u32>,
    fates: Table<InstId, Fate>,
    groups: Vec<Group>,
}

impl Merge<'_> {
    fn region(&mut self, region: Region) {
        let stmts = std::mem::take(&mut self.func.regions[region].stmts);
        for (place, &stmt) in stmts.iter().enumerate() {
            match stmt {
                Stmt::Inst(id) if self.func.insts[id].op.is_pure() => {}
                Stmt::Inst(id) => self.inst(id, place),
                Stmt::Construct(_) => self.close(&mut |_| true),
            }
        }
        self.close(&mut |_| true);
        let mut kept = Vec::with_capacity(stmts.len());
        for &stmt in &stmts {
            match stmt {
                Stmt::Inst(id) if let Fate::Becomes(at) = self.fates[id] => {
                    kept.append(&mut self.merged[at])
                }
                Stmt::Inst(id) if let Fate::Goes = self.fates[id] => {}
                _ => kept.push(stmt),
            }
        }
        self.func.regions[region].stmts = kept;
    }

    fn inst(&mut self, id: InstId, place: usize) {
        let inst = self.func.insts[id].clone();
        let effect = self.effects.of(self.func, &inst);
        let (Some((pointer, _, end)), Some(&mem)) = (bytes_of(self.func, &inst), inst.mem()) else {
            // A check may be all that makes the next access safe.
            return self
                .close(&mut |group| inst.op.is(Flags::PANICS) || group.effect.conflicts(effect));
        };
        let ty = self
            .func
            .ty(inst.args.get(1).copied().unwrap_or_else(|| inst.result()));
        let single = inst.args.len() + inst.results.len() == 2 && Sizes::of(&mem) == self.sizes;
        let fits = single && ty.space().is_none() && self.func.ty(pointer) != Type::FLAT;
        let joins = |group: &Group| {
            fits && (group.op, group.pointer, group.ty) == (inst.op, pointer, ty)
                && group.mem.width.bytes(ty) == mem.width.bytes(ty)
        };
        let crowded = self.groups.len() >= MAX_GROUPS;
        let bytes = mem.offset..i32::try_from(end).unwrap_or(i32::MAX);
        self.close(&mut |group| match joins(group) {
            true => {
                group.members.len() >= MAX_MEMBERS
                    || group.members.iter().any(|member| member.0 == mem.offset)
                    || !group.passes(inst.op, bytes.clone())
            }
            false if !crowded && group.effect.conflicts(effect) && group.pointer == pointer => {
                !group.passes(inst.op, bytes.clone())
            }
            false => crowded || group.effect.conflicts(effect),
        });
        match self.groups.iter_mut().find(|group| joins(group)) {
            Some(group) => group.members.push((mem.offset, place, id)),
            None if fits => self.groups.push(Group {
                stored: self.pending_stores(pointer),
                op: inst.op,
                pointer,
                ty,
                mem,
                effect: Effect {
                    reads: effect.reads.widened(),
                    writes: effect.writes.widened(),
                },
                members: vec![(mem.offset, place, id)],
            }),
            None => {}
        }
    }

    /// The bytes after a pointer whose stores may yet move down.
    fn pending_stores(&self, pointer: Value) -> Vec<Range<i32>> {
        let mut all = Vec::new();
        for group in &self.groups {
            if (group.op, group.pointer) == (Op::Store, pointer) {
                all.push_all(group.members.iter().map(|member| group.bytes_at(member.0)));
            }
        }
        all
    }

    fn close(&mut self, ends: &mut dyn FnMut(&mut Group) -> bool) {
        let ended: Vec<Group> = self.groups.extract_if(.., ends).collect_vec();
        for mut group in ended {
            group.members.arrange();
            let (mut rest, size) = (group.members.as_slice(), group.mem.width.bytes(group.ty));
            while let [(offset, _, first), ..] = *rest {
                let stated = self.func.insts[first].mem().map_or(1, |mem| mem.align);
                let within = 1 << self.zeros[group.pointer].min(offset.trailing_zeros());
                let object = group.mem.object.map(|object| &self.objects[object]);
                let placed = object.map_or(1, ObjectData::placed_align);
                let mut align = stated.max(placed.min(within)).min(16);
                // Only a type of 16 bytes or more gives a buffer that alignment, so a fourth word is there.
                let mut count = match group.mem.invariant && size == 4 {
                    true => run_of(&[4, 3, 2], rest, size, align),
                    false => run_of(&[4, 2], rest, size, align),
                };
                let more = run_of(&[4, 2], rest, size, within);
                // All threads share loads at constant places, of which a few are not worth a launch's failing.
                if more > count
                    && let Some(&ObjectKind::Buffer { param, .. }) = object.map(|data| &data.kind)
                    && let Some((piece, _)) = self.kernel.piece_at(param)
                    && (group.members.len() >= MANY
                        || self.func.args_of(group.pointer, Op::Addr).is_none())
                    && self.wishes.ask(piece, more as u32 * size)
                {
                    (count, align) = (more, more as u32 * size);
                }
                if count > 1 {
                    self.combine(
                        &group,
                        &rest[..count],
                        Mem {
                            offset,
                            align,
                            ..group.mem
                        },
                    );
                }
                rest = &rest[count..];
            }
        }
    }

    fn combine(&mut self, group: &Group, members: &[(i32, usize, InstId)], mem: Mem) {
        let places = members.iter().map(|&(_, place, id)| (place, id));
        let (_, anchor) = if group.op == Op::Load {
            places.min()
        } else {
            places.max()
        }
        .expect("there are members");
        let (loc, parts) = (self.func.insts[anchor].loc, members.iter().map(|m| m.2));
        let merged = match self.sizes {
            Sizes::Words => vec![self.vector(group, &parts.collect_vec(), mem, loc)],
            Sizes::BelowWords => words::join(
                self.func,
                &parts.collect_vec(),
                mem,
                loc,
                &mut self.replacements,
            ),
        };
        for member in members.iter() {
            self.fates[member.2] = Fate::Goes;
        }
        self.fates[anchor] = Fate::Becomes(self.merged.len());
        self.merged.push(merged);
    }

    fn vector(&mut self, group: &Group, parts: &[InstId], mem: Mem, loc: Loc) -> Stmt {
        let data = parts
            .iter()
            .map_some(|&part| self.func.insts[part].args.get(1).copied());
        let args = [group.pointer].each().followed_by(data).collect_vec();
        let types = vec![group.ty; parts.len().next_power_of_two() + 1 - args.len()];
        let merged = (self.func).add_inst(group.op, Imm::Mem(mem), args, &types, loc);
        for (&part, result) in parts.iter().beside(self.func.insts[merged].results.iter()) {
            self.replacements
                .set(self.func.insts[part].result(), result);
        }
        Stmt::Inst(merged)
    }
}
