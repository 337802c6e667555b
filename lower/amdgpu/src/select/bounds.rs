//! Cheap upper bounds, which choose 24-bit multiplies and 32-bit address offsets.

use super::Selector;
use isowave_ir::{self as ir, Imm, Op, Value, Width};

impl Selector<'_> {
    pub(super) fn bound(&self, value: Value) -> u64 {
        self.func
            .as_const(value)
            .unwrap_or(self.bounds[value])
            .min(self.func.ty(value).mask())
    }

    /// How far from zero a signed 32-bit value can be.
    pub(super) fn magnitude(&self, value: Value, depth: u32) -> u64 {
        let most = self.bound(value).min(1 << 31);
        if let Some(bits) = self.func.as_const(value) {
            return (bits as i32).unsigned_abs().into();
        }
        let Some(inst) = self.func.def(value).filter(|_| depth > 0) else {
            return most;
        };
        let arg = |n: usize| self.magnitude(inst.args[n], depth - 1);
        most.min(match (inst.op, inst.mem().map(|mem| mem.width)) {
            (Op::Add | Op::Sub, _) => arg(0) + arg(1),
            (Op::Mul, _) => arg(0) * arg(1),
            (Op::ShrS, _) => (1 << 31) >> self.func.as_const(inst.args[1]).map_or(0, |by| by % 32),
            (Op::SExt8, _) | (Op::Load | Op::BufferLoad | Op::Param, Some(Width::I8)) => 1 << 7,
            (Op::SExt16, _) | (Op::Load | Op::BufferLoad | Op::Param, Some(Width::I16)) => 1 << 15,
            _ => most,
        })
    }

    /// The most that an integer `result` of `inst` can be.
    pub(super) fn bound_of(&self, inst: &ir::Inst, result: Value) -> u64 {
        let ty = self.func.ty(result);
        let arg = |n: usize| u128::from(self.bound(inst.args[n]));
        let amount = || {
            self.func
                .as_const(inst.args[1])
                .map(|bits| bits % u64::from(ty.bits()))
        };
        let extent = |axis: u8| {
            self.module
                .kernel
                .block
                .map_or(1024, |block| block[usize::from(axis)])
        };
        let bound = match (inst.op, inst.imm) {
            (Op::Add, _) => arg(0) + arg(1),
            (Op::Mul, _) => arg(0) * arg(1),
            (Op::And | Op::MinU, _) => arg(0).min(arg(1)),
            (Op::Or | Op::Xor, _) => (arg(0).max(arg(1)) + 1).next_power_of_two() - 1,
            (Op::MaxU, _) => arg(0).max(arg(1)),
            (Op::Select, _) => arg(1).max(arg(2)),
            (Op::Shl, _) => amount().map_or(u128::MAX, |amount| arg(0) << amount),
            (Op::ShrU, _) => arg(0) >> amount().unwrap_or(0),
            (Op::ZExt | Op::Trunc, _) => arg(0),
            (Op::Clz | Op::Ctz | Op::Popcnt, _) => 64,
            (Op::FToHalf, _) => 0xffff,
            (Op::LaneId, _) => (self.chip.wave_size - 1).into(),
            (Op::ThreadId, Imm::Axis(axis)) => (extent(axis) - 1).into(),
            (Op::BlockDim, Imm::Axis(axis)) => extent(axis).into(),
            (Op::Load | Op::BufferLoad | Op::Param, Imm::Mem(mem)) if mem.width == Width::U8 => {
                0xff
            }
            (Op::Load | Op::BufferLoad | Op::Param, Imm::Mem(mem)) if mem.width == Width::U16 => {
                0xffff
            }
            _ => u128::MAX,
        };
        bound.min(ty.mask().into()) as u64
    }
}
