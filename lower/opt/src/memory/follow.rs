//! Follows the value at one place in memory through a branch that may store there.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Function, Label, Op, Region, Stmt, Value, Width};

use super::alias::{Effects, Place};

/// A longer branch is not looked into.
const MAX_STATEMENTS: u32 = 64;

/// A place that holds one whole value.
#[derive(Clone, Copy)]
pub struct Follower<'a> {
    pub effects: &'a Effects,
    pub place: Place,
}

impl Follower<'_> {
    /// Whether it can tell what a statement leaves there: any write that may reach it is a store of such a
    /// value to just that place, in no loop.
    pub fn can_pass(self, func: &Function, stmt: Stmt, like: Value) -> bool {
        self.passes(func, stmt, like, false, &mut { MAX_STATEMENTS })
    }

    fn passes(
        self,
        func: &Function,
        stmt: Stmt,
        like: Value,
        in_loop: bool,
        room: &mut u32,
    ) -> bool {
        let Some(left) = room.checked_sub(1) else {
            return false;
        };
        *room = left;
        match stmt {
            Stmt::Inst(id) => {
                let inst = &func.insts[id];
                !self.effects.of(func, inst).writes.may_overlap(self.place)
                    || !in_loop
                        && (self.stored(func, stmt)).is_some_and(|it| func.ty(it) == func.ty(like))
            }
            Stmt::Construct(label) => {
                let construct = &func.constructs[label];
                let in_loop = in_loop || construct.is_loop();
                let stmts = construct.regions().flat_each(|it| &func.regions[it].stmts);
                stmts.all(|&inner| self.passes(func, inner, like, in_loop, room))
            }
        }
    }

    fn stored(self, func: &Function, stmt: Stmt) -> Option<Value> {
        let Stmt::Inst(id) = stmt else { return None };
        let inst = &func.insts[id];
        let is_whole =
            inst.op == Op::Store && inst.args.len() == 2 && inst.mem()?.width == Width::Full;
        (is_whole && self.effects.of(func, inst).writes == self.place).then(|| inst.args[1])
    }

    /// What is there after a statement that it can pass. Constructs get results for that.
    pub fn after(self, func: &mut Function, stmt: Stmt, before: Value) -> Value {
        self.pass(func, stmt, before, &mut Vec::new())
    }

    /// `breaks` gathers the regions that end in one, and what is there by then.
    fn pass(
        self,
        func: &mut Function,
        stmt: Stmt,
        before: Value,
        breaks: &mut Vec<(Label, Region, Value)>,
    ) -> Value {
        let Stmt::Construct(label) = stmt else {
            return self.stored(func, stmt).unwrap_or(before);
        };
        for region in func.constructs[label].regions() {
            let mut value = before;
            for at in 0..func.regions[region].stmts.len() {
                value = self.pass(func, func.regions[region].stmts[at], value, breaks);
            }
            if let Exit::Break(to, _) = func.regions[region].exit {
                breaks.push((to, region, value));
            }
        }
        let own = || breaks.iter().such_that(|it| it.0 == label);
        if own().all(|it| it.2 == before) {
            return before;
        }
        for &(_, region, value) in own() {
            if let Exit::Break(_, args) = &mut func.regions[region].exit {
                args.push(value);
            }
        }
        func.add_result(label, func.ty(before))
    }
}
