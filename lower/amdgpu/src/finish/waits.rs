//! Inserts the weakest `s_waitcnt` before each use or overwrite of a register that a memory
//! operation has yet to fill, and turns each `drain` into the waits that it needs.
//!
//! Vector loads return in order, and so do shared-memory operations, so waiting until only the
//! later ones are outstanding is enough. Scalar loads return in any order, and a flat operation
//! on either counter; while one of them is in flight, only a wait for zero proves anything.

use super::flow::{self, Flow};
use crate::isa::{Flags, Format, Op};
use crate::mir::{Inst, Program, Reg, Segment, counters};

/// The value of a six-bit count that waits for nothing.
const NO_WAIT: u8 = 63;

#[derive(Clone, Default, PartialEq)]
struct Counter {
    /// Registers being filled, each with how many operations were issued after its own.
    results: Vec<(Reg, u8)>,
    /// Whether anything is in flight, with a result or not.
    busy: bool,
    unordered: bool,
}

impl Counter {
    fn issue(&mut self, inst: &Inst, ordered: bool) {
        for (_, later) in &mut self.results {
            *later = (*later + 1).min(NO_WAIT - 1);
        }
        self.results.extend(inst.written().map(|reg| (reg, 0)));
        self.busy = true;
        self.unordered |= !ordered;
    }

    /// Waits for what `inst` needs, or for everything; returns the count to wait for.
    fn wait(&mut self, inst: &Inst, drain: bool) -> u8 {
        let mut count = if drain && self.busy { 0 } else { NO_WAIT };
        if !self.results.is_empty() {
            for reg in inst.read().chain(inst.written()) {
                for &(result, later) in &self.results {
                    if later < count && result.overlaps(reg) {
                        count = if self.unordered { 0 } else { later };
                    }
                }
            }
        }
        match count {
            0 => *self = Counter::default(),
            NO_WAIT => {}
            _ => self.results.retain(|&(_, later)| later < count),
        }
        count
    }

    fn join(&mut self, other: &Counter) {
        for &(reg, later) in &other.results {
            match self.results.iter_mut().find(|result| result.0 == reg) {
                Some(result) => result.1 = result.1.min(later),
                None => self.results.push((reg, later)),
            }
        }
        self.busy |= other.busy;
        self.unordered |= other.unordered;
    }
}

#[derive(Clone, Default, PartialEq)]
struct InFlight {
    vm: Counter,
    lgkm: Counter,
    /// Whether `lgkm` counts anything but scalar loads, which no fence orders.
    shared: bool,
    stores: bool,
}

impl Flow for InFlight {
    fn join(&mut self, other: &InFlight) -> bool {
        let before = self.clone();
        self.vm.join(&other.vm);
        self.lgkm.join(&other.lgkm);
        self.shared |= other.shared;
        self.stores |= other.stores;
        *self != before
    }

    fn step(&mut self, inst: &Inst, before: &mut Vec<Inst>) {
        let drains = |class: i32| inst.op == Op::drain && inst.imm & class != 0;
        let vm = self.vm.wait(inst, drains(counters::VECTOR_LOADS));
        let lgkm = self
            .lgkm
            .wait(inst, drains(counters::SHARED) && self.shared);
        self.shared &= self.lgkm.busy;
        if vm != NO_WAIT || lgkm != NO_WAIT {
            let counts = i32::from(vm) << 10 | i32::from(lgkm) << 4 | 7;
            before.push(Inst::bare(Op::s_waitcnt).with_imm(counts));
        }
        if drains(counters::VECTOR_STORES) && std::mem::take(&mut self.stores) {
            before.push(Inst::bare(Op::s_waitcnt_vscnt));
        }
        match inst.op.row().format {
            Format::Smem => self.lgkm.issue(inst, false),
            Format::Ds => {
                self.lgkm.issue(inst, true);
                self.shared |= inst.op.has(Flags::LOADS | Flags::STORES);
            }
            Format::Flat | Format::Mimg => {
                let flat = inst.segment == Segment::Flat;
                if inst.defs.is_empty() {
                    self.stores = true
                } else {
                    self.vm.issue(inst, !flat)
                }
                if flat {
                    self.lgkm.issue(inst, false);
                    self.shared = true;
                }
            }
            _ => {}
        }
    }
}

pub fn insert(program: &mut Program) {
    flow::run::<InFlight>(program);
    for block in &mut program.blocks {
        block.insts.retain(|inst| inst.op != Op::drain);
    }
}
