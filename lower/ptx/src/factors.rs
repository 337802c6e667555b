//! Keeps long chains of 64-bit products by constants out of ptxas's sight.
//!
//! It follows such a chain as one number times a factor, and up to CUDA 13.1 keeps that factor in 32
//! bits. So it takes `x * 0x30000 * 0x50000 + x` for `x`.

use isowave_ir::{Inst, Op, Region, Type, Value};

use crate::writer::{Operand, Writer, emit};

/// A factor below this cannot be mistaken for another.
const SAFE: u64 = 1 << 31;

impl Writer<'_> {
    /// Notes the greatest factor that a 64-bit result may have. Writes a product whose factor would not
    /// be safe in halves, which starts a new chain.
    pub fn follow_factor(&mut self, inst: &Inst) -> Option<()> {
        let func = self.func;
        let (&[a, b], Type::I64) = (&*inst.args, func.ty(inst.result())) else {
            return None;
        };
        let factor = |value: Value| self.factors.get(&value).copied().unwrap_or(1);
        let grown = match (inst.op, func.as_const(b)) {
            (Op::Add | Op::Sub, Some(_)) => factor(a),
            (Op::Add | Op::Sub, None) => factor(a).saturating_add(factor(b)),
            (Op::Shl, Some(by)) => factor(a).saturating_mul(1 << (by % 64)),
            // A larger constant is not followed.
            (Op::Mul, Some(bits)) if let Ok(by) = i32::try_from(bits as i64) => {
                let grown = factor(a).saturating_mul(by.unsigned_abs().into());
                if grown >= SAFE {
                    self.product_in_halves(inst.result(), a, bits);
                    return Some(());
                }
                grown
            }
            _ => return None,
        };
        self.factors.insert(inst.result(), grown);
        None
    }

    /// In a loop that ptxas may unroll, any variable but a counter may have any factor.
    pub fn may_be_unrolled(&mut self, params: &[Value], body: Region) {
        let (func, nexts) = (self.func, self.func.regions[body].exit.args());
        for (at, &param) in params.iter().enumerate() {
            let step = nexts
                .get(at)
                .and_then(|&next| func.with_const(next, Op::Add));
            if step.is_none_or(|(counter, _)| counter != param) {
                self.factors.insert(param, SAFE);
            }
        }
    }

    fn product_in_halves(&mut self, result: Value, value: Value, bits: u64) {
        let ([low, high], result) = (self.halves(value), self.operand(result));
        let [by, above] = [bits & Type::I32.mask(), bits >> 32];
        let [by, above] = [
            Operand::Constant(Type::I32, by),
            Operand::Constant(Type::I32, above),
        ];
        let (bottom, top) = (self.temporary(Type::I32), self.temporary(Type::I32));
        emit!(self, "mul.wide.u32 {result}, {low}, {by}");
        emit!(self, "mov.b64 {{{bottom}, {top}}}, {result}");
        emit!(self, "mad.lo.s32 {top}, {high}, {by}, {top}");
        emit!(self, "mad.lo.s32 {top}, {low}, {above}, {top}");
        emit!(self, "mov.b64 {result}, {{{bottom}, {top}}}");
    }
}
