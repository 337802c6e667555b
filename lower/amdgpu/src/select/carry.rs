//! Sums and differences with a carry, which is a lane mask like any other `bool`.

use super::{Selector, Val};
use crate::isa::Op::*;
use crate::mir::File;
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Op};

impl Selector<'_> {
    pub(super) fn with_carry(&mut self, inst: &ir::Inst) {
        let vals = [0, 1, 2].map_each(|n| self.val(inst.args[n]));
        let (op, vals) = match (inst.op, vals[2].bits()) {
            (Op::AddCarry, Some(0)) => (v_add_co_u32, &vals[..2]),
            (Op::AddCarry, _) => (v_add_co_ci_u32, &vals[..]),
            (_, Some(0)) => (v_sub_co_u32, &vals[..2]),
            _ => (v_sub_co_ci_u32, &vals[..]),
        };
        let mut step = self.build(op, vals);
        let (word, flag) = (inst.results.get(0), inst.results.get(1));
        let mask = self.program.new_tuple(File::Scalar, self.chip.mask_size());
        if self.uses[flag] > 0 {
            step.defs[1] = mask.into();
        }
        let result = self.finish(step);
        self.define(inst, word, result);
        self.define(inst, flag, Val::from(mask));
    }
}
