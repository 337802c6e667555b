//! Arithmetic, comparisons and conversions.

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, Inst, Op, Type, Value};

use crate::writer::{HALF, Operand, Writer, emit, storage};

/// The operations that are one instruction, less the width of their first operand.
fn opcode(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Add | Op::PtrAdd => "add.s",
        Op::Sub => "sub.s",
        Op::Mul => "mul.lo.s",
        Op::MulHiU => "mul.hi.u",
        Op::MulHiS => "mul.hi.s",
        Op::DivU => "div.u",
        Op::DivS => "div.s",
        Op::RemU => "rem.u",
        Op::RemS => "rem.s",
        Op::MinU => "min.u",
        Op::MinS => "min.s",
        Op::MaxU => "max.u",
        Op::MaxS => "max.s",
        Op::PackU => "cvt.pack.sat.u8.s32.b",
        Op::PackS => "cvt.pack.sat.s8.s32.b",
        Op::Clz => "clz.b",
        Op::Popcnt => "popc.b",
        Op::BitRev => "brev.b",
        Op::Eq => "setp.eq.u",
        Op::Ne => "setp.ne.u",
        Op::LtU => "setp.lt.u",
        Op::LeU => "setp.le.u",
        Op::LtS => "setp.lt.s",
        Op::LeS => "setp.le.s",
        Op::FEq => "setp.eq.f",
        Op::FNe => "setp.neu.f",
        Op::FLt => "setp.lt.f",
        Op::FLe => "setp.le.f",
        // An explicit rounding mode is what stops ptxas from fusing.
        Op::FAdd => "add.rn.f",
        Op::FSub => "sub.rn.f",
        Op::FMul => "mul.rn.f",
        Op::FDiv => "div.rn.f",
        Op::Fma => "fma.rn.f",
        Op::Sqrt => "sqrt.rn.f",
        Op::FNeg => "neg.f",
        Op::FAbs => "abs.f",
        Op::FMin => "min.f",
        Op::FMax => "max.f",
        Op::Exp2 => "ex2.approx.ftz.f",
        Op::Log2 => "lg2.approx.ftz.f",
        Op::Root => "sqrt.approx.ftz.f",
        Op::Rsqrt => "rsqrt.approx.ftz.f",
        Op::Recip => "rcp.approx.ftz.f",
        Op::Sin => "sin.approx.ftz.f",
        Op::Cos => "cos.approx.ftz.f",
        _ => return None,
    })
}

/// The conversions that are one `cvt`: its rounding, and the kinds of its result and operand.
fn conversion(op: Op) -> Option<(&'static str, char, char)> {
    Some(match op {
        Op::ZExt | Op::Trunc => ("", 'u', 'u'),
        Op::SExt => ("", 's', 's'),
        Op::SToF => (".rn", 'f', 's'),
        Op::UToF => (".rn", 'f', 'u'),
        Op::FToS => (".rzi", 's', 'f'),
        Op::FToU => (".rzi", 'u', 'f'),
        Op::FExt => ("", 'f', 'f'),
        Op::FNarrow => (".rn", 'f', 'f'),
        Op::Floor => (".rmi", 'f', 'f'),
        Op::Ceil => (".rpi", 'f', 'f'),
        Op::FTrunc => (".rzi", 'f', 'f'),
        Op::RoundEven => (".rni", 'f', 'f'),
        _ => return None,
    })
}

/// How many definitions back an instruction may find its operands.
pub const FUSION_DEPTH: u32 = 3;

/// Whether an instruction may read this operation's operands in place of its result.
pub fn may_be_fused(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        And | Or | Xor | Not | ZExt | SExt | FToU | FToS | MinS | Shl | FToHalf | FToBrain
    )
}

/// A value as `lop3`'s table of up to three `inputs`, looking `depth` operations back, which it counts.
fn truth_table(
    func: &Function,
    value: Value,
    depth: u32,
    inputs: &mut Vec<Value>,
    count: &mut u32,
) -> Option<u8> {
    let is_logic =
        |inst: &&Inst| depth > 0 && matches!(inst.op, Op::And | Op::Or | Op::Xor | Op::Not);
    let Some(inst) = func.def(value).filter(is_logic) else {
        let at = inputs
            .iter()
            .position(|&input| input == value)
            .unwrap_or(inputs.len());
        inputs.push_some((at == inputs.len()).then_some(value));
        return [0xf0, 0xcc, 0xaa].get(at).copied();
    };
    *count += 1;
    let mut arg = |at: usize| truth_table(func, inst.args[at], depth - 1, inputs, count);
    Some(match inst.op {
        Op::And => arg(0)? & arg(1)?,
        Op::Or => arg(0)? | arg(1)?,
        Op::Xor => arg(0)? ^ arg(1)?,
        _ => !arg(0)?,
    })
}

