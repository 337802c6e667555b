//! Blocks, branches and loops.

use std::rc::Rc;

use isowave_ir::lean::*;
use isowave_ir::{self as ir, Exit, Label, Op, Value};

use super::place::{Address, Place};
use super::{Emit, Flow, Stop, Values, contained};
use crate::compiler::{Result, ill_typed};
use crate::syntax::{BinOp, Unroll};
use crate::tree::{self, Kind, Loop, LoopHead, Node, Pattern, Stmt};
use crate::types::{Head, Layout, Ty};

/// Where several paths deliver one value.
#[derive(Clone)]
pub struct Join {
    /// None for the end of the IR function.
    pub label: Option<Label>,
    pub layout: Rc<Layout>,
    /// Where a large value goes.
    pub slot: Option<Address>,
}

/// A loop or labelled block.
pub struct Target {
    pub join: Join,
    /// What `continue` does.
    pub next: Option<Exit>,
}

/// The variable of a loop over a range, which needs no iterator.
#[derive(Clone, Copy)]
struct Counter {
    value: Value,
    /// If it could wrap: what must hold of it and a limit for it to step.
    room: Option<(Op, Value)>,
}

impl Emit<'_, '_> {
    /// Opens a construct whose value is a `ty`.
    pub(super) fn open(&mut self, ty: Ty, begin: impl FnOnce(&mut Self) -> Label) -> Result<Join> {
        let layout = self.layout(ty)?;
        let slot = layout
            .is_large()
            .then(|| self.allocate(&layout))
            .transpose()?;
        let label = Some(begin(self));
        Ok(Join {
            label,
            layout,
            slot,
        })
    }

    pub(super) fn open_block(&mut self, ty: Ty) -> Result<Join> {
        self.open(ty, |this| this.b.begin_block())
    }

    /// Ends the present region by taking `value`, if there is one, to `join`.
    pub(super) fn deliver(&mut self, join: &Join, value: Flow<Values>) -> Result<()> {
        contained(value.and_then(|mut values| {
            if let Some(slot) = join.slot {
                self.write(slot, &std::mem::take(&mut values), &join.layout)?;
            }
            self.b.exit(match join.label {
                Some(label) => Exit::Break(label, values),
                None => Exit::Return(values),
            });
            Ok(())
        }))
    }

    pub(super) fn close(&mut self, join: &Join) -> Flow<Values> {
        let values = match join.slot {
            Some(slot) => {
                self.b.end(&[]);
                [slot.pointer].into()
            }
            None => self.b.end(&join.layout.types()),
        };
        self.alive()?;
        Ok(values)
    }

    pub(super) fn choose(
        &mut self,
        test: Value,
        ty: Ty,
        then: impl FnOnce(&mut Self) -> Flow<Values>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Values>,
    ) -> Flow<Values> {
        match self.known(test) {
            Some(0) => return otherwise(self),
            Some(_) => return then(self),
            None => {}
        }
        let join = self.open(ty, |this| this.b.begin_if(test))?;
        let value = then(self);
        self.deliver(&join, value)?;
        self.b.begin_else();
        let value = otherwise(self);
        self.deliver(&join, value)?;
        self.close(&join)
    }

    /// Breaks to `label`, which has no results, unless `test` holds.
    pub(super) fn exit_unless(&mut self, test: Value, label: Label) {
        let exit = Exit::Break(label, Few::None);
        match self.known(test) {
            Some(0) => self.b.exit(exit),
            Some(_) => {}
            None => {
                self.b.begin_if(test);
                self.b.begin_else();
                self.b.exit(exit);
                self.b.end(&[]);
            }
        }
    }

    pub(super) fn block(&mut self, stmts: &[Stmt], tail: Option<&Node>) -> Flow<Values> {
        for stmt in stmts {
            match stmt {
                Stmt::Expr(node) => _ = self.expr(node)?,
                Stmt::Let(pattern, value, otherwise) => self.placed(value.pos, |this| {
                    this.let_else(pattern, value, otherwise.as_deref())
                })?,
                Stmt::Declare(locals, pos) => self.placed(*pos, |this| {
                    Ok(locals.iter().try_for_each(|&local| this.declare(local))?)
                })?,
            }
        }
        self.optional(tail)
    }

