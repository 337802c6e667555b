//! Moves what both sides of an `if` do out of it: to before it if the operands are the same, and to
//! after it if they can be chosen by its results. What is left often becomes selects.
//!
//! Convergent instructions stay, since they would meet more threads. An operand that must be uniform
//! is chosen only by a condition that is at least as uniform.

use isowave_ir::lean::*;
use isowave_ir::{
    Divergence, Exit, Flags, Function, Inst, InstId, Kind, Label, Op, Region, Stmt, Table,
    Uniformity, Value,
};

use crate::edit::Replacements;

/// How far into each side a twin is looked for, which keeps the pass linear.
const WINDOW: usize = 32;

pub fn merge_common(func: &mut Function) {
    let demands = func
        .insts
        .values()
        .any(|inst| !inst.op.uniform_args().is_empty());
    let mut pass = Common {
        divergence: demands.then(|| Divergence::of(func)),
        uses: func.use_counts(),
        replacements: Replacements::default(),
        func,
    };
    let jumps = pass.func.jumps();
    for region in pass.func.regions_under(pass.func.body).into_iter().rev() {
        let old = std::mem::take(&mut pass.func.regions[region].stmts);
        let mut stmts = Vec::with_capacity(old.len());
        for &stmt in &old {
            let Stmt::Construct(label) = stmt else {
                stmts.push(stmt);
                continue;
            };
            let mut sunk = Vec::new();
            if let Kind::If {
                then, otherwise, ..
            } = pass.func.constructs[label].kind
            {
                pass.hoist([then, otherwise], &mut stmts);
                if jumps[label] == [then, otherwise] {
                    sunk.push_all(std::iter::from_fn(|| pass.sink(label, [then, otherwise])));
                }
            }
            stmts.push(stmt);
            stmts.push_all(sunk.into_iter().rev());
        }
        pass.func.regions[region].stmts = stmts;
    }
    pass.replacements.apply(pass.func, pass.func.body);
}

struct Common<'f> {
    func: &'f mut Function,
    /// Only if something has an operand that must be uniform.
    divergence: Option<Divergence>,
    uses: Table<Value, u32>,
    replacements: Replacements,
}

impl Common<'_> {
    /// Whether two instructions differ at most in their operands' values, and may move.
    fn alike(&mut self, ids: [InstId; 2]) -> bool {
        for id in ids.each() {
            self.replacements.apply_to(&mut self.func.insts[id].args);
        }
        let [a, b] = ids.map_each(|id| &self.func.insts[id]);
        let types = |inst: &Inst| -> Vec<_> {
            inst.args
                .iter()
                .copied()
                .followed_by(inst.results.iter())
                .map_vec(|value| self.func.ty(value))
        };
        a.op == b.op
            && a.imm == b.imm
            && !a.op.is(Flags::CONVERGENT.with(Flags::FRESH))
            && types(a) == types(b)
    }

    fn replace(&mut self, old: Value, new: Value) {
        self.replacements.set(old, new);
        self.uses[new] += self.uses[old];
    }

    /// Moves pure instructions, and loads that follow only those and other loads: nothing is lost by
    /// doing early what both sides do anyway.
    fn hoist(&mut self, sides: [Region; 2], before: &mut Vec<Stmt>) {
        let [firsts, mut seconds] = sides.map_each(|side| {
            let (mut movable, mut is_first) = (Vec::new(), true);
            for &stmt in self.func.regions[side].stmts.iter().take(WINDOW) {
                let may_move = |inst: &Inst| {
                    inst.op.is_pure() || is_first && inst.op == Op::Load && inst.results.len() == 1
                };
                match stmt {
                    Stmt::Inst(id) if may_move(&self.func.insts[id]) => movable.push(id),
                    _ => is_first = false,
                }
            }
            movable
        });
        for &first in &firsts {
            let same = |&second: &InstId| {
                self.alike([first, second])
                    && self.func.insts[first].args == self.func.insts[second].args
            };
            let Some(at) = seconds.iter().position(same) else {
                continue;
            };
            let second = seconds.remove(at);
            for (side, id) in sides.each().beside([first, second]) {
                self.func.regions[side]
                    .stmts
                    .keep(|&stmt| stmt != Stmt::Inst(id));
            }
            self.replace(
                self.func.insts[second].result(),
                self.func.insts[first].result(),
            );
            before.push(Stmt::Inst(first));
        }
    }

    /// Takes the last instruction from both sides, and gives the one that is to follow the `if`.
    fn sink(&mut self, label: Label, sides: [Region; 2]) -> Option<Stmt> {
        let [Some(&Stmt::Inst(first)), Some(&Stmt::Inst(second))] =
            sides.map_each(|side| self.func.regions[side].stmts.last())
        else {
            return None;
        };
        if !self.alike([first, second]) {
            return None;
        }
        let [a, b] = [first, second].map_each(|id| self.func.insts[id].clone());
        let differing: Vec<usize> = (0..a.args.len())
            .such_that(|&i| a.args[i] != b.args[i])
            .collect_vec();
        let is_literal =
            |&i: &usize| self.func.is_literal(a.args[i]) || self.func.is_literal(b.args[i]);
        // Choosing two operands, or one that was an immediate, costs more than a cheap instruction.
        if a.op.is_pure() && (differing.len() > 1 || differing.iter().any(is_literal)) {
            return None;
        }
        if a.op
            .uniform_args()
            .iter()
            .any(|&(i, needed)| differing.contains(&i) && self.uniformity(label) > needed)
        {
            return None;
        }

        // Each result must go nowhere but to the break, in the same places as its twin.
        for side in sides.each() {
            self.replacements
                .apply_to(self.func.regions[side].exit.args_mut())
        }
        let mut places = Vec::new();
        for (x, y) in a.results.iter().beside(b.results.iter()) {
            let [xs, ys] = sides.map_each(|side| self.func.regions[side].exit.args());
            let own: Vec<usize> = (0..xs.len())
                .such_that(|&i| (xs[i], ys[i]) == (x, y))
                .collect_vec();
            if [x, y]
                .iter()
                .any(|&result| self.uses[result] as usize != own.len())
            {
                return None;
            }
            places.push_all(own.each().map(|i| (i, x)));
        }

        for &(i, result) in &places {
            let undef = self.func.undef(self.func.ty(result));
            for side in sides.each() {
                self.func.regions[side].exit.args_mut()[i] = undef;
            }
            self.uses[result] -= 1;
            self.replace(self.func.constructs[label].results[i], result);
        }
        for &i in &differing {
            self.func.insts[first].args[i] = self.func.add_result(label, self.func.ty(a.args[i]));
            for (side, arg) in sides.each().beside([a.args[i], b.args[i]]) {
                if let Exit::Break(_, args) = &mut self.func.regions[side].exit {
                    args.push(arg);
                }
            }
        }
        for side in sides.each() {
            self.func.regions[side].stmts.pop();
        }
        self.uses.grow(self.func.values.len(), 1);
        Some(Stmt::Inst(first))
    }

    fn uniformity(&self, label: Label) -> Uniformity {
        let cond = self.func.constructs[label].args()[0];
        self.divergence
            .as_ref()
            .map_or(Uniformity::Lane, |divergence| divergence.value(cond))
    }
}
