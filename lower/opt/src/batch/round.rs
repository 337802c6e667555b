//! What the body of a loop has in it.

use isowave_ir::lean::*;
use isowave_ir::{Flags, Function, Imm, Label, Op, Order, Site, Stmt, Type, Value};

use crate::fold::Hints;
use crate::memory::alias::bytes_of;
use crate::shape;

/// A division or a root counts as so many statements.
const SLOW_SIZE: usize = 12;

#[derive(Default)]
pub struct Round {
    pub size: usize,
    pub constructs: Vec<Label>,
    /// It has only branches, checks, barriers, quick arithmetic and plain accesses,
    pub is_plain: bool,
    /// and perhaps divisions, roots, relaxed atomics and operations of the whole wave.
    pub is_heavy: bool,
    pub is_convergent: bool,
    /// Outside its branches.
    pub has_whole_wave: bool,
    pub has_barrier: bool,
    pub loads: bool,
    pub global_bytes: u32,
    /// It loads from global memory outside its branches.
    pub loads_first: bool,
    pub checks: Vec<Check>,
    pub defined: Set<Value>,
}

pub struct Check {
    pub cond: Value,
    pub site: Site,
    /// It is in a branch.
    pub is_nested: bool,
}

impl Round {
    pub fn of(func: &Function, label: Label, hints: &Hints) -> Round {
        let mut round = Round {
            is_plain: true,
            ..Round::default()
        };
        let body = shape::body(func, label);
        let mut outer = func.regions[body].stmts.iter().peekable();
        func.walk(body, &mut |stmt| {
            let is_nested = outer.next_if_eq(&&stmt).is_none();
            round.size += 1;
            let inst = match stmt {
                Stmt::Inst(inst) => &func.insts[inst],
                Stmt::Construct(inner) => {
                    round.is_plain &= !func.constructs[inner].is_loop();
                    (round.defined).extend(func.constructs[inner].results.iter().copied());
                    return round.constructs.push(inner);
                }
            };
            round.defined.extend(inst.results.iter());
            round.is_convergent |= shape::is_convergent(inst.op);
            round.has_whole_wave |= inst.op.is(Flags::WHOLE_WAVE) && !is_nested;
            round.has_barrier |= inst.op.is(Flags::BARRIER);
            match inst.op {
                Op::Load => {
                    round.loads = true;
                    if let Some((pointer, start, end)) = bytes_of(func, inst)
                        && func.ty(pointer) == Type::GLOBAL
                    {
                        round.global_bytes += (end - start) as u32;
                        round.loads_first |= !is_nested;
                    }
                }
                Op::Assert if let Imm::Site(site) = inst.imm => round.checks.push(Check {
                    cond: inst.args[0],
                    site,
                    is_nested,
                }),
                // It becomes a product.
                Op::DivU | Op::RemU | Op::DivS | Op::RemS if func.is_literal(inst.args[1]) => {
                    round.size += 2
                }
                Op::Store | Op::Uniform => {}
                op if op.is(Flags::BARRIER) || op.is_cheap() => {}
                op if op.is_pure() => {
                    // Each division of 64-bit integers is long, and has a branch.
                    round.is_plain &= inst.args.iter().all(|&arg| {
                        func.ty(arg) != Type::I64
                            || func.args_of(arg, Op::ZExt).is_some()
                            || hints.range(arg).fits_u32()
                    });
                    (round.is_heavy, round.size) = (true, round.size + SLOW_SIZE);
                }
                op => {
                    let is_relaxed = inst.mem().is_some_and(|mem| mem.order == Order::Relaxed);
                    // As NVIDIA's reductions and scans are, unlike its matrix products.
                    let is_small = op == Op::PtxValue && inst.args.len() <= 2;
                    round.is_plain &=
                        op.is(Flags::WHOLE_WAVE) || is_small || op.is(Flags::ATOMIC) && is_relaxed;
                    round.is_heavy = true;
                }
            }
        });
        round
    }
}
