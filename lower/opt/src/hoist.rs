//! Loop-invariant code motion.
//!
//! Cheap pure instructions leave a loop from anywhere in it. Slow ones, loads of invariant memory and
//! checks leave only if the first round is sure to reach them, which rotating the loop makes common.

use isowave_ir::lean::*;
use isowave_ir::{Def, Flags, Function, Label, Op, Region, Stmt, Table, Value};

use crate::edit::precede_loops;
use crate::shape;

pub fn hoist_invariants(func: &mut Function) {
    let mut varies_in = Table::filled(func.values.len(), None);
    precede_loops(func, &mut |func, label| {
        let body = shape::body(func, label);
        let mut pass = Hoist {
            func,
            label,
            varies_in: &mut varies_in,
            hoisted: Vec::new(),
        };
        pass.region(body, true);
        pass.hoisted
    });
}

struct Hoist<'a> {
    func: &'a mut Function,
    label: Label,
    /// The outermost loop so far that each value has stayed in.
    varies_in: &'a mut Table<Value, Option<Label>>,
    hoisted: Vec<Stmt>,
}

impl Hoist<'_> {
    fn varies(&self, value: Value) -> bool {
        self.varies_in[value] == Some(self.label)
            || matches!(self.func.values[value].def, Def::LoopParam(label, _) if label == self.label)
    }

    /// `certain` holds while the first round has done nothing that could end it, and `unseen` while
    /// it has had no effect.
    fn region(&mut self, region: Region, mut certain: bool) {
        let mut unseen = true;
        let mut stmts = std::mem::take(&mut self.func.regions[region].stmts);
        stmts.keep(|&stmt| {
            match stmt {
                Stmt::Inst(inst) => {
                    let inst = &self.func.insts[inst];
                    let movable = match inst.op {
                        Op::Load | Op::BufferLoad => {
                            certain && inst.mem().is_some_and(|mem| mem.invariant)
                        }
                        Op::Assert => certain && unseen,
                        op => op.is_pure() && (certain || !op.is(Flags::SLOW)),
                    };
                    if movable && !inst.args.iter().any(|&arg| self.varies(arg)) {
                        self.hoisted.push(stmt);
                        return false;
                    }
                    certain &= !inst.op.is(Flags::PANICS);
                    unseen &= !inst.op.has_effect();
                    for result in inst.results.iter() {
                        self.varies_in[result] = Some(self.label);
                    }
                }
                Stmt::Construct(inner) => {
                    certain = false;
                    let construct = &self.func.constructs[inner];
                    for &value in construct.params().iter().followed_by(&construct.results) {
                        self.varies_in[value] = Some(self.label);
                    }
                    for region in construct.regions() {
                        self.region(region, false);
                    }
                }
            }
            true
        });
        self.func.regions[region].stmts = stmts;
    }
}
