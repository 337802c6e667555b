//! Copies loops: unrolled in full or in part, with the test moved to the bottom, and with 32-bit
//! counters where their ranges allow.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Flags, Function, Kind, Label, Op, Stmt, Type, Unroll, Value};

use super::{Rewriter, Target, trips};
use crate::fold::Phase;
use crate::range::Range;
use crate::shape;
use crate::shape::{Counter, Loop, Test};

/// What a walk does to loops, besides unrolling those with a constant count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loops {
    /// Not even that.
    Rolled,
    Keep,
    /// Applies `#[unroll(N)]`, and unrolls short loops unasked.
    Unroll,
    /// Tests once before the loop, and then at the bottom.
    Rotate,
}

/// How many rounds at a time a short loop runs, and the most instructions that it may have.
const AUTO_FACTOR: u32 = 4;
const SHORT: usize = 20;

/// Whether this is a short, straight loop over evenly spaced elements. Unrolled, its loads share an
/// address and are in flight together. With a check between them they could not be.
fn gains_by_unrolling(func: &Function, shape: &Loop, test: Test) -> bool {
    let (stmts, mut loads) = (&func.regions[shape.body].stmts[test.at + 1..], false);
    let is_plain = |stmt: &Stmt| match *stmt {
        Stmt::Inst(inst) => {
            let op = func.insts[inst].op;
            loads |= op == Op::Load;
            matches!(op, Op::Load | Op::Store) || op.is_pure() && !op.is(Flags::SLOW)
        }
        Stmt::Construct(_) => false,
    };
    stmts.len() <= SHORT && stmts.iter().all(is_plain) && loads && shape.any_counter(test).is_some()
}

/// How many rounds at a time [`Loops::Unroll`] makes a loop run, if more than one.
fn unroll_factor(func: &Function, label: Label) -> Option<u32> {
    let Kind::Loop { unroll, .. } = func.constructs[label].kind else {
        return None;
    };
    match unroll {
        Unroll::By(factor @ 2..) => Some(factor),
        Unroll::Auto => {
            let shape = Loop::of(func, label)?;
            gains_by_unrolling(func, &shape, shape.test()?).then_some(AUTO_FACTOR)
        }
        Unroll::By(_) | Unroll::Full => None,
    }
}

/// The test that [`Loops::Rotate`] moves to the bottom of a loop, if it is not there yet.
fn test_to_rotate(func: &Function, label: Label) -> Option<Test> {
    let shape = Loop::of(func, label)?;
    (shape.test()).filter(|test| test.at + 1 < func.regions[shape.body].stmts.len())
}

impl Loops {
    /// Whether a walk has more to do with this than with [`Loops::Keep`].
    pub fn has_work_in(self, func: &Function) -> bool {
        shape::loops(func).into_iter().any(|(_, label)| match self {
            Loops::Rolled | Loops::Keep => false,
            Loops::Unroll => unroll_factor(func, label).is_some(),
            Loops::Rotate => test_to_rotate(func, label).is_some(),
        })
    }
}

