//! Issues the loads of a batch's rounds at its start. Branches in the rounds would otherwise keep each
//! load waiting for the one before.

use isowave_ir::lean::*;
use isowave_ir::{Function, Inst, InstId, Label, Op, Stmt, Type, Value};

use super::Rewriter;
use crate::batch::Batch;
use crate::shape::Loop;

/// The most values that are loaded ahead for one round. They take registers until it comes.
const MAX_VALUES: usize = 8;

/// The part of a round that can run early.
#[derive(Default)]
pub(super) struct Ahead {
    /// Invariant loads that every round makes, with their addresses and the counters' steps.
    insts: Vec<InstId>,
    /// The place of each counter among the parameters, and its next value.
    counters: Vec<(usize, Value)>,
}

impl Ahead {
    pub fn of(func: &Function, label: Label, batch: &Batch) -> Option<Ahead> {
        let shape = Loop::of(func, label).filter(|_| batch.loads_ahead)?;
        let stmts = &func.regions[shape.body].stmts;
        let (mut ahead, mut late) = (Ahead::default(), Set::default());
        for (at, &param) in shape.params.iter().enumerate() {
            let is_fixed = |step| !shape.varies(step);
            if shape.step(at).is_some_and(is_fixed) || batch.limits.iter().any(|l| l.param == at) {
                ahead.counters.push((at, shape.next[at]));
            } else {
                late.insert(param);
            }
        }
        let is_load = |inst: &Inst| inst.op == Op::Load && inst.mem().is_some_and(|m| m.invariant);
        let (mut needed, mut room) = (Set::default(), MAX_VALUES);
        for &stmt in stmts {
            let inst = match stmt {
                Stmt::Inst(inst) => &func.insts[inst],
                Stmt::Construct(inner) => {
                    late.extend(func.constructs[inner].results.iter().copied());
                    continue;
                }
            };
            let is_ready = !inst.args.iter().any(|arg| late.contains(arg));
            if is_ready && is_load(inst) && func.ty(inst.args[0]) == Type::GLOBAL && room > 0 {
                needed.insert(inst.result());
                room -= 1;
            } else if !is_ready || !inst.op.is_pure() {
                late.extend(inst.results.iter());
            }
        }
        if needed.is_empty() || ahead.counters.iter().any(|(_, next)| late.contains(next)) {
            return None;
        }
        needed.extend(ahead.counters.iter().map(|&(_, next)| next));
        for &stmt in stmts.iter().rev() {
            if let Stmt::Inst(id) = stmt
                && let inst = &func.insts[id]
                && inst.results.iter().any(|result| needed.contains(&result))
            {
                needed.extend(inst.args.iter().copied());
                ahead.insts.push(id);
            }
        }
        ahead.insts.reverse();
        Some(ahead)
    }
}

impl Rewriter<'_> {
    /// The rounds themselves then find these loads at hand.
    pub(super) fn load_ahead(&mut self, label: Label, ahead: &Ahead, params: &[Value], count: u32) {
        let (func, mut params) = (self.frame.func, Few::from(params));
        for _ in 0..count {
            self.set_all(func.constructs[label].params(), &params);
            for &inst in &ahead.insts {
                self.inst(&func.insts[inst]);
            }
            for &(at, next) in &ahead.counters {
                params[at] = self.get(next);
            }
        }
    }
}
