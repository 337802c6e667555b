//! Floating-point operations, with the host's results. Only gfx12's scalar unit has any.

use super::emit::Derived;
use super::{Selector, Val};
use crate::isa::{self, Op::*};
use crate::mir::{File, Inst, Operand, imm};
use crate::target::Family;
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Def, Op, Type, Value};

const SIGN: u32 = 1 << 31;
/// The `v_cmp_class` bits of the numbers that are their own square roots: both zeros, and infinity.
const ZERO_OR_INFINITY: u32 = 0x260;

/// A source with its modifiers.
#[derive(Clone, Copy)]
pub(super) struct Source {
    val: Val,
    neg: bool,
    abs: bool,
}

impl Source {
    fn is_modified(&self) -> bool {
        self.neg || self.abs
    }
}

impl From<Val> for Source {
    fn from(val: Val) -> Source {
        Source {
            val,
            neg: false,
            abs: false,
        }
    }
}

impl std::ops::Neg for Source {
    type Output = Source;

    fn neg(self) -> Source {
        Source {
            neg: !self.neg,
            ..self
        }
    }
}

fn single(value: f32) -> Source {
    Val::word(value.to_bits()).into()
}

fn double(value: f64) -> Source {
    Val::constant(value.to_bits(), 2).into()
}

impl Selector<'_> {
    /// `value`, with the negations and absolute values that define it as modifiers.
    pub(super) fn source(&self, value: Value) -> Source {
        let plain = Source::from(self.val(value));
        match self.func.def(value) {
            _ if plain.val.bits().is_some() => plain,
            Some(inst) if inst.op == Op::FNeg => -self.source(inst.args[0]),
            Some(inst) if inst.op == Op::FAbs => Source {
                neg: false,
                abs: true,
                ..self.source(inst.args[0])
            },
            _ => plain,
        }
    }

    pub(super) fn build_float(&mut self, op: isa::Op, sources: &[Source]) -> Inst {
        let vals = sources.iter().map_few(|source| source.val);
        let is_modified = sources.iter().any(Source::is_modified);
        let mut inst = self.build_modified(op, &vals, is_modified);
        for (n, source) in sources.iter().enumerate() {
            inst.neg |= u8::from(source.neg) << n;
            inst.abs |= u8::from(source.abs) << n;
        }
        inst
    }

    fn apply(&mut self, op: isa::Op, sources: &[Source]) -> Source {
        let inst = self.build_float(op, sources);
        self.finish(inst).into()
    }

    /// An operation on `f32` scalars, with a scalar result, if the chip has it.
    fn scalar_float(&mut self, inst: &ir::Inst) -> Option<Val> {
        let op = match inst.op {
            Op::FAdd => s_add_f32,
            Op::FSub => s_sub_f32,
            Op::FMul => s_mul_f32,
            Op::Fma => s_fmac_f32,
            Op::FMin => s_min_f32,
            Op::FMax => s_max_f32,
            Op::Floor => s_floor_f32,
            Op::Ceil => s_ceil_f32,
            Op::FTrunc => s_trunc_f32,
            Op::RoundEven => s_rndne_f32,
            Op::SToF => s_cvt_f32_i32,
            Op::UToF => s_cvt_f32_u32,
            Op::FToS => s_cvt_i32_f32,
            Op::FToU => s_cvt_u32_f32,
            Op::HalfToF => s_cvt_f32_f16,
            Op::FToHalf => s_cvt_f16_f32,
            Op::Exp2 => v_s_exp_f32,
            Op::Log2 => v_s_log_f32,
            Op::Rsqrt => v_s_rsq_f32,
            Op::Recip => v_s_rcp_f32,
            _ => return None,
        };
        if !self.chip.has(op) || inst.args.iter().any(|&arg| self.val(arg).is_vector()) {
            return None;
        }
        let mut vals: Vec<Val> = inst.args.iter().map_vec(|&arg| self.val(arg));
        if let Some(sum) = vals.get_mut(2) {
            *sum = self.fresh_copy(&[sum.low], File::Scalar).into();
        }
        let result = self.run(op, &vals);
        Some(match inst.op {
            Op::FToHalf => self.binary(Op::And, result.low, imm(0xffff)).into(),
            _ => result,
        })
    }

    pub(super) fn float(&mut self, inst: &ir::Inst) -> Val {
        let (from, to) = (self.func.ty(inst.args[0]), self.func.ty(inst.result()));
        let is_double = from == Type::F64 || to == Type::F64;
        if !is_double && let Some(result) = self.scalar_float(inst) {
            return result;
        }
        if matches!(inst.op, Op::UToF | Op::SToF)
            && !is_double
            && let Some(result) = self.field_to_float(inst)
        {
            return result.into();
        }
        let pick = |single, double| if is_double { double } else { single };
        let a = self.val(inst.args[0]);
        let mut sources = inst.args.iter().map_few(|&arg| self.source(arg));
        let op = match inst.op {
            Op::FNeg => return self.on_sign(a, Op::Xor, SIGN),
            Op::FAbs => return self.on_sign(a, Op::And, !SIGN),
            Op::FDiv => return self.divide(a, self.val(inst.args[1]), is_double),
            Op::Sqrt if is_double => return self.root_double(a),
            Op::Sqrt => return self.root_single(a),
            Op::FSub if is_double => {
                sources[1] = match sources[1].val.bits() {
                    Some(_) => self.on_sign(sources[1].val, Op::Xor, SIGN).into(),
                    None => -sources[1],
                };
                v_add_f64
            }
            Op::FMin | Op::FMax => {
                for (source, &arg) in sources.iter_mut().beside(&inst.args) {
                    if self.may_signal(arg, 3) {
                        source.val = self.quiet(source.val, pick(v_max_f32, v_max_f64));
                    }
                }
                if inst.op == Op::FMin {
                    pick(v_min_f32, v_min_f64)
                } else {
                    pick(v_max_f32, v_max_f64)
                }
            }
            Op::Sin | Op::Cos => {
                let turns = single(0.5 * std::f32::consts::FRAC_1_PI);
                let scale = |this: &mut Self| this.apply(v_mul_f32, &[turns, sources[0]]).val;
                sources[0] = self.cached(Derived::Turns(inst.args[0]), scale).into();
                if inst.op == Op::Sin {
                    v_sin_f32
                } else {
                    v_cos_f32
                }
            }
            Op::FAdd => pick(v_add_f32, v_add_f64),
            Op::FSub => v_sub_f32,
            Op::FMul => pick(v_mul_f32, v_mul_f64),
            Op::Fma => pick(v_fma_f32, v_fma_f64),
            Op::Floor => pick(v_floor_f32, v_floor_f64),
            Op::Ceil => pick(v_ceil_f32, v_ceil_f64),
            Op::FTrunc => pick(v_trunc_f32, v_trunc_f64),
            Op::RoundEven => pick(v_rndne_f32, v_rndne_f64),
            Op::SToF => pick(v_cvt_f32_i32, v_cvt_f64_i32),
            Op::UToF => pick(v_cvt_f32_u32, v_cvt_f64_u32),
            Op::FToS => pick(v_cvt_i32_f32, v_cvt_i32_f64),
            Op::FToU => pick(v_cvt_u32_f32, v_cvt_u32_f64),
            Op::FExt => v_cvt_f64_f32,
            Op::FNarrow => v_cvt_f32_f64,
            Op::HalfToF => v_cvt_f32_f16,
            Op::FToHalf => v_cvt_f16_f32,
            Op::Exp2 => v_exp_f32,
            Op::Log2 => v_log_f32,
            Op::Root => v_sqrt_f32,
            Op::Rsqrt => v_rsq_f32,
            Op::Recip => v_rcp_f32,
            op => unreachable!("`{}` is not a float operation", op.name()),
        };
        let result = self.apply(op, &sources).val;
        match inst.op {
            Op::FToHalf => {
                self.unmasked_halves.insert(inst.result(), result.low);
                self.binary(Op::And, result.low, imm(0xffff)).into()
            }
            // Back among the scalars, the integer arithmetic that follows is the scalar unit's.
            _ if to.is_int() && !self.divergence.is_divergent(inst.result()) => {
                self.scalar(result.low).into()
            }
            _ => result,
        }
    }

    /// The first of two floats in the lanes of `mask`. The choice of the dword with the sign takes modifiers.
    pub(super) fn choose_float(&mut self, mask: Val, arms: [Value; 2]) -> Val {
        let [yes, no] = arms.map_each(|arm| match self.source(arm) {
            source if source.val.size() == 2 && source.val.high.reg().is_none() => {
                self.val(arm).into()
            }
            source => source,
        });
        if !(yes.is_modified() || no.is_modified()) {
            return self.choose(mask, yes.val, no.val);
        }
        if yes.val.size() == 1 {
            return self.apply(v_cndmask_b32, &[no, yes, mask.into()]).val;
        }
        let [above_yes, above_no] = [yes, no].map_each(|source| Source {
            val: source.val.high.into(),
            ..source
        });
        Val {
            low: self.choose(mask, yes.val.low.into(), no.val.low.into()).low,
            high: self
                .apply(v_cndmask_b32, &[above_no, above_yes, mask.into()])
                .val
                .low,
        }
    }

    /// A bitwise operation on the dword that has the sign.
    fn on_sign(&mut self, a: Val, op: Op, bits: u32) -> Val {
        match a.size() {
            1 => self.binary(op, a.low, imm(bits)).into(),
            _ => Val {
                high: self.binary(op, a.high, imm(bits)),
                ..a
            },
        }
    }

    /// Whether `value` may be a signalling NaN, which `v_min` and `v_max` do not pass over before
    /// gfx12.
    fn may_signal(&self, value: Value, depth: u32) -> bool {
        match self.func.values[value].def {
            _ if self.chip.family == Family::Gfx12 => false,
            Def::Const(bits) if self.func.ty(value) == Type::F32 => {
                f32::from_bits(bits as u32).is_nan()
            }
            Def::Const(bits) => f64::from_bits(bits).is_nan(),
            Def::Inst(id) => {
                let inst = &self.func.insts[id];
                let passes_on = |args: &[Value]| {
                    depth == 0 || args.iter().any(|&arg| self.may_signal(arg, depth - 1))
                };
                match inst.op {
                    Op::Select => passes_on(&inst.args[1..]),
                    Op::FNeg | Op::FAbs | Op::Shuffle | Op::ShuffleXor => {
                        passes_on(&inst.args[..1])
                    }
                    Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Fma | Op::FMin | Op::FMax => {
                        false
                    }
                    Op::SToF
                    | Op::UToF
                    | Op::Exp2
                    | Op::Log2
                    | Op::Root
                    | Op::Rsqrt
                    | Op::Recip
                    | Op::FTrunc
                    | Op::Sqrt => false,
                    _ => true,
                }
            }
            _ => true,
        }
    }

    fn quiet(&mut self, a: Val, max: isa::Op) -> Val {
        self.cached(Derived::Quiet(a), |this| this.run(max, &[a, a]))
    }

    /// Newton's method on scaled operands; the hardware's last two steps round correctly.
    fn divide(&mut self, a: Val, b: Val, is_double: bool) -> Val {
        let ([scale, recip, mul, fma, fmas, fixup], one) = match is_double {
            true => (
                [
                    v_div_scale_f64,
                    v_rcp_f64,
                    v_mul_f64,
                    v_fma_f64,
                    v_div_fmas_f64,
                    v_div_fixup_f64,
                ],
                double(1.0),
            ),
            false => (
                [
                    v_div_scale_f32,
                    v_rcp_f32,
                    v_mul_f32,
                    v_fma_f32,
                    v_div_fmas_f32,
                    v_div_fixup_f32,
                ],
                single(1.0),
            ),
        };
        let below = Source::from(self.run(scale, &[b, b, a]));
        let mut above = self.build(scale, &[a, b, a]);
        above.defs[1] = Operand::Vcc;
        let above = Source::from(self.finish(above));
        let mut inverse = self.apply(recip, &[below]);
        for _ in 0..1 + u32::from(is_double) {
            let error = self.apply(fma, &[-below, inverse, one]);
            inverse = self.apply(fma, &[error, inverse, inverse]);
        }
        let mut quotient = self.apply(mul, &[above, inverse]);
        let mut error = self.apply(fma, &[-below, quotient, above]);
        if !is_double {
            quotient = self.apply(fma, &[error, inverse, quotient]);
            error = self.apply(fma, &[-below, quotient, above]);
        }
        let quotient = self.apply(fmas, &[error, inverse, quotient]);
        self.run(fixup, &[quotient.val, b, a])
    }

    /// The hardware's root is within an ulp, so the residuals of its neighbours pick the right one.
    /// It flushes denormals, so small numbers are scaled first.
    fn root_single(&mut self, a: Val) -> Val {
        let a = Val::from(self.in_file(a, File::Vector));
        let tiny = self
            .apply(v_cmp_gt_f32, &[single(2f32.powi(-96)), a.into()])
            .val;
        let enlarged = self
            .apply(v_mul_f32, &[single(2f32.powi(32)), a.into()])
            .val;
        let x = self.choose(tiny, enlarged, a);
        let estimate = self.run(v_sqrt_f32, &[x]);
        let mut root = estimate;
        for &(step, beyond) in &[(u32::MAX, v_cmp_ge_f32), (1, v_cmp_lt_f32)] {
            let neighbour = Val::from(self.binary(Op::Add, estimate.low, imm(step)));
            let residual = self.apply(
                v_fma_f32,
                &[-Source::from(neighbour), estimate.into(), x.into()],
            );
            let better = self.apply(beyond, &[single(0.0), residual]).val;
            root = self.choose(better, neighbour, root);
        }
        let reduced = self
            .apply(v_mul_f32, &[single(2f32.powi(-16)), root.into()])
            .val;
        let root = self.choose(tiny, reduced, root);
        let fixed = self.run(v_cmp_class_f32, &[x, Val::word(ZERO_OR_INFINITY)]);
        self.choose(fixed, x, root)
    }

    /// Goldschmidt's iteration from the reciprocal root, then two Newton steps.
    fn root_double(&mut self, a: Val) -> Val {
        let tiny = self
            .apply(v_cmp_gt_f64, &[double(2f64.powi(-767)), a.into()])
            .val;
        let up = self.choose(tiny, Val::word(256), Val::word(0));
        let x = Source::from(self.run(v_ldexp_f64, &[a, up]));
        let inverse = self.apply(v_rsq_f64, &[x]);
        let root = self.apply(v_mul_f64, &[x, inverse]);
        let half = self.apply(v_mul_f64, &[inverse, double(0.5)]);
        let error = self.apply(v_fma_f64, &[-half, root, double(0.5)]);
        let mut root = self.apply(v_fma_f64, &[root, error, root]);
        let half = self.apply(v_fma_f64, &[half, error, half]);
        for _ in 0..2 {
            let residual = self.apply(v_fma_f64, &[-root, root, x]);
            root = self.apply(v_fma_f64, &[residual, half, root]);
        }
        let down = self.choose(tiny, Val::word(-128i32 as u32), Val::word(0));
        let root = self.run(v_ldexp_f64, &[root.val, down]);
        let fixed = self.run(v_cmp_class_f64, &[x.val, Val::word(ZERO_OR_INFINITY)]);
        self.choose(fixed, x.val, root)
    }
}
