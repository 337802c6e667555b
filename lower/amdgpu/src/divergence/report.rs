//! The scalarisation report: each uniform value that the vector unit computes, and why.

use crate::isa::{Flags, Format, Kind, Op};
use crate::mir::{File, Inst, Program, Touches, insts_in};
use crate::target::Chip;
use isowave_ir::Loc;
use isowave_ir::lean::*;

/// Why a uniform value is not computed on the scalar unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reason {
    FloatArithmetic,
    NoScalarInstruction,
    SharedMemory,
    WritableMemory,
    NarrowLoad,
    BufferLoad,
    VectorResult,
    /// The only reason that is not the hardware's.
    VectorOperand,
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Reason::FloatArithmetic => "the scalar unit has no such float arithmetic",
            Reason::NoScalarInstruction => "the scalar unit has no such instruction",
            Reason::SharedMemory => "scalar loads cannot read shared memory",
            Reason::WritableMemory => "scalar loads do not see what the kernel writes",
            Reason::NarrowLoad => "scalar loads read only whole dwords",
            Reason::BufferLoad => {
                "scalar loads neither convert nor check ranges as buffer loads do"
            }
            Reason::VectorOperand => "an operand was passed on in a vector register",
            Reason::VectorResult => {
                "an operand comes from an instruction that only the vector unit has"
            }
        })
    }
}

/// Instructions of one kind, from one place in the source, with a uniform result on the vector unit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Unscalarised {
    pub loc: Loc,
    pub reason: Reason,
    pub instruction: &'static str,
}

/// `held` says why each register is a vector one, unless it is only a copy of a scalar.
fn reason(inst: &Inst, held: &[Option<Reason>], chip: &Chip) -> Option<Reason> {
    let row = inst.op.row();
    let is_float = row
        .srcs
        .iter()
        .any(|kind| matches!(kind, Kind::F32 | Kind::F64 | Kind::Half))
        || row.name.contains("_f");
    let operands = why_held(inst, held);
    Some(match row.format {
        Format::Mimg => Reason::NoScalarInstruction,
        Format::Ds => Reason::SharedMemory,
        Format::Flat | Format::Mubuf if inst.touches != Touches::Invariant => {
            Reason::WritableMemory
        }
        Format::Mubuf => Reason::BufferLoad,
        Format::Flat => operands.unwrap_or(Reason::NarrowLoad),
        _ if !inst.op.is_valu() || inst.op.has(Flags::UNIFORM) || row.defs == [Kind::S1] => {
            return None;
        }
        _ if is_float && !chip.has(Op::s_add_f32) => Reason::FloatArithmetic,
        _ if is_float => operands.unwrap_or(Reason::FloatArithmetic),
        _ => operands.unwrap_or(Reason::NoScalarInstruction),
    })
}

/// The worst reason that a source of `inst` is in a vector register.
fn why_held(inst: &Inst, held: &[Option<Reason>]) -> Option<Reason> {
    inst.read()
        .flat_each(|reg| reg.indices())
        .map(|index| held[index])
        .greatest()?
}

fn report_function(program: &Program, chip: &Chip) -> Vec<Unscalarised> {
    let divergent = super::analyse(program);
    let mut held = vec![None; program.virtuals.len()];
    let mut entries = Vec::new();
    for inst in insts_in(&program.blocks) {
        let is_uniform = inst
            .written()
            .next()
            .is_some_and(|reg| !divergent[reg.index as usize]);
        let reason = reason(inst, &held, chip);
        if let Some(reason) = reason.filter(|_| is_uniform) {
            entries.push(Unscalarised {
                loc: inst.loc,
                reason,
                instruction: inst.op.row().name,
            });
        }
        let why = match reason {
            None => why_held(inst, &held),
            Some(Reason::VectorOperand) => reason,
            Some(_) => Some(Reason::VectorResult),
        };
        for reg in inst.written().such_that(|reg| reg.file == File::Vector) {
            let is_passed = program.virtuals[reg.index as usize].variable;
            held[reg.indices()].fill(if is_passed {
                Some(Reason::VectorOperand)
            } else {
                why
            });
        }
    }
    entries
}

pub fn report<'a>(functions: impl Iterator<Item = &'a Program>, chip: &Chip) -> Vec<Unscalarised> {
    let mut entries = functions
        .flat_each(|program| report_function(program, chip))
        .collect_vec();
    entries.arrange();
    entries.dedup();
    entries
}
