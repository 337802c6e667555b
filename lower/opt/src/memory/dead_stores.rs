//! Removes stores that are overwritten before anything may read them, and stores to locals that
//! nothing reads.
//!
//! A panic between two stores does not save the first, since it leaves all memory unspecified.

use isowave_ir::lean::*;
use isowave_ir::{Function, Imm, InstId, Object, Op, Region, Stmt};

use super::alias::{Effects, Place};

/// How many stores are watched at once, which keeps the pass linear.
const WINDOW: usize = 32;

/// Says whether it removed any.
pub fn remove_dead_stores(func: &mut Function, effects: &Effects) -> bool {
    let mut search = Search {
        func,
        effects,
        unread: unread_locals(func, effects),
        pending: Vec::new(),
        dead: Set::default(),
        stores: 0,
    };
    search.region(func.body);
    let dead = search.dead;
    if !dead.is_empty() {
        for &region in &func.regions_under(func.body) {
            let stmts = &mut func.regions[region].stmts;
            stmts.keep(|stmt| !matches!(stmt, Stmt::Inst(id) if dead.contains(id)));
        }
    }
    !dead.is_empty()
}

struct Search<'a> {
    func: &'a Function,
    effects: &'a Effects,
    unread: Set<Object>,
    /// Those that nothing may have read, and from which every way leads to the point in hand or to the end of
    /// a construct around that. Each has the count of the stores before it.
    pending: Vec<(InstId, Place, u32)>,
    dead: Set<InstId>,
    stores: u32,
}

impl Search<'_> {
    fn region(&mut self, region: Region) {
        let (func, outside) = (self.func, self.stores);
        for &stmt in &func.regions[region].stmts {
            let label = match stmt {
                Stmt::Inst(id) => {
                    self.inst(id, outside);
                    continue;
                }
                Stmt::Construct(label) => label,
            };
            let construct = &func.constructs[label];
            for inner in construct.regions() {
                if construct.is_loop() {
                    self.pending.clear();
                }
                self.region(inner);
                let exit = &func.regions[inner].exit;
                if construct.is_loop() || !exit.breaks_to(label) {
                    self.pending.clear();
                }
            }
        }
    }

    /// A store overwrites none of the first so many, which are `outside` its region.
    fn inst(&mut self, id: InstId, outside: u32) {
        let inst = &self.func.insts[id];
        let effect = self.effects.of(self.func, inst);
        if !effect.reads.is_empty() {
            self.pending
                .keep(|store| !effect.reads.may_overlap(store.1));
        }
        if inst.op != Op::Store {
            return;
        }
        if (effect.writes.object).is_some_and(|object| self.unread.contains(&object)) {
            self.dead.insert(id);
        }
        self.pending.keep(|&(earlier, place, count)| {
            let is_dead = count >= outside && effect.writes.covers(place);
            self.dead.extend(is_dead.then_some(earlier));
            !is_dead
        });
        if self.pending.len() == WINDOW {
            self.pending.remove(0);
        }
        self.pending.push((id, effect.writes, self.stores));
        self.stores += 1;
    }
}

fn unread_locals(func: &Function, effects: &Effects) -> Set<Object> {
    let (mut locals, mut read, mut any) = (Set::default(), Vec::new(), false);
    func.walk_insts(func.body, |inst| {
        if let (Op::Alloca, Imm::Object(object)) = (inst.op, inst.imm) {
            locals.insert(object);
        }
        let reads = effects.of(func, inst).reads;
        read.push_some(reads.object);
        any |= reads.object.is_none() && reads.may_be_private();
    });
    for object in read.iter() {
        locals.remove(object);
    }
    if any { Set::default() } else { locals }
}
