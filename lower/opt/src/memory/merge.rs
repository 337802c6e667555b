//! Merges neighbouring loads, or stores, into accesses of 8 and 16 bytes where alignment is known.
//!
//! Needs spaces inferred and offsets folded. Loads meet at the first of them and stores at the last,
//! within a run of instructions in which nothing else may touch the same memory.

use isowave_ir::lean::*;
use isowave_ir::{
    Arena, Flags, Function, Imm, InstId, Mem, Module, Object, ObjectData, Op, Region, Space, Stmt,
    Table, Type, Value, Width,
};

use super::alias::{Effect, Effects};
use crate::edit::Replacements;

/// How many different addresses are watched at once, which keeps the pass linear.
const MAX_GROUPS: usize = 32;

pub fn merge_accesses(module: &mut Module, effects: &Effects) {
    let (func, objects) = (&mut module.functions[module.entry], &module.objects);
    let mut pass = Merge {
        replacements: Replacements::default(),
        zeros: trailing_zeros(func, objects),
        fates: Table::filled(func.insts.len(), Fate::Stays),
        groups: Vec::new(),
        effects,
        func,
    };
    for region in pass.func.regions_under(pass.func.body) {
        pass.region(region);
    }
    pass.replacements.apply(pass.func, pass.func.body);
}

/// How many low bits of each integer and pointer are zero. Shared objects start on 16 bytes.
fn trailing_zeros(func: &Function, objects: &Arena<Object, ObjectData>) -> Table<Value, u32> {
    let mut zeros = Table::filled(func.values.len(), 0);
    func.walk_insts(func.body, |inst| {
        let of = |i: usize| {
            func.as_const(inst.args[i])
                .map_or(zeros[inst.args[i]], u64::trailing_zeros)
        };
        let count = match (inst.op, inst.imm) {
            (_, Imm::Object(object)) if objects[object].space() == Space::Shared => 4,
            (_, Imm::Object(object)) => objects[object].align.trailing_zeros(),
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
    Becomes(InstId),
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
    replacements: Replacements,
    zeros: Table<Value, u32>,
    fates: Table<InstId, Fate>,
    groups: Vec<Group>,
}

impl Merge<'_> {
    fn region(&mut self, region: Region) {
        let mut stmts = std::mem::take(&mut self.func.regions[region].stmts);
        for (place, &stmt) in stmts.iter().enumerate() {
            match stmt {
                Stmt::Inst(id) if self.func.insts[id].op.is_pure() => {}
                Stmt::Inst(id) => self.inst(id, place),
                Stmt::Construct(_) => self.close(|_| true),
            }
        }
        self.close(|_| true);
        stmts.retain_mut(|stmt| match *stmt {
            Stmt::Inst(id) if let Fate::Becomes(merged) = self.fates[id] => {
                *stmt = Stmt::Inst(merged);
                true
            }
            Stmt::Inst(id) => matches!(self.fates[id], Fate::Stays),
            Stmt::Construct(_) => true,
        });
        self.func.regions[region].stmts = stmts;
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
        let single = inst.args.len() + inst.results.len() == 2 && mem.width == Width::Full;
        let fits = single && ty.space().is_none() && self.func.ty(pointer) != Type::FLAT;
        let joins =
            |group: &Group| fits && (group.op, group.pointer, group.ty) == (inst.op, pointer, ty);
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
            let (mut rest, size) = (group.members.as_slice(), group.ty.bytes());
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
                let count = [4, 2]
                    .into_iter()
                    .find(|&count| count as u32 * size <= align && adjacent(count))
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
        let data = members
            .iter()
            .filter_map(|member| self.func.insts[member.2].args.get(1).copied());
        let args = [group.pointer].into_iter().chain(data).collect_vec();
        let types = vec![
            group.ty;
            if group.op == Op::Load {
                members.len()
            } else {
                0
            }
        ];
        let merged = self.func.add_inst(
            group.op,
            Imm::Mem(mem),
            args,
            &types,
            self.func.insts[anchor].loc,
        );
        for (member, result) in members.iter().zip(self.func.insts[merged].results.iter()) {
            self.replacements
                .set(self.func.insts[member.2].result(), result);
        }
        members
            .iter()
            .for_each(|member| self.fates[member.2] = Fate::Goes);
        self.fates[anchor] = Fate::Becomes(merged);
    }
}
