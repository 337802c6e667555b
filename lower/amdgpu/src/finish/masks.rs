//! Simplifies exec-mask code once allocation has shown which copies are real.
//!
//! Selection never lets code run with no active lane, and saves and restores the mask around each
//! arm. Here short skips go, masks around empty arms merge, and comparisons write the mask
//! themselves. SCC is never live across a branch or a mask instruction, so only SGPRs are tracked.

use super::branches;
use crate::isa::{Flags, Format, Op};
use crate::mir::{BlockId, File, Inst, Operand, Program, Results};
use crate::target::{Chip, MaskOps};
use isowave_ir::lean::*;

/// Skipping this few instructions saves less than the branch costs.
const SHORT_SKIP: usize = 4;

/// A set of scalar registers.
type Scalars = u128;

fn scalars(operands: &[Operand]) -> Scalars {
    let mut set = 0;
    for operand in operands {
        match operand {
            Operand::Reg(reg) if reg.file == File::Scalar => {
                set |= Scalars::from(u32::MAX >> (32 - reg.size)) << reg.index;
            }
            _ => {}
        }
    }
    set
}

fn needed_by(inst: &Inst) -> Scalars {
    match inst.op {
        // The caller may have kept anything in a register that the function leaves alone.
        Op::ret => Scalars::MAX,
        _ => scalars(&inst.srcs),
    }
}

fn live_before(inst: &Inst, after: Scalars, entries: &[Scalars]) -> Scalars {
    let after = if inst.op.has(Flags::ENDS) { 0 } else { after };
    let taken = inst.target.map_or(0, |target| entries[target.index()]);
    (after | taken) & !scalars(&inst.defs) | needed_by(inst)
}

fn saves_exec(inst: &Inst, mask: &MaskOps) -> bool {
    inst.op == mask.mov && inst.srcs[0] == Operand::Exec && inst.defs[0].reg().is_some()
}

/// The scalars that are live at the start of each block, and (none) after the last. With them, how
/// many instructions of each block come before any that sets or saves the mask.
fn survey(program: &Program, mask: &MaskOps) -> (Vec<Scalars>, Vec<usize>) {
    let (mut entries, mut plain) = (vec![0; program.blocks.len() + 1], Vec::new());
    // From a block's start to another's, with what is not overwritten on the way.
    let mut edges = Vec::new();
    for (at, block) in program.blocks.iter().enumerate() {
        let (mut intact, mut needed) = (Scalars::MAX, 0);
        let is_masking = |inst: &Inst| inst.sets_exec() || saves_exec(inst, mask);
        plain.push(
            block
                .insts
                .iter()
                .position(is_masking)
                .unwrap_or(usize::MAX),
        );
        for inst in &block.insts {
            needed |= intact & needed_by(inst);
            intact &= !scalars(&inst.defs);
            edges.push_some(inst.target.map(|target| (at, target.index(), intact)));
            if inst.op.has(Flags::ENDS) {
                intact = 0;
            }
        }
        entries[at] = needed;
        edges.push((at, at + 1, intact));
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &(from, to, intact) in edges.iter().rev() {
            let live = entries[from] | entries[to] & intact;
            changed |= std::mem::replace(&mut entries[from], live) != live;
        }
    }
    (entries, plain)
}

/// Whether running `inst` with no active lane is cheap, and leaves everything in `live` as it was.
fn is_harmless(inst: &Inst, live: Scalars, mask: &MaskOps) -> bool {
    let gathers = [mask.or, mask.and_not].contains(&inst.op)
        && inst.srcs[..] == [inst.defs[0], Operand::Exec];
    let acts = inst
        .op
        .has(Flags::ORDERED | Flags::BRANCH | Flags::CROSS_LANE)
        || inst.op.row().format == Format::Smem
        || inst.op.is_vmem()
        // The wait for its result would follow.
        || inst.op.row().format == Format::Ds && !inst.defs.is_empty()
        || inst.sets_exec();
    !acts && (gathers || scalars(&inst.defs) & live == 0)
}

