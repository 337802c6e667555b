//! Merges neighbouring loads, or stores, where alignment is known: bytes and halves into words, and
//! words into accesses of 8 and 16 bytes.
//!
//! Needs spaces inferred and offsets folded. Loads meet at the first of them and stores at the last,
//! within a run of instructions in which nothing else may touch the same memory.

use isowave_ir::lean::*;
use isowave_ir::{
    Arena, Flags, Function, Imm, Inst, InstId, Loc, Mem, Module, Object, ObjectData, Op, Region,
    Stmt, Table, Type, Value, Width,
};

use super::alias::{Effect, Effects};
use super::words;
use crate::edit::Replacements;

/// How many different addresses are watched at once, which keeps the pass linear.
const MAX_GROUPS: usize = 32;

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
pub fn merge_accesses(module: &mut Module, effects: &Effects, sizes: Sizes) -> bool {
    let (func, objects) = (&mut module.functions[module.entry], &module.objects);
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
        zeros: trailing_zeros(func, objects),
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

/// How many low bits of each integer and pointer are zero.
fn trailing_zeros(func: &Function, objects: &Arena<Object, ObjectData>) -> Table<Value, u32> {
    let mut zeros = Table::filled(func.values.len(), 0);
    func.walk_insts(func.body, |inst| {
        let of = |i: usize| {
            func.as_const(inst.args[i])
                .map_or(zeros[inst.args[i]], u64::trailing_zeros)
        };
        let count = match (inst.op, inst.imm) {
            (_, Imm::Object(object)) => objects[object].placed_align().trailing_zeros(),
            (Op::Add | Op::Sub | Op::PtrAdd | Op::Or | Op::Xor, _) => of(0).min(of(1)),
            (Op::Mul, _) => of(0) + of(1),
            (Op::And, _) => of(0).max(of(1)),
            (Op::Shl, _) => of(0) + func.as_const(inst.args[1]).map_or(0, |by| by as u32 % 32),
            (Op::ZExt | Op::SExt | Op::Trunc, _) => of(0),
            _ => return,
        };
        zeros[inst.result()] = count.min(4);
    });
    zeros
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
}

struct Merge<'f> {
    func: &'f mut Function,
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
                Stmt::Construct(_) => self.close(|_| true),
            }
        }
        self.close(|_| true);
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
        let (Op::Load | Op::Store, Some(&mem)) = (inst.op, inst.mem()) else {
            // A check may be all that makes the next access safe.
            return self.close(|group| inst.op.is(Flags::PANICS) || group.effect.conflicts(effect));
        };
        let (pointer, ty) = (
            inst.args[0],
            self.func
                .ty(inst.args.get(1).copied().unwrap_or_else(|| inst.result())),
        );
        let single = inst.args.len() + inst.results.len() == 2 && Sizes::of(&mem) == self.sizes;
        let fits = single && ty.space().is_none() && self.func.ty(pointer) != Type::FLAT;
        let joins = |group: &Group| {
            fits && (group.op, group.pointer, group.ty) == (inst.op, pointer, ty)
                && group.mem.width.bytes(ty) == mem.width.bytes(ty)
        };
        let crowded = self.groups.len() >= MAX_GROUPS;
        self.close(|group| match joins(group) {
            true => {
                group.members.len() >= 256
                    || group.members.iter().any(|member| member.0 == mem.offset)
            }
            false => crowded || group.effect.conflicts(effect),
        });
        match self.groups.iter_mut().find(|group| joins(group)) {
            Some(group) => group.members.push((mem.offset, place, id)),
            None if fits => self.groups.push(Group {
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

    fn close(&mut self, ends: impl Fn(&Group) -> bool) {
        let ended: Vec<Group> = self
            .groups
            .extract_if(.., |group| ends(group))
            .collect_vec();
        for mut group in ended {
            group.members.arrange();
            let (mut rest, size) = (group.members.as_slice(), group.mem.width.bytes(group.ty));
            let widest = if size < 4 { 4 } else { 16 };
            while let [(offset, _, first), ..] = *rest {
                let stated = self.func.insts[first].mem().map_or(1, |mem| mem.align);
                let align = stated
                    .max(1 << self.zeros[group.pointer].min(offset.trailing_zeros()))
                    .min(16);
                let adjacent = |count: usize| {
                    rest.get(count - 1).is_some_and(|last| {
                        last.0 == offset + (count as u32 - 1) as i32 * size as i32
                    })
                };
                // Only a type of 16 bytes or more gives a buffer that alignment, so a fourth word is there.
                let counts: &[usize] = if group.mem.invariant && size == 4 {
                    &[4, 3, 2]
                } else {
                    &[4, 2]
                };
                let count = (counts.iter().copied())
                    .find(|&count| count as u32 * size <= align.min(widest) && adjacent(count))
                    .unwrap_or(1);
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
