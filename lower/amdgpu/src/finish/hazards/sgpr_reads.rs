//! gfx12 may give a stale value for a scalar register whose pair the vector unit has ever read,
//! until the instruction that wrote it has been waited for.

use super::{VCC, results, sources};
use crate::finish::flow::Flow;
use crate::isa::{Format, Op};
use crate::mir::{File, Inst, Reg};
use crate::target::Chip;
use isowave_ir::lean::*;

/// The fields of `s_wait_alu` that wait, when zero, for the scalar unit's results, for the vector
/// unit's in VCC, and for its others in scalar registers.
const SA_SDST: i32 = 1;
const VA_VCC: i32 = 2;
const VA_SDST: i32 = 7 << 9;
const NO_WAIT: i32 = 0xff9f;

pub const SCALAR_RESULTS_WRITTEN: i32 = NO_WAIT & !SA_SDST;
pub const ALL_SGPRS_WRITTEN: i32 = NO_WAIT & !(SA_SDST | VA_VCC | VA_SDST);

/// A set of scalar registers.
type Scalars = u128;

const VCC_BITS: Scalars = 3 << VCC.index;
const EVEN: Scalars = Scalars::MAX / 3;

/// Those of `regs` that the hazard applies to: not M0 or the exec mask.
fn scalars(regs: impl Iterator<Item = Reg>) -> Scalars {
    let affected = regs.such_that(|reg| reg.file == File::Scalar && reg.index <= VCC.index);
    affected.gather(0, |set, reg| set | ((1 << reg.size) - 1) << reg.index)
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Uncommitted {
    /// The pairs that the vector unit has read.
    tracked: Scalars,
    /// Those of their registers that each unit has written since the last wait.
    by_scalar_unit: Scalars,
    by_vector_unit: Scalars,
}

impl Uncommitted {
    /// The vector unit's results that have the same counters as any of `regs`.
    fn counted_with(&self, regs: Scalars) -> Scalars {
        let pending = self.by_vector_unit & regs;
        let all_of = |kind: Scalars| if pending & kind != 0 { kind } else { 0 };
        all_of(VCC_BITS) | all_of(!VCC_BITS)
    }
}

impl Flow for Uncommitted {
    fn join(&mut self, other: &Uncommitted) -> bool {
        let before = *self;
        self.tracked |= other.tracked;
        self.by_scalar_unit |= other.by_scalar_unit;
        self.by_vector_unit |= other.by_vector_unit;
        *self != before
    }

    fn step(&mut self, inst: &Inst, _: &Chip, before: &mut Vec<Inst>) {
        match inst.op.row().format {
            // The hardware holds these back until all scalar registers are written.
            Format::Smem | Format::Mubuf | Format::Mimg => {
                (self.by_scalar_unit, self.by_vector_unit) = (0, 0);
                return;
            }
            Format::Flat | Format::Ds => return,
            _ => {}
        }
        let (is_valu, jumps) = (inst.op.is_valu(), inst.op == Op::s_setpc_b64);
        let read = if jumps {
            Scalars::MAX
        } else {
            scalars(sources(inst))
        };
        let mut fields = 0;
        if self.by_scalar_unit & read != 0 {
            (fields, self.by_scalar_unit) = (SA_SDST, 0);
        }
        // The scalar unit waits for the vector unit by itself.
        let awaited = self.counted_with(read);
        if is_valu || jumps {
            fields |= if awaited & VCC_BITS != 0 { VA_VCC } else { 0 };
            fields |= if awaited & !VCC_BITS != 0 { VA_SDST } else { 0 };
        }
        self.by_vector_unit &= !awaited;
        if !is_valu && read & self.tracked & !VCC_BITS != 0 {
            self.by_vector_unit &= VCC_BITS;
        }
        if fields != 0 {
            before.push(Inst::bare(Op::s_waitcnt_depctr).with_imm(NO_WAIT & !fields));
        }
        if is_valu {
            self.tracked |= 3 * ((read | read >> 1) & EVEN);
        }
        let written = scalars(results(inst)) & self.tracked;
        self.by_scalar_unit &= !(written & VCC_BITS);
        self.by_vector_unit &= !(written & VCC_BITS);
        match is_valu {
            true => self.by_vector_unit |= written,
            false => self.by_scalar_unit |= written,
        }
    }
}
