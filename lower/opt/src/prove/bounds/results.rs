//! Bounds of the operations that are not linear.

use isowave_ir::lean::*;
use isowave_ir::{Imm, Inst, Op, Width};
use isowave_precondition::{Binary, Id, Input, Step};

use super::Bounds;
use crate::range::Range;
use crate::shape::mirror;

impl Bounds<'_> {
    fn input(&mut self, input: Input) -> Id {
        match (input, self.module.kernel.block) {
            (Input::Threads(axis), Some(block)) => {
                self.program.constant(block[usize::from(axis)].into())
            }
            _ => self.program.step(Step::Input(input)),
        }
    }

    /// Covers the result, of so many bits, of an operation that is not linear.
    pub(super) fn of_result(&mut self, inst: &Inst, bits: u8) -> Option<Id> {
        let (op, signed) = match (inst.op, inst.imm) {
            (Op::Param, Imm::Mem(mem)) if !matches!(mem.width, Width::I8 | Width::I16) => {
                let (index, piece) = self.module.kernel.piece_at(mem.offset as u32)?;
                let offset = mem.offset as u32 - piece.offset;
                let bytes = mem.width.bytes(self.func.ty(inst.result()));
                let input = Input::Param {
                    piece: index.try_into().ok()?,
                    offset: offset.try_into().ok()?,
                    bytes: bytes as u8,
                };
                return (offset + bytes <= piece.size).then(|| self.input(input));
            }
            (Op::GridDim, Imm::Axis(axis)) => return Some(self.input(Input::Blocks(axis))),
            (Op::BlockDim, Imm::Axis(axis)) => return Some(self.input(Input::Threads(axis))),
            (Op::BlockId | Op::ThreadId | Op::LaneId, imm) => {
                let count = match (inst.op, imm) {
                    (Op::BlockId, Imm::Axis(axis)) => self.input(Input::Blocks(axis)),
                    (_, Imm::Axis(axis)) => self.input(Input::Threads(axis)),
                    _ => self.program.constant(self.wave_size.into()),
                };
                return Some(self.program.up_to(count, -1));
            }
            (Op::SExt, _) => return Some(self.signed_value(inst.args[0])),
            (Op::Select, _) => {
                let [a, b] = [(1, true), (2, false)].map_each(|(arm, truth)| {
                    let (mark, form) = (self.mark(), self.forms.of(inst.args[arm]));
                    self.assume(inst.args[0], truth);
                    // A signed test leaves a bound that is some multiple of the width away.
                    let test = self.func.def(inst.args[0]).map(|test| test.op);
                    let bound = match test {
                        Some(Op::LtS | Op::LeS) => self.signed(&form),
                        _ => self.of(&form),
                    };
                    let chosen = self.meets(mark..self.mark());
                    self.forget(mark);
                    self.program.binary(Binary::Given, bound, chosen)
                });
                return Some(self.program.binary(Binary::Join, a, b));
            }
            (Op::Shl | Op::ShrU, _) => {
                let [value, amount] = [0, 1].map_each(|at| self.unsigned_value(inst.args[at]));
                let width = self.program.constant(bits.into());
                let power = self.program.binary(Binary::Power, amount, width);
                let op = if inst.op == Op::Shl {
                    Binary::Mul
                } else {
                    Binary::Div
                };
                return Some(self.program.binary(op, value, power));
            }
            (Op::ShrS, _) => {
                let amount = self.func.as_const(inst.args[1])? % u64::from(bits);
                let biased = self.forms.of(inst.args[0]).biased();
                let power = self.program.constant(Some(1 << amount).filter(|&p| p > 0)?);
                let biased = self.unsigned(&biased);
                let quotient = self.program.binary(Binary::Div, biased, power);
                return Some(
                    self.program
                        .offset(quotient, i64::MIN >> (64 - bits) >> amount),
                );
            }
            // The size of the least number is exact here, and equals it modulo the width.
            (Op::MaxS, _) if let Some(gap) = mirror(self.func, inst.args[0], inst.args[1]) => {
                let (own, gap) = (self.signed_value(inst.args[0]), self.program.constant(gap));
                let (image, zero) = (self.multiply_add(own, -1, gap), self.program.constant(0));
                let greater = self.program.binary(Binary::Max, own, image);
                return Some(self.program.binary(Binary::Max, greater, zero));
            }
            // A loaded byte may be a label with few values, but one that is scrambled needs a whole table.
            (Op::Xor, _)
                if (inst.args.iter()).any(|&arg| self.func.args_of(arg, Op::Load).is_some())
                    && let most @ ..=0xffff =
                        Range::anywhere(self.func, None, inst.result(), 2).max =>
            {
                let most = self.program.constant(most as i64);
                return Some(self.program.up_to(most, 0));
            }
            (Op::DivU | Op::DivS, _) => (Binary::Div, inst.op == Op::DivS),
            (Op::RemU | Op::RemS, _) => (Binary::Rem, inst.op == Op::RemS),
            (Op::MinU | Op::MinS, _) => (Binary::Min, inst.op == Op::MinS),
            (Op::MaxU | Op::MaxS, _) => (Binary::Max, inst.op == Op::MaxS),
            (Op::And, _) => (Binary::And, false),
            (Op::Or, _) => (Binary::Or, false),
            (Op::Xor, _) => (Binary::Xor, false),
            _ => return None,
        };
        let [a, b] = [0, 1].map_each(|at| match signed {
            true => self.signed_value(inst.args[at]),
            false => self.unsigned_value(inst.args[at]),
        });
        Some(self.program.binary(op, a, b))
    }
}
