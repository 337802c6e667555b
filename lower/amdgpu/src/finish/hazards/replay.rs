//! With page-fault replay on, a run of scalar or of vector memory instructions may be issued again
//! from its start. So a run must not overwrite its own sources, nor store after it has loaded.

use crate::finish::flow::{Flow, unite};
use crate::isa::{Flags, Format, Op};
use crate::mir::{Inst, Reg};
use crate::target::Chip;
use isowave_ir::lean::*;

#[derive(Clone, Default)]
struct Registers {
    read: Vec<Reg>,
    written: Vec<Reg>,
}

/// The registers of the run that the last instruction is in: a scalar one, or a vector one.
#[derive(Clone, Default)]
pub struct Run([Registers; 2]);

impl Registers {
    fn add(&mut self, inst: &Inst) {
        for reg in inst.read() {
            unite(&mut self.read, &[reg]);
        }
        self.written.push_some(inst.awaited());
    }

    fn clear(&mut self) {
        self.read.clear();
        self.written.clear();
    }

    fn can_be_replayed(&self) -> bool {
        let is_read = |def: &Reg| self.read.iter().any(|src| src.overlaps(*def));
        !self.written.iter().any(is_read)
    }
}

impl Flow for Run {
    fn join(&mut self, other: &Run) -> bool {
        let mut changed = false;
        for (ours, theirs) in self.0.iter_mut().beside(&other.0) {
            changed |=
                unite(&mut ours.read, &theirs.read) | unite(&mut ours.written, &theirs.written);
        }
        changed
    }

    fn step(&mut self, inst: &Inst, _: &Chip, before: &mut Vec<Inst>) {
        let kinds = [inst.op.row().format == Format::Smem, inst.op.is_vmem()];
        for (run, continues) in self.0.iter_mut().beside(kinds.each()) {
            if !continues {
                run.clear();
                continue;
            }
            let has_loaded = !run.written.is_empty();
            run.add(inst);
            let stores = inst.op.has(Flags::STORES) || inst.srcs.is_empty();
            if has_loaded && (stores || !run.can_be_replayed()) {
                before.push(Inst::bare(Op::s_nop));
                run.clear();
                run.add(inst);
            }
        }
    }
}
