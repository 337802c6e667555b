//! Pointers, addressing modes, loads and stores.

use super::emit::Derived;
use super::{Selector, Val};
use crate::isa::{self, Op::*};
use crate::mir::{File, Inst, Operand, Segment, Touches, imm};
use isowave_ir::{self as ir, Imm, Mem, ObjectKind, Op, Space, Type, Value, Width};

/// Scalar loads take unsigned offsets below this, and shared-memory instructions below that.
const SCALAR_OFFSETS: i64 = 1 << 20;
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
                    ObjectKind::Table(_) => {
                        let address = self.build(constants, &[]).with_imm(offset as i32);
                        self.finish(address)
                    }
                    _ => Val::word(offset),
                };
                self.starts.insert(object, start);
                start
            }
            (Op::PtrAdd, _) => self.advance(inst.result(), inst.args[0], inst.args[1]),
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

    /// An access with its address but no data. `ops` are for shared memory and for the rest.
    pub(super) fn access(&mut self, ops: [isa::Op; 2], pointer: Value, mem: &Mem) -> Inst {
        let space = self.func.ty(pointer).space().expect("a pointer");
        let (val, parts) = (self.val(pointer), self.parts(pointer));
        let (offset, limit) = (i64::from(mem.offset), self.chip.global_offsets.end);
        let whole_offset = |parts: Parts| {
            i64::from(
                mem.offset
                    .wrapping_add(parts.base.bits().unwrap_or(0) as i32),
            )
        };
        let mut inst = Inst::bare(ops[usize::from(space != Space::Shared)]);
        (inst.srcs, inst.imm) = match (space, parts) {
            (Space::Shared, Some(parts)) => {
                let (address, offset) =
                    self.fit_offset(parts.index.into(), whole_offset(parts), 0, SHARED_OFFSETS);
                (vec![self.in_file(address, File::Vector)], offset)
            }
            (Space::Private, Some(parts)) => {
                inst.segment = Segment::Scratch;
                // The hardware takes the register as unsigned, so it must be a valid address itself.
                let whole = whole_offset(parts);
                let limit = if parts.bound < 1 << 31 && whole >= 0 {
                    limit
                } else {
                    1
                };
                let (address, offset) = self.fit_offset(parts.index.into(), whole, 0, limit);
                let srcs = match address.low {
                    Operand::Const(0) => vec![Operand::Null, Operand::Null],
                    register if register.is_vector() => vec![register, Operand::Null],
                    _ => vec![Operand::Null, self.in_file(address, File::Scalar)],
                };
                (srcs, offset)
            }
            (Space::Global, Some(parts)) => {
                let (base, offset) = self.fit_offset(parts.base, offset, -limit, limit);
                (
                    vec![
                        self.in_file(parts.index.into(), File::Vector),
                        self.in_file(base, File::Scalar),
                    ],
                    offset,
                )
            }
            (Space::Global, None) => {
                let (address, offset) = self.fit_offset(val, offset, -limit, limit);
                (
                    vec![self.in_file(address, File::Vector), Operand::Null],
                    offset,
                )
            }
            _ => {
                inst.segment = Segment::Flat;
                // The space is chosen by the register alone, so the offset goes into it.
                let (address, offset) = self.fit_offset(val, offset, 0, 1);
                (
                    vec![self.in_file(address, File::Vector), Operand::Null],
                    offset,
                )
            }
        };
        inst.touches = match mem.object {
            _ if mem.invariant => Touches::Invariant,
            Some(object) => Touches::Object(object.0),
            None => Touches::Anything,
        };
        inst
    }

    pub(super) fn load(&mut self, inst: &ir::Inst) -> Vec<Operand> {
        let (pointer, mem) = (inst.args[0], inst.mem().expect("a load is an access"));
        let size = self.size(self.func.ty(inst.result())) * inst.results.len() as u8;
        let is_constant =
            mem.invariant && mem.width == Width::Full && self.func.ty(pointer) == Type::GLOBAL;
        let result = match self
            .parts(pointer)
            .filter(|parts| is_constant && !parts.index.is_vector())
        {
            Some(parts) => {
                let (base, offset) =
                    self.fit_offset(parts.base, mem.offset.into(), 0, SCALAR_OFFSETS);
                // The hardware drops the low two bits of each part of the address.
                let aligned_base = mem
                    .object
                    .is_some_and(|object| self.is_start(parts.base, object));
                let (base, index, offset) =
                    if aligned_base && mem.offset % 4 == 0 && parts.index != imm(0) {
                        (base, self.in_file(parts.index.into(), File::Scalar), offset)
                    } else {
                        let (lowest, limit) = (
                            0,
                            if mem.offset % 4 == 0 {
                                SCALAR_OFFSETS
                            } else {
                                1
                            },
                        );
                        let (base, offset) =
                            self.fit_offset(self.val(pointer), mem.offset.into(), lowest, limit);
                        (base, Operand::Null, offset)
                    };
                let base = self.in_file(base, File::Scalar);
                self.scalar_load(base, index, offset, size)
            }
            None => {
                let ops = match (mem.width, size) {
                    (Width::U8, _) => [ds_load_u8, mem_load_u8],
                    (Width::I8, _) => [ds_load_i8, mem_load_i8],
                    (Width::U16, _) => [ds_load_u16, mem_load_u16],
                    (Width::I16, _) => [ds_load_i16, mem_load_i16],
                    (_, 1) => [ds_load_b32, mem_load_b32],
                    (_, 2) => [ds_load_b64, mem_load_b64],
                    _ => [ds_load_b128, mem_load_b128],
                };
                let mut load = self.access(ops, pointer, mem);
                let result = self.program.new_tuple(File::Vector, size);
                load.defs.push(result.into());
                load.atomic = inst.op == Op::AtomicLoad;
                self.push(load);
                result
            }
        };
        (0..size).map(|n| result.dword(n).into()).collect()
    }

    /// Whether `base` is the start of `object`, and that is aligned to a dword.
    fn is_start(&self, base: Val, object: ir::Object) -> bool {
        self.module.objects[object].align >= 4 && self.starts.get(&object) == Some(&base)
    }

    pub(super) fn store(&mut self, inst: &ir::Inst) -> Option<Val> {
        let mem = inst.mem().expect("a store is an access");
        let dwords: Vec<Operand> = inst.args[1..]
            .iter()
            .flat_map(|&arg| self.val(arg).dwords())
            .collect();
        let ops = match (mem.width, dwords.len()) {
            (Width::U8 | Width::I8, _) => [ds_store_b8, mem_store_b8],
            (Width::U16 | Width::I16, _) => [ds_store_b16, mem_store_b16],
            (_, 1) => [ds_store_b32, mem_store_b32],
            (_, 2) => [ds_store_b64, mem_store_b64],
            _ => [ds_store_b128, mem_store_b128],
        };
        let mut store = self.access(ops, inst.args[0], mem);
        store.srcs.push(match inst.args[1..] {
            [value] => self.in_file(self.val(value), File::Vector),
            _ => self.gather(&dwords, File::Vector).into(),
        });
        store.atomic = inst.op == Op::AtomicStore;
        self.push(store);
        None
    }
}
