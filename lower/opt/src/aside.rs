//! Moves the arithmetic that only a panic needs behind the test for it.

use isowave_ir::lean::*;
use isowave_ir::{
    Construct, Def, Exit, Function, InstId, Kind, Label, Op, Region, RegionData, Stmt, Table, Type,
    Value,
};

use crate::edit::append;
use crate::shape::joint_check;

pub fn set_aside(func: &mut Function) {
    if !func.insts.values().any(|inst| inst.op == Op::Assert) {
        return;
    }
    let uses = func.use_counts();
    for &region in &func.regions_under(func.body) {
        if func.regions[region].exit == Exit::Unreachable {
            continue;
        }
        let mut kept = Vec::new();
        for &(mut stmt) in &std::mem::take(&mut func.regions[region].stmts) {
            if let Stmt::Inst(id) = stmt
                && has_costly_message(func, id, &uses)
            {
                stmt = as_joint_check(func, id, &mut kept);
            }
            if let Some((_, body)) = joint_check(func, stmt) {
                sink(func, &mut kept, body, &uses);
            }
            kept.push(stmt);
        }
        func.regions[region].stmts = kept;
    }
}

fn has_costly_message(func: &Function, id: InstId, uses: &Table<Value, u32>) -> bool {
    let is_costly = |&value: &Value| {
        let def = func.def(value).filter(|_| uses[value] == 1);
        def.is_some_and(|def| def.op.is_pure() && !matches!(def.op, Op::ZExt | Op::Param))
    };
    func.insts[id].op == Op::Assert && func.insts[id].args[1..].iter().any(is_costly)
}

fn as_joint_check(func: &mut Function, id: InstId, before: &mut Vec<Stmt>) -> Stmt {
    let (holds, loc) = (func.insts[id].args[0], func.insts[id].loc);
    func.insts[id].args[0] = func.constant(Type::Bool, 0);
    let label = Label(func.constructs.len() as u32);
    let cond = append(func, before, Op::Not, &[holds], Type::Bool, loc);
    let mut region = |stmts, exit| func.regions.push(RegionData { stmts, exit });
    let kind = Kind::If {
        cond,
        then: region(vec![Stmt::Inst(id)], Exit::Unreachable),
        otherwise: region(Vec::new(), Exit::Break(label, Few::None)),
    };
    let results = Few::None;
    Stmt::Construct(func.constructs.push(Construct { kind, results, loc }))
}

/// Takes from the instructions at the end of `before` those that only `body` uses.
fn sink(func: &mut Function, before: &mut Vec<Stmt>, body: Region, uses: &Table<Value, u32>) {
    let mut pending = std::mem::take(&mut func.regions[body].stmts);
    let (mut inside, mut sunk, mut stmts) = (Map::default(), Set::default(), Vec::new());
    let count = |inside: &mut Map<Value, u32>, stmt| {
        for &arg in func.args(stmt) {
            *inside.entry(arg).or_insert(0) += 1;
        }
    };
    for &stmt in &pending {
        count(&mut inside, stmt);
    }
    while let Some(&stmt @ Stmt::Inst(id)) = before.last() {
        let inst = &func.insts[id];
        let is_own = |value| inside.get(&value).is_some_and(|&n| n == uses[value]);
        if inst.op.is_pure() && is_own(inst.result()) {
            count(&mut inside, stmt);
            sunk.insert(inst.result());
        } else {
            stmts.push(stmt);
        }
        before.pop();
    }
    stmts.reverse();
    before.append(&mut stmts);
    // Each goes just before its first use, so that few registers serve.
    pending.reverse();
    while let Some(&stmt) = pending.last() {
        match func.args(stmt).iter().find(|arg| sunk.remove(arg)) {
            Some(&arg) if let Def::Inst(id) = func.values[arg].def => pending.push(Stmt::Inst(id)),
            _ => stmts.push_some(pending.pop()),
        }
    }
    func.regions[body].stmts = stmts;
}
