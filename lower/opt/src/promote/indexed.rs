//! Local arrays that are indexed at run time. Where each index has a few values, an access becomes
//! one at each of those places and a choice. An array that only ever holds constants becomes a table.

use isowave_ir::lean::*;
use isowave_ir::{
    Divergence, Flags, Function, Imm, Inst, InstId, Mem, Module, ObjectData, ObjectKind, Op, Space,
    Stmt, Type, Value, Values, Width,
};

use super::slots::{Indexed, Slot, data_type, offset_in_allocation};
use crate::edit::{Replacements, append};

/// With more, the choices cost more than memory does.
const FEW_PLACES: i64 = 4;
/// AMD's scratch memory is much further away than NVIDIA's, and lanes that differ in the index are served
/// one by one. So there an array may have this many places,
const MORE_PLACES: i64 = 12;
/// if all such arrays together have at most so many bytes,
const MAX_BYTES: u32 = 192;
/// and each takes at most so many choices.
const MAX_CHOICES: usize = 1024;

/// What to write for an access to the allocation.
enum Way {
    /// Accesses at these offsets.
    Each(Few<i32>),
    /// A load from this object.
    Table(Imm),
}

/// Says whether it changed any. Leaves dead code. `taken` counts towards [`MAX_BYTES`].
pub fn replace_indexed(module: &mut Module, slots: &[Slot], taken: &mut u32) -> bool {
    let (mut ways, mut divergence) = (Map::default(), None);
    for slot in slots.iter().such_that(|slot| !slot.indexed.is_empty()) {
        let (func, Imm::Object(object)) = (module.entry(), imm_of(module.entry(), slot.alloca))
        else {
            continue;
        };
        let ObjectData {
            kind: ObjectKind::Private { size },
            align,
        } = module.objects[object]
        else {
            continue;
        };
        let mut choose = |places: Vec<Few<i32>>| {
            for (indexed, places) in slot.indexed.iter().beside(places) {
                ways.insert(indexed.access, (slot.alloca, Way::Each(places)));
            }
        };
        if let Some(places) = places(func, slot, size.into(), FEW_PLACES) {
            choose(places);
        } else if let Some(bytes) = constant_bytes(func, slot, size) {
            let data = ObjectData {
                kind: ObjectKind::Table(bytes),
                align,
            };
            let known = module
                .objects
                .iter()
                .find(|other| *other.1 == data)
                .map(|other| other.0);
            let table = Imm::Object(known.unwrap_or_else(|| module.objects.push(data)));
            for indexed in &slot.indexed {
                ways.insert(indexed.access, (slot.alloca, Way::Table(table)));
            }
        } else if let Some(places) = places(func, slot, size.into(), MORE_PLACES) {
            // An element takes a whole register, however small.
            let bytes = size.saturating_mul((4 / slot.indexed[0].size).max(1) as u32);
            let divergence = divergence.get_or_insert_with(|| Divergence::of(func));
            let differs =
                |indexed: &Indexed| divergence.is_divergent(func.insts[indexed.access].args[0]);
            if bytes <= MAX_BYTES - *taken
                && places.iter().sum_of::<usize>(|all| all.len()) <= MAX_CHOICES
                && slot.indexed.iter().any(differs)
            {
                module.is_for_one_vendor = true;
                if !module.kernel.isa.is_nvidia() {
                    *taken += bytes;
                    choose(places);
                }
            }
        }
    }
    if !ways.is_empty() {
        rewrite(module.entry_mut(), &ways);
    }
    !ways.is_empty()
}

fn imm_of(func: &Function, value: Value) -> Imm {
    func.def(value).map_or(Imm::None, |inst| inst.imm)
}

/// The offsets that each indexed access may have, if at most `limit`, and then all can be promoted.
fn places(func: &Function, slot: &Slot, bytes: i64, limit: i64) -> Option<Vec<Few<i32>>> {
    let size = slot.indexed[0].size;
    let fits = |offset: i64, own: i64| own == size && offset % size == 0;
    let is_number = |access: InstId| data_type(func, &func.insts[access]).space().is_none();
    if !(slot.fields.iter())
        .all(|(offset, field)| fits(*offset, field.size) && field.ty.space().is_none())
    {
        return None;
    }
    let places = |&Indexed {
                      access,
                      least,
                      most,
                      step,
                      size: own,
                  }: &Indexed| {
        let step = i64::from(step).max(size);
        let count = (most.min(bytes - size) - least).div_euclid(step) + 1;
        (is_number(access) && fits(least, own) && step % size == 0 && (1..=limit).contains(&count))
            .then(|| (0..count).map_few(|n| (least + n * step) as i32))
    };
    slot.indexed.iter().map(places).collect_some()
}

