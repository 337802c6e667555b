//! Replaces a load by the value that was last stored or loaded there, if no write may lie between.
//! After a short branch that stores there, that is a result of the branch. A loop that goes on
//! updating a place keeps it in a register, and stores it once at its end. So does a branch, if the store
//! before it is then dead.
//!
//! Leaves the loads behind, dead.

use isowave_ir::lean::*;
use isowave_ir::{Function, InstId, Label, Op, Region, Stmt, Table, Value, Width};

use super::alias::{Effects, Place};
use super::follow::Follower;
use crate::edit::Replacements;
use crate::shape::is_left;

/// How many values, and how many written objects for each construct, are remembered. That keeps the
/// pass linear.
const MEMORY: usize = 32;
/// How many places a loop keeps in registers.
const MAX_HELD: usize = 16;

/// Says whether it changed anything.
pub fn forward_stores(func: &mut Function, effects: &Effects) -> bool {
    let mut pass = Forward {
        writes: Table::filled(func.constructs.len(), Vec::new()),
        ends: Table::filled(func.constructs.len(), 0),
        last_loads: Map::default(),
        loads: 0,
        replacements: Replacements::default(),
        changed: false,
        effects,
        func,
    };
    pass.find_writes(pass.func.body, &mut Vec::new());
    pass.region(pass.func.body, Vec::new());
    pass.changed
}

#[derive(Clone, Copy)]
struct Known {
    place: Place,
    width: Width,
    value: Value,
    /// One that this thread has made there. Until it synchronises, no other thread may use the place.
    store: Option<InstId>,
    /// That store is in the region in hand, and nothing since can have needed it.
    is_unread: bool,
}

struct Forward<'a> {
    func: &'a mut Function,
    effects: &'a Effects,
    writes: Table<Label, Vec<Place>>,
    /// How many loads come before the end of each construct, and before the last of each place.
    ends: Table<Label, u32>,
    last_loads: Map<Place, u32>,
    loads: u32,
    replacements: Replacements,
    changed: bool,
}

fn add_write(writes: &mut Vec<Place>, place: Place) {
    if place.is_empty() || writes.contains(&place) {
        return;
    }
    match writes.len() {
        MEMORY => writes[0] = writes[0].union(place),
        _ => writes.push(place),
    }
}

impl<'a> Forward<'a> {
    fn find_writes(&mut self, region: Region, found: &mut Vec<Place>) {
        for at in 0..self.func.regions[region].stmts.len() {
            match self.func.regions[region].stmts[at] {
                Stmt::Inst(id) => {
                    let effect = self.effects.of(self.func, &self.func.insts[id]);
                    add_write(found, effect.writes.widened());
                    if !effect.reads.is_empty() {
                        self.last_loads.insert(effect.reads, self.loads);
                        self.loads += 1;
                    }
                }
                Stmt::Construct(label) => {
                    let mut inside = Vec::new();
                    for inner in self.func.constructs[label].regions() {
                        self.find_writes(inner, &mut inside);
                    }
                    for &place in inside.iter() {
                        add_write(found, place);
                    }
                    (self.writes[label], self.ends[label]) = (inside, self.loads);
                }
            }
        }
    }

    fn region(&mut self, region: Region, mut known: Vec<Known>) {
        let (mut stmts, mut added) = (Vec::new(), Vec::new());
        let mut old = std::mem::take(&mut self.func.regions[region].stmts).into_iter();
        stmts.reserve(old.len());
        while let Some(stmt) = added.pop().or_else(|| old.next()) {
            stmts.push(stmt);
            self.replacements.apply_to(self.func.args_mut(stmt));
            match stmt {
                Stmt::Inst(id) => self.inst(id, &mut known),
                Stmt::Construct(label) => {
                    let is_loop = self.func.constructs[label].is_loop();
                    let held = known.iter().such_that(|known| is_loop || known.is_unread);
                    added.push_all(
                        held.map_some(|known| self.hold(known, label))
                            .take(MAX_HELD),
                    );
                    known.iter_mut().for_each(|known| known.is_unread = false);
                    let before = known.clone();
                    known.retain_mut(|known| self.outlasts(known, label));
                    let inside = if is_loop { &known } else { &before };
                    for inner in self.func.constructs[label].regions() {
                        self.region(inner, inside.clone());
                    }
                }
            }
        }
        self.func.regions[region].stmts = stmts;
        let exit = &mut self.func.regions[region].exit;
        self.replacements.apply_to(exit.args_mut());
    }

    /// Keeps a place in a register while a construct runs, and gives the store that must follow that.
    fn hold(&mut self, known: &Known, label: Label) -> Option<Stmt> {
        let (first, stmt) = (
            self.func.insts[known.store?].clone(),
            Stmt::Construct(label),
        );
        let follower = self.follower(known);
        let may_hold = !known.place.may_be_private()
            && self.may_write(label, known.place)
            && follower.can_hold(self.func, stmt)
            && !is_left(self.func, label);
        may_hold.then(|| {
            let last = follower.hold(self.func, stmt, known.value, &mut self.replacements);
            self.changed = true;
            Stmt::Inst((self.func).add_inst(
                first.op,
                first.imm,
                [first.args[0], last],
                &[],
                first.loc,
            ))
        })
    }

    fn may_write(&self, label: Label, place: Place) -> bool {
        self.writes[label].iter().any(|it| it.may_overlap(place))
    }

    fn follower(&self, known: &Known) -> Follower<'a> {
        Follower {
            effects: self.effects,
            place: known.place,
            ty: self.func.ty(known.value),
        }
    }

    /// Whether a place's value is still known after a construct, if only as a new result of that.
    fn outlasts(&mut self, known: &mut Known, label: Label) -> bool {
        let (place, stmt) = (known.place, Stmt::Construct(label));
        if !self.may_write(label, place) {
            return true;
        }
        let follower = self.follower(known);
        let is_followed = self
            .last_loads
            .get(&place)
            .is_some_and(|&last| last >= self.ends[label])
            && !self.func.constructs[label].is_loop()
            && follower.can_pass(self.func, stmt);
        if is_followed {
            known.value = follower.after(self.func, stmt, known.value);
            self.changed = true;
        }
        is_followed
    }

    fn inst(&mut self, id: InstId, known: &mut Vec<Known>) {
        let (func, inst) = (&*self.func, &self.func.insts[id]);
        let effect = self.effects.of(func, inst);
        if !effect.writes.is_empty() {
            known.keep(|k| !effect.writes.may_overlap(k.place));
        } else if effect.reads.is_empty() {
            return;
        }
        for k in known.iter_mut() {
            k.is_unread &= k.place == effect.reads || !effect.reads.may_overlap(k.place);
        }
        let (Some(mem), 2) = (inst.mem(), inst.args.len() + inst.results.len()) else {
            return;
        };
        let (place, value) = match inst.op {
            // A narrow store drops bits that the value may have.
            Op::Store if mem.width == Width::Full => (effect.writes, inst.args[1]),
            Op::Load if !mem.invariant => (effect.reads, inst.result()),
            _ => return,
        };
        let same = |k: &&Known| {
            k.place.covers(place)
                && (k.place, k.width, func.ty(k.value)) == (place, mem.width, func.ty(value))
        };
        if let Some(earlier) = known.iter().find(same) {
            self.replacements.set(value, earlier.value);
            self.changed = true;
            return;
        }
        if known.len() == MEMORY {
            known.remove(0);
        }
        known.push(Known {
            place,
            width: mem.width,
            value,
            store: (inst.op == Op::Store).then_some(id),
            is_unread: true,
        });
    }
}
