//! The scalarisation report: each uniform value that the vector unit computes, and why.

use crate::isa::{Flags, Format, Kind, Op};
use crate::mir::{File, Inst, Program, Touches};
use isowave_ir::Loc;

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
            Reason::VectorOperand => "an operand is in a vector register already",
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

/// `computed` says which vector registers hold more than a copy of a scalar.
fn reason(inst: &Inst, computed: &[bool]) -> Option<Reason> {
    let row = inst.op.row();
    let is_float = row
        .srcs
        .iter()
        .any(|kind| matches!(kind, Kind::F32 | Kind::F64 | Kind::Half))
        || row.name.contains("_f");
    let from_vectors = inst
        .read()
        .any(|reg| computed[reg.indices()].contains(&true));
    Some(match row.format {
        Format::Mimg => Reason::NoScalarInstruction,
        Format::Ds => Reason::SharedMemory,
        Format::Flat | Format::Mubuf if inst.touches != Touches::Invariant => {
            Reason::WritableMemory
        }
        Format::Mubuf => Reason::BufferLoad,
        Format::Flat if from_vectors => Reason::VectorOperand,
        Format::Flat => Reason::NarrowLoad,
        _ if !inst.op.is_valu() || inst.op.has(Flags::UNIFORM) || row.defs == [Kind::S1] => {
            return None;
        }
        _ if is_float => Reason::FloatArithmetic,
        _ if from_vectors => Reason::VectorOperand,
        _ => Reason::NoScalarInstruction,
    })
}

fn report_function(program: &Program) -> Vec<Unscalarised> {
    let divergent = super::analyse(program);
    let mut computed = vec![false; program.virtuals.len()];
    let mut entries = Vec::new();
    for inst in program.blocks.iter().flat_map(|block| &block.insts) {
        let is_uniform = inst
            .written()
            .next()
            .is_some_and(|reg| !divergent[reg.index as usize]);
        if let Some(reason) = reason(inst, &computed).filter(|_| is_uniform) {
            entries.push(Unscalarised {
                loc: inst.loc,
                reason,
                instruction: inst.op.row().name,
            });
        }
        let moves_scalars =
            inst.op == Op::copy && !inst.read().any(|reg| computed[reg.index as usize]);
        for reg in inst.written().filter(|reg| reg.file == File::Vector) {
            computed[reg.indices()]
                .fill(!moves_scalars || program.virtuals[reg.index as usize].variable);
        }
    }
    entries
}

pub fn report<'a>(functions: impl Iterator<Item = &'a Program>) -> Vec<Unscalarised> {
    let mut entries: Vec<_> = functions.flat_map(report_function).collect();
    entries.sort();
    entries.dedup();
    entries
}