/// Its contents, if no store gives a byte another value than any other does. A load then finds those
/// or nothing defined, whenever it runs.
fn constant_bytes(func: &Function, slot: &Slot, size: u32) -> Option<Vec<u8>> {
    if (slot.indexed.iter()).any(|indexed| func.insts[indexed.access].op == Op::Store) {
        return None;
    }
    let mut bytes = vec![None; size as usize];
    for (offset, field) in slot.fields.iter() {
        for &access in &field.accesses {
            if let [_, data] = *func.insts[access].args {
                let own = bytes.get_mut(*offset as usize..(offset + field.size) as usize)?;
                for (old, new) in own.iter_mut().beside(func.as_const(data)?.to_le_bytes()) {
                    old.replace(new)
                        .is_none_or(|old| old == new)
                        .then_some(())?;
                }
            }
        }
    }
    Some(bytes.iter().map_vec(|byte| byte.unwrap_or(0)))
}

fn rewrite(func: &mut Function, ways: &Map<InstId, (Value, Way)>) {
    let mut replacements = Replacements::default();
    for &region in &func.regions_under(func.body) {
        // The last access, if it is a load and nothing has been written since.
        let (mut stmts, mut last_load) = (Vec::new(), None::<Inst>);
        for &stmt in &std::mem::take(&mut func.regions[region].stmts) {
            let (id, (alloca, way)) = match stmt {
                Stmt::Inst(id) if let Some(way) = ways.get(&id) => (id, way),
                _ => {
                    if !matches!(stmt, Stmt::Inst(id) if !func.insts[id].op.is(Flags::WRITES)) {
                        last_load = None;
                    }
                    stmts.push(stmt);
                    continue;
                }
            };
            let access = func.insts[id].clone();
            let update = last_load
                .take()
                .and_then(|load| update(func, &load, &access));
            let offset = offset_in_allocation(func, &mut stmts, access.args[0], access.loc);
            let mut writer = Writer {
                func,
                stmts: &mut stmts,
                access: &access,
            };
            let loaded = match way {
                Way::Each(places) => writer.at_each(*alloca, offset, places, update),
                Way::Table(table) => Some(writer.in_table(*table, offset)),
            };
            if let Some(value) = loaded {
                replacements.set(access.result(), value);
                last_load = Some(access);
            }
        }
        func.regions[region].stmts = stmts;
    }
    replacements.apply(func, func.body);
}

/// The operation and its other operand, if a store puts back what a load took with that applied to it.
/// Each place can then be updated from itself, and nothing needs to be chosen first.
fn update(func: &Function, load: &Inst, store: &Inst) -> Option<(Op, Value)> {
    let &[pointer, data] = &*store.args else {
        return None;
    };
    let (inst, mem) = (func.def(data)?, store.mem()?);
    let is_same = pointer == load.args[0]
        && mem.width == Width::Full
        && load
            .mem()
            .is_some_and(|own| (own.offset, own.width) == (mem.offset, mem.width));
    match *inst.args {
        [a, b]
            if is_same
                && inst.imm == Imm::None
                && inst.op.is_cheap()
                && func.ty(data) == func.ty(load.result()) =>
        {
            let other = if a == load.result() {
                b
            } else if b == load.result() && inst.op.is(Flags::COMMUTES) {
                a
            } else {
                return None;
            };
            Some((inst.op, other))
        }
        _ => None,
    }
}

/// Writes what replaces one access.
struct Writer<'a> {
    func: &'a mut Function,
    stmts: &'a mut Vec<Stmt>,
    access: &'a Inst,
}

impl Writer<'_> {
    fn op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        append(self.func, self.stmts, op, args, ty, self.access.loc)
    }

    fn inst(&mut self, op: Op, imm: Imm, args: &[Value], types: &[Type]) -> Values {
        let inst = self.func.add_inst(op, imm, args, types, self.access.loc);
        self.stmts.push(Stmt::Inst(inst));
        self.func.insts[inst].results
    }

    fn at_each(
        &mut self,
        alloca: Value,
        offset: Value,
        places: &[i32],
        update: Option<(Op, Value)>,
    ) -> Option<Value> {
        let (mem, ty) = (*self.access.mem()?, data_type(self.func, self.access));
        let mut chosen = None;
        for &place in places {
            let here = Imm::Mem(Mem {
                offset: place,
                align: mem.width.bytes(ty),
                ..mem
            });
            let distance = self
                .func
                .constant(Type::I32, u64::from((place - mem.offset) as u32));
            let is_here = self.op(Op::Eq, &[offset, distance], Type::Bool);
            let held = self.inst(Op::Load, here, &[alloca], &[ty]).get(0);
            if let [_, data] = *self.access.args {
                let data = update.map_or(data, |(op, other)| self.op(op, &[held, other], ty));
                let new = self.op(Op::Select, &[is_here, data, held], ty);
                self.inst(Op::Store, here, &[alloca, new], &[]);
            } else {
                chosen = Some(
                    chosen.map_or(held, |rest| self.op(Op::Select, &[is_here, held, rest], ty)),
                );
            }
        }
        chosen
    }

    fn in_table(&mut self, table: Imm, offset: Value) -> Value {
        let (global, ty) = (Type::Ptr(Space::Global), data_type(self.func, self.access));
        let start = self.inst(Op::Addr, table, &[], &[global]).get(0);
        let wide = self.op(Op::SExt, &[offset], Type::I64);
        let pointer = self.op(Op::PtrAdd, &[start, wide], global);
        self.inst(Op::Load, self.access.imm, &[pointer], &[ty])
            .get(0)
    }
}
