//! Finds the 64-bit parameters that are the sizes of a grid, such as `width: usize`. Hardly any launch
//! gives one 2^32 or more, and products and divisions are much shorter without that.

use isowave_ir::lean::*;
use isowave_ir::{Function, Op, Type, Value};

#[derive(Clone, Copy, Default)]
struct Uses {
    /// It is compared with a number of 32 bits, or divides one.
    meets_narrow: bool,
    is_compared: bool,
    /// It is a factor or a divisor.
    scales: bool,
}

/// A seed, a signed stride, an offset or the end of a loop over a whole buffer is none of them.
pub fn sizes(func: &Function) -> Vec<Value> {
    let mut params = Map::<Value, Uses>::default();
    func.walk_insts(func.body, |inst| match (inst.op, &*inst.args) {
        (Op::Param, _) if func.ty(inst.result()) == Type::I64 => {
            params.insert(inst.result(), Uses::default());
        }
        (op @ (Op::LtU | Op::LeU | Op::Mul | Op::DivU | Op::RemU), &[a, b]) => {
            for &(own, other) in &[(a, b), (b, a)] {
                let Some(uses) = params.get_mut(&own) else {
                    continue;
                };
                let (compares, divides) =
                    (matches!(op, Op::LtU | Op::LeU), op != Op::Mul && own == b);
                uses.is_compared |= compares;
                uses.scales |= op == Op::Mul || divides && !compares;
                uses.meets_narrow |=
                    (compares || divides) && func.args_of(other, Op::ZExt).is_some();
            }
        }
        _ => {}
    });
    let is_size = |(_, uses): &&(Value, Uses)| uses.meets_narrow || uses.is_compared && uses.scales;
    let sizes = params.iter().such_that(is_size).collect_vec();
    match sizes.iter().any(|(_, uses)| uses.scales) {
        true => sizes.iter().map(|(param, _)| *param).collect_vec(),
        false => Vec::new(),
    }
}
