//! Makes sure that a launch ends after a panic.
//!
//! A loop that hears from other threads may be waiting for one that has panicked. In a kernel that can
//! panic, each such loop without a fixed count checks the status record every round.

use isowave_ir::lean::*;
use isowave_ir::{
    Flags, Function, Imm, Label, Mem, Module, Op, Order, Stmt, Table, Type, Value, status,
};

use crate::shape::{self, Loop};

const HEARS: Flags = Flags::ATOMIC.with(Flags::CONVERGENT);

/// The site of any check in the module.
pub fn any_site(module: &Module) -> Option<Imm> {
    let mut site = None;
    for func in module.functions.values() {
        func.walk_insts(func.body, |inst| {
            site = site.or((inst.op == Op::Assert).then_some(inst.imm))
        });
    }
    site
}

/// Runs before loops are rotated, while the counted ones are easy to tell.
pub fn poll_for_panics(module: &mut Module) {
    let mut loops = shape::loops(module.entry());
    let Some(site) = any_site(module) else {
        return;
    };
    let mut calls_listen = false;
    for &id in &module.call_order() {
        let func = &module.functions[id];
        if id != module.entry {
            func.walk_insts(func.body, |inst| {
                calls_listen |= inst.op != Op::Call && inst.op.is(HEARS)
            });
        }
    }
    let func = module.entry_mut();
    let uses = func.use_counts();
    loops.retain(|&(_, label)| may_wait(func, label, &uses, calls_listen));
    for &(_, label) in &loops {
        insert_check(func, label, site);
    }
}

fn may_wait(func: &Function, label: Label, uses: &Table<Value, u32>, calls_listen: bool) -> bool {
    let counted = Loop::of(func, label).is_some_and(|shape| shape.is_counted());
    let mut listens = false;
    for body in func.constructs[label].regions() {
        func.walk_insts(body, |inst| {
            let hears = inst.op.is(HEARS) && inst.results.iter().any(|result| uses[result] > 0);
            listens |= match inst.op {
                Op::Call => calls_listen,
                op => hears || op.is(Flags::BARRIER) || op == Op::Fence,
            };
        });
    }
    listens && !counted
}

/// The record is already claimed when this `assert` fails, so which site it names does not matter.
fn insert_check(func: &mut Function, label: Label, site: Imm) {
    let (loc, zero) = (func.constructs[label].loc, func.constant(Type::I32, 0));
    let body = shape::body(func, label);
    let mut add = |op, imm, args: Vec<Value>, types: &[Type]| {
        let inst = func.add_inst(op, imm, args, types, loc);
        func.regions[body].stmts.push(Stmt::Inst(inst));
        func.insts[inst].results.iter().collect_vec()
    };
    let record = add(Op::StatusPtr, Imm::None, Vec::new(), &[Type::GLOBAL]);
    let mem = Mem {
        offset: status::SITE as i32,
        ..Mem::atomic(Type::I32, Order::Relaxed)
    };
    let claimed = add(Op::AtomicLoad, Imm::Mem(mem), record, &[Type::I32]);
    let clear = add(Op::Eq, Imm::None, vec![claimed[0], zero], &[Type::Bool]);
    add(Op::Assert, site, clear, &[]);
}
