//! Takes the check of a loaded index out of a short arm, as in `if j >= 0 { sum += x[j] }`, and moves it up
//! beside the check before. ptxas predicates only an arm with no branch in it, and only then are the loads
//! of neighbouring arms in flight together.

use isowave_ir::lean::*;
use isowave_ir::{Function, InstId, Kind, Label, Op, Stmt, Type};

use crate::edit::{append, move_up};
use crate::indices::is_gather;
use crate::shape::is_quiet;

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
                    if !move_up(func, check, &mut behind, &mut done, &|_| false) {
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
    move_up(func, check, &mut rest, before, &|_| false).then_some(())?;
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
