//! Keeps in a register what one round of a loop leaves in memory for the next.
//!
//! A load of what the round before stored or loaded becomes a parameter of the loop, as in
//! `c[i] += a[k] * b[k]` or `x[k] += x[k - 1]`. Before the loop, the first round's load is made behind
//! that round's own tests and checks. A store to one place, which the loop then no longer reads, follows the loop.
//!
//! Needs invariants hoisted, and loops tested at the top.

mod first;
mod round;

use isowave_ir::lean::*;
use isowave_ir::{Arena, Exit, Function, InstId, Label, Module, Object, ObjectData, Op, Stmt};

use super::alias::{Effect, Effects};
use super::follow::Follower;
use crate::edit::{Replacements, branch, extend, replace_loops};
use crate::fold::Hints;
use crate::shape::{self, Parting, guard};
use first::FirstRound;
use round::{Access, Round};

/// Each holds a register for the whole loop.
const MAX_CARRIED: usize = 16;

/// Says whether it changed a loop.
pub fn relay_across_rounds(module: &mut Module, effects: &Effects, hints: &Hints) -> bool {
    let (func, objects) = (&mut module.functions[module.entry], &module.objects);
    let mut changed = false;
    let (mut parting, mut replacements) = (Parting::default(), Replacements::default());
    replace_loops(func, &mut |func, label| {
        let plan = Plan::of(func, objects, effects, hints, label, &mut parting);
        changed |= plan.is_some();
        plan.map_or(vec![Stmt::Construct(label)], |plan| {
            plan.apply(func, effects, label, &mut replacements)
        })
    });
    changed
}

struct Plan {
    /// So many statements of the body hold the tests at its top.
    head: usize,
    /// In order, each load, and the access of the round before that has its value.
    loads: Vec<(Access, Access)>,
    /// What the first round needs for those loads, which are among it.
    way: Set<InstId>,
    stores: Vec<Access>,
}

impl Plan {
    fn of(
        func: &Function,
        objects: &Arena<Object, ObjectData>,
        effects: &Effects,
        hints: &Hints,
        label: Label,
        parting: &mut Parting,
    ) -> Option<Plan> {
        let round = Round::of(func, objects, effects, hints, label)?;
        let stmts = &func.regions[round.shape.body].stmts;
        let head = first::head(func, stmts);
        let (mut loads, mut way) = (Vec::new(), Set::default());
        for &load in &round.accesses {
            let inst = &func.insts[load.id];
            if inst.op == Op::Load
                && loads.len() < MAX_CARRIED
                && let Some(source) = round.source_of(load)
                && let Some(own) = first::way_to(func, &stmts[head..=load.at])
                // What is the same for all threads would no longer seem so.
                && !(load.place.is_empty()
                    && (round.is_convergent || !parting.is_allowed(func, label)))
            {
                loads.push((load, source));
                way.extend(own);
            }
        }
        let is_carried = |id| loads.iter().any(|load| load.0.id == id);
        let mut stores = round.accesses.clone();
        stores.keep(|store| {
            let meets = |&(_, id, effect): &(usize, InstId, Effect)| {
                let touches =
                    [effect.reads, effect.writes].map_each(|it| it.may_overlap(store.place));
                id != store.id && !is_carried(id) && touches != [false; 2]
            };
            let inst = &func.insts[store.id];
            inst.op == Op::Store
                && !round.shape.varies(inst.args[0])
                && !round.effects.iter().any(meets)
                && ends_after(func, label, head, store.at)
        });
        stores.truncate(MAX_CARRIED);
        (loads.len() + stores.len() > 0).then_some(Plan {
            head,
            loads,
            way,
            stores,
        })
    }

    /// Gives the statements that stand for the loop.
    fn apply(
        &self,
        func: &mut Function,
        effects: &Effects,
        label: Label,
        replacements: &mut Replacements,
    ) -> Vec<Stmt> {
        let (body, loc) = (shape::body(func, label), func.constructs[label].loc);
        let old = func.regions[body].stmts.clone();
        let mut first = FirstRound::new(func, label, &old[..self.head]);
        let loaded = self.loads.iter().map_vec(|load| load.0.value);
        let values = first.load(func, &old[self.head..], &self.way, &loaded);
        let mut bottom = Vec::new();
        let carry = |func: &mut Function, first, next| {
            if let Exit::Continue(_, args) = &mut func.regions[body].exit {
                args.push(next);
            }
            func.add_loop_param(label, first)
        };
        for (&(load, source), &value) in self.loads.iter().beside(&values) {
            let width = func.insts[load.id].mem().expect("it is an access").width;
            let (place, mut next) = (source.place, source.value);
            if func.insts[source.id].op == Op::Store {
                next = extend(func, &mut bottom, next, width, loc);
            }
            let ty = func.ty(next);
            for &stmt in old[source.at + 1..].iter().such_that(|_| !place.is_empty()) {
                next = Follower { effects, place, ty }.after(func, stmt, next);
            }
            replacements.set(load.value, carry(func, value, next));
        }
        let (mut stmts, mut last) = (first.stmts, Vec::new());
        for store in &self.stores {
            let ty = func.ty(store.value);
            let next = func.regions[body].exit.args();
            let param = match next.iter().position(|&it| it == store.value) {
                Some(at) => func.constructs[label].params()[at],
                None => {
                    let nothing = func.undef(ty);
                    carry(func, nothing, store.value)
                }
            };
            for (at, &stmt) in old.iter().enumerate() {
                if let Some((_, out)) = guard(func, stmt)
                    && let Exit::Break(_, args) = &mut func.regions[out].exit
                {
                    args.push(if at < store.at { param } else { store.value });
                }
            }
            func.insts[store.id].args[1] = func.add_result(label, ty);
            last.push(Stmt::Inst(store.id));
        }
        let mut goes = last.clone();
        goes.push_all(self.loads.iter().map(|load| Stmt::Inst(load.0.id)));
        func.regions[body].stmts.keep(|stmt| !goes.contains(stmt));
        func.regions[body].stmts.append(&mut bottom);
        replacements.apply(func, body);
        stmts.push(Stmt::Construct(label));
        if !last.is_empty() {
            let stores = branch(func, first.is_entered, last, &[], loc);
            stmts.push(Stmt::Construct(stores));
        }
        stmts
    }
}

/// Whether a loop is left only by guards that go to its end, or panic, and by none between these places in its body.
fn ends_after(func: &Function, label: Label, from: usize, to: usize) -> bool {
    let stmts = &func.regions[shape::body(func, label)].stmts;
    stmts.iter().enumerate().all(|(at, &stmt)| {
        let Stmt::Construct(inner) = stmt else {
            return true;
        };
        let Some((_, out)) = guard(func, stmt) else {
            return !shape::is_left(func, inner);
        };
        let out = &func.regions[out];
        let is_straight = out.stmts.iter().all(|stmt| matches!(stmt, Stmt::Inst(_)));
        is_straight
            && (out.exit == Exit::Unreachable
                || out.exit.breaks_to(label) && !(from..to).contains(&at))
    })
}
