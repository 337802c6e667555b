//! Rules for buffer operations: a constant moves from the offset into the access, wherever that
//! cannot change what is in range.

use isowave_ir::lean::*;
use isowave_ir::{Mem, Op, Type, Value};

use super::Folder;

const MAX: u64 = u32::MAX as u64;

impl Folder<'_> {
    pub(super) fn fold_buffer_access(&mut self, args: &mut [Value], mem: &mut Mem, out: &[Type]) {
        args[0] = self.unary(args[0], Op::ToFlat).unwrap_or(args[0]);
        for arg in &mut args[1..4] {
            *arg = self.refined(*arg);
        }
        if let Some((rest, constant)) = self.split_offset(args[3])
            && let Ok(offset) = i32::try_from(mem.offset as u64 + constant)
        {
            (args[3], mem.offset) = (rest, offset);
        }
        let types = args[4..].iter().map(|&arg| self.ty(arg));
        let sizes = types
            .followed_by(out.iter().copied())
            .map(|ty| mem.width.bytes(ty));
        let end = self.range(args[3]).max + mem.offset as u64 + u64::from(sizes.sum::<u32>());
        let records = self.range(args[1]).min;
        mem.buffer.in_range |= match mem.buffer.stride {
            0 => end <= records,
            _ => self.range(args[2]).max < records,
        };
    }

    /// An offset as another plus a constant, whose sum does not wrap.
    fn split_offset(&mut self, offset: Value) -> Option<(Value, u64)> {
        if let Some(constant) = self.func.as_const(offset) {
            return Some((self.constant(Type::I32, 0), constant));
        }
        if let Some(split) = self.plus_constant(offset) {
            return Some(split);
        }
        // A wide sum that saturates: min(x + c, limit) is min(x, limit - c) + c.
        let clamped = self.unary(offset, Op::Trunc)?;
        let (sum, limit) = self.with_const(clamped, Op::MinU)?;
        let (rest, constant) = self.plus_constant(sum)?;
        let limit = limit.checked_sub(constant).filter(|_| limit <= MAX)?;
        let clamped = self.op_with(Op::MinU, rest, limit);
        Some((self.op(Op::Trunc, &[clamped]), constant))
    }

    fn plus_constant(&self, value: Value) -> Option<(Value, u64)> {
        let disjoint = |&(rest, bits): &(Value, u64)| self.range(rest).ones() & bits == 0;
        let (rest, constant) = (self.with_const(value, Op::Add))
            .or_else(|| self.with_const(value, Op::Or).filter(disjoint))?;
        let most = self.range(rest).max.checked_add(constant)?;
        (most <= self.ty(value).mask()).then_some((rest, constant))
    }
}
