//! Jump threading: where a construct's breaks decide the `if` that follows it, each goes straight to
//! its side. This is what makes `match iterator.next()` cost no more than a comparison.
//!
//! Each side starts at the end of a block of its own, so the threads that take it still rejoin first.

use isowave_ir::lean::*;
use isowave_ir::{Def, Exit, Function, Kind, Label, Op, Stmt, Type, Value};

use super::{Loops, Rewriter, Target};
use crate::fold::Phase;

/// How many pure instructions may stand between the construct and the `if`. Each is copied thrice.
const MAX_BETWEEN: usize = 8;

/// How many blocks may be around the `if`, as they are once its own breaks have been threaded.
const MAX_BLOCKS: u32 = 3;

/// The test and its constant operand, if the argument is not itself the condition.
type Test = Option<(Op, Option<Value>)>;

/// The condition of an `if`, or of the one that a block starts with.
fn first_condition(func: &Function, label: Label, blocks: u32) -> Option<Value> {
    match func.constructs[label].kind {
        Kind::If { cond, .. } => Some(cond),
        Kind::Block { body } if let [Stmt::Construct(first), ..] = *func.regions[body].stmts => {
            first_condition(func, first, blocks.checked_sub(1)?)
        }
        _ => None,
    }
}

#[derive(Clone, Copy)]
pub struct Fork {
    /// Which of a break's arguments is tested.
    result: usize,
    test: Test,
    then: Label,
    otherwise: Label,
}

impl Rewriter<'_> {
    /// Copies the construct together with the start of `rest`, if that is an `if` that it decides.
    /// Gives how many statements of `rest` that took.
    pub(super) fn thread(&mut self, source: Label, rest: &[Stmt]) -> Option<usize> {
        let func = self.frame.func;
        let results = &func.constructs[source].results;
        if results.is_empty() || self.out.phase != Phase::Early {
            return None;
        }
        let is_pure =
            |stmt: &Stmt| matches!(*stmt, Stmt::Inst(inst) if func.insts[inst].op.is_pure());
        // The cheap forms of `a && b` and `a || b` become one condition instead.
        let is_quick = |stmt: &Stmt| match *stmt {
            Stmt::Inst(id) => {
                let inst = &func.insts[id];
                inst.op.is_cheap()
                    || is_pure(stmt)
                        && func.ty(inst.result()).is_int()
                        && func.is_literal(inst.args[1])
            }
            _ => false,
        };
        let is_cheap = |region| {
            func.regions[region].stmts.len() <= MAX_BETWEEN / 2
                && func.regions[region].stmts.iter().all(is_quick)
                && func.regions[region].exit.breaks_to(source)
        };
        if results.iter().all(|&result| func.ty(result) == Type::Bool) {
            if func.constructs[source].regions().all(is_cheap) {
                return None;
            }
            // How cheap they are shows only once the first walk's locals have been promoted.
            if self.loops == Loops::Rolled {
                self.out.reshaped = true;
                return None;
            }
        }
        let at = rest
            .iter()
            .take(MAX_BETWEEN)
            .position(|stmt| !is_pure(stmt))?;
        let Stmt::Construct(branch) = rest[at] else {
            return None;
        };
        let cond = first_condition(func, branch, MAX_BLOCKS)?;
        let (tested, test) = match func.def(cond).map(|inst| (inst.op, &*inst.args)) {
            None => (cond, None),
            Some((Op::Not, &[x])) => (x, Some((Op::Not, None))),
            Some((op @ (Op::Eq | Op::Ne), &[x, y])) if func.is_literal(y) => {
                (x, Some((op, Some(y))))
            }
            _ => return None,
        };
        let result = match func.values[tested].def {
            Def::Result(label, index) if label == source => index as usize,
            _ => return None,
        };
        let breaks = self.frame.jumps[source]
            .iter()
            .map(|&region| &func.regions[region].exit);
        breaks
            .such_that(|exit| exit.breaks_to(source))
            .find_map(|exit| func.as_const(exit.args()[result]))?;

        self.out.reshaped = true;
        self.with_branch(source, &rest[..at], branch, (result, test));
        Some(at + 1)
    }

    /// Copies `source`, what is `between`, and the `branch` that it decides.
    fn with_branch(
        &mut self,
        source: Label,
        between: &[Stmt],
        branch: Label,
        (result, test): (usize, Test),
    ) {
        let func = self.frame.func;
        let results = &func.constructs[source].results;
        let side = |this: &mut Self, copies: &[Value], region, cond, truth| {
            if this.out.is_live() {
                this.set_all(results, copies);
                this.statements(between);
            }
            if this.out.is_live() {
                let cond = this.get(cond);
                this.out.assume(cond, truth);
                this.region(region);
            }
        };
        let copies = self.block(|this, end| {
            this.frame.breaks[branch] = Some(Target::EndWith(end, results.clone()));
            match func.constructs[branch].kind {
                Kind::If {
                    cond,
                    then,
                    otherwise,
                } => {
                    let copies = this.block(|this, no| {
                        let copies = this.block(|this, yes| {
                            let fork = Fork {
                                result,
                                test,
                                then: yes,
                                otherwise: no,
                            };
                            this.construct(source, Some(Target::Fork(fork)));
                        });
                        side(this, &copies, then, cond, true);
                    });
                    side(this, &copies, otherwise, cond, false);
                }
                Kind::Block { body }
                    if let [Stmt::Construct(first), ref rest @ ..] = *func.regions[body].stmts =>
                {
                    this.with_branch(source, between, first, (result, test));
                    this.statements(rest);
                    this.exit(&func.regions[body].exit);
                }
                _ => unreachable!("it starts with an `if`"),
            }
        });
        if self.out.is_live() {
            let own = &func.constructs[branch].results;
            self.set_all(own, &copies);
            self.set_all(results, &copies[own.len()..]);
            self.statements(between);
        }
    }

    pub(super) fn fork(&mut self, fork: Fork, args: Few<Value>) {
        let tested = args[fork.result];
        let cond = match fork.test {
            None => tested,
            Some((op, None)) => self.out.op(op, &[tested]),
            Some((op, Some(constant))) => {
                let constant = self.get(constant);
                self.out.op(op, &[tested, constant])
            }
        };
        let knowing = |this: &mut Self, truth: bool| {
            let mut args = args.clone();
            // With the outcome in place of the condition, later tests of it are threaded too.
            if let None | Some((Op::Not, _)) = fork.test {
                args[fork.result] = this
                    .out
                    .func
                    .constant(this.out.ty(tested), (truth == fork.test.is_none()).into());
            }
            args
        };
        let (yes, no) = (knowing(self, true), knowing(self, false));
        self.out.jump_if(cond, Exit::Break(fork.then, yes));
        if self.out.is_live() {
            self.out.jump(Exit::Break(fork.otherwise, no));
        }
    }
}
