//! Moves each loop counter's step down to its first use.
//!
//! An iterator steps before it yields. Left there, the old and the new count are both live through the
//! body, and need two registers and a copy in each round.

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, Stmt, Value};

use crate::shape::{self, Loop};

pub fn delay_steps(func: &mut Function) {
    for (_, label) in shape::loops(func) {
        let Some(shape) = Loop::of(func, label) else {
            continue;
        };
        let counters = (0..shape.params.len())
            .filter(|&i| shape.step(i).is_some_and(|step| func.is_literal(step)));
        let (body, nexts): (_, Vec<Value>) =
            (shape.body, counters.map(|i| shape.next[i]).collect_vec());
        let last_test = func.regions[body].stmts.last().copied();
        let last_test = last_test.filter(|&stmt| shape::guard(func, stmt).is_some());
        for next in nexts {
            let stmts = &func.regions[body].stmts;
            let Def::Inst(step) = func.values[next].def else {
                continue;
            };
            let Some(from) = stmts.iter().position(|&stmt| stmt == Stmt::Inst(step)) else {
                continue;
            };
            // Past the test at the bottom it would cost a jump, so it goes there only for a reason.
            let old = func.insts[step].args[0];
            let is_needless = |stmt| {
                Some(&stmt) == last_test.as_ref()
                    && !reads(func, stmt, old)
                    && !func
                        .def(func.args(stmt)[0])
                        .is_some_and(|test| test.args.contains(&old))
            };
            let passed = stmts[from + 1..]
                .iter()
                .take_while(|&&stmt| !reads(func, stmt, next) && !is_needless(stmt))
                .count();
            func.regions[body].stmts[from..=from + passed].rotate_left(1);
        }
    }
}

fn reads(func: &Function, stmt: Stmt, value: Value) -> bool {
    let inside = |region| {
        let region = &func.regions[region];
        region.exit.args().contains(&value)
            || region.stmts.iter().any(|&stmt| reads(func, stmt, value))
    };
    func.args(stmt).contains(&value)
        || matches!(stmt, Stmt::Construct(label) if func.constructs[label].regions().any(inside))
}
