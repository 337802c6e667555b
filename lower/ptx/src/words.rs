//! Sums with a carry, and bytes picked from two words.

use isowave_ir::lean::*;
use isowave_ir::{Inst, Op, Type, ZERO_BYTE};

use crate::writer::{Operand, Writer, emit};

impl Writer<'_> {
    /// The flag goes through a register on its way in and out, of which ptxas leaves nothing. It does
    /// that only for sums, so a difference adds the complement, and its borrow is the lack of a carry.
    pub fn with_carry(&mut self, inst: &Inst) {
        let [word, flag, a, mut b] = self.operands([
            inst.results.get(0),
            inst.results.get(1),
            inst.args[0],
            inst.args[1],
        ]);
        let (bit, subtracts) = (self.temporary(Type::I32), inst.op == Op::SubBorrow);
        if subtracts {
            let (complement, subtrahend) = (self.temporary(Type::I32), b);
            emit!(self, "not.b32 {complement}, {subtrahend}");
            b = complement;
        }
        if self.func.as_const(inst.args[2]) == Some(0) && !subtracts {
            emit!(self, "add.cc.u32 {word}, {a}, {b}");
        } else {
            let mut carried = self.register(inst.args[2]);
            if subtracts {
                let borrowed = std::mem::replace(&mut carried, self.temporary(Type::Bool));
                emit!(self, "not.pred {carried}, {borrowed}");
            }
            if self.is_lone_carry(inst) {
                emit!(self, "selp.b32 {bit}, -1, 0, {carried}");
                emit!(self, "add.cc.u32 {bit}, {bit}, {bit}");
            } else {
                emit!(self, "selp.b32 {bit}, 1, 0, {carried}");
                emit!(self, "add.cc.u32 {bit}, {bit}, -1");
            }
            emit!(self, "addc.cc.u32 {word}, {a}, {b}");
        }
        emit!(self, "addc.u32 {bit}, 0, 0");
        emit!(self, "setp.ne.u32 {flag}, {bit}, 0");
        if subtracts {
            emit!(self, "not.pred {flag}, {flag}");
        }
    }

    /// Whether the flag comes from no like instruction, and goes nowhere. Where ptxas sees through such
    /// a flag, it crashes on joining the sum with a product: from CUDA 13.1 on, and in driver 580.178.
    fn is_lone_carry(&mut self, inst: &Inst) -> bool {
        let func = self.func;
        let uses = self.uses.get_or_insert_with(|| func.use_counts());
        uses[inst.results.get(1)] == 0 && func.def(inst.args[2]).is_none_or(|def| def.op != inst.op)
    }

    /// A zero byte comes from the second operand, if that is free, and else from a mask.
    pub fn permute(&mut self, inst: &Inst) -> Option<()> {
        let codes = (self.func.as_const(inst.args[2])? as u32).to_le_bytes();
        let [result, a, mut b] = self.operands([inst.result(), inst.args[0], inst.args[1]]);
        let (mut selector, mut mask) = (0, 0u32);
        for (place, code) in codes.each().enumerate() {
            selector |= u32::from(if code == ZERO_BYTE { 4 } else { code }) << (4 * place);
            mask |= u32::from(code != ZERO_BYTE) * (0xff << (8 * place));
        }
        if codes.iter().all(|&code| code < 4 || code == ZERO_BYTE) {
            (b, mask) = (Operand::Constant(Type::I32, 0), u32::MAX);
        }
        emit!(self, "prmt.b32 {result}, {a}, {b}, {selector:#06x}");
        if mask != u32::MAX {
            emit!(self, "and.b32 {result}, {result}, {mask:#x}");
        }
        Some(())
    }
}
