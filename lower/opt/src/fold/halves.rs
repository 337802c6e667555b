//! Arithmetic on `f16`s that `half` does in `f32` and rounds back. An `f32` has more than twice the
//! bits, so rounding only once gives the same result. Neighbours in a word then come to one instruction.

use isowave_ir::lean::*;
use isowave_ir::{Op, Type, Value, eval};

use super::{Folder, Phase};
use crate::shape::is_shared_by_block;

const LOW: u64 = 0xffff;
const BOTH: u64 = 0x1_0001;
const MINUS_ONE: u64 = 0xbc00;

/// Where an `f16` is.
#[derive(Clone, Copy)]
enum Half {
    Low(Value),
    /// With that half shifted down.
    High {
        word: Value,
        low: Value,
    },
    /// In the low half, and the same for all threads, so that a copy in both costs next to nothing.
    Shared(Value),
}

impl Folder<'_> {
    /// `f_to_half` of a sum, difference or product of halves.
    pub(super) fn in_halves(&mut self, single: Value) -> Option<Value> {
        let inst = self
            .func
            .def(single)
            .filter(|_| self.phase == Phase::Last)?;
        let (op @ (Op::FAdd | Op::FSub | Op::FMul), &[a, b]) = (inst.op, &*inst.args) else {
            return None;
        };
        let halves = [self.half(a)?, self.half(b)?];
        let is_high = !halves.iter().any(|half| matches!(half, Half::Low(_)));
        let [a, b] = halves.map_each(|half| match half {
            Half::High { word, .. } if is_high => word,
            Half::Low(low) | Half::High { low, .. } => low,
            Half::Shared(low) => {
                let alone = self.op_with(Op::And, low, LOW);
                self.op_with(Op::Mul, alone, BOTH)
            }
        });
        let both = match op {
            Op::FAdd => self.op(Op::Half2Add, &[a, b]),
            Op::FMul => self.op(Op::Half2Mul, &[a, b]),
            _ => {
                let sign = self.constant(Type::I32, MINUS_ONE * BOTH);
                self.op(Op::Half2Fma, &[b, sign, a])
            }
        };
        Some(match is_high {
            true => self.op_with(Op::ShrU, both, 16),
            false => self.op_with(Op::And, both, LOW),
        })
    }

    fn half(&mut self, single: Value) -> Option<Half> {
        if let Some(bits) = self.func.as_const(single) {
            let half = eval(Op::FToHalf, Type::F32, Type::I32, &[bits])?;
            let is_exact = eval(Op::HalfToF, Type::I32, Type::F32, &[half]) == Some(bits);
            return is_exact.then(|| Half::Shared(self.constant(Type::I32, half)));
        }
        let low = self.unary(single, Op::HalfToF)?;
        Some(match self.with_const(low, Op::ShrU) {
            Some((word, 16)) => Half::High { word, low },
            _ if is_shared_by_block(&self.func, low, 3) => Half::Shared(low),
            _ => Half::Low(low),
        })
    }
}
