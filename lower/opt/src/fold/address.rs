//! Rules for pointers. Constants move outwards until they are the offsets of accesses, so that
//! neighbouring accesses share one address.

use isowave_ir::lean::*;
use isowave_ir::{Imm, Inst, Mem, ObjectKind, Op, Space, Type, Value, Width, eval};

use super::Folder;
use crate::range::Range;
use crate::shape::is_shared_by_block;

/// The largest offset, either way, that is moved into an access.
pub const MAX_OFFSET: i64 = 1 << 22;
/// How far into an index a constant is looked for.
pub(super) const SEARCH_DEPTH: u32 = 5;

impl Folder<'_> {
    pub(super) fn pointer(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        match (op, args) {
            (Op::ToFlat, &[pointer]) => (self.ty(pointer) == Type::FLAT).then_some(pointer),
            (Op::FromFlat | Op::Address, _) => None,
            (Op::PtrAdd, &[pointer, offset]) => self.pointer_add(pointer, offset),
            _ => self.decided(op, args),
        }
    }

    /// Just enough folding to bring a constant index down to an offset from its variable.
    pub(super) fn constant_address(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        match (op, args) {
            (Op::PtrAdd, &[pointer, offset]) if self.func.is_literal(offset) => {
                self.pointer_add(pointer, offset)
            }
            (Op::Mul | Op::Add, &[a, b]) => {
                let bits = eval(
                    op,
                    ty,
                    ty,
                    &[self.func.as_const(a)?, self.func.as_const(b)?],
                )?;
                Some(self.constant(ty, bits))
            }
            _ => None,
        }
    }

    fn pointer_add(&mut self, pointer: Value, offset: Value) -> Option<Value> {
        let constant = self.func.as_const(offset);
        if constant == Some(0) {
            return Some(pointer);
        }
        if let Some(specific) = self.unary(pointer, Op::ToFlat) {
            let moved = self.op(Op::PtrAdd, &[specific, offset]);
            return Some(self.op(Op::ToFlat, &[moved]));
        }
        let (base, before) = self.with_const(pointer, Op::PtrAdd).unwrap_or((pointer, 0));
        if let Some(bytes) = constant {
            return (base != pointer)
                .then(|| self.op_with(Op::PtrAdd, base, before.wrapping_add(bytes)));
        }
        if !self.may_stray(pointer) {
            return None;
        }
        if let Some(regrouped) = self.invariants_first(pointer, offset) {
            return Some(regrouped);
        }
        if let Some(nearby) = self.beside_known(pointer, offset) {
            return Some(nearby);
        }
        if let Some(below) = self.below_known(pointer, offset) {
            return Some(below);
        }
        let (rest, inside) = self.split_constant(offset, SEARCH_DEPTH);
        if base == pointer && inside == 0 {
            return self.row_first(pointer, offset);
        }
        let moved = self.op(Op::PtrAdd, &[base, rest]);
        Some(self.op_with(Op::PtrAdd, moved, before.wrapping_add(inside)))
    }

    /// `&p[row + i]` as `&p[row..][i]`, where `row` is the same in each round of a loop, and no check
    /// needs the sum. Or where a block shares the wide `row` and `i` has 32 bits: then scalar registers
    /// hold the wide part.
    fn row_first(&mut self, pointer: Value, offset: Value) -> Option<Value> {
        let (index, by) = self
            .with_const(offset, Op::Shl)
            .filter(|_| self.is_late())?;
        let (a, b) = self.binary(index, Op::Add)?;
        let shared = |value| is_shared_by_block(&self.func, value, 5);
        let gains = |&(row, own): &(Value, Value)| {
            let stays = [pointer, row, own].map_each(|value| self.is_invariant(value));
            self.ty(pointer).bits() == 64
                && stays == [true, true, false]
                && !self.is_compared(index)
                || self.is_narrow(own) && shared(pointer) && shared(row) && !shared(own)
        };
        [(b, a), (a, b)].each().find(gains).map(|(row, own)| {
            [row, own].each().fold(pointer, |pointer, part| {
                let bytes = self.op_with(Op::Shl, part, by);
                self.op(Op::PtrAdd, &[pointer, bytes])
            })
        })
    }

    /// `(p + x) + y` in shared memory, with the two parts that a loop leaves alone added first.
    fn invariants_first(&mut self, pointer: Value, y: Value) -> Option<Value> {
        let (p, x) = self.binary(pointer, Op::PtrAdd)?;
        let stays = |value| self.stays_in_loop(value, 3);
        if !self.is_late() || self.ty(pointer).bits() != 32 || !stays(y) {
            return None;
        }
        match (stays(p), stays(x)) {
            (true, false) => {
                let fixed = self.op(Op::PtrAdd, &[p, y]);
                Some(self.op(Op::PtrAdd, &[fixed, x]))
            }
            (false, true) if !self.func.is_literal(x) => {
                let fixed = self.op(Op::Add, &[x, y]);
                Some(self.op(Op::PtrAdd, &[p, fixed]))
            }
            _ => None,
        }
    }

    /// Whether a value is the same in each round of the innermost loop, hoisted yet or not.
    fn stays_in_loop(&self, value: Value, depth: u32) -> bool {
        let is_sum = |inst: &&Inst| depth > 0 && inst.op == Op::PtrAdd;
        self.is_invariant(value)
            || (self.func.def(value).filter(is_sum)).is_some_and(|sum| {
                sum.args
                    .iter()
                    .all(|&arg| self.stays_in_loop(arg, depth - 1))
            })
    }

    /// `&p[i + j]` from `&p[i]`, if that is at hand and `j` is a 32-bit number times a constant: one
    /// widening multiply-add in place of a 64-bit sum, shift and sum.
    fn beside_known(&mut self, pointer: Value, offset: Value) -> Option<Value> {
        let (index, by) = self.binary(offset, Op::Shl)?;
        let (a, b) = self.binary(index, Op::Add)?;
        let (known, rest) = [(a, b), (b, a)].each().find_map(|(i, j)| {
            let scaled = self.with_const(j, Op::Shl).or(self.with_const(j, Op::Mul));
            self.unary(scaled.map_or(j, |(factor, _)| factor), Op::ZExt)?;
            let find = |op, args: &[Value]| self.at_hand(op, args, self.ty(args[0]));
            Some((find(Op::PtrAdd, &[pointer, find(Op::Shl, &[i, by])?])?, j))
        })?;
        let bytes = self.op(Op::Shl, &[rest, by]);
        Some(self.op(Op::PtrAdd, &[known, bytes]))
    }

    /// `&p[(y + 1) * pitch + x]` from `&p[y * pitch + x]`, if that is at hand.
    fn below_known(&mut self, pointer: Value, offset: Value) -> Option<Value> {
        let (index, by) = self.with_const(offset, Op::Shl).unwrap_or((offset, 0));
        let (a, b) = self
            .binary(index, Op::Add)
            .filter(|_| self.ty(index) == Type::I64)?;
        let (x, (m, n)) = match self.binary(b, Op::Mul) {
            Some(factors) => (a, factors),
            None => (b, self.binary(a, Op::Mul)?),
        };
        for &(row, pitch) in &[(m, n), (n, m)] {
            let (y, c) = self.with_const(row, Op::Add).unwrap_or((row, 0));
            let (back, amount) = (
                self.constant(Type::I64, c.wrapping_sub(1)),
                self.constant(Type::I32, by),
            );
            let find = |op, a, b| self.at_hand(op, &[a, b], self.ty(a));
            let either = |op, a, b| find(op, a, b).or_else(|| find(op, b, a));
            let above = || {
                let row = if c == 1 { y } else { find(Op::Add, y, back)? };
                let index = either(Op::Add, x, either(Op::Mul, row, pitch)?)?;
                find(
                    Op::PtrAdd,
                    pointer,
                    if by == 0 {
                        index
                    } else {
                        find(Op::Shl, index, amount)?
                    },
                )
            };
            if let Some(above) = above() {
                let bytes = self.op(Op::Shl, &[pitch, amount]);
                return Some(self.op(Op::PtrAdd, &[above, bytes]));
            }
        }
        None
    }

    /// Whether an access's pointer may lie outside its object until the offset is added. Hardware
    /// chooses a flat access's space, and checks a private one, before it adds.
    fn may_stray(&self, pointer: Value) -> bool {
        matches!(self.ty(pointer), Type::Ptr(Space::Global | Space::Shared))
    }

    /// An integer as another plus a constant. It is itself if the constant is zero.
    pub(super) fn split_constant(&mut self, value: Value, depth: u32) -> (Value, u64) {
        let ty = self.ty(value);
        if let Some(bits) = self
            .func
            .as_const(value)
            .filter(|&bits| ty.signed(bits).unsigned_abs() <= MAX_OFFSET as u64)
        {
            return (self.constant(ty, 0), bits);
        }
        let Some(inst) = self
            .func
            .def(value)
            .filter(|inst| depth > 0 && !inst.args.is_empty())
        else {
            return (value, 0);
        };
        let (op, a, b) = (inst.op, inst.args[0], inst.args[inst.args.len() - 1]);
        let disjoint = op == Op::Or && self.range(a).ones() & self.range(b).ones() == 0;
        match (op, self.func.as_const(b)) {
            _ if disjoint || matches!(op, Op::Add | Op::Sub) => {
                let ((x, c), (y, d)) = (
                    self.split_constant(a, depth - 1),
                    self.split_constant(b, depth - 1),
                );
                let op = if disjoint { Op::Add } else { op };
                match if op == Op::Sub {
                    c.wrapping_sub(d)
                } else {
                    c.wrapping_add(d)
                } & ty.mask()
                {
                    0 => (value, 0),
                    sum => (self.op(op, &[x, y]), sum),
                }
            }
            (Op::Mul | Op::Shl, Some(bits)) => {
                let factor = if op == Op::Shl {
                    1 << (bits % u64::from(ty.bits()))
                } else {
                    bits
                };
                let (x, c) = self.split_constant(a, depth - 1);
                match c.wrapping_mul(factor) & ty.mask() {
                    0 => (value, 0),
                    product => (self.op(op, &[x, b]), product),
                }
            }
            (Op::ZExt, _) => {
                let (x, c) = self.split_constant(a, depth - 1);
                let (c, range) = (Type::I32.signed(c), self.range(x));
                let exact = range.min as i64 + c >= 0 && range.max as i64 + c <= u32::MAX.into()
                    || range.join(self.range(a)).is_non_negative(Type::I32);
                if c != 0 && exact {
                    (self.op(op, &[x]), c as u64)
                } else {
                    (value, 0)
                }
            }
            _ => (value, 0),
        }
    }

    /// A number that divides a 32-bit offset, and its range's least too.
    pub(super) fn factor_of(&self, offset: Value, range: Range) -> u32 {
        let whole = self.unary(offset, Op::Trunc).unwrap_or(offset);
        match self.with_const(whole, Op::Mul) {
            Some((index, size @ 1..=0xffff))
                if self.range(index).max <= 0xffff && range.min.is_multiple_of(size) =>
            {
                size as u32
            }
            _ => {
                1 << range
                    .trailing_zeros()
                    .min(range.min.trailing_zeros())
                    .min(16)
            }
        }
    }

    /// What a load reads, if it is at a constant place in a table.
    pub(super) fn table_entry(&self, pointer: Value, mem: Mem, ty: Type) -> Option<u64> {
        let Imm::Object(object) = self.func.def(pointer).filter(|_| ty.space().is_none())?.imm
        else {
            return None;
        };
        let ObjectKind::Table(table) = &self.module.objects[object].kind else {
            return None;
        };
        let rest = table.get(usize::try_from(mem.offset).ok()?..)?;
        let bytes = rest.get(..mem.width.bytes(ty) as usize)?.iter();
        let bits = bytes.rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some(match mem.width {
            Width::I8 => bits as i8 as u64,
            Width::I16 => bits as i16 as u64,
            _ => bits,
        })
    }

    /// An access is within its slice, so from there on a signed index is known not to be negative. That
    /// lets its neighbours share its address.
    pub(super) fn learn_from_access(&mut self, pointer: &mut Value, mem: &mut Mem) -> Option<()> {
        let (start, offset) = self.binary(*pointer, Op::PtrAdd)?;
        let (wide, by) = self.with_const(offset, Op::Shl).unwrap_or((offset, 0));
        let index = self.unary(wide, Op::SExt)?;
        self.func
            .args_of(start, Op::Addr)
            .filter(|_| by < 16 && mem.offset < 1 << by)?;
        self.restrict(index, Range::between(0, i32::MAX as u64));
        let wide = self.op(Op::ZExt, &[index]);
        let offset = self.op_with(Op::Shl, wide, by);
        *pointer = self.op(Op::PtrAdd, &[start, offset]);
        self.fold_address(pointer, mem);
        Some(())
    }

    /// Makes an access use the specific pointer behind a flat one, and take its constant part.
    pub(super) fn fold_address(&mut self, pointer: &mut Value, mem: &mut Mem) {
        *pointer = self.unary(*pointer, Op::ToFlat).unwrap_or(*pointer);
        if let Some((base, bytes)) = self.with_const(*pointer, Op::PtrAdd) {
            let offset = self
                .ty(base)
                .signed(bytes)
                .saturating_add(mem.offset.into());
            let least = if self.may_stray(base) { -MAX_OFFSET } else { 0 };
            if (least..=MAX_OFFSET).contains(&offset) {
                (*pointer, mem.offset) = (base, offset as i32);
            }
        }
    }
}
