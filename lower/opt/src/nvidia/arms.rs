//! Takes the check of a loaded index out of a short arm, as in `if j >= 0 { sum += x[j] }`, and moves it up
//! beside the check before. ptxas predicates only an arm with no branch in it, and only then are the loads
//! of neighbouring arms in flight together.

use isowave_ir::lean::*;
use isowave_ir::{Function, InstId, Kind, Label, Op, Stmt, Type, Value};

use crate::edit::append;
use crate::indices::is_gather;
use crate::shape::{is_quiet, slice};

/// ptxas branches around a longer arm anyway.
const MAX_ARM: usize = 16;
/// How far up a check moves.
const MAX_STATEMENTS: usize = 48;

pub fn lift_checks(func: &mut Function) {
    for &region in &func.regions_under(func.body) {
        // A check may pass any of the second.
        let (mut done, mut behind) = (Vec::new(), Vec::new());
        for &stmt in &std::mem::take(&mut func.regions[region].stmts) {
            let may_pass = match stmt {
                Stmt::Inst(id) => is_quiet(&func.insts[id]),
                Stmt::Construct(label) => lift(func, label, &mut behind).is_some_and(|check| {
                    if !take(func, check, &mut behind, &mut done) {
                        done.append(&mut behind);
                    }
                    true
                }),
            };
            behind.push(stmt);
            if !may_pass || behind.len() > MAX_STATEMENTS {
                done.append(&mut behind);
            }
        }
        done.append(&mut behind);
        func.regions[region].stmts = done;
    }
}

/// Moves a check and its arithmetic from one list to the end of the other, if it needs nothing else there.
fn take(func: &Function, check: InstId, from: &mut Vec<Stmt>, to: &mut Vec<Stmt>) -> bool {
    let moved = slice(func, from, &[Stmt::Inst(check)], Set::default());
    let gives = |stmt: &Stmt, value: &Value| match *stmt {
        Stmt::Construct(label) => func.constructs[label].results.contains(value),
        Stmt::Inst(_) => false,
    };
    let is_free = moved.iter().all(|&id| {
        let inst = &func.insts[id];
        (id == check || inst.op.is_cheap())
            && !(inst.args.iter()).any(|arg| from.iter().any(|stmt| gives(stmt, arg)))
    });
    if is_free {
        from.retain(|stmt| !moved.iter().any(|&id| *stmt == Stmt::Inst(id)));
        to.push_all(moved.each().map(Stmt::Inst));
    }
    is_free
}

/// Appends the check to `before`, if that leaves the `if` with only quiet instructions.
fn lift(func: &mut Function, label: Label, before: &mut Vec<Stmt>) -> Option<InstId> {
    let Kind::If {
        cond,
        then,
        otherwise,
    } = func.constructs[label].kind
    else {
        return None;
    };
    let is_taken = !func.regions[then].stmts.is_empty();
    let [arm, other] = if is_taken {
        [then, otherwise]
    } else {
        [otherwise, then]
    };
    let rejoins = [arm, other]
        .each()
        .all(|side| func.regions[side].exit.breaks_to(label));
    let (stmts, mut check) = (&func.regions[arm].stmts, None);
    if !rejoins || stmts.len() > MAX_ARM || !func.regions[other].stmts.is_empty() {
        return None;
    }
    for &stmt in stmts {
        match stmt {
            Stmt::Inst(id) if is_quiet(&func.insts[id]) => {}
            Stmt::Inst(id) if is_gather(func, &func.insts[id]) && check.is_none() => {
                check = Some(id)
            }
            _ => return None,
        }
    }
    let (check, mut rest) = (check?, stmts.clone());
    take(func, check, &mut rest, before).then_some(())?;
    func.regions[arm].stmts = rest;
    before.pop();
    let (holds, loc) = (func.insts[check].args[0], func.insts[check].loc);
    let skips = match is_taken {
        true => append(func, before, Op::Not, &[cond], Type::Bool, loc),
        false => cond,
    };
    func.insts[check].args[0] = append(func, before, Op::Or, &[skips, holds], Type::Bool, loc);
    before.push(Stmt::Inst(check));
    Some(check)
}
