//! Separates the instructions that the hardware does not interlock; docs/amdgpu.md lists them.

mod forwarding;
mod replay;
mod sgpr_reads;
mod wait_states;

pub use sgpr_reads::{ALL_SGPRS_WRITTEN, SCALAR_RESULTS_WRITTEN};

use super::flow;
use super::link::Linked;
use crate::isa::Flags;
use crate::mir::{Inst, Operand, Reg};
use crate::target::{Chip, Hazard};
use isowave_ir::lean::*;

const VCC: Reg = Reg::scalar(106, 2);
const M0: Reg = Reg::scalar(124, 1);
const EXEC: Reg = Reg::scalar(126, 2);

/// The registers of an operand, with the special ones numbered as gfx9 encodes them.
fn register(operand: &Operand) -> Option<Reg> {
    match *operand {
        Operand::Reg(reg) => Some(reg),
        Operand::Vcc => Some(VCC),
        Operand::M0 => Some(M0),
        Operand::Exec => Some(EXEC),
        _ => None,
    }
}

fn sources(inst: &Inst) -> impl Iterator<Item = Reg> {
    let implied = inst.op.has(Flags::READS_VCC).then_some(VCC);
    inst.srcs.iter().map_some(register).followed_by(implied)
}

fn results(inst: &Inst) -> impl Iterator<Item = Reg> {
    inst.defs.iter().map_some(register)
}

pub fn insert(linked: &mut Linked, chip: &Chip) {
    if chip.suffers(Hazard::WaitStates) {
        flow::run::<wait_states::Recent>(linked, chip);
    }
    if chip.suffers(Hazard::Replay) {
        flow::run::<replay::Run>(linked, chip);
    }
    if chip.suffers(Hazard::TranscendentalUse) || chip.suffers(Hazard::CmpxPermlane) {
        flow::run::<forwarding::Forwarding>(linked, chip);
    }
    if chip.suffers(Hazard::SgprRead) {
        flow::run::<sgpr_reads::Uncommitted>(linked, chip);
    }
}
