//! 64-bit integer operations, mostly as pairs of 32-bit ones.

use super::{Selector, Val};
use crate::isa::{Kind, Op::*, inline_code, is_encodable};
use crate::mir::{File, Operand, imm};
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Op, Type, Value};

/// Two dwords whose 64-bit product is some value.
#[derive(Clone, Copy)]
struct Factors {
    a: Operand,
    b: Operand,
    signed: bool,
}

impl Selector<'_> {
    pub(super) fn wide(&mut self, inst: &ir::Inst) -> Val {
        let (a, b) = (
            self.val(inst.args[0]),
            self.val(inst.args[inst.args.len() - 1]),
        );
        let op = inst.op;
        let is_narrow = self.bound_of(inst, inst.result()) <= u32::MAX.into();
        match op {
            Op::Trunc => self.low_half(inst.args[0]).into(),
            Op::High => a.high.into(),
            Op::ZExt => Val { high: imm(0), ..a },
            Op::SExt if self.bound(inst.args[0]) < 1 << 31 => Val { high: imm(0), ..a },
            Op::SExt => Val {
                high: self.binary(Op::ShrS, a.low, imm(31)),
                ..a
            },
            Op::Pair => Val {
                low: a.low,
                high: b.low,
            },
            Op::Not => Val {
                low: self.unary(op, a.low),
                high: self.unary(op, a.high),
            },
            Op::Or | Op::Xor if let Some(result) = self.bitwise(inst) => result,
            Op::And | Op::Or | Op::Xor => Val {
                low: self.binary(op, a.low, b.low),
                high: self.binary(op, a.high, b.high),
            },
            Op::Add | Op::Mul if is_narrow => Val {
                low: self.integer(inst),
                high: imm(0),
            },
            Op::Add => self.add_values(inst.args[0], inst.args[1]),
            Op::Sub => self.carry_chain(Op::Sub, a, b),
            Op::Mul => self.multiply(inst.result(), a, b),
            Op::Shl | Op::ShrU | Op::ShrS => self.shift(op, a, b.low),
            Op::Popcnt => {
                let (low, high) = (self.unary(op, a.low), self.unary(op, a.high));
                self.binary(Op::Add, low, high).into()
            }
            Op::Clz | Op::Ctz => {
                let (near, far) = if op == Op::Clz {
                    (a.high, a.low)
                } else {
                    (a.low, a.high)
                };
                let (near, far) = (self.find_bit(op, near), self.unary(op, far));
                let far = self.binary(Op::Add, far, imm(32));
                self.binary(Op::MinU, near, far).into()
            }
            _ => unreachable!("64-bit `{}` was not expanded", op.name()),
        }
    }

    /// Of a shift that nothing else reads, one 32-bit instruction gives it at the full rate.
    fn low_half(&mut self, value: Value) -> Operand {
        let shift = self.func.args_of(value, Op::ShrU);
        if let Some(&[whole, amount]) = shift.filter(|_| self.uses[value] == 1)
            && let Some(amount @ 1..32) = self.func.as_const(amount)
            && let Val { low, high } = self.val(whole)
            && high.is_vector()
        {
            return self.run32(v_alignbit_b32, [high, low, imm(amount as u32)]);
        }
        self.val(value).low
    }

    /// The dword that `value` extends, with the sign or with zeros.
    fn extended(&self, value: Value, signed: bool) -> Option<Operand> {
        let val = self.val(value);
        let fits = match signed {
            false => val.is_narrow(),
            true => {
                self.func.args_of(value, Op::SExt).is_some()
                    || val
                        .bits()
                        .is_some_and(|bits| i32::try_from(bits as i64).is_ok())
            }
        };
        fits.then_some(val.low)
    }

    fn factors(&self, value: Value) -> Option<Factors> {
        let inst = self.func.def(value)?;
        [false, true].each().find_map(|signed| {
            let b = match inst.op {
                Op::Mul => self.extended(inst.args[1], signed)?,
                Op::Shl => imm(1
                    << self
                        .func
                        .as_const(inst.args[1])
                        .filter(|&amount| amount < 31)?),
                _ => return None,
            };
            Some(Factors {
                a: self.extended(inst.args[0], signed)?,
                b,
                signed,
            })
        })
    }

    fn multiply_add(&mut self, Factors { a, b, signed }: Factors, addend: Val) -> Val {
        self.run(
            if signed { v_mad_i64_i32 } else { v_mad_u64_u32 },
            &[a.into(), b.into(), addend],
        )
    }

    /// A sum, in one instruction if either side is a widening product.
    pub(super) fn add_values(&mut self, a: Value, b: Value) -> Val {
        for &(product, addend) in &[(b, a), (a, b)] {
            let (val, addend) = (self.val(product), self.val(addend));
            // A step that many addresses take is best made once, if one instruction then adds it.
            let is_step = self.func.ty(a) == Type::GLOBAL
                && (self.uses[product] == 2 || !self.chip.has(v_lshl_add_u64));
            let saves_scalar_work = addend.is_vector() && (is_step || self.uses[product] == 1);
            if self.flow.is_invariant(val) || !(val.is_vector() || saves_scalar_work) {
                continue;
            }
            if let Some(factors) = self.factors(product) {
                return self.multiply_add(factors, addend);
            }
            if let Some(&[x, y]) = self.func.args_of(product, Op::Mul)
                && val.is_vector()
                && self.uses[product] == 1
                && let [x, y] = [self.val(x), self.val(y)]
                && (x.low.is_vector() || y.low.is_vector())
            {
                let (a, b, signed) = (x.low, y.low, false);
                let lows = self.multiply_add(Factors { a, b, signed }, addend);
                return self.with_cross_products(lows, x, y);
            }
            if let Some(&[index, amount]) = self.func.args_of(product, Op::Shl)
                && let Some(amount @ 1..31) = self.func.as_const(amount)
                && val.is_vector()
                && self.uses[product] == 1
            {
                let (index, amount) = (self.val(index), amount as u32);
                if amount <= 4 && self.chip.has(v_lshl_add_u64) {
                    return self.run(v_lshl_add_u64, &[index, Val::word(amount), addend]);
                }
                let sum = self.multiply_add(
                    Factors {
                        a: index.low,
                        b: imm(1 << amount),
                        signed: false,
                    },
                    addend,
                );
                let carried = self.binary(Op::Shl, index.high, imm(amount));
                return Val {
                    high: self.binary(Op::Add, sum.high, carried),
                    ..sum
                };
            }
        }
        self.carry_chain(Op::Add, self.val(a), self.val(b))
    }

    /// Whether `val` can be a 64-bit scalar operand with no move, or none in the current loop.
    fn is_scalar_pair(&self, val: Val) -> bool {
        self.as_run(&[val.low, val.high], File::Scalar).is_some()
            || val.bits().is_some_and(|bits| is_encodable(bits, Kind::U64))
            || self.flow.is_invariant(val)
    }

    /// An addition or a subtraction in one instruction, where the chip has it and moves do not spoil it.
    fn sum_at_once(&mut self, op: Op, a: Val, b: Val) -> Option<Val> {
        if !a.is_vector() && !b.is_vector() {
            let op = if op == Op::Add {
                s_add_nc_u64
            } else {
                s_sub_nc_u64
            };
            let suits = self.chip.has(op) && self.is_scalar_pair(a) && self.is_scalar_pair(b);
            return suits.then(|| self.run(op, &[a, b]));
        }
        let is_literal = |val: Val| {
            val.bits()
                .is_some_and(|bits| inline_code(bits, Kind::B64).is_none())
        };
        if op != Op::Add
            || !self.chip.has(v_lshl_add_u64)
            || is_literal(b) && !self.flow.is_in_loop()
        {
            return None;
        }
        let is_extended =
            |val: &Val| val.is_narrow() && val.is_vector() && !self.flow.is_invariant(*val);
        Some(
            match [(a, b), (b, a)].each().find(|pair| is_extended(&pair.0)) {
                Some((narrow, other)) => self.multiply_add(
                    Factors {
                        a: narrow.low,
                        b: imm(1),
                        signed: false,
                    },
                    other,
                ),
                None => self.run(v_lshl_add_u64, &[a, Val::word(0), b]),
            },
        )
    }

    /// An addition or a subtraction.
    pub(super) fn carry_chain(&mut self, op: Op, a: Val, b: Val) -> Val {
        if b.low == imm(0) {
            return Val {
                low: a.low,
                high: self.binary(op, a.high, b.high),
            };
        }
        if let Some(sum) = self.sum_at_once(op, a, b) {
            return sum;
        }
        let (lows, highs) = ([a.low.into(), b.low.into()], [a.high.into(), b.high.into()]);
        let (low, high) = if a.is_vector() || b.is_vector() {
            let ops = if op == Op::Add {
                [v_add_co_u32, v_add_co_ci_u32]
            } else {
                [v_sub_co_u32, v_sub_co_ci_u32]
            };
            let mut low = self.build(ops[0], &lows);
            let mut high = self.build(ops[1], &[highs[0], highs[1], Operand::Vcc.into()]);
            (low.defs[1], high.defs[1]) = (Operand::Vcc, Operand::Vcc);
            (low, high)
        } else {
            let ops = if op == Op::Add {
                [s_add_u32, s_addc_u32]
            } else {
                [s_sub_u32, s_subb_u32]
            };
            (self.build(ops[0], &lows), self.build(ops[1], &highs))
        };
        Val {
            low: self.finish(low).low,
            high: self.finish(high).low,
        }
    }

    fn multiply(&mut self, result: Value, a: Val, b: Val) -> Val {
        let exact = self.factors(result);
        if exact.is_none() && !a.is_vector() && !b.is_vector() && self.chip.has(s_mul_u64) {
            return self.run(s_mul_u64, &[a, b]);
        }
        let factors = exact.unwrap_or(Factors {
            a: a.low,
            b: b.low,
            signed: false,
        });
        let product = if a.low.is_vector() || b.low.is_vector() {
            self.multiply_add(factors, Val::constant(0, 2))
        } else {
            let upper = if factors.signed {
                Op::MulHiS
            } else {
                Op::MulHiU
            };
            Val {
                low: self.binary(Op::Mul, a.low, b.low),
                high: self.binary(upper, a.low, b.low),
            }
        };
        match exact {
            Some(_) => product,
            None => self.with_cross_products(product, a, b),
        }
    }

    /// Adds to the product of two low halves what the high halves contribute.
    fn with_cross_products(&mut self, mut product: Val, a: Val, b: Val) -> Val {
        for &(x, y) in &[(a.low, b.high), (a.high, b.low)] {
            let cross = self.binary(Op::Mul, x, y);
            product.high = self.binary(Op::Add, product.high, cross);
        }
        product
    }

    fn shift(&mut self, op: Op, a: Val, mut amount: Operand) -> Val {
        if let Some(bits) = amount.constant() {
            let bits = bits as u32 % 64;
            amount = imm(bits);
            match (op, bits) {
                (_, 0) => return a,
                (Op::Shl, 32..) => {
                    return Val {
                        low: imm(0),
                        high: self.binary(op, a.low, amount),
                    };
                }
                (Op::ShrU, 32..) => {
                    return Val {
                        low: self.binary(op, a.high, amount),
                        high: imm(0),
                    };
                }
                (_, 32..) => {
                    return Val {
                        low: self.binary(op, a.high, amount),
                        high: self.binary(op, a.high, imm(31)),
                    };
                }
                (Op::Shl, _) if a.is_narrow() => {
                    let high = self.binary(Op::ShrU, a.low, imm(32 - bits));
                    return Val {
                        low: self.binary(op, a.low, amount),
                        high,
                    };
                }
                _ if a.is_narrow() => {
                    return Val {
                        low: self.binary(Op::ShrU, a.low, amount),
                        ..a
                    };
                }
                _ => {}
            }
        }
        let (scalar, vector) = match op {
            Op::Shl => (s_lshl_b64, v_lshlrev_b64),
            Op::ShrU => (s_lshr_b64, v_lshrrev_b64),
            _ => (s_ashr_i64, v_ashrrev_i64),
        };
        if a.is_vector() || amount.is_vector() {
            self.run(vector, &[amount.into(), a])
        } else {
            self.run(scalar, &[a, amount.into()])
        }
    }
}
