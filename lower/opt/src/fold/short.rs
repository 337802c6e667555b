//! Indexes a short slice in 32 bits.
//!
//! An access is within its slice, so if that is short, the low half of the index says all of it. And
//! the low half of a sum or a product needs only those of its operands.

use isowave_ir::lean::*;
use isowave_ir::{Imm, Mem, Op, Type, Value};

use super::Folder;
use super::address::{MAX_OFFSET, SEARCH_DEPTH};
use crate::shape::is_shared_by_block;

/// The most offsets that an address may be made of.
const MAX_PARTS: usize = 4;
/// How far into an index its arithmetic is done anew.
const DEPTH: u32 = 6;

impl Folder<'_> {
    /// `None` if the slice is not short, or the address is as cheap already.
    pub(super) fn index_short(&mut self, pointer: &mut Value, mem: &mut Mem) -> Option<()> {
        let object = &self.module.objects[mem.object?];
        if !object.is_short() {
            return None;
        }
        let (mut start, mut parts, mut unit) = (*pointer, Few::None, 1 << 16);
        while let Some((base, offset)) = self.binary(start, Op::PtrAdd)
            && parts.len() < MAX_PARTS
        {
            if let Some(known) = self.shortened(start)
                && !parts.iter().any(|&(index, _)| self.is_costly(index))
            {
                *pointer = self.rebased(*pointer, start, known);
                return Some(());
            }
            let (index, factor) = self.scaled(offset);
            unit = (factor & factor.wrapping_neg()).min(unit);
            parts.push((index, factor));
            start = base;
        }
        let gains = parts.iter().any(|&(index, _)| self.is_costly(index))
            || matches!(*parts, [(index, _)] if self.is_signed_or_moved(index));
        let is_start = self.func.def(start)?.imm == Imm::Object(mem.object?);
        let is_near = i64::from(mem.offset).abs() <= MAX_OFFSET;
        if !(gains && is_start && is_near) || unit < object.align.into() {
            return None;
        }
        let (old, before) = ((*pointer, mem.offset), self.func.values.len());
        let mut sum = self.short_index(&parts, unit);
        let (rest, constant) = self.split_constant(sum, SEARCH_DEPTH);
        let offset = Type::I32.signed(constant) * unit as i64 + i64::from(mem.offset);
        if offset.abs() <= MAX_OFFSET {
            (sum, mem.offset) = (rest, offset as i32);
        }
        let index = self.op(Op::SExt, &[sum]);
        let bytes = self.op_with(Op::Mul, index, unit);
        *pointer = self.op(Op::PtrAdd, &[start, bytes]);
        self.fold_address(pointer, mem);
        if mem.offset == old.1 && pointer.0 as usize >= before {
            self.shortened.insert(old.0, *pointer);
        }
        Some(())
    }

    /// The low half of the sum of these indices times their factors, in units of so many bytes.
    fn short_index(&mut self, parts: &[(Value, u64)], unit: u64) -> Value {
        let mut sum = self.constant(Type::I32, 0);
        for &(index, factor) in parts.iter().rev() {
            let low = self.in_low_halves(index, DEPTH);
            let part = self.op_with(Op::Mul, low, factor / unit);
            sum = self.op(Op::Add, &[sum, part]);
        }
        sum
    }

    /// What an access on the way here had for this pointer. That is in scope only after the access.
    fn shortened(&self, pointer: Value) -> Option<Value> {
        let known = *self.shortened.get(&pointer)?;
        let args = self.func.args_of(known, Op::PtrAdd)?;
        (self.at_hand(Op::PtrAdd, args, self.ty(known))).filter(|&found| found == known)
    }

    fn rebased(&mut self, pointer: Value, old: Value, new: Value) -> Value {
        match self.binary(pointer, Op::PtrAdd) {
            Some((base, offset)) if pointer != old => {
                let base = self.rebased(base, old, new);
                self.op(Op::PtrAdd, &[base, offset])
            }
            _ => new,
        }
    }

    /// Whether a part of an address would be cheaper in 32 bits. A check that stays needs all of it
    /// anyway, and AMD's accesses add a scalar part themselves.
    fn is_costly(&self, index: Value) -> bool {
        !(self.range(index).fits_u32()
            || self.unary(index, Op::SExt).is_some()
            || self.is_invariant(index)
            || self.is_compared(index)
            || !self.module.kernel.isa.is_nvidia() && is_shared_by_block(&self.func, index, 5))
    }

    /// Whether an index of 32 bits is signed, or has a constant that could not leave it.
    fn is_signed_or_moved(&mut self, index: Value) -> bool {
        self.unary(index, Op::SExt).is_some()
            || (self.unary(index, Op::ZExt))
                .is_some_and(|low| self.split_constant(low, SEARCH_DEPTH).1 != 0)
    }

    /// An offset as an index times a constant.
    fn scaled(&self, offset: Value) -> (Value, u64) {
        let inner = self.unextended(offset);
        let is_exact = |&(index, factor): &(Value, u64)| {
            inner == offset || self.range(index).max * factor <= u32::MAX.into()
        };
        (self.func.with_factor(inner).filter(is_exact)).unwrap_or((offset, 1))
    }

    fn in_low_halves(&mut self, value: Value, depth: u32) -> Value {
        match self.func.def(value) {
            Some(inst)
                if depth > 0
                    && self.ty(value) == Type::I64
                    && self.keeps_low_half(inst.op, &inst.args) =>
            {
                let (op, args) = (inst.op, inst.args.clone());
                let args = Few::mapping(&args, |arg| self.in_low_halves(arg, depth - 1));
                self.op(op, &args)
            }
            _ => self.low_half(value),
        }
    }
}
