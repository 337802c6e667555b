//! Finds what hardly any launch makes large, and costs instructions if it may be: the 64-bit numbers
//! that are compared or divided, and the slices that have an index such as `y * width + x`.

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, InstId, Module, Object, ObjectKind, Op, Pin, Type, Value};
use isowave_precondition::{Binary, Id};

use super::bounds::Bounds;
use crate::indices::is_loaded;
use crate::shape::{self, is_shared_by_block};

/// How much longer an address or a counter is in 64 bits.
const WIDE_COST: u64 = 3;
/// The same for a division, or a conversion to a float.
const LONG_COST: u64 = 10;
/// More would take the room that the test needs for checks.
const MAX_OPERANDS: usize = 128;

#[derive(Default)]
pub struct Sizes {
    /// The conditions of checks, which have tests of their own.
    checks: Set<Value>,
    /// The conditions that end loops.
    tests: Set<Value>,
    pub params: Set<Value>,
    /// Other operands of instructions, each with its bounds where it is read.
    pub operands: Map<(InstId, usize), Id>,
    pub slices: Set<Object>,
    addresses: Set<Value>,
    /// An estimate of the instructions that their high halves take.
    pub cost: u64,
}

impl Sizes {
    pub fn new(func: &Function) -> Self {
        let mut sizes = Self::default();
        func.walk_insts(func.body, |inst| {
            if inst.op == Op::Assert {
                sizes.checks.insert(inst.args[0]);
            }
        });
        for &(_, label) in &shape::loops(func) {
            let stmts = func.regions[shape::body(func, label)].stmts.iter();
            (sizes.tests).extend(stmts.map_some(|&stmt| Some(shape::guard(func, stmt)?.0)));
        }
        sizes
    }

    /// Takes each instruction in turn, with how often it is thought to run.
    pub fn note(&mut self, module: &Module, bounds: &mut Bounds, id: InstId, weight: u64) {
        let (func, inst) = (module.entry(), &module.entry().insts[id]);
        match (inst.op, &*inst.args) {
            (Op::Mul, factors) if weight > 1 => {
                // A loop then steps a pointer by one widening multiply-add.
                let is_small = factors.iter().any(|factor| self.params.contains(factor));
                self.cost += weight * u64::from(is_small);
            }
            (Op::LtU | Op::LeU | Op::MinU | Op::DivU | Op::RemU | Op::UToF, &[a, ..])
                if func.ty(a) == Type::I64
                    && !self.checks.contains(&inst.result())
                    && self.operands.len() < MAX_OPERANDS =>
            {
                self.cost += weight * self.numbers(func, bounds, id).unwrap_or(0);
            }
            (_, &[pointer, ..])
                if let Some(slice) = inst.mem().and_then(|mem| mem.object)
                    && let ObjectKind::Buffer { pin, element, .. } = module.objects[slice].kind
                    && pin == Pin::Global
                    && element > 0
                    && is_costly(func, pointer, 7)
                    && self.addresses.insert(pointer) =>
            {
                self.slices.insert(slice);
                // A loop steps the others.
                if weight == 1 || has_loaded_offset(func, pointer) {
                    self.cost += WIDE_COST * weight;
                }
            }
            _ => {}
        }
    }

    /// Gives what the instruction saves, if both its operands are likely to be small. A loop's counter
    /// becomes so with its start and its end.
    fn numbers(&mut self, func: &Function, bounds: &mut Bounds, id: InstId) -> Option<u64> {
        let inst = &func.insts[id];
        let is_param = |value| func.args_of(value, Op::Param).is_some();
        let (mut found, mut cost) = (Few::None, 1);
        for (at, &arg) in inst.args.iter().enumerate() {
            let mut value = arg;
            // The loop passes must still know a counter, its cap and its test when they see them.
            let is_counted = inst.op == Op::MinU || self.tests.contains(&inst.result());
            let stepped = func.args_of(arg, Op::Add).filter(|_| is_counted);
            if let Some(start) = stepped
                .unwrap_or(&[arg])
                .iter()
                .find_map(|&part| start_of(func, part))
                && (is_counted || matches!(inst.op, Op::LtU | Op::LeU))
            {
                (value, cost) = (start, WIDE_COST);
                if !is_param(value) {
                    continue;
                }
            }
            let is_small = func.as_const(value).is_some_and(|bits| bits >> 32 == 0);
            if !is_small && func.args_of(value, Op::ZExt).is_none() {
                bounds.refuel();
                let bound = bounds.unsigned_value(value);
                let most = bounds.program.constant(u32::MAX.into());
                if !bounds.program.is_likely(bound, most, false) {
                    // Beside a small number, a float is cast in 32 bits.
                    let is_cast = func.def(value).is_some_and(|def| def.op == Op::FToU);
                    if inst.op == Op::MinU || is_cast && matches!(inst.op, Op::LtU | Op::LeU) {
                        cost = WIDE_COST;
                        continue;
                    }
                    return None;
                }
                found.push_all(
                    bounds
                        .program
                        .has_input(bound)
                        .then_some((at, value, bound)),
                );
            }
        }
        for &(at, value, bound) in &found {
            if is_param(value) {
                self.params.insert(value);
            } else {
                let reached = bounds.reached();
                let bound = bounds.program.binary(Binary::Given, bound, reached);
                self.operands.insert((id, at), bound);
                cost += 1;
            }
        }
        let is_long = matches!(inst.op, Op::DivU | Op::RemU | Op::UToF);
        (!found.is_empty()).then_some(if is_long { LONG_COST } else { cost })
    }
}

/// The first value of a loop's parameter.
fn start_of(func: &Function, value: Value) -> Option<Value> {
    match func.values[value].def {
        Def::LoopParam(label, at) => Some(func.constructs[label].args()[at as usize]),
        _ => None,
    }
}

fn has_loaded_offset(func: &Function, pointer: Value) -> bool {
    let offset = func
        .args_of(pointer, Op::PtrAdd)
        .and_then(|args| func.def(args[1]));
    offset.is_some_and(|offset| {
        offset
            .args
            .iter()
            .any(|&index| is_loaded(func, index, &|_| true))
    })
}

/// Whether an address has arithmetic on two variables, in 64 bits, that differs between threads.
fn is_costly(func: &Function, value: Value, depth: u32) -> bool {
    let Some(inst) = func.def(value).filter(|_| depth > 0) else {
        return false;
    };
    match inst.op {
        Op::Add | Op::Sub | Op::Shl | Op::Mul if !func.is_literal(inst.args[1]) => {
            !is_shared_by_block(func, value, 6)
        }
        Op::PtrAdd | Op::Add | Op::Shl | Op::Mul => {
            (inst.args.iter()).any(|&arg| is_costly(func, arg, depth - 1))
        }
        _ => false,
    }
}
