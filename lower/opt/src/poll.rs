//! Makes sure that a launch ends after a panic.
//!
//! A loop that hears from other threads may be waiting for one that has panicked. In a kernel that can
//! panic, each loop whose end may hang on what it hears checks the status record now and then.

use isowave_ir::lean::*;
use isowave_ir::{
    Def, Exit, Flags, Function, Imm, Label, Mem, Module, Op, Order, Stmt, Table, Type, Value,
    status,
};

use crate::edit::{append, branch};
use crate::shape::{self, Loop, guard};

const HEARS: Flags = Flags::ATOMIC.with(Flags::CONVERGENT);

/// One round in so many reads the record. That takes longer than most rounds do, since it passes the nearest cache.
const PERIOD: u64 = 64;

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
    loops.keep(|&(_, label)| may_wait(func, label, &uses, calls_listen));
    for &(_, label) in &loops {
        insert_check(func, label, site);
    }
}

fn may_wait(func: &Function, label: Label, uses: &Table<Value, u32>, calls_listen: bool) -> bool {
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
    listens
        && Loop::of(func, label)
            .is_some_and(|shape| !shape.is_counted() && !ends_by_itself(func, &shape))
}

/// Whether each way out of a loop is a test that no other thread can sway.
fn ends_by_itself(func: &Function, shape: &Loop) -> bool {
    let (mut inside, mut needed) = (Set::default(), Vec::new());
    inside.extend(shape.params.iter().copied());
    for &stmt in &func.regions[shape.body].stmts {
        match (stmt, guard(func, stmt)) {
            (Stmt::Inst(inst), _) => inside.extend(func.insts[inst].results.iter()),
            (_, Some((cond, _))) => needed.push(cond),
            (Stmt::Construct(inner), _) if shape::is_left(func, inner) => return false,
            (Stmt::Construct(inner), _) => {
                inside.extend(func.constructs[inner].results.iter().copied())
            }
        }
    }
    let (has_test, mut seen) = (!needed.is_empty(), Set::default());
    while let Some(value) = needed.pop() {
        match (func.values[value].def, func.def(value)) {
            _ if !inside.contains(&value) || !seen.insert(value) => {}
            (Def::LoopParam(_, at), _) => needed.push(shape.next[at as usize]),
            (_, Some(inst))
                if inst.op.is_pure()
                    || inst.op == Op::Load && inst.mem().is_some_and(|mem| mem.invariant) =>
            {
                needed.extend_from_slice(&inst.args)
            }
            _ => return false,
        }
    }
    has_test
}

/// The record is already claimed when this `assert` fails, so which site it names does not matter.
fn insert_check(func: &mut Function, label: Label, site: Imm) {
    let (loc, body) = (func.constructs[label].loc, shape::body(func, label));
    let [zero, one, mask] = [0, 1, PERIOD - 1].map_each(|bits| func.constant(Type::I32, bits));
    let (rounds, mut bottom) = (func.add_loop_param(label, zero), Vec::new());
    let next = append(func, &mut bottom, Op::Add, &[rounds, one], Type::I32, loc);
    let phase = append(func, &mut bottom, Op::And, &[next, mask], Type::I32, loc);
    let cond = append(func, &mut bottom, Op::Eq, &[phase, zero], Type::Bool, loc);
    let mut then = Vec::new();
    let mut add = |op, imm, args: Vec<Value>, types: &[Type]| {
        let inst = func.add_inst(op, imm, args, types, loc);
        then.push(Stmt::Inst(inst));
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

    bottom.push(Stmt::Construct(branch(func, cond, then, &[], loc)));
    func.regions[body].stmts.append(&mut bottom);
    if let Exit::Continue(_, args) = &mut func.regions[body].exit {
        args.push(next);
    }
}