/// The source loop being copied.
#[derive(Clone)]
struct Source {
    label: Label,
    /// Where its breaks go from outside any copy of the loop.
    exit: Target,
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
                    this.unroll_fully(&source, inits, rounds)
                }
                Loops::Unroll if let Some(factor) = unroll_factor(func, label) => {
                    let counted = Loop::of(func, label).and_then(|shape| {
                        let test = shape.test()?;
                        Some((test, shape.any_counter(test)?))
                    });
                    match counted.filter(|(_, counter)| this.may_split(label, &inits, counter)) {
                        Some((test, counter)) => {
                            this.unroll_counted(&source, inits, factor, test, counter)
                        }
                        None => this.copy(&source, &inits, Unroll::By(1), |this, params| {
                            this.rounds(label, params, factor, None)
                        }),
                    }
                }
                Loops::Rotate if let Some(test) = test_to_rotate(func, label) => {
                    this.rotate(&source, inits, *unroll, test)
                }
                _ => this.copy(&source, &inits, *unroll, |this, params| {
                    this.round(label, &params, None)
                }),
            }
        })
    }

    fn constant_rounds(&mut self, label: Label) -> Option<u32> {
        let outside =
            |value| self.frame.values[value].and_then(|copy| self.out.range(copy).constant());
        let func = self.frame.func;
        let continues = |&region| matches!(func.regions[region].exit, Exit::Continue(..));
        match self.out.phase {
            _ if !self.frame.jumps[label].iter().any(continues) => Some(1),
            _ if self.loops == Loops::Rolled => None,
            Phase::Literal | Phase::Plain | Phase::Late => None,
            Phase::Early | Phase::Middle => trips::rounds(func, label, &outside, &mut self.known),
        }
    }

    /// Copies the body once, and gives the parameters for the next round. If `passed` is given, that
    /// test is known not to end the loop.
    fn round(&mut self, label: Label, params: &[Value], passed: Option<Test>) -> Few<Value> {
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

    fn rounds(
        &mut self,
        label: Label,
        mut params: Few<Value>,
        count: u32,
        passed: Option<Test>,
    ) -> Few<Value> {
        for _ in 0..count {
            if !self.out.is_live() || !self.within_limits() {
                break;
            }
            params = self.round(label, &params, passed);
        }
        params
    }

    /// Writes a loop that stands for the source loop from some round on.
    fn copy(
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
    fn new_loop(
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
        .filter_map(|exit| matches!(exit, Exit::Continue(..)).then_some(exit.args()))
        .collect_vec();
        let fixed = |i: usize| {
            continues
                .iter()
                .all(|next| next[i] == construct.params()[i] || next[i] == construct.args()[i])
        };
        let carried: Vec<usize> = (0..inits.len()).filter(|&i| !fixed(i)).collect_vec();
        self.out.reshaped |= carried.len() < inits.len();
        let known: Vec<Range> = carried
            .iter()
            .map(|&i| self.old_hint(construct.params()[i]))
            .collect_vec();
        let narrow = |this: &mut Self, value: Value, known: Range| {
            let fits = this.out.phase == Phase::Late
                && this.out.ty(value) == Type::I64
                && known.fits_u32();
            if fits {
                this.out.op(Op::Trunc, &[value])
            } else {
                value
            }
        };

        let starts: Few<Value> = carried
            .iter()
            .zip(&known)
            .map(|(&i, &known)| narrow(self, inits[i], known))
            .collect_few();
        let firsts: Vec<Range> = carried
            .iter()
            .map(|&i| self.out.range(inits[i]))
            .collect_vec();
        self.locate(construct.loc);
        let label = self.out.open();
        let params = self.out.open_loop(label, &starts, unroll);
        let mark = self.out.enter();
        let mut state = Few::from(inits);
        for ((&i, &param), &known) in carried.iter().zip(&params).zip(&known) {
            self.out.restrict(param, known);
            state[i] = if self.out.ty(param) == self.out.ty(inits[i]) {
                param
            } else {
                self.out.op(Op::ZExt, &[param])
            };
        }
        let next = body(self, label, state);
        if self.out.is_live() {
            let mut args = Few::None;
            self.hints.grow(self.out.func.values.len(), Range::ANY);
            for (at, &i) in carried.iter().enumerate() {
                args.push(narrow(self, next[i], known[at]));
                self.hints[params[at]] =
                    known[at].meet(self.param_range(params[at], firsts[at], args[at]));
            }
            self.out.jump(Exit::Continue(label, args));
        }
        let side = self.out.leave(label, mark);
        self.out.close_loop(label, side)
    }

    fn old_hint(&self, param: Value) -> Range {
        self.old_hints.get(param).copied().unwrap_or(Range::ANY)
    }

    /// The range of a parameter over all rounds, as seen from the bottom of the loop.
    fn param_range(&self, param: Value, first: Range, next: Value) -> Range {
        let (out, ty) = (&self.out, self.out.ty(param));
        let mut range = first.join(out.range(next));
        if !ty.is_int() {
            return Range::ANY;
        }
        if out.is_below(next, param, false) {
            range.max = first.max;
        }
        if let Some(&[a, b]) = out.func.args_of(next, Op::Add)
            && (a == param || b == param)
        {
            let step = out.range(if a == param { b } else { a });
            if out.range(param).adds_exactly(step, ty) {
                range.min = first.min;
            }
            range = range.with_trailing_zeros(first.trailing_zeros().min(step.trailing_zeros()));
        }
        range
    }

    fn unroll_fully(&mut self, source: &Source, inits: Few<Value>, rounds: u32) {
        self.out.reshaped = true;
        self.frame.breaks[source.label] = Some(source.exit.clone());
        let params = self.rounds(source.label, inits, rounds, None);
        // The count is only a plan: whatever the folder could not decide is still a loop.
        if self.out.is_live() {
            self.copy(source, &params, Unroll::By(1), |this, params| {
                this.round(source.label, &params, None)
            });
        }
    }

    /// Whether the rounds may be shared between two loops, which threads with different counts would
    /// run apart.
    fn may_split(&mut self, label: Label, inits: &[Value], counter: &Counter) -> bool {
        let func = self.frame.func;
        let mut convergent = false;
        for body in func.constructs[label].regions() {
            func.walk_insts(body, |inst| {
                convergent |= inst.op.is(Flags::CONVERGENT) || !inst.op.uniform_args().is_empty()
            });
        }
        !convergent
            || func.is_literal(counter.bound) && self.out.func.is_literal(inits[counter.param])
    }

    /// A loop of `factor` rounds with one test, and then a loop for the rounds that are left.
    fn unroll_counted(
        &mut self,
        source: &Source,
        inits: Few<Value>,
        factor: u32,
        test: Test,
        counter: Counter,
    ) {
        let (bound, start) = (self.get(counter.bound), inits[counter.param]);
        let ty = self.out.ty(bound);
        let (min, max, reached, least) = match counter.signed {
            true => (Op::MinS, Op::MaxS, Op::LeS, (ty.mask() >> 1) + 1),
            false => (Op::MinU, Op::MaxU, Op::LeU, 0),
        };
        let span = counter.step * u64::from(factor - 1);
        let mut rest = inits.clone();
        if span < 1 << 30 {
            // With these bits flipped, counters of every kind rise from zero.
            let (clamp, inwards, flip) = match counter.falls {
                true => (min, Op::Add, !least & ty.mask()),
                false => (max, Op::Sub, least),
            };
            let clamped = self.out.op_with(clamp, bound, flip ^ span);
            let limit = self.out.op_with(inwards, clamped, span);
            self.frame.breaks[source.label] = Some(source.exit.clone());
            rest = self.new_loop(
                source.label,
                &inits,
                Unroll::By(1),
                &|this, main, params| {
                    let mut sides = [limit, params[counter.param]];
                    sides.rotate_left(counter.falls.into());
                    let done = this.out.op(reached, &sides);
                    this.out.jump_if(done, Exit::Break(main, params.clone()));
                    this.rounds(source.label, params, factor, Some(test))
                },
            );
            let ends =
                [start, limit].map_each(|end| self.out.func.as_const(end).map(|bits| bits ^ flip));
            if let ([Some(from), Some(to)], true) = (ends, self.out.is_live()) {
                let stride = span + counter.step;
                let covered = to.saturating_sub(from).div_ceil(stride).checked_mul(stride);
                if let Some(covered) = covered.filter(|&covered| covered <= ty.mask() - from) {
                    rest[counter.param] = self.out.constant(ty, (from + covered) ^ flip);
                }
            }
        }
        if self.out.is_live() {
            self.copy(source, &rest, Unroll::By(1), |this, params| {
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
                let next = this.round(source.label, &params, Some(test));
                run_test(this, &next);
                next
            });
        }
    }
}
