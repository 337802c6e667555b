//! Gives a row of a grid an address of its own, where several of its elements are used.
//!
//! `&p[row + column]` takes a 64-bit sum, a shift and another sum. From `&p[row]`, a column of 32 bits
//! takes one widening multiply-add. Needs dead code removed.

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, Inst, InstId, Op, Stmt, Table, Type, Value};

use crate::dead::remove_dead;
use crate::edit::{Additions, append, insert_around};

/// A pointer, the wide part of an index, and the shift that makes bytes of it.
type Row = (Value, Value, Option<Value>);

struct Element {
    address: InstId,
    index: Value,
    column: Value,
}

pub fn share_rows(func: &mut Function) {
    let (mut rows, mut order) = (Map::<Row, Vec<Element>>::default(), Vec::new());
    func.walk(func.body, &mut |stmt| {
        if let Stmt::Inst(id) = stmt {
            order.push(id);
            if let Some((row, element)) = element(func, id) {
                rows.entry(row).or_default().push(element);
            }
        }
    });
    if rows.values().all(|elements| elements.len() < 2) {
        return;
    }
    let (needed, mut times) = (needed_anyway(func), Table::filled(func.insts.len(), 0));
    for (time, id) in (0..).beside(order.each()) {
        times[id] = time;
    }
    let (mut before, mut after) = (Additions::default(), Additions::default());
    for ((pointer, start, shift), elements) in rows.iter() {
        let elements = elements.iter().such_that(|element| !needed[element.index]);
        let (elements, defs) = (elements.collect_vec(), [*pointer, *start]);
        let [Def::Inst(a), Def::Inst(b)] = defs.map_each(|value| func.values[value].def) else {
            continue;
        };
        if elements.len() < 2 {
            continue;
        }
        let last = if times[a] < times[b] { b } else { a };
        let bytes = |func: &mut Function, stmts: &mut Vec<Stmt>, index, at: InstId| {
            let loc = func.insts[at].loc;
            shift.map_or(index, |by| {
                append(func, stmts, Op::Shl, &[index, by], Type::I64, loc)
            })
        };
        let (ty, loc) = (func.ty(*pointer), func.insts[last].loc);
        let after = after.entry(Stmt::Inst(last)).or_default();
        let offset = bytes(func, after, *start, last);
        let row = append(func, after, Op::PtrAdd, &[*pointer, offset], ty, loc);
        for &Element {
            address,
            mut column,
            ..
        } in elements
        {
            let (before, loc) = (
                before.entry(Stmt::Inst(address)).or_default(),
                func.insts[address].loc,
            );
            // The back ends find a widening product by the extension.
            if func.args_of(column, Op::ZExt).is_none() {
                let low = append(func, before, Op::Trunc, &[column], Type::I32, loc);
                column = append(func, before, Op::ZExt, &[low], Type::I64, loc);
            }
            let offset = bytes(func, before, column, address);
            func.insts[address].args = [row, offset].into();
        }
    }
    insert_around(func, before, after);
    remove_dead(func);
}

fn element(func: &Function, address: InstId) -> Option<(Row, Element)> {
    let inst = &func.insts[address];
    let (Op::PtrAdd, &[pointer, offset]) = (inst.op, &*inst.args) else {
        return None;
    };
    let (index, shift) = match func.args_of(offset, Op::Shl) {
        Some(&[index, by]) if func.is_literal(by) => (index, Some(by)),
        _ => (offset, None),
    };
    let &[a, b] = func.args_of(index, Op::Add)? else {
        return None;
    };
    let is_extended = |&value: &Value| func.args_of(value, Op::ZExt).is_some();
    let is_capped = |args: &[Value]| args.iter().any(is_extended);
    let is_narrow =
        |value| is_extended(&value) || func.args_of(value, Op::MinU).is_some_and(is_capped);
    let (start, column) = if is_narrow(a) { (b, a) } else { (a, b) };
    let element = Element {
        address,
        index,
        column,
    };
    (func.ty(pointer) == Type::GLOBAL && is_narrow(column) && !is_narrow(start))
        .then_some(((pointer, start, shift), element))
}

/// The values that serve more than addresses, as an index does that is checked.
fn needed_anyway(func: &Function) -> Table<Value, bool> {
    let (mut others, mut insts) = (func.use_counts(), Vec::<&Inst>::new());
    func.walk_insts(func.body, |inst| insts.push(inst));
    for inst in insts.iter().rev() {
        match inst.op {
            Op::PtrAdd => others[inst.args[1]] -= 1,
            Op::Shl if others[inst.result()] == 0 => others[inst.args[0]] -= 1,
            _ => {}
        }
    }
    let mut needed = Table::default();
    for &uses in others.values() {
        needed.push(uses > 0);
    }
    needed
}
