//! Loop-invariant code motion.
//!
//! Cheap pure instructions leave a loop from anywhere in it. Slow ones, loads of invariant memory and
//! checks leave only if the first round is sure to reach them, which rotating the loop makes common.
//! A field of a parameter is safe to load anywhere.

use isowave_ir::lean::*;
use isowave_ir::{
    Arena, Def, Flags, Function, Imm, Inst, Label, Module, Object, ObjectData, ObjectKind, Op,
    Region, Stmt, Table, Value,
};

use crate::edit::precede_loops;
use crate::memory::alias::bytes_of;
use crate::shape;

/// How many loads may leave a loop that its first round may not reach. Each holds a register throughout.
const MAX_EARLY_LOADS: u32 = 16;

pub fn hoist_invariants(module: &mut Module) {
    let (func, objects) = (&mut module.functions[module.entry], &module.objects);
    let mut varies_in = Table::filled(func.values.len(), None);
    precede_loops(func, &mut |func, label| {
        let body = shape::body(func, label);
        let mut pass = Hoist {
            func,
            objects,
            early_loads: 0,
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
    objects: &'a Arena<Object, ObjectData>,
    early_loads: u32,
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

    /// Whether a load is from a fixed place within a parameter that is no slice.
    fn is_always_there(&self, load: &Inst) -> bool {
        let Some((pointer, 0.., end)) = bytes_of(self.func, load) else {
            return false;
        };
        matches!(self.func.def(pointer).map(|addr| addr.imm), Some(Imm::Object(object))
            if matches!(self.objects[object].kind, ObjectKind::Buffer { size, .. } if end <= size.into()))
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
                        Op::Load | Op::BufferLoad
                            if !inst.mem().is_some_and(|mem| mem.invariant) =>
                        {
                            false
                        }
                        Op::Load | Op::BufferLoad if certain => true,
                        Op::Load
                            if self.early_loads < MAX_EARLY_LOADS && self.is_always_there(inst) =>
                        {
                            self.early_loads += 1;
                            true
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
