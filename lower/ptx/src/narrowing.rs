//! Floats that become bytes or halves, written so that ptxas finds one instruction for them.

use isowave_ir::lean::*;
use isowave_ir::{Inst, Op, Type};

use crate::writer::{HALF, Writer, emit};

impl Writer<'_> {
    /// `x as u8` or `x as i8` of an `f32`.
    pub fn saturating_cast(&mut self, inst: &Inst) -> Option<()> {
        let func = self.func;
        let limited = |args: &[_], limit: i32| {
            (func.as_const(args[1]) == Some((limit as u32).into())).then_some(args[0])
        };
        let (kind, cast, whole) = match inst.op {
            Op::MinU => ('u', Op::FToU, limited(&inst.args, 255)?),
            _ => (
                's',
                Op::FToS,
                limited(func.args_of(limited(&inst.args, -128)?, Op::MinS)?, 127)?,
            ),
        };
        let float = func.args_of(whole, cast)?[0];
        ((func.ty(float), func.ty(whole)) == (Type::F32, Type::I32)).then(|| {
            let (result, float) = (self.operand(inst.result()), self.register(float));
            emit!(self, "cvt.rzi.sat.{kind}8.f32 {result}, {float}");
        })
    }

    /// Two `f16`s, rounded from `f32`s and joined in a word. Each alone would take a slow unit.
    pub fn pair_of_halves(&mut self, inst: &Inst) -> Option<()> {
        let func = self.func;
        let floats = [[0, 1], [1, 0]].each().find_map(|[low, high]| {
            let shift = func.args_of(inst.args[high], Op::Shl)?;
            let float = |half| Some(func.args_of(half, Op::FToHalf)?[0]);
            (func.as_const(shift[1]) == Some(16))
                .then_some([float(inst.args[low])?, float(shift[0])?])
        })?;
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