/// Whether a constant is its low half, extended so.
fn extends(extension: Op, bits: u64) -> bool {
    match extension {
        Op::ZExt => u32::try_from(bits).is_ok(),
        _ => i32::try_from(bits as i64).is_ok(),
    }
}

/// The most steps that a pointer takes in one batch of rounds.
const MAX_STEPS: usize = 16;

impl Writer<'_> {
    /// `None` if the instruction is of another family.
    pub fn arithmetic(&mut self, inst: &Inst) -> Option<()> {
        if !inst.op.is_pure() {
            return None;
        }
        let from = self.func.ty(*inst.args.first()?);
        let width = from.bits();
        let fused = match inst.op {
            Op::Mul | Op::Shl => self.widening_product(inst),
            Op::PtrAdd if width == 64 && !self.has_inline => self.pointer_step(inst),
            Op::DivU | Op::DivS | Op::RemU | Op::RemS if width == 64 => self.wide_division(inst),
            Op::FDiv => self.reciprocal(inst),
            Op::MinU | Op::MaxS => self.saturating_cast(inst),
            Op::Or if self.pair_of_halves(inst).is_some() => Some(()),
            Op::And | Op::Or | Op::Xor if from != Type::Bool => self.logic_of_three(inst),
            _ => None,
        };
        if fused.or_else(|| self.follow_factor(inst)).is_some() {
            return Some(());
        }
        match inst.op {
            op if let Some(opcode) = opcode(op) => {
                self.plain(format_args!("{opcode}{width}"), inst)
            }
            op if let Some(conversion) = conversion(op) => self.convert(inst, conversion),
            Op::And | Op::Or | Op::Xor | Op::Not => {
                self.plain(format_args!("{}.{}", inst.op.name(), storage(from)), inst)
            }
            Op::Shl => self.shift(format_args!("shl.b{width}"), inst),
            Op::ShrU => self.shift(format_args!("shr.u{width}"), inst),
            Op::ShrS => self.shift(format_args!("shr.s{width}"), inst),
            Op::Select => self.select(inst),
            _ => return self.rearrange(inst),
        }
        Some(())
    }

    /// A 64-bit product of 32-bit numbers, which is one instruction where the general one is three.
    fn widening_product(&mut self, inst: &Inst) -> Option<()> {
        let func = self.func;
        if func.ty(inst.result()) != Type::I64 {
            return None;
        }
        let extension = func
            .def(inst.args[0])
            .filter(|def| matches!(def.op, Op::ZExt | Op::SExt))?;
        let kind = if extension.op == Op::ZExt { 'u' } else { 's' };
        let factor = match (inst.op, func.as_const(inst.args[1])) {
            (Op::Mul, None) => self.operand(func.args_of(inst.args[1], extension.op)?[0]),
            (op, constant) => {
                let factor = if op == Op::Shl {
                    1 << (constant? % 64)
                } else {
                    constant?
                };
                extends(extension.op, factor)
                    .then_some(Operand::Constant(Type::I32, factor & Type::I32.mask()))?
            }
        };
        let (result, narrow) = (self.operand(inst.result()), self.operand(extension.args[0]));
        emit!(self, "mul.wide.{kind}32 {result}, {narrow}, {factor}");
        Some(())
    }

    /// A loop's pointer plus a 64-bit number, in halves. Given whole, ptxas copies the pointer to
    /// other registers for each access.
    fn pointer_step(&mut self, inst: &Inst) -> Option<()> {
        let (func, step) = (self.func, inst.args[1]);
        let is_widening = |def: &Inst| {
            let first = def.args.first().and_then(|&arg| func.def(arg));
            matches!(def.op, Op::Mul | Op::Shl)
                && first.is_some_and(|first| {
                    matches!(first.op, Op::ZExt | Op::SExt)
                        && (func.as_const(def.args[1])).is_none_or(|bits| extends(first.op, bits))
                })
        };
        let mut first = inst.args[0];
        for _ in 0..MAX_STEPS {
            match func.args_of(first, Op::PtrAdd) {
                Some(&[earlier, by]) if by == step => first = earlier,
                _ => break,
            }
        }
        let is_carried = matches!(func.values[first].def, Def::LoopParam(..));
        if !is_carried || func.is_literal(step) || func.def(step).is_some_and(is_widening) {
            return None;
        }
        let result = self.operand(inst.result());
        let [[a, b], [c, d]] = [inst.args[0], step].map_each(|value| self.halves(value));
        emit!(self, "add.cc.u32 {a}, {a}, {c}");
        emit!(self, "addc.u32 {b}, {b}, {d}");
        emit!(self, "mov.b64 {result}, {{{a}, {b}}}");
        Some(())
    }

    /// ptxas calls a long routine for a 64-bit division, though most are of indices that fit 32 bits.
    fn wide_division(&mut self, inst: &Inst) -> Option<()> {
        let (wide, place) = (opcode(inst.op)?, self.text.len());
        if self.func.is_literal(inst.args[1]) {
            return None;
        }
        let narrow = if matches!(inst.op, Op::DivU | Op::DivS) {
            "div"
        } else {
            "rem"
        };
        let [a, b] = [inst.args[0], inst.args[1]].map_each(|arg| self.register(arg));
        let [[a_low, a_high], [b_low, b_high]] = [0, 1].map_each(|n| self.halves(inst.args[n]));
        let (result, fits) = (self.operand(inst.result()), self.temporary(Type::Bool));
        emit!(self, "or.b32 {a_high}, {a_high}, {b_high}");
        emit!(self, "setp.eq.u32 {fits}, {a_high}, 0");
        emit!(self, "@{fits} bra $narrow{place}");
        emit!(self, "{wide}64 {result}, {a}, {b}");
        emit!(self, "bra $done{place}");
        self.label(format_args!("$narrow{place}"));
        emit!(self, "{narrow}.u32 {a_low}, {a_low}, {b_low}");
        emit!(self, "cvt.u64.u32 {result}, {a_low}");
        self.label(format_args!("$done{place}"));
        Some(())
    }

    /// `1.0 / x`, for which ptxas has a shorter way to the same bits.
    fn reciprocal(&mut self, inst: &Inst) -> Option<()> {
        let (width, one) = match self.func.ty(inst.result()) {
            Type::F32 => (32, 1f32.to_bits().into()),
            _ => (64, 1f64.to_bits()),
        };
        (self.func.as_const(inst.args[0]) == Some(one)).then(|| {
            let (result, x) = (self.operand(inst.result()), self.register(inst.args[1]));
            emit!(self, "rcp.rn.f{width} {result}, {x}");
        })
    }

    /// Four or more bitwise operations on three values, such as their majority, of which ptxas would
    /// make two instructions.
    fn logic_of_three(&mut self, inst: &Inst) -> Option<()> {
        let (mut inputs, mut count) = (Vec::new(), 0);
        let table = truth_table(
            self.func,
            inst.result(),
            FUSION_DEPTH,
            &mut inputs,
            &mut count,
        )?;
        let inputs = <[Value; 3]>::try_from(inputs).ok().filter(|_| count >= 4)?;
        let result = self.operand(inst.result());
        if self.func.ty(inst.result()) == Type::I32 {
            let [a, b, c] = self.operands(inputs);
            emit!(self, "lop3.b32 {result}, {a}, {b}, {c}, {table:#x}");
            return Some(());
        }
        let [[a, d], [b, e], [c, f]] = inputs.map_each(|input| self.halves(input));
        emit!(self, "lop3.b32 {a}, {a}, {b}, {c}, {table:#x}");
        emit!(self, "lop3.b32 {d}, {d}, {e}, {f}, {table:#x}");
        emit!(self, "mov.b64 {result}, {{{a}, {d}}}");
        Some(())
    }

    /// The low and the high half of a 64-bit value, in new registers.
    pub fn halves(&mut self, value: Value) -> [Operand; 2] {
        let whole = self.register(value);
        let [low, high] = [(); 2].map_each(|()| self.temporary(Type::I32));
        emit!(self, "mov.b64 {{{low}, {high}}}, {whole}");
        [low, high]
    }

    /// PTX clamps the amount, where the IR wraps it.
    fn shift(&mut self, opcode: std::fmt::Arguments<'_>, inst: &Inst) {
        let mask = u64::from(self.func.ty(inst.result()).bits() - 1);
        let amount = match self.operand(inst.args[1]) {
            Operand::Constant(ty, amount) => Operand::Constant(ty, amount & mask),
            amount => {
                let masked = self.temporary(Type::I32);
                emit!(self, "and.b32 {masked}, {amount}, {mask}");
                masked
            }
        };
        let (result, value) = (self.operand(inst.result()), self.operand(inst.args[0]));
        emit!(self, "{opcode} {result}, {value}, {amount}");
    }

    fn select(&mut self, inst: &Inst) {
        let (ty, cond) = (self.func.ty(inst.result()), self.register(inst.args[0]));
        let [result, a, b] = self.operands([inst.result(), inst.args[1], inst.args[2]]);
        if ty == Type::Bool {
            emit!(self, "mov.pred {result}, {b}");
            emit!(self, "@{cond} mov.pred {result}, {a}");
        } else {
            emit!(self, "selp.{} {result}, {a}, {b}, {cond}", storage(ty));
        }
    }

    fn convert(&mut self, inst: &Inst, (rounding, to_kind, from_kind): (&str, char, char)) {
        let [to, from] = [inst.result(), inst.args[0]].map_each(|value| self.func.ty(value).bits());
        let (result, mut source) = (self.operand(inst.result()), self.register(inst.args[0]));
        // Only from f32 to 32 bits does the hardware turn a NaN into zero.
        let mut keeps_nan = matches!(inst.op, Op::FToS | Op::FToU) && to + from > 64;
        if keeps_nan && (inst.op, from) == (Op::FToU, 32) {
            let number = self.temporary(Type::F32);
            emit!(self, "max.f32 {number}, {source}, 0f00000000");
            (source, keeps_nan) = (number, false);
        }
        emit!(
            self,
            "cvt{rounding}.{to_kind}{to}.{from_kind}{from} {result}, {source}"
        );
        if keeps_nan {
            let nan = self.temporary(Type::Bool);
            emit!(self, "setp.nan.f{from} {nan}, {source}, {source}");
            emit!(self, "selp.b{to} {result}, 0, {result}, {nan}");
        }
    }

    /// The operations that move bits about.
    fn rearrange(&mut self, inst: &Inst) -> Option<()> {
        if self.func.ty(inst.result()).space().is_some() {
            return None;
        }
        let ty = self.func.ty(inst.args[0]);
        let (result, a, width) = (
            self.operand(inst.result()),
            self.register(inst.args[0]),
            ty.bits(),
        );
        match inst.op {
            Op::Bitcast => emit!(self, "mov.b{width} {result}, {a}"),
            // Not `bfe.s32`: ptxas converts its result to a float as signed, even if told otherwise.
            Op::SExt8 => emit!(self, "cvt.s32.s8 {result}, {a}"),
            Op::SExt16 => emit!(self, "cvt.s32.s16 {result}, {a}"),
            Op::ByteSwap => emit!(self, "prmt.b32 {result}, {a}, 0, 0x0123"),
            Op::RotR => {
                let amount = self.operand(inst.args[1]);
                emit!(self, "shf.r.wrap.b32 {result}, {a}, {a}, {amount}");
            }
            Op::Ctz => {
                let reversed = self.temporary(ty);
                emit!(self, "brev.b{width} {reversed}, {a}");
                emit!(self, "clz.b{width} {result}, {reversed}");
            }
            Op::High => {
                let low = self.temporary(Type::I32);
                emit!(self, "mov.b64 {{{low}, {result}}}, {a}");
            }
            Op::Pair => {
                let high = self.register(inst.args[1]);
                emit!(self, "mov.b64 {result}, {{{a}, {high}}}");
            }
            Op::HalfToF => {
                let half = self.fresh(HALF);
                emit!(self, "cvt.u16.u32 {half}, {a}");
                emit!(self, "cvt.f32.f16 {result}, {half}");
            }
            // The conversion of a pair is the quicker one.
            Op::FToBrain => emit!(self, "cvt.rn.bf16x2.f32 {result}, 0f00000000, {a}"),
            Op::FToHalf => {
                let half = self.fresh(HALF);
                emit!(self, "cvt.rn.f16.f32 {half}, {a}");
                emit!(self, "cvt.u32.u16 {result}, {half}");
            }
            _ => return None,
        }
        Some(())
    }

    pub fn operands<const N: usize>(&mut self, values: [Value; N]) -> [Operand; N] {
        values.map(|value| self.operand(value))
    }
}
