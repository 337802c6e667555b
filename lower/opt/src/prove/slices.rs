//! Finds the slices whose indices would be cheaper in 32 bits, such as `y * width + x`.

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, Inst, Module, Object, ObjectKind, Op, Pin, Value};

use super::{WIDE_COST, is_at_most};
use crate::fold::Ranges;
use crate::indices::is_loaded;
use crate::shape::{is_shared_by_block, widened};

#[derive(Default)]
pub struct Slices {
    pub found: Set<Object>,
    addresses: Set<Value>,
    /// An estimate of the instructions that the high halves of their indices take.
    pub cost: u64,
}

impl Slices {
    /// Takes each instruction in turn, with how often it is thought to run.
    pub fn note(
        &mut self,
        module: &Module,
        ranges: &Ranges,
        inst: &Inst,
        weight: u64,
    ) -> Option<()> {
        let (func, slice) = (module.entry(), inst.mem()?.object?);
        let ObjectKind::Buffer {
            pin: Pin::Global,
            element: 1..,
            ..
        } = module.objects[slice].kind
        else {
            return None;
        };
        let pointer = *inst.args.first()?;
        if is_costly(func, ranges, pointer, 7) && self.addresses.insert(pointer) {
            self.found.insert(slice);
            let offset = func.def(func.args_of(pointer, Op::PtrAdd)?[1])?;
            // A loop steps the others, but each neighbour apart if its 32-bit sum may wrap.
            let gains = |&index: &Value| {
                is_loaded(func, index, &|_| true)
                    || widened(func, index).is_some_and(|low| has_constant(func, low, 2))
            };
            if weight == 1 || offset.args.iter().any(gains) {
                self.cost += WIDE_COST * weight;
            }
        }
        Some(())
    }
}

/// Whether an address has 64-bit arithmetic that differs between threads, or a constant that cannot
/// become an offset because a 32-bit sum may wrap.
fn is_costly(func: &Function, ranges: &Ranges, value: Value, depth: u32) -> bool {
    if let Some(low) = widened(func, value) {
        return has_constant(func, low, 2) || has_row(func, low);
    }
    if is_at_most(func, ranges, value, u32::MAX) {
        return false;
    }
    let Some(inst) = func.def(value).filter(|_| depth > 0) else {
        return matches!(func.values[value].def, Def::LoopParam(..) | Def::Result(..));
    };
    match inst.op {
        Op::Add | Op::Sub | Op::Shl | Op::Mul if !func.is_literal(inst.args[1]) => {
            !is_shared_by_block(func, value, 6)
        }
        Op::PtrAdd | Op::Add | Op::Shl | Op::Mul => {
            (inst.args.iter()).any(|&arg| is_costly(func, ranges, arg, depth - 1))
        }
        Op::Select => (inst.args[1..].iter()).any(|&arm| is_costly(func, ranges, arm, depth - 1)),
        _ => false,
    }
}

/// Whether a sum has a constant number of pitches, as in `k * n + i` or `(y + k) * n + i` for some `k`.
fn has_row(func: &Function, sum: Value) -> bool {
    let is_row = |&part: &Value| match func.def(part).map(|inst| (inst.op, &*inst.args)) {
        Some((Op::Mul, &[pitch, k])) if func.is_literal(k) => {
            func.args_of(pitch, Op::Param).is_some()
        }
        Some((Op::Mul, factors)) => factors.iter().any(|&row| has_constant(func, row, 1)),
        _ => false,
    };
    (func.args_of(sum, Op::Add)).is_some_and(|parts| parts.iter().any(is_row))
}

fn has_constant(func: &Function, sum: Value, depth: u32) -> bool {
    let has = |&part: &Value| func.is_literal(part) || has_constant(func, part, depth - 1);
    depth > 0 && (func.args_of(sum, Op::Add)).is_some_and(|parts| parts.iter().any(has))
}
