//! Pairs of instructions that can issue together if their registers turn out to suit.

use crate::isa::Op;
use crate::mir::{Inst, Operand, Program};
use isowave_ir::lean::*;

/// Each bank of vector registers has one read port for each source.
pub const BANKS: u32 = 4;

/// The virtual vector registers of an instruction that can be half of a `v_dual`.
#[derive(Clone, Copy, Debug)]
pub struct Half {
    pub result: u32,
    /// The source whose register the result should have.
    pub accumulator: Option<u32>,
    sources: [Option<u32>; 2],
    commutes: bool,
    can_lead: bool,
}

impl Half {
    pub fn of(inst: &Inst) -> Option<Half> {
        let op = match (inst.op, inst.srcs.get(2)) {
            (Op::v_fma_f32, Some(Operand::Const(_))) => Op::v_fmaak_f32,
            (Op::v_fma_f32, Some(sum)) if sum.is_vector() => Op::v_fmac_f32,
            (op, _) => op,
        };
        let is_modified = inst.neg | inst.abs != 0 || inst.dpp().is_some() || inst.clamp;
        if op.dual_code().is_none() || is_modified {
            return None;
        }
        let vector =
            |operand: Option<&Operand>| Some(operand.filter(|it| it.is_vector())?.reg()?.index);
        let commutes = inst.op == Op::v_fma_f32
            || op
                .mirror()
                .is_some_and(|mirror| mirror.dual_code().is_some());
        let sources = match [vector(inst.srcs.first()), vector(inst.srcs.get(1))] {
            [first, None] if commutes => [None, Some(first?)],
            [_, None] if inst.srcs.len() > 1 => return None,
            sources => sources,
        };
        let commutes = commutes && sources[0].is_some();
        Some(Half {
            result: vector(inst.defs.first())?,
            accumulator: vector(inst.srcs.get(2)),
            sources,
            commutes,
            can_lead: op.can_lead_dual(),
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Dual {
    pub halves: [Half; 2],
    pub loop_depth: u32,
}

impl Dual {
    pub fn registers(&self) -> impl Iterator<Item = u32> {
        let each = |half: Half| [Some(half.result), half.sources[0], half.sources[1]];
        self.halves.each().flat_each(each).flat()
    }

    /// Whether the pair can issue, if `distance` says how far apart two registers are where that is known.
    pub fn suits(&self, distance: impl Fn(u32, u32) -> Option<u32>) -> bool {
        let [x, y] = &self.halves;
        let differ = |a: Option<u32>, b: Option<u32>, modulus: u32| match (a, b) {
            (Some(a), Some(b)) => !matches!(distance(a, b), Some(apart) if apart % modulus == 0),
            _ => true,
        };
        let ports = |first: usize| {
            differ(x.sources[0], y.sources[first], BANKS)
                && differ(x.sources[1], y.sources[1 - first], BANKS)
        };
        (x.can_lead || y.can_lead)
            && differ(Some(x.result), Some(y.result), 2)
            && (ports(0) || (x.commutes || y.commutes) && ports(1))
    }

    /// The same before allocation. Two halves that share a source suit too rarely to plan for.
    pub fn may_suit(&self, program: &Program) -> bool {
        let [x, y] = &self.halves;
        let tuple = |index: u32| program.virtuals[index as usize].tuple.index;
        let is_shared = |source: &Option<u32>| source.is_some() && y.sources.contains(source);
        !x.sources.iter().any(is_shared)
            && self.suits(|a, b| (tuple(a) == tuple(b)).then(|| a.abs_diff(b)))
    }
}
