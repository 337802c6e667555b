//! Reads a local array from what it is a copy of, where that never changes: a parameter, a table or a
//! read-only buffer. So `let row = rows[i]; row[j]` is one load.
//!
//! Needs spaces inferred. What is left of the local is for [`promote`](super::promote).

use isowave_ir::lean::*;
use isowave_ir::{
    Divergence, Function, Imm, InstId, Mem, Module, ObjectData, ObjectKind, Op, Piece, Region,
    Stmt, Table, Type, Value,
};

use super::slots::{Slot, data_type, offset_in_allocation};
use crate::edit::{Additions, append, insert_around};

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Parameter(Piece),
    Memory(Value),
}

/// Where an instruction stands. Instructions are numbered in program order, so those under a region are a run.
#[derive(Clone, Copy, Default)]
struct Place {
    number: u32,
    /// The number of the last instruction under its region.
    scope_end: u32,
    loops: u32,
}

fn number(func: &Function, region: Region, mut at: Place, all: &mut Table<InstId, Place>) -> u32 {
    for &stmt in &func.regions[region].stmts {
        match stmt {
            Stmt::Inst(id) => {
                at.number += 1;
                all[id] = at;
            }
            Stmt::Construct(label) => {
                let loops = at.loops + u32::from(func.constructs[label].is_loop());
                for inner in func.constructs[label].regions() {
                    at.number = number(func, inner, Place { loops, ..at }, all);
                }
            }
        }
    }
    for &stmt in &func.regions[region].stmts {
        if let Stmt::Inst(id) = stmt {
            all[id].scope_end = at.number;
        }
    }
    at.number
}

/// All the stores to an allocation.
struct Copied {
    source: Source,
    /// One of the reads, at the offset where the allocation would start.
    read: Mem,
    last: Place,
}

impl Copied {
    fn of(module: &Module, slot: &Slot, places: &Table<InstId, Place>) -> Option<Copied> {
        let (func, mut found) = (module.entry(), None::<Copied>);
        let (mut first, mut end, mut widest) = (i64::MAX, 0, 0);
        for (offset, field) in slot.fields.iter() {
            for &access in &field.accesses {
                let [_, data] = *func.insts[access].args else {
                    continue;
                };
                let (def, last) = (func.def(data)?, places[access]);
                let mut read = *def.mem()?;
                let source = match def.op {
                    Op::Param => Source::Parameter(*module.kernel.piece_at(read.offset as u32)?.1),
                    Op::Load if read.invariant && def.results.len() == 1 => {
                        Source::Memory(def.args[0])
                    }
                    _ => return None,
                };
                read.offset -= *offset as i32;
                let copy = found.get_or_insert(Copied { source, read, last });
                if (copy.source, copy.read.offset) != (source, read.offset)
                    || (copy.last.scope_end, copy.last.loops) != (last.scope_end, last.loops)
                    || i64::from(read.width.bytes(func.ty(data))) != field.size
                {
                    return None;
                }
                copy.last.number = copy.last.number.max(last.number);
                (first, end) = (first.min(*offset), end.max(offset + field.size));
                widest = widest.max(field.size);
            }
        }
        let (copy, Imm::Object(object)) = (found?, func.def(slot.alloca)?.imm) else {
            return None;
        };
        let ObjectKind::Private { size } = module.objects[object].kind else {
            return None;
        };
        // A load follows the whole copy, stays within what that read, and needs no more alignment.
        let is_served = slot.indexed.iter().all(|load| {
            func.insts[load.access].op == Op::Load
                && (copy.last.number..=copy.last.scope_end).contains(&places[load.access].number)
                && first <= load.least
                && (load.most + load.size).min(size.into()) <= end
                && load.size <= widest
        });
        is_served.then_some(copy)
    }
}

/// Says whether it changed any. Leaves dead code.
pub fn read_originals(module: &mut Module, slots: &[Slot]) -> bool {
    if slots.iter().all(|slot| slot.indexed.is_empty()) {
        return false;
    }
    let mut places = Table::filled(module.entry().insts.len(), Place::default());
    number(
        module.entry(),
        module.entry().body,
        Place::default(),
        &mut places,
    );
    let (mut copies, mut divergence) = (Vec::new(), None);
    for slot in slots {
        let Some(copy) = Copied::of(module, slot, &places) else {
            continue;
        };
        // Lanes' locals lie side by side and their originals do not, so a copy that is read over and over pays.
        let is_reused =
            (slot.indexed.iter()).any(|load| places[load.access].loops > copy.last.loops + 1);
        let pays = matches!(copy.source, Source::Memory(pointer) if is_reused
            && divergence.get_or_insert_with(|| Divergence::of(module.entry())).is_divergent(pointer));
        copies.push_some((!pays).then_some((slot, copy)));
    }
    let mut addresses = Additions::default();
    for (slot, copy) in &copies {
        for load in &slot.indexed {
            addresses.insert(Stmt::Inst(load.access), redirect(module, load.access, copy));
        }
    }
    let changed = !addresses.is_empty();
    insert_around(module.entry_mut(), addresses, Additions::default());
    changed
}

/// Makes a load read the original, and gives the statements that compute its address.
fn redirect(module: &mut Module, load: InstId, copy: &Copied) -> Vec<Stmt> {
    let (mut stmts, mut read) = (Vec::new(), copy.read);
    let access = module.entry().insts[load].clone();
    let (own, loc) = (*access.mem().expect("it is a load"), access.loc);
    let start = match copy.source {
        Source::Memory(pointer) => pointer,
        Source::Parameter(Piece { offset, align, .. }) => {
            let kind = ObjectKind::Argument { param: offset };
            let known = module.objects.iter().find(|other| other.1.kind == kind);
            let object = (known.map(|other| other.0))
                .unwrap_or_else(|| module.objects.push(ObjectData { kind, align }));
            (read.object, read.invariant) = (Some(object), true);
            read.offset -= offset as i32;
            let func = module.entry_mut();
            let address = func.add_inst(
                Op::Addr,
                Imm::Object(object),
                Vec::new(),
                &[Type::GLOBAL],
                loc,
            );
            stmts.push(Stmt::Inst(address));
            func.insts[address].result()
        }
    };
    let func = module.entry_mut();
    let offset = offset_in_allocation(func, &mut stmts, access.args[0], loc);
    let varying = append(func, &mut stmts, Op::SExt, &[offset], Type::I64, loc);
    let fixed = func.constant(Type::I64, i64::from(read.offset + own.offset) as u64);
    let mut pointer = start;
    for &bytes in &[varying, fixed] {
        pointer = append(
            func,
            &mut stmts,
            Op::PtrAdd,
            &[pointer, bytes],
            func.ty(start),
            loc,
        );
    }
    (read.offset, read.width) = (0, own.width);
    read.align = own.width.bytes(data_type(func, &access));
    let inst = &mut func.insts[load];
    (inst.imm, inst.args) = (Imm::Mem(read), Few::One([pointer]));
    stmts
}
