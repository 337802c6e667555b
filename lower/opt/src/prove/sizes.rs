//! Finds what hardly any launch makes large, and costs instructions if it may be: the 64-bit numbers
//! that are compared or divided, and the slices that have an index such as `y * width + x`.

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, InstId, Module, Object, ObjectKind, Op, Pin, Type, Value};
use isowave_precondition::{Binary, Id};

use super::bounds::Bounds;
use crate::indices::is_loaded;
use crate::shape::is_shared_by_block;

/// How much longer an address or a counter is in 64 bits.
const WIDE_COST: u64 = 3;
const DIVISION_COST: u64 = 10;
/// More would take the room that the test needs for checks.
const MAX_OPERANDS: usize = 128;

#[derive(Default)]
pub struct Sizes {
    /// The conditions of checks, which have tests of their own.
    checks: Set<Value>,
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
        sizes
    }

    /// Takes each instruction in turn, with how often it is thought to run.
    pub fn note(&mut self, module: &Module, bounds: &mut Bounds, id: InstId, weight: u64) {
        let (func, inst) = (module.entry(), &module.entry().insts[id]);
        match (inst.op, &*inst.args) {
            (Op::LtU | Op::LeU | Op::MinU | Op::DivU | Op::RemU, &[a, _])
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
            if let (Def::LoopParam(label, at), Op::LtU | Op::LeU) = (func.values[arg].def, inst.op)
            {
                (value, cost) = (func.constructs[label].args()[at as usize], WIDE_COST);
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
        let divides = matches!(inst.op, Op::DivU | Op::RemU);
        (!found.is_empty()).then_some(if divides { DIVISION_COST } else { cost })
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
