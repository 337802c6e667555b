//! Moves loads of writable global memory up past the stores that cannot reach them, so that they are in flight
//! together. ptxas takes any two buffers to overlap, and neither back end can tell the rows of one apart.

use isowave_ir::lean::*;
use isowave_ir::{Flags, Function, Inst, InstId, Op, Stmt, Type, Value};

use super::alias::{Effects, bytes_of};
use crate::edit::move_up;
use crate::fold::Ranges;
use crate::shape::is_quiet;

/// The most bytes that move ahead of one store, and from how far. They take registers meanwhile.
const MAX_BYTES: i64 = 64;
const MAX_STATEMENTS: usize = 128;
/// How many steps one pointer may be from another, and how long each may be. Together they cannot wrap.
const MAX_STEPS: usize = 16;
const LONGEST_STEP: u64 = 1 << 48;

/// `ranges` must be those of the walk that wrote the function, with no pass since, or else empty.
pub fn lift_loads(func: &mut Function, effects: &Effects, ranges: &Ranges) {
    for &region in &func.regions_under(func.body) {
        let pass = Lift {
            func,
            effects,
            ranges,
        };
        if let Some(stmts) = pass.region(&func.regions[region].stmts) {
            func.regions[region].stmts = stmts;
        }
    }
}

struct Lift<'a> {
    func: &'a Function,
    effects: &'a Effects,
    ranges: &'a Ranges,
}

impl Lift<'_> {
    fn region(&self, stmts: &[Stmt]) -> Option<Vec<Stmt>> {
        let first = stmts.iter().position(|&stmt| self.is_store(stmt))?;
        // The second starts with a store, or is empty.
        let (mut done, mut behind, mut bytes) = (stmts[..first].to_vec(), Vec::new(), 0);
        for &stmt in &stmts[first..] {
            behind.push(stmt);
            let goes_on = match stmt {
                _ if behind.len() == 1 => self.is_store(stmt),
                Stmt::Inst(id) if is_quiet(&self.func.insts[id]) => {
                    bytes += self.lift(id, &mut behind, &mut done).unwrap_or(0);
                    bytes < MAX_BYTES
                }
                _ => false,
            };
            if !goes_on || behind.len() > MAX_STATEMENTS {
                done.append(&mut behind);
                bytes = 0;
            }
        }
        done.append(&mut behind);
        Some(done)
    }

    fn is_global(&self, inst: &Inst) -> bool {
        inst.mem()
            .is_some_and(|mem| mem.object.is_some() && !mem.invariant)
            && self.func.ty(inst.args[0]) == Type::GLOBAL
    }

    fn is_store(&self, stmt: Stmt) -> bool {
        matches!(stmt, Stmt::Inst(id) if self.func.insts[id].op.is(Flags::WRITES) && self.is_global(&self.func.insts[id]))
    }

    /// Moves the last of `behind` ahead of the others if it is such a load, and gives its size.
    fn lift(&self, id: InstId, behind: &mut Vec<Stmt>, done: &mut Vec<Stmt>) -> Option<i64> {
        let (func, load) = (self.func, &self.func.insts[id]);
        if load.op != Op::Load || !self.is_global(load) {
            return None;
        }
        let effect = self.effects.of(func, load);
        let is_in_the_way = |&stmt: &Stmt| {
            matches!(stmt, Stmt::Inst(other) if self.effects.of(func, &func.insts[other]).conflicts(effect)
                && self.is_rows_before(&func.insts[other], load) != Some(true))
        };
        // An index that the address is made from may come along, if nothing writes it.
        let is_fixed = |part: InstId| func.insts[part].mem().is_some_and(|mem| mem.invariant);
        let (_, start, end) = bytes_of(func, load)?;
        (!behind.iter().any(is_in_the_way) && move_up(func, id, behind, done, &is_fixed))
            .then_some(end - start)
    }

    /// Whether a load is some equal steps on from a store, each long enough to part the two.
    fn is_rows_before(&self, store: &Inst, load: &Inst) -> Option<bool> {
        let (first, start, end) = bytes_of(self.func, store)?;
        let (mut pointer, from, to) = bytes_of(self.func, load)?;
        let step = self.func.args_of(pointer, Op::PtrAdd)?[1];
        for _ in 0..MAX_STEPS {
            let sum = self.func.args_of(pointer, Op::PtrAdd)?;
            pointer = (sum[1] == step).then_some(sum[0])?;
            if pointer == first {
                return Some(end.max(to).abs_diff(start.min(from)) <= self.least_size(step)?);
            }
        }
        None
    }

    /// The fewest bytes that a step goes, up or down.
    fn least_size(&self, step: Value) -> Option<u64> {
        let range = |value| *self.ranges.get(value)?;
        if let Some(range) = range(step).filter(|range| range.max < LONGEST_STEP) {
            return Some(range.min);
        }
        let (count, by) = (self.func.with_const(step, Op::Shl)).unwrap_or((step, 0));
        self.func.args_of(count, Op::SExt)?;
        (by < 16 && range(count)?.min > 0).then(|| 1 << by)
    }
}
