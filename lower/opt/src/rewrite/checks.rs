//! Makes one test of neighbouring checks. Where it fails, the checks themselves find which is to panic.
//!
//! They may move up past a store, since a panic leaves buffers unspecified.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Function, Op, Stmt, Value};

use super::Rewriter;
use crate::fold::Condition;
use crate::indices::is_gather;
use crate::shape::{is_quiet, slice};

/// How far the checks of one test may be from the first, and how many they may be.
const MAX_STATEMENTS: usize = 160;
const MAX_CHECKS: usize = 32;

/// The checks that could stand at the start, in order, and the number of statements up to the last.
fn ready_checks(func: &Function, stmts: &[Stmt]) -> (Vec<Stmt>, usize) {
    let (mut checks, mut count, mut late) = (Vec::new(), 0, Set::default());
    for (at, &stmt) in stmts.iter().take(MAX_STATEMENTS).enumerate() {
        let Stmt::Inst(id) = stmt else { break };
        let inst = &func.insts[id];
        let is_ready = !inst.args.iter().any(|arg| late.contains(arg));
        if inst.op == Op::Assert && is_ready && checks.len() < MAX_CHECKS {
            checks.push(stmt);
            count = at + 1;
        } else if !is_quiet(inst) {
            break;
        } else if !is_ready || !inst.op.is_cheap() {
            late.extend(inst.results.iter());
        }
    }
    (checks, count)
}

impl Rewriter<'_> {
    /// Copies the check that these statements start with, and those near it. Gives the rest.
    pub(super) fn join_checks<'s>(&mut self, stmts: &'s [Stmt]) -> &'s [Stmt] {
        let func = self.frame.func;
        let (checks, count) = ready_checks(func, stmts);
        let (run, rest) = stmts.split_at(count);
        let is_joined = checks.len() > 1 && self.test_jointly(run, &checks);
        for &stmt in run {
            let Stmt::Inst(id) = stmt else { continue };
            let inst = &func.insts[id];
            if !self.out.is_live() {
                break;
            } else if is_joined && inst.op == Op::Assert {
                let cond = self.get(inst.args[0]);
                self.out.assume(cond, true);
            } else {
                self.inst(inst);
            }
        }
        rest
    }

    fn condition(&mut self, cond: Value) -> Condition {
        let origin = match self.frame.func.def(cond) {
            Some(inst) if let [a, b] = *inst.args => Some((inst.op, [self.get(a), self.get(b)])),
            _ => None,
        };
        (self.get(cond), origin)
    }

    /// Says whether it has made the checks.
    fn test_jointly(&mut self, run: &[Stmt], checks: &[Stmt]) -> bool {
        let (func, start) = (self.frame.func, self.out.enter());
        let mut asserts = Vec::new();
        let early = slice(func, run, checks, Set::default());
        for &id in &early {
            match &func.insts[id] {
                inst if inst.op == Op::Assert => asserts.push(inst),
                inst => self.inst(inst),
            }
        }
        let conds = asserts.iter().map_vec(|inst| self.condition(inst.args[0]));
        self.locate(asserts[0].loc);
        let fails = self.out.any_fails(&conds);
        let Some(fails) = fails.filter(|&fails| self.out.range(fails).constant().is_none()) else {
            self.out.take_back(start);
            // Side by side they share a branch in PTX, so ptxas leaves their indices' loads together.
            let are_gathers = asserts
                .iter()
                .such_that(|inst| is_gather(func, inst))
                .count()
                > 1;
            for &id in early.iter().such_that(|_| are_gathers) {
                if self.out.is_live() {
                    self.inst(&func.insts[id]);
                }
            }
            return are_gathers;
        };
        let (label, mark) = (self.out.open(), self.out.enter());
        for (at, inst) in asserts.iter().enumerate() {
            if at + 1 == asserts.len() {
                self.out.assume(conds[at].0, false);
            }
            if self.out.is_live() {
                self.inst(inst);
            }
        }
        self.out.jump(Exit::Unreachable);
        let side = self.out.leave(label, mark);
        self.out.close_guard(fails, side);
        true
    }
}
