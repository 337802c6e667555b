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
        let (sets_scc, sets_vcc) = (
            inst.op.has(Flags::SETS_SCC),
            inst.defs.contains(&Operand::Vcc),
        );
        let keep = inst.op.has(Flags::ORDERED | Flags::BRANCH | Flags::STORES)
            || inst.atomic
            || sets_scc && self.scc
            || sets_vcc && self.vcc
            || inst
                .written()
                .any(|reg| needed[reg.indices()].contains(&true))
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
    // One pass back finds everything but what a loop carries round.
    let mut again = true;
    while std::mem::take(&mut again) {
        for block in program.blocks.iter().rev() {
            let mut wanted = Wanted::default();
            for inst in block.insts.iter().rev() {
                if !wanted.step(inst, &needed) {
                    continue;
                }
                for (n, src) in inst.srcs.iter().enumerate() {
                    let Operand::Reg(reg) = src else { continue };
                    if inst.op != Op::copy || is_needed(&inst.defs[n], &needed) {
                        for index in reg.indices() {
                            again |= !needed[index] && program.virtuals[index].variable;
                            needed[index] = true;
                        }
                    }
                }
            }
        }
    }
    for block in &mut program.blocks {
        let mut wanted = Wanted::default();
        block.insts.reverse();
        block.insts.retain(|inst| wanted.step(inst, &needed));
        block.insts.reverse();
        for inst in block.insts.iter_mut().filter(|inst| inst.op == Op::copy) {
            let pairs = inst
                .defs
                .iter()
                .zip(&inst.srcs)
                .filter(|(def, _)| is_needed(def, &needed));
            (inst.defs, inst.srcs) = pairs.unzip();
        }
    }
}
