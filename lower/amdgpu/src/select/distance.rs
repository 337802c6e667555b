//! Addresses in a slice of under 4 GB, as its start and an unsigned dword, whatever the index is made of.
//!
//! An access is within its slice, though its pointer may lie before that by the access's offset. So the
//! dword has the greatest offset of the pointer's accesses added, and each takes that off its own.

use super::emit::Derived;
use super::{Aim, Selector, Val};
use crate::mir::{Operand, imm};
use isowave_ir::lean::*;
use isowave_ir::{Function, Inst, Module, Object, ObjectData, Op, Value};

/// The offsets, either way, for which that sum cannot wrap.
const MAX_OFFSET: u32 = (u32::MAX - 2 * ObjectData::SHORT) / 2;

#[derive(Default)]
pub struct Distances {
    /// The greatest offset of each pointer's accesses, and at least zero.
    reaches: Map<Value, i32>,
    /// Each pointer's slice, the start of that, and the low half of its distance from there.
    pointers: Map<Value, (Object, Val, Operand)>,
    /// That distance plus the reach.
    furthest: Map<Value, Operand>,
}

fn is_small(object: &ObjectData) -> bool {
    object.is_short() && object.align <= 2
}

impl Distances {
    pub fn of(module: &Module, func: &Function) -> Distances {
        let mut all = Distances::default();
        if module.objects.values().any(is_small) {
            func.walk_insts(func.body, |inst| {
                if let Some(mem) = inst.mem()
                    && mem.object.is_some_and(|id| is_small(&module.objects[id]))
                    && mem.offset.unsigned_abs() <= MAX_OFFSET
                {
                    let reach = all.reaches.entry(inst.args[0]).or_insert(0);
                    *reach = mem.offset.max(*reach);
                }
            });
        }
        all
    }
}

impl Selector<'_> {
    pub(super) fn note_start(&mut self, pointer: Value, object: Object, start: Val) {
        if is_small(&self.module.objects[object]) && self.aim != Aim::FewScalars {
            (self.distances.pointers).insert(pointer, (object, start, imm(0)));
        }
    }

    pub(super) fn note_distance(&mut self, result: Value, pointer: Value, offset: Value) {
        let Some(&(object, start, before)) = self.distances.pointers.get(&pointer) else {
            return;
        };
        let step = self.cached(Derived::LowHalf(offset), |this| {
            for &op in &[Op::Shl, Op::Mul] {
                if let Some((index, bits)) = this.func.with_const(offset, op)
                    && (op == Op::Mul || bits < 32)
                {
                    let index = this.val(index).low;
                    return this.binary(op, index, imm(bits as u32)).into();
                }
            }
            this.val(offset).low.into()
        });
        let distance = self.binary(Op::Add, before, step.low);
        (self.distances.pointers).insert(result, (object, start, distance));
        if let Some(&reach) = self.distances.reaches.get(&result) {
            let furthest = self.cached(Derived::Offset(distance.into(), reach.into()), |this| {
                this.binary(Op::Add, distance, imm(reach as u32)).into()
            });
            self.distances.furthest.insert(result, furthest.low);
        }
    }

    /// An access's address as a scalar, an unsigned dword and an offset.
    pub(super) fn by_distance(&self, access: &Inst) -> Option<(Val, Operand, i64)> {
        let (all, pointer, mem) = (&self.distances, access.args[0], access.mem()?);
        let &(object, start, _) = all.pointers.get(&pointer)?;
        if mem.object != Some(object) || mem.offset.unsigned_abs() > MAX_OFFSET {
            return None;
        }
        let offset = mem.offset - all.reaches.get(&pointer)?;
        Some((start, *all.furthest.get(&pointer)?, offset.into()))
    }
}