/// Removes a skip over the short end of a block. If that ends in a jump, the jump takes the test.
fn remove_skip(insts: &mut Vec<Inst>, next: BlockId, live: Scalars, mask: &MaskOps) -> bool {
    let jumps = insts.last().is_some_and(|last| last.op == Op::s_branch);
    let end = insts.len() - usize::from(jumps);
    let skipped = insts[..end]
        .iter()
        .rev()
        .count_while(|inst| is_harmless(inst, live, mask));
    let Some(skip) = end.checked_sub(skipped + 1) else {
        return false;
    };
    let is_skip = (insts[skip].op, insts[skip].target) == (Op::s_cbranch_execz, Some(next));
    if !is_skip || skipped > SHORT_SKIP && !jumps {
        return false;
    }
    if jumps {
        insts[end].op = Op::s_cbranch_execnz;
    }
    insts.remove(skip);
    true
}

fn overwrites_exec(inst: &Inst) -> bool {
    let replaces = inst.op.is_salu() && inst.defs[..] == [Operand::Exec];
    inst.op == Op::s_endpgm || replaces && !inst.srcs.contains(&Operand::Exec)
}

/// One instruction that does the work of two, given what is live after them.
fn combine(first: &Inst, second: &Inst, live: Scalars, chip: &Chip) -> Option<Inst> {
    let mask = &chip.mask;
    let narrows = [mask.and, mask.and_not].contains(&second.op) && second.defs[0] == Operand::Exec;
    if !narrows || first.defs.len() != 1 {
        return None;
    }
    let saves = [mask.and_save_exec, mask.and_not_save_exec].contains(&first.op);
    if saves && second.srcs[..] == [first.defs[0], first.srcs[0]] {
        let op = if second.op == mask.and {
            mask.and_save_exec
        } else {
            mask.and_not_save_exec
        };
        return Some(Inst {
            op,
            ..first.clone()
        });
    }
    let only_feeds =
        second.srcs[..] == [Operand::Exec, first.defs[0]] && scalars(&first.defs) & live == 0;
    if first.op.row().format == Format::Vopc && only_feeds && chip.compares_into_exec {
        let op = if second.op == mask.and {
            first.op
        } else {
            first.op.opposite()?
        };
        return Some(Inst {
            op,
            defs: Results::One([Operand::Exec]),
            ..first.clone()
        });
    }
    None
}

fn simplify_block(
    program: &mut Program,
    at: usize,
    entries: &[Scalars],
    mut plain: usize,
    chip: &Chip,
) -> bool {
    let mask = &chip.mask;
    let mut insts = std::mem::take(&mut program.blocks[at].insts);
    let mut changed = remove_skip(&mut insts, BlockId::new(at + 1), entries[at + 1], mask);
    let following = program
        .blocks
        .get(at + 1)
        .and_then(|block| block.insts.first());
    let mut live = entries[at + 1];
    plain = plain.saturating_sub(changed.into());
    let (mut dropped, mut kept, mut position) = (Vec::new(), insts.len(), insts.len());
    while position > plain {
        position -= 1;
        let inst = &insts[position];
        if inst.sets_exec() {
            let unused = scalars(&inst.defs) & live == 0;
            if unused && insts.get(kept).or(following).is_some_and(overwrites_exec) {
                changed = true;
                dropped.push(position);
                continue;
            }
            if unused && [mask.and_save_exec, mask.and_not_save_exec].contains(&inst.op) {
                let op = if inst.op == mask.and_save_exec {
                    mask.and
                } else {
                    mask.and_not
                };
                insts[position] = Inst::new(op, &[Operand::Exec], &[Operand::Exec, inst.srcs[0]]);
                changed = true;
            }
            if let [.., first, second] = &mut insts[..=position]
                && let Some(both) = combine(first, second, live, chip)
            {
                (*first, changed, plain) = (both, true, plain.min(position - 1));
                dropped.push(position);
                continue;
            }
        } else if saves_exec(inst, mask) && scalars(&inst.defs) & live == 0 {
            dropped.push(position);
            continue;
        }
        live = live_before(&insts[position], live, entries);
        kept = position;
    }
    if !dropped.is_empty() {
        let mut positions = 0..;
        insts.keep(|_| {
            let position = positions.next();
            dropped.pop_if(|next| Some(*next) == position).is_none()
        });
    }
    program.blocks[at].insts = insts;
    changed
}

pub fn simplify(program: &mut Program, chip: &Chip) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        branches::tidy(program);
        let (entries, plain) = survey(program, &chip.mask);
        for at in (0..program.blocks.len()).rev() {
            changed |= simplify_block(program, at, &entries, plain[at], chip);
        }
    }
}
