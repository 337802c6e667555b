//! Moves a load of invariant memory into the one side of an `if` that uses it, past any stores and
//! barriers on the way.
//!
//! Only the next construct is considered, and only if it is near: a load far ahead of its use was
//! put there to hide its latency.

use isowave_ir::lean::*;
use isowave_ir::{Function, Kind, Op, Region, Stmt, Table, Value};

const NEAR: usize = 16;

pub fn sink_loads(func: &mut Function) {
    let users = Users::of(func);
    for &region in &func.regions_under(func.body) {
        let mut kept: Vec<Stmt> = Vec::new();
        for &stmt in &std::mem::take(&mut func.regions[region].stmts) {
            if let Stmt::Construct(label) = stmt
                && let Kind::If { .. } = func.constructs[label].kind
            {
                for side in func.constructs[label].regions() {
                    let near = kept.iter().rev().take(NEAR);
                    let run = near.count_while(|s| matches!(s, Stmt::Inst(_)));
                    let sinks = |stmt: &mut Stmt| users.are_all_in(func, *stmt, side);
                    let mut sunk = kept.extract_if(kept.len() - run.., sinks).collect_vec();
                    sunk.append(&mut func.regions[side].stmts);
                    func.regions[side].stmts = sunk;
                }
            }
            kept.push(stmt);
        }
        func.regions[region].stmts = kept;
    }
}

/// Regions are numbered in program order, so those under one are a run.
struct Users {
    /// The first and the last region that reads each value.
    of_value: Table<Value, Option<(u32, u32)>>,
    under: Table<Region, (u32, u32)>,
}

impl Users {
    fn of(func: &Function) -> Self {
        let mut users = Self {
            of_value: Table::filled(func.values.len(), None),
            under: Table::filled(func.regions.len(), (0, 0)),
        };
        users.number(func, func.body, &mut 0);
        users
    }

    fn number(&mut self, func: &Function, region: Region, last: &mut u32) {
        *last += 1;
        let own = *last;
        for &stmt in &func.regions[region].stmts {
            self.read(func.args(stmt), own);
            if let Stmt::Construct(label) = stmt {
                for inner in func.constructs[label].regions() {
                    self.number(func, inner, last);
                }
            }
        }
        self.read(func.regions[region].exit.args(), own);
        self.under[region] = (own, *last);
    }

    fn read(&mut self, values: &[Value], at: u32) {
        for &value in values {
            let (first, last) = self.of_value[value].unwrap_or((at, at));
            self.of_value[value] = Some((first.min(at), last.max(at)));
        }
    }

    fn are_all_in(&self, func: &Function, stmt: Stmt, side: Region) -> bool {
        let Stmt::Inst(id) = stmt else { return false };
        let (inst, (start, end)) = (&func.insts[id], self.under[side]);
        let inside = |value| self.of_value[value].is_none_or(|(a, z)| start <= a && z <= end);
        matches!(inst.op, Op::Load | Op::BufferLoad)
            && inst.mem().is_some_and(|mem| mem.invariant)
            && inst.results.iter().all(inside)
    }
}
