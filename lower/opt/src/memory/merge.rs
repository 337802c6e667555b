//! Merges neighbouring loads, or stores, where alignment is known: bytes and halves into words, and
//! words into accesses of 8 and 16 bytes.
//!
//! Needs spaces inferred and offsets folded. Loads meet at the first of them and stores at the last,
//! within a run of instructions in which nothing else may touch the same memory.

use std::ops::Range;

use isowave_ir::lean::*;
use isowave_ir::{
    Flags, Function, Inst, InstId, Mem, Module, Op, Region, Stmt, Table, Type, Value, Width,
};

use super::alias::{Effect, Effects, bytes_of};
use super::alignment::{Wishes, trailing_zeros};
use super::join::Joiner;
use super::origins::Origins;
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
        origins: Origins::new(&module.objects, &module.kernel),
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    start: i32,
    end: i32,
    /// In the region.
    place: usize,
    inst: InstId,
}

/// Loads, or stores, from one pointer that nothing separates.
struct Group {
    op: Op,
    pointer: Value,
    mem: Mem,
    /// What its members may touch, later ones included.
    effect: Effect,
    members: Vec<Member>,
    /// The bytes after its pointer whose stores may come to stand after its first load.
    stored: Vec<Range<i32>>,
}

impl Group {
    /// Whether a load or a store of these bytes after its pointer lets it go on, as in `p[0] += 1; p[1] += 1`.
    fn passes(&mut self, op: Op, bytes: Range<i32>) -> bool {
        let meets = |own: &Range<i32>| own.start < bytes.end && bytes.start < own.end;
        match (self.op, op) {
            (Op::Load, Op::Load) => !self.stored.iter().any(meets),
            (Op::Load, _) => {
                self.stored.push(bytes);
                self.stored.len() < MAX_MEMBERS
            }
            _ => !self.members.iter().any(|own| meets(&(own.start..own.end))),
        }
    }
}

/// How many of the first members lie side by side and fill an access so aligned, and its bytes. Three
/// quarters are enough for an access of up to `readable` bytes.
fn run_of(members: &[Member], align: u32, readable: u32) -> (usize, u32) {
    let (start, mut end, mut best) = (members[0].start, members[0].end, (1, 0));
    let widest = align.min(if end - start < 4 { 4 } else { 16 });
    for (count, next) in (2..).beside(&members[1..]) {
        let bytes = next.end.abs_diff(start);
        if next.start != end || bytes > widest {
            break;
        }
        let whole = bytes.next_power_of_two();
        if bytes == whole || 4 * bytes == 3 * whole && whole <= readable {
            best = (count, whole);
        }
        end = next.end;
    }
    best
}

struct Merge<'f> {
    func: &'f mut Function,
    origins: Origins<'f>,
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
        // They stay in place, so that `origins` finds every jump.
        let stmts = self.func.regions[region].stmts.clone();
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
        let is_number = ty.is_int() || ty.is_float();
        let fits =
            single && is_number && self.func.ty(pointer) != Type::FLAT && end <= i32::MAX.into();
        let joins = |group: &Group| fits && (group.op, group.pointer) == (inst.op, pointer);
        let crowded = self.groups.len() >= MAX_GROUPS;
        let bytes = mem.offset..i32::try_from(end).unwrap_or(i32::MAX);
        self.close(&mut |group| match joins(group) {
            true => {
                group.members.len() >= MAX_MEMBERS
                    || group
                        .members
                        .iter()
                        .any(|member| member.start == mem.offset)
                    || !group.passes(inst.op, bytes.clone())
            }
            false if !crowded && group.effect.conflicts(effect) && group.pointer == pointer => {
                !group.passes(inst.op, bytes.clone())
            }
            false => crowded || group.effect.conflicts(effect),
        });
        let member = Member {
            start: bytes.start,
            end: bytes.end,
            place,
            inst: id,
        };
        match self.groups.iter_mut().find(|group| joins(group)) {
            Some(group) => group.members.push(member),
            None if fits => self.groups.push(Group {
                stored: self.pending_stores(pointer),
                op: inst.op,
                pointer,
                mem,
                effect: Effect {
                    reads: effect.reads.widened(),
                    writes: effect.writes.widened(),
                },
                members: vec![member],
            }),
            None => {}
        }
    }

    /// The bytes after a pointer whose stores may yet move down.
    fn pending_stores(&self, pointer: Value) -> Vec<Range<i32>> {
        let mut all = Vec::new();
        for group in &self.groups {
            if (group.op, group.pointer) == (Op::Store, pointer) {
                all.push_all(group.members.iter().map(|member| member.start..member.end));
            }
        }
        all
    }

    fn close(&mut self, ends: &mut dyn FnMut(&mut Group) -> bool) {
        let ended: Vec<Group> = self.groups.extract_if(.., ends).collect_vec();
        for mut group in ended {
            group.members.arrange();
            let mut rest = group.members.as_slice();
            let origin = match rest.len() {
                1 => continue,
                _ => self.origins.of(self.func, group.pointer, group.mem.object),
            };
            while let [first, ..] = *rest {
                let offset = first.start;
                let stated = self.func.insts[first.inst].mem().map_or(1, |mem| mem.align);
                let within = 1 << self.zeros[group.pointer].min(offset.trailing_zeros());
                let mut align = stated.max(origin.placed.min(within)).min(16);
                // What is so aligned has a multiple of that many bytes, so they are all there.
                let readable = |bytes: u32| if group.mem.invariant { bytes } else { 0 };
                let (mut count, _) = run_of(rest, align, readable(align));
                let (more, bytes) = run_of(rest, within, readable(origin.unit));
                // All threads share loads at constant places, of which a few are not worth a launch's failing.
                if more > count
                    && !origin.pieces.is_empty()
                    && (group.members.len() >= MANY
                        || self.func.args_of(group.pointer, Op::Addr).is_none())
                    && self.wishes.ask(&origin.pieces, bytes)
                {
                    (count, align) = (more, bytes);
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

    fn combine(&mut self, group: &Group, members: &[Member], mem: Mem) {
        let places = members.iter().map(|member| (member.place, member.inst));
        let (_, anchor) = if group.op == Op::Load {
            places.least()
        } else {
            places.greatest()
        }
        .expect("there are members");
        let parts = members.iter().map_vec(|member| member.inst);
        let mut joiner = Joiner::new(self.func, &mut self.replacements, anchor);
        match self.sizes {
            Sizes::Words => joiner.vector(&parts, mem),
            Sizes::BelowWords => joiner.word(&parts, mem),
        }
        for &part in &parts {
            self.fates[part] = Fate::Goes;
        }
        self.fates[anchor] = Fate::Becomes(self.merged.len());
        self.merged.push(joiner.stmts);
    }
}
