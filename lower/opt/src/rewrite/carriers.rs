//! Late walks carry a loop's parameters and a construct's results in the least type that holds them:
//! a 64-bit number in 32 bits, and a flag as a `bool`, though it was a byte while it was in memory.

use isowave_ir::lean::*;
use isowave_ir::{Op, Type, Value};

use super::Rewriter;

impl Rewriter<'_> {
    /// The type that carries a parameter or a result of the source.
    fn carrier(&self, source: Value) -> Type {
        let range = self.old_hints.range(source);
        match self.frame.func.ty(source) {
            Type::I64 if self.out.is_late() && range.fits_u32() => Type::I32,
            Type::I32 if self.out.is_late() && self.old_hints.flags.contains(&source) => Type::Bool,
            ty => ty,
        }
    }

    /// What a jump passes, to give `value` to the copy of `source`.
    pub(super) fn packed(&mut self, source: Value, value: Value) -> Value {
        match self.carrier(source) {
            ty if ty == self.out.ty(value) => value,
            Type::Bool => self.out.op_with(Op::Ne, value, 0),
            _ => self.out.op(Op::Trunc, &[value]),
        }
    }

    /// What stands for `source`, given what was passed.
    pub(super) fn unpacked(&mut self, source: Value, carried: Value) -> Value {
        match self.out.ty(carried) {
            ty if ty == self.frame.func.ty(source) => carried,
            Type::Bool => {
                let [yes, no] = [1, 0].map_each(|bit| self.out.constant(Type::I32, bit));
                self.out.op(Op::Select, &[carried, yes, no])
            }
            _ => self.out.op(Op::ZExt, &[carried]),
        }
    }
}
