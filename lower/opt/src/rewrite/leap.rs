//! Goes straight to the last round of a loop that only counts, as `skip` does after a `map` whose results are unused.

use isowave_ir::lean::*;
use isowave_ir::{Function, Label, Op, Stmt, Type, Value};

use super::Rewriter;
use super::loops::Source;
use crate::batch::{Limit, find_limits};
use crate::shape::{Loop, body, guard};

/// The most statements of such a loop.
const SHORT: usize = 16;

pub(super) struct Leap {
    /// Each moves by one, so some round is sure to fail it.
    limits: Vec<Limit>,
    /// What a round adds to each parameter.
    steps: Few<Value>,
    /// The place of the last way out.
    last: usize,
}

impl Leap {
    pub fn of(func: &Function, label: Label) -> Option<Leap> {
        let stmts = &func.regions[body(func, label)].stmts;
        let is_idle = |&stmt: &Stmt| match stmt {
            Stmt::Inst(id) => func.insts[id].op.is_pure(),
            _ => guard(func, stmt).is_some_and(|(_, then)| func.regions[then].stmts.is_empty()),
        };
        (stmts.len() <= SHORT && stmts.iter().all(is_idle)).then_some(())?;
        let shape = Loop::of(func, label)?;
        let (mut limits, mut steps, mut last) = (Vec::new(), Few::None, None);
        for (at, &stmt) in stmts.iter().enumerate() {
            if let Some((cond, _)) = guard(func, stmt) {
                let varies = |value| shape.varies(value);
                find_limits(func, &shape, &varies, (cond, false), 2, &mut limits).then_some(())?;
                last = Some(at);
            }
        }
        for (at, &param) in shape.params.iter().enumerate() {
            let is_even = |&step: &Value| func.ty(param).is_int() && !shape.varies(step);
            steps.push(shape.step(at).filter(is_even)?);
        }
        let is_exact =
            |limit: &Limit| limit.size == Some(1) && limit.index.is_counter() && !limit.inclusive;
        limits.iter().all(is_exact).then_some(Leap {
            last: last?,
            limits,
            steps,
        })
    }
}

impl Rewriter<'_> {
    pub(super) fn leap(&mut self, source: &Source, mut state: Few<Value>, leap: &Leap) {
        let func = self.frame.func;
        let mut rounds = self.out.constant(Type::I64, u64::MAX);
        for limit in &leap.limits {
            let mut ends = [self.get(limit.bound), state[limit.param]];
            ends.rotate_left(limit.falls.into());
            if !matches!(func.def(limit.test.0), Some(test) if matches!(test.op, Op::Eq | Op::Ne)) {
                ends[0] = self
                    .out
                    .op(if limit.signed { Op::MaxS } else { Op::MaxU }, &ends);
            }
            let mut passing = self.out.op(Op::Sub, &ends);
            if self.out.ty(passing) == Type::I32 {
                passing = self.out.op(Op::ZExt, &[passing]);
            }
            rounds = self.out.op(Op::MinU, &[rounds, passing]);
        }
        for (value, &step) in state.iter_mut().beside(&leap.steps) {
            let step = self.get(step);
            let count = match self.out.ty(step) {
                Type::I32 => self.out.op(Op::Trunc, &[rounds]),
                _ => rounds,
            };
            let travel = self.out.op(Op::Mul, &[count, step]);
            *value = self.out.op(Op::Add, &[*value, travel]);
        }
        let stmts = &func.regions[body(func, source.label)].stmts;
        let (_, out) = guard(func, stmts[leap.last]).expect("it is a way out");
        self.out.reshaped = true;
        self.frame.breaks[source.label] = Some(source.exit.clone());
        self.set_all(func.constructs[source.label].params(), &state);
        self.statements(&stmts[..leap.last]);
        self.exit(&func.regions[out].exit);
    }
}
