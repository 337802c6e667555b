//! Atomics, fences and barriers, after the memory models in LLVM's AMDGPU guide.
//!
//! A release writes back what its scope cannot see, and waits for the wave's earlier accesses. An
//! acquire waits for its own access, then invalidates the caches that its scope does not share.
//! The waits are `drain`s, which later become only those that have something to wait for.

use crate::isa::{Access, Flags, Format, Op};
use crate::mir::counters::{ALL, SHARED, VECTOR_LOADS, VECTOR_STORES};
use crate::mir::{Inst, Program, Segment};
use crate::target::{Caches, Chip};
use isowave_ir::lean::*;
use isowave_ir::{Loc, Order, Scope};

struct Sequence<'a> {
    caches: &'a Caches,
    scope: Scope,
    loc: Loc,
    out: &'a mut Vec<Inst>,
}

impl Sequence<'_> {
    fn push(&mut self, ops: &[Op], order: Order) {
        let (access, loc) = (
            Access {
                order,
                scope: self.scope,
                ..Access::PLAIN
            },
            self.loc,
        );
        self.out.push_all(ops.iter().map(|&op| Inst {
            access,
            loc,
            ..Inst::bare(op)
        }));
    }

    fn drain(&mut self, classes: i32) {
        let in_order = self.scope == Scope::Block && self.caches.one_for_block;
        let classes = if in_order { classes & SHARED } else { classes };
        self.out.push(Inst::bare(Op::drain).with_imm(classes));
    }

    fn write_back(&mut self) {
        self.push(self.caches.write_back[self.scope as usize], Order::Relaxed);
    }

    fn invalidate(&mut self) {
        self.push(self.caches.invalidate[self.scope as usize], Order::Relaxed);
    }

    /// The fence itself stays, with no bytes, so that the code object can say where it was. It goes
    /// first, since what follows its instructions may be reached by other paths too.
    fn fence(&mut self, fence: Inst) {
        let order = fence.access.order;
        self.out.push(fence);
        if order.releases() {
            self.write_back();
        }
        self.drain(ALL);
        if order.acquires() {
            self.invalidate();
        }
    }

    fn access(&mut self, inst: Inst) {
        let order = inst.access.order;
        let releases = order.releases() && inst.op.has(Flags::STORES);
        if releases {
            self.write_back();
        }
        if releases || order == Order::SeqCst {
            self.drain(ALL);
        }
        let acquires = order.acquires() && inst.op.has(Flags::LOADS);
        let vector = if inst.defs.is_empty() {
            VECTOR_STORES
        } else {
            VECTOR_LOADS
        };
        let own = match (inst.op.row().format, inst.segment) {
            (Format::Ds, _) => SHARED,
            (_, Segment::Flat) => SHARED | vector,
            _ => vector,
        };
        self.out.push(inst);
        if acquires {
            self.drain(own);
            self.invalidate();
        }
    }
}

pub fn lower(program: &mut Program, chip: &Chip) {
    let is_ordered = |inst: &Inst| {
        matches!(inst.op, Op::barrier | Op::barrier_shared)
            || inst.access.order != Order::Relaxed && inst.segment != Segment::Scratch
    };
    for block in &mut program.blocks {
        if !block.insts.iter().any(is_ordered) {
            continue;
        }
        for inst in block.take() {
            let beyond_block = inst.op == Op::fence || inst.op.is_vmem();
            let mut sequence = Sequence {
                caches: &chip.caches,
                scope: if beyond_block {
                    inst.access.scope
                } else {
                    Scope::Block
                },
                loc: inst.loc,
                out: &mut block.insts,
            };
            match inst.op {
                _ if !is_ordered(&inst) => block.insts.push(inst),
                Op::barrier_shared => {
                    sequence.drain(SHARED);
                    sequence.push(chip.caches.barrier, Order::Relaxed);
                }
                Op::barrier => {
                    sequence.drain(ALL);
                    sequence.push(chip.caches.barrier, Order::AcqRel);
                    sequence.invalidate();
                }
                Op::fence => sequence.fence(inst),
                _ => sequence.access(inst),
            }
        }
    }
}