    fn optional(&mut self, node: Option<&Node>) -> Flow<Values> {
        node.map_or(Ok(Few::None), |node| self.expr(node))
    }

    fn let_else(&mut self, pattern: &Pattern, value: &Node, otherwise: Option<&Node>) -> Flow<()> {
        if pattern.plain_name().is_some() && otherwise.is_none() {
            let value = self.expr(value)?;
            return self.bind_value(pattern, value);
        }
        let place = self.scrutinee(value, &[pattern])?;
        if let Some(otherwise) = otherwise {
            let matches = self.test(pattern, &place)?;
            self.choose(
                matches,
                Ty::UNIT,
                |_| Ok(Few::None),
                |this| {
                    this.expr(otherwise)?;
                    Ok(ill_typed("the `else` of a `let` must not go on")?)
                },
            )?;
        }
        self.bind(pattern, &place)
    }

    pub(super) fn short_circuit(&mut self, left: &Node, right: &Node, and: bool) -> Flow<Values> {
        let left = self.expr(left)?[0];
        let rest = |this: &mut Self| this.expr(right);
        let settled = |this: &mut Self| Ok([this.b.bool(!and)].into());
        if and {
            self.choose(left, Ty::BOOL, rest, settled)
        } else {
            self.choose(left, Ty::BOOL, settled, rest)
        }
    }

    /// Goes on, with its names bound, if a condition holds, and otherwise breaks to `fail`.
    pub(super) fn require(&mut self, test: &Node, fail: Label) -> Flow<()> {
        match &test.kind {
            Kind::And(left, right) if has_let(test) => {
                self.require(left, fail)?;
                self.require(right, fail)
            }
            Kind::Let(pattern, value) => {
                let place = self.scrutinee(value, &[pattern])?;
                let matches = self.test(pattern, &place)?;
                self.exit_unless(matches, fail);
                self.alive()?;
                self.bind(pattern, &place)
            }
            _ => {
                let holds = self.expr(test)?[0];
                self.exit_unless(holds, fail);
                self.alive()
            }
        }
    }

    pub(super) fn if_else(
        &mut self,
        test: &Node,
        then: &Node,
        otherwise: Option<&Node>,
        ty: Ty,
    ) -> Flow<Values> {
        let otherwise = |this: &mut Self| this.optional(otherwise);
        if let Kind::Let(pattern, value) = &test.kind {
            let place = self.scrutinee(value, &[pattern])?;
            let matches = self.test(pattern, &place)?;
            let then = |this: &mut Self| this.bind(pattern, &place).and_then(|()| this.expr(then));
            return self.choose(matches, ty, then, otherwise);
        }
        if !has_let(test) {
            let holds = self.expr(test)?[0];
            return self.choose(holds, ty, |this| this.expr(then), otherwise);
        }
        let join = self.open_block(ty)?;
        let fail = self.b.begin_block();
        let value = self.require(test, fail).and_then(|()| self.expr(then));
        self.deliver(&join, value)?;
        self.b.end(&[]);
        let value = self.alive().and_then(|()| otherwise(self));
        self.deliver(&join, value)?;
        self.close(&join)
    }

    pub(super) fn labelled(&mut self, block: &Node, ty: Ty) -> Flow<Values> {
        let join = self.open_block(ty)?;
        self.frame.targets.push(Target {
            join: join.clone(),
            next: None,
        });
        let value = self.expr(block);
        self.frame.targets.pop();
        self.deliver(&join, value)?;
        self.close(&join)
    }

