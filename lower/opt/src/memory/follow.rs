//! Follows the value at one place in memory through constructs that may store there.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Function, Inst, Label, Op, Region, Stmt, Type, Value, Width};

use super::alias::{Effects, Place};
use crate::edit::Replacements;

/// A longer branch is not looked into, nor a longer loop.
const MAX_BRANCH: u32 = 64;
const MAX_LOOP: u32 = 512;

/// A place that holds one whole value.
#[derive(Clone, Copy)]
pub struct Follower<'a> {
    pub effects: &'a Effects,
    pub place: Place,
    pub ty: Type,
}

impl Follower<'_> {
    /// Whether it can tell what a statement leaves there: any write that may reach it is a store of such a
    /// value to just that place, in no loop.
    pub fn can_pass(self, func: &Function, stmt: Stmt) -> bool {
        all_insts(
            func,
            stmt,
            false,
            &mut { MAX_BRANCH },
            &mut |inst, in_loop| {
                !self.effects.of(func, inst).writes.may_overlap(self.place)
                    || !in_loop && self.is_own(func, inst)
            },
        )
    }

    /// Whether a construct stores there, and all that may reach it there is loads and stores of such a value.
    pub fn can_hold(self, func: &Function, stmt: Stmt) -> bool {
        let mut stores = false;
        let is_plain = all_insts(func, stmt, false, &mut { MAX_LOOP }, &mut |inst, _| {
            let effect = self.effects.of(func, inst);
            let writes = effect.writes.may_overlap(self.place);
            stores |= writes;
            !(writes || effect.reads.may_overlap(self.place)) || self.is_own(func, inst)
        });
        is_plain && stores
    }

    fn is_own(self, func: &Function, inst: &Inst) -> bool {
        let moved = self.effects.moved(func, inst);
        moved.is_some_and(|(value, place)| (place, func.ty(value)) == (self.place, self.ty))
            && inst.mem().is_some_and(|mem| mem.width == Width::Full)
    }

    /// What is there after a statement that it can pass. Constructs get results for that.
    pub fn after(self, func: &mut Function, stmt: Stmt, before: Value) -> Value {
        self.walk(func, None).pass(stmt, before)
    }

    /// The same for a construct that can hold the value. That loses its loads and stores, and so leaves the place as it was.
    pub fn hold(
        self,
        func: &mut Function,
        stmt: Stmt,
        before: Value,
        loads: &mut Replacements,
    ) -> Value {
        self.walk(func, Some(loads)).pass(stmt, before)
    }

    fn walk<'w>(&'w self, func: &'w mut Function, held: Option<&'w mut Replacements>) -> Walk<'w> {
        Walk {
            follower: *self,
            func,
            held,
            breaks: Vec::new(),
        }
    }
}

/// Whether a statement has room, and all its instructions pass a test, which is also told if they are in a loop.
fn all_insts(
    func: &Function,
    stmt: Stmt,
    in_loop: bool,
    room: &mut u32,
    test: &mut dyn FnMut(&Inst, bool) -> bool,
) -> bool {
    *room = room.saturating_sub(1);
    match stmt {
        _ if *room == 0 => false,
        Stmt::Inst(id) => test(&func.insts[id], in_loop),
        Stmt::Construct(label) => {
            let construct = &func.constructs[label];
            let in_loop = in_loop || construct.is_loop();
            let stmts = construct.regions().flat_each(|it| &func.regions[it].stmts);
            stmts.all(|&inner| all_insts(func, inner, in_loop, room, test))
        }
    }
}

struct Walk<'w> {
    follower: Follower<'w>,
    func: &'w mut Function,
    held: Option<&'w mut Replacements>,
    /// The regions that end in a break, and what is there by then.
    breaks: Vec<(Label, Region, Value)>,
}

impl Walk<'_> {
    fn is_own(&self, stmt: Stmt) -> bool {
        matches!(stmt, Stmt::Inst(id) if self.follower.is_own(self.func, &self.func.insts[id]))
    }

    fn pass(&mut self, stmt: Stmt, mut before: Value) -> Value {
        let label = match stmt {
            Stmt::Construct(label) => label,
            _ if !self.is_own(stmt) => return before,
            Stmt::Inst(id) => {
                let inst = &self.func.insts[id];
                if let (Op::Load, Some(loads)) = (inst.op, &mut self.held) {
                    loads.set(inst.result(), before);
                }
                return inst.args.get(1).copied().unwrap_or(before);
            }
        };
        let (outside, is_held) = (before, self.held.is_some());
        if is_held && self.func.constructs[label].is_loop() {
            before = self.func.add_loop_param(label, before);
        }
        for region in self.func.constructs[label].regions() {
            let (mut stmts, mut value) =
                (std::mem::take(&mut self.func.regions[region].stmts), before);
            stmts.keep(|&inner| {
                value = self.pass(inner, value);
                !(is_held && self.is_own(inner))
            });
            self.func.regions[region].stmts = stmts;
            match &mut self.func.regions[region].exit {
                Exit::Break(to, _) => self.breaks.push((*to, region, value)),
                Exit::Continue(_, args) if is_held => args.push(value),
                _ => {}
            }
        }
        let own = || self.breaks.iter().such_that(|it| it.0 == label);
        if own().all(|it| it.2 == outside) {
            return outside;
        }
        for &(_, region, value) in own() {
            if let Exit::Break(_, args) = &mut self.func.regions[region].exit {
                args.push(value);
            }
        }
        self.func.add_result(label, self.follower.ty)
    }
}
