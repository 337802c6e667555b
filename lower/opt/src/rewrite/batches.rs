//! Unrolls a loop in part: loops run whole batches with one test for each, and the last the rest.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Imm, Label, Op, Type, Unroll, Value};

use super::Rewriter;
use super::ahead::Ahead;
use super::loops::Source;
use crate::batch::{Batch, Limit};

impl Rewriter<'_> {
    pub(super) fn unroll_in_batches(
        &mut self,
        source: &Source,
        mut inits: Few<Value>,
        batch: Batch,
    ) {
        let (func, label, factor) = (self.frame.func, source.label, batch.factors[0]);
        // Threads with different counts would run the two loops apart.
        let is_common = |limit: &Limit| {
            limit.is_met_together(func, &self.out.func, &inits)
                && (!limit.lasts && limit.index.is_counter() || limit.is_shared(func))
        };
        let votes =
            batch.is_convergent && !(batch.trials.is_empty() && batch.limits.iter().all(is_common));
        let is_short = |limit: &Limit| limit.size.unwrap_or(1) * u64::from(factor) < 1 << 30;
        if batch.limits.is_empty() || votes && !batch.may_vote || !batch.limits.iter().all(is_short)
        {
            return self.copy(source, &inits, Unroll::By(1), |this, params| {
                this.rounds(label, params, factor)
            });
        }
        for &factor in &batch.factors {
            inits = self.batches(source, &inits, &batch, factor, votes);
            if !self.out.is_live() {
                return;
            }
        }
        self.copy(source, &inits, Unroll::By(1), |this, params| {
            this.round(label, &params, None)
        });
    }

    /// Writes a loop over batches of so many rounds, and gives the state that it leaves.
    fn batches(
        &mut self,
        source: &Source,
        inits: &[Value],
        batch: &Batch,
        factor: u32,
        votes: bool,
    ) -> Few<Value> {
        let (func, label) = (self.frame.func, source.label);
        let shortcut = self.shortcuts.get(&label);
        let shortcut = shortcut.filter(|shortcut| shortcut.tests == batch.tests);
        let mut applies = match shortcut {
            Some(shortcut) => self.get(shortcut.applies),
            None => self.out.constant(Type::Bool, 1),
        };
        let (outer, mut stops, mut steps) = (self.stand_ins.len(), Vec::new(), Vec::new());
        for &(test, truth) in &batch.tests {
            self.stand_ins.push((test, StandIn::Truth(truth)));
        }
        for limit in &batch.limits {
            let (size, is_small) = self.size_of_step(limit, factor);
            applies = self.out.op(Op::And, &[applies, is_small]);
            steps.push_some(limit.size.is_none().then_some((limit.param, size)));
            let stop = self.stop(limit, size, factor);
            let kind = |limit: &Limit| {
                let is_plain = limit.index.is_plain() && !limit.signed && !limit.falls;
                (limit.param, is_plain)
            };
            match stops.last_mut() {
                Some((last, least, _)) if [kind(last), kind(limit)] == [(limit.param, true); 2] => {
                    *least = self.out.op(Op::MinU, &[*least, stop])
                }
                _ => stops.push((*limit, stop, size)),
            }
            if let Some(capped) = limit.capped {
                let counter = func.constructs[label].params()[limit.param];
                self.stand_ins.push((capped, StandIn::Value(counter)));
            }
        }
        for &(value, param) in shortcut.map_or(&[][..], |shortcut| &shortcut.params) {
            self.stand_ins.push((value, StandIn::Value(param)));
        }
        self.frame.breaks[label] = Some(source.exit.clone());
        let ahead = Ahead::of(func, label, batch);
        let mut rest = self.new_loop(label, inits, Unroll::By(1), &|this, main, params| {
            let mut done = this.out.op(Op::Not, &[applies]);
            for &(limit, stop, size) in &stops {
                let mut counter = this.summed(label, &limit, params[limit.param]);
                if limit.index.falls {
                    // The last round's is the least, or else wraps and is past the stop.
                    let span = this.out.op_with(Op::Mul, size, (factor - 1).into());
                    counter = this.out.op(Op::Sub, &[counter, span]);
                }
                let mut sides = [stop, counter];
                sides.rotate_left(limit.falls.into());
                let reached = (this.out).op(if limit.signed { Op::LeS } else { Op::LeU }, &sides);
                done = this.out.op(Op::Or, &[done, reached]);
            }
            let leave = Exit::Break(main, params.clone());
            this.leave_if(done, votes, leave.clone());
            if !batch.trials.is_empty() && this.out.is_live() {
                let conds = this.try_ahead(label, batch, &params, factor);
                this.leave_unless_all(&conds, votes, leave);
            }
            if let Some(ahead) = ahead.as_ref().filter(|_| this.out.is_live()) {
                this.load_ahead(label, ahead, &params, factor);
            }
            let mut next = this.rounds(label, params.clone(), factor);
            for &(at, step) in &steps {
                if this.out.is_live() {
                    next[at] = this.step_once([params[at], next[at]], step, factor);
                }
            }
            next
        });
        self.stand_ins.truncate(outer);
        if let ([limit], Some(1)) = (&*batch.limits, self.out.func.as_const(applies))
            && limit.index.is_plain()
            && batch.trials.is_empty()
            && self.out.is_live()
            && let Some(last) = self.last_count(limit, factor, [inits[limit.param], stops[0].1])
        {
            rest[limit.param] = last;
        }
        rest
    }

    /// With `votes`, the whole wave leaves if any of its lanes must.
    fn leave_if(&mut self, cond: Value, votes: bool, exit: Exit) {
        if !votes {
            return self.out.jump_if(cond, exit);
        }
        let lanes = (self.out).effect(Op::Ballot, Imm::None, &mut [cond], &[Type::I64]);
        let any = self.out.op_with(Op::Ne, lanes[0], 0);
        self.out.jump_if(any, exit);
        if self.out.is_live() {
            self.out.assume(cond, false);
        }
    }

    /// Afterwards each is known to hold, however their conjunction was simplified.
    fn leave_unless_all(&mut self, conds: &[Value], votes: bool, exit: Exit) {
        let mut all = self.out.constant(Type::Bool, 1);
        for &cond in conds {
            all = self.out.op(Op::And, &[all, cond]);
        }
        let fails = self.out.op(Op::Not, &[all]);
        self.leave_if(fails, votes, exit);
        if self.out.is_live() {
            conds.iter().for_each(|&cond| self.out.assume(cond, true));
        }
    }

    /// The size of a step in the batches, and whether it is small enough for them. Below a bound of 32 bits, a whole
    /// batch's steps must have 32 too.
    fn size_of_step(&mut self, limit: &Limit, factor: u32) -> (Value, Value) {
        let (step, bound) = (self.get(limit.step), self.get(limit.bound));
        let ty = self.out.ty(step);
        let size = limit.size.map_or(step, |size| self.out.constant(ty, size));
        let is_narrow = ty == Type::I64
            && [size, bound]
                .iter()
                .all(|&own| self.out.range(own).fits_u32());
        let most = if is_narrow { Type::I32 } else { ty }.mask() / u64::from(factor);
        let is_small = self.out.op_with(Op::LeU, size, most);
        match is_narrow {
            true => (self.out.op_with(Op::MinU, size, most), is_small),
            false => (size, is_small),
        }
    }

    /// A batch's rounds may need only the low half of a counter that ends up wider. One long step then
    /// saves carrying through each of theirs.
    fn step_once(&mut self, [first, next]: [Value; 2], step: Value, factor: u32) -> Value {
        let range = self.out.range(next);
        if range.fits_u32() {
            return next;
        }
        let stride = self.out.op_with(Op::Mul, step, factor.into());
        let next = self.out.op(Op::Add, &[first, stride]);
        self.out.restrict(next, range);
        next
    }

    /// What a limit's sums make of its counter.
    fn summed(&mut self, label: Label, limit: &Limit, mut copy: Value) -> Value {
        let func = self.frame.func;
        let mut last = func.constructs[label].params()[limit.param];
        for &sum in limit.index.sums.iter().rev() {
            if let Some(inst) = sum.and_then(|sum| func.def(sum)) {
                let args = Few::mapping(&inst.args, |arg| match arg == last {
                    true => copy,
                    false => self.get(arg),
                });
                (last, copy) = (inst.result(), self.out.op(inst.op, &args));
            }
        }
        copy
    }

    /// The counter must be short of this for a whole batch to pass the limit, and not meet its cap.
    fn stop(&mut self, limit: &Limit, size: Value, factor: u32) -> Value {
        let mut bound = self.get(limit.bound);
        if limit.has_signed_bound {
            bound = self.out.op_with(Op::MaxS, bound, 0);
        }
        for &term in &limit.index.terms {
            bound = term.map_or(bound, |(op, fixed)| self.undo(bound, op, fixed));
        }
        let ty = self.out.ty(size);
        if self.out.ty(bound) != ty {
            let least = self.out.op_with(Op::MinU, bound, ty.mask());
            bound = self.out.op(Op::Trunc, &[least]);
        }
        let (least, greatest) = match limit.signed {
            true => (Op::MinS, Op::MaxS),
            false => (Op::MinU, Op::MaxU),
        };
        let (sooner, later, inwards) = match limit.falls {
            true => (greatest, least, Op::Add),
            false => (least, greatest, Op::Sub),
        };
        if limit.capped.is_some() {
            // A last step down to just zero is common, and needs no cap.
            let reach = self
                .out
                .op_with(Op::Sub, size, (limit.falls && !limit.inclusive).into());
            let cap = self.out.op_with(Op::Xor, reach, ty.mask() ^ limit.flip(ty));
            bound = self.out.op(sooner, &[bound, cap]);
        }
        let span = self.out.op_with(Op::Mul, size, (factor - 1).into());
        let span = self.out.op_with(Op::Sub, span, limit.inclusive.into());
        let nearest = self.out.op_with(Op::Xor, span, limit.flip(ty));
        let clamped = self.out.op(later, &[bound, nearest]);
        self.out.op(inwards, &[clamped, span])
    }

    /// A bound on the operand of `op` that keeps its result below this one.
    fn undo(&mut self, bound: Value, op: Op, fixed: Value) -> Value {
        match (op, self.out.ty(bound)) {
            (Op::SExt, _) => return self.out.op_with(Op::MinU, bound, 1 << 31),
            (Op::Trunc, Type::I64) => return bound,
            (Op::Trunc, _) => return self.out.op(Op::ZExt, &[bound]),
            _ => {}
        }
        let mut fixed = self.get(fixed);
        if op == Op::Shl {
            return self.out.op(Op::ShrU, &[bound, fixed]);
        }
        if op == Op::ShrU {
            let ty = self.out.ty(bound);
            let all = self.out.constant(ty, ty.mask());
            let most = self.out.op(op, &[all, fixed]);
            let least = self.out.op(Op::MinU, &[bound, most]);
            return self.out.op(Op::Shl, &[least, fixed]);
        }
        if self.out.ty(fixed) != self.out.ty(bound) {
            fixed = self.out.op(Op::ZExt, &[fixed]);
        }
        if op == Op::Add {
            return self.out.saturating_sub(bound, fixed);
        }
        if matches!(self.out.func.as_const(fixed), Some(1..)) {
            return self.out.op(Op::DivU, &[bound, fixed]);
        }
        // Rounds up, or a column's last row would always be left out.
        let [one, pitch] = [(Op::MinU, bound), (Op::MaxU, fixed)]
            .map_each(|(op, value)| self.out.op_with(op, value, 1));
        let less = self.out.op(Op::Sub, &[bound, one]);
        let rows = self.out.op(Op::DivU, &[less, pitch]);
        self.out.op(Op::Add, &[rows, one])
    }

    /// The counter after the last batch, if it starts and stops at constants.
    fn last_count(&mut self, limit: &Limit, factor: u32, ends: [Value; 2]) -> Option<Value> {
        let (func, ty) = (&self.out.func, self.out.ty(ends[0]));
        let (flip, stride) = (limit.flip(ty), limit.size? * u64::from(factor));
        let (from, to) = (
            func.as_const(ends[0])? ^ flip,
            func.as_const(ends[1])? ^ flip,
        );
        let covered = to
            .saturating_sub(from)
            .div_ceil(stride)
            .checked_mul(stride)?;
        (covered <= ty.mask() - from).then(|| self.out.constant(ty, (from + covered) ^ flip))
    }

    /// What is written in place of a source value, in the batches that are open.
    pub(super) fn stand_in(&mut self, value: Value, copy: Value) -> Value {
        match self.stand_ins.iter().find(|entry| entry.0 == value) {
            Some(&(_, StandIn::Truth(truth))) => {
                self.out.assume(copy, truth);
                self.out.constant(Type::Bool, truth.into())
            }
            Some(&(_, StandIn::Value(other))) => self.get(other),
            None => copy,
        }
    }
}

#[derive(Clone, Copy)]
pub enum StandIn {
    Truth(bool),
    /// The copy of this source value.
    Value(Value),
}
