//! Issues the loads of a batch's rounds at its start, and then the checks of what they give. Branches or
//! checks in the rounds would otherwise keep each load waiting for the one before.

use isowave_ir::lean::*;
use isowave_ir::{Function, Inst, InstId, Label, Op, Stmt, Type, Value};

use super::Rewriter;
use crate::batch::{Batch, counters, uncounted};
use crate::indices::unwidened;
use crate::shape::{Loop, slice};

/// The most values that are loaded ahead for one round. They take registers until it comes.
const MAX_VALUES: usize = 8;

/// The part of a round that can run early.
#[derive(Default)]
pub(super) struct Ahead {
    /// Invariant loads that every round makes before its checks, with their addresses and the counters' steps.
    loads: Vec<InstId>,
    /// All the round's checks with their operands, if they need no more than that and nothing is stored.
    checks: Vec<InstId>,
    /// The place of each counter among the parameters, and its next value.
    counters: Vec<(usize, Value)>,
}

impl Ahead {
    pub fn of(func: &Function, label: Label, batch: &Batch) -> Option<Ahead> {
        let shape = Loop::of(func, label).filter(|_| batch.loads_ahead)?;
        let stmts = &func.regions[shape.body].stmts;
        let mut ahead = Ahead {
            counters: counters(&shape, &batch.limits),
            ..Ahead::default()
        };
        let mut late = uncounted(&shape, &ahead.counters);
        let is_load = |inst: &Inst| inst.op == Op::Load && inst.mem().is_some_and(|m| m.invariant);
        let (mut loads, mut checks) = (Vec::new(), Vec::new());
        let mut counted = Set::default();
        for (&param, &next) in shape.params.iter().beside(shape.next) {
            // The state of an automaton says nothing of how far the loop has come.
            let is_state = func.args_of(unwidened(func, next), Op::Load).is_some();
            counted.extend((!is_state).then_some(param));
        }
        let mut checks_go_ahead = true;
        for &stmt in stmts {
            let inst = match stmt {
                Stmt::Inst(inst) => &func.insts[inst],
                Stmt::Construct(inner) => {
                    late.extend(func.constructs[inner].results.iter().copied());
                    for region in func.constructs[inner].regions() {
                        func.walk_insts(region, |inst| checks_go_ahead &= !inst.op.has_effect());
                    }
                    continue;
                }
            };
            let is_ready = !inst.args.iter().any(|arg| late.contains(arg));
            // The simplifier learns nothing of a number from a bound on its multiple, or on some of its bits.
            let hides = inst.op == Op::Load
                || matches!(inst.op, Op::Mul | Op::Shl | Op::And)
                    && func.ty(inst.result()).is_int();
            if !hides && inst.args.iter().any(|arg| counted.contains(arg)) {
                counted.extend(inst.results.iter());
            }
            checks_go_ahead &= inst.op == Op::Assert || !inst.op.has_effect();
            let is_passed =
                |cond| batch.tests.contains(&(cond, true)) || batch.trials.contains(&cond);
            if inst.op == Op::Assert && !is_passed(inst.args[0]) {
                // What a check says of a counter or its step may be all that makes the next loads safe.
                if counted.contains(&inst.args[0]) || !shape.varies(inst.args[0]) {
                    return None;
                }
                checks_go_ahead &= is_ready;
                checks.push(stmt);
            } else if is_ready
                && is_load(inst)
                && func.ty(inst.args[0]) == Type::GLOBAL
                && checks.is_empty()
                && loads.len() < MAX_VALUES
            {
                loads.push(stmt);
            } else if !is_ready || !inst.op.is_pure() {
                late.extend(inst.results.iter());
            }
        }
        if loads.is_empty() || ahead.counters.iter().any(|(_, next)| late.contains(next)) {
            return None;
        }
        let steps: Set<Value> = ahead.counters.iter().map(|&(_, next)| next).collect();
        ahead.loads = slice(func, stmts, &loads, steps.clone());
        if checks_go_ahead && !checks.is_empty() {
            ahead.checks = slice(func, stmts, &checks, steps);
        }
        Some(ahead)
    }
}

impl Rewriter<'_> {
    /// The rounds themselves then find these loads at hand, and these checks passed.
    pub(super) fn load_ahead(&mut self, label: Label, ahead: &Ahead, params: &[Value], count: u32) {
        self.run_ahead(label, &ahead.loads, &ahead.counters, params, count, &[]);
        if !ahead.checks.is_empty() {
            self.run_ahead(label, &ahead.checks, &ahead.counters, params, count, &[]);
        }
    }

    /// The conditions of a batch's trials, in each of its rounds.
    pub(super) fn try_ahead(
        &mut self,
        label: Label,
        batch: &Batch,
        params: &[Value],
        count: u32,
    ) -> Vec<Value> {
        let func = self.frame.func;
        let shape = Loop::of(func, label).expect("it has counters");
        let counters = counters(&shape, &batch.limits);
        let mut needed: Set<Value> = counters.iter().map(|&(_, next)| next).collect();
        needed.extend(batch.trials.iter().copied());
        let part = slice(func, &func.regions[shape.body].stmts, &[], needed);
        self.run_ahead(label, &part, &counters, params, count, &batch.trials)
    }

    /// Writes a part of each of so many rounds, and gives the copies of the values that are `wanted`.
    fn run_ahead(
        &mut self,
        label: Label,
        part: &[InstId],
        counters: &[(usize, Value)],
        params: &[Value],
        count: u32,
        wanted: &[Value],
    ) -> Vec<Value> {
        let (func, mut params, mut copies) = (self.frame.func, Few::from(params), Vec::new());
        for _ in 0..count {
            self.set_all(func.constructs[label].params(), &params);
            for &inst in part {
                if !self.out.is_live() {
                    return copies;
                }
                self.inst(&func.insts[inst]);
            }
            copies.extend_from_slice(&self.get_all(wanted));
            for &(at, next) in counters {
                params[at] = self.get(next);
            }
        }
        copies
    }
}
