//! Removes instructions whose results nothing needs, dead cycles through block arguments included.

use crate::isa::{Flags, Op};
use crate::mir::{Inst, Operand, Program};
use isowave_ir::lean::*;

/// Whether SCC and VCC are read later. Neither lives past a block.
#[derive(Default)]
struct Wanted {
    scc: bool,
    vcc: bool,
}

impl Wanted {
    /// Steps back over `inst`, and says whether it is needed.
    fn step(&mut self, inst: &Inst, needed: &[bool]) -> bool {
        let (sets_scc, sets_vcc) = (inst.op.has(Flags::SETS_SCC), inst.sets_vcc());
        let mut keep = false;
        inst.for_each_written(|index| keep |= needed[index]);
        keep = keep
            || inst.op.has(Flags::ORDERED | Flags::BRANCH | Flags::STORES)
            || inst.atomic
            || sets_scc && self.scc
            || sets_vcc && self.vcc
            || inst.sets_exec();
        if keep {
            self.scc = self.scc && !sets_scc || inst.reads_scc();
            self.vcc = self.vcc && !sets_vcc || inst.reads_vcc();
        }
        keep
    }
}

fn is_needed(def: &Operand, needed: &[bool]) -> bool {
    def.reg().is_some_and(|reg| needed[reg.index as usize])
}

/// Walks back over a block, flags what it keeps, and lists the results that it drops.
fn mark(insts: &[Inst], needed: &mut [bool], kept: &mut [bool]) -> Few<u32> {
    let (mut wanted, mut dropped) = (Wanted::default(), Few::None);
    for at in (0..insts.len()).rev() {
        let inst = &insts[at];
        kept[at] = wanted.step(inst, needed);
        if !kept[at] || inst.op == Op::copy {
            inst.for_each_written(|index| {
                dropped.push_all((!needed[index]).then_some(index as u32))
            });
        }
        if !kept[at] {
            continue;
        }
        if inst.op != Op::copy {
            inst.for_each_read(|index| needed[index] = true);
            continue;
        }
        for (def, src) in inst.defs.iter().beside(&inst.srcs) {
            if let Some(src) = src.reg().filter(|_| is_needed(def, needed)) {
                needed[src.indices()].fill(true);
            }
        }
    }
    dropped
}

pub fn remove(program: &mut Program) {
    let mut needed = vec![false; program.virtuals.len()];
    let mut kept = vec![false; program.size()];
    let mut dropped = vec![Few::None; program.blocks.len()];
    // One pass back finds everything but what a loop carries round.
    let (mut is_first, mut again) = (true, true);
    while std::mem::take(&mut again) {
        let mut start = kept.len();
        for (block, dropped) in program.blocks.iter().zip(&mut dropped).rev() {
            start -= block.insts.len();
            if is_first || dropped.iter().any(|&index| needed[index as usize]) {
                *dropped = mark(&block.insts, &mut needed, &mut kept[start..]);
                again = true;
            }
        }
        is_first = false;
    }
    let mut rest = kept.as_slice();
    for (block, dropped) in program.blocks.iter_mut().beside(&dropped) {
        let kept;
        (kept, rest) = rest.split_at(block.insts.len());
        if dropped.is_empty() && !kept.contains(&false) {
            continue;
        }
        let mut kept = kept.iter();
        block.insts.retain_mut(|inst| {
            if inst.op == Op::copy && !inst.defs.iter().all(|def| is_needed(def, &needed)) {
                let (defs, srcs) = (
                    std::mem::take(&mut inst.defs),
                    std::mem::take(&mut inst.srcs),
                );
                for (def, src) in defs
                    .iter()
                    .beside(&srcs)
                    .such_that(|(def, _)| is_needed(def, &needed))
                {
                    inst.defs.push(*def);
                    inst.srcs.push(*src);
                }
            }
            kept.next() == Some(&true)
        });
    }
}
