//! Scalar replacement: turns private memory that is only reached at constant offsets into values.
//!
//! Needs the simplifier to have moved offsets into the accesses. On structured control flow SSA
//! construction is one walk (Brandis and Mössenböck): a construct gets a result, and a loop a
//! parameter, for each variable that is stored inside it. Leaves dead ones behind.

use std::collections::BTreeMap;

use isowave_ir::{
    Exit, Function, Inst, InstId, Label, Op, Region, Stmt, Table, Type, Value, Width,
};

use crate::edit::{Replacements, append};

isowave_ir::ids! {
    /// The bytes of an allocation that one access touches.
    struct Var;
}

/// Says whether anything was promoted.
pub fn promote(func: &mut Function) -> bool {
    let slots = promotable(func);
    if slots.is_empty() {
        return false;
    }
    let mut pass = Promotion {
        promoted: Table::filled(func.insts.len(), None),
        stored: Table::filled(func.constructs.len(), Vec::new()),
        replacements: Replacements::new(func),
        current: Table::default(),
        func,
    };
    for (pointer, slot) in slots {
        for field in slot.fields.into_values() {
            let var = pass.current.push(pass.func.undef(field.ty));
            field
                .accesses
                .into_iter()
                .for_each(|inst| pass.promoted[inst] = Some((pointer, var)));
        }
    }
    pass.find_stores(pass.func.body, &mut Vec::new());
    pass.region(pass.func.body);
    true
}

#[derive(Default)]
struct Slot {
    fields: BTreeMap<i64, Field>,
}

struct Field {
    ty: Type,
    size: i64,
    accesses: Vec<InstId>,
}

/// The allocations whose address is used only to load and store fields that do not overlap.
fn promotable(func: &Function) -> BTreeMap<Value, Slot> {
    let mut slots: BTreeMap<Value, Slot> = BTreeMap::new();
    func.walk(func.body, &mut |stmt| {
        let Stmt::Inst(id) = stmt else { return };
        let inst = &func.insts[id];
        match (inst.op, inst.mem()) {
            (Op::Alloca, _) => _ = slots.insert(inst.result(), Slot::default()),
            (Op::Load | Op::Store, Some(mem)) if inst.args.len() + inst.results.len() == 2 => {
                let Some(slot) = slots.get_mut(&inst.args[0]) else {
                    return;
                };
                let ty = func.ty(inst.args.get(1).copied().unwrap_or_else(|| inst.result()));
                let size = mem.width.bytes(ty).into();
                let field = slot.fields.entry(mem.offset.into()).or_insert(Field {
                    ty,
                    size,
                    accesses: Vec::new(),
                });
                if field.size == size && field.ty.space() == ty.space() {
                    field.accesses.push(id);
                }
            }
            _ => {}
        }
    });
    if !slots.is_empty() {
        let uses = func.use_counts();
        slots.retain(|&pointer, slot| {
            let accesses: usize = slot.fields.values().map(|field| field.accesses.len()).sum();
            let ends = slot
                .fields
                .iter()
                .map(|(offset, field)| offset + field.size);
            accesses == uses[pointer] as usize
                && ends
                    .zip(slot.fields.keys().skip(1))
                    .all(|(end, &next)| end <= next)
        });
    }
    slots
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
                    Op::Store => own.extend(self.promoted[inst]),
                    _ => {}
                },
                Stmt::Construct(label) => {
                    let mut inside = Vec::new();
                    self.func.constructs[label]
                        .regions()
                        .for_each(|inner| self.find_stores(inner, &mut inside));
                    inside.sort_unstable();
                    inside.dedup();
                    self.stored[label] = inside.iter().map(|&(_, var)| var).collect();
                    own.append(&mut inside);
                }
            }
        }
        local.sort_unstable();
        found.extend(
            own.into_iter()
                .filter(|(pointer, _)| local.binary_search(pointer).is_err()),
        );
    }

    fn region(&mut self, region: Region) {
        let mut kept = Vec::new();
        for stmt in std::mem::take(&mut self.func.regions[region].stmts) {
            self.replacements.apply_to(self.func.args_mut(stmt));
            match stmt {
                Stmt::Inst(inst) if let Some((_, var)) = self.promoted[inst] => {
                    self.access(self.func.insts[inst].clone(), var, &mut kept);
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
            args.extend(self.stored[*label].iter().map(|&var| self.current[var]));
        }
    }

    fn construct(&mut self, label: Label) {
        let vars = self.stored[label].clone();
        let mut on_entry: Vec<Value> = vars.iter().map(|&var| self.current[var]).collect();
        if self.func.constructs[label].is_loop() {
            on_entry
                .iter_mut()
                .for_each(|value| *value = self.func.add_loop_param(label, *value));
        }
        for region in self.func.constructs[label].regions() {
            vars.iter()
                .zip(&on_entry)
                .for_each(|(&var, &value)| self.current[var] = value);
            self.region(region);
        }
        for (var, value) in vars.into_iter().zip(on_entry) {
            self.current[var] = self.func.add_result(label, self.func.ty(value));
        }
    }

    fn access(&mut self, inst: Inst, var: Var, stmts: &mut Vec<Stmt>) {
        let func = &mut *self.func;
        let mut cast = |func: &mut Function, value, ty| match func.ty(value) == ty {
            true => value,
            false => append(func, stmts, Op::Bitcast, &[value], ty, inst.loc),
        };
        let held = self.current[var];
        if inst.op == Op::Store {
            self.current[var] = cast(func, inst.args[1], func.ty(held));
            return;
        }
        let value = cast(func, held, func.ty(inst.result()));
        let (op, mask) = match inst.mem().map_or(Width::Full, |mem| mem.width) {
            Width::Full => return self.replacements.set(inst.result(), value),
            Width::U8 => (Op::And, Some(0xff)),
            Width::U16 => (Op::And, Some(0xffff)),
            Width::I8 => (Op::SExt8, None),
            Width::I16 => (Op::SExt16, None),
        };
        let args: Vec<Value> = [value]
            .into_iter()
            .chain(mask.map(|mask| func.constant(Type::I32, mask)))
            .collect();
        self.replacements.set(
            inst.result(),
            append(func, stmts, op, &args, Type::I32, inst.loc),
        );
    }
}
