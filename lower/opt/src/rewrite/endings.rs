//! Ends a loop at the bottom of its last round, where that is known there. The other rounds then
//! step their counters plainly, without the care that only the last one needs.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Label, Op, Type, Value};

use super::Rewriter;
use crate::shape::{self, Loop, Test};

/// How many definitions of a parameter's next value are simplified again.
const DEPTH: u32 = 4;

/// A parameter that ends its loop once it is no longer the constant that it starts as, like the one
/// by which an inclusive range knows that it is exhausted.
#[derive(Clone, Copy)]
pub(super) struct Flag {
    param: usize,
    test: Test,
}

impl Rewriter<'_> {
    pub(super) fn flag_of(&self, label: Label) -> Option<Flag> {
        let shape = Loop::of(self.frame.func, label)?;
        let test = shape.test()?;
        let param = self.flag_in(&shape, test.cond, true, 3)?;
        Some(Flag { param, test })
    }

    /// A parameter that gives `cond` this truth by leaving its first value.
    fn flag_in(&self, shape: &Loop, cond: Value, truth: bool, depth: u32) -> Option<usize> {
        let func = self.frame.func;
        let inner = |cond, truth| self.flag_in(shape, cond, truth, depth.checked_sub(1)?);
        let (mut flag, clear) = match func.def(cond).map(|inst| (inst.op, truth, &*inst.args)) {
            None => (cond, u64::from(!truth)),
            Some((Op::Not, _, &[a])) => return inner(a, !truth),
            Some((Op::Or, true, &[a, b]) | (Op::And, false, &[a, b])) => {
                return inner(a, truth).or_else(|| inner(b, truth));
            }
            Some((Op::Ne, true, &[a, b]) | (Op::Eq, false, &[a, b])) => (a, func.as_const(b)?),
            _ => return None,
        };
        if let Some(&[whole, mask]) = func.args_of(flag, Op::And)
            && self.old_hints.range(whole).ones() & !func.as_const(mask)? == 0
        {
            flag = whole;
        }
        let param = shape.params.iter().position(|&param| param == flag)?;
        (func.as_const(shape.inits[param]) == Some(clear)).then_some(param)
    }

    /// A round that starts with the flag clear, and ends the loop if it sets it.
    pub(super) fn flagged_round(
        &mut self,
        label: Label,
        mut params: Few<Value>,
        Flag { param, test }: Flag,
    ) -> Few<Value> {
        let clear = self.get(self.frame.func.constructs[label].args()[param]);
        params[param] = clear;
        let mut next = self.round(label, &params, None);
        if self.out.is_live() {
            let differs = match self.out.ty(clear) {
                Type::Bool => Op::Xor,
                _ => Op::Ne,
            };
            let is_set = self.out.op(differs, &[next[param], clear]);
            self.end_if(is_set, label, test, &next);
            for value in next.iter_mut() {
                *value = self.out.afresh(*value, DEPTH);
            }
            next[param] = clear;
        }
        next
    }

    /// Tests for the end of a `step_by` loop by the old count, so that the new one needs no cap. `None`
    /// for any other loop.
    pub(super) fn end_before_cap(
        &mut self,
        label: Label,
        test: Test,
        params: &[Value],
        next: &mut [Value],
    ) -> Option<()> {
        let shape = Loop::of(self.frame.func, label).filter(|_| self.out.is_live())?;
        let (param, bound, signed) = shape.tested(test)?;
        let (_, step) = shape.capped(param, signed)?;
        let [bound, step] = [bound, step].map_each(|value| self.get(value));
        let is_last = if signed {
            let least = self
                .out
                .op_with(Op::Xor, step, 1 << (self.out.ty(step).bits() - 1));
            let larger = self.out.op(Op::MaxS, &[bound, least]);
            let limit = self.out.op(Op::Sub, &[larger, step]);
            self.out.op(Op::LeS, &[limit, params[param]])
        } else {
            let limit = self.out.saturating_sub(bound, step);
            self.out.op(Op::LeU, &[limit, params[param]])
        };
        let plain = self.out.op(Op::Add, &[params[param], step]);
        self.end_if(is_last, label, test, next);
        next[param] = plain;
        Some(())
    }

    /// Where `is_last` holds, goes out by the loop's test, which must then hold of `next`.
    fn end_if(&mut self, is_last: Value, label: Label, test: Test, next: &[Value]) {
        let func = self.frame.func;
        let head = &func.regions[shape::body(func, label)].stmts[..=test.at];
        let (_, out) = shape::guard(func, head[test.at]).expect("a test ends in a guard");
        self.block(|this, rest| {
            let goes_on = this.out.op(Op::Not, &[is_last]);
            this.out.jump_if(goes_on, Exit::Break(rest, Few::None));
            this.set_all(func.constructs[label].params(), next);
            this.statements(&head[..test.at]);
            this.exit(&func.regions[out].exit);
        });
    }
}
