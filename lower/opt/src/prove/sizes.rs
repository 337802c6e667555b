//! Finds what hardly any launch makes large, and costs instructions if it may be: the 64-bit numbers
//! that are the sizes of a grid or the ends of loops, and the slices that have an index such as `y * width + x`.

use isowave_ir::lean::*;
use isowave_ir::{Def, Function, Inst, Module, Object, ObjectKind, Op, Pin, Type, Value};

use crate::indices::is_loaded;
use crate::shape::is_shared_by_block;

/// How much longer an address, a counter or a product is in 64 bits.
const WIDE_COST: u64 = 3;

#[derive(Clone, Copy, Default)]
struct Uses {
    /// It ends a loop, or limits or divides a number of 32 bits.
    is_size: bool,
    is_compared: bool,
    /// It is a factor or a divisor.
    scales: bool,
    cost: u64,
}

#[derive(Default)]
pub struct Sizes {
    /// The parameters and what is computed from them alone, with their uses if they may need 64 bits.
    given: Map<Value, Option<Uses>>,
    /// The addresses whose indices are computed in 64 bits: their slices, and what they cost.
    addresses: Map<Value, (Object, u64)>,
}

impl Sizes {
    /// Takes each instruction in turn, with how often it is thought to run.
    pub fn note(&mut self, module: &Module, inst: &Inst, weight: u64) {
        let func = module.entry();
        if let Some(is_wide) = self.is_given(func, inst) {
            self.given
                .insert(inst.result(), is_wide.then(Uses::default));
        }
        match (inst.op, &*inst.args) {
            (op @ (Op::LtU | Op::LeU | Op::MinU | Op::Mul | Op::DivU | Op::RemU), &[a, b]) => {
                let compares = matches!(op, Op::LtU | Op::LeU | Op::MinU);
                for &(own, other) in &[(a, b), (b, a)] {
                    if compares && let Def::LoopParam(label, at) = func.values[other].def {
                        self.end_loop(own, weight);
                        self.end_loop(func.constructs[label].args()[at as usize], weight);
                    }
                    if let Some(Some(uses)) = self.given.get_mut(&own) {
                        let divides = matches!(op, Op::DivU | Op::RemU) && own == b;
                        uses.is_size |= (compares || divides) && is_narrow(func, other, 3)
                            || op == Op::MinU && func.def(own).is_some_and(|own| own.op == Op::Add);
                        uses.is_compared |= compares;
                        uses.scales |= op == Op::Mul || divides;
                        uses.cost += if compares { 1 } else { WIDE_COST };
                    }
                }
            }
            (_, &[pointer, ..])
                if let Some(slice) = inst.mem().and_then(|mem| mem.object)
                    && let ObjectKind::Buffer { pin, element, .. } = module.objects[slice].kind
                    && pin == Pin::Global
                    && element > 0
                    && is_costly(func, pointer, 7) =>
            {
                // A loop steps the others.
                let is_computed = weight == 1 || has_loaded_offset(func, pointer);
                let cost = if is_computed { WIDE_COST * weight } else { 0 };
                self.addresses.insert(pointer, (slice, cost));
            }
            _ => {}
        }
    }

    /// Whether the result may need 64 bits, if it comes from parameters alone. A difference does not
    /// count, since it may be negative where it is not used.
    fn is_given(&self, func: &Function, inst: &Inst) -> Option<bool> {
        let is_wide = |at: usize| match func.is_literal(inst.args[at]) {
            true => Some(false),
            false => Some(self.given.get(&inst.args[at])?.is_some()),
        };
        let may_be_wide = match inst.op {
            Op::Param => true,
            Op::ZExt => is_wide(0)?,
            Op::Add | Op::Mul | Op::Shl => is_wide(0).and(is_wide(1)).map(|_| true)?,
            Op::ShrU | Op::DivU => is_wide(1).and(is_wide(0))?,
            Op::MinU => is_wide(0)? & is_wide(1)?,
            _ => return None,
        };
        Some(may_be_wide && func.ty(inst.result()) == Type::I64)
    }

    fn end_loop(&mut self, end: Value, weight: u64) {
        if let Some(Some(uses)) = self.given.get_mut(&end) {
            uses.is_size = true;
            uses.cost += WIDE_COST * weight;
        }
    }

    /// The sizes, each with what its high half costs. A seed, a signed stride or an offset is none of them.
    pub fn numbers(&self) -> Vec<(Value, u64)> {
        let chosen = |&(value, uses): &(Value, Option<Uses>)| {
            let uses = uses?;
            (uses.is_size || uses.is_compared && uses.scales).then_some((value, uses.cost))
        };
        self.given.iter().map_some(chosen).collect_vec()
    }

    /// The slices, and what their wide indices cost.
    pub fn slices(&self) -> (Set<Object>, u64) {
        let (mut slices, mut total) = (Set::default(), 0);
        for &(slice, cost) in self.addresses.values() {
            slices.insert(slice);
            total += cost;
        }
        (slices, total)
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

/// Whether a value has 32 bits, but for a constant that is added to it.
fn is_narrow(func: &Function, value: Value, depth: u32) -> bool {
    func.def(value).is_some_and(|inst| match inst.op {
        Op::Add if !func.is_literal(inst.args[1]) => false,
        Op::Add | Op::ShrU | Op::DivU => depth > 0 && is_narrow(func, inst.args[0], depth - 1),
        op => op == Op::ZExt,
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
