//! Comparisons, lane-mask logic, selects and assertions.
//!
//! SCC and VCC are set just before the instruction that reads them, by running the comparison again
//! there, so nothing can come between.

use super::emit::Derived;
use super::{EXEC, Selector, Val};
use crate::isa::{self, Op::*};
use crate::mir::{File, Inst, Operand, failure, imm};
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Imm, Op, Type, Value};

/// How a comparison was made.
#[derive(Clone)]
pub(super) enum Test {
    /// These leave SCC equal to the flag if the comparison holds.
    Scalar(Vec<Inst>, bool),
    Vector(Inst),
}

impl Selector<'_> {
    pub(super) fn compare(&mut self, inst: &ir::Inst) -> Val {
        let (first, second) = (inst.args[0], inst.args[1]);
        let (mut a, mut b, mut op) = (self.val(first), self.val(second), inst.op);
        let ty = self.func.ty(first);
        if !ty.is_float() && a.size() == 2 && a.high == b.high {
            (a, b) = (a.low.into(), b.low.into());
            op = match op {
                Op::LtS => Op::LtU,
                Op::LeS => Op::LeU,
                _ => op,
            };
        }
        let (scalar, narrow, wide) = match op {
            Op::Eq => (s_cmp_eq_u32, v_cmp_eq_u32, v_cmp_eq_u64),
            Op::Ne => (s_cmp_lg_u32, v_cmp_ne_u32, v_cmp_ne_u64),
            Op::LtU => (s_cmp_lt_u32, v_cmp_lt_u32, v_cmp_lt_u64),
            Op::LeU => (s_cmp_le_u32, v_cmp_le_u32, v_cmp_le_u64),
            Op::LtS => (s_cmp_lt_i32, v_cmp_lt_i32, v_cmp_lt_i64),
            Op::LeS => (s_cmp_le_i32, v_cmp_le_i32, v_cmp_le_i64),
            Op::FEq => (s_cmp_eq_f32, v_cmp_eq_f32, v_cmp_eq_f64),
            Op::FNe => (s_cmp_neq_f32, v_cmp_neq_f32, v_cmp_neq_f64),
            Op::FLt => (s_cmp_lt_f32, v_cmp_lt_f32, v_cmp_lt_f64),
            _ => (s_cmp_le_f32, v_cmp_le_f32, v_cmp_le_f64),
        };
        let vector = if a.size() == 2 { wide } else { narrow };
        let on_scalars = !a.is_vector() && !b.is_vector();
        let test = match op {
            _ if on_scalars && a.size() == 1 && self.chip.has(scalar) => {
                Test::Scalar(vec![self.build(scalar, &[a, b])], true)
            }
            _ if ty.is_float() => {
                Test::Vector(self.build_float(vector, &[self.source(first), self.source(second)]))
            }
            Op::Eq | Op::Ne if on_scalars => {
                Test::Scalar(vec![self.build(s_cmp_eq_u64, &[a, b])], op == Op::Eq)
            }
            Op::LtU if on_scalars => Test::Scalar(self.borrow(a, b), true),
            Op::LeU if on_scalars => Test::Scalar(self.borrow(b, a), false),
            Op::LtS | Op::LeS if on_scalars => {
                let [a, b] = [a, b].map_each(|x| Val {
                    high: self.binary(Op::Xor, x.high, imm(1 << 31)),
                    ..x
                });
                let (a, b) = if op == Op::LtS { (a, b) } else { (b, a) };
                Test::Scalar(self.borrow(a, b), op == Op::LtS)
            }
            _ => Test::Vector(self.build(vector, &[a, b])),
        };
        self.outcome(inst.result(), test)
    }

    /// Defines the condition `value` as that `word` is not zero.
    pub(super) fn is_nonzero(&mut self, value: Value, word: Operand) -> Val {
        let srcs = [Val::word(0), word.into()];
        let test = match word.is_vector() {
            true => Test::Vector(self.build(v_cmp_ne_u32, &srcs)),
            false => Test::Scalar(vec![self.build(s_cmp_lg_u32, &srcs)], true),
        };
        self.outcome(value, test)
    }

    pub(super) fn has_scalar_test(&self, cond: Value) -> bool {
        matches!(
            self.tests.get(&self.unnegated(cond).0),
            Some(Test::Scalar(..))
        )
    }

    /// The lane mask of the condition `value`.
    fn outcome(&mut self, value: Value, test: Test) -> Val {
        self.tests.insert(value, test.clone());
        match test {
            Test::Vector(compare) => self.finish(compare),
            Test::Scalar(..) => {
                let [all, none] =
                    [u64::MAX, 0].map_each(|bits| Val::constant(bits, self.chip.mask_size()));
                let holds = self.set_scc(value);
                self.run(
                    self.chip.mask.select,
                    &if holds { [all, none] } else { [none, all] },
                )
            }
        }
    }

    /// A 64-bit subtraction for the sake of its borrow.
    fn borrow(&mut self, a: Val, b: Val) -> Vec<Inst> {
        let halves = [(s_sub_u32, a.low, b.low), (s_subb_u32, a.high, b.high)];
        let discarding = |(op, a, b): (isa::Op, Operand, Operand)| {
            Inst::new(
                op,
                &[Operand::Null],
                &self.sources(op, &[a.into(), b.into()], false),
            )
        };
        halves.map_each(discarding).into()
    }

    /// The value under any negations, whether it is `value` rather than its opposite, and whether
    /// nothing else uses it.
    fn unnegated(&self, mut value: Value) -> (Value, bool, bool) {
        let (mut same, mut alone) = (true, self.uses[value] == 1);
        while let Some(&[inner]) = self.func.args_of(value, Op::Not) {
            (value, same, alone) = (inner, !same, alone && self.uses[inner] == 1);
        }
        (value, same, alone)
    }

    /// Sets SCC from a uniform condition, and gives the state that means true.
    pub(super) fn set_scc(&mut self, cond: Value) -> bool {
        let (value, same, _) = self.unnegated(cond);
        if let Some(Test::Scalar(insts, holds)) = self.tests.get(&value).cloned() {
            for inst in insts {
                self.push(inst);
            }
            return holds == same;
        }
        self.mark_uniform(self.val(value));
        self.run_into(self.chip.mask.and, Operand::Null, &[self.val(value), EXEC]);
        same
    }

    /// A mask for a branch, and whether its set bits are the lanes where `cond` is true. The
    /// comparison moves here if it can, where it may come to write `exec` itself.
    pub(super) fn branch_mask(&mut self, cond: Value) -> (Val, bool) {
        let (value, same, alone) = self.unnegated(cond);
        match self.tests.get(&value).cloned() {
            Some(Test::Vector(mut compare)) if alone => {
                compare.defs[0] = self
                    .program
                    .new_tuple(File::Scalar, self.chip.mask_size())
                    .into();
                (self.finish(compare), same)
            }
            _ => (self.val(value), same),
        }
    }

    pub(super) fn logic(&mut self, inst: &ir::Inst) -> Val {
        let mask = &self.chip.mask;
        let (a, b) = (inst.args[0], inst.args[inst.args.len() - 1]);
        let (plain, negating) = match inst.op {
            Op::And => (mask.and, mask.and_not),
            Op::Or => (mask.or, mask.or_not),
            Op::Xor => return self.run(mask.xor, &[self.val(a), self.val(b)]),
            _ => return self.negation(a),
        };
        for &(kept, other) in &[(a, b), (b, a)] {
            if let Some(&[negated]) = self.func.args_of(other, Op::Not) {
                return self.run(negating, &[self.val(kept), self.val(negated)]);
            }
        }
        self.run(plain, &[self.val(a), self.val(b)])
    }

    fn negation(&mut self, value: Value) -> Val {
        let size = self.chip.mask_size();
        if let Some(Test::Vector(mut compare)) = self.tests.get(&value).cloned()
            && self.uses[value] == 1
        {
            compare.op = compare.op.opposite().expect("every comparison has one");
            compare.defs[0] = self.program.new_tuple(File::Scalar, size).into();
            return self.finish(compare);
        }
        self.run(
            self.chip.mask.xor,
            &[self.val(value), Val::constant(u64::MAX, size)],
        )
    }

    /// `yes` in the lanes of `mask`, and `no` in the others.
    pub(super) fn choose(&mut self, mask: Val, yes: Val, no: Val) -> Val {
        let mut dword = |yes: Operand, no: Operand| match yes == no {
            true => yes,
            false => self.run(v_cndmask_b32, &[no.into(), yes.into(), mask]).low,
        };
        Val {
            low: dword(yes.low, no.low),
            high: dword(yes.high, no.high),
        }
    }

    /// One of two scalars, by a uniform condition.
    pub(super) fn choose_scalar(&mut self, cond: Value, mut yes: Val, mut no: Val) -> Val {
        if !self.set_scc(cond) {
            (yes, no) = (no, yes);
        }
        match yes.size() {
            2 if yes.high != no.high => self.run(s_cselect_b64, &[yes, no]),
            _ => Val {
                low: self.run32(s_cselect_b32, [yes.low, no.low]),
                ..yes
            },
        }
    }

    /// One of two constants in each lane. All ones where one bit is set is that bit, extended.
    fn choose_constant(&mut self, cond: Value, [yes, no]: [u32; 2]) -> Val {
        let tested = self
            .func
            .args_of(cond, if yes == 0 { Op::Eq } else { Op::Ne });
        if let Some(&[masked, zero]) =
            tested.filter(|_| [yes.min(no), yes.max(no)] == [0, u32::MAX])
            && let Some(&[word, bit]) = self.func.args_of(masked, Op::And)
            && let (Some(0), Some(bit)) = (self.func.as_const(zero), self.func.as_const(bit))
            && bit.is_power_of_two()
            && self.func.ty(word) == Type::I32
        {
            return self.run(
                v_bfe_i32,
                &[self.val(word), Val::word(bit.ilog2()), Val::word(1)],
            );
        }
        self.choose(self.val(cond), Val::word(yes), Val::word(no))
    }

    /// The same, made only once.
    pub(super) fn choice(&mut self, cond: Value, both: [u32; 2]) -> Val {
        self.cached(Derived::Choice(self.val(cond), both), |this| {
            this.choose_constant(cond, both)
        })
    }

    /// The greater or the lesser of two numbers is their median with an end of their range.
    fn greater_or_lesser(&mut self, cond: Value, yes: Value, no: Value) -> Option<Val> {
        let (yes, no) = (self.func.def(yes)?, self.func.def(no)?);
        let (op, ends) = match (yes.op, no.op) {
            (Op::MaxU, Op::MinU) => (v_med3_u32, [u32::MAX, 0]),
            (Op::MinU, Op::MaxU) => (v_med3_u32, [0, u32::MAX]),
            (Op::MaxS, Op::MinS) => (v_med3_i32, [u32::MAX >> 1, 1 << 31]),
            (Op::MinS, Op::MaxS) => (v_med3_i32, [1 << 31, u32::MAX >> 1]),
            _ => return None,
        };
        let (a, b) = (yes.args[0], yes.args[1]);
        if no.args != [a, b] && no.args != [b, a] {
            return None;
        }
        let end = self.choice(cond, ends);
        Some(self.run(op, &[self.val(a), self.val(b), end]))
    }

    pub(super) fn select(&mut self, inst: &ir::Inst) -> Val {
        let (cond, same, _) = self.unnegated(inst.args[0]);
        let arms = if same {
            [inst.args[1], inst.args[2]]
        } else {
            [inst.args[2], inst.args[1]]
        };
        let [yes, no] = arms.map_each(|arm| self.val(arm));
        if !self.divergence.is_divergent(cond) && !yes.is_vector() && !no.is_vector() {
            return self.choose_scalar(cond, yes, no);
        }
        if let Some(result) = self.exchange_in_some_lanes(inst) {
            return result;
        }
        if let Some(result) = self.greater_or_lesser(cond, arms[0], arms[1]) {
            return result;
        }
        if let Some(result) = self.end_or_sum(cond, arms[0], arms[1]) {
            return result;
        }
        if let Some(result) = self.either_permutation(cond, arms) {
            return result;
        }
        let mask = self.val(cond);
        match self.func.ty(inst.result()) {
            Type::Bool => {}
            Type::F32 | Type::F64 => return self.choose_float(mask, arms),
            _ => return self.choose(mask, yes, no),
        }
        let ops = &self.chip.mask;
        let (yes, no) = (
            self.run(ops.and, &[yes, mask]),
            self.run(ops.and_not, &[no, mask]),
        );
        self.run(ops.or, &[yes, no])
    }

    /// Puts where a branch can see it whether `cond` is `bad` in some lane, and gives that [`failure`].
    pub(super) fn fail_if(&mut self, cond: Value, bad: bool) -> i32 {
        let (value, same, alone) = self.unnegated(cond);
        match self.tests.get(&value).cloned() {
            Some(Test::Scalar(..)) if self.set_scc(cond) == bad => failure::SCC_SET,
            Some(Test::Scalar(..)) => failure::SCC_CLEAR,
            Some(Test::Vector(mut compare)) if alone => {
                if same != bad {
                    compare.op = compare.op.opposite().expect("every comparison has one");
                }
                compare.defs[0] = Operand::Vcc;
                self.push(compare);
                failure::VCC
            }
            _ => {
                let ops = &self.chip.mask;
                let op = if same == bad { ops.and } else { ops.and_not };
                self.run_into(op, Operand::Vcc, &[EXEC, self.val(value)]);
                failure::VCC
            }
        }
    }

    pub(super) fn assert(&mut self, inst: &ir::Inst) -> Option<Val> {
        let Imm::Site(site) = inst.imm else {
            unreachable!("an assertion has a site")
        };
        let how = match self.func.as_const(inst.args[0]) {
            Some(0) => failure::ALWAYS,
            Some(_) => return None,
            None => self.fail_if(inst.args[0], false),
        };
        let mut stub = Inst::new(check, &[], &self.inputs.all()).with_imm(how);
        stub.srcs.push(imm(site.0 + 1));
        for &arg in &inst.args[1..] {
            let val = self.val(arg);
            stub.srcs
                .push_all([val.low, if val.size() == 2 { val.high } else { imm(0) }]);
        }
        self.push(stub);
        None
    }
}
