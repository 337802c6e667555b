//! Adds `s_delay_alu` hints, so that a wave whose next instruction needs a recent result lets
//! other waves issue instead of stalling the vector unit. They never affect results.

use crate::isa::{Flags, Op};
use crate::mir::{Inst, Program};

/// The hint can name one of this many recent vector instructions, or transcendentals.
const VALU_DEPTH: usize = 4;
const TRANSCENDENTAL_DEPTH: usize = 3;
/// Its codes for the most recent of each, and for a scalar instruction just before.
const VALU_DEP_1: i32 = 1;
const TRANS32_DEP_1: i32 = 5;
const SALU_CYCLE_1: i32 = 9;
const SALU_CYCLE_3: i32 = 11;
/// One hint can also serve a second instruction this far after the first.
const SECOND_REACH: usize = 5;

fn depends(inst: &Inst, earlier: &Inst) -> bool {
    earlier
        .written()
        .any(|result| inst.read().any(|src| src.overlaps(result)))
        || inst.reads_vcc() && earlier.sets_vcc()
}

pub fn insert(program: &mut Program) {
    // Where in `out` the unfinished instructions of each kind are.
    let mut recent: [Vec<usize>; 2] = Default::default();
    for block in &mut program.blocks {
        let mut out: Vec<Inst> = Vec::with_capacity(block.insts.len() * 3 / 2 + 1);
        // A hint with room left.
        let mut open: Option<usize> = None;
        recent.iter_mut().for_each(Vec::clear);
        for inst in std::mem::take(&mut block.insts) {
            if !inst.op.is_valu() {
                if !inst.op.is_salu() {
                    recent.iter_mut().for_each(Vec::clear);
                    open = None;
                }
                out.push(inst);
                continue;
            }
            let mut hint = out
                .last()
                .filter(|last| last.op.is_salu() && depends(&inst, last))
                .map(|last| match last.op.has(Flags::SCALAR_FLOAT) {
                    true => SALU_CYCLE_3,
                    false => SALU_CYCLE_1,
                });
            for (recent, (depth, code)) in recent.iter_mut().zip([
                (VALU_DEPTH, VALU_DEP_1),
                (TRANSCENDENTAL_DEPTH, TRANS32_DEP_1),
            ]) {
                if let Some(back) = recent
                    .iter()
                    .rev()
                    .take(depth)
                    .position(|&at| depends(&inst, &out[at]))
                {
                    hint = Some(code + back as i32);
                    recent.drain(..recent.len() - back);
                }
            }
            if let Some(code) = hint {
                match open.take().filter(|&at| out.len() - at - 1 <= SECOND_REACH) {
                    Some(at) => out[at].imm |= code << 7 | ((out.len() - at - 1) as i32) << 4,
                    None => {
                        open = Some(out.len());
                        out.push(Inst::bare(Op::s_delay_alu).with_imm(code));
                    }
                }
            }
            recent[usize::from(inst.op.has(Flags::TRANSCENDENTAL))].push(out.len());
            out.push(inst);
        }
        block.insts = out;
    }
}
