//! Adds `s_delay_alu` hints, so that a wave whose next instruction needs a recent result lets
//! other waves issue instead of stalling the vector unit. They never affect results.

use crate::isa::{Flags, Op};
use crate::mir::{Block, Inst};
use isowave_ir::lean::*;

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

pub fn insert(block: &mut Block) {
    // Where the unfinished instructions of each kind are.
    let mut recent: [Vec<usize>; 2] = Default::default();
    let (insts, mut hints) = (block.insts.as_slice(), Vec::<(usize, Inst)>::new());
    // Whether the last hint has room left.
    let mut is_open = false;
    for (at, inst) in insts.iter().enumerate() {
        if !inst.op.is_valu() {
            if !inst.op.is_salu() {
                for list in &mut recent {
                    list.clear();
                }
                is_open = false;
            }
            continue;
        }
        let mut hint = (insts[..at].last())
            .filter(|last| last.op.is_salu() && depends(inst, last))
            .map(|last| match last.op.has(Flags::SCALAR_FLOAT) {
                true => SALU_CYCLE_3,
                false => SALU_CYCLE_1,
            });
        for (recent, (depth, code)) in recent.iter_mut().beside([
            (VALU_DEPTH, VALU_DEP_1),
            (TRANSCENDENTAL_DEPTH, TRANS32_DEP_1),
        ]) {
            if let Some(back) = recent
                .iter()
                .rev()
                .take(depth)
                .position(|&earlier| depends(inst, &insts[earlier]))
            {
                hint = Some(code + back as i32);
                recent.drain(..recent.len() - back);
            }
        }
        match (hint, hints.last_mut()) {
            (None, _) => {}
            (Some(code), Some((first, open))) if is_open && at - *first <= SECOND_REACH => {
                open.imm |= code << 7 | ((at - *first) as i32) << 4;
                is_open = false;
            }
            (Some(code), _) => {
                hints.push((at, Inst::bare(Op::s_delay_alu).with_imm(code)));
                is_open = true;
            }
        }
        recent[usize::from(inst.op.has(Flags::TRANSCENDENTAL))].push(at);
    }
    block.insert_all(hints);
}
