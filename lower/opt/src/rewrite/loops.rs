//! Copies loops: unrolled in full, with the test moved to the bottom, and with 32-bit
//! counters where their ranges allow.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Function, Kind, Label, Op, Unroll, Value};

use super::courses::Courses;
use super::leap::Leap;
use super::{Rewriter, Target, split, trips};
use crate::batch::Batch;
use crate::fold::{Hints, Phase};
use crate::range::Range;
use crate::shape;
use crate::shape::{Loop, Parting, Test};

/// What a walk does besides simplifying, and unrolling the loops with a constant count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loops {
    /// Not even that unrolling.
    Rolled,
    Keep,
    /// Copies a loop of up to so many statements for each answer to a question that its rounds ask alike.
    Split(usize),
    /// Applies `#[unroll(N)]`, and unrolls short loops unasked.
    Unroll,
    /// Tests once before the loop, and then at the bottom.
    Rotate,
    /// As `Keep`, and neighbouring checks become one test.
    JoinChecks,
}

/// The test that [`Loops::Rotate`] moves to the bottom of a loop, if it is not there yet.
fn test_to_rotate(func: &Function, label: Label) -> Option<Test> {
    let shape = Loop::of(func, label)?;
    (shape.test()).filter(|test| test.at + 1 < func.regions[shape.body].stmts.len())
}

impl Loops {
    /// Whether a walk has more to do with this than with [`Loops::Keep`].
    pub fn has_work_in(self, func: &Function, hints: &Hints) -> bool {
        let mut parting = Parting::default();
        shape::loops(func).each().any(|(_, label)| match self {
            Loops::Rolled | Loops::Keep | Loops::JoinChecks => false,
            Loops::Split(most) => split::question(func, label, most).is_some(),
            Loops::Unroll => Batch::of(func, label, hints, &mut parting).is_some(),
            Loops::Rotate => test_to_rotate(func, label).is_some(),
        })
    }
}

/// The source loop being copied.
#[derive(Clone)]
pub(super) struct Source {
    pub label: Label,
    /// Where its breaks go from outside any copy of the loop.
    pub exit: Target,
}

/// Writes one round of a loop, given its label and state, and gives the next state.
type Round<'a, Writer> = &'a dyn Fn(&mut Writer, Label, Few<Value>) -> Few<Value>;

