//! Ranges that follow from a value's definition alone, and so hold wherever it is computed.

use isowave_ir::lean::*;
use isowave_ir::{Function, Imm, Op, Type, Value, Width, ZERO_BYTE};

use super::Range;

pub const MAX_THREADS: u32 = 1024;

impl Range {
    /// What a launch guarantees of a query of the thread or the grid, given the block that the kernel states.
    pub fn of_query(op: Op, imm: Imm, block: Option<[u32; 3]>) -> Range {
        let Imm::Axis(axis) = imm else {
            return Range::of(Type::I32);
        };
        let size = block.map(|block| block[usize::from(axis)]);
        let threads = u64::from(size.unwrap_or(MAX_THREADS));
        let most = if axis == 0 {
            i32::MAX as u32
        } else {
            u16::MAX.into()
        };
        let blocks = u64::from(most.min(u32::MAX / size.unwrap_or(1).max(1)));
        match op {
            Op::ThreadId => Range::between(0, threads.saturating_sub(1)),
            Op::BlockDim => Range::between(size.unwrap_or(1).into(), threads),
            Op::BlockId => Range::between(0, blocks - 1),
            Op::GridDim => Range::between(1, blocks),
            _ => Range::of(Type::I32),
        }
    }

    pub fn of_load(width: Width, ty: Type) -> Range {
        match width {
            Width::U8 => Range::between(0, 0xff),
            Width::U16 => Range::between(0, 0xffff),
            _ => Range::of(ty),
        }
    }

    /// That of an integer, from the last `depth` operations that give it.
    pub fn anywhere(func: &Function, block: Option<[u32; 3]>, value: Value, depth: u32) -> Range {
        let ty = func.ty(value);
        let Some(inst) = func.def(value).filter(|_| depth > 0) else {
            return func.as_const(value).map_or(Range::of(ty), Range::exactly);
        };
        let of = |operand| Range::anywhere(func, block, operand, depth - 1);
        match (inst.imm, &*inst.args) {
            (Imm::Axis(_), []) => Range::of_query(inst.op, inst.imm, block),
            (Imm::Mem(mem), _) => Range::of_load(mem.width, ty),
            (Imm::None, &[a, b]) if func.ty(a) == ty => Range::after(inst.op, ty, of(a), of(b)),
            (_, &[_, _, codes])
                if let (Op::Permute, Some(codes)) = (inst.op, func.as_const(codes)) =>
            {
                let most = (codes as u32)
                    .to_le_bytes()
                    .map_each(|code| if code == ZERO_BYTE { 0 } else { 0xff });
                Range::between(0, u32::from_le_bytes(most).into())
            }
            _ => Range::of(ty),
        }
    }
}
