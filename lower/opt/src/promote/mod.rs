//! Scalar replacement: turns private memory that is only reached at constant offsets into values.
//!
//! Needs the simplifier to have moved offsets into the accesses. On structured control flow SSA
//! construction is one walk (Brandis and Mössenböck): a construct gets a result, and a loop a
//! parameter, for each variable that is stored inside it. Leaves dead ones behind.

mod carried;
mod chosen;
mod copies;
mod indexed;
mod slots;

use isowave_ir::lean::*;
use isowave_ir::{Exit, Function, InstId, Label, Op, Region, Stmt, Table, Value, Width};

use crate::edit::{Replacements, append, extend};
pub use carried::carry_pointees;
pub use chosen::load_before_choosing;
pub use copies::read_originals;
pub use indexed::replace_indexed;
pub use slots::{Offsets, Slot, find};

isowave_ir::ids! {
    /// The bytes of an allocation that one access touches.
    struct Var;
}

/// Says whether anything was promoted.
pub fn promote(func: &mut Function, found: &[Slot]) -> bool {
    let mut slots = Vec::new();
    for slot in found {
        let (alloca, fields) = (slot.alloca, slot.separate_fields());
        if !fields.is_empty() {
            slots.push((alloca, fields));
        }
    }
    if slots.is_empty() {
        return false;
    }
    let mut pass = Promotion {
        promoted: Table::filled(func.insts.len(), None),
        stored: Table::filled(func.constructs.len(), Vec::new()),
        replacements: Replacements::default(),
        current: Table::default(),
        func,
    };
    for (pointer, fields) in slots {
        for &field in &fields {
            let var = pass.current.push(pass.func.undef(field.ty));
            for &inst in &field.accesses {
                pass.promoted[inst] = Some((pointer, var));
            }
        }
    }
    pass.find_stores(pass.func.body, &mut Vec::new());
    pass.region(pass.func.body);
    true
}

struct Promotion<'f> {
    func: &'f mut Function,
    /// The allocation and variable of each access that goes.
    promoted: Table<InstId, Option<(Value, Var)>>,
    /// The variables, allocated outside each construct, that are stored inside it.
    stored: Table<Label, Vec<Var>>,
    current: Table<Var, Value>,
    replacements: Replacements,
}

impl Promotion<'_> {
    fn find_stores(&mut self, region: Region, found: &mut Vec<(Value, Var)>) {
        let (mut own, mut local) = (Vec::new(), Vec::new());
        for at in 0..self.func.regions[region].stmts.len() {
            match self.func.regions[region].stmts[at] {
                Stmt::Inst(inst) => match self.func.insts[inst].op {
                    Op::Alloca => local.push(self.func.insts[inst].result()),
                    Op::Store => own.push_some(self.promoted[inst]),
                    _ => {}
                },
                Stmt::Construct(label) => {
                    let mut inside = Vec::new();
                    for inner in self.func.constructs[label].regions() {
                        self.find_stores(inner, &mut inside);
                    }
                    inside.arrange();
                    inside.dedup();
                    self.stored[label] = inside.iter().map_vec(|&(_, var)| var);
                    own.append(&mut inside);
                }
            }
        }
        local.arrange();
        found.push_all(
            own.each()
                .such_that(|(pointer, _)| local.binary_search(pointer).is_err()),
        );
    }

    fn region(&mut self, region: Region) {
        let stmts = std::mem::take(&mut self.func.regions[region].stmts);
        let mut kept = Vec::with_capacity(stmts.len());
        for &stmt in &stmts {
            self.replacements.apply_to(self.func.args_mut(stmt));
            match stmt {
                Stmt::Inst(inst) if let Some((_, var)) = self.promoted[inst] => {
                    self.access(inst, var, &mut kept);
                    continue;
                }
                Stmt::Inst(_) => {}
                Stmt::Construct(label) => self.construct(label),
            }
            kept.push(stmt);
        }
        let region = &mut self.func.regions[region];
        region.stmts = kept;
        self.replacements.apply_to(region.exit.args_mut());
        if let Exit::Break(label, args) | Exit::Continue(label, args) = &mut region.exit {
            args.push_all(self.stored[*label].iter().map(|&var| self.current[var]));
        }
    }

    fn construct(&mut self, label: Label) {
        let vars = self.stored[label].clone();
        let mut on_entry: Vec<Value> = vars.iter().map_vec(|&var| self.current[var]);
        if self.func.constructs[label].is_loop() {
            for value in on_entry.iter_mut() {
                *value = self.func.add_loop_param(label, *value);
            }
        }
        for region in self.func.constructs[label].regions() {
            for (&var, &value) in vars.iter().beside(&on_entry) {
                self.current[var] = value;
            }
            self.region(region);
        }
        for (var, value) in vars.each().beside(on_entry.each()) {
            self.current[var] = self.func.add_result(label, self.func.ty(value));
        }
    }

    fn access(&mut self, inst: InstId, var: Var, stmts: &mut Vec<Stmt>) {
        let (func, held) = (&mut *self.func, self.current[var]);
        let (inst, loc) = (&func.insts[inst], func.insts[inst].loc);
        let mut cast = |func: &mut Function, value, like| match func.ty(like) {
            ty if ty == func.ty(value) => value,
            ty => append(func, stmts, Op::Bitcast, &[value], ty, loc),
        };
        if let [_, data] = *inst.args {
            self.current[var] = cast(func, data, held);
            return;
        }
        let (result, width) = (
            inst.result(),
            inst.mem().map_or(Width::Full, |mem| mem.width),
        );
        let value = cast(func, held, result);
        let extended = extend(func, stmts, value, width, loc);
        self.replacements.set(result, extended);
    }
}
