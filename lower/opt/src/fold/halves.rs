//! Arithmetic on `f16`s and `bf16`s that `half` does in `f32` and rounds back. An `f32` has more than twice the
//! bits, so rounding only once gives the same result. Neighbours in a word then come to one instruction.

use isowave_ir::lean::*;
use isowave_ir::{Op, Type, Value, eval};

use super::{Folder, Phase};
use crate::shape::is_shared_by_block;

const LOW: u64 = 0xffff;
const BOTH: u64 = 0x1_0001;
const SIGN: u64 = 0x8000;
/// As an `f16`, and as a `bf16`.
const ONE: [u64; 2] = [0x3c00, 0x3f80];

/// Where a 16-bit float is.
#[derive(Clone, Copy)]
enum Half {
    Low(Value),
    High(Value),
    /// In the low half, and the same for all threads, so that a copy in both costs next to nothing.
    Shared(Value),
}

impl Folder<'_> {
    /// The `narrowing` of a sum, difference or product of halves.
    pub(super) fn in_halves(&mut self, narrowing: Op, single: Value) -> Option<Value> {
        let inst = self
            .func
            .def(single)
            .filter(|_| self.phase == Phase::Last)?;
        let (op @ (Op::FAdd | Op::FSub | Op::FMul), &[a, b]) = (inst.op, &*inst.args) else {
            return None;
        };
        let is_brain = narrowing == Op::FToBrain;
        let halves = [self.half(a, is_brain)?, self.half(b, is_brain)?];
        let is_high = !halves.iter().any(|half| matches!(half, Half::Low(_)));
        let [a, b] = halves.map_each(|half| match half {
            Half::High(word) if is_high => word,
            Half::High(word) => self.op_with(Op::ShrU, word, 16),
            Half::Low(low) => low,
            Half::Shared(low) => {
                let alone = self.op_with(Op::And, low, LOW);
                self.op_with(Op::Mul, alone, BOTH)
            }
        });
        let fma = if is_brain {
            Op::Brain2Fma
        } else {
            Op::Half2Fma
        };
        let one = ONE[usize::from(is_brain)];
        let [one, minus_one, minus_zero] =
            [one, SIGN | one, SIGN].map_each(|half| self.constant(Type::I32, half * BOTH));
        let both = match op {
            Op::FAdd if is_brain => self.op(fma, &[b, one, a]),
            Op::FMul if is_brain => self.op(fma, &[a, b, minus_zero]),
            Op::FAdd => self.op(Op::Half2Add, &[a, b]),
            Op::FMul => self.op(Op::Half2Mul, &[a, b]),
            _ => self.op(fma, &[b, minus_one, a]),
        };
        Some(match is_high {
            true => self.op_with(Op::ShrU, both, 16),
            false => self.op_with(Op::And, both, LOW),
        })
    }

    fn half(&mut self, single: Value, is_brain: bool) -> Option<Half> {
        if let Some(bits) = self.func.as_const(single) {
            let half = exactly(bits, is_brain)?;
            return Some(Half::Shared(self.constant(Type::I32, half)));
        }
        let low = if is_brain {
            let bits = self.unary(single, Op::Bitcast)?;
            if let Some((word, 0xffff_0000)) = self.with_const(bits, Op::And) {
                return Some(Half::High(word));
            }
            (self.with_const(bits, Op::Shl))
                .filter(|shift| shift.1 == 16)?
                .0
        } else {
            self.unary(single, Op::HalfToF)?
        };
        let low = self.unmasked(low, 16);
        Some(match self.with_const(low, Op::ShrU) {
            Some((word, 16)) => Half::High(word),
            _ if is_shared_by_block(&self.func, low, 3) => Half::Shared(low),
            _ => Half::Low(low),
        })
    }
}

/// The bits of the 16-bit float that is this `f32`.
fn exactly(bits: u64, is_brain: bool) -> Option<u64> {
    if is_brain {
        return (bits & LOW == 0).then_some(bits >> 16);
    }
    let half = eval(Op::FToHalf, Type::F32, Type::I32, &[bits])?;
    (eval(Op::HalfToF, Type::I32, Type::F32, &[half]) == Some(bits)).then_some(half)
}
