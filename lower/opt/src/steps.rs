//! Moves each loop counter's step down to its first use.
//!
//! An iterator steps before it yields. Left there, the old and the new count are both live through the
//! body, and need two registers and a copy in each round.

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, Stmt, Value};

use crate::shape::{self, Loop};

pub fn delay_steps(func: &mut Function) {
    for &(_, label) in &shape::loops(func) {
        let Some(shape) = Loop::of(func, label) else {
            continue;
        };
        // The parameter whose next value each step gives.
        let mut steps = Map::default();
        for at in 0..shape.params.len() {
            if let Def::Inst(step) = func.values[shape.next[at]].def
                && shape.step(at).is_some_and(|step| func.is_literal(step))
            {
                steps.insert(Stmt::Inst(step), at);
            }
        }
        if !steps.is_empty() {
            let body = shape.body;
            func.regions[body].stmts = delayed(func, &shape, &steps);
        }
    }
}

/// The statements of the loop's body, in their new order.
fn delayed(func: &Function, shape: &Loop, steps: &Map<Stmt, usize>) -> Vec<Stmt> {
    let body = &func.regions[shape.body].stmts;
    let (mut stmts, mut held) = (Vec::with_capacity(body.len()), Map::default());
    let release = |mut due: Vec<Stmt>, stmts: &mut Vec<Stmt>| {
        due.arrange_by_key(|step| steps[step]);
        stmts.append(&mut due);
    };
    for (place, &stmt) in body.iter().enumerate() {
        if let Some(&at) = steps.get(&stmt) {
            held.insert(shape.next[at], stmt);
            continue;
        }
        let mut due = Vec::new();
        // Past the test at the bottom a step costs a jump, so it goes there only for a reason.
        let test = (place + 1 == body.len())
            .then(|| shape::guard(func, stmt))
            .flatten();
        let mut read = Set::default();
        if !held.is_empty() {
            each_read(func, stmt, &mut |value| {
                due.push_some(held.remove(&value));
                read.extend(test.map(|_| value));
            });
        }
        if let Some((cond, _)) = test {
            let compared = func.def(cond).map_or(&[][..], |test| &test.args);
            for (&next, &step) in std::mem::take(&mut held).iter() {
                let count = func.args(step)[0];
                match read.contains(&count) || compared.contains(&count) {
                    true => _ = held.insert(next, step),
                    false => due.push(step),
                }
            }
        }
        release(due, &mut stmts);
        stmts.push(stmt);
    }
    release(held.values().copied().collect_vec(), &mut stmts);
    stmts
}

fn each_read(func: &Function, stmt: Stmt, visit: &mut dyn FnMut(Value)) {
    for &value in func.args(stmt) {
        visit(value);
    }
    if let Stmt::Construct(label) = stmt {
        for region in func.constructs[label].regions() {
            let region = &func.regions[region];
            for &value in region.exit.args() {
                visit(value);
            }
            for &stmt in &region.stmts {
                each_read(func, stmt, visit);
            }
        }
    }
}
