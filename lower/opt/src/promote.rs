//! Scalar replacement: turns private memory that is only reached at constant offsets into values.
//!
//! Needs the simplifier to have moved offsets into the accesses. On structured control flow SSA
//! construction is one walk (Brandis and Mössenböck): a construct gets a result, and a loop a
//! parameter, for each variable that is stored inside it. Leaves dead ones behind.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Function, InstId, Label, Op, Region, Stmt, Table, Type, Value, Width};

use crate::edit::{Replacements, append, extend};
use crate::range::Range;

isowave_ir::ids! {
    /// The bytes of an allocation that one access touches.
    struct Var;
}

/// What each `ptr_add` to a private pointer may add, as the simplifier's last walk found.
pub type Offsets = Map<Value, Range>;

/// Beyond any allocation, and far from wrapping.
const MAX_OFFSET: u64 = 1 << 24;
/// More indexed runs than this in one allocation are taken as one.
const MAX_RUNS: usize = 16;

/// Says whether anything was promoted.
pub fn promote(func: &mut Function, offsets: &Offsets) -> bool {
    let slots = promotable(func, offsets);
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
        for field in fields {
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

struct Slot {
    alloca: Value,
    fields: Map<i64, Field>,
    /// The bytes that are reached at offsets that vary, from the first to just past the last.
    indexed: Vec<(i64, i64)>,
    escapes: bool,
}

struct Field {
    ty: Type,
    size: i64,
    accesses: Few<InstId>,
}

/// A pointer into an allocation, and how many of its uses are understood.
#[derive(Clone, Copy)]
struct Within {
    /// The allocation's place among the slots.
    slot: u32,
    least: u32,
    most: u32,
    uses: u32,
}

/// The fields that overlap nothing else, in the allocations whose address is used only to load and
/// store. So the length of a stack can be a value though its array is indexed.
fn promotable(func: &Function, offsets: &Offsets) -> Vec<(Value, Vec<Field>)> {
    if !func
        .insts
        .values()
        .any(|inst| matches!(inst.op, Op::Alloca))
    {
        return Vec::new();
    }
    let mut slots: Vec<Slot> = Vec::new();
    let mut pointers: Table<Value, Option<Within>> = Table::filled(func.values.len(), None);
    let mut tracked = Vec::new();
    func.walk(func.body, &mut |stmt| {
        let Stmt::Inst(id) = stmt else { return };
        let inst = &func.insts[id];
        match inst.op {
            Op::Alloca => {
                let alloca = inst.result();
                tracked.push(alloca);
                pointers[alloca] = Some(Within {
                    slot: slots.len() as u32,
                    least: 0,
                    most: 0,
                    uses: 0,
                });
                slots.push(Slot {
                    alloca,
                    fields: Map::default(),
                    indexed: Vec::new(),
                    escapes: false,
                });
            }
            Op::PtrAdd => {
                if let Some(base) = &mut pointers[inst.args[0]]
                    && let Some(offset) = offsets.get(&inst.result())
                    && offset.max.saturating_add(base.most.into()) < MAX_OFFSET
                {
                    base.uses += 1;
                    tracked.push(inst.result());
                    pointers[inst.result()] = Some(Within {
                        slot: base.slot,
                        least: base.least + offset.min as u32,
                        most: base.most + offset.max as u32,
                        uses: 0,
                    });
                }
            }
            Op::Load | Op::Store if inst.args.len() + inst.results.len() == 2 => {
                let (Some(within), Some(mem)) = (&mut pointers[inst.args[0]], inst.mem()) else {
                    return;
                };
                let slot = &mut slots[within.slot as usize];
                let ty = func.ty(inst.args.get(1).copied().unwrap_or_else(|| inst.result()));
                let (offset, size) = (i64::from(mem.offset), mem.width.bytes(ty).into());
                within.uses += 1;
                if slot.alloca != inst.args[0] {
                    let [least, most] = [within.least, within.most].map_each(i64::from);
                    return slot.indexed.push((least + offset, most + offset + size));
                }
                let field = slot.fields.entry(offset).or_insert(Field {
                    ty,
                    size,
                    accesses: Few::None,
                });
                field.accesses.push(id);
                slot.escapes |= field.size != size || field.ty.space() != ty.space();
            }
            _ => {}
        }
    });
    let uses = func.use_counts();
    for pointer in tracked {
        if let Some(within) = pointers[pointer].filter(|within| within.uses != uses[pointer]) {
            slots[within.slot as usize].escapes = true;
        }
    }
    let mut promotable = Vec::new();
    slots.retain(|slot| !slot.escapes);
    slots.arrange_by_key(|slot| slot.alloca);
    for slot in slots {
        let (alloca, fields) = (slot.alloca, slot.into_separate_fields());
        if !fields.is_empty() {
            promotable.push((alloca, fields));
        }
    }
    promotable
}

impl Slot {
    /// In order of offset.
    fn into_separate_fields(mut self) -> Vec<Field> {
        let fields = self.fields.into_sorted();
        let apart =
            (1..fields.len()).all(|at| fields[at - 1].0 + fields[at - 1].1.size <= fields[at].0);
        if !apart {
            return Vec::new();
        }
        self.indexed.arrange();
        self.indexed.dedup();
        if self.indexed.len() > MAX_RUNS {
            let end = self
                .indexed
                .iter()
                .fold(i64::MIN, |end, run| end.max(run.1));
            self.indexed = vec![(self.indexed[0].0, end)];
        }
        let mut separate = Vec::new();
        for (offset, field) in fields {
            if (self.indexed.iter())
                .all(|&(first, end)| end <= offset || offset + field.size <= first)
            {
                separate.push(field);
            }
        }
        separate
    }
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
                    Op::Store => own.push_all(self.promoted[inst]),
                    _ => {}
                },
                Stmt::Construct(label) => {
                    let mut inside = Vec::new();
                    self.func.constructs[label]
                        .regions()
                        .for_each(|inner| self.find_stores(inner, &mut inside));
                    inside.arrange();
                    inside.dedup();
                    self.stored[label] = inside.iter().map(|&(_, var)| var).collect_vec();
                    own.append(&mut inside);
                }
            }
        }
        local.arrange();
        found.push_all(
            own.into_iter()
                .filter(|(pointer, _)| local.binary_search(pointer).is_err()),
        );
    }

    fn region(&mut self, region: Region) {
        let stmts = std::mem::take(&mut self.func.regions[region].stmts);
        let mut kept = Vec::with_capacity(stmts.len());
        for stmt in stmts {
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
        let mut on_entry: Vec<Value> = vars.iter().map(|&var| self.current[var]).collect_vec();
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
