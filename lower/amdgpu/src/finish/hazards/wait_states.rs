//! CDNA's wait states: how many instructions must issue between two that share a register.

use super::{EXEC, VCC, register, results, sources};
use crate::finish::flow::{Flow, unite};
use crate::isa::{Flags, Format, Op, Packed};
use crate::mir::{File, Inst, Reg};
use crate::target::Chip;
use isowave_ir::lean::*;

/// What an instruction did with a register.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    /// The vector ALU wrote a scalar register.
    ScalarResult,
    VectorResult,
    TranscendentalResult,
    PackedResult,
    DotResult(Op),
    MatrixResult,
    MatrixAddend,
    Loaded,
    /// A store of more than two dwords has yet to read it.
    WideStoreData,
}

use Cause::*;

impl Cause {
    /// The most wait states that it can call for.
    fn lifetime(self) -> u8 {
        match self {
            MatrixResult => 8,
            ScalarResult => 5,
            MatrixAddend | DotResult(_) => 3,
            _ => 2,
        }
    }
}

/// The wait states that `inst` needs after `cause` on `reg`.
fn needed(cause: Cause, reg: Reg, inst: &Inst) -> u8 {
    let (op, is_valu) = (inst.op, inst.op.is_valu());
    if !is_valu && !op.is_vmem() && op.row().format != Format::Ds {
        return 0;
    }
    let mut reads = sources(inst).any(|src| src.overlaps(reg));
    // LLVM takes a buffer atomic to write all of its data.
    let written = results(inst).followed_by(inst.awaited().filter(|_| op.is_vmem()));
    let mut writes = written.any(|def| def.overlaps(reg));
    if op == Op::v_swap_b32 {
        (reads, writes) = (reads || writes, reads || writes);
    }
    let is_source = |n: usize| register(&inst.srcs[n]).is_some_and(|src| src.overlaps(reg));
    let reads_lane = matches!(op, Op::v_readlane_b32 | Op::v_readfirstlane_b32);
    let selects_lane = matches!(op, Op::v_readlane_b32 | Op::v_writelane_b32);
    let is_product = op.has(Flags::MATRIX);
    match cause {
        // gfx942 would do with one fewer after a product than gfx950.
        MatrixResult if is_product && (is_source(0) || is_source(1)) => 8,
        MatrixResult if is_product && reads && inst.srcs[2] != reg.into() => 6,
        MatrixResult if !is_product && (reads || writes) => 8,
        MatrixAddend if !is_product && writes => 3,
        MatrixResult | MatrixAddend => 0,
        DotResult(same) if same == op => 3 * u8::from(is_source(0) || is_source(1)),
        DotResult(_) if reads || writes => 3,
        DotResult(_) => 0,
        ScalarResult if op.is_vmem() && (reads || reg == EXEC) => 5,
        _ if !is_valu => 0,
        ScalarResult if reg == EXEC && inst.dpp().is_some() => 5,
        ScalarResult if reg == EXEC && (reads_lane || selects_lane || is_product) => 4,
        ScalarResult if reg == VCC && op.has(Flags::READS_VCC) => 4,
        ScalarResult if selects_lane && is_source(1) => 4,
        ScalarResult if reads => 2,
        ScalarResult => 0,
        WideStoreData if writes => 2,
        WideStoreData => 0,
        // A lane that DPP does not write keeps its old value, so the result counts as read.
        _ if inst.dpp().is_some() && (reads || writes) => 2,
        Loaded => 0,
        _ if is_product && reads => 2,
        _ if reads_lane && reads => 1,
        // `v_writelane_b32` also reads its result.
        TranscendentalResult
            if (reads || writes && op == Op::v_writelane_b32) && !op.has(Flags::TRANSCENDENTAL) =>
        {
            1
        }
        PackedResult if reads || writes => 1,
        _ => 0,
    }
}

/// Each event that may still matter, with the wait states since.
#[derive(Clone, Default)]
pub struct Recent(Vec<(Cause, Reg, u8)>);

impl Recent {
    fn pass(&mut self, states: u8) {
        self.0.retain_mut(|(cause, _, age)| {
            *age += states;
            *age < cause.lifetime()
        });
    }
}

impl Flow for Recent {
    fn join(&mut self, other: &Recent) -> bool {
        unite(&mut self.0, &other.0)
    }

    fn step(&mut self, inst: &Inst, _: &Chip, before: &mut Vec<Inst>) {
        // An ordinary result delays only what reads other lanes.
        let is_plain = inst.dpp().is_none() && !inst.op.has(Flags::MATRIX | Flags::CROSS_LANE);
        let mut missing = 0;
        for &(cause, reg, age) in &self.0 {
            if !(is_plain && matches!(cause, VectorResult | Loaded)) {
                missing = missing.max(needed(cause, reg, inst).saturating_sub(age));
            }
        }
        if missing > 0 {
            before.push(Inst::bare(Op::s_nop).with_imm(i32::from(missing) - 1));
        }
        self.pass(missing + 1);
        let op = inst.op;
        let swapped = inst.read().such_that(|_| op == Op::v_swap_b32);
        let awaited = inst.awaited().filter(|_| op.is_vmem());
        for reg in results(inst).followed_by(swapped).followed_by(awaited) {
            let cause = match reg.file {
                File::Scalar if op.is_valu() => ScalarResult,
                File::Scalar => continue,
                _ if !op.is_valu() => Loaded,
                _ if op.has(Flags::MATRIX) => MatrixResult,
                _ if op.has(Flags::DOT) => DotResult(op),
                _ if op.has(Flags::TRANSCENDENTAL) => TranscendentalResult,
                _ if op.row().format == Format::Vop3p && Packed::of(inst).high & 1 != 0 => {
                    PackedResult
                }
                _ => VectorResult,
            };
            self.0.push((cause, reg, 0));
        }
        if op.has(Flags::MATRIX) {
            self.0
                .push_some(inst.srcs[2].reg().map(|addend| (MatrixAddend, addend, 0)));
        }
        if op.is_vmem() && op.has(Flags::STORES) {
            let data = inst.read().last().filter(|data| data.size > 2);
            self.0.push_some(data.map(|data| (WideStoreData, data, 0)));
        }
    }
}