    /// `break` to a target, or else `return`.
    pub(super) fn leave(
        &mut self,
        target: Option<tree::Target>,
        value: Option<&Node>,
    ) -> Flow<Values> {
        let join = match target {
            Some(target) => self.frame.targets.get(target).map(|t| t.join.clone()),
            None => self.frame.exit.clone(),
        };
        let Some(join) = join else {
            return Ok(ill_typed("there is nothing here to leave")?);
        };
        let value = self.optional(value);
        self.deliver(&join, value)?;
        Err(Stop::Diverged)
    }

    pub(super) fn go_round(&mut self, target: tree::Target) -> Flow<Values> {
        let Some(next) = self.frame.targets.get(target).and_then(|t| t.next.clone()) else {
            return Ok(ill_typed("`continue` needs a loop")?);
        };
        self.b.exit(next);
        Err(Stop::Diverged)
    }

    pub(super) fn any_loop(&mut self, any: &Rc<Loop>, ty: Ty) -> Flow<Values> {
        match &any.head {
            LoopHead::Forever => self.repeat_body(any, ty, None, |_, _, _| Ok(())),
            LoopHead::While(test) => {
                self.repeat_body(any, ty, None, |this, exit, _| this.require(test, exit))
            }
            LoopHead::For(pattern, source) => {
                let (value, source) = (self.expr(source)?, self.ty(source));
                let range = match (self.head(source), self.head(pattern.ty)) {
                    (Head::Adt(def), Head::Int(int)) if int.bits <= 64 => Some((def, int)),
                    _ => None,
                };
                let is = |name| range.is_some_and(|(def, _)| self.cx.defs.is_lang(def, name));
                let (test, start, end) = match value[..] {
                    [start, end] if is("Range") => (BinOp::Lt, start, end),
                    [start, end, exhausted]
                        if is("RangeInclusive") && self.known(exhausted) == Some(0) =>
                    {
                        (BinOp::Le, start, end)
                    }
                    _ => return self.iterate(any, pattern, value, source),
                };
                let greatest =
                    range.map(|(_, int)| self.integer(int.mask() >> u32::from(int.signed), int)[0]);
                let may_wrap =
                    test == BinOp::Le && (self.known(end).is_none() || Some(end) == greatest);
                // Ranges mostly show that a wide counter is short of its greatest value, unless it may be
                // negative. Any other is compared with the end, and then the test at the top is known
                // to pass.
                let starts_positive = self.known(start).is_some_and(|bits| bits as i64 >= 0);
                let room = match range {
                    Some((_, int)) if int.bits == 64 && (!int.signed || starts_positive) => {
                        greatest.map(|greatest| (Op::Ne, greatest))
                    }
                    Some((_, int)) if int.signed => Some((Op::LtS, end)),
                    _ => Some((Op::LtU, end)),
                };
                let counter = Counter {
                    value: start,
                    room: room.filter(|_| may_wrap),
                };
                self.repeat_body(any, ty, Some(counter), |this, exit, counter| {
                    let more = this.compare(test, pattern.ty, &counter, &[end])?;
                    this.exit_unless(more, exit);
                    this.bind_value(pattern, counter)
                })
            }
        }
    }

    /// A loop whose every round starts with `head`, which is given the way out and the counter.
    fn repeat_body(
        &mut self,
        any: &Loop,
        ty: Ty,
        start: Option<Counter>,
        head: impl FnOnce(&mut Self, Label, Values) -> Flow<()>,
    ) -> Flow<Values> {
        let unroll = match any.unroll {
            Unroll::Auto => ir::Unroll::Auto,
            Unroll::Full => ir::Unroll::Full,
            Unroll::By(factor) => ir::Unroll::By(factor),
        };
        let mut params = Few::None;
        let join = self.open(ty, |this| {
            let label;
            (label, params) = this
                .b
                .begin_loop(start.map(|start| start.value).as_slice(), unroll);
            label
        })?;
        let counter = start.map(|start| Counter {
            value: params[0],
            ..start
        });
        self.frame.targets.push(Target {
            join: join.clone(),
            next: None,
        });
        let round = join.label.map_or(Ok(()), |label| {
            head(self, label, params)?;
            self.round(any, label, counter)
        });
        self.frame.targets.pop();
        contained(round)?;
        self.close(&join)
    }

