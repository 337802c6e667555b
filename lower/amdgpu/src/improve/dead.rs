//! Removes instructions whose results nothing needs, dead cycles through block arguments included.

use crate::isa::{Flags, Op};
use crate::mir::{Inst, Operand, Program};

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

pub fn remove(program: &mut Program) {
    let mut needed = vec![false; program.virtuals.len()];
    // The registers with a definition that was taken for dead, and what was decided, last first.
    let (mut dropped, mut kept) = (needed.clone(), Vec::new());
    // One pass back finds everything but what a loop carries round.
    let mut again = true;
    while std::mem::take(&mut again) {
        kept.clear();
        for block in program.blocks.iter().rev() {
            let mut wanted = Wanted::default();
            for inst in block.insts.iter().rev() {
                let keep = wanted.step(inst, &needed);
                kept.push(keep);
                if !keep || inst.op == Op::copy {
                    inst.for_each_written(|index| dropped[index] |= !needed[index]);
                }
                for (n, src) in inst.srcs.iter().enumerate().filter(|_| keep) {
                    let Operand::Reg(reg) = src else { continue };
                    if inst.op != Op::copy || is_needed(&inst.defs[n], &needed) {
                        for index in reg.indices() {
                            again |= !needed[index] && dropped[index];
                            needed[index] = true;
                        }
                    }
                }
            }
        }
    }
    for block in &mut program.blocks {
        block.insts.retain_mut(|inst| {
            if inst.op == Op::copy && !inst.defs.iter().all(|def| is_needed(def, &needed)) {
                let (defs, srcs) = (
                    std::mem::take(&mut inst.defs),
                    std::mem::take(&mut inst.srcs),
                );
                for (def, src) in defs
                    .iter()
                    .zip(&srcs)
                    .filter(|(def, _)| is_needed(def, &needed))
                {
                    inst.defs.push(*def);
                    inst.srcs.push(*src);
                }
            }
            kept.pop() == Some(true)
        });
    }
}
