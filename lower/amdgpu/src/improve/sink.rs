//! Moves arithmetic whose results only one arm of a branch uses into that arm, so that a wave that
//! skips the arm skips it too. Its operands then live longer, which must fit the budget.

use super::graph::{Bundle, Stretch, Stretches, is_arithmetic};
use super::pressure::Pressure;
use crate::isa::{Flags, Op};
use crate::mir::{BlockId, File, Inst, Operand, Program};
use isowave_ir::lean::*;
use std::mem::replace;

/// Fewer instructions than this do more good where they are, in the shadow of other work.
const WORTHWHILE: usize = 12;
/// An arm may pass instructions on to its own. So that a long chain of them stays quick, there are
/// only so many moves for each instruction of the function.
const MOVES: usize = 2;
const NONE: usize = usize::MAX;

fn can_move(inst: &Inst, fixed: &Set<u32>) -> bool {
    let is_plain_copy = inst.op == Op::copy && !inst.read().any(|reg| fixed.contains(&reg.index));
    (is_arithmetic(inst) || is_plain_copy) && !inst.srcs.contains(&Operand::Exec)
}

fn count(reads: &mut [u32], insts: &[Inst], step: i32) {
    for inst in insts {
        inst.for_each_read(|index| reads[index] = reads[index].wrapping_add_signed(step));
    }
}

/// Which of `bundles`, at the end of a block, go to an arm, last first. `reads` counts the reads of
/// each register that stay outside that arm. `live` has the block's number for those live at its end.
fn choose(
    bundles: &[Bundle],
    reads: &mut [u32],
    (live, block): (&mut [usize], usize),
    room: u32,
    fixed: &Set<u32>,
) -> Vec<usize> {
    let (mut chosen, mut fitting, mut more) = (Vec::new(), 0, 0);
    for (at, bundle) in bundles.iter().enumerate().rev() {
        let mut is_read = false;
        for inst in *bundle {
            inst.for_each_written(|index| is_read |= reads[index] > 0);
        }
        if is_read || !bundle.iter().all(|inst| can_move(inst, fixed)) {
            continue;
        }
        for inst in bundle.iter().rev() {
            inst.for_each_written(|index| {
                more -= i32::from(replace(&mut live[index], NONE) == block)
            });
            for reg in inst.read() {
                for index in reg.indices() {
                    reads[index] -= 1;
                    more += i32::from(
                        reg.file == File::Vector && replace(&mut live[index], block) != block,
                    );
                }
            }
        }
        chosen.push(at);
        if more <= room as i32 {
            fitting = chosen.len();
        }
    }
    for &at in &chosen.split_off(if fitting < WORTHWHILE { 0 } else { fitting }) {
        count(reads, bundles[at], 1);
    }
    chosen
}

/// Says whether it moved anything.
pub fn sink(program: &mut Program, pressure: &Pressure) -> bool {
    let is_candidate = |at: &usize| {
        let block = &program.blocks[*at];
        // No wave skips the other arm of a panic.
        let is_warm = |arm: &BlockId| !program.blocks[arm.index()].is_cold;
        block.logical.len() == 2
            && block.insts.len() > WORTHWHILE
            && block.logical.iter().all(is_warm)
    };
    let candidates = (0..program.blocks.len())
        .such_that(is_candidate)
        .collect_vec();
    if candidates.is_empty() {
        return false;
    }
    let (mut reads, mut live) = (program.use_counts(), vec![NONE; program.virtuals.len()]);
    // What arrives in a fixed register leaves it at once, before a call can need that.
    let fixed: Set<u32> = program
        .fixed
        .iter()
        .flat_each(|fixed| fixed.0.indices())
        .map(|index| index as u32)
        .collect();
    let (mut moved, most) = (0, MOVES * program.size());
    for &at in &candidates {
        if moved > most {
            break;
        }
        // Nothing else leads to either arm.
        let arms = program.blocks[at].logical.iter().map(|arm| arm.index());
        let arm = arms
            .max_by_key(|&arm| program.blocks[arm].insts.len())
            .expect("there are two");
        let stretches = Stretches::of(&program.blocks[at].insts, program);
        let all = stretches.iter().collect_vec();
        // The stretch before the branch, and before the masks and early arguments that go with it.
        // Those are variables of constructs that have yet to end, so nothing here reads them.
        let is_branching = |inst: &Inst| !inst.op.has(Flags::ORDERED) && !inst.synchronises();
        let last = all
            .iter()
            .rposition(|stretch| stretch.bundles.len() >= WORTHWHILE);
        if let Some(last) = last.filter(|&last| {
            all[last..]
                .iter()
                .all(|stretch| stretch.fence.iter().all(is_branching))
        }) {
            count(&mut reads, &program.blocks[arm].insts, -1);
            let room = pressure.budget.saturating_sub(pressure.peaks[at]);
            for &index in pressure.live_out.vectors(at) {
                live[index as usize] = at;
            }
            let mut chosen = choose(all[last].bundles, &mut reads, (&mut live, at), room, &fixed);
            count(&mut reads, &program.blocks[arm].insts, 1);
            if chosen.is_empty() {
                continue;
            }
            let sizes = |stretch: &Stretch| {
                let bundles = stretch.bundles.iter().map(|bundle| bundle.len());
                bundles.sum::<usize>() + stretch.fence.len()
            };
            let mut leaves = vec![false; all[..last].iter().sum_of(sizes)];
            for (n, bundle) in all[last].bundles.iter().enumerate() {
                let is_chosen = chosen.pop_if(|&mut next| next == n).is_some();
                leaves.resize(leaves.len() + bundle.len(), is_chosen);
            }
            let mut leaves = leaves.each();
            let insts = &mut program.blocks[at].insts;
            let mut sunk = (insts.extract_if(.., |_| leaves.next() == Some(true))).collect_vec();
            count(&mut reads, &sunk, 1);
            moved += sunk.len();
            sunk.append(&mut program.blocks[arm].insts);
            program.blocks[arm].insts = sunk;
        }
    }
    moved > 0
}
