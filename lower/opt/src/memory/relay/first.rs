//! Copies before a loop as much of its first round as leads to some loads.

use isowave_ir::lean::*;
use isowave_ir::{Function, InstId, Label, Loc, Op, Stmt, Type, Value};

use crate::edit::{append, branch};
use crate::shape::{self, guard, is_quiet};

/// How many statements at the top of a round hold the tests that may end it before it does anything.
pub fn head(func: &Function, stmts: &[Stmt]) -> usize {
    let mut head = 0;
    for (count, &stmt) in (1..).beside(stmts) {
        match stmt {
            Stmt::Inst(id) if func.insts[id].op.is_pure() => {}
            _ if guard(func, stmt).is_some() => head = count,
            _ => break,
        }
    }
    head
}

/// The last of these statements, which is a load, with the checks before it and all that they are computed
/// from. `None` if a thread that passes those checks may not get there, or they need what a store may change.
pub fn way_to(func: &Function, stmts: &[Stmt]) -> Option<Vec<InstId>> {
    let (&load, before) = stmts.split_last()?;
    let (mut wanted, mut results, mut is_sure) = (vec![load], Vec::<Value>::new(), true);
    for &stmt in before {
        match stmt {
            Stmt::Inst(id) if func.insts[id].op == Op::Assert => wanted.push(stmt),
            Stmt::Inst(id) => is_sure &= is_quiet(&func.insts[id]),
            Stmt::Construct(label) => {
                let construct = &func.constructs[label];
                results.extend_from_slice(&construct.results);
                is_sure &= !construct.is_loop() && !shape::is_left(func, label);
                for region in construct.regions() {
                    func.walk(region, &mut |inner| {
                        is_sure &= match inner {
                            Stmt::Inst(id) => is_quiet(&func.insts[id]),
                            Stmt::Construct(label) => !func.constructs[label].is_loop(),
                        }
                    });
                    is_sure &= func.count_exits(region, &|exit| exit.target().is_none()) == 0;
                }
            }
        }
    }
    let way = shape::slice(func, stmts, &wanted, Set::default());
    let repeats = |&id: &InstId| {
        let inst = &func.insts[id];
        let is_fixed =
            inst.op.is_pure() || inst.op == Op::Load && inst.mem().is_some_and(|mem| mem.invariant);
        (is_fixed || wanted.contains(&Stmt::Inst(id)))
            && !inst.args.iter().any(|arg| results.contains(arg))
    };
    (is_sure && way.iter().all(repeats)).then_some(way)
}

pub struct FirstRound {
    pub stmts: Vec<Stmt>,
    /// Whether it gets past its head.
    pub is_entered: Value,
    copies: Map<Value, Value>,
    loc: Loc,
}

impl FirstRound {
    pub fn new(func: &mut Function, label: Label, head: &[Stmt]) -> Self {
        let construct = &func.constructs[label];
        let firsts = construct.params().iter().beside(construct.args());
        let mut first = FirstRound {
            stmts: Vec::new(),
            copies: firsts.map(|(&param, &value)| (param, value)).collect(),
            loc: construct.loc,
            is_entered: func.constant(Type::Bool, 1),
        };
        for &stmt in head {
            match (stmt, guard(func, stmt)) {
                (Stmt::Inst(id), _) => first.copy(func, id),
                (_, ends) => {
                    let ends = first.value(ends.expect("a head has only guards").0);
                    let mut op = |op, args: &[Value]| {
                        append(func, &mut first.stmts, op, args, Type::Bool, first.loc)
                    };
                    let goes_on = op(Op::Not, &[ends]);
                    first.is_entered = op(Op::And, &[first.is_entered, goes_on]);
                }
            }
        }
        first
    }

    /// Gives the first of each `loaded` value, by copying the statements after the head that are on the `way`.
    pub fn load(
        &mut self,
        func: &mut Function,
        rest: &[Stmt],
        way: &Set<InstId>,
        loaded: &[Value],
    ) -> Vec<Value> {
        if loaded.is_empty() {
            return Vec::new();
        }
        let outside = std::mem::take(&mut self.stmts);
        for &stmt in rest {
            if let Stmt::Inst(id) = stmt
                && way.contains(&id)
            {
                self.copy(func, id);
            }
        }
        let values = loaded.iter().map_vec(|&value| self.value(value));
        let inside = std::mem::replace(&mut self.stmts, outside);
        let label = branch(func, self.is_entered, inside, &values, self.loc);
        self.stmts.push(Stmt::Construct(label));
        func.constructs[label].results.to_vec()
    }

    fn value(&self, value: Value) -> Value {
        self.copies.get(&value).copied().unwrap_or(value)
    }

    fn copy(&mut self, func: &mut Function, id: InstId) {
        let inst = func.insts[id].clone();
        let args = Few::mapping(&inst.args, |arg| self.value(arg));
        let types = inst.results.iter().map_few(|result| func.ty(result));
        let copy = func.add_inst(inst.op, inst.imm, args, &types, inst.loc);
        (self.copies).extend(inst.results.iter().beside(func.insts[copy].results.iter()));
        self.stmts.push(Stmt::Inst(copy));
    }
}