impl Rewriter<'_> {
    pub(super) fn looped(&mut self, label: Label, target: Option<Target>) -> Few<Value> {
        let func = self.frame.func;
        let Kind::Loop { inits, unroll, .. } = &func.constructs[label].kind else {
            unreachable!("a loop")
        };
        let inits = self.get_all(inits);
        self.block(|this, end| {
            let source = Source {
                label,
                exit: target.unwrap_or(Target::End(end)),
            };
            let loops = this.loops;
            match loops {
                _ if let Some(rounds) = this.constant_rounds(label) => {
                    this.unroll_longest(&source, &inits, rounds);
                    this.unroll_fully(&source, inits, rounds)
                }
                Loops::Split(most) if let Some(cond) = split::question(func, label, most) => {
                    this.split(&source, &inits, *unroll, cond)
                }
                Loops::Unroll
                    if let Some(batch) =
                        Batch::of(func, label, this.old_hints, &mut this.frame.parting) =>
                {
                    this.unroll_in_batches(&source, inits, batch)
                }
                Loops::Rotate if let Some(test) = test_to_rotate(func, label) => {
                    this.rotate(&source, inits, *unroll, test)
                }
                Loops::Keep
                    if this.out.phase == Phase::Middle
                        && let Some(leap) = Leap::of(func, label) =>
                {
                    this.leap(&source, inits, &leap)
                }
                Loops::Keep
                    if this.out.phase == Phase::Middle
                        && let Some(flag) = this.flag_of(label) =>
                {
                    this.copy(&source, &inits, *unroll, |this, params| {
                        this.flagged_round(label, params, flag)
                    })
                }
                _ => {
                    let on_entry = this.closing_test(label, &inits);
                    let holds = on_entry.is_some_and(|test| this.out.range(test).max == 0);
                    this.copy(&source, &inits, *unroll, |this, params| {
                        if holds && let Some(test) = this.closing_test(label, &params) {
                            this.out.assume(test, false);
                        }
                        this.round(label, &params, None)
                    })
                }
            }
        })
    }

    /// The comparison of two next parameters that ends a rotated loop, applied to `state`. If the
    /// first state passes it too, all do.
    fn closing_test(&mut self, label: Label, state: &[Value]) -> Option<Value> {
        let func = self.frame.func;
        let body = &func.regions[shape::body(func, label)];
        let last = body.stmts.last().filter(|_| self.out.is_late())?;
        let test = func.def(shape::guard(func, *last)?.0)?;
        let (Op::LeU, &[a, b]) = (test.op, &*test.args) else {
            return None;
        };
        let next = Loop::of(func, label)?.next;
        let [a, b] = [a, b].map_each(|arg| next.iter().position(|&value| value == arg));
        Some(self.out.op(Op::LeU, &[state[a?], state[b?]]))
    }

    fn constant_rounds(&mut self, label: Label) -> Option<u32> {
        let outside = |value| self.frame.values[value].map(|copy| self.out.range(copy));
        let func = self.frame.func;
        let continues = |&region| matches!(func.regions[region].exit, Exit::Continue(..));
        match self.out.phase {
            _ if !self.frame.jumps[label].iter().any(continues) => Some(1),
            _ if self.loops == Loops::Rolled => None,
            Phase::Literal | Phase::Plain | Phase::Late | Phase::Last => None,
            Phase::Early | Phase::Middle => trips::rounds(func, label, &outside, &mut self.known),
        }
    }

    /// Copies the body once, and gives the parameters for the next round. If `passed` is given, that
    /// test is known not to end the loop.
    pub(super) fn round(
        &mut self,
        label: Label,
        params: &[Value],
        passed: Option<Test>,
    ) -> Few<Value> {
        let func = self.frame.func;
        let body = &func.regions[shape::body(func, label)];
        self.block(|this, next| {
            this.frame.continues[label] = Some(next);
            this.set_all(func.constructs[label].params(), params);
            let mut stmts = body.stmts.as_slice();
            if let Some(test) = passed {
                this.statements(&stmts[..test.at]);
                if this.out.is_live() {
                    let cond = this.get(test.cond);
                    this.out.assume(cond, false);
                }
                stmts = &stmts[test.at + 1..];
            }
            this.statements(stmts);
            this.exit(&body.exit);
        })
    }

    pub(super) fn rounds(
        &mut self,
        label: Label,
        mut params: Few<Value>,
        count: u32,
    ) -> Few<Value> {
        for _ in 0..count {
            if !self.out.is_live() || !self.within_limits() {
                break;
            }
            params = self.round(label, &params, None);
        }
        params
    }

    /// Writes a loop that stands for the source loop from some round on.
    pub(super) fn copy(
        &mut self,
        source: &Source,
        inits: &[Value],
        unroll: Unroll,
        body: impl Fn(&mut Self, Few<Value>) -> Few<Value>,
    ) {
        let results = self.new_loop(source.label, inits, unroll, &|this, label, params| {
            this.frame.breaks[source.label] = Some(match &source.exit {
                Target::Fork(fork) => Target::Fork(*fork),
                _ => Target::End(label),
            });
            body(this, params)
        });
        if self.out.is_live() {
            self.break_to(source.exit.clone(), results);
        }
    }

    /// Writes a loop with the parameters of the source loop, and gives its results.
    pub(super) fn new_loop(
        &mut self,
        source: Label,
        inits: &[Value],
        unroll: Unroll,
        body: Round<'_, Self>,
    ) -> Few<Value> {
        let func = self.frame.func;
        let construct = &func.constructs[source];
        let continues: Vec<&[Value]> = (self.frame.jumps[source]
            .iter()
            .map(|&region| &func.regions[region].exit))
        .map_some(|exit| matches!(exit, Exit::Continue(..)).then_some(exit.args()))
        .collect_vec();
        let fixed = |i: usize| {
            continues
                .iter()
                .all(|next| next[i] == construct.params()[i] || next[i] == construct.args()[i])
        };
        let carried: Vec<usize> = (0..inits.len()).such_that(|&i| !fixed(i)).collect_vec();
        self.out.reshaped |= carried.len() < inits.len();
        let known: Vec<Range> = carried
            .iter()
            .map_vec(|&i| self.old_hints.range(construct.params()[i]));
        let starts = (carried.iter()).map_few(|&i| self.packed(construct.params()[i], inits[i]));
        let firsts: Vec<Range> = carried.iter().map_vec(|&i| self.out.range(inits[i]));
        let pairs = self.minds_ceilings().then(|| self.ordered_pairs(&starts));
        self.locate(construct.loc);
        let label = self.out.open();
        let params = self.out.open_loop(label, &starts, unroll);
        let mark = self.out.enter();
        let mut state = Few::from(inits);
        for ((&i, &param), &known) in carried.iter().beside(&params).beside(&known) {
            self.out.restrict(param, known);
            state[i] = self.unpacked(construct.params()[i], param);
        }
        let outer_tops = self.out.tops.len();
        if pairs.is_some() {
            self.recall_ceilings(construct.params(), inits, &state);
            self.recall_sign(source, inits, &state);
        }
        let next = body(self, label, state);
        self.out.tops.truncate(outer_tops);
        if self.out.is_live() {
            let args = (carried.iter()).map_few(|&i| self.packed(construct.params()[i], next[i]));
            if let Some(pairs) = pairs {
                self.learn_ceilings(&params, &args, &pairs);
            }
            let mut courses = Courses::new(&params, &firsts, &args);
            for (at, &i) in carried.iter().enumerate() {
                let range = courses.range(&self.out, at);
                self.out.hints.set_range(params[at], known[at].meet(range));
                self.out.note_flag(params[at], &[starts[at], args[at]]);
                if known[at].fits_u32() && !range.fits_u32() {
                    self.unconfirmed.insert(construct.params()[i]);
                }
            }
            self.out.jump(Exit::Continue(label, args));
        }
        let side = self.out.leave(label, mark);
        self.out.close_loop(label, side)
    }

    /// Where a loop is unrolled up to the most that its bound can be, the run that reaches that gets
    /// a copy without tests, so that its loads are in flight together.
    fn unroll_longest(&mut self, source: &Source, inits: &Few<Value>, rounds: u32) -> Option<()> {
        let func = self.frame.func;
        let shape = Loop::of(func, source.label).filter(|_| rounds > 2)?;
        let test = shape.test()?;
        let bound = shape.counter(test)?.bound;
        let copy = self.get(bound);
        let range = self.out.range(copy);
        if range.constant().is_some() || range.max > trips::MAX_BOUND {
            return None;
        }
        // Threads that differ in the bound then part no more than the loop parts them.
        let (_, out) = shape::guard(func, func.regions[shape.body].stmts[test.at])?;
        let mut may_split = func.regions[out].exit.breaks_to(source.label);
        func.walk_insts(shape.body, |inst| {
            may_split &= !shape::is_convergent(inst.op)
        });
        may_split.then(|| {
            self.block(|this, shorter| {
                let is_short = this.out.op_with(Op::LtU, copy, range.max);
                this.out.jump_if(is_short, Exit::Break(shorter, Few::None));
                this.frame.values[bound] = Some(this.out.constant(func.ty(bound), range.max));
                this.unroll_fully(source, inits.clone(), rounds);
                this.frame.values[bound] = Some(copy);
            });
        })
    }

    fn unroll_fully(&mut self, source: &Source, inits: Few<Value>, rounds: u32) {
        self.out.reshaped = true;
        self.frame.breaks[source.label] = Some(source.exit.clone());
        let params = self.rounds(source.label, inits, rounds);
        // The count is only a plan: whatever the folder could not decide is still a loop.
        if self.out.is_live() {
            self.copy(source, &params, Unroll::By(1), |this, params| {
                this.round(source.label, &params, None)
            });
        }
    }

    fn rotate(&mut self, source: &Source, inits: Few<Value>, unroll: Unroll, test: Test) {
        let func = self.frame.func;
        let construct = &func.constructs[source.label];
        let head = &func.regions[shape::body(func, source.label)].stmts[..=test.at];
        let run_test = |this: &mut Self, params: &[Value]| {
            this.set_all(construct.params(), params);
            this.statements(head);
        };
        self.frame.breaks[source.label] = Some(source.exit.clone());
        run_test(self, &inits);
        if self.out.is_live() {
            self.copy(source, &inits, unroll, |this, params| {
                let mut next = this.round(source.label, &params, Some(test));
                if (this.end_before_cap(source.label, test, &params, &mut next)).is_none() {
                    run_test(this, &next);
                }
                next
            });
        }
    }
}
