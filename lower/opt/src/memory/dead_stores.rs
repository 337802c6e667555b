//! Removes stores that are overwritten before anything may read them, and stores to locals that
//! nothing reads.
//!
//! A panic between two stores does not save the first, since it leaves all memory unspecified.

use isowave_ir::lean::*;
use isowave_ir::{Function, Imm, InstId, Object, Op, Stmt, Table};

use super::alias::{Effects, Place};

/// How many stores are watched at once, which keeps the pass linear.
const WINDOW: usize = 32;

/// Says whether it removed any.
pub fn remove_dead_stores(func: &mut Function, effects: &Effects) -> bool {
    let (unread, mut changed) = (unread_locals(func, effects), false);
    let mut dead = Table::filled(func.insts.len(), false);
    for &region in &func.regions_under(func.body) {
        let mut pending: Vec<(InstId, Place)> = Vec::new();
        for &stmt in &func.regions[region].stmts {
            let Stmt::Inst(id) = stmt else {
                pending.clear();
                continue;
            };
            let effect = effects.of(func, &func.insts[id]);
            if !effect.reads.is_empty() {
                pending.keep(|&(_, place)| !effect.reads.may_overlap(place));
            }
            if func.insts[id].op != Op::Store {
                continue;
            }
            dead[id] = (effect.writes.object).is_some_and(|object| unread.contains(&object));
            for (earlier, _) in pending.extract_if(.., |store| effect.writes.covers(store.1)) {
                dead[earlier] = true;
            }
            if pending.len() == WINDOW {
                pending.remove(0);
            }
            pending.push((id, effect.writes));
        }
        let stmts = &mut func.regions[region].stmts;
        let before = stmts.len();
        stmts.keep(|stmt| !matches!(*stmt, Stmt::Inst(id) if dead[id]));
        changed |= stmts.len() < before;
    }
    changed
}

fn unread_locals(func: &Function, effects: &Effects) -> Set<Object> {
    let (mut locals, mut read, mut any) = (Set::default(), Vec::new(), false);
    func.walk_insts(func.body, |inst| {
        if let (Op::Alloca, Imm::Object(object)) = (inst.op, inst.imm) {
            locals.insert(object);
        }
        let reads = effects.of(func, inst).reads;
        read.push_all(reads.object);
        any |= reads.object.is_none() && reads.may_be_private();
    });
    for object in read.iter() {
        locals.remove(object);
    }
    if any { Set::default() } else { locals }
}
