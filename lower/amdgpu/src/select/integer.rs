//! 32-bit integer operations.

use super::Selector;
use super::emit::Derived;
use crate::isa::{self, Field, Op::*};
use crate::mir::{File, Inst, Operand, imm};
use crate::target::Family;
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Op, Type, Value, eval};

/// The scalar and the vector instruction. A vector shift takes its amount first.
fn opcodes(op: Op) -> Option<(isa::Op, isa::Op)> {
    Some(match op {
        Op::Add => (s_add_u32, v_add_nc_u32),
        Op::Sub => (s_sub_u32, v_sub_nc_u32),
        Op::Mul => (s_mul_i32, v_mul_lo_u32),
        Op::MulHiU => (s_mul_hi_u32, v_mul_hi_u32),
        Op::MulHiS => (s_mul_hi_i32, v_mul_hi_i32),
        Op::MinU => (s_min_u32, v_min_u32),
        Op::MinS => (s_min_i32, v_min_i32),
        Op::MaxU => (s_max_u32, v_max_u32),
        Op::MaxS => (s_max_i32, v_max_i32),
        Op::And => (s_and_b32, v_and_b32),
        Op::Or => (s_or_b32, v_or_b32),
        Op::Xor => (s_xor_b32, v_xor_b32),
        Op::Shl => (s_lshl_b32, v_lshlrev_b32),
        Op::ShrU => (s_lshr_b32, v_lshrrev_b32),
        Op::ShrS => (s_ashr_i32, v_ashrrev_i32),
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn integer(&mut self, inst: &ir::Inst) -> Operand {
        let a = self.val(inst.args[0]).low;
        let Some(&second) = inst.args.get(1) else {
            return self.unary(inst.op, a);
        };
        let b = self.val(second).low;
        if matches!(inst.op, Op::Or | Op::Xor)
            && let Some(result) = self.bitwise(inst)
        {
            return result.low;
        }
        if (a.is_vector() || b.is_vector())
            && let Some(result) = self.of_extremes(inst).or_else(|| self.clamped(inst))
        {
            return result;
        }
        if let Some(result) = self.on_fields(inst).or_else(|| self.less_multiple(inst)) {
            return result;
        }
        let are_within = |size: &dyn Fn(Value) -> u64, limit| {
            inst.op == Op::Mul && size(inst.args[0]) < limit && size(second) < limit
        };
        if are_within(&|arg| self.bound(arg), 1 << 24) {
            self.multiply_short(v_mul_u32_u24, a, b)
        } else if are_within(&|arg| self.magnitude(arg, 3), 1 << 23) {
            self.multiply_short(v_mul_i32_i24, a, b)
        } else {
            self.binary(inst.op, a, b)
        }
    }

    /// A signed number, brought between zero and a scalar. The median needs its ends in order.
    fn clamped(&mut self, inst: &ir::Inst) -> Option<Operand> {
        let (first, second) = (inst.args[0], inst.args[1]);
        let (own, end, op, limit) = match inst.op {
            Op::MinU => [(first, second), (second, first)]
                .each()
                .find_map(|(raised, end)| match self.with_word(raised, Op::MaxS) {
                    Some((own, 0)) if self.uses[raised] == 1 => {
                        Some((own, end, Op::MinU, i32::MAX as u32))
                    }
                    _ => None,
                })?,
            Op::MaxS if self.func.as_const(second) == Some(0) && self.uses[first] == 1 => {
                let args = self.func.args_of(first, Op::MinS)?;
                let at = usize::from(self.val(args[0]).is_vector());
                (args[1 - at], args[at], Op::MaxS, 0)
            }
            _ => return None,
        };
        let (own, end) = (self.val(own).low, self.val(end).low);
        if end.is_vector() || end.constant().is_some() {
            return None;
        }
        let end = self.cached(Derived::Ceiling(op, end), |this| {
            this.binary(op, end, imm(limit)).into()
        });
        Some(self.run32(v_med3_i32, [own, imm(0), end.low]))
    }

    /// `a - k * b` as `a + -k * b`, which has a multiply-add if both factors have 24 bits.
    fn less_multiple(&mut self, inst: &ir::Inst) -> Option<Operand> {
        let product = inst.args[1];
        if inst.op != Op::Sub || self.uses[product] != 1 {
            return None;
        }
        let shifted = self.with_word(product, Op::Shl);
        let (b, k) = (shifted.map(|(b, by)| (b, 1 << (by % 32))))
            .or_else(|| self.with_word(product, Op::Mul))?;
        if k >= 1 << 23 || !self.val(b).is_vector() || self.magnitude(b, 3) >= 1 << 23 {
            return None;
        }
        let negated = self.run32(v_mul_i32_i24, [self.val(b).low, imm(k.wrapping_neg())]);
        Some(self.binary(Op::Add, self.val(inst.args[0]).low, negated))
    }

    /// The operands of a 32-bit operation whose second is a constant.
    fn with_word(&self, value: Value, op: Op) -> Option<(Value, u32)> {
        let (own, bits) = self.func.with_const(value, op)?;
        (self.func.ty(value) == Type::I32).then_some((own, bits as u32))
    }

    /// What a shift by whole bytes shifts, and by how many.
    fn by_bytes(&self, value: Value, shift: Op) -> Option<(Value, u8)> {
        let (word, by) = self.with_word(value, shift)?;
        matches!(by, 8 | 16 | 24).then_some((word, by as u8 / 8))
    }

    /// The 32-bit value of which `value` is a byte or a half, extended with zeros, and which.
    fn field_of(&self, value: Value) -> Option<(Value, Field)> {
        let (shifted, mask) = self.with_word(value, Op::And).unwrap_or((value, u32::MAX));
        let (word, n) = self.by_bytes(shifted, Op::ShrU).unwrap_or((shifted, 0));
        match (mask & u32::MAX >> (8 * n), n) {
            (0xff, _) => Some((word, Field::Byte(n))),
            (0xffff, 0 | 2) => Some((word, Field::Word(n / 2))),
            _ => None,
        }
    }

    /// The same for a part that is extended with its sign.
    fn signed_field_of(&self, value: Value) -> Option<(Value, Field)> {
        let inst = self.func.def(value)?;
        Some(match inst.op {
            Op::SExt8 => {
                let (word, n) = self
                    .by_bytes(inst.args[0], Op::ShrU)
                    .unwrap_or((inst.args[0], 0));
                (word, Field::SignedByte(n))
            }
            Op::SExt16 => (inst.args[0], Field::SignedWord(0)),
            _ => match self.by_bytes(value, Op::ShrS)? {
                (raised, 3) => {
                    let (word, n) = self.by_bytes(raised, Op::Shl).unwrap_or((raised, 0));
                    (word, Field::SignedByte(3 - n))
                }
                (word, 2) => (word, Field::SignedWord(1)),
                _ => return None,
            },
        })
    }

    /// A byte or a half as an `f32`, where the conversion can pick it out of its word.
    pub(super) fn field_to_float(&mut self, inst: &ir::Inst) -> Option<Operand> {
        let signed = || {
            self.signed_field_of(inst.args[0])
                .filter(|_| inst.op == Op::SToF)
        };
        let (word, field) = self.field_of(inst.args[0]).or_else(signed)?;
        let word = self.val(word).low;
        if let Field::Byte(n) = field {
            let ops = [
                v_cvt_f32_ubyte0,
                v_cvt_f32_ubyte1,
                v_cvt_f32_ubyte2,
                v_cvt_f32_ubyte3,
            ];
            return Some(self.run32(ops[usize::from(n)], [word]));
        }
        (self.chip.family == Family::Gfx9 && word.is_vector()).then(|| {
            let mut convert = self.build(v_cvt_f32_i32, &[word.into()]);
            convert.extras_mut().fields = Some([field, Field::Whole]);
            self.finish(convert).low
        })
    }

    /// An operation that picks a byte or a half out of an operand itself, as gfx9's can.
    fn on_fields(&mut self, inst: &ir::Inst) -> Option<Operand> {
        if self.chip.family != Family::Gfx9 || inst.op == Op::And {
            return None;
        }
        let (_, op) = opcodes(inst.op)?;
        let mut sources = [0, 1].map_each(|n| {
            let field = self
                .field_of(inst.args[n])
                .filter(|field| self.val(field.0).is_vector());
            let (word, field) = field
                .filter(|_| self.uses[inst.args[n]] == 1)
                .unwrap_or((inst.args[n], Field::Whole));
            (self.val(word).low, field)
        });
        if sources.iter().all(|source| source.1 == Field::Whole)
            || op.row().format != isa::Format::Vop2
        {
            return None;
        }
        if matches!(inst.op, Op::Shl | Op::ShrU | Op::ShrS) {
            sources.reverse();
        }
        let srcs = sources.map_each(|(src, _)| {
            if src.is_vector() {
                src
            } else {
                self.in_file(src.into(), File::Scalar)
            }
        });
        let result = self.program.new_tuple(File::Vector, 1).into();
        let mut inst = Inst::new(op, &[result], &srcs);
        inst.extras_mut().fields = Some(sources.map_each(|source| source.1));
        Some(self.finish(inst).low)
    }

    /// The low dword of a product of 24-bit numbers, which takes a quarter of the time.
    pub(super) fn multiply_short(&mut self, op: isa::Op, a: Operand, b: Operand) -> Operand {
        let is_shift = [a, b]
            .iter()
            .any(|x| x.constant().is_some_and(|c| c.count_ones() <= 1));
        if (a.is_vector() || b.is_vector()) && !is_shift {
            return self.run32(op, [a, b]);
        }
        self.binary(Op::Mul, a, b)
    }

    pub(super) fn unary(&mut self, op: Op, a: Operand) -> Operand {
        if let Some(bits) = a
            .constant()
            .and_then(|a| eval(op, Type::I32, Type::I32, &[a]))
        {
            return imm(bits as u32);
        }
        match (op, a.is_vector()) {
            (Op::Clz | Op::Ctz, _) => {
                let found = self.find_bit(op, a);
                self.binary(Op::MinU, found, imm(32))
            }
            (Op::Not, true) => self.run32(v_not_b32, [a]),
            (Op::Not, false) => self.run32(s_not_b32, [a]),
            (Op::Popcnt, true) => self.run32(v_bcnt_u32_b32, [a, imm(0)]),
            (Op::Popcnt, false) => self.run32(s_bcnt1_i32_b32, [a]),
            (Op::BitRev, true) => self.run32(v_bfrev_b32, [a]),
            (Op::BitRev, false) => self.run32(s_brev_b32, [a]),
            (Op::SExt8, true) => self.run32(v_bfe_i32, [a, imm(0), imm(8)]),
            (Op::SExt8, false) => self.run32(s_sext_i32_i8, [a]),
            (Op::SExt16, true) => self.run32(v_bfe_i32, [a, imm(0), imm(16)]),
            (Op::SExt16, false) => self.run32(s_sext_i32_i16, [a]),
            (Op::ByteSwap, _) => self.run32(v_perm_b32, [imm(0), a, imm(0x0001_0203)]),
            _ => unreachable!("`{}` is not a unary integer operation", op.name()),
        }
    }

    /// Leading or trailing zeros, but all ones for zero.
    pub(super) fn find_bit(&mut self, op: Op, a: Operand) -> Operand {
        let (scalar, vector) = match op {
            Op::Clz => (s_clz_i32_u32, v_clz_i32_u32),
            _ => (s_ctz_i32_b32, v_ctz_i32_b32),
        };
        self.run32(if a.is_vector() { vector } else { scalar }, [a])
    }

    /// Folds constants too, since the halves of 64-bit values are often zero.
    pub(super) fn binary(&mut self, op: Op, mut a: Operand, mut b: Operand) -> Operand {
        if a.constant().is_some() && op.is(ir::Flags::COMMUTES) {
            (a, b) = (b, a);
        }
        let shifts = matches!(op, Op::Shl | Op::ShrU | Op::ShrS | Op::RotR);
        if let Some(bits) = b.constant() {
            if let Some(result) = a
                .constant()
                .and_then(|a| eval(op, Type::I32, Type::I32, &[a, bits]))
            {
                return imm(result as u32);
            }
            let bits = if shifts {
                bits as u32 % 32
            } else {
                bits as u32
            };
            b = imm(bits);
            match (op, bits) {
                (Op::Add | Op::Sub | Op::Or | Op::Xor, 0) | (Op::And, u32::MAX) => return a,
                (_, 0) if shifts => return a,
                (Op::Mul | Op::MulHiU | Op::MulHiS | Op::And, 0) | (Op::Or, u32::MAX) => return b,
                (Op::MulHiU, 1) => return imm(0),
                (Op::Mul, _) if bits.is_power_of_two() => {
                    return self.binary(Op::Shl, a, imm(bits.ilog2()));
                }
                // A full vector multiply takes four times as long as a shift and add.
                (Op::Mul, _) if a.is_vector() && (bits - 1).is_power_of_two() => {
                    return self.run32(v_lshl_add_u32, [a, imm(bits.ilog2()), a]);
                }
                (Op::Sub, _) => return self.binary(Op::Add, a, imm(bits.wrapping_neg())),
                _ => {}
            }
        }
        let is_vector = a.is_vector() || b.is_vector();
        let Some((scalar, vector)) = opcodes(op) else {
            assert_eq!(op, Op::RotR, "it is a binary integer operation");
            return self.run32(v_alignbit_b32, [a, a, b]);
        };
        match is_vector {
            true if shifts => self.run32(vector, [b, a]),
            true => self.run32(vector, [a, b]),
            false => self.run32(scalar, [a, b]),
        }
    }
}
