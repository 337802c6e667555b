//! Floats that become bytes or halves, written so that ptxas finds one instruction for them.

use isowave_ir::lean::*;
use isowave_ir::{Inst, Op, Type, Value};

use crate::writer::{HALF, Writer, emit};

impl Writer<'_> {
    /// An `f32` cast to an integer of 8 or 16 bits.
    pub fn saturating_cast(&mut self, inst: &Inst) -> Option<()> {
        let func = self.func;
        let limited = |args: &[_], limit: i32| {
            (func.as_const(args[1]) == Some((limit as u32).into())).then_some(args[0])
        };
        let (kind, cast) = if inst.op == Op::MinU {
            ('u', Op::FToU)
        } else {
            ('s', Op::FToS)
        };
        let (bits, whole) = [8, 16].each().find_map(|bits| {
            let half = 1 << (bits - 1);
            let whole = match inst.op {
                Op::MinU => limited(&inst.args, 2 * half - 1),
                _ => limited(
                    func.args_of(limited(&inst.args, -half)?, Op::MinS)?,
                    half - 1,
                ),
            };
            Some((bits, whole?))
        })?;
        let float = func.args_of(whole, cast)?[0];
        ((func.ty(float), func.ty(whole)) == (Type::F32, Type::I32)).then(|| {
            let (result, float) = (self.operand(inst.result()), self.register(float));
            emit!(self, "cvt.rzi.sat.{kind}{bits}.f32 {result}, {float}");
        })
    }

    /// The low and the high one of two `f32`s that are narrowed so, and joined in a word.
    fn joined(&self, inst: &Inst, narrowing: Op) -> Option<[Value; 2]> {
        [[0, 1], [1, 0]].each().find_map(|[low, high]| {
            let shift = self.func.args_of(inst.args[high], Op::Shl)?;
            let float = |half| Some(self.func.args_of(half, narrowing)?[0]);
            (self.func.as_const(shift[1]) == Some(16))
                .then_some([float(inst.args[low])?, float(shift[0])?])
        })
    }

    /// Two `f16`s or `bf16`s in a word. Each `f16` alone would take a slow unit.
    pub fn pair_of_halves(&mut self, inst: &Inst) -> Option<()> {
        if let Some([low, high]) = self.joined(inst, Op::FToBrain) {
            let [result, low, high] = self.operands([inst.result(), low, high]);
            emit!(self, "cvt.rn.bf16x2.f32 {result}, {high}, {low}");
            return Some(());
        }
        let floats = self.joined(inst, Op::FToHalf)?;
        let [low, high] = floats.map_each(|float| {
            let (half, float) = (self.fresh(HALF), self.register(float));
            emit!(self, "cvt.rn.f16.f32 {half}, {float}");
            half
        });
        let result = self.operand(inst.result());
        emit!(self, "mov.b32 {result}, {{{low}, {high}}}");
        Some(())
    }
}
