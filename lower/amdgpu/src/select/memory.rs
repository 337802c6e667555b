//! Pointers, addressing modes, loads and stores.

use super::emit::Derived;
use super::{Selector, Val};
use crate::isa::{self, Op::*};
use crate::mir::{File, Inst, Operand, Reg, Segment, Touches, imm};
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Imm, ObjectKind, Op, Space, Type, Value, Width};

/// Shared-memory instructions take unsigned offsets below this.
const SHARED_OFFSETS: i64 = 1 << 16;

/// A pointer as a sum that an instruction can form itself. The base of a global pointer is a
/// scalar, and that of a 32-bit pointer a constant.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    base: Val,
    index: Operand,
    /// The most that `index` can be.
    bound: u64,
}

impl Selector<'_> {
    fn parts(&self, pointer: Value) -> Option<Parts> {
        let val = self.val(pointer);
        self.addresses.get(&pointer).copied().or(match val.size() {
            1 if val.bits().is_none() => Some(Parts {
                base: Val::word(0),
                index: val.low,
                bound: u32::MAX.into(),
            }),
            _ if val.is_vector() => None,
            _ => Some(Parts {
                base: val,
                index: imm(0),
                bound: 0,
            }),
        })
    }

    pub(super) fn pointer(&mut self, inst: &ir::Inst) -> Val {
        match (inst.op, inst.imm) {
            (_, Imm::Object(object)) => {
                let offset = self.interface.offsets[object];
                let start = match self.module.objects[object].kind {
                    ObjectKind::Buffer { .. } => self.argument(inst),
                    ObjectKind::Argument { param } => self.argument_address(param),
                    ObjectKind::Table(_) => {
                        let address = self.build(constants, &[]).with_imm(offset as i32);
                        self.finish(address)
                    }
                    _ => Val::word(offset),
                };
                self.starts.insert(object, start);
                self.note_start(inst.result(), object, start);
                start
            }
            (Op::PtrAdd, _) => self.advance(inst.result(), inst.args[0], inst.args[1]),
            (Op::FromFlat, _) => match self.size(self.func.ty(inst.result())) {
                1 => self.val(inst.args[0]).low.into(),
                _ => self.val(inst.args[0]),
            },
            _ => {
                let pointer = self.val(inst.args[0]);
                let aperture = match self.func.ty(inst.args[0]) {
                    Type::SHARED => Operand::SharedBase,
                    Type::PRIVATE => Operand::PrivateBase,
                    _ => return pointer,
                };
                Val {
                    low: pointer.low,
                    high: self.run(s_mov_b64, &[aperture.into()]).high,
                }
            }
        }
    }

    fn advance(&mut self, result: Value, pointer: Value, offset: Value) -> Val {
        self.note_distance(result, pointer, offset);
        let (step, most) = (self.val(offset), self.bound(offset));
        let is_wide = self.val(pointer).size() == 2;
        let Some(mut parts) = self.parts(pointer) else {
            return self.add_values(pointer, offset);
        };
        if !is_wide {
            if step.low.constant().is_some() {
                parts.base = self.binary(Op::Add, parts.base.low, step.low).into();
            } else {
                parts.index = self.binary(Op::Add, parts.index, step.low);
                parts.bound = parts.bound.saturating_add(most);
            }
            self.addresses.insert(result, parts);
            return self.binary(Op::Add, parts.index, parts.base.low).into();
        }
        let most = if step.is_narrow() {
            most.min(u32::MAX.into())
        } else {
            most
        };
        let bound = parts.bound.saturating_add(most);
        if bound <= u32::MAX.into()
            && step.bits().is_none()
            && (step.is_vector() || !parts.index.is_vector())
        {
            let index = self.binary(Op::Add, parts.index, step.low);
            self.addresses.insert(
                result,
                Parts {
                    index,
                    bound,
                    ..parts
                },
            );
        } else if !step.is_vector() && parts.index.is_vector() {
            let base = self.carry_chain(Op::Add, parts.base, step);
            self.addresses.insert(result, Parts { base, ..parts });
        }
        self.add_values(pointer, offset)
    }

    /// `base` with as much of `offset` as does not fit in `lowest..limit`, and the rest.
    fn fit_offset(&mut self, base: Val, offset: i64, lowest: i64, limit: i64) -> (Val, i32) {
        if (lowest..limit).contains(&offset) {
            return (base, offset as i32);
        }
        let rest = offset.rem_euclid(limit);
        let step = Val::constant((offset - rest) as u64, base.size());
        let moved = self.cached(Derived::Offset(base, offset - rest), |this| {
            match base.size() {
                1 => this.binary(Op::Add, base.low, step.low).into(),
                _ => this.carry_chain(Op::Add, base, step),
            }
        });
        (moved, rest as i32)
    }

    /// A scratch access at `index + offset`. The hardware takes the register as unsigned, so unless
    /// that `is_small` it must be a valid address itself.
    pub(super) fn private_access(
        &mut self,
        op: isa::Op,
        index: Operand,
        offset: i64,
        is_small: bool,
    ) -> Inst {
        let limit = if is_small && offset >= 0 {
            self.chip.scratch_offsets.end
        } else {
            1
        };
        let (address, offset) = self.fit_offset(index.into(), offset, 0, limit);
        let srcs = match address.low {
            Operand::Const(0) => [Operand::Null, Operand::Null],
            register if register.is_vector() => [register, Operand::Null],
            _ => [Operand::Null, self.in_file(address, File::Scalar)],
        };
        Inst {
            segment: Segment::Scratch,
            ..Inst::new(op, &[], &srcs).with_imm(offset)
        }
    }

    /// Where an access goes. Only global memory is ever invariant, whatever the pointer's type says.
    fn space(&self, access: &ir::Inst) -> Space {
        match self.func.ty(access.args[0]).space().expect("a pointer") {
            Space::Flat if access.mem().is_some_and(|mem| mem.invariant) => Space::Global,
            space => space,
        }
    }

    /// An access with its address but no data. `ops` are for shared memory and for the rest.
    pub(super) fn access(&mut self, [shared, other]: [isa::Op; 2], inst: &ir::Inst) -> Inst {
        let (pointer, mem) = (inst.args[0], inst.mem().expect("it is an access"));
        let space = self.space(inst);
        let (offset, limit) = (i64::from(mem.offset), self.chip.global_offsets.end);
        let whole_offset = |parts: Parts| {
            i64::from(
                mem.offset
                    .wrapping_add(parts.base.bits().unwrap_or(0) as i32),
            )
        };
        let mut access = match (space, self.parts(pointer)) {
            (Space::Shared, Some(parts)) => {
                let (address, offset) =
                    self.fit_offset(parts.index.into(), whole_offset(parts), 0, SHARED_OFFSETS);
                Inst::new(shared, &[], &[self.in_file(address, File::Vector)]).with_imm(offset)
            }
            (Space::Private, Some(parts)) => self.private_access(
                other,
                parts.index,
                whole_offset(parts),
                parts.bound < 1 << 31,
            ),
            (Space::Global, parts)
                if let Some((base, index, offset)) = parts
                    .map(|parts| (parts.base, parts.index, offset))
                    .or_else(|| self.by_distance(inst)) =>
            {
                let (base, offset) = self.fit_offset(base, offset, -limit, limit);
                let index = self.in_file(index.into(), File::Vector);
                Inst::new(other, &[], &[index, self.in_file(base, File::Scalar)]).with_imm(offset)
            }
            _ => {
                // A flat access's space is chosen by the register alone, so the offset goes into it.
                let (segment, lowest, limit) = match space {
                    Space::Global => (Segment::Global, -limit, limit),
                    _ => (Segment::Flat, 0, 1),
                };
                let (address, offset) = self.fit_offset(self.val(pointer), offset, lowest, limit);
                let srcs = [self.in_file(address, File::Vector), Operand::Null];
                Inst {
                    segment,
                    ..Inst::new(other, &[], &srcs).with_imm(offset)
                }
            }
        };
        self.describe(&mut access, inst);
        access
    }

    /// Says what an access touches, and how it is ordered and cached.
    pub(super) fn describe(&self, access: &mut Inst, inst: &ir::Inst) {
        let mem = inst.mem().expect("it is an access");
        access.atomic = inst.op.is(ir::Flags::ATOMIC);
        access.access = isa::Access {
            order: mem.order,
            scope: mem.scope,
            coherent: mem.buffer.coherent,
            streaming: mem.buffer.streaming,
            ..isa::Access::PLAIN
        };
        access.touches = match mem.object {
            _ if mem.invariant => Touches::Invariant,
            Some(object) => u16::try_from(object.0).map_or(Touches::Anything, Touches::Object),
            None => Touches::Anything,
        };
    }

    /// A load of memory that never changes, at a uniform address, if the scalar unit can do it.
    fn constant_load(&mut self, inst: &ir::Inst, size: u8) -> Option<Reg> {
        let (pointer, mem) = (inst.args[0], inst.mem()?);
        let (op, unit) = match mem.width {
            Width::Full => (
                [s_load_b32, s_load_b64, s_load_b128][size.ilog2() as usize],
                4,
            ),
            Width::U8 => (s_load_u8, 1),
            Width::I8 => (s_load_i8, 1),
            Width::U16 => (s_load_u16, 2),
            Width::I16 => (s_load_i16, 2),
        };
        let is_constant = mem.invariant && inst.op == Op::Load && self.space(inst) == Space::Global;
        if !is_constant || !self.chip.has(op) {
            return None;
        }
        let parts = self
            .parts(pointer)
            .filter(|parts| !parts.index.is_vector())?;
        // The hardware drops the low bits of each part of the address.
        let is_aligned = mem.offset % unit == 0;
        let has_index = is_aligned
            && parts.index != imm(0)
            && mem
                .object
                .is_some_and(|object| self.is_start(parts.base, object));
        let (base, index) = match has_index {
            true => (parts.base, self.in_file(parts.index.into(), File::Scalar)),
            false => (self.val(pointer), Operand::Null),
        };
        let limit = if is_aligned {
            self.chip.scalar_offsets.end
        } else {
            1
        };
        let (base, offset) = self.fit_offset(base, mem.offset.into(), 0, limit);
        let base = self.in_file(base, File::Scalar);
        Some(self.scalar_load_by(op, [base, index], offset))
    }

    pub(super) fn load(&mut self, inst: &ir::Inst) -> Vec<Operand> {
        let size = self.size(self.func.ty(inst.result())) * inst.results.len() as u8;
        let result = self.constant_load(inst, size).unwrap_or_else(|| {
            let is_three = inst.results.len() == 4
                && self.uses[inst.results.get(3)] == 0
                && self.space(inst) == Space::Global;
            let size = if is_three { 3 } else { size };
            let ops = match (inst.mem().expect("a load is an access").width, size) {
                (Width::U8, _) => [ds_load_u8, mem_load_u8],
                (Width::I8, _) => [ds_load_i8, mem_load_i8],
                (Width::U16, _) => [ds_load_u16, mem_load_u16],
                (Width::I16, _) => [ds_load_i16, mem_load_i16],
                (_, 1) => [ds_load_b32, mem_load_b32],
                (_, 2) => [ds_load_b64, mem_load_b64],
                (_, 3) => [mem_load_b96; 2],
                _ => [ds_load_b128, mem_load_b128],
            };
            let mut load = self.access(ops, inst);
            let result = self.program.new_tuple(File::Vector, size);
            load.defs.push(result.into());
            self.push(load);
            result
        });
        let dword = |n| match n < result.size {
            true => result.dword(n).into(),
            false => imm(0),
        };
        (0..size).map_vec(dword)
    }

    /// Whether `base` is the start of `object`, and that is aligned to a dword.
    pub(super) fn is_start(&self, base: Val, object: ir::Object) -> bool {
        self.module.objects[object].align >= 4 && self.starts.get(&object) == Some(&base)
    }

    pub(super) fn store(&mut self, inst: &ir::Inst) -> Option<Val> {
        let mem = inst.mem().expect("a store is an access");
        let dwords = self.dwords_of(&inst.args[1..]);
        let ops = match (mem.width, dwords.len()) {
            (Width::U8 | Width::I8, _) => [ds_store_b8, mem_store_b8],
            (Width::U16 | Width::I16, _) => [ds_store_b16, mem_store_b16],
            (_, 1) => [ds_store_b32, mem_store_b32],
            (_, 2) => [ds_store_b64, mem_store_b64],
            _ => [ds_store_b128, mem_store_b128],
        };
        let mut store = self.access(ops, inst);
        store.srcs.push(self.vector_of(&inst.args[1..]));
        self.push(store);
        None
    }
}
