//! Moves the loads that follow a branch into it, where it chooses their pointer and that may be a
//! local's. The branch then chooses values, and the local's address does not leave it.

use isowave_ir::lean::*;
use isowave_ir::{Def, Exit, Function, InstId, Label, Op, Region, Stmt, Value};

use crate::edit::Replacements;
use crate::shape;

/// How many ways out a construct may have, since each gets a copy of each load.
const MAX_BREAKS: usize = 8;

/// Says whether it moved any. Leaves them behind, dead.
pub fn load_before_choosing(func: &mut Function) -> bool {
    if !func.insts.values().any(|inst| inst.op == Op::Alloca) {
        return false;
    }
    let (jumps, mut replacements, mut changed) = (func.jumps(), Replacements::default(), false);
    for &region in &func.regions_under(func.body) {
        // The last construct, while nothing since may have written memory or ended the thread.
        let mut last = None;
        for at in 0..func.regions[region].stmts.len() {
            match func.regions[region].stmts[at] {
                Stmt::Construct(label) => last = Some(label),
                Stmt::Inst(load) if func.insts[load].op == Op::Load => {
                    let moved = last.and_then(|label| move_load(func, load, label, &jumps[label]));
                    if let Some(result) = moved {
                        replacements.set(func.insts[load].result(), result);
                        changed = true;
                    }
                }
                Stmt::Inst(inst) if func.insts[inst].op.is_pure() => {}
                Stmt::Inst(_) => last = None,
            }
        }
    }
    replacements.apply(func, func.body);
    changed
}

/// Gives the construct's new result, which stands for the load's.
fn move_load(func: &mut Function, load: InstId, label: Label, jumps: &[Region]) -> Option<Value> {
    let load = func.insts[load].clone();
    let Def::Result(owner, place) = func.values[load.args[0]].def else {
        return None;
    };
    if owner != label || load.results.len() != 1 || jumps.len() > MAX_BREAKS {
        return None;
    }
    let mut breaks = Few::from(jumps);
    breaks.retain(&mut |region| func.regions[region].exit.breaks_to(label));
    let pointer =
        |func: &Function, region: Region| func.regions[region].exit.args()[place as usize];
    breaks
        .iter()
        .find(|&&region| shape::may_be_local(func, pointer(func, region)))?;
    let ty = func.ty(load.result());
    for &region in &breaks {
        let copy = func.add_inst(Op::Load, load.imm, [pointer(func, region)], &[ty], load.loc);
        let (value, region) = (func.insts[copy].result(), &mut func.regions[region]);
        region.stmts.push(Stmt::Inst(copy));
        if let Exit::Break(_, args) = &mut region.exit {
            args.push(value);
        }
    }
    Some(func.add_result(label, ty))
}