    /// The body of the innermost loop, and the way back to its head. A counter steps in one place,
    /// after the threads have rejoined, so that it stays uniform whichever of them `continue`.
    fn round(&mut self, any: &Loop, label: Label, counter: Option<Counter>) -> Flow<()> {
        let again = counter
            .is_none()
            .then_some(Exit::Continue(label, Few::None));
        self.body_of(any, again)?;
        let next = counter.map(|counter| {
            if let Some((op, limit)) = counter.room {
                let has_room = self.op(op, &[counter.value, limit]);
                self.exit_unless(has_room, label);
            }
            let one = self.like(counter.value, 1);
            self.op(Op::Add, &[counter.value, one])
        });
        self.b
            .exit(Exit::Continue(label, next.into_iter().collect_few()));
        Ok(())
    }

    /// The body of the innermost target. A `continue` takes the exit `again`, or else goes to its end.
    pub(super) fn body_of(&mut self, any: &Loop, again: Option<Exit>) -> Flow<()> {
        let rejoin = (again.is_none() && any.has_continue).then(|| self.b.begin_block());
        if let Some(target) = self.frame.targets.last_mut() {
            target.next = again.or(rejoin.map(|rejoin| Exit::Break(rejoin, Few::None)));
        }
        contained(self.expr(&any.body).map(drop))?;
        if rejoin.is_some() {
            self.b.end(&[]);
        }
        self.alive()
    }

    /// An iterator that can say beforehand whether it is done gives a loop with no `Option` in it.
    fn iterate(
        &mut self,
        any: &Rc<Loop>,
        pattern: &Pattern,
        value: Values,
        source: Ty,
    ) -> Flow<Values> {
        let ty = (self.cx).normalized(|cx| cx.project("IntoIterator", &[source], "IntoIter"))?;
        let value = self.call_library("IntoIterator::into_iter", &[source], vec![value])?;
        let layout = self.layout(ty)?;
        let place = Place::of_value(value, &layout);
        let iterator = self.borrow(&place, ty)?;
        if self.should_nest(any, ty)? {
            return self.nest(any, iterator, ty);
        }
        if self.implements(ty, "Listed")? {
            self.settle(iterator[0], &place, &layout);
            let len = self.call_library("Iterator::_remaining", &[ty], vec![iterator.clone()])?[0];
            let counter = Counter {
                value: self.b.i64(0),
                room: None,
            };
            return self.repeat_body(any, Ty::UNIT, Some(counter), |this, exit, index| {
                let more = this.op(Op::LtU, &[index[0], len]);
                this.exit_unless(more, exit);
                this.alive()?;
                let item = this.call_library("Iterator::_at", &[ty], vec![iterator, index])?;
                this.bind_value(pattern, item)
            });
        }
        let is_counted = self.implements(ty, "Counted")?;
        self.repeat_body(any, Ty::UNIT, None, |this, exit, _| {
            let call =
                |this: &mut Self, name| this.call_library(name, &[ty], vec![iterator.clone()]);
            if is_counted {
                let more = call(this, "Counted::has_more")?[0];
                this.exit_unless(more, exit);
                this.alive()?;
                let item = call(this, "Counted::advance")?;
                return this.bind_value(pattern, item);
            }
            let option = Head::Adt(this.cx.defs.lang("Option"));
            let option = this.cx.types.make(option, &[pattern.ty]);
            let (next, layout) = (call(this, "Iterator::next")?, this.layout(option)?);
            let next = Place::of_value(next, &layout);
            let is_some = this.is_variant(&next, &layout, 1);
            this.exit_unless(is_some, exit);
            this.alive()?;
            this.bind(pattern, &next.part(&layout, 1, 0))
        })
    }
}

fn has_let(test: &Node) -> bool {
    match &test.kind {
        Kind::And(left, right) => has_let(right) || has_let(left),
        kind => matches!(kind, Kind::Let(..)),
    }
}
