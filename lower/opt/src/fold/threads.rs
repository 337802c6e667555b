//! The thread and block queries: what the launch guarantees of them, and their expansions.

use isowave_ir::lean::*;
use isowave_ir::{Imm, Op, Type, Value};

use super::{Folder, Phase};
use crate::range::{MAX_THREADS, Range};

impl Folder<'_> {
    fn stated_size(&self, imm: Imm) -> Option<u32> {
        let Imm::Axis(axis) = imm else { return None };
        Some(self.module.kernel.block?[usize::from(axis)])
    }

    fn query(&mut self, op: Op, imm: Imm) -> Value {
        self.pure(op, &imm, &[], Type::I32)
    }

    pub(super) fn thread_range(&self, op: Op, imm: Imm) -> Range {
        match op {
            Op::LaneId => Range::between(0, (self.wave_size - 1).into()),
            _ => Range::of_query(op, imm, self.module.kernel.block),
        }
    }

    /// Whether this computes a thread's place in the grid, or the grid's size, in threads. A launch
    /// keeps those below 2^32, which the ranges of the factors do not show.
    pub(super) fn counts_threads(&self, op: Op, a: Value, b: Value) -> bool {
        let query = |value: Value, op: Op| {
            let inst = self
                .func
                .def(self.unary(value, Op::ZExt).unwrap_or(value))?;
            (inst.op == op).then_some(inst.imm)
        };
        let product = |a, b, blocks: Op| {
            [(a, b), (b, a)].each().find_map(|(a, b)| {
                query(a, blocks).filter(|&axis| query(b, Op::BlockDim) == Some(axis))
            })
        };
        let place = |start: Value, thread: Value| {
            let (x, y) = self.binary(self.unary(start, Op::ZExt).unwrap_or(start), Op::Mul)?;
            product(x, y, Op::BlockId).filter(|&axis| query(thread, Op::ThreadId) == Some(axis))
        };
        match op {
            Op::Mul => product(a, b, Op::BlockId)
                .or_else(|| product(a, b, Op::GridDim))
                .is_some(),
            Op::Add => place(a, b).or_else(|| place(b, a)).is_some(),
            _ => false,
        }
    }

    pub(super) fn thread_query(&mut self, op: Op, imm: Imm) -> Option<Value> {
        match op {
            Op::WaveSize => Some(self.constant(Type::I32, self.wave_size.into())),
            Op::GlobalId => {
                let [block, size, thread] =
                    [Op::BlockId, Op::BlockDim, Op::ThreadId].map_each(|op| self.query(op, imm));
                Some(self.multiply_add(block, size, thread))
            }
            Op::WaveId => {
                let thread = self.flat_thread_id();
                let wave = self.op_with(Op::ShrU, thread, self.wave_size.ilog2().into());
                Some(self.effect(Op::Uniform, Imm::None, &mut [wave], &[Type::I32])[0])
            }
            // In a row of whole waves, the lane is part of a value that most kernels have anyway.
            Op::LaneId if self.phase > Phase::Plain => {
                self.stated_size(Imm::Axis(0))
                    .filter(|size| size.is_multiple_of(self.wave_size))?;
                let thread = self.query(Op::ThreadId, Imm::Axis(0));
                Some(self.op_with(Op::And, thread, (self.wave_size - 1).into()))
            }
            _ => None,
        }
    }

    fn flat_thread_id(&mut self) -> Value {
        let mut id = self.query(Op::ThreadId, Imm::Axis(2));
        for &axis in &[1, 0].map_each(Imm::Axis) {
            let [size, thread] = [Op::BlockDim, Op::ThreadId].map_each(|op| self.query(op, axis));
            id = self.multiply_add(id, size, thread);
        }
        self.restrict(id, Range::between(0, (MAX_THREADS - 1).into()));
        id
    }

    fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        let product = self.op(Op::Mul, &[a, b]);
        self.op(Op::Add, &[product, c])
    }
}
